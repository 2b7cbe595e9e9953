/* Connects a run to the back end `live`: what it refuses, which values of the nodes the observers
 * get, when they get them, and the metrics. */
#ifndef EBB_SIMULATION_LIVE_RUN_H
#define EBB_SIMULATION_LIVE_RUN_H

#include "simulation/run.h"

/* Whether the run has nodes, and they run in worker processes. */
bool ebb_is_live_run(const struct ebb_run *run);

/* Under `network.model: live`, refuses nodes that cannot run live, and says what is real and what
 * is emulated. */
[[nodiscard]] bool ebb_validate_live_run(struct ebb_run *run, struct ebb_error *error);

/* These follow ebb_finalize_node_table. The first starts the workers, whose failures become the
 * run's deferred error. The second is an agent's whole run. */
[[nodiscard]] bool ebb_start_live_run(struct ebb_run *run, struct ebb_error *error);
[[nodiscard]] bool ebb_run_agent(struct ebb_run *run, struct ebb_error *error);

/* Before each `run_until`: tells the workers about the next global events that read the nodes. */
void ebb_announce_snapshots(struct ebb_run *run);

/* After the last event: fetches the final values of the nodes, and records the metrics `live.*`. */
void ebb_finish_live_run(struct ebb_run *run);

#endif
