/* Scenarios that several benchmarks run. They use the real data sets if EBBSIM_DATA has them. */
#ifndef EBB_TESTS_WORKLOADS_H
#define EBB_TESTS_WORKLOADS_H

#include "support/program.h"

bool has_aarhus_data(void);

/* A day of the 449 Aarhus traffic streams under concurrent requests, each over two to four streams
 * as in the thesis's section 9.3. Without the data, streams of the same number and rate are
 * generated. */
const char *format_aarhus_scenario(uint32_t request_count);

/* The value of `dias.data` for the London readings, or else for generated ones. */
const char *get_dias_data(void);

#endif
