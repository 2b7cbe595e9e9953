/* Dates, timestamps, intervals and numeric literals. */
#include "execution/executor.h"
#include "fixture.h"
#include "sql/datetime.h"
#include "sql/numbers.h"
#include "support/program.h"

static struct fixture *create_fixture(void) {
    struct fixture *fixture = fixture_create((const uint32_t[]){1, 2, 4, 0});
    fixture_execute(fixture,
                    "CREATE TABLE jobs (job INTEGER, opened DATE, closed TIMESTAMP, note TEXT);"
                    "INSERT INTO jobs VALUES (1, '2021-03-01', '2021-03-01 12:00:00', '2021-3-1'), "
                    "(2, '2021-03-15', '2021-03-17 00:00:00', '2021-03-16'), "
                    "(3, '2021-06-20', NULL, NULL)");
    fixture_distribute_table(fixture, "jobs", 2, NULL);
    return fixture;
}

/* The expected values are those of PostgreSQL 15 in the time zone UTC. */
TEST(constant_expressions_match_postgresql) {
    static const char *const cases[][2] = {
        {"DATE '2021-3-5'", "2021-03-05"},
        {"DATE '2020-02-28' + 2", "2020-03-01"},
        {"7 + DATE '2021-12-28'", "2022-01-04"},
        {"DATE '2021-03-01' - 366", "2020-02-29"},
        {"DATE '2021-03-01' - DATE '2020-02-01'", "394"},
        {"DATE '2021-03-01' - '2021-02-01'", "28"},
        {"DATE '2021-01-31' + INTERVAL '1' MONTH", "2021-02-28 00:00:00"},
        {"DATE '2020-02-29' - INTERVAL '1' YEAR", "2019-02-28 00:00:00"},
        {"DATE '2021-03-31' - INTERVAL '1 month 1 day'", "2021-02-27 00:00:00"},
        {"TIMESTAMP '2021-01-31T23:30' + 13 * INTERVAL '1 mon 1 hour'", "2022-03-01 12:30:00"},
        {"TIMESTAMP '1969-12-31 23:59:59.25' + INTERVAL '1.5 months ago'",
         "1969-11-15 23:59:59.250"},
        {"TIMESTAMP '2021-03-01 10:00' + '-1 day +02:30'", "2021-02-28 12:30:00"},
        {"TIMESTAMP '2021-03-01 10:00+02'", "2021-03-01 10:00:00"},
        {"TIMESTAMPTZ '2021-03-01 01:00+05:30'", "2021-02-28 19:30:00"},
        {"TIMESTAMPTZ '2021-03-01 23:00-0500'::date", "2021-03-02"},
        {"'2021-03-01 23:00-05'::date", "2021-03-01"},
        {"TIMESTAMPTZ '2021-03-01 12:00+02' = TIMESTAMPTZ '2021-03-01 10:00Z'", "1"},
        {"DATE '2021-03-15' = TIMESTAMP '2021-03-15 00:00'", "1"},
        {"DATE '2021-03-15' < TIMESTAMP '2021-03-15 00:00:01'", "1"},
        {"DATE '2021-03-05' IN ('2021-3-5', '2021-3-6')", "1"},
        {"(DATE '2021-03-05', 1) < ('2021-3-5', 2)", "1"},
        {"CASE DATE '2021-03-05' WHEN '2021-3-5' THEN 1 ELSE 0 END", "1"},
        {"TIME '9:05' < '10:00'", "1"},
        {"(TIMESTAMP '2021-03-04 12:00:00.5' - DATE '2021-03-01')::text", "3 days 12:00:00.5"},
        {"(DATE '2021-03-01' - TIMESTAMP '2021-03-02 06:00')::text", "-1 days -06:00:00"},
        {"(INTERVAL '1 hour' / 8)::text", "00:07:30"},
        {"INTERVAL '1 month' = INTERVAL '720 hours'", "1"},
        {"INTERVAL '1 year' < '361 days'", "1"},
        {"extract(day FROM TIMESTAMP '2021-03-04 12:00' - TIMESTAMP '2021-03-01 13:00')", "2"},
        {"extract(hour FROM TIMESTAMP '2021-03-04 12:00' - TIMESTAMP '2021-03-01 13:00')", "23"},
        {"extract(epoch FROM INTERVAL '90 minutes') / 3600", "1.5"},
        {"extract(epoch FROM TIMESTAMPTZ '2021-03-01 00:00+01')", "1614553200"},
        {"extract(second FROM TIMESTAMP '1960-03-01 10:20:30.25')", "30.25"},
        {"extract(minute FROM TIME '10:20:30')", "20"},
        {"extract(quarter FROM DATE '2021-12-31')", "4"},
        {"extract(week FROM DATE '2021-01-03')", "53"},
        {"extract(isoyear FROM DATE '2024-12-30')", "2025"},
        {"extract(dow FROM DATE '2021-01-03') || '' || extract(isodow FROM DATE '2021-01-03')",
         "07"},
        {"date_part('doy', DATE '2020-12-31')", "366"},
        {"extract(century FROM DATE '2000-12-31')", "20"},
        {"extract(decade FROM DATE '2019-12-31')", "201"},
        {"extract(year FROM DATE '2021-01-01') = '2021'", "1"},
        {"date_trunc('week', TIMESTAMP '1969-12-28 10:00')", "1969-12-22 00:00:00"},
        {"date_trunc('quarter', TIMESTAMP '2021-06-30 10:00')", "2021-04-01 00:00:00"},
        {"date_trunc('century', TIMESTAMP '2000-06-30 10:00')", "1901-01-01 00:00:00"},
        {"date_trunc('hour', TIMESTAMP '2021-06-30 10:59:59.9')", "2021-06-30 10:00:00"},
        {"coalesce(NULL, DATE '2021-03-01', TIMESTAMP '2021-03-02 01:00')", "2021-03-01 00:00:00"},
        {"greatest(DATE '2021-03-01', NULL, '2021-3-2') + 1", "2021-03-03"},
        {"0.06 + 0.01 = 0.07", "1"},
        {"1.1 * 1.1 = 1.21", "1"},
        {"0.3 / 0.1 = 3", "1"},
        {"1 - 0.9 = 0.1", "1"},
        {"7::numeric / 2", "3.5"},
        {"2.5::int", "3"},
        {"(-2.5)::int", "-3"},
        {"2.4::bigint", "2"},
        {"2.5::float8::int", "2"},
        {"3.5::float8::int", "4"},
        {"(-2.7)::float8::smallint", "-3"},
        {"2.5::float8::numeric::int", "3"},
        {"power(2, -1)::int", "0"},
        {"9007199254740993::bigint", "9007199254740993"},
        {"' -12 '::int", "-12"},
        {"' 1.5e1 '::float8", "15"},
        {"NULL::int", "NULL"},
        {"(2.0 / 3)::numeric(10, 2)", "0.67"},
        {"DATE '1998-12-01' - INTERVAL '90' DAY (3)", "1998-09-02 00:00:00"},
    };
    struct fixture *fixture = create_fixture();
    for (size_t i = 0; i < EBB_COUNT(cases); i++) {
        assert_answer(fixture, ebb_format(fixture->arena, "SELECT %s", cases[i][0]), cases[i][1]);
    }
    fixture_destroy(fixture);
}

