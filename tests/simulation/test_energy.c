/* Batteries against analytical lifetimes, and what a node can read about its host. */
#include "simulation/probe.h"

#define POWERED_STAR                                                                               \
    PROBE "duration: 1000s\nobserve: {hosts: true}\n"                                              \
          "platform: {hosts: 4, latency: 5ms, bandwidth: 8Mbps, speed: 1Gf, cpu_power: 5W,\n"      \
          "  link_power: 1W, idle_power: 0.2W, battery: 100J}\n"

static double read_host_value(struct execution results, size_t host, const char *column) {
    return read_table_column(results, "hosts.csv", column).values[host];
}

static void assert_lifetime(struct execution results, size_t host, double expected) {
    assert_near(read_host_value(results, host, "depletion_time"), expected, 1e-6);
    assert_near(read_host_value(results, host, "energy"), read_host_value(results, host, "battery"),
                1e-6);
    assert_near(read_host_value(results, host, "battery_remaining"), 0, 0);
}

TEST(idle_battery_lasts_capacity_over_power) {
    FOR_EACH_BACKEND(network) {
        const struct execution results = run_scenario(
            POWERED_STAR "probe: {script: [{at: 499.999s}, {at: 500.001s}]}", "--set", network);
        assert_lifetime(results, 3, 500);
        assert_times(results, "step", 0, 499.999);
        assert_near(read_metric(results, "platform.energy"), 400, 1e-6);
        assert_near(read_metric(results, "platform.depleted"), 4, 0);
        assert_near(read_metric(results, "platform.first_depletion"), 500, 1e-6);
        assert_near(read_metric(results, "probe.up"), 0, 0);
    }
}

TEST(computations_shorten_the_lifetime) {
    FOR_EACH_BACKEND(network) {
        const struct execution results =
            run_scenario(POWERED_STAR "probe: {script: [{node: 0, at: 1s, flops: 2Gf, count: 5},\n"
                                      "  {node: 1, at: 10s, flops: 1Gf, count: 100}]}",
                         "--set", network, "--set", "platform.cores=2");
        assert_lifetime(results, 0, (100 - 10 * 5) / 0.2);
        assert_lifetime(results, 1, 10 + (100 - 10 * 0.2) / (0.2 + 2 * 5));
        assert_int_equal(read_events(results, "computed", 1, "time").count, 2 * 9);
    }
}

TEST(transmissions_shorten_the_lifetimes_of_both_ends) {
    FOR_EACH_BACKEND(network) {
        const struct execution results = run_scenario(
            POWERED_STAR "probe: {script: [{node: 0, to: 1, at: 1s, bytes: 1e6, count: 10},\n"
                         "  {node: 2, to: 3, at: 450s, bytes: 2e7}]}",
            "--set", network);
        assert_lifetime(results, 0, (100 - 10) / 0.2);
        assert_lifetime(results, 1, (100 - 10) / 0.2);
        assert_lifetime(results, 2, 450 + 10 / 1.2);
        assert_near(read_metric(results, "network.dropped.host"), 1, 0);
        assert_counts_add_up(results);
    }
}

/* The work starts and the battery runs out within one window of express, which is 0.27 s or more.
 */
TEST(depletion_within_a_window_stops_callbacks_at_once) {
    FOR_EACH_BACKEND(network) {
        const struct execution results = run_scenario(
            POWERED_STAR "probe: {script: [{at: 10ms, flops: 1Gf}, {at: 11.9ms}, {at: 12.1ms}]}",
            "--set", network, "--set", "platform.latency=1s", "--set", "platform.idle_power=0W",
            "--set", "platform.battery=10mJ", "--trace", "event=host");
        assert_lifetime(results, 0, 0.012);
        assert_times(results, "step", 0, 0.010, 0.0119);
        assert_non_null(strstr(read_log(results), "0.012000000 host-0 host down"));
        assert_near(read_metric(results, "platform.depleted"), 1, 0);
    }
}

TEST(host_uses_nothing_while_down_and_never_recovers_from_depletion) {
    FOR_EACH_BACKEND(network) {
        const struct execution results = run_scenario(
            POWERED_STAR "probe:\nfaults: {events: [{at: 100s, crash: {hosts: [0]}, for: 50s},\n"
                         "  {at: 600s, crash: 1}, {at: 700s, recover: 1}]}",
            "--set", network);
        assert_lifetime(results, 0, 550);
        assert_lifetime(results, 1, 500);
        assert_times(results, "recover", -1, 150);
    }
}

