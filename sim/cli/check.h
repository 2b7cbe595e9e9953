/* The output of `ebbsim check` and `ebbsim explain`. */
#ifndef EBB_CLI_CHECK_H
#define EBB_CLI_CHECK_H

#include "scenario/scenario.h"

/* Prints the resolved scenario and, as YAML comments, the models' info messages, the run count and
 * the memory estimate. */
[[nodiscard]] bool ebb_print_check(struct ebb_arena *arena, const struct ebb_scenario *scenario,
                                   FILE *out, struct ebb_error *error);

[[nodiscard]] bool ebb_print_explanations(struct ebb_arena *arena,
                                          const struct ebb_scenario *scenario, FILE *out,
                                          struct ebb_error *error);

#endif
