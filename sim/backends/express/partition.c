#include "backends/express/partition.h"

#include <assert.h>
#include <string.h>

struct ebb_event *ebb_post_general_event(struct ebb_partition *partition, uint32_t process,
                                         const struct ebb_event *header) {
    assert(header->time >= partition->worker.kernel->committed_time);
    const uint32_t owner = ebb_get_process_partition(&partition->express->processes, process);
    struct ebb_event *event = ebb_reserve_event(&partition->calendar, header->time, owner, process,
                                                ebb_get_event_size(header));
    if (event != NULL) {
        ebb_store_event_header(event, *header);
        return event;
    }
    event = ebb_create_event(header);
    if (header->time < partition->horizon) {
        assert(owner == partition->worker.index);
        ebb_push_event(&partition->local_queue, event);
    } else {
        partition->overflow_bytes += ebb_get_event_size(event);
        ebb_push_event(&partition->calendar.overflow_queue, event);
    }
    return event;
}

struct ebb_event *ebb_post_general_copy(struct ebb_partition *partition, uint32_t process,
                                        const struct ebb_event *event, int64_t time) {
    struct ebb_event header = *event;
    header.time = time;
    struct ebb_event *copy = ebb_post_general_event(partition, process, &header);
    memcpy(copy + 1, event + 1, ebb_get_event_size(event) - sizeof *event);
    return copy;
}

void ebb_flush_staged_events(struct ebb_partition *partition) {
    const struct ebb_process_map processes = partition->express->processes;
    const struct ebb_staged_event *end = partition->staged_events + partition->staged_count;
    for (const struct ebb_staged_event *staged = partition->staged_events; staged < end; staged++) {
        const size_t size = ebb_get_padded_event_size(staged->header.size);
        struct ebb_event *event = ebb_try_append_event(
            &partition->calendar, staged->header.time,
            ebb_get_process_partition(&processes, staged->process), staged->process, size);
        if (event != NULL) {
            /* Two overlapping copies of constant length serve every size. */
            static_assert(sizeof *event + EBB_MAX_STAGED_PAYLOAD_BYTES == 32 + 24);
            memcpy(event, &staged->header, 32);
            memcpy((char *)event + size - 24, (const char *)staged + size - 24, 24);
        } else {
            event = ebb_post_general_event(partition, staged->process, &staged->header);
            memcpy(event + 1, staged->payload, staged->header.size);
        }
    }
    partition->staged_count = 0;
}

void ebb_visit_pending_events(const struct ebb_express *express,
                              void (*visit)(void *context, struct ebb_event *event),
                              void *context) {
    for (uint32_t i = 0; i < express->processes.partition_count; i++) {
        ebb_visit_events(&express->partitions[i].calendar, express->kernel->committed_time, visit,
                         context);
    }
}
