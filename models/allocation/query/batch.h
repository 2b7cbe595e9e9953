/* Upcoming queries, grouped by candidate node. Testing each query's candidates separately misses
 * the cache at every node; testing a node against all its queries loads it once.
 *
 * The results are speculative: they hold until a node's box or data changes, and are then
 * discarded. The batch size follows the number of queries between such changes, which bounds the
 * wasted work by a constant factor. */
#ifndef EBB_ALLOCATION_BATCH_H
#define EBB_ALLOCATION_BATCH_H

#include "index.h"

constexpr uint32_t EBB_MAX_BATCH_QUERIES = 1024;

struct ebb_query_batch {
    struct ebb_arena *arena;
    struct ebb_box_index *index;
    size_t block_count; /* of a set of nodes */

    struct ebb_range_query queries[EBB_MAX_BATCH_QUERIES]; /* by slot, like the next two */
    uint32_t ids[EBB_MAX_BATCH_QUERIES];
    uint32_t candidate_counts[EBB_MAX_BATCH_QUERIES];
    uint32_t count;
    uint32_t next_slot;
    size_t candidate_count;       /* summed over the queries */
    uint32_t used_count;          /* queries consumed since the last invalidation */
    uint32_t previous_used_count; /* and before it */
    EBB_VECTOR(struct ebb_predicate) predicates;
    struct ebb_bit_tile *tiles; /* the candidates, by slot / 64 and block of nodes */
    uint64_t *node_set;         /* the nodes that are a candidate of any query */
    uint32_t *nodes;            /* scratch list */
};

struct ebb_query_batch *ebb_query_batch_create(struct ebb_arena *arena, struct ebb_box_index *index,
                                               uint32_t node_count);
size_t ebb_query_batch_get_size(uint32_t node_count);

void ebb_query_batch_invalidate(struct ebb_query_batch *batch);

/* The queries `first_id`, `first_id + stride` and so on, below `end_id`. */
struct ebb_query_sequence {
    struct ebb_range_query (*get)(const void *context, uint32_t id, struct ebb_predicate *buffer);
    const void *context;
    uint32_t first_id;
    uint32_t stride;
    uint32_t end_id;
};

struct ebb_batch_visitor {
    /* Called first, for each slot. */
    void (*reset)(void *context, uint32_t slot);
    /* Called shortly before `visit`, once for each of the node's first few queries. */
    void (*prefetch)(void *context, uint32_t node, struct ebb_range_query query);
    /* Called for each candidate node, in ascending order, with the slots of its queries, which it
     * may overwrite. */
    void (*visit)(void *context, uint32_t node, uint32_t *slots, uint32_t count);
    void *context;
};

/* Returns the slot of the first of `queries`, whose ID must increase from call to call. If that
 * query is not in the batch, refills the batch from `queries` and passes it to `visitor`. */
uint32_t ebb_query_batch_take(struct ebb_query_batch *batch, struct ebb_query_sequence queries,
                              struct ebb_batch_visitor visitor);

#endif
