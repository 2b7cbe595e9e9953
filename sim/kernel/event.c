#include "kernel/event.h"

#include <ebbsim/memory.h>

#include <stdlib.h>

struct ebb_event *ebb_create_event(const struct ebb_event *header) {
    size_t capacity = 0;
    struct ebb_event *event = ebb_grow(NULL, NULL, &capacity, ebb_get_event_size(header), 1);
    *event = *header;
    event->is_heap_allocated = true;
    return event;
}

void ebb_release_event(struct ebb_event *event) {
    if (event->is_heap_allocated) {
        free(event);
    }
}
