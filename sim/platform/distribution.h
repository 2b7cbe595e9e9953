/* Samples of a distribution, clamped to the range that a link or host can have. */
#ifndef EBB_PLATFORM_DISTRIBUTION_H
#define EBB_PLATFORM_DISTRIBUTION_H

#include "platform/diagnostics.h"

#include <ebbsim/distribution.h>

double ebb_sample_latency(const struct ebb_distribution *distribution, struct ebb_random random);
double ebb_sample_rate(const struct ebb_distribution *distribution, struct ebb_random random);

#endif
