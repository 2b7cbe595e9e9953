/* Ordering the events of one partition and window. A counting sort makes each process's events
 * contiguous without reading them. Only the processes that have several events then need a sort
 * by event order. Processes come in the order of their first events, which affects no result. */
#ifndef EBB_BACKENDS_EXPRESS_EVENT_SORT_H
#define EBB_BACKENDS_EXPRESS_EVENT_SORT_H

#include "kernel/event.h"

#include <ebbsim/memory.h>

/* A window lasts at most 2^25 ticks, so that a time within it fits into a sort key. */
constexpr unsigned EBB_MAX_WINDOW_BITS = 25;

struct ebb_event_slot {
    struct ebb_event *event;
    union {
        uint64_t key;      /* within ebb_sort_run */
        int64_t safe_time; /* for the sorter's user */
    };
};

/* The slots of one process. */
struct ebb_event_run {
    uint32_t start;
    uint32_t count;
};

/* A zero-initialized sorter is valid. Its buffers are reused from one window to the next. */
struct ebb_event_sorter {
    EBB_VECTOR(struct ebb_event_slot) slots;
    EBB_VECTOR(struct ebb_event_run) runs; /* those of more than one slot, in ascending order */
    EBB_VECTOR(uint32_t) active_processes; /* those that have events */
    EBB_VECTOR(struct ebb_event_slot) scratch;
    struct ebb_arena *arena; /* of `counters`, for its huge pages */
    uint32_t *counters;      /* by process: 0, then its event count, then its next slot */
};

/* A counting sort in progress, kept in registers by the caller's loops. The caller passes the same
 * events to ebb_count_event and, after ebb_assign_slots, to ebb_store_event. */
struct ebb_event_sort {
    uint32_t *counters;
    uint32_t *next_process;
    struct ebb_event_slot *slots;
};

/* Starts a sort of up to `max_count` events. `process_count` must be the same in every call. */
struct ebb_event_sort ebb_begin_event_sort(struct ebb_event_sorter *sorter, size_t max_count,
                                           uint32_t process_count);

static inline void ebb_count_event(struct ebb_event_sort *sort, uint32_t process) {
    if (sort->counters[process]++ == 0) {
        *sort->next_process++ = process;
    }
}

/* Sets `sorter->runs` and the count of `sorter->slots`. */
void ebb_assign_slots(struct ebb_event_sorter *sorter, struct ebb_event_sort sort);

static inline void ebb_store_event(const struct ebb_event_sort *sort, uint32_t process,
                                   struct ebb_event_slot slot) {
    struct ebb_event_slot *to = &sort->slots[sort->counters[process]++];
    *to = slot;
    __builtin_prefetch(to + 4, 1);
}

void ebb_finish_event_sort(struct ebb_event_sorter *sorter);

/* Sorts the slots of one run by ebb_is_event_before, and overwrites their `safe_time`. */
void ebb_sort_run(struct ebb_event_sorter *sorter, struct ebb_event_run run);

void ebb_destroy_event_sorter(struct ebb_event_sorter *sorter);

#endif
