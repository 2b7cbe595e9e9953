/* Converts cells to numbers and times. Ambiguous cells are resolved by scanning the whole
 * file. */
#include "csv/cell_parser.h"
#include "csv/info_messages.h"
#include "csv/local_time.h"
#include "csv/reader.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

constexpr unsigned DECIMAL_MARKS = EBB_DECIMAL_POINT | EBB_DECIMAL_COMMA;
constexpr unsigned DATE_ORDERS = EBB_DAY_FIRST | EBB_MONTH_FIRST;
constexpr double UNIX_EPOCH_SERIAL_DATE = 25569; /* 1970-01-01 as a spreadsheet's day number */

#define TIME_EXPECTED "expected a date or time such as 2013-01-04 17:30, found '%.60s'"
#define AMBIGUOUS_DATE_ORDER "'%.60s' may have the day or the month first"

static unsigned get_number_flags(const char *text) {
    return ebb_parse_number_cell(text).format_flags;
}

/* Returns whether `number`, as a spreadsheet serial date, lies between 1982 and 2050. */
static bool is_in_serial_date_range(double number) {
    return number >= 30000 && number < 55000;
}

/* Converts a Unix time from 2001 to 2096 in milli-, micro- or nanoseconds to seconds. Returns
 * NAN for any other `number`. */
static double convert_subsecond_timestamp(double number) {
    static const double per_second[] = {1e3, 1e6, 1e9};
    for (size_t i = 0; i < EBB_COUNT(per_second); i++) {
        if (number / per_second[i] >= 1e9 && number / per_second[i] < 4e9) {
            return number / per_second[i];
        }
    }
    return NAN;
}

static unsigned get_time_flags(const char *text) {
    const struct ebb_parsed_time time = ebb_parse_time_cell(text);
    if (!isnan(time.seconds) || ebb_is_missing_value(text)) {
        return time.format_flags;
    }
    const double number = ebb_parse_number_cell(text).value.number;
    if (isnan(number)) {
        return 0;
    }
    return EBB_NOT_COMPACT_DATE | (is_in_serial_date_range(number) ? 0 : EBB_NOT_SERIAL_DATE) |
           (isnan(convert_subsecond_timestamp(number)) ? EBB_NOT_SUBSECOND_TIMESTAMP : 0);
}

/* Returns whether `text` is one of options.missing, as text or as a number. */
static bool is_declared_missing(const struct ebb_csv *csv, const char *text) {
    for (size_t i = 0; i < csv->options.missing.count; i++) {
        const double number = csv->missing_numbers[i];
        if (strcasecmp(text, csv->options.missing.items[i]) == 0 ||
            (!isnan(number) && ebb_parse_number_cell(text).value.number == number)) {
            return true;
        }
    }
    return false;
}

/* Makes a separate pass over the file. Errors are ignored here; the main pass reports them. */
static void scan_formats(const struct ebb_csv *csv, unsigned (*get_flags)(const char *),
                         struct ebb_format_scan *scan) {
    struct ebb_csv pass = ebb_csv_begin_pass(csv);
    struct ebb_error error;
    scan->columns = EBB_NEW(csv->arena, unsigned, csv->width);
    while (ebb_csv_next_record(&pass, &error)) {
        for (size_t i = 0; ebb_csv_row_matches_width(&pass) && i < csv->width; i++) {
            const char *text = ebb_csv_text(&pass, i);
            const unsigned format_flags = is_declared_missing(csv, text) ? 0 : get_flags(text);
            scan->columns[i] |= format_flags;
            scan->file |= format_flags;
        }
    }
    ebb_records_close(&pass.records);
}

static bool file_contains_byte(int file, char byte) {
    char chunk[1 << 16];
    ssize_t size = 0;
    for (off_t offset = 0; (size = pread(file, chunk, sizeof chunk, offset)) > 0; offset += size) {
        if (memchr(chunk, byte, (size_t)size) != NULL) {
            return true;
        }
    }
    return false;
}

