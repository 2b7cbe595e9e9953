/* The method of Sagkriotis et al. A signature (equation 1) is the component count K, followed by
 * the means, the standard deviations and K eigenvectors as doubles. */
#include "query/statistics.h"
#include "signature/components.h"
#include "signature/outliers.h"
#include "strategies.h"

#include <stdlib.h>

struct settings {
    double tolerance;
    double variance;
    int64_t components;
    bool outliers;
    double significance;
    double min_degree;
    bool centred;
};

static const struct ebb_key keys[] = {
    {EBB_KEY(struct settings, tolerance, EBB_NUMBER), .fallback = "40", .range = "[0, inf)",
     .help = "Maximum projection error of a query's centre, in the data's units"},
    {EBB_KEY(struct settings, variance, EBB_SHARE), .fallback = "0.9", .range = "(0, 1]",
     .help = "Fraction of the variance that the principal components must explain"},
    {EBB_KEY(struct settings, components, EBB_INTEGER), .range = "[1, 256]",
     .help = "Principal components to keep, at most one per column, instead of `variance`"},
    {EBB_KEY(struct settings, outliers, EBB_BOOL), .fallback = "true",
     .help = "Exclude rows that are outliers by both the chi-square test and Grubbs's test"},
    {EBB_KEY(struct settings, significance, EBB_SHARE), .fallback = "0.05", .range = "[1e-6, 0.5]",
     .help = "Significance level of the two tests"},
    {EBB_KEY(struct settings, min_degree, EBB_NUMBER), .fallback = "1", .range = "[0, 2]",
     .help = "Minimum degree of engagement; up to 1, every node within the tolerance is engaged"},
    {EBB_KEY(struct settings, centred, EBB_BOOL), .fallback = "false",
     .help = "Subtract the node's mean before projecting, which the paper does not"},
    {},
};

struct signature {
    uint64_t component_count;
    double numbers[];
};

static const double origin[EBB_ALLOCATION_MAX_COLUMNS];

static size_t get_signature_size(size_t column_count, size_t components) {
    return sizeof(struct signature) + (2 + components) * column_count * sizeof(double);
}

static const double *get_component(const struct signature *signature, size_t column_count,
                                   size_t k) {
    return signature->numbers + (2 + k) * column_count;
}

static double compute_dot_product(const double *a, const double *b, uint32_t column_count) {
    double sum = 0;
    for (uint32_t c = 0; c < column_count; c++) {
        sum += a[c] * b[c];
    }
    return sum;
}

static struct ebb_signature build_signature(const struct ebb_allocation_context *context,
                                            struct ebb_readings rows) {
    const struct settings *settings = context->settings;
    const uint32_t d = rows.columns;
    double *row_buffer = EBB_NEW(NULL, double, (size_t)rows.count *d);
    const struct ebb_readings inliers =
        settings->outliers ? ebb_remove_outliers(rows, settings->significance, row_buffer) : rows;

    struct signature *signature = ebb_allocate(NULL, 1, get_signature_size(d, d));
    const double *mean = signature->numbers;
    const double *deviation = mean + d;
    ebb_compute_mean_and_deviation(inliers, signature->numbers);
    /* Identical rows have no principal direction. Use the line through them and the origin,
     * which gives them zero projection error. */
    const bool through_origin =
        !settings->centred && compute_dot_product(deviation, deviation, d) == 0;
    double values[EBB_ALLOCATION_MAX_COLUMNS];
    ebb_compute_principal_components(inliers, through_origin ? origin : mean, values,
                                     signature->numbers + 2 * d);
    signature->component_count = settings->components != EBB_UNSET
                                     ? (uint64_t)EBB_MIN(settings->components, d)
                                     : ebb_count_components(values, d, settings->variance);
    free(row_buffer);
    return (struct ebb_signature){
        .bytes = signature,
        .size = get_signature_size(d, signature->component_count),
        .work = (double)rows.count * d * (d + 12) + 9.0 * d * d * d,
    };
}

/* Returns the largest of the paper's three norms. Eigenvector signs are ignored, and an
 * eigenvector present in only one signature contributes its length of 1. */
static double compute_distance(const struct ebb_allocation_context *context, const void *sent,
                               const void *signature) {
    const struct signature *a = sent;
    const struct signature *b = signature;
    const uint32_t d = context->columns;
    double squared_distance = (double)(a->component_count + b->component_count);
    for (size_t k = 0; k < EBB_MIN(a->component_count, b->component_count); k++) {
        squared_distance -=
            2 * fabs(compute_dot_product(get_component(a, d, k), get_component(b, d, k), d));
    }
    return fmax(ebb_compute_moment_distance(a->numbers, b->numbers, d),
                sqrt(fmax(squared_distance, 0)));
}

/* A range that is unbounded on either side has no centre. For such a column, use the node's mean
 * clamped to the range. */
static void find_centre(struct ebb_range_query query, const double *mean, uint32_t column_count,
                        double *centre) {
    for (uint32_t c = 0; c < column_count; c++) {
        centre[c] = mean[c];
    }
    for (uint32_t p = 0; p < query.count; p++) {
        const struct ebb_predicate *range = &query.predicates[p];
        const double middle = (range->low + range->high) / 2;
        centre[range->column] =
            isfinite(middle) ? middle : fmin(fmax(mean[range->column], range->low), range->high);
    }
}

/* |y - W W'y|, where y is the centre's offset from `from`. */
static double compute_projection_error(const struct signature *signature, const double *centre,
                                       const double *from, uint32_t d) {
    if (signature->component_count == d) {
        return 0;
    }
    double residual[EBB_ALLOCATION_MAX_COLUMNS];
    for (uint32_t c = 0; c < d; c++) {
        residual[c] = centre[c] - from[c];
    }
    for (size_t k = 0; k < signature->component_count; k++) {
        const double *vector = get_component(signature, d, k);
        const double length = compute_dot_product(residual, vector, d);
        for (uint32_t c = 0; c < d; c++) {
            residual[c] -= length * vector[c];
        }
    }
    return sqrt(compute_dot_product(residual, residual, d));
}

/* Equation 5. */
static double compute_engagement_degree(const struct settings *settings,
                                        const struct signature *signature,
                                        struct ebb_range_query query, uint32_t d) {
    const double *mean = signature->numbers;
    const double *deviation = mean + d;
    double centre[EBB_ALLOCATION_MAX_COLUMNS];
    find_centre(query, mean, d, centre);
    if (compute_projection_error(signature, centre, settings->centred ? mean : origin, d) >
        settings->tolerance) {
        return 0;
    }
    uint32_t within_deviation_count = 0;
    for (uint32_t c = 0; c < d; c++) {
        within_deviation_count += fabs(centre[c] - mean[c]) <= deviation[c];
    }
    return (double)(d + within_deviation_count) / d;
}

static bool should_engage(const struct ebb_allocation_context *context, const void *signature,
                          struct ebb_range_query query) {
    const struct settings *settings = context->settings;
    const double degree = compute_engagement_degree(settings, signature, query, context->columns);
    return degree > 0 && degree >= settings->min_degree;
}

const struct ebb_strategy ebb_allocation_signature = {
    .kind = EBB_ALLOCATION_KIND,
    .version = EBB_ALLOCATION_VERSION,
    .name = "signature",
    .help = "The paper's method: nodes whose principal components explain the query's centre",
    .keys = &(const struct ebb_keys){.size = sizeof(struct settings), .keys = keys},
    .methods = &(const struct ebb_allocation_methods){.summarise = build_signature,
                                                      .distance = compute_distance,
                                                      .engage = should_engage},
};
