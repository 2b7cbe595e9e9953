#include "statistics.h"

void ebb_readings_bounds(struct ebb_readings rows, struct ebb_interval *box) {
    for (uint32_t c = 0; c < rows.columns; c++) {
        box[c] = (struct ebb_interval){INFINITY, -INFINITY};
    }
    for (uint32_t r = 0; r < rows.count; r++) {
        const double *row = ebb_readings_get_row(rows, r);
        for (uint32_t c = 0; c < rows.columns; c++) {
            box[c].low = EBB_MIN(box[c].low, row[c]);
            box[c].high = EBB_MAX(box[c].high, row[c]);
        }
    }
}

/* Welford's update: a constant column has an exact mean and a variance of exactly zero. */
void ebb_readings_moments(struct ebb_readings rows, double *mean, double *variance) {
    for (uint32_t c = 0; c < rows.columns; c++) {
        mean[c] = 0;
        variance[c] = 0;
    }
    for (uint32_t r = 0; r < rows.count; r++) {
        const double *row = ebb_readings_get_row(rows, r);
        const double weight = 1.0 / (r + 1);
        for (uint32_t c = 0; c < rows.columns; c++) {
            const double deviation = row[c] - mean[c];
            mean[c] += deviation * weight;
            variance[c] += deviation * (row[c] - mean[c]);
        }
    }
    for (uint32_t c = 0; c < rows.columns; c++) {
        variance[c] /= rows.count;
    }
}

void ebb_compute_mean_and_deviation(struct ebb_readings rows, double *moments) {
    double *deviation = moments + rows.columns;
    ebb_readings_moments(rows, moments, deviation);
    for (uint32_t c = 0; c < rows.columns; c++) {
        deviation[c] = sqrt(deviation[c]);
    }
}

double ebb_compute_euclidean_distance(const double *a, const double *b, uint32_t column_count) {
    double squared_sum = 0;
    for (uint32_t c = 0; c < column_count; c++) {
        squared_sum += (a[c] - b[c]) * (a[c] - b[c]);
    }
    return sqrt(squared_sum);
}

double ebb_compute_moment_distance(const double *a, const double *b, uint32_t column_count) {
    return fmax(ebb_compute_euclidean_distance(a, b, column_count),
                ebb_compute_euclidean_distance(a + column_count, b + column_count, column_count));
}
