#include <ebbsim/map.h>
#include <ebbsim/random.h>

#include <string.h>

struct ebb_random ebb_random_stream(uint64_t seed, const char *purpose, uint64_t index) {
    const uint64_t family = ebb_hash(purpose, strlen(purpose), ebb_mix(seed));
    return (struct ebb_random){ebb_mix(family + ebb_mix(index + 1))};
}

static void set_seed(void *state, unsigned long seed) {
    ((struct ebb_random *)state)->state = ebb_mix(seed);
}

static unsigned long get_bits(void *state) {
    return ebb_random_bits(state) >> 32;
}

static double get_double(void *state) {
    return ebb_random_uniform(state);
}

gsl_rng ebb_random_gsl(struct ebb_random *random) {
    static const gsl_rng_type type = {"ebbsim", UINT32_MAX, 0,         sizeof *random,
                                      set_seed, get_bits,   get_double};
    return (gsl_rng){&type, random};
}
