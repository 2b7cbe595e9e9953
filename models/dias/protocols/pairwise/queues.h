/* A disseminator's queues of new and of outdated aggregators. */
#ifndef EBB_DIAS_QUEUES_H
#define EBB_DIAS_QUEUES_H

#include "protocols/pairwise/pairwise.h"

/* Buffers `contacts`. `ebb_queues_flush_pending` classifies and enqueues them, and must be called
 * before the remote state cache changes. */
void ebb_queues_add_pending(struct ebb_node *node, const struct ebb_contact *contacts,
                            size_t count);
void ebb_queues_flush_pending(struct ebb_node *node);

/* Prefetch what adding the contacts of a view, and what flushing them, will access. */
void ebb_queues_prefetch_round(const struct ebb_dias *dias, const struct ebb_dias_host *host);
void ebb_queues_prefetch_epoch(const struct ebb_dias *dias, const struct ebb_dias_host *host);

/* Removes the first `served[class]` contacts of each queue. */
void ebb_queues_remove_served(struct disseminator *self, const struct pairwise_layout *layout,
                              const uint32_t served[CONTACT_UP_TO_DATE]);

#endif
