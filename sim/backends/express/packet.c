#include "backends/express/packet.h"

#include "backends/express/channel.h"
#include "kernel/energy.h"
#include "kernel/message_faults.h"
#include "kernel/records.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* A message that is longer than the MTU. Its fragments take one route in order, so the last one
 * decides whether it is delivered: by then every earlier one has arrived or has been dropped. */
struct fragmented_message {
    struct ebb_event *message;
    atomic_uint reference_count; /* the fragments that still exist */
    /* The earliest fragment that was dropped, as index << 35 | status << 32 | link. */
    _Atomic uint64_t first_drop;
    int64_t fat_pipe_departures[]; /* by hop: of the latest fragment */
};

constexpr uint64_t NO_DROP = UINT64_MAX;
constexpr uint8_t FRAGMENT_FLAGS = EBB_PACKET_FRAGMENT | EBB_PACKET_LAST_FRAGMENT;

static struct fragmented_message *get_fragmented_message(const struct ebb_event *fragment) {
    return *(struct fragmented_message *const *)(fragment + 1);
}

static void release_fragment(struct ebb_worker *worker, struct fragmented_message *fragmented) {
    if (atomic_fetch_sub_explicit(&fragmented->reference_count, 1, memory_order_acq_rel) == 1) {
        worker->buffered_bytes -= (int64_t)ebb_get_event_size(fragmented->message);
        ebb_release_event(fragmented->message);
        free(fragmented);
    }
}

/* A packet in progress. The payload stays in the event that it came from. */
struct packet {
    struct ebb_event header;
    struct ebb_packet_trailer trailer;
    struct fragmented_message *fragmented; /* NULL if it is a whole message */
};

EBB_INLINED struct packet load_packet(struct ebb_event *event) {
    return (struct packet){
        *event, *ebb_get_trailer(event),
        event->backend_flags & EBB_PACKET_FRAGMENT ? get_fragmented_message(event) : NULL};
}

static void drop_message(struct ebb_partition *partition, const struct ebb_event *message,
                         enum ebb_delivery_status status, uint32_t link, int64_t time) {
    /* Simultaneous records are ordered by a hash of `host`. A drop belongs to no host, so a hash of
     * the message takes its place. */
    struct ebb_worker *worker = &partition->worker;
    const uint32_t host = worker->host;
    worker->host = (uint32_t)ebb_mix((uint64_t)message->from << 32 | message->sequence_number) |
                   UINT32_C(1) << 31;
    worker->now = time;
    ebb_drop_message(worker, message, status, link);
    worker->host = host;
}

[[gnu::noinline]] static void drop_packet(struct ebb_partition *partition, struct packet packet,
                                          enum ebb_delivery_status status, uint32_t link) {
    atomic_fetch_add_explicit(&partition->express->links.details[link].drop_count, 1,
                              memory_order_relaxed);
    struct fragmented_message *fragmented = packet.fragmented;
    if (fragmented == NULL) {
        drop_message(partition, &packet.header, status, link, packet.header.time);
        return;
    }
    if (packet.header.backend_flags & EBB_PACKET_LAST_FRAGMENT) {
        drop_message(partition, fragmented->message, status, link, packet.header.time);
    } else {
        const uint64_t index = packet.header.sequence_number - fragmented->message->sequence_number;
        const uint64_t drop = index << 35 | (uint64_t)status << 32 | link;
        uint64_t first = atomic_load(&fragmented->first_drop);
        while (drop < first &&
               !atomic_compare_exchange_weak(&fragmented->first_drop, &first, drop)) {
        }
    }
    release_fragment(&partition->worker, fragmented);
}

