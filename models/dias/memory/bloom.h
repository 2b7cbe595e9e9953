/* Blocked Bloom filters. A key's hash selects one cache line, and one bit or 4-bit counter in each
 * of the line's eight words.
 *
 * A counting filter stores (key, state) pairs. The key alone selects the line, so the filters of
 * all possible states share their counters and one cache miss serves a query for every state.
 *
 * Each kernel is a loop over the words of a line. Inlined into an `EBB_VECTORISED` function, it
 * compiles to one 512-bit vector, two 256-bit vectors or scalar code. */
#ifndef EBB_DIAS_BLOOM_H
#define EBB_DIAS_BLOOM_H

#include <ebbsim/random.h>
#include <ebbsim/vector.h>

constexpr size_t BLOOM_WORDS = 8;
constexpr uint64_t BLOOM_COUNTER_BITS = 4;
constexpr uint64_t BLOOM_COUNTER_MAX = (1 << BLOOM_COUNTER_BITS) - 1;

struct bloom_line {
    alignas(64) uint64_t words[BLOOM_WORDS];
};

/* Return the number of lines needed to store `key_count` keys at `false_positive_rate`. */
uint32_t ebb_bloom_count_lines(uint32_t key_count, double false_positive_rate);
uint32_t ebb_counting_count_lines(uint32_t key_count, double false_positive_rate);

/* Each host has its own `salt`, so that the false positives of different hosts are independent. */
static inline uint64_t bloom_hash_key(uint64_t salt, uint64_t key) {
    return ebb_mix(salt ^ key);
}

static inline size_t bloom_get_line_index(uint64_t hash, uint32_t line_count) {
    return (hash >> 32) * line_count >> 32;
}

/* Rehashes (`hash`, `state`) into a pattern with one byte for each word of a line. */
static inline uint64_t bloom_get_pattern(uint64_t hash, uint32_t state) {
    const __uint128_t product = (__uint128_t)(hash + state * UINT64_C(0x9e3779b97f4a7c15)) *
                                (hash ^ UINT64_C(0xd6e8feb86659fd93));
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Returns `value` through an optimization barrier. Without it, GCC narrows shift counts to 32 bits
 * and turns masks into bit tests, which costs shuffles or prevents vectorisation. */
static inline uint64_t bloom_prevent_folding(uint64_t value) {
#ifdef __clang__
    return value;
#else
    return __builtin_assoc_barrier(value);
#endif
}

/* Returns the position of the pattern's field of `field_bits` (1 or 4) in word `word_index`. */
static inline uint64_t bloom_get_shift(uint64_t pattern, size_t word_index, uint64_t field_bits) {
    static constexpr uint64_t byte_offsets[BLOOM_WORDS] = {0, 8, 16, 24, 32, 40, 48, 56};
    return bloom_prevent_folding(pattern >> byte_offsets[word_index] & (64 - field_bits));
}

/* Whether the pattern's field is nonzero in every word. */
static inline bool bloom_test_fields(const struct bloom_line *line, uint64_t pattern,
                                     uint64_t field_bits) {
    const uint64_t field_mask = (UINT64_C(1) << field_bits) - 1;
    bool has_zero = false;
    for (size_t i = 0; i < BLOOM_WORDS; i++) {
        const uint64_t shift = bloom_get_shift(pattern, i, field_bits);
        has_zero |= (line->words[i] & bloom_prevent_folding(field_mask << shift)) == 0;
    }
    return !has_zero;
}

static inline bool bloom_has_key(const struct bloom_line *line, uint64_t hash) {
    return bloom_test_fields(line, bloom_get_pattern(hash, UINT32_MAX), 1);
}

static inline void bloom_add_key(struct bloom_line *line, uint64_t hash) {
    const uint64_t pattern = bloom_get_pattern(hash, UINT32_MAX);
    for (size_t i = 0; i < BLOOM_WORDS; i++) {
        line->words[i] |= UINT64_C(1) << bloom_get_shift(pattern, i, 1);
    }
}

static inline bool counting_has_pair(const struct bloom_line *line, uint64_t hash, uint32_t state) {
    return bloom_test_fields(line, bloom_get_pattern(hash, state), BLOOM_COUNTER_BITS);
}

/* Adds a pair (`delta` = 1), or removes one for which `counting_has_pair` is true (`delta` = -1).
 * Counters saturate: one that has reached `BLOOM_COUNTER_MAX` never changes again. */
static inline void counting_update_pair(struct bloom_line *line, uint64_t hash, uint32_t state,
                                        int delta) {
    const uint64_t pattern = bloom_get_pattern(hash, state);
    for (size_t i = 0; i < BLOOM_WORDS; i++) {
        const uint64_t shift = bloom_get_shift(pattern, i, BLOOM_COUNTER_BITS);
        const uint64_t is_saturated =
            ((line->words[i] >> shift & BLOOM_COUNTER_MAX) + 1) >> BLOOM_COUNTER_BITS;
        const uint64_t step = bloom_prevent_folding(is_saturated ^ 1) << shift;
        line->words[i] += delta > 0 ? step : -step;
    }
}

#endif
