/* Reads the column "v" of a file and formats it as "1 2.5 NA ", followed by "| LINE: info message"
 * for each info message. On failure, the result is the error message. */
#ifndef EBB_TESTS_CSV_COMMON_H
#define EBB_TESTS_CSV_COMMON_H

#include "support/program.h"

#include <ebbsim/csv.h>

/* Returns NULL on error. */
typedef const char *cell_formatter(struct ebb_csv *csv, size_t column, struct ebb_error *error);

cell_formatter format_text;
cell_formatter format_number;
cell_formatter format_time;

/* `options` is the YAML of the format keys, `time` (by default v) and `series`. If it is NULL, the
 * defaults apply and info messages are omitted. */
const char *read_file_column(const char *options, const char *name, cell_formatter *format);
const char *read_column(const char *options, const char *contents, cell_formatter *format);

#define read_numbers(contents) read_column(NULL, contents, format_number)
#define read_times(contents) read_column(NULL, contents, format_time)
#define read_numbers_with(options, contents) read_column(options, contents, format_number)
#define read_times_with(options, contents) read_column(options, contents, format_time)
#define read_texts_with(options, contents) read_column(options, contents, format_text)

#endif
