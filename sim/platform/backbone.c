#include "platform/backbone.h"

#include "platform/point_index.h"
#include "platform/positions.h"

#include <igraph.h>
#include <string.h>

constexpr double DEFAULT_GENERATED_LATENCY = 5e-3;
/* In ticks: more than the latency of any path. */
constexpr double DOWN_LINK_WEIGHT = 1e20;

/* Arc i of `graph` is the platform's link `first_link + i`. */
struct ebb_backbone_routing {
    igraph_t graph;
    igraph_vector_t weights;
    bool prefers_direct_links; /* a measured latency applies even if a detour is shorter */
    /* By source router: the arc that leads to each router in its shortest-path tree. */
    uint32_t **trees;
    bool *is_tree_valid;
    uint32_t *path_buffer;
};

[[nodiscard]] static bool load_topology(struct ebb_topology *topology,
                                        const struct ebb_backbone_settings *const *section,
                                        struct ebb_platform_options options,
                                        struct ebb_error *error) {
    const struct ebb_backbone_settings *settings = *section;
    if ((settings->graph != NULL) + (settings->matrix != NULL) + (settings->generate != NULL) !=
        1) {
        return ebb_reject_setting(options.diagnostics, *section, error,
                                  "give exactly one of graph, matrix and generate");
    }
    if (settings->graph != NULL) {
        return ebb_read_graph_topology(topology, settings->graph, options.diagnostics, error) ||
               ebb_locate_setting(options.diagnostics, settings->graph, error);
    }
    if (settings->matrix != NULL) {
        return ebb_read_matrix_topology(topology, settings->matrix, options, error) ||
               ebb_locate_setting(options.diagnostics, settings->matrix->file, error);
    }
    return ebb_generate_topology(topology, settings->generate, options, error);
}

/* Fills in the latency and bandwidth of the edges that have none. */
[[nodiscard]] static bool complete_edges(const struct ebb_topology *topology,
                                         const struct ebb_backbone_settings *settings,
                                         struct ebb_platform_options options,
                                         struct ebb_error *error) {
    bool is_latency_used = false;
    for (size_t i = 0; i < topology->edges.count; i++) {
        struct ebb_backbone_edge *edge = &topology->edges.items[i];
        if (isnan(edge->bandwidth)) {
            edge->bandwidth =
                ebb_sample_rate(settings->bandwidth,
                                ebb_random_stream(options.seed, "platform.backbone.bandwidth", i));
        }
        if (!isnan(edge->latencies[0])) {
            continue;
        }
        if (settings->latency == NULL && settings->graph != NULL) {
            return ebb_reject_setting(options.diagnostics, settings->graph, error,
                                      "edge %s--%s has no latency attribute, and its routers no "
                                      "Latitude and Longitude; set platform.backbone.latency",
                                      topology->router_names.items[edge->routers[0]],
                                      topology->router_names.items[edge->routers[1]]);
        }
        edge->latencies[0] = edge->latencies[1] =
            settings->latency != NULL
                ? ebb_sample_latency(
                      settings->latency,
                      ebb_random_stream(options.seed, "platform.backbone.latency", i))
                : DEFAULT_GENERATED_LATENCY;
        is_latency_used = true;
    }
    if (settings->latency != NULL && settings->graph != NULL && !is_latency_used) {
        ebb_add_info_message(options.diagnostics, topology->arena,
                             "platform.backbone.latency has no effect: every edge of %s has a "
                             "latency attribute or routers with coordinates",
                             settings->graph);
    }
    return true;
}

static void add_links(struct ebb_platform *platform, const struct ebb_topology *topology,
                      double buffer_bytes) {
    const uint32_t first_link = platform->backbone->first_link = platform->link_count;
    ebb_append_links(platform, 2 * topology->edges.count);
    for (size_t arc = 0; arc < 2 * topology->edges.count; arc++) {
        const struct ebb_backbone_edge *edge = &topology->edges.items[arc / 2];
        platform->links[first_link + arc] = (struct ebb_link){
            .bandwidth = edge->bandwidth,
            .latency = ebb_to_ticks(edge->latencies[arc % 2]),
            .buffer_bytes = isnan(buffer_bytes) ? INFINITY : buffer_bytes,
            .from = EBB_NO_HOST,
            .to = EBB_NO_HOST,
            .owner = EBB_NO_HOST,
            .role = EBB_TRANSIT_LINK,
        };
    }
}

