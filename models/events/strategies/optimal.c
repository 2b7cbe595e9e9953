#include "planning/search.h"
#include "strategies/strategies.h"

static void compose(struct ebb_plan_search *search, const void *settings) {
    const struct ebb_work_limit_settings *limit = settings;
    ebb_branch_and_bound(search, search->offers, (uint64_t)limit->work_limit);
}

static const struct ebb_key keys[] = {
    {EBB_KEY(struct ebb_work_limit_settings, work_limit, EBB_INTEGER), .fallback = "20000000",
     .range = "[1, inf)",
     .help = "Work after which the best plan found is returned, with its optimality gap"},
    {},
};

const struct ebb_strategy ebb_optimal_composition = {
    .kind = "composition",
    .version = EBB_COMPOSITION_VERSION,
    .name = "optimal",
    .help = "The plan of greatest utility, proved by dominance and bounds",
    .keys = &(const struct ebb_keys){.size = sizeof(struct ebb_work_limit_settings), .keys = keys},
    .methods = &(const struct ebb_composition_methods){compose},
};
