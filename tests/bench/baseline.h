/* The reference for the benchmarks' rates: a plain SimGrid program with 3,000 hosts, a sending and
 * a receiving actor on each, and ten small messages a host a second to random peers. */
#ifndef EBB_TESTS_BASELINE_H
#define EBB_TESTS_BASELINE_H

#include "support/program.h"

/* Returns its messages per second of wall time. The first call measures and prints the rate. */
double get_baseline_rate(void);

/* Returns a number from the run.json of the first run. */
double read_run_number(struct execution results, const char *name);

#endif