/* A fat pipe has no queue, but the fragments of one message are still sent sequentially. */
static int64_t enter_fat_pipe(const struct ebb_link_table *links, const struct packet *packet) {
    const uint32_t link = packet->trailer.route.link;
    int64_t single_departure = 0;
    int64_t *departure = packet->fragmented != NULL
                             ? &packet->fragmented->fat_pipe_departures[packet->trailer.hop]
                             : &single_departure;
    struct ebb_link_queue queue = {.busy_until = *departure};
    *departure = ebb_enqueue_packet(&queue, packet->header.time, packet->header.wire_bytes,
                                    links->timings[link].ticks_per_byte);
    links->queues[link].bytes += queue.bytes;
    links->queues[link].packet_count++;
    return *departure;
}

/* `queue` is the link itself or its channel. A packet that finds it idle needs no buffer. */
EBB_INLINED bool try_reserve_buffer(const struct ebb_express *express, uint32_t link,
                                    uint32_t queue, int64_t time, uint32_t bytes) {
    const int64_t start_time = express->links.queues[queue].busy_until;
    return !express->links.timings[link].has_buffer_limit || start_time <= time ||
           ebb_reserve_buffer(&express->links, link, time, start_time, bytes,
                              express->kernel->platform->links[link].buffer_bytes);
}

/* The general case of entering a link. Sets the departure time unless the packet is dropped first.
 */
[[gnu::noinline]] static enum ebb_delivery_status admit_packet(const struct ebb_express *express,
                                                               struct packet *packet) {
    const struct ebb_kernel *kernel = express->kernel;
    const struct ebb_event *header = &packet->header;
    const uint32_t index = packet->trailer.route.link;
    const uint32_t hop = packet->trailer.hop;
    const struct ebb_link *link = &kernel->platform->links[index];
    const struct ebb_link_timing *timing = &express->links.timings[index];
    if (timing->may_have_failed) {
        const int64_t entry_time = header->time - timing->entry_delay;
        const enum ebb_delivery_status status =
            ebb_classify_crossing(kernel, header, index, hop, entry_time, entry_time);
        if (status != EBB_DELIVERED) {
            return status;
        }
    }
    if (link->is_fat_pipe) {
        packet->trailer.departure_time = enter_fat_pipe(&express->links, packet);
    } else if (!try_reserve_buffer(express, index, link->is_on_channel ? link->channel : index,
                                   header->time, header->wire_bytes)) {
        return EBB_DROPPED_BUFFER_FULL;
    } else if (link->is_on_channel) {
        packet->trailer.departure_time = ebb_enqueue_on_channel(&express->links, kernel, index,
                                                                header->time, header->wire_bytes);
    } else {
        packet->trailer.departure_time =
            ebb_enqueue_packet(&express->links.queues[index], header->time, header->wire_bytes,
                               timing->ticks_per_byte);
    }
    if (kernel->is_metered) {
        ebb_charge_link_time(kernel, header, index, hop == 0,
                             ebb_is_last_link(&packet->trailer.route),
                             ebb_get_transmission_time(timing->ticks_per_byte, header->wire_bytes));
    }
    return ebb_sample_link_loss(kernel, header, hop, link->loss_probability) ? EBB_DROPPED_LOSS
                                                                             : EBB_DELIVERED;
}

/* Moves a packet from the queue of the link at its cursor to the far end, where `header.time` is
 * then its true arrival time. Returns false if it is dropped. */
