#include "base/statistics.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

/* Welford's update: equal values give an exact mean and a variance of exactly zero. */
void ebb_sample_add(struct ebb_sample *sample, double value) {
    if (isfinite(value)) {
        const double deviation = value - sample->mean;
        sample->count++;
        sample->mean += deviation / (double)sample->count;
        sample->squared_deviation_sum += deviation * (value - sample->mean);
    }
}

double ebb_sample_mean(const struct ebb_sample *sample) {
    return sample->count > 0 ? sample->mean : NAN;
}

double ebb_sample_ci95(const struct ebb_sample *sample) {
    if (sample->count < 2) {
        return NAN;
    }
    const double count = (double)sample->count;
    return gsl_cdf_tdist_Pinv(0.975, count - 1) *
           sqrt(sample->squared_deviation_sum / (count - 1) / count);
}

double ebb_dot_product(const double *a, const double *b, size_t count) {
    double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
    for (size_t i = 0; i < count; i++) {
        sum += a[i] * b[i];
    }
    return sum;
}