TEST(tier_overrides_the_platform_and_a_depleted_gateway_forwards_nothing) {
    FOR_EACH_BACKEND(network) {
        const struct execution results = run_scenario(
            PROBE "duration: 100s\nobserve: {hosts: true}\n"
                  "platform: {idle_power: 2W, link_power: 0W, tiers: [{name: cloud, hosts: 1},\n"
                  "  {name: gateway, hosts: 1, battery: 0.01Wh},\n"
                  "  {name: phone, hosts: 200, idle_power: 1W, battery: {uniform: [50J, 150J]}}]}\n"
                  "probe: {script: [{node: 2, to: 0, at: 17s}, {node: 2, to: 0, at: 19s}]}",
            "--set", network);
        assert_near(read_host_value(results, 0, "idle_energy"), 200, 1e-9);
        assert_lifetime(results, 1, 18);
        assert_int_equal(read_events(results, "receive", 0, "time").count, 1);
        const struct column batteries = read_table_column(results, "hosts.csv", "battery");
        const struct column times = read_table_column(results, "hosts.csv", "depletion_time");
        double depleted_count = 1;
        for (size_t host = 2; host < batteries.count; host++) {
            const bool is_depleted = batteries.values[host] < 100;
            assert_true(is_depleted ? fabs(times.values[host] - batteries.values[host]) < 1e-6
                                    : isnan(times.values[host]));
            depleted_count += is_depleted;
        }
        assert_near(depleted_count, 101, 25);
        assert_near(read_metric(results, "platform.depleted"), depleted_count, 0);
    }
}

/* Under express, a link between two hosts runs in the process of neither. */
TEST(energy_of_a_link_in_another_process_is_counted) {
    write_platform_xml("",
                       "<zone id='z' routing='Full'><host id='a' speed='1Gf'/>"
                       "<host id='b' speed='1Gf'/><link id='l' bandwidth='1MBps' latency='4ms'/>"
                       "<route src='a' dst='b'><link_ctn id='l'/></route></zone>");
    FOR_EACH_BACKEND(network) {
        const struct execution results =
            run_scenario(PROBE "duration: 1000s\nobserve: {hosts: true}\n"
                               "platform: {file: platform.xml, idle_power: 0.2W, battery: 100J}\n"
                               "probe: {script: [{to: 1, at: 1s, bytes: 1e7}]}",
                         "--set", network);
        assert_lifetime(results, 0, 450);
        assert_lifetime(results, 1, 450);
    }
}

TEST(node_reads_its_battery_and_backlogs) {
    FOR_EACH_BACKEND(network) {
        const struct execution results =
            run_scenario(POWERED_STAR "probe: {script: [{at: 10s, flops: 1Gf, count: 6},\n"
                                      "  {at: 10s, to: 1, bytes: 2e6}, {at: 10.5s}, {at: 20s}]}",
                         "--set", network, "--set", "platform.cores=2");
        const double energy = 100 - 10.5 * 0.2 - 0.5 * (2 * 5 + 1);
        assert_near(read_events(results, "step", 0, "energy").values[2], energy, 1e-6);
        assert_near(read_events(results, "step", 0, "level").values[2], energy / 100, 1e-6);
        const struct column cpu = read_events(results, "step", 0, "cpu_backlog");
        const struct column uplink = read_events(results, "step", 0, "uplink_backlog");
        assert_near(cpu.values[1], 3, 1e-9);
        assert_near(cpu.values[2], 2.5, 1e-9);
        assert_near(uplink.values[2], select_expected(network, 1.5, 2), 1e-9);
        assert_near(cpu.values[3] + uplink.values[3], 0, 0);
    }
}

TEST(node_reads_its_position_along_a_trace) {
    write_test_file("site.csv", "latitude,longitude\n10.1,20\n");
    write_test_file("walk.csv", "time,host,latitude,longitude\n0,0,10,20\n100,0,10.01,20\n");
    const struct execution results = run_scenario(
        PROBE "duration: 100s\nprobe: {script: [{node: 0, at: 1s}, {node: 1, at: 25s}]}\n"
              "platform: {tiers: [{name: station, hosts: 1, positions: site.csv},\n"
              "  {name: phone, hosts: 1, mobility: {trace: walk.csv}}]}");
    assert_near(read_events(results, "step", 0, "latitude").values[0], 10.1, 1e-9);
    assert_near(read_events(results, "step", 1, "latitude").values[0], 10.0025, 1e-9);
}

