/* Compares deployed plans with analytical results: quality, adaptation, scheduling, demand and
 * faults. */
#include "support/program.h"

#define STAR "platform: {hosts: 4, latency: 5ms, bandwidth: 1Gbps, speed: 100Mf}\n"
#define TIERS                                                                                      \
    "platform:\n  tiers:\n    - {name: cloud, hosts: 3, speed: 100Mf}\n"                           \
    "    - {name: street, hosts: 6, latency: 10ms, bandwidth: 1Mbps}\n"

static const char one_sensor[] =
    "duration: 2000s\n" STAR "events:\n"
    "  services: [{name: a1, provides: a, frequency: 5Hz, latency: 300ms, completeness: 0.8,\n"
    "              accuracy: 0.7}]\n"
    "  requests: [{name: r, pattern: a}]\n";

static const char route[] =
    "duration: 30min\n" STAR "events:\n"
    "  window: 10s\n"
    "  services:\n"
    "    - {name: a1, provides: a}\n"
    "    - {name: a2, provides: a, latency: 200ms}\n"
    "    - {name: a3, provides: a, latency: 100ms}\n"
    "    - {name: b1, provides: b, frequency: 0.2Hz}\n"
    "    - {name: b2, provides: b, frequency: 0.2Hz, latency: 50ms}\n"
    "    - {name: b3, provides: b, frequency: 0.2Hz, latency: 70ms}\n"
    "    - {name: c1, provides: c, frequency: 0.5Hz}\n"
    "    - {name: c2, provides: c, frequency: 0.5Hz}\n"
    "    - {name: c3, provides: c, frequency: 0.5Hz}\n"
    "    - {name: bob, pattern: 'and(b1, c1)'}\n"
    "  requests:\n"
    "    - {name: r, pattern: 'and(a, b, c)', constraints: {accuracy: 0.8},\n"
    "       weights: {accuracy: 1, bandwidth: 1}}\n";

#define DRIFT "events.drift={quality: accuracy, every: 5min, for: 20s, to: 0.5}"

TEST(sensor_matches_advertised_quality) {
    const struct execution run = run_scenario(one_sensor);
    assert_near(read_metric(run, "events.completeness"), 0.8, 0.015);
    assert_near(read_metric(run, "events.accuracy"), 0.7, 0.02);
    assert_near(read_metric(run, "events.bandwidth"), 4, 0.08);
    /* All on one host: the sensor's delay, the margin, and 10 to 13 kf of matching. */
    assert_near(read_metric(run, "events.latency"), 0.3 + 0.01 + 0.00012, 2e-5);
    assert_near(read_metric(run, "events.latency_p95"), 0.31, 0.004);
}

/* A result is accurate if the other sensor's latest event arrived and neither value is
 * distorted. */
TEST(event_loss_lowers_accuracy_but_not_value_accuracy) {
    const char *services =
        "events.services=[{name: a1, provides: a, frequency: 5Hz, completeness: 0.8, "
        "accuracy: 0.7}, {name: b1, provides: b, frequency: 5Hz, completeness: 0.8}]";
    const struct execution run =
        run_scenario(one_sensor, "--set", services, "--set", "events.requests.r.pattern=and(a, b)");
    assert_near(read_metric(run, "events.completeness"), 0.8, 0.015);
    assert_near(read_metric(run, "events.value_accuracy"), 0.7, 0.02);
    assert_near(read_metric(run, "events.accuracy"), 0.7 * 0.8, 0.02);
}

TEST(latency_is_independent_of_clock_skew) {
    const struct execution run = run_scenario(one_sensor, "--set", "faults.clock_skew=0.002");
    assert_near(read_metric(run, "events.latency"), 0.31, 0.002);
}

TEST(start_lag_does_not_lower_completeness) {
    const struct execution run =
        run_scenario(route, "--set", "faults.start_lag=100s", "--set", "duration=5min");
    assert_near(read_metric(run, "events.completeness"), 1, 0);
}

