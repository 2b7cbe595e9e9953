/* Global events concern the whole run. They execute at barriers, while no node runs. */
#ifndef EBB_SIMULATION_GLOBAL_EVENTS_H
#define EBB_SIMULATION_GLOBAL_EVENTS_H

#include "kernel/event_heap.h"

enum ebb_global_event_type : uint8_t {
    EBB_GLOBAL_OBSERVATION, /* `subject` is a model instance and `argument` its tag */
    EBB_GLOBAL_INVARIANT_CHECK,
    EBB_GLOBAL_LINK_SAMPLE,
    EBB_GLOBAL_MOVEMENT, /* `subject` is a moving host */
    /* From here on, the types are faults. First those whose subject is an item of faults.events */
    EBB_FAULT_BEGIN_EVENT,
    EBB_FAULT_END_EVENT,
    /* The subject is a host */
    EBB_FAULT_UPDATE_HOST,      /* a start lag, a scheduled crash or a switch-off ends */
    EBB_FAULT_CHURN_TRANSITION, /* a sampled interval up or down ends */
    EBB_FAULT_BATTERY_CHECK,
    EBB_FAULT_TRACE_DOWN,
    EBB_FAULT_TRACE_UP,
    /* This plus an ebb_profile_target; `value` is the new value */
    EBB_FAULT_PROFILE,
};

/* Simultaneous events execute with observations first and faults last, and otherwise in the order
 * in which they were added. */
struct ebb_global_event {
    int64_t time;
    enum ebb_global_event_type type;
    uint32_t subject;
    union {
        uint64_t argument;
        double value;
    };
};

/* A zero-initialized queue is empty. */
struct ebb_global_event_queue {
    struct ebb_event_heap heap;
    uint32_t sequence_number;
    size_t observation_count;
};

/* Ignores an event at EBB_NEVER. */
void ebb_push_global_event(struct ebb_global_event_queue *queue, struct ebb_global_event event);
struct ebb_global_event ebb_pop_global_event(struct ebb_global_event_queue *queue);

/* The event at an index below `queue->heap.entries.count`. Indices are in no particular order. */
struct ebb_global_event ebb_get_global_event(const struct ebb_global_event_queue *queue,
                                             size_t index);

/* The time of the first event, or EBB_NEVER. */
int64_t ebb_peek_global_event_time(const struct ebb_global_event_queue *queue);

void ebb_destroy_global_events(struct ebb_global_event_queue *queue);

#endif
