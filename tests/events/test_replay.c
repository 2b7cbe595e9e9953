/* Files that running plans read and write: replayed events, traces, and exported queries. */
#include "support/program.h"

static const char scenario[] = "duration: 100s\n"
                               "platform: {hosts: 1, latency: 1ms, bandwidth: 1Gbps}\n"
                               "events:\n"
                               "  results: true\n"
                               "  services: [{name: road7, provides: traffic}]\n"
                               "  requests: [{name: slow, pattern: 'traffic[speed < 30.5]'}]\n"
                               "  replay:\n"
                               "    sources: {file: roads.csv, stream: id, name: road}\n"
                               "    rate: 60\n"
                               "    from: 2014-08-21 08:00\n"
                               "    to: 2014-08-21 09:00\n";

static const char roads[] = "timestamp,id,speed\n"
                            "2014-08-21T08:20:00,7,12\n"
                            "2014-08-21T07:55:00,7,10\n"
                            "2014-08-21T08:05:00,7,30.25\n"
                            "2014-08-21T08:10:00,7,30.75\n"
                            "2014-08-21T08:15:00,8,10\n"
                            "2014-08-21T08:30:00,7,\n"
                            "2014-08-21T09:00:00,7,10\n";

static void assert_result_end_times(struct execution run, size_t count) {
    const struct column ends = read_table_column(run, "results.csv", "end");
    assert_int_equal(ends.count, count);
    assert_near(ends.values[0], 6, 0);
    assert_near(ends.values[count - 1], count == 2 ? 21 : 6, 0);
}

TEST(replay_applies_period_and_rate) {
    write_test_file("roads.csv", roads);
    assert_result_end_times(run_scenario(scenario), 2);
}

TEST(replay_reads_spreadsheet_csv_dialect) {
    write_test_file("roads.csv", "\xef\xbb\xbfRoads\r\n\r\nSpeed;ID;TIMESTAMP\r\n"
                                 "30,25;7;21.08.2014 08:05\r\n12;7;21.08.2014 08:20\r\n");
    assert_result_end_times(run_scenario(scenario), 2);
}

TEST(replay_reads_date_and_time_from_two_columns) {
    write_test_file("roads.csv", "Date;Time;id;speed\n21/08/2014;08:05:00;7;1\n"
                                 "21/08/2014;08:20:00;7;1\n22/08/2014;08:10:00;7;1\n");
    assert_result_end_times(
        run_scenario(scenario, "--set", "events.replay.sources.0.time=[Date, Time]"), 2);
}

TEST(time_zone_applies_to_period_and_expressions) {
    write_test_file("roads.csv", roads);
    assert_result_end_times(
        run_scenario(scenario, "--set", "events.replay.sources.0.time_zone=Europe/Copenhagen",
                     "--set", "events.requests.slow.where=now < '2014-08-21 08:10'"),
        1);
}

TEST(results_carry_their_values) {
    write_test_file("roads.csv", roads);
    const struct column speeds =
        read_table_column(run_scenario(scenario, "--set", "events.requests.slow.select=speed"),
                          "result_values.csv", "value");
    assert_true(speeds.count == 2 && speeds.values[0] == 30.25 && speeds.values[1] == 12);
    const struct column means = read_table_column(
        run_scenario(
            scenario, "--set",
            "events.requests=[{name: r, pattern: 'rep(2, traffic)', select: [avg(speed)]}]"),
        "result_values.csv", "value");
    assert_true(means.count == 3 && means.values[0] == 30.5 && means.values[2] == 12);
    assert_refused("payload 'sped'", scenario, "--set", "events.requests.slow.select=sped");
    assert_refused("payload 'sped'", scenario, "--set", "events.requests.slow.select=avg(sped)");
}

