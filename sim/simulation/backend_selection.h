/* Choosing the back end for `network.model`, and checking its capabilities against the scenario. */
#ifndef EBB_SIMULATION_BACKEND_SELECTION_H
#define EBB_SIMULATION_BACKEND_SELECTION_H

#include "simulation/run.h"

/* Sets `run->kernel.backend`. */
[[nodiscard]] bool ebb_select_backend(struct ebb_run *run, struct ebb_error *error);

#endif
