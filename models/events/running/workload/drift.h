/* Computes the sensors' quality changes. Call after loading the replay, which sets `origin`. */
#ifndef EBB_EVENTS_RUNNING_WORKLOAD_DRIFT_H
#define EBB_EVENTS_RUNNING_WORKLOAD_DRIFT_H

#include "running/workload/workload.h"

[[nodiscard]] bool ebb_workload_compute_drift(struct ebb_run *run,
                                              struct ebb_event_workload *workload,
                                              struct ebb_error *error);

#endif
