/* The decoders of datagrams and control frames. Raw input must be rejected. The same input is then
 * sealed with the run's key, so that it reaches the validation behind the authentication. */
#include "backends/live/datagram.h"
#include "backends/live/protocol.h"
#include "backends/live/report.h"
#include "live/fixture.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct coordinator {
    struct ebb_worker worker;
    const struct ebb_live_config *config;
    struct ebb_counter_table counters;
    struct ebb_record_queue records;
};

static bool abort_on_entry(void *, struct ebb_frame_entry) {
    abort();
}

static bool merge_entry(void *context, struct ebb_frame_entry entry) {
    struct coordinator *coordinator = context;
    switch (entry.type) {
    case EBB_ENTRY_RECORD:
        return ebb_merge_record(coordinator->config->kernel, &coordinator->records, entry);
    case EBB_ENTRY_NODE_VALUE:
        return ebb_merge_node_value(coordinator->config, entry);
    default:
        return ebb_merge_counter(&coordinator->counters, entry);
    }
}

static void fuzz_frames(const struct ebb_live_config *config, const uint8_t *data, size_t size) {
    struct ebb_frame_reader reader = {.key = &config->key, .type = EBB_STREAM_REPORTS};
    (void)ebb_read_frames(&reader, data, size, abort_on_entry, NULL);
    free(reader.input.items);

    struct coordinator coordinator = {.config = config};
    coordinator.counters = ebb_create_counter_table(config->kernel, &coordinator.worker);
    struct ebb_frame_writer writer = {
        .key = &config->key, .stream = ebb_make_stream(EBB_STREAM_REPORTS, 0, 0), .counter = 1};
    writer.frame.capacity = writer.frame.count = sizeof(struct ebb_frame_header) + size;
    writer.frame.items = ebb_allocate(NULL, writer.frame.count, 1);
    memcpy(writer.frame.items + sizeof(struct ebb_frame_header), data, size);
    const ebb_bytes frame = ebb_finish_frame(&writer);
    reader =
        (struct ebb_frame_reader){.key = &config->key, .type = EBB_STREAM_REPORTS, .counter = 1};
    (void)ebb_read_frames(&reader, frame.items, frame.count, merge_entry, &coordinator);
    ebb_release_records(&coordinator.records, &coordinator.worker, EBB_NEVER);
    ebb_destroy_event_heap(&coordinator.records.heap);
    ebb_release_workers(config->kernel);
    free(reader.input.items);
    free(frame.items);
}

/* The input is a sequence of headers, each followed by the 16-bit size of its body. */
static void fuzz_datagrams(const struct ebb_live_config *config, const uint8_t *data, size_t size) {
    struct ebb_datagram_source sources[FIXTURE_PROCESS_COUNT] = {};
    struct ebb_event *message = NULL;
    unsigned char *datagram = ebb_copy(NULL, data, size);
    if (ebb_decode_datagram(config, 0, sources, datagram, size, &message)) {
        abort();
    }
    free(datagram);
    struct ebb_datagram_header header;
    uint16_t body_size = 0;
    for (size_t offset = 0; size - offset >= sizeof header + sizeof body_size;
         offset += sizeof header + sizeof body_size) {
        memcpy(&header, data + offset, sizeof header);
        memcpy(&body_size, data + offset + sizeof header, sizeof body_size);
        const size_t datagram_size = sizeof header + body_size + EBB_TAG_BYTES;
        datagram = memcpy(ebb_allocate(NULL, datagram_size, 1), &header, sizeof header);
        ebb_seal_bytes(&config->key, header.stream, header.counter, datagram + EBB_NONCE_BYTES,
                       datagram_size - EBB_NONCE_BYTES - EBB_TAG_BYTES);
        message = NULL;
        if (ebb_decode_datagram(config, 0, sources, datagram, datagram_size, &message) &&
            message != NULL &&
            (message->to != 0 || !ebb_is_message(message) || message->time < message->send_time)) {
            abort();
        }
        free(message);
        free(datagram);
    }
    for (size_t i = 0; i < EBB_COUNT(sources); i++) {
        free(sources[i].incomplete_message);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct ebb_arena *arena = ebb_arena_create();
    const struct ebb_live_config *config = create_fixture(arena);
    fuzz_frames(config, data, size);
    fuzz_datagrams(config, data, size);
    ebb_arena_destroy(arena);
    return 0;
}
