#include "backends/flow/transfer.h"

#include "kernel/energy.h"
#include "kernel/message_faults.h"
#include "kernel/records.h"
#include "platform/routes.h"

#include <math.h>
#include <stdlib.h>

/* SimGrid recomputes the rates of all transfers on a link whenever one starts or ends. */
constexpr uint32_t CONGESTED_TRANSFER_COUNT = 100;
/* SimGrid's own memory for a transfer. */
constexpr size_t TRANSFER_OVERHEAD_BYTES = 1500;

struct ebb_transfer {
    struct ebb_flow_state *flow;
    struct ebb_event *message;
    struct ebb_route_cursor route;
    struct ebb_simgrid_transfer *simgrid;
    size_t index; /* in `active_transfers` */
};

struct drop {
    enum ebb_delivery_status status;
    uint32_t link;
};

static uint32_t count_packets(const struct ebb_kernel *kernel, const struct ebb_event *message) {
    return (message->wire_bytes - 1) / kernel->mtu + 1;
}

/* The first link of the route that is down now, or has a host at its end that is. */
static struct drop find_outage(const struct ebb_transfer *transfer) {
    const struct ebb_kernel *kernel = transfer->flow->worker.kernel;
    const int64_t now = kernel->committed_time;
    uint32_t hop = 0;
    for (struct ebb_route_cursor route = transfer->route;
         kernel->link_outages != NULL && route.link != EBB_NO_LINK; ebb_advance_route(&route)) {
        const enum ebb_delivery_status status =
            ebb_classify_crossing(kernel, transfer->message, route.link, hop++, now, now);
        if (status != EBB_DELIVERED) {
            return (struct drop){status, route.link};
        }
    }
    return (struct drop){EBB_DELIVERED, EBB_NO_LINK};
}

/* A link loses the message if it would lose any of its packets. */
static struct drop sample_loss(const struct ebb_transfer *transfer) {
    const struct ebb_kernel *kernel = transfer->flow->worker.kernel;
    uint32_t hop = 0;
    for (struct ebb_route_cursor route = transfer->route; route.link != EBB_NO_LINK;
         ebb_advance_route(&route), hop++) {
        const double probability = kernel->platform->links[route.link].loss_probability;
        if (probability > 0 &&
            ebb_sample_link_loss(
                kernel, transfer->message, hop,
                1 - pow(1 - probability, count_packets(kernel, transfer->message)))) {
            return (struct drop){EBB_DROPPED_LOSS, route.link};
        }
    }
    return (struct drop){EBB_DELIVERED, EBB_NO_LINK};
}

static void free_transfer(struct ebb_transfer *transfer, bool frees_message) {
    transfer->flow->pending_bytes -= TRANSFER_OVERHEAD_BYTES;
    if (frees_message) {
        transfer->flow->pending_bytes -= ebb_get_event_size(transfer->message);
        ebb_release_event(transfer->message);
    }
    free(transfer);
}

static void drop_transfer(struct ebb_transfer *transfer, struct drop drop, int64_t time) {
    struct ebb_flow_state *flow = transfer->flow;
    flow->worker.now = time;
    flow->worker.host = ebb_get_node_host(flow->worker.kernel, transfer->message->to);
    if (drop.link != EBB_NO_LINK) {
        flow->links[drop.link].drop_count++;
    }
    ebb_drop_message(&flow->worker, transfer->message, drop.status, drop.link);
    free_transfer(transfer, true);
}

void ebb_add_transfer(struct ebb_flow_state *flow, uint32_t host, struct ebb_event *message) {
    const struct ebb_platform *platform = flow->worker.kernel->platform;
    const struct ebb_path *path = ebb_get_path(platform, flow->worker.host, host);
    if (path->extra_latency < 0) {
        ebb_reject_platform_use(&flow->worker, "the platform has no route from", host);
        ebb_queue_host_event(flow, host, message); /* the run fails before it is due */
        message->status = EBB_DROPPED_LINK_DOWN;
        return;
    }
    struct ebb_transfer *transfer = EBB_NEW(NULL, struct ebb_transfer, 1);
    *transfer = (struct ebb_transfer){
        .flow = flow,
        .message = message,
        .route = ebb_begin_route(platform, path, flow->worker.host, host),
    };
    flow->pending_bytes += TRANSFER_OVERHEAD_BYTES;
    EBB_PUSH(NULL, flow->unstarted_transfers, transfer);
}

