/* A growing FIFO queue of fixed-size items, with random access. */
#ifndef EBB_KERNEL_RING_H
#define EBB_KERNEL_RING_H

#include <stddef.h>

/* A zero-initialized ring is empty. The caller frees `items`. */
#define EBB_RING(type)                                                                             \
    struct {                                                                                       \
        typeof(type) *items;                                                                       \
        size_t head;                                                                               \
        size_t count;                                                                              \
        size_t capacity; /* a power of two */                                                      \
    }

/* Doubles a full ring's storage, keeping `head` valid. */
[[gnu::returns_nonnull]] void *ebb_grow_ring(void *items, size_t head, size_t *capacity,
                                             size_t item_size);

/* The item `index` positions from the front. */
#define EBB_RING_AT(ring, index) ((ring).items[((ring).head + (index)) & ((ring).capacity - 1)])

#define EBB_RING_PUSH(ring, ...)                                                                   \
    do {                                                                                           \
        if ((ring).count == (ring).capacity) {                                                     \
            (ring).items =                                                                         \
                ebb_grow_ring((ring).items, (ring).head, &(ring).capacity, sizeof *(ring).items);  \
        }                                                                                          \
        EBB_RING_AT(ring, (ring).count) = __VA_ARGS__;                                             \
        (ring).count++;                                                                            \
    } while (0)

#define EBB_RING_POP(ring) ((ring).head = ((ring).head + 1) & ((ring).capacity - 1), (ring).count--)

#endif
