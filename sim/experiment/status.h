/* Combines stored results, run locks and the Slurm queue into the live status of each run. */
#ifndef EBB_EXPERIMENT_STATUS_H
#define EBB_EXPERIMENT_STATUS_H

#include "results/study_results.h"

enum ebb_live_status {
    EBB_LIVE_DONE,
    EBB_LIVE_RUNNING,
    EBB_LIVE_QUEUED,
    EBB_LIVE_FAILED,
    EBB_LIVE_MISSING,
    EBB_LIVE_STATUS_COUNT,
};

struct ebb_study_status {
    struct ebb_study_results *results;    /* the caller destroys it */
    const enum ebb_live_status *statuses; /* parallel to `results->runs` */
};

/* Appends to `warnings`, in `arena`, if the queue cannot be read. */
struct ebb_study_status ebb_read_study_status(struct ebb_arena *arena,
                                              const struct ebb_study *study, ebb_names *warnings);

#endif
