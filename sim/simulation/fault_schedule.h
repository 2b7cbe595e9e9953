/* Applies churn, scheduled faults, start lags, profiles and batteries to the kernel as global
 * events. */
#ifndef EBB_SIMULATION_FAULT_SCHEDULE_H
#define EBB_SIMULATION_FAULT_SCHEDULE_H

#include "simulation/run.h"

/* Validates the settings, configures the kernel's faults and schedules the first global events. */
[[nodiscard]] bool ebb_create_fault_schedule(struct ebb_run *run, struct ebb_error *error);

/* Once all nodes are added: lets hosts go down if a role has `switches_host_off`. */
[[nodiscard]] bool ebb_enable_host_switches(struct ebb_run *run, struct ebb_error *error);

/* Warns of items of faults.events that have had no effect, at the end of the run. */
void ebb_report_ineffective_faults(struct ebb_run *run);

/* Handles what SimGrid's profiles, batteries and nodes have done to hosts and links since the last
 * call. */
void ebb_handle_platform_changes(struct ebb_run *run);

void ebb_apply_fault(struct ebb_run *run, struct ebb_global_event event);

/* Whether a host that is down has suspended work and may come up again. */
bool ebb_is_awaiting_hosts(const struct ebb_run *run);

#endif
