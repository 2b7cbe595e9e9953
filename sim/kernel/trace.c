#include "kernel/trace.h"

#include "kernel/records.h"

static void add_entry(struct ebb_worker *worker, uint32_t address, struct ebb_trace_entry entry) {
    const struct ebb_trace_filter *filter = worker->kernel->trace;
    const struct ebb_event *event = &entry.event;
    if (ebb_matches_trace_event(filter, entry.type, worker->now) &&
        (ebb_matches_trace_node(filter, event->to) ||
         (ebb_is_message(event) && ebb_matches_trace_node(filter, event->from)))) {
        struct ebb_trace_entry *copy =
            ebb_add_record(worker, address, EBB_RECORD_TRACE, 0, sizeof entry);
        *copy = entry;
    }
}

void ebb_trace_send(struct ebb_worker *worker, struct ebb_envelope envelope) {
    const struct ebb_event header = ebb_make_message_header(worker, worker->now, envelope, false);
    ebb_get_current_context(worker)->sequence_number--;
    add_entry(worker, header.from, (struct ebb_trace_entry){header, EBB_TRACE_SEND, EBB_NO_LINK});
}

void ebb_trace_message(struct ebb_worker *worker, const struct ebb_event *message,
                       enum ebb_delivery_status status, uint32_t link) {
    struct ebb_trace_entry entry = {
        *message, status == EBB_DELIVERED ? EBB_TRACE_DELIVER : EBB_TRACE_DROP, link};
    entry.event.status = status;
    add_entry(worker, message->to, entry);
}

void ebb_trace_timer(struct ebb_worker *worker, const struct ebb_event *timer) {
    add_entry(worker, timer->to, (struct ebb_trace_entry){*timer, EBB_TRACE_TIMER, EBB_NO_LINK});
}