EBB_INLINED bool cross_link(struct ebb_partition *partition, struct packet *packet) {
    const struct ebb_express *express = partition->express;
    struct ebb_packet_trailer *trailer = &packet->trailer;
    const uint32_t link = trailer->route.link;
    const struct ebb_link_timing *timing = &express->links.timings[link];
    if (timing->has_association) {
        /* After a handover the link may belong to another process, so this test comes first. */
        const struct ebb_association association =
            express->kernel->platform->associations[link / 2];
        if (packet->header.send_time < association.start_time ||
            packet->header.time - timing->entry_delay < association.usable_time) {
            drop_packet(partition, *packet, EBB_DROPPED_LINK_DOWN, link);
            return false;
        }
    }
    if (timing->is_simple_fifo) {
        if (!try_reserve_buffer(express, link, link, packet->header.time,
                                packet->header.wire_bytes)) {
            drop_packet(partition, *packet, EBB_DROPPED_BUFFER_FULL, link);
            return false;
        }
        trailer->departure_time =
            ebb_enqueue_packet(&express->links.queues[link], packet->header.time,
                               packet->header.wire_bytes, timing->ticks_per_byte);
    } else {
        struct packet copy = *packet; /* so that `packet` can stay in registers otherwise */
        const enum ebb_delivery_status status = admit_packet(express, &copy);
        if (status != EBB_DELIVERED) {
            drop_packet(partition, copy, status, link);
            return false;
        }
        trailer->departure_time = copy.trailer.departure_time;
    }
    trailer->hop++;
    trailer->previous_link = link;
    trailer->entry_time = packet->header.time;
    packet->header.time = trailer->departure_time + timing->exit_delay;
    ebb_advance_route(&trailer->route);
    return true;
}

/* `timing` is that of the link at `route`. */
static inline unsigned get_route_flags(const struct ebb_route_cursor *route,
                                       const struct ebb_link_timing *timing) {
    return (ebb_is_last_link(route) ? 0U : EBB_PACKET_FORWARDED) |
           (timing->is_sole_downlink ? EBB_PACKET_SOLE_DOWNLINK : 0U);
}

/* Schedules a packet that reaches the link at its cursor, or its receiver, at `header.time`. It is
 * in `current_process`. Returns the event, for the caller to fill in the payload. */
EBB_INLINED struct ebb_event *post_packet(struct ebb_partition *partition, struct packet *packet,
                                          uint32_t current_process) {
    const struct ebb_express *express = partition->express;
    struct ebb_event *header = &packet->header;
    const struct ebb_route_cursor *route = &packet->trailer.route;
    unsigned flags = header->backend_flags & FRAGMENT_FLAGS;
    uint32_t process = 0;
    header->is_in_transit = route->link != EBB_NO_LINK;
    if (header->is_in_transit) {
        const struct ebb_link_timing *timing = &express->links.timings[route->link];
        header->time += timing->entry_delay;
        process = timing->process;
        flags |= get_route_flags(route, timing);
    } else {
        process = ebb_get_host_process(&express->processes,
                                       ebb_get_node_host(express->kernel, header->to));
    }
    header->time = EBB_MIN(header->time, EBB_NEVER);
    header->backend_flags = (uint8_t)flags;
    assert(process == current_process || header->time >= partition->horizon); /* the lookahead */
    struct ebb_event *event = ebb_post_event(partition, process, header);
    struct ebb_packet_trailer *trailer = ebb_get_trailer(event); /* by member, like the header */
    trailer->route.next = route->next;
    trailer->route.link = route->link;
    trailer->route.last_link = route->last_link;
    trailer->hop = packet->trailer.hop;
    trailer->previous_link = packet->trailer.previous_link;
    trailer->entry_time = packet->trailer.entry_time;
    trailer->departure_time = packet->trailer.departure_time;
    return event;
}

/* Returns NULL if the first link drops the packet. `extra_delay` is added on the way. */
EBB_INLINED struct ebb_event *launch_packet(struct ebb_partition *partition, struct packet *packet,
                                            int64_t extra_delay) {
    const struct ebb_express *express = partition->express;
    const uint32_t process = ebb_get_host_process(&express->processes, partition->worker.host);
    const uint32_t link = packet->trailer.route.link;
    if (link != EBB_NO_LINK && express->links.timings[link].process == process &&
        express->links.timings[link].entry_delay == 0 && !cross_link(partition, packet)) {
        return NULL;
    }
    if (link == 2 * partition->worker.host && express->links.timings[link].is_on_channel &&
        packet->trailer.hop == 0) {
        ebb_expect_on_channel(&express->links, &partition->worker, link, packet->header.wire_bytes);
    }
    packet->header.time += extra_delay;
    return post_packet(partition, packet, process);
}

