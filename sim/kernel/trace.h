/* Recording the events that the filter of --trace selects. */
#ifndef EBB_KERNEL_TRACE_H
#define EBB_KERNEL_TRACE_H

#include "kernel/trace_filter.h"

/* The data of an EBB_RECORD_TRACE. */
struct ebb_trace_entry {
    struct ebb_event event; /* with the final `status` of a message */
    enum ebb_trace_event type;
    uint32_t link; /* of a drop, or EBB_NO_LINK */
};

/* Call it before the back end takes the message's sequence number. */
void ebb_trace_send(struct ebb_worker *worker, struct ebb_envelope envelope);

/* A delivery or a drop. */
void ebb_trace_message(struct ebb_worker *worker, const struct ebb_event *message,
                       enum ebb_delivery_status status, uint32_t link);

void ebb_trace_timer(struct ebb_worker *worker, const struct ebb_event *timer);

#endif
