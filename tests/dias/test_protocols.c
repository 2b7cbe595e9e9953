#include "dias/common.h"

TEST(constant_readings_converge_and_traffic_stops) {
    const struct execution results = run_scenario(CONSTANT_READINGS);
    assert_converged(results);
    assert_near(read_last_value(results, 0, "dias.messages"), 0, 0);
    assert_near(read_last_value(results, 0, "dias.estimate.sum"),
                read_last_value(results, 0, "dias.raw.sum"), 1e-9);
    /* One session for each ordered pair: a report of 17 bytes and an answer of 10. */
    assert_near(read_metric(results, "dias.outcome.first"), 40 * 39, 0);
    assert_near(read_metric(results, "dias.messages"), 2 * 40 * 39, 0);
    assert_near(read_metric(results, "dias.bytes"), 40 * 39 * (17 + 10 + 2 * 28), 0);
    assert_near(read_metric(results, "dias.caught_up"), 1, 0);
}

TEST(there_is_no_traffic_without_consumers) {
    const struct execution results =
        run_scenario(CHANGING_READINGS, SWEEP_PAIRWISE_RELAY, "--set", "dias.demand.online=0",
                     "--set", "dias.self_correction=always");
    for (size_t run = 0; run < 2; run++) {
        assert_near(read_runs_column(results, "dias.messages").values[run], 0, 0);
        assert_true(isnan(read_runs_column(results, "dias.error.sum").values[run]));
    }
}

TEST(estimates_converge_after_state_changes) {
    assert_converged(
        run_scenario(CHANGING_READINGS, "--sweep", "dias.priority=exploitation,update,random"));
    assert_converged(run_scenario(CHANGING_READINGS, "--set", "dias.gossip.samples=6"));
    assert_converged(run_scenario(CHANGING_READINGS, "--set", "dias.memory=bloom", "--set",
                                  "dias.false_positive_rate=1e-7"));
    assert_converged(run_scenario(CHANGING_READINGS, "--set", "dias.protocol=relay", "--sweep",
                                  "dias.relay.datagram=100B,1500B"));
}

TEST(disseminator_respects_the_session_limit) {
    const struct column messages = read_series_column(
        run_scenario(CHANGING_READINGS, "--set", "dias.sessions=2"), 0, "dias.messages");
    double maximum = 0;
    for (size_t i = 0; i < messages.count; i++) {
        maximum = fmax(maximum, messages.values[i]);
    }
    assert_near(maximum, 40 * 2 * 2, 0);
}

/* The invariant fails the run if a supplier is ever counted twice. */
TEST(false_positives_add_error_without_double_counting) {
    const struct execution results = run_scenario(CHANGING_READINGS, "--set", "dias.memory=bloom",
                                                  "--set", "dias.false_positive_rate=0.3");
    assert_true(read_metric(results, "dias.outcome.unsuccessful") > 0);
    assert_true(read_last_value(results, 0, "dias.error.sum") > 0);
}

TEST(blind_discovery_sends_more_messages) {
    const struct column messages =
        read_runs_column(run_scenario(CONSTANT_READINGS, "--set", "dias.demand.online=0.25",
                                      "--sweep", "dias.discovery=gossip,blind"),
                         "dias.messages");
    assert_near(messages.values[0], 2 * 10 * 39, 0);
    assert_true(messages.values[1] > 10 * messages.values[0]);
}

TEST(rejoin_keeps_or_resets_the_aggregator) {
    const char *demand = "dias.demand={profile: steps, steps: [{epoch: 0, online: 40}, "
                         "{epoch: 50, online: 0}, {epoch: 70, online: 40}]}";
    const struct execution results =
        run_scenario(CONSTANT_READINGS, "--set", demand, SWEEP_PAIRWISE_RELAY, "--sweep",
                     "dias.rejoin=resume,fresh");
    assert_converged(results);
    for (size_t run = 0; run < 4; run++) {
        const bool fresh =
            strcmp(read_runs_column(results, "dias.rejoin").texts[run], "fresh") == 0;
        assert_near(read_at_epoch(results, run, "dias.online", 69), 0, 0);
        assert_near(read_at_epoch(results, run, "dias.online", 70), 40, 0);
        assert_int_equal(read_at_epoch(results, run, "dias.error.count", 70) > 0.5, fresh);
    }
}

TEST(single_consumer_converges) {
    assert_converged(
        run_scenario(CHANGING_READINGS, SWEEP_PAIRWISE_RELAY, "--set", "dias.demand.online=0.025"));
}

