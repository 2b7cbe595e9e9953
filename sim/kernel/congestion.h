/* Congestion control for the reliable transport: slow start, which ends when the round-trip time
 * rises (as in RFC 9406), then additive increase, and multiplicative decrease at a loss or a
 * standing queue. Segments are paced. */
#ifndef EBB_KERNEL_CONGESTION_H
#define EBB_KERNEL_CONGESTION_H

#include "kernel/connection.h"

struct ebb_congestion_state ebb_make_congestion_state(void);

/* `transmission` is the one that was acknowledged, and `next_transmission` the next to be sent. */
void ebb_add_rtt_sample(struct ebb_congestion_state *state, int64_t rtt, uint64_t transmission,
                        uint64_t next_transmission);

/* For each segment that is acknowledged while the window limits the sender. */
void ebb_grow_window(struct ebb_congestion_state *state, uint64_t transmission);

/* Shrinks the window at most once per round trip. */
void ebb_handle_segment_loss(struct ebb_congestion_state *state, uint64_t transmission,
                             uint64_t next_transmission);

/* Advances `release_time` for a segment that is `fraction` of a full one, so that a window is
 * spread over a round trip. */
void ebb_pace_segment(struct ebb_congestion_state *state, int64_t now, double fraction);

/* After several timeouts in a row, the path's capacity is unknown. */
void ebb_collapse_window(struct ebb_congestion_state *state);

/* The retransmission timeout after `timeout_count` timeouts in a row. */
int64_t ebb_get_retransmission_timeout(const struct ebb_congestion_state *state,
                                       unsigned timeout_count);

#endif
