/* The actor of a host, which sleeps until its next event and dispatches it. */
#ifndef EBB_BACKENDS_FLOW_HOST_ACTOR_H
#define EBB_BACKENDS_FLOW_HOST_ACTOR_H

#include "backends/flow/state.h"

/* Starts or wakes the actors in `runnable_hosts`, and empties the list. */
void ebb_wake_runnable_hosts(struct ebb_flow_state *flow);

/* Whether there are records or a warning for the coordinator, or no event is pending. */
bool ebb_needs_coordinator(const struct ebb_flow_state *flow);

/* Returns when all actors have ended. */
void ebb_stop_host_actors(struct ebb_flow_state *flow);

#endif
