#include "running/scheduling/schedulers.h"

uint32_t ebb_choose_min_latency(const struct ebb_scheduling *scheduling, const void *settings) {
    uint32_t best = ebb_choose_min_queries(scheduling, settings);
    for (uint32_t i = 0; i < scheduling->count; i++) {
        best = scheduling->engines[i].latency < scheduling->engines[best].latency ? i : best;
    }
    return best;
}

const struct ebb_strategy ebb_scheduler_latency = {
    .kind = "scheduler",
    .version = EBB_SCHEDULER_VERSION,
    .name = "latency",
    .help = "Chooses the engine with the lowest latency (BL)",
    .methods = &(const struct ebb_scheduler_methods){.choose = ebb_choose_min_latency},
};
