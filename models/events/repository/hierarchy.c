#include "repository/hierarchy.h"

#include "patterns/ast.h"
#include "patterns/pool.h"

#include <stdlib.h>
#include <string.h>

static bool have_same_operator(const struct ebb_pattern *first, const struct ebb_pattern *second) {
    return first->op == second->op && first->count == second->count &&
           first->child_count == second->child_count;
}

bool ebb_are_isomorphic(const struct ebb_pattern *first, const struct ebb_pattern *second,
                        uint64_t *work) {
    ++*work;
    bool is_equal = first->op == EBB_LEAF ? first == second : have_same_operator(first, second);
    for (uint32_t i = 0; is_equal && i < first->child_count; i++) {
        is_equal = ebb_are_isomorphic(first->children[i], second->children[i], work);
    }
    return is_equal;
}

bool ebb_names_service(const struct ebb_pattern *pattern) {
    bool found = pattern->service != EBB_NO_INDEX;
    for (uint32_t i = 0; !found && i < pattern->child_count; i++) {
        found = ebb_names_service(pattern->children[i]);
    }
    return found;
}

static bool covers_children(const struct ebb_pattern *part, const struct ebb_pattern *node,
                            uint64_t *work);

/* Whether adding filters to the leaves of `part` can make it isomorphic to `node`. */
static bool covers_tree(const struct ebb_pattern *part, const struct ebb_pattern *node,
                        uint64_t *work) {
    ++*work;
    if (part->op != EBB_LEAF) {
        return have_same_operator(part, node) && covers_children(part, node, work);
    }
    return part == node ||
           (node->op == EBB_LEAF && part->type == node->type && part->service == node->service &&
            !ebb_filters_cover(ebb_get_leaf_filters(node), ebb_get_leaf_filters(part)) &&
            ebb_filters_cover(ebb_get_leaf_filters(part), ebb_get_leaf_filters(node)));
}

/* Assigns each child of `part` to the first unassigned child of `node` that it covers. */
static bool covers_child_subset(const struct ebb_pattern *part, const struct ebb_pattern *node,
                                uint64_t *work) {
    bool is_assigned[EBB_MAX_PATTERN_LEAVES];
    memset(is_assigned, 0, node->child_count);
    for (uint32_t i = 0; i < part->child_count; i++) {
        uint32_t j = 0;
        while (j < node->child_count &&
               (is_assigned[j] || !covers_tree(part->children[i], node->children[j], work))) {
            j++;
        }
        if (j == node->child_count) {
            return false;
        }
        is_assigned[j] = true;
    }
    return true;
}

/* Whether the children of `part` cover a subset of a parallel node's children, or consecutive
 * children of another node. */
static bool covers_children(const struct ebb_pattern *part, const struct ebb_pattern *node,
                            uint64_t *work) {
    if (ebb_is_parallel(node)) {
        return covers_child_subset(part, node, work);
    }
    for (uint32_t start = 0; start + part->child_count <= node->child_count; start++) {
        uint32_t i = 0;
        while (i < part->child_count &&
               covers_tree(part->children[i], node->children[start + i], work)) {
            i++;
        }
        if (i == part->child_count) {
            return true;
        }
    }
    return false;
}

/* The operations of Definition 6.19: add filters, multiply the count, append or add children. */
static bool is_reusable_on_node(const struct ebb_pattern *part, const struct ebb_pattern *node,
                                uint64_t *work) {
    if (part->op == EBB_LEAF || part->op == EBB_REP_OVERLAP) {
        return covers_tree(part, node, work);
    }
    ++*work;
    const bool has_compatible_operator =
        part->op == EBB_REP
            ? node->op == EBB_REP && node->count % part->count == 0 &&
                  node->child_count == part->child_count
            : part->op == node->op || (part->op == EBB_SEQ && ebb_is_repetition(node->op));
    return has_compatible_operator && part->child_count <= node->child_count &&
           covers_children(part, node, work);
}

/* Definition 6.20. */
static bool is_reusable(const struct ebb_pattern *part, const struct ebb_pattern *pattern,
                        uint64_t *work) {
    if (part->leaf_count > pattern->leaf_count) {
        ++*work;
        return false;
    }
    bool found = is_reusable_on_node(part, pattern, work);
    for (uint32_t i = 0; !found && i < pattern->child_count; i++) {
        found = is_reusable(part, pattern->children[i], work);
    }
    return found;
}

enum relation : uint8_t {
    NOT_COMPARED,
    UNRELATED,
    RELATED
};

struct traversal {
    const struct ebb_hierarchy *hierarchy;
    const struct ebb_pattern *pattern;
    bool is_reversed; /* from the leaves to the patterns that reuse `pattern` */
    enum relation *relations;
    ebb_hierarchy_nodes related; /* in breadth-first order, on the heap */
    uint64_t *work;
};

static bool compare_node(struct traversal *traversal, uint32_t node) {
    if (traversal->relations[node] == NOT_COMPARED) {
        const struct ebb_pattern *other = traversal->hierarchy->nodes.items[node].pattern;
        const bool is_related = traversal->is_reversed
                                    ? is_reusable(traversal->pattern, other, traversal->work)
                                    : is_reusable(other, traversal->pattern, traversal->work);
        traversal->relations[node] = is_related ? RELATED : UNRELATED;
        if (is_related) {
            EBB_PUSH(NULL, traversal->related, node);
        }
    }
    return traversal->relations[node] == RELATED;
}

