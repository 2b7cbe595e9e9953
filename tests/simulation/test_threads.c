/* express gives the same files on any number of threads. Every window is forced to use them. */
#include "simulation/probe.h"

#define TRAFFIC                                                                                    \
    PROBE "duration: 2s\nobserve: {links: 1s}\nprobe: {random_period: 20ms, nodes: 2, reliable: "  \
          "true}\n"

static const char *const *const fault_options =
    ARGV("faults={}", "network={loss: 0.1, jitter: 3ms, buffer: 3kB}",
         "faults={churn: {up: {exponential: 1s}, down: {uniform: [0s, 20ms]}}, clock_skew: 0.1, "
         "start_lag: {exponential: 0.1s}}",
         "faults={restart: fresh, churn: {up: 1s, down: {gamma: {scale: 9ms, shape: 2}}}, "
         "events: [{at: 0.5s, partition: [0.3, 0.3], for: 0.3s}, {at: 1.2s, cut: {links: ['*1*']}, "
         "for: 0.2s}]}");

static double read_run_count(struct execution results, const char *name) {
    const char *member = strstr(read_test_file(get_run_path(results, 0, "run.json")), name);
    require_that(member != NULL, "run.json lacks %s", name);
    return strtod(strchr(member, ':') + 1, NULL);
}

static void assert_threads_change_nothing(const char *scenario) {
    for (const char *const *faults = fault_options; *faults != NULL; faults++) {
        const struct execution serial =
            run_scenario(scenario, "--set", *faults, "--trace", "event=drop");
        const struct execution parallel =
            run_scenario(scenario, "--set", *faults, "--trace", "event=drop", "--threads", "3");
        assert_counts_add_up(serial);
        assert_true(read_metric(serial, "network.delivered") > 1000);
        assert_true(read_run_count(parallel, "\"parallel_window") > 100);
        assert_near(read_run_count(parallel, "\"parallel_window"),
                    read_run_count(parallel, "\"window"), 0);
        assert_same_results(serial, parallel);
        assert_string_equal(read_log(serial), read_log(parallel));
    }
}

TEST(threads_change_nothing_on_a_star) {
    assert_threads_change_nothing(TRAFFIC "platform: {hosts: 50, latency: 2ms, bandwidth: 8Mbps}");
}

TEST(threads_change_nothing_on_tiers_with_a_zero_latency_tier) {
    assert_threads_change_nothing(
        TRAFFIC "platform:\n  latency: 3ms\n  bandwidth: 8Mbps\n  tiers:\n"
                "    - {name: cloud, hosts: 2}\n    - {name: rack, hosts: 3, latency: 0s}\n"
                "    - {name: gateway, hosts: 6, loss: 1%}\n    - {name: sensor, hosts: 40}\n");
}

TEST(threads_change_nothing_on_a_star_of_unequal_hosts) {
    assert_threads_change_nothing(
        TRAFFIC "platform: {hosts: 50, latency: {exponential: 2ms}, cores: 2,\n"
                "  speed: {uniform: [1Mf, 1Gf]}, upload_bandwidth: {uniform: [4Mbps, 9Mbps]}}");
}

TEST(threads_change_nothing_on_a_backbone) {
    assert_threads_change_nothing(
        TRAFFIC "platform: {hosts: 50, attach: random, backbone: {bandwidth: 20Mbps,\n"
                "  generate: {kind: scale-free, routers: 15}, latency: {exponential: 3ms}}}");
}

#define CELLS                                                                                      \
    "platform:\n  latency: 3ms\n  bandwidth: 8Mbps\n  tiers:\n"                                    \
    "    - {name: station, hosts: 6, positions: {grid: 600m}}\n"                                   \
    "    - {name: phone, hosts: 44, positions: {uniform: 600m}, range: 170m, handover_time: "      \
    "9ms,\n"                                                                                       \
    "       mobility: {random_waypoint: {speed: 400m/s}}, "

TEST(threads_change_nothing_with_moving_hosts) {
    assert_threads_change_nothing(TRAFFIC CELLS "medium: shared}");
}

TEST(threads_change_nothing_with_moving_hosts_on_short_links) {
    assert_threads_change_nothing(TRAFFIC CELLS "latency: {exponential: 3ms}}");
}

TEST(threads_change_nothing_on_a_file_with_profiles) {
    write_test_file("bandwidth.txt", "0.3 1e5\n0.7 4e6\n1.1 2e6\n");
    write_test_file("state.txt", "0.9 0\n1 1\n");
    write_test_file("speed.txt", "0.4 0.5\n");
    write_platform_xml(
        "",
        "<zone id='z' routing='Full'>"
        "<cluster id='a' prefix='a' suffix='' radical='1-25' speed='1Gf' bw='1MBps' lat='4ms' "
        "bb_bw='5MBps' bb_lat='0s'/>"
        "<cluster id='b' prefix='b' suffix='' radical='1-25' speed='1Gf' bw='1MBps' lat='4ms' "
        "sharing_policy='SHARED'/>"
        "<zone id='c' routing='Full'><host id='c1' speed='1Gf' speed_file='speed.txt' "
        "state_file='state.txt'/></zone>"
        "<link id='l1' bandwidth='2MBps' latency='5ms' bandwidth_file='bandwidth.txt'/>"
        "<link id='l2' bandwidth='2MBps' latency='6ms' sharing_policy='FATPIPE'/>"
        "<zoneRoute src='a' dst='b' gw_src='aa_router' gw_dst='bb_router'><link_ctn "
        "id='l1'/></zoneRoute>"
        "<zoneRoute src='a' dst='c' gw_src='aa_router' gw_dst='c1'><link_ctn id='l2'/></zoneRoute>"
        "<zoneRoute src='b' dst='c' gw_src='bb_router' gw_dst='c1'><link_ctn id='l1'/><link_ctn "
        "id='l2'/></zoneRoute>"
        "</zone>");
    assert_threads_change_nothing(TRAFFIC "platform: {file: platform.xml}");
}

/* The file takes the general path of packets, and the generated star the specialized one. */
TEST(a_generated_star_equals_the_same_star_from_a_file) {
    write_platform_xml(
        "",
        "<cluster id='c' prefix='h' suffix='' radical='0-49' speed='1Gf' bw='1MBps' lat='1ms'/>");
    const char *scenario = TRAFFIC "platform: {hosts: 50, bandwidth: 8Mbps}";
    const double digest = read_metric(run_scenario(scenario, "--threads", "2"), "probe.digest");
    assert_near(read_metric(run_scenario(scenario, "--set", "platform={file: platform.xml}"),
                            "probe.digest"),
                digest, 0);
    assert_true(read_metric(run_scenario(scenario, "--set", "seed=2"), "probe.digest") != digest);
}

int main(void) {
    setenv("EBBSIM_FORCE_THREADS", "1", true);
    setenv("OMP_WAIT_POLICY", "passive", true); /* there may be fewer cores than threads */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_change_nothing_on_a_star),
        cmocka_unit_test(threads_change_nothing_on_tiers_with_a_zero_latency_tier),
        cmocka_unit_test(threads_change_nothing_on_a_star_of_unequal_hosts),
        cmocka_unit_test(threads_change_nothing_on_a_backbone),
        cmocka_unit_test(threads_change_nothing_with_moving_hosts),
        cmocka_unit_test(threads_change_nothing_with_moving_hosts_on_short_links),
        cmocka_unit_test(threads_change_nothing_on_a_file_with_profiles),
        cmocka_unit_test(a_generated_star_equals_the_same_star_from_a_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
