/* Reports skipped rows and uncertain interpretations of a file to the user. */
#ifndef EBB_CSV_INFO_MESSAGES_H
#define EBB_CSV_INFO_MESSAGES_H

#include "csv/state.h"

/* Returns the start of the first non-empty cell in quotes, for messages. */
const char *ebb_csv_quote_row(const struct ebb_csv *csv);

/* These refer to the current row. A later pass over the same row has no effect. */
void ebb_csv_count_skipped_row(struct ebb_csv *csv, enum ebb_skip_reason reason);
void ebb_csv_add_info_message(struct ebb_csv *csv, const char *format, ...) EBB_PRINTF(2, 3);

/* Passes the info messages on the current file to the run or its log. `is_last_file` also reports
 * the number of files whose info messages were over the limit. */
void ebb_csv_flush_info_messages(struct ebb_csv *csv, bool is_last_file);

#endif
