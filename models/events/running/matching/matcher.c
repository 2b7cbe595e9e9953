#include "running/matching/matcher.h"

#include "running/matching/cumulative.h"
#include "running/matching/evaluator.h"
#include "running/matching/youngest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Limits the cache hints for a large pattern. */
constexpr uint32_t MAX_PREFETCHED_NODES = 6;
constexpr size_t MAX_PREFETCHED_ENTRIES = 32;
constexpr size_t CACHE_LINE_BYTES = 64;

struct input {
    uint32_t event_count;        /* events since `since`, capped at the window size */
    struct ebb_match_buffer all; /* unfiltered events; only for count windows */
};

struct terminator {
    struct ebb_event_stamp stamp;
    bool is_reported;
};

/* One allocation, which continues with the nodes, `first_leaves`, the filters and the inputs. */
struct ebb_matcher {
    struct ebb_event_query query;
    struct ebb_evaluator *evaluator; /* NULL unless the query has clauses */
    double allowed_lateness;
    double since;
    double horizon; /* events that end earlier are rejected */
    bool is_count_window;
    uint8_t search_depth; /* events of a leaf that a search typically reads, for cache hints */
    uint32_t value_count;
    uint32_t input_count;
    uint32_t full_inputs; /* inputs that have filled a count window */
    double fill_time;     /* when the last of those inputs did */
    struct input *inputs;
    uint32_t *first_leaves;                    /* by input: an index into `nodes` */
    EBB_VECTOR(struct terminator) terminators; /* sorted by stamp */
    size_t next_terminator;                    /* index of the first unprocessed one */
    struct ebb_match_result_set reported;      /* under `cumulative` */
    struct ebb_match_node nodes[];
};

struct pattern_size {
    uint32_t node_count;
    uint32_t filter_count;
};

static void measure_pattern(const struct ebb_pattern *pattern, struct pattern_size *size) {
    size->node_count++;
    size->filter_count += pattern->filter_count;
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        measure_pattern(pattern->children[i], size);
    }
}

static bool is_same_input(const struct ebb_pattern *a, const struct ebb_pattern *b) {
    return a->service == b->service && (a->service != EBB_NO_INDEX || a->type == b->type);
}

static void connect_leaf(struct ebb_matcher *matcher, uint32_t position) {
    struct ebb_match_node *leaf = &matcher->nodes[position];
    while (leaf->input < matcher->input_count &&
           !is_same_input(ebb_matcher_get_input(matcher, leaf->input), leaf->pattern)) {
        leaf->input++;
    }
    matcher->input_count = EBB_MAX(matcher->input_count, leaf->input + 1);
    leaf->next_leaf = matcher->first_leaves[leaf->input];
    matcher->first_leaves[leaf->input] = position;
}

/* Copies the filters to `*filters`, and advances that. */
static void compile_pattern(struct ebb_matcher *matcher, const struct ebb_pattern *pattern,
                            uint32_t position, struct ebb_filter **filters) {
    struct ebb_match_node *node = &matcher->nodes[position];
    *node = (struct ebb_match_node){.op = pattern->op,
                                    .count = pattern->count,
                                    .size = 1,
                                    .child_count = pattern->child_count,
                                    .filter_count = pattern->filter_count,
                                    .is_primitive = pattern->type != EBB_NO_INDEX,
                                    .filters = *filters,
                                    .pattern = pattern,
                                    .expiry_time = -INFINITY};
    for (uint32_t i = 0; i < pattern->filter_count; i++) {
        *(*filters)++ = pattern->filters[i];
    }
    if (pattern->op == EBB_LEAF) {
        connect_leaf(matcher, position);
    } else if (pattern->op != EBB_AND && pattern->op != EBB_OR) {
        /* Each member of a sequence is strictly earlier than the next. */
        const uint64_t depth =
            matcher->search_depth + (uint64_t)pattern->count * pattern->child_count;
        matcher->search_depth = (uint8_t)EBB_MIN(depth, MAX_PREFETCHED_ENTRIES / 2);
    }
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        compile_pattern(matcher, pattern->children[i], position + node->size, filters);
        node[node->size].previous = i > 0 ? node->size - node->last : 0;
        node->last = node->size;
        node->size += node[node->size].size;
    }
}

