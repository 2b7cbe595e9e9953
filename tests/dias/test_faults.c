/* Each run also checks, once an epoch, that no aggregator counts a supplier twice. */
#include "dias/common.h"

TEST(estimates_converge_under_message_loss) {
    assert_converged(run_scenario(CONSTANT_READINGS "network: {loss: 20%}\nrepetitions: 2\n",
                                  SWEEP_PAIRWISE_RELAY));
    assert_converged(
        run_scenario(CHANGING_READINGS "network: {loss: 20%}\n", SWEEP_PAIRWISE_RELAY));
    assert_converged(run_scenario(CHANGING_READINGS "network: {loss: 20%}\n", "--set",
                                  "dias.memory=bloom", "--set", "dias.false_positive_rate=1e-7"));
}

TEST(estimates_converge_with_overlapping_sessions) {
    assert_converged(
        run_scenario(CHANGING_READINGS "network: {jitter: 3s}\n", SWEEP_PAIRWISE_RELAY));
    assert_converged(run_scenario(CHANGING_READINGS "network: {loss: 10%}\n", SWEEP_PAIRWISE_RELAY,
                                  "--set", "platform.latency=600ms"));
}

TEST(stale_report_with_lost_answer_is_ignored) {
    assert_converged(run_scenario(
        CHANGING_READINGS "network: {loss: 30%, jitter: 6s}\nrepetitions: 8\n", "--set",
        "dias.self_correction=never", "--set", "dias.sessions=16", "--set", "duration=200s",
        "--set", "dias.data={readings: 48, epochs_per_reading: 1, states: 2}"));
}

/* Loss and jitter cause repeated false failure detections, each followed by a restore. */
TEST(delayed_rollback_does_not_override_restore) {
    const struct execution results =
        run_scenario(CONSTANT_READINGS "network: {loss: 30%, jitter: 6s}\nrepetitions: 8\n"
                                       "faults: {events: [{at: 30s, crash: 50%, for: 30s}]}\n",
                     "--set", "duration=300s", "--set", "dias.sessions=16");
    for (size_t run = 0; run < 8; run++) {
        double minimum = 1;
        for (size_t epoch = 200; epoch < 300; epoch += 10) {
            minimum = fmin(minimum, read_at_epoch(results, run, "dias.error.sum", epoch));
        }
        assert_near(minimum, 0, 0);
    }
}

/* Without the agent, a monitor would not know which states to roll back. */
TEST(restarted_monitor_receives_its_agents_again) {
    const struct execution results =
        run_scenario(CONSTANT_READINGS "faults:\n"
                                       "  restart: fresh\n"
                                       "  events: [{at: 30.2s, crash: 70%, for: 100ms},\n"
                                       "           {at: 36s, crash: 10%}]\n",
                     "--set", "dias.self_correction.guardians=2", "--set", "repetitions=4");
    assert_converged(results);
}

TEST(crashed_suppliers_are_rolled_back_and_restored) {
    const struct execution results = run_scenario(
        CONSTANT_READINGS "faults: {events: [{at: 30s, crash: 10%, for: 70s}]}\n",
        SWEEP_PAIRWISE_RELAY, "--sweep", "faults.restart=keep,fresh", "--set", "duration=170s");
    for (size_t run = 0; run < 4; run++) {
        assert_near(read_at_epoch(results, run, "dias.state.count", 35), 36, 0);
        assert_true(read_at_epoch(results, run, "dias.estimate.count", 35) > 39);
        assert_near(read_at_epoch(results, run, "dias.error.sum", 99), 0, 0);
        assert_near(read_last_value(results, run, "dias.estimate.count"), 40, 0);
    }
    assert_converged(results);
}

TEST(crashed_suppliers_remain_without_self_correction) {
    const struct execution results =
        run_scenario(CONSTANT_READINGS "faults: {events: [{at: 60s, crash: 10%}]}\n",
                     SWEEP_PAIRWISE_RELAY, "--set", "dias.self_correction=never");
    assert_near(read_last_value(results, 0, "dias.estimate.count"), 40, 0);
    assert_near(read_last_value(results, 1, "dias.estimate.count"), 40, 0);
}

