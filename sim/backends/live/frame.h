/* The framing of a control connection, without I/O. A frame is a cleartext header, sealed entries
 * and a tag; its counter is its position in the stream. An entry is a type, a size and a payload
 * that is padded to 8 bytes. */
#ifndef EBB_BACKENDS_LIVE_FRAME_H
#define EBB_BACKENDS_LIVE_FRAME_H

#include "backends/live/cipher.h"

#include <ebbsim/memory.h>

/* A peer that has not yet proved that it has the key may send only a small frame. */
constexpr uint32_t EBB_MAX_FIRST_FRAME_BYTES = 256;
constexpr uint32_t EBB_MAX_FRAME_BYTES = 1 << 30;
constexpr uint32_t EBB_MAX_ENTRY_BYTES = EBB_MAX_FRAME_BYTES / 2;

struct ebb_frame_header {
    uint32_t size; /* of the entries */
    uint32_t stream;
};

typedef EBB_VECTOR(unsigned char) ebb_bytes;

struct ebb_frame_writer {
    const struct ebb_run_key *key;
    uint32_t stream;
    uint64_t counter;
    ebb_bytes frame; /* in progress; empty if it has no entry */
};

/* Adds an entry to the frame in progress, and returns its zeroed payload, aligned to 8. */
[[gnu::returns_nonnull]] void *ebb_add_frame_entry(struct ebb_frame_writer *writer, uint32_t type,
                                                   size_t size);

/* Seals the frame in progress, which must have an entry. The caller frees its `items`. */
ebb_bytes ebb_finish_frame(struct ebb_frame_writer *writer);

struct ebb_frame_entry {
    uint32_t type;
    uint32_t size;
    const void *data; /* aligned to 8 */
};

struct ebb_frame_reader {
    const struct ebb_run_key *key;
    enum ebb_stream_type type;
    uint32_t worker_index; /* of the stream; set by the first frame */
    uint64_t counter;
    ebb_bytes input; /* received and not yet parsed */
};

/* Appends `bytes` to the input, and passes the entries of each complete frame to `handle`. Returns
 * false, after which the reader is unusable, if a frame is malformed or not authentic, or if
 * `handle` returns false. */
[[nodiscard]] bool ebb_read_frames(struct ebb_frame_reader *reader, const void *bytes, size_t size,
                                   bool (*handle)(void *context, struct ebb_frame_entry entry),
                                   void *context);

#endif
