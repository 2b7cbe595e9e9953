/* An aggregator's update log. Every function requires the node's aggregator to be online. */
#ifndef EBB_DIAS_UPDATE_LOG_H
#define EBB_DIAS_UPDATE_LOG_H

#include "protocols/relay/relay.h"

/* Prefetches what merging the first few `updates` will access. */
void ebb_update_log_prefetch(const void *aggregator, const struct update *updates, size_t count);

/* Merges the `updates` that are newer than the stored ones. */
void ebb_update_log_merge(struct ebb_node *node, const struct update *updates, size_t count,
                          bool is_from_parent);

/* Call it when the parent changes: the new one has sent none of the stored updates. */
void ebb_update_log_forget_parent(struct ebb_node *node);

/* Marks as failed every supplier whose newest update is at or before `position`. */
void ebb_update_log_expire(struct ebb_node *node, uint32_t position);

struct update ebb_update_log_find(const struct ebb_node *node, uint32_t supplier);

/* Copies one batch of the updates after `*cursor`, advances `*cursor` and returns their count. If
 * `is_for_parent`, skips the updates that the parent has sent. */
uint16_t ebb_update_log_read(const struct ebb_node *node, uint32_t *cursor, bool is_for_parent,
                             struct update *updates);

#endif
