/* Partial answers, which nodes compute and controllers merge. */
#ifndef EBB_ALLOCATION_AGGREGATE_H
#define EBB_ALLOCATION_AGGREGATE_H

#include <ebbsim/memory.h>

#include <stddef.h>
#include <stdint.h>

enum ebb_range_function {
    EBB_RANGE_COUNT,
    EBB_RANGE_SUM,
    EBB_RANGE_MEAN,
    EBB_RANGE_VARIANCE,
    EBB_RANGE_MIN,
    EBB_RANGE_MAX,
    EBB_RANGE_CORRELATION,
};

/* An aggregate function of column `x`, or of columns `x` and `y` for a correlation. */
struct ebb_range_aggregate {
    enum ebb_range_function function;
    uint32_t x;
    uint32_t y;
};

/* Zero-initialized, it is the aggregate of no rows. */
struct ebb_partial {
    double count;
    double sum_x;
    double sum_error; /* the rounding error of sum_x, so that a large value does not erase others */
    double min;
    double max;
    /* The moments, which are valid only if ebb_uses_moments holds for the function */
    double mean_x;
    double mean_y;
    double xx; /* sums of products of deviations from the means */
    double yy;
    double xy;
};

static inline bool ebb_uses_moments(enum ebb_range_function function) {
    return function == EBB_RANGE_VARIANCE || function == EBB_RANGE_CORRELATION;
}

/* Pairwise update of Chan, Golub and LeVeque; numerically stable when the mean is large. */
static inline void ebb_partial_merge_moments(struct ebb_partial *partial,
                                             const struct ebb_partial *other) {
    const double fraction = other->count / (partial->count + other->count);
    const double weight = partial->count * fraction;
    const double dx = other->mean_x - partial->mean_x;
    const double dy = other->mean_y - partial->mean_y;
    partial->mean_x += dx * fraction;
    partial->mean_y += dy * fraction;
    partial->xx += other->xx + dx * dx * weight;
    partial->yy += other->yy + dy * dy * weight;
    partial->xy += other->xy + dx * dy * weight;
}

static inline void ebb_partial_merge(struct ebb_partial *partial, const struct ebb_partial *other,
                                     enum ebb_range_function function) {
    if (other->count == 0) {
        return;
    }
    if (partial->count == 0) {
        *partial = *other;
        return;
    }
    if (ebb_uses_moments(function)) {
        ebb_partial_merge_moments(partial, other);
    }
    /* Knuth's TwoSum gives the exact error of the addition. */
    const double sum = partial->sum_x + other->sum_x;
    const double addend = sum - partial->sum_x;
    partial->sum_error +=
        other->sum_error + ((partial->sum_x - (sum - addend)) + (other->sum_x - addend));
    partial->sum_x = sum;
    partial->count += other->count;
    partial->min = EBB_MIN(partial->min, other->min);
    partial->max = EBB_MAX(partial->max, other->max);
}

static inline void ebb_partial_add(struct ebb_partial *partial, double x, double y,
                                   enum ebb_range_function function) {
    const struct ebb_partial row = {
        .count = 1, .sum_x = x, .min = x, .max = x, .mean_x = x, .mean_y = y};
    ebb_partial_merge(partial, &row, function);
}

/* Folds `sum_error` into the sum, since a message carries one double for it. */
static inline void ebb_partial_round(struct ebb_partial *partial) {
    partial->sum_x += partial->sum_error;
    partial->sum_error = 0;
}

/* Returns the magnitude below which the function's value may be only rounding error. */
double ebb_partial_get_rounding_bound(const struct ebb_partial *partial,
                                      enum ebb_range_function function);

/* NAN where the function is undefined, as for the mean of no rows. */
double ebb_partial_evaluate(const struct ebb_partial *partial, enum ebb_range_function function);

/* Encoded size in bytes of the members that `function` needs. */
size_t ebb_partial_get_encoded_size(const struct ebb_partial *partial,
                                    enum ebb_range_function function);

#endif
