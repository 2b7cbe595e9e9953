#include "kernel/dispatch.h"

#include "kernel/battery.h"
#include "kernel/cpu.h"
#include "kernel/host.h"
#include "kernel/message_faults.h"
#include "kernel/trace.h"
#include "kernel/transport_receiver.h"
#include "kernel/transport_sender.h"

#include <stdlib.h>

bool ebb_admit_message(struct ebb_worker *worker, const struct ebb_event *message) {
    const struct ebb_kernel *kernel = worker->kernel;
    const enum ebb_delivery_status status = ebb_classify_arrival(worker, message);
    if (status != EBB_DELIVERED) {
        ebb_drop_message(worker, message, status, EBB_NO_LINK);
        return false;
    }
    if (kernel->trace != NULL) {
        ebb_trace_message(worker, message, status, EBB_NO_LINK);
    }
    if (kernel->host_usage != NULL) {
        kernel->host_usage[worker->host].received.messages++;
        kernel->host_usage[worker->host].received.bytes += message->wire_bytes;
    }
    return true;
}

bool ebb_admit_timer(struct ebb_worker *worker, const struct ebb_event *timer) {
    const struct ebb_kernel *kernel = worker->kernel;
    if (kernel->host_outages != NULL) {
        const struct ebb_host *host = &kernel->hosts[worker->host];
        if (timer->incarnation != host->incarnation && kernel->restarts_fresh) {
            return false;
        }
        if (!ebb_is_host_running(kernel, worker->host, worker->now)) {
            if (!kernel->restarts_fresh) {
                EBB_PUSH(NULL, kernel->host_details[worker->host].overdue_timers, *timer);
            }
            return false;
        }
    }
    if (kernel->trace != NULL && timer->type != EBB_EVENT_TRANSPORT_TIMER) {
        ebb_trace_timer(worker, timer);
    }
    return true;
}

static void fire_timer(struct ebb_worker *worker, const struct ebb_event *timer) {
    const struct ebb_node_group *group = ebb_get_node_group(worker->kernel, timer->to);
    if (!ebb_admit_timer(worker, timer)) {
        return;
    }
    struct ebb_node *node = ebb_enter_node(worker, group, timer->to);
    if (timer->type == EBB_EVENT_TRANSPORT_TIMER) {
        ebb_handle_transport_timer(worker, timer->tag);
    } else if (group->role.timer != NULL) {
        group->role.timer(node, timer->tag);
    }
}

static void boot_host(struct ebb_worker *worker) {
    const struct ebb_kernel *kernel = worker->kernel;
    if (!kernel->hosts[worker->host].has_started || kernel->restarts_fresh) {
        ebb_start_nodes(worker);
        return;
    }
    struct ebb_host_detail *detail = &kernel->host_details[worker->host];
    ebb_restart_computations(worker);
    ebb_update_battery(worker, worker->host, worker->now);
    ebb_recover_nodes(worker);
    /* If a callback switches the host off, the remaining timers become overdue again. */
    const typeof(detail->overdue_timers) timers = detail->overdue_timers;
    detail->overdue_timers = (typeof(detail->overdue_timers)){};
    for (size_t i = 0; i < timers.count; i++) {
        fire_timer(worker, &timers.items[i]);
    }
    free(timers.items);
}

static void deliver_to_transport(struct ebb_worker *worker, const struct ebb_event *message) {
    if (ebb_admit_message(worker, message)) {
        ebb_count_delivery(worker, message);
        ebb_enter_node(worker, ebb_get_node_group(worker->kernel, message->to), message->to);
        (message->type == EBB_EVENT_ACK ? ebb_handle_ack : ebb_handle_segment)(worker, message);
    }
}

void ebb_dispatch_system_event(struct ebb_worker *worker, const struct ebb_event *event) {
    if (ebb_is_message(event)) {
        deliver_to_transport(worker, event);
    } else if (event->type == EBB_EVENT_TRANSPORT_TIMER) {
        fire_timer(worker, event);
    } else if (!ebb_is_host_running(worker->kernel, worker->host, worker->now)) {
        return; /* the next boot restarts an interrupted computation */
    } else if (event->type == EBB_EVENT_COMPUTATION_DONE) {
        struct ebb_event timer = *event;
        const ebb_tags tags = ebb_complete_computation(worker, event);
        ebb_update_battery(worker, worker->host, worker->now);
        for (size_t i = 0; i < tags.count; i++) {
            timer.tag = tags.items[i];
            fire_timer(worker, &timer);
        }
    } else if (event->incarnation == worker->kernel->hosts[worker->host].incarnation) {
        boot_host(worker);
    }
}
