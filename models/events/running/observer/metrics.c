/* Computes metrics and tables from the observer's counters. */
#include "running/observer/metrics.h"

#include <ebbsim/numbers.h>

constexpr double MIN_LATENCY = 1e-6;
constexpr double BIN_WIDTH = 0.01;

struct metric {
    const char *name;
    double value;
};

constexpr size_t SERIES_METRIC_COUNT = 6;
constexpr size_t METRIC_COUNT = 22;

struct metrics {
    struct metric items[METRIC_COUNT];
};

void ebb_gauges_advance(struct ebb_event_gauges *gauges, double time) {
    for (size_t g = 0; g < EBB_GAUGE_COUNT; g++) {
        const double area = gauges->levels[g] * (time - gauges->time);
        gauges->integrals[g] += area;
        gauges->row_integrals[g] += area;
    }
    gauges->time = time;
}

void ebb_count_latency(struct ebb_event_observer *observer, double latency) {
    const double bin = latency > MIN_LATENCY ? log(latency / MIN_LATENCY) / BIN_WIDTH : 0;
    observer->latency_bins[EBB_MIN((size_t)bin, EBB_LATENCY_BINS - 1)]++;
}

static double compute_latency_quantile(const struct ebb_event_observer *observer, uint64_t count,
                                       double fraction) {
    uint64_t below = 0;
    for (int bin = 0; count > 0 && bin < EBB_LATENCY_BINS; bin++) {
        below += observer->latency_bins[bin];
        if ((double)below >= fraction * (double)count) {
            return MIN_LATENCY * exp((bin + 0.5) * BIN_WIDTH);
        }
    }
    return NAN;
}

/* The first SERIES_METRIC_COUNT metrics are also defined for an interval of the time series. */
static struct metrics compute_metrics(const struct ebb_event_counters *counters) {
    const struct ebb_result_counts *counts = &counters->counts;
    const double *integrals = counters->gauges.integrals;
    const double planned = integrals[EBB_GAUGE_PLANNED];
    const double delivered = (double)counts->delivered;
    const double expected = (double)counts->expected;
    return (struct metrics){{
        {"detected", delivered},
        {"accuracy", ebb_ratio((double)counts->correct, delivered)},
        {"latency", ebb_ratio(counters->latency, delivered)},
        {"satisfied", ebb_ratio(integrals[EBB_GAUGE_SATISFIED], integrals[EBB_GAUGE_ACTIVE])},
        {"estimated_accuracy", ebb_ratio(integrals[EBB_GAUGE_ACCURACY], planned)},
        {"adaptations", counters->adaptations},
        /* A request for a type that nothing provides has no true results, but has failed. */
        {"completeness", expected == 0 && counters->deployments < counters->activations
                             ? 0
                             : ebb_ratio((double)counts->found, expected)},
        {"deployed", ebb_ratio(counters->deployments, counters->activations)},
        {"deployment_time", ebb_ratio(counters->deployment_seconds, counters->activations)},
        {"lost_in_handover", ebb_ratio((double)counts->lost, expected)},
        {"value_accuracy", ebb_ratio((double)counts->with_true_values, delivered)},
        {"duplicates", (double)counts->duplicates},
        {"critical_updates", counters->critical_updates},
        {"adaptation_time", ebb_ratio(counters->adaptation_seconds, counters->adaptations)},
        {"adaptation_work", ebb_ratio(counters->adaptation_work, counters->adaptations)},
        {"repaired_local", ebb_ratio(counters->repairs[EBB_REPAIR_LOCAL], counters->adaptations)},
        {"repaired_parent", ebb_ratio(counters->repairs[EBB_REPAIR_PARENT], counters->adaptations)},
        {"repaired_global", ebb_ratio(counters->repairs[EBB_REPAIR_GLOBAL], counters->adaptations)},
        {"failure_notifications", counters->failure_notifications},
        {"estimated_latency", ebb_ratio(integrals[EBB_GAUGE_LATENCY], planned)},
        {"estimated_completeness", ebb_ratio(integrals[EBB_GAUGE_COMPLETENESS], planned)},
        {"estimated_bandwidth", ebb_ratio(integrals[EBB_GAUGE_BANDWIDTH], planned)},
    }};
}

