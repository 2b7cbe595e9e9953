#include <ebbsim/map.h>

#include <string.h>
#include <xxhash.h>

struct ebb_map_slot {
    const void *key; /* NULL in a free slot */
    size_t size;
    uint64_t hash;
    size_t value;
};

uint64_t ebb_hash(const void *data, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(data, size, seed);
}

static struct ebb_map_slot *find_slot(const struct ebb_map *map, const void *key, size_t size,
                                      uint64_t hash) {
    for (size_t i = hash;; i++) {
        struct ebb_map_slot *slot = &map->slots[i & (map->capacity - 1)];
        if (slot->key == NULL || (slot->hash == hash && slot->size == size &&
                                  (size == 0 || memcmp(slot->key, key, size) == 0))) {
            return slot;
        }
    }
}

static void grow_table(struct ebb_map *map) {
    const struct ebb_map old = *map;
    map->capacity = EBB_MAX(old.capacity * 2, 16);
    map->slots = EBB_NEW(map->arena, struct ebb_map_slot, map->capacity);
    for (size_t i = 0; i < old.capacity; i++) {
        const struct ebb_map_slot *slot = &old.slots[i];
        if (slot->key != NULL) {
            *find_slot(map, slot->key, slot->size, slot->hash) = *slot;
        }
    }
}

size_t ebb_map_get(const struct ebb_map *map, const void *key, size_t size) {
    if (map->count == 0) {
        return EBB_ABSENT;
    }
    const struct ebb_map_slot *slot = find_slot(map, key, size, ebb_hash(key, size, 0));
    return slot->key != NULL ? slot->value : EBB_ABSENT;
}

size_t *ebb_map_at(struct ebb_map *map, const void *key, size_t size) {
    if (map->count * 4 >= map->capacity * 3) {
        grow_table(map);
    }
    const uint64_t hash = ebb_hash(key, size, 0);
    struct ebb_map_slot *slot = find_slot(map, key, size, hash);
    if (slot->key == NULL) {
        *slot = (struct ebb_map_slot){ebb_copy(map->arena, key, size), size, hash, EBB_ABSENT};
        map->count++;
    }
    return &slot->value;
}
