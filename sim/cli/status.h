/* The output of `ebbsim status`. */
#ifndef EBB_CLI_STATUS_H
#define EBB_CLI_STATUS_H

#include "experiment/status.h"

void ebb_print_status(const struct ebb_study_results *results, const enum ebb_live_status *statuses,
                      FILE *out);

#endif
