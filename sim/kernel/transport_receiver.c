#include "kernel/transport_receiver.h"

#include "kernel/connection.h"
#include "kernel/send.h"

#include <stdlib.h>
#include <string.h>

static const struct ebb_segment_header *get_header(const struct ebb_event *segment) {
    return (const struct ebb_segment_header *)(segment + 1);
}

/* Appends the next segment in order to its message, and delivers the message if it is complete. */
static void consume_segment(struct ebb_worker *worker, struct ebb_receiver_state *receiver,
                            const struct ebb_event *segment) {
    const struct ebb_segment_header *header = get_header(segment);
    const size_t size = segment->size - sizeof *header;
    struct ebb_message message = {header + 1, header->message_size, segment->from, segment->kind};
    if (size < header->message_size) {
        EBB_RESERVE(NULL, receiver->message, header->message_size);
        memcpy(receiver->message.items + receiver->message.count, header + 1, size);
        receiver->message.count += size;
        message.data = receiver->message.items;
    }
    if (header->is_last) {
        const struct ebb_role *role = &ebb_get_node_group(worker->kernel, segment->to)->role;
        if (role->message != NULL) {
            role->message(&worker->node, &message);
        }
        free(receiver->message.items);
        receiver->message = (typeof(receiver->message)){};
    }
}

/* Returns false for a duplicate. */
static bool buffer_segment(struct ebb_receiver_state *receiver, const struct ebb_event *segment) {
    const uint64_t index = get_header(segment)->sequence - receiver->next_expected;
    if (index >= EBB_MAX_WINDOW_SEGMENTS) {
        return false;
    }
    while (receiver->reorder_buffer.count <= index) {
        EBB_RING_PUSH(receiver->reorder_buffer, NULL);
    }
    struct ebb_event **slot = &EBB_RING_AT(receiver->reorder_buffer, index);
    if (*slot != NULL) {
        return false;
    }
    *slot = ebb_copy(NULL, segment, sizeof *segment + segment->size);
    return true;
}

static void send_ack(struct ebb_worker *worker, const struct ebb_connection *connection,
                     const struct ebb_event *segment, uint64_t next_expected) {
    struct ebb_segment_header *ack =
        ebb_emit_message(worker,
                         (struct ebb_envelope){.to = connection->peer,
                                               .size = sizeof *ack,
                                               .wire_bytes = EBB_TRANSPORT_HEADER_BYTES,
                                               .type = EBB_EVENT_ACK},
                         0);
    *ack = *get_header(segment);
    ack->receiver_id = connection->id;
    ack->next_expected = next_expected;
}

void ebb_handle_segment(struct ebb_worker *worker, const struct ebb_event *event) {
    const struct ebb_segment_header *header = get_header(event);
    struct ebb_connection *connection = ebb_open_connection(worker, event->from);
    struct ebb_receiver_state *receiver = &connection->receiver;
    if (header->stream_id < receiver->stream_id) {
        return;
    }
    if (header->receiver_id != 0 && header->receiver_id != connection->id) {
        send_ack(worker, connection, event, 0); /* the new ID makes the sender restart its stream */
        return;
    }
    if (header->stream_id > receiver->stream_id) {
        ebb_clear_receiver_state(receiver);
        receiver->stream_id = header->stream_id;
    }
    if (header->sequence == receiver->next_expected && receiver->reorder_buffer.count == 0) {
        connection->progress++;
        send_ack(worker, connection, event, ++receiver->next_expected);
        consume_segment(worker, receiver, event);
        return;
    }
    connection->progress += buffer_segment(receiver, event);
    size_t ready_count = 0;
    while (ready_count < receiver->reorder_buffer.count &&
           EBB_RING_AT(receiver->reorder_buffer, ready_count) != NULL) {
        ready_count++;
    }
    receiver->next_expected += ready_count;
    send_ack(worker, connection, event, receiver->next_expected);
    for (; ready_count > 0; ready_count--) {
        struct ebb_event *segment = EBB_RING_AT(receiver->reorder_buffer, 0);
        EBB_RING_POP(receiver->reorder_buffer);
        consume_segment(worker, receiver, segment);
        free(segment);
    }
}
