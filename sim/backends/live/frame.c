#include "backends/live/frame.h"

#include <assert.h>
#include <string.h>

struct entry_header {
    uint32_t type;
    uint32_t size;
};

static size_t get_padded_size(size_t size) {
    return (size + 7) & ~(size_t)7;
}

static unsigned char *append_zeros(ebb_bytes *bytes, size_t size) {
    EBB_RESERVE(NULL, *bytes, bytes->count + size);
    bytes->count += size;
    return memset(bytes->items + bytes->count - size, 0, size);
}

void *ebb_add_frame_entry(struct ebb_frame_writer *writer, uint32_t type, size_t size) {
    assert(size <= EBB_MAX_ENTRY_BYTES);
    if (writer->frame.count == 0) {
        append_zeros(&writer->frame, sizeof(struct ebb_frame_header));
    }
    const struct entry_header header = {type, (uint32_t)size};
    unsigned char *entry = append_zeros(&writer->frame, sizeof header + get_padded_size(size));
    memcpy(entry, &header, sizeof header);
    return entry + sizeof header;
}

ebb_bytes ebb_finish_frame(struct ebb_frame_writer *writer) {
    ebb_bytes frame = writer->frame;
    writer->frame = (ebb_bytes){};
    const struct ebb_frame_header header = {(uint32_t)(frame.count - sizeof header),
                                            writer->stream};
    append_zeros(&frame, EBB_TAG_BYTES);
    memcpy(frame.items, &header, sizeof header);
    ebb_seal_bytes(writer->key, header.stream, writer->counter++, frame.items + sizeof header,
                   header.size);
    return frame;
}

static bool is_valid_header(const struct ebb_frame_reader *reader, struct ebb_frame_header header) {
    const bool is_first = reader->counter == 0;
    const uint32_t worker_index =
        is_first ? ebb_get_stream_worker(header.stream) : reader->worker_index;
    return header.stream == ebb_make_stream(reader->type, 0, worker_index) && header.size > 0 &&
           header.size % 8 == 0 &&
           header.size <= (is_first ? EBB_MAX_FIRST_FRAME_BYTES : EBB_MAX_FRAME_BYTES);
}

/* `size` is a multiple of 8. */
static bool read_entries(const unsigned char *entries, size_t size,
                         bool (*handle)(void *context, struct ebb_frame_entry entry),
                         void *context) {
    for (size_t offset = 0; offset < size;) {
        struct entry_header header;
        memcpy(&header, entries + offset, sizeof header);
        offset += sizeof header;
        if (header.size > size - offset ||
            !handle(context,
                    (struct ebb_frame_entry){header.type, header.size, entries + offset})) {
            return false;
        }
        offset += get_padded_size(header.size);
    }
    return true;
}

bool ebb_read_frames(struct ebb_frame_reader *reader, const void *bytes, size_t size,
                     bool (*handle)(void *context, struct ebb_frame_entry entry), void *context) {
    ebb_bytes *input = &reader->input;
    memcpy(append_zeros(input, size), bytes, size);
    size_t offset = 0;
    for (struct ebb_frame_header header; input->count - offset >= sizeof header;) {
        memcpy(&header, input->items + offset, sizeof header);
        if (!is_valid_header(reader, header)) {
            return false;
        }
        const size_t frame_size = sizeof header + header.size + EBB_TAG_BYTES;
        if (input->count - offset < frame_size) {
            break;
        }
        unsigned char *entries = input->items + offset + sizeof header;
        if (!ebb_unseal_bytes(reader->key, header.stream, reader->counter, entries, header.size)) {
            return false;
        }
        reader->counter++;
        reader->worker_index = ebb_get_stream_worker(header.stream);
        if (!read_entries(entries, header.size, handle, context)) {
            return false;
        }
        offset += frame_size;
    }
    if (offset > 0) {
        input->count -= offset;
        memmove(input->items, input->items + offset, input->count);
    }
    return true;
}
