/* The conformance suite: every back end against analytical results. test_faults.c continues it.
 * `live` is exempt from what depends on the bandwidth, which it does not emulate. */
#include "simulation/probe.h"

#define TIERS                                                                                      \
    "platform:\n  tiers:\n"                                                                        \
    "    - {name: cloud, hosts: 2, latency: 1ms, bandwidth: 80Mbps}\n"                             \
    "    - {name: gateway, hosts: 70, latency: 20ms, bandwidth: 16Mbps}\n"                         \
    "    - {name: sensor, hosts: 2800, speed: 1Mf, latency: 3ms, bandwidth: 8Mbps}\n"

TEST(a_message_takes_latency_plus_size_over_bandwidth) {
    FOR_ALL_BACKENDS(network) {
        const struct execution results =
            run_punctually(PROBE STAR "duration: 2s\nprobe: {script: [{to: 1}, {at: 1s, to: 0},\n"
                                      "  {at: 1s, to: 2, bytes: 500000}, {at: 1999ms, to: 3}]}",
                           "--set", network);
        assert_times(results, "receive", -1, select_expected(network, 0.012, 0.011), 1,
                     is_live(network) ? 1.01 : select_expected(network, 1.5115, 1.51));
        assert_near(read_metric(results, "network.bytes"), 503000, 0);
        assert_near(read_metric(results, "network.in_flight"), 1, 0);
        assert_near(read_metric(results, "network.delay"),
                    (is_live(network) ? 0.02 + 2 * read_metric(results, "live.transit")
                                      : select_expected(network, 0.5235, 0.521)) /
                        3,
                    is_live(network) ? read_max_transit(results) : 1e-8);
        assert_counts_add_up(results);
    }
}

TEST(a_delayed_message_arrives_later_by_its_delay) {
    FOR_ALL_BACKENDS(network) {
        const struct execution results = run_punctually(
            PROBE STAR "duration: 9s\nprobe:\n  script:\n"
                       "  - {to: 1, delay: 0.5}\n"
                       "  - {at: 0.1s, to: 1}\n" /* overtakes the first */
                       "  - {at: 1s, to: 0, delay: 0.25}\n"
                       "  - {at: 2s, to: 2, delay: 1, bytes: 3000}\n" /* two packets */
                       "  - {at: 4s, to: 3, delay: 1e30}\n",
            "--set", network);
        assert_times(results, "receive", -1, select_expected(network, 0.112, 0.111),
                     select_expected(network, 0.512, 0.511), 1.25,
                     select_expected(network, 3.0145, 3.013));
        assert_near(read_metric(results, "network.in_flight"), 1, 0);
        assert_counts_add_up(results);
    }
    const struct execution rejected =
        ebbsim("run", write_test_file("negative.yaml", PROBE STAR
                                      "duration: 1s\nprobe: {script: [{to: 1, delay: -1}]}"));
    assert_contains(rejected.err, "ebb_send_delayed: delay is -1 s");
}

TEST(routes_in_tiers_go_through_the_common_parent) {
    FOR_ALL_BACKENDS(network) {
        const struct execution results = run_punctually(
            PROBE TIERS "duration: 9s\nprobe:\n  script:\n"
                        "  - {at: 0s, node: 72, to: 2}\n"    /* to its gateway */
                        "  - {at: 1s, node: 72, to: 111}\n"  /* to a sibling */
                        "  - {at: 2s, node: 72, to: 112}\n"  /* under the next gateway */
                        "  - {at: 3s, node: 72, to: 2871}\n" /* under the other cloud */
                        "  - {at: 4s, node: 0, to: 36}\n"
                        "  - {at: 5s, node: 0, to: 37}\n"
                        "  - {at: 6s, node: 0, to: 1}\n",
            "--set", network);
        if (strstr(network, "express") != NULL) {
            assert_times(results, "receive", -1, 0.004, 1.008, 2.049, 3.0512, 4.0205, 5.0227,
                         6.0022);
        } else {
            assert_times(results, "receive", -1, 0.004, 1.007, 2.047, 3.049, 4.0205, 5.0225,
                         6.0021);
        }
    }
}

