#include "platform/routes.h"

#include "platform/backbone.h"

#include <stdlib.h>
#include <string.h>

constexpr uint32_t MAX_DENSE_ATTACHMENTS = 4096;
constexpr size_t MAX_EXHAUSTIVE_CHECK_HOSTS = 256;
constexpr size_t SAMPLED_CHECK_COUNT = 8;

static void create_cache(struct ebb_route_table *table, size_t attachment_count) {
    if (attachment_count <= MAX_DENSE_ATTACHMENTS) {
        /* From the heap, so that only the pages in use are committed. */
        table->dense =
            ebb_allocate(NULL, attachment_count * attachment_count, sizeof *table->dense);
    }
    table->sparse = (struct ebb_map){.arena = ebb_arena_create()};
}

static void destroy_cache(struct ebb_route_table *table) {
    free(table->dense);
    ebb_arena_destroy(table->sparse.arena);
}

void ebb_create_route_table(struct ebb_platform *platform) {
    struct ebb_route_table *table = EBB_NEW(platform->arena, struct ebb_route_table, 1);
    create_cache(table, platform->attachment_count);
    pthread_mutex_init(&table->mutex, NULL);
    table->arena = ebb_arena_create();
    table->interned.arena = ebb_arena_create();
    platform->routes = table;
}

void ebb_destroy_route_table(struct ebb_platform *platform) {
    if (platform->routes != NULL) {
        destroy_cache(platform->routes);
        pthread_mutex_destroy(&platform->routes->mutex);
        ebb_arena_destroy(platform->routes->arena);
        ebb_arena_destroy(platform->routes->interned.arena);
    }
    ebb_destroy_backbone(platform);
}

void ebb_update_routes(const struct ebb_platform *platform, uint32_t link, bool is_up) {
    if (ebb_is_backbone_link(platform, link)) {
        ebb_set_backbone_link_state(platform, link, is_up);
        destroy_cache(platform->routes);
        create_cache(platform->routes, platform->attachment_count);
    }
}

static size_t intern_path(struct ebb_route_table *table, const uint32_t *links, size_t link_count,
                          int64_t extra_latency) {
    const size_t size = sizeof(struct ebb_path) + (link_count + 1) * sizeof *links;
    struct ebb_path *path = ebb_allocate(NULL, 1, size);
    *path = (struct ebb_path){extra_latency, link_count};
    for (size_t i = 0; i <= link_count; i++) {
        path->links[i] = i < link_count ? links[i] : EBB_NO_LINK;
    }
    size_t *index = ebb_map_at(&table->interned, path, size);
    if (*index == EBB_ABSENT) {
        *index = table->paths.count;
        EBB_PUSH(table->interned.arena, table->paths, ebb_copy(table->arena, path, size));
    }
    free(path);
    return *index;
}

/* `links` passes through the hub, after its last uplink. The backbone's path is inserted there. */
static size_t intern_backbone_path(const struct ebb_platform *platform, uint32_t from, uint32_t to,
                                   const uint32_t *links, size_t link_count) {
    const uint32_t *routers = platform->backbone->host_routers;
    const ebb_indices middle = ebb_find_backbone_path(platform, routers[from], routers[to]);
    uint32_t *joined = EBB_NEW(NULL, uint32_t, link_count + middle.count + 1);
    size_t uplink_count = 0;
    for (size_t i = 0; i < link_count; i++) {
        const bool is_uplink = platform->links[links[i]].role == EBB_UPLINK;
        joined[is_uplink ? i : i + middle.count] = links[i];
        uplink_count += is_uplink;
    }
    memcpy(joined + uplink_count, middle.items, middle.count * sizeof *joined);
    const size_t index = intern_path(platform->routes, joined, link_count + middle.count, 0);
    free(joined);
    return index;
}

/* Without its own links, the routes of a generated leaf are those of its current parent. */
static uint32_t get_route_endpoint(const struct ebb_platform *platform, uint32_t host) {
    const uint32_t parent = platform->hosts[host].parent;
    return platform->file == NULL && platform->access[host].uplink != EBB_NO_LINK &&
                   parent != EBB_NO_HOST
               ? parent
               : host;
}

