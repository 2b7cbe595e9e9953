#include "planning/search.h"
#include "quality/estimate.h"

#include <math.h>
#include <string.h>

static constexpr int MAX_BACKTRACKS = 1000000;

const struct ebb_offer **ebb_choice_create(const struct ebb_plan_search *search) {
    return EBB_NEW(search->arena, const struct ebb_offer *, search->leaf_count);
}

bool ebb_choice_fits(const struct ebb_offer *const *choice, const struct ebb_offer *offer) {
    const struct ebb_indices leaves = offer->part->leaves;
    for (size_t i = 0; i < leaves.count; i++) {
        if (choice[leaves.items[i]] != NULL) {
            return false;
        }
    }
    return true;
}

static void assign_leaves(const struct ebb_offer **choice, struct ebb_indices leaves,
                          const struct ebb_offer *offer) {
    for (size_t i = 0; i < leaves.count; i++) {
        choice[leaves.items[i]] = offer;
    }
}

void ebb_choice_take(const struct ebb_offer **choice, const struct ebb_offer *offer) {
    assign_leaves(choice, offer->part->leaves, offer);
}

void ebb_choice_drop(const struct ebb_offer **choice, const struct ebb_offer *offer) {
    assign_leaves(choice, offer->part->leaves, NULL);
}

static bool complete_from_leaf(struct ebb_plan_search *search, const struct ebb_offer **choice,
                               uint32_t leaf, uint32_t *backtrack_count) {
    while (leaf < search->leaf_count && choice[leaf] != NULL) {
        leaf++;
    }
    if (leaf == search->leaf_count) {
        return true;
    }
    /* As in section 7.2.1, draw a part first and then one of its services. */
    const struct ebb_offer_groups groups = search->scratch->groups[leaf];
    const size_t first = ebb_random_below(search->random, (uint32_t)groups.count);
    for (size_t i = 0; i < groups.count && *backtrack_count < MAX_BACKTRACKS; i++) {
        const struct ebb_offers group = groups.items[(first + i) % groups.count];
        search->work++;
        if (!ebb_choice_fits(choice, group.items)) {
            continue;
        }
        const struct ebb_offer *offer =
            &group.items[ebb_random_below(search->random, (uint32_t)group.count)];
        ebb_choice_take(choice, offer);
        if (complete_from_leaf(search, choice, leaf + 1, backtrack_count)) {
            return true;
        }
        ebb_choice_drop(choice, offer);
    }
    ++*backtrack_count;
    return false;
}

bool ebb_choice_complete(struct ebb_plan_search *search, const struct ebb_offer **choice) {
    uint32_t backtrack_count = 0;
    const bool completed = complete_from_leaf(search, choice, 0, &backtrack_count);
    search->scratch->hit_backtrack_limit = backtrack_count >= MAX_BACKTRACKS;
    return completed;
}

static struct ebb_event_flow estimate_node_flow(const struct ebb_plan_node *nodes,
                                                const struct ebb_offer *const *choice,
                                                uint32_t node) {
    const struct ebb_pattern *pattern = nodes[node].pattern;
    if (pattern->op == EBB_LEAF) {
        return ebb_get_event_flow(&choice[nodes[node].first_leaf]->quality);
    }
    struct ebb_flow_accumulator inputs = {.op = pattern->op};
    uint32_t count = pattern->count;
    for (uint32_t child = node + 1; child < nodes[node].end; child = nodes[child].end) {
        const struct ebb_offer *offer = choice[nodes[child].first_leaf];
        if (offer->part->node != node) {
            ebb_flow_add_input(&inputs, estimate_node_flow(nodes, choice, child));
        } else if (offer->part->children.items[0] == child) {
            ebb_flow_add_input(&inputs, ebb_get_event_flow(&offer->quality));
            count = offer->part->repeats;
        }
    }
    return ebb_flow_get_output(&inputs, count);
}

struct ebb_quality ebb_estimate_choice_quality(struct ebb_plan_search *search,
                                               const struct ebb_offer *const *choice) {
    struct ebb_plan_scratch *scratch = search->scratch;
    struct ebb_quality total = search->repository->overhead;
    scratch->estimate_count++;
    for (uint32_t leaf = 0; leaf < search->leaf_count; leaf++) {
        if (scratch->last_estimate[choice[leaf]->slot] != scratch->estimate_count) {
            scratch->last_estimate[choice[leaf]->slot] = scratch->estimate_count;
            ebb_quality_add_service(&total, &choice[leaf]->quality);
        }
    }
    ebb_quality_apply_flow(&total, estimate_node_flow(search->space->nodes.items, choice, 0));
    return total;
}

double ebb_plan_consider(struct ebb_plan_search *search, const struct ebb_offer *const *choice) {
    const struct ebb_quality quality = ebb_estimate_choice_quality(search, choice);
    double violation = 0;
    for (enum ebb_dimension d = 0; d < EBB_DIMENSIONS; d++) {
        violation += ebb_compute_violation(search->request, d, quality.value[d]);
    }
    const double utility =
        violation > 0 ? -INFINITY : ebb_request_utility(search->request, &quality);
    const double fitness = violation > 0 ? -violation : fmax(utility, 0);
    if (fitness > search->best_fitness || utility > search->best_utility) {
        memcpy(search->best, choice, search->leaf_count * sizeof(void *));
        search->best_fitness = fitness;
        search->best_utility = utility;
    }
    search->work += search->leaf_count;
    return fitness;
}
