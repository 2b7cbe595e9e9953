#include "csv/local_time.h"

#include "csv/info_messages.h"

#include <string.h>
#include <time.h>

constexpr double HOUR = EBB_SECONDS_PER_HOUR;
/* Two thirds of the steps of shuffled rows are reversals. */
constexpr double MAX_REVERSAL_FRACTION = 0.34;

static struct ebb_time_series *get_series(struct ebb_csv *csv, size_t column) {
    struct ebb_time_series_table *table = &csv->time_series;
    const bool has_name = csv->series_column != EBB_ABSENT;
    const size_t length = has_name ? ebb_csv_length(csv, csv->series_column) : 0;
    EBB_RESERVE(csv->arena, table->key, sizeof column + length);
    memcpy(table->key.items, &column, sizeof column);
    memcpy(table->key.items + sizeof column, has_name ? ebb_csv_text(csv, csv->series_column) : "",
           length);
    size_t *index = ebb_map_at(&table->indices, table->key.items, sizeof column + length);
    if (*index == EBB_ABSENT) {
        *index = table->series.count;
        EBB_PUSH(csv->arena, table->series, {});
    }
    return &table->series.items[*index];
}

static void append_time(struct ebb_time_series *series, double time) {
    if (series->row_count++ == 0) {
        series->first = time;
    } else if (time == series->last) {
        series->has_duplicates = true;
    } else {
        series->reversal_count += (time - series->last) * series->step < 0;
        series->step = time - series->last;
    }
    series->last = time;
}

static bool is_ordered(const struct ebb_time_series *series) {
    return (double)series->reversal_count <= MAX_REVERSAL_FRACTION * (double)series->row_count;
}

/* For a `time` in the repeated interval [start, end), determines whether it is the later of its
 * two occurrences. */
[[nodiscard]] static bool resolve_repeated_time(struct ebb_csv *csv, size_t column, double time,
                                                struct ebb_interval repeated, bool *is_later,
                                                struct ebb_error *error) {
    struct ebb_time_series *series = get_series(csv, column);
    const bool is_first_row = series->row_count == 0;
    bool is_resolved = is_ordered(series);
    if (is_first_row || series->last < repeated.low || series->last >= repeated.high) {
        series->direction = !is_first_row && series->last >= repeated.high ? -1 : 1;
        series->has_crossed = false;
        append_time(series, time);
    } else {
        const double step = (time - series->last) * series->direction;
        if (step < 0 || (step == 0 && !series->has_duplicates)) {
            is_resolved &= !series->has_crossed;
            series->has_crossed = true;
        }
        series->last = time;
    }
    *is_later = series->has_crossed == (series->direction > 0);
    return is_resolved ||
           ebb_csv_reject(csv, column, error,
                          "'%.60s' occurs twice when daylight saving time ends, and the rows are "
                          "not in time order; sort them, or add UTC offsets such as +01:00",
                          ebb_csv_text(csv, column));
}

[[nodiscard]] static bool convert_in_zone(struct ebb_csv *csv, size_t column, double *seconds,
                                          struct ebb_error *error) {
    const double time = *seconds;
    const struct ebb_zone_transition transition =
        ebb_time_zone_get_transition(&csv->clock.zone, time);
    const double old_clock = transition.time + transition.offset_before;
    const double new_clock = transition.time + transition.offset_after;
    bool is_later = time >= old_clock;
    if (time >= old_clock && time < new_clock) {
        return ebb_csv_reject(csv, column, error,
                              "'%.60s' does not exist in `time_zone` %s, whose clocks skip it",
                              ebb_csv_text(csv, column), csv->clock.zone.name);
    }
    if (time >= new_clock && time < old_clock) {
        if (!resolve_repeated_time(csv, column, time, (struct ebb_interval){new_clock, old_clock},
                                   &is_later, error)) {
            return false;
        }
    } else if (new_clock < old_clock) {
        append_time(get_series(csv, column), time);
    }
    *seconds -= is_later ? transition.offset_after : transition.offset_before;
    return true;
}

/* Returns whether `time` is within a day of a Sunday on which daylight saving time ends in Europe
 * (the last of October), North America (the first of November) or Australasia (the first of
 * April). */
static bool is_near_clock_change(double time, bool *is_sunday) {
    const int64_t day = (int64_t)floor(time / EBB_SECONDS_PER_DAY);
    const int64_t days_since_saturday = ((day + 5) % 7 + 7) % 7; /* day 0 is a Thursday */
    if (days_since_saturday > 2) {
        return false;
    }
    *is_sunday = days_since_saturday == 1;
    const time_t sunday = (day + 1 - days_since_saturday) * EBB_SECONDS_PER_DAY;
    struct tm date = {};
    gmtime_r(&sunday, &date);
    const int month = date.tm_mon + 1;
    return month == 10 ? date.tm_mday >= 25 : (month == 11 || month == 4) && date.tm_mday <= 7;
}

/* Returns whether the step of an ordered series to `time` is a clock change: within one hour from
 * 01:00 to 04:00, it is one hour less than the previous step, or at least 30 minutes backward. */
