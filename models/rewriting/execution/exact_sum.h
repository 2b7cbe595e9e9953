/* A sum without rounding error, so that terms which cancel or leave a window do not erase smaller
 * ones (Shewchuk, "Adaptive Precision Floating-Point Arithmetic and Fast Robust Geometric
 * Predicates"). */
#ifndef EBB_REWRITING_EXACT_SUM_H
#define EBB_REWRITING_EXACT_SUM_H

#include "execution/double_double.h"

#include <stdint.h>

constexpr int MAX_SUM_COMPONENTS = 24;

/* A zeroed struct is the empty sum. */
struct exact_sum {
    int component_count;
    int64_t infinite_counts[2];            /* negative and positive terms; a NaN counts as both */
    double components[MAX_SUM_COMPONENTS]; /* non-overlapping, by increasing magnitude */
};

/* `sign` is 1 to add `term`, and -1 to remove a term that was added. */
void ebb_exact_sum_update(struct exact_sum *sum, struct double_double term, int sign);
struct double_double ebb_exact_sum_round(const struct exact_sum *sum);

#endif
