/* A k-d tree for nearest-neighbour queries. */
#ifndef EBB_PLATFORM_POINT_INDEX_H
#define EBB_PLATFORM_POINT_INDEX_H

#include "platform/geometry.h"

#include <ebbsim/memory.h>

#include <stdint.h>

/* The root of each range of entries is its middle one. */
struct ebb_point_index {
    const struct ebb_point_entry *entries;
    size_t count;
};

struct ebb_point_index ebb_create_point_index(struct ebb_arena *arena,
                                              const struct ebb_geo_point *points, uint32_t count);

/* Returns an index into `points`; the lowest one among equally near points. */
uint32_t ebb_find_nearest_point(const struct ebb_point_index *index, struct ebb_geo_point point);

#endif
