/* The node that runs on each host. */
#ifndef EBB_DIAS_HOST_H
#define EBB_DIAS_HOST_H

#include "context.h"

/* Returns the bytes that each node with a consumer allocates outside its state. */
size_t ebb_dias_get_heap_aggregator_size(const struct dias_context *context);

/* Returns the session counters in a node's `state`, by `ebb_session_outcome`. */
const uint64_t *ebb_dias_get_outcomes(const struct dias_context *context, const void *state);

/* A node that stops passes its session counters to `ebb_note`. */
struct ebb_role ebb_dias_make_role(const struct dias_context *context);

#endif
