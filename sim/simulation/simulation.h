/* The interface of this layer. SimGrid allows one simulation per process, so each call of
 * `ebb_execute_simulation` needs its own process, in every mode. */
#ifndef EBB_SIMULATION_SIMULATION_H
#define EBB_SIMULATION_SIMULATION_H

#include "simulation/request.h"

/* `result` must be zero-initialized. Its data is allocated in `arena`, which is the run's arena. */
[[nodiscard]] bool ebb_execute_simulation(const struct ebb_simulation_request *request,
                                          struct ebb_arena *arena,
                                          struct ebb_simulation_result *result,
                                          struct ebb_error *error);

/* SimGrid's version, such as "3.32.0". */
const char *ebb_get_simgrid_version(struct ebb_arena *arena);

#endif
