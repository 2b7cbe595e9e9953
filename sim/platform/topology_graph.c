/* Topologies from GraphML and GML files and from igraph's generators. */
#include "platform/topology.h"

#include <ebbsim/map.h>

#include <errno.h>
#include <fnmatch.h>
#include <igraph.h>
#include <string.h>

constexpr double SIGNAL_METERS_PER_SECOND = 2e8;
constexpr unsigned PLACEMENT_ITERATIONS = 256;
constexpr double REWIRING_PROBABILITY = 0.1;

struct graph_reader {
    struct ebb_topology *topology;
    const struct ebb_diagnostics *diagnostics;
    const char *source; /* the name of the graph in messages */
    igraph_t graph;
    igraph_integer_t *vertices; /* by router */
    uint32_t *routers;          /* by vertex; UINT32_MAX outside the largest component */
};

/* The value of an attribute. `text` is NULL if it is absent or numeric, and `number` is NAN if it
 * is absent or not numeric. */
struct attribute {
    const char *text;
    double number;
};

static struct attribute get_attribute(const igraph_t *graph, igraph_attribute_elemtype_t element,
                                      const char *name, igraph_integer_t index) {
    struct attribute attribute = {NULL, NAN};
    igraph_attribute_type_t type = IGRAPH_ATTRIBUTE_UNSPECIFIED;
    if (!igraph_has_attribute_table() || !igraph_cattribute_has_attr(graph, element, name) ||
        igraph_cattribute_table.gettype(graph, &type, element, name) != IGRAPH_SUCCESS) {
        return attribute;
    }
    const bool is_vertex = element == IGRAPH_ATTRIBUTE_VERTEX;
    if (type == IGRAPH_ATTRIBUTE_NUMERIC) {
        attribute.number = is_vertex ? VAN(graph, name, index) : EAN(graph, name, index);
    } else if (type == IGRAPH_ATTRIBUTE_STRING) {
        const char *text = is_vertex ? VAS(graph, name, index) : EAS(graph, name, index);
        char *end = NULL;
        const double number = strtod(text, &end);
        attribute.text = *text != '\0' ? text : NULL;
        attribute.number = end != text && *end == '\0' ? number : NAN;
    }
    return attribute;
}

/* The first of two attribute names that the vertex or edge has a value for. */
static struct attribute get_either_attribute(const igraph_t *graph,
                                             igraph_attribute_elemtype_t element, const char *first,
                                             const char *second, igraph_integer_t index) {
    const struct attribute attribute = get_attribute(graph, element, first, index);
    return attribute.text != NULL || !isnan(attribute.number)
               ? attribute
               : get_attribute(graph, element, second, index);
}

/* A label that is already in use gets the vertex index as a suffix. */
static void add_router(struct graph_reader *reader, struct ebb_map *used_names,
                       igraph_integer_t vertex) {
    struct ebb_topology *topology = reader->topology;
    const struct attribute label =
        get_either_attribute(&reader->graph, IGRAPH_ATTRIBUTE_VERTEX, "label", "id", vertex);
    const char *name = label.text != NULL ? ebb_format(topology->arena, "%s", label.text)
                       : !isnan(label.number)
                           ? ebb_format(topology->arena, "%.15g", label.number)
                           : ebb_format(topology->arena, "router-%lld", (long long)vertex);
    while (ebb_map_get(used_names, name, strlen(name)) != EBB_ABSENT) {
        name = ebb_format(topology->arena, "%s#%lld", name, (long long)vertex);
    }
    *ebb_map_at(used_names, name, strlen(name)) = 0;
    reader->routers[vertex] = (uint32_t)topology->router_names.count;
    reader->vertices[topology->router_names.count] = vertex;
    EBB_PUSH(topology->arena, topology->router_names, name);
}

