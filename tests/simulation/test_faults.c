/* The conformance suite for faults, the trace and invariants. */
#include "simulation/probe.h"

static struct execution run_with_faults(const char *network, const char *faults,
                                        const char *script) {
    const struct execution results =
        run_punctually(PROBE STAR "duration: 9s\n", "--set", network, "--set", faults, "--set",
                       script, "--trace", "all");
    assert_counts_add_up(results);
    return results;
}

#define CRASH(at, host, length)                                                                    \
    "faults.events=[{at: " at ", crash: {hosts: [" host "]}, for: " length "}]"

TEST(a_host_that_crashes_at_time_zero_starts_later) {
    FOR_ALL_BACKENDS(network) {
        const struct execution results = run_with_faults(network, CRASH("0s", "host-1", "2s"),
                                                         "probe.script=[{to: 1}, {at: 3s, to: 1}]");
        assert_times(results, "start", 1, 2);
        assert_times(results, "receive", 1, select_expected(network, 3.012, 3.011));
        assert_int_equal(read_events(results, "recover", 1, "time").count, 0);
        assert_contains(read_log(results), "drop ping from probe.node[0]: receiver down");
    }
}

TEST(a_transfer_is_lost_when_its_sender_crashes) {
    FOR_EACH_BACKEND(network) {
        const struct execution results = run_with_faults(network, CRASH("1s", "0", "0.1s"),
                                                         "probe.script=[{to: 1, bytes: 2000000}]");
        assert_near(read_metric(results, "network.dropped"), 1, 0);
        assert_contains(read_log(results), "sender crashed");
    }
}

TEST(timers_wait_and_a_computation_starts_again) {
    FOR_ALL_BACKENDS(network) {
        const struct execution results = run_with_faults(
            network, CRASH("1s", "0", "0.5s"),
            "probe={energy: true, script: [{flops: 2Gf, count: 2}, {at: 1.2s}, {at: 2s}]}");
        assert_times(results, "recover", 0, 1.5);
        assert_times(results, "step", 0, 0, 1.5, 2);
        assert_times(results, "computed", 0, 3.5, 5.5);
        assert_near(read_metric(results, "probe.computation"), 5 * 5, 1e-6);
    }
}

TEST(a_fresh_restart_discards_state_timers_and_computations) {
    FOR_ALL_BACKENDS(network) {
        const struct execution results = run_with_faults(
            network,
            "faults={restart: fresh, events: [{at: 1s, crash: {hosts: 0}}, {at: 2s, recover: 1}]}",
            "probe.script=[{flops: 3Gf}, {at: 1.5s}, {at: 4s}, {node: 1, to: 0}, {node: 1, at: 3s, "
            "to: 0}]");
        assert_times(results, "start", 0, 0, 2);
        assert_times(results, "step", 0, 0, 4);
        assert_int_equal(read_events(results, "computed", 0, "time").count, 0);
        assert_near(read_events(results, "receive", 0, "received").values[1], 1, 0);
    }
}

TEST(a_partition_separates_and_heals) {
    FOR_ALL_BACKENDS(network) {
        const struct execution results =
            run_with_faults(network, "faults.events=[{at: 1s, partition: [0.5, 0.5], for: 2s}]",
                            "probe.script=[{at: 2s, to: 1}, {at: 2s, to: 2}, {at: 2s, to: 3},"
                            "{at: 4s, to: 1}, {at: 4s, to: 2}, {at: 4s, to: 3}]");
        assert_near(read_metric(results, "network.dropped"), 2, 0);
        assert_near(read_metric(results, "network.delivered"), 4, 0);
        assert_contains(read_log(results), ": partition");
    }
}

TEST(loss_and_jitter_have_their_stated_size) {
    FOR_ALL_BACKENDS(network) {
        const struct execution results =
            run_punctually(PROBE STAR "duration: 9s\nnetwork: {loss: 0.2, jitter: 2s}\n"
                                      "probe: {script: [{to: 1, count: 1000, bytes: 36}]}",
                           "--set", network);
        const struct column times = read_events(results, "receive", 1, "time");
        double sum = 0;
        for (size_t i = 0; i < times.count; i++) {
            sum += times.values[i];
        }
        assert_near((double)times.count, 800, 45);
        assert_near(sum / (double)times.count, 1.04, 0.08 + read_max_transit(results));
        assert_counts_add_up(results);
    }
}