struct ebb_matcher *ebb_matcher_create(const struct ebb_event_query *query,
                                       double allowed_lateness) {
    struct pattern_size size = {};
    measure_pattern(query->pattern, &size);
    const size_t leaf_slot_count = (size.node_count + 1) / 2 * (size_t)2; /* aligns the filters */
    struct ebb_matcher *matcher = ebb_allocate(
        NULL, 1,
        sizeof *matcher + size.node_count * (sizeof *matcher->nodes + sizeof *matcher->inputs) +
            leaf_slot_count * sizeof(uint32_t) + size.filter_count * sizeof(struct ebb_filter));
    matcher->query = *query;
    matcher->allowed_lateness = allowed_lateness;
    matcher->search_depth = 1;
    matcher->since = -INFINITY;
    matcher->horizon = -INFINITY;
    matcher->fill_time = -INFINITY;
    matcher->is_count_window = query->window.events > 0 && query->pattern->op != EBB_LEAF;
    matcher->first_leaves = (uint32_t *)(matcher->nodes + size.node_count);
    struct ebb_filter *filters = (struct ebb_filter *)(matcher->first_leaves + leaf_slot_count);
    matcher->inputs = (struct input *)(filters + size.filter_count);
    compile_pattern(matcher, query->pattern, 0, &filters);
    if (query->clauses != NULL) {
        matcher->value_count = query->clauses->background->value_count;
        const struct ebb_pattern **inputs =
            EBB_NEW(NULL, const struct ebb_pattern *, matcher->input_count);
        for (uint32_t input = 0; input < matcher->input_count; input++) {
            inputs[input] = ebb_matcher_get_input(matcher, input);
        }
        matcher->evaluator = ebb_evaluator_create(query->clauses, inputs, matcher->input_count);
        free(inputs);
    }
    return matcher;
}

void ebb_matcher_destroy(struct ebb_matcher *matcher) {
    if (matcher == NULL) {
        return;
    }
    for (uint32_t i = 0; i < matcher->nodes[0].size; i++) {
        ebb_match_buffer_free(&matcher->nodes[i].buffer);
        ebb_match_buffer_free(&matcher->inputs[i].all);
    }
    ebb_evaluator_destroy(matcher->evaluator);
    free(matcher->terminators.items);
    ebb_match_results_clear(&matcher->reported);
    free(matcher);
}

uint32_t ebb_matcher_count_inputs(const struct ebb_matcher *matcher) {
    return matcher->input_count;
}

const struct ebb_pattern *ebb_matcher_get_input(const struct ebb_matcher *matcher, uint32_t input) {
    return matcher->nodes[matcher->first_leaves[input]].pattern;
}

double ebb_matcher_get_period(const struct ebb_matcher *matcher, double time) {
    return matcher->evaluator != NULL ? ebb_evaluator_get_period(matcher->evaluator, time) : 0;
}

double ebb_matcher_get_warm_time(const struct ebb_matcher *matcher) {
    if (matcher->evaluator != NULL) {
        return fmax(matcher->since + matcher->query.clauses->warmup_time,
                    matcher->evaluator->fill_time);
    }
    if (matcher->query.window.events == 0) {
        return matcher->since + matcher->query.window.seconds;
    }
    return matcher->full_inputs == matcher->input_count ? matcher->fill_time : INFINITY;
}

double ebb_matcher_get_next_time(const struct ebb_matcher *matcher) {
    return matcher->next_terminator < matcher->terminators.count
               ? matcher->terminators.items[matcher->next_terminator].stamp.time
               : INFINITY;
}

