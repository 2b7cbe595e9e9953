/* Branch-free primitives for testing a range against vectors of 16 one-byte cells. */
#ifndef EBB_ALLOCATION_LANES_H
#define EBB_ALLOCATION_LANES_H

#include <math.h>
#include <stdint.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

constexpr int EBB_GRID_LANES = 16;

typedef uint8_t byte_vector
    __attribute__((vector_size(EBB_GRID_LANES * sizeof(uint8_t)), aligned(1)));

struct ebb_cell_range {
    uint8_t low;
    uint8_t high;
};

typedef int32_t int_vector __attribute__((vector_size(sizeof(byte_vector))));

/* Returns (value - origin) * scale for `low` in element 0 and for `high` in element 1, clamped to
 * [0, max_cell]. The NaN of an infinite end times a zero scale becomes 0, like every other value at
 * that scale. */
static inline int_vector quantize_range(double low, double high, double origin, double scale,
                                        double max_cell) {
    typedef double double_pair __attribute__((vector_size(2 * sizeof(double))));
    const double_pair positions = ((double_pair){low, high} - origin) * scale;
#ifdef __SSE2__
    return (int_vector)_mm_cvttpd_epi32(
        _mm_min_pd(_mm_max_pd(positions, _mm_setzero_pd()), _mm_set1_pd(max_cell)));
#else
    return (int_vector){(int)fmin(fmax(positions[0], 0), max_cell),
                        (int)fmin(fmax(positions[1], 0), max_cell)};
#endif
}

/* Copies byte `index` of `vector` to all lanes. The byte order is little-endian. */
static inline byte_vector broadcast_byte(int_vector vector, uint8_t index) {
#ifdef __clang__
    return (byte_vector){} + ((byte_vector)vector)[index];
#else
    return __builtin_shuffle((byte_vector)vector, (byte_vector){} + index);
#endif
}

/* Returns max(a - b, 0) in each lane, which is 0 where a <= b. */
static inline byte_vector subtract_saturated(byte_vector a, byte_vector b) {
#ifdef __SSE2__
    return (byte_vector)_mm_subs_epu8((__m128i)a, (__m128i)b);
#else
    return (a - b) & (byte_vector)(a > b);
#endif
}

/* Returns one bit per lane, which is set if the lane is 0. */
static inline uint64_t find_zero_lanes(byte_vector vector) {
#ifdef __SSE2__
    return (uint32_t)_mm_movemask_epi8((__m128i)(vector == 0));
#else
    uint64_t bits = 0;
    for (int lane = 0; lane < EBB_GRID_LANES; lane++) {
        bits |= (uint64_t)(vector[lane] == 0) << lane;
    }
    return bits;
#endif
}

/* Returns a mask of the first `count` bits; `count` may exceed 63. */
static inline uint64_t get_low_bits(uint32_t count) {
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

#endif
