#include "planning/search.h"
#include "strategies/strategies.h"

static void compose(struct ebb_plan_search *search, const void *) {
    const struct ebb_offer **choice = ebb_choice_create(search);
    if (ebb_choice_complete(search, choice)) {
        ebb_plan_consider(search, choice);
    }
}

const struct ebb_strategy ebb_random_composition = {
    .kind = "composition",
    .version = EBB_COMPOSITION_VERSION,
    .name = "random",
    .help = "One plan, picked at random",
    .methods = &(const struct ebb_composition_methods){compose},
};
