#include "running/matching/result_set.h"

#include <ebbsim/memory.h>

#include <stdlib.h>
#include <string.h>

constexpr uint32_t MIN_CAPACITY = 16;

static struct ebb_match_result_entry *find_slot(const struct ebb_match_result_set *set,
                                                uint64_t identity) {
    const uint32_t mask = set->capacity - 1;
    uint32_t position = (uint32_t)identity & mask;
    while (set->slots[position].used && set->slots[position].identity != identity) {
        position = (position + 1) & mask;
    }
    return &set->slots[position];
}

static bool is_full(const struct ebb_match_result_set *set) {
    return set->count >= set->capacity / 4 * 3;
}

/* A set that keeps the minimum capacity also keeps its memory. */
static void rehash_set(struct ebb_match_result_set *set, double horizon) {
    struct ebb_match_result_entry *old = set->slots;
    const uint32_t old_capacity = set->capacity;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < old_capacity; i++) {
        old[kept] = old[i];
        kept += old[i].used & (old[i].end >= horizon);
    }
    set->count = kept;
    set->capacity = MIN_CAPACITY;
    while (set->capacity < 2 * kept) {
        set->capacity *= 2;
    }
    struct ebb_match_result_entry copy[MIN_CAPACITY / 2];
    const bool is_in_place = set->capacity == MIN_CAPACITY && old_capacity == MIN_CAPACITY;
    const struct ebb_match_result_entry *entries = old;
    if (is_in_place) {
        entries = memcpy(copy, old, sizeof copy);
        memset(old, 0, MIN_CAPACITY * sizeof *old);
    } else {
        set->slots = EBB_NEW(NULL, struct ebb_match_result_entry, set->capacity);
    }
    for (uint32_t i = 0; i < kept; i++) {
        *find_slot(set, entries[i].identity) = entries[i];
    }
    if (!is_in_place) {
        free(old);
    }
}

void ebb_match_results_prefetch_all(const struct ebb_match_result_set *set) {
    for (uint32_t i = 0; i < EBB_MIN(set->capacity, MIN_CAPACITY); i++) {
        ebb_prefetch(&set->slots[i].used);
    }
}

void ebb_match_results_prefetch(const struct ebb_match_result_set *set, uint64_t identity) {
    if (is_full(set)) {
        ebb_match_results_prefetch_all(set);
        return;
    }
    const uint32_t mask = set->capacity - 1;
    ebb_prefetch(&set->slots[identity & mask]);
    ebb_prefetch(&set->slots[(identity + 1) & mask].used);
}

struct ebb_match_result_entry *ebb_match_results_find_or_add(struct ebb_match_result_set *set,
                                                             uint64_t identity, double end,
                                                             double horizon) {
    if (is_full(set)) {
        rehash_set(set, horizon);
    }
    struct ebb_match_result_entry *slot = find_slot(set, identity);
    if (!slot->used) {
        *slot = (struct ebb_match_result_entry){.identity = identity, .end = end, .used = true};
        set->count++;
    }
    return slot;
}

bool ebb_match_results_add(struct ebb_match_result_set *set, uint64_t identity, double end,
                           double horizon) {
    struct ebb_match_result_entry *result =
        ebb_match_results_find_or_add(set, identity, end, horizon);
    const bool is_new = !result->seen;
    result->seen = true;
    return is_new;
}

void ebb_match_results_clear(struct ebb_match_result_set *set) {
    free(set->slots);
    *set = (struct ebb_match_result_set){};
}

bool ebb_result_filter_accept(struct ebb_result_filter *filter,
                              const struct ebb_event_notification *result,
                              enum ebb_policy selection, double allowed_lateness) {
    const double end = ebb_notification_get_end(result).time;
    if (end < filter->horizon) {
        return false;
    }
    filter->horizon = EBB_MAX(filter->horizon, end - 2 * allowed_lateness);
    return ebb_match_results_add(&filter->results,
                                 ebb_notification_compute_identity(result, selection), end,
                                 filter->horizon);
}
