#include "backends/express/link_queue.h"

#include <math.h>

bool ebb_reserve_buffer(const struct ebb_link_table *table, uint32_t link, int64_t now,
                        int64_t start_time, uint32_t bytes, double buffer_bytes) {
    struct ebb_link_detail *detail = &table->details[link];
    while (detail->waiting_packets.count > 0 &&
           EBB_RING_AT(detail->waiting_packets, 0).start_time <= now) {
        detail->waiting_bytes -= EBB_RING_AT(detail->waiting_packets, 0).bytes;
        EBB_RING_POP(detail->waiting_packets);
    }
    const double total_bytes = (double)(detail->waiting_bytes + bytes);
    if (total_bytes > buffer_bytes) {
        detail->overflow_count++;
        return false;
    }
    EBB_RING_PUSH(detail->waiting_packets, (struct ebb_waiting_packet){start_time, bytes});
    detail->waiting_bytes += bytes;
    detail->max_queue_bytes = EBB_MAX(detail->max_queue_bytes, total_bytes);
    return true;
}

static bool is_used_channel(const struct ebb_link_table *table, uint32_t link) {
    return table->details[link].latest_busy_until > 0;
}

static double get_backlog_ticks(const struct ebb_link_table *table, uint32_t link, int64_t time) {
    const int64_t backlog =
        table->queues[link].busy_until - time - table->timings[link].entry_delay;
    return (double)EBB_MAX(backlog, 0);
}

/* On a channel, the packet in transmission counts as sent. */
static uint64_t get_unsent_bytes(const struct ebb_link_table *table, uint32_t link, int64_t time) {
    const struct ebb_link_timing *timing = &table->timings[link];
    if (!timing->is_on_channel && !is_used_channel(table, link)) {
        return (uint64_t)fmin(round(get_backlog_ticks(table, link, time) / timing->ticks_per_byte),
                              (double)table->queues[link].bytes);
    }
    const struct ebb_link_detail *detail = &table->details[link];
    uint64_t bytes = detail->waiting_bytes;
    for (size_t i = 0; i < detail->waiting_packets.count &&
                       EBB_RING_AT(detail->waiting_packets, i).start_time <= time;
         i++) {
        bytes -= EBB_RING_AT(detail->waiting_packets, i).bytes;
    }
    return bytes;
}

void ebb_clear_link_queue(const struct ebb_link_table *table, uint32_t link, int64_t time) {
    struct ebb_link_queue *queue = &table->queues[link];
    queue->bytes -= get_unsent_bytes(table, link, time);
    const double backlog_ticks = get_backlog_ticks(table, link, time);
    queue->busy_until = EBB_MIN(queue->busy_until, time + table->timings[link].entry_delay);
    if (is_used_channel(table, link)) {
        table->details[link].earlier_busy_ticks -= backlog_ticks;
        table->details[link].latest_busy_until = queue->busy_until;
    }
    if (table->timings[link].is_on_channel) {
        table->details[link].expected_departure = 0;
    }
    if (table->details[link].waiting_packets.count > 0) {
        table->details[link].waiting_packets.count = 0;
        table->details[link].waiting_bytes = 0;
    }
}

int64_t ebb_rescale_time(int64_t time, int64_t pivot, double factor) {
    const int64_t rescaled = pivot + ebb_round_ticks((double)(time - pivot) * factor);
    return time > pivot ? EBB_MIN(rescaled, EBB_NEVER) : time;
}

void ebb_set_link_rate(const struct ebb_link_table *table, uint32_t link, int64_t time,
                       double ticks_per_byte) {
    struct ebb_link_timing *timing = &table->timings[link];
    struct ebb_link_queue *queue = &table->queues[link];
    struct ebb_link_detail *detail = &table->details[link];
    const struct ebb_link_statistics statistics = ebb_read_link_statistics(table, link, time);
    detail->earlier_bytes = (uint64_t)statistics.bytes;
    detail->earlier_busy_ticks = statistics.busy_seconds * 1e9;
    detail->max_queue_bytes = statistics.max_queue_bytes;
    queue->max_backlog = 0;

    const int64_t pivot = time + timing->entry_delay;
    const double factor = ticks_per_byte / timing->ticks_per_byte;
    queue->busy_until = ebb_rescale_time(queue->busy_until, pivot, factor);
    for (size_t i = 0; i < detail->waiting_packets.count; i++) {
        int64_t *start_time = &EBB_RING_AT(detail->waiting_packets, i).start_time;
        *start_time = ebb_rescale_time(*start_time, pivot, factor);
    }
    timing->ticks_per_byte = ticks_per_byte;
}

struct ebb_link_statistics ebb_read_link_statistics(const struct ebb_link_table *table,
                                                    uint32_t link, int64_t time) {
    const struct ebb_link_queue *queue = &table->queues[link];
    const struct ebb_link_detail *detail = &table->details[link];
    const double ticks_per_byte = table->timings[link].ticks_per_byte;
    const double unsent_bytes = (double)get_unsent_bytes(table, link, time);
    const double bytes = (double)queue->bytes - unsent_bytes;
    /* A channel adds the time of each packet to `earlier_busy_ticks` when it accepts it. */
    const double further_busy_ticks =
        is_used_channel(table, link) ? -get_backlog_ticks(table, link, time)
                                     : (bytes - (double)detail->earlier_bytes) * ticks_per_byte;
    /* Only limited buffers and channels track single packets. Otherwise the bytes ahead of an
     * arriving packet approximate the queue length, to within one packet. */
    const double max_backlog_bytes = detail->waiting_packets.capacity == 0
                                         ? round((double)queue->max_backlog / ticks_per_byte)
                                         : 0;
    return (struct ebb_link_statistics){
        .bytes = bytes,
        .busy_seconds = (detail->earlier_busy_ticks + further_busy_ticks) / 1e9,
        .packet_count = queue->packet_count,
        .drop_count = detail->drop_count,
        .overflow_count = detail->overflow_count,
        .queue_bytes = unsent_bytes,
        .max_queue_bytes = fmax(detail->max_queue_bytes, max_backlog_bytes),
    };
}
