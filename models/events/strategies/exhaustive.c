#include "planning/search.h"
#include "strategies/strategies.h"

/* Returns false if `work_limit` was reached before the enumeration finished. */
static bool enumerate_choices(struct ebb_plan_search *search, const struct ebb_offer **choice,
                              uint32_t leaf, uint64_t work_limit) {
    while (leaf < search->leaf_count && choice[leaf] != NULL) {
        leaf++;
    }
    if (leaf == search->leaf_count) {
        ebb_plan_consider(search, choice);
        return true;
    }
    const struct ebb_offers offers = search->starting[leaf];
    bool is_complete = true;
    for (size_t i = 0; is_complete && i < offers.count; i++) {
        is_complete = search->work++ < work_limit;
        if (is_complete && ebb_choice_fits(choice, &offers.items[i])) {
            ebb_choice_take(choice, &offers.items[i]);
            is_complete = enumerate_choices(search, choice, leaf + 1, work_limit);
            ebb_choice_drop(choice, &offers.items[i]);
        }
    }
    return is_complete;
}

static void compose(struct ebb_plan_search *search, const void *settings) {
    const struct ebb_work_limit_settings *limit = settings;
    const bool is_complete =
        enumerate_choices(search, ebb_choice_create(search), 0, (uint64_t)limit->work_limit);
    search->bound = is_complete ? search->best_utility : 1;
}

static const struct ebb_key keys[] = {
    {EBB_KEY(struct ebb_work_limit_settings, work_limit, EBB_INTEGER), .fallback = "2000000000",
     .range = "[1, inf)", .help = "Work after which the best plan found is returned, unproved"},
    {},
};

const struct ebb_strategy ebb_exhaustive_composition = {
    .kind = "composition",
    .version = EBB_COMPOSITION_VERSION,
    .name = "exhaustive",
    .help = "Estimates every plan",
    .keys = &(const struct ebb_keys){.size = sizeof(struct ebb_work_limit_settings), .keys = keys},
    .methods = &(const struct ebb_composition_methods){compose},
};