TEST(overlap_is_lossless_with_lagging_engine_clock) {
    const struct execution runs = run_scenario(
        route, "--set", "events.drift={quality: accuracy, every: 1min, for: 5s, to: 0.5}", "--set",
        "faults.start_lag={uniform: [0s, 6s]}", "--set", "events.window=3s", "--set",
        "duration=10min", "--set", "repetitions=6");
    for (size_t i = 0; i < 6; i++) {
        /* Only the results of the first seconds are missing, while the hosts start. */
        assert_near(read_runs_column(runs, "events.completeness").values[i], 1, 9.0 / 600);
        assert_near(read_runs_column(runs, "events.lost_in_handover").values[i], 0, 0);
    }
}

TEST(in_flight_results_are_not_counted_as_missing) {
    write_test_file("trace.csv", "time,service,latency\n55,a1,9\n56,a1,0\n");
    const struct execution run =
        run_scenario(one_sensor, "--set", "events.services=[{name: a1, provides: a}]", "--set",
                     "events.drift=trace.csv", "--set", "duration=60s");
    assert_near(read_metric(run, "events.detected"), 58.5, 0.5);
    assert_near(read_metric(run, "events.completeness"), 1, 0);
}

TEST(clock_spread_above_allowed_lateness_warns) {
    const struct execution run = run_scenario(route, "--set", "faults.clock_skew=0.05");
    assert_contains(read_test_file(get_run_path(run, 0, "run.json")),
                    "s apart, more than `events.patience`");
}

TEST(allowed_lateness_includes_advertised_latency) {
    const struct execution run = run_scenario(
        one_sensor, "--set",
        "events.services=[{name: a1, provides: a, latency: 40s}, {name: b1, provides: b}]", "--set",
        "events.requests.r.pattern=seq(a, b)");
    assert_near(read_metric(run, "events.completeness"), 1, 0);
    assert_near(read_metric(run, "events.accuracy"), 1, 0);
}

TEST(lower_frequency_does_not_lower_completeness) {
    const char *services =
        "events.services=[{name: fast, provides: a, frequency: 4Hz, latency: 1s},"
        "{name: slow, provides: a}]";
    const struct execution run = run_scenario(one_sensor, "--set", services);
    assert_near(read_metric(run, "events.detected"), 2000, 3);
    assert_near(read_metric(run, "events.completeness"), 1, 0);
}

TEST(complex_service_matches_advertised_quality) {
    const struct execution run =
        run_scenario(route, "--set", "events.requests=[{name: r, pattern: bob, window: 20s}]",
                     "--set", "events.services.bob.completeness=0.6", "--set",
                     "events.services.bob.accuracy=0.9", "--set", "events.services.bob.latency=2s");
    assert_near(read_metric(run, "events.completeness"), 0.6, 0.04);
    assert_near(read_metric(run, "events.accuracy"), 0.9, 0.04);
    assert_near(read_metric(run, "events.latency"), 2.03, 0.03);
}

TEST(adaptation_raises_satisfaction_without_result_loss) {
    const struct execution runs = run_scenario(route, "--set", DRIFT, "--sweep",
                                               "events.adaptation=none,local,global,incremental");
    const double *satisfied = read_runs_column(runs, "events.satisfied").values;
    assert_true(satisfied[0] < 0.9 && satisfied[1] > satisfied[0] && satisfied[1] < 0.99);
    assert_true(satisfied[2] > 0.99 && satisfied[3] > 0.99);
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(read_runs_column(runs, "events.adaptations").values[i] > 0, i > 0);
        assert_near(read_runs_column(runs, "events.completeness").values[i], 1, 0);
        assert_near(read_runs_column(runs, "events.lost_in_handover").values[i], 0, 0);
        assert_near(read_runs_column(runs, "events.duplicates").values[i], 0, 0);
    }
}

