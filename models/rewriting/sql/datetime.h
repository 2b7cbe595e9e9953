/* Dates, times and intervals, with PostgreSQL's semantics in the time zone UTC. SQLite holds dates
 * and times as canonical ISO 8601 text, which sorts chronologically, and intervals as
 * microseconds. */
#ifndef EBB_REWRITING_DATETIME_H
#define EBB_REWRITING_DATETIME_H

#include "sql/rows.h"

#include <ebbsim/error.h>

#include <time.h>

constexpr int64_t MICROSECONDS_PER_SECOND = 1000000;
constexpr int64_t MICROSECONDS_PER_MINUTE = 60 * MICROSECONDS_PER_SECOND;
constexpr int64_t MICROSECONDS_PER_HOUR = 60 * MICROSECONDS_PER_MINUTE;
constexpr int64_t MICROSECONDS_PER_DAY = 24 * MICROSECONDS_PER_HOUR;
/* Applies to comparisons of intervals and to fractional months. */
constexpr int64_t MICROSECONDS_PER_MONTH = 30 * MICROSECONDS_PER_DAY;
constexpr uint32_t DATE_LENGTH = sizeof "YYYY-MM-DD" - 1;
constexpr size_t DATETIME_TEXT_SIZE = 48;

/* A timestamp is a number of microseconds since 1970, within the years 1 to 9999. */
constexpr int64_t MIN_TIMESTAMP = -719162 * MICROSECONDS_PER_DAY;
constexpr int64_t MAX_TIMESTAMP = 2932897 * MICROSECONDS_PER_DAY - 1;

struct datetime {
    int64_t local;  /* the timestamp as written */
    int64_t offset; /* microseconds east of UTC */
};

struct interval {
    int64_t months;
    int64_t microseconds;
};

/* A field of `extract` and `date_trunc`, or a unit of an interval literal. */
struct time_unit {
    const char *spellings; /* each between spaces */
    struct interval length;
};

/* Returns `value` modulo `divisor`, in [0, divisor). */
static inline int64_t ebb_floor_modulo(int64_t value, int64_t divisor) {
    return (value % divisor + divisor) % divisor;
}

/* Returns the timestamp of midnight on a date. `month` counts from 1, and may exceed 12. */
int64_t ebb_make_timestamp(int64_t year, int64_t month, int64_t day);
struct tm ebb_split_timestamp(int64_t timestamp);

/* Parses YYYY-MM-DD[ HH:MM[:SS[.F]][offset]], and HH:MM[:SS[.F]]. */
[[nodiscard]] bool ebb_parse_datetime(struct value text, struct datetime *datetime);
[[nodiscard]] bool ebb_parse_time_of_day(struct value text, int64_t *microseconds);
/* Returns the canonical text, stored in `buffer`. Its first DATE_LENGTH bytes are the date. */
struct value ebb_format_timestamp(int64_t timestamp, char buffer[static DATETIME_TEXT_SIZE]);

/* Intervals (interval.c) */

/* Returns NULL if the first `length` bytes of `name` are not a unit. */
const struct time_unit *ebb_find_time_unit(const char *name, size_t length);
/* Parses text such as "1 year -2 days 03:00". */
[[nodiscard]] bool ebb_parse_interval(const char *text, struct interval *interval);
/* Returns text such as "2 days 03:00:00", stored in `buffer`. */
struct value ebb_format_interval(int64_t microseconds, char buffer[static DATETIME_TEXT_SIZE]);
/* Formats a number as an interval, and returns other values unchanged. */
struct value ebb_display_interval(struct value value, char buffer[static DATETIME_TEXT_SIZE]);

#endif
