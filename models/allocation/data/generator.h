/* Synthetic rows. Each depends only on the seed, the node and the row index, so none is
 * stored. */
#ifndef EBB_ALLOCATION_GENERATOR_H
#define EBB_ALLOCATION_GENERATOR_H

#include "workload_settings.h"

/* Stores the rows [first, first + count) of `node` in `values`. */
void ebb_generate_rows(const struct ebb_row_generator_settings *settings, uint64_t seed,
                       uint32_t column_count, uint32_t node, uint64_t first, uint32_t count,
                       double *values);

#endif
