/* Published requests, failure notifications, repair stages, and the costs of engines. */
#include "support/program.h"

static const char neighbors[] =
    "duration: 5min\n"
    "platform: {hosts: 4, latency: 5ms, bandwidth: 1Gbps}\n"
    "events:\n"
    "  window: 10s\n"
    "  spacing: 20s\n"
    "  services:\n"
    "    - {name: a1, provides: a}\n"
    "    - {name: a2, provides: a, latency: 100ms}\n"
    "    - {name: b1, provides: b, frequency: 0.2Hz}\n"
    "    - {name: c1, provides: c}\n"
    "  requests:\n"
    "    - {name: bob, pattern: 'seq(a, b)', publish: true, constraints: {accuracy: 0.9}}\n"
    "    - {name: alice, pattern: 'seq(a, b, c)', weights: {bandwidth: 1}}\n";

static void assert_lossless(struct execution run) {
    assert_near(read_metric(run, "events.completeness"), 1, 0);
    assert_near(read_metric(run, "events.duplicates"), 0, 0);
}

TEST(published_request_is_reused) {
    const struct execution run = run_scenario(neighbors);
    const struct execution separate =
        run_scenario(neighbors, "--set", "events.requests.bob.publish=false");
    assert_string_equal(read_table_column(run, "plans.csv", "services").texts[1], "bob c1");
    assert_lossless(run);
    assert_near(read_metric(run, "events.accuracy"), 1, 0);
    assert_near(read_metric(run, "events.detected"), read_metric(separate, "events.detected"), 5);
    /* Alice gets Bob's 0.2 results a second instead of 1.2 events, for 280 of 580 s. */
    assert_near(read_metric(separate, "events.bandwidth") - read_metric(run, "events.bandwidth"),
                280 / 580.0, 0.01);
    assert_refused("already has this name", neighbors, "--set", "events.requests.bob.name=a1");
}

TEST(published_request_adapts_without_its_users) {
    write_test_file("trace.csv", "time,service,accuracy\n100,a1,0.5\n");
    const struct execution run = run_scenario(neighbors, "--set", "events.drift=trace.csv");
    const double *adaptations = read_table_column(run, "requests.csv", "adaptations").values;
    assert_true(adaptations[0] == 1 && adaptations[1] == 0);
    assert_lossless(run);
    assert_near(read_metric(run, "events.accuracy"), 1, 0.01);
    assert_near(read_table_column(run, "requests.csv", "estimated_accuracy").values[1], 1, 1e-3);
}

TEST(users_expect_the_rate_of_a_published_request) {
    write_test_file("trace.csv", "time,service,security\n100,a1,1\n");
    const struct execution runs = run_scenario(
        neighbors, "--set", "events.drift=trace.csv", "--set", "events.services.a2.frequency=0.3Hz",
        "--set", "events.requests.bob.constraints={security: 2}", "--set",
        "events.requests.bob.weights={latency: 1}", "--set",
        "events.requests.bob.pattern=and(a, b)", "--sweep",
        "events.requests.alice.pattern=['and(a, b, c)', bob]");
    for (size_t i = 0; i < 2; i++) {
        assert_near(read_runs_column(runs, "events.adaptations").values[i], 1, 0);
        assert_near(read_runs_column(runs, "events.completeness").values[i], 1, 0);
        assert_near(read_runs_column(runs, "events.accuracy").values[i], 1, 0.01);
    }
}

static const char adaptive_service[] =
    "duration: 5min\n"
    "platform: {hosts: 4, latency: 5ms, bandwidth: 1Gbps}\n"
    "events:\n"
    "  window: 10s\n"
    "  drift: trace.csv\n"
    "  services:\n"
    "    - {name: a1, provides: a}\n"
    "    - {name: a2, provides: a, accuracy: 0.9999}\n"
    "    - {name: b1, provides: b, frequency: 0.2Hz}\n"
    "    - {name: bob, pattern: 'seq(a, b)', constraints: {accuracy: 0.9}}\n"
    "    - {name: outer, pattern: 'and(bob, b1)'}\n"
    "  requests: [{name: alice, pattern: bob}]\n";

TEST(complex_service_adapts_within_its_constraints) {
    write_test_file("trace.csv", "time,service,accuracy\n100,a1,0\n");
    const struct execution runs =
        run_scenario(adaptive_service, "--sweep", "events.requests.alice.pattern=bob,outer");
    for (size_t i = 0; i < 2; i++) {
        assert_near(read_runs_column(runs, "events.service_adaptations").values[i], 1, 0);
        assert_near(read_runs_column(runs, "events.completeness").values[i], 1, 0);
    }
    const struct execution run = run_scenario(adaptive_service);
    assert_lossless(run);
    assert_near(read_metric(run, "events.adaptations"), 0, 0);
    assert_near(read_metric(run, "events.accuracy"), 1, 0.02);
    assert_near(read_metric(run, "events.bandwidth"), 0.2, 0.01);
    assert_near(read_metric(run, "events.active_requests"), 1, 1e-3);
    const struct execution fixed =
        run_scenario(adaptive_service, "--set", "events.adaptation=none");
    assert_near(read_metric(fixed, "events.accuracy"), 1 / 3.0, 0.02);
}

TEST(complex_service_adapts_under_message_loss) {
    write_test_file("trace.csv", "time,service,availability\n100,a1,0\n");
    const struct execution run = run_scenario(adaptive_service, "--set", "network.loss=0.02");
    assert_true(read_metric(run, "events.service_adaptations") >= 1);
    assert_true(read_metric(run, "events.completeness") > 0.8);
}

