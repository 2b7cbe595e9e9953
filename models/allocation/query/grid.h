/* Boxes quantized to 256 cells per column, stored so that one vector operation tests a query
 * against 16 boxes. Quantization is monotonic and the same for rows and queries, so a query that
 * contains a row always intersects that row's box, regardless of rounding. */
#ifndef EBB_ALLOCATION_GRID_H
#define EBB_ALLOCATION_GRID_H

#include "lanes.h"
#include "statistics.h"

constexpr int EBB_GRID_CELLS = 256;

struct ebb_grid_axis {
    struct ebb_interval span;
    double scale; /* cells per unit */
};

/* A single allocation. Each column stores its axis, followed by the low cells (complemented) and
 * the high cells of each block of 16 boxes. */
struct ebb_grid {
    uint32_t count;
    uint32_t column_bytes;
    unsigned char columns[];
};

struct ebb_grid_axis ebb_grid_create_axis(struct ebb_interval span);

static inline uint8_t ebb_grid_get_cell(const struct ebb_grid_axis *axis, double value) {
    return (uint8_t)quantize_range(value, value, axis->span.low, axis->scale, UINT8_MAX)[0];
}

/* Returns a heap-allocated grid of `count` boxes. Column c of box b is `boxes[b * column_count +
 * c]`, in units of 2^coarseness cells. */
struct ebb_grid *ebb_grid_create(const struct ebb_grid_axis *axes, uint32_t column_count,
                                 const struct ebb_cell_range *boxes, uint32_t count,
                                 uint32_t coarseness);
struct ebb_interval ebb_grid_get_span(const struct ebb_grid *grid, uint32_t column);

void ebb_grid_prefetch(const struct ebb_grid *grid, struct ebb_range_query query);

bool ebb_grid_intersects(const struct ebb_grid *grid, struct ebb_range_query query);

/* Keeps those of the `count` `indices` whose query intersects a box, and returns their number. */
uint32_t ebb_grid_filter_queries(const struct ebb_grid *grid, const struct ebb_range_query *queries,
                                 uint32_t *indices, uint32_t count);

#endif
