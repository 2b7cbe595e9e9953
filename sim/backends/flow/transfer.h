/* Messages as SimGrid transfers, which share the bandwidth of their links. */
#ifndef EBB_BACKENDS_FLOW_TRANSFER_H
#define EBB_BACKENDS_FLOW_TRANSFER_H

#include "backends/flow/state.h"

/* Takes a heap-allocated message from the worker's node to another host. The difference of its
 * `time` and `send_time` is added to its arrival time. */
void ebb_add_transfer(struct ebb_flow_state *flow, uint32_t host, struct ebb_event *message);

/* Starts the transfers that were added. It must be called outside all actors. */
void ebb_start_transfers(struct ebb_flow_state *flow);

/* Delivers or drops the message of a transfer that SimGrid has ended. Returns its back end. */
struct ebb_flow_state *ebb_finish_transfer(struct ebb_transfer *transfer, bool has_succeeded);

/* At a barrier: drops the transfers that need a host or link that is now down. */
void ebb_fail_broken_transfers(struct ebb_flow_state *flow);

/* Cancels and frees all transfers, at the end of the run. */
void ebb_discard_transfers(struct ebb_flow_state *flow);

/* The seconds that the first link of some routes needs for all unfinished transfers on it. */
double ebb_get_flow_backlog(const struct ebb_flow_state *flow, uint32_t link);

#endif
