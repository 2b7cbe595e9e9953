/* Classifies a row by its own cells and the previous row's. */
#ifndef EBB_CSV_ROW_CLASS_H
#define EBB_CSV_ROW_CLASS_H

#include <ebbsim/csv.h>

enum ebb_row_class {
    EBB_ROW_DATA,
    EBB_ROW_HEADER, /* concatenated files repeat their header */
    EBB_ROW_UNITS,
    EBB_ROW_COMMENT,
    EBB_ROW_NOTE,    /* text in the first cell, all others empty */
    EBB_ROW_LABELED, /* data, unless its arithmetic shows that it summarizes other rows */
};

/* Call it once for each row that has the table's width, in file order. */
enum ebb_row_class ebb_csv_classify_row(struct ebb_csv *csv);

/* Returns the column in which a summary row would have its label: the first, or the second after
 * a row index. */
size_t ebb_csv_get_label_column(const struct ebb_csv *csv);

/* Returns a hash of the sequence of digit runs and other runs in an identifier, which is a label
 * with a digit or a single ASCII letter. Returns 0 for any other label. */
uint64_t ebb_get_identifier_shape(const char *label);

/* Returns whether `label` starts with the word "Total". */
bool ebb_is_total_label(const char *label);

#endif
