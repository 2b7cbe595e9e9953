/* The FIFO queue of a link. Its state is one departure time, so a packet needs no event to leave.
 *
 * A link's latency is split into a delay before its queue and a delay after it. That changes no
 * arrival time, since all packets are shifted equally, but it lets the queue run in the logical
 * process at either end. Times here are on that shifted axis. */
#ifndef EBB_BACKENDS_EXPRESS_LINK_QUEUE_H
#define EBB_BACKENDS_EXPRESS_LINK_QUEUE_H

#include "kernel/kernel.h"

/* Changes only at barriers. */
struct ebb_link_timing {
    double ticks_per_byte;
    int64_t entry_delay;
    int64_t exit_delay;
    uint32_t process;
    /* Entering it takes no more than its queue: it is no fat pipe, and has no loss, channel, meter
     * or `may_have_failed`. */
    bool is_simple_fifo;
    bool has_buffer_limit;
    bool is_sole_downlink : 1; /* the only FIFO downlink of its process */
    bool is_on_channel : 1;
    bool has_association : 1;
    bool may_have_failed : 1; /* if false, neither it nor a host at its end has ever been down */
};

/* The two directions of a host's link share a cache line. */
struct ebb_link_queue {
    int64_t busy_until;
    uint64_t bytes; /* accepted */
    uint64_t packet_count;
    int64_t max_backlog; /* the longest wait that a packet has had at the current bandwidth */
};

struct ebb_waiting_packet {
    int64_t start_time;
    uint32_t bytes;
};

/* The rest of a link's state. Most runs never touch these pages. */
struct ebb_link_detail {
    EBB_RING(struct ebb_waiting_packet) waiting_packets; /* only if the buffer is limited */
    uint64_t waiting_bytes;
    double max_queue_bytes;
    _Atomic uint64_t drop_count;
    uint64_t overflow_count;
    uint64_t earlier_bytes; /* accepted at other bandwidths than the current one */
    double earlier_busy_ticks;
    /* Of a channel: copies of `busy_until` for other processes, which may read only the value from
     * before the current window. That is `previous_busy_until` if `update_window` is this one. */
    _Atomic int64_t latest_busy_until;
    _Atomic int64_t previous_busy_until;
    _Atomic int64_t update_window;
    /* Of an uplink on a channel: when its owner expects its last packet to have been sent. */
    int64_t expected_departure;
};

/* The state of all links, by index. */
struct ebb_link_table {
    struct ebb_link_timing *timings;
    struct ebb_link_queue *queues;
    struct ebb_link_detail *details;
    bool can_fail; /* a link can get `may_have_failed` or `has_association` */
};

/* At least one tick, so that packets leave at distinct times. */
static inline int64_t ebb_get_transmission_time(double ticks_per_byte, uint32_t bytes) {
    const int64_t duration = ebb_round_ticks(bytes * ticks_per_byte);
    return EBB_MAX(duration, 1);
}

/* Returns the time at which the packet's last byte is sent. */
static inline int64_t ebb_enqueue_packet(struct ebb_link_queue *queue, int64_t now, uint32_t bytes,
                                         double ticks_per_byte) {
    const int64_t start = EBB_MAX(queue->busy_until, now);
    const int64_t end = start + ebb_get_transmission_time(ticks_per_byte, bytes);
    queue->max_backlog = EBB_MAX(queue->max_backlog, start - now);
    queue->busy_until = EBB_MIN(end, EBB_NEVER);
    queue->bytes += bytes;
    queue->packet_count++;
    return queue->busy_until;
}

/* Tail drop: returns false if a packet that must wait until `start_time` does not fit into the
 * link's buffer. */
bool ebb_reserve_buffer(const struct ebb_link_table *table, uint32_t link, int64_t now,
                        int64_t start_time, uint32_t bytes, double buffer_bytes);

/* These take the true time of a barrier. */

void ebb_clear_link_queue(const struct ebb_link_table *table, uint32_t link, int64_t time);

/* Rescales what is queued. The caller must move the queued packets with ebb_rescale_time. */
void ebb_set_link_rate(const struct ebb_link_table *table, uint32_t link, int64_t time,
                       double ticks_per_byte);

/* Scales the part of `time` that lies after `pivot`. */
int64_t ebb_rescale_time(int64_t time, int64_t pivot, double factor);

struct ebb_link_statistics ebb_read_link_statistics(const struct ebb_link_table *table,
                                                    uint32_t link, int64_t time);

#endif
