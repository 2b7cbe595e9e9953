#include "dias/common.h"

#include "data/data.h"

#include <gsl/gsl_statistics_double.h>

#define THREE_HOSTS                                                                                \
    "platform: {hosts: 3}\nsampling: {view: 2, swap: 0, heal: 0}\n"                                \
    "dias:\n  start: 0\n  data:\n    epochs_per_reading: 1\n    file: readings.txt\n"
#define LONG_LAYOUT THREE_HOSTS "    layout: long\n"

static double compute_squared_error(const double *series, uint32_t length, const double *centres,
                                    uint32_t k) {
    double cost = 0;
    for (uint32_t i = 0; i < length; i++) {
        double minimum = INFINITY;
        for (uint32_t c = 0; c < k; c++) {
            minimum = fmin(minimum, fabs(series[i] - centres[c]));
        }
        cost += minimum * minimum;
    }
    return cost;
}

TEST(clustering_matches_exhaustive_search) {
    constexpr int LENGTH = 7;
    constexpr int K = 3;
    constexpr int ASSIGNMENTS = 2187;
    struct ebb_random random = ebb_random_stream(1, "test", 0);
    for (int trial = 0; trial < 60; trial++) {
        double series[LENGTH];
        for (size_t i = 0; i < LENGTH; i++) {
            series[i] = ebb_random_below(&random, trial % 2 == 0 ? 1000 : 4) - 2.0;
        }
        double best = INFINITY;
        for (int assignment = 0; assignment < ASSIGNMENTS; assignment++) {
            double means[K] = {};
            double sizes[K] = {};
            for (int i = 0, rest = assignment; i < LENGTH; i++, rest /= K) {
                means[rest % K] += (series[i] - means[rest % K]) / ++sizes[rest % K];
            }
            best = fmin(best, compute_squared_error(series, LENGTH, means, K));
        }
        double centres[K];
        const uint32_t count = ebb_dias_cluster_series(series, LENGTH, K, centres);
        assert_near(compute_squared_error(series, LENGTH, centres, count), best, 1e-6);
    }
}

TEST(state_count_is_limited_by_distinct_readings) {
    double centres[5];
    assert_int_equal(
        ebb_dias_cluster_series((const double[]){0.1, 0, 0.1, 0, 0, 0.1}, 6, 5, centres), 2);
    assert_near(centres[1], 0.1, 0);
}

TEST(generated_households_match_london_statistics) {
    constexpr int HOUSEHOLDS = 1000;
    constexpr int READING_COUNT = HOUSEHOLDS * READINGS_PER_DAY;
    double *values = EBB_NEW(get_test_arena(), double, READING_COUNT);
    for (size_t i = 0; i < HOUSEHOLDS; i++) {
        ebb_household_generate(ebb_random_stream(1, "test", i), values + i * READINGS_PER_DAY,
                               READINGS_PER_DAY);
    }
    struct ebb_catalogue state_table = {.states = 5};
    const struct states states = ebb_states_extract(
        &(struct readings){HOUSEHOLDS, READINGS_PER_DAY, values}, get_test_arena(), &state_table);
    double changes = 0;
    for (size_t i = HOUSEHOLDS; i < READING_COUNT; i++) {
        changes += states.selected[i] != states.selected[i - HOUSEHOLDS];
    }
    assert_near(changes / (READING_COUNT - HOUSEHOLDS), 0.45, 0.03);
    assert_near(gsl_stats_skew(values, 1, READING_COUNT), 4.5, 1.5);
    const double night = gsl_stats_mean(values + 8, READINGS_PER_DAY, HOUSEHOLDS);
    const double evening = gsl_stats_mean(values + 38, READINGS_PER_DAY, HOUSEHOLDS);
    assert_near(evening / night, 3, 0.6);
}

/* The suppliers read 1 2 2 4, 20 20 20 30 and 100 200 200 200. */
static void assert_readings(const char *file, const char *scenario) {
    write_test_file("readings.txt", file);
    const struct column sums = read_series_column(run_scenario(scenario), 0, "dias.raw.sum");
    const double expected[] = {121, 222, 222, 234};
    assert_int_equal(sums.count, EBB_COUNT(expected));
    for (size_t i = 0; i < EBB_COUNT(expected); i++) {
        assert_near(sums.values[i], expected[i], 1e-9);
    }
}

