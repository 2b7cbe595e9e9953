/* The functions into which the binder translates casts and operators on dates and intervals. */
#include "sql/scalar_functions.h"

#include <ebbsim/text.h>

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

[[nodiscard]] static bool read_datetime(struct value value, struct datetime *datetime,
                                        struct ebb_error *error) {
    return (value.type == TYPE_TEXT && ebb_parse_datetime(value, datetime)) ||
           ebb_reject_value(
               value, "a date or timestamp such as '2021-03-01' or '2021-03-01 17:30:00'", error);
}

[[nodiscard]] static bool read_timestamp(struct value value, int64_t *timestamp,
                                         struct ebb_error *error) {
    struct datetime datetime = {};
    const bool ok = read_datetime(value, &datetime, error);
    *timestamp = datetime.local - datetime.offset;
    return ok;
}

[[nodiscard]] static bool read_time_of_day(struct value value, int64_t *microseconds,
                                           struct ebb_error *error) {
    struct datetime datetime;
    if (value.type == TYPE_TEXT && ebb_parse_datetime(value, &datetime)) {
        *microseconds = ebb_floor_modulo(datetime.local, MICROSECONDS_PER_DAY);
        return true;
    }
    return (value.type == TYPE_TEXT && ebb_parse_time_of_day(value, microseconds)) ||
           ebb_reject_value(value, "a time such as '17:30:00'", error);
}

[[nodiscard]] static bool read_count(struct value value, const char *expected, int64_t *count,
                                     struct ebb_error *error) {
    *count = value.integer;
    return value.type == TYPE_INTEGER || ebb_reject_value(value, expected, error);
}

/* Products, quotients and averages of intervals are reals. */
[[nodiscard]] static bool read_interval(struct value value, int64_t *microseconds,
                                        struct ebb_error *error) {
    if (value.type == TYPE_REAL && fabs(value.real) < 0x1p63) {
        value = ebb_integer_value(llrint(value.real));
    }
    return read_count(value, "an interval of under 290,000 years", microseconds, error);
}

[[nodiscard]] static bool check_range(__int128_t timestamp, struct ebb_error *error) {
    return (timestamp >= MIN_TIMESTAMP && timestamp <= MAX_TIMESTAMP) ||
           ebb_bad_input(error, "a date is outside the years 1 to 9999");
}

[[nodiscard]] static bool return_timestamp(struct scalar_call *call, __int128_t timestamp,
                                           struct ebb_error *error) {
    if (!check_range(timestamp, error)) {
        return false;
    }
    call->result = ebb_format_timestamp((int64_t)timestamp, call->buffer);
    return true;
}

[[nodiscard]] static bool return_date(struct scalar_call *call, __int128_t timestamp,
                                      struct ebb_error *error) {
    const bool ok = return_timestamp(call, timestamp, error);
    call->result.size = DATE_LENGTH;
    return ok;
}

static struct value make_quotient(int64_t dividend, int64_t divisor) {
    return dividend % divisor == 0 ? ebb_integer_value(dividend / divisor)
                                   : ebb_real_value((double)dividend / (double)divisor);
}

[[nodiscard]] static bool cast_date(struct scalar_call *call, struct ebb_error *error) {
    struct datetime datetime;
    return read_datetime(call->args[0], &datetime, error) &&
           return_date(call, datetime.local, error);
}

/* Ignores an offset, as PostgreSQL does. */
[[nodiscard]] static bool cast_timestamp(struct scalar_call *call, struct ebb_error *error) {
    struct datetime datetime;
    return read_datetime(call->args[0], &datetime, error) &&
           return_timestamp(call, datetime.local, error);
}

[[nodiscard]] static bool cast_timestamptz(struct scalar_call *call, struct ebb_error *error) {
    int64_t timestamp = 0;
    return read_timestamp(call->args[0], &timestamp, error) &&
           return_timestamp(call, timestamp, error);
}

[[nodiscard]] static bool cast_time(struct scalar_call *call, struct ebb_error *error) {
    int64_t time = 0;
    if (!read_time_of_day(call->args[0], &time, error)) {
        return false;
    }
    call->result = ebb_text_value(ebb_format_timestamp(time, call->buffer).bytes + DATE_LENGTH + 1);
    return true;
}

