#include "support/live.h"

double read_max_transit(struct execution results) {
    const char *runs =
        read_test_file(ebb_format(get_test_arena(), "%s/runs.csv", results.output_directory));
    return strstr(runs, "live.transit_max") != NULL ? read_metric(results, "live.transit_max") : 0;
}

static struct execution run_at_speed(const char *const *argv, double speed, int process_count) {
    EBB_VECTOR(const char *) arguments = {};
    struct ebb_arena *arena = get_test_arena();
    for (; *argv != NULL; argv++) {
        EBB_PUSH(arena, arguments, *argv);
    }
    EBB_PUSH(arena, arguments, "--set");
    EBB_PUSH(arena, arguments,
             ebb_format(arena, "live={speed: %g, processes: %d}", speed, process_count));
    EBB_PUSH(arena, arguments, NULL);
    return run_scenario_argv(arguments.items);
}

struct execution run_punctually_argv(const char *const *argv) {
    bool is_live = false;
    for (const char *const *argument = argv; *argument != NULL; argument++) {
        is_live |= strcmp(*argument, "network.model=live") == 0;
    }
    if (!is_live) {
        return run_scenario_argv(argv);
    }
    static const double speeds[] = {60, 20, 7, 2, 1, 0.3};
    int process_count = 2;
    for (size_t i = 0;; i++) {
        require_that(i < EBB_COUNT(speeds), "the live run is not punctual at any speed");
        const struct execution results = run_at_speed(argv, speeds[i], process_count);
        if (read_metric(results, "live.lost") > 0) {
            process_count = 1; /* which reads its sockets between any two bursts */
        } else if (fmax(read_metric(results, "live.lag_max"), read_max_transit(results)) <=
                   MAX_LATENESS) {
            return results;
        }
    }
}
