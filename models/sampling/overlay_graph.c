#include "overlay_graph.h"

#include <ebbsim/map.h>

#include <errno.h>
#include <fnmatch.h>
#include <igraph.h>
#include <string.h>

constexpr double MAX_GENERATED_LINKS = 1e8;
constexpr double BYTES_PER_LINK = 12; /* neighbour, field and age */

#define KEY(member, type) EBB_KEY(struct ebb_overlay_settings, member, type)

const struct ebb_keys ebb_overlay_keys = {
    .size = sizeof(struct ebb_overlay_settings),
    .shorthand = "kind",
    .keys =
        (const struct ebb_key[]){
            {KEY(kind, EBB_CHOICE), .fallback = "gossip", .not_with = "file",
             .choices = (const char *const[]){"gossip", "k-out", "ring", "small-world",
                                              "scale-free", NULL},
             .help = "Views that gossip changes, or a fixed graph whose mean degree is view"},
            {KEY(rewiring, EBB_SHARE), .fallback = "0.1",
             .help = "For small-world: probability that each end of a ring's link is moved"},
            {KEY(file, EBB_FILE),
             .help = "A fixed graph: GraphML, GML, or CSV with the columns from and to"},
            EBB_CSV_KEYS(struct ebb_overlay_settings, csv),
            {},
        },
};

/* Each peer has its own stream, and draws `degree` distinct others. */
static void generate_k_out(uint64_t seed, uint32_t peer_count, uint32_t degree, igraph_t *graph) {
    igraph_vector_int_t edges;
    igraph_vector_int_t offsets;
    igraph_vector_int_init(&edges, 0);
    igraph_vector_int_init(&offsets, 0);
    for (uint32_t peer = 0; peer < peer_count; peer++) {
        igraph_rng_seed(igraph_rng_default(),
                        ebb_random_stream(seed, "sampling.overlay", peer).state);
        igraph_random_sample(&offsets, 1, peer_count - 1, degree);
        for (uint32_t i = 0; i < degree; i++) {
            igraph_vector_int_push_back(&edges, peer);
            igraph_vector_int_push_back(&edges, (peer + VECTOR(offsets)[i]) % peer_count);
        }
    }
    igraph_create(graph, &edges, peer_count, IGRAPH_DIRECTED);
    igraph_vector_int_destroy(&offsets);
    igraph_vector_int_destroy(&edges);
}

static void generate_graph(const struct ebb_overlay_settings *settings, uint64_t seed,
                           uint32_t peer_count, uint32_t degree, igraph_t *graph) {
    igraph_rng_seed(igraph_rng_default(), ebb_random_stream(seed, "sampling.overlay", 0).state);
    if (degree >= peer_count - 1) {
        igraph_full(graph, peer_count, IGRAPH_UNDIRECTED, IGRAPH_NO_LOOPS);
    } else if (settings->kind == EBB_OVERLAY_K_OUT) {
        generate_k_out(seed, peer_count, degree, graph);
    } else if (settings->kind == EBB_OVERLAY_SCALE_FREE) {
        igraph_barabasi_game(graph, peer_count, 1, degree / 2, NULL, true, 1, IGRAPH_UNDIRECTED,
                             IGRAPH_BARABASI_PSUMTREE, NULL);
    } else {
        igraph_watts_strogatz_game(graph, 1, peer_count, degree / 2,
                                   settings->kind == EBB_OVERLAY_RING ? 0 : settings->rewiring,
                                   false, false);
    }
}

/* A cell is a host's name, or its index within `hosts`. */
[[nodiscard]] static bool read_peer(struct ebb_csv *csv, size_t column, const struct ebb_map *names,
                                    igraph_vector_int_t *edges, struct ebb_error *error) {
    const size_t index = ebb_map_get(names, ebb_csv_text(csv, column), ebb_csv_length(csv, column));
    if (index != EBB_ABSENT) {
        igraph_vector_int_push_back(edges, (igraph_integer_t)index);
        return true;
    }
    struct ebb_csv_value value;
    if (!ebb_csv_value(csv, column, &value, error)) {
        return false;
    }
    if (value.kind != EBB_CSV_INTEGER || (uint64_t)value.integer >= names->count) {
        return ebb_csv_reject(csv, column, error,
                              "expected the name of a host of sampling.tier, or an index from 0 "
                              "to %zu, not '%.200s'",
                              names->count - 1, ebb_csv_text(csv, column));
    }
    igraph_vector_int_push_back(edges, value.integer);
    return true;
}

