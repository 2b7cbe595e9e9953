/* Loss detection follows QUIC (RFC 9002): a transmission is lost once a sufficiently later one is
 * acknowledged, and a timeout only sends a probe. A timer's tag is the peer's address. */
#include "kernel/transport_sender.h"

#include "kernel/congestion.h"
#include "kernel/send.h"

#include <stdlib.h>
#include <string.h>

constexpr uint64_t REORDERING_THRESHOLD = 3;
constexpr unsigned PERSISTENT_CONGESTION_TIMEOUTS = 3;
constexpr unsigned MAX_TIMEOUTS = 15;

static uint64_t get_next_transmission(const struct ebb_sender_state *sender) {
    return sender->first_transmission + sender->transmissions.count;
}

/* NULL if the sequence number is outside the window. */
static struct ebb_sent_segment *find_segment(const struct ebb_sender_state *sender,
                                             uint64_t sequence) {
    const uint64_t index = sequence - sender->first_sequence;
    return index < sender->segments.count ? &EBB_RING_AT(sender->segments, index) : NULL;
}

/* Keeps the queued messages, and starts to send them again from their beginning. */
static void restart_stream(const struct ebb_worker *worker, struct ebb_sender_state *sender) {
    sender->stream_id = ebb_allocate_connection_id(worker);
    sender->receiver_id = 0;
    sender->next_message = sender->next_segment = 0;
    sender->first_sequence = sender->first_transmission = 0;
    sender->segments.count = sender->transmissions.count = sender->lost_sequences.count = 0;
    sender->in_flight_count = 0;
    sender->timeout_count = 0;
    sender->congestion = ebb_make_congestion_state();
}

/* Timer events cannot be cancelled, so a later one is scheduled only when the pending one fires. */
static void ensure_timer(struct ebb_worker *worker, struct ebb_connection *connection,
                         int64_t time) {
    struct ebb_sender_state *sender = &connection->sender;
    if (sender->timer_time == 0 || time + 1 < sender->timer_time) {
        sender->timer_time = time + 1;
        worker->kernel->backend.schedule_timer(worker, time, EBB_EVENT_TRANSPORT_TIMER,
                                               worker->node.address, connection->peer);
    }
}

/* A backed-off timeout is scaled by a hash in [0.75, 1.25). Otherwise senders that started together
 * would overflow the same buffer together at every retransmission. */
static void restart_timeout(const struct ebb_worker *worker, struct ebb_sender_state *sender) {
    int64_t timeout = ebb_get_retransmission_timeout(&sender->congestion, sender->timeout_count);
    if (sender->timeout_count > 0) {
        const uint64_t hash =
            ebb_mix(ebb_mix((uint64_t)worker->now + sender->stream_id) + worker->node.address);
        timeout = ebb_round_ticks((double)timeout * (0.75 + 0x1p-33 * (double)(hash >> 32)));
    }
    sender->deadline = EBB_MIN(worker->now + timeout, EBB_NEVER - 1);
}

/* Segments fill the MTU in encoded bytes, and carry equal parts of the data. */
static void transmit_segment(struct ebb_worker *worker, struct ebb_connection *connection,
                             uint64_t sequence) {
    struct ebb_sender_state *sender = &connection->sender;
    struct ebb_sent_segment *segment = find_segment(sender, sequence);
    const struct ebb_outgoing_message *message = segment->message;
    const uint64_t start = (uint64_t)message->size * segment->index / message->segment_count;
    const uint64_t end = (uint64_t)message->size * (segment->index + 1) / message->segment_count;
    const uint32_t max_bytes = worker->kernel->mtu - EBB_TRANSPORT_HEADER_BYTES;
    const uint32_t encoded = EBB_MIN(message->encoded_size - segment->index * max_bytes, max_bytes);
    ebb_pace_segment(&sender->congestion, worker->now, (double)encoded / max_bytes);
    sender->in_flight_count += segment->state != EBB_SEGMENT_IN_FLIGHT;
    segment->state = EBB_SEGMENT_IN_FLIGHT;
    segment->transmission = get_next_transmission(sender);
    EBB_RING_PUSH(sender->transmissions, (struct ebb_transmission){sequence, worker->now});
    struct ebb_segment_header *header =
        ebb_emit_message(worker,
                         (struct ebb_envelope){.to = connection->peer,
                                               .size = (uint32_t)(sizeof *header + end - start),
                                               .wire_bytes = EBB_TRANSPORT_HEADER_BYTES + encoded,
                                               .kind = message->kind,
                                               .type = EBB_EVENT_SEGMENT},
                         0);
    *header = (struct ebb_segment_header){
        .sequence = sequence,
        .transmission = segment->transmission,
        .send_time = worker->now,
        .stream_id = sender->stream_id,
        .receiver_id = sender->receiver_id,
        .message_size = message->size,
        .is_last = segment->index + 1 == message->segment_count,
    };
    memcpy(header + 1, message->data + start, end - start);
}

