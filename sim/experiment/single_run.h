/* `--only RUN`: executes one run without forking, for debuggers and sanitizers. */
#ifndef EBB_EXPERIMENT_SINGLE_RUN_H
#define EBB_EXPERIMENT_SINGLE_RUN_H

#include "experiment/plan.h"
#include "results/directory.h"

/* Resolves the argument of `--only` to a point and a repetition. */
[[nodiscard]] bool ebb_find_run(struct ebb_study_plan *plan, struct ebb_run_id *run,
                                struct ebb_error *error);

[[nodiscard]] bool ebb_execute_single_run(struct ebb_study_plan *plan,
                                          const struct ebb_output_directory *directory,
                                          struct ebb_run_id run, struct ebb_error *error);

#endif
