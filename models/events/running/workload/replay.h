/* Loads recorded occurrences into a workload. */
#ifndef EBB_EVENTS_RUNNING_WORKLOAD_REPLAY_H
#define EBB_EVENTS_RUNNING_WORKLOAD_REPLAY_H

#include "running/workload/workload.h"

[[nodiscard]] bool ebb_workload_load_replay(struct ebb_run *run,
                                            struct ebb_event_workload *workload,
                                            struct ebb_error *error);

#endif
