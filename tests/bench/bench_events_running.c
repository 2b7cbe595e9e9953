/* A day of the Aarhus traffic streams under 1,000 and 10,000 concurrent requests. */
#include "bench/workloads.h"

#include <stdio.h>

static struct execution run_day(uint32_t requests) {
    const struct execution run = run_scenario(format_aarhus_scenario(requests));
    const double results = read_metric(run, "events.detected");
    printf("%6u requests: %5.1f s of CPU, %4.0f MB, %.0f results at %.2f us each; completeness %g, "
           "accuracy %g\n",
           requests, run.cpu, run.memory / 1e6, results, 1e6 * run.cpu / results,
           read_metric(run, "events.completeness"), read_metric(run, "events.accuracy"));
    return run;
}

int main(void) {
    printf("A day of 449 %s streams\n", has_aarhus_data() ? "Aarhus" : "generated");
    const struct execution small = run_day(1000);
    const struct execution large = run_day(10000);
    printf("Ten times the requests cost %.1f times the time (target: about 10), and %.2f of the "
           "2 GB allowed\n",
           large.cpu / small.cpu, large.memory / 2e9);
    return 0;
}
