/* The representation of events in messages and matchers. */
#ifndef EBB_EVENTS_RUNNING_MATCHING_NOTIFICATION_H
#define EBB_EVENTS_RUNNING_MATCHING_NOTIFICATION_H

#include <ebbsim/events.h>
#include <ebbsim/random.h>

/* Identifies an occurrence. Stamps are totally ordered by (time, stream, index). */
struct ebb_event_stamp {
    double time;
    uint32_t stream;
    uint32_t index;
};

/* The stream of the reading that ends the result of a step. Its values are zero. */
constexpr uint32_t EBB_STEP_STREAM = EBB_NO_INDEX - 1;

static inline uint64_t ebb_stamp_hash(struct ebb_event_stamp stamp) {
    return ebb_mix(~((uint64_t)stamp.stream << 32 | stamp.index));
}

static inline bool ebb_stamp_is_before(struct ebb_event_stamp a, struct ebb_event_stamp b) {
    if (a.time != b.time) {
        return a.time < b.time;
    }
    return a.stream != b.stream ? a.stream < b.stream : a.index < b.index;
}

static inline bool ebb_stamp_is_equal(struct ebb_event_stamp a, struct ebb_event_stamp b) {
    return a.stream == b.stream && a.index == b.index;
}

/* A sensor's report of an occurrence. `values` has `value_count` elements: the repository's
 * payloads (NAN if missing), then one value that represents all other observed data. */
struct ebb_event_reading {
    struct ebb_event_stamp stamp;
    double values[];
};

static inline size_t ebb_reading_get_size(uint32_t value_count) {
    return sizeof(struct ebb_event_reading) + value_count * sizeof(double);
}

/* A primitive or complex event: `count` contiguous readings, oldest first. The result of a query
 * with clauses continues with a row: a key that distinguishes the results of one evaluation, and
 * then the outputs. */
struct ebb_event_notification {
    uint32_t source; /* the service that publishes it */
    uint32_t count;
    uint16_t value_count;
    bool is_cold;             /* matched by a complex service before its window was full */
    uint8_t row_size;         /* 1 + the number of outputs; 0 without a row */
    uint32_t reference_count; /* used only by heap-allocated notifications */
    double readings[];
};

static inline size_t ebb_notification_get_size(uint32_t count, uint32_t value_count) {
    return sizeof(struct ebb_event_notification) + count * ebb_reading_get_size(value_count);
}

static inline size_t ebb_notification_get_total_size(const struct ebb_event_notification *event) {
    return ebb_notification_get_size(event->count, event->value_count) +
           event->row_size * sizeof(double);
}

static inline const struct ebb_event_reading *
ebb_notification_get_reading(const struct ebb_event_notification *event, uint32_t index) {
    return (const void *)((const char *)event->readings +
                          index * ebb_reading_get_size(event->value_count));
}

static inline struct ebb_event_reading *
ebb_notification_edit_reading(struct ebb_event_notification *event, uint32_t index) {
    return (void *)((char *)event->readings + index * ebb_reading_get_size(event->value_count));
}

static inline const double *
ebb_notification_get_outputs(const struct ebb_event_notification *event) {
    return (const double *)ebb_notification_get_reading(event, event->count) + 1;
}

/* Whether every reading passes all `filters`. */
static inline bool ebb_notification_passes_filters(const struct ebb_event_notification *event,
                                                   const struct ebb_filter *filters,
                                                   uint32_t filter_count) {
    for (uint32_t f = 0; f < filter_count; f++) {
        for (uint32_t i = 0; i < event->count; i++) {
            const struct ebb_filter *filter = &filters[f];
            if (!ebb_filter_passes(
                    filter, ebb_notification_get_reading(event, i)->values[filter->payload])) {
                return false;
            }
        }
    }
    return true;
}

static inline double ebb_notification_get_start(const struct ebb_event_notification *event) {
    return ebb_notification_get_reading(event, 0)->stamp.time;
}

/* The stamp of its terminator. */
static inline struct ebb_event_stamp
ebb_notification_get_end(const struct ebb_event_notification *event) {
    return ebb_notification_get_reading(event, event->count - 1)->stamp;
}

/* A new notification has a `reference_count` of 1. Releasing the last reference frees it. */
struct ebb_event_notification *ebb_notification_create(uint32_t source, uint32_t count,
                                                       uint32_t value_count);
struct ebb_event_notification *ebb_notification_copy(const struct ebb_event_notification *event);
void ebb_notification_release(struct ebb_event_notification *event);

/* A hash that identifies a result: of the terminator and the key if it has a row; otherwise of the
 * terminator under `last`, and of all occurrences under `cumulative`. */
uint64_t ebb_notification_compute_identity(const struct ebb_event_notification *event,
                                           enum ebb_policy selection);

/* A hash of every occurrence and value. */
uint64_t ebb_notification_compute_digest(const struct ebb_event_notification *event);

/* Size in bytes on the network. `query` selects the payloads; NULL selects all. Outputs replace
 * the payloads. */
size_t ebb_notification_get_wire_size(const struct ebb_event_notification *event,
                                      const struct ebb_event_query *query);

/* `result` is valid only during the call. */
typedef void ebb_match_handler(void *context, const struct ebb_event_notification *result);

#endif
