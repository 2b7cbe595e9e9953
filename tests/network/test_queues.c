/* Compares the link queues of `express` with ns-3 and with queueing theory. */
#include "network/scenarios.h"
#include "support/program.h"

/* Over 20 seeds of ns-3.37. */
struct reference_value {
    double mean;
    double standard_deviation;
};

static void assert_matches_reference(double value, struct reference_value reference) {
    assert_near(value, reference.mean,
                fmax(3 * reference.standard_deviation, 0.001 * reference.mean));
}

TEST(tree_matches_ns3_at_three_loads) {
    static const struct {
        const char *rate;
        struct reference_value dropped_percent;
        struct reference_value mean_delay_ms;
        struct reference_value p95_delay_ms;
    } loads[] = {
        {"poisson.rate=10.116", {0, 0}, {48.43, 0.07}, {50.498, 0.001}},
        {"poisson.rate=91.048", {0, 0}, {49.31, 0.04}, {52.72, 0.07}},
        {"poisson.rate=131.514", {22.02, 0.14}, {101.68, 0.33}, {117.8, 2.3}},
    };
    for (size_t i = 0; i < sizeof loads / sizeof *loads; i++) {
        const struct execution results = run_scenario(
            REFERENCE_TREE
            "duration: 2s\n"
            "poisson: {senders: device, receivers: device, warm_up: 0.3s, percentile: true}\n",
            "--set", loads[i].rate);
        assert_matches_reference(100 * read_metric(results, "poisson.dropped"),
                                 loads[i].dropped_percent);
        assert_matches_reference(1000 * read_metric(results, "poisson.mean_delay"),
                                 loads[i].mean_delay_ms);
        assert_matches_reference(1000 * read_metric(results, "poisson.p95_delay"),
                                 loads[i].p95_delay_ms);
        assert_near(read_metric(results, "network.in_flight"), 0, 0);
        assert_near(
            read_metric(results, "network.dropped.buffer"),
            read_metric(results, "network.sent") - read_metric(results, "network.delivered"), 0);
    }
}

/* Sends 1,000-byte packets through one 8 Mbps link, so the service time is 1 ms. The other links of
 * `tiers` have negligible service times, and no link has latency. The expected mean delay is the
 * Pollaczek-Khinchine formula's. */
static void assert_md1_delay(const char *tiers, const char *senders, const char *receivers,
                             int sender_count) {
    constexpr double SERVICE_TIME = 1e-3;
    static const double utilizations[] = {0.3, 0.6, 0.8};
    for (size_t i = 0; i < sizeof utilizations / sizeof *utilizations; i++) {
        const double utilization = utilizations[i];
        const struct execution results = run_scenario(
            ebb_format(get_test_arena(),
                       POISSON_PLUGIN "duration: 1001s\n"
                                      "platform: {latency: 0s, bandwidth: 8Tbps, tiers: [%s]}\n"
                                      "poisson: {senders: %s, receivers: %s, rate: %g, size: 972B, "
                                      "until: 1000s}\n",
                       tiers, senders, receivers, utilization / SERVICE_TIME / sender_count));
        const double expected = SERVICE_TIME * (1 + utilization / (2 * (1 - utilization)));
        assert_near(read_metric(results, "poisson.mean_delay"), expected, 0.02 * expected);
        assert_near(read_metric(results, "network.delay"), expected, 0.02 * expected);
        assert_near(read_metric(results, "network.max_utilization"), utilization,
                    0.01 * utilization);
    }
}

TEST(first_link_is_an_md1_queue) {
    assert_md1_delay("{name: cloud, hosts: 1}, {name: gateway, hosts: 1},"
                     "{name: device, hosts: 1, bandwidth: 8Mbps}",
                     "device", "cloud", 1);
}

TEST(interior_link_is_an_md1_queue) {
    assert_md1_delay("{name: cloud, hosts: 1}, {name: region, hosts: 1},"
                     "{name: gateway, hosts: 1, bandwidth: 8Mbps}, {name: device, hosts: 10}",
                     "device", "cloud", 10);
}

TEST(last_link_is_an_md1_queue) {
    assert_md1_delay("{name: cloud, hosts: 10}, {name: device, hosts: 1, bandwidth: 8Mbps}",
                     "cloud", "device", 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tree_matches_ns3_at_three_loads),
        cmocka_unit_test(first_link_is_an_md1_queue),
        cmocka_unit_test(interior_link_is_an_md1_queue),
        cmocka_unit_test(last_link_is_an_md1_queue),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
