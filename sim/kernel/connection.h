/* The state and wire format of the reliable transport. Two nodes have one connection in each
 * direction, which needs no handshake. Each segment is acknowledged selectively and cumulatively.
 */
#ifndef EBB_KERNEL_CONNECTION_H
#define EBB_KERNEL_CONNECTION_H

#include "kernel/kernel.h"

/* Charged for each segment and acknowledgement: the TCP and IPv4 headers. */
constexpr uint32_t EBB_TRANSPORT_HEADER_BYTES = 40;
constexpr uint32_t EBB_MAX_WINDOW_SEGMENTS = 4096;

/* Starts the payload of a segment, and is the payload of its acknowledgement. */
struct ebb_segment_header {
    uint64_t sequence;
    uint64_t transmission; /* counts the segments sent, retransmissions included */
    int64_t send_time;
    uint32_t stream_id; /* grows when the sender abandons or loses its state */
    uint32_t
        receiver_id; /* changes when the receiver loses its state; 0 until the sender knows it */
    union {
        struct {
            uint32_t message_size;
            bool is_last; /* of its message */
        };
        uint64_t next_expected; /* in an acknowledgement: all earlier segments have arrived */
    };
};

struct ebb_outgoing_message {
    uint32_t size;
    uint32_t encoded_size;
    uint32_t segment_count;
    uint8_t kind;
    alignas(8) char data[];
};

enum ebb_segment_state : uint8_t {
    EBB_SEGMENT_IN_FLIGHT,
    EBB_SEGMENT_LOST,
    EBB_SEGMENT_ACKED,
};

struct ebb_sent_segment {
    const struct ebb_outgoing_message *message;
    uint64_t transmission; /* its latest */
    uint32_t index;        /* within the message */
    enum ebb_segment_state state;
};

struct ebb_transmission {
    uint64_t sequence;
    int64_t time;
};

/* Round-trip time and congestion window. Windows are in segments, and times in ticks. */
struct ebb_congestion_state {
    double window;
    double slow_start_threshold;
    uint64_t recovery_end; /* losses of earlier transmissions belong to the last congestion event */
    uint64_t round_end;    /* the transmission whose acknowledgement starts the next round trip */
    int64_t base_rtt;      /* without queueing */
    int64_t round_min_rtt;
    int64_t previous_round_min_rtt;
    int64_t smoothed_rtt; /* 0 before the first sample */
    int64_t rtt_variation;
    int64_t release_time; /* pacing allows no segment earlier */
};

struct ebb_sender_state {
    uint32_t stream_id;
    uint32_t receiver_id;
    EBB_RING(struct ebb_outgoing_message *) messages; /* until they are acknowledged entirely */
    size_t next_message;                              /* holds the first unsent segment */
    uint32_t next_segment;
    uint64_t first_sequence; /* that of `segments[0]`, which is not acknowledged */
    EBB_RING(struct ebb_sent_segment) segments;
    uint64_t first_transmission;
    EBB_RING(struct ebb_transmission) transmissions; /* not yet examined for loss */
    EBB_RING(uint64_t) lost_sequences;
    size_t in_flight_count;
    struct ebb_congestion_state congestion;
    bool is_paced;          /* segments wait for `release_time` */
    unsigned timeout_count; /* since the last acknowledgement */
    int64_t deadline;       /* of the retransmission timer */
    int64_t timer_time;     /* one more than the time of the earliest pending timer event, or 0 */
};

struct ebb_receiver_state {
    uint32_t stream_id;
    uint64_t next_expected;
    EBB_RING(struct ebb_event *) reorder_buffer; /* from `next_expected` on; NULL for a gap */
    EBB_VECTOR(char) message;                    /* being reassembled */
};

/* A node's transport state for one peer. */
struct ebb_connection {
    uint32_t peer;
    uint32_t id; /* unique on its host; the `receiver_id` of its acknowledgements */
    uint64_t progress;
    struct ebb_sender_state sender;
    struct ebb_receiver_state receiver;
};

/* The connection of the node at `address`, which is on the worker's host, or NULL. */
struct ebb_connection *ebb_find_connection(const struct ebb_worker *worker, uint32_t address,
                                           uint32_t peer);

/* The connection of the worker's node, which is created if there is none. */
struct ebb_connection *ebb_open_connection(struct ebb_worker *worker, uint32_t peer);

/* A number that is greater than all earlier ones on the worker's host. */
uint32_t ebb_allocate_connection_id(const struct ebb_worker *worker);

void ebb_free_outgoing_message(struct ebb_worker *worker, struct ebb_outgoing_message *message);
void ebb_clear_receiver_state(struct ebb_receiver_state *receiver);

/* Frees all connections of the worker's host. */
void ebb_destroy_connections(struct ebb_worker *worker);

#endif
