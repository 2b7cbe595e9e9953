/* The side of a session that sends reports and receives answers. */
#ifndef EBB_DIAS_DISSEMINATOR_H
#define EBB_DIAS_DISSEMINATOR_H

#include "protocols/pairwise/pairwise.h"

/* Opens up to `sessions` sessions with queued aggregators. */
void ebb_disseminator_begin_epoch(struct ebb_node *node);

/* Runs the discovery strategy on the current view, and sends the rollbacks that are due. */
void ebb_disseminator_discover(struct ebb_node *node);

void ebb_disseminator_receive(struct ebb_node *node, const struct ebb_message *message);

#endif
