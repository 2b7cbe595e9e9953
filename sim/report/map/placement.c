/* Trees of hosts without positions are detached first. What remains is the core, which igraph lays
 * out unless it has positions. Then each tree is packed into a disc around its root. */
#include "report/map/placement.h"

#include <gsl/gsl_statistics_double.h>
#include <igraph.h>

constexpr size_t MAX_TREE_HEIGHT = 3;              /* each level is several times smaller */
constexpr size_t MAX_KAMADA_KAWAI_VERTICES = 1000; /* its memory and time are quadratic */
constexpr size_t MAX_RING_CHILDREN = 18;
constexpr size_t MAX_SAMPLED_ROOTS = 300;
constexpr size_t RELAXATION_ROUNDS = 200;
constexpr double GOLDEN_ANGLE = 2.399963229728653;

struct tree_node {
    size_t parent; /* EBB_ABSENT in the core */
    size_t child_count;
    size_t rank; /* among its siblings */
    size_t height;
    double radius; /* of the disc that holds its descendants */
};

struct ebb_map_bounds ebb_get_map_bounds(const struct ebb_map_graph *graph) {
    struct ebb_map_bounds bounds = {INFINITY, -INFINITY, INFINITY, -INFINITY};
    EBB_FOR_EACH (vertex, graph->vertices) {
        bounds =
            (struct ebb_map_bounds){fmin(bounds.min_x, vertex->x), fmax(bounds.max_x, vertex->x),
                                    fmin(bounds.min_y, vertex->y), fmax(bounds.max_y, vertex->y)};
    }
    return bounds;
}

/* The longer side of the bounds, or 1 if they are a point. */
static double measure_extent(const struct ebb_map_graph *graph) {
    const struct ebb_map_bounds bounds = ebb_get_map_bounds(graph);
    const double extent = fmax(bounds.max_x - bounds.min_x, bounds.max_y - bounds.min_y);
    return extent > 0 ? extent : 1;
}

/* A child has a higher index than its parent, and edges are in the order of their first ends. */
static struct tree_node *detach_trees(struct ebb_arena *arena, const struct ebb_map_graph *graph) {
    struct tree_node *nodes = EBB_NEW(arena, struct tree_node, graph->vertices.count);
    for (size_t i = 0; i < graph->vertices.count; i++) {
        nodes[i].parent = EBB_ABSENT;
    }
    for (size_t i = graph->edges.count; i-- > 0;) {
        const size_t *ends = graph->edges.items[i].ends;
        const struct ebb_map_vertex *vertex = &graph->vertices.items[ends[0]];
        struct tree_node *child = &nodes[ends[0]];
        struct tree_node *parent = &nodes[ends[1]];
        if (vertex->is_host && isnan(vertex->x) && vertex->degree == child->child_count + 1 &&
            child->height < MAX_TREE_HEIGHT) {
            child->parent = ends[1];
            child->rank = parent->child_count++;
            parent->height = EBB_MAX(parent->height, child->height + 1);
        }
    }
    return nodes;
}

static bool is_core_edge(const struct tree_node *nodes, const struct ebb_map_edge *edge) {
    return nodes[edge->ends[0]].parent == EBB_ABSENT;
}

static void lay_out_core(struct ebb_arena *arena, struct ebb_map_graph *graph,
                         const struct tree_node *nodes) {
    igraph_integer_t *ids = EBB_NEW(arena, igraph_integer_t, graph->vertices.count);
    igraph_integer_t count = 0;
    for (size_t i = 0; i < graph->vertices.count; i++) {
        ids[i] = nodes[i].parent == EBB_ABSENT ? count++ : -1;
    }
    igraph_vector_int_t ends;
    igraph_vector_int_init(&ends, 0);
    EBB_FOR_EACH (edge, graph->edges) {
        for (size_t i = 0; is_core_edge(nodes, edge) && i < EBB_COUNT(edge->ends); i++) {
            igraph_vector_int_push_back(&ends, ids[edge->ends[i]]);
        }
    }
    igraph_t core;
    igraph_matrix_t layout;
    igraph_create(&core, &ends, count, IGRAPH_UNDIRECTED);
    igraph_matrix_init(&layout, 0, 0);
    igraph_rng_seed(igraph_rng_default(), 1);
    if ((size_t)count <= MAX_KAMADA_KAWAI_VERTICES) {
        igraph_layout_kamada_kawai(&core, &layout, false, 50 * count, 0, (double)count, NULL, NULL,
                                   NULL, NULL, NULL);
    } else {
        igraph_layout_fruchterman_reingold(&core, &layout, false, 200, sqrt((double)count),
                                           IGRAPH_LAYOUT_GRID, NULL, NULL, NULL, NULL, NULL);
    }
    for (size_t i = 0; i < graph->vertices.count; i++) {
        if (ids[i] >= 0) {
            graph->vertices.items[i].x = MATRIX(layout, ids[i], 0);
            graph->vertices.items[i].y = MATRIX(layout, ids[i], 1);
        }
    }
    igraph_matrix_destroy(&layout);
    igraph_destroy(&core);
    igraph_vector_int_destroy(&ends);
}

struct centroid {
    double x, y, count;
    bool is_free;
};

/* Moves each core vertex without a position to the centroid of its neighbours. Those that no edge
 * joins to a position go on a row below the others. */