TEST(partitioned_suppliers_are_restored) {
    const struct execution results = run_scenario(
        CONSTANT_READINGS "faults: {events: [{at: 30s, partition: [0.5, 0.5], for: 10s}]}\n",
        SWEEP_PAIRWISE_RELAY, "--set", "dias.self_correction.timeout=6", "--set",
        "sampling.heal=0");
    assert_true(read_at_epoch(results, 0, "dias.estimate.count", 39) < 40);
    assert_true(read_at_epoch(results, 1, "dias.estimate.count", 39) < 40);
    assert_converged(results);
}

TEST(estimates_converge_after_combined_faults) {
    assert_converged(run_scenario(
        CHANGING_READINGS
        "network: {loss: 5%, jitter: 50ms}\n"
        "faults:\n"
        "  clock_skew: 1%\n"
        "  start_lag: {uniform: [0s, 8s]}\n"
        "  events: [{at: 0s, crash: 10%, for: 9s}, {at: 20.004s, crash: 30%, for: 25s},\n"
        "           {at: 40s, crash: 20%, for: 3s}]\n",
        SWEEP_PAIRWISE_RELAY, "--sweep", "faults.restart=keep,fresh", "--set", "dias.rejoin=fresh",
        "--set", "dias.demand={profile: down-up, period: 10, rise: 20}"));
}

TEST(error_returns_to_zero_after_a_long_partition) {
    const struct execution results = run_scenario(
        CONSTANT_READINGS "faults: {events: [{at: 30s, partition: [0.5, 0.5], for: 150s}]}\n",
        SWEEP_PAIRWISE_RELAY, "--set", "duration=260s");
    assert_true(read_at_epoch(results, 0, "dias.error.count", 179) > 0.2);
    assert_true(read_at_epoch(results, 1, "dias.error.count", 179) > 0.2);
    assert_converged(results);
}

/* About half of the crashed suppliers lose all three of their monitors too. */
TEST(relay_forgets_suppliers_that_fail_with_their_monitors) {
    const struct execution results = run_scenario(
        "duration: 400s\nplatform: {hosts: 100, latency: 5ms}\nsampling: {period: 1s}\n"
        "dias: {start: 20, functions: [count, sum]}\n"
        "faults: {events: [{at: 100s, crash: 80%}]}\n",
        SWEEP_PAIRWISE_RELAY);
    const struct column dead_counted = read_runs_column(results, "dias.dead_counted");
    assert_true(dead_counted.values[0] > 20);
    assert_near(dead_counted.values[0], read_last_value(results, 0, "dias.estimate.count") - 20,
                0.1);
    assert_contains(read_test_file(get_run_path(results, 0, "run.json")),
                    "still count suppliers that are down");
    assert_near(dead_counted.values[1], 0, 0);
    assert_near(read_last_value(results, 1, "dias.estimate.count"), 20, 0);
}

TEST(relay_keeps_live_suppliers_whose_state_is_constant) {
    const struct execution results =
        run_scenario(CONSTANT_READINGS "network: {loss: 5%}\n", "--set", "dias.protocol=relay",
                     "--set", "duration=400s", "--set", "dias.window.from=40");
    assert_near(read_metric(results, "dias.error.count"), 0, 0);
}

/* Restarts create about 25 times as many aggregator IDs as there are hosts. */
TEST(bloom_memory_stays_as_accurate_as_exact_memory_under_restarts) {
    const struct column errors = read_runs_column(
        run_scenario("duration: 1000s\n"
                     "platform: {tiers: [{name: stable, hosts: 20}, {name: flaky, hosts: 20}]}\n"
                     "sampling: {view: 20, swap: 9, period: 500ms}\n"
                     "dias: {start: 20, functions: count, window: {from: 700}}\n"
                     "faults: {restart: fresh,\n"
                     "         churn: {tier: flaky, up: {exponential: 20s}, down: 1s}}\n"
                     "sweep: {dias.memory: [bloom, exact]}\n"),
        "dias.error.count");
    assert_near(errors.values[0] / errors.values[1], 1, 0.1);
}