static void add_largest_component(struct graph_reader *reader) {
    struct ebb_topology *topology = reader->topology;
    const size_t vertex_count = (size_t)igraph_vcount(&reader->graph);
    igraph_vector_int_t components;
    igraph_vector_int_t sizes;
    igraph_vector_int_init(&components, 0);
    igraph_vector_int_init(&sizes, 0);
    igraph_connected_components(&reader->graph, &components, &sizes, NULL, IGRAPH_WEAK);
    const igraph_integer_t largest = igraph_vector_int_which_max(&sizes);
    struct ebb_map used_names = {.arena = topology->arena};
    reader->routers = EBB_NEW(topology->arena, uint32_t, vertex_count);
    reader->vertices = EBB_NEW(topology->arena, igraph_integer_t, vertex_count);
    for (size_t vertex = 0; vertex < vertex_count; vertex++) {
        reader->routers[vertex] = UINT32_MAX;
        if (VECTOR(components)[vertex] == largest) {
            add_router(reader, &used_names, (igraph_integer_t)vertex);
        }
    }
    if (topology->router_names.count < vertex_count) {
        ebb_add_info_message(reader->diagnostics, topology->arena,
                             "%s is disconnected; only its largest component is used, with %zu of "
                             "%zu routers",
                             reader->source, topology->router_names.count, vertex_count);
    }
    igraph_vector_int_destroy(&sizes);
    igraph_vector_int_destroy(&components);
}

/* An attribute without a unit is in multiples of `default_unit`. */
[[nodiscard]] static bool parse_attribute(struct attribute attribute, enum ebb_type type,
                                          double default_unit, double *value,
                                          struct ebb_error *error) {
    *value = attribute.number * default_unit;
    return attribute.text == NULL || !isnan(*value) ||
           ebb_parse_quantity(attribute.text, type, value, error);
}

[[nodiscard]] static bool read_edge_attributes(const igraph_t *graph, igraph_integer_t index,
                                               struct ebb_backbone_edge *edge,
                                               struct ebb_error *error) {
    double latency = NAN;
    if (!parse_attribute(get_attribute(graph, IGRAPH_ATTRIBUTE_EDGE, "latency", index),
                         EBB_DURATION, 1e-3, &latency, error) ||
        !parse_attribute(
            get_either_attribute(graph, IGRAPH_ATTRIBUTE_EDGE, "bandwidth", "LinkSpeedRaw", index),
            EBB_BANDWIDTH, 1.0 / 8, &edge->bandwidth, error)) {
        return false;
    }
    if (latency < 0 || latency > 1e6) {
        return ebb_bad_input(error, "latency is %g s; expected 0 to 1e6 s", latency);
    }
    edge->latencies[0] = edge->latencies[1] = latency;
    return !(edge->bandwidth <= 0 || isinf(edge->bandwidth)) ||
           ebb_bad_input(error, "bandwidth is %g bps; expected a finite value above 0",
                         8 * edge->bandwidth);
}

[[nodiscard]] static bool add_edges(const struct graph_reader *reader, struct ebb_error *error) {
    struct ebb_topology *topology = reader->topology;
    const igraph_t *graph = &reader->graph;
    struct ebb_map latest_edges = {.arena = topology->arena}; /* by pair of routers */
    for (igraph_integer_t index = 0; index < igraph_ecount(graph); index++) {
        const uint32_t from = reader->routers[IGRAPH_FROM(graph, index)];
        const uint32_t to = reader->routers[IGRAPH_TO(graph, index)];
        if (from == to) { /* a loop, or an edge of another component */
            continue;
        }
        struct ebb_backbone_edge edge = {.routers = {EBB_MIN(from, to), EBB_MAX(from, to)}};
        struct ebb_error cause = {};
        if (!read_edge_attributes(graph, index, &edge, &cause)) {
            return ebb_bad_input(error, "%s: edge %s--%s: %s", reader->source,
                                 topology->router_names.items[edge.routers[0]],
                                 topology->router_names.items[edge.routers[1]], cause.message);
        }
        size_t *latest = ebb_map_at(&latest_edges, edge.routers, sizeof edge.routers);
        if (*latest != EBB_ABSENT) {
            uint32_t *previous_index = &topology->edges.items[*latest].parallel_index;
            *previous_index = EBB_MAX(*previous_index, 1);
            edge.parallel_index = *previous_index + 1;
        }
        *latest = topology->edges.count;
        EBB_PUSH(topology->arena, topology->edges, edge);
    }
    return true;
}