static void *get_discarded_payload(struct ebb_partition *partition, size_t size) {
    EBB_RESERVE(NULL, partition->discarded_payload, size / sizeof(uint64_t) + 1);
    return partition->discarded_payload.items;
}

[[gnu::noinline]] static void *send_fragments(struct ebb_partition *partition, struct packet first,
                                              size_t max_hop_count, int64_t extra_delay) {
    struct ebb_worker *worker = &partition->worker;
    const uint32_t mtu = worker->kernel->mtu;
    const uint32_t total_bytes = first.header.wire_bytes;
    const uint32_t count = (total_bytes - 1) / mtu + 1;
    struct fragmented_message *fragmented =
        ebb_allocate(NULL, 1, sizeof *fragmented + max_hop_count * sizeof(int64_t));
    struct ebb_event header = first.header;
    header.trailer_size = 0;
    fragmented->message = ebb_create_event(&header);
    worker->buffered_bytes += (int64_t)ebb_get_event_size(&header);
    atomic_init(&fragmented->reference_count, count + 1);
    atomic_init(&fragmented->first_drop, NO_DROP);
    ebb_get_current_context(worker)->sequence_number += count - 1;
    bool is_pending = false;
    for (uint32_t i = 0; i < count; i++) {
        if (ebb_get_partition_bytes(partition) > worker->kernel->max_pending_bytes) {
            fragmented->reference_count -= count - i; /* the run fails at the end of this window */
            break;
        }
        struct packet packet = first;
        packet.fragmented = fragmented;
        packet.header.sequence_number += i;
        packet.header.size = sizeof fragmented;
        packet.header.wire_bytes = EBB_MIN(total_bytes - i * mtu, mtu);
        packet.header.backend_flags =
            EBB_PACKET_FRAGMENT | (i + 1 == count ? EBB_PACKET_LAST_FRAGMENT : 0);
        struct ebb_event *event = launch_packet(partition, &packet, extra_delay);
        if (event != NULL) {
            *(struct fragmented_message **)(event + 1) = fragmented;
            is_pending = true;
        }
    }
    void *payload =
        is_pending ? fragmented->message + 1 : get_discarded_payload(partition, header.size);
    release_fragment(worker, fragmented);
    return payload;
}

void *ebb_send_packets(struct ebb_partition *partition, uint32_t host, struct ebb_envelope envelope,
                       int64_t delay) {
    struct ebb_worker *worker = &partition->worker;
    const struct ebb_kernel *kernel = worker->kernel;
    const struct ebb_path *path = ebb_get_path(kernel->platform, worker->host, host);
    if (path->extra_latency < 0) {
        ebb_reject_platform_use(worker, "the platform has no route from", host);
        return get_discarded_payload(partition, envelope.size);
    }
    struct packet packet = {
        .header = ebb_make_message_header(worker, worker->now, envelope, true),
        .trailer.route = ebb_begin_route(kernel->platform, path, worker->host, host),
        .trailer.previous_link = EBB_NO_LINK,
    };
    packet.header.trailer_size = sizeof packet.trailer;
    int64_t extra_delay = EBB_MIN(path->extra_latency + delay, EBB_NEVER);
    if (kernel->message_faults.max_jitter > 0) {
        const struct ebb_event header = packet.header;
        extra_delay += ebb_sample_jitter(kernel, &header);
    }
    if (envelope.wire_bytes > kernel->mtu) {
        return send_fragments(partition, packet, path->link_count + 2, extra_delay);
    }
    struct ebb_event *event = launch_packet(partition, &packet, extra_delay);
    return event != NULL ? event + 1 : get_discarded_payload(partition, envelope.size);
}

