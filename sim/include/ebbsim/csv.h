/* Streaming reader of delimited text files, which detects their dialect; see
 * docs/data.md. Every error names the file and, where there is one, the line and the column.
 *
 *     struct ebb_csv *csv = ebb_csv_open_input(run, path, &settings->csv, "humidity", error);
 *     if (csv == NULL) return false;
 *     size_t column;
 *     bool ok = ebb_csv_find(csv, "humidity", &column, error);
 *     while (ok && ebb_csv_next(csv, error)) {
 *         double value;
 *         ok = ebb_csv_number(csv, column, &value, error);
 *     }
 *     ebb_csv_close(csv);
 *     return error->status == EBB_OK;
 */
#ifndef EBBSIM_CSV_H
#define EBBSIM_CSV_H

#include <ebbsim/keys.h>
#include <ebbsim/text.h>

#include <stdint.h>

#pragma GCC visibility push(default)

struct ebb_csv;
struct ebb_run;

enum ebb_csv_summary_rows {
    EBB_CSV_SUMMARY_AUTO,
    EBB_CSV_SUMMARY_KEEP,
    EBB_CSV_SUMMARY_SKIP,
};

/* The scenario keys that describe a file's format. Zero-initialized, it has the defaults. */
struct ebb_csv_options {
    const char *encoding;
    ebb_names header; /* one line number, or the column names of a file without a header */
    ebb_names missing;
    const char *time_zone;
    int summary_rows; /* enum ebb_csv_summary_rows, or -1 if the key is absent */
};

#define EBB_CSV_KEY(owner, member, key, key_type)                                                  \
    .name = #key, .type = (key_type),                                                              \
    .offset = offsetof(owner, member) + offsetof(struct ebb_csv_options, key)

/* Declares those keys for the `struct ebb_csv_options member` of `owner`, beside the file's key:
 *     {EBB_KEY(struct settings, file, EBB_FILE), .help = "..."},
 *     EBB_CSV_KEYS(struct settings, csv), */
/* clang-format off */
#define EBB_CSV_KEYS(owner, member)                                                                \
    {EBB_CSV_KEY(owner, member, encoding, EBB_TEXT),                                               \
     .help = "Character encoding of the file, such as windows-1252; by default UTF-8"},            \
    {EBB_CSV_KEY(owner, member, header, EBB_TEXT), .shape = EBB_LIST,                              \
     .help = "Line number of the header, or the column names of a file without one"},              \
    {EBB_CSV_KEY(owner, member, missing, EBB_TEXT), .shape = EBB_LIST,                             \
     .help = "Further markers of a missing value, such as -999"},                                  \
    {EBB_CSV_KEY(owner, member, time_zone, EBB_TEXT),                                              \
     .help = "Zone of times without an offset, such as Europe/Berlin; by default UTC"},            \
    {EBB_CSV_KEY(owner, member, summary_rows, EBB_CHOICE),                                         \
     .choices = (const char *const[]){"auto", "keep", "skip", NULL},                               \
     .help = "Whether a row that may be a total or a mean is data; auto rejects it if ambiguous"}
/* clang-format on */

/* Opens a file that a scenario names, and detects its separator and header. If `header_column` is
 * not NULL, it is a name or glob by which the header is recognized among several candidate rows.
 * `ebb_csv_close` reports the skipped rows to `ebb_remark`, unless `run` is NULL. `options` and
 * `header_column` must outlive the reader. */
[[nodiscard]] struct ebb_csv *ebb_csv_open_input(struct ebb_run *run, const char *path,
                                                 const struct ebb_csv_options *options,
                                                 const char *header_column,
                                                 struct ebb_error *error);

/* Like `ebb_csv_open_input` with default options. Its messages go to standard error, which in a
 * run is log.txt. For a file without a header,
 * `names` is a NULL-terminated list of column names; otherwise it is NULL. */
[[nodiscard]] struct ebb_csv *ebb_csv_open(const char *path, const char *const *names,
                                           struct ebb_error *error);

/* Opens a table that `ebb_table_open` or ebbsim itself wrote: comma-separated, with the header on
 * the first line. No row is skipped and no cell is normalized. */
[[nodiscard]] struct ebb_csv *ebb_csv_open_result(const char *path, struct ebb_error *error);

/* Switches to another file of the same data set. The files share one time axis and one limit on
 * info messages. Look up the columns again. After a failure, only `ebb_csv_close` is valid. */
[[nodiscard]] bool ebb_csv_reopen(struct ebb_csv *csv, const char *path, struct ebb_error *error);

void ebb_csv_close(struct ebb_csv *csv);

/* Columns. Names match exactly or, failing that, ignoring case, spaces and underscores. */

size_t ebb_csv_width(const struct ebb_csv *csv);

/* Valid until the file is closed. */
const char *ebb_csv_name(const struct ebb_csv *csv, size_t column);
bool ebb_csv_has(const struct ebb_csv *csv, const char *name);

/* Fails if several columns match `name`, or if none does; the error then suggests the
 * nearest. */
