#include "outliers.h"

#include "query/statistics.h"

#include <gsl/gsl_cdf.h>
#include <string.h>

double ebb_compute_grubbs_threshold(uint32_t count, double significance) {
    if (count < 3) {
        return INFINITY;
    }
    const double n = count;
    const double t = gsl_cdf_tdist_Qinv(significance / (2 * n), n - 2);
    return (n - 1) / sqrt(n) * sqrt(t * t / (n - 2 + t * t));
}

/* Equation 2, divided by |mean|. A deviation from a zero mean makes it infinite, so that
 * Grubbs's test alone decides. */
static double compute_chi_square(const double *row, const double *mean, uint32_t column_count) {
    double sum = 0;
    for (uint32_t c = 0; c < column_count; c++) {
        const double square = (row[c] - mean[c]) * (row[c] - mean[c]);
        if (square > 0) {
            sum += square / fabs(mean[c]);
        }
    }
    return sum;
}

struct ebb_readings ebb_remove_outliers(struct ebb_readings rows, double significance,
                                        double *inliers) {
    double mean[EBB_ALLOCATION_MAX_COLUMNS];
    double variance[EBB_ALLOCATION_MAX_COLUMNS];
    ebb_readings_moments(rows, mean, variance);
    double max_variance = 0;
    for (uint32_t c = 0; c < rows.columns; c++) {
        max_variance = fmax(max_variance, variance[c]);
    }
    if (max_variance == 0) {
        return rows;
    }
    /* Grubbs's threshold is for the sample's standard deviation, which divides by n - 1. */
    const double deviation = sqrt(max_variance * rows.count / (rows.count - 1));
    const double distance_threshold =
        deviation * ebb_compute_grubbs_threshold(rows.count, significance);

    struct ebb_readings result = {.values = inliers, .columns = rows.columns};
    for (uint32_t r = 0; r < rows.count; r++) {
        const double *row = ebb_readings_get_row(rows, r);
        bool is_outlier =
            ebb_compute_euclidean_distance(row, mean, rows.columns) >= distance_threshold;
        if (is_outlier) {
            const double statistic = compute_chi_square(row, mean, rows.columns);
            is_outlier =
                isinf(statistic) || gsl_cdf_chisq_Q(statistic, rows.columns) < significance;
        }
        if (!is_outlier) {
            memcpy(inliers + (size_t)result.count++ * rows.columns, row,
                   rows.columns * sizeof *row);
        }
    }
    return result.count > 0 ? result : rows;
}
