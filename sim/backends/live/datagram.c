#include "backends/live/datagram.h"

#include "kernel/connection.h"

#include <stdlib.h>
#include <string.h>

/* A datagram that this many later ones have overtaken is rejected like a replay. */
constexpr uint64_t REPLAY_WINDOW = 64;

static uint32_t get_fragment_size(const struct ebb_datagram_header *header) {
    return EBB_MIN(ebb_get_body_size(header->size, header->wire_bytes) - header->offset,
                   EBB_MAX_FRAGMENT_BYTES);
}

/* The part of the fragment that is not padding. */
static uint32_t get_fragment_payload_size(const struct ebb_datagram_header *header) {
    return EBB_MIN(header->size - EBB_MIN(header->offset, header->size), EBB_MAX_FRAGMENT_BYTES);
}

size_t ebb_encode_datagram(const struct ebb_run_key *key, uint32_t stream, uint64_t counter,
                           const struct ebb_event *message, uint32_t offset,
                           unsigned char datagram[static EBB_MAX_DATAGRAM_BYTES]) {
    const struct ebb_datagram_header header = {
        .stream = stream,
        .counter = counter,
        .send_time = message->send_time,
        .delay = message->time - message->send_time,
        .from = message->from,
        .to = message->to,
        .sequence_number = message->sequence_number,
        .wire_bytes = message->wire_bytes,
        .size = message->size,
        .offset = offset,
        .kind = message->kind,
        .type = message->type,
        .status = message->status,
    };
    const size_t payload_size = get_fragment_payload_size(&header);
    const size_t size = sizeof header + get_fragment_size(&header);
    memcpy(datagram, &header, sizeof header);
    if (payload_size > 0) {
        memcpy(datagram + sizeof header, (const char *)(message + 1) + offset, payload_size);
    }
    memset(datagram + sizeof header + payload_size, 0, size - sizeof header - payload_size);
    ebb_seal_bytes(key, stream, counter, datagram + EBB_NONCE_BYTES, size - EBB_NONCE_BYTES);
    return size + EBB_TAG_BYTES;
}

/* Returns false if the counter has been seen, or is too old to tell. */
static bool admit_counter(struct ebb_datagram_source *source, uint64_t counter) {
    if (counter >= source->next_counter) {
        const uint64_t gap = counter - source->next_counter;
        source->received_mask = gap < REPLAY_WINDOW - 1 ? source->received_mask << (gap + 1) : 0;
        source->next_counter = counter + 1;
    }
    const uint64_t age = source->next_counter - 1 - counter;
    if (age >= REPLAY_WINDOW || (source->received_mask >> age & 1) != 0) {
        return false;
    }
    source->received_mask |= UINT64_C(1) << age;
    return true;
}

static bool has_valid_addresses(const struct ebb_live_config *config, uint32_t endpoint,
                                const struct ebb_datagram_header *header) {
    const struct ebb_kernel *kernel = config->kernel;
    return ebb_is_node_address(kernel, header->from) && ebb_is_node_address(kernel, header->to) &&
           ebb_get_node_group(kernel, header->from)->owner ==
               ebb_get_node_group(kernel, header->to)->owner &&
           ebb_get_host_endpoint(config, ebb_get_node_host(kernel, header->to)) == endpoint &&
           ebb_get_host_worker(config, ebb_get_node_host(kernel, header->from)) ==
               ebb_get_stream_worker(header->stream);
}

static bool has_valid_fields(const struct ebb_datagram_header *header, size_t fragment_size) {
    const uint32_t body_size = ebb_get_body_size(header->size, header->wire_bytes);
    return header->type <= EBB_EVENT_ACK && header->status < EBB_DELIVERY_STATUS_COUNT &&
           (header->type == EBB_EVENT_MESSAGE ||
            header->size >= sizeof(struct ebb_segment_header)) &&
           header->send_time >= 0 && header->send_time <= EBB_NEVER && header->delay >= 0 &&
           header->delay <= EBB_NEVER && body_size <= EBB_MAX_LIVE_MESSAGE_BYTES &&
           header->offset % EBB_MAX_FRAGMENT_BYTES == 0 && header->offset < EBB_MAX(body_size, 1) &&
           fragment_size == get_fragment_size(header);
}

static struct ebb_event *create_message(const struct ebb_datagram_header *header) {
    return ebb_create_event(
        &(struct ebb_event){.time = header->send_time + header->delay,
                            .to = header->to,
                            .sequence_number = header->sequence_number,
                            .send_time = header->send_time,
                            .from = header->from,
                            .wire_bytes = header->wire_bytes,
                            .size = header->size,
                            .kind = header->kind,
                            .type = (enum ebb_event_class)header->type,
                            .status = (enum ebb_delivery_status)header->status});
}

static void copy_fragment(struct ebb_event *message, const struct ebb_datagram_header *header,
                          const unsigned char *fragment) {
    const size_t size = get_fragment_payload_size(header);
    if (size > 0) {
        memcpy((char *)(message + 1) + header->offset, fragment, size);
    }
}

/* A worker sends the fragments of a message consecutively, so a fragment of another message means
 * that the incomplete one has been lost. */
static struct ebb_event *reassemble_message(struct ebb_datagram_source *source,
                                            const struct ebb_datagram_header *header,
                                            const unsigned char *fragment) {
    struct ebb_event *message = source->incomplete_message;
    if (message == NULL || message->from != header->from ||
        message->sequence_number != header->sequence_number || message->size != header->size) {
        free(message);
        message = source->incomplete_message = create_message(header);
        source->received_bytes = 0;
    }
    copy_fragment(message, header, fragment);
    source->received_bytes += get_fragment_size(header);
    if (source->received_bytes < ebb_get_body_size(message->size, message->wire_bytes)) {
        return NULL;
    }
    source->incomplete_message = NULL;
    return message;
}

bool ebb_decode_datagram(const struct ebb_live_config *config, uint32_t endpoint,
                         struct ebb_datagram_source *sources, unsigned char *datagram, size_t size,
                         struct ebb_event **message) {
    struct ebb_datagram_header header = {};
    if (size < sizeof header + EBB_TAG_BYTES || size > EBB_MAX_DATAGRAM_BYTES) {
        return false;
    }
    memcpy(&header, datagram, EBB_NONCE_BYTES);
    const uint32_t sender = ebb_get_stream_worker(header.stream);
    if (sender >= config->process_count ||
        header.stream != ebb_make_stream(EBB_STREAM_DATAGRAMS, endpoint, sender) ||
        !ebb_unseal_bytes(&config->key, header.stream, header.counter, datagram + EBB_NONCE_BYTES,
                          size - EBB_NONCE_BYTES - EBB_TAG_BYTES)) {
        return false;
    }
    memcpy(&header, datagram, sizeof header);
    if (!has_valid_fields(&header, size - sizeof header - EBB_TAG_BYTES) ||
        !has_valid_addresses(config, endpoint, &header) ||
        !admit_counter(&sources[sender], header.counter)) {
        return false;
    }
    if (ebb_get_body_size(header.size, header.wire_bytes) > EBB_MAX_FRAGMENT_BYTES) {
        *message = reassemble_message(&sources[sender], &header, datagram + sizeof header);
    } else {
        *message = create_message(&header);
        copy_fragment(*message, &header, datagram + sizeof header);
    }
    return true;
}