TEST(overlap_is_lossless_when_latency_exceeds_window) {
    const struct execution run = run_scenario(
        route, "--set", "events.drift={quality: latency, every: 5min, for: 20s, to: 8s}", "--set",
        "events.window=5s", "--set", "events.requests.r.constraints={latency: 1s}");
    assert_true(read_metric(run, "events.adaptations") > 10);
    assert_near(read_metric(run, "events.completeness"), 1, 0);
}

TEST(overlap_is_lossless_between_sensors_of_different_rates) {
    const struct execution runs = run_scenario(
        route, "--set", "events.drift={quality: security, every: 1min, for: 9s, to: 1}", "--set",
        "events.requests.r.constraints={security: 2}", "--set", "events.services.a2.frequency=3Hz",
        "--set", "events.services.c2.frequency=2Hz", "--sweep", "events.window=10s,3 events");
    for (size_t i = 0; i < 2; i++) {
        assert_true(read_runs_column(runs, "events.adaptations").values[i] > 30);
        assert_near(read_runs_column(runs, "events.completeness").values[i], 1, 0);
        assert_near(read_runs_column(runs, "events.accuracy").values[i], 1, 0);
    }
}

TEST(restart_losses_are_counted_as_lost_in_handover) {
    const struct execution run =
        run_scenario(route, "--set", DRIFT, "--set", "events.handover=restart");
    const double lost = read_metric(run, "events.lost_in_handover");
    assert_true(lost > 0.01);
    assert_near(lost, 1 - read_metric(run, "events.completeness"), 1e-9);
}

TEST(network_losses_are_not_counted_as_lost_in_handover) {
    const struct execution runs = run_scenario(route, "--set", DRIFT, "--set", "network.loss=0.1",
                                               "--sweep", "events.handover=overlap,restart");
    const double *lost = read_runs_column(runs, "events.lost_in_handover").values;
    const double *completeness = read_runs_column(runs, "events.completeness").values;
    assert_true(completeness[0] < 0.95);
    assert_near(lost[0], 0, 0);
    assert_true(lost[1] > 0.01 && lost[1] < (1 - completeness[1]) / 2);
}

TEST(planning_time_is_proportional_to_work) {
    const struct execution run = run_scenario(route, "--set", DRIFT, "--set",
                                              "events.cpu={planning: 1Mf, event: 0, match: 0}");
    assert_near(read_metric(run, "events.adaptation_time"),
                read_metric(run, "events.adaptation_work") / 100, 0.02);
}

TEST(a_request_is_repaired_when_a_service_recovers) {
    write_test_file("trace.csv",
                    "time,service,availability\n100,a1,0\n100,a2,0\n100,a3,0\n280,a2,1\n");
    const struct execution runs = run_scenario(route, "--set", "events.drift=trace.csv", "--sweep",
                                               "events.adaptation=none,local");
    assert_near(read_runs_column(runs, "events.satisfied").values[0], 100.0 / 1800, 1e-3);
    assert_near(read_runs_column(runs, "events.satisfied").values[1], 0.9, 1e-3);
}

TEST(infeasible_request_starts_after_quality_improves) {
    write_test_file("trace.csv", "time,service,accuracy\n1500,a1,1\n");
    const struct execution run =
        run_scenario(one_sensor, "--set", "events.drift=trace.csv", "--set",
                     "events.requests.r.constraints={accuracy: 0.9}");
    assert_near(read_metric(run, "events.satisfied"), 0.25, 1e-3);
    assert_near(read_metric(run, "events.completeness"), 0.25 * 0.8, 0.01);
    assert_near(read_metric(run, "events.deployment_time"), 1500, 0.1);
    assert_near(read_metric(run, "events.accuracy"), 1, 0);
}

