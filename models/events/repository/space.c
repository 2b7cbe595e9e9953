/* Marks the reusable nodes of a query (section 7.2.1), for direct and indirect reuse. */
#include "quality/estimate.h"
#include "repository/index.h"

#include <ebbsim/numbers.h>

#include <stdlib.h>
#include <string.h>

static constexpr int MAX_PARTS = 200000;
static constexpr int MAX_PART_LEAVES = 10000000;
static constexpr int MAX_LOOKUPS = 20000000;

struct finder {
    struct ebb_reuse_index *index;
    const struct ebb_event_query *query;
    struct ebb_arena *arena;
    struct ebb_plan_space *space;
    size_t part_leaves;
};

struct child {
    const struct ebb_pattern *pattern; /* NULL if it lacks the traversal's filters */
    uint32_t node;
};

/* A search of the index for groups of one node's children. */
struct traversal {
    struct finder *finder;
    uint32_t node;
    const struct ebb_pattern *pattern;
    struct ebb_filters filters; /* removed from the children */
    struct child *children;
    uint32_t *matched;
};

static bool exceeds_limits(const struct finder *finder) {
    return finder->space->parts.count > MAX_PARTS || finder->part_leaves > MAX_PART_LEAVES ||
           finder->space->lookups > MAX_LOOKUPS;
}

static void add_nodes(struct finder *finder, const struct ebb_pattern *pattern, uint32_t parent) {
    struct ebb_plan_space *space = finder->space;
    const uint32_t node = (uint32_t)space->nodes.count;
    EBB_PUSH(finder->arena, space->nodes,
             (struct ebb_plan_node){pattern, parent, 0, (uint32_t)space->leaves.count});
    if (pattern->op == EBB_LEAF) {
        EBB_PUSH(finder->arena, space->leaves, node);
    }
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        add_nodes(finder, pattern->children[i], node);
    }
    space->nodes.items[node].end = (uint32_t)space->nodes.count;
}

static void add_part(struct finder *finder, struct ebb_part part, const uint32_t *children,
                     size_t count) {
    const struct ebb_plan_node *nodes = finder->space->nodes.items;
    uint32_t *sorted = ebb_copy(finder->arena, children, count * sizeof *children);
    part.children = (struct ebb_indices){sorted, ebb_sort_unique_indices(sorted, count)};
    const struct ebb_indices roots =
        count > 0 ? part.children : (struct ebb_indices){&part.node, 1};
    for (size_t i = 0; i < roots.count; i++) {
        part.leaves.count += nodes[roots.items[i]].pattern->leaf_count;
    }
    uint32_t *leaves = EBB_NEW(finder->arena, uint32_t, part.leaves.count);
    part.leaves.items = leaves;
    for (size_t i = 0; i < roots.count; i++) {
        for (uint32_t j = 0; j < nodes[roots.items[i]].pattern->leaf_count; j++) {
            *leaves++ = nodes[roots.items[i]].first_leaf + j;
        }
    }
    finder->part_leaves += part.leaves.count;
    EBB_PUSH(finder->arena, finder->space->parts, part);
}

/* Adds `part` if the entry's services are compatible with the query. */
static void add_entry_part(struct finder *finder, const struct ebb_reuse_entry *entry,
                           struct ebb_part part, const uint32_t *children, size_t count) {
    const struct ebb_service *service =
        &finder->index->repository->services.items[entry->services.items[0]];
    part.pattern = entry->pattern;
    part.services = (struct ebb_indices){entry->services.items, entry->services.count};
    bool fits = part.node == 0 && ebb_part_is_direct(finder->space, &part)
                    ? ebb_is_reusable_as_root(service, finder->query)
                    : ebb_is_reusable_as_subpattern(service, finder->query);
    for (uint32_t i = 0; fits && i < part.filter_count; i++) {
        fits = ebb_delivers_payload(service, part.filters[i].payload);
    }
    if (fits) {
        add_part(finder, part, children, count);
    }
}

static void find_leaf_parts(struct finder *finder, uint32_t node) {
    const struct ebb_reuse_index *index = finder->index;
    const struct ebb_pattern *leaf = finder->space->nodes.items[node].pattern;
    const struct ebb_part base_part = {
        .node = node, .repeats = 1, .filters = leaf->filters, .filter_count = leaf->filter_count};
    struct ebb_part primitive = base_part;
    primitive.pattern = leaf;
    primitive.services = (struct ebb_indices){&leaf->service, 1};
    if (leaf->service == EBB_NO_INDEX) {
        const struct ebb_event_type *type = &index->repository->types.items[leaf->type];
        primitive.services = (struct ebb_indices){type->providers.items, type->providers.count};
    }
    if (primitive.services.count > 0) {
        add_part(finder, primitive, NULL, 0);
    }
    const uint32_t state = ebb_index_start(index, leaf);
    finder->space->lookups++;
    for (uint32_t e = state != EBB_NO_INDEX ? index->states.items[state] : EBB_NO_INDEX;
         e != EBB_NO_INDEX; e = index->entries.items[e].next) {
        const struct ebb_reuse_entry *entry = &index->entries.items[e];
        finder->space->lookups++;
        if (entry->pattern->type == leaf->type &&
            ebb_filters_cover(ebb_get_leaf_filters(entry->pattern), ebb_get_leaf_filters(leaf))) {
            struct ebb_part part = base_part;
            part.filter_count = entry->pattern == leaf ? 0 : leaf->filter_count;
            add_entry_part(finder, entry, part, NULL, 0);
        }
    }
}

