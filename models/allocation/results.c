#include "results.h"

#include <ebbsim/numbers.h>
#include <ebbsim/text.h>

#include <stdlib.h>

/* Per-query measures. Each is averaged over the queries for which it is defined. */
enum measure {
    INVOLVEMENT,
    IDEAL,
    ANSWER_ERROR,
    VARIANCE_ALL,
    VARIANCE_ENGAGED,
    VARIANCE_DROP,
    LATENCY,
    PARTIAL,
    SERIES_MEASURE_COUNT,
    FALSE_POSITIVES = SERIES_MEASURE_COUNT,
    LOST,
    MEASURE_COUNT,
};

static const char *const measure_names[MEASURE_COUNT] = {
    [INVOLVEMENT] = "involvement",
    [IDEAL] = "involvement_ideal",
    [ANSWER_ERROR] = "answer_error",
    [VARIANCE_ALL] = "variance_all",
    [VARIANCE_ENGAGED] = "variance_engaged",
    [VARIANCE_DROP] = "variance_drop",
    [LATENCY] = "latency",
    [PARTIAL] = "partial",
    [FALSE_POSITIVES] = "involvement_vain",
    [LOST] = "lost",
};

struct accumulator {
    double sums[MEASURE_COUNT];
    double counts[MEASURE_COUNT];
    double queries;
    double matching_rows;
    double covered_rows;
    double reached_rows;
};

/* Relative error. It is 1 if the answer is missing, 0 if a complete answer differs only by
 * rounding, and at most 1 if the truth is zero up to rounding. */
static double compute_answer_error(const struct ebb_query_record *record) {
    if (record->matching_rows == 0 || isnan(record->truth)) {
        return NAN;
    }
    if (isnan(record->answer)) {
        return 1;
    }
    const double difference = fabs(record->answer - record->truth);
    const bool is_complete = record->reached_rows == record->matching_rows;
    if (difference <= (is_complete ? record->rounding_bound : 0)) {
        return 0;
    }
    const double error = difference / fabs(record->truth);
    return fabs(record->truth) > record->rounding_bound ? error : fmin(error, 1);
}

/* The client of a lost query waits until the timeout. */
static double get_latency(const struct ebb_allocation_observer *observer, uint32_t query) {
    const double latency = observer->queries[query].latency;
    return isnan(latency) ? observer->setup->settings->timeout : latency;
}

static void compute_measures(const struct ebb_allocation_observer *observer, uint32_t query,
                             double *values) {
    const struct ebb_query_record *record = &observer->queries[query];
    const double nodes = observer->setup->nodes.count;
    const bool is_lost = isnan(record->latency);
    const bool is_allocated = !isnan(record->arrival_time);
    values[INVOLVEMENT] = is_allocated ? record->engaged_count / nodes : NAN;
    values[IDEAL] = record->matching_node_count / nodes;
    values[FALSE_POSITIVES] = is_allocated ? record->false_positive_count / nodes : NAN;
    values[ANSWER_ERROR] = compute_answer_error(record);
    values[VARIANCE_ALL] = is_allocated ? record->variance_all : NAN;
    values[VARIANCE_ENGAGED] = is_allocated ? record->variance_engaged : NAN;
    values[VARIANCE_DROP] = 1 - ebb_ratio(record->variance_engaged, record->variance_all);
    values[LATENCY] = get_latency(observer, query);
    values[PARTIAL] = is_lost || record->unanswered_count > 0;
    values[LOST] = is_lost;
}

static void add_query(struct accumulator *accumulator,
                      const struct ebb_allocation_observer *observer, uint32_t query) {
    const struct ebb_query_record *record = &observer->queries[query];
    double values[MEASURE_COUNT];
    compute_measures(observer, query, values);
    for (int m = 0; m < MEASURE_COUNT; m++) {
        if (!isnan(values[m])) {
            accumulator->sums[m] += values[m];
            accumulator->counts[m]++;
        }
    }
    accumulator->queries++;
    accumulator->matching_rows += record->matching_rows;
    accumulator->covered_rows += record->covered_rows;
    accumulator->reached_rows += record->reached_rows;
}

/* Whether the controllers answered every query at once without a node, although rows matched. */
static bool has_only_empty_answers(const struct accumulator *accumulator) {
    return accumulator->matching_rows > 0 && accumulator->sums[INVOLVEMENT] == 0 &&
           accumulator->sums[LOST] == 0;
}

