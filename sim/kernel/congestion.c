#include "kernel/congestion.h"

#include <math.h>
#include <stdlib.h>

constexpr double INITIAL_WINDOW = 10; /* RFC 6928 */
constexpr double MIN_WINDOW = 2;
constexpr double DECREASE_FACTOR = 0.7; /* CUBIC's */
constexpr int64_t MILLISECOND = 1'000'000;
constexpr int64_t INITIAL_TIMEOUT = 1000 * MILLISECOND;
constexpr int64_t MIN_TIMEOUT_MARGIN = 200 * MILLISECOND;
constexpr int64_t MIN_QUEUE_DELAY_LIMIT = 20 * MILLISECOND;
constexpr int64_t MAX_BACKOFF_TIMEOUT = 60'000 * MILLISECOND;

struct ebb_congestion_state ebb_make_congestion_state(void) {
    return (struct ebb_congestion_state){.window = INITIAL_WINDOW,
                                         .slow_start_threshold = INFINITY,
                                         .base_rtt = EBB_NEVER,
                                         .round_min_rtt = EBB_NEVER,
                                         .previous_round_min_rtt = EBB_NEVER};
}

/* A buffer that never overflows gives no loss signal, and additive increase alone never equalizes
 * windows. So a standing queue is a congestion event too. The decrease empties the queue, which
 * lets a connection that started behind it measure the true `base_rtt`. */
static void limit_queue_delay(struct ebb_congestion_state *state, uint64_t next_transmission) {
    const int64_t rtt = state->round_min_rtt;
    /* A delay that remains at the minimum window is not caused by this connection. */
    state->base_rtt = state->window <= MIN_WINDOW + 2 ? rtt : EBB_MIN(state->base_rtt, rtt);
    if (rtt - state->base_rtt > EBB_MAX(state->base_rtt / 2, MIN_QUEUE_DELAY_LIMIT) &&
        state->round_end > state->recovery_end) {
        state->window = fmax(state->window * (double)state->base_rtt / (double)rtt, MIN_WINDOW);
        state->slow_start_threshold = state->window;
        state->recovery_end = next_transmission;
    }
}

/* A rise of the minimum from one round trip to the next means that a queue no longer drains. */
static void end_round(struct ebb_congestion_state *state, uint64_t next_transmission) {
    const int64_t previous = state->previous_round_min_rtt;
    const int64_t tolerance = EBB_MIN(EBB_MAX(previous / 8, 4 * MILLISECOND), 16 * MILLISECOND);
    if (state->round_min_rtt >= previous + tolerance) {
        state->slow_start_threshold = fmin(state->slow_start_threshold, state->window);
    }
    limit_queue_delay(state, next_transmission);
    state->previous_round_min_rtt = state->round_min_rtt;
    state->round_min_rtt = EBB_NEVER;
    state->round_end = next_transmission;
}

void ebb_add_rtt_sample(struct ebb_congestion_state *state, int64_t rtt, uint64_t transmission,
                        uint64_t next_transmission) {
    if (state->smoothed_rtt == 0) { /* RFC 6298, section 2 */
        state->smoothed_rtt = rtt;
        state->rtt_variation = rtt / 2;
    } else {
        state->rtt_variation += (llabs(state->smoothed_rtt - rtt) - state->rtt_variation) / 4;
        state->smoothed_rtt += (rtt - state->smoothed_rtt) / 8;
    }
    if (transmission >= state->round_end) {
        end_round(state, next_transmission);
    }
    state->round_min_rtt = EBB_MIN(state->round_min_rtt, rtt);
}

void ebb_grow_window(struct ebb_congestion_state *state, uint64_t transmission) {
    if (transmission >= state->recovery_end) {
        const double increase = state->window < state->slow_start_threshold ? 1 : 1 / state->window;
        state->window = fmin(state->window + increase, EBB_MAX_WINDOW_SEGMENTS);
    }
}

void ebb_handle_segment_loss(struct ebb_congestion_state *state, uint64_t transmission,
                             uint64_t next_transmission) {
    if (transmission >= state->recovery_end) {
        state->window = fmax(state->window * DECREASE_FACTOR, MIN_WINDOW);
        state->slow_start_threshold = state->window;
        state->recovery_end = next_transmission;
    }
}

void ebb_pace_segment(struct ebb_congestion_state *state, int64_t now, double fraction) {
    const double gain = state->window < state->slow_start_threshold ? 2 : 1.05;
    const double interval = (double)state->smoothed_rtt / (gain * state->window);
    state->release_time = EBB_MAX(state->release_time, now - ebb_round_ticks(interval / 2)) +
                          ebb_round_ticks(interval * fraction);
}

void ebb_collapse_window(struct ebb_congestion_state *state) {
    state->window = MIN_WINDOW;
}

int64_t ebb_get_retransmission_timeout(const struct ebb_congestion_state *state,
                                       unsigned timeout_count) {
    /* At least twice the round-trip time, by which slow start can increase it in one round. */
    const double rtt = (double)state->smoothed_rtt;
    const double base =
        rtt == 0 ? (double)INITIAL_TIMEOUT
                 : rtt + fmax(rtt, 4 * (double)state->rtt_variation) + (double)MIN_TIMEOUT_MARGIN;
    return ebb_round_ticks(
        fmax(base, fmin(ldexp(base, (int)timeout_count), (double)MAX_BACKOFF_TIMEOUT)));
}
