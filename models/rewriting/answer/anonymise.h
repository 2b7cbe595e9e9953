/* The postprocessor, which makes the result of a fragment k-anonymous. */
#ifndef EBB_REWRITING_ANONYMISE_H
#define EBB_REWRITING_ANONYMISE_H

#include "sql/rows.h"

struct column_role {
    bool is_quasi_identifier;
    bool is_row_count; /* the number of input rows behind the aggregates of a row */
    bool is_interval;
};

struct postprocessor {
    const struct column_role *roles; /* per column; NULL if no column needs protection */
    size_t k;
    /* Represents a class by its medians instead of its ranges, so that an upper tier can compute.
     */
    bool keeps_types;
};

struct anonymised {
    struct grid grid;
    size_t suppressed; /* rows */
    /* Information loss in rows: the sum, over rows, of the mean fraction of a quasi-identifier's
     * distinct values that the row's class spans. A suppressed row counts as 1. */
    double loss;
    uint64_t steps; /* comparisons and reads of a value */
};

/* Suppresses the rows with a row count under k, then generalises the quasi-identifiers. */
struct anonymised ebb_anonymise(struct ebb_arena *arena, struct grid input,
                                const struct postprocessor *postprocessor);

/* Counts the rows that have a row count under k, or quasi-identifiers that fewer than k rows have.
 */
size_t ebb_count_exposed_rows(struct ebb_arena *arena, struct grid input,
                              const struct postprocessor *postprocessor);

#endif
