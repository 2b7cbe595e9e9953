/* Executes runs as the tasks of Slurm job arrays. */
#ifndef EBB_EXPERIMENT_EXECUTORS_SLURM_H
#define EBB_EXPERIMENT_EXECUTORS_SLURM_H

#include "experiment/executors/executor.h"

extern const struct ebb_executor ebb_slurm_executor;

#endif