static double get_last_arrival(const char *script, const char *network) {
    const struct column times =
        read_events(run_scenario(PROBE STAR "duration: 9s\n", "--set", script, "--set", network),
                    "receive", -1, "time");
    require_that(times.count == 300, "%zu messages arrived", times.count);
    return times.values[times.count - 1];
}

TEST(a_saturated_link_transmits_at_its_bandwidth) {
    FOR_EACH_BACKEND(network) {
        assert_near(
            get_last_arrival("probe.script=[{to: 1, count: 150}, {to: 2, count: 150}]", network),
            select_expected(network, 0.311, 0.31), 1e-5);
        assert_near(get_last_arrival("probe.script=[{node: 1, to: 0, count: 100},"
                                     "{node: 2, to: 0, count: 100}, {node: 3, to: 0, count: 100}]",
                                     network),
                    select_expected(network, 0.311, 0.31), 1e-5);
        /* The two directions of a link do not share bandwidth. */
        assert_near(
            get_last_arrival("probe.script=[{to: 1, count: 150}, {node: 1, to: 0, count: 150}]",
                             network),
            select_expected(network, 0.161, 0.16), 1e-5);
    }
}

TEST(messages_share_a_link_in_the_middle_of_their_routes) {
    FOR_ALL_BACKENDS(network) {
        const struct execution results = run_punctually(
            PROBE TIERS
            "duration: 9s\nprobe:\n  script:\n  - {node: 72, to: 0, bytes: 1000000}\n"
            "  - {node: 73, to: 0, bytes: 1000000}\n  - {node: 74, to: 0, bytes: 1000000}\n",
            "--set", network);
        const struct column times = read_events(results, "receive", 0, "time");
        assert_int_equal(times.count, 3);
        assert_near(times.values[2],
                    is_live(network) ? 0.023 : select_expected(network, 1.5245, 1.523),
                    1e-6 + read_max_transit(results));
        assert_near(read_metric(results, "network.max_utilization"), 1.5 / 9, 1e-6);
    }
}

TEST(a_route_may_have_no_latency) {
    FOR_ALL_BACKENDS(network) {
        assert_times(run_punctually(PROBE STAR "duration: 1s\nprobe: {script: [{to: 1}]}", "--set",
                                    network, "--set", "platform.latency=0s"),
                     "receive", 1, select_expected(network, 0.002, 0.001));
    }
}

TEST(computations_run_in_order_and_use_energy) {
    FOR_ALL_BACKENDS(network) {
        const struct execution results = run_punctually(
            PROBE STAR "duration: 9s\nprobe: {energy: true, script: [{flops: 500Mf, count: 2},\n"
                       "  {at: 5s, flops: 0f}, {node: 1, to: 2, bytes: 2000000}]}",
            "--set", network);
        assert_times(results, "computed", 0, 0.5, 1, 5);
        assert_near(read_metric(results, "probe.computation"), 5, 1e-6);
        assert_near(read_metric(results, "probe.transmission"), 4, 1e-9);
    }
}

TEST(a_run_without_a_duration_ends_with_its_workload) {
    FOR_ALL_BACKENDS(network) {
        const char *scenario =
            PROBE STAR "faults: {churn: {up: 1h, down: 1s}}\n"
                       "probe: {ends: true, script: [{at: 3s, to: 1}, {at: 9s}]}";
        /* The end of a live run waits for reports, which are 5 ms of real time apart. */
        const double tolerance = is_live(network) ? 3 : 0.01;
        const struct execution results = run_punctually(scenario, "--set", network);
        assert_near(read_metric(results, "probe.end"), 3.011, tolerance);
        assert_counts_add_up(results);
        /* It also ends if no event is pending. */
        assert_near(
            read_metric(run_punctually(scenario, "--set", network, "--set", "network.loss=1"),
                        "probe.end"),
            9, tolerance);
    }
    assert_refused("needs a duration", PROBE STAR "probe: {}");
}

TEST(simultaneous_events_are_not_ordered_by_node) {
    const struct column senders = read_events(
        run_scenario(PROBE "duration: 1s\nplatform: {hosts: 400}\nprobe: {}"), "start", -1, "node");
    double sum = 0;
    for (size_t i = 0; i < 100; i++) {
        sum += senders.values[i];
    }
    assert_near(sum / 100, 200, 40);
}

