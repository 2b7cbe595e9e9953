/* Builds the workload from the settings and input files. */
#ifndef EBB_EVENTS_RUNNING_WORKLOAD_PREPARE_H
#define EBB_EVENTS_RUNNING_WORKLOAD_PREPARE_H

#include "running/workload/workload.h"

[[nodiscard]] bool ebb_workload_prepare(struct ebb_run *run,
                                        const struct ebb_repository *repository,
                                        const struct ebb_running_settings *settings,
                                        struct ebb_event_workload *workload,
                                        struct ebb_error *error);

#endif