/* In a star, the hosts of one router share their routes, so it becomes their attachment point. */
static void attach_hosts(struct ebb_platform *platform, enum ebb_attachment_policy policy,
                         uint64_t seed) {
    struct ebb_backbone *backbone = platform->backbone;
    const uint32_t router_count = (uint32_t)backbone->topology.router_names.count;
    backbone->host_routers = EBB_NEW(platform->arena, uint32_t, platform->host_count);
    const struct ebb_point_index router_index =
        ebb_create_point_index(platform->arena, backbone->topology.router_points,
                               policy == EBB_ATTACH_NEAREST ? router_count : 0);
    for (uint32_t host = 0; host < platform->host_count; host++) {
        const uint32_t parent = platform->hosts[host].parent;
        if (parent != EBB_NO_HOST) {
            backbone->host_routers[host] = backbone->host_routers[parent];
        } else if (policy == EBB_ATTACH_NEAREST) {
            backbone->host_routers[host] =
                ebb_find_nearest_point(&router_index, platform->positions->points[host]);
        } else if (policy == EBB_ATTACH_RANDOM) {
            struct ebb_random random = ebb_random_stream(seed, "platform.attach", host);
            backbone->host_routers[host] = ebb_random_below(&random, router_count);
        } else {
            backbone->host_routers[host] = host % router_count;
        }
        if (platform->tiers.count == 1) {
            platform->access[host].attachment = backbone->host_routers[host];
            platform->attachment_count = router_count;
        }
    }
}

/* The extra tick makes the path with fewer links win among equal latencies. */
static double get_link_weight(const struct ebb_platform *platform, size_t link) {
    return (double)platform->links[link].latency + 1;
}

static void create_routing(const struct ebb_platform *platform, bool prefers_direct_links) {
    struct ebb_backbone *backbone = platform->backbone;
    const size_t router_count = backbone->topology.router_names.count;
    const size_t arc_count = 2 * backbone->topology.edges.count;
    struct ebb_backbone_routing *routing = backbone->routing =
        EBB_NEW(platform->arena, struct ebb_backbone_routing, 1);
    routing->prefers_direct_links = prefers_direct_links;
    routing->trees = EBB_NEW(platform->arena, uint32_t *, router_count);
    routing->is_tree_valid = EBB_NEW(platform->arena, bool, router_count);
    routing->path_buffer = EBB_NEW(platform->arena, uint32_t, router_count);
    igraph_vector_int_t ends;
    igraph_vector_int_init(&ends, 2 * (igraph_integer_t)arc_count);
    igraph_vector_init(&routing->weights, (igraph_integer_t)arc_count);
    for (size_t arc = 0; arc < arc_count; arc++) {
        const uint32_t *routers = backbone->topology.edges.items[arc / 2].routers;
        VECTOR(ends)[2 * arc] = routers[arc % 2];
        VECTOR(ends)[2 * arc + 1] = routers[1 - arc % 2];
        VECTOR(routing->weights)[arc] = get_link_weight(platform, backbone->first_link + arc);
    }
    igraph_create(&routing->graph, &ends, (igraph_integer_t)router_count, IGRAPH_DIRECTED);
    igraph_vector_int_destroy(&ends);
}

bool ebb_load_backbone(struct ebb_platform *platform, const struct ebb_platform_settings *settings,
                       struct ebb_platform_options options, struct ebb_error *error) {
    platform->backbone = EBB_NEW(platform->arena, struct ebb_backbone, 1);
    struct ebb_topology *topology = &platform->backbone->topology;
    topology->arena = platform->arena;
    return load_topology(topology, &settings->backbone, options, error) &&
           complete_edges(topology, settings->backbone, options, error);
}