TEST(undeployed_requests_count_as_incomplete) {
    const char *requests =
        "events.requests=[{name: r, pattern: a}, {name: s, pattern: a, constraints: {accuracy: 1}},"
        "{name: t, pattern: unknown}]";
    const struct execution run =
        run_scenario(one_sensor, "--set", "events.services.a1.completeness=1", "--set", requests);
    assert_near(read_metric(run, "events.completeness"), 0.5, 1e-3);
    assert_near(read_metric(run, "events.deployed"), 1 / 3.0, 1e-9);
    assert_near(read_metric(run, "events.deployment_time"), 2 * 2000 / 3.0, 0.1);
    assert_near(read_table_column(run, "requests.csv", "completeness").values[1], 0, 0);
    assert_near(read_table_column(run, "requests.csv", "completeness").values[2], 0, 0);
}

TEST(total_message_loss_is_zero_completeness) {
    const struct execution run = run_scenario(
        "duration: 60s\nnetwork: {loss: 1}\n" TIERS
        "events: {services: [{name: a1, provides: a}], requests: [{name: r, pattern: a}]}");
    assert_near(read_metric(run, "events.completeness"), 0, 0);
    assert_near(read_metric(run, "events.deployed"), 0, 0);
}

TEST(run_shorter_than_allowed_lateness_counts_missing_results) {
    const struct execution runs =
        run_scenario(one_sensor, "--set", "duration=8s", "--set",
                     "events.services=[{name: a1, provides: a, frequency: 50Hz}]", "--set",
                     "events.requests.r.copies=4", "--sweep", "platform.bandwidth=1Gbps,5kbps");
    const double *completeness = read_runs_column(runs, "events.completeness").values;
    const double *detected = read_runs_column(runs, "events.detected").values;
    assert_near(completeness[0], 1, 0);
    assert_near(completeness[1], detected[1] / detected[0], 0.1);
    assert_true(completeness[1] < 0.6);
}

TEST(default_planning_deploys_requests_within_seconds) {
    const struct execution run =
        run_scenario("duration: 20s\nplatform: {hosts: 8}\nevents:\n"
                     "  services: {generate: {types: 200, sensors: 10}}\n"
                     "  requests: {generate: {count: 100, types: 200, nodes: 20}}\n");
    assert_near(read_metric(run, "events.deployed"), 1, 0);
    assert_true(read_metric(run, "events.deployment_time") < 3);
}

TEST(huge_estimate_does_not_erase_later_ones) {
    write_test_file("trace.csv", "time,service,latency\n1,b1,1e15\n1.000000001,b1,0\n");
    const struct execution run = run_scenario(
        one_sensor, "--set", "events.drift=trace.csv", "--set",
        "events.services=[{name: a1, provides: a, latency: 50ms}, {name: b1, provides: b}]",
        "--set", "events.requests=[{name: r, pattern: a}, {name: s, pattern: b}]");
    const double *latency = read_table_column(run, "requests.csv", "estimated_latency").values;
    assert_near(read_metric(run, "events.estimated_latency"), (latency[0] + latency[1]) / 2, 5e-3);
}

TEST(failure_duty_cycle_determines_satisfaction) {
    const struct execution run =
        run_scenario(one_sensor, "--set", "events.failures={every: 4s, for: 1s}");
    assert_near(read_metric(run, "events.satisfied"), 0.75, 0.03);
    assert_near(read_metric(run, "events.completeness"), 0.6, 0.03);
}

static const char many_requests[] = "duration: 100s\n" TIERS "network: {model: express}\n"
                                    "events:\n"
                                    "  services: [{name: a1, provides: a}]\n"
                                    "  requests: [{name: r, pattern: a, copies: 30}]\n"
                                    "  cpu: {event: 1Mf, match: 0}\n";

/* Of n queries on an engine, the k-th waits for k jobs of 10 ms. */
TEST(engine_latency_grows_with_load) {
    const struct execution runs = run_scenario(many_requests, "--set", "events.elastic.queries=30",
                                               "--set", "platform.tiers.street.bandwidth=1Gbps",
                                               "--sweep", "events.scheduler=equal,elastic");
    const double *latency = read_runs_column(runs, "events.latency").values;
    assert_near(latency[1] - latency[0], (31 - 11) / 2.0 * 0.01, 0.005);
    assert_near(read_runs_column(runs, "events.active_engines").values[0], 3, 0.01);
    assert_near(read_runs_column(runs, "events.active_engines").values[1], 1, 0.01);
}

