/* Algorithm 3, which has no index: from the root down, each sub-tree and each combination of direct
 * sub-trees (figure 6.5) is compared with every complex service. */
#include "patterns/pool.h"
#include "planning/search.h"
#include "repository/hierarchy.h"
#include "strategies/strategies.h"
#include "strategies/traffic.h"

#include <math.h>
#include <stdlib.h>

/* The table of `partition_parallel` has 2^degree entries. */
static constexpr uint32_t MAX_PARALLEL_DEGREE = 20;

struct candidate {
    const struct ebb_pattern *pattern;
    uint32_t service;
};

struct substitution {
    struct ebb_plan_search *search;
    const struct ebb_offer **choice;
    EBB_VECTOR(struct candidate) candidates;
    uint64_t work_limit;
};

/* An operator node and its direct sub-trees. */
struct parent {
    uint32_t node;
    const struct ebb_pattern *pattern;
    uint32_t *children; /* node indices */
};

static bool has_same_children(struct ebb_indices first, struct ebb_indices second) {
    bool is_equal = first.count == second.count;
    for (size_t i = 0; is_equal && i < first.count; i++) {
        is_equal = first.items[i] == second.items[i];
    }
    return is_equal;
}

/* getSubstitutes. `tree` is the pattern that would replace the `children` of `node`, or `node`
 * itself if it is a leaf. Returns the offer of minimum traffic, or NULL. */
static const struct ebb_offer *find_substitute(const struct substitution *substitution,
                                               const struct ebb_pattern *tree, uint32_t node,
                                               struct ebb_indices children) {
    struct ebb_plan_search *search = substitution->search;
    const uint32_t first_node = children.count > 0 ? children.items[0] : node;
    const struct ebb_offers offers =
        search->starting[search->space->nodes.items[first_node].first_leaf];
    const struct ebb_offer *best = NULL;
    for (size_t c = 0; c < substitution->candidates.count; c++) {
        const struct candidate candidate = substitution->candidates.items[c];
        if (!ebb_are_isomorphic(candidate.pattern, tree, &search->work)) {
            continue;
        }
        for (const struct ebb_offer *offer = offers.items; offer < offers.items + offers.count;
             offer++) {
            if (offer->service == candidate.service && offer->part->node == node &&
                has_same_children(offer->part->children, children)) {
                best = ebb_select_less_traffic(best, offer);
            }
        }
    }
    return best;
}

/* Looks for a substitute of `children` under the operator `op`, repeated `count` times. */
static const struct ebb_offer *find_group_substitute(const struct substitution *substitution,
                                                     uint32_t node, enum ebb_operator op,
                                                     uint32_t count, struct ebb_indices children) {
    const struct ebb_pattern **patterns = ebb_allocate(NULL, children.count, sizeof(void *));
    for (size_t i = 0; i < children.count; i++) {
        patterns[i] = substitution->search->space->nodes.items[children.items[i]].pattern;
    }
    const struct ebb_pattern tree = {
        .op = op, .count = count, .children = patterns, .child_count = (uint32_t)children.count};
    const struct ebb_offer *offer = find_substitute(substitution, &tree, node, children);
    free(patterns);
    return offer;
}

static struct parent list_children(const struct substitution *substitution, uint32_t node) {
    const struct ebb_plan_node *nodes = substitution->search->space->nodes.items;
    const struct parent parent = {
        node, nodes[node].pattern,
        EBB_NEW(substitution->search->arena, uint32_t, nodes[node].pattern->child_count)};
    for (uint32_t i = 0, child = node + 1; child < nodes[node].end; child = nodes[child].end) {
        parent.children[i++] = child;
    }
    return parent;
}

/* Line 2. */
static const struct ebb_offer *find_tree_substitute(const struct substitution *substitution,
                                                    uint32_t node) {
    const struct parent parent = list_children(substitution, node);
    const struct ebb_offer *offer =
        find_substitute(substitution, parent.pattern, node,
                        (struct ebb_indices){parent.children, parent.pattern->child_count});
    if (parent.pattern->op != EBB_LEAF) {
        return offer;
    }
    const uint32_t leaf = substitution->search->space->nodes.items[node].first_leaf;
    return ebb_select_less_traffic(ebb_find_leaf_provider(substitution->search, leaf), offer);
}

/* Lines 7 to 17: the proper factors of the count, in descending order. */
static const struct ebb_offer *find_factor_substitute(const struct substitution *substitution,
                                                      const struct parent *parent) {
    const struct ebb_pattern *pattern = parent->pattern;
    const struct ebb_offer *offer = NULL;
    for (uint32_t factor = pattern->count / 2; offer == NULL && factor >= 1; factor--) {
        if (pattern->count % factor == 0 && (factor > 1 || pattern->child_count > 1)) {
            offer = find_group_substitute(
                substitution, parent->node, factor > 1 ? pattern->op : EBB_SEQ, factor,
                (struct ebb_indices){parent->children, pattern->child_count});
        }
    }
    return offer;
}

/* The substitute of one block of a partition. The block of all children failed at line 2. */
static const struct ebb_offer *find_block_substitute(const struct substitution *substitution,
                                                     const struct parent *parent,
                                                     struct ebb_indices block) {
    if (block.count == 1) {
        return find_tree_substitute(substitution, block.items[0]);
    }
    return block.count < parent->pattern->child_count
               ? find_group_substitute(substitution, parent->node, parent->pattern->op, 1, block)
               : NULL;
}

/* The partition of minimum traffic of a set of children: one block, and the set without it. */
struct partition {
    double traffic;
    const struct ebb_offer *offer;
    size_t remainder;
};

