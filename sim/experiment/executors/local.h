/* Executes each run in a child process. Waits for runs that another command has locked. */
#ifndef EBB_EXPERIMENT_EXECUTORS_LOCAL_H
#define EBB_EXPERIMENT_EXECUTORS_LOCAL_H

#include "experiment/executors/executor.h"

extern const struct ebb_executor ebb_local_executor;

#endif
