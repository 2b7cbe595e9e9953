#include "backends/express/window.h"

#include "backends/express/packet.h"
#include "base/clock.h"
#include "kernel/cpu.h"
#include "kernel/dispatch.h"
#include "kernel/energy.h"

#include <string.h>

/* libgomp is not instrumented, so ThreadSanitizer must be told about its fork and join. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define ANNOTATE_ACQUIRE(address) __tsan_acquire(address)
#define ANNOTATE_RELEASE(address) __tsan_release(address)
#else
#define ANNOTATE_ACQUIRE(address)
#define ANNOTATE_RELEASE(address)
#endif

/* Prefetch distances, in slots: of an event, of its node's state, and of the role's hint. Runs are
 * sorted between the first two, in batches of at least SORT_BATCH_SLOTS. */
constexpr size_t EVENT_PREFETCH_DISTANCE = 96;
constexpr size_t NODE_PREFETCH_DISTANCE = 16;
constexpr size_t ROLE_PREFETCH_DISTANCE = 10;
constexpr size_t SORT_BATCH_SLOTS = 24;
constexpr size_t MAX_CACHED_COUNTERS = 1 << 16;
constexpr size_t MAX_PREFETCHED_STATE_BYTES = 1024;

static const struct ebb_bucket *get_incoming_bucket(const struct ebb_partition *partition,
                                                    uint32_t source) {
    return ebb_get_bucket(&partition->express->partitions[source].calendar,
                          partition->calendar.window, partition->worker.index);
}

/* An upper bound on the partition's events in the current window. */
static size_t count_events(const struct ebb_partition *partition) {
    size_t count = partition->overflow_events.count;
    for (uint32_t i = 0; i < partition->express->processes.partition_count; i++) {
        count += ebb_count_bucket_events(get_incoming_bucket(partition, i));
    }
    return count;
}

/* The context of the two passes of the counting sort. */
struct gather_pass {
    struct ebb_event_sort sort;
    int64_t start;
    int64_t horizon;
    bool is_split; /* the buckets also have events outside [start, horizon) */
    bool is_counting;
    const uint32_t *prefetched_counters; /* NULL if they fit into the cache */
};

EBB_INLINED void gather_event(void *context, struct ebb_event *event, uint32_t process) {
    struct gather_pass *pass = context;
    if (pass->is_split && (event->time < pass->start || event->time >= pass->horizon)) {
        return;
    }
    if (pass->is_counting) {
        ebb_count_event(&pass->sort, process);
    } else {
        ebb_store_event(&pass->sort, process,
                        (struct ebb_event_slot){event, .safe_time = pass->horizon});
    }
}

EBB_INLINED void gather_events(const struct ebb_partition *partition, struct gather_pass *pass) {
    for (size_t i = 0; i < partition->overflow_events.count; i++) {
        struct ebb_event *event = partition->overflow_events.items[i];
        gather_event(pass, event, ebb_get_event_process(partition->express, event));
    }
    for (uint32_t i = 0; i < partition->express->processes.partition_count; i++) {
        ebb_visit_bucket(get_incoming_bucket(partition, i), pass->prefetched_counters, gather_event,
                         pass);
    }
}

/* Fills the sorter's slots. A window that a barrier has split is gathered once for each part. */
EBB_INLINED void group_events(struct ebb_partition *partition, size_t max_count, bool is_split) {
    const struct ebb_process_map *processes = &partition->express->processes;
    struct gather_pass pass = {
        .sort = ebb_begin_event_sort(&partition->sorter, max_count,
                                     processes->partition_size * processes->partition_count),
        .start = partition->worker.kernel->committed_time,
        .horizon = partition->horizon,
        .is_split = is_split,
        .is_counting = true,
    };
    if (processes->partition_size > MAX_CACHED_COUNTERS) {
        pass.prefetched_counters = pass.sort.counters;
    }
    gather_events(partition, &pass);
    ebb_assign_slots(&partition->sorter, pass.sort);
    pass.is_counting = false;
    gather_events(partition, &pass);
    ebb_finish_event_sort(&partition->sorter);
    partition->overflow_events.count = 0;
}

