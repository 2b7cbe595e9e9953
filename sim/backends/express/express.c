#include "backends/express/express.h"

#include "backends/express/channel.h"
#include "backends/express/link_state.h"
#include "backends/express/packet.h"
#include "backends/express/post.h"
#include "backends/express/window.h"
#include "kernel/energy.h"
#include "platform/profiles.h"

#include <stdlib.h>

/* The number of buckets grows with the square of the partitions. */
constexpr uint32_t MAX_PARTITIONS = 16;
constexpr size_t MIN_PARALLEL_EVENTS = 128;
constexpr size_t CACHE_BYTES = 512 << 10;
/* About 1 ms. It bounds windows that no lookahead limits, and those in which latencies are polled.
 */
constexpr int64_t SHORT_WINDOW = 1 << 20;

static struct ebb_express *get_express(const struct ebb_kernel *kernel) {
    return kernel->backend_state;
}

static uint32_t get_max_partitions(const struct ebb_kernel *kernel, unsigned thread_count) {
    for (size_t i = 0; i < kernel->group_count; i++) {
        if (kernel->groups[i].role.serial) {
            return 1;
        }
    }
    return EBB_MIN(thread_count, MAX_PARTITIONS);
}

/* Prefetching only costs time if all node states stay in the cache. */
static bool exceeds_cache(const struct ebb_kernel *kernel) {
    size_t bytes = 0;
    for (size_t i = 0; i < kernel->group_count; i++) {
        const struct ebb_node_group *group = &kernel->groups[i];
        bytes +=
            group->role.prefetch != NULL ? CACHE_BYTES : group->stride * group->addresses.count;
    }
    return bytes >= CACHE_BYTES;
}

static unsigned choose_window_bits(const struct ebb_express *express) {
    const int64_t lookahead = express->processes.lookahead;
    const bool is_bounded = lookahead == EBB_NEVER || express->kernel->platform->has_link_profiles;
    const int64_t length = is_bounded ? EBB_MIN(lookahead, SHORT_WINDOW) : lookahead;
    return EBB_MIN(63 - (unsigned)__builtin_clzll((uint64_t)length), EBB_MAX_WINDOW_BITS);
}

static bool has_equal_links(const struct ebb_platform *platform) {
    for (uint32_t i = 1; i < platform->link_count; i++) {
        if (platform->links[i].bandwidth != platform->links[0].bandwidth ||
            platform->links[i].latency != platform->links[0].latency) {
            return false;
        }
    }
    return true;
}

static bool is_uniform_star(const struct ebb_express *express) {
    const struct ebb_kernel *kernel = express->kernel;
    if (express->processes.host_processes != NULL || kernel->platform->host_count < 2) {
        return false;
    }
    /* `is_simple_fifo` would also exclude the models' meters, which this path charges. */
    const struct ebb_link *link = &kernel->platform->links[0];
    return link->loss_probability == 0 && !link->is_fat_pipe && !link->is_on_channel &&
           !express->links.timings[0].has_buffer_limit && kernel->link_outages == NULL &&
           kernel->host_usage == NULL && kernel->message_faults.max_jitter == 0 &&
           has_equal_links(kernel->platform);
}

/* On a uniform star. A local or fragmented message takes the general path, which charges it. */
static void *allocate_metered_message(struct ebb_worker *worker, uint32_t host,
                                      struct ebb_envelope envelope, int64_t delay) {
    const struct ebb_kernel *kernel = worker->kernel;
    if (host != worker->host && envelope.wire_bytes <= kernel->mtu) {
        const double ticks_per_byte = get_express(kernel)->star_timing.ticks_per_byte;
        ebb_charge_own_link_time(kernel, envelope.to, worker->host,
                                 ebb_get_transmission_time(ticks_per_byte, envelope.wire_bytes));
    }
    return ebb_allocate_star_message(worker, host, envelope, delay);
}

