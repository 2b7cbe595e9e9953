/* The state of the express back end: conservative parallel simulation in time windows. */
#ifndef EBB_BACKENDS_EXPRESS_PARTITION_H
#define EBB_BACKENDS_EXPRESS_PARTITION_H

#include "backends/express/calendar_queue.h"
#include "backends/express/event_sort.h"
#include "backends/express/processes.h"

#include <string.h>

constexpr size_t EBB_MAX_STAGED_EVENTS = 64;
constexpr size_t EBB_MAX_STAGED_PAYLOAD_BYTES = 16;

/* An event of a later window that is not in the calendar yet. Its bucket depends on a delay that
 * the node has just computed, often from a random number. Storing to an address that is known early
 * lets the CPU start the next callback before that computation ends. */
struct ebb_staged_event {
    alignas(64) struct ebb_event header;
    char payload[EBB_MAX_STAGED_PAYLOAD_BYTES];
    uint32_t process;
};

/* The logical processes whose events one thread handles. */
struct ebb_partition {
    struct ebb_worker worker;
    struct ebb_express *express;
    /* The end of the current window, or 0 between windows. Earlier events go to `local_queue`. */
    int64_t horizon;
    struct ebb_event_heap local_queue;
    struct ebb_calendar_queue calendar;
    size_t overflow_bytes; /* of the events in the calendar's overflow queue */
    struct ebb_event_sorter sorter;
    EBB_VECTOR(struct ebb_event *) overflow_events; /* of this window, from all overflow queues */
    EBB_VECTOR(uint64_t) discarded_payload;         /* of a message that its first link drops */
    size_t staged_count;
    struct ebb_staged_event staged_events[EBB_MAX_STAGED_EVENTS];
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it prevents false sharing */
struct ebb_express {
    struct ebb_kernel *kernel;
    struct ebb_partition *partitions;
    struct ebb_process_map processes;
    struct ebb_link_table links;
    /* A star of equal links on which no packet can be dropped or delayed. A message that fits into
     * one packet then needs no trailer, and `star_timing` describes every link. */
    bool is_uniform_star;
    struct ebb_link_timing star_timing;
    bool uses_prefetch;
    bool have_hosts_started;     /* true after the first window, unless a host can be down */
    size_t min_parallel_events;  /* in a window, for it to use threads */
    bool times_partitions;       /* see `struct ebb_backend_statistics` */
    ebb_indices *outgoing_links; /* by host, if hosts can go down */

    /* What changes with each window, in a cache line of its own */
    alignas(64) int64_t window;
    int64_t horizon;
    uint64_t window_count;
    uint64_t parallel_window_count;
    double partition_seconds;
    double slowest_partition_seconds;
};

static inline struct ebb_partition *ebb_get_worker_partition(struct ebb_worker *worker) {
    return (struct ebb_partition *)worker;
}

/* The general case of ebb_post_event. */
[[gnu::returns_nonnull]] struct ebb_event *ebb_post_general_event(struct ebb_partition *partition,
                                                                  uint32_t process,
                                                                  const struct ebb_event *header);

/* Schedules a copy of `header`, and returns it for the caller to fill in payload and trailer. */
EBB_INLINED struct ebb_event *ebb_post_event(struct ebb_partition *partition, uint32_t process,
                                             const struct ebb_event *header) {
    struct ebb_event *event =
        ebb_try_append_event(&partition->calendar, header->time,
                             ebb_get_process_partition(&partition->express->processes, process),
                             process, ebb_get_event_size(header));
    if (event == NULL) {
        const struct ebb_event copy = *header; /* so that `header` can stay in registers */
        return ebb_post_general_event(partition, process, &copy);
    }
    ebb_store_event_header(event, *header);
    return event;
}

/* The general case of ebb_post_copy. */
[[gnu::returns_nonnull]] struct ebb_event *ebb_post_general_copy(struct ebb_partition *partition,
                                                                 uint32_t process,
                                                                 const struct ebb_event *event,
                                                                 int64_t time);

/* Schedules a copy of an event of at least 64 bytes, with its payload and trailer, at `time`. */
EBB_INLINED struct ebb_event *ebb_post_copy(struct ebb_partition *partition, uint32_t process,
                                            const struct ebb_event *event, int64_t time) {
    const size_t size = ebb_get_event_size(event);
    struct ebb_event *copy =
        event->is_heap_allocated
            ? NULL
            : ebb_try_append_event(
                  &partition->calendar, time,
                  ebb_get_process_partition(&partition->express->processes, process), process,
                  size);
    if (copy == NULL) {
        return ebb_post_general_copy(partition, process, event, time);
    }
    /* Blocks of constant length, the last of which overlaps the one before, need no call. */
    for (size_t offset = 0; offset + 64 < size; offset += 64) {
        memcpy((char *)copy + offset, (const char *)event + offset, 64);
    }
    memcpy((char *)copy + size - 64, (const char *)event + size - 64, 64);
    copy->time = time;
    return copy;
}

/* Moves the staged events into the calendar. None may remain at the end of a window. */
void ebb_flush_staged_events(struct ebb_partition *partition);

/* The memory of the partition's pending events. */
static inline size_t ebb_get_partition_bytes(const struct ebb_partition *partition) {
    constexpr size_t HEAP_OVERHEAD_BYTES = 48; /* of an event in an overflow queue */
    return partition->calendar.chunk_count * sizeof(struct ebb_chunk) + partition->overflow_bytes +
           partition->calendar.overflow_queue.entries.count * HEAP_OVERHEAD_BYTES;
}

/* Visits every pending event of all partitions. Only between windows. */
void ebb_visit_pending_events(const struct ebb_express *express,
                              void (*visit)(void *context, struct ebb_event *event), void *context);

#endif
