/* The side of a session that answers reports. Its memory is the holdings, then the filters. */
#ifndef EBB_DIAS_AGGREGATOR_H
#define EBB_DIAS_AGGREGATOR_H

#include "protocols/pairwise/pairwise.h"

void ebb_aggregator_prefetch(const struct ebb_dias *dias, const struct ebb_dias_host *host,
                             const struct report *report);

/* Stores the local supplier's selected state, which needs no session. */
void ebb_aggregator_update_own_state(struct ebb_node *node);

void ebb_aggregator_receive(struct ebb_node *node, const struct ebb_message *message);

#endif
