/* Submits runs to Slurm as job arrays. */
#ifndef EBB_EXPERIMENT_EXECUTORS_SLURM_SUBMIT_H
#define EBB_EXPERIMENT_EXECUTORS_SLURM_SUBMIT_H

#include "experiment/plan.h"

/* `runs` must not be empty. */
[[nodiscard]] bool ebb_submit_to_slurm(const struct ebb_study_plan *plan, const ebb_run_ids *runs,
                                       struct ebb_error *error);

#endif
