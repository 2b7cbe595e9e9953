/* The cost of batteries on 10,000 gossiping hosts, relative to runs without them. */
#include "support/program.h"

#include <stdio.h>

static const char scenario[] = "duration: 50s\nsampling: {view: 20}\n"
                               "platform: {hosts: 10000, latency: 5ms, bandwidth: 10Mbps}";

static double get_message_cost(struct execution results) {
    return results.cpu / read_metric(results, "network.sent");
}

int main(void) {
    const double fault_free = get_message_cost(run_scenario(scenario));
    const double with_crash =
        get_message_cost(run_scenario(scenario, "--set", "faults.events=[{at: 1s, crash: 0.01}]"));
    const char *const cases[][2] = {{"none runs out", "platform.battery=5kJ"},
                                    {"all run out", "platform.battery={uniform: [4J, 10J]}"}};
    for (size_t i = 0; i < EBB_COUNT(cases); i++) {
        const double cost = get_message_cost(
            run_scenario(scenario, "--set", "platform.idle_power=0.2W", "--set", cases[i][1]));
        printf("10,000 batteries, %-13s %.1f times the CPU time a message of a fault-free run, "
               "%.1f times that of a run with crashes\n",
               cases[i][0], cost / fault_free, cost / with_crash);
    }
    return 0;
}
