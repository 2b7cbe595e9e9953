/* Descriptors never move: incoming ones fill the slots of those that are dropped. Loops process
 * blocks of eight 32-bit words, one AVX2 register. The block size determines `stride`, and
 * through it the random draws, so it is the same on every CPU. */
#include "view.h"

#include <ebbsim/vector.h>

#include <stdatomic.h>

constexpr size_t BLOCK = EBB_VIEW_BLOCK;
constexpr size_t DRAWS_PER_WORD = 4; /* four draws use at most 36 of the 64 random bits */
constexpr int SLOT_BITS = 10;
constexpr int MAX_CANDIDATES = 1 << SLOT_BITS; /* slots of a view, followed by those of a message */
constexpr int MAX_AGE = UINT16_MAX;

typedef int32_t block __attribute__((vector_size(BLOCK * sizeof(int32_t)), aligned(4), may_alias));
typedef uint32_t unsigned_block __attribute__((vector_size(sizeof(block))));
typedef int16_t half_word_block __attribute__((vector_size(sizeof(block))));
typedef uint16_t slot_block
    __attribute__((vector_size(BLOCK * sizeof(uint16_t)), aligned(2), may_alias));

#define BLOCK_AT(words, index) (*(block *)((words) + (index)))
#define CONST_BLOCK_AT(words, index) (*(const block *)((words) + (index)))

static const block LANE_INDICES = {0, 1, 2, 3, 4, 5, 6, 7};

/* Vectors are passed by pointer, since the clones have different calling conventions for them. */
EBB_INLINED void update_maxima(block *maxima, const block *values) {
    int32_t lanes[BLOCK];
    for (size_t lane = 0; lane < BLOCK; lane++) {
        lanes[lane] = EBB_MAX((*maxima)[lane], (*values)[lane]);
    }
    *maxima = CONST_BLOCK_AT(lanes, 0);
}

EBB_INLINED int32_t reduce_max(const block *values) {
    block maxima = __builtin_shufflevector(*values, *values, 4, 5, 6, 7, 0, 1, 2, 3);
    update_maxima(&maxima, values);
    block others = __builtin_shufflevector(maxima, maxima, 2, 3, 0, 1, 6, 7, 4, 5);
    update_maxima(&maxima, &others);
    return EBB_MAX(maxima[0], maxima[1]);
}

EBB_INLINED uint32_t reduce_or(const block *input) {
    block bits = *input;
    bits |= __builtin_shufflevector(bits, bits, 4, 5, 6, 7, 0, 1, 2, 3);
    bits |= __builtin_shufflevector(bits, bits, 2, 3, 0, 1, 6, 7, 4, 5);
    return (uint32_t)(bits[0] | bits[1]);
}

/* A key is `age << SLOT_BITS | slot`, so keys sort by age. Slots from `end` on get negative keys.
 */
EBB_INLINED void make_keys(block *keys, const uint32_t *ages, const block *slots, uint32_t end) {
    *keys = (block)((unsigned_block)CONST_BLOCK_AT(ages, 0) << SLOT_BITS) | *slots |
            (*slots > (int32_t)end - 1);
}

EBB_INLINED void increment_ages(uint32_t *result, const uint32_t *ages) {
    BLOCK_AT(result, 0) = CONST_BLOCK_AT(ages, 0) - (CONST_BLOCK_AT(ages, 0) < MAX_AGE);
}

EBB_INLINED int32_t find_max_key(const int32_t *keys, size_t count) {
    block maxima = {};
    for (size_t i = 0; i < count; i += BLOCK) {
        update_maxima(&maxima, &CONST_BLOCK_AT(keys, i));
    }
    return reduce_max(&maxima);
}

EBB_INLINED uint32_t get_key_slot(int32_t key) {
    return (uint32_t)key % MAX_CANDIDATES;
}

/* Sets the keys of the view's slots, and fills `pool` with their indices. Returns the maximum key.
 */
EBB_INLINED int32_t index_view(const struct ebb_descriptors *view, int32_t *keys, uint32_t *pool) {
    const uint32_t *ages = view->words + 2 * (size_t)view->stride;
    const uint32_t count = view->count;
    block slots = LANE_INDICES;
    block maxima = {};
    for (size_t i = 0; i < count; i += BLOCK, slots += (int32_t)BLOCK) {
        block block_keys;
        make_keys(&block_keys, ages + i, &slots, count);
        update_maxima(&maxima, &block_keys);
        BLOCK_AT(keys, i) = block_keys;
        BLOCK_AT(pool, i) = slots;
    }
    return reduce_max(&maxima);
}

