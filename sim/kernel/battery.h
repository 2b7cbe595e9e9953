/* Batteries. Work is charged when it starts, so a host's depletion time can be computed before it
 * is reached, and only ever moves earlier while the host is up. The coordinator has a check
 * scheduled for each battery, at or before that time. A worker whose charge moves the depletion
 * time to or before the check sets the host's `shutdown_time`, which stops its callbacks even
 * within the current window, and adds the host to its `power_changes`. */
#ifndef EBB_KERNEL_BATTERY_H
#define EBB_KERNEL_BATTERY_H

#include "kernel/usage.h"

/* Joules at `time`, at least 0; INFINITY without a battery. */
double ebb_get_remaining_energy(const struct ebb_kernel *kernel, uint32_t host, int64_t time);

/* For a worker that runs the events of `host` */

/* Must follow each charge at `time` to the host's CPU. */
void ebb_update_battery(struct ebb_worker *worker, uint32_t host, int64_t time);

void ebb_apply_link_charge(struct ebb_worker *worker, struct ebb_link_charge charge);

/* Stops the host's callbacks from `time` on, and has the coordinator take the host down. */
void ebb_request_shutdown(struct ebb_worker *worker, uint32_t host, int64_t time);

/* For the coordinator, at `kernel->now` */

/* Applies the deferred charges that have started, and returns in ascending order the hosts that may
 * have to shut down or need an earlier check. They are valid until the next call. */
ebb_indices ebb_collect_power_changes(struct ebb_kernel *kernel);

/* Sets and returns the time of the next check of a battery whose host is up, or EBB_NEVER. */
int64_t ebb_plan_battery_check(struct ebb_kernel *kernel, uint32_t host);

#endif
