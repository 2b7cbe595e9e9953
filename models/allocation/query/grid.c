#include "grid.h"

#include <ebbsim/vector.h>

struct block {
    byte_vector inverted_low;
    byte_vector high;
};

struct column {
    struct ebb_grid_axis axis;
    struct block blocks[];
};

static uint32_t count_blocks(uint32_t box_count) {
    return (box_count + EBB_GRID_LANES - 1) / EBB_GRID_LANES;
}

static size_t get_column_size(uint32_t box_count) {
    return sizeof(struct column) + count_blocks(box_count) * sizeof(struct block);
}

static const struct column *get_column(const struct ebb_grid *grid, size_t column) {
    return (const struct column *)(grid->columns + column * grid->column_bytes);
}

struct ebb_grid_axis ebb_grid_create_axis(struct ebb_interval span) {
    const double scale = EBB_GRID_CELLS / (span.high - span.low);
    return (struct ebb_grid_axis){.span = span, .scale = isfinite(scale) ? scale : 0};
}

struct ebb_grid *ebb_grid_create(const struct ebb_grid_axis *axes, uint32_t column_count,
                                 const struct ebb_cell_range *boxes, uint32_t count,
                                 uint32_t coarseness) {
    const size_t column_bytes = get_column_size(count);
    struct ebb_grid *grid = ebb_allocate(NULL, 1, sizeof *grid + column_count * column_bytes);
    *grid = (struct ebb_grid){.count = count, .column_bytes = (uint32_t)column_bytes};
    for (size_t c = 0; c < column_count; c++) {
        struct column *column = (struct column *)(grid->columns + c * column_bytes);
        column->axis = axes[c];
        for (size_t box = 0; box < count; box++) {
            const struct ebb_cell_range range = boxes[box * column_count + c];
            uint8_t *lane = (uint8_t *)&column->blocks[box / EBB_GRID_LANES] + box % EBB_GRID_LANES;
            lane[offsetof(struct block, inverted_low)] = (uint8_t)~(range.low << coarseness);
            lane[offsetof(struct block, high)] = (uint8_t)(((range.high + 1) << coarseness) - 1);
        }
    }
    return grid;
}

struct ebb_interval ebb_grid_get_span(const struct ebb_grid *grid, uint32_t column) {
    return get_column(grid, column)->axis.span;
}

void ebb_grid_prefetch(const struct ebb_grid *grid, struct ebb_range_query query) {
    const size_t last = grid->column_bytes - 1;
    for (uint32_t p = 0; p < query.count; p++) {
        const char *column = (const char *)get_column(grid, query.predicates[p].column);
        ebb_prefetch(column);
        ebb_prefetch(column + last / 2);
        ebb_prefetch(column + last);
    }
}

/* Tests `block_count` blocks from `first_block` on, without a branch that depends on the data. */
EBB_INLINED bool test_blocks(const struct ebb_grid *grid, struct ebb_range_query query,
                             uint32_t first_block, uint32_t block_count) {
    byte_vector gaps[2] = {};
    for (uint32_t p = 0; p < query.count; p++) {
        const struct ebb_predicate *predicate = &query.predicates[p];
        const struct column *column = get_column(grid, predicate->column);
        const int_vector range = quantize_range(
            predicate->low, predicate->high, column->axis.span.low, column->axis.scale, UINT8_MAX);
        const byte_vector low = broadcast_byte(range, 0);
        const byte_vector inverted_high = ~broadcast_byte(range, sizeof range[0]);
#pragma GCC unroll 2
        for (uint32_t b = 0; b < block_count; b++) {
            const struct block *boxes = &column->blocks[first_block + b];
            gaps[b] |= subtract_saturated(low, boxes->high) |
                       subtract_saturated(inverted_high, boxes->inverted_low);
        }
    }
    const uint64_t bits = find_zero_lanes(gaps[0]) | find_zero_lanes(gaps[1]) << EBB_GRID_LANES;
    const uint32_t box_count =
        EBB_MIN(grid->count - first_block * EBB_GRID_LANES, block_count * EBB_GRID_LANES);
    return (bits & get_low_bits(box_count)) != 0;
}

/* A range outside a column's span is clamped to its first or last cell, so `test_spans` must hold
 * too. */
EBB_INLINED bool test_boxes(const struct ebb_grid *grid, struct ebb_range_query query) {
    const uint32_t block_count = count_blocks(grid->count);
    bool intersects = block_count % 2 != 0 && test_blocks(grid, query, block_count - 1, 1);
    for (uint32_t b = 0; b + 1 < block_count; b += 2) {
        intersects |= test_blocks(grid, query, b, 2);
    }
    return intersects;
}

EBB_INLINED bool test_spans(const struct ebb_grid *grid, struct ebb_range_query query) {
    bool is_outside = false;
    for (uint32_t p = 0; p < query.count; p++) {
        const struct ebb_predicate *predicate = &query.predicates[p];
        const struct ebb_interval span = get_column(grid, predicate->column)->axis.span;
        is_outside |= (predicate->high < span.low) | (predicate->low > span.high);
    }
    return !is_outside;
}

EBB_VECTORISED uint32_t ebb_grid_filter_queries(const struct ebb_grid *grid,
                                                const struct ebb_range_query *queries,
                                                uint32_t *restrict indices, uint32_t count) {
    const uint32_t *end = indices + count;
    uint32_t *kept = indices;
    if (count_blocks(grid->count) == 2) { /* the default budget */
        for (const uint32_t *index = indices; index < end; index++) {
            *kept = *index;
            kept += test_blocks(grid, queries[*index], 0, 2);
        }
    } else {
        for (const uint32_t *index = indices; index < end; index++) {
            *kept = *index;
            kept += test_boxes(grid, queries[*index]);
        }
    }
    end = kept;
    kept = indices;
    for (const uint32_t *index = indices; index < end; index++) {
        *kept = *index;
        kept += test_spans(grid, queries[*index]);
    }
    return (uint32_t)(kept - indices);
}

bool ebb_grid_intersects(const struct ebb_grid *grid, struct ebb_range_query query) {
    return ebb_grid_filter_queries(grid, &query, &(uint32_t){0}, 1) > 0;
}
