/* Creating node groups, and the index from hosts to their nodes. */
#ifndef EBB_KERNEL_NODE_TABLE_H
#define EBB_KERNEL_NODE_TABLE_H

#include "kernel/kernel.h"

/* Adds `count` nodes, whose hosts the caller then sets. Returns NULL past EBB_MAX_NODE_GROUPS or
 * 2^EBB_INDEX_BITS - 1 nodes. */
struct ebb_node_group *ebb_add_node_group(struct ebb_kernel *kernel, struct ebb_node_owner *owner,
                                          const struct ebb_role *role, uint32_t count,
                                          const void *shared);

/* Allocates the group's states, which `check` does not need. */
void ebb_allocate_node_states(const struct ebb_kernel *kernel, struct ebb_node_group *group);

/* Seeds the nodes' random streams and builds `host_nodes`. No group can be added afterwards. */
void ebb_finalize_node_table(struct ebb_kernel *kernel, uint64_t seed);

#endif
