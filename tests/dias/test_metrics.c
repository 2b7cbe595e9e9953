/* What the observer reports, in particular when the protocol or the data is at fault. */
#include "dias/common.h"

#define FOUR_METERS                                                                                \
    "duration: 60s\nplatform: {hosts: 4}\nsampling: {view: 4, swap: 1, heal: 0}\n"                 \
    "dias: {start: 0, functions: " ALL_FUNCTIONS ",\n"                                             \
    "       data: {file: meters.csv, columns: 'r*', epochs_per_reading: 20}}\n"

TEST(fill_value_does_not_erase_the_other_readings) {
    write_test_file("meters.csv",
                    "meter,r1,r2,r3\na,1e20,0.5,0.5\nb,0.25,0.25,0.25\nc,1,1,1\nd,2,2,2\n");
    const struct execution results = run_scenario(FOUR_METERS, SWEEP_PAIRWISE_RELAY);
    for (size_t run = 0; run < 2; run++) {
        assert_near(read_at_epoch(results, run, "dias.estimate.sum", 19), 1e20, 0);
        assert_near(read_at_epoch(results, run, "dias.state.sum", 20), 3.75, 0);
        assert_near(read_at_epoch(results, run, "dias.estimate.sum", 25), 3.75, 0);
        assert_near(read_at_epoch(results, run, "dias.estimate.stddev", 25), sqrt(0.44921875),
                    1e-12);
    }
    assert_converged(results);
}

/* In floating point, 0.1 + 0.2 - 0.7 + 0.4 is about 1e-16. */
TEST(sum_that_is_rounding_residue_counts_as_zero) {
    write_test_file("meters.csv", "meter,r1\na,0.1\nb,0.2\nc,-0.7\nd,0.4\n");
    const struct execution results = run_scenario(FOUR_METERS, SWEEP_ALL_PROTOCOLS);
    const struct column errors = read_runs_column(results, "dias.error_raw.sum");
    for (size_t run = 0; run < errors.count; run++) {
        assert_true(errors.values[run] > 0 && errors.values[run] <= 1);
    }
    assert_near(read_last_value(results, 0, "dias.error_raw.average"), 0, 0);
    assert_near(read_last_value(results, 2, "dias.error_raw.average"), 0, 0);
}

/* With one state each, the estimate of the sum is 9 throughout, and the raw sums are 5 and 13. */
TEST(raw_error_includes_quantisation) {
    write_test_file("meters.csv", "meter,r1,r2\na,1,3\nb,2,8\nc,1,1\nd,1,1\n");
    const struct execution results = run_scenario(FOUR_METERS, "--set", "dias.data.states=1");
    assert_near(read_at_epoch(results, 0, "dias.error_raw.sum", 19), 4.0 / 5, 1e-12);
    assert_near(read_last_value(results, 0, "dias.error_raw.sum"), 4.0 / 13, 1e-12);
    assert_near(read_last_value(results, 0, "dias.error.sum"), 0, 0);
}

TEST(raw_error_falls_with_the_number_of_states) {
    const struct execution results =
        run_scenario(SMALL_NETWORK(40) "dias: {start: 5, protocol: relay, data: {readings: 40}}\n",
                     "--sweep", "dias.data.states=1,2,5,none");
    const struct column errors = read_runs_column(results, "dias.error_raw.average");
    for (size_t run = 1; run < 4; run++) {
        assert_true(errors.values[run] < errors.values[run - 1]);
    }
    assert_near(errors.values[3], read_runs_column(results, "dias.error.average").values[3], 0);
    assert_near(read_last_value(results, 3, "dias.error_raw.average"), 0, 0);
    assert_refused("protocol pairwise needs a number of states", CONSTANT_READINGS, "--set",
                   "dias.data.states=none");
}

TEST(total_cost_includes_peer_sampling) {
    const struct execution results = run_scenario(CONSTANT_READINGS);
    assert_near(read_metric(results, "dias.total_messages"), read_metric(results, "network.sent"),
                0);
    assert_near(read_metric(results, "dias.total_bytes"),
                read_metric(results, "dias.bytes") + read_metric(results, "sampling.bytes"), 0);
}

TEST(faults_after_the_last_reading_are_measured_unless_the_window_excludes_them) {
    const struct column errors = read_runs_column(
        run_scenario(CHANGING_READINGS "faults: {events: [{at: 100s, crash: 80%}]}\n"
                                       "sweep: {dias.window: [{from: 90}, [90, 100]]}\n"),
        "dias.error.count");
    assert_true(errors.values[0] > 0.5);
    assert_near(errors.values[1], 0, 0);
    assert_refused("to (5) must be greater than the first measured epoch (5)", CHANGING_READINGS,
                   "--set", "dias.window.to=5");
    assert_refused("from (170) must be less than", CHANGING_READINGS, "--set",
                   "dias.window.from=170");
}

TEST(consumers_on_failed_hosts_lower_the_availability) {
    const struct execution results =
        run_scenario(CONSTANT_READINGS "faults: {events: [{at: 70.5s, crash: 100%}]}\n", "--set",
                     "dias.window.from=20");
    assert_near(read_metric(results, "dias.availability"), 0.5, 0);
}