TEST(churn_keeps_the_expected_fraction_up) {
    const char *const *distributions =
        ARGV("1s", "{exponential: 1s}", "{uniform: [0s, 2s]}",
             "{weibull: {scale: 0.5s, shape: 0.5}}", "{pareto: {scale: 0.75s, shape: 4}}",
             "{lognormal: {scale: 0.6065s, shape: 1}}", "{gamma: {scale: 0.5s, shape: 2}}");
    for (; *distributions != NULL; distributions++) {
        const struct execution results =
            run_scenario(ebb_format(get_test_arena(),
                                    PROBE "duration: 40s\nplatform: {hosts: 1000}\nprobe: {}\n"
                                          "faults: {churn: {up: {exponential: 3s}, down: %s}}",
                                    *distributions));
        assert_near(read_metric(results, "probe.up"), 750, 50);
    }
}

TEST(churn_follows_a_trace) {
    write_test_file("churn.csv", "Time;Host;State\n1,5;host-2;down\n\n2,5;2;UP\n");
    FOR_ALL_BACKENDS(network) {
        assert_times(run_with_faults(network, "faults.churn.trace=churn.csv", "probe={}"),
                     "recover", 2, 2.5);
    }
    write_test_file("bad.csv", "time,host,state\n1,host-9,down\n");
    assert_refused("no host 'host-9'", PROBE STAR "faults: {churn: {trace: bad.csv}}\nprobe: {}");
}

TEST(a_host_runs_on_its_own_clock) {
    FOR_ALL_BACKENDS(network) {
        const struct execution results = run_with_faults(
            network, "faults={clock_skew: 0.2, start_lag: 1s}", "probe.script=[{at: 5s}]");
        assert_times(results, "start", 0, 1);
        assert_near(read_events(results, "step", 0, "clock").values[0], 5, 1e-8);
        const double elapsed = read_events(results, "step", 0, "time").values[0] - 1;
        assert_true(fabs(elapsed - 5) > 1e-3 && elapsed > 5 / 1.2 && elapsed < 5 / 0.8);
    }
}

TEST(counts_add_up_under_combined_faults) {
    FOR_ALL_BACKENDS(network) {
        const struct execution results = run_punctually(
            PROBE
            "duration: 3s\nplatform: {hosts: 20, bandwidth: 1Mbps}\nprobe: {random_period: 50ms}\n"
            "network: {loss: 0.1, jitter: 1ms}\nfaults:\n"
            "  churn: {up: {exponential: 0.3s}, down: {exponential: 20ms}}\n"
            "  events: [{at: 0s, crash: 0.5, for: 1s}, {at: 1s, partition: 0.5, for: 1s}]\n",
            "--set", network);
        assert_true(read_metric(results, "network.dropped") > 100);
        assert_counts_add_up(results);
    }
}

TEST(the_trace_is_filtered_and_the_log_is_stamped) {
    const char *scenario = PROBE STAR "duration: 9s\nprobe: {script: [{to: 1}, {at: 2s, to: 1},\n"
                                      "  {at: 2s, node: 2, to: 3}, {at: 3s, node: 3}]}";
    assert_string_equal(read_log(run_scenario(scenario, "--trace", "node=1,time=1s..")),
                        "2.000000000 probe.node[0] send ping to probe.node[1], 1000 bytes\n"
                        "2.012000000 probe.node[1] deliver ping from probe.node[0]\n"
                        "3.000000000 probe.node[3] hello at 3\n");
    const struct execution refused =
        ebbsim("run", write_test_file("trace.yaml", scenario), "--trace", "model=prob");
    assert_int_equal(refused.status, 2);
    assert_contains(refused.err, "did you mean 'probe'");
}

