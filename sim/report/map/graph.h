/* The graph of a run's network_map.csv. */
#ifndef EBB_REPORT_MAP_GRAPH_H
#define EBB_REPORT_MAP_GRAPH_H

#include "report/data/query.h"

struct ebb_map_vertex {
    const char *name;
    size_t group;
    bool is_host;
    bool is_depleted;
    size_t degree;
    double x, y; /* metres, if any vertex has a position; NAN until laid out */
    /* Set by the layout for a host that it packs around its only neighbour: the distance between
     * such hosts. Otherwise 0. */
    double spacing;
};

struct ebb_map_edge {
    size_t ends[2]; /* the higher index first */
    double utilization;
};

/* A tier, or the routers. */
struct ebb_map_group {
    const char *name;
    size_t vertex_count;
    size_t leaf_count; /* hosts with at most one edge */
};

struct ebb_map_graph {
    EBB_VECTOR(struct ebb_map_vertex) vertices;
    EBB_VECTOR(struct ebb_map_edge) edges;
    EBB_VECTOR(struct ebb_map_group) groups;
    size_t positioned_count; /* vertices with a position of their own */
};

static inline bool ebb_is_map_leaf(const struct ebb_map_vertex *vertex) {
    return vertex->is_host && vertex->degree <= 1;
}

/* Loads the graph of the run with the busiest link, of those that the figure's `where` selects.
 * Fails like `ebb_load_figure_data`. */
[[nodiscard]] bool ebb_load_map_graph(struct ebb_query *query, struct ebb_map_graph *graph);

#endif