static void create_backend(struct ebb_kernel *kernel, unsigned thread_count) {
    const struct ebb_platform *platform = kernel->platform;
    struct ebb_arena *arena = kernel->arena;
    struct ebb_express *express = kernel->backend_state = EBB_NEW(arena, struct ebb_express, 1);
    /* Whole cache lines, and enough for the prefetch of queue 2h for any host h. */
    const size_t queue_pair_count = EBB_MAX(platform->link_count / 2 + 1, platform->host_count);
    *express = (struct ebb_express){
        .kernel = kernel,
        .links.timings = EBB_NEW(arena, struct ebb_link_timing, platform->link_count),
        .links.queues = ebb_allocate(arena, queue_pair_count, 2 * sizeof(struct ebb_link_queue)),
        .links.details = EBB_NEW(arena, struct ebb_link_detail, platform->link_count),
        .uses_prefetch = exceeds_cache(kernel),
        .min_parallel_events = getenv("EBBSIM_FORCE_THREADS") != NULL ? 0 : MIN_PARALLEL_EVENTS,
        .times_partitions = getenv("EBBSIM_TIME_PARTITIONS") != NULL,
    };
    express->processes = ebb_map_processes(platform, express->links.timings,
                                           get_max_partitions(kernel, thread_count));
    ebb_init_link_states(express);
    express->is_uniform_star = is_uniform_star(express);
    if (express->is_uniform_star) {
        express->star_timing = express->links.timings[0];
        kernel->backend.allocate_message =
            kernel->is_metered ? allocate_metered_message : ebb_allocate_star_message;
    }
    const uint32_t count = express->processes.partition_count;
    express->partitions = EBB_NEW(arena, struct ebb_partition, count);
    for (uint32_t i = 0; i < count; i++) {
        express->partitions[i].express = express;
        ebb_register_worker(kernel, &express->partitions[i].worker);
        ebb_init_calendar(&express->partitions[i].calendar, choose_window_bits(express), count);
    }
}

/* Advances SimGrid's clock, and returns whether a profile has changed anything on the way. */
static bool advance_clock(const struct ebb_kernel *kernel, int64_t time) {
    if (kernel->platform->host_count > 0) {
        ebb_simgrid_sleep_until(ebb_to_seconds(time));
        ebb_poll_latencies(kernel->platform, kernel->committed_time);
    }
    return kernel->platform->profile_changes.count > 0;
}

/* With profiles, SimGrid's clock runs one window ahead, so that their changes become barriers. */
static bool run_until(struct ebb_kernel *kernel, int64_t limit) {
    struct ebb_express *express = get_express(kernel);
    const bool has_profiles = kernel->platform->profile_monitor != NULL;
    const int64_t start = ebb_find_window_start(express);
    if (EBB_MAX(start, kernel->committed_time) < limit) {
        const int64_t end = start + (INT64_C(1) << express->partitions->calendar.window_bits);
        if (!has_profiles || !advance_clock(kernel, EBB_MIN(end, limit))) {
            ebb_execute_window(express, start, EBB_MIN(end, limit));
        }
        return true;
    }
    if (limit < EBB_NEVER) {
        return advance_clock(kernel, limit);
    }
    /* Only a profile can still cause an event. */
    for (int64_t time = EBB_MAX(kernel->committed_time, SHORT_WINDOW);
         has_profiles && time < EBB_NEVER && kernel->is_awaiting_hosts(kernel); time *= 2) {
        if (advance_clock(kernel, time)) {
            return true;
        }
    }
    return false;
}

static bool has_pending_events(const struct ebb_kernel *kernel) {
    return ebb_find_window_start(get_express(kernel)) < EBB_NEVER;
}

static struct ebb_worker *get_worker(const struct ebb_kernel *kernel, uint32_t host) {
    const struct ebb_express *express = get_express(kernel);
    const uint32_t process = ebb_get_host_process(&express->processes, host);
    return &express->partitions[ebb_get_process_partition(&express->processes, process)].worker;
}

static size_t get_pending_bytes(const struct ebb_kernel *kernel) {
    const struct ebb_express *express = get_express(kernel);
    size_t bytes = 0;
    for (uint32_t i = 0; i < express->processes.partition_count; i++) {
        bytes += ebb_get_partition_bytes(&express->partitions[i]);
    }
    return bytes;
}