/* Returns EBB_DECIMAL_POINT or EBB_DECIMAL_COMMA; any other value means undetermined. */
static unsigned infer_decimal_mark(struct ebb_csv *csv, size_t column, char ambiguous_mark) {
    const char separator = csv->layout.separator;
    struct ebb_format_scan *scan = &csv->number_formats;
    if (scan->columns == NULL) {
        /* Fast path: skip the scan if no cell can contain a comma. */
        if (separator == ';' || file_contains_byte(csv->file, separator == ',' ? '"' : ',')) {
            scan_formats(csv, get_number_flags, scan);
        } else {
            scan->columns = EBB_NEW(csv->arena, unsigned, csv->width);
        }
    }
    const unsigned column_flags = scan->columns[column];
    const unsigned file_marks = scan->file & DECIMAL_MARKS;
    if ((column_flags & DECIMAL_MARKS) != 0) {
        return column_flags & DECIMAL_MARKS;
    }
    /* Spreadsheets use ';' as the separator in locales with a decimal comma. */
    if (ambiguous_mark == ',' || (separator == ';' && file_marks != DECIMAL_MARKS)) {
        return file_marks;
    }
    if (file_marks == EBB_DECIMAL_COMMA) {
        return separator == ',' ? 0 : file_marks;
    }
    return EBB_DECIMAL_POINT;
}

bool ebb_csv_missing(const struct ebb_csv *csv, size_t column) {
    const char *text = ebb_csv_text(csv, column);
    return ebb_is_missing_value(text) || is_declared_missing(csv, text);
}

bool ebb_csv_value(struct ebb_csv *csv, size_t column, struct ebb_csv_value *value,
                   struct ebb_error *error) {
    const char *text = ebb_records_get_cell(&csv->records, column);
    const struct ebb_parsed_number parsed = ebb_parse_number_cell(text);
    *value = parsed.value;
    if ((value->kind == EBB_CSV_TEXT && ebb_is_missing_value(text)) ||
        is_declared_missing(csv, text)) {
        *value = (struct ebb_csv_value){.kind = EBB_CSV_MISSING, .number = NAN};
        return true;
    }
    if (parsed.ambiguous_mark == 0) {
        return true;
    }
    const unsigned mark = infer_decimal_mark(csv, column, parsed.ambiguous_mark);
    if (mark != EBB_DECIMAL_POINT && mark != EBB_DECIMAL_COMMA) {
        return ebb_csv_reject(csv, column, error,
                              "'%s' may be %g or %.0f, and the other cells do not resolve it; save "
                              "the file with decimal points and no thousands separators",
                              text, value->number, (double)parsed.grouped_value);
    }
    if ((mark == EBB_DECIMAL_POINT) != (parsed.ambiguous_mark == '.')) {
        *value = (struct ebb_csv_value){.kind = EBB_CSV_INTEGER,
                                        .integer = parsed.grouped_value,
                                        .number = (double)parsed.grouped_value};
    }
    return true;
}

bool ebb_csv_number(struct ebb_csv *csv, size_t column, double *value, struct ebb_error *error) {
    struct ebb_csv_value cell;
    if (!ebb_csv_value(csv, column, &cell, error)) {
        return false;
    }
    *value = cell.number;
    return cell.kind != EBB_CSV_TEXT ||
           ebb_csv_reject(
               csv, column, error,
               "expected a number, found '%.60s'; if it marks a gap, list it in `missing`",
               ebb_csv_text(csv, column));
}

static unsigned get_column_time_flags(struct ebb_csv *csv, size_t column) {
    if (csv->time_formats.columns == NULL) {
        scan_formats(csv, get_time_flags, &csv->time_formats);
    }
    return csv->time_formats.columns[column];
}

static bool has_millisecond_unit(const char *name) {
    return fnmatch("*[ _]ms", name, FNM_CASEFOLD) == 0 ||
           fnmatch("*[[(]ms[])]", name, FNM_CASEFOLD) == 0 || strcasestr(name, "millis") != NULL;
}

/* A number is seconds, unless the column's name or the range of all its values implies another
 * unit. Seconds are UTC and have no `since_midnight`; a spreadsheet's serial date is local. */
[[nodiscard]] static bool read_numeric_time(struct ebb_csv *csv, size_t column,
                                            struct ebb_parsed_time *time, struct ebb_error *error) {
    const char *name = csv->names[column];
    double *seconds = &time->seconds;
    *time = (struct ebb_parsed_time){.has_utc_offset = true, .since_midnight = NAN};
    if (!ebb_csv_number(csv, column, seconds, error)) {
        return false;
    }
    if (!isnan(convert_subsecond_timestamp(*seconds)) &&
        (get_column_time_flags(csv, column) & EBB_NOT_SUBSECOND_TIMESTAMP) == 0) {
        *seconds = convert_subsecond_timestamp(*seconds);
        return true;
    }
    if (has_millisecond_unit(name)) {
        *seconds /= 1000;
        return true;
    }
    if (!is_in_serial_date_range(*seconds) || strcasestr(name, "sec") != NULL ||
        (get_column_time_flags(csv, column) & EBB_NOT_SERIAL_DATE) != 0) {
        return true;
    }
    *seconds = round((*seconds - UNIX_EPOCH_SERIAL_DATE) * 86400e3) / 1e3;
    time->has_utc_offset = false;
    time->since_midnight = fmod(*seconds, EBB_SECONDS_PER_DAY);
    return strcasestr(name, "date") != NULL || strcasecmp(name, "day") == 0 ||
           ebb_csv_reject(csv, column, error,
                          "'%s' may be seconds or a spreadsheet's count of days; put 'seconds' or "
                          "'date' in the column's name",
                          ebb_csv_text(csv, column));
}