[[nodiscard]] static bool cast_interval(struct scalar_call *call, struct ebb_error *error) {
    struct interval interval = {};
    if (call->args[0].type != TYPE_TEXT || !ebb_parse_interval(call->args[0].bytes, &interval) ||
        interval.months != 0) {
        return ebb_reject_value(call->args[0], "an interval without months, such as '2 days 03:00'",
                                error);
    }
    call->result = ebb_integer_value(interval.microseconds);
    return true;
}

[[nodiscard]] static bool format_interval(struct scalar_call *call, struct ebb_error *error) {
    int64_t microseconds = 0;
    if (!read_interval(call->args[0], &microseconds, error)) {
        return false;
    }
    call->result = ebb_format_interval(microseconds, call->buffer);
    return true;
}

[[nodiscard]] static bool add_days(struct scalar_call *call, struct ebb_error *error) {
    int64_t date = 0;
    int64_t days = 0;
    return read_timestamp(call->args[0], &date, error) &&
           read_count(call->args[1], "an integer number of days", &days, error) &&
           return_date(call, date + (__int128_t)days * MICROSECONDS_PER_DAY, error);
}

/* Adds months first, and clamps the day to the end of the resulting month. */
[[nodiscard]] static bool add_interval(struct scalar_call *call, struct ebb_error *error) {
    int64_t timestamp = 0;
    struct interval interval = {};
    if (!read_timestamp(call->args[0], &timestamp, error) ||
        !read_count(call->args[1], "an integer number of months", &interval.months, error) ||
        !read_interval(call->args[2], &interval.microseconds, error)) {
        return false;
    }
    if (interval.months != 0) {
        const struct tm fields = ebb_split_timestamp(timestamp);
        const int64_t year = fields.tm_year + 1900;
        const int64_t month =
            fields.tm_mon + 1 + EBB_MAX(EBB_MIN(interval.months, 120000), -120000);
        timestamp = ebb_floor_modulo(timestamp, MICROSECONDS_PER_DAY) +
                    EBB_MIN(ebb_make_timestamp(year, month, fields.tm_mday),
                            ebb_make_timestamp(year, month + 1, 0));
    }
    return check_range(timestamp, error) &&
           return_timestamp(call, (__int128_t)timestamp + interval.microseconds, error);
}

[[nodiscard]] static bool subtract_timestamps(struct scalar_call *call, struct ebb_error *error) {
    int64_t later = 0;
    int64_t earlier = 0;
    const bool ok = read_timestamp(call->args[0], &later, error) &&
                    read_timestamp(call->args[1], &earlier, error);
    call->result = ebb_integer_value(later - earlier);
    return ok;
}

[[nodiscard]] static bool subtract_dates(struct scalar_call *call, struct ebb_error *error) {
    const bool ok = subtract_timestamps(call, error);
    call->result.integer /= MICROSECONDS_PER_DAY;
    return ok;
}

static const struct time_unit *find_unit(struct value field) {
    return field.type == TYPE_TEXT ? ebb_find_time_unit(field.bytes, field.size) : NULL;
}

static bool is_field(struct value field, const char *name) {
    return field.type == TYPE_TEXT && strcasecmp(field.bytes, name) == 0;
}

static int64_t truncate_timestamp(int64_t timestamp, struct interval unit) {
    if (unit.months == 0) {
        const int64_t first_monday = 4 * MICROSECONDS_PER_DAY;
        return timestamp - ebb_floor_modulo(timestamp - first_monday, unit.microseconds);
    }
    const struct tm fields = ebb_split_timestamp(timestamp);
    const int64_t months = (fields.tm_year + INT64_C(1900)) * 12 + fields.tm_mon;
    const int64_t origin = unit.months >= 1200 ? 12 : 0; /* centuries start in the year 1 */
    return ebb_make_timestamp(0, months - (months - origin) % unit.months + 1, 1);
}

[[nodiscard]] static bool truncate_to_field(struct scalar_call *call, struct ebb_error *error) {
    const struct time_unit *unit = find_unit(call->args[0]);
    int64_t timestamp = 0;
    if (unit == NULL) {
        return ebb_reject_value(call->args[0], "a unit such as 'hour', 'week' or 'month'", error);
    }
    return read_timestamp(call->args[1], &timestamp, error) &&
           return_timestamp(call, truncate_timestamp(timestamp, unit->length), error);
}

