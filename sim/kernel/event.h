/* Events and their total order. */
#ifndef EBB_KERNEL_EVENT_H
#define EBB_KERNEL_EVENT_H

#include "platform/ticks.h"

#include <ebbsim/random.h>

enum ebb_event_class : uint8_t {
    EBB_EVENT_MESSAGE,
    EBB_EVENT_SEGMENT, /* of the reliable transport, like the next two */
    EBB_EVENT_ACK,
    EBB_EVENT_TRANSPORT_TIMER,
    EBB_EVENT_TIMER,
    EBB_EVENT_COMPUTATION_DONE,
    EBB_EVENT_BOOT, /* the host starts or restarts */
};

enum ebb_delivery_status : uint8_t {
    EBB_DELIVERED,
    EBB_DROPPED_BUFFER_FULL,
    EBB_DROPPED_LOSS,
    EBB_DROPPED_PARTITION,
    EBB_DROPPED_LINK_DOWN,
    EBB_DROPPED_SENDER_CRASHED,
    EBB_DROPPED_FORWARDER_DOWN,
    EBB_DROPPED_RECEIVER_DOWN,
};

constexpr size_t EBB_DELIVERY_STATUS_COUNT = EBB_DROPPED_RECEIVER_DOWN + 1;

/* In memory, this header is followed by a message's payload, and then by a back end's trailer. */
struct ebb_event {
    int64_t time;
    uint32_t to;              /* a node's address */
    uint32_t sequence_number; /* counts the events that the originating node has scheduled */
    union {
        struct { /* of a message */
            int64_t send_time;
            uint32_t from;
            uint32_t wire_bytes; /* what it occupies on a link */
        };
        struct { /* of any other event */
            uint64_t tag;
            uint32_t incarnation; /* of the host when the event was scheduled */
        };
    };
    uint32_t size; /* of the payload */
    uint8_t trailer_size;
    uint8_t backend_flags;
    uint8_t kind;
    enum ebb_event_class type : 3;
    enum ebb_delivery_status status : 3;
    bool is_in_transit : 1;     /* the message has yet to cross a link */
    bool is_heap_allocated : 1; /* ebb_release_event frees it */
};

static_assert(sizeof(struct ebb_event) == 40);

static inline bool ebb_is_message(const struct ebb_event *event) {
    return event->type <= EBB_EVENT_ACK;
}

/* The bytes of a header and its payload, padded to 8. */
static inline size_t ebb_get_padded_event_size(size_t payload_size) {
    return sizeof(struct ebb_event) + ((payload_size + 7) & ~(size_t)7);
}

static inline size_t ebb_get_event_size(const struct ebb_event *event) {
    return ebb_get_padded_event_size(event->size) + event->trailer_size;
}

constexpr unsigned EBB_RANK_NOT_BOOT_BIT = 63;
constexpr unsigned EBB_RANK_IN_TRANSIT_BIT = 62;

/* Breaks ties between simultaneous events: a boot comes first and messages in transit last. Within
 * each class the order is a hash of origin and time, so that no node is favoured. */
static inline uint64_t ebb_get_event_rank(const struct ebb_event *event) {
    const uint32_t origin = ebb_is_message(event) ? event->from : event->to;
    return (uint64_t)(event->type != EBB_EVENT_BOOT) << EBB_RANK_NOT_BOOT_BIT |
           (uint64_t)event->is_in_transit << EBB_RANK_IN_TRANSIT_BIT |
           ebb_mix((uint64_t)event->time * UINT64_C(0x9e3779b97f4a7c15) + origin) >> 2;
}

/* Orders by time, then rank, then sequence number, which may wrap around. */
static inline bool ebb_is_event_before(const struct ebb_event *a, const struct ebb_event *b) {
    if (a->time != b->time) {
        return a->time < b->time;
    }
    const uint64_t rank_a = ebb_get_event_rank(a);
    const uint64_t rank_b = ebb_get_event_rank(b);
    return rank_a != rank_b ? rank_a < rank_b
                            : (int32_t)(a->sequence_number - b->sequence_number) < 0;
}

/* Stores a header that is not heap-allocated. It assigns each member, because a struct assignment
 * goes through the stack, where loading what was just stored in smaller parts stalls the CPU. */
EBB_INLINED void ebb_store_event_header(struct ebb_event *event, struct ebb_event header) {
    event->time = header.time;
    event->to = header.to;
    event->sequence_number = header.sequence_number;
    event->send_time = header.send_time;
    event->from = header.from;
    event->wire_bytes = header.wire_bytes;
    event->size = header.size;
    event->trailer_size = header.trailer_size;
    event->backend_flags = header.backend_flags;
    event->kind = header.kind;
    event->type = header.type;
    event->status = header.status;
    event->is_in_transit = header.is_in_transit;
    event->is_heap_allocated = false;
}

/* A heap-allocated copy of `header`, with an uninitialized payload and trailer. */
[[gnu::returns_nonnull]] struct ebb_event *ebb_create_event(const struct ebb_event *header);

/* Frees the event if it is heap-allocated. */
void ebb_release_event(struct ebb_event *event);

#endif
