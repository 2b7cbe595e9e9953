/* Hosts with several cores, asymmetric links, and values that are drawn from distributions. */
#include "simulation/probe.h"

#include <gsl/gsl_statistics_double.h>

#define CORES PROBE "duration: 10s\nplatform: {hosts: 2, cores: 3}\n"

TEST(k_cores_finish_n_equal_computations_in_ceil_n_over_k_rounds) {
    FOR_EACH_BACKEND(network) {
        const struct execution results =
            run_scenario(CORES "observe: {hosts: true}\nprobe: {script: [{flops: 1Gf, count: 7}]}",
                         "--set", network);
        assert_times(results, "computed", 0, 1, 1, 1, 2, 2, 2, 3);
        assert_near(read_table_column(results, "hosts.csv", "cpu_time").values[0], 7, 1e-9);
    }
}

/* The last two start at 1 s and 4 s on the third core, and are reported after the first two. */
TEST(a_node_gets_its_completions_in_the_order_of_submission) {
    const struct execution results = run_scenario(
        CORES "probe: {script: [{flops: 6Gf}, {flops: 5Gf}, {flops: 1Gf}, {flops: 3Gf}, "
              "{flops: 2.5Gf}]}");
    assert_times(results, "computed", 0, 6, 6, 6, 6, 6.5);
}

TEST(a_waiting_computation_takes_the_first_free_core) {
    const struct execution results = run_scenario(
        CORES
        "observe: {hosts: true}\nprobe: {nodes: 2, script: [{node: 1, flops: 20Gf, count: 2}, "
        "{at: 1s, flops: 1Gf}, {at: 1s, flops: 3Gf}, {at: 1s, flops: 0.5Gf}]}",
        "--set", "platform.hosts=1");
    assert_times(results, "computed", 0, 2, 5, 5.5);
    assert_near(read_table_column(results, "hosts.csv", "cpu_time").values[0], 24.5, 1e-9);
}

TEST(a_crash_interrupts_every_core) {
    const char *scenario = CORES "faults: {events: [{at: 0.5s, crash: {hosts: [0]}, for: 2s}]}\n"
                                 "probe: {script: [{flops: 1Gf, count: 4}]}";
    assert_times(run_scenario(scenario), "computed", 0, 3.5, 3.5, 3.5, 4.5);
    assert_int_equal(
        read_events(run_scenario(scenario, "--set", "faults.restart=fresh"), "computed", 0, "time")
            .count,
        0);
}

TEST(the_cores_of_a_file_follow_its_speed_profile) {
    write_test_file("speed.txt", "0.5 0\n1.5 0.5\n");
    write_platform_xml("", "<zone id='z' routing='Full'>"
                           "<host id='a' speed='1Gf' core='8' speed_file='speed.txt'/></zone>");
    const struct execution results =
        run_scenario(PROBE "duration: 10s\nplatform: {file: platform.xml}\nobserve: {hosts: true}\n"
                           "probe: {script: [{flops: 1Gf, count: 9}]}");
    assert_times(results, "computed", 0, 2.5, 2.5, 2.5, 2.5, 2.5, 2.5, 2.5, 2.5, 4.5);
    assert_near(read_table_column(results, "hosts.csv", "cpu_time").values[0], 22, 1e-6);
}

TEST(upload_bandwidth_limits_only_the_direction_from_the_host) {
    FOR_EACH_BACKEND(network) {
        const struct execution results = run_scenario(
            PROBE
            "duration: 10s\nplatform: {tiers: [{name: top, hosts: 1}, {name: leaf, hosts: 1,\n"
            "  latency: 5ms, bandwidth: 8Mbps, upload_bandwidth: 800kbps}]}\n"
            "probe: {script: [{to: 1}, {at: 1s, node: 1, to: 0}]}",
            "--set", network);
        assert_times(results, "receive", -1, 0.006, 1.015);
    }
    assert_times(run_scenario(PROBE STAR "duration: 1s\nprobe: {script: [{to: 1}]}", "--set",
                              "platform.upload_bandwidth=800kbps"),
                 "receive", 1, 0.021);
}

constexpr size_t SAMPLE_COUNT = 400;