static bool is_clock_change(const struct ebb_time_series *series, double time) {
    const double hour = floor(time / HOUR);
    const double hour_of_day = hour - 24 * floor(hour / 24);
    const double backward_step = copysign(1, series->step) * (series->last - time);
    const double period = fabs(series->step);
    return period > 0 && is_ordered(series) && hour == floor(series->last / HOUR) &&
           hour_of_day >= 1 && hour_of_day <= 3 &&
           (backward_step >= HOUR / 2 ||
            (backward_step >= 0 && fabs(backward_step + period - HOUR) <= period / 10));
}

/* Times that were already returned cannot change, so the shift applies to the other side. */
[[nodiscard]] static bool add_inferred_transition(struct ebb_csv *csv, size_t column, double start,
                                                  bool is_ascending, struct ebb_error *error) {
    struct ebb_local_clock *clock = &csv->clock;
    const char *text = ebb_csv_text(csv, column);
    if (is_ascending ? clock->max_time >= start + HOUR : clock->min_time < start) {
        return ebb_csv_reject(csv, column, error,
                              "'%.60s' repeats an hour, as when daylight saving time ends; set "
                              "`time_zone`, such as Europe/Berlin",
                              text);
    }
    EBB_PUSH(csv->arena, clock->inferred, {start, is_ascending});
    ebb_csv_add_info_message(
        csv,
        "'%.60s' repeats an hour, which is read as the end of daylight saving time; "
        "`time_zone` also accounts for its start",
        text);
    return true;
}

[[nodiscard]] static bool track_row_order(struct ebb_csv *csv, size_t column, double time,
                                          struct ebb_error *error) {
    const double hour_start = floor(time / HOUR) * HOUR;
    bool is_sunday = false;
    if (!is_near_clock_change(time, &is_sunday)) {
        return true;
    }
    for (size_t i = 0; i < csv->clock.inferred.count; i++) {
        if (csv->clock.inferred.items[i].repeated_hour == hour_start) {
            return true;
        }
    }
    struct ebb_time_series *series = get_series(csv, column);
    if (is_sunday && is_clock_change(series, time)) {
        series->direction = copysign(1, series->step);
        return add_inferred_transition(csv, column, hour_start, series->step > 0, error);
    }
    append_time(series, time);
    series->direction = copysign(1, series->step);
    series->has_crossed = false;
    return true;
}

[[nodiscard]] static bool convert_by_row_order(struct ebb_csv *csv, size_t column, double *seconds,
                                               struct ebb_error *error) {
    struct ebb_local_clock *clock = &csv->clock;
    const double time = *seconds;
    if (!track_row_order(csv, column, time, error)) {
        return false;
    }
    clock->min_time = EBB_MIN(clock->min_time, time);
    clock->max_time = EBB_MAX(clock->max_time, time);
    for (size_t i = 0; i < clock->inferred.count; i++) {
        const struct ebb_inferred_transition transition = clock->inferred.items[i];
        const struct ebb_interval repeated = {transition.repeated_hour,
                                              transition.repeated_hour + HOUR};
        bool is_later = time >= repeated.high;
        if (time >= repeated.low && !is_later &&
            !resolve_repeated_time(csv, column, time, repeated, &is_later, error)) {
            return false;
        }
        *seconds += HOUR * (is_later - !transition.shifts_later_times);
    }
    return true;
}

bool ebb_csv_convert_local_time(struct ebb_csv *csv, size_t column, double *seconds,
                                struct ebb_error *error) {
    if (csv->clock.zone.name != NULL) {
        return convert_in_zone(csv, column, seconds, error);
    }
    return !ebb_csv_is_time_axis(csv, column) || convert_by_row_order(csv, column, seconds, error);
}

/* Returns the first column that has a date without a time in the current row, or the width. */
static size_t find_date_column(const struct ebb_csv *csv) {
    size_t column = 0;
    while (column < csv->width &&
           !(ebb_csv_is_date(csv, column) && strchr(ebb_csv_text(csv, column), ':') == NULL)) {
        column++;
    }
    return column;
}

bool ebb_csv_check_time_of_day(struct ebb_csv *csv, size_t column, double seconds,
                               struct ebb_error *error) {
    struct ebb_time_series *series = get_series(csv, column);
    const char *text = ebb_csv_text(csv, column);
    if (csv->date_column == EBB_ABSENT) {
        csv->date_column = find_date_column(csv);
    }
    const size_t date = csv->date_column;
    if (date < csv->width) {
        const uint64_t hash = ebb_hash(ebb_csv_text(csv, date), ebb_csv_length(csv, date), 0);
        if (series->row_count > 0 && hash != series->date_hash) {
            return ebb_csv_reject(csv, column, error,
                                  "'%.60s' has no date, but the date in column '%.60s' changes; "
                                  "name both, as in `time: [%.60s, %.60s]`",
                                  text, csv->names[date], csv->names[date], csv->names[column]);
        }
        series->date_hash = hash;
    }
    /* Another sensor's rows for the same day restart near the first time, not well before it. */
    if (series->step > 0 && series->reversal_count == 0 && seconds < series->last - 12 * HOUR) {
        if (series->row_count > 2 && seconds < series->first - HOUR) {
            return ebb_csv_reject(csv, column, error,
                                  "'%.60s' seems to lie past midnight; give the times a date",
                                  text);
        }
        if (date == csv->width) {
            ebb_csv_add_info_message(
                csv, "the time of day goes back to '%.60s'; all rows are one day", text);
        }
    }
    append_time(series, seconds);
    return true;
}