static struct ebb_link_statistics get_link_statistics(const struct ebb_kernel *kernel,
                                                      uint32_t link) {
    return ebb_read_link_statistics(&get_express(kernel)->links, link, kernel->committed_time);
}

struct pending_messages {
    const struct ebb_express *express;
    struct ebb_backend_statistics statistics;
};

static void count_pending_message(void *context, struct ebb_event *event) {
    struct pending_messages *pending = context;
    if (ebb_represents_message(event)) {
        pending->statistics.pending_counts[ebb_classify_packet(pending->express, event)]++;
    }
}

static struct ebb_backend_statistics get_statistics(const struct ebb_kernel *kernel) {
    const struct ebb_express *express = get_express(kernel);
    struct pending_messages pending = {
        .express = express,
        .statistics.window_count = express->window_count,
        .statistics.parallel_window_count = express->parallel_window_count,
        .statistics.partition_seconds = express->partition_seconds,
        .statistics.slowest_partition_seconds = express->slowest_partition_seconds,
    };
    ebb_visit_pending_events(express, count_pending_message, &pending);
    return pending.statistics;
}

static void discard_event(void *partition, struct ebb_event *event) {
    ebb_discard_packet(partition, event);
}

static void destroy_backend(struct ebb_kernel *kernel) {
    const struct ebb_express *express = get_express(kernel);
    ebb_visit_pending_events(express, discard_event, express->partitions);
    for (uint32_t i = 0; i < express->processes.partition_count; i++) {
        struct ebb_partition *partition = &express->partitions[i];
        ebb_destroy_event_heap(&partition->local_queue);
        ebb_destroy_calendar(&partition->calendar);
        ebb_destroy_event_sorter(&partition->sorter);
        free(partition->overflow_events.items);
        free(partition->discarded_payload.items);
    }
    for (uint32_t link = 0; link < kernel->platform->link_count; link++) {
        free(express->links.details[link].waiting_packets.items);
    }
}

static struct ebb_link_context get_link_context(const struct ebb_kernel *kernel, uint32_t link,
                                                uint32_t host) {
    const struct ebb_express *express = get_express(kernel);
    const uint32_t process = express->links.timings[link].process;
    const struct ebb_link *ends = &kernel->platform->links[link];
    const bool is_shared = ends->is_on_channel || (ends->from == EBB_NO_HOST &&
                                                   ends->to == EBB_NO_HOST && !ends->is_fat_pipe);
    const uint32_t queue = ends->is_on_channel ? ends->channel : link;
    return (struct ebb_link_context){
        &express->partitions[ebb_get_process_partition(&express->processes, process)].worker,
        process != ebb_get_host_process(&express->processes, host),
        is_shared ? express->links.queues[queue].busy_until : 0};
}

static double get_uplink_backlog(const struct ebb_worker *worker, uint32_t link) {
    const struct ebb_link_table *links = &get_express(worker->kernel)->links;
    const int64_t busy_until = links->timings[link].is_on_channel
                                   ? ebb_estimate_channel_free_time(links, worker, link)
                                   : links->queues[link].busy_until;
    return ebb_to_seconds(EBB_MAX(busy_until - worker->now, 0));
}

const struct ebb_backend ebb_express_backend = {
    .name = "express",
    .capabilities = EBB_SUPPORTS_BUFFERS | EBB_SUPPORTS_COLLAPSED_LEAVES | EBB_SUPPORTS_BACKBONES |
                    EBB_SUPPORTS_ENERGY | EBB_SUPPORTS_WIRELESS,
    .bytes_per_host = 600,
    .create = create_backend,
    .run_until = run_until,
    .has_pending_events = has_pending_events,
    .get_worker = get_worker,
    .set_host_state = ebb_express_set_host_state,
    .set_link_state = ebb_express_set_link_state,
    .reconnect_host = ebb_express_reconnect_host,
    .get_pending_bytes = get_pending_bytes,
    .get_link_statistics = get_link_statistics,
    .get_statistics = get_statistics,
    .destroy = destroy_backend,
    .allocate_message = ebb_allocate_express_message,
    .schedule_timer = ebb_schedule_express_timer,
    .get_link_context = get_link_context,
    .get_uplink_backlog = get_uplink_backlog,
};
