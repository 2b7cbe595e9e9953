/* Parses cells as numbers and times. For an ambiguous cell, both interpretations are
 * returned. */
#ifndef EBB_CSV_CELL_PARSER_H
#define EBB_CSV_CELL_PARSER_H

#include <ebbsim/csv.h>

/* Evidence that one cell gives about the format of its column. */
enum ebb_format_flag {
    EBB_DECIMAL_POINT = 1 << 0,
    EBB_DECIMAL_COMMA = 1 << 1,
    EBB_DAY_FIRST = 1 << 2,
    EBB_MONTH_FIRST = 1 << 3,
    EBB_NOT_COMPACT_DATE = 1 << 4,        /* a number that cannot be a date such as 20130104 */
    EBB_NOT_SERIAL_DATE = 1 << 5,         /* a number outside the range of spreadsheet dates */
    EBB_NOT_SUBSECOND_TIMESTAMP = 1 << 6, /* a number that is no Unix time in ms, us or ns */
};

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

bool ebb_is_missing_value(const char *text);

struct ebb_parsed_number {
    struct ebb_csv_value value; /* EBB_CSV_TEXT if the cell is not a number */
    unsigned format_flags;
    /* The '.' or ',' of an ambiguous number like 1.234, or 0. `value` treats it as the decimal
     * mark, and `grouped_value` as a thousands separator. */
    char ambiguous_mark;
    int64_t grouped_value;
};

struct ebb_parsed_number ebb_parse_number_cell(const char *text);

struct ebb_parsed_time {
    double seconds; /* NAN if the cell is not a date or time of day */
    unsigned format_flags;
    double month_first;  /* alternative value of a date like 01/02/2013, or NAN */
    bool is_compact;     /* digits only, so it may also be a number */
    bool is_time_of_day; /* no date part */
    bool has_utc_offset;
    double
        since_midnight; /* `seconds` minus the start of the date shown, or NAN for a date alone */
};

struct ebb_parsed_time ebb_parse_time_cell(const char *text);

/* For a cell that is known to be a time of day, so that 17.30.00 and 1730 are valid too. */
struct ebb_parsed_time ebb_parse_time_of_day_cell(const char *text);

/* Returns the Unix time of the start of a date, or NAN if it is invalid. */
double ebb_get_date_seconds(int year, int month, int day);

enum ebb_cell_type {
    EBB_CELL_MISSING,
    EBB_CELL_NUMBER,
    EBB_CELL_TIME, /* a date or time of day that is not also a number */
    EBB_CELL_TEXT,
};

enum ebb_cell_type ebb_get_cell_type(const char *text);

#endif
