/* Runs scenarios under `network.model: live` without depending on the machine's load. */
#ifndef EBB_TESTS_LIVE_H
#define EBB_TESTS_LIVE_H

#include "support/program.h"

/* The simulated seconds by which a timer or message of a punctual run may be late. */
constexpr double MAX_LATENESS = 0.4;

/* Like `run_scenario`. If an argument is "network.model=live", the run has two processes and is
 * repeated at ever lower speeds until it is punctual, and in one process if datagrams were lost. */
#define run_punctually(...) run_punctually_argv(ARGV(__VA_ARGS__))
struct execution run_punctually_argv(const char *const *argv);

/* The largest real delay of a message; 0 unless the run is live. */
double read_max_transit(struct execution results);

#endif
