/* The node of a fixed overlay. Its neighbours never change; it polls them in turn for their
 * fields. */
#ifndef EBB_SAMPLING_FIXED_PEER_H
#define EBB_SAMPLING_FIXED_PEER_H

#include "context.h"

extern const struct ebb_role ebb_fixed_peer_role;

/* Returns at most `max_count` neighbours. If there are more, the returned range advances as the
 * node polls them. */
struct ebb_view ebb_fixed_peer_get_view(const void *state, uint32_t max_count);

/* For the observer: all neighbours of node `index`, without fields and ages, or none if it has not
 * started. It follows no pointer of `state`. */
struct ebb_view ebb_fixed_peer_get_neighbours(const struct ebb_sampling *sampling, uint32_t index,
                                              const void *state);

#endif
