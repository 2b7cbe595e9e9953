/* The files from which `ebbsim run --task FILE:INDEX` loads its runs on another machine. */
#ifndef EBB_EXPERIMENT_TASK_FILES_H
#define EBB_EXPERIMENT_TASK_FILES_H

#include "experiment/plan.h"

/* Writes the scenario and runs.txt, which assigns `runs` to tasks, into `directory`. */
[[nodiscard]] bool ebb_save_task_files(const struct ebb_study_plan *plan, const ebb_run_ids *runs,
                                       size_t runs_per_task, const char *directory,
                                       struct ebb_error *error);

#endif