/* Sets each slot's `safe_time` to the time of the process's next event, or to the horizon. A
 * message that enters the same FIFO queue later does not count, since it cannot leave it earlier.
 */
static void order_run(struct ebb_partition *partition, struct ebb_event_run run) {
    ebb_sort_run(&partition->sorter, run);
    const bool is_star = partition->express->processes.host_processes == NULL;
    struct ebb_event_slot *const first = partition->sorter.slots.items + run.start;
    int64_t safe_time = partition->horizon;
    for (struct ebb_event_slot *slot = first + run.count; slot-- > first;) {
        const struct ebb_event *event = slot->event;
        slot->safe_time = safe_time;
        const bool enters_downlink =
            event->is_in_transit &
            (is_star | ((event->backend_flags & EBB_PACKET_SOLE_DOWNLINK) != 0));
        safe_time = enters_downlink ? safe_time : event->time;
    }
}

/* Orders the runs from `*next_run` on that start before slot `min_count`. Returns the number of
 * leading slots that are then in their final order. */
[[gnu::noinline]] static size_t order_runs(struct ebb_partition *partition, size_t *next_run,
                                           size_t min_count) {
    const struct ebb_event_sorter *sorter = &partition->sorter;
    for (; *next_run < sorter->runs.count; ++*next_run) {
        const struct ebb_event_run run = sorter->runs.items[*next_run];
        if (run.start >= min_count) {
            return run.start;
        }
        order_run(partition, run);
    }
    return sorter->slots.count;
}

/* The header or the start of the payload often extends into the next cache line. */
static inline void prefetch_event(const struct ebb_event *event) {
    ebb_prefetch(event);
    ebb_prefetch((const char *)event + 63);
}

static inline void prefetch_lines(const char *start, const char *end) {
    for (; start < end; start += 128) {
        ebb_prefetch(start);
        ebb_prefetch(start + 64);
    }
}

EBB_INLINED void prefetch_node(const struct ebb_express *express, uint32_t address) {
    const struct ebb_node_group *group = ebb_get_node_group(express->kernel, address);
    const char *state = ebb_get_node_state(group, address);
    ebb_prefetch(state);
    ebb_prefetch(state + group->context_offset);
    if (group->stride <= MAX_PREFETCHED_STATE_BYTES) {
        prefetch_lines(state + 64, state + group->context_offset);
    } else {
        ebb_prefetch(state + 64);
    }
    const size_t host = ebb_get_group_host(group, address);
    ebb_prefetch(&express->links.queues[2 * host]);
    if (group->role.computes) {
        ebb_prefetch_cpu(express->kernel, (uint32_t)host);
        if (group->owner->meters != NULL) {
            ebb_prefetch(&group->owner->meters[host]);
        }
    }
    if (!express->is_uniform_star) { /* what sending a packet reads */
        const struct ebb_platform *platform = express->kernel->platform;
        ebb_prefetch(&express->links.timings[EBB_MIN(2 * host, platform->link_count)]);
        ebb_prefetch(&platform->access[host]);
        if (platform->associations != NULL) {
            ebb_prefetch(&platform->associations[host]);
        }
    }
}

/* The link that a packet is about to enter, and the last of its route. */
static inline void prefetch_links(const struct ebb_express *express,
                                  const struct ebb_route_cursor *route) {
    ebb_prefetch(route->next);
    ebb_prefetch(&express->links.timings[route->link]);
    ebb_prefetch(&express->links.queues[route->link]);
    ebb_prefetch(&express->links.timings[route->last_link != EBB_NO_LINK ? route->last_link : 0]);
}

constexpr uint8_t NOT_DELIVERED = EBB_PACKET_FORWARDED | EBB_PACKET_FRAGMENT;

/* The rest of a prefetched event, and its node unless that is at `*last_address`. */
EBB_INLINED void prefetch_receiver(const struct ebb_express *express, const struct ebb_event *event,
                                   uint32_t *last_address) {
    const size_t size = sizeof *event + event->size + event->trailer_size;
    if (size > 80) {
        prefetch_lines((const char *)event + 127,
                       (const char *)event + EBB_MIN(size, EBB_MAX_INLINE_EVENT_BYTES) + 63);
    }
    if (event->to != *last_address && !(event->backend_flags & NOT_DELIVERED)) {
        *last_address = event->to;
        prefetch_node(express, event->to);
    }
}