TEST(joins_that_never_converge_count_towards_the_catch_up_time) {
    const struct execution results = run_scenario(CONSTANT_READINGS "network: {loss: 100%}\n");
    assert_near(read_metric(results, "dias.caught_up"), 0, 0);
    assert_near(read_metric(results, "dias.catch_up_time"), 115, 0);
}

TEST(catch_up_time_uses_the_first_supported_function) {
    const struct column times = read_runs_column(
        run_scenario(CONSTANT_READINGS "sweep: {dias.functions: [[top-k, average], [average]]}\n",
                     "--set", "dias.protocol=push-sum", "--set", "duration=20s"),
        "dias.catch_up_time");
    assert_true(times.values[0] < 5);
    assert_near(times.values[0], times.values[1], 0);
}

TEST(resolved_self_correction_is_reported) {
    const char *path = write_test_file("correction.yaml", CONSTANT_READINGS);
    assert_contains(ebbsim("check", path).out, "auto resolves to never");
    assert_contains(ebbsim("check", path, "--set", "network.loss=0.1").out,
                    "auto resolves to always");
}

TEST(loss_that_drops_nothing_adds_no_messages_within_a_study) {
    const struct column messages =
        read_runs_column(run_scenario(CONSTANT_READINGS, "--set", "dias.protocol=relay", "--sweep",
                                      "network.loss=0,1e-9"),
                         "dias.messages");
    assert_near(messages.values[0], messages.values[1], 0);
}

TEST(plugin_protocol_reads_raw_readings_recovers_and_declares_metrics) {
    const struct execution results =
        run_scenario(CHANGING_READINGS "plugins: " EBB_BUILD "/tests/plugin_dias_probe.so\n"
                                       "faults: {events: [{at: 10.5s, crash: 25%, for: 5s}]}\n"
                                       "sweep: {dias.protocol: [probe, relay]}\n",
                     "--set", "duration=30s", "--set", "dias.data.states=2");
    assert_near(read_runs_column(results, "dias.custom.recoveries").values[0], 10, 0);
    assert_true(isnan(read_runs_column(results, "dias.custom.recoveries").values[1]));
    assert_true(read_runs_column(results, "dias.catch_up_time").values[0] > 1);
    for (size_t epoch = 0; epoch < 30; epoch++) {
        assert_near(read_at_epoch(results, 0, "dias.custom.mean_reading", epoch),
                    read_at_epoch(results, 0, "dias.raw.average", epoch), 1e-12);
        assert_near(read_at_epoch(results, 0, "dias.custom.max_reading", epoch),
                    read_at_epoch(results, 0, "dias.raw.max", epoch), 0);
    }
}

TEST(only_the_sampling_tier_has_suppliers) {
    const struct execution results = run_scenario(
        CONSTANT_READINGS "faults: {events: [{at: 30s, crash: {hosts: [meter-0]}}]}\n", "--set",
        "platform={tiers: [{name: cloud, hosts: 3}, {name: meter, hosts: 20}]}", "--set",
        "sampling.tier=meter", SWEEP_PAIRWISE_RELAY);
    assert_near(read_at_epoch(results, 0, "dias.raw.count", 20), 20, 0);
    assert_near(read_last_value(results, 0, "dias.online"), 19, 0);
    assert_converged(results);
}

/* A pairwise aggregator receives only its neighbours' states; push-sum's spread further. */
TEST(protocols_run_on_a_fixed_overlay) {
    const struct execution results = run_scenario(
        CONSTANT_READINGS, "--set", "sampling.overlay=small-world", "--set",
        "sampling.overlay.rewiring=0", "--set", "dias.push-sum.restart=20", SWEEP_ALL_PROTOCOLS);
    assert_near(read_last_value(results, 0, "dias.estimate.count"), 13, 0);
    assert_near(read_last_value(results, 1, "dias.estimate.count"), 40, 0.01);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fill_value_does_not_erase_the_other_readings),
        cmocka_unit_test(sum_that_is_rounding_residue_counts_as_zero),
        cmocka_unit_test(raw_error_includes_quantisation),
        cmocka_unit_test(raw_error_falls_with_the_number_of_states),
        cmocka_unit_test(total_cost_includes_peer_sampling),
        cmocka_unit_test(
            faults_after_the_last_reading_are_measured_unless_the_window_excludes_them),
        cmocka_unit_test(consumers_on_failed_hosts_lower_the_availability),
        cmocka_unit_test(joins_that_never_converge_count_towards_the_catch_up_time),
        cmocka_unit_test(catch_up_time_uses_the_first_supported_function),
        cmocka_unit_test(resolved_self_correction_is_reported),
        cmocka_unit_test(loss_that_drops_nothing_adds_no_messages_within_a_study),
        cmocka_unit_test(plugin_protocol_reads_raw_readings_recovers_and_declares_metrics),
        cmocka_unit_test(only_the_sampling_tier_has_suppliers),
        cmocka_unit_test(protocols_run_on_a_fixed_overlay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
