/* The outer loop of a run, which alternates between the back end and the global events. */
#ifndef EBB_SIMULATION_COORDINATOR_H
#define EBB_SIMULATION_COORDINATOR_H

#include "simulation/run.h"

/* Schedules the next check that the `invariants` key asks for. */
void ebb_schedule_invariant_check(struct ebb_run *run);

/* Returns at the end of the run. */
[[nodiscard]] bool ebb_run_event_loop(struct ebb_run *run, struct ebb_error *error);

#endif
