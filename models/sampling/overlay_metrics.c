#include "overlay_metrics.h"

#include <ebbsim/numbers.h>

#include <igraph.h>
#include <stdlib.h>
#include <string.h>

/* In larger overlays, the means are taken over evenly spaced hosts. */
constexpr uint32_t MAX_CLUSTERING_SAMPLES = 250;
constexpr uint32_t MAX_PATH_SOURCES = 16;

/* Enough to connect almost every large random overlay. */
constexpr uint32_t SPARSE_LINKS_PER_HOST = 4;

struct overlay {
    const struct ebb_view *views;
    const bool *up;
    uint32_t hosts;
    uint32_t live_count;
};

/* An undirected graph over some of the hosts. */
struct subgraph {
    igraph_t graph;
    uint32_t *vertices; /* by host; valid for those that are included */
};

static struct subgraph create_subgraph(const struct overlay *overlay, const bool *is_included,
                                       uint32_t max_links_per_host) {
    struct subgraph subgraph = {.vertices = EBB_NEW(NULL, uint32_t, overlay->hosts)};
    uint32_t vertex_count = 0;
    for (uint32_t host = 0; host < overlay->hosts; host++) {
        subgraph.vertices[host] = vertex_count;
        vertex_count += is_included[host];
    }
    igraph_vector_int_t edges;
    igraph_vector_int_init(&edges, 0);
    for (uint32_t host = 0; host < overlay->hosts; host++) {
        const struct ebb_view view = overlay->views[host];
        uint32_t link_count = 0;
        for (uint32_t i = 0; is_included[host] && i < view.count && link_count < max_links_per_host;
             i++) {
            if (is_included[view.peers[i]]) {
                igraph_vector_int_push_back(&edges, subgraph.vertices[host]);
                igraph_vector_int_push_back(&edges, subgraph.vertices[view.peers[i]]);
                link_count++;
            }
        }
    }
    igraph_create(&subgraph.graph, &edges, vertex_count, IGRAPH_UNDIRECTED);
    igraph_vector_int_destroy(&edges);
    return subgraph;
}

static void destroy_subgraph(struct subgraph *subgraph) {
    igraph_destroy(&subgraph->graph);
    free(subgraph->vertices);
}

/* Returns a flag per host, set for up to `max_count` live ones. The caller frees it. */
static bool *sample_hosts(const struct overlay *overlay, uint32_t max_count) {
    bool *is_sampled = EBB_NEW(NULL, bool, overlay->hosts);
    uint64_t live_index = 0;
    for (uint32_t host = 0; host < overlay->hosts; host++) {
        if (overlay->up[host]) {
            is_sampled[host] = live_index++ * max_count % overlay->live_count < max_count;
        }
    }
    return is_sampled;
}

static void list_sampled_vertices(const struct overlay *overlay, const struct subgraph *subgraph,
                                  uint32_t max_count, igraph_vector_int_t *vertices) {
    bool *is_sampled = sample_hosts(overlay, max_count);
    igraph_vector_int_init(vertices, 0);
    for (uint32_t host = 0; host < overlay->hosts; host++) {
        if (is_sampled[host]) {
            igraph_vector_int_push_back(vertices, subgraph->vertices[host]);
        }
    }
    free(is_sampled);
}

/* Returns the graph of the hosts sampled for clustering and their live neighbours. */
static struct subgraph create_sample_neighbourhood(const struct overlay *overlay) {
    bool *is_sampled = sample_hosts(overlay, MAX_CLUSTERING_SAMPLES);
    bool *is_included = ebb_copy(NULL, is_sampled, overlay->hosts);
    for (uint32_t host = 0; host < overlay->hosts; host++) {
        for (uint32_t i = 0; overlay->up[host] && i < overlay->views[host].count; i++) {
            const uint32_t peer = overlay->views[host].peers[i];
            if (is_sampled[peer] || (is_sampled[host] && overlay->up[peer])) {
                is_included[host] = is_included[peer] = true;
            }
        }
    }
    const struct subgraph subgraph = create_subgraph(overlay, is_included, UINT32_MAX);
    free(is_included);
    free(is_sampled);
    return subgraph;
}

static double compute_mean_clustering(const struct overlay *overlay,
                                      const struct subgraph *subgraph) {
    igraph_vector_int_t vertices;
    list_sampled_vertices(overlay, subgraph, MAX_CLUSTERING_SAMPLES, &vertices);
    igraph_vector_t coefficients;
    igraph_vector_init(&coefficients, 0);
    igraph_transitivity_local_undirected(&subgraph->graph, &coefficients,
                                         igraph_vss_vector(&vertices), IGRAPH_TRANSITIVITY_ZERO);
    const double mean =
        igraph_vector_sum(&coefficients) / (double)igraph_vector_size(&coefficients);
    igraph_vector_destroy(&coefficients);
    igraph_vector_int_destroy(&vertices);
    return mean;
}