TEST(overloaded_engine_sheds_load) {
    const struct execution run =
        run_scenario(many_requests, "--set", "events.cpu.event=20Mf", "--set", "duration=1000s");
    assert_near(read_metric(run, "events.completeness"), 0.5, 0.02);
    assert_near(read_metric(run, "events.latency"), 10, 2);
}

/* Every third query is heavy, and `equal` gives all of those to one engine. */
TEST(scheduling_by_latency_spreads_heavy_queries) {
    struct ebb_text requests = {.arena = get_test_arena()};
    for (int i = 0; i < 12; i++) {
        ebb_text_add(&requests, "%s{name: r%d, pattern: %s}", i > 0 ? "," : "", i,
                     i % 3 ? "b" : "a");
    }
    const struct execution runs = run_scenario(
        many_requests, "--set",
        ebb_format(get_test_arena(), "events.requests=[%s]", ebb_text_string(&requests)), "--set",
        "events.services=[{name: a1, provides: a, frequency: 4Hz}, {name: b1, provides: b}]",
        "--set", "events.cpu.event=7Mf", "--set", "events.spacing=12s", "--set", "duration=300s",
        "--set", "events.elastic-latency.queries=1", "--sweep",
        "events.scheduler=equal,latency,elastic-latency");
    const double *latency = read_runs_column(runs, "events.latency").values;
    assert_true(latency[1] < latency[0] / 2 && latency[2] < latency[0] / 2);
}

TEST(demand_sets_the_number_of_active_requests) {
    const char *demand =
        "events.demand={profile: steps, steps: [{epoch: 0, online: 6}, {epoch: 25, online: 30}, "
        "{epoch: 50, online: 0}, {epoch: 75, online: 12}]}";
    const struct execution run =
        run_scenario(many_requests, "--set", "events.samples=4", "--set", demand);
    const double expected[] = {6, 30, 0, 12};
    for (size_t i = 0; i < 4; i++) {
        assert_near(read_series_column(run, 0, "events.active_requests").values[i], expected[i],
                    1e-6);
        assert_near(read_series_column(run, 0, "events.detected").values[i], 25 * expected[i],
                    expected[i] * 1.01);
    }
    assert_near(read_metric(run, "events.completeness"), 1, 0);
}

TEST(express_and_flow_agree) {
    const struct execution runs = run_scenario(route, "--set", DRIFT, "--set", "duration=10min",
                                               "--sweep", "network.model=express,flow");
    const char *const names[] = {"events.detected",  "events.latency",  "events.accuracy",
                                 "events.satisfied", "events.messages", "events.adaptations"};
    for (size_t i = 0; i < EBB_COUNT(names); i++) {
        const double *values = read_runs_column(runs, names[i]).values;
        assert_near(values[0], values[1], 0.005 * values[1]);
    }
}

TEST(congestion_raises_latency_and_lowers_accuracy) {
    const struct execution runs = run_scenario(
        "duration: 120s\n" TIERS "events:\n"
        "  window: 1s\n"
        "  services: [{name: a1, provides: a, frequency: 10Hz}, {name: b1, provides: b}]\n"
        "  requests: [{name: r, pattern: 'and(a, b)'}]\n"
        "  clients: cloud\n",
        "--sweep", "platform.tiers.street.bandwidth=1Mbps,4kbps");
    const double *latency = read_runs_column(runs, "events.latency").values;
    const double *accuracy = read_runs_column(runs, "events.accuracy").values;
    assert_true(latency[0] < 0.05 && latency[1] > 1);
    assert_true(accuracy[0] == 1 && accuracy[1] < 0.99);
}

