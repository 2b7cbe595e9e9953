/* The worker side of the Slurm executor: `ebbsim run --task FILE:INDEX`. */
#ifndef EBB_EXPERIMENT_EXECUTORS_SLURM_TASK_H
#define EBB_EXPERIMENT_EXECUTORS_SLURM_TASK_H

#include "experiment/plan.h"

/* Reads the task's runs into `runs`, validates their points, and checks that their identities are
 * those at submission. */
[[nodiscard]] bool ebb_load_slurm_task(struct ebb_study_plan *plan, ebb_run_ids *runs,
                                       struct ebb_error *error);

#endif