static size_t read_path(const struct ebb_platform *platform, uint32_t from, uint32_t to) {
    if (platform->backbone != NULL && platform->tiers.count == 1) {
        return intern_backbone_path(platform, from, to, NULL, 0);
    }
    const struct ebb_platform_host *hosts = platform->hosts;
    /* One parent, or leaves of a star that one SimGrid host represents. */
    if (hosts[from].simgrid == hosts[to].simgrid) {
        return intern_path(platform->routes, NULL, 0, 0);
    }
    const struct ebb_simgrid_route route =
        ebb_simgrid_find_route(hosts[from].simgrid, hosts[to].simgrid, platform->file != NULL);
    const size_t start = platform->access[from].uplink != EBB_NO_LINK;
    const size_t stripped_count = start + (platform->access[to].downlink != EBB_NO_LINK);
    if (route.latency < 0 || route.link_count < stripped_count) {
        return intern_path(platform->routes, NULL, 0, -1);
    }
    if (platform->backbone != NULL) {
        return intern_backbone_path(platform, from, to, route.links + start,
                                    route.link_count - stripped_count);
    }
    double extra_latency = platform->has_coordinates ? route.latency : 0;
    for (size_t i = 0; platform->has_coordinates && i < route.link_count; i++) {
        extra_latency -=
            ebb_simgrid_get_link_state(platform->links[route.links[i]].simgrid).latency;
    }
    return intern_path(platform->routes, route.link_count > 0 ? route.links + start : NULL,
                       route.link_count - stripped_count, ebb_to_ticks(EBB_MAX(extra_latency, 0)));
}

const struct ebb_path *ebb_look_up_path(const struct ebb_platform *platform, uint32_t from,
                                        uint32_t to) {
    struct ebb_route_table *table = platform->routes;
    const size_t pair = (size_t)platform->access[from].attachment * platform->attachment_count +
                        platform->access[to].attachment;
    pthread_mutex_lock(&table->mutex);
    size_t uncached = EBB_ABSENT;
    size_t *index =
        table->dense != NULL ? &uncached : ebb_map_at(&table->sparse, &pair, sizeof pair);
    if (*index == EBB_ABSENT) {
        *index = read_path(platform, get_route_endpoint(platform, from),
                           get_route_endpoint(platform, to));
    }
    const struct ebb_path *path = table->paths.items[*index];
    if (table->dense != NULL) {
        atomic_store_explicit(&table->dense[pair], path, memory_order_release);
    }
    pthread_mutex_unlock(&table->mutex);
    return path;
}

/* Up to two hosts of each attachment point, so that the route within one is tested too. */
static ebb_indices choose_representatives(const struct ebb_platform *platform,
                                          struct ebb_tier hosts) {
    ebb_indices representatives = {};
    struct ebb_map counts = {.arena = platform->arena};
    for (uint32_t host = hosts.first; host < hosts.first + hosts.count; host++) {
        size_t *count = ebb_map_at(&counts, &platform->access[host].attachment, sizeof(uint32_t));
        *count = *count == EBB_ABSENT ? 1 : *count + 1;
        if (*count <= 2) {
            EBB_PUSH(platform->arena, representatives, host);
        }
    }
    return representatives;
}

[[nodiscard]] static bool check_route(const struct ebb_platform *platform, uint32_t from,
                                      uint32_t to, struct ebb_error *error) {
    return from == to || ebb_get_path(platform, from, to)->extra_latency >= 0 ||
           ebb_bad_input(error, "the platform has no route from %s to %s",
                         ebb_get_host_name(platform, from), ebb_get_host_name(platform, to));
}

bool ebb_check_routes(const struct ebb_platform *platform, struct ebb_tier first,
                      struct ebb_tier second, struct ebb_error *error) {
    if (platform->file == NULL) {
        return true;
    }
    const ebb_indices ranges[] = {choose_representatives(platform, first),
                                  choose_representatives(platform, second)};
    const bool is_first_larger = ranges[0].count >= ranges[1].count;
    const ebb_indices larger = ranges[!is_first_larger];
    const ebb_indices smaller = ranges[is_first_larger];
    const size_t stride =
        smaller.count <= MAX_EXHAUSTIVE_CHECK_HOSTS ? 1 : smaller.count / SAMPLED_CHECK_COUNT;
    for (size_t i = 0; i < larger.count; i++) {
        for (size_t j = (i + 1) % stride; j < smaller.count; j += stride) {
            if (!check_route(platform, larger.items[i], smaller.items[j], error) ||
                !check_route(platform, smaller.items[j], larger.items[i], error)) {
                return false;
            }
        }
    }
    return true;
}