EBB_VECTORISED uint32_t ebb_view_find_oldest(const struct ebb_descriptors *view) {
    int32_t keys[MAX_CANDIDATES];
    uint32_t pool[MAX_CANDIDATES];
    return get_key_slot(index_view(view, keys, pool));
}

void ebb_view_increment_ages(const struct ebb_descriptors *view) {
    uint32_t *ages = view->words + 2 * (size_t)view->stride;
    for (size_t i = 0; i < view->count; i += BLOCK) {
        increment_ages(ages + i, ages + i);
    }
}

/* Draws position i below `bound - i`, for i below `count`. It may write up to three more. */
EBB_INLINED void draw_positions(struct ebb_random *random, size_t bound, size_t count,
                                uint32_t *positions) {
    struct ebb_random stream = *random;
    for (const uint32_t *end = positions + count; positions < end;) {
        uint64_t bits = ebb_random_bits(&stream);
#pragma GCC unroll 4
        for (size_t i = 0; i < DRAWS_PER_WORD; i++) {
            const __uint128_t product = (__uint128_t)bits * bound--;
            *positions++ = (uint32_t)(product >> 64);
            bits = (uint64_t)product;
        }
    }
    *random = stream;
}

/* `count` steps, at most BLOCK, of a Fisher-Yates shuffle of the pool, which ends at `pool_end`. */
EBB_INLINED void sample_block(const struct ebb_descriptors *view, uint32_t *pool,
                              const uint32_t *pool_end, const uint32_t *positions, size_t count,
                              struct ebb_descriptor_block *sample, uint16_t *slots) {
    const uint32_t *peers = view->words;
    const uint32_t *fields = peers + view->stride;
    const uint32_t *ages = fields + view->stride;
    /* A CPU may delay a load until it has the addresses of all earlier stores. They are therefore
     * loaded for a whole block first, and the fence keeps the compiler from undoing that. */
    size_t drawn[BLOCK] = {};
#pragma GCC unroll 8
    for (size_t i = 0; i < BLOCK && i < count; i++) {
        drawn[i] = positions[i];
    }
    atomic_signal_fence(memory_order_seq_cst);
#pragma GCC unroll 8
    for (size_t i = 0; i < BLOCK && i < count; i++) {
        const size_t slot = pool[drawn[i]];
        pool[drawn[i]] = *--pool_end;
        slots[i] = (uint16_t)slot;
        sample->peers[i] = peers[slot];
        sample->fields[i] = fields[slot];
        sample->ages[i] = ages[slot];
    }
}

EBB_VECTORISED void ebb_view_fill_buffer(const struct ebb_view_parameters *parameters,
                                         const struct ebb_descriptors *view,
                                         struct ebb_random *random,
                                         struct ebb_view_message *message, uint16_t *slots) {
    int32_t keys[MAX_CANDIDATES];
    uint32_t pool[MAX_CANDIDATES];
    uint32_t positions[MAX_CANDIDATES / 2];
    const struct ebb_descriptors descriptors =
        *view; /* which stores to the message cannot change */
    const size_t count = message->count;
    const size_t final_size =
        descriptors.count - EBB_MIN(parameters->heal, descriptors.count - count);
    int32_t max_key = index_view(&descriptors, keys, pool);
    draw_positions(random, final_size, count, positions);
    for (size_t pool_size = descriptors.count; pool_size > final_size;) {
        uint32_t position = get_key_slot(max_key);
        keys[position] = -1;
        /* A position past the end stores where its slot was moved. */
        while (position >= pool_size) {
            position = pool[position];
        }
        pool[position] = pool[--pool_size];
        pool[pool_size] = position;
        max_key = pool_size > final_size ? find_max_key(keys, descriptors.count) : 0;
    }
    struct ebb_descriptor_block *sample = message->blocks;
    size_t first = 0;
    for (; first + BLOCK <= count; first += BLOCK) {
        sample_block(&descriptors, pool, pool + final_size - first, positions + first, BLOCK,
                     sample++, slots + first);
    }
    sample_block(&descriptors, pool, pool + final_size - first, positions + first, count - first,
                 sample, slots + first);
}

/* The candidates for the merged view: the view's slots, then from `stride` on the message's
 * descriptors and last the sender's. */
struct merge_state {
    uint32_t *peers;
    uint32_t *fields;
    uint32_t *ages;
    uint32_t stride;
    uint32_t count;
    uint32_t self;
    const struct ebb_view_message *message;
    uint32_t sender_slot;
    uint32_t total; /* of the candidates that have not been dropped */
    size_t free_count;
    int32_t *keys;     /* negative for a dropped candidate */
    uint32_t *is_kept; /* 0 or 1; valid only from `stride` on */
    uint16_t *free_slots;
};