[[nodiscard]] static bool read_edge_list(struct ebb_run *run,
                                         const struct ebb_overlay_settings *settings,
                                         struct ebb_tier hosts, igraph_t *graph,
                                         struct ebb_error *error) {
    struct ebb_csv *csv = ebb_csv_open_input(run, settings->file, &settings->csv, "from", error);
    if (csv == NULL) {
        return false;
    }
    struct ebb_map names = {.arena = ebb_arena_create()};
    for (uint32_t index = 0; index < hosts.count; index++) {
        const char *name = ebb_host_name(run, hosts.first + index);
        *ebb_map_at(&names, name, strlen(name)) = index;
    }
    igraph_vector_int_t edges;
    igraph_vector_int_init(&edges, 0);
    size_t from_column = 0;
    size_t to_column = 0;
    bool ok = ebb_csv_find(csv, "from", &from_column, error) &&
              ebb_csv_find(csv, "to", &to_column, error);
    while (ok && ebb_csv_next(csv, error)) {
        ok = read_peer(csv, from_column, &names, &edges, error) &&
             read_peer(csv, to_column, &names, &edges, error);
    }
    ok = error->status == EBB_OK;
    if (ok) {
        igraph_create(graph, &edges, hosts.count, IGRAPH_UNDIRECTED);
    }
    igraph_vector_int_destroy(&edges);
    ebb_arena_destroy(names.arena);
    ebb_csv_close(csv);
    return ok;
}

/* Vertex i of the file is peer i. */
[[nodiscard]] static bool read_graph_file(const char *path, bool is_gml, uint32_t peer_count,
                                          igraph_t *graph, struct ebb_error *error) {
    FILE *file = fopen(path, "r");
    if (file == NULL) {
        return ebb_bad_input(error, "cannot open %s: %s", path, strerror(errno));
    }
    igraph_error_handler_t *error_handler = igraph_set_error_handler(igraph_error_handler_ignore);
    igraph_warning_handler_t *warning_handler =
        igraph_set_warning_handler(igraph_warning_handler_ignore);
    const igraph_error_t status =
        is_gml ? igraph_read_graph_gml(graph, file) : igraph_read_graph_graphml(graph, file, 0);
    igraph_set_warning_handler(warning_handler);
    igraph_set_error_handler(error_handler);
    fclose(file);
    if (status != IGRAPH_SUCCESS) {
        return ebb_bad_input(error, "%s is not valid %s: %s", path, is_gml ? "GML" : "GraphML",
                             igraph_strerror(status));
    }
    const long long vertex_count = igraph_vcount(graph);
    if (vertex_count != peer_count) {
        igraph_destroy(graph);
        return ebb_bad_input(error, "%s has %lld vertices, but %u hosts take part in sampling",
                             path, vertex_count, peer_count);
    }
    return true;
}

[[nodiscard]] static bool read_graph(struct ebb_run *run,
                                     const struct ebb_overlay_settings *settings,
                                     struct ebb_tier hosts, igraph_t *graph,
                                     struct ebb_error *error) {
    const bool is_gml = fnmatch("*.gml", settings->file, FNM_CASEFOLD) == 0;
    return is_gml || fnmatch("*.graphml", settings->file, FNM_CASEFOLD) == 0
               ? read_graph_file(settings->file, is_gml, hosts.count, graph, error)
               : read_edge_list(run, settings, hosts, graph, error);
}

/* Drops loops and parallel edges. */
static struct ebb_overlay_graph copy_adjacency(struct ebb_arena *arena, const igraph_t *source) {
    const size_t peer_count = (size_t)igraph_vcount(source);
    igraph_adjlist_t lists;
    igraph_adjlist_init(source, &lists, IGRAPH_OUT, IGRAPH_NO_LOOPS, IGRAPH_NO_MULTIPLE);
    size_t *offsets = EBB_NEW(arena, size_t, peer_count + 1);
    uint32_t *neighbours = EBB_NEW(arena, uint32_t, 2 * (size_t)igraph_ecount(source));
    struct ebb_overlay_graph graph = {.offsets = offsets, .neighbours = neighbours};
    for (size_t peer = 0; peer < peer_count; peer++) {
        igraph_vector_int_t *list = igraph_adjlist_get(&lists, peer);
        const uint32_t degree = (uint32_t)igraph_vector_int_size(list);
        igraph_vector_int_sort(list);
        for (uint32_t i = 0; i < degree; i++) {
            neighbours[offsets[peer] + i] = (uint32_t)VECTOR(*list)[i];
        }
        offsets[peer + 1] = offsets[peer] + degree;
        graph.max_degree = EBB_MAX(graph.max_degree, degree);
    }
    igraph_adjlist_destroy(&lists);
    return graph;
}

bool ebb_overlay_build_graph(struct ebb_run *run, const struct ebb_overlay_settings *settings,
                             struct ebb_tier hosts, uint32_t degree,
                             struct ebb_overlay_graph *graph, struct ebb_error *error) {
    igraph_t source;
    if (settings->file != NULL) {
        if (!read_graph(run, settings, hosts, &source, error)) {
            return ebb_blame(run, settings->file, error);
        }
    } else if (settings->kind == EBB_OVERLAY_GOSSIP) {
        return true;
    } else if ((double)hosts.count * degree > MAX_GENERATED_LINKS) {
        return ebb_reject(run, *settings, error,
                          "hosts (%u) times sampling.view (%u) exceeds the limit of %.0f links",
                          hosts.count, degree, MAX_GENERATED_LINKS);
    } else {
        generate_graph(settings, ebb_run_seed(run), hosts.count, degree, &source);
    }
    *graph = copy_adjacency(ebb_run_arena(run), &source);
    igraph_destroy(&source);
    ebb_expect_memory(run, BYTES_PER_LINK * (double)graph->offsets[hosts.count]);
    return true;
}
