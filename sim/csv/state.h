/* The definition of the opaque `struct ebb_csv`, which the modules of the reader share. */
#ifndef EBB_CSV_STATE_H
#define EBB_CSV_STATE_H

#include "csv/records.h"
#include "csv/time_zone.h"

#include <ebbsim/csv.h>

struct ebb_csv_layout {
    char separator;
    size_t line;        /* of the header or, in a file without one, of the first row */
    bool has_row_names; /* the header lacks a cell for the first column, as R writes it */
};

enum ebb_skip_reason {
    EBB_SKIP_TITLE,
    EBB_SKIP_HEADER,
    EBB_SKIP_UNITS,
    EBB_SKIP_COMMENT,
    EBB_SKIP_SUMMARY,
    EBB_SKIP_REASON_COUNT,
};

struct ebb_skipped_rows {
    size_t count;
    size_t first_line;
    size_t last_line;
    const char *first_label;
};

/* The info messages on one file. */
struct ebb_csv_info_messages {
    struct ebb_skipped_rows skipped[EBB_SKIP_REASON_COUNT];
    ebb_names messages;
    size_t last_message_line;
};

/* The recent local times of one series in one column. */
struct ebb_time_series {
    size_t row_count;
    size_t reversal_count; /* steps whose sign differs from the previous step's */
    double first;
    double last;
    double step;         /* the last nonzero difference, or 0 */
    double direction;    /* in a repeated hour: 1 if the rows ascend, -1 if they descend */
    bool has_duplicates; /* two consecutive rows had the same time */
    bool has_crossed;    /* in a repeated hour: the rows have passed the clock change */
    uint64_t date_hash;  /* for times of day: the hash of the row's date cell */
};

/* State that the files of a data set share. */
struct ebb_local_clock {
    struct ebb_time_zone zone;
    /* Without a zone: the clock changes that row order revealed, and the range of the local times
     * converted so far. */
    EBB_VECTOR(struct ebb_inferred_transition {
        double repeated_hour;
        bool shifts_later_times; /* by +1 h; otherwise earlier times are shifted by -1 h */
    })
    inferred;
    double min_time;
    double max_time;
};

/* State of one pass over one file. */
struct ebb_time_series_table {
    struct ebb_map indices; /* column and series name to index into `series` */
    EBB_VECTOR(struct ebb_time_series) series;
    EBB_VECTOR(char) key;
};

/* Year, month, day, hour, minute and second. */
constexpr size_t EBB_MAX_TIME_COLUMNS = 6;

/* Format flags collected over the whole file, on the first ambiguous cell. */
struct ebb_format_scan {
    unsigned *columns; /* by column: enum ebb_format_flag bits; NULL before the scan */
    unsigned file;     /* union over all columns */
};

/* The state of `ebb_csv_classify_row`. */
struct ebb_row_classifier {
    bool has_started;
    bool has_index_column; /* the first row has an integer, then text */
    uint64_t first_shape;  /* of the first identifier among the labels, or 0 */
    uint64_t last_shape;   /* of the latest one */
    size_t time_column;    /* where a date or time was last found */
};

struct ebb_csv {
    /* Shared by the files of a data set */
    struct ebb_arena *arena;
    struct ebb_run *run;
    struct ebb_csv_options options;
    const char *header_column;
    double *missing_numbers; /* the value of each of options.missing, or NAN */
    bool is_result;
    bool logs_info_messages; /* to standard error, in place of `run` */
    struct ebb_local_clock clock;
    size_t reported_file_count;

    /* The current file */
    const char *path;
    int file;
    struct ebb_csv_layout layout;
    size_t first_line; /* first line that can hold a data row */
    const char **names;
    size_t width;
    struct ebb_records records;
    struct ebb_row_classifier classifier;
    const struct ebb_table_scan *table_scan; /* NULL until a row may be other than data */
    struct ebb_csv_info_messages info_messages;
    struct ebb_format_scan number_formats;
    struct ebb_format_scan time_formats;
    size_t time_columns[EBB_MAX_TIME_COLUMNS]; /* the time axis */
    size_t time_column_count;
    size_t series_column; /* or EBB_ABSENT */
    size_t date_column;   /* beside times of day; `width` if there is none, or EBB_ABSENT */
    struct ebb_time_series_table time_series;
};

static inline bool ebb_csv_row_matches_width(const struct ebb_csv *csv) {
    return csv->records.cell_count >= csv->width && csv->records.used_count <= csv->width;
}

static inline bool ebb_csv_is_time_axis(const struct ebb_csv *csv, size_t column) {
    return csv->time_column_count > 0 && csv->time_columns[0] == column;
}

#endif
