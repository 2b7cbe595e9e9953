/* A controller's signature store and node selection (equation 6). */
#ifndef EBB_ALLOCATION_DIRECTORY_H
#define EBB_ALLOCATION_DIRECTORY_H

#include "query/batch.h"

typedef EBB_VECTOR(uint32_t) ebb_node_list;

struct ebb_directory {
    const struct ebb_allocation_methods *methods;
    struct ebb_allocation_context context;
    struct ebb_arena *arena;
    struct ebb_box_index *index; /* NULL unless the strategy has `bounds` */
    void **signatures;           /* by node; NULL until one is received */
    uint32_t *selected;
    struct ebb_predicate *predicates; /* of the last query, unless it is in `batch` */
    uint32_t node_count;
    struct ebb_query_batch *batch; /* NULL unless the strategy has both `bounds` and `engage` */
    ebb_node_list *selections;     /* by slot of `batch` */
};

/* Valid until the next selection. */
struct ebb_engagement {
    struct ebb_range_query query;
    const uint32_t *nodes; /* ascending */
    uint32_t count;
    uint32_t examined_count; /* candidates returned by the index */
};

struct ebb_directory ebb_directory_create(const struct ebb_allocation_methods *methods,
                                          struct ebb_allocation_context context,
                                          uint32_t node_count);
void ebb_directory_destroy(struct ebb_directory *directory);

void ebb_directory_store(struct ebb_directory *directory, uint32_t node, const void *bytes,
                         size_t size);

/* Selects the nodes for the first of `queries`; the others are evaluated ahead if that is faster.
 * `first_id` must increase from call to call. If the strategy uses signatures, nodes without a
 * stored signature are never selected. */
struct ebb_engagement ebb_directory_select_nodes(struct ebb_directory *directory,
                                                 struct ebb_query_sequence queries);

#endif