TEST(bad_platforms_are_refused) {
    assert_refused("exactly one of", PROBE "platform: {latency: 1ms}\nprobe: {}");
    assert_refused("needs a platform", PROBE "probe: {}");
    assert_refused("two tiers are named", PROBE
                   "platform: {tiers: [{name: a, hosts: 1}, {name: a, hosts: 1}]}\nprobe: {}");
}

TEST(timers_keep_firing_after_the_clock_loses_nanosecond_precision) {
    FOR_EACH_BACKEND(network) {
        const struct execution results =
            run_scenario(PROBE STAR "duration: 1e8s\nprobe: {script: [{at: 9e7s, flops: 1f, count: "
                                    "3}, {at: 9.5e7s, to: 1}]}",
                         "--set", network);
        assert_int_equal(read_events(results, "computed", 0, "time").count, 3);
        assert_near(read_metric(results, "network.delivered"), 1, 0);
    }
}

TEST(a_tier_loses_each_packet_independently) {
    FOR_ALL_BACKENDS(network) {
        const struct execution results =
            run_punctually(PROBE "duration: 9s\nplatform: {tiers: [{name: top, hosts: 1}, {name: "
                                 "leaf, hosts: 1, loss: 0.1}]}\n"
                                 "probe: {script: [{to: 1, count: 400, bytes: 4500}]}",
                           "--set", network);
        assert_near(read_metric(results, "network.dropped.loss"), 400 * (1 - pow(0.9, 3)), 30);
        assert_counts_add_up(results);
    }
}

TEST(tables_report_links_hosts_and_message_kinds) {
    FOR_ALL_BACKENDS(network) {
        const struct execution results = run_punctually(
            PROBE STAR
            "duration: 4s\nobserve: {links: 2s, hosts: true}\n"
            "probe: {script: [{to: 1, bytes: 1.5e6}, {at: 2s, node: 2, to: 1}, {flops: 1Gf}]}",
            "--set", network);
        assert_string_equal(read_table_column(results, "links.csv", "link").texts[0], "host-1");
        assert_string_equal(read_table_column(results, "links.csv", "from").texts[0], "hub");
        assert_near(read_table_column(results, "links.csv", "packets").values[0], 1001, 0);
        assert_near(read_table_column(results, "links.csv", "utilization").values[0], 1.501 / 4,
                    1e-9);
        const struct column series = read_table_column(results, "link_series.csv", "bytes");
        assert_int_equal(series.count, 4);
        assert_near(series.values[0] + series.values[3], 1.501e6, 0);
        assert_string_equal(read_test_file(get_run_path(results, 0, "traffic.csv")),
                            "model,kind,messages,bytes\nprobe,ping,2,1501000\n");
        assert_near(read_table_column(results, "hosts.csv", "received_bytes").values[1], 1.501e6,
                    0);
        assert_near(read_table_column(results, "hosts.csv", "cpu_time").values[0], 1, 1e-9);
        assert_near(read_table_column(results, "hosts.csv", "energy").values[0], 5 + 1.5, 1e-6);
    }
}

TEST(a_key_that_the_back_end_lacks_is_refused) {
    const char *message =
        assert_refused("network.buffer",
                       PROBE STAR "duration: 1s\nnetwork: {model: flow, buffer: 64kB}\nprobe: {}");
    assert_contains(message, "express does");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_takes_latency_plus_size_over_bandwidth),
        cmocka_unit_test(a_delayed_message_arrives_later_by_its_delay),
        cmocka_unit_test(routes_in_tiers_go_through_the_common_parent),
        cmocka_unit_test(a_saturated_link_transmits_at_its_bandwidth),
        cmocka_unit_test(messages_share_a_link_in_the_middle_of_their_routes),
        cmocka_unit_test(a_route_may_have_no_latency),
        cmocka_unit_test(computations_run_in_order_and_use_energy),
        cmocka_unit_test(a_run_without_a_duration_ends_with_its_workload),
        cmocka_unit_test(simultaneous_events_are_not_ordered_by_node),
        cmocka_unit_test(bad_platforms_are_refused),
        cmocka_unit_test(timers_keep_firing_after_the_clock_loses_nanosecond_precision),
        cmocka_unit_test(a_tier_loses_each_packet_independently),
        cmocka_unit_test(tables_report_links_hosts_and_message_kinds),
        cmocka_unit_test(a_key_that_the_back_end_lacks_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
