/* Diagnoses runs that have no result from the logs of their Slurm tasks. */
#ifndef EBB_EXPERIMENT_EXECUTORS_SLURM_LOGS_H
#define EBB_EXPERIMENT_EXECUTORS_SLURM_LOGS_H

#include "experiment/executors/slurm_queue.h"

/* The last line that a task logs if it has stored all its runs. */
constexpr char EBB_TASK_COMPLETE_LINE[] = "all runs of this task are stored";

/* Returns the path and last line of the log of the run's task. */
const char *ebb_get_task_failure_reason(const struct ebb_study_plan *plan, const char *run_name);

/* NFS clients cache directory attributes for up to a minute, and hide other hosts' new files for
 * that long. Waits until the runs that the ended submissions of `queue` stored are visible. */
void ebb_wait_for_task_results(const struct ebb_study_plan *plan,
                               const struct ebb_slurm_queue *queue);

#endif
