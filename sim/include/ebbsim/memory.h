/* Arenas and dynamic arrays. No allocation returns NULL: on out-of-memory the process exits with
 * a message, which fails one run without affecting the others. */
#ifndef EBBSIM_MEMORY_H
#define EBBSIM_MEMORY_H

#include <stddef.h>

#pragma GCC visibility push(default)

#define EBB_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define EBB_MIN(a, b) ((a) < (b) ? (a) : (b))
#define EBB_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Prefetches a cache line. GCC treats a function that only calls `__builtin_prefetch` as free of
 * side effects and removes calls to it; the empty asm statement prevents that. */
static inline void ebb_prefetch(const void *address) {
    __builtin_prefetch(address);
    __asm__ volatile("");
}

/* Memory that is released all at once. An arena is not thread-safe. */
struct ebb_arena;

struct ebb_arena *ebb_arena_create(void);
void ebb_arena_destroy(struct ebb_arena *arena);

/* Zeroed memory, aligned for any type, and to a cache line if it comes from an arena and `size`
 * is a multiple of 64. Large blocks of an arena use huge pages and cost nothing until touched.
 * Here and below, a NULL arena means the heap: the caller frees the result. */
void *ebb_allocate(struct ebb_arena *arena, size_t count, size_t size)
    __attribute__((returns_nonnull));
void *ebb_copy(struct ebb_arena *arena, const void *data, size_t size)
    __attribute__((returns_nonnull));

#define EBB_NEW(arena, type, count) ((type *)ebb_allocate(arena, count, sizeof(type)))

/* A dynamic array; zero-initialized, it is empty. Always use it with the same arena, or NULL. */
#define EBB_VECTOR(type)                                                                           \
    struct {                                                                                       \
        typeof(type) *items;                                                                       \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Returns a buffer of at least `needed` items that starts with the old items. The rest is
 * uninitialized. */
void *ebb_grow(struct ebb_arena *arena, void *items, size_t *capacity, size_t needed, size_t size)
    __attribute__((returns_nonnull));

#define EBB_RESERVE(arena, vector, needed)                                                         \
    do {                                                                                           \
        if ((vector).items == NULL || (needed) > (vector).capacity) {                              \
            size_t ebb_capacity = (vector).capacity;                                               \
            (vector).items =                                                                       \
                ebb_grow(arena, (vector).items, &ebb_capacity, needed, sizeof *(vector).items);    \
            (vector).capacity = ebb_capacity;                                                      \
        }                                                                                          \
    } while (0)

#define EBB_PUSH(arena, vector, ...)                                                               \
    do {                                                                                           \
        const typeof(*(vector).items) ebb_pushed = __VA_ARGS__;                                    \
        EBB_RESERVE(arena, vector, (vector).count + 1);                                            \
        (vector).items[(vector).count++] = ebb_pushed;                                             \
    } while (0)

#pragma GCC visibility pop

#endif