/* Requires the whole overlay, connected. */
static double compute_mean_path_length(const struct overlay *overlay,
                                       const struct subgraph *subgraph) {
    igraph_vector_int_t sources;
    list_sampled_vertices(overlay, subgraph, MAX_PATH_SOURCES, &sources);
    igraph_matrix_t distances;
    igraph_matrix_init(&distances, 0, 0);
    igraph_distances(&subgraph->graph, &distances, igraph_vss_vector(&sources), igraph_vss_all(),
                     IGRAPH_ALL);
    const double mean =
        ebb_ratio(igraph_matrix_sum(&distances),
                  (double)igraph_vector_int_size(&sources) * (overlay->live_count - 1));
    igraph_matrix_destroy(&distances);
    igraph_vector_int_destroy(&sources);
    return mean;
}

static void measure_components(const igraph_t *graph, struct ebb_overlay_metrics *metrics) {
    igraph_vector_int_t sizes;
    igraph_vector_int_init(&sizes, 0);
    igraph_connected_components(graph, NULL, &sizes, NULL, IGRAPH_WEAK);
    metrics->components = (double)igraph_vector_int_size(&sizes);
    metrics->largest_component =
        (double)igraph_vector_int_max(&sizes) / (double)igraph_vcount(graph);
    igraph_vector_int_destroy(&sizes);
}

static void measure_small_overlay(const struct overlay *overlay,
                                  struct ebb_overlay_metrics *metrics) {
    struct subgraph subgraph = create_subgraph(overlay, overlay->up, UINT32_MAX);
    measure_components(&subgraph.graph, metrics);
    metrics->clustering = compute_mean_clustering(overlay, &subgraph);
    if (metrics->components == 1) {
        metrics->path_length = compute_mean_path_length(overlay, &subgraph);
    }
    destroy_subgraph(&subgraph);
}

/* igraph needs about 60 bytes per link, so the whole graph is built only if a sparse subgraph is
 * not connected. */
static void measure_large_overlay(const struct overlay *overlay,
                                  struct ebb_overlay_metrics *metrics) {
    const uint32_t link_limits[] = {SPARSE_LINKS_PER_HOST, UINT32_MAX};
    for (size_t i = 0; i < EBB_COUNT(link_limits) && metrics->components != 1; i++) {
        struct subgraph subgraph = create_subgraph(overlay, overlay->up, link_limits[i]);
        measure_components(&subgraph.graph, metrics);
        destroy_subgraph(&subgraph);
    }
    struct subgraph neighbourhood = create_sample_neighbourhood(overlay);
    metrics->clustering = compute_mean_clustering(overlay, &neighbourhood);
    destroy_subgraph(&neighbourhood);
}

struct ebb_overlay_metrics ebb_overlay_measure(const struct ebb_view *views, const bool *up,
                                               uint32_t hosts, uint32_t *indegrees) {
    memset(indegrees, 0, hosts * sizeof *indegrees);
    double links = 0;
    for (uint32_t host = 0; host < hosts; host++) {
        for (uint32_t i = 0; up[host] && i < views[host].count; i++) {
            indegrees[views[host].peers[i]]++;
        }
        links += up[host] ? views[host].count : 0;
    }
    double live_count = 0;
    double live_links = 0;
    double squares = 0;
    for (uint32_t host = 0; host < hosts; host++) {
        const double indegree = up[host] ? indegrees[host] : 0;
        live_count += up[host];
        live_links += indegree;
        squares += indegree * indegree;
    }
    struct ebb_overlay_metrics metrics = {
        .indegree_mean = ebb_ratio(live_links, live_count),
        .indegree_sd =
            ebb_ratio(sqrt(fmax(squares * live_count - live_links * live_links, 0)), live_count),
        .clustering = NAN,
        .path_length = NAN,
        .dead_links = ebb_ratio(links - live_links, links),
    };
    const struct overlay overlay = {views, up, hosts, (uint32_t)live_count};
    if (live_links > EBB_MAX_SMALL_OVERLAY_LINKS) {
        measure_large_overlay(&overlay, &metrics);
    } else if (live_count > 0) {
        measure_small_overlay(&overlay, &metrics);
    }
    return metrics;
}