/* Returns the slot of `peer` in the view, or else a value of at least `merge->count`. */
EBB_INLINED uint32_t find_peer(const struct merge_state *merge, uint32_t peer) {
    block distances = MAX_CANDIDATES - LANE_INDICES;
    block maxima = {};
    for (size_t i = 0; i < merge->count; i += BLOCK, distances -= (int32_t)BLOCK) {
        const block matches = (CONST_BLOCK_AT(merge->peers, i) == (int32_t)peer) & distances;
        update_maxima(&maxima, &matches);
    }
    return (uint32_t)(MAX_CANDIDATES - reduce_max(&maxima));
}

/* If an incoming descriptor is for a peer in the view, drops it and keeps the younger of the two in
 * the view's slot. Branch-free: unused writes go to the scratch slot. */
EBB_INLINED void resolve_duplicate(struct merge_state *merge, size_t candidate, uint32_t peer,
                                   uint32_t field, uint32_t age) {
    const uint32_t scratch_slot = merge->stride - 1;
    const uint32_t found_slot = find_peer(merge, peer);
    const uint32_t is_duplicate = found_slot < merge->count;
    merge->is_kept[candidate] &= is_duplicate ^ 1;
    merge->keys[candidate] |= -(int32_t)is_duplicate;
    merge->total -= is_duplicate;
    const uint32_t view_slot = EBB_MIN(found_slot, scratch_slot);
    const int32_t key = (int32_t)(age << SLOT_BITS | view_slot);
    const int32_t stored_key = merge->keys[view_slot];
    const uint32_t slot = view_slot + (scratch_slot - view_slot) * (key >= stored_key);
    merge->keys[view_slot] = EBB_MIN(key, stored_key);
    merge->fields[slot] = field;
    merge->ages[slot] = age + 1;
}

/* Stores the low 16 bits of each peer of the view, two in a word. */
EBB_INLINED void pack_peers(const struct merge_state *merge, uint32_t *pairs) {
    for (size_t i = 0; i < merge->count; i += 2 * BLOCK) {
        BLOCK_AT(pairs, i / 2) = (block)__builtin_shufflevector(
            (half_word_block)CONST_BLOCK_AT(merge->peers, i),
            (half_word_block)CONST_BLOCK_AT(merge->peers, i + BLOCK), 0, 2, 4, 6, 8, 10, 12, 14, 16,
            18, 20, 22, 24, 26, 28, 30);
    }
}

/* Returns a bit for each descriptor in the `block_count` blocks, at most 3, whose peer has the same
 * low 16 bits as one in `pairs`. Slots past `count` only add false matches. */
EBB_INLINED uint32_t match_peers(const struct merge_state *merge, const uint32_t *pairs,
                                 const struct ebb_descriptor_block *blocks, size_t block_count) {
    half_word_block peers[3];
    half_word_block matches[3] = {};
#pragma GCC unroll 3
    for (size_t j = 0; j < block_count; j++) {
        const half_word_block halves = (half_word_block)CONST_BLOCK_AT(blocks[j].peers, 0);
        peers[j] = __builtin_shufflevector(halves, halves, 0, 0, 2, 2, 4, 4, 6, 6, 8, 8, 10, 10, 12,
                                           12, 14, 14);
    }
    for (const uint32_t *pair = pairs; pair < pairs + (merge->count + 1) / 2; pair += 2) {
        const half_word_block first = (half_word_block)((unsigned_block){} + pair[0]);
        const half_word_block second = (half_word_block)((unsigned_block){} + pair[1]);
#pragma GCC unroll 3
        for (size_t j = 0; j < block_count; j++) {
            matches[j] |= (peers[j] == first) | (peers[j] == second);
        }
    }
    block bits = {};
#pragma GCC unroll 3
    for (size_t j = 0; j < block_count; j++) {
        bits |= ((block)matches[j] != 0) & 1 << (LANE_INDICES + (int32_t)(j * BLOCK));
    }
    return reduce_or(&bits);
}

