/* `--dry-run`: determines why each run is due. */
#ifndef EBB_EXPERIMENT_DRY_RUN_H
#define EBB_EXPERIMENT_DRY_RUN_H

#include "experiment/plan.h"

ebb_due_runs ebb_describe_due_runs(const struct ebb_study_plan *plan, const ebb_run_ids *runs);

#endif
