/* DIAS at the paper's parameters and under fixed demand, its heaviest, in real time. The lag is
 * meaningful only on an otherwise idle machine. */
#include "support/program.h"

#include <stdio.h>

static const char FULL_SCENARIO[] = EBB_SOURCE "/scenarios/dias/full.yaml";

static struct execution run_dias(const char *network, int host_count, int duration,
                                 const char *live_setting) {
    struct ebb_arena *arena = get_test_arena();
    return run_file(FULL_SCENARIO, "--set", "dias.demand.profile=fixed", "--set", "dias.start=5",
                    "--set", network, "--set", live_setting, "--set",
                    ebb_format(arena, "platform.hosts=%d", host_count), "--set",
                    ebb_format(arena, "duration=%ds", duration), "--set",
                    ebb_format(arena, "dias.window.to=%d", duration));
}

static void compare_with_simulation(const char *title, int host_count, int duration,
                                    const char *live_setting) {
    const struct execution simulated =
        run_dias("network.model=express", host_count, duration, live_setting);
    const struct execution live =
        run_dias("network.model=live", host_count, duration, live_setting);
    const double datagram_count = read_metric(live, "live.datagrams");
    printf("%s: %d s in %.1f s\n", title, duration, live.wall);
    printf("  lag: mean %.2f ms (target: under 10), largest %.0f ms; real delay: mean %.2f ms\n",
           1e3 * read_metric(live, "live.lag"), 1e3 * read_metric(live, "live.lag_max"),
           1e3 * read_metric(live, "live.transit"));
    printf("  %.0f datagrams, %.0f lost, %.1f us of CPU time each\n", datagram_count,
           read_metric(live, "live.lost"), 1e6 * live.cpu / datagram_count);
    printf("  live / simulated: messages %.3f (target: 0.9 to 1.1), error of the sum %.3f (target: "
           "0.75 to 1.25)\n",
           read_metric(live, "dias.messages") / read_metric(simulated, "dias.messages"),
           read_metric(live, "dias.error.sum") / read_metric(simulated, "dias.error.sum"));
    fflush(stdout);
}

int main(void) {
    compare_with_simulation("300 hosts in 300 processes at speed 1", 300, 45,
                            "live={processes: 300, speed: 1}");
    compare_with_simulation("3,000 hosts in 2 processes at speed 0.5", 3000, 35,
                            "live={processes: 2, speed: 0.5}");
    return 0;
}
