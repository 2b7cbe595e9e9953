#include "backends/express/channel.h"

#include <stdatomic.h>

/* A window is identified by its start, `kernel->committed_time`. */

int64_t ebb_enqueue_on_channel(const struct ebb_link_table *table, const struct ebb_kernel *kernel,
                               uint32_t link, int64_t now, uint32_t bytes) {
    const uint32_t channel = kernel->platform->links[link].channel;
    const double ticks_per_byte = table->timings[link].ticks_per_byte;
    struct ebb_link_detail *detail = &table->details[channel];
    struct ebb_link_queue *queue = &table->queues[channel];
    table->queues[link].bytes += bytes;
    table->queues[link].packet_count++;
    detail->earlier_busy_ticks += bytes * ticks_per_byte;
    /* Rates differ by packet, so a backlog in ticks does not determine the bytes that wait. A
     * limited buffer has recorded the packet already. */
    if (queue->busy_until > now) {
        ebb_reserve_buffer(table, channel, now, queue->busy_until, bytes, INFINITY);
        if (!table->timings[link].has_buffer_limit) {
            ebb_reserve_buffer(table, link, now, queue->busy_until, bytes, INFINITY);
        }
    }
    if (atomic_load_explicit(&detail->update_window, memory_order_relaxed) !=
        kernel->committed_time) {
        atomic_store_explicit(&detail->previous_busy_until, queue->busy_until,
                              memory_order_relaxed);
        atomic_store_explicit(&detail->update_window, kernel->committed_time, memory_order_release);
    }
    const int64_t departure_time = ebb_enqueue_packet(queue, now, bytes, ticks_per_byte);
    atomic_store_explicit(&detail->latest_busy_until, departure_time, memory_order_release);
    return departure_time;
}

int64_t ebb_estimate_channel_free_time(const struct ebb_link_table *table,
                                       const struct ebb_worker *worker, uint32_t uplink) {
    const struct ebb_kernel *kernel = worker->kernel;
    const struct ebb_link_detail *detail = &table->details[kernel->platform->links[uplink].channel];
    /* If `latest` is from this window, then the loads after it see that. */
    const int64_t latest = detail->latest_busy_until;
    const int64_t busy_until =
        detail->update_window == kernel->committed_time ? detail->previous_busy_until : latest;
    const int64_t free_time = EBB_MAX(busy_until - table->timings[uplink].entry_delay,
                                      table->details[uplink].expected_departure);
    return EBB_MAX(free_time, worker->now);
}

void ebb_expect_on_channel(const struct ebb_link_table *table, const struct ebb_worker *worker,
                           uint32_t uplink, uint32_t bytes) {
    const int64_t departure_time =
        ebb_estimate_channel_free_time(table, worker, uplink) +
        ebb_get_transmission_time(table->timings[uplink].ticks_per_byte, bytes);
    table->details[uplink].expected_departure = EBB_MIN(departure_time, EBB_NEVER);
}