TEST(types_propagate_through_queries) {
    static const char *const cases[][2] = {
        {"SELECT job FROM jobs WHERE opened >= TIMESTAMP '2021-03-15 00:00:00'", "2;3"},
        {"SELECT job FROM jobs WHERE opened BETWEEN '2021-3-5' AND DATE '2021-07-01' - 90", "2"},
        {"SELECT job FROM jobs WHERE opened >= '2021' AND opened < '2021-04'", "1;2"},
        {"SELECT job FROM jobs WHERE closed > opened + 1", "2"},
        {"SELECT job FROM jobs WHERE closed - opened < '1 day'", "1"},
        {"SELECT job FROM jobs WHERE note = opened", "1"},
        {"SELECT job FROM jobs WHERE closed IN (SELECT opened + 2 FROM jobs)", "2"},
        {"SELECT job FROM jobs WHERE closed >= ALL (SELECT opened + 2 FROM jobs WHERE job < 3)",
         "2"},
        {"SELECT max(opened) - min(opened), avg(closed - opened)::text FROM jobs",
         "111,1 day 06:00:00"},
        {"SELECT (SELECT min(opened) FROM jobs) + 1", "2021-03-02"},
        {"SELECT d + 1 FROM (SELECT max(opened) d FROM jobs) t", "2021-06-21"},
        {"SELECT opened - lag(opened) OVER (ORDER BY job) FROM jobs", "NULL;14;97"},
        {"SELECT opened + job * INTERVAL '1 year' FROM jobs WHERE job = 2", "2023-03-15 00:00:00"},
        {"SELECT opened + 2 FROM jobs INTERSECT SELECT closed FROM jobs", "2021-03-17 00:00:00"},
        {"SELECT d - 1 FROM (VALUES ('2021-1-1'), (DATE '2022-01-01')) v (d)",
         "2020-12-31;2021-12-31"},
        {"SELECT extract(month FROM opened), count(*) FROM jobs GROUP BY 1", "3,2;6,1"},
        {"SELECT DISTINCT date_trunc('month', opened) FROM jobs", "2021-03-01;2021-06-01"},
        {"SELECT sum(m) / 8 FROM (SELECT extract(month FROM opened) m FROM jobs) t", "1.5"},
        {"SELECT count(*) OVER (ORDER BY opened RANGE INTERVAL '2 weeks' PRECEDING) FROM jobs",
         "1;1;2"},
        {"WITH RECURSIVE r(d) AS (SELECT min(opened) FROM jobs UNION SELECT d + 7 FROM r WHERE d < "
         "'2021-3-9') SELECT max(d) FROM r",
         "2021-03-15"},
    };
    struct fixture *fixture = create_fixture();
    for (size_t i = 0; i < 2 * EBB_COUNT(cases); i++) {
        fixture->levels[2].operators = i % 2 ? parse_operators("project < >= and") : ALL_OPERATORS;
        assert_answer(fixture, cases[i / 2][0], cases[i / 2][1]);
    }
    fixture_destroy(fixture);
}