/* Whether the link that a packet has just left, and its ends, stayed up while it was on it. */
EBB_INLINED enum ebb_delivery_status classify_previous_link(const struct ebb_express *express,
                                                            const struct packet *packet) {
    const struct ebb_kernel *kernel = express->kernel;
    const struct ebb_packet_trailer *trailer = &packet->trailer;
    if (!express->links.can_fail || trailer->previous_link == EBB_NO_LINK) {
        return EBB_DELIVERED;
    }
    const struct ebb_link_timing *timing = &express->links.timings[trailer->previous_link];
    const int64_t exit_time = trailer->departure_time + timing->exit_delay;
    if (timing->has_association) {
        const int64_t handover_time =
            kernel->platform->associations[trailer->previous_link / 2].start_time;
        if (handover_time > packet->header.send_time && handover_time <= exit_time) {
            return EBB_DROPPED_LINK_DOWN;
        }
    }
    if (!timing->may_have_failed) {
        return EBB_DELIVERED;
    }
    const struct ebb_event header = packet->header; /* so that `packet` can stay in registers */
    return ebb_classify_crossing(kernel, &header, trailer->previous_link, trailer->hop - 1,
                                 trailer->entry_time - timing->entry_delay, exit_time);
}

EBB_INLINED bool survives_previous_link(struct ebb_partition *partition,
                                        const struct packet *packet) {
    const enum ebb_delivery_status status = classify_previous_link(partition->express, packet);
    if (status != EBB_DELIVERED) {
        drop_packet(partition, *packet, status, packet->trailer.previous_link);
    }
    return status == EBB_DELIVERED;
}

/* Returns the message, as an event of its own, if this fragment completes it. */
[[gnu::noinline]] static struct ebb_event *receive_fragment(struct ebb_partition *partition,
                                                            struct packet packet) {
    struct fragmented_message *fragmented = packet.fragmented;
    struct ebb_event *message = NULL;
    if (packet.header.backend_flags & EBB_PACKET_LAST_FRAGMENT) {
        const uint64_t drop = atomic_load(&fragmented->first_drop);
        if (drop == NO_DROP) {
            message = ebb_create_event(fragmented->message);
            memcpy(message + 1, fragmented->message + 1, message->size);
        } else {
            drop_message(partition, fragmented->message, (enum ebb_delivery_status)(drop >> 32 & 7),
                         (uint32_t)drop, packet.header.time);
        }
    }
    release_fragment(&partition->worker, fragmented);
    return message;
}

[[gnu::noinline]] static struct ebb_event *advance_packet(struct ebb_partition *partition,
                                                          struct ebb_event *event,
                                                          int64_t safe_time, int64_t *time) {
    const uint8_t flags = event->backend_flags;
    if (flags & EBB_PACKET_CANCELLED) {
        return NULL;
    }
    struct packet packet = load_packet(event);
    if (!survives_previous_link(partition, &packet)) {
        return NULL;
    }
    if (event->is_in_transit) {
        const uint32_t process =
            partition->express->links.timings[packet.trailer.route.link].process;
        if (!cross_link(partition, &packet)) {
            return NULL;
        }
        if ((flags & (EBB_PACKET_FORWARDED | EBB_PACKET_SOLE_DOWNLINK)) !=
                EBB_PACKET_SOLE_DOWNLINK ||
            packet.header.time >= safe_time) {
            memcpy(post_packet(partition, &packet, process) + 1, event + 1, event->size);
            return NULL;
        }
        if (!survives_previous_link(partition, &packet)) {
            return NULL;
        }
    }
    *time = packet.header.time;
    return packet.fragmented != NULL ? receive_fragment(partition, packet) : event;
}

/* Whether the packet is only to be queued at one link and passed to the next, with no test for
 * failures.
 */
