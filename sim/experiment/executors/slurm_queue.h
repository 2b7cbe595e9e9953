/* The state of an output directory's Slurm submissions. Each is a directory slurm/N, in which
 * runs.txt assigns runs to tasks and jobs.txt lists the job arrays. Collecting the results renames
 * jobs.txt to collected.txt. */
#ifndef EBB_EXPERIMENT_EXECUTORS_SLURM_QUEUE_H
#define EBB_EXPERIMENT_EXECUTORS_SLURM_QUEUE_H

#include "experiment/executors/executor.h"

#include <ebbsim/map.h>

/* A line of runs.txt. */
struct ebb_task_assignment {
    size_t task;
    size_t point;
    struct ebb_run_name run;
};

bool ebb_read_task_assignment(FILE *file, struct ebb_task_assignment *assignment);

struct ebb_slurm_queue {
    struct ebb_map runs; /* run name -> enum ebb_submission_state */
    ebb_names ended;     /* paths of the submissions with no pending or running task */
};

/* Calls squeue only if there is an uncollected submission. */
[[nodiscard]] bool ebb_read_slurm_queue(struct ebb_arena *arena, const char *directory,
                                        struct ebb_slurm_queue *queue, struct ebb_error *error);

/* Marks each submission in `queue->ended` as collected. */
void ebb_mark_submissions_collected(const struct ebb_slurm_queue *queue);

/* Runs a Slurm command without a shell. Returns its standard output, or NULL on error. */
[[nodiscard]] char *ebb_run_slurm_command(struct ebb_arena *arena, const ebb_names *argv,
                                          struct ebb_error *error);

#endif
