#include "batch.h"

#include "statistics.h"

#include <ebbsim/vector.h>

#include <string.h>

constexpr uint32_t TILE_SLOTS = 64;
/* Bounds the memory of the results. */
constexpr size_t MAX_CANDIDATES = 1 << 20;
constexpr uint32_t PREFETCH_DISTANCE = 4;
constexpr uint32_t MAX_PREFETCHED_QUERIES = 8;
/* With fewer queries, reading a node's bit of each is faster than transposing the tiles. */
constexpr uint32_t MIN_TRANSPOSED_QUERIES = 16;

/* The candidates of 64 slots in one block of nodes. Row s is first the set of slot s. After
 * `transpose_tile`, `rows[n % 64][n / 64]` has the slots of node n of the block. The padding keeps
 * the same row of different tiles out of the same cache set. */
struct ebb_bit_tile {
    uint64_t rows[TILE_SLOTS][EBB_BLOCK_WORDS];
    char padding[64];
};

static size_t count_tiles(uint32_t node_count) {
    return ebb_count_node_blocks(node_count) * (EBB_MAX_BATCH_QUERIES / TILE_SLOTS);
}

size_t ebb_query_batch_get_size(uint32_t node_count) {
    return sizeof(struct ebb_query_batch) + count_tiles(node_count) * sizeof(struct ebb_bit_tile) +
           node_count * sizeof(uint32_t);
}

struct ebb_query_batch *ebb_query_batch_create(struct ebb_arena *arena, struct ebb_box_index *index,
                                               uint32_t node_count) {
    struct ebb_query_batch *batch = EBB_NEW(arena, struct ebb_query_batch, 1);
    batch->arena = arena;
    batch->index = index;
    batch->block_count = ebb_count_node_blocks(node_count);
    batch->tiles = EBB_NEW(arena, struct ebb_bit_tile, count_tiles(node_count));
    batch->node_set = EBB_NEW(arena, uint64_t, batch->block_count *EBB_BLOCK_WORDS);
    batch->nodes = EBB_NEW(arena, uint32_t, node_count + EBB_LIST_SLACK);
    return batch;
}

void ebb_query_batch_invalidate(struct ebb_query_batch *batch) {
    batch->next_slot = batch->count;
    if (batch->used_count > 0) {
        batch->previous_used_count = batch->used_count;
        batch->used_count = 0;
    }
}

static struct ebb_bit_tile *get_tile(const struct ebb_query_batch *batch, size_t slot,
                                     size_t block) {
    return &batch->tiles[slot / TILE_SLOTS * batch->block_count + block];
}

/* Stores the set of candidates of `slot`, and returns its size. */
EBB_VECTORISED static uint32_t store_candidates(const struct ebb_query_batch *batch, uint32_t slot,
                                                const uint64_t *restrict set) {
    uint32_t count = 0;
    uint64_t *restrict node_set = batch->node_set;
    struct ebb_bit_tile *restrict tiles = get_tile(batch, slot, 0);
    for (size_t block = 0, block_count = batch->block_count; block < block_count; block++) {
#pragma GCC unroll 4
        for (size_t w = 0; w < EBB_BLOCK_WORDS; w++) {
            const uint64_t word = set[block * EBB_BLOCK_WORDS + w];
            tiles[block].rows[slot % TILE_SLOTS][w] = word;
            node_set[block * EBB_BLOCK_WORDS + w] |= word;
            count += (uint32_t)__builtin_popcountll(word);
        }
    }
    return count;
}

/* Copies `query`. Returns whether the batch can take another. */
static bool add_query(struct ebb_query_batch *batch, uint32_t id, struct ebb_range_query query) {
    const uint32_t slot = batch->count++;
    batch->ids[slot] = id;
    batch->queries[slot].count = query.count;
    batch->candidate_counts[slot] =
        store_candidates(batch, slot, ebb_box_index_find_candidates(batch->index, query));
    batch->candidate_count += batch->candidate_counts[slot];
    EBB_RESERVE(batch->arena, batch->predicates, batch->predicates.count + query.count);
    memcpy(batch->predicates.items + batch->predicates.count, query.predicates,
           query.count * sizeof *query.predicates);
    batch->predicates.count += query.count;
    const uint32_t limit = EBB_MAX(batch->used_count, batch->previous_used_count / 2);
    return batch->count < EBB_MIN(limit, EBB_MAX_BATCH_QUERIES) &&
           batch->candidate_count < MAX_CANDIDATES;
}

/* Moves the members of `node_set` to `nodes`, and returns their count. */
EBB_VECTORISED static uint32_t extract_nodes(struct ebb_query_batch *batch) {
    uint32_t count = 0;
    for (uint32_t w = 0; w < batch->block_count * EBB_BLOCK_WORDS; w++) {
        count += ebb_list_bits(batch->node_set[w], w * 64, batch->nodes + count);
        batch->node_set[w] = 0;
    }
    return count;
}

