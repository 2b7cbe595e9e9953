#include "backends/live/emulation.h"

#include "kernel/energy.h"
#include "kernel/message_faults.h"
#include "kernel/records.h"
#include "platform/routes.h"

#include <math.h>

/* The hosts at the link's ends may belong to other workers, so their link time is a plain sum. */
static void charge_energy(const struct ebb_kernel *kernel, const struct ebb_link_use *use) {
    ebb_charge_model_link_time(kernel, use);
    const struct ebb_link_users users = ebb_get_link_users(kernel, use);
    for (size_t i = 0; kernel->host_usage != NULL && i < users.count; i++) {
        kernel->host_usage[users.hosts[i]].link_time += use->duration;
    }
}

/* A link loses the message if it would lose any of its packets. */
static enum ebb_delivery_status cross_link(const struct ebb_kernel *kernel,
                                           struct ebb_link_counters *counters,
                                           const struct ebb_event *message,
                                           const struct ebb_route_cursor *route, uint32_t hop) {
    const struct ebb_link *link = &kernel->platform->links[route->link];
    const enum ebb_delivery_status status =
        kernel->link_outages != NULL ? ebb_classify_crossing(kernel, message, route->link, hop,
                                                             message->send_time, message->send_time)
                                     : EBB_DELIVERED;
    if (status != EBB_DELIVERED) {
        return status;
    }
    const uint32_t packet_count = (message->wire_bytes - 1) / kernel->mtu + 1;
    counters->bytes += message->wire_bytes;
    counters->packet_count += packet_count;
    if (kernel->is_metered) {
        charge_energy(
            kernel, &(struct ebb_link_use){message, route->link, hop == 0, ebb_is_last_link(route),
                                           ebb_to_ticks(message->wire_bytes / link->bandwidth)});
    }
    return link->loss_probability > 0 &&
                   ebb_sample_link_loss(kernel, message, hop,
                                        1 - pow(1 - link->loss_probability, packet_count))
               ? EBB_DROPPED_LOSS
               : EBB_DELIVERED;
}

bool ebb_emulate_route(const struct ebb_live_config *config, struct ebb_worker *worker,
                       struct ebb_link_counters *links, struct ebb_event *message) {
    const struct ebb_kernel *kernel = config->kernel;
    const struct ebb_platform *platform = kernel->platform;
    const uint32_t receiver = ebb_get_node_host(kernel, message->to);
    const struct ebb_path *path = ebb_get_path(platform, worker->host, receiver);
    if (path->extra_latency < 0) {
        ebb_reject_platform_use(worker, "the platform has no route from", receiver);
        return false;
    }
    int64_t latency = path->extra_latency;
    uint32_t hop = 0;
    for (struct ebb_route_cursor route = ebb_begin_route(platform, path, worker->host, receiver);
         route.link != EBB_NO_LINK; ebb_advance_route(&route)) {
        const enum ebb_delivery_status status =
            cross_link(kernel, &links[route.link], message, &route, hop++);
        if (status != EBB_DELIVERED) {
            links[route.link].drop_count++;
            ebb_drop_message(worker, message, status, route.link);
            return false;
        }
        latency = EBB_MIN(latency + platform->links[route.link].latency, EBB_NEVER);
    }
    const int64_t time = message->time + (config->emulates_latency ? latency : 0) +
                         ebb_sample_jitter(kernel, message);
    message->time = EBB_MIN(time, EBB_NEVER);
    return true;
}