static void record_averages(struct ebb_run *run, const struct accumulator *accumulator,
                            int measure_count,
                            void (*record)(struct ebb_run *, const char *, double)) {
    record(run, "recall", ebb_ratio(accumulator->reached_rows, accumulator->matching_rows));
    for (int m = 0; m < measure_count; m++) {
        const double mean = ebb_ratio(accumulator->sums[m], accumulator->counts[m]);
        record(run, measure_names[m],
               m == LATENCY && has_only_empty_answers(accumulator) ? NAN : mean);
    }
    record(run, "queries", accumulator->queries);
}

/* Returns whether the query's outcome is known: it is answered or older than `max_age`. */
static bool is_completed(const struct ebb_run *run, const struct ebb_allocation_observer *observer,
                         struct ebb_arrival arrival, double max_age) {
    return !isnan(observer->queries[arrival.query].latency) ||
           ebb_run_now(run) - arrival.time > max_age;
}

/* Excluding all queries that are open at the end would hide exactly those that fail. One counts as
 * lost if it is older than the slowest complete answer. */
static double get_final_max_age(const struct ebb_allocation_observer *observer) {
    double max_age = 0;
    for (uint32_t i = 0; i < observer->arrived_count; i++) {
        const struct ebb_query_record *record = &observer->queries[observer->arrivals[i].query];
        max_age = record->unanswered_count == 0 ? fmax(max_age, record->latency) : max_age;
    }
    return fmin(max_age, observer->setup->settings->timeout);
}

void ebb_allocation_record_series(struct ebb_run *run,
                                  const struct ebb_allocation_observer *observer, bool is_final,
                                  struct ebb_series_cursor *cursor) {
    const double max_age =
        is_final ? get_final_max_age(observer) : observer->setup->settings->timeout;
    struct accumulator accumulator = {};
    for (; cursor->query_count < observer->arrived_count; cursor->query_count++) {
        const struct ebb_arrival arrival = observer->arrivals[cursor->query_count];
        if (is_completed(run, observer, arrival, max_age)) {
            add_query(&accumulator, observer, arrival.query);
        } else if (!is_final) {
            break;
        }
    }
    record_averages(run, &accumulator, SERIES_MEASURE_COUNT, ebb_record_series);
    const uint64_t bytes = ebb_model_traffic(run).bytes;
    ebb_record_series(run, "bytes", (double)(bytes - cursor->bytes));
    cursor->bytes = bytes;
}

static struct ebb_table *open_query_table(struct ebb_run *run, const struct ebb_sensors *sensors) {
    static const char *const fixed_columns[] = {"query",  "time",     "controller", "engaged",
                                                "silent", "matching", "reached",    "recall",
                                                "answer", "truth"};
    struct ebb_arena *arena = ebb_run_arena(run);
    EBB_VECTOR(const char *) names = {};
    for (size_t i = 0; i < EBB_COUNT(fixed_columns); i++) {
        EBB_PUSH(arena, names, fixed_columns[i]);
    }
    for (int m = 0; m < MEASURE_COUNT; m++) {
        EBB_PUSH(arena, names, measure_names[m]);
    }
    for (uint32_t c = 0; c < sensors->column_count; c++) {
        EBB_PUSH(arena, names, ebb_format(arena, "%s_min", sensors->column_names[c]));
        EBB_PUSH(arena, names, ebb_format(arena, "%s_max", sensors->column_names[c]));
    }
    EBB_PUSH(arena, names, NULL);
    return ebb_table_open(run, "queries", names.items);
}

/* Ranges use the format of `queries.file`, so the table can be replayed as input. */
static void write_query(struct ebb_table *table, const struct ebb_allocation_observer *observer,
                        struct ebb_arrival arrival) {
    const uint32_t query_id = arrival.query;
    const struct ebb_allocation_setup *setup = observer->setup;
    const struct ebb_query_record *record = &observer->queries[query_id];
    const double fixed_columns[] = {
        query_id,
        arrival.time,
        query_id % setup->controllers.count,
        record->engaged_count,
        record->unanswered_count,
        record->matching_rows,
        record->reached_rows,
        ebb_ratio(record->reached_rows, record->matching_rows),
        record->answer,
        record->truth,
    };
    ebb_table_numbers(table, fixed_columns, EBB_COUNT(fixed_columns));
    double values[MEASURE_COUNT];
    compute_measures(observer, query_id, values);
    ebb_table_numbers(table, values, MEASURE_COUNT);

    struct ebb_predicate predicate_buffer[EBB_ALLOCATION_MAX_COLUMNS];
    const struct ebb_range_query query =
        ebb_query_source_get(&setup->queries, query_id, predicate_buffer);
    for (uint32_t c = 0, p = 0; c < setup->sensors.column_count; c++) {
        const bool constrained = p < query.count && query.predicates[p].column == c;
        ebb_table_number(table, constrained ? query.predicates[p].low : NAN);
        ebb_table_number(table, constrained ? query.predicates[p++].high : NAN);
    }
}