TEST(a_violated_invariant_or_a_bad_address_fails_the_run) {
    const char *path = write_test_file("broken.yaml", PROBE STAR
                                       "duration: 9s\ninvariants: 1s\n"
                                       "probe: {max_received: 0, script: [{at: 2s, to: 1}]}");
    struct execution results = ebbsim("run", path, "--no-plots");
    assert_int_equal(results.status, 1);
    assert_contains(results.err, "violated at 3 s: node 1 has exceeded max_received");
    results = ebbsim("run", path, "--no-plots", "--set", "probe.script=[{to: 4}]");
    assert_int_equal(results.status, 1);
    assert_contains(results.err, "where there is no node");
}

TEST(bad_faults_are_refused) {
    assert_refused("exactly one of crash", PROBE STAR "faults: {events: [{at: 1s}]}\nprobe: {}");
    assert_refused("add up to at most 1",
                   PROBE STAR "faults: {events: [{at: 1s, partition: [0.6, 0.6]}]}\nprobe: {}");
    assert_refused("both up and down", PROBE STAR "faults: {churn: {up: 1s}}\nprobe: {}");
}

TEST(a_run_without_a_duration_waits_only_for_hosts_that_can_come_up) {
    static const struct {
        const char *faults;
        double delivered;
    } cases[] = {
        {"faults={start_lag: 1s}", 1},
        {"faults={restart: fresh, events: [{at: 1s, crash: 1, for: 3s}]}", 1},
        {"faults={events: [{at: 1s, crash: 1}, {at: 3s, crash: 1}, {at: 5s, recover: 1}]}", 1},
        {"faults={events: [{at: 1s, crash: 1}], churn: {up: 1s, down: 1s}}", 0},
        {"faults={churn: {trace: trace.csv}}", 0},
    };
    write_test_file("trace.csv", "time,host,state\n1,0,down\n");
    FOR_ALL_BACKENDS(network) {
        for (size_t i = 0; i < EBB_COUNT(cases); i++) {
            const struct execution results = run_punctually(
                PROBE STAR "invariants: 1s\nprobe: {ends: true, script: [{at: 9s, to: 1}]}",
                "--set", network, "--set", cases[i].faults);
            assert_near(read_metric(results, "network.delivered"), cases[i].delivered, 0);
            assert_true(read_metric(results, "probe.end") < 11);
        }
    }
}

TEST(a_crash_empties_the_queue_of_the_sender) {
    FOR_EACH_BACKEND(network) {
        const struct execution results = run_with_faults(
            network, CRASH("0.5s", "0", "1s"),
            "probe.script=[{to: 1, count: 8, bytes: 1e6}, {at: 2s, to: 1, bytes: 1e6},"
            "{at: 4s, node: 2, to: 1, bytes: 1e6}]");
        assert_times(results, "receive", 1, select_expected(network, 3.0115, 3.01),
                     select_expected(network, 5.0115, 5.01));
        assert_near(read_metric(results, "network.dropped"), 8, 0);
    }
}

TEST(hosts_crash_at_the_instants_when_transfers_and_computations_end) {
    FOR_ALL_BACKENDS(network) {
        assert_counts_add_up(run_punctually(
            PROBE
            "duration: 2s\nplatform: {hosts: 8, speed: 10Mf, latency: 5ms, bandwidth: 1e9Gbps}\n"
            "faults: {restart: fresh, churn: {up: 20ms, down: 10ms}}\n"
            "probe: {random_period: 10ms, energy: true}",
            "--set", network));
    }
}

#define TREE                                                                                       \
    "duration: 9s\nplatform:\n  latency: 5ms\n  bandwidth: 8Mbps\n"                                \
    "  tiers: [{name: cloud, hosts: 1}, {name: gateway, hosts: 2}, {name: sensor, hosts: 4}]\n"

/* Sensor 0 sends to a sensor of its own gateway, to one of another gateway and to the cloud, during
 * the fault and after it. */
static struct execution run_on_tree(const char *network, const char *fault) {
    const struct execution results = run_punctually(
        PROBE TREE
        "probe: {script: [{at: 2s, node: 3, to: 4}, {at: 2s, node: 3, to: 5}, {at: 2s, node: 3, "
        "to: 0},\n"
        "  {at: 5s, node: 3, to: 4}, {at: 5s, node: 3, to: 5}, {at: 5s, node: 3, to: 0}]}",
        "--set", network, "--set",
        ebb_format(get_test_arena(), "faults.events=[{at: 1s, for: 2s, %s}]", fault), "--trace",
        "event=drop");
    assert_counts_add_up(results);
    return results;
}

