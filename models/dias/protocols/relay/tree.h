/* The tree of aggregators. */
#ifndef EBB_DIAS_TREE_H
#define EBB_DIAS_TREE_H

#include "protocols/relay/relay.h"

/* Returns a random aggregator from the view, or a contact with the ID 0 if there is none. */
struct ebb_contact ebb_relay_sample_aggregator(struct ebb_node *node);

/* Call once per round. Polls the parent, or selects a new one after too many missed polls. */
void ebb_relay_maintain_parent(struct ebb_node *node);

void ebb_relay_handle_tree_message(struct ebb_node *node, const struct ebb_message *message);

#endif
