#include "strategies/traffic.h"

#include <math.h>

double ebb_get_offer_traffic(const struct ebb_offer *offer) {
    return offer != NULL ? offer->quality.value[EBB_Q_BANDWIDTH] : INFINITY;
}

const struct ebb_offer *ebb_select_less_traffic(const struct ebb_offer *first,
                                                const struct ebb_offer *second) {
    return ebb_get_offer_traffic(second) < ebb_get_offer_traffic(first) ? second : first;
}

const struct ebb_offer *ebb_find_leaf_provider(struct ebb_plan_search *search, uint32_t leaf) {
    const uint32_t node = search->space->leaves.items[leaf];
    const uint32_t named_service = search->space->nodes.items[node].pattern->service;
    const struct ebb_offers offers = search->starting[leaf];
    const struct ebb_offer *best = NULL;
    for (const struct ebb_offer *offer = offers.items; offer < offers.items + offers.count;
         offer++) {
        if (offer->part->node == node &&
            (offer->service == named_service ||
             search->repository->services.items[offer->service].canonical == NULL)) {
            best = ebb_select_less_traffic(best, offer);
            search->work++;
        }
    }
    return best;
}

void ebb_consider_partial_choice(struct ebb_plan_search *search, const struct ebb_offer **choice) {
    if (!ebb_choice_complete(search, choice)) {
        choice = ebb_choice_create(search);
        if (!ebb_choice_complete(search, choice)) {
            return;
        }
    }
    ebb_plan_consider(search, choice);
}