static void report_anomalies(struct ebb_run *run, const struct accumulator *accumulator,
                             uint32_t arrived_count) {
    if (accumulator->queries < arrived_count) {
        ebb_remark(run,
                   "allocation: %.0f of %u queries were in progress at the end and are excluded",
                   arrived_count - accumulator->queries, arrived_count);
    }
    if (accumulator->matching_rows == 0) {
        ebb_remark(run,
                   "allocation: no query matched a row, so recall and answer_error are undefined");
    } else if (accumulator->reached_rows == 0) {
        ebb_remark(run, "allocation: no matching row was reached, so involvement and "
                        "variance_drop describe empty answers");
    }
}

static void record_queries(struct ebb_run *run, const struct ebb_allocation_observer *observer) {
    struct ebb_table *table = open_query_table(run, &observer->setup->sensors);
    const double max_age = get_final_max_age(observer);
    struct accumulator accumulator = {};
    double *latencies = EBB_NEW(NULL, double, observer->arrived_count);
    size_t count = 0;
    for (uint32_t i = 0; i < observer->arrived_count; i++) {
        const uint32_t query = observer->arrivals[i].query;
        if (is_completed(run, observer, observer->arrivals[i], max_age)) {
            add_query(&accumulator, observer, query);
            write_query(table, observer, observer->arrivals[i]);
            latencies[count++] = get_latency(observer, query);
        }
    }
    record_averages(run, &accumulator, MEASURE_COUNT, ebb_record);
    ebb_record(run, "coverage", ebb_ratio(accumulator.covered_rows, accumulator.matching_rows));
    ebb_record(run, "latency_p95",
               has_only_empty_answers(&accumulator) ? NAN : ebb_percentile(latencies, count, 95));
    report_anomalies(run, &accumulator, observer->arrived_count);
    free(latencies);
}

static void write_node(struct ebb_run *run, struct ebb_table *table,
                       const struct ebb_allocation_observer *observer, uint32_t index) {
    const struct ebb_sensors *sensors = &observer->setup->sensors;
    const struct ebb_edge_record *node = &observer->nodes[index];
    const struct ebb_edge_counters *counters = &observer->counters[index];
    const uint32_t host = ebb_host_of(run, observer->setup->nodes.first + index);
    const struct ebb_energy energy = ebb_host_energy(run, host);
    ebb_table_integer(table, index);
    ebb_table_text(table, ebb_host_name(run, host));
    ebb_table_text(table, sensors->recording_indices != NULL
                              ? sensors->recordings.items[sensors->recording_indices[index]].name
                              : "");
    const double numbers[] = {
        counters->engaged_count,
        counters->false_positive_count,
        counters->false_negative_count,
        node->unanswered_count,
        node->signature_count,
        node->suppressed_count,
        node->signature_bytes,
        energy.computation + energy.transmission,
        energy.computation,
        energy.transmission,
    };
    ebb_table_numbers(table, numbers, EBB_COUNT(numbers));
}

static void record_nodes(struct ebb_run *run, const struct ebb_allocation_observer *observer) {
    static const char *const columns[] = {"node",
                                          "host",
                                          "source",
                                          "queries",
                                          "in_vain",
                                          "missed",
                                          "silent",
                                          "signatures",
                                          "suppressed",
                                          "signature_bytes_sent",
                                          "energy",
                                          "energy_computation",
                                          "energy_transmission",
                                          NULL};
    struct ebb_table *table = ebb_table_open(run, "nodes", columns);
    double signatures = 0;
    double suppressed = 0;
    double bytes = 0;
    for (uint32_t i = 0; i < observer->setup->nodes.count; i++) {
        write_node(run, table, observer, i);
        signatures += observer->nodes[i].signature_count;
        suppressed += observer->nodes[i].suppressed_count;
        bytes += observer->nodes[i].signature_bytes;
    }
    ebb_record(run, "signatures", signatures);
    ebb_record(run, "suppressed", suppressed);
    ebb_record(run, "signature_bytes",
               observer->setup->methods->summarise != NULL ? ebb_ratio(bytes, signatures) : 0);
}

void ebb_allocation_record_totals(struct ebb_run *run,
                                  const struct ebb_allocation_observer *observer) {
    const struct ebb_sensors *sensors = &observer->setup->sensors;
    size_t skipped_row_count = 0;
    for (size_t i = 0; i < sensors->recordings.count; i++) {
        skipped_row_count += sensors->recordings.items[i].skipped_row_count;
    }
    ebb_record(run, "rows_skipped", (double)skipped_row_count);
    record_queries(run, observer);
    record_nodes(run, observer);
}
