/* The format of the datagrams between hosts, without I/O. A datagram is a cleartext nonce, a sealed
 * header and body, and a tag. The body is the message's payload, padded with zeros to the size that
 * the message is charged for; a long one is split over several datagrams. */
#ifndef EBB_BACKENDS_LIVE_DATAGRAM_H
#define EBB_BACKENDS_LIVE_DATAGRAM_H

#include "backends/live/config.h"

constexpr uint32_t EBB_MAX_FRAGMENT_BYTES = 60'000;
constexpr uint32_t EBB_MAX_LIVE_MESSAGE_BYTES = 64'000'000;

struct [[gnu::packed]] ebb_datagram_header {
    uint32_t stream;
    uint64_t counter;
    /* Sealed from here on */
    int64_t send_time;
    int64_t delay; /* emulated, and added to the time of reception */
    uint32_t from;
    uint32_t to;
    uint32_t sequence_number;
    uint32_t wire_bytes;
    uint32_t size;   /* of the payload */
    uint32_t offset; /* of this fragment in the body */
    uint8_t kind;
    uint8_t type;
    uint8_t status;
};

constexpr size_t EBB_NONCE_BYTES = offsetof(struct ebb_datagram_header, send_time);
constexpr size_t EBB_MAX_DATAGRAM_BYTES =
    sizeof(struct ebb_datagram_header) + EBB_MAX_FRAGMENT_BYTES + EBB_TAG_BYTES;

static inline uint32_t ebb_get_body_size(uint32_t size, uint32_t wire_bytes) {
    return EBB_MAX(size, wire_bytes - EBB_MIN(wire_bytes, EBB_HEADER_BYTES));
}

/* Writes the fragment of `message` at `offset`, a multiple of EBB_MAX_FRAGMENT_BYTES, and returns
 * the datagram's size. The emulated delay is `message->time - message->send_time`. */
size_t ebb_encode_datagram(const struct ebb_run_key *key, uint32_t stream, uint64_t counter,
                           const struct ebb_event *message, uint32_t offset,
                           unsigned char datagram[static EBB_MAX_DATAGRAM_BYTES]);

/* What an endpoint has received from one worker. Zero-initialized, it has received nothing. */
struct ebb_datagram_source {
    uint64_t next_counter;
    uint64_t received_mask; /* bit i: the counter `next_counter - 1 - i` */
    struct ebb_event *incomplete_message;
    uint32_t received_bytes; /* of its body */
};

/* Returns false if the datagram is malformed, not authentic, for another endpoint, or a replay.
 * Otherwise sets `*message` to the heap-allocated message that it completes, or to NULL; its `time`
 * is `send_time` plus the emulated delay. `sources` is by worker. `datagram` is overwritten. */
[[nodiscard]] bool ebb_decode_datagram(const struct ebb_live_config *config, uint32_t endpoint,
                                       struct ebb_datagram_source *sources, unsigned char *datagram,
                                       size_t size, struct ebb_event **message);

#endif
