#include "aggregate.h"

#include <float.h>
#include <math.h>

double ebb_partial_get_rounding_bound(const struct ebb_partial *partial,
                                      enum ebb_range_function function) {
    const double row_error = 4 * DBL_EPSILON * fmax(fabs(partial->min), fabs(partial->max));
    switch (function) {
    case EBB_RANGE_SUM:
        return row_error * partial->count;
    case EBB_RANGE_MEAN:
        return row_error;
    case EBB_RANGE_CORRELATION:
        return sqrt(DBL_EPSILON);
    default:
        return 0;
    }
}

double ebb_partial_evaluate(const struct ebb_partial *partial, enum ebb_range_function function) {
    const bool has_rows = partial->count > 0;
    switch (function) {
    case EBB_RANGE_COUNT:
        return partial->count;
    case EBB_RANGE_SUM:
        return partial->sum_x + partial->sum_error;
    case EBB_RANGE_MEAN:
        return has_rows ? (partial->sum_x + partial->sum_error) / partial->count : NAN;
    case EBB_RANGE_VARIANCE:
        return has_rows ? partial->xx / partial->count : NAN;
    case EBB_RANGE_MIN:
        return has_rows ? partial->min : NAN;
    case EBB_RANGE_MAX:
        return has_rows ? partial->max : NAN;
    case EBB_RANGE_CORRELATION:
        break;
    }
    const double denominator = sqrt(partial->xx) * sqrt(partial->yy);
    return denominator > 0 ? partial->xy / denominator : NAN;
}

size_t ebb_partial_get_encoded_size(const struct ebb_partial *partial,
                                    enum ebb_range_function function) {
    static const size_t double_counts[] = {
        [EBB_RANGE_COUNT] = 0,       [EBB_RANGE_SUM] = 1, [EBB_RANGE_MEAN] = 1,
        [EBB_RANGE_VARIANCE] = 2,    [EBB_RANGE_MIN] = 1, [EBB_RANGE_MAX] = 1,
        [EBB_RANGE_CORRELATION] = 5,
    };
    return sizeof(uint32_t) + (partial->count > 0 ? double_counts[function] * sizeof(double) : 0);
}