/* Algorithm 4, lines 4 to 12, or line 13 if `is_reversed`. Returns the related nodes that have no
 * related successor. The successors of an unrelated node are not compared. */
static ebb_hierarchy_nodes find_neighbors(struct traversal traversal, struct ebb_arena *arena) {
    const struct ebb_hierarchy_node *nodes = traversal.hierarchy->nodes.items;
    traversal.relations = EBB_NEW(NULL, enum relation, traversal.hierarchy->nodes.count);
    for (uint32_t node = 0; node < traversal.hierarchy->nodes.count; node++) {
        if ((traversal.is_reversed ? nodes[node].children : nodes[node].parents).count == 0) {
            compare_node(&traversal, node);
        }
    }
    ebb_hierarchy_nodes neighbors = {};
    for (size_t i = 0; i < traversal.related.count; i++) {
        const uint32_t node = traversal.related.items[i];
        const ebb_hierarchy_nodes successors =
            traversal.is_reversed ? nodes[node].parents : nodes[node].children;
        bool is_redundant = false;
        for (size_t s = 0; s < successors.count; s++) {
            is_redundant |= compare_node(&traversal, successors.items[s]);
        }
        if (!is_redundant) {
            EBB_PUSH(arena, neighbors, node);
        }
    }
    free(traversal.relations);
    free(traversal.related.items);
    return neighbors;
}

struct ebb_hierarchy_position ebb_hierarchy_locate(const struct ebb_hierarchy *hierarchy,
                                                   const struct ebb_pattern *pattern,
                                                   struct ebb_arena *arena, uint64_t *work) {
    struct traversal traversal = {.hierarchy = hierarchy, .pattern = pattern, .work = work};
    const ebb_hierarchy_nodes parents = find_neighbors(traversal, arena);
    for (size_t i = 0; i < parents.count; i++) {
        if (ebb_are_isomorphic(hierarchy->nodes.items[parents.items[i]].pattern, pattern, work)) {
            return (struct ebb_hierarchy_position){.isomorphic = parents.items[i]};
        }
    }
    traversal.is_reversed = true;
    return (struct ebb_hierarchy_position){EBB_NO_INDEX, parents, find_neighbors(traversal, arena)};
}

static void remove_node(ebb_hierarchy_nodes *list, uint32_t node) {
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i] == node) {
            list->items[i] = list->items[--list->count];
            return;
        }
    }
}

static void insert_pattern(struct ebb_hierarchy *hierarchy, const struct ebb_pattern *pattern,
                           struct ebb_arena *arena) {
    const struct ebb_hierarchy_position position =
        ebb_hierarchy_locate(hierarchy, pattern, arena, &hierarchy->work);
    if (position.isomorphic != EBB_NO_INDEX) {
        return;
    }
    const uint32_t node = (uint32_t)hierarchy->nodes.count;
    EBB_PUSH(arena, hierarchy->nodes,
             (struct ebb_hierarchy_node){pattern, position.parents, position.children});
    struct ebb_hierarchy_node *nodes = hierarchy->nodes.items;
    for (size_t p = 0; p < position.parents.count; p++) {
        const uint32_t parent = position.parents.items[p];
        for (size_t c = 0; c < position.children.count; c++) {
            remove_node(&nodes[parent].children, position.children.items[c]);
            remove_node(&nodes[position.children.items[c]].parents, parent);
        }
        EBB_PUSH(arena, nodes[parent].children, node);
    }
    for (size_t c = 0; c < position.children.count; c++) {
        EBB_PUSH(arena, nodes[position.children.items[c]].parents, node);
    }
}

bool ebb_hierarchy_build(struct ebb_repository *repository, struct ebb_arena *arena,
                         struct ebb_error *error) {
    bool needs_literals = false;
    for (size_t i = 0; !needs_literals && i < repository->requests.count; i++) {
        needs_literals = ebb_names_service(repository->requests.items[i].canonical);
    }
    for (size_t i = 0; !needs_literals && i < repository->service_requests.count; i++) {
        needs_literals = ebb_names_service(repository->service_requests.items[i].canonical);
    }
    struct ebb_patterns patterns = {};
    struct ebb_map distinct_ids = {.arena = arena};
    for (size_t s = 0; s < repository->services.count; s++) {
        const struct ebb_service *service = &repository->services.items[s];
        const struct ebb_pattern *forms[] = {service->canonical,
                                             needs_literals ? service->literal : NULL};
        for (size_t i = 0; i < EBB_COUNT(forms) && forms[i] != NULL; i++) {
            EBB_PUSH(arena, patterns, forms[i]);
            *ebb_map_at(&distinct_ids, &forms[i]->id, sizeof forms[i]->id) = 0;
        }
    }
    if (distinct_ids.count > EBB_MAX_HIERARCHY_PATTERNS) {
        return ebb_bad_input(error,
                             "the forest of `index` holds at most %d distinct patterns, not %zu; "
                             "for minimum traffic, use `optimal` with `weights: {bandwidth: 1}`",
                             EBB_MAX_HIERARCHY_PATTERNS, distinct_ids.count);
    }
    struct ebb_hierarchy *hierarchy = EBB_NEW(arena, struct ebb_hierarchy, 1);
    for (size_t i = 0; i < patterns.count; i++) {
        insert_pattern(hierarchy, patterns.items[i], arena);
    }
    repository->hierarchy = hierarchy;
    return true;
}
