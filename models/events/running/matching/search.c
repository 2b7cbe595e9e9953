#include "running/matching/search.h"

#include <ebbsim/numbers.h>

#include <stdlib.h>
#include <string.h>

constexpr size_t MAX_INSERTION_SORT_COUNT = 24;

struct ebb_match_scratch *ebb_match_scratch_create(void) {
    return EBB_NEW(NULL, struct ebb_match_scratch, 1);
}

void ebb_match_scratch_destroy(struct ebb_match_scratch *scratch) {
    if (scratch != NULL) {
        free(scratch->pool.items);
        free(scratch->parts.items);
        free(scratch->result.items);
        free(scratch->bound_events.items);
        free(scratch->window_starts.items);
        free(scratch);
    }
}

uint64_t ebb_match_scratch_reset_steps(struct ebb_match_scratch *scratch) {
    const uint64_t steps = scratch->total_steps;
    scratch->total_steps = 0;
    return steps;
}

static int compare_readings(const void *left, const void *right) {
    const struct ebb_event_reading *const *a = left;
    const struct ebb_event_reading *const *b = right;
    return ebb_stamp_is_before((*b)->stamp, (*a)->stamp) -
           ebb_stamp_is_before((*a)->stamp, (*b)->stamp);
}

static void sort_readings(const struct ebb_event_reading **readings, size_t count) {
    if (count > MAX_INSERTION_SORT_COUNT) {
        qsort(readings, count, sizeof *readings, compare_readings);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        const struct ebb_event_reading *reading = readings[i];
        size_t position = i;
        for (; position > 0 && ebb_stamp_is_before(reading->stamp, readings[position - 1]->stamp);
             position--) {
            readings[position] = readings[position - 1];
        }
        readings[position] = reading;
    }
}

struct ebb_match_range ebb_match_concatenate(struct ebb_match_scratch *scratch, size_t stack_base) {
    if (scratch->parts.count == stack_base + 1) {
        return scratch->parts.items[--scratch->parts.count];
    }
    size_t count = 0;
    for (size_t i = stack_base; i < scratch->parts.count; i++) {
        count += scratch->parts.items[i].count;
    }
    const struct ebb_match_range merged = ebb_match_reserve_range(scratch, count);
    const struct ebb_event_reading **next = &scratch->pool.items[merged.first];
    while (scratch->parts.count > stack_base) {
        const struct ebb_match_range part = scratch->parts.items[--scratch->parts.count];
        for (uint32_t i = 0; i < part.count; i++) {
            *next++ = scratch->pool.items[part.first + i];
        }
    }
    return merged;
}

struct ebb_match_range ebb_match_merge(struct ebb_match_scratch *scratch, size_t stack_base) {
    const bool is_sorted = scratch->parts.count == stack_base + 1;
    const struct ebb_match_range merged = ebb_match_concatenate(scratch, stack_base);
    if (!is_sorted) {
        sort_readings(&scratch->pool.items[merged.first], merged.count);
    }
    return merged;
}

int ebb_match_compare(const struct ebb_match_scratch *scratch, struct ebb_match_range a,
                      struct ebb_match_range b) {
    if (a.count == 0 || b.count == 0) {
        return (a.count == 0) - (b.count == 0);
    }
    for (uint32_t i = 0; i < a.count && i < b.count; i++) {
        const int order =
            compare_readings(&scratch->pool.items[b.first + i], &scratch->pool.items[a.first + i]);
        if (order != 0) {
            return order;
        }
    }
    return EBB_ORDER(a.count, b.count);
}