/* What the event's links and its role's hint name. The node's state has been prefetched. */
EBB_INLINED void prefetch_handler(const struct ebb_express *express, struct ebb_event *event) {
    const struct ebb_kernel *kernel = express->kernel;
    if (event->trailer_size > 0) {
        if (event->is_in_transit) {
            prefetch_links(express, &ebb_get_trailer(event)->route);
        }
        if (event->backend_flags & NOT_DELIVERED) {
            return;
        }
    }
    const struct ebb_node_group *group = ebb_get_node_group(kernel, event->to);
    const bool is_message = event->type == EBB_EVENT_MESSAGE;
    if ((is_message ? group->role.prefetch == NULL
                    : group->role.prefetch_timer == NULL || event->type != EBB_EVENT_TIMER) ||
        !(express->have_hosts_started ||
          kernel->hosts[ebb_get_group_host(group, event->to)].has_started)) {
        return;
    }
    char *state = ebb_get_node_state(group, event->to);
    if (is_message) {
        const struct ebb_message message = ebb_get_event_message(event);
        group->role.prefetch(state, group->shared, &message);
    } else {
        group->role.prefetch_timer(state, group->shared, event->tag);
    }
}

/* Schedules the delivery of a message that has left its downlink at `time`. */
[[gnu::noinline]] static void post_delivery(struct ebb_partition *partition, uint32_t host,
                                            const struct ebb_event *message, int64_t time) {
    struct ebb_event header = *message;
    header.time = time;
    header.is_in_transit = false;
    header.backend_flags = 0;
    memcpy(ebb_post_event(partition, host, &header) + 1, message + 1, message->size);
}

/* The downlink of a uniform star. Returns NULL if the delivery needs an event of its own. */
EBB_INLINED struct ebb_event *cross_star_downlink(struct ebb_partition *partition,
                                                  struct ebb_event *message, int64_t safe_time,
                                                  int64_t *time) {
    const struct ebb_express *express = partition->express;
    const uint32_t host = ebb_get_node_host(express->kernel, message->to);
    *time = ebb_enqueue_packet(&express->links.queues[2 * (size_t)host + 1], message->time,
                               message->wire_bytes, express->star_timing.ticks_per_byte);
    if (express->kernel->is_metered) {
        ebb_charge_own_link_time(
            express->kernel, message->to, host,
            ebb_get_transmission_time(express->star_timing.ticks_per_byte, message->wire_bytes));
    }
    if (*time < safe_time) {
        return message;
    }
    post_delivery(partition, host, message, *time);
    return NULL;
}

/* Handles and releases an event. Its process has no other event before `safe_time`, so a message
 * that crosses its last link before then is delivered without a further event. */
EBB_INLINED void process_event(struct ebb_partition *partition, struct ebb_event *event,
                               int64_t safe_time) {
    int64_t time = event->time;
    struct ebb_event *due = event;
    if (event->trailer_size > 0) {
        int64_t arrival_time = 0; /* its address escapes */
        due = ebb_handle_packet(partition, event, safe_time, &arrival_time);
        time = arrival_time;
    } else if (event->is_in_transit) {
        due = cross_star_downlink(partition, event, safe_time, &time);
    }
    if (due != NULL) {
        ebb_dispatch_event(&partition->worker, due, time);
        if (due != event) {
            ebb_release_event(due);
        }
    }
    if (event->is_heap_allocated) {
        ebb_release_event(event);
    }
}

/* Processes the local queue up to the event in slot `next`, or entirely if that is of another
 * process or past the last. The time of the queue's first event then limits the slot's `safe_time`.
 */
