#include "simulation/network_map.h"

#include "platform/positions.h"
#include "simulation/output_files.h"

#include <ebbsim/map.h>

#include <string.h>

constexpr uint32_t MAX_TIER_HOSTS = 10'000;
constexpr size_t MAX_CORE_EDGES = 20'000;
constexpr uint32_t NO_VERTEX = UINT32_MAX;

/* All links between two vertices, in both directions. */
struct edge {
    uint32_t neighbor;
    double utilization; /* the highest */
};

struct vertex {
    const char *name;
    const char *group;
    struct ebb_position position;
    uint32_t host;                 /* or EBB_NO_HOST */
    EBB_VECTOR(struct edge) edges; /* to vertices with lower indices */
};

struct map_builder {
    const struct ebb_run *run;
    const struct ebb_platform *platform;
    struct ebb_arena *arena;
    EBB_VECTOR(struct vertex) vertices;
    uint32_t *host_vertices; /* NO_VERTEX for a host that is left out */
    size_t core_edge_count;
    struct ebb_map named_vertices; /* the routers and hubs of a platform file */
};

static const struct ebb_position no_position = {NAN, NAN, NAN, NAN};

static uint32_t add_vertex(struct map_builder *builder, struct vertex vertex) {
    EBB_PUSH(builder->arena, builder->vertices, vertex);
    return (uint32_t)builder->vertices.count - 1;
}

/* In a platform file, the hosts with the same routes share a hub at their links' unknown ends. */
static uint32_t find_file_vertex(struct map_builder *builder, uint32_t index, bool is_start) {
    const struct ebb_platform *platform = builder->platform;
    const struct ebb_link_names names = platform->link_names[index];
    const uint32_t owner = platform->links[index].owner;
    const char *name = is_start ? names.from : names.to;
    const char *group = *name != '\0' ? "router" : "hub";
    if (*name == '\0') {
        if (*names.from == '\0' && *names.to == '\0') {
            return NO_VERTEX;
        }
        name = owner != EBB_NO_HOST
                   ? ebb_format(builder->arena, "hub %u", platform->access[owner].attachment)
                   : "hub";
    }
    size_t *vertex = ebb_map_at(&builder->named_vertices, name, strlen(name));
    if (*vertex == EBB_ABSENT) {
        *vertex =
            add_vertex(builder, (struct vertex){name, group, no_position, .host = EBB_NO_HOST});
    }
    return (uint32_t)*vertex;
}

/* Router i of a backbone is vertex i. Without one, vertex 0 is the hub, if any link ends there. */
static void add_routers(struct map_builder *builder) {
    const struct ebb_platform *platform = builder->platform;
    if (platform->backbone != NULL) {
        const ebb_names *names = &platform->backbone->topology.router_names;
        for (uint32_t router = 0; router < names->count; router++) {
            add_vertex(builder, (struct vertex){names->items[router], "router",
                                                ebb_get_router_position(platform, router),
                                                .host = EBB_NO_HOST});
        }
    } else if (platform->file == NULL && platform->tiers.items[0].count > 1) {
        add_vertex(builder, (struct vertex){"hub", "hub", no_position, .host = EBB_NO_HOST});
    }
    for (uint32_t index = 0; platform->file != NULL && index < platform->link_count; index++) {
        if (platform->links[index].from == EBB_NO_HOST) {
            find_file_vertex(builder, index, true);
        }
        if (platform->links[index].to == EBB_NO_HOST) {
            find_file_vertex(builder, index, false);
        }
    }
}

/* Of a large tier, only evenly spaced hosts and the ancestors of those below are added. */
static void add_hosts(struct map_builder *builder) {
    const struct ebb_platform *platform = builder->platform;
    const struct ebb_kernel *kernel = &builder->run->kernel;
    bool *is_shown = EBB_NEW(builder->arena, bool, platform->host_count);
    for (size_t i = 0; i < platform->tiers.count; i++) {
        const struct ebb_tier tier = platform->tiers.items[i];
        const uint32_t count = EBB_MIN(tier.count, MAX_TIER_HOSTS);
        for (uint64_t j = 0; j < count; j++) {
            for (uint32_t host = tier.first + (uint32_t)(j * tier.count / count);
                 host != EBB_NO_HOST && !is_shown[host]; host = platform->hosts[host].parent) {
                is_shown[host] = true;
            }
        }
    }
    builder->host_vertices = EBB_NEW(builder->arena, uint32_t, platform->host_count);
    for (size_t i = 0; i < platform->tiers.count; i++) {
        const struct ebb_tier tier = platform->tiers.items[i];
        for (uint32_t host = tier.first; host < tier.first + tier.count; host++) {
            builder->host_vertices[host] =
                is_shown[host]
                    ? add_vertex(builder,
                                 (struct vertex){ebb_get_host_name(platform, host), tier.name,
                                                 ebb_get_host_position(platform, host, kernel->now),
                                                 .host = host})
                    : NO_VERTEX;
        }
    }
}