[[nodiscard]] static bool read_time_cell(struct ebb_csv *csv, size_t column,
                                         struct ebb_parsed_time *time, struct ebb_error *error) {
    const char *text = ebb_csv_text(csv, column);
    *time = ebb_parse_time_cell(text);
    if (isnan(time->seconds) || is_declared_missing(csv, text) ||
        (time->is_compact && (get_column_time_flags(csv, column) & EBB_NOT_COMPACT_DATE) != 0)) {
        if (ebb_parse_number_cell(text).value.kind == EBB_CSV_TEXT &&
            !ebb_csv_missing(csv, column)) {
            return ebb_csv_reject(csv, column, error, TIME_EXPECTED, text);
        }
        return read_numeric_time(csv, column, time, error);
    }
    if (isnan(time->month_first)) {
        return true;
    }
    const unsigned order = get_column_time_flags(csv, column) & DATE_ORDERS;
    if (order == EBB_MONTH_FIRST) {
        time->seconds = time->month_first;
    }
    return order == EBB_MONTH_FIRST || order == EBB_DAY_FIRST ||
           ebb_csv_reject(csv, column, error,
                          AMBIGUOUS_DATE_ORDER ", and the column has %s; write dates as YYYY-MM-DD",
                          text, order == 0 ? "no day after the 12th" : "dates of both kinds");
}

/* Reads a time axis of the form [date, time of day]. */
[[nodiscard]] static bool read_date_and_time(struct ebb_csv *csv, struct ebb_parsed_time *time,
                                             struct ebb_error *error) {
    const size_t date_column = csv->time_columns[0];
    const size_t time_column = csv->time_columns[1];
    struct ebb_parsed_time date;
    if (!read_time_cell(csv, date_column, &date, error)) {
        return false;
    }
    *time = ebb_parse_time_of_day_cell(ebb_csv_text(csv, time_column));
    if (isnan(date.seconds) || ebb_csv_missing(csv, time_column)) {
        time->seconds = NAN;
        return true;
    }
    if (date.is_time_of_day || date.has_utc_offset || date.since_midnight > 0) {
        return ebb_csv_reject(csv, date_column, error,
                              "expected a date in the first column of `time`, found '%.60s'",
                              ebb_csv_text(csv, date_column));
    }
    if (isnan(time->seconds)) {
        return ebb_csv_reject(csv, time_column, error,
                              "expected a time of day such as 17:30, found '%.60s'",
                              ebb_csv_text(csv, time_column));
    }
    time->seconds += date.seconds;
    time->is_time_of_day = false;
    return true;
}

/* Reads a time axis of the form [year, month, day, hour, minute, second]. */
[[nodiscard]] static bool read_time_fields(struct ebb_csv *csv, struct ebb_parsed_time *time,
                                           struct ebb_error *error) {
    static const struct {
        const char *name;
        int min;
        int max;
    } limits[EBB_MAX_TIME_COLUMNS] = {{"year", 1000, 9999}, {"month", 1, 12},  {"day", 1, 31},
                                      {"hour", 0, 24},      {"minute", 0, 59}, {"second", 0, 60}};
    double fields[EBB_MAX_TIME_COLUMNS] = {};
    *time = (struct ebb_parsed_time){.seconds = NAN};
    for (size_t i = 0; i < csv->time_column_count; i++) {
        const size_t column = csv->time_columns[i];
        if (!ebb_csv_number(csv, column, &fields[i], error)) {
            return false;
        }
        if (isnan(fields[i])) {
            return true;
        }
        if (fields[i] < limits[i].min || fields[i] > limits[i].max ||
            (i + 1 < EBB_MAX_TIME_COLUMNS && fields[i] != floor(fields[i]))) {
            return ebb_csv_reject(csv, column, error, "expected the %s, from %d to %d, found %g",
                                  limits[i].name, limits[i].min, limits[i].max, fields[i]);
        }
    }
    time->since_midnight = fields[3] * EBB_SECONDS_PER_HOUR + fields[4] * 60 + fields[5];
    time->seconds =
        ebb_get_date_seconds((int)fields[0], (int)fields[1], (int)fields[2]) + time->since_midnight;
    return !isnan(time->seconds) ||
           ebb_csv_reject(csv, csv->time_columns[2], error, "month %g of %g has no day %g",
                          fields[1], fields[0], fields[2]);
}

