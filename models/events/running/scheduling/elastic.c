/* The two elastic schedulers. They differ only once every engine has reached the `queries`
 * limit. */
#include "running/scheduling/schedulers.h"

struct settings {
    int64_t queries;
};

static const struct ebb_keys keys = {
    .size = sizeof(struct settings),
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct settings, queries, EBB_INTEGER), .fallback = "20", .range = "[1, 1e9]",
             .help = "Queries that an engine gets before the next is started"},
            {},
        },
};

static uint32_t find_first_below_limit(const struct ebb_scheduling *scheduling,
                                       const struct settings *settings) {
    uint32_t index = 0;
    while (index < scheduling->count && scheduling->engines[index].queries >= settings->queries) {
        index++;
    }
    return index;
}

static uint32_t choose_elastic(const struct ebb_scheduling *scheduling, const void *settings) {
    const uint32_t index = find_first_below_limit(scheduling, settings);
    return index < scheduling->count ? index : ebb_choose_min_queries(scheduling, NULL);
}

static uint32_t choose_elastic_latency(const struct ebb_scheduling *scheduling,
                                       const void *settings) {
    const uint32_t index = find_first_below_limit(scheduling, settings);
    return index < scheduling->count ? index : ebb_choose_min_latency(scheduling, NULL);
}

const struct ebb_strategy ebb_scheduler_elastic = {
    .kind = "scheduler",
    .version = EBB_SCHEDULER_VERSION,
    .name = "elastic",
    .help = "Fills one engine after another, and then acts as equal (EL)",
    .keys = &keys,
    .methods = &(const struct ebb_scheduler_methods){.choose = choose_elastic},
};

const struct ebb_strategy ebb_scheduler_elastic_latency = {
    .kind = "scheduler",
    .version = EBB_SCHEDULER_VERSION,
    .name = "elastic-latency",
    .help = "Fills one engine after another, and then acts as latency (EBL)",
    .keys = &keys,
    .methods = &(const struct ebb_scheduler_methods){.choose = choose_elastic_latency},
};