[[gnu::noinline]] static void drain_local_queue(struct ebb_partition *partition,
                                                struct ebb_event_slot *next) {
    const struct ebb_express *express = partition->express;
    struct ebb_event_heap *queue = &partition->local_queue;
    const bool has_next = next < partition->sorter.slots.items + partition->sorter.slots.count &&
                          ebb_get_event_process(express, next->event) ==
                              ebb_get_event_process(express, queue->entries.items[0].event);
    while (queue->entries.count > 0 &&
           (!has_next || ebb_is_event_before(queue->entries.items[0].event, next->event))) {
        process_event(partition, ebb_pop_event(queue), 0);
    }
    if (has_next) {
        next->safe_time = EBB_MIN(next->safe_time, ebb_peek_event_time(queue));
    }
}

EBB_INLINED void process_slot(struct ebb_partition *partition, struct ebb_event_slot *slot) {
    process_event(partition, slot->event, slot->safe_time);
    if (partition->local_queue.entries.count > 0) {
        drain_local_queue(partition, slot + 1);
    }
}

[[gnu::noinline]] static void process_slots(struct ebb_partition *partition) {
    size_t next_run = 0;
    struct ebb_event_slot *slot = partition->sorter.slots.items;
    for (const struct ebb_event_slot *end = slot + order_runs(partition, &next_run, SIZE_MAX);
         slot < end; slot++) {
        process_slot(partition, slot);
    }
}

/* A software pipeline: an event is prefetched, its run is sorted, its node is prefetched, its
 * role's hint is called, and it is processed. */
[[gnu::noinline]] static void process_slots_with_prefetch(struct ebb_partition *partition) {
    const struct ebb_express *express = partition->express;
    struct ebb_event_slot *const first = partition->sorter.slots.items;
    const size_t count = partition->sorter.slots.count;
    const struct ebb_event_slot *const end = first + count;
    for (size_t i = 0; i < EBB_MIN(count, EVENT_PREFETCH_DISTANCE); i++) {
        prefetch_event(first[i].event);
    }
    size_t next_run = 0;
    order_runs(partition, &next_run, NODE_PREFETCH_DISTANCE);
    uint32_t last_address = UINT32_MAX;
    for (size_t i = 0; i < EBB_MIN(count, NODE_PREFETCH_DISTANCE); i++) {
        prefetch_receiver(express, first[i].event, &last_address);
    }
    for (struct ebb_event_slot *slot = first; slot < end;) {
        const size_t ordered_count =
            order_runs(partition, &next_run,
                       (size_t)(slot - first) + NODE_PREFETCH_DISTANCE + SORT_BATCH_SLOTS);
        const struct ebb_event_slot *const batch_end =
            ordered_count == count ? end : first + ordered_count - NODE_PREFETCH_DISTANCE;
        for (; slot < batch_end; slot++) {
            const size_t remaining = (size_t)(end - slot);
            if (remaining > EVENT_PREFETCH_DISTANCE) {
                prefetch_event(slot[EVENT_PREFETCH_DISTANCE].event);
            }
            if (remaining > NODE_PREFETCH_DISTANCE) {
                prefetch_receiver(express, slot[NODE_PREFETCH_DISTANCE].event, &last_address);
            }
            if (remaining > ROLE_PREFETCH_DISTANCE) {
                prefetch_handler(express, slot[ROLE_PREFETCH_DISTANCE].event);
            }
            process_slot(partition, slot);
        }
    }
}

static void execute_partition(struct ebb_partition *partition) {
    const size_t max_count = count_events(partition);
    if (max_count == 0) {
        return;
    }
    const unsigned window_bits = partition->calendar.window_bits;
    const int64_t start = partition->calendar.window << window_bits;
    if (partition->worker.kernel->committed_time > start ||
        partition->horizon < start + (INT64_C(1) << window_bits)) {
        group_events(partition, max_count, true);
    } else {
        group_events(partition, max_count, false);
    }
    if (partition->express->uses_prefetch) {
        process_slots_with_prefetch(partition);
    } else {
        process_slots(partition);
    }
}

/* Each partition opens a window itself, so that other threads do not write to its cache lines. The
 * barrier since the previous window means that all partitions have finished reading its buckets. */