size_t ebb_matcher_count_entries(const struct ebb_matcher *matcher) {
    size_t count = matcher->terminators.count + matcher->reported.count;
    for (uint32_t i = 0; i < matcher->nodes[0].size; i++) {
        count += matcher->nodes[i].buffer.entries.count + matcher->inputs[i].all.entries.count;
    }
    for (uint32_t i = 0; matcher->evaluator != NULL && i < matcher->input_count; i++) {
        count += matcher->evaluator->inputs[i].buffer.entries.count;
    }
    return count;
}

uint32_t ebb_matcher_get_prefetch_size(const struct ebb_matcher *matcher) {
    constexpr size_t MAX_BYTES =
        sizeof *matcher + MAX_PREFETCHED_NODES * sizeof *matcher->nodes + 2 * CACHE_LINE_BYTES;
    return (uint32_t)EBB_MIN((size_t)((const char *)matcher->inputs - (const char *)matcher),
                             MAX_BYTES);
}

/* Prefetches the bytes [start, end) of `memory`. */
static inline void prefetch_bytes(const void *memory, size_t start, size_t end) {
    for (size_t offset = start; offset < end; offset += CACHE_LINE_BYTES) {
        ebb_prefetch((const char *)memory + offset);
    }
    if (end > start) {
        ebb_prefetch((const char *)memory + end - 1);
    }
}

void ebb_matcher_prefetch(const struct ebb_matcher *matcher, uint32_t size) {
    prefetch_bytes(matcher, 0, size);
}

/* Prefetches the last `depth` items of a vector, and the free one after them. Appending to a full
 * vector evicts, which reads more. */
#define PREFETCH_TAIL(vector, depth, will_append)                                                  \
    prefetch_bytes((vector).items,                                                                 \
                   ((vector).count -                                                               \
                    EBB_MIN((vector).count, (will_append) && (vector).count == (vector).capacity   \
                                                ? MAX_PREFETCHED_ENTRIES                           \
                                                : (depth))) *                                      \
                       sizeof *(vector).items,                                                     \
                   EBB_MIN((vector).count + (will_append), (vector).capacity) *                    \
                       sizeof *(vector).items)

void ebb_matcher_prefetch_input(const struct ebb_matcher *matcher, uint32_t input) {
    PREFETCH_TAIL(matcher->terminators, 1, true);
    PREFETCH_TAIL(matcher->nodes[matcher->first_leaves[input]].buffer.entries, 1, true);
}

void ebb_matcher_prefetch_buffers(const struct ebb_matcher *matcher, bool will_insert) {
    PREFETCH_TAIL(matcher->terminators, 3, will_insert);
    for (uint32_t i = 0; i < EBB_MIN(matcher->nodes[0].size, MAX_PREFETCHED_NODES); i++) {
        PREFETCH_TAIL(matcher->nodes[i].buffer.entries, matcher->search_depth + 1U, will_insert);
    }
}

void ebb_matcher_prefetch_events(const struct ebb_matcher *matcher) {
    for (uint32_t i = 0; i < EBB_MIN(matcher->nodes[0].size, MAX_PREFETCHED_NODES); i++) {
        const struct ebb_match_buffer *buffer = &matcher->nodes[i].buffer;
        if (buffer->entries.count > buffer->head) {
            prefetch_bytes(buffer->entries.items[buffer->entries.count - 1].event,
                           sizeof(struct ebb_event_notification),
                           ebb_notification_get_size(1, matcher->value_count));
        }
    }
}

static struct ebb_event_stamp find_count_window_start(const struct ebb_matcher *matcher,
                                                      uint32_t input,
                                                      struct ebb_event_stamp bound) {
    return ebb_match_buffer_find_nth_previous(&matcher->inputs[input].all, bound,
                                              matcher->query.window.events);
}