TEST(a_host_that_is_down_forwards_nothing) {
    FOR_ALL_BACKENDS(network) {
        assert_near(read_metric(run_on_tree(network, "crash: {hosts: ['gate*-0']}"),
                                "network.dropped.host"),
                    3, 0);
        const struct execution results = run_on_tree(network, "crash: {hosts: [cloud-0]}");
        assert_near(read_metric(results, "network.dropped.host"), 2, 0);
        assert_contains(read_log(results), "forwarder down at link gateway-0");
    }
}

TEST(a_cut_link_carries_nothing) {
    FOR_ALL_BACKENDS(network) {
        assert_near(read_metric(run_on_tree(network, "cut: {uplinks: [gateway-0]}"),
                                "network.dropped.route"),
                    2, 0);
        assert_near(read_metric(run_on_tree(network, "cut: {links: ['gateway-1']}"),
                                "network.dropped.route"),
                    1, 0);
    }
    assert_refused("did you mean 'gateway-0'",
                   PROBE TREE "faults: {events: [{at: 1s, cut: {links: [gatway-0]}}]}\nprobe: {}");
}

TEST(a_short_cut_drops_what_is_queued_at_the_link) {
    FOR_EACH_BACKEND(network) {
        const struct execution results =
            run_with_faults(network, "faults.events=[{at: 1s, cut: {uplinks: [0]}, for: 1ms}]",
                            "probe.script=[{to: 1, count: 4, bytes: 1.1e6}, {at: 2s, to: 1}]");
        assert_near(read_metric(results, "network.dropped.route"), 4, 0);
        assert_times(results, "receive", 1, select_expected(network, 2.012, 2.011));
    }
}

TEST(loss_draws_do_not_depend_on_other_hosts_or_models) {
    const char *scenario = PROBE "duration: 1s\nplatform: {hosts: 6}\nnetwork: {loss: 0.5}\n"
                                 "probe: {script: [{to: 1, count: 64}]}\n";
    const struct column expected = read_events(run_scenario(scenario), "receive", 1, "received");
    const struct execution results = run_scenario(scenario, "--set", "platform.hosts=7", "--set",
                                                  "sampling={view: 4, swap: 1, heal: 1}");
    assert_in_range(expected.count, 16, 48);
    assert_int_equal(read_events(results, "receive", 1, "received").count, expected.count);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_host_that_crashes_at_time_zero_starts_later),
        cmocka_unit_test(a_transfer_is_lost_when_its_sender_crashes),
        cmocka_unit_test(timers_wait_and_a_computation_starts_again),
        cmocka_unit_test(a_fresh_restart_discards_state_timers_and_computations),
        cmocka_unit_test(a_partition_separates_and_heals),
        cmocka_unit_test(loss_and_jitter_have_their_stated_size),
        cmocka_unit_test(churn_keeps_the_expected_fraction_up),
        cmocka_unit_test(churn_follows_a_trace),
        cmocka_unit_test(a_host_runs_on_its_own_clock),
        cmocka_unit_test(counts_add_up_under_combined_faults),
        cmocka_unit_test(the_trace_is_filtered_and_the_log_is_stamped),
        cmocka_unit_test(a_violated_invariant_or_a_bad_address_fails_the_run),
        cmocka_unit_test(bad_faults_are_refused),
        cmocka_unit_test(a_run_without_a_duration_waits_only_for_hosts_that_can_come_up),
        cmocka_unit_test(a_crash_empties_the_queue_of_the_sender),
        cmocka_unit_test(hosts_crash_at_the_instants_when_transfers_and_computations_end),
        cmocka_unit_test(a_host_that_is_down_forwards_nothing),
        cmocka_unit_test(a_cut_link_carries_nothing),
        cmocka_unit_test(a_short_cut_drops_what_is_queued_at_the_link),
        cmocka_unit_test(loss_draws_do_not_depend_on_other_hosts_or_models),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