static void consider_block(struct ebb_plan_search *search, struct partition *partitions, size_t set,
                           size_t remainder, const struct ebb_offer *offer) {
    const double traffic = partitions[remainder].traffic + ebb_get_offer_traffic(offer);
    if (traffic < partitions[set].traffic) {
        partitions[set] = (struct partition){traffic, offer, remainder};
    }
    search->work++;
}

/* Sets are prefixes, indexed by their length; blocks are consecutive children. */
static void partition_sequence(const struct substitution *substitution, const struct parent *parent,
                               struct partition *partitions) {
    for (size_t end = 1; end <= parent->pattern->child_count; end++) {
        for (size_t start = 0; start < end; start++) {
            const struct ebb_indices block = {parent->children + start, end - start};
            consider_block(substitution->search, partitions, end, start,
                           find_block_substitute(substitution, parent, block));
        }
    }
}

/* Sets and blocks are bit masks. Each block is compared once, however many partitions have it. */
static void partition_parallel(const struct substitution *substitution, const struct parent *parent,
                               struct partition *partitions) {
    const size_t all = ((size_t)1 << parent->pattern->child_count) - 1;
    for (size_t block = 1; block <= all; block++) {
        uint32_t children[MAX_PARALLEL_DEGREE];
        size_t count = 0;
        for (uint32_t i = 0; i < parent->pattern->child_count; i++) {
            if ((block >> i & 1) != 0) {
                children[count++] = parent->children[i];
            }
        }
        const struct ebb_offer *offer =
            find_block_substitute(substitution, parent, (struct ebb_indices){children, count});
        for (size_t remainder = all ^ block; offer != NULL;
             remainder = (remainder - 1) & (all ^ block)) {
            consider_block(substitution->search, partitions, remainder | block, remainder, offer);
            if (remainder == 0) {
                break;
            }
        }
    }
}

/* Lines 34 to 48. Returns false if every partition has a block without a substitute. */
static bool replace_partition(const struct substitution *substitution,
                              const struct parent *parent) {
    struct ebb_plan_search *search = substitution->search;
    const uint32_t degree = parent->pattern->child_count;
    const bool is_parallel = ebb_is_parallel(parent->pattern);
    const double block_count = is_parallel ? exp2(degree) : degree * (degree + 1.0) / 2;
    if ((is_parallel && degree > MAX_PARALLEL_DEGREE) ||
        (double)search->work + block_count * (double)(substitution->candidates.count + 1) >
            (double)substitution->work_limit) {
        search->bound = 1; /* makes the run report that the search was incomplete */
        return false;
    }
    const size_t all = is_parallel ? ((size_t)1 << degree) - 1 : degree;
    struct partition *partitions = EBB_NEW(NULL, struct partition, all + 1);
    for (size_t set = 1; set <= all; set++) {
        partitions[set].traffic = INFINITY;
    }
    (is_parallel ? partition_parallel : partition_sequence)(substitution, parent, partitions);
    const bool found = partitions[all].offer != NULL;
    for (size_t set = all; found && set > 0; set = partitions[set].remainder) {
        ebb_choice_take(substitution->choice, partitions[set].offer);
    }
    free(partitions);
    return found;
}

static void compose_subtree(const struct substitution *substitution, uint32_t node) {
    const struct parent parent = list_children(substitution, node);
    const bool is_repetition = ebb_is_repetition(parent.pattern->op);
    const struct ebb_offer *offer = find_tree_substitute(substitution, node);
    if (offer == NULL && is_repetition) {
        offer = find_factor_substitute(substitution, &parent);
    }
    if (offer != NULL) {
        ebb_choice_take(substitution->choice, offer);
    } else if (parent.pattern->op != EBB_LEAF &&
               (is_repetition || !replace_partition(substitution, &parent))) {
        for (uint32_t i = 0; i < parent.pattern->child_count; i++) {
            compose_subtree(substitution, parent.children[i]);
        }
    }
}

static void compose(struct ebb_plan_search *search, const void *settings) {
    const struct ebb_work_limit_settings *limit = settings;
    struct substitution substitution = {.search = search,
                                        .choice = ebb_choice_create(search),
                                        .work_limit = (uint64_t)limit->work_limit};
    const bool needs_literals = ebb_names_service(search->request->canonical);
    for (uint32_t s = 0; s < search->repository->services.count; s++) {
        const struct ebb_service *service = &search->repository->services.items[s];
        if (service->canonical != NULL) {
            EBB_PUSH(search->arena, substitution.candidates,
                     (struct candidate){service->canonical, s});
        }
        if (needs_literals && service->literal != service->canonical) {
            EBB_PUSH(search->arena, substitution.candidates,
                     (struct candidate){service->literal, s});
        }
    }
    compose_subtree(&substitution, 0);
    ebb_consider_partial_choice(search, substitution.choice);
}

static const struct ebb_key keys[] = {
    {EBB_KEY(struct ebb_work_limit_settings, work_limit, EBB_INTEGER), .fallback = "20000000",
     .range = "[1, inf)", .help = "Work past which an operator's children are not partitioned"},
    {},
};

const struct ebb_strategy ebb_substitution_composition = {
    .kind = "composition",
    .version = EBB_COMPOSITION_VERSION,
    .name = "substitution",
    .help = "Low traffic, by comparing each sub-pattern with every service from the top down",
    .keys = &(const struct ebb_keys){.size = sizeof(struct ebb_work_limit_settings), .keys = keys},
    .methods = &(const struct ebb_composition_methods){compose},
};