static struct ebb_event_stamp find_oldest_needed(const struct ebb_matcher *matcher,
                                                 uint32_t input) {
    const struct ebb_event_stamp horizon = {.time = matcher->horizon};
    if (matcher->is_count_window) {
        return find_count_window_start(matcher, input, horizon);
    }
    /* The extra microsecond keeps an event on the window boundary despite rounding errors. */
    const double span = matcher->nodes[0].op == EBB_LEAF ? 0 : matcher->query.window.seconds;
    return (struct ebb_event_stamp){.time = horizon.time - span - 1e-6};
}

/* Evicts those before the horizon, if they are at least half. */
static void evict_terminators(struct ebb_matcher *matcher) {
    struct terminator *items = matcher->terminators.items;
    size_t count = 0;
    while (count < matcher->terminators.count && items[count].stamp.time < matcher->horizon) {
        count++;
    }
    if (count > 0 && 2 * count >= matcher->terminators.count) {
        matcher->terminators.count -= count;
        matcher->next_terminator -= count;
        memmove(items, items + count, matcher->terminators.count * sizeof *items);
    }
}

/* Returns the index of the first terminator that is not before `stamp`. */
static size_t seek_terminator(const struct ebb_matcher *matcher, struct ebb_event_stamp stamp) {
    size_t position = matcher->terminators.count;
    while (position > 0 &&
           !ebb_stamp_is_before(matcher->terminators.items[position - 1].stamp, stamp)) {
        position--;
    }
    return position;
}

static void add_terminator(struct ebb_matcher *matcher, struct ebb_event_stamp stamp) {
    if (matcher->terminators.count == matcher->terminators.capacity) {
        evict_terminators(matcher);
    }
    const size_t count = matcher->terminators.count;
    EBB_RESERVE(NULL, matcher->terminators, count + 1);
    struct terminator *items = matcher->terminators.items;
    const size_t position = seek_terminator(matcher, stamp);
    if (position == count || !ebb_stamp_is_equal(items[position].stamp, stamp)) {
        for (size_t i = count; i > position; i--) {
            items[i] = items[i - 1];
        }
        items[position] = (struct terminator){.stamp = stamp};
        matcher->terminators.count++;
    }
    matcher->next_terminator = EBB_MIN(matcher->next_terminator, position);
}

/* Steps are terminators without an event. Only the next one is queued. */
static void add_step(struct ebb_matcher *matcher, double time) {
    const struct ebb_event_stamp step = ebb_evaluator_find_step(matcher->evaluator, time);
    if (step.time < INFINITY) {
        add_terminator(matcher, step);
    }
}

void ebb_matcher_set_start(struct ebb_matcher *matcher, double since) {
    matcher->since = since;
    if (matcher->evaluator != NULL) {
        matcher->evaluator->since = since;
        add_step(matcher, since);
    }
}

static bool insert_into_evaluator(struct ebb_matcher *matcher, uint32_t input,
                                  struct ebb_event_notification *event) {
    const struct ebb_event_stamp end = ebb_notification_get_end(event);
    if (ebb_evaluator_insert(matcher->evaluator, input, event, matcher->horizon)) {
        add_terminator(matcher, end);
        return true;
    }
    matcher->next_terminator = EBB_MIN(matcher->next_terminator, seek_terminator(matcher, end));
    return false;
}

/* Counts events until the count window is full. A single-leaf pattern has no window of its own, and
 * is warm at the first event that is not `is_cold`. */
static void update_warmup(struct ebb_matcher *matcher, struct input *input,
                          const struct ebb_event_notification *event) {
    const uint32_t needed = matcher->is_count_window ? matcher->query.window.events : 1;
    const double end = ebb_notification_get_end(event).time;
    if (input->event_count >= needed || end < matcher->since || event->is_cold) {
        return;
    }
    input->event_count++;
    if (input->event_count == needed) {
        matcher->full_inputs++;
        matcher->fill_time = fmax(matcher->fill_time, end);
    }
}