/* The vertex at the start or the end of a link. */
static uint32_t find_end(struct map_builder *builder, uint32_t index, bool is_start) {
    const struct ebb_platform *platform = builder->platform;
    const struct ebb_link *link = &platform->links[index];
    const uint32_t host = is_start ? link->from : link->to;
    if (host != EBB_NO_HOST) {
        return builder->host_vertices[host];
    }
    if (ebb_is_backbone_link(platform, index)) {
        const uint32_t arc = index - platform->backbone->first_link;
        return platform->backbone->topology.edges.items[arc / 2].routers[(arc + !is_start) % 2];
    }
    if (platform->file == NULL) {
        return platform->backbone != NULL ? platform->backbone->host_routers[link->owner] : 0;
    }
    return find_file_vertex(builder, index, is_start);
}

static bool is_drawn(const struct ebb_platform *platform, const struct ebb_link *link) {
    return link->role != EBB_UNUSED_LINK && link->role != EBB_CHANNEL &&
           !(link->has_association && platform->associations[link->owner].usable_time == EBB_NEVER);
}

static void add_link(struct map_builder *builder, uint32_t index, const double *utilizations) {
    const struct ebb_link *link = &builder->platform->links[index];
    const uint32_t from = find_end(builder, index, true);
    const uint32_t to = find_end(builder, index, false);
    if (EBB_MAX(from, to) >= builder->vertices.count || from == to) {
        return;
    }
    const double utilization = utilizations[link->is_on_channel ? link->channel : index];
    struct vertex *vertex = &builder->vertices.items[EBB_MAX(from, to)];
    for (size_t i = 0; i < vertex->edges.count; i++) {
        struct edge *edge = &vertex->edges.items[i];
        if (edge->neighbor == EBB_MIN(from, to)) {
            edge->utilization = fmax(edge->utilization, utilization);
            return;
        }
    }
    if (link->owner != EBB_NO_HOST || builder->core_edge_count++ < MAX_CORE_EDGES) {
        EBB_PUSH(builder->arena, vertex->edges, (struct edge){EBB_MIN(from, to), utilization});
    }
}

/* Keeps the file small; a map cannot show more. */
static double round_to_three_digits(double value) {
    const double scale = value > 0 ? pow(10, 2 - floor(log10(value))) : 1;
    return round(value * scale) / scale;
}

static void write_vertex(struct ebb_table *table, const struct map_builder *builder, size_t index) {
    const struct vertex *vertex = &builder->vertices.items[index];
    const struct ebb_host_usage *usage = builder->run->kernel.host_usage;
    const bool is_depleted =
        vertex->host != EBB_NO_HOST && usage != NULL && usage[vertex->host].is_depleted;
    for (size_t i = 0; i < EBB_MAX(vertex->edges.count, 1); i++) {
        const struct edge *edge = vertex->edges.count > 0 ? &vertex->edges.items[i] : NULL;
        ebb_table_number(table, (double)index);
        ebb_table_text(table, vertex->name);
        ebb_table_text(table, vertex->group);
        const double values[] = {
            vertex->host != EBB_NO_HOST,
            is_depleted,
            round(vertex->position.x * 100) / 100,
            round(vertex->position.y * 100) / 100,
            edge != NULL ? (double)edge->neighbor : NAN,
            edge != NULL ? round_to_three_digits(edge->utilization) : NAN,
        };
        ebb_table_numbers(table, values, EBB_COUNT(values));
    }
}

void ebb_write_network_map(struct ebb_run *run, const double *utilizations) {
    struct map_builder builder = {run, &run->platform, .arena = ebb_arena_create()};
    builder.named_vertices.arena = builder.arena;
    add_routers(&builder);
    add_hosts(&builder);
    for (uint32_t link = 0; link < run->platform.link_count; link++) {
        if (is_drawn(&run->platform, &run->platform.links[link])) {
            add_link(&builder, link, utilizations);
        }
    }
    static const char *const columns[] = {"vertex",      "name", "group", "is_host",
                                          "is_depleted", "x",    "y",     "neighbor",
                                          "utilization", NULL};
    struct ebb_table *table = ebb_open_system_table(run, "network_map", columns);
    for (size_t i = 0; i < builder.vertices.count; i++) {
        write_vertex(table, &builder, i);
    }
    ebb_arena_destroy(builder.arena);
}
