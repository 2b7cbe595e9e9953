/* The terminal output of `ebbsim run`. */
#ifndef EBB_CLI_RUN_H
#define EBB_CLI_RUN_H

#include "experiment/options.h"
#include "scenario/scenario.h"

/* With `quiet`, prints only warnings and the output of `--dry-run`. */
[[nodiscard]] bool ebb_run_and_print(const struct ebb_scenario *scenario,
                                     const struct ebb_run_options *options, bool quiet,
                                     struct ebb_error *error);

void ebb_print_diagnostic(const char *message);
void ebb_print_report_paths(const char *output_directory);

#endif