bool ebb_matcher_insert(struct ebb_matcher *matcher, uint32_t input,
                        struct ebb_event_notification *event) {
    const struct ebb_event_stamp end = ebb_notification_get_end(event);
    if (end.time < matcher->horizon) {
        return false;
    }
    const double next = ebb_matcher_get_next_time(matcher);
    const double horizon = EBB_MIN(end.time, next) - matcher->allowed_lateness;
    matcher->horizon = EBB_MAX(matcher->horizon, horizon);
    matcher->value_count = event->value_count;
    if (matcher->evaluator != NULL) {
        return insert_into_evaluator(matcher, input, event);
    }
    const struct ebb_event_stamp oldest = find_oldest_needed(matcher, input);
    if (matcher->query.window.events > 0) {
        update_warmup(matcher, &matcher->inputs[input], event);
    }
    if (matcher->is_count_window) {
        ebb_match_buffer_evict(&matcher->inputs[input].all, oldest);
        ebb_match_buffer_insert(&matcher->inputs[input].all, event);
    }
    bool passed = false;
    uint32_t position = matcher->first_leaves[input];
    do {
        struct ebb_match_node *leaf = &matcher->nodes[position];
        if (ebb_notification_passes_filters(event, leaf->filters, leaf->filter_count)) {
            leaf->has_complex_events |= event->count > 1;
            leaf->expiry_time = oldest.time;
            if (matcher->is_count_window ||
                leaf->buffer.entries.count == leaf->buffer.entries.capacity) {
                ebb_match_buffer_evict(&leaf->buffer, oldest);
            }
            ebb_match_buffer_insert(&leaf->buffer, event);
            passed = true;
        }
        position = leaf->next_leaf;
    } while (position != 0);
    if (passed) {
        add_terminator(matcher, end);
    }
    return passed;
}

static const struct ebb_event_notification *build_result(const struct ebb_matcher *matcher,
                                                         struct ebb_match_scratch *scratch,
                                                         struct ebb_match_range range) {
    const uint32_t value_count = matcher->value_count;
    EBB_RESERVE(NULL, scratch->result,
                ebb_notification_get_size(range.count, value_count) / sizeof(double));
    struct ebb_event_notification *event = (struct ebb_event_notification *)scratch->result.items;
    *event = (struct ebb_event_notification){.count = range.count,
                                             .value_count = (uint16_t)value_count,
                                             .is_cold = scratch->now <=
                                                        ebb_matcher_get_warm_time(matcher)};
    for (uint32_t i = 0; i < range.count; i++) {
        const struct ebb_event_reading *source = scratch->pool.items[range.first + i];
        struct ebb_event_reading *reading = ebb_notification_edit_reading(event, i);
        reading->stamp = source->stamp;
        for (uint32_t v = 0; v < value_count; v++) {
            reading->values[v] = source->values[v];
        }
    }
    return event;
}

static double compute_aggregate(const struct ebb_event_notification *event,
                                enum ebb_event_function function, uint32_t payload) {
    struct ebb_event_accumulator accumulator = {.function = function};
    for (uint32_t i = 0; i < event->count; i++) {
        ebb_event_accumulator_add(&accumulator,
                                  ebb_notification_get_reading(event, i)->values[payload]);
    }
    return ebb_event_accumulator_get_result(&accumulator);
}

static bool passes_aggregates(const struct ebb_event_query *query,
                              const struct ebb_event_notification *event) {
    for (uint32_t i = 0; i < query->aggregate_count; i++) {
        const struct ebb_filter *filter = &query->aggregates[i].filter;
        if (!ebb_filter_passes(
                filter, compute_aggregate(event, query->aggregates[i].function, filter->payload))) {
            return false;
        }
    }
    return true;
}

