/* The packet network's speed against ns-3, the cost of tiers against a star, and the start-up of
 * large platforms. Times are the CPU times of whole commands on one thread, except that ns-3 is
 * charged only for its event loop. */
#include "network/scenarios.h"
#include "support/program.h"

#include <stdio.h>
#include <unistd.h>

static const char NS3_PROGRAM[] = EBB_BUILD "/tests/ns3_tree";

static double print_tree_rate(const char *simulator, double delivered_count, double cpu_seconds,
                              double mean_delay) {
    printf("Tree at 90%% load in %-7s %9.0f messages a CPU second, mean delay %.2f ms\n", simulator,
           delivered_count / cpu_seconds, 1000 * mean_delay);
    return delivered_count / cpu_seconds;
}

static void compare_with_ns3(void) {
    const struct execution results = run_scenario(
        REFERENCE_TREE "duration: 61s\n"
                       "poisson: {senders: device, receivers: device, rate: 91.048, until: 60s}\n");
    const double rate = print_tree_rate("ebbsim:", read_metric(results, "network.delivered"),
                                        results.cpu, read_metric(results, "network.delay"));
    if (access(NS3_PROGRAM, X_OK) != 0) {
        puts("No comparison with ns-3: install libns3-dev and build the target bench_references");
        return;
    }
    const struct execution ns3 = execute_program(ARGV(NS3_PROGRAM));
    require_that(ns3.status == 0, "%s ended with status %d: %s", NS3_PROGRAM, ns3.status, ns3.err);
    char *cursor = NULL;
    const double delivered_count = strtod(ns3.out, &cursor);
    const double cpu_seconds = strtod(cursor, &cursor);
    const double ns3_rate =
        print_tree_rate("ns-3:", delivered_count, cpu_seconds, strtod(cursor, NULL));
    printf("ebbsim is %.0f times as fast as ns-3 (target: 200)\n", rate / ns3_rate);
}

static double time_dias(const char *title, const char *hosts) {
    const struct execution results = run_scenario(ebb_format(
        get_test_arena(), "duration: 30s\nsampling:\ndias: {start: 2}\nplatform: {%s}\n", hosts));
    printf("DIAS with 3,000 hosts on %-12s %5.2f s for %.1f million messages\n", title, results.cpu,
           read_metric(results, "network.delivered") / 1e6);
    return results.cpu;
}

static void compare_tiers_with_star(void) {
    const double star_seconds = time_dias("a star:", "hosts: 3000");
    const double tiers_seconds =
        time_dias("three tiers:", "tiers: [{name: cloud, hosts: 1}, {name: gateway, hosts: 30}, "
                                  "{name: sensor, hosts: 2969}]");
    printf("Tiers take %.2f times as long as the star (target: at most 2)\n",
           tiers_seconds / star_seconds);
}

/* Starts a node on every host. One in a thousand sends a message. */
static void time_start_up(const char *title, const char *hosts, const char *target) {
    const struct execution results = run_scenario(
        ebb_format(get_test_arena(),
                   POISSON_PLUGIN "duration: 1s\npoisson: {rate: 0.001}\nplatform: {%s}\n", hosts));
    printf("Start-up of %-34s %5.2f s, %4.0f MB (target: %s)\n", title, results.cpu,
           results.memory / 1e6, target);
}

int main(void) {
    compare_with_ns3();
    compare_tiers_with_star();
    time_start_up("a star of 1,000,000 hosts:", "hosts: 1000000", "3 s, 1 GB");
    time_start_up("100,000 hosts, 100 gateways:",
                  "tiers: [{name: cloud, hosts: 1}, {name: gateway, hosts: 100}, "
                  "{name: device, hosts: 99899}]",
                  "5 s");
    time_start_up("100,000 hosts, 10,000 gateways:",
                  "tiers: [{name: cloud, hosts: 1}, {name: gateway, hosts: 10000}, "
                  "{name: device, hosts: 89999}]",
                  "5 s");
    return 0;
}