EBB_INLINED void drop_duplicates(struct merge_state *merge) {
    const struct ebb_view_message *message = merge->message;
    const size_t count = message->count;
    resolve_duplicate(merge, merge->sender_slot, message->sender, message->field, 0);
    uint32_t pairs[MAX_CANDIDATES / 2];
    pack_peers(merge, pairs);
    for (size_t first = 0; first < count; first += 3 * BLOCK) {
        const struct ebb_descriptor_block *blocks = &message->blocks[first / BLOCK];
        const size_t remaining = EBB_MIN(count - first, 3 * BLOCK);
        uint32_t matches = remaining > 2 * BLOCK ? match_peers(merge, pairs, blocks, 3)
                           : remaining > BLOCK   ? match_peers(merge, pairs, blocks, 2)
                                                 : match_peers(merge, pairs, blocks, 1);
        for (matches &= (UINT32_C(1) << remaining) - 1; matches != 0; matches &= matches - 1) {
            const size_t index = (size_t)__builtin_ctz(matches);
            const struct ebb_descriptor_block *source = &blocks[index / BLOCK];
            resolve_duplicate(merge, merge->stride + first + index, source->peers[index % BLOCK],
                              source->fields[index % BLOCK], source->ages[index % BLOCK]);
        }
    }
}

/* Sets `keys` and `is_kept`, and drops a descriptor of `self`. Increments the ages: the view's in
 * place, and the message's into `new_ages`. Returns the maximum key. */
EBB_INLINED int32_t index_candidates(struct merge_state *merge, uint32_t *new_ages) {
    block slots = LANE_INDICES;
    block maxima = {};
    size_t slot = 0;
    for (; slot < merge->stride; slot += BLOCK, slots += (int32_t)BLOCK) {
        block keys;
        make_keys(&keys, merge->ages + slot, &slots, merge->count);
        update_maxima(&maxima, &keys);
        BLOCK_AT(merge->keys, slot) = keys;
        increment_ages(merge->ages + slot, merge->ages + slot);
    }
    BLOCK_AT(merge->keys, merge->sender_slot / BLOCK * BLOCK) = (block){} - 1;
    block self_matches = {};
    for (const struct ebb_descriptor_block *source = merge->message->blocks;
         slot < merge->sender_slot; source++, slot += BLOCK, slots += (int32_t)BLOCK) {
        block keys;
        make_keys(&keys, source->ages, &slots, merge->sender_slot);
        const block is_self = CONST_BLOCK_AT(source->peers, 0) == (int32_t)merge->self;
        self_matches |= is_self & ~keys;
        keys |= is_self;
        update_maxima(&maxima, &keys);
        BLOCK_AT(merge->keys, slot) = keys;
        BLOCK_AT(merge->is_kept, slot) = (block)((unsigned_block)~keys >> 31);
        increment_ages(new_ages + slot, source->ages);
    }
    merge->total -= reduce_or(&self_matches) >> 31;
    merge->keys[merge->sender_slot] = (int32_t)merge->sender_slot;
    merge->is_kept[merge->sender_slot] = 1;
    const int32_t max_key = reduce_max(&maxima);
    return EBB_MAX(max_key, (int32_t)merge->sender_slot);
}

EBB_INLINED void drop_candidate(struct merge_state *merge, uint32_t slot) {
    merge->keys[slot] = -1;
    merge->is_kept[slot] = 0;
    merge->free_slots[merge->free_count] = (uint16_t)slot;
    merge->free_count += slot < merge->stride;
    merge->total--;
}

/* The padding of the buffer may cause a false positive. */
EBB_INLINED bool may_contain_slot(struct ebb_exchange_buffer buffer, uint32_t slot) {
    typedef uint64_t word_pair __attribute__((vector_size(sizeof(slot_block))));
    word_pair matches = {};
    for (size_t i = 0; i < buffer.count; i += BLOCK) {
        matches |= (word_pair)(*(const slot_block *)(buffer.slots + i) == (uint16_t)slot);
    }
    return (matches[0] | matches[1]) != 0;
}

/* Copies the buffer's slots that have not been dropped to `result`, and returns their number. */
EBB_INLINED uint32_t filter_slots(const int32_t *keys, struct ebb_exchange_buffer buffer,
                                  uint16_t *result) {
    uint32_t count = 0;
    for (size_t i = 0; i < buffer.count; i++) {
        const uint16_t slot = buffer.slots[i];
        result[count] = slot;
        count += keys[slot] >= 0;
    }
    return count;
}

/* `max_key` was the maximum before duplicates were dropped, which only lowers keys. With
 * `needs_keys`, the key of every dropped slot is negative on return. */
