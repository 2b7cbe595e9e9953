/* Routes between hosts. They are looked up in SimGrid on first use, stripped of their access links,
 * and cached for the pair of attachment points, so there is no table of all pairs of hosts. */
#ifndef EBB_PLATFORM_ROUTES_H
#define EBB_PLATFORM_ROUTES_H

#include "platform/platform.h"

#include <pthread.h>
#include <stdatomic.h>

/* The part of a route between the access links. */
struct ebb_path {
    int64_t extra_latency; /* beyond that of the links; negative if there is no route */
    uint64_t link_count;
    uint32_t links[]; /* ends with EBB_NO_LINK */
};

struct ebb_route_table {
    /* By source and destination attachment; NULL if there are too many, and `sparse` is used. */
    _Atomic(const struct ebb_path *) *dense;
    pthread_mutex_t mutex;   /* guards the rest, and SimGrid's routing */
    struct ebb_arena *arena; /* only of paths, so that they are dense in the cache */
    struct ebb_map sparse;   /* from a pair of attachments to an index into `paths` */
    struct ebb_map interned; /* paths outlive a change of routes, since packets refer to them */
    EBB_VECTOR(const struct ebb_path *) paths;
};

/* A position in a route. */
struct ebb_route_cursor {
    const uint32_t *next;
    uint32_t link; /* EBB_NO_LINK past the end */
    uint32_t last_link;
};

void ebb_create_route_table(struct ebb_platform *platform);
void ebb_destroy_route_table(struct ebb_platform *platform);

/* At a barrier: later look-ups avoid a backbone link that is down. Other links have no detour. */
void ebb_update_routes(const struct ebb_platform *platform, uint32_t link, bool is_up);

const struct ebb_path *ebb_look_up_path(const struct ebb_platform *platform, uint32_t from,
                                        uint32_t to);

/* The path between two different hosts. Any thread may call it. */
static inline const struct ebb_path *ebb_get_path(const struct ebb_platform *platform,
                                                  uint32_t from, uint32_t to) {
    const struct ebb_route_table *table = platform->routes;
    const size_t index = (size_t)platform->access[from].attachment * platform->attachment_count +
                         platform->access[to].attachment;
    const struct ebb_path *path =
        table->dense != NULL ? atomic_load_explicit(&table->dense[index], memory_order_acquire)
                             : NULL;
    return path != NULL ? path : ebb_look_up_path(platform, from, to);
}

static inline void ebb_advance_route(struct ebb_route_cursor *cursor) {
    if (*cursor->next != EBB_NO_LINK) {
        cursor->link = *cursor->next++;
    } else {
        cursor->link = cursor->last_link;
        cursor->last_link = EBB_NO_LINK;
    }
}

static inline bool ebb_is_last_link(const struct ebb_route_cursor *cursor) {
    return *cursor->next == EBB_NO_LINK && cursor->last_link == EBB_NO_LINK;
}

/* Returns the first link of the route whose inner links are `path`. */
static inline struct ebb_route_cursor ebb_begin_route(const struct ebb_platform *platform,
                                                      const struct ebb_path *path, uint32_t from,
                                                      uint32_t to) {
    struct ebb_route_cursor cursor = {path->links, platform->access[from].uplink,
                                      platform->access[to].downlink};
    if (cursor.link == EBB_NO_LINK) {
        ebb_advance_route(&cursor);
    }
    return cursor;
}

/* Fails if a route is missing in either direction between the two ranges of hosts. Beyond 256
 * attachment points in a range, each point is tested against 8 of the other range's. */
[[nodiscard]] bool ebb_check_routes(const struct ebb_platform *platform, struct ebb_tier first,
                                    struct ebb_tier second, struct ebb_error *error);

#endif