TEST(plans_tolerate_message_loss_and_churn) {
    const struct execution runs = run_scenario(
        route, "--set", DRIFT, "--set", "network.loss=0.05", "--set", "events.requests.r.copies=4",
        "--set", "faults.churn={up: {exponential: 15min}, down: {exponential: 40s}}", "--set",
        "events.samples=6", "--sweep", "faults.restart=keep,fresh");
    for (size_t i = 0; i < 2; i++) {
        const double completeness = read_runs_column(runs, "events.completeness").values[i];
        assert_true(completeness > 0.65 && completeness < 0.97);
        assert_true(read_runs_column(runs, "events.satisfied").values[i] > 0.8);
        assert_near(read_runs_column(runs, "events.duplicates").values[i], 0, 0);
        assert_true(read_series_column(runs, i, "events.detected").values[5] > 1000);
    }
}

TEST(results_do_not_depend_on_threads) {
    const char *copies = "events.requests.r.copies=20";
    assert_same_results(
        run_scenario(route, "--set", DRIFT, "--set", copies, "--set", "duration=5min"),
        run_scenario(route, "--set", DRIFT, "--set", copies, "--set", "duration=5min", "--threads",
                     "2"));
}

TEST(exceeding_match_limit_fails_with_request_name) {
    const struct execution run =
        ebbsim("run", write_test_file("explodes.yaml", one_sensor), "--no-plots", "--set",
               "events.requests=[{name: greedy, pattern: 'rep(12, a)', selection: cumulative}]");
    assert_int_equal(run.status, 1);
    assert_contains(ebb_format(get_test_arena(), "%s%s", run.out, run.err),
                    "'greedy' exceeds the match limit");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sensor_matches_advertised_quality),
        cmocka_unit_test(event_loss_lowers_accuracy_but_not_value_accuracy),
        cmocka_unit_test(latency_is_independent_of_clock_skew),
        cmocka_unit_test(start_lag_does_not_lower_completeness),
        cmocka_unit_test(overlap_is_lossless_with_lagging_engine_clock),
        cmocka_unit_test(in_flight_results_are_not_counted_as_missing),
        cmocka_unit_test(clock_spread_above_allowed_lateness_warns),
        cmocka_unit_test(allowed_lateness_includes_advertised_latency),
        cmocka_unit_test(lower_frequency_does_not_lower_completeness),
        cmocka_unit_test(complex_service_matches_advertised_quality),
        cmocka_unit_test(adaptation_raises_satisfaction_without_result_loss),
        cmocka_unit_test(overlap_is_lossless_when_latency_exceeds_window),
        cmocka_unit_test(overlap_is_lossless_between_sensors_of_different_rates),
        cmocka_unit_test(restart_losses_are_counted_as_lost_in_handover),
        cmocka_unit_test(network_losses_are_not_counted_as_lost_in_handover),
        cmocka_unit_test(planning_time_is_proportional_to_work),
        cmocka_unit_test(a_request_is_repaired_when_a_service_recovers),
        cmocka_unit_test(infeasible_request_starts_after_quality_improves),
        cmocka_unit_test(undeployed_requests_count_as_incomplete),
        cmocka_unit_test(total_message_loss_is_zero_completeness),
        cmocka_unit_test(run_shorter_than_allowed_lateness_counts_missing_results),
        cmocka_unit_test(default_planning_deploys_requests_within_seconds),
        cmocka_unit_test(huge_estimate_does_not_erase_later_ones),
        cmocka_unit_test(failure_duty_cycle_determines_satisfaction),
        cmocka_unit_test(engine_latency_grows_with_load),
        cmocka_unit_test(overloaded_engine_sheds_load),
        cmocka_unit_test(scheduling_by_latency_spreads_heavy_queries),
        cmocka_unit_test(demand_sets_the_number_of_active_requests),
        cmocka_unit_test(express_and_flow_agree),
        cmocka_unit_test(congestion_raises_latency_and_lowers_accuracy),
        cmocka_unit_test(plans_tolerate_message_loss_and_churn),
        cmocka_unit_test(results_do_not_depend_on_threads),
        cmocka_unit_test(exceeding_match_limit_fails_with_request_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
