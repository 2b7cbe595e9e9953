/* A separate pass over a table that finds its summary rows, by their arithmetic, and its
 * footnotes. */
#ifndef EBB_CSV_TABLE_SCAN_H
#define EBB_CSV_TABLE_SCAN_H

#include <ebbsim/csv.h>

enum ebb_summary_verdict {
    EBB_VERDICT_DATA,
    EBB_VERDICT_PROBABLY_DATA, /* read, with an info message */
    EBB_VERDICT_AMBIGUOUS,     /* rejected */
    EBB_VERDICT_SUMMARY,       /* skipped, with an info message */
};

struct ebb_summary_row {
    size_t line;
    enum ebb_summary_verdict verdict;
    const char *reason; /* a predicate, such as "is the sum or mean of the other rows" */
};

struct ebb_table_scan {
    EBB_VECTOR(struct ebb_summary_row) summary_rows; /* ordered by line */
    size_t row_count;                                /* without comments and notes */
    size_t comment_count;
    size_t last_row_line;
    size_t first_note_line; /* 0 if there is none */
    bool has_gap_before_notes;
};

/* Read errors are ignored here; the main pass reports them. */
const struct ebb_table_scan *ebb_csv_scan_table(struct ebb_csv *csv);

#endif