static void open_window(const struct ebb_matcher *matcher, struct ebb_match_scratch *scratch,
                        const struct ebb_match_end_limit *limit) {
    scratch->pool.count = 0;
    scratch->steps = 0;
    scratch->now = limit->bound.time;
    scratch->window = matcher->query.window.seconds;
    /* A single-leaf pattern has no join, so its events are complete even if they start before
     * `since`. */
    const bool is_single_leaf = matcher->nodes[0].op == EBB_LEAF && scratch->now >= matcher->since;
    scratch->since = is_single_leaf ? -INFINITY : matcher->since;
    scratch->is_count_window = matcher->is_count_window;
    scratch->window_starts.count = 0;
    for (uint32_t i = 0; matcher->is_count_window && i < matcher->input_count; i++) {
        EBB_PUSH(NULL, scratch->window_starts, find_count_window_start(matcher, i, limit->bound));
    }
}

static void report_all(struct ebb_matcher *matcher, const struct ebb_match_end_limit *limit,
                       struct ebb_match_scratch *scratch, ebb_match_handler *handler,
                       void *context) {
    const ebb_match_ranges all = ebb_search_all(scratch, matcher->nodes, *limit);
    for (size_t i = 0; i < all.count; i++) {
        const struct ebb_event_notification *result = build_result(matcher, scratch, all.items[i]);
        if (passes_aggregates(&matcher->query, result) &&
            ebb_match_results_add(&matcher->reported,
                                  ebb_notification_compute_identity(result, EBB_CUMULATIVE),
                                  limit->bound.time, matcher->horizon)) {
            handler(context, result);
        }
    }
    free(all.items);
}

static bool report_youngest(const struct ebb_matcher *matcher,
                            const struct ebb_match_end_limit *limit,
                            struct ebb_match_scratch *scratch, ebb_match_handler *handler,
                            void *context) {
    const struct ebb_match_range youngest = ebb_search_youngest(scratch, matcher->nodes, limit);
    if (youngest.count == 0 || ebb_search_is_over_limit(scratch)) {
        return false;
    }
    const struct ebb_event_notification *result = build_result(matcher, scratch, youngest);
    if (!passes_aggregates(&matcher->query, result)) {
        return false;
    }
    handler(context, result);
    return true;
}

static void evaluate_clauses(struct ebb_matcher *matcher, struct ebb_event_stamp stamp,
                             struct ebb_match_scratch *scratch, ebb_match_handler *handler,
                             void *context) {
    ebb_evaluate(&(struct ebb_evaluation){.evaluator = matcher->evaluator,
                                          .scratch = scratch,
                                          .stamp = stamp,
                                          .value_count = matcher->value_count,
                                          .horizon = matcher->horizon,
                                          .handler = handler,
                                          .context = context});
    if (matcher->query.clauses->step > 0 && !matcher->evaluator->is_relay &&
        matcher->next_terminator == matcher->terminators.count) {
        matcher->horizon = EBB_MAX(matcher->horizon, stamp.time - matcher->allowed_lateness);
        add_step(matcher, nextafter(stamp.time, INFINITY));
    }
}

bool ebb_matcher_advance(struct ebb_matcher *matcher, double until,
                         struct ebb_match_scratch *scratch, ebb_match_handler *handler,
                         void *context) {
    while (matcher->next_terminator < matcher->terminators.count &&
           ebb_matcher_get_next_time(matcher) <= until) {
        struct terminator *terminator = &matcher->terminators.items[matcher->next_terminator++];
        if (terminator->is_reported) {
            continue;
        }
        const struct ebb_match_end_limit limit = ebb_limit_end_at(terminator->stamp);
        if (matcher->evaluator != NULL) {
            evaluate_clauses(matcher, terminator->stamp, scratch, handler, context);
        } else if (matcher->query.selection == EBB_LAST) {
            open_window(matcher, scratch, &limit);
            terminator->is_reported = report_youngest(matcher, &limit, scratch, handler, context);
        } else {
            open_window(matcher, scratch, &limit);
            report_all(matcher, &limit, scratch, handler, context);
        }
        scratch->total_steps += scratch->steps;
        if (ebb_search_is_over_limit(scratch)) {
            return false;
        }
    }
    return true;
}