TEST(invalid_service_constraints_are_refused) {
    write_test_file("trace.csv", "time,service,accuracy\n100,a1,0\n");
    assert_refused("cannot be stated", adaptive_service, "--set", "events.services.bob.latency=1s");
    assert_refused("needs a complex service", adaptive_service, "--set",
                   "events.services.a1.constraints={accuracy: 0.5}");
}

TEST(request_that_is_not_running_is_not_reused) {
    const struct execution run =
        run_scenario(neighbors, "--set", "events.requests.bob.constraints={latency: 1ms}", "--set",
                     "events.services.b1.latency=2ms");
    assert_near(read_metric(run, "events.deployed"), 0.5, 0);
    assert_near(read_table_column(run, "requests.csv", "completeness").values[1], 1, 0);
}

TEST(users_adapt_when_a_published_request_ends) {
    const struct execution run = run_scenario(
        neighbors, "--set",
        "events.requests=[{name: bob, pattern: 'seq(a, b)', until: 100s, publish: true},"
        "{name: alice, pattern: bob}]");
    assert_near(read_table_column(run, "requests.csv", "satisfied").values[1], 90.1 / 280, 1e-3);
    assert_string_equal(read_table_column(run, "notifications.csv", "service").texts[0], "bob");
}

TEST(client_is_notified_once_per_failure) {
    write_test_file("trace.csv", "time,service,availability\n50,b1,0\n60,a1,0\n70,b1,1\n90,b1,0\n");
    const struct execution run = run_scenario(neighbors, "--set", "events.drift=trace.csv", "--set",
                                              "events.requests=[{name: r, pattern: 'and(b, a)'}]");
    const struct column times = read_table_column(run, "notifications.csv", "time");
    assert_near(read_metric(run, "events.failure_notifications"), 2, 0);
    assert_near(times.values[0], 50, 0.1);
    assert_near(times.values[1], 90, 0.1);
    assert_string_equal(read_table_column(run, "notifications.csv", "service").texts[1], "b1");
}

/* The accuracy must be 0.8. First a2 replaces a1. Then only `ab` reaches it, and finally only a
 * plan with the costlier c2. */
TEST(repair_stages_are_counted) {
    const char *requests =
        "events.requests=[{name: r, pattern: 'and(a, b, c)', weights: {price: 1},"
        "constraints: {accuracy: 0.8, security: 2}}]";
    write_test_file("trace.csv", "time,service,accuracy\n50,a1,0.1\n100,a2,0.1\n150,b1,0.85\n");
    const char *services =
        "events.services=[{name: a1, provides: a}, {name: a2, provides: a, price: 1},"
        "{name: a3, provides: a, security: 1}, {name: b1, provides: b},"
        "{name: c1, provides: c, accuracy: 0.9}, {name: c2, provides: c, price: 9},"
        "{name: ab, pattern: 'and(a3, b1)', price: 5, security: 5}]";
    const struct execution run = run_scenario(neighbors, "--set", "events.drift=trace.csv", "--set",
                                              services, "--set", requests);
    assert_near(read_metric(run, "events.adaptations"), 3, 0);
    assert_near(read_metric(run, "events.repaired_local"), 1 / 3.0, 1e-9);
    assert_near(read_metric(run, "events.repaired_parent"), 1 / 3.0, 1e-9);
    assert_near(read_metric(run, "events.repaired_global"), 1 / 3.0, 1e-9);
}

static const char one_server[] = "duration: 1000s\nplatform: {hosts: 1, speed: 100Mf}\n"
                                 "events:\n"
                                 "  timing: irregular\n"
                                 "  services: [{name: a1, provides: a, frequency: 5Hz}]\n"
                                 "  requests: [{name: r, pattern: a, copies: 4}]\n"
                                 "  engine: {instances: 4, memory: 100MB, query_memory: 0B}\n";

/* Each engine pauses its host for 0.5 s in 5 s, which delays an event by 0.5 * 0.1 / 2 s on average
 * if the pauses do not meet. */
TEST(engines_cost_memory_and_cpu) {
    const struct execution runs = run_scenario(one_server, "--set", "events.cpu.memory=0.1f",
                                               "--sweep", "events.scheduler=equal,elastic");
    const double *memory = read_runs_column(runs, "events.engine_memory").values;
    const double *latency = read_runs_column(runs, "events.latency").values;
    assert_near(memory[0], 400e6, 1e4);
    assert_near(memory[1], 100e6, 1e4);
    assert_near(latency[1], 0.01 + 0.025, 0.005);
    assert_true(latency[0] > 0.01 + 4 * 0.022);
}

TEST(first_results_wait_for_engine_startup) {
    const struct execution run = run_scenario(one_server, "--set", "events.cpu.startup=200Mf",
                                              "--set", "events.scheduler=elastic", "--set",
                                              "events.results=true", "--set", "duration=5s");
    assert_near(read_table_column(run, "results.csv", "time").values[0], 2, 0.01);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(published_request_is_reused),
        cmocka_unit_test(published_request_adapts_without_its_users),
        cmocka_unit_test(users_expect_the_rate_of_a_published_request),
        cmocka_unit_test(complex_service_adapts_within_its_constraints),
        cmocka_unit_test(complex_service_adapts_under_message_loss),
        cmocka_unit_test(invalid_service_constraints_are_refused),
        cmocka_unit_test(request_that_is_not_running_is_not_reused),
        cmocka_unit_test(users_adapt_when_a_published_request_ends),
        cmocka_unit_test(client_is_notified_once_per_failure),
        cmocka_unit_test(repair_stages_are_counted),
        cmocka_unit_test(engines_cost_memory_and_cpu),
        cmocka_unit_test(first_results_wait_for_engine_startup),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