[[nodiscard]] static bool read_point(const struct graph_reader *reader, size_t router,
                                     struct ebb_geo_point *point, struct ebb_error *error) {
    const igraph_integer_t vertex = reader->vertices[router];
    const double latitude = get_either_attribute(&reader->graph, IGRAPH_ATTRIBUTE_VERTEX,
                                                 "Latitude", "latitude", vertex)
                                .number;
    const double longitude = get_either_attribute(&reader->graph, IGRAPH_ATTRIBUTE_VERTEX,
                                                  "Longitude", "longitude", vertex)
                                 .number;
    if (isnan(latitude + longitude)) {
        return true;
    }
    if (!ebb_are_valid_coordinates(latitude, longitude)) {
        return ebb_bad_input(
            error, "%s: router %s has latitude %g and longitude %g; expected degrees",
            reader->source, reader->topology->router_names.items[router], latitude, longitude);
    }
    *point = ebb_make_point(latitude, longitude);
    return true;
}

/* Moves each router without coordinates to the centroid of its neighbours, by Jacobi iteration. */
static void interpolate_points(const struct ebb_topology *topology, const bool *has_coordinates) {
    const size_t router_count = topology->router_names.count;
    struct ebb_geo_point *points = topology->router_points;
    struct ebb_geo_point *sums = EBB_NEW(topology->arena, struct ebb_geo_point, router_count);
    bool has_unplaced_routers = true;
    for (size_t iteration = 0;
         iteration < PLACEMENT_ITERATIONS || (has_unplaced_routers && iteration < router_count);
         iteration++) {
        memset(sums, 0, router_count * sizeof *sums);
        for (size_t i = 0; i < topology->edges.count; i++) {
            const uint32_t *ends = topology->edges.items[i].routers;
            sums[ends[0]] = ebb_add_scaled_point(sums[ends[0]], points[ends[1]], 1);
            sums[ends[1]] = ebb_add_scaled_point(sums[ends[1]], points[ends[0]], 1);
        }
        has_unplaced_routers = false;
        for (size_t router = 0; router < router_count; router++) {
            if (!has_coordinates[router] && ebb_is_known_point(sums[router])) {
                points[router] = ebb_scale_to_surface(sums[router]);
            }
            has_unplaced_routers |= !ebb_is_known_point(points[router]);
        }
    }
}

/* Sets `router_points`, and from them the latency of the edges that state none. */
[[nodiscard]] static bool derive_latencies(const struct graph_reader *reader,
                                           struct ebb_error *error) {
    struct ebb_topology *topology = reader->topology;
    const size_t router_count = topology->router_names.count;
    struct ebb_geo_point *points = EBB_NEW(topology->arena, struct ebb_geo_point, router_count);
    bool *has_coordinates = EBB_NEW(topology->arena, bool, router_count);
    size_t missing_count = 0;
    for (size_t router = 0; router < router_count; router++) {
        if (!read_point(reader, router, &points[router], error)) {
            return false;
        }
        has_coordinates[router] = ebb_is_known_point(points[router]);
        missing_count += !has_coordinates[router];
    }
    if (missing_count == router_count) {
        return true;
    }
    topology->router_points = points;
    if (missing_count > 0) {
        interpolate_points(topology, has_coordinates);
        ebb_add_info_message(reader->diagnostics, topology->arena,
                             "%s: %zu of %zu routers have no coordinates; each is placed at the "
                             "centroid of its neighbours",
                             reader->source, missing_count, router_count);
    }
    for (size_t i = 0; i < topology->edges.count; i++) {
        struct ebb_backbone_edge *edge = &topology->edges.items[i];
        if (isnan(edge->latencies[0])) {
            edge->latencies[0] = edge->latencies[1] =
                ebb_get_distance(points[edge->routers[0]], points[edge->routers[1]]) /
                SIGNAL_METERS_PER_SECOND;
        }
    }
    return true;
}

