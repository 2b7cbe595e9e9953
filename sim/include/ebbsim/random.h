/* Independent random streams, each keyed by seed, purpose and index. Draws from one stream never
 * affect another. */
#ifndef EBBSIM_RANDOM_H
#define EBBSIM_RANDOM_H

#include <ebbsim/vector.h>

#include <gsl/gsl_rng.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(default)

struct ebb_random {
    uint64_t state;
};

struct ebb_random ebb_random_stream(uint64_t seed, const char *purpose, uint64_t index);

/* A bijection on 64 bits in which every input bit affects every output bit (SplitMix64's). */
EBB_INLINED uint64_t ebb_mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

EBB_INLINED uint64_t ebb_random_bits(struct ebb_random *random) {
    random->state += UINT64_C(0x9e3779b97f4a7c15);
    return ebb_mix(random->state);
}

/* Uniform in [0, 1). */
EBB_INLINED double ebb_random_uniform(struct ebb_random *random) {
    return (double)(int64_t)(ebb_random_bits(random) >> 11) * 0x1p-53;
}

/* Uniform in [0, bound). */
EBB_INLINED uint32_t ebb_random_below(struct ebb_random *random, uint32_t bound) {
    return (uint32_t)(((__uint128_t)ebb_random_bits(random) * bound) >> 64);
}

/* The stream as a generator for GSL's distributions:
 *     gsl_rng generator = ebb_random_gsl(&stream);
 *     double x = gsl_ran_gaussian(&generator, 1); */
gsl_rng ebb_random_gsl(struct ebb_random *random);

#pragma GCC visibility pop

#endif
