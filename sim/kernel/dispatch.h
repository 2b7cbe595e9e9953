/* Turning events into node callbacks. The common cases are inlined into the back ends' loops. */
#ifndef EBB_KERNEL_DISPATCH_H
#define EBB_KERNEL_DISPATCH_H

#include "kernel/kernel.h"

static inline struct ebb_message ebb_get_event_message(const struct ebb_event *event) {
    return (struct ebb_message){event + 1, event->size, event->from, event->kind};
}

static inline void ebb_count_delivery(struct ebb_worker *worker, const struct ebb_event *message) {
    worker->message_counts[EBB_DELIVERED]++;
    worker->total_delay += (uint64_t)(worker->now - message->send_time);
}

/* These apply faults and tracing, and return whether the event reaches its node now. */
bool ebb_admit_message(struct ebb_worker *worker, const struct ebb_event *message);
bool ebb_admit_timer(struct ebb_worker *worker, const struct ebb_event *timer);

/* Handles every class of event but EBB_EVENT_MESSAGE and EBB_EVENT_TIMER. */
void ebb_dispatch_system_event(struct ebb_worker *worker, const struct ebb_event *event);

/* Handles an event at `time`, which for a message may be later than `event->time`. */
EBB_INLINED void ebb_dispatch_event(struct ebb_worker *worker, const struct ebb_event *event,
                                    int64_t time) {
    const struct ebb_kernel *kernel = worker->kernel;
    const struct ebb_node_group *group = ebb_get_node_group(kernel, event->to);
    worker->host = ebb_get_group_host(group, event->to);
    worker->now = time;
    if (event->type == EBB_EVENT_MESSAGE) {
        if (!kernel->is_instrumented || ebb_admit_message(worker, event)) {
            ebb_count_delivery(worker, event);
            if (group->role.message != NULL) {
                const struct ebb_message message = ebb_get_event_message(event);
                group->role.message(ebb_enter_node(worker, group, event->to), &message);
            }
        }
    } else if (event->type != EBB_EVENT_TIMER) {
        ebb_dispatch_system_event(worker, event);
    } else if ((!kernel->is_instrumented || ebb_admit_timer(worker, event)) &&
               group->role.timer != NULL) {
        group->role.timer(ebb_enter_node(worker, group, event->to), event->tag);
    }
}

#endif
