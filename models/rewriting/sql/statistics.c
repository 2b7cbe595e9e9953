#include "sql/statistics.h"

#include <ebbsim/memory.h>
#include <ebbsim/numbers.h>

#include <math.h>
#include <string.h>

const int ebb_moment_powers[MOMENT_COUNT][2] = {{0, 0}, {1, 0}, {0, 1}, {2, 0}, {0, 2}, {1, 1}};

static double compute_sample_variance(const struct central_moments *moments) {
    return ebb_ratio(moments->yy, moments->n - 1);
}

static double compute_population_variance(const struct central_moments *moments) {
    return moments->yy / moments->n;
}

static double compute_sample_deviation(const struct central_moments *moments) {
    return sqrt(compute_sample_variance(moments));
}

static double compute_population_deviation(const struct central_moments *moments) {
    return sqrt(compute_population_variance(moments));
}

static double compute_sample_covariance(const struct central_moments *moments) {
    return ebb_ratio(moments->xy, moments->n - 1);
}

static double compute_population_covariance(const struct central_moments *moments) {
    return moments->xy / moments->n;
}

static double compute_correlation(const struct central_moments *moments) {
    return ebb_ratio(moments->xy, sqrt(moments->xx * moments->yy));
}

static double compute_slope(const struct central_moments *moments) {
    return ebb_ratio(moments->xy, moments->xx);
}

static double compute_intercept(const struct central_moments *moments) {
    return moments->y - compute_slope(moments) * moments->x;
}

static double compute_r_squared(const struct central_moments *moments) {
    return moments->yy == 0 && moments->xx != 0
               ? 1
               : ebb_ratio(moments->xy * moments->xy, moments->xx * moments->yy);
}

constexpr unsigned VARIANCE_MOMENTS = 1 << MOMENT_N | 1 << MOMENT_Y | 1 << MOMENT_YY;
constexpr unsigned COVARIANCE_MOMENTS =
    1 << MOMENT_N | 1 << MOMENT_Y | 1 << MOMENT_X | 1 << MOMENT_XY;
constexpr unsigned REGRESSION_MOMENTS = COVARIANCE_MOMENTS | 1 << MOMENT_XX;

const struct statistic ebb_statistics[] = {
    {"variance", 1, VARIANCE_MOMENTS, compute_sample_variance},
    {"var_samp", 1, VARIANCE_MOMENTS, compute_sample_variance},
    {"var_pop", 1, VARIANCE_MOMENTS, compute_population_variance},
    {"stddev", 1, VARIANCE_MOMENTS, compute_sample_deviation},
    {"stddev_samp", 1, VARIANCE_MOMENTS, compute_sample_deviation},
    {"stddev_pop", 1, VARIANCE_MOMENTS, compute_population_deviation},
    {"covariance", 2, COVARIANCE_MOMENTS, compute_sample_covariance},
    {"covar_samp", 2, COVARIANCE_MOMENTS, compute_sample_covariance},
    {"covar_pop", 2, COVARIANCE_MOMENTS, compute_population_covariance},
    {"corr", 2, REGRESSION_MOMENTS | VARIANCE_MOMENTS, compute_correlation},
    {"regr_slope", 2, REGRESSION_MOMENTS, compute_slope},
    {"regr_intercept", 2, REGRESSION_MOMENTS, compute_intercept},
    {"regr_r2", 2, REGRESSION_MOMENTS | VARIANCE_MOMENTS, compute_r_squared},
};

const size_t ebb_statistic_count = EBB_COUNT(ebb_statistics);

const struct statistic *ebb_find_statistic(const char *name) {
    for (size_t i = 0; i < ebb_statistic_count; i++) {
        if (strcmp(ebb_statistics[i].name, name) == 0) {
            return &ebb_statistics[i];
        }
    }
    return NULL;
}
