/* A bitmap index of one box per node. Each column is divided into bins at quantiles. Each bin
 * has two bit sets: the nodes whose box starts in or before it, and those whose box ends in or
 * after it. A query intersects two sets per predicate, so unlike in a spatial tree, unconstrained
 * columns do not increase its cost. */
#ifndef EBB_ALLOCATION_INDEX_H
#define EBB_ALLOCATION_INDEX_H

#include <ebbsim/allocation.h>

struct ebb_box_index;

size_t ebb_box_index_get_size(uint32_t node_count, uint32_t column_count);
struct ebb_box_index *ebb_box_index_create(struct ebb_arena *arena, uint32_t node_count,
                                           uint32_t column_count);

static inline bool ebb_box_intersects(const struct ebb_interval *box,
                                      struct ebb_range_query query) {
    bool intersects = true;
    for (uint32_t p = 0; p < query.count; p++) {
        const struct ebb_predicate *predicate = &query.predicates[p];
        const struct ebb_interval side = box[predicate->column];
        intersects &= (side.low <= predicate->high) & (side.high >= predicate->low);
    }
    return intersects;
}

constexpr uint32_t EBB_LIST_SLACK = 8;

/* Lists `offset` plus the position of each set bit, and may write EBB_LIST_SLACK elements more.
 * Extracting that many bits per iteration, even if fewer are set, avoids most mispredicted loop
 * exits. */
static inline uint32_t ebb_list_bits(uint64_t bits, uint32_t offset, uint32_t *positions) {
    const uint32_t count = (uint32_t)__builtin_popcountll(bits);
    do {
#pragma GCC unroll 8
        for (uint32_t i = 0; i < EBB_LIST_SLACK; i++) {
            *positions++ = offset + (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << 63);
            bits &= bits - 1;
        }
    } while (bits != 0);
    return count;
}

/* Sets the box of `node`, one interval per column. A NULL `box` removes the node. */
void ebb_box_index_set(struct ebb_box_index *index, uint32_t node, const struct ebb_interval *box);

/* A set of nodes is a bit array of whole blocks. */
constexpr uint32_t EBB_BLOCK_WORDS = 4;
constexpr uint32_t EBB_BLOCK_NODES = 64 * EBB_BLOCK_WORDS;

static inline size_t ebb_count_node_blocks(uint32_t node_count) {
    return ((size_t)node_count + EBB_BLOCK_NODES - 1) / EBB_BLOCK_NODES;
}

/* Returns the set of all nodes whose box intersects `query`, plus some false positives. It is valid
 * until the next search. */
const uint64_t *ebb_box_index_find_candidates(struct ebb_box_index *index,
                                              struct ebb_range_query query);

/* Lists, in ascending order, the nodes whose box intersects `query`. `nodes` must have capacity for
 * node_count + EBB_LIST_SLACK elements. */
uint32_t ebb_box_index_find_exact(struct ebb_box_index *index, struct ebb_range_query query,
                                  uint32_t *nodes);

#endif
