#include "scenario/sweep/dimension.h"

#include <ebbsim/keys.h>

constexpr double MIN_DISTINCT_VALUES = 1e4;

static double apply_scale(const struct ebb_sweep_dimension *dimension, double value) {
    return dimension->is_logarithmic ? log(value) : value;
}

/* Each integer, including `from` and `to`, covers the interval that rounds to it. */
static struct ebb_interval get_scaled_interval(const struct ebb_sweep_dimension *dimension) {
    const double margin = dimension->is_integer ? 0.5 : 0;
    return (struct ebb_interval){apply_scale(dimension, dimension->from - margin),
                                 apply_scale(dimension, dimension->to + margin)};
}

double ebb_get_dimension_value(const struct ebb_sweep_dimension *dimension, double coordinate) {
    const struct ebb_interval interval = get_scaled_interval(dimension);
    const double width = interval.high - interval.low;
    const double scaled = interval.low + coordinate * width;
    const double value = dimension->is_logarithmic ? exp(scaled) : scaled;
    const double slope = dimension->is_logarithmic ? value * width : width;
    const double resolution =
        dimension->is_integer ? 1 : pow(10, floor(log10(slope / MIN_DISTINCT_VALUES)));
    return fmin(fmax(floor(value / resolution + 0.5) * resolution, dimension->from), dimension->to);
}

double ebb_snap_coordinate(const struct ebb_sweep_dimension *dimension, double coordinate) {
    const struct ebb_interval interval = get_scaled_interval(dimension);
    const double value = ebb_get_dimension_value(dimension, coordinate);
    return (apply_scale(dimension, value) - interval.low) / (interval.high - interval.low);
}
