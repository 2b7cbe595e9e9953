/* The machines of a live run. In a Slurm job with several nodes, `srun` starts ebbsim on each as an
 * agent, which loads the run from files on the shared file system, like a task of a job array. */
#ifndef EBB_EXPERIMENT_AGENTS_H
#define EBB_EXPERIMENT_AGENTS_H

#include "experiment/plan.h"

/* Returns the machines and cores of the Slurm job that this process is in, or else its own. */
struct ebb_cluster ebb_describe_cluster(const struct ebb_study_plan *plan);

/* Writes the files from which agents load `run` into the new `directory`, and returns their
 * command. */
[[nodiscard]] const char *const *ebb_prepare_agents(const struct ebb_study_plan *plan,
                                                    struct ebb_run_id run, const char *directory,
                                                    struct ebb_error *error);

#endif