static void interpolate_core(struct ebb_arena *arena, struct ebb_map_graph *graph,
                             const struct tree_node *nodes) {
    struct ebb_map_vertex *vertices = graph->vertices.items;
    struct centroid *centroids = EBB_NEW(arena, struct centroid, graph->vertices.count);
    for (size_t i = 0; i < graph->vertices.count; i++) {
        centroids[i].is_free = isnan(vertices[i].x) && nodes[i].parent == EBB_ABSENT;
    }
    for (size_t round = 0; round < RELAXATION_ROUNDS; round++) {
        EBB_FOR_EACH (edge, graph->edges) {
            for (size_t i = 0; i < EBB_COUNT(edge->ends); i++) {
                struct centroid *centroid = &centroids[edge->ends[i]];
                const struct ebb_map_vertex *other = &vertices[edge->ends[1 - i]];
                if (centroid->is_free && !isnan(other->x)) {
                    *centroid = (struct centroid){centroid->x + other->x, centroid->y + other->y,
                                                  centroid->count + 1, true};
                }
            }
        }
        for (size_t i = 0; i < graph->vertices.count; i++) {
            if (centroids[i].count > 0) {
                vertices[i].x = centroids[i].x / centroids[i].count;
                vertices[i].y = centroids[i].y / centroids[i].count;
                centroids[i] = (struct centroid){.is_free = true};
            }
        }
    }
    const struct ebb_map_bounds bounds = ebb_get_map_bounds(graph);
    const double extent = measure_extent(graph);
    for (size_t i = 0; i < graph->vertices.count; i++) {
        const double angle = (double)i * GOLDEN_ANGLE;
        if (centroids[i].is_free && isnan(vertices[i].x)) {
            vertices[i].x = bounds.min_x + extent * fmod(angle, 2 * M_PI) / (2 * M_PI);
            vertices[i].y = bounds.min_y - extent / 20;
        } else if (centroids[i].is_free && vertices[i].degree == nodes[i].child_count + 1) {
            /* It would hide its only neighbour. */
            vertices[i].x += extent / 25 * cos(angle);
            vertices[i].y += extent / 25 * sin(angle);
        }
    }
}

/* From the distance of each tree's root to the nearest other core vertex. Only the discs of roots
 * that are much closer than the median overlap. */
static double choose_disc_radius(const struct ebb_map_graph *graph, const struct tree_node *nodes) {
    const struct ebb_map_vertex *vertices = graph->vertices.items;
    const double extent = measure_extent(graph);
    double distances[MAX_SAMPLED_ROOTS];
    size_t count = 0;
    for (size_t i = 0; i < graph->vertices.count && count < MAX_SAMPLED_ROOTS; i++) {
        if (nodes[i].parent == EBB_ABSENT && nodes[i].child_count > 0) {
            distances[count] = extent;
            for (size_t j = 0; j < graph->vertices.count; j++) {
                const double x = vertices[j].x - vertices[i].x;
                const double y = vertices[j].y - vertices[i].y;
                const double distance = sqrt(x * x + y * y);
                distances[count] =
                    distance > 0 ? fmin(distances[count], distance) : distances[count];
            }
            count++;
        }
    }
    if (count == 0) {
        return 0;
    }
    const double min = gsl_stats_min(distances, 1, count);
    return fmax(0.45 * fmax(min, 0.75 * gsl_stats_median(distances, 1, count)), extent / 250);
}

/* A few children form a ring. More fill the disc on Vogel's spiral, which leaves its centre free.
 */
static void pack_child(struct ebb_map_graph *graph, struct tree_node *nodes, size_t index) {
    struct tree_node *node = &nodes[index];
    const struct tree_node *parent = &nodes[node->parent];
    const double count = (double)parent->child_count;
    const double position = count - 1 - (double)node->rank;
    double distance = 0;
    double angle = 0;
    if (parent->child_count <= MAX_RING_CHILDREN) {
        const double ratio = count > 2 ? fmin(sin(M_PI / count), 0.7) : 0.7;
        distance = parent->radius / (1 + ratio);
        angle = M_PI - 2 * M_PI * (position + (parent->parent != EBB_ABSENT ? 0.3 : 0)) / count;
        node->radius = 0.9 * ratio * distance;
    } else {
        const double unit = parent->radius / (sqrt(count + 2) + 0.8);
        distance = unit * sqrt(position + 2.5);
        angle = position * GOLDEN_ANGLE;
        node->radius = 0.76 * unit;
    }
    struct ebb_map_vertex *vertex = &graph->vertices.items[index];
    vertex->x = graph->vertices.items[node->parent].x + distance * cos(angle);
    vertex->y = graph->vertices.items[node->parent].y + distance * sin(angle);
    vertex->spacing = 2 * node->radius;
}

void ebb_lay_out_map(struct ebb_arena *arena, struct ebb_map_graph *graph) {
    struct tree_node *nodes = detach_trees(arena, graph);
    (graph->positioned_count > 0 ? interpolate_core : lay_out_core)(arena, graph, nodes);
    const double radius = choose_disc_radius(graph, nodes);
    for (size_t i = 0; i < graph->vertices.count; i++) {
        if (nodes[i].parent == EBB_ABSENT) {
            nodes[i].radius = radius;
        } else {
            pack_child(graph, nodes, i);
        }
    }
}