/* The expected values are those of PostgreSQL 15, where `half` is a float8. */
TEST(integer_casts_round_by_operand_type) {
    static const char *const cases[][2] = {
        {"SELECT half::int FROM halves", "0;2;2"},
        {"SELECT half::numeric::int FROM halves", "1;2;3"},
        {"SELECT (odd * 0.5)::int FROM halves", "1;2;3"},
        {"SELECT (odd::numeric / 2)::int FROM halves", "1;2;3"},
        {"SELECT (odd::float8 / 2)::int FROM halves", "0;2;2"},
        {"SELECT (half * 1::numeric)::int FROM halves", "0;2;2"},
        {"SELECT x::int FROM (SELECT 9 x UNION SELECT half FROM halves) t", "0;2;2;9"},
        {"SELECT avg((odd + 3) / 2)::int FROM halves WHERE odd < 5", "3"},
        {"SELECT (CASE WHEN half > 0 THEN odd * 0.5 END)::int FROM halves", "1;2;3"},
        {"SELECT (max(odd * 0.5) OVER (ORDER BY half))::int FROM halves", "1;2;3"},
        {"SELECT a::int, b::int FROM (SELECT abs(half) a, odd * 0.5 b FROM halves) t",
         "0,1;2,2;2,3"},
        {"SELECT (SELECT max(half) FROM halves)::int", "2"},
        {"SELECT x::int FROM (SELECT 4.5 x UNION SELECT half FROM halves) t", "0;2;2;4"},
        {"SELECT x::int FROM (VALUES (0.5), (2.5)) v (x)", "1;3"},
        {"SELECT x::int FROM (VALUES (0.5), (2.5::float8)) v (x)", "0;2"},
        {"SELECT odd FROM halves WHERE half::int = 2", "3;5"},
        {"SELECT CASE WHEN label <> 'abc' THEN label::int END FROM halves", "NULL;7;12"},
    };
    struct fixture *fixture = create_fixture();
    fixture_execute(fixture,
                    "CREATE TABLE halves (odd INTEGER, half REAL, label TEXT);"
                    "INSERT INTO halves VALUES (1, 0.5, '7'), (3, 1.5, ' 12'), (5, 2.5, 'abc')");
    fixture_distribute_table(fixture, "halves", 2, NULL);
    for (size_t i = 0; i < 2 * EBB_COUNT(cases); i++) {
        fixture->levels[2].operators = i % 2 ? parse_operators("project < >= and") : ALL_OPERATORS;
        assert_answer(fixture, cases[i / 2][0], cases[i / 2][1]);
    }
    fixture_destroy(fixture);
}