TEST(trace_dates_use_replay_clock) {
    write_test_file("roads.csv", roads);
    write_test_file("trace.csv", "time,service,availability\n2014-08-21 08:15,road7,0\n");
    const struct execution run = run_scenario(scenario, "--set", "events.drift=trace.csv");
    assert_result_end_times(run, 1);
    assert_near(read_metric(run, "events.satisfied"), 0.16, 1e-3);
}

TEST(first_replayed_event_is_delivered) {
    write_test_file("roads.csv", roads);
    const struct execution run = run_scenario(scenario, "--set", "events.replay.from=null");
    assert_near(read_metric(run, "events.detected"), 3, 0);
}

TEST(invalid_replay_is_rejected) {
    write_test_file("roads.csv", roads);
    assert_refused("'lane7'", scenario, "--set", "events.replay.sources.0.name=lane");
    assert_refused("`stream`", scenario, "--set", "events.replay.sources=roads.csv");
    assert_refused("payload 'sped'", scenario, "--set",
                   "events.requests.slow.pattern=traffic[sped < 1]");
    assert_refused("must end after", scenario, "--set", "events.replay.to=2014-08-20");
    write_test_file("roads.csv", "timestamp,id,speed\n2014-08-21T08:20:00,7,fast\n");
    assert_refused("roads.csv:2", scenario);
}

TEST(invalid_drift_and_placement_are_rejected) {
    write_test_file("roads.csv", roads);
    const char *const cases[][2] = {
        {"shorter than", "events.drift={quality: accuracy, to: 0.5, every: 1s, for: 2s}"},
        {"needs `quality`", "events.drift={to: 0.5, every: 1s}"},
        {"`to`", "events.drift={quality: latency, to: 5, every: 1s}"},
        {"more than 10000000", "events.failures={every: 2us, for: 1us}"},
        {"matches 'x*'", "events.failures={every: 2s, services: x*}"},
        {"did you mean 'speed'", "events.payloads={sped: [0, 1]}"},
        {"events.engines", "events.engines=cloud"},
        {"needs a `platform`", "platform=null"},
    };
    for (size_t i = 0; i < EBB_COUNT(cases); i++) {
        assert_refused(cases[i][0], scenario, "--set", cases[i][1]);
    }
    write_test_file("trace.csv", "time,service,accuracy\n1,road7,95\n");
    assert_refused("fraction from 0 to 1", scenario, "--set", "events.drift=trace.csv");
    write_test_file("trace.csv", "time,service,accuracy\n1,road9,1\n");
    assert_refused("no sensor is named 'road9'", scenario, "--set", "events.drift=trace.csv");
}

TEST(aarhus_replay_count_equals_awk_count) {
    const char *source = ebb_format(
        get_test_arena(),
        "events.replay={rate: 1000, sources: {file: '%s', stream: REPORT_ID, name: road}}",
        require_data_file("aarhus/traffic_2014-08-21.csv"));
    const struct execution run =
        run_scenario(scenario, "--set", source, "--set", "events.services.0.name=road158324",
                     "--set", "events.requests.slow.pattern=traffic[avgSpeed < 60]");
    const struct execution count =
        execute_program(ARGV("awk", "-F,", "$9 + 0 == 158324 && $3 < 60 { n++ } END { print n }",
                             require_data_file("aarhus/traffic_2014-08-21.csv")));
    assert_near(read_metric(run, "events.detected"), strtod(count.out, NULL), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replay_applies_period_and_rate),
        cmocka_unit_test(replay_reads_spreadsheet_csv_dialect),
        cmocka_unit_test(replay_reads_date_and_time_from_two_columns),
        cmocka_unit_test(time_zone_applies_to_period_and_expressions),
        cmocka_unit_test(results_carry_their_values),
        cmocka_unit_test(trace_dates_use_replay_clock),
        cmocka_unit_test(first_replayed_event_is_delivered),
        cmocka_unit_test(invalid_replay_is_rejected),
        cmocka_unit_test(invalid_drift_and_placement_are_rejected),
        cmocka_unit_test(aarhus_replay_count_equals_awk_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
