/* The interface between a study and the system that executes its runs. */
#ifndef EBB_EXPERIMENT_EXECUTORS_EXECUTOR_H
#define EBB_EXPERIMENT_EXECUTORS_EXECUTOR_H

#include "experiment/plan.h"
#include "results/directory.h"

enum ebb_submission_state {
    EBB_SUBMISSION_QUEUED, /* its task is pending or running */
    EBB_SUBMISSION_ENDED,  /* its task has ended, and no command has reported the result */
};

struct ebb_executor {
    /* Runs execute on this machine, so its memory limits apply to them. */
    bool is_local;

    /* Executes `runs`, which may be empty, and updates `summary`. A failed run is stored like any
     * other result and is not an error. */
    bool (*execute_runs)(struct ebb_study_plan *plan, const struct ebb_output_directory *directory,
                         const ebb_run_ids *runs, struct ebb_execution_summary *summary,
                         struct ebb_error *error);

    /* Returns why a run has no directory after its execution has ended. */
    const char *(*get_missing_run_reason)(const struct ebb_study_plan *plan, const char *run_name);

    /* Optional, for executors whose runs outlive the command. Fills `states` with an `enum
     * ebb_submission_state` for the name of each uncollected run. */
    bool (*list_submitted_runs)(const struct ebb_study_plan *plan, struct ebb_map *states,
                                struct ebb_error *error);

    /* Optional. Marks the submissions that have ended as collected, so that the next command
     * retries their failed runs. */
    void (*collect_submissions)(const struct ebb_study_plan *plan);
};

#endif