/* Destroys `reader->graph`. */
[[nodiscard]] static bool convert_graph(struct graph_reader *reader, struct ebb_error *error) {
    const size_t vertex_count = (size_t)igraph_vcount(&reader->graph);
    const size_t edge_count = (size_t)igraph_ecount(&reader->graph);
    bool ok =
        (vertex_count > 0 && vertex_count <= EBB_MAX_ROUTERS &&
         edge_count <= EBB_MAX_BACKBONE_EDGES) ||
        ebb_bad_input(error, "%s has %zu routers and %zu edges; expected 1 to %zu, and at most %zu",
                      reader->source, vertex_count, edge_count, EBB_MAX_ROUTERS,
                      EBB_MAX_BACKBONE_EDGES);
    if (ok) {
        add_largest_component(reader);
        ok = add_edges(reader, error) && derive_latencies(reader, error);
    }
    igraph_destroy(&reader->graph);
    return ok;
}

/* igraph's error handler has no context parameter. The first call has the most specific reason. */
static thread_local char parser_message[256];

static void record_parser_error(const char *reason, const char *, int, igraph_error_t) {
    if (parser_message[0] == '\0') {
        snprintf(parser_message, sizeof parser_message, "%.*s", (int)strcspn(reason, "\n"), reason);
    }
    IGRAPH_FINALLY_FREE();
}

bool ebb_read_graph_topology(struct ebb_topology *topology, const char *path,
                             const struct ebb_diagnostics *diagnostics, struct ebb_error *error) {
    FILE *file = fopen(path, "r");
    if (file == NULL) {
        return ebb_bad_input(error, "cannot open %s: %s", path, strerror(errno));
    }
    struct graph_reader reader = {.topology = topology, .diagnostics = diagnostics, .source = path};
    const bool is_gml = fnmatch("*.gml", path, FNM_CASEFOLD) == 0;
    /* These settings are global, and models also use igraph. */
    igraph_attribute_table_t *attribute_table =
        igraph_set_attribute_table(&igraph_cattribute_table);
    igraph_error_handler_t *error_handler = igraph_set_error_handler(record_parser_error);
    igraph_warning_handler_t *warning_handler =
        igraph_set_warning_handler(igraph_warning_handler_ignore);
    parser_message[0] = '\0';
    const igraph_error_t status = is_gml ? igraph_read_graph_gml(&reader.graph, file)
                                         : igraph_read_graph_graphml(&reader.graph, file, 0);
    fclose(file);
    igraph_set_warning_handler(warning_handler);
    igraph_set_error_handler(error_handler);
    const bool ok = status == IGRAPH_SUCCESS
                        ? convert_graph(&reader, error)
                        : ebb_bad_input(error, "%s is not valid %s: %s", path,
                                        is_gml ? "GML" : "GraphML", parser_message);
    igraph_set_attribute_table(attribute_table);
    return ok;
}

bool ebb_generate_topology(struct ebb_topology *topology,
                           const struct ebb_graph_generator_settings *settings,
                           struct ebb_platform_options options, struct ebb_error *error) {
    if (settings->degree % 2 != 0) {
        return ebb_reject_setting(options.diagnostics, settings->degree, error,
                                  "expected an even degree, not %lld", (long long)settings->degree);
    }
    struct graph_reader reader = {
        .topology = topology, .diagnostics = options.diagnostics, .source = "the generated graph"};
    igraph_rng_seed(igraph_rng_default(),
                    ebb_random_stream(options.seed, "platform.backbone.generate", 0).state);
    if (settings->degree >= settings->routers - 1) {
        igraph_full(&reader.graph, settings->routers, IGRAPH_UNDIRECTED, IGRAPH_NO_LOOPS);
    } else if (settings->kind == EBB_GRAPH_SCALE_FREE) {
        igraph_barabasi_game(&reader.graph, settings->routers, 1, settings->degree / 2, NULL, true,
                             1, IGRAPH_UNDIRECTED, IGRAPH_BARABASI_PSUMTREE, NULL);
    } else {
        igraph_watts_strogatz_game(&reader.graph, 1, settings->routers, settings->degree / 2,
                                   settings->kind == EBB_GRAPH_RING ? 0 : REWIRING_PROBABILITY,
                                   false, false);
    }
    return convert_graph(&reader, error);
}
