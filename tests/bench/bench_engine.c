/* The engine's rates, as multiples of the baseline's. Times are those of the whole command. */
#include "bench/baseline.h"

#include <stdio.h>

#define LINKS ", latency: 5ms, bandwidth: 100Mbps}\n"
#define AVERAGING "plugins: ['" EBB_BUILD "/tests/plugin_averaging.so']\naveraging: "

static void print_rate(const char *title, const char *scenario, bool counts_events,
                       const char *target) {
    const double baseline = get_baseline_rate();
    const struct execution results = run_scenario(scenario, "--threads", "2");
    const double count = counts_events ? read_run_number(results, "events")
                                       : read_metric(results, "network.delivered");
    printf("%-36s %6.2f million %-8s a second, %6.1f times the baseline, %5.0f MB (target: %s)\n",
           title, count / results.wall / 1e6, counts_events ? "events" : "messages",
           count / results.wall / baseline, results.memory / 1e6, target);
}

int main(void) {
    print_rate("Averaging, 3,000 nodes",
               AVERAGING "{}\nduration: 5000s\nplatform: {hosts: 3000" LINKS, true, "250 times");
    print_rate("Averaging, 100,000 nodes",
               AVERAGING "{}\nduration: 200s\nplatform: {hosts: 100000" LINKS, true, "none");
    print_rate("Averaging, 1,000,000 nodes",
               AVERAGING "{}\nduration: 30s\nplatform: {hosts: 1000000" LINKS, true,
               "60 times, 5 GB");
    print_rate("The baseline's traffic under flow",
               AVERAGING "{cycle: 100ms, reply: false}\nnetwork: {model: flow}\nduration: 8s\n"
                         "platform: {hosts: 3000" LINKS,
               false, "0.8 times");
    print_rate("Peer sampling, 3,000 nodes",
               "sampling: {}\nduration: 200s\nplatform: {hosts: 3000" LINKS, false, "none");
    print_rate("Peer sampling, 1,000,000 nodes",
               "sampling: {}\nduration: 5s\nplatform: {hosts: 1000000" LINKS, false, "8 GB");
    return 0;
}
