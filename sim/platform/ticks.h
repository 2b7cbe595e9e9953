/* Simulated time in ticks of one nanosecond. */
#ifndef EBB_PLATFORM_TICKS_H
#define EBB_PLATFORM_TICKS_H

#include <stdint.h>

/* About 73 years, so that the sum of three times does not overflow. */
constexpr int64_t EBB_NEVER = INT64_C(1) << 61;

/* Saturates at EBB_NEVER. */
static inline int64_t ebb_round_ticks(double nanoseconds) {
    /* NOLINTNEXTLINE(bugprone-incorrect-roundings): never below -0.5, and llround is a call */
    return nanoseconds < (double)EBB_NEVER ? (int64_t)(nanoseconds + 0.5) : EBB_NEVER;
}

static inline int64_t ebb_to_ticks(double seconds) {
    return ebb_round_ticks(seconds * 1e9);
}

static inline double ebb_to_seconds(int64_t ticks) {
    return (double)ticks / 1e9;
}

#endif
