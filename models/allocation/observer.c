#include "observer.h"

#include <stdlib.h>

void ebb_allocation_observer_start(struct ebb_allocation_observer *observer,
                                   struct ebb_arena *arena, const struct ebb_run *run,
                                   const struct ebb_allocation_setup *setup) {
    const uint32_t node_count = setup->nodes.count;
    const size_t window_size =
        ebb_row_window_get_size(setup->sensors.column_count, setup->sensors.max_window_rows);
    *observer = (struct ebb_allocation_observer){
        .run = run,
        .setup = setup,
        .next_batch_time = run != NULL ? 0 : INFINITY,
        .window_buffers = ebb_allocate(arena, node_count, window_size),
        .window_size = window_size,
        .nodes = EBB_NEW(arena, struct ebb_edge_record, node_count),
        .counters = EBB_NEW(arena, struct ebb_edge_counters, node_count),
        .queries = EBB_NEW(arena, struct ebb_query_record, setup->arrivals.count),
        .arrivals = setup->arrivals.sorted,
        .index = ebb_box_index_create(arena, node_count, setup->sensors.column_count),
        .results = EBB_NEW(arena, struct ebb_query_result, EBB_MAX_BATCH_QUERIES),
    };
    observer->batch = ebb_query_batch_create(arena, observer->index, node_count);
}

void ebb_allocation_observer_free(struct ebb_allocation_observer *observer) {
    for (uint32_t q = 0; q < observer->arrived_count; q++) {
        free(observer->queries[observer->arrivals[q].query].matches);
    }
}

static void *get_window_buffer(const struct ebb_allocation_observer *observer, size_t node) {
    return observer->window_buffers + node * observer->window_size;
}

static double get_total_variance(struct ebb_allocation_observer *observer) {
    if (isnan(observer->variance)) {
        observer->variance = 0;
        for (uint32_t i = 0; i < observer->setup->nodes.count; i++) {
            observer->variance += observer->counters[i].variance;
        }
    }
    return observer->variance;
}

static void set_window(struct ebb_allocation_observer *observer, uint32_t node,
                       const double *values) {
    const struct ebb_sensors *sensors = &observer->setup->sensors;
    const uint32_t column_count = sensors->column_count;
    struct ebb_edge_record *record = &observer->nodes[node];
    const struct ebb_readings rows = {
        values, ebb_sensors_count_window_rows(sensors, record->batch_count), column_count};
    record->window = ebb_row_window_create(get_window_buffer(observer, node), rows);
    ebb_query_batch_invalidate(observer->batch);
    observer->variance = NAN;
    observer->counters[node].variance = 0;
    if (rows.count == 0) {
        ebb_box_index_set(observer->index, node, NULL);
        return;
    }
    struct ebb_interval box[EBB_ALLOCATION_MAX_COLUMNS];
    double mean[EBB_ALLOCATION_MAX_COLUMNS];
    double variance[EBB_ALLOCATION_MAX_COLUMNS];
    ebb_readings_moments(rows, mean, variance);
    ebb_readings_bounds(rows, box);
    for (uint32_t c = 0; c < column_count; c++) {
        observer->counters[node].variance += variance[c];
    }
    ebb_box_index_set(observer->index, node, box);
}

/* Reads the window from the input, for a node that does not hold all of it. */
static void load_window(struct ebb_allocation_observer *observer, uint32_t node) {
    const struct ebb_sensors *sensors = &observer->setup->sensors;
    const uint32_t batch_count = observer->nodes[node].batch_count;
    const uint32_t count = ebb_sensors_count_window_rows(sensors, batch_count);
    double *values = EBB_NEW(NULL, double, (size_t)count * sensors->column_count);
    ebb_sensors_read_latest(sensors, node, batch_count, count, values);
    set_window(observer, node, values);
    free(values);
}

static void handle_window_note(struct ebb_allocation_observer *observer, uint32_t node,
                               const struct ebb_window_note *note) {
    struct ebb_edge_record *record = &observer->nodes[node];
    const bool is_new = note->batch_count != record->batch_count;
    record->batch_count = note->batch_count;
    record->lost_row_count =
        ebb_sensors_count_window_rows(&observer->setup->sensors, note->batch_count) -
        note->row_count;
    ebb_query_batch_invalidate(observer->batch);
    if (is_new && record->lost_row_count > 0) {
        load_window(observer, node);
    } else if (is_new) {
        set_window(observer, node, note->values);
    }
}

