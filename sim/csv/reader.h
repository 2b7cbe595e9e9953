/* Unfiltered access to the records of an open file. */
#ifndef EBB_CSV_READER_H
#define EBB_CSV_READER_H

#include "csv/state.h"

/* Returns a reader of the same file that is positioned before the first row, for a separate pass.
 * Close only its `records`. */
struct ebb_csv ebb_csv_begin_pass(const struct ebb_csv *csv);

/* Advances to the next record below the header, without validating or filtering it. */
[[nodiscard]] bool ebb_csv_next_record(struct ebb_csv *csv, struct ebb_error *error);

#endif