/* Exchanges the high `shift` bits of each group of 2 * shift in `a` with the low ones in `b`. */
static void swap_bits(uint64_t *restrict a, uint64_t *restrict b, unsigned shift, uint64_t mask) {
    for (size_t w = 0; w < EBB_BLOCK_WORDS; w++) {
        const uint64_t difference = (a[w] >> shift ^ b[w]) & mask;
        a[w] ^= difference << shift;
        b[w] ^= difference;
    }
}

/* Transposes each column of words as a 64 by 64 bit matrix, by swapping ever smaller quadrants.
 * The rows from `row_count` on are cleared first. */
EBB_VECTORISED static void transpose_tile(struct ebb_bit_tile *tile, uint32_t row_count) {
    memset(tile->rows + row_count, 0, (TILE_SLOTS - row_count) * sizeof tile->rows[0]);
    uint64_t mask = UINT32_MAX;
    for (unsigned shift = TILE_SLOTS / 2; shift > 0; shift /= 2, mask ^= mask << shift) {
        for (size_t row = 0; row < TILE_SLOTS; row = (row + shift + 1) & ~(size_t)shift) {
            swap_bits(tile->rows[row], tile->rows[row + shift], shift, mask);
        }
    }
}

static void transpose_block(const struct ebb_query_batch *batch, size_t block) {
    for (uint32_t slot = 0; slot < batch->count; slot += TILE_SLOTS) {
        transpose_tile(get_tile(batch, slot, block), EBB_MIN(batch->count - slot, TILE_SLOTS));
    }
}

/* Lists the slots for which `node` is a candidate, and returns their count. */
EBB_VECTORISED static uint32_t list_slots(const struct ebb_query_batch *batch, uint32_t node,
                                          uint32_t *restrict slots) {
    const struct ebb_bit_tile *tile = get_tile(batch, 0, node / EBB_BLOCK_NODES);
    const size_t word = node / 64 % EBB_BLOCK_WORDS;
    uint32_t count = 0;
    if (batch->count < MIN_TRANSPOSED_QUERIES) {
        for (uint32_t slot = 0; slot < batch->count; slot++) {
            slots[count] = slot;
            count += (uint32_t)(tile->rows[slot][word] >> node % 64 & 1);
        }
        return count;
    }
    for (uint32_t slot = 0; slot < batch->count; slot += TILE_SLOTS) {
        count += ebb_list_bits(tile[slot / TILE_SLOTS * batch->block_count].rows[node % 64][word],
                               slot, slots + count);
    }
    return count;
}

static void evaluate_queries(struct ebb_query_batch *batch, struct ebb_batch_visitor visitor) {
    const struct ebb_predicate *predicates = batch->predicates.items;
    for (uint32_t slot = 0; slot < batch->count; slot++) {
        batch->queries[slot].predicates = predicates;
        visitor.reset(visitor.context, slot);
        predicates += batch->queries[slot].count;
    }
    const uint32_t node_count = extract_nodes(batch);
    struct {
        uint32_t slots[EBB_MAX_BATCH_QUERIES + EBB_LIST_SLACK];
        uint32_t count;
    } pipeline[PREFETCH_DISTANCE] = {};
    for (uint32_t i = 0; i < node_count + PREFETCH_DISTANCE; i++) {
        typeof(pipeline[0]) *stage = &pipeline[i % PREFETCH_DISTANCE];
        if (i >= PREFETCH_DISTANCE) {
            visitor.visit(visitor.context, batch->nodes[i - PREFETCH_DISTANCE], stage->slots,
                          stage->count);
        }
        if (i < node_count) {
            const uint32_t block = batch->nodes[i] / EBB_BLOCK_NODES;
            if (batch->count >= MIN_TRANSPOSED_QUERIES &&
                (i == 0 || block != batch->nodes[i - 1] / EBB_BLOCK_NODES)) {
                transpose_block(batch, block);
            }
            stage->count = list_slots(batch, batch->nodes[i], stage->slots);
            for (uint32_t k = 0; k < EBB_MIN(stage->count, MAX_PREFETCHED_QUERIES); k++) {
                visitor.prefetch(visitor.context, batch->nodes[i], batch->queries[stage->slots[k]]);
            }
        }
    }
}

uint32_t ebb_query_batch_take(struct ebb_query_batch *batch, struct ebb_query_sequence queries,
                              struct ebb_batch_visitor visitor) {
    while (batch->next_slot < batch->count && batch->ids[batch->next_slot] != queries.first_id) {
        batch->next_slot++;
    }
    if (batch->next_slot == batch->count) {
        batch->count = batch->next_slot = 0;
        batch->candidate_count = batch->predicates.count = 0;
        struct ebb_predicate buffer[EBB_ALLOCATION_MAX_COLUMNS];
        bool has_capacity = true;
        for (uint32_t id = queries.first_id; has_capacity && id < queries.end_id;
             id += queries.stride) {
            has_capacity = add_query(batch, id, queries.get(queries.context, id, buffer));
        }
        evaluate_queries(batch, visitor);
    }
    batch->used_count++;
    return batch->next_slot++;
}
