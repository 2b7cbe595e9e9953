/* DIAS at the paper's size and above, relative to the baseline's message rate. Uses the London
 * readings if they are available, otherwise generated ones. */
#include "bench/baseline.h"
#include "bench/workloads.h"

#include <stdio.h>

static const char FULL_SCENARIO[] = EBB_SOURCE "/scenarios/dias/full.yaml";

static struct execution run_fixed(const char *setting, const char *threads) {
    const char *data = ebb_format(get_test_arena(), "dias.data=%s", get_dias_data());
    return run_file(FULL_SCENARIO, "--set", "dias.demand.profile=fixed", "--set", data, "--set",
                    setting, "--threads", threads);
}

static double print_result(const char *title, struct execution results, const char *target) {
    const double rate = read_metric(results, "network.delivered") / results.wall;
    printf("%-38s %5.1f s, %5.2f million messages a second, %5.1f times the baseline, %5.0f MB "
           "(target: %s)\n",
           title, results.wall, rate / 1e6, rate / get_baseline_rate(), results.memory / 1e6,
           target);
    return rate;
}

int main(void) {
    get_baseline_rate();
    const double two_thread_rate = print_result(
        "Fixed demand, Bloom memory", run_fixed("dias.memory=bloom", "2"), "120 times, 1 GB");
    const double one_thread_rate =
        print_result("The same on one thread", run_fixed("dias.memory=bloom", "1"), "none");
    printf("Two threads give %.2f times one (target: 1.6)\n", two_thread_rate / one_thread_rate);
    print_result("Fixed demand, exact memory", run_fixed("dias.memory=exact", "2"),
                 "200 times, 200 MB");
    print_result("Fixed demand, relay", run_fixed("dias.protocol=relay", "2"), "none");
    print_result("100,000 suppliers, 1,000 consumers",
                 run_file(FULL_SCENARIO, "--set", "platform.hosts=100000", "--set",
                          "dias.memory=exact", "--set", "dias.demand={online: 1%}", "--set",
                          "dias.start=10", "--set", "duration=50s", "--threads", "2"),
                 "8 GB");
    return 0;
}
