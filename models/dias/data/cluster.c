/* Exact one-dimensional k-means by dynamic programming. Optimal clusters of sorted values are
 * intervals, and the optimal start of the last interval is monotonic in its end, so divide and
 * conquer fills each row of the table in O(n log n). */
#include "data/data.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <stdlib.h>

struct dp_row {
    const double *sums; /* prefix sums of the coordinates */
    const double *previous_gains;
    double *gain;
    uint32_t *boundaries;
};

/* Maximising the sum of this gain over all clusters minimises the within-cluster sum of squares. */
static double compute_gain(const double *sums, uint32_t from, uint32_t to) {
    const double sum = sums[to] - sums[from];
    return sum * sum / (to - from);
}

/* Solves the prefixes of length `low` to `high`, whose last cluster starts in [`left`, `right`]. */
static void fill_row(const struct dp_row *row, uint32_t low, uint32_t high, uint32_t left,
                     uint32_t right) {
    if (low > high) {
        return;
    }
    const uint32_t end = (low + high) / 2;
    double best_gain = -1;
    uint32_t boundary = left;
    for (uint32_t i = left; i <= EBB_MIN(right, end - 1); i++) {
        const double gain = row->previous_gains[i] + compute_gain(row->sums, i, end);
        boundary = gain > best_gain ? i : boundary;
        best_gain = EBB_MAX(gain, best_gain);
    }
    row->gain[end] = best_gain;
    row->boundaries[end] = boundary;
    fill_row(row, low, end - 1, left, boundary);
    fill_row(row, end + 1, high, boundary, right);
}

static double compute_mean(const double *sorted, uint32_t from, uint32_t to) {
    double offset_sum = 0;
    for (uint32_t i = from; i < to; i++) {
        offset_sum += sorted[i] - sorted[from];
    }
    return sorted[from] + offset_sum / (to - from);
}

/* Returns coordinates with the same optimal clusters as `sorted`, centred on the median, in which
 * no outlier rounds the other values' gains away. If the gaps other than the `k` - 1 largest add up
 * to r, splitting at those costs at most `length` * r^2 / 4, and a cluster that spans a gap g costs
 * at least g^2 / 2. Every gap above r * sqrt(`length`) is therefore a boundary, and is reduced to
 * that size. */
static double *compress_gaps(const double *sorted, uint32_t length, uint32_t k) {
    double *coordinates = EBB_NEW(NULL, double, length);
    double *gaps = coordinates;
    for (uint32_t i = 1; i < length; i++) {
        gaps[i - 1] = sorted[i] - sorted[i - 1];
    }
    gsl_sort(gaps, 1, length - 1);
    double small_gap_sum = 0;
    for (uint32_t i = 0; i < length - k; i++) {
        small_gap_sum += gaps[i];
    }
    const double max_gap = small_gap_sum * sqrt(length);
    coordinates[0] = 0;
    for (uint32_t i = 1; i < length; i++) {
        coordinates[i] = coordinates[i - 1] + fmin(sorted[i] - sorted[i - 1], max_gap);
    }
    const double median = coordinates[length / 2];
    for (uint32_t i = 0; i < length; i++) {
        coordinates[i] -= median;
    }
    return coordinates;
}

static void partition_sorted(const double *sorted, uint32_t length, uint32_t k, double *centres) {
    const size_t width = (size_t)length + 1;
    double *sums = EBB_NEW(NULL, double, 3 * width);
    double *gains = sums + width;
    uint32_t *boundaries = EBB_NEW(NULL, uint32_t, k *width);
    double *coordinates = compress_gaps(sorted, length, k);
    for (uint32_t i = 1; i <= length; i++) {
        sums[i] = sums[i - 1] + coordinates[i - 1];
        gains[i] = compute_gain(sums, 0, i);
    }
    for (uint32_t c = 1; c < k; c++) {
        const struct dp_row row = {sums, gains + (c + 1) % 2 * width, gains + c % 2 * width,
                                   boundaries + c * width};
        fill_row(&row, c + 1 == k ? length : c + 1, length, c, length - 1);
    }
    for (uint32_t c = k, end = length; c-- > 0;) {
        const uint32_t boundary = boundaries[c * width + end];
        centres[c] = compute_mean(sorted, boundary, end);
        end = boundary;
    }
    free(coordinates);
    free(boundaries);
    free(sums);
}

uint32_t ebb_dias_cluster_series(const double *series, uint32_t length, uint32_t k,
                                 double *centres) {
    double *sorted = ebb_copy(NULL, series, length * sizeof *series);
    gsl_sort(sorted, 1, length);
    uint32_t distinct_count = 0;
    for (uint32_t i = 0; i < length && distinct_count <= k; i++) {
        if (i == 0 || sorted[i] != sorted[i - 1]) {
            centres[EBB_MIN(distinct_count, k - 1)] = sorted[i];
            distinct_count++;
        }
    }
    if (distinct_count > k) {
        partition_sorted(sorted, length, k, centres);
    }
    free(sorted);
    return EBB_MIN(distinct_count, k);
}