/* A node that is down sends no note, but the rows that it should hold by `now` still count. */
static void load_overdue_batches(struct ebb_allocation_observer *observer, double now) {
    const struct ebb_allocation_setup *setup = observer->setup;
    observer->next_batch_time = INFINITY;
    for (uint32_t node = 0; node < setup->nodes.count; node++) {
        struct ebb_edge_record *record = &observer->nodes[node];
        const uint32_t host = ebb_host_of(observer->run, setup->nodes.first + node);
        const uint32_t initial_count = record->batch_count;
        for (; record->batch_count < setup->sensors.batch_counts[node]; record->batch_count++) {
            const double time = ebb_host_true_time(
                observer->run, host,
                ebb_sensors_get_batch_time(&setup->sensors, node, record->batch_count));
            if (time >= now) {
                observer->next_batch_time = fmin(observer->next_batch_time, time);
                break;
            }
        }
        if (record->batch_count > initial_count) {
            record->lost_row_count = 0;
            load_window(observer, node);
        }
    }
}

static struct ebb_range_query get_query(const void *context, uint32_t arrival,
                                        struct ebb_predicate *buffer) {
    const struct ebb_allocation_observer *observer = context;
    return ebb_query_source_get(&observer->setup->queries, observer->arrivals[arrival].query,
                                buffer);
}

static void clear_result(void *context, uint32_t slot) {
    struct ebb_query_result *result = &((struct ebb_allocation_observer *)context)->results[slot];
    result->matches.count = 0;
    result->merged = (struct ebb_partial){};
}

static void prefetch_window(void *context, uint32_t node, struct ebb_range_query query) {
    const struct ebb_allocation_observer *observer = context;
    ebb_row_window_prefetch(&observer->nodes[node].window, query,
                            &observer->setup->queries.aggregate);
}

static void execute_queries(void *context, uint32_t node, uint32_t *slots, uint32_t count) {
    const struct ebb_allocation_observer *observer = context;
    const struct ebb_edge_record *record = &observer->nodes[node];
    const struct ebb_range_aggregate *aggregate = &observer->setup->queries.aggregate;
    const struct ebb_range_query *queries = observer->batch->queries;
    count = ebb_row_window_filter_queries(&record->window, queries, slots, count);
    for (uint32_t i = 0; i < count; i++) {
        const struct ebb_range_query query = queries[slots[i]];
        struct ebb_query_result *result = &observer->results[slots[i]];
        struct ebb_partial partial;
        ebb_row_window_execute(&record->window, query, aggregate, 0, &partial);
        if (partial.count == 0) {
            continue;
        }
        ebb_partial_merge(&result->merged, &partial, aggregate->function);
        if (record->lost_row_count > 0) {
            ebb_row_window_execute(&record->window, query, aggregate, record->lost_row_count,
                                   &partial);
        }
        EBB_PUSH(observer->batch->arena, result->matches, {node, (uint32_t)partial.count});
    }
}

static void compute_next_ground_truth(struct ebb_allocation_observer *observer) {
    const struct ebb_query_source *source = &observer->setup->queries;
    const struct ebb_arrival arrival = observer->arrivals[observer->arrived_count];
    if (observer->next_batch_time < arrival.time) {
        load_overdue_batches(observer, arrival.time);
    }
    const uint32_t slot = ebb_query_batch_take(
        observer->batch,
        (struct ebb_query_sequence){.get = get_query,
                                    .context = observer,
                                    .first_id = observer->arrived_count++,
                                    .stride = 1,
                                    .end_id = observer->setup->arrivals.count},
        (struct ebb_batch_visitor){clear_result, prefetch_window, execute_queries, observer});
    const struct ebb_query_result *result = &observer->results[slot];
    const struct ebb_partial merged = result->merged;
    const size_t count = result->matches.count;
    observer->queries[arrival.query] = (struct ebb_query_record){
        .matches =
            count > 0 ? ebb_copy(NULL, result->matches.items, count * sizeof(struct ebb_node_match))
                      : NULL,
        .matching_node_count = (uint32_t)count,
        .has_ground_truth = true,
        .matching_rows = merged.count,
        .truth = ebb_partial_evaluate(&merged, source->aggregate.function),
        .rounding_bound = ebb_partial_get_rounding_bound(&merged, source->aggregate.function),
        .answer = NAN,
        .arrival_time = NAN,
        .latency = NAN,
    };
}

