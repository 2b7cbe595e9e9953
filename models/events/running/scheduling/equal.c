#include "running/scheduling/schedulers.h"

uint32_t ebb_choose_min_queries(const struct ebb_scheduling *scheduling, const void *) {
    uint32_t best = 0;
    for (uint32_t i = 1; i < scheduling->count; i++) {
        best = scheduling->engines[i].queries < scheduling->engines[best].queries ? i : best;
    }
    return best;
}

const struct ebb_strategy ebb_scheduler_equal = {
    .kind = "scheduler",
    .version = EBB_SCHEDULER_VERSION,
    .name = "equal",
    .help = "Keeps the same number of queries on every engine (EQ)",
    .methods = &(const struct ebb_scheduler_methods){.choose = ebb_choose_min_queries},
};