static void transmit_new_segment(struct ebb_worker *worker, struct ebb_connection *connection) {
    struct ebb_sender_state *sender = &connection->sender;
    const struct ebb_outgoing_message *message =
        EBB_RING_AT(sender->messages, sender->next_message);
    if (sender->segments.count == 0) {
        restart_timeout(worker, sender);
    }
    EBB_RING_PUSH(sender->segments, (struct ebb_sent_segment){.message = message,
                                                              .index = sender->next_segment,
                                                              .state = EBB_SEGMENT_LOST});
    if (++sender->next_segment == message->segment_count) {
        sender->next_message++;
        sender->next_segment = 0;
    }
    transmit_segment(worker, connection, sender->first_sequence + sender->segments.count - 1);
}

static bool is_window_full(const struct ebb_sender_state *sender) {
    return (double)sender->in_flight_count + 1 > sender->congestion.window;
}

static bool may_transmit(const struct ebb_sender_state *sender, int64_t now) {
    return !is_window_full(sender) && now >= sender->congestion.release_time;
}

/* Sends lost segments, then new ones, as far as the congestion window and pacing allow. */
static void fill_window(struct ebb_worker *worker, struct ebb_connection *connection) {
    struct ebb_sender_state *sender = &connection->sender;
    while (may_transmit(sender, worker->now) && sender->lost_sequences.count > 0) {
        const uint64_t sequence = EBB_RING_AT(sender->lost_sequences, 0);
        const struct ebb_sent_segment *segment = find_segment(sender, sequence);
        EBB_RING_POP(sender->lost_sequences);
        if (segment != NULL && segment->state == EBB_SEGMENT_LOST) {
            worker->retransmission_count++;
            transmit_segment(worker, connection, sequence);
        }
    }
    while (may_transmit(sender, worker->now) && sender->next_message < sender->messages.count &&
           sender->segments.count < EBB_MAX_WINDOW_SEGMENTS) {
        transmit_new_segment(worker, connection);
    }
    const bool has_backlog =
        sender->lost_sequences.count > 0 || sender->next_message < sender->messages.count;
    sender->is_paced =
        has_backlog && !is_window_full(sender) && worker->now < sender->congestion.release_time;
    if (sender->is_paced) {
        ensure_timer(worker, connection, sender->congestion.release_time);
    }
    if (sender->segments.count > 0) {
        ensure_timer(worker, connection, sender->deadline);
    }
}

void *ebb_queue_reliable_message(struct ebb_worker *worker, uint32_t to, uint8_t kind,
                                 uint32_t size, uint32_t encoded_size) {
    struct ebb_connection *connection = ebb_open_connection(worker, to);
    if (connection->sender.stream_id == 0) {
        restart_stream(worker, &connection->sender);
    }
    const uint64_t max_bytes = worker->kernel->mtu - EBB_TRANSPORT_HEADER_BYTES;
    struct ebb_outgoing_message *message = ebb_allocate(NULL, 1, sizeof *message + size);
    *message = (struct ebb_outgoing_message){
        .size = size,
        .encoded_size = encoded_size,
        .segment_count = (uint32_t)EBB_MAX((encoded_size + max_bytes - 1) / max_bytes, 1),
        .kind = kind,
    };
    worker->buffered_bytes += (int64_t)(sizeof *message + size);
    EBB_RING_PUSH(connection->sender.messages, message);
    ensure_timer(worker, connection, worker->now); /* the data is not filled in yet */
    return message->data;
}

static void acknowledge_segment(struct ebb_connection *connection, struct ebb_sent_segment *segment,
                                bool may_grow_window) {
    if (segment != NULL && segment->state != EBB_SEGMENT_ACKED) {
        connection->sender.in_flight_count -= segment->state == EBB_SEGMENT_IN_FLIGHT;
        segment->state = EBB_SEGMENT_ACKED;
        connection->progress++;
        if (may_grow_window) {
            ebb_grow_window(&connection->sender.congestion, segment->transmission);
        }
    }
}

static void slide_window(struct ebb_worker *worker, struct ebb_sender_state *sender) {
    while (sender->segments.count > 0 &&
           EBB_RING_AT(sender->segments, 0).state == EBB_SEGMENT_ACKED) {
        struct ebb_outgoing_message *message = EBB_RING_AT(sender->messages, 0);
        if (EBB_RING_AT(sender->segments, 0).index + 1 == message->segment_count) {
            ebb_free_outgoing_message(worker, message);
            EBB_RING_POP(sender->messages);
            sender->next_message--;
        }
        EBB_RING_POP(sender->segments);
        sender->first_sequence++;
    }
}