[[nodiscard]] bool ebb_csv_find(const struct ebb_csv *csv, const char *name, size_t *column,
                                struct ebb_error *error);

/* Declares the file's time axis and stores the `column` to pass to `ebb_csv_time`. `names` is the
 * value of a `time` key: one column, [date, time of day], or [year, month, day] and optionally
 * hour, minute and second. If it is empty, `default_name` is used. */
[[nodiscard]] bool ebb_csv_find_time(struct ebb_csv *csv, const ebb_names *names,
                                     const char *default_name, size_t *column,
                                     struct ebb_error *error);

/* Declares the column that identifies each row's time series, such as a meter's ID. The order of
 * the rows within a series resolves the hour that repeats when daylight saving time ends. */
void ebb_csv_set_series_column(struct ebb_csv *csv, size_t column);

typedef EBB_VECTOR(size_t) ebb_csv_columns;

/* Appends the column with that name or else, in file order, all that match it as a glob such as
 * "hh_*". Fails if there is none. */
[[nodiscard]] bool ebb_csv_match(const struct ebb_csv *csv, const char *pattern,
                                 struct ebb_arena *arena, ebb_csv_columns *columns,
                                 struct ebb_error *error);

/* Rows. Empty ones are skipped; one with too many or too few cells is an error. */

/* Advances to the next row. At end of file, returns false and sets error->status to EBB_OK. */
[[nodiscard]] bool ebb_csv_next(struct ebb_csv *csv, struct ebb_error *error);

/* Resets the position to before the first row. */
void ebb_csv_rewind(struct ebb_csv *csv);

/* The line on which the current row starts, from 1. */
size_t ebb_csv_line(const struct ebb_csv *csv);

/* Cells of the current row */

/* Without quotes and padding, in Unicode NFC, and with Unicode spaces replaced by U+0020. Valid
 * until the next row. */
const char *ebb_csv_text(const struct ebb_csv *csv, size_t column);
size_t ebb_csv_length(const struct ebb_csv *csv, size_t column);

/* Whether the cell is empty, a built-in marker such as NA, or one of the option `missing`. */
bool ebb_csv_missing(const struct ebb_csv *csv, size_t column);

/* A finite number, with a decimal point or comma, or NAN if the cell is missing. */
[[nodiscard]] bool ebb_csv_number(struct ebb_csv *csv, size_t column, double *value,
                                  struct ebb_error *error);

enum ebb_csv_kind {
    EBB_CSV_MISSING,
    EBB_CSV_INTEGER, /* fits `integer` */
    EBB_CSV_REAL,
    EBB_CSV_TEXT,
};

struct ebb_csv_value {
    enum ebb_csv_kind kind;
    int64_t integer;
    double number;     /* of an integer too; otherwise NAN */
    bool leading_zero; /* may be an identifier: 0171, or an integer too long to store exactly */
};

/* Returns the cell's type and value, for type inference. Fails only for a number that the rest
 * of the file does not disambiguate, such as a single "1,234". */
[[nodiscard]] bool ebb_csv_value(struct ebb_csv *csv, size_t column, struct ebb_csv_value *value,
                                 struct ebb_error *error);

/* Seconds since 1970, or NAN if the cell is missing. The cell holds a date with or without a
 * time (in `time_zone` unless it has an offset), a time of day, or a number of seconds. The day and
 * month order of 01/02/2013 is inferred from the rest of the column; if it cannot be, the call
 * fails. A date without a time is midnight UTC, except on the time axis. */
[[nodiscard]] bool ebb_csv_time(struct ebb_csv *csv, size_t column, double *seconds,
                                struct ebb_error *error);

/* Like `ebb_csv_time`, and also stores the date that the cell shows, in days since 1970. */
[[nodiscard]] bool ebb_csv_time_and_day(struct ebb_csv *csv, size_t column, double *seconds,
                                        double *day, struct ebb_error *error);

/* Whether the cell can only be a date, with or without a time: not 20130104, 17:30 or 1.2.10. */
bool ebb_csv_is_date(const struct ebb_csv *csv, size_t column);

/* Like `ebb_csv_time`, for a string that is not a cell, such as a scenario value. */
[[nodiscard]] bool ebb_parse_time(const char *text, double *seconds, struct ebb_error *error);

/* Like `ebb_parse_time`, with a time without an offset in `time_zone`, or in UTC if that is NULL.
 * A time that occurs twice is the first occurrence. */
[[nodiscard]] bool ebb_parse_local_time(const char *text, const char *time_zone, double *seconds,
                                        struct ebb_error *error);

/* Sets a formatted EBB_BAD_INPUT error, prefixed with the file, line and column. Returns
 * false. */
#define ebb_csv_reject(csv, column, error, ...)                                                    \
    (ebb_error_set(error, EBB_BAD_INPUT, __VA_ARGS__), ebb_csv_locate(csv, column, error),         \
     ebb_false())

void ebb_csv_locate(const struct ebb_csv *csv, size_t column, struct ebb_error *error);

#pragma GCC visibility pop

#endif