/* Each phone sends for 10 s at its full rate, on a channel that runs in another process. */
TEST(transmissions_on_a_shared_channel_are_charged) {
    const struct execution results = run_scenario(
        PROBE "duration: 1000s\nobserve: {hosts: true}\n"
              "platform: {bandwidth: 8Mbps, tiers: [{name: station, hosts: 1},\n"
              "  {name: phone, hosts: 2, medium: shared, idle_power: 0.2W, battery: 100J}]}\n"
              "probe: {script: [{node: 1, to: 0, bytes: 1e7}, {node: 2, to: 0, bytes: 1e7}]}");
    assert_lifetime(results, 1, 450);
    assert_lifetime(results, 2, 450);
}

/* Host 2 waits 10 s for the channel, and then transmits at 1 W until its 15 J are used. */
TEST(battery_is_not_drained_while_packets_wait_for_a_channel) {
    static const char *const latencies[] = {"platform.latency=1ms", "platform.latency=0s"};
    for (size_t i = 0; i < EBB_COUNT(latencies); i++) {
        const struct execution results =
            run_scenario(PROBE "duration: 30s\nobserve: {hosts: true}\n"
                               "platform: {bandwidth: 8Mbps, tiers: [{name: station, hosts: 1},\n"
                               "  {name: phone, hosts: 2, medium: shared, battery: 15J}]}\n"
                               "probe: {script: [{node: 1, to: 0, bytes: 1e7},\n"
                               "  {at: 1s, node: 2, to: 0, bytes: 2e7}]}",
                         "--set", latencies[i]);
        assert_near(read_host_value(results, 2, "depletion_time"), 10 + 15, 0.003);
    }
}

TEST(node_switches_its_host_off) {
    FOR_EACH_BACKEND(network) {
        const struct execution results = run_scenario(
            POWERED_STAR
            "probe: {switches: true, script: [{at: 1s, off: 9s}, {at: 1.001s, off: 10s},\n"
            "  {at: 1.002s}, {node: 1, to: 0, at: 5s}, {node: 2, at: 3s, off: 1e6d}]}",
            "--set", network);
        assert_times(results, "step", 0, 1, 10, 20);
        assert_times(results, "recover", -1, 10, 20);
        assert_near(read_metric(results, "network.dropped.host"), 1, 0);
        assert_lifetime(results, 0, 519);
        assert_near(read_host_value(results, 2, "energy"), 0.6, 1e-9);
        assert_near(read_metric(results, "platform.depleted"), 3, 0);
    }
}

TEST(switching_off_needs_no_battery_but_a_declaration) {
    const char *scenario = PROBE STAR "duration: 9s\nprobe: {script: [{at: 1s, off: 2s}]}";
    const struct execution results = run_scenario(scenario, "--set", "probe.switches=true");
    assert_times(results, "recover", 0, 3);
    assert_near(read_events(results, "recover", 0, "level").values[0], 1, 0);
    const struct execution failure =
        ebbsim("run", write_test_file("undeclared.yaml", scenario), "--no-plots");
    assert_int_not_equal(failure.status, 0);
    assert_non_null(strstr(failure.err, "the role must set switches_host_off"));
}

TEST(invalid_battery_is_refused) {
    const char *scenario = PROBE STAR "duration: 1s\nprobe:";
    assert_refused("expected an energy such as 5kJ", scenario, "--set", "platform.battery=3000mAh");
    assert_refused("expected more than 0 J", scenario, "--set", "platform.battery=0J");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(idle_battery_lasts_capacity_over_power),
        cmocka_unit_test(computations_shorten_the_lifetime),
        cmocka_unit_test(transmissions_shorten_the_lifetimes_of_both_ends),
        cmocka_unit_test(depletion_within_a_window_stops_callbacks_at_once),
        cmocka_unit_test(host_uses_nothing_while_down_and_never_recovers_from_depletion),
        cmocka_unit_test(tier_overrides_the_platform_and_a_depleted_gateway_forwards_nothing),
        cmocka_unit_test(energy_of_a_link_in_another_process_is_counted),
        cmocka_unit_test(node_reads_its_battery_and_backlogs),
        cmocka_unit_test(node_reads_its_position_along_a_trace),
        cmocka_unit_test(transmissions_on_a_shared_channel_are_charged),
        cmocka_unit_test(battery_is_not_drained_while_packets_wait_for_a_channel),
        cmocka_unit_test(node_switches_its_host_off),
        cmocka_unit_test(switching_off_needs_no_battery_but_a_declaration),
        cmocka_unit_test(invalid_battery_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
