/* Prints a pivot table as LaTeX, Markdown or CSV. */
#ifndef EBB_TABLE_FORMATS_H
#define EBB_TABLE_FORMATS_H

#include "report/figure/naming.h"
#include "report/summary/summary.h"

#include <stdio.h>

struct ebb_pivot_metric {
    const char *name;
    const char *label;
    struct ebb_display_unit unit;
};

struct ebb_pivot_cell {
    struct ebb_estimate estimate;
    double run_count; /* included in the mean; NAN without a point */
    bool is_best;
};

struct ebb_pivot_row {
    ebb_names keys;               /* one per entry of `row_headings` */
    struct ebb_pivot_cell *cells; /* by metric, then column */
};

struct ebb_pivot_table {
    struct ebb_arena *arena;
    ebb_names row_headings;
    const char *column_heading; /* names the column keys; "" if there are none */
    ebb_names columns;          /* the values of the column keys; a single "" if there are none */
    EBB_VECTOR(struct ebb_pivot_metric) metrics;
    EBB_VECTOR(struct ebb_pivot_row) rows;
    const char *legend; /* explains the intervals and the marks */
};

void ebb_print_latex_table(const struct ebb_pivot_table *table, FILE *out);
void ebb_print_markdown_table(const struct ebb_pivot_table *table, FILE *out);
void ebb_print_csv_table(const struct ebb_pivot_table *table, FILE *out);

#endif
