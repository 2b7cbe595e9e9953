/* Storing and forwarding packets. A packet is one event for each link that it enters, except that
 * it enters its sender's own link at once, and a last event for its arrival if that is not
 * imminent. */
#ifndef EBB_BACKENDS_EXPRESS_PACKET_H
#define EBB_BACKENDS_EXPRESS_PACKET_H

#include "backends/express/partition.h"
#include "platform/routes.h"

/* In an event's `backend_flags`. */
enum ebb_packet_flag : uint8_t {
    EBB_PACKET_FORWARDED = 1 << 0,     /* further links follow the one that it is about to enter */
    EBB_PACKET_SOLE_DOWNLINK = 1 << 1, /* that link has `is_sole_downlink` */
    EBB_PACKET_FRAGMENT = 1 << 2,      /* its payload points to the message that it is a part of */
    EBB_PACKET_LAST_FRAGMENT = 1 << 3,
    EBB_PACKET_CANCELLED = 1 << 4, /* a copy at another time has replaced it */
};

struct ebb_packet_trailer {
    struct ebb_route_cursor route; /* at the link that it is about to enter */
    uint32_t hop;                  /* the number of links that it has entered */
    /* The link that it is on, with the times at which it entered and left that link's queue */
    uint32_t previous_link;
    int64_t entry_time;
    int64_t departure_time;
};

static inline struct ebb_packet_trailer *ebb_get_trailer(struct ebb_event *packet) {
    return (struct ebb_packet_trailer *)((char *)packet + ebb_get_padded_event_size(packet->size));
}

static inline uint32_t ebb_get_event_process(const struct ebb_express *express,
                                             struct ebb_event *event) {
    return event->trailer_size > 0 && event->is_in_transit
               ? express->links.timings[ebb_get_trailer(event)->route.link].process
               : ebb_get_host_process(&express->processes,
                                      ebb_get_node_host(express->kernel, event->to));
}

/* Sends a message to another host with an extra `delay`, and returns its payload to fill in. */
void *ebb_send_packets(struct ebb_partition *partition, uint32_t host, struct ebb_envelope envelope,
                       int64_t delay);

/* Handles an event that has a trailer. Returns the message to dispatch at `*time`, or NULL. The
 * packet's process has no other event before `safe_time`. The caller releases both events. */
struct ebb_event *ebb_handle_packet(struct ebb_partition *partition, struct ebb_event *event,
                                    int64_t safe_time, int64_t *time);

/* Whether a pending event is a whole message, or the last fragment of one. */
bool ebb_represents_message(const struct ebb_event *event);

/* EBB_DELIVERED, unless the packet is on a link that has had an outage since it entered. */
enum ebb_delivery_status ebb_classify_packet(const struct ebb_express *express,
                                             struct ebb_event *event);

/* Frees what a pending event refers to, at the end of the run. */
void ebb_discard_packet(struct ebb_partition *partition, const struct ebb_event *event);

#endif