TEST(all_layouts_load_the_same_forward_filled_readings) {
    assert_readings("id,h1,h2,h3,h4\na,1,2,,4\nnone,,,,\nb,,20,NA,30\nc,100,200,,\nd,9,9,9,9\n",
                    THREE_HOSTS "    columns: h*\n");
    assert_readings("h1,h10,h2,h9\n1,4,2,2\n20,30,20,20\n100,200,200,200\n",
                    THREE_HOSTS "    columns: h*\n");
    assert_readings("day,h1,h2,h3,h4\n2013-01-03,7,7,7,7\n2013-01-04,1,2,2,4\n"
                    "2013-01-04,20,20,20,30\n2013-01-04,100,200,200,200\n",
                    THREE_HOSTS "    columns: h*\n    day: 2013-01-04\n");
    assert_readings("id,time,value\nx,2013-01-03 00:00,7\na,2013-01-04 01:30,4\n"
                    "a,2013-01-04 00:00,1\na,2013-01-04 00:30,2\na,2013-01-04 00:30,2\n"
                    "b,2013-01-04 00:30,20\nb,2013-01-04 00:41:07,Null\nc,2013-01-04 00:00,100\n"
                    "d,2013-01-04 00:00,9\nc,2013-01-04 00:30,200\nb,2013-01-04 01:30,30\n"
                    "b,2013-01-05 00:00,7\n",
                    LONG_LAYOUT "    day: 2013-01-04\n");
    assert_readings("1 19448 7\n1 19501 1\n1 19502 2\n1 19504 4\n2 19502 20\n2 19504 30\n"
                    "3 19501 100\n3 19502 200\n3 19601 7\n",
                    THREE_HOSTS "    layout: ecbt\n    day: 195\n");
}

#define TWO_HOSTS(data)                                                                            \
    "platform: {hosts: 2}\nsampling: {view: 2, swap: 1, heal: 0}\n"                                \
    "dias: {start: 0, functions: [sum], data: {epochs_per_reading: 1, " data "}}\n"

/* Returns the series dias.raw.sum as "11 22 ", followed by the output of `ebbsim check`. */
static const char *read_sums(const char *scenario) {
    const struct column sums = read_series_column(run_scenario(scenario), 0, "dias.raw.sum");
    struct ebb_text output = {.arena = get_test_arena()};
    ebb_text_add(&output, "sums ");
    for (size_t i = 0; i < sums.count; i++) {
        ebb_text_add(&output, "%s ", sums.texts[i]);
    }
    ebb_text_add(&output, "| %s", ebbsim("check", write_test_file("check.yaml", scenario)).out);
    return ebb_text_string(&output);
}

TEST(file_without_id_column_is_one_supplier) {
    write_test_file("meter1.csv", "time,kwh\n2024-07-01 10:00,1\n2024-07-01 10:30,2\n");
    write_test_file("meter2.csv", "time,kwh\n2024-07-01 10:00,10\n2024-07-01 10:30,20\n");
    assert_contains(read_sums(TWO_HOSTS("file: meter*.csv, layout: long, value: kwh")),
                    "sums 11 22 |");
    assert_refused("no column 'name'",
                   TWO_HOSTS("file: meter*.csv, layout: long, value: kwh, id: name"));
}

TEST(header_is_the_row_with_the_named_columns) {
    write_test_file("in.csv", ",Logger 7,Logger 7\n,Clock,Energy\nid,time,value\n"
                              "a,2024-07-01 10:00,1\na,2024-07-01 10:30,2\n"
                              "b,2024-07-01 10:00,10\nb,2024-07-01 10:30,20\n");
    const char *output = read_sums(TWO_HOSTS("file: in.csv, layout: long"));
    assert_contains(output, "sums 11 22 |");
    assert_contains(output, "in.csv:1: skipped 2 title rows");
}

TEST(repeated_local_hour_keeps_all_readings) {
    static const char *const times[] = {"01:30", "02:00", "02:30", "02:00", "02:30", "03:00"};
    struct ebb_text file = {.arena = get_test_arena()};
    ebb_text_add(&file, "id,time,value\n");
    for (size_t i = 0; i < 12; i++) {
        ebb_text_add(&file, "%c,2024-10-27 %s,%zu\n", i < 6 ? 'a' : 'b', times[i % 6], i % 6 + 1);
    }
    write_test_file("in.csv", ebb_text_string(&file));
    assert_contains(read_sums(TWO_HOSTS("file: in.csv, layout: long")), "sums 2 4 6 8 10 12 |");
    assert_contains(read_sums(TWO_HOSTS("file: in.csv, layout: long, time_zone: Europe/Berlin")),
                    "sums 2 4 6 8 10 12 |");
}

TEST(day_selects_the_date_in_the_cell) {
    write_test_file("in.csv", "id,date,time,value\nKöln 1,2024-07-01,23:30+02:00,7\n"
                              "Köln 1,2024-07-02,00:00+02:00,1\nb,2024-07-02,00:00+02:00,10\n"
                              "Ko\u0308ln\u00A01,2024-07-02,00:30+02:00,2\n"
                              "b,2024-07-02,00:30+02:00,unavailable\n");
    const char *output =
        read_sums(TWO_HOSTS("file: in.csv, layout: long, time: [date, time], day: 2024-07-02"));
    assert_contains(output, "sums 11 12 |");
    assert_contains(output, "1 of 4 readings are missing");
}

