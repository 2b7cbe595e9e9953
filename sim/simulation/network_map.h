/* Writes network_map.csv, from which the report draws a map. See docs/figures.md for its format. */
#ifndef EBB_SIMULATION_NETWORK_MAP_H
#define EBB_SIMULATION_NETWORK_MAP_H

#include "simulation/run.h"

/* `utilizations` is indexed by link. */
void ebb_write_network_map(struct ebb_run *run, const double *utilizations);

#endif
