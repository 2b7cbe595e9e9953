#include "experiment/search/responses.h"

#include <ebbsim/numbers.h>

/* Costs and errors often span orders of magnitude, which a stationary process fits only after a
 * compressing transformation: sign * (f((value + shift) / scale)), where f is log or asinh. */
struct transformation {
    double (*function)(double);
    double shift;
    double scale;
    double sign;
};

static double apply_transformation(const struct transformation *transformation, double value) {
    return transformation->sign *
           transformation->function((value + transformation->shift) / transformation->scale);
}

/* Returns each sample's mean, with the variance of that mean between seeds. */
static ebb_observations observe_means(struct ebb_arena *arena,
                                      const struct ebb_study_results *results, const char *metric) {
    const ebb_design_samples *samples = &results->study->design.samples;
    const size_t column = ebb_find_metric_column(results, metric);
    ebb_observations observations = {};
    for (size_t i = 0; i < samples->count; i++) {
        const size_t point = samples->items[i].point;
        const double mean = ebb_get_complete_mean(results, point, column);
        if (!isnan(mean)) {
            const struct ebb_sample sample = ebb_get_point_sample(results, point, column);
            const double count = (double)sample.count;
            EBB_PUSH(arena, observations,
                     {i, mean, sample.squared_deviation_sum / fmax(count - 1, 1) / count});
        }
    }
    return observations;
}

static double get_min_value(const ebb_observations *observations) {
    double minimum = INFINITY;
    for (size_t i = 0; i < observations->count; i++) {
        minimum = fmin(minimum, observations->items[i].value);
    }
    return minimum;
}

/* Returns the median of the nonzero distances from `center`, or 1 if there are none. */
static double get_median_distance(struct ebb_arena *arena, const ebb_observations *observations,
                                  double center) {
    EBB_VECTOR(double) distances = {};
    for (size_t i = 0; i < observations->count; i++) {
        if (observations->items[i].value != center) {
            EBB_PUSH(arena, distances, fabs(observations->items[i].value - center));
        }
    }
    return distances.count > 0 ? ebb_percentile(distances.items, distances.count, 50) : 1;
}

static void transform_observation(const struct transformation *transformation,
                                  struct ebb_observation *observation) {
    const double value = apply_transformation(transformation, observation->value);
    const double deviation =
        apply_transformation(transformation,
                             observation->value + sqrt(observation->noise_variance)) -
        value;
    observation->value = value;
    observation->noise_variance = deviation * deviation;
}

ebb_observations ebb_observe_objective(struct ebb_arena *arena,
                                       const struct ebb_study_results *results,
                                       const struct ebb_objective *objective) {
    const ebb_observations observations = observe_means(arena, results, objective->metric);
    const struct transformation transformation = {
        .function = get_min_value(&observations) > 0 ? log : asinh,
        .scale = get_median_distance(arena, &observations, 0),
        .sign = objective->is_maximized ? -1 : 1,
    };
    for (size_t i = 0; i < observations.count; i++) {
        transform_observation(&transformation, &observations.items[i]);
    }
    return observations;
}

ebb_observations ebb_observe_constraint(struct ebb_arena *arena,
                                        const struct ebb_study_results *results,
                                        const struct ebb_constraint *constraint) {
    const ebb_observations observations = observe_means(arena, results, constraint->metric);
    const double bound = constraint->bound;
    /* Both map the bound to 0. The shift of the logarithm keeps a value of 0 finite. */
    const struct transformation transformation =
        constraint->is_upper_bound && bound > 0 && get_min_value(&observations) >= 0
            ? (struct transformation){log, 0.1 * bound, 1.1 * bound, 1}
            : (struct transformation){asinh, -bound,
                                      get_median_distance(arena, &observations, bound) / 2,
                                      constraint->is_upper_bound ? 1 : -1};
    /* Without a margin, a metric that saturates at the bound, as in recall >= 1, would map to 0. */
    constexpr double SATURATION_MARGIN = 0.5;
    for (size_t i = 0; i < observations.count; i++) {
        const bool is_saturated = observations.items[i].value == bound;
        transform_observation(&transformation, &observations.items[i]);
        if (is_saturated) {
            observations.items[i].value =
                constraint->is_strict ? SATURATION_MARGIN : -SATURATION_MARGIN;
        }
    }
    return observations;
}

ebb_observations ebb_observe_failures(struct ebb_arena *arena,
                                      const struct ebb_study_results *results,
                                      const struct ebb_analysis *analysis) {
    const ebb_design_samples *samples = &results->study->design.samples;
    ebb_observations observations = {};
    bool has_failure = false;
    for (size_t i = 0; i < samples->count; i++) {
        bool is_usable = true;
        for (size_t j = 0; j <= analysis->constraints.count; j++) {
            const char *metric =
                j == 0 ? analysis->best.metric : analysis->constraints.items[j - 1].metric;
            is_usable &= !isnan(ebb_get_complete_mean(results, samples->items[i].point,
                                                      ebb_find_metric_column(results, metric)));
        }
        has_failure |= !is_usable;
        EBB_PUSH(arena, observations, {i, is_usable ? -1 : 1, 0});
    }
    return has_failure ? observations : (ebb_observations){};
}