void ebb_allocation_observer_advance(struct ebb_allocation_observer *observer, double now) {
    while (observer->arrived_count < observer->setup->arrivals.count &&
           observer->arrivals[observer->arrived_count].time < now) {
        compute_next_ground_truth(observer);
    }
}

/* Returns the number of matching rows on `node`. Call with ascending `node`, starting with
 * *cursor = 0. */
static uint32_t count_matching_rows(const struct ebb_query_record *record, uint32_t node,
                                    uint32_t *cursor) {
    while (*cursor < record->matching_node_count && record->matches[*cursor].node < node) {
        ++*cursor;
    }
    const bool has_match =
        *cursor < record->matching_node_count && record->matches[*cursor].node == node;
    return has_match ? record->matches[*cursor].row_count : 0;
}

static void handle_engaged_note(struct ebb_allocation_observer *observer,
                                const struct ebb_query_note *note, double now) {
    while (!observer->queries[note->query].has_ground_truth) { /* arrival time == now */
        compute_next_ground_truth(observer);
    }
    struct ebb_query_record *record = &observer->queries[note->query];
    record->arrival_time = now - note->value;
    record->engaged_count = note->count;
    record->variance_all = get_total_variance(observer);
    struct ebb_edge_counters *counters = observer->counters;
    const struct ebb_node_match *matches = record->matches;
    const uint32_t match_count = record->matching_node_count;
    for (uint32_t i = 0; i < match_count; i++) {
        counters[matches[i].node].matching_row_count = matches[i].row_count;
        counters[matches[i].node].false_negative_count += matches[i].row_count > 0;
    }
    uint64_t covered_rows = 0;
    uint32_t false_positive_count = 0;
    double variance = 0;
    for (uint32_t i = 0; i < note->count; i++) {
        struct ebb_edge_counters *node = &counters[note->nodes[i]];
        covered_rows += node->matching_row_count;
        false_positive_count += node->matching_row_count == 0;
        variance += node->variance;
        node->engaged_count++;
        node->false_positive_count += node->matching_row_count == 0;
        node->false_negative_count -= node->matching_row_count > 0;
    }
    for (uint32_t i = 0; i < match_count; i++) {
        counters[matches[i].node].matching_row_count = 0;
    }
    record->covered_rows += (double)covered_rows;
    record->false_positive_count += false_positive_count;
    record->variance_engaged += variance;
}

static void handle_answered_note(struct ebb_allocation_observer *observer,
                                 const struct ebb_query_note *note, double now) {
    struct ebb_query_record *record = &observer->queries[note->query];
    record->latency = now - record->arrival_time;
    record->answer = note->value;
    record->unanswered_count = note->count;
    record->reached_rows = record->covered_rows;
    for (uint32_t i = 0, cursor = 0; i < note->count; i++) {
        record->reached_rows -= count_matching_rows(record, note->nodes[i], &cursor);
        observer->nodes[note->nodes[i]].unanswered_count++;
    }
    free(record->matches);
    record->matches = NULL;
}

void ebb_allocation_observer_handle_note(struct ebb_allocation_observer *observer,
                                         const struct ebb_note *note, double now) {
    ebb_allocation_observer_advance(observer, now);
    const uint32_t from = ebb_index_of(note->from);
    switch ((enum ebb_allocation_note)note->kind) {
    case EBB_WINDOW_NOTE:
        handle_window_note(observer, from, note->data);
        break;
    case EBB_SIGNATURE_NOTE:
        observer->nodes[from].signature_count++;
        observer->nodes[from].signature_bytes += (double)*(const size_t *)note->data;
        break;
    case EBB_SUPPRESSED_NOTE:
        observer->nodes[from].suppressed_count++;
        break;
    case EBB_ENGAGED_NOTE:
        handle_engaged_note(observer, note->data, now);
        break;
    case EBB_ANSWERED_NOTE:
        handle_answered_note(observer, note->data, now);
        break;
    }
}
