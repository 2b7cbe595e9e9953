/* The global events at which moving hosts change their parents, or enter or leave their range. */
#ifndef EBB_SIMULATION_HANDOVERS_H
#define EBB_SIMULATION_HANDOVERS_H

#include "simulation/run.h"

/* Call it at time 0, once the back end exists. */
void ebb_start_moving_hosts(struct ebb_run *run);

/* Handles EBB_GLOBAL_MOVEMENT, and schedules the host's next one. */
void ebb_update_moving_host(struct ebb_run *run, uint32_t host);

#endif
