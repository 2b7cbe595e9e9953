/* The mean of a sample and its confidence interval. */
#ifndef EBB_BASE_STATISTICS_H
#define EBB_BASE_STATISTICS_H

#include <stddef.h>

/* Zero-initialized, it is the empty sample. */
struct ebb_sample {
    size_t count;
    double mean;
    double squared_deviation_sum;
};

/* Ignores a `value` that is not finite. */
void ebb_sample_add(struct ebb_sample *sample, double value);

/* NAN for an empty sample. */
double ebb_sample_mean(const struct ebb_sample *sample);

/* The half-width of Student's 95% interval for the mean; NAN for fewer than two values. */
double ebb_sample_ci95(const struct ebb_sample *sample);

double ebb_dot_product(const double *a, const double *b, size_t count);

#endif
