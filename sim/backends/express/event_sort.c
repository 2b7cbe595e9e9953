/* A run is nearly sorted by its keys, and an insertion sort then resolves their ties. A long run,
 * which a busy router produces, is first split into bins by its keys' highest bits. */
#include "backends/express/event_sort.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

constexpr size_t MAX_INSERTION_SORT_COUNT = 4;
constexpr size_t MAX_RANK_SORT_COUNT = 64; /* a power of two */

struct ebb_event_sort ebb_begin_event_sort(struct ebb_event_sorter *sorter, size_t max_count,
                                           uint32_t process_count) {
    if (sorter->counters == NULL) {
        sorter->arena = ebb_arena_create();
        sorter->counters = EBB_NEW(sorter->arena, uint32_t, process_count);
    }
    EBB_RESERVE(NULL, sorter->slots, max_count);
    EBB_RESERVE(NULL, sorter->runs, EBB_MIN(max_count / 2, process_count));
    EBB_RESERVE(NULL, sorter->active_processes, EBB_MIN(max_count, process_count));
    return (struct ebb_event_sort){sorter->counters, sorter->active_processes.items,
                                   sorter->slots.items};
}

void ebb_assign_slots(struct ebb_event_sorter *sorter, struct ebb_event_sort sort) {
    const uint32_t *const first = sorter->active_processes.items;
    struct ebb_event_run *run = sorter->runs.items;
    uint32_t total = 0;
    for (const uint32_t *process = first; process < sort.next_process; process++) {
        const uint32_t count = sort.counters[*process];
        sort.counters[*process] = total;
        if (count > 1) {
            *run++ = (struct ebb_event_run){total, count};
        }
        total += count;
    }
    sorter->active_processes.count = (size_t)(sort.next_process - first);
    sorter->runs.count = (size_t)(run - sorter->runs.items);
    sorter->slots.count = total;
}

void ebb_finish_event_sort(struct ebb_event_sorter *sorter) {
#pragma GCC unroll 4
    for (size_t i = 0; i < sorter->active_processes.count; i++) {
        sorter->counters[sorter->active_processes.items[i]] = 0;
    }
}

/* From the top: a clear sign bit, the time within the window, and the highest bits of the rank. */
static inline uint64_t make_key(const struct ebb_event *event) {
    return ((uint64_t)event->time << (64 - EBB_MAX_WINDOW_BITS) >> 1) |
           ebb_get_event_rank(event) >> (EBB_MAX_WINDOW_BITS + 1);
}

static inline bool is_slot_before(struct ebb_event_slot a, struct ebb_event_slot b) {
    return a.key <= b.key && (a.key < b.key || ebb_is_event_before(a.event, b.event));
}

static int compare_slots(const void *first, const void *second) {
    const struct ebb_event_slot *a = first;
    const struct ebb_event_slot *b = second;
    return is_slot_before(*a, *b) ? -1 : 1;
}

typedef int64_t key_vector __attribute__((vector_size(32), aligned(8), may_alias));
constexpr size_t KEY_LANES = sizeof(key_vector) / sizeof(int64_t);

/* Sets the ranks of the first `vector_count` vectors of `own_keys`, at most 4, among `keys`. */
EBB_INLINED void compute_ranks(const int64_t *keys, size_t count, const int64_t *own_keys,
                               size_t vector_count, int64_t *ranks) {
    key_vector sums[4] = {};
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
#pragma GCC unroll 4
        for (size_t j = 0; j < vector_count; j++) {
            sums[j] -= ((const key_vector *)own_keys)[j] > keys[i];
        }
    }
#pragma GCC unroll 4
    for (size_t j = 0; j < vector_count; j++) {
        ((key_vector *)ranks)[j] = sums[j];
    }
}

/* A branch-free rank sort: a slot's index is the number of smaller keys. The lowest bits of a key
 * are replaced by its index to make it distinct, so the result may be only nearly sorted. */
EBB_INLINED void sort_by_rank(struct ebb_event_slot *slots, size_t count) {
    struct ebb_event_slot copies[MAX_RANK_SORT_COUNT];
    int64_t keys[MAX_RANK_SORT_COUNT + 2 * KEY_LANES];
    int64_t ranks[MAX_RANK_SORT_COUNT + 2 * KEY_LANES];
    memset(&keys[count], 0, 2 * sizeof(key_vector));
    for (size_t i = 0; i < count; i++) {
        copies[i].event = slots[i].event;
        copies[i].key = slots[i].key;
        keys[i] = (int64_t)((slots[i].key & -MAX_RANK_SORT_COUNT) | i);
    }
    size_t first = 0;
    for (; first + 2 * KEY_LANES < count; first += 4 * KEY_LANES) {
        compute_ranks(keys, count, keys + first, 4, ranks + first);
    }
    if (first < count) {
        compute_ranks(keys, count, keys + first, 2, ranks + first);
    }
    /* A CPU may delay a load until it has the addresses of all earlier stores, so four are loaded
     * at a time. */
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        const int64_t indices[] = {ranks[i], ranks[i + 1], ranks[i + 2], ranks[i + 3]};
        atomic_signal_fence(memory_order_seq_cst);
#pragma GCC unroll 4
        for (size_t j = 0; j < 4; j++) {
            slots[indices[j]] = copies[i + j];
        }
    }
    for (; i < count; i++) {
        slots[ranks[i]] = copies[i];
    }
}

