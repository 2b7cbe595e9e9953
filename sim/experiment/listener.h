/* The callbacks through which an experiment reports to its user interface. */
#ifndef EBB_EXPERIMENT_LISTENER_H
#define EBB_EXPERIMENT_LISTENER_H

#include "results/study_results.h"

/* A run that `--dry-run` found to be due. */
struct ebb_due_run {
    const char *label; /* "RUN (KEY=VALUE, ...)" */
    const char *reason;
};

typedef EBB_VECTOR(struct ebb_due_run) ebb_due_runs;

struct ebb_batch_progress {
    bool is_validation; /* the counts are of points being validated, not of runs */
    size_t run_count;
    size_t finished_count; /* including failed runs */
    size_t failed_count;
    double running_progress; /* sum of the completed fractions of the runs in progress */
};

/* What one command did. */
struct ebb_execution_summary {
    size_t executed_count; /* runs executed or submitted, including failed runs */
    size_t pending_count;  /* runs still queued or running on the cluster */
    int signal;            /* the termination signal that interrupted execution, or 0 */
    bool has_report;       /* the figures and report.html were generated */
};

/* All members are required. Pointer arguments are valid only during the call. */
struct ebb_experiment_listener {
    void *context;        /* first argument of each callback */
    FILE *single_run_log; /* receives a copy of the log under `--only` */

    void (*on_warning)(void *context, const char *message);
    /* A warning of a run that is in progress. Similar warnings of a batch are reported once. */
    void (*on_run_warning)(void *context, const char *run_label, const char *message);
    void (*on_batch_start)(void *context);
    void (*on_batch_progress)(void *context, const struct ebb_batch_progress *progress);
    void (*on_batch_end)(void *context);
    /* Each job ID in `job_ids` is preceded by a space. */
    void (*on_submission)(void *context, size_t run_count, size_t task_count, const char *job_ids);

    /* A command ends with at most one of these. */
    void (*on_dry_run)(void *context, const struct ebb_study_results *results,
                       const ebb_due_runs *runs);
    void (*on_study_end)(void *context, const struct ebb_study_results *results,
                         const struct ebb_execution_summary *summary);
    void (*on_single_dry_run)(void *context, const char *run_name);
    void (*on_single_run_end)(void *context, const char *run_directory, json_t *metrics);
};

#endif