TEST(casts_are_not_applied_to_filtered_rows) {
    static const char *const cases[][2] = {
        {"SELECT note::int FROM jobs WHERE note NOT LIKE '%-%'", "7"},
        {"SELECT sum(note::int) FROM jobs WHERE note NOT LIKE '%-%'", "7"},
        {"SELECT note::int, count(*) FROM jobs WHERE note NOT LIKE '%-%' GROUP BY 1", "7,1"},
        {"SELECT sum(a.note::int) FROM jobs a JOIN jobs b ON a.job = b.job + 3", "7"},
        {"SELECT job FROM jobs WHERE CASE WHEN note NOT LIKE '%-%' THEN note::int END > 5", "4"},
    };
    const uint32_t masks[] = {ALL_OPERATORS, ALL_OPERATORS & ~OP(LIKE), parse_operators("project")};
    struct fixture *fixture = fixture_create((const uint32_t[]){1, 2, 4, 0});
    fixture_execute(fixture, "CREATE TABLE jobs (job INTEGER, note TEXT);"
                             "INSERT INTO jobs VALUES (1, 'a-b'), (2, '-'), (4, '7')");
    fixture_distribute_table(fixture, "jobs", 2, NULL);
    for (size_t i = 0; i < EBB_COUNT(masks); i++) {
        fixture->levels[2].operators = masks[i];
        for (size_t j = 0; j < EBB_COUNT(cases); j++) {
            assert_answer(fixture, cases[j][0], cases[j][1]);
        }
    }
    fixture_destroy(fixture);
}

TEST(casts_of_invalid_text_fail_at_run_time) {
    static const char *const cases[][2] = {{"int", "expected a 64-bit integer, not 'ABC'"},
                                           {"float8", "expected a number, not 'ABC'"},
                                           {"numeric", "expected a number, not 'ABC'"}};
    struct fixture *fixture = create_fixture();
    for (size_t i = 0; i < EBB_COUNT(cases); i++) {
        const char *sql = ebb_format(fixture->arena, "SELECT upper('abc')::%s", cases[i][0]);
        struct ebb_error error = {};
        struct rows result = {};
        assert_true(ebb_plan_query(fixture->arena, &fixture->config, sql, &fixture->plan, &error));
        assert_false(
            ebb_execute_once(&fixture->plan.fragments.items[0].statement, NULL, &result, &error));
        assert_contains(error.message, cases[i][1]);
        ebb_rows_free(&result);
    }
    fixture_destroy(fixture);
}

TEST(date_bounds_need_only_comparisons) {
    struct fixture *fixture = create_fixture();
    fixture->levels[2].operators = parse_operators("<");
    assert_answer(
        fixture, "SELECT job FROM jobs WHERE opened < DATE '2020-12-15' + INTERVAL '3' month", "1");
    assert_int_equal(fixture->cells[2], 4);
    fixture_destroy(fixture);
}

