/* Arithmetic helpers for metrics and sorting. */
#ifndef EBBSIM_NUMBERS_H
#define EBBSIM_NUMBERS_H

#include <math.h>
#include <stddef.h>

#pragma GCC visibility push(default)

/* -1, 0 or 1, as a `qsort` comparison function returns. */
#define EBB_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Returns NAN if `denominator` is zero. */
static inline double ebb_ratio(double numerator, double denominator) {
    return denominator != 0 ? numerator / denominator : NAN;
}

/* Returns the nearest-rank percentile, for `percent` from 1 to 100, or NAN if `count` is 0.
 * Reorders `values`. */
double ebb_percentile(double *values, size_t count, unsigned percent);

#pragma GCC visibility pop

#endif