static double get_link_seconds(const struct ebb_transfer *transfer, uint32_t link) {
    return transfer->message->wire_bytes /
           transfer->flow->worker.kernel->platform->links[link].bandwidth;
}

static struct ebb_link_use describe_link_use(const struct ebb_transfer *transfer,
                                             const struct ebb_route_cursor *route) {
    return (struct ebb_link_use){transfer->message, route->link,
                                 route->link == transfer->route.link, ebb_is_last_link(route),
                                 ebb_to_ticks(get_link_seconds(transfer, route->link))};
}

/* Hosts are charged from the start of a transfer, so that a battery can run out during it. */
static void activate_transfer(struct ebb_transfer *transfer) {
    struct ebb_flow_state *flow = transfer->flow;
    const struct ebb_kernel *kernel = flow->worker.kernel;
    transfer->index = flow->active_transfers.count;
    EBB_PUSH(NULL, flow->active_transfers, transfer);
    for (struct ebb_route_cursor route = transfer->route; route.link != EBB_NO_LINK;
         ebb_advance_route(&route)) {
        struct ebb_link_statistics *link = &flow->links[route.link];
        link->packet_count += count_packets(kernel, transfer->message);
        if (kernel->host_usage != NULL) {
            const struct ebb_link_use use = describe_link_use(transfer, &route);
            ebb_charge_host_link_time(kernel, &use, kernel->committed_time);
        }
        link->queue_bytes += transfer->message->wire_bytes;
        link->max_queue_bytes = fmax(link->max_queue_bytes, link->queue_bytes);
        if (++flow->link_transfer_counts[route.link] == CONGESTED_TRANSFER_COUNT &&
            flow->congested_link == EBB_NO_LINK) {
            flow->congested_link = route.link;
        }
    }
}

/* Links and models are charged for a message when its transfer completes. */
static void deactivate_transfer(struct ebb_transfer *transfer, bool is_complete) {
    struct ebb_flow_state *flow = transfer->flow;
    const struct ebb_kernel *kernel = flow->worker.kernel;
    struct ebb_transfer *last = flow->active_transfers.items[--flow->active_transfers.count];
    flow->active_transfers.items[transfer->index] = last;
    last->index = transfer->index;
    const double bytes = transfer->message->wire_bytes;
    for (struct ebb_route_cursor route = transfer->route; route.link != EBB_NO_LINK;
         ebb_advance_route(&route)) {
        struct ebb_link_statistics *link = &flow->links[route.link];
        flow->link_transfer_counts[route.link]--;
        link->queue_bytes -= bytes;
        link->bytes += is_complete ? bytes : 0;
        link->busy_seconds += is_complete ? get_link_seconds(transfer, route.link) : 0;
        if (is_complete && kernel->is_metered) {
            const struct ebb_link_use use = describe_link_use(transfer, &route);
            ebb_charge_model_link_time(kernel, &use);
        }
    }
}

static void start_transfer(struct ebb_transfer *transfer) {
    const struct ebb_kernel *kernel = transfer->flow->worker.kernel;
    const struct ebb_platform *platform = kernel->platform;
    const struct ebb_event *message = transfer->message;
    struct ebb_simgrid_host *from =
        platform->hosts[ebb_get_node_host(kernel, message->from)].simgrid;
    struct ebb_simgrid_host *to = platform->hosts[ebb_get_node_host(kernel, message->to)].simgrid;
    struct drop drop = find_outage(transfer);
    /* SimGrid cannot start a transfer on a host that a profile has turned off. */
    if (platform->has_host_profiles && !ebb_simgrid_get_host_state(from).is_on) {
        drop = (struct drop){EBB_DROPPED_SENDER_CRASHED, transfer->route.link};
    } else if (platform->has_host_profiles && !ebb_simgrid_get_host_state(to).is_on) {
        drop = (struct drop){EBB_DROPPED_RECEIVER_DOWN, EBB_NO_LINK};
    }
    if (drop.status != EBB_DELIVERED) {
        drop_transfer(transfer, drop, kernel->committed_time);
        return;
    }
    activate_transfer(transfer);
    transfer->simgrid = ebb_simgrid_start_transfer(from, to, message->wire_bytes,
                                                   platform->has_link_profiles, transfer);
}