static void run_partition(struct ebb_partition *partition) {
    const struct ebb_express *express = partition->express;
    ebb_advance_calendar(&partition->calendar, express->window);
    partition->horizon = express->horizon;
    execute_partition(partition);
    ebb_flush_staged_events(partition);
    partition->horizon = 0;
    if (express->horizon == (express->window + 1) << partition->calendar.window_bits) {
        ebb_close_window(&partition->calendar);
    }
}

static void distribute_overflow_events(struct ebb_express *express, struct ebb_partition *source) {
    struct ebb_event_heap *overflow_queue = &source->calendar.overflow_queue;
    while (ebb_peek_event_time(overflow_queue) < express->horizon) {
        struct ebb_event *event = ebb_pop_event(overflow_queue);
        const uint32_t owner =
            ebb_get_process_partition(&express->processes, ebb_get_event_process(express, event));
        source->overflow_bytes -= ebb_get_event_size(event);
        EBB_PUSH(NULL, express->partitions[owner].overflow_events, event);
    }
}

/* Whether the window has enough events to use threads. It stops counting once it has. */
static bool is_window_parallel(const struct ebb_express *express) {
    const uint32_t count = express->processes.partition_count;
    size_t event_count = 0;
    for (uint32_t i = 0; count > 1 && i < count; i++) {
        const struct ebb_partition *source = &express->partitions[i];
        event_count += source->overflow_events.count;
        for (uint32_t j = 0; j < count; j++) {
            event_count +=
                ebb_count_bucket_events(ebb_get_bucket(&source->calendar, express->window, j));
        }
        if (event_count >= express->min_parallel_events) {
            return true;
        }
    }
    return false;
}

/* Runs the partitions of a parallel window one after another, to measure their imbalance. */
static void time_partitions(struct ebb_express *express) {
    double max_seconds = 0;
    double start = ebb_get_wall_time();
    for (uint32_t i = 0; i < express->processes.partition_count; i++) {
        run_partition(&express->partitions[i]);
        const double end = ebb_get_wall_time();
        express->partition_seconds += end - start;
        max_seconds = EBB_MAX(max_seconds, end - start);
        start = end;
    }
    express->slowest_partition_seconds += max_seconds;
}

static void execute_on_thread(struct ebb_express *express, uint32_t index) {
    ANNOTATE_ACQUIRE(&express->window_count);
    run_partition(&express->partitions[index]);
    ANNOTATE_RELEASE(&express->parallel_window_count);
}

[[gnu::no_sanitize("thread")]] static void execute_in_parallel(struct ebb_express *express) {
    const uint32_t count = express->processes.partition_count;
    ANNOTATE_RELEASE(&express->window_count);
#pragma omp parallel for num_threads(count) schedule(static, 1)
    for (uint32_t i = 0; i < count; i++) {
        execute_on_thread(express, i);
    }
    ANNOTATE_ACQUIRE(&express->parallel_window_count);
}

int64_t ebb_find_window_start(const struct ebb_express *express) {
    int64_t start = EBB_NEVER;
    for (uint32_t i = 0; i < express->processes.partition_count; i++) {
        const int64_t next = ebb_find_next_window(&express->partitions[i].calendar);
        start = EBB_MIN(start, next);
    }
    return start;
}

void ebb_execute_window(struct ebb_express *express, int64_t start, int64_t horizon) {
    struct ebb_partition *partitions = express->partitions;
    const uint32_t count = express->processes.partition_count;
    express->window = start >> partitions[0].calendar.window_bits;
    express->horizon = horizon;
    for (uint32_t i = 0; i < count; i++) {
        ebb_prepare_calendar(&partitions[i].calendar, express->window);
        distribute_overflow_events(express, &partitions[i]);
    }
    express->window_count++;
    if (is_window_parallel(express)) {
        express->parallel_window_count++;
        (express->times_partitions ? time_partitions : execute_in_parallel)(express);
    } else {
        for (uint32_t i = 0; i < count; i++) {
            run_partition(&partitions[i]);
        }
    }
    express->kernel->committed_time = horizon;
    if (!express->have_hosts_started && express->kernel->host_outages == NULL) {
        express->have_hosts_started = true;
    }
}
