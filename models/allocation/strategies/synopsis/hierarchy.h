/* Agglomerative clustering of rows into a binary tree of boxes: each step merges the pair whose
 * bounding box has the minimum perimeter. Outliers are merged last, which matters because the empty
 * space around them causes false positives. */
#ifndef EBB_ALLOCATION_HIERARCHY_H
#define EBB_ALLOCATION_HIERARCHY_H

#include "query/grid.h"

/* Boxes with an index < leaf_count are leaves; the last box is the root. */
struct ebb_box_tree {
    uint32_t leaf_count;
    uint32_t count;
    uint32_t column_count;
    uint32_t stride;
    /* `stride` bytes per box. Each column stores 255 - low cell, then the high cell, so the
     * union of two boxes is the bytewise maximum and the perimeter is linear in the byte sum. */
    uint8_t *sides;
    uint32_t *sums;
    uint32_t (*children)[2];
    double work; /* operations */
};

/* Rows beyond `max_leaves` are clustered incrementally, in time linear in the row count. */
struct ebb_box_tree ebb_box_tree_build(struct ebb_readings rows, const struct ebb_grid_axis *axes,
                                       uint32_t max_leaves);
void ebb_box_tree_free(struct ebb_box_tree *tree);

#endif