void ebb_start_transfers(struct ebb_flow_state *flow) {
    for (size_t i = 0; i < flow->unstarted_transfers.count; i++) {
        start_transfer(flow->unstarted_transfers.items[i]);
    }
    flow->unstarted_transfers.count = 0;
}

double ebb_get_flow_backlog(const struct ebb_flow_state *flow, uint32_t link) {
    double bytes = flow->links[link].queue_bytes;
    for (size_t i = 0; i < flow->unstarted_transfers.count; i++) {
        const struct ebb_transfer *transfer = flow->unstarted_transfers.items[i];
        bytes += transfer->route.link == link ? transfer->message->wire_bytes : 0;
    }
    return bytes / flow->worker.kernel->platform->links[link].bandwidth;
}

/* SimGrid fails a transfer when a profile turns off one of its links or hosts. */
static struct drop explain_failure(const struct ebb_transfer *transfer) {
    const struct ebb_kernel *kernel = transfer->flow->worker.kernel;
    for (struct ebb_route_cursor route = transfer->route; route.link != EBB_NO_LINK;
         ebb_advance_route(&route)) {
        if (!ebb_simgrid_get_link_state(kernel->platform->links[route.link].simgrid).is_on) {
            return (struct drop){EBB_DROPPED_LINK_DOWN, route.link};
        }
    }
    const uint32_t sender = ebb_get_node_host(kernel, transfer->message->from);
    return ebb_simgrid_get_host_state(kernel->platform->hosts[sender].simgrid).is_on
               ? (struct drop){EBB_DROPPED_RECEIVER_DOWN, EBB_NO_LINK}
               : (struct drop){EBB_DROPPED_SENDER_CRASHED, transfer->route.link};
}

struct ebb_flow_state *ebb_finish_transfer(struct ebb_transfer *transfer, bool has_succeeded) {
    struct ebb_flow_state *flow = transfer->flow;
    const struct ebb_kernel *kernel = flow->worker.kernel;
    const int64_t now = ebb_sync_clock(flow);
    deactivate_transfer(transfer, has_succeeded);
    const struct drop drop = has_succeeded ? sample_loss(transfer) : explain_failure(transfer);
    if (drop.status != EBB_DELIVERED) {
        drop_transfer(transfer, drop, now);
        return flow;
    }
    struct ebb_event *message = transfer->message;
    const int64_t delay = message->time - message->send_time;
    const int64_t time = now + delay + ebb_sample_jitter(kernel, message);
    message->time = EBB_MIN(time, EBB_NEVER);
    ebb_queue_host_event(flow, ebb_get_node_host(kernel, message->to), message);
    free_transfer(transfer, false);
    return flow;
}

/* Cancelling yields to other actors, so the transfers are detached first. */
static void cancel_transfers(struct ebb_flow_state *flow, bool cancels_all) {
    EBB_VECTOR(struct ebb_simgrid_transfer *) cancelled = {};
    for (size_t i = flow->active_transfers.count; i-- > 0;) {
        struct ebb_transfer *transfer = flow->active_transfers.items[i];
        const struct drop drop = find_outage(transfer);
        if (cancels_all || drop.status != EBB_DELIVERED) {
            ebb_simgrid_detach_transfer(transfer->simgrid);
            EBB_PUSH(NULL, cancelled, transfer->simgrid);
            deactivate_transfer(transfer, false);
            if (cancels_all) {
                free_transfer(transfer, true);
            } else {
                drop_transfer(transfer, drop, flow->worker.kernel->now);
            }
        }
    }
    for (size_t i = 0; i < cancelled.count; i++) {
        ebb_simgrid_cancel_transfer(cancelled.items[i]);
    }
    free(cancelled.items);
}

void ebb_fail_broken_transfers(struct ebb_flow_state *flow) {
    cancel_transfers(flow, false);
}

void ebb_discard_transfers(struct ebb_flow_state *flow) {
    cancel_transfers(flow, true);
    for (size_t i = 0; i < flow->unstarted_transfers.count; i++) {
        free_transfer(flow->unstarted_transfers.items[i], true);
    }
    free(flow->unstarted_transfers.items);
    free(flow->active_transfers.items);
}
