/* Small scenarios for the tests of DIAS. */
#ifndef EBB_TESTS_DIAS_COMMON_H
#define EBB_TESTS_DIAS_COMMON_H

#include "support/program.h"

#define SMALL_NETWORK(hosts)                                                                       \
    "platform: {hosts: " #hosts ", latency: 5ms, bandwidth: 100Mbps}\n"                            \
    "sampling: {view: 12, swap: 5, heal: 1, period: 500ms}\n"

#define SWEEP_PAIRWISE_RELAY "--sweep", "dias.protocol=pairwise,relay"
#define SWEEP_ALL_PROTOCOLS "--sweep", "dias.protocol=pairwise,push-sum,relay"

#define ALL_FUNCTIONS "[sum, average, max, min, count, stddev, top-k]"

/* Each supplier has one reading. */
#define CONSTANT_READINGS                                                                          \
    SMALL_NETWORK(40)                                                                              \
    "duration: 120s\n"                                                                             \
    "invariants: 1s\n"                                                                             \
    "dias: {start: 5, sessions: 8, memory: exact, functions: " ALL_FUNCTIONS ",\n"                 \
    "       data: {readings: 1}}\n"

/* The readings change until the epoch 53. */
#define CHANGING_READINGS                                                                          \
    SMALL_NETWORK(40)                                                                              \
    "duration: 170s\n"                                                                             \
    "invariants: 1s\n"                                                                             \
    "dias: {start: 5, sessions: 8, memory: exact, functions: " ALL_FUNCTIONS ",\n"                 \
    "       data: {readings: 24, epochs_per_reading: 2}}\n"

static inline double read_at_epoch(struct execution results, size_t run, const char *name,
                                   size_t epoch) {
    const struct column column = read_series_column(results, run, name);
    require_that(epoch < column.count, "the series has no epoch %zu", epoch);
    return column.values[epoch];
}

static inline double read_last_value(struct execution results, size_t run, const char *name) {
    return read_at_epoch(results, run, name, read_series_column(results, run, name).count - 1);
}

/* In every run, each aggregator ends with the exact value of each function. */
static inline void assert_converged(struct execution results) {
    static const char *const errors[] = {
        "dias.error.sum",   "dias.error.average", "dias.error.max",  "dias.error.min",
        "dias.error.count", "dias.error.stddev",  "dias.error.top-k"};
    for (size_t run = 0; run < read_runs_column(results, "run").count; run++) {
        for (size_t i = 0; i < EBB_COUNT(errors); i++) {
            const double error = read_last_value(results, run, errors[i]);
            require_that(error == 0, "run %zu ends with %s = %g", run, errors[i], error);
        }
    }
}

#endif
