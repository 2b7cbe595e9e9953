/* Tests whether the numbers of a row are aggregates of other rows, and estimates the probability
 * that a data row would match as well by coincidence. */
#ifndef EBB_CSV_AGGREGATES_H
#define EBB_CSV_AGGREGATES_H

#include <stddef.h>

/* Zero-initialized, it describes an empty column. */
struct ebb_column_aggregates {
    double count;
    double nonzero_count;
    double repeat_count; /* values equal to the preceding one */
    double sum;
    double min;
    double max;
    double last;
    double resolution; /* the largest power of ten that divides every value, or 0 */
};

enum ebb_aggregate {
    EBB_AGGREGATE_SUM = 1 << 0,
    EBB_AGGREGATE_MEAN = 1 << 1,
    EBB_AGGREGATE_OTHER = 1 << 2, /* minimum, maximum or count */
};

struct ebb_aggregate_match {
    size_t match_count; /* columns that match and are not constant */
    size_t mismatch_count;
    double coincidence_probability;
    bool is_exact; /* no match needed a tolerance for rounding */
};

/* `values` has one number or NAN for each of the `width` columns. */
void ebb_aggregates_add_row(struct ebb_column_aggregates *columns, const double *values,
                            size_t width);

/* `aggregates` is a set of enum ebb_aggregate bits. Each column may match a different one. */
struct ebb_aggregate_match ebb_aggregates_match_row(const struct ebb_column_aggregates *columns,
                                                    const double *values, size_t width,
                                                    unsigned aggregates);

#endif
