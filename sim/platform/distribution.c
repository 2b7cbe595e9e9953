#include "platform/distribution.h"

constexpr double MAX_LATENCY = 1e6;
constexpr double MIN_RATE = 1e-9;
constexpr double MAX_RATE = 1e30;

double ebb_sample_latency(const struct ebb_distribution *distribution, struct ebb_random random) {
    return fmin(ebb_sample_distribution(distribution, &random), MAX_LATENCY);
}

double ebb_sample_rate(const struct ebb_distribution *distribution, struct ebb_random random) {
    return fmin(fmax(ebb_sample_distribution(distribution, &random), MIN_RATE), MAX_RATE);
}
