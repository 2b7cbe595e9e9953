#include "kernel/ring.h"

#include <ebbsim/memory.h>

#include <string.h>

void *ebb_grow_ring(void *items, size_t head, size_t *capacity, size_t item_size) {
    const size_t old_capacity = *capacity;
    char *grown = ebb_grow(NULL, items, capacity, EBB_MAX(2 * old_capacity, 4), item_size);
    memcpy(grown + old_capacity * item_size, grown, head * item_size); /* the wrapped part */
    return grown;
}
