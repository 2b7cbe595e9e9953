/* A binary min-heap of events, in the order of ebb_is_event_before. */
#ifndef EBB_KERNEL_EVENT_HEAP_H
#define EBB_KERNEL_EVENT_HEAP_H

#include "kernel/event.h"

#include <ebbsim/memory.h>

struct ebb_event_heap_entry {
    int64_t time; /* a copy, so that most comparisons do not dereference `event` */
    struct ebb_event *event;
};

/* A zero-initialized heap is empty. */
struct ebb_event_heap {
    EBB_VECTOR(struct ebb_event_heap_entry) entries;
};

/* The time of the first event, or EBB_NEVER. */
static inline int64_t ebb_peek_event_time(const struct ebb_event_heap *heap) {
    return heap->entries.count > 0 ? heap->entries.items[0].time : EBB_NEVER;
}

void ebb_push_event(struct ebb_event_heap *heap, struct ebb_event *event);

/* The heap must not be empty. */
struct ebb_event *ebb_pop_event(struct ebb_event_heap *heap);

/* Releases the remaining events too. */
void ebb_destroy_event_heap(struct ebb_event_heap *heap);

#endif
