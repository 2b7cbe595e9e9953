/* The table of results that `ebbsim run` prints. */
#ifndef EBB_CLI_OVERVIEW_H
#define EBB_CLI_OVERVIEW_H

#include "results/study_results.h"

/* Prints the info messages, then the headline metrics of the first points with their confidence
 * intervals. */
void ebb_print_overview(const struct ebb_study_results *results,
                        const struct ebb_scenario *scenario, FILE *out);

/* Returns the first `max_count` messages, and a line that counts any others. */
ebb_names ebb_truncate_info_messages(struct ebb_arena *arena, const ebb_names *messages,
                                     size_t max_count);

#endif