/* Returns the UTC time of a local time; in a repeated hour, that of its first occurrence. */
static double convert_to_utc(struct ebb_time_zone *zone, double local_time) {
    if (zone->name == NULL) {
        return local_time;
    }
    const struct ebb_zone_transition transition = ebb_time_zone_get_transition(zone, local_time);
    const bool is_later =
        local_time >= transition.time + fmax(transition.offset_before, transition.offset_after);
    return local_time - (is_later ? transition.offset_after : transition.offset_before);
}

static double convert_to_local_time(struct ebb_time_zone *zone, double utc_time) {
    if (zone->name == NULL) {
        return utc_time;
    }
    const struct ebb_zone_transition transition = ebb_time_zone_get_transition(zone, utc_time);
    return utc_time +
           (utc_time >= transition.time ? transition.offset_after : transition.offset_before);
}

bool ebb_csv_time_and_day(struct ebb_csv *csv, size_t column, double *seconds, double *day,
                          struct ebb_error *error) {
    const bool is_axis = ebb_csv_is_time_axis(csv, column);
    const size_t column_count = is_axis ? csv->time_column_count : 1;
    struct ebb_parsed_time time;
    if (!(column_count == 1   ? read_time_cell(csv, column, &time, error)
          : column_count == 2 ? read_date_and_time(csv, &time, error)
                              : read_time_fields(csv, &time, error))) {
        return false;
    }
    *seconds = *day = time.seconds;
    if (isnan(time.seconds)) {
        return true;
    }
    const bool has_time = !isnan(time.since_midnight);
    if (time.has_utc_offset && !has_time) { /* a number of seconds */
        *day = floor(convert_to_local_time(&csv->clock.zone, time.seconds) / EBB_SECONDS_PER_DAY);
        return true;
    }
    *day = round((time.seconds - (has_time ? time.since_midnight : 0)) / EBB_SECONDS_PER_DAY);
    if (time.is_time_of_day) {
        return ebb_csv_check_time_of_day(csv, column, time.seconds, error);
    }
    if (!has_time) {
        *seconds = is_axis ? convert_to_utc(&csv->clock.zone, time.seconds) : time.seconds;
        return true;
    }
    return time.has_utc_offset || ebb_csv_convert_local_time(csv, column, seconds, error);
}

bool ebb_csv_time(struct ebb_csv *csv, size_t column, double *seconds, struct ebb_error *error) {
    double day = 0;
    return ebb_csv_time_and_day(csv, column, seconds, &day, error);
}

bool ebb_csv_is_date(const struct ebb_csv *csv, size_t column) {
    const char *text = ebb_csv_text(csv, column);
    const struct ebb_parsed_time time = ebb_parse_time_cell(text);
    const bool resembles_version = text[strspn(text, "0123456789.-")] == '\0' &&
                                   fnmatch("*[0-9][0-9][0-9][0-9]*", text, 0) != 0;
    return !isnan(time.seconds) && !time.is_compact && !time.is_time_of_day && !resembles_version;
}

bool ebb_parse_time(const char *text, double *seconds, struct ebb_error *error) {
    const struct ebb_parsed_time time = ebb_parse_time_cell(text);
    if (!isnan(time.month_first)) {
        return ebb_bad_input(error, AMBIGUOUS_DATE_ORDER "; write it as YYYY-MM-DD", text);
    }
    const double number = ebb_parse_number_cell(text).value.number;
    const double numeric_seconds =
        isnan(convert_subsecond_timestamp(number)) ? number : convert_subsecond_timestamp(number);
    *seconds = isnan(time.seconds) ? numeric_seconds : time.seconds;
    return !isnan(*seconds) || ebb_bad_input(error, TIME_EXPECTED, text);
}

bool ebb_parse_local_time(const char *text, const char *time_zone, double *seconds,
                          struct ebb_error *error) {
    const struct ebb_parsed_time time = ebb_parse_time_cell(text);
    struct ebb_arena *arena = ebb_arena_create();
    struct ebb_time_zone zone;
    const bool ok =
        ebb_parse_time(text, seconds, error) && ebb_time_zone_init(&zone, time_zone, arena, error);
    if (ok && !isnan(time.seconds) && !time.has_utc_offset && !time.is_time_of_day) {
        *seconds = convert_to_utc(&zone, *seconds);
    }
    ebb_arena_destroy(arena);
    return ok;
}
