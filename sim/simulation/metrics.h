/* The metrics and time series of a run. */
#ifndef EBB_SIMULATION_METRICS_H
#define EBB_SIMULATION_METRICS_H

#include "simulation/run.h"

struct ebb_metric_store *ebb_create_metric_store(struct ebb_arena *arena);

/* Records the traffic metrics, and writes series.csv and the network's tables. */
void ebb_finalize_metrics(struct ebb_run *run);

#endif
