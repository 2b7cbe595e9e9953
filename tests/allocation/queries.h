/* Query sequences over an array. */
#ifndef EBB_TESTS_ALLOCATION_QUERIES_H
#define EBB_TESTS_ALLOCATION_QUERIES_H

#include "directory.h"

static inline struct ebb_range_query get_array_query(const void *queries, uint32_t id,
                                                     struct ebb_predicate *) {
    return ((const struct ebb_range_query *)queries)[id];
}

/* Selects the nodes for `queries[id]`. */
static inline struct ebb_engagement select_nodes(struct ebb_directory *directory,
                                                 const struct ebb_range_query *queries, uint32_t id,
                                                 uint32_t count) {
    return ebb_directory_select_nodes(directory, (struct ebb_query_sequence){.get = get_array_query,
                                                                             .context = queries,
                                                                             .first_id = id,
                                                                             .stride = 1,
                                                                             .end_id = count});
}

#endif