TEST(push_sum_converges_and_leaves_top_k_empty) {
    const struct execution results =
        run_scenario(CONSTANT_READINGS, "--set", "dias.protocol=push-sum", "--set", "duration=40s",
                     "--set", "dias.push-sum.restart=10");
    assert_near(read_last_value(results, 0, "dias.error.sum"), 0, 1e-4);
    assert_near(read_last_value(results, 0, "dias.error.count"), 0, 1e-4);
    assert_near(read_last_value(results, 0, "dias.error.stddev"), 0, 1e-4);
    assert_near(read_last_value(results, 0, "dias.error.min"), 0, 0);
    assert_true(isnan(read_metric(results, "dias.error.top-k")));
    assert_near(read_metric(results, "dias.messages"), 40 * 35 * 8, 0);
}

TEST(relay_has_lower_error_and_traffic_than_pairwise) {
    const struct execution results =
        run_scenario(SMALL_NETWORK(200) "dias: {start: 5, sessions: 8, data: {readings: 6}}\n",
                     SWEEP_PAIRWISE_RELAY);
    const struct column error = read_runs_column(results, "dias.error.sum");
    const struct column messages = read_runs_column(results, "dias.messages");
    assert_true(error.values[1] < error.values[0] / 2);
    assert_true(messages.values[1] < messages.values[0] / 2);
}

TEST(express_and_flow_agree) {
    const struct execution results =
        run_scenario(SMALL_NETWORK(30) "dias: {start: 3, sessions: 4,\n"
                                       "       data: {readings: 4, epochs_per_reading: 6}}\n",
                     SWEEP_ALL_PROTOCOLS, "--sweep", "network.model=express,flow");
    const struct column error = read_runs_column(results, "dias.error.sum");
    const struct column messages = read_runs_column(results, "dias.messages");
    for (size_t run = 0; run < 6; run += 2) {
        assert_near(error.values[run + 1], error.values[run], 0.04);
        assert_near(messages.values[run + 1] / messages.values[run], 1, 0.05);
    }
}

TEST(results_depend_on_the_seed_and_not_on_threads) {
    const char *scenario =
        SMALL_NETWORK(300) "network: {loss: 5%}\n"
                           "dias: {start: 2, sessions: 8, data: {readings: 1}}\n";
    const struct execution one = run_scenario(scenario, SWEEP_ALL_PROTOCOLS);
    assert_same_results(one, run_scenario(scenario, SWEEP_ALL_PROTOCOLS, "--threads", "2"));
    assert_true(read_runs_column(one, "dias.error.sum").values[0] !=
                read_metric(run_scenario(scenario, "--set", "seed=2"), "dias.error.sum"));
}

TEST(mean_step_error_equals_the_run_error) {
    const struct execution results =
        run_scenario(CHANGING_READINGS, "--set", "duration=53s", "--set",
                     "dias.demand={profile: down-up, period: 12, step: 10, rise: 24}");
    const char *steps = get_run_path(results, 0, "steps.csv");
    const struct column online = read_csv_column(steps, "dias.online");
    const struct column errors = read_csv_column(steps, "dias.error.sum");
    const double expected[] = {30, 20, 30, 40};
    assert_int_equal(online.count, 4);
    double mean = 0;
    for (size_t i = 0; i < 4; i++) {
        assert_near(online.values[i], expected[i], 0);
        mean += errors.values[i] / 4;
    }
    assert_near(read_metric(results, "dias.error.sum"), mean, 1e-12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constant_readings_converge_and_traffic_stops),
        cmocka_unit_test(there_is_no_traffic_without_consumers),
        cmocka_unit_test(estimates_converge_after_state_changes),
        cmocka_unit_test(disseminator_respects_the_session_limit),
        cmocka_unit_test(false_positives_add_error_without_double_counting),
        cmocka_unit_test(blind_discovery_sends_more_messages),
        cmocka_unit_test(rejoin_keeps_or_resets_the_aggregator),
        cmocka_unit_test(single_consumer_converges),
        cmocka_unit_test(push_sum_converges_and_leaves_top_k_empty),
        cmocka_unit_test(relay_has_lower_error_and_traffic_than_pairwise),
        cmocka_unit_test(express_and_flow_agree),
        cmocka_unit_test(results_depend_on_the_seed_and_not_on_threads),
        cmocka_unit_test(mean_step_error_equals_the_run_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