bool ebb_connect_backbone(struct ebb_platform *platform,
                          const struct ebb_platform_settings *settings,
                          struct ebb_platform_options options, struct ebb_error *error) {
    const struct ebb_topology *topology = &platform->backbone->topology;
    if (settings->attach == EBB_ATTACH_NEAREST && topology->router_points == NULL) {
        return ebb_reject_setting(options.diagnostics, settings->attach, error,
                                  "nearest needs a backbone.graph whose routers have Latitude and "
                                  "Longitude");
    }
    if (settings->attach == EBB_ATTACH_NEAREST &&
        !ebb_has_positions(platform, platform->tiers.items[0])) {
        return ebb_reject_setting(options.diagnostics, settings->attach, error,
                                  "nearest needs positions for the top tier, '%s'",
                                  platform->tiers.items[0].name);
    }
    if (platform->tiers.items[0].count == 1) {
        ebb_add_info_message(options.diagnostics, platform->arena,
                             "no route crosses the backbone, because only the top tier attaches to "
                             "it, and tier '%s' has 1 host",
                             platform->tiers.items[0].name);
    }
    add_links(platform, topology, options.buffer_bytes);
    attach_hosts(platform, settings->attach, options.seed);
    create_routing(platform, settings->backbone->matrix != NULL);
    return true;
}

void ebb_destroy_backbone(struct ebb_platform *platform) {
    if (platform->backbone == NULL || platform->backbone->routing == NULL) {
        return;
    }
    struct ebb_backbone_routing *routing = platform->backbone->routing;
    for (size_t router = 0; router < platform->backbone->topology.router_names.count; router++) {
        free(routing->trees[router]);
    }
    igraph_vector_destroy(&routing->weights);
    igraph_destroy(&routing->graph);
}

static const uint32_t *get_shortest_path_tree(struct ebb_backbone_routing *routing,
                                              uint32_t source) {
    if (routing->is_tree_valid[source]) {
        return routing->trees[source];
    }
    const size_t router_count = (size_t)igraph_vcount(&routing->graph);
    igraph_vector_int_t arcs;
    igraph_vector_int_init(&arcs, 0);
    igraph_get_shortest_paths_dijkstra(&routing->graph, NULL, NULL, source, igraph_vss_all(),
                                       &routing->weights, IGRAPH_OUT, NULL, &arcs);
    free(routing->trees[source]);
    uint32_t *tree = routing->trees[source] = EBB_NEW(NULL, uint32_t, router_count);
    for (size_t router = 0; router < router_count; router++) {
        tree[router] = (uint32_t)VECTOR(arcs)[router];
    }
    igraph_vector_int_destroy(&arcs);
    routing->is_tree_valid[source] = true;
    return tree;
}

ebb_indices ebb_find_backbone_path(const struct ebb_platform *platform, uint32_t from,
                                   uint32_t to) {
    const struct ebb_backbone *backbone = platform->backbone;
    struct ebb_backbone_routing *routing = backbone->routing;
    /* The path is written backwards from the end of the buffer. */
    ebb_indices path = {.items = routing->path_buffer + backbone->topology.router_names.count};
    igraph_integer_t direct_arc = -1;
    if (routing->prefers_direct_links) {
        igraph_get_eid(&routing->graph, &direct_arc, from, to, IGRAPH_DIRECTED, false);
    }
    const bool is_direct =
        direct_arc >= 0 && VECTOR(routing->weights)[direct_arc] < DOWN_LINK_WEIGHT;
    for (uint32_t router = to; router != from; path.count++) {
        const uint32_t arc =
            is_direct ? (uint32_t)direct_arc : get_shortest_path_tree(routing, from)[router];
        *--path.items = backbone->first_link + arc;
        router = backbone->topology.edges.items[arc / 2].routers[arc % 2];
    }
    return path;
}

void ebb_set_backbone_link_state(const struct ebb_platform *platform, uint32_t link, bool is_up) {
    const struct ebb_backbone *backbone = platform->backbone;
    VECTOR(backbone->routing->weights)
    [link - backbone->first_link] = is_up ? get_link_weight(platform, link) : DOWN_LINK_WEIGHT;
    memset(backbone->routing->is_tree_valid, 0,
           backbone->topology.router_names.count * sizeof(bool));
}
