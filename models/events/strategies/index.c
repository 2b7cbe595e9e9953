/* Algorithm 5: the request's parents in the reusability forest replace parts of it. */
#include "planning/search.h"
#include "repository/hierarchy.h"
#include "strategies/strategies.h"
#include "strategies/traffic.h"

/* Replaces every open occurrence of `pattern` by its service of minimum traffic, directly or
 * indirectly (lines 8 to 12). Returns false if no service with that pattern is offered. */
static bool replace_occurrences(struct ebb_plan_search *search, const struct ebb_offer **choice,
                                const struct ebb_pattern *pattern) {
    bool is_offered = false;
    for (uint32_t leaf = 0; leaf < search->leaf_count; leaf++) {
        const struct ebb_offer_groups groups = search->scratch->groups[leaf];
        const struct ebb_offer *best = NULL;
        for (const struct ebb_offers *group = groups.items; group < groups.items + groups.count;
             group++) {
            search->work++;
            if (group->items->part->pattern != pattern) {
                continue;
            }
            is_offered = true;
            for (size_t i = 0; i < group->count && ebb_choice_fits(choice, group->items); i++) {
                best = ebb_select_less_traffic(best, &group->items[i]);
                search->work++;
            }
        }
        if (best != NULL) {
            ebb_choice_take(choice, best);
        }
    }
    return is_offered;
}

/* Removes and returns the node with the most leaves. The thesis does not order the parents. */
static uint32_t pop_largest_node(const struct ebb_hierarchy *hierarchy,
                                 ebb_hierarchy_nodes *pending) {
    const struct ebb_hierarchy_node *nodes = hierarchy->nodes.items;
    uint32_t *largest = pending->items;
    for (uint32_t *node = pending->items; node < pending->items + pending->count; node++) {
        if (nodes[*node].pattern->leaf_count > nodes[*largest].pattern->leaf_count) {
            largest = node;
        }
    }
    const uint32_t result = *largest;
    *largest = pending->items[--pending->count];
    return result;
}

static void compose(struct ebb_plan_search *search, const void *) {
    const struct ebb_hierarchy *hierarchy = search->repository->hierarchy;
    const struct ebb_hierarchy_position position =
        ebb_hierarchy_locate(hierarchy, search->request->canonical, search->arena, &search->work);
    ebb_hierarchy_nodes pending = position.parents;
    if (position.isomorphic != EBB_NO_INDEX) {
        EBB_PUSH(search->arena, pending, position.isomorphic);
    }
    const struct ebb_offer **choice = ebb_choice_create(search);
    bool *is_visited = EBB_NEW(search->arena, bool, hierarchy->nodes.count);
    while (pending.count > 0) {
        const uint32_t index = pop_largest_node(hierarchy, &pending);
        const struct ebb_hierarchy_node *node = &hierarchy->nodes.items[index];
        if (!is_visited[index] && !replace_occurrences(search, choice, node->pattern)) {
            /* The node's services are unusable for this request, so its parents take its role. */
            for (size_t i = 0; i < node->parents.count; i++) {
                EBB_PUSH(search->arena, pending, node->parents.items[i]);
            }
        }
        is_visited[index] = true;
    }
    for (uint32_t leaf = 0; leaf < search->leaf_count; leaf++) {
        if (choice[leaf] == NULL) {
            choice[leaf] = ebb_find_leaf_provider(search, leaf);
        }
    }
    ebb_consider_partial_choice(search, choice);
}

const struct ebb_strategy ebb_index_composition = {
    .kind = "composition",
    .version = EBB_COMPOSITION_VERSION,
    .name = "index",
    .help = "Low traffic, from the request's parents in the reusability forest",
    .methods = &(const struct ebb_composition_methods){compose},
};