EBB_INLINED void sort_by_insertion(struct ebb_event_slot *slots, size_t count) {
    for (size_t i = 1; i < count; i++) {
        if (slots[i].key > slots[i - 1].key) {
            continue;
        }
        const struct ebb_event_slot slot = slots[i];
        size_t index = i;
        for (; index > 0 && is_slot_before(slot, slots[index - 1]); index--) {
            slots[index] = slots[index - 1];
        }
        slots[index] = slot;
    }
}

/* The bits needed for the values from 0 to `max_value`, which must not be 0. */
static unsigned count_bits(uint64_t max_value) {
    return 64 - (unsigned)__builtin_clzll(max_value);
}

/* Nearly sorts the slots by a counting sort into about one bin for each. Each level of the
 * recursion consumes at least 7 bits of the keys. */
[[gnu::noinline]] static EBB_VECTORISED void
sort_by_bins(struct ebb_event_slot *slots, struct ebb_event_slot *scratch, size_t count) {
    constexpr unsigned MAX_BIN_BITS = 11;
    uint64_t min_key = UINT64_MAX;
    uint64_t max_key = 0;
    for (size_t i = 0; i < count; i++) {
        min_key = EBB_MIN(min_key, slots[i].key);
        max_key = EBB_MAX(max_key, slots[i].key);
    }
    if (min_key == max_key) {
        qsort(slots, count, sizeof *slots, compare_slots);
        return;
    }
    const unsigned key_bits = count_bits(max_key - min_key);
    const unsigned bin_bits = EBB_MIN(count_bits(count) + 1, MAX_BIN_BITS);
    const unsigned shift = key_bits - EBB_MIN(key_bits, bin_bits);
    const size_t bin_count = ((max_key - min_key) >> shift) + 1;
    uint32_t bins[1 << MAX_BIN_BITS];
    memset(bins, 0, bin_count * sizeof *bins);
    for (size_t i = 0; i < count; i++) {
        scratch[i] = slots[i];
        bins[(slots[i].key - min_key) >> shift]++;
    }
    uint32_t max_size = 0;
    for (uint32_t bin = 0, total = 0; bin < bin_count; bin++) {
        const uint32_t size = bins[bin];
        max_size = EBB_MAX(max_size, size);
        bins[bin] = total;
        total += size;
    }
    for (size_t i = 0; i < count; i++) {
        slots[bins[(scratch[i].key - min_key) >> shift]++] = scratch[i];
    }
    for (size_t bin = 0, start = 0; max_size > MAX_INSERTION_SORT_COUNT && bin < bin_count;
         start = bins[bin++]) {
        const size_t size = bins[bin] - start;
        if (size > MAX_RANK_SORT_COUNT) {
            sort_by_bins(slots + start, scratch, size);
        } else if (size > MAX_INSERTION_SORT_COUNT) {
            sort_by_rank(slots + start, size);
        }
    }
}

static EBB_VECTORISED void sort_slots(struct ebb_event_sorter *sorter, struct ebb_event_slot *slots,
                                      size_t count) {
    for (size_t i = 0; i < count; i++) {
        slots[i].key = make_key(slots[i].event);
    }
    if (count > MAX_RANK_SORT_COUNT) {
        EBB_RESERVE(NULL, sorter->scratch, count);
        sort_by_bins(slots, sorter->scratch.items, count);
    } else if (count > MAX_INSERTION_SORT_COUNT) {
        sort_by_rank(slots, count);
    }
    sort_by_insertion(slots, count);
}

void ebb_sort_run(struct ebb_event_sorter *sorter, struct ebb_event_run run) {
    struct ebb_event_slot *slots = sorter->slots.items + run.start;
    if (run.count > 2) {
        sort_slots(sorter, slots, run.count);
        return;
    }
    struct ebb_event *const pair[] = {slots[0].event, slots[1].event};
    const bool is_reversed = ebb_is_event_before(pair[1], pair[0]);
    slots[0].event = pair[is_reversed];
    slots[1].event = pair[!is_reversed];
}

void ebb_destroy_event_sorter(struct ebb_event_sorter *sorter) {
    free(sorter->slots.items);
    free(sorter->runs.items);
    free(sorter->active_processes.items);
    free(sorter->scratch.items);
    ebb_arena_destroy(sorter->arena);
}
