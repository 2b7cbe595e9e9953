#include "arrivals.h"

#include <ebbsim/numbers.h>

#include <stdlib.h>

constexpr int DEFAULT_PER_BATCH = 100;
constexpr int MAX_QUERIES = 10000000;

static uint32_t get_queries_per_batch(const struct ebb_query_source *source) {
    if (source->settings->per_batch != EBB_UNSET) {
        return (uint32_t)source->settings->per_batch;
    }
    return source->file_queries.count > 0 ? (uint32_t)source->file_queries.count
                                          : DEFAULT_PER_BATCH;
}

[[nodiscard]] static bool count_rounds(struct ebb_run *run, const struct ebb_query_source *source,
                                       struct ebb_arrivals *arrivals, struct ebb_error *error) {
    const struct ebb_sensors *sensors = source->sensors;
    const double duration = ebb_run_duration(run);
    if (duration <= sensors->first_batch_time) {
        return ebb_reject(run, sensors->settings->batch, error,
                          "the first batch takes %g s, so no query fits in the duration of %g s; "
                          "lower `batch` or `interval`",
                          sensors->first_batch_time, duration);
    }
    const double round_count = fmin(
        floor((sensors->last_batch_time - sensors->first_batch_time) / sensors->period + 1e-6) + 1,
        ceil((duration - sensors->first_batch_time) / sensors->period));
    if (round_count * get_queries_per_batch(source) > MAX_QUERIES) {
        return ebb_reject(run, source->settings->per_batch, error,
                          "%u queries in each of %.0f rounds of %g s exceed the limit of %d",
                          get_queries_per_batch(source), round_count, sensors->period, MAX_QUERIES);
    }
    arrivals->round_count = (uint32_t)round_count;
    arrivals->end = sensors->first_batch_time + round_count * sensors->period;
    return true;
}

bool ebb_arrivals_plan(struct ebb_run *run, const struct ebb_demand *demand,
                       const struct ebb_query_source *source, struct ebb_arrivals *arrivals,
                       struct ebb_error *error) {
    const struct ebb_sensors *sensors = source->sensors;
    struct ebb_demand_plan plan;
    if (!count_rounds(run, source, arrivals, error) ||
        !ebb_demand_plan_within(run, demand, get_queries_per_batch(source), 0,
                                arrivals->round_count, &plan, error)) {
        return false;
    }
    const double margin = source->settings->margin;
    arrivals->times =
        EBB_NEW(ebb_run_arena(run), double, (size_t)arrivals->round_count *plan.population);
    for (uint32_t round = 0; round < arrivals->round_count; round++) {
        struct ebb_random random = ebb_random_stream(sensors->seed, "allocation.arrivals", round);
        const uint32_t count = plan.levels.items[ebb_demand_level_at(&plan, round)].online;
        for (uint32_t i = 0; i < count; i++) {
            const double phase =
                margin + (1 - 2 * margin) * (i + ebb_random_uniform(&random)) / count;
            arrivals->times[arrivals->count++] =
                sensors->first_batch_time + (round + phase) * sensors->period;
        }
    }
    return true;
}

static int compare_arrivals(const void *left, const void *right) {
    const struct ebb_arrival *a = left;
    const struct ebb_arrival *b = right;
    return a->time != b->time ? EBB_ORDER(a->time, b->time) : EBB_ORDER(a->query, b->query);
}

void ebb_arrivals_sort(const struct ebb_run *run, struct ebb_group controllers,
                       struct ebb_arrivals *arrivals) {
    arrivals->sorted = EBB_NEW(ebb_run_arena(run), struct ebb_arrival, arrivals->count);
    for (uint32_t query = 0; query < arrivals->count; query++) {
        const uint32_t host = ebb_host_of(run, controllers.first + query % controllers.count);
        arrivals->sorted[query] =
            (struct ebb_arrival){ebb_host_true_time(run, host, arrivals->times[query]), query};
    }
    qsort(arrivals->sorted, arrivals->count, sizeof *arrivals->sorted, compare_arrivals);
}
