#include "csv/common.h"

#include <time.h>

constexpr time_t BERLIN_AUTUMN = 1729990800; /* 2024-10-27 01:00 UTC */
constexpr time_t BERLIN_SPRING = 1711846800; /* 2024-03-31 01:00 UTC */
constexpr time_t NEW_YORK_AUTUMN = 1730613600;
constexpr time_t LORD_HOWE_AUTUMN = 1712415600; /* the clocks go back 30 minutes */

struct recording {
    const char *contents;
    const char *utc_times;
};

/* Two series of local times from the C library, around `centre`. `shift` is added to each expected
 * time. */
static struct recording record_local_times(const char *zone, time_t centre, int step,
                                           bool is_interleaved, time_t shift) {
    constexpr int LENGTH = 41;
    struct ebb_text contents = {.arena = get_test_arena()};
    struct ebb_text utc_times = {.arena = get_test_arena()};
    setenv("TZ", zone, true);
    tzset();
    ebb_text_add(&contents, "id,v\n");
    for (int i = 0; i < 2 * LENGTH; i++) {
        const time_t time = centre + (time_t)step * ((is_interleaved ? i / 2 : i % LENGTH) - 20);
        struct tm parts;
        char cell[32];
        strftime(cell, sizeof cell, "%F %T", localtime_r(&time, &parts));
        ebb_text_add(&contents, "m%d,%s\n", is_interleaved ? i % 2 : i / LENGTH, cell);
        ebb_text_add(&utc_times, "%ld ", time + shift);
    }
    unsetenv("TZ");
    return (struct recording){ebb_text_string(&contents), ebb_text_string(&utc_times)};
}

static const int steps[] = {300, 1800, 3600, -900, -3600};

TEST(time_zone_inverts_localtime_across_clock_changes) {
    static const struct {
        const char *zone;
        time_t time;
    } changes[] = {{"Europe/Berlin", BERLIN_AUTUMN},
                   {"Europe/Berlin", BERLIN_SPRING},
                   {"America/New_York", NEW_YORK_AUTUMN},
                   {"Australia/Lord_Howe", LORD_HOWE_AUTUMN}};
    for (size_t i = 0; i < EBB_COUNT(changes) * EBB_COUNT(steps) * 2; i++) {
        const typeof(changes[0]) change = changes[i / 2 / EBB_COUNT(steps)];
        const int step = steps[i / 2 % EBB_COUNT(steps)];
        if (change.time == LORD_HOWE_AUTUMN && abs(step) > 1800) {
            continue; /* no local time repeats, so row order says nothing */
        }
        const struct recording recording =
            record_local_times(change.zone, change.time, step, i % 2 == 0, 0);
        const char *options =
            ebb_format(get_test_arena(), "series: id, time_zone: %s", change.zone);
        assert_string_equal(read_times_with(options, recording.contents), recording.utc_times);
    }
}

TEST(row_order_reveals_repeated_hour_without_time_zone) {
    for (size_t i = 0; i < EBB_COUNT(steps) * 2; i++) {
        const int step = steps[i / 2];
        const struct recording recording = record_local_times("Europe/Berlin", BERLIN_AUTUMN, step,
                                                              i % 2 == 0, step > 0 ? 7200 : 3600);
        const char *output = read_times_with("series: id", recording.contents);
        assert_contains(output, recording.utc_times);
        assert_contains(output, "repeats an hour");
    }
    assert_string_equal(
        read_times_with("", "v\n1970-01-02 01:30\n1970-01-02 02:30\n1970-01-02 02:00\n"),
        "91800 95400 93600 ");
}

TEST(unresolvable_local_times_are_rejected) {
    const char *options = "time_zone: Europe/Berlin";
    assert_contains(read_times_with(options, "v\n2024-03-31 02:30\n"), "does not exist");
    assert_contains(read_times_with(options, "v\n2024-10-27 02:40\n2024-10-27 02:20\n"
                                             "2024-10-27 02:50\n2024-10-27 02:10\n"),
                    ":5: column 'v': '2024-10-27 02:10' occurs twice");
    assert_contains(read_times_with("series: id", "id,v\na,2024-10-28 00:00\nb,2024-10-27 02:00\n"
                                                  "b,2024-10-27 02:30\nb,2024-10-27 02:00\n"),
                    "set `time_zone`");
    assert_contains(read_times_with("time_zone: Berlin", "v\n0\n"), "unknown `time_zone`");
}

TEST(offsets_and_unix_times_ignore_time_zone) {
    assert_string_equal(read_times_with("time_zone: Asia/Tokyo",
                                        "v\n1970-01-02 02:00 CEST\n1970-01-02 00:00Z\n86400\n"
                                        "1970-01-02 09:00\n1970-01-02\n"),
                        "86400 86400 86400 86400 54000 ");
    struct ebb_error error;
    double seconds = 0;
    assert_true(ebb_parse_local_time("2024-10-27 02:00", "Europe/Berlin", &seconds, &error));
    assert_near(seconds, BERLIN_AUTUMN - 3600, 0);
}

static const char *format_day(struct ebb_csv *csv, size_t column, struct ebb_error *error) {
    double seconds = 0;
    double day = 0;
    return ebb_csv_time_and_day(csv, column, &seconds, &day, error)
               ? ebb_format(get_test_arena(), "%g", day)
               : NULL;
}

TEST(day_is_the_date_that_the_cell_shows) {
    assert_string_equal(read_column("time_zone: Asia/Tokyo",
                                    "v\n1970-01-02T00:30+02:00\n1970-01-02 23:30-08:00\n"
                                    "1970-01-02 01:00\n1970-01-02 24:00\n1970-01-02\n60000\n",
                                    format_day),
                        "1 1 1 1 1 1 ");
}

TEST(time_spans_several_columns) {
    const char *contents = "Date;Time\n14/01/1970;00:00:00\n14/01/1970;23.30.00\n02/02/1970;1:00\n";
    assert_string_equal(read_times_with("time: [Date, Time]", contents),
                        "1123200 1207800 2768400 ");
    assert_contains(read_times_with("time: [Time, Date]", contents),
                    "expected a date in the first");
    assert_string_equal(read_times_with("time: [y, m, d, h]", "y,m,d,h\n1970,2,1,2\n1970,2,NA,3\n"),
                        "2685600 NA ");
    assert_contains(read_times_with("time: [y, m, d]", "y,m,d\n1970,2,30\n"), "has no day 30");
}

TEST(times_of_day_from_several_days_are_not_merged_silently) {
    assert_contains(
        read_times_with("", "d;v\n14/05/2021;00:00\n14/05/2021;23:30\n15/05/2021;00:00\n"),
        "`time: [d, v]`");
    assert_contains(read_times_with("", "v\n00:00\n23:30\n00:00\n"),
                    "4: the time of day goes back");
    assert_string_equal(read_times_with("series: id", "id,v\na,00:00\na,23:30\nb,00:00\n"),
                        "0 84600 0 ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_zone_inverts_localtime_across_clock_changes),
        cmocka_unit_test(row_order_reveals_repeated_hour_without_time_zone),
        cmocka_unit_test(unresolvable_local_times_are_rejected),
        cmocka_unit_test(offsets_and_unix_times_ignore_time_zone),
        cmocka_unit_test(day_is_the_date_that_the_cell_shows),
        cmocka_unit_test(time_spans_several_columns),
        cmocka_unit_test(times_of_day_from_several_days_are_not_merged_silently),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