/* Also starts a new row of every gauge. */
static struct ebb_event_counters sum_counters(const struct ebb_run *run,
                                              struct ebb_event_observer *observer) {
    ebb_gauges_advance(&observer->gauges, ebb_run_now(run));
    struct ebb_event_counters sum = {.gauges = observer->gauges};
    observer->gauges.row_integrals[EBB_GAUGE_ENGINES] = 0;
    observer->gauges.row_integrals[EBB_GAUGE_QUERIES] = 0;
    for (uint32_t i = 0; i < observer->deployment->clients.count; i++) {
        const struct ebb_result_counts *counts = &observer->requests[i].checker.counts;
        struct ebb_event_counters *counters = &observer->requests[i].counters;
        ebb_gauges_advance(&counters->gauges, ebb_run_now(run));
        for (size_t g = 0; g < EBB_GAUGE_COUNT; g++) {
            sum.gauges.integrals[g] += counters->gauges.integrals[g];
            sum.gauges.row_integrals[g] += counters->gauges.row_integrals[g];
            counters->gauges.row_integrals[g] = 0;
        }
        for (size_t stage = 0; stage < EBB_REPAIR_STAGE_COUNT; stage++) {
            sum.repairs[stage] += counters->repairs[stage];
        }
        sum.failure_notifications += counters->failure_notifications;
        sum.activations += counters->activations;
        sum.deployments += counters->deployments;
        sum.deployment_seconds += counters->deployment_seconds;
        sum.counts.expected += counts->expected;
        sum.counts.found += counts->found;
        sum.counts.delivered += counts->delivered;
        sum.counts.correct += counts->correct;
        sum.counts.with_true_values += counts->with_true_values;
        sum.counts.duplicates += counts->duplicates;
        sum.counts.lost += counts->lost;
        sum.latency += counters->latency;
        sum.critical_updates += counters->critical_updates;
        sum.adaptations += counters->adaptations;
        sum.adaptation_seconds += counters->adaptation_seconds;
        sum.adaptation_work += counters->adaptation_work;
    }
    return sum;
}

static void record_loads(struct ebb_run *run, const struct ebb_event_observer *observer,
                         const double *integrals, double seconds,
                         void (*record)(struct ebb_run *, const char *, double)) {
    record(run, "active_requests", ebb_ratio(integrals[EBB_GAUGE_ACTIVE], seconds));
    record(run, "active_engines", ebb_ratio(integrals[EBB_GAUGE_ENGINES], seconds));
    const double byte_seconds =
        ebb_get_engine_memory(&observer->deployment->settings->engine, integrals[EBB_GAUGE_ENGINES],
                              integrals[EBB_GAUGE_QUERIES]);
    record(run, "engine_memory", ebb_ratio(byte_seconds, seconds));
}

void ebb_record_event_series(struct ebb_run *run, struct ebb_event_observer *observer) {
    const struct ebb_event_counters now = sum_counters(run, observer);
    const struct ebb_event_counters *before = &observer->sampled;
    struct ebb_event_counters delta = {
        .counts = {.delivered = now.counts.delivered - before->counts.delivered,
                   .correct = now.counts.correct - before->counts.correct},
        .latency = now.latency - before->latency,
        .adaptations = now.adaptations - before->adaptations,
    };
    for (size_t g = 0; g < EBB_GAUGE_COUNT; g++) {
        delta.gauges.integrals[g] = now.gauges.row_integrals[g];
    }
    const struct metrics metrics = compute_metrics(&delta);
    for (size_t i = 0; i < SERIES_METRIC_COUNT; i++) {
        ebb_record_series(run, metrics.items[i].name, metrics.items[i].value);
    }
    record_loads(run, observer, delta.gauges.integrals, now.gauges.time - before->gauges.time,
                 ebb_record_series);
    const uint64_t bytes = ebb_model_traffic(run).bytes;
    ebb_record_series(run, "bytes", (double)(bytes - observer->sampled_bytes));
    observer->sampled_bytes = bytes;
    observer->sampled = now;
}

static void write_requests(struct ebb_run *run, const struct ebb_event_observer *observer,
                           const struct metrics *totals) {
    const char **columns = EBB_NEW(ebb_run_arena(run), const char *, METRIC_COUNT + 3);
    columns[0] = "request";
    columns[1] = "engine";
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        columns[i + 2] = totals->items[i].name;
    }
    struct ebb_table *table = ebb_table_open(run, "requests", columns);
    for (uint32_t r = 0; r < observer->deployment->clients.count; r++) {
        const struct ebb_observed_request *request = &observer->requests[r];
        struct ebb_event_counters counters = request->counters;
        counters.counts = request->checker.counts;
        const struct metrics metrics = compute_metrics(&counters);
        ebb_table_text(table, request->checker.request->name);
        ebb_table_number(table, request->engine != EBB_NO_INDEX ? (double)request->engine : NAN);
        for (size_t i = 0; i < METRIC_COUNT; i++) {
            ebb_table_number(table, metrics.items[i].value);
        }
    }
}

static double count_service_adaptations(const struct ebb_event_observer *observer) {
    const struct ebb_event_deployment *deployment = observer->deployment;
    double count = 0;
    for (size_t i = deployment->clients.count; i < deployment->repository->requests.count; i++) {
        count += observer->requests[i].counters.adaptations;
    }
    return count;
}

void ebb_record_event_totals(struct ebb_run *run, struct ebb_event_observer *observer) {
    const struct ebb_event_counters sum = sum_counters(run, observer);
    const struct metrics metrics = compute_metrics(&sum);
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        ebb_record(run, metrics.items[i].name, metrics.items[i].value);
    }
    record_loads(run, observer, sum.gauges.integrals, sum.gauges.time, ebb_record);
    ebb_record(run, "bandwidth",
               ebb_ratio((double)observer->consumed, sum.gauges.integrals[EBB_GAUGE_PLANNED]));
    ebb_record(run, "latency_p95", compute_latency_quantile(observer, sum.counts.delivered, 0.95));
    ebb_record(run, "service_adaptations", count_service_adaptations(observer));
    write_requests(run, observer, &metrics);
}