TEST(undefined_operations_are_refused) {
    static const char *const cases[][2] = {
        {"DATE '2021-02-29'", "expected a date or timestamp"},
        {"opened = 'today'", "not 'today'"},
        {"opened <= '2021'", "not '2021'"},
        {"opened > 2021", "expected a date, not a number"},
        {"opened + opened", "no operator + for a date and a date"},
        {"closed + 1", "no operator + for a timestamp and a number"},
        {"opened % 7", "no operator %"},
        {"DATE '2021-01-01' + 1.5", "an integer number of days"},
        {"DATE '9999-12-31' + 1", "outside the years 1 to 9999"},
        {"avg(opened)", "avg() does not take a date"},
        {"note::boolean", "cannot be cast to boolean"},
        {"opened::int", "use extract"},
        {"'abc'::int", "expected a 64-bit integer, not 'abc'"},
        {"'1.5'::int", "not '1.5'"},
        {"''::int", "not ''"},
        {"1e19::bigint", "expected a 64-bit integer, not the number"},
        {"'12 kg'::float8", "expected a number, not '12 kg'"},
        {"closed = TIME '12:00'", "only with another time"},
        {"closed - opened > 1", "expected an interval, not a number"},
        {"INTERVAL '1 fortnight'", "expected an interval such as"},
        {"INTERVAL '1-2' YEAR TO MONTH", "one field after an integer"},
        {"opened + INTERVAL '1 month' / 2", "an interval with months"},
        {"extract(hour FROM sum(closed - opened))", "only epoch"},
        {"extract(timezone FROM closed)", "not 'timezone'"},
        {"date_trunc('mnth', opened)", "not 'mnth'"},
        {"closed AT TIME ZONE 'CET'", "no such function"},
    };
    struct fixture *fixture = create_fixture();
    for (size_t i = 0; i < EBB_COUNT(cases); i++) {
        assert_query_refused(
            fixture, ebb_format(fixture->arena, "SELECT %s FROM jobs", cases[i][0]), cases[i][1]);
    }
    fixture_destroy(fixture);
}

/* Formatting uses the C library's calendar, and parsing does not. */
TEST(timestamps_round_trip_and_sort_as_text) {
    struct ebb_random random = ebb_random_stream(1, "timestamps", 0);
    for (int i = 0; i < 20000; i++) {
        const int64_t timestamp =
            MIN_TIMESTAMP +
            (int64_t)(ebb_random_bits(&random) % (uint64_t)(MAX_TIMESTAMP - MIN_TIMESTAMP));
        const int64_t earlier = timestamp - ebb_floor_modulo(timestamp, i % 2 ? 1000 : 1000000);
        char buffers[2][DATETIME_TEXT_SIZE];
        const struct value text = ebb_format_timestamp(timestamp, buffers[0]);
        struct datetime parsed;
        assert_true(ebb_parse_datetime(text, &parsed));
        assert_int_equal(parsed.local, timestamp);
        assert_int_equal(ebb_value_compare(text, ebb_format_timestamp(earlier, buffers[1])) > 0,
                         timestamp > earlier);
    }
}

TEST(numeric_literals_are_not_truncated) {
    static const char *const cases[][2] = {{"3_000_000_000", "3000000000"},
                                           {"-0xFFFF_FFFF", "-4294967295"},
                                           {"0o17", "15"},
                                           {"0b101", "5"},
                                           {"1_000.5e1", "10005"},
                                           {"010", "10"},
                                           {"3x", ""},
                                           {"0x", ""},
                                           {"0xFFFFFFFFFFFFFFFFFF", ""},
                                           {"nan", ""},
                                           {"", ""}};
    for (size_t i = 0; i < EBB_COUNT(cases); i++) {
        assert_string_equal(
            ebb_sql_format_value(get_test_arena(), ebb_parse_sql_number(cases[i][0])), cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constant_expressions_match_postgresql),
        cmocka_unit_test(types_propagate_through_queries),
        cmocka_unit_test(integer_casts_round_by_operand_type),
        cmocka_unit_test(casts_are_not_applied_to_filtered_rows),
        cmocka_unit_test(casts_of_invalid_text_fail_at_run_time),
        cmocka_unit_test(date_bounds_need_only_comparisons),
        cmocka_unit_test(undefined_operations_are_refused),
        cmocka_unit_test(timestamps_round_trip_and_sort_as_text),
        cmocka_unit_test(numeric_literals_are_not_truncated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