/* Returns the field of a duration, for a `unit` of at most a day. */
static struct value get_clock_field(int64_t microseconds, int64_t unit) {
    if (unit <= MICROSECONDS_PER_SECOND) {
        return make_quotient(microseconds % MICROSECONDS_PER_MINUTE, unit);
    }
    const int64_t count = microseconds / unit;
    return ebb_integer_value(unit == MICROSECONDS_PER_MINUTE ? count % 60
                             : unit == MICROSECONDS_PER_HOUR ? count % 24
                                                             : count);
}

static int64_t get_month_based_field(const struct tm *fields, int64_t months) {
    const int64_t year = fields->tm_year + 1900;
    const int64_t years = months / 12;
    return years == 0    ? fields->tm_mon / months + 1
           : years < 100 ? year / years
                         : (year - 1) / years + 1;
}

/* An ISO week belongs to the year of its Thursday. */
static struct tm split_thursday(int64_t timestamp, const struct tm *fields) {
    return ebb_split_timestamp(timestamp + (3 - (fields->tm_wday + 6) % 7) * MICROSECONDS_PER_DAY);
}

[[nodiscard]] static bool extract_from_timestamp(struct scalar_call *call,
                                                 struct ebb_error *error) {
    const struct value field = call->args[0];
    const struct time_unit *unit = find_unit(field);
    int64_t timestamp = 0;
    if (!read_timestamp(call->args[1], &timestamp, error)) {
        return false;
    }
    const struct tm fields = ebb_split_timestamp(timestamp);
    if (unit != NULL && unit->length.months > 0) {
        call->result = ebb_integer_value(get_month_based_field(&fields, unit->length.months));
    } else if (unit != NULL && unit->length.microseconds < MICROSECONDS_PER_DAY) {
        call->result = get_clock_field(ebb_floor_modulo(timestamp, MICROSECONDS_PER_DAY),
                                       unit->length.microseconds);
    } else if (unit != NULL) {
        call->result = ebb_integer_value(unit->length.microseconds == MICROSECONDS_PER_DAY
                                             ? fields.tm_mday
                                             : split_thursday(timestamp, &fields).tm_yday / 7 + 1);
    } else if (is_field(field, "epoch")) {
        call->result = make_quotient(timestamp, MICROSECONDS_PER_SECOND);
    } else if (is_field(field, "dow") || is_field(field, "isodow")) {
        call->result = ebb_integer_value(
            fields.tm_wday == 0 && is_field(field, "isodow") ? 7 : fields.tm_wday);
    } else if (is_field(field, "doy")) {
        call->result = ebb_integer_value(fields.tm_yday + 1);
    } else if (is_field(field, "isoyear")) {
        call->result = ebb_integer_value(split_thursday(timestamp, &fields).tm_year + 1900);
    } else {
        return ebb_reject_value(
            field, "a unit such as 'hour', or epoch, dow, isodow, doy or isoyear", error);
    }
    return true;
}

/* The second argument is an interval or a time of day. */
[[nodiscard]] static bool extract_from_duration(struct scalar_call *call, struct ebb_error *error) {
    const struct time_unit *unit = find_unit(call->args[0]);
    int64_t microseconds = 0;
    if (!(call->args[1].type == TYPE_TEXT ? read_time_of_day(call->args[1], &microseconds, error)
                                          : read_interval(call->args[1], &microseconds, error))) {
        return false;
    }
    if (is_field(call->args[0], "epoch")) {
        call->result = make_quotient(microseconds, MICROSECONDS_PER_SECOND);
    } else if (unit != NULL && unit->length.months == 0 &&
               unit->length.microseconds <= MICROSECONDS_PER_DAY) {
        call->result = get_clock_field(microseconds, unit->length.microseconds);
    } else {
        return ebb_reject_value(call->args[0], "epoch, day, hour, minute or second", error);
    }
    return true;
}

const struct scalar_function ebb_date_functions[] = {
    {"cast_date", 1, cast_date},
    {"cast_timestamp", 1, cast_timestamp},
    {"cast_timestamptz", 1, cast_timestamptz},
    {"cast_time", 1, cast_time},
    {"cast_interval", 1, cast_interval},
    {"format_interval", 1, format_interval},
    {"add_days", 2, add_days},
    {"add_interval", 3, add_interval},
    {"subtract_dates", 2, subtract_dates},
    {"subtract_timestamps", 2, subtract_timestamps},
    {"date_trunc", 2, truncate_to_field},
    {"date_part", 2, extract_from_timestamp},
    {"duration_part", 2, extract_from_duration},
    {},
};