TEST(columns_that_wrap_at_midnight_keep_file_order) {
    write_test_file("in.csv", "id,T0600,T1200,T1800,T0000\na,1,2,3,4\na,1,2,3,4\n");
    const char *output = read_sums(TWO_HOSTS("file: in.csv, columns: T*"));
    assert_contains(output, "sums 2 4 6 8 |");
    assert_contains(output, "the ID 'a' has several rows");
    write_test_file("in.csv", "h1,h10,h2\n1,3,2\n1,3,2\n");
    assert_contains(read_sums(TWO_HOSTS("file: in.csv, columns: h*")), "not in the file's order");
}

/* Supplier i reads 2^i, so the sum identifies the sample. */
TEST(random_pick_draws_every_pair_of_suppliers) {
    write_test_file("in.csv", "id,time,value\na,0,1\nx,0,NA\nb,0,2\nc,0,4\nd,0,8\n");
    static const char *const scenarios[] = {
        TWO_HOSTS("file: in.csv, pick: random, layout: long") "repetitions: 40\n",
        TWO_HOSTS("file: in.csv, pick: random, columns: value") "repetitions: 40\n"};
    for (size_t i = 0; i < EBB_COUNT(scenarios); i++) {
        const struct execution results = run_scenario(scenarios[i]);
        unsigned sums = 0;
        for (size_t run = 0; run < 40; run++) {
            sums |= 1U << (unsigned)read_series_column(results, run, "dias.raw.sum").values[0];
        }
        assert_int_equal(sums, 1 << 3 | 1 << 5 | 1 << 6 | 1 << 9 | 1 << 10 | 1 << 12);
    }
}

TEST(invalid_data_is_rejected_with_its_location) {
    write_test_file("readings.txt", "id,time,value\na,0,1\nb,0,2\n");
    assert_refused("2 suppliers have readings, but DIAS runs on 3 hosts", LONG_LAYOUT);
    assert_refused("requires `columns`", THREE_HOSTS);
    assert_refused("dias.data.day", LONG_LAYOUT "    day: soon\n");
    write_test_file("readings.txt", "id,time,value\na,0,1\nb,0,2\nc,0,3\nb,0,4\n");
    assert_refused("readings.txt:5: reading 4 differs from 2", LONG_LAYOUT);
    write_test_file("readings.txt", "id,time,value\na,0,1\nb,0,much\n");
    assert_refused("readings.txt:3", LONG_LAYOUT);
    write_test_file("readings.txt", "1 19501 1\n1 19577 1\n");
    assert_refused("expected DDDTT", THREE_HOSTS "    layout: ecbt\n");
    assert_refused("need a `file`", CONSTANT_READINGS, "--set", "dias.data.layout=ecbt");
    assert_refused("sum is listed twice", CONSTANT_READINGS, "--set",
                   "dias.functions=[sum, max, sum]");
}

TEST(quantised_london_sum_is_within_ten_percent) {
    const char *file = ebb_format(get_test_arena(), "dias.data.file=%s",
                                  require_data_file("smartmeter/lcl_2013-01-04.csv"));
    const struct execution results =
        run_scenario(SMALL_NETWORK(300) "dias: {start: 0, demand: {online: 0},\n"
                                        "       data: {columns: hh_*, epochs_per_reading: 1}}\n",
                     "--set", file);
    const struct column raw = read_series_column(results, 0, "dias.raw.sum");
    const struct column state = read_series_column(results, 0, "dias.state.sum");
    assert_int_equal(raw.count, READINGS_PER_DAY);
    for (size_t i = 0; i < raw.count; i++) {
        assert_near(state.values[i] / raw.values[i], 1, 0.1);
    }
}

TEST(times_at_which_all_values_are_missing_stay_on_the_grid) {
    write_test_file("in.csv", "id,time,value\na,0,1\na,60,unavailable\na,120,3\na,180,unknown\n"
                              "b,0,1\nb,60,unavailable\nb,120,3\nb,180,unknown\n");
    assert_contains(read_sums(TWO_HOSTS("file: in.csv, layout: long")), "sums 2 2 6 6 |");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clustering_matches_exhaustive_search),
        cmocka_unit_test(state_count_is_limited_by_distinct_readings),
        cmocka_unit_test(generated_households_match_london_statistics),
        cmocka_unit_test(all_layouts_load_the_same_forward_filled_readings),
        cmocka_unit_test(file_without_id_column_is_one_supplier),
        cmocka_unit_test(header_is_the_row_with_the_named_columns),
        cmocka_unit_test(repeated_local_hour_keeps_all_readings),
        cmocka_unit_test(day_selects_the_date_in_the_cell),
        cmocka_unit_test(columns_that_wrap_at_midnight_keep_file_order),
        cmocka_unit_test(random_pick_draws_every_pair_of_suppliers),
        cmocka_unit_test(invalid_data_is_rejected_with_its_location),
        cmocka_unit_test(quantised_london_sum_is_within_ten_percent),
        cmocka_unit_test(times_at_which_all_values_are_missing_stay_on_the_grid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