/* Returns the node's remaining count if `found` replaces `matched` children; 0 if it cannot. */
static uint32_t get_remaining_repeats(const struct ebb_pattern *node,
                                      const struct ebb_pattern *found, size_t matched) {
    if (!ebb_is_repetition(found->op)) {
        return node->count;
    }
    if (found->op != node->op || matched < node->child_count) {
        return 0;
    }
    const uint32_t remaining = node->count / found->count;
    return remaining * found->count == node->count && (node->op == EBB_REP || remaining == 1)
               ? remaining
               : 0;
}

/* Matches the child at `position`, adds the parts that end in the new state, and recurses on the
 * later children. */
static void match_child(struct traversal *traversal, uint32_t state, size_t position,
                        size_t matched) {
    struct finder *finder = traversal->finder;
    const struct ebb_reuse_index *index = finder->index;
    const struct child *children = traversal->children;
    finder->space->lookups++;
    state = ebb_index_advance(index, state, children[position].pattern);
    if (state == EBB_NO_INDEX) {
        return;
    }
    traversal->matched[matched++] = children[position].node;
    for (uint32_t e = index->states.items[state]; e != EBB_NO_INDEX;
         e = index->entries.items[e].next) {
        const struct ebb_reuse_entry *entry = &index->entries.items[e];
        const struct ebb_part part = {
            .node = traversal->node,
            .repeats = get_remaining_repeats(traversal->pattern, entry->pattern, matched),
            .filters = traversal->filters.items,
            .filter_count = (uint32_t)traversal->filters.count};
        finder->space->lookups++;
        if (part.repeats > 0) {
            add_entry_part(finder, entry, part, traversal->matched, matched);
        }
    }
    const size_t degree = traversal->pattern->child_count;
    const size_t end = ebb_is_parallel(traversal->pattern) ? degree : EBB_MIN(position + 2, degree);
    for (size_t next = position + 1; next < end && !exceeds_limits(finder); next++) {
        /* Among equal children, adjacent ones suffice; other subsets are equivalent. */
        if (next == position + 1 || children[next].pattern != children[position].pattern) {
            match_child(traversal, state, next, matched);
        }
    }
}

static const struct ebb_pattern *get_first_leaf(const struct ebb_pattern *pattern) {
    return pattern->op == EBB_LEAF ? pattern : get_first_leaf(pattern->children[0]);
}

static bool has_filter(struct ebb_filters filters, const struct ebb_filter *filter) {
    for (size_t i = 0; i < filters.count; i++) {
        if (ebb_filter_covers(filter, &filters.items[i]) &&
            ebb_filter_covers(&filters.items[i], filter)) {
            return true;
        }
    }
    return false;
}

static bool all_leaves_have_filter(const struct ebb_pattern *pattern,
                                   const struct ebb_filter *filter) {
    bool all = pattern->op != EBB_LEAF || has_filter(ebb_get_leaf_filters(pattern), filter);
    for (uint32_t i = 0; all && i < pattern->child_count; i++) {
        all = all_leaves_have_filter(pattern->children[i], filter);
    }
    return all;
}

/* Returns an interned leaf that holds the filters common to all leaves of `pattern`. */
static const struct ebb_pattern *find_common_filters(struct ebb_pattern_pool *pool,
                                                     const struct ebb_pattern *pattern) {
    const struct ebb_pattern *leaf = get_first_leaf(pattern);
    struct ebb_filter *common = EBB_NEW(NULL, struct ebb_filter, leaf->filter_count);
    size_t count = 0;
    for (uint32_t i = 0; i < leaf->filter_count; i++) {
        if (all_leaves_have_filter(pattern, &leaf->filters[i])) {
            common[count++] = leaf->filters[i];
        }
    }
    leaf =
        ebb_pool_intern_leaf(pool, EBB_NO_INDEX, EBB_NO_INDEX, (struct ebb_filters){common, count});
    free(common);
    return leaf;
}

