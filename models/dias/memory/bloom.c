#include "memory/bloom.h"

#include <gsl/gsl_randist.h>
#include <math.h>

constexpr uint32_t MAX_KEYS_PER_LINE = 200;

/* A line has a Poisson-distributed number of keys with mean `load`, plus `extra_keys`. */
static double compute_false_positive_rate(double load, unsigned extra_keys,
                                          double fields_per_word) {
    double rate = 0;
    for (unsigned keys = 0; keys < 3 * MAX_KEYS_PER_LINE; keys++) {
        const double fill_ratio = 1 - pow(1 - 1 / fields_per_word, keys + extra_keys);
        rate += gsl_ran_poisson_pdf(keys, load) * pow(fill_ratio, BLOOM_WORDS);
    }
    return rate;
}

static uint32_t count_lines(uint32_t keys, double rate, unsigned extra_keys,
                            double fields_per_word) {
    double low = 0;
    double high = MAX_KEYS_PER_LINE;
    while (high - low > high / 1000) {
        const double load = (low + high) / 2;
        if (compute_false_positive_rate(load, extra_keys, fields_per_word) > rate) {
            high = load;
        } else {
            low = load;
        }
    }
    return (uint32_t)fmin(floor(keys / low) + 1, UINT32_MAX);
}

uint32_t ebb_bloom_count_lines(uint32_t key_count, double false_positive_rate) {
    return count_lines(key_count, false_positive_rate, 0, 64);
}

/* Most queries are for a key that the line already stores with another state, hence one extra
 * key. */
uint32_t ebb_counting_count_lines(uint32_t key_count, double false_positive_rate) {
    return count_lines(key_count, false_positive_rate, 1, 16);
}