/* Every host restarts once, and each ordered pair has a first session before and after. */
/* No host restarts here, so the only effect of `faults.restart: fresh` is that pairwise has no peer
 * table and reads its filters or hash table for every lookup. */
TEST(the_peer_table_changes_no_result) {
    const char *const *const variants =
        ARGV("dias.memory=exact", "dias.false_positive_rate=0.001", "dias.false_positive_rate=0.02",
             "dias.false_positive_rate=0.1");
    for (const char *const *variant = variants; *variant != NULL; variant++) {
        const char *scenario =
            SMALL_NETWORK(60) "duration: 80s\n"
                              "dias: {start: 2, sessions: 8, data: {epochs_per_reading: 5}, "
                              "demand: {online: 80%}}\n"
                              "sweep: {dias.discovery: [gossip, blind], network.loss: [0, 0.2], "
                              "network.jitter: [0s, 2s]}\n";
        const struct execution expected =
            run_scenario(scenario, "--set", *variant, "--set", "faults.restart=fresh");
        const struct execution actual = run_scenario(scenario, "--set", *variant);
        for (size_t run = 0; run < read_runs_column(actual, "run").count; run++) {
            assert_true(read_runs_column(actual, "dias.outcome.replace").values[run] > 1000);
            assert_string_equal(read_test_file(get_run_path(actual, run, "series.csv")),
                                read_test_file(get_run_path(expected, run, "series.csv")));
        }
    }
}

TEST(session_outcomes_survive_a_restart) {
    const struct execution results = run_scenario(
        CONSTANT_READINGS "faults: {restart: fresh, events: [{at: 60.5s, crash: 100%, for: 1s}]}\n",
        "--set", "dias.self_correction=never", "--sweep", "dias.demand.online=0.25,1");
    const struct column first_sessions = read_runs_column(results, "dias.outcome.first");
    assert_near(first_sessions.values[0], 2 * 10 * 39, 0);
    assert_near(first_sessions.values[1], 2 * 40 * 39, 0);
}

TEST(push_sum_median_reduces_error_under_loss) {
    const struct column error = read_summary_column(
        run_scenario(CONSTANT_READINGS "network: {loss: 10%}\nrepetitions: 8\n", "--set",
                     "dias.protocol=push-sum", "--set", "dias.data.epochs_per_reading=115",
                     "--sweep", "dias.push-sum.median=1,5"),
        "dias.error.sum");
    assert_true(error.values[1] < 0.7 * error.values[0]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(estimates_converge_under_message_loss),
        cmocka_unit_test(estimates_converge_with_overlapping_sessions),
        cmocka_unit_test(stale_report_with_lost_answer_is_ignored),
        cmocka_unit_test(delayed_rollback_does_not_override_restore),
        cmocka_unit_test(restarted_monitor_receives_its_agents_again),
        cmocka_unit_test(crashed_suppliers_are_rolled_back_and_restored),
        cmocka_unit_test(crashed_suppliers_remain_without_self_correction),
        cmocka_unit_test(partitioned_suppliers_are_restored),
        cmocka_unit_test(estimates_converge_after_combined_faults),
        cmocka_unit_test(error_returns_to_zero_after_a_long_partition),
        cmocka_unit_test(relay_forgets_suppliers_that_fail_with_their_monitors),
        cmocka_unit_test(relay_keeps_live_suppliers_whose_state_is_constant),
        cmocka_unit_test(bloom_memory_stays_as_accurate_as_exact_memory_under_restarts),
        cmocka_unit_test(the_peer_table_changes_no_result),
        cmocka_unit_test(session_outcomes_survive_a_restart),
        cmocka_unit_test(push_sum_median_reduces_error_under_loss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
