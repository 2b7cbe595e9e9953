/* Loading time is linear in a scenario's point count and size, and small relative to process
 * startup. */
#include "scenario/scenario.h"
#include "support/program.h"

#include <stdio.h>

static double measure_load(const char *text) {
    const struct ebb_scenario_source source = {.path = write_test_file("bench.yaml", text)};
    struct ebb_arena *arena = ebb_arena_create();
    struct ebb_error error = {};
    const double start = get_cpu_seconds();
    require_that(ebb_scenario_load(arena, &source, &error) != NULL, "%s", error.message);
    const double seconds = get_cpu_seconds() - start;
    ebb_arena_destroy(arena);
    return seconds;
}

static double measure_sweep(unsigned point_count) {
    return measure_load(
        ebb_format(get_test_arena(),
                   "sampling:\nsweep:\n  platform.hosts: {from: 1, to: %u, step: 1}\n"
                   "  network.loss: {from: 1%%, to: 100%%, step: 1%%}\n",
                   point_count / 100));
}

static double measure_list(unsigned item_count) {
    struct ebb_text text = {.arena = get_test_arena()};
    ebb_text_add(&text, "sampling:\nfaults:\n  events:\n");
    for (unsigned i = 0; i < item_count; i++) {
        ebb_text_add(&text, "    - {at: %us, crash: 1%%, for: 500ms}\n", i);
    }
    return measure_load(ebb_text_string(&text));
}

int main(void) {
    const double startup = ebbsim("--version").cpu;
    const double small_sweep = measure_sweep(10000);
    const double large_sweep = measure_sweep(100000);
    const double short_list = measure_list(10000);
    const double long_list = measure_list(100000);
    printf("100,000 points take %.1f times as long as 10,000 (target: at most 15): %.2f s\n",
           large_sweep / small_sweep, large_sweep);
    printf("100,000 items take %.1f times as long as 10,000 (target: at most 15): %.2f s\n",
           long_list / short_list, long_list);
    printf("100 points take %.2f of the startup time (target: at most 1)\n",
           measure_sweep(100) / startup);
    return 0;
}
