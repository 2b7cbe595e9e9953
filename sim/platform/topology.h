/* The routers and edges of a backbone, before they become a part of the platform. */
#ifndef EBB_PLATFORM_TOPOLOGY_H
#define EBB_PLATFORM_TOPOLOGY_H

#include "platform/geometry.h"
#include "platform/load_options.h"

constexpr size_t EBB_MAX_ROUTERS = 10'000;
constexpr size_t EBB_MAX_BACKBONE_EDGES = 1'000'000;

/* A full-duplex link between two routers. */
struct ebb_backbone_edge {
    uint32_t routers[2];
    double latencies[2];     /* seconds, from each of `routers`; NAN if not stated */
    double bandwidth;        /* bytes per second; NAN if not stated */
    uint32_t parallel_index; /* from 1 among the edges with the same routers; 0 if it has none */
    const char *name;        /* filled in on demand */
};

struct ebb_topology {
    struct ebb_arena *arena;
    ebb_names router_names;
    struct ebb_geo_point *router_points; /* NULL if no router has coordinates */
    EBB_VECTOR(struct ebb_backbone_edge) edges;
};

/* Each of these appends to an empty topology, which is then connected and has no loops. */

[[nodiscard]] bool ebb_read_graph_topology(struct ebb_topology *topology, const char *path,
                                           const struct ebb_diagnostics *diagnostics,
                                           struct ebb_error *error);

[[nodiscard]] bool ebb_generate_topology(struct ebb_topology *topology,
                                         const struct ebb_graph_generator_settings *settings,
                                         struct ebb_platform_options options,
                                         struct ebb_error *error);

/* The result is a complete graph. */
[[nodiscard]] bool ebb_read_matrix_topology(struct ebb_topology *topology,
                                            const struct ebb_matrix_settings *settings,
                                            struct ebb_platform_options options,
                                            struct ebb_error *error);

#endif
