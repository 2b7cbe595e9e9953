#include "backends/express/link_state.h"

#include "backends/express/packet.h"

#include <stdlib.h>

static ebb_indices *index_outgoing_links(const struct ebb_platform *platform) {
    ebb_indices *links = EBB_NEW(platform->arena, ebb_indices, platform->host_count);
    for (uint32_t i = 0; i < platform->link_count; i++) {
        const struct ebb_link *link = &platform->links[i];
        if (link->from != EBB_NO_HOST) {
            EBB_PUSH(platform->arena, links[link->from], i);
        }
        if (link->to != EBB_NO_HOST && link->is_bidirectional) {
            EBB_PUSH(platform->arena, links[link->to], i);
        }
    }
    return links;
}

static void mark_link_failed(struct ebb_link_timing *timing) {
    timing->may_have_failed = true;
    timing->is_simple_fifo = false;
}

/* In a generated platform, links 2i and 2i + 1 are the two directions between the same ends. */
static void mark_host_failed(const struct ebb_express *express, uint32_t host) {
    const ebb_indices links = express->outgoing_links[host];
    for (size_t i = 0; express->kernel->platform->file == NULL && i < links.count; i++) {
        if (links.items[i] < 2 * express->kernel->platform->host_count) {
            mark_link_failed(&express->links.timings[links.items[i]]);
            mark_link_failed(&express->links.timings[links.items[i] ^ 1]);
        }
    }
}

void ebb_init_link_states(struct ebb_express *express) {
    const struct ebb_kernel *kernel = express->kernel;
    const struct ebb_platform *platform = kernel->platform;
    const bool has_outages = kernel->link_outages != NULL;
    express->links.can_fail = has_outages || platform->associations != NULL;
    for (uint32_t link = 0; (has_outages || kernel->is_metered) && link < platform->link_count;
         link++) {
        struct ebb_link_timing *timing = &express->links.timings[link];
        /* Other links are marked at their first outage. What these depend on is unknown or changes.
         */
        if (has_outages &&
            (platform->file != NULL || timing->is_on_channel || timing->has_association)) {
            mark_link_failed(timing);
        }
        if (kernel->is_metered && !ebb_is_backbone_link(platform, link)) {
            timing->is_simple_fifo = false;
        }
    }
    express->outgoing_links = has_outages ? index_outgoing_links(platform) : NULL;
    for (uint32_t host = 0; has_outages && host < platform->host_count; host++) {
        if (!kernel->hosts[host].is_up) {
            mark_host_failed(express, host);
        }
    }
}

/* The packets in a channel's queue also occupy the buffers of the links that are on it. */
static void clear_queue(const struct ebb_express *express, uint32_t index) {
    const struct ebb_kernel *kernel = express->kernel;
    const struct ebb_link *links = kernel->platform->links;
    if (links[index].role == EBB_CHANNEL && express->links.queues[index].busy_until > kernel->now) {
        for (uint32_t link = 0; link < kernel->platform->link_count; link++) {
            if (links[link].is_on_channel && links[link].channel == index) {
                ebb_clear_link_queue(&express->links, link, kernel->now);
            }
        }
    }
    ebb_clear_link_queue(&express->links, index, kernel->now);
}

/* The queued packets are dropped when their next events find the outage. */
void ebb_express_set_host_state(struct ebb_kernel *kernel, uint32_t host, bool is_up) {
    const struct ebb_express *express = kernel->backend_state;
    if (is_up) {
        return;
    }
    mark_host_failed(express, host);
    for (size_t i = 0; i < express->outgoing_links[host].count; i++) {
        const uint32_t index = express->outgoing_links[host].items[i];
        const struct ebb_link *link = &kernel->platform->links[index];
        if (link->from == host || link->to == host) { /* unless its owner has been handed over */
            clear_queue(express, index);
        }
    }
}

struct queued_packets {
    uint32_t link;
    int64_t pivot;
    EBB_VECTOR(struct ebb_event *) events;
};

static void collect_queued_packet(void *context, struct ebb_event *event) {
    struct queued_packets *queued = context;
    if (event->trailer_size > 0 && !(event->backend_flags & EBB_PACKET_CANCELLED) &&
        ebb_get_trailer(event)->previous_link == queued->link &&
        ebb_get_trailer(event)->departure_time > queued->pivot) {
        EBB_PUSH(NULL, queued->events, event);
    }
}

/* Moves the packets in a link's queue, whose rate changes by `1 / factor`. */
static void reschedule_packets(struct ebb_express *express, uint32_t link, double factor) {
    struct queued_packets queued = {
        .link = link, .pivot = express->kernel->now + express->links.timings[link].entry_delay};
    ebb_visit_pending_events(express, collect_queued_packet, &queued);
    for (size_t i = 0; i < queued.events.count; i++) {
        struct ebb_event *event = queued.events.items[i];
        const int64_t departure_time = ebb_get_trailer(event)->departure_time;
        const int64_t shift =
            ebb_rescale_time(departure_time, queued.pivot, factor) - departure_time;
        struct ebb_event *copy =
            ebb_post_copy(express->partitions, ebb_get_event_process(express, event), event,
                          EBB_MIN(event->time + shift, EBB_NEVER));
        ebb_get_trailer(copy)->departure_time += shift;
        event->backend_flags |= EBB_PACKET_CANCELLED;
    }
    free(queued.events.items);
}

void ebb_express_set_link_state(struct ebb_kernel *kernel, uint32_t index) {
    struct ebb_express *express = kernel->backend_state;
    const struct ebb_link *link = &kernel->platform->links[index];
    struct ebb_link_timing *timing = &express->links.timings[index];
    if (kernel->link_outages[index].end == EBB_NEVER) {
        mark_link_failed(timing);
        clear_queue(express, index);
    }
    const double ticks_per_byte = 1e9 / link->bandwidth;
    if (ticks_per_byte != timing->ticks_per_byte) {
        if (link->is_fat_pipe || express->links.queues[index].busy_until > kernel->now) {
            reschedule_packets(express, index, ticks_per_byte / timing->ticks_per_byte);
        }
        ebb_set_link_rate(&express->links, index, kernel->now, ticks_per_byte);
    }
    timing->exit_delay = link->latency - timing->entry_delay;
}

/* The packets on the host's links are dropped when their next events find the new association. */
void ebb_express_reconnect_host(struct ebb_kernel *kernel, uint32_t host) {
    const struct ebb_express *express = kernel->backend_state;
    const struct ebb_link_table *links = &express->links;
    for (uint32_t index = 2 * host; index < 2 * host + 2; index++) {
        const struct ebb_link *link = &kernel->platform->links[index];
        ebb_clear_link_queue(links, index, kernel->now);
        if (link->is_on_channel) {
            links->timings[index].process = links->timings[link->channel].process;
        }
    }
}