static const struct ebb_pattern *remove_filters(struct ebb_pattern_pool *pool,
                                                const struct ebb_pattern *pattern,
                                                struct ebb_filters filters) {
    struct ebb_filter *retained = EBB_NEW(NULL, struct ebb_filter, pattern->filter_count);
    const struct ebb_pattern **children = ebb_allocate(NULL, pattern->child_count, sizeof(void *));
    size_t count = 0;
    for (uint32_t i = 0; i < pattern->filter_count; i++) {
        if (!has_filter(filters, &pattern->filters[i])) {
            retained[count++] = pattern->filters[i];
        }
    }
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        children[i] = remove_filters(pool, pattern->children[i], filters);
    }
    const struct ebb_pattern *unfiltered =
        pattern->op == EBB_LEAF ? ebb_pool_intern_leaf(pool, pattern->type, pattern->service,
                                                       (struct ebb_filters){retained, count})
                                : ebb_pool_intern_operator(pool, pattern->op, pattern->count,
                                                           children, pattern->child_count);
    free(retained);
    free(children);
    return ebb_pool_reduce(pool, unfiltered);
}

static int compare_children(const void *left, const void *right) {
    const struct child *a = left;
    const struct child *b = right;
    const uint64_t first = (uint64_t)(a->pattern != NULL ? a->pattern->id : 0) << 32 | a->node;
    const uint64_t second = (uint64_t)(b->pattern != NULL ? b->pattern->id : 0) << 32 | b->node;
    return EBB_ORDER(first, second);
}

/* Finds the groups of children that a service detects once `filters` are added to it. */
static void find_groups(struct finder *finder, uint32_t node, struct ebb_filters filters) {
    const struct ebb_plan_node *nodes = finder->space->nodes.items;
    const struct ebb_pattern *pattern = nodes[node].pattern;
    struct traversal traversal = {finder,
                                  node,
                                  pattern,
                                  filters,
                                  EBB_NEW(NULL, struct child, pattern->child_count),
                                  EBB_NEW(NULL, uint32_t, pattern->child_count)};
    for (uint32_t i = 0, position = node + 1; i < pattern->child_count;
         i++, position = nodes[position].end) {
        const struct ebb_pattern *child = pattern->children[i];
        for (size_t f = 0; child != NULL && f < filters.count; f++) {
            child = all_leaves_have_filter(child, &filters.items[f]) ? child : NULL;
        }
        if (child != NULL && filters.count > 0) {
            child = remove_filters(finder->index->pool, child, filters);
        }
        traversal.children[i] = (struct child){child, position};
    }
    if (filters.count > 0 && ebb_is_parallel(pattern)) {
        qsort(traversal.children, pattern->child_count, sizeof *traversal.children,
              compare_children);
    }
    for (size_t i = 0; i < pattern->child_count && !exceeds_limits(finder); i++) {
        match_child(&traversal, ebb_index_start(finder->index, pattern), i, 0);
    }
    free(traversal.children);
    free(traversal.matched);
}

/* The filter operation of Definition 6.19. Valid only for cumulative queries: under `last`, the
 * service may have discarded the match that the filtered query would select. */
static void find_filtered_groups(struct finder *finder, uint32_t node) {
    const struct ebb_pattern *pattern = finder->space->nodes.items[node].pattern;
    uint32_t *sets = EBB_NEW(NULL, uint32_t, pattern->child_count + 1);
    struct ebb_pattern_pool *pool = finder->index->pool;
    size_t count = 0;
    for (uint32_t i = 0; i <= pattern->child_count; i++) {
        const struct ebb_pattern *subpattern =
            i < pattern->child_count ? pattern->children[i] : pattern;
        if (get_first_leaf(subpattern)->filter_count > 0) {
            sets[count++] = find_common_filters(pool, subpattern)->id;
        }
    }
    count = ebb_sort_unique_indices(sets, count);
    for (size_t i = 0; i < count; i++) {
        const struct ebb_filters filters = ebb_get_leaf_filters(pool->patterns.items[sets[i] - 1]);
        if (filters.count > 0) {
            find_groups(finder, node, filters);
        }
    }
    free(sets);
}

bool ebb_index_build_plan_space(struct ebb_reuse_index *index, const struct ebb_event_query *query,
                                const struct ebb_pattern *canonical, struct ebb_arena *arena,
                                struct ebb_plan_space *space, struct ebb_error *error) {
    struct finder finder = {.index = index, .query = query, .arena = arena, .space = space};
    add_nodes(&finder, canonical, EBB_NO_INDEX);
    for (uint32_t node = 0; node < space->nodes.count && !exceeds_limits(&finder); node++) {
        if (space->nodes.items[node].pattern->op == EBB_LEAF) {
            find_leaf_parts(&finder, node);
            continue;
        }
        find_groups(&finder, node, (struct ebb_filters){});
        if (query->selection == EBB_CUMULATIVE) {
            find_filtered_groups(&finder, node);
        }
    }
    return !exceeds_limits(&finder) ||
           ebb_bad_input(error,
                         "complex services match too many sub-patterns: the limits are "
                         "%d parts and %d look-ups",
                         MAX_PARTS, MAX_LOOKUPS);
}
