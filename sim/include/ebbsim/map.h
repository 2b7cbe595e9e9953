/* A hash map from byte strings to numbers, such as indices into a vector. */
#ifndef EBBSIM_MAP_H
#define EBBSIM_MAP_H

#include <ebbsim/memory.h>

#include <stdint.h>

#pragma GCC visibility push(default)

#define EBB_ABSENT SIZE_MAX

/* Start with `struct ebb_map map = {.arena = arena};`. The arena, which must not be NULL, holds
 * the table and copies of the keys. */
struct ebb_map {
    struct ebb_arena *arena;
    struct ebb_map_slot *slots;
    size_t count;
    size_t capacity;
};

/* The key's value, or EBB_ABSENT. */
size_t ebb_map_get(const struct ebb_map *map, const void *key, size_t size);

/* Returns a pointer to the key's value, valid until the next insertion. A missing key is
 * inserted with the value EBB_ABSENT. */
size_t *ebb_map_at(struct ebb_map *map, const void *key, size_t size);

uint64_t ebb_hash(const void *data, size_t size, uint64_t seed);

#pragma GCC visibility pop

#endif