/* Runs `action` on each of the first SAMPLE_COUNT leaves, and returns the times of `event`. */
static struct column sample_times(const char *leaf_keys, const char *action, const char *event) {
    struct ebb_text text = {.arena = get_test_arena()};
    ebb_text_add(&text,
                 PROBE "duration: 1000s\nplatform: {bandwidth: 8000Gbps, latency: 0s, tiers: "
                       "[{name: top, hosts: 1}, {name: leaf, %s}]}\nprobe:\n script:\n",
                 leaf_keys);
    for (size_t node = 1; node <= SAMPLE_COUNT; node++) {
        ebb_text_add(&text, "  - {node: %zu, %s}\n", node, action);
    }
    const struct column times =
        read_events(run_scenario(ebb_text_string(&text)), event, -1, "time");
    require_that(times.count == SAMPLE_COUNT, "%zu events occurred", times.count);
    return times;
}

/* The tolerances are four standard errors. */
TEST(samples_have_the_moments_of_their_distributions) {
    const struct column delays =
        sample_times("hosts: 400, latency: {uniform: [1s, 3s]}", "to: 0", "receive");
    assert_near(gsl_stats_mean(delays.values, 1, SAMPLE_COUNT), 2, 0.12);
    assert_near(gsl_stats_sd(delays.values, 1, SAMPLE_COUNT), sqrt(1.0 / 3), 0.06);
    const struct column durations[] = {
        sample_times("hosts: 400, speed: {lognormal: {scale: 1Mf, shape: 0.5}}", "flops: 1Mf",
                     "computed"),
        sample_times("hosts: 400, bandwidth: {lognormal: {scale: 8kbps, shape: 0.5}}", "to: 0",
                     "receive")};
    for (size_t i = 0; i < EBB_COUNT(durations); i++) {
        for (size_t j = 0; j < SAMPLE_COUNT; j++) {
            durations[i].values[j] = log(durations[i].values[j]);
        }
        assert_near(gsl_stats_mean(durations[i].values, 1, SAMPLE_COUNT), 0, 0.1);
        assert_near(gsl_stats_sd(durations[i].values, 1, SAMPLE_COUNT), 0.5, 0.07);
    }
}

#define RANDOM_LEAVES                                                                              \
    "latency: {exponential: 1s}, upload_bandwidth: {uniform: [1kbps, 9kbps]}, "                    \
    "speed: {pareto: {scale: 1Mf, shape: 2}}"

TEST(adding_and_collapsing_leaves_keeps_the_samples_of_the_others) {
    const char *const actions[][2] = {{"to: 0", "receive"}, {"flops: 1Mf", "computed"}};
    for (size_t i = 0; i < EBB_COUNT(actions); i++) {
        assert_memory_equal(
            sample_times("hosts: 400, " RANDOM_LEAVES, actions[i][0], actions[i][1]).values,
            sample_times("hosts: 20001, " RANDOM_LEAVES, actions[i][0], actions[i][1]).values,
            SAMPLE_COUNT * sizeof(double));
    }
}

TEST(invalid_distributions_are_refused) {
    const char *scenario = PROBE STAR "duration: 1s\nprobe: {}";
    assert_refused("expected [min, max]", scenario, "--set",
                   "platform.speed={uniform: [2Gf, 1Gf]}");
    assert_refused("platform.bandwidth", scenario, "--set",
                   "platform.bandwidth={uniform: [0bps, 1bps]}");
    assert_refused("exactly one distribution", scenario, "--set",
                   "platform.latency={constant: 1s, exponential: 1s}");
    assert_refused("platform.cores", scenario, "--set", "platform.cores=0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(k_cores_finish_n_equal_computations_in_ceil_n_over_k_rounds),
        cmocka_unit_test(a_node_gets_its_completions_in_the_order_of_submission),
        cmocka_unit_test(a_waiting_computation_takes_the_first_free_core),
        cmocka_unit_test(a_crash_interrupts_every_core),
        cmocka_unit_test(the_cores_of_a_file_follow_its_speed_profile),
        cmocka_unit_test(upload_bandwidth_limits_only_the_direction_from_the_host),
        cmocka_unit_test(samples_have_the_moments_of_their_distributions),
        cmocka_unit_test(adding_and_collapsing_leaves_keeps_the_samples_of_the_others),
        cmocka_unit_test(invalid_distributions_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