static void detect_losses(struct ebb_sender_state *sender, uint64_t acked_transmission, int64_t now,
                          int64_t rtt) {
    const int64_t max_age = EBB_MAX(sender->congestion.smoothed_rtt, rtt) / 8 * 9;
    while (sender->transmissions.count > 0 && sender->first_transmission <= acked_transmission) {
        const struct ebb_transmission transmission = EBB_RING_AT(sender->transmissions, 0);
        struct ebb_sent_segment *segment = find_segment(sender, transmission.sequence);
        if (segment != NULL && segment->state == EBB_SEGMENT_IN_FLIGHT &&
            segment->transmission == sender->first_transmission) {
            if (acked_transmission - sender->first_transmission < REORDERING_THRESHOLD &&
                now - transmission.time <= max_age) {
                return;
            }
            segment->state = EBB_SEGMENT_LOST;
            sender->in_flight_count--;
            EBB_RING_PUSH(sender->lost_sequences, transmission.sequence);
            ebb_handle_segment_loss(&sender->congestion, segment->transmission,
                                    get_next_transmission(sender));
        }
        EBB_RING_POP(sender->transmissions);
        sender->first_transmission++;
    }
}

void ebb_handle_ack(struct ebb_worker *worker, const struct ebb_event *event) {
    const struct ebb_segment_header *ack = (const struct ebb_segment_header *)(event + 1);
    struct ebb_connection *connection = ebb_find_connection(worker, event->to, event->from);
    if (connection == NULL || ack->stream_id != connection->sender.stream_id ||
        ack->receiver_id < connection->sender.receiver_id) {
        return;
    }
    struct ebb_sender_state *sender = &connection->sender;
    if (sender->receiver_id != 0 && ack->receiver_id != sender->receiver_id) {
        restart_stream(worker, sender); /* the receiver has lost its state */
        fill_window(worker, connection);
        return;
    }
    sender->receiver_id = ack->receiver_id;
    const int64_t rtt = EBB_MAX(worker->now - ack->send_time, 1);
    const bool was_window_full = is_window_full(sender) || sender->is_paced;
    ebb_add_rtt_sample(&sender->congestion, rtt, ack->transmission, get_next_transmission(sender));
    acknowledge_segment(connection, find_segment(sender, ack->sequence), was_window_full);
    for (uint64_t sequence = sender->first_sequence; sequence < ack->next_expected; sequence++) {
        acknowledge_segment(connection, find_segment(sender, sequence), was_window_full);
    }
    slide_window(worker, sender);
    detect_losses(sender, ack->transmission, worker->now, rtt);
    sender->timeout_count = 0;
    restart_timeout(worker, sender);
    fill_window(worker, connection);
}

/* The callbacks may queue new messages, which go into a new stream. */
static void fail_messages(struct ebb_worker *worker, struct ebb_connection *connection) {
    struct ebb_sender_state *sender = &connection->sender;
    const struct ebb_role *role = &ebb_get_node_group(worker->kernel, worker->node.address)->role;
    typeof(sender->messages) failed = sender->messages;
    sender->messages = (typeof(sender->messages)){};
    restart_stream(worker, sender);
    for (size_t i = 0; i < failed.count; i++) {
        struct ebb_outgoing_message *message = EBB_RING_AT(failed, i);
        if (role->send_failed != NULL) {
            role->send_failed(&worker->node, connection->peer,
                              &(const struct ebb_message){message->data, message->size,
                                                          worker->node.address, message->kind});
        }
        ebb_free_outgoing_message(worker, message);
    }
    free(failed.items);
}

void ebb_handle_transport_timer(struct ebb_worker *worker, uint64_t tag) {
    struct ebb_connection *connection = ebb_open_connection(worker, (uint32_t)tag);
    struct ebb_sender_state *sender = &connection->sender;
    if (sender->timer_time == 0 || worker->now + 1 < sender->timer_time) {
        return; /* an earlier timer has replaced this one */
    }
    sender->timer_time = 0;
    if (sender->segments.count > 0 && worker->now >= sender->deadline) {
        if (sender->timeout_count++ == MAX_TIMEOUTS) {
            fail_messages(worker, connection);
            return;
        }
        if (sender->timeout_count == PERSISTENT_CONGESTION_TIMEOUTS) {
            ebb_collapse_window(&sender->congestion);
        }
        worker->retransmission_count++;
        transmit_segment(worker, connection, sender->first_sequence);
        restart_timeout(worker, sender);
    }
    fill_window(worker, connection);
}
