/* A processor's cache hints, which change nothing that it does. */
#ifndef EBB_EVENTS_RUNNING_NODES_PREFETCH_H
#define EBB_EVENTS_RUNNING_NODES_PREFETCH_H

#include "running/nodes/processor_state.h"

/* For the role's `prefetch_timer`. */
void ebb_processor_prefetch_timer(struct ebb_processor *processor, uint64_t tag);

/* For passing an event to the queries of `feed`, in this order. Each reads the memory that the one
 * before requests. */
void ebb_feed_prefetch_inputs(const struct ebb_feed *feed);
void ebb_feed_prefetch_first_queries(const struct ebb_feed *feed);
void ebb_feed_prefetch_first_buffers(const struct ebb_feed *feed);

/* Continues those before the event is passed to `feed->query_inputs[index]`. */
void ebb_feed_prefetch_ahead(const struct ebb_feed *feed, size_t index);

#endif
