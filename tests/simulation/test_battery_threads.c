/* Batteries and switch-offs give the same files on any number of threads. */
#include "simulation/probe.h"

#define TRAFFIC                                                                                    \
    PROBE "duration: 2s\nobserve: {hosts: true}\n"                                                 \
          "probe: {random_period: 20ms, nodes: 2, reliable: true, switches: true}\n"

#define BATTERY "idle_power: 0.1W, link_power: 3W, battery: {exponential: 2J}"

/* Returns the greatest energy that a host has used beyond its battery. */
static double compare_thread_counts(const char *scenario, const char *faults) {
    const struct execution serial =
        run_scenario(scenario, "--set", faults, "--trace", "event=host");
    const struct execution parallel =
        run_scenario(scenario, "--set", faults, "--trace", "event=host", "--threads", "3");
    assert_counts_add_up(serial);
    assert_near(read_metric(serial, "platform.depleted"), 25, 20);
    assert_same_results(serial, parallel);
    assert_string_equal(read_log(serial), read_log(parallel));
    const struct column energies = read_table_column(serial, "hosts.csv", "energy");
    const struct column batteries = read_table_column(serial, "hosts.csv", "battery");
    const struct column times = read_table_column(serial, "hosts.csv", "depletion_time");
    double max_excess = 0;
    for (size_t host = 0; host < energies.count; host++) {
        const double excess = energies.values[host] - batteries.values[host];
        assert_true((excess > -1e-9) == !isnan(times.values[host]));
        max_excess = fmax(max_excess, excess);
    }
    return max_excess;
}

TEST(batteries_run_out_exactly_on_a_star_and_on_tiers) {
    assert_near(compare_thread_counts(
                    TRAFFIC "platform: {hosts: 50, cores: 2, bandwidth: 8Mbps, " BATTERY "}",
                    "faults={churn: {up: {exponential: 1s}, down: {uniform: [0s, 20ms]}}}"),
                0, 1e-7);
    assert_near(compare_thread_counts(TRAFFIC "platform: {bandwidth: 8Mbps, " BATTERY ", tiers: "
                                              "[{name: a, hosts: 6}, {name: b, hosts: 44}]}",
                                      "faults={restart: fresh}"),
                0, 1e-7);
}

/* A link between two hosts runs in the process of neither. The window is under 1 ms. */
TEST(deferred_charges_are_late_by_at_most_a_window) {
    struct ebb_text xml = {.arena = get_test_arena()};
    ebb_text_add(&xml, "<zone id='z' routing='Floyd'>");
    for (int i = 0; i < 50; i++) {
        ebb_text_add(&xml, "<host id='h%d' speed='1Gf'/>", i);
    }
    for (int i = 0; i < 50; i++) {
        ebb_text_add(&xml, "<link id='l%d' bandwidth='20MBps' latency='2ms'/>", i);
    }
    for (int i = 0; i < 50; i++) {
        ebb_text_add(&xml, "<route src='h%d' dst='h%d'><link_ctn id='l%d'/></route>", i,
                     (i + 1) % 50, i);
    }
    ebb_text_add(&xml, "</zone>");
    write_platform_xml("", ebb_text_string(&xml));
    assert_near(
        compare_thread_counts(TRAFFIC "platform: {file: platform.xml, " BATTERY "}", "faults={}"),
        0, 1e-3 * (0.1 + 5 + 2 * 3));
}

int main(void) {
    setenv("EBBSIM_FORCE_THREADS", "1", true);
    setenv("OMP_WAIT_POLICY", "passive", true); /* there may be fewer cores than threads */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batteries_run_out_exactly_on_a_star_and_on_tiers),
        cmocka_unit_test(deferred_charges_are_late_by_at_most_a_window),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