static inline bool is_simple_hop(const struct ebb_express *express, struct ebb_event *event) {
    constexpr uint8_t MASK = EBB_PACKET_FORWARDED | EBB_PACKET_CANCELLED;
    if ((event->backend_flags & MASK) != EBB_PACKET_FORWARDED) {
        return false;
    }
    const struct ebb_packet_trailer *trailer = ebb_get_trailer(event);
    const struct ebb_link_timing *timing = &express->links.timings[trailer->route.link];
    if (express->links.can_fail && trailer->previous_link != EBB_NO_LINK) {
        const struct ebb_link_timing *previous = &express->links.timings[trailer->previous_link];
        if (previous->may_have_failed || previous->has_association) {
            return false;
        }
    }
    return timing->is_simple_fifo && !timing->has_association;
}

/* Most hops are simple. This copies the event and then patches it, without unpacking it into a
 * `struct packet` as advance_packet does. */
static inline void forward_packet(struct ebb_partition *partition, struct ebb_event *event) {
    const struct ebb_link_table *links = &partition->express->links;
    const struct ebb_packet_trailer *trailer = ebb_get_trailer(event);
    const uint32_t link = trailer->route.link;
    const int64_t departure_time = ebb_enqueue_packet(
        &links->queues[link], event->time, event->wire_bytes, links->timings[link].ticks_per_byte);
    struct ebb_route_cursor route = trailer->route;
    ebb_advance_route(&route);
    const struct ebb_link_timing *next = &links->timings[route.link];
    const int64_t time =
        EBB_MIN(departure_time + links->timings[link].exit_delay + next->entry_delay, EBB_NEVER);
    struct ebb_event *copy = ebb_post_copy(partition, next->process, event, time);
    copy->backend_flags =
        (uint8_t)((event->backend_flags & FRAGMENT_FLAGS) | get_route_flags(&route, next));
    struct ebb_packet_trailer *moved =
        (struct ebb_packet_trailer *)((char *)copy + ((const char *)trailer - (const char *)event));
    moved->route.next = route.next;
    moved->route.link = route.link;
    moved->route.last_link = route.last_link;
    moved->hop = trailer->hop + 1;
    moved->previous_link = link;
    moved->entry_time = event->time;
    moved->departure_time = departure_time;
}

struct ebb_event *ebb_handle_packet(struct ebb_partition *partition, struct ebb_event *event,
                                    int64_t safe_time, int64_t *time) {
    if (!is_simple_hop(partition->express, event)) {
        return advance_packet(partition, event, safe_time, time);
    }
    const uint32_t link = ebb_get_trailer(event)->route.link;
    if (try_reserve_buffer(partition->express, link, link, event->time, event->wire_bytes)) {
        forward_packet(partition, event);
    } else {
        drop_packet(partition, load_packet(event), EBB_DROPPED_BUFFER_FULL, link);
    }
    return NULL;
}

enum ebb_delivery_status ebb_classify_packet(const struct ebb_express *express,
                                             struct ebb_event *event) {
    return event->trailer_size == 0
               ? EBB_DELIVERED
               : classify_previous_link(
                     express,
                     &(struct packet){.header = *event, .trailer = *ebb_get_trailer(event)});
}

bool ebb_represents_message(const struct ebb_event *event) {
    constexpr uint8_t MASK = EBB_PACKET_CANCELLED | EBB_PACKET_FRAGMENT | EBB_PACKET_LAST_FRAGMENT;
    const uint8_t flags = event->backend_flags & MASK;
    return ebb_is_message(event) &&
           (flags == 0 || flags == (EBB_PACKET_FRAGMENT | EBB_PACKET_LAST_FRAGMENT));
}

void ebb_discard_packet(struct ebb_partition *partition, const struct ebb_event *event) {
    if ((event->backend_flags & (EBB_PACKET_FRAGMENT | EBB_PACKET_CANCELLED)) ==
        EBB_PACKET_FRAGMENT) {
        release_fragment(&partition->worker, get_fragmented_message(event));
    }
}
