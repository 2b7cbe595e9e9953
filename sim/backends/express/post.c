/* The functions that nodes call for every event handle only the common case, in which a chunk has
 * space. They leave the others to tail calls, so that they need not save registers. */
#include "backends/express/post.h"

#include "backends/express/packet.h"

[[gnu::noinline]] static void *post_message(struct ebb_worker *worker, uint32_t host,
                                            struct ebb_envelope envelope, int64_t time) {
    struct ebb_partition *partition = ebb_get_worker_partition(worker);
    const struct ebb_event header =
        ebb_make_message_header(worker, EBB_MIN(time, EBB_NEVER), envelope, host != worker->host);
    return ebb_post_event(partition, ebb_get_host_process(&partition->express->processes, host),
                          &header) +
           1;
}

[[gnu::noinline]] void *ebb_allocate_express_message(struct ebb_worker *worker, uint32_t host,
                                                     struct ebb_envelope envelope, int64_t delay) {
    return host == worker->host
               ? post_message(worker, host, envelope, worker->now + delay)
               : ebb_send_packets(ebb_get_worker_partition(worker), host, envelope, delay);
}

/* Between windows `horizon` is 0, and nothing can be staged. */
static inline bool can_stage(const struct ebb_partition *partition, int64_t time) {
    return (uint64_t)time > (uint64_t)partition->horizon - 1 &&
           partition->staged_count < EBB_MAX_STAGED_EVENTS;
}

static inline struct ebb_event *stage_event(struct ebb_partition *partition, uint32_t process) {
    struct ebb_staged_event *staged = &partition->staged_events[partition->staged_count++];
    staged->process = process;
    return &staged->header;
}

/* Returns NULL unless a message that is due at `time` can be stored quickly. `min_time` is known
 * much sooner and is usually in the same window, so it selects the bucket. */
EBB_INLINED struct ebb_event *try_store_message(struct ebb_partition *partition, uint32_t host,
                                                size_t size, int64_t min_time, int64_t time) {
    struct ebb_calendar_queue *calendar = &partition->calendar;
    return (min_time ^ time) >> calendar->window_bits != 0
               ? NULL
               : ebb_try_append_event(
                     calendar, min_time,
                     ebb_get_process_partition(&partition->express->processes, host), host,
                     ebb_get_padded_event_size(size));
}

void *ebb_allocate_star_message(struct ebb_worker *worker, uint32_t host,
                                struct ebb_envelope envelope, int64_t delay) {
    struct ebb_partition *partition = ebb_get_worker_partition(worker);
    const struct ebb_express *express = partition->express;
    if (host == worker->host || envelope.wire_bytes > worker->kernel->mtu) {
        return ebb_allocate_express_message(worker, host, envelope, delay);
    }
    const int64_t latency = 2 * express->star_timing.exit_delay + delay;
    const int64_t time =
        latency + ebb_enqueue_packet(&express->links.queues[2 * (size_t)worker->host], worker->now,
                                     envelope.wire_bytes, express->star_timing.ticks_per_byte);
    struct ebb_event *event =
        delay != 0 && envelope.size <= EBB_MAX_STAGED_PAYLOAD_BYTES && time < EBB_NEVER &&
                can_stage(partition, time)
            ? stage_event(partition, host)
            : try_store_message(partition, host, envelope.size, worker->now + latency, time);
    if (event == NULL) {
        return post_message(worker, host, envelope, time);
    }
    ebb_store_event_header(event, ebb_make_message_header(worker, time, envelope, true));
    return event + 1;
}

[[gnu::noinline]] static void post_timer(struct ebb_worker *worker, int64_t time,
                                         enum ebb_event_class type, uint32_t address,
                                         uint64_t tag) {
    struct ebb_partition *partition = ebb_get_worker_partition(worker);
    ebb_flush_staged_events(partition);
    const struct ebb_event header = ebb_make_timer_header(worker, time, type, address, tag);
    ebb_post_event(partition, ebb_get_host_process(&partition->express->processes, worker->host),
                   &header);
}

void ebb_schedule_express_timer(struct ebb_worker *worker, int64_t time, enum ebb_event_class type,
                                uint32_t address, uint64_t tag) {
    struct ebb_partition *partition = ebb_get_worker_partition(worker);
    if (!can_stage(partition, time)) {
        post_timer(worker, time, type, address, tag);
        return;
    }
    const uint32_t process = ebb_get_host_process(&partition->express->processes, worker->host);
    ebb_store_event_header(stage_event(partition, process),
                           ebb_make_timer_header(worker, time, type, address, tag));
}
