/* Row statistics in addition to those in <ebbsim/allocation.h>. */
#ifndef EBB_ALLOCATION_STATISTICS_H
#define EBB_ALLOCATION_STATISTICS_H

#include <ebbsim/allocation.h>

constexpr int EBB_ALLOCATION_MAX_COLUMNS = 256;

static inline const double *ebb_readings_get_row(struct ebb_readings rows, size_t row) {
    return rows.values + row * rows.columns;
}

/* Stores the column means, followed by the standard deviations, in `moments`. */
void ebb_compute_mean_and_deviation(struct ebb_readings rows, double *moments);

/* Returns the larger of the Euclidean distances between the means and between the standard
 * deviations of `a` and `b`. */
double ebb_compute_moment_distance(const double *a, const double *b, uint32_t column_count);

double ebb_compute_euclidean_distance(const double *a, const double *b, uint32_t column_count);

#endif
