/* Boxes that cover all rows, within a byte budget.
 *
 * The encoding is one frame per column, the coarseness of the grid, and the root box. Then, in
 * breadth-first order, each box larger than a cell has a split flag, followed by its two children
 * if the flag is set. */
#ifndef EBB_ALLOCATION_COVER_H
#define EBB_ALLOCATION_COVER_H

#include "query/grid.h"

/* `bytes` is the budget per column, at least 4. */
struct ebb_signature ebb_cover_encode(struct ebb_readings rows, uint32_t bytes);

/* Returns the unsplit boxes as a heap-allocated grid. */
struct ebb_grid *ebb_cover_decode(const uint8_t *code, size_t size, uint32_t column_count);

#endif