EBB_INLINED void trim_view(struct merge_state *merge, const struct ebb_view_parameters *parameters,
                           struct ebb_exchange_buffer buffer, int32_t max_key, bool needs_keys,
                           struct ebb_random *random) {
    const uint32_t capacity = parameters->capacity;
    const uint32_t candidate_count = merge->sender_slot + 1;
    bool needs_filter = false;
    for (uint32_t i = 0; i < parameters->heal && merge->total > capacity; i++) {
        if (merge->keys[get_key_slot(max_key)] != max_key) {
            max_key = find_max_key(merge->keys, candidate_count);
        }
        const uint32_t slot = get_key_slot(max_key);
        drop_candidate(merge, slot);
        needs_filter |= may_contain_slot(buffer, slot);
    }
    uint16_t *free_slots = merge->free_slots + merge->free_count;
    uint32_t swapped = buffer.count;
    if (needs_filter) {
        swapped = filter_slots(merge->keys, buffer, free_slots);
    } else {
        for (size_t i = 0; i < buffer.count; i += BLOCK) {
            *(slot_block *)(free_slots + i) = *(const slot_block *)(buffer.slots + i);
            __asm__(""); /* a call of memcpy would take longer than these few blocks */
        }
    }
    const uint32_t excess = merge->total - EBB_MIN(merge->total, capacity);
    swapped = EBB_MIN(EBB_MIN(swapped, parameters->swap), excess);
    merge->free_count += swapped;
    merge->total -= swapped;
    for (size_t i = 0; (needs_keys || merge->total > capacity) && i < swapped; i++) {
        merge->keys[free_slots[i]] = -1;
    }
    while (merge->total > capacity) {
        const uint32_t slot = ebb_random_below(random, candidate_count);
        if (merge->keys[slot] >= 0) {
            drop_candidate(merge, slot);
        }
    }
}

EBB_INLINED void store_descriptor(const struct merge_state *merge, size_t slot, uint32_t peer,
                                  uint32_t field, uint32_t age) {
    merge->peers[slot] = peer;
    merge->fields[slot] = field;
    merge->ages[slot] = age;
}

/* Branch-free: a dropped descriptor is written to the next free slot too, and then overwritten. */
EBB_INLINED void insert_incoming(struct merge_state *merge, const uint32_t *new_ages) {
    for (uint32_t slot = merge->count; slot < merge->total; slot++) {
        merge->free_slots[merge->free_count++] = (uint16_t)slot;
    }
    merge->free_slots[merge->free_count] = (uint16_t)(merge->stride - 1);
    const struct ebb_view_message *message = merge->message;
    const struct ebb_descriptor_block *source = message->blocks;
    const size_t count = message->count;
    const uint32_t *is_kept = merge->is_kept + merge->stride;
    merge->is_kept[merge->sender_slot] = 0; /* its lane of the last block is padding */
    new_ages += merge->stride;
    uint32_t index = 0;
    for (size_t first = 0; first < count; first += BLOCK, source++) {
        size_t slots[BLOCK]; /* loaded before any store, as in sample_block */
#pragma GCC unroll 8
        for (size_t i = 0; i < BLOCK; i++) {
            slots[i] = merge->free_slots[index];
            index += is_kept[first + i];
        }
        atomic_signal_fence(memory_order_seq_cst);
#pragma GCC unroll 8
        for (size_t i = 0; i < BLOCK; i++) {
            store_descriptor(merge, slots[i], source->peers[i], source->fields[i],
                             new_ages[first + i]);
        }
    }
    store_descriptor(merge, merge->free_slots[index], message->sender, message->field, 1);
}

EBB_VECTORISED void ebb_view_merge(const struct ebb_view_parameters *parameters,
                                   struct ebb_descriptors *view, uint32_t self,
                                   const struct ebb_view_message *message,
                                   struct ebb_exchange_buffer buffer,
                                   struct ebb_exchange_buffer *pending, struct ebb_random *random) {
    int32_t keys[MAX_CANDIDATES];
    uint32_t is_kept[MAX_CANDIDATES];
    uint32_t new_ages[MAX_CANDIDATES];
    uint16_t free_slots[MAX_CANDIDATES];
    struct merge_state merge = {
        .peers = view->words,
        .fields = view->words + view->stride,
        .ages = view->words + 2 * (size_t)view->stride,
        .stride = view->stride,
        .count = view->count,
        .self = self,
        .message = message,
        .sender_slot = view->stride + message->count,
        .total = view->count + message->count + 1,
        .keys = keys,
        .is_kept = is_kept,
        .free_slots = free_slots,
    };
    const int32_t max_key = index_candidates(&merge, new_ages);
    drop_duplicates(&merge);
    trim_view(&merge, parameters, buffer, max_key, pending->count > 0, random);
    insert_incoming(&merge, new_ages);
    view->count = merge.total;
    pending->count = filter_slots(keys, *pending, pending->slots);
}
