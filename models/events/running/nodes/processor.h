/* Query processing shared by engines and complex services: one subscription per service, a reorder
 * delay for late events, matching, and simulated CPU time before results are delivered. */
#ifndef EBB_EVENTS_RUNNING_NODES_PROCESSOR_H
#define EBB_EVENTS_RUNNING_NODES_PROCESSOR_H

#include "running/nodes/processor_state.h"

void ebb_processor_init(struct ebb_processor *processor, const struct ebb_processor_hooks *hooks);
void ebb_processor_free(struct ebb_processor *processor);

/* Takes ownership of the plan, and subscribes. The query runs once it has been launched. */
struct ebb_continuous_query *ebb_processor_add(struct ebb_node *node,
                                               struct ebb_processor *processor,
                                               struct ebb_event_query *plan, const char *name);
void ebb_processor_launch(struct ebb_node *node, struct ebb_processor *processor,
                          struct ebb_continuous_query *query);

/* Removes a query, which may be NULL, and all older ones. */
void ebb_processor_remove(struct ebb_processor *processor, struct ebb_continuous_query *query);

/* Keeps `old` running until `query` is warm. Call before launching `query`. */
void ebb_processor_begin_overlap(struct ebb_processor *processor, struct ebb_continuous_query *old,
                                 struct ebb_continuous_query *query);

/* Returns the seconds from an event's end until `query` matches it. */
double ebb_processor_get_reorder_delay(const struct ebb_node *node,
                                       const struct ebb_continuous_query *query);

/* Queues a CPU job without results, which delays the later ones. */
void ebb_processor_add_work(struct ebb_node *node, struct ebb_processor *processor, double flops);

/* Resends the subscriptions, in case a message was lost or a publisher restarted. */
void ebb_processor_renew_subscriptions(struct ebb_node *node,
                                       const struct ebb_processor *processor);

/* Handlers for events, subscription acknowledgements and the processor's timers. */
void ebb_processor_receive(struct ebb_node *node, struct ebb_processor *processor,
                           const struct ebb_message *message);
void ebb_processor_handle_timer(struct ebb_node *node, struct ebb_processor *processor,
                                uint64_t tag);

/* For the role's `prefetch`. */
void ebb_processor_prefetch_message(const struct ebb_processor *processor,
                                    const struct ebb_message *message);

#endif
