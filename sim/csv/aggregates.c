#include "csv/aggregates.h"

#include <ebbsim/memory.h>

#include <math.h>

constexpr double MAX_RESOLUTION = 1e9;
constexpr double RELATIVE_TOLERANCE = 1e-11;
/* Factor by which each non-matching column raises the probability of a coincidental match. */
constexpr double MISMATCH_FACTOR = 4;

/* Returns the largest power of ten up to `resolution` that divides `value`. */
static double refine_resolution(double resolution, double value) {
    while (fabs(value - resolution * nearbyint(value / resolution)) >
               RELATIVE_TOLERANCE * fabs(value) &&
           resolution > 1e-30) {
        resolution /= 10;
    }
    return resolution;
}

void ebb_aggregates_add_row(struct ebb_column_aggregates *columns, const double *values,
                            size_t width) {
    for (size_t i = 0; i < width; i++) {
        struct ebb_column_aggregates *column = &columns[i];
        const double value = values[i];
        if (isnan(value)) {
            continue;
        }
        const bool is_first = column->count++ == 0;
        column->nonzero_count += value != 0;
        column->repeat_count += !is_first && value == column->last;
        column->sum += value;
        column->min = is_first ? value : EBB_MIN(column->min, value);
        column->max = is_first ? value : EBB_MAX(column->max, value);
        column->last = value;
        column->resolution =
            refine_resolution(is_first ? MAX_RESOLUTION : column->resolution, value);
    }
}

/* Returns the probability that a data value equals `expected` as closely as `value` does, or NAN
 * if `value` is not `expected` after rounding. `accumulated_error` is the rounding error of the
 * column's cells in `expected`. */
static double get_coincidence_probability(const struct ebb_column_aggregates *column, double value,
                                          double expected, double accumulated_error,
                                          bool *is_exact) {
    const double resolution = refine_resolution(column->resolution, value);
    const double rounding_unit = refine_resolution(1, value);
    const double difference = fabs(value - expected);
    const double range = fmax(column->max, value) - fmin(column->min, value) + resolution;
    const bool is_in_range = value >= column->min && value <= column->max;
    double probability = resolution / range / column->count;
    if (difference > 1e-9 * fabs(expected)) {
        if (difference > 0.501 * rounding_unit + accumulated_error) {
            return NAN;
        }
        *is_exact = false;
        probability = fmax(resolution, 2 * difference) / range;
    }
    /* In a skewed column, the most frequent value is far more probable than 1 / range. */
    if (is_in_range && resolution == column->resolution) {
        probability = fmax(probability, column->repeat_count / column->count);
    }
    return fmin(probability, 1);
}

static double match_column(const struct ebb_column_aggregates *column, double value,
                           unsigned aggregates, bool *is_exact) {
    double probability = NAN;
    if ((aggregates & EBB_AGGREGATE_SUM) != 0 && column->nonzero_count > 1) {
        const double error =
            column->resolution < 0.5 ? sqrt(column->count) * column->resolution / 2 : 0;
        probability = get_coincidence_probability(column, value, column->sum, error, is_exact);
    }
    if ((aggregates & EBB_AGGREGATE_MEAN) != 0 && isnan(probability)) {
        probability =
            get_coincidence_probability(column, value, column->sum / column->count, 0, is_exact);
    }
    if ((aggregates & EBB_AGGREGATE_OTHER) != 0 && isnan(probability) &&
        (value == column->min || value == column->max || value == column->count)) {
        probability = 1;
    }
    return probability;
}

struct ebb_aggregate_match ebb_aggregates_match_row(const struct ebb_column_aggregates *columns,
                                                    const double *values, size_t width,
                                                    unsigned aggregates) {
    struct ebb_aggregate_match match = {.is_exact = true};
    double log_probability = 0;
    for (size_t i = 0; i < width; i++) {
        const struct ebb_column_aggregates *column = &columns[i];
        const double value = values[i];
        const bool is_uninformative = (value == column->min && value == column->max) ||
                                      (value == column->sum && column->nonzero_count < 2);
        if (isnan(value) || column->count < 2 || is_uninformative) {
            continue;
        }
        const double probability = match_column(column, value, aggregates, &match.is_exact);
        if (isnan(probability)) {
            match.mismatch_count++;
        } else if (value != 0) {
            match.match_count++;
            log_probability += log(probability);
        }
    }
    match.coincidence_probability =
        fmin(exp(log_probability + (double)match.mismatch_count * log(MISMATCH_FACTOR)), 1);
    return match;
}
