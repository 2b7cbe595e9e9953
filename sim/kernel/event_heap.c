#include "kernel/event_heap.h"

#include <assert.h>
#include <stdlib.h>

static bool is_entry_before(struct ebb_event_heap_entry a, struct ebb_event_heap_entry b) {
    return a.time != b.time ? a.time < b.time : ebb_is_event_before(a.event, b.event);
}

static void sift_up(struct ebb_event_heap_entry *entries, size_t index,
                    struct ebb_event_heap_entry entry) {
    while (index > 0 && is_entry_before(entry, entries[(index - 1) / 2])) {
        entries[index] = entries[(index - 1) / 2];
        index = (index - 1) / 2;
    }
    entries[index] = entry;
}

void ebb_push_event(struct ebb_event_heap *heap, struct ebb_event *event) {
    EBB_RESERVE(NULL, heap->entries, heap->entries.count + 1);
    sift_up(heap->entries.items, heap->entries.count++,
            (struct ebb_event_heap_entry){event->time, event});
}

/* Bottom-up deletion: moves the hole to a leaf with one comparison per level, then sifts up. */
struct ebb_event *ebb_pop_event(struct ebb_event_heap *heap) {
    assert(heap->entries.count > 0);
    struct ebb_event_heap_entry *entries = heap->entries.items;
    struct ebb_event *first = entries[0].event;
    const size_t count = --heap->entries.count;
    size_t hole = 0;
    for (size_t child = 1; child < count; child = 2 * hole + 1) {
        child += child + 1 < count && is_entry_before(entries[child + 1], entries[child]);
        entries[hole] = entries[child];
        hole = child;
    }
    if (count > 0) {
        sift_up(entries, hole, entries[count]);
    }
    return first;
}

void ebb_destroy_event_heap(struct ebb_event_heap *heap) {
    for (size_t i = 0; i < heap->entries.count; i++) {
        ebb_release_event(heap->entries.items[i].event);
    }
    free(heap->entries.items);
    *heap = (struct ebb_event_heap){};
}
