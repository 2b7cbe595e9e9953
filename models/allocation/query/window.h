/* The rows that a node holds, and the execution of a query on them. */
#ifndef EBB_ALLOCATION_WINDOW_H
#define EBB_ALLOCATION_WINDOW_H

#include "aggregate.h"
#include "statistics.h"

/* Zero-initialized, it is the empty window. Both arrays are column-major, so the cache lines that a
 * query reads are known before it runs. */
struct ebb_row_window {
    const unsigned char *cells; /* by column: its axis, and each value quantized to two bytes */
    const double *values;
    uint32_t row_count;
    uint32_t column_bytes; /* of `cells` */
};

/* Returns the buffer size in bytes, a multiple of 64. */
size_t ebb_row_window_get_size(uint32_t column_count, uint32_t count);

/* Copies `rows` into `buffer`, which must have ebb_row_window_get_size() bytes. */
struct ebb_row_window ebb_row_window_create(void *buffer, struct ebb_readings rows);

void ebb_row_window_prefetch(const struct ebb_row_window *window, struct ebb_range_query query,
                             const struct ebb_range_aggregate *aggregate);

/* Removes from the `count` `indices` most of those whose query matches no row, if that is faster
 * than executing them. Returns the number that remain. */
uint32_t ebb_row_window_filter_queries(const struct ebb_row_window *window,
                                       const struct ebb_range_query *queries, uint32_t *indices,
                                       uint32_t count);

/* Stores in `partial` the aggregate of the matching rows whose index is at least `first_row`. */
void ebb_row_window_execute(const struct ebb_row_window *window, struct ebb_range_query query,
                            const struct ebb_range_aggregate *aggregate, uint32_t first_row,
                            struct ebb_partial *partial);

#endif
