/* Backbones from graphs, matrices and generators. */
#include "simulation/probe.h"

#define format_text(...) ebb_format(get_test_arena(), __VA_ARGS__)

/* Access links that add only 2 ns to a delay. */
#define IDEAL_ACCESS "latency: 0s, bandwidth: 8000Gbps"

/* A to C takes 20 ms through B, and 50 ms directly. 1000 bytes take 1 ms on each link. */
#define TRIANGLE                                                                                   \
    "graph [ node [ id 0 label \"A\" ] node [ id 1 label \"B\" ] node [ id 2 label \"C\" ]\n"      \
    "edge [ source 0 target 1 latency 10 ] edge [ source 1 target 2 latency 10 ]\n"                \
    "edge [ source 0 target 2 latency 50 ]\n"
#define TRIANGLE_PLATFORM                                                                          \
    PROBE "duration: 10s\nplatform: {hosts: 4, latency: 2ms, bandwidth: 8Mbps,\n"                  \
          "  backbone: {graph: graph.gml, bandwidth: 8Mbps}}\n"

TEST(routes_have_the_least_latency) {
    write_test_file("graph.gml", TRIANGLE "]");
    const struct execution results =
        run_scenario(TRIANGLE_PLATFORM "probe: {script: [{to: 2}, {at: 1s, to: 3}]}");
    assert_times(results, "receive", 2, 0.028);
    assert_times(results, "receive", 3, 1.006); /* on the sender's router */
    const char *links = read_test_file(get_run_path(results, 0, "links.csv"));
    assert_contains(links, "B--C,B,C,1000,");
    assert_contains(links, "host-2,C,host-2,1000,");
}

TEST(check_reports_a_default_latency_that_no_edge_uses) {
    const char *path = write_test_file("check.yaml", TRIANGLE_PLATFORM "probe: {}");
    for (size_t uses_default = 0; uses_default < 2; uses_default++) {
        write_test_file("graph.gml",
                        uses_default ? TRIANGLE "edge [ source 0 target 1 ] ]" : TRIANGLE "]");
        const struct execution check =
            ebbsim("check", path, "--set", "platform.backbone.latency=9ms");
        assert_int_equal(check.status, 0);
        assert_int_equal(strstr(format_text("%s%s", check.out, check.err),
                                "backbone.latency has no effect") == NULL,
                         uses_default);
    }
}

TEST(backbone_links_queue_and_drop) {
    write_test_file("graph.gml", "graph [ node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 "
                                 "latency \"0.01s\" bandwidth \"800kbps\" ] ]");
    const struct execution results = run_scenario(
        TRIANGLE_PLATFORM "network: {buffer: 2kB}\nprobe: {script: [{to: 1, count: 3}, "
                          "{at: 4ms, node: 2, to: 3}]}");
    assert_times(results, "receive", 1, 0.026, 0.036, 0.046);
    assert_near(read_metric(results, "network.dropped.buffer"), 1, 0);
}

TEST(traffic_is_rerouted_while_a_link_is_cut) {
    write_test_file("graph.gml", TRIANGLE "]");
    const struct execution results = run_scenario(
        TRIANGLE_PLATFORM
        "faults: {events: [{at: 1s, cut: {links: [C--B]}, for: 2s},\n"
        "                  {at: 2s, cut: {links: [A--C]}, for: 0.5s}]}\n"
        "probe: {script: [{to: 2}, {at: 0.99s, to: 2}, {at: 1.5s, to: 2}, {at: 2.2s, to: 2},\n"
        "                 {at: 2.6s, to: 2}, {at: 4s, to: 2}]}");
    assert_times(results, "receive", 2, 0.028, 1.557, 2.657, 4.028);
    assert_near(read_metric(results, "network.dropped.route"), 2, 0);
    assert_counts_add_up(results);
}

TEST(a_parallel_edge_takes_over) {
    write_test_file("graph.gml", TRIANGLE "edge [ source 1 target 0 latency 12 ]\n"
                                          "edge [ source 1 target 1 latency 1 ] ]");
    const struct execution results = run_scenario(
        TRIANGLE_PLATFORM
        "faults: {events: [{at: 1s, cut: {links: [A--B/1]}}, {at: 3s, cut: {links: [A--B]}}]}\n"
        "probe: {script: [{to: 1}, {at: 2s, to: 1}, {at: 4s, to: 1}]}");
    assert_times(results, "receive", 1, 0.017, 2.019, 4.068);
}

TEST(the_top_tier_attaches_to_the_routers) {
    write_test_file("graph.gml", TRIANGLE "]");
    const struct execution results = run_scenario(
        PROBE
        "duration: 10s\nplatform:\n  bandwidth: 8Mbps\n"
        "  backbone: {graph: graph.gml, bandwidth: 8Mbps}\n"
        "  tiers: [{name: top, hosts: 3, latency: 2ms}, {name: leaf, hosts: 6, latency: 4ms}]\n"
        "probe: {script: [{node: 3, to: 8}, {node: 3, at: 1s, to: 4}, {at: 2s, to: 5},\n"
        "                 {node: 7, at: 3s, to: 1}]}");
    assert_times(results, "receive", -1, 0.038, 1.010, 2.022, 3.022);
}

TEST(a_disconnected_graph_keeps_its_largest_component) {
    write_test_file("graph.gml",
                    TRIANGLE "node [ id 3 ] node [ id 4 ] edge [ source 3 target 4 ] ]");
    const char *scenario = TRIANGLE_PLATFORM "probe: {script: [{to: 3}]}";
    assert_times(run_scenario(scenario), "receive", 3, 0.006);
    const struct execution check = ebbsim("check", write_test_file("check.yaml", scenario));
    assert_contains(format_text("%s%s", check.out, check.err), "3 of 5 routers");
}

TEST(a_router_without_coordinates_lies_between_its_neighbours) {
    write_test_file("graph.gml", "graph [ node [ id 0 Latitude 0 Longitude 175 ] node [ id 1 ]\n"
                                 "node [ id 2 Latitude 0 Longitude -165 ]\n"
                                 "edge [ source 0 target 1 ] edge [ source 1 target 2 ] ]");
    const double ten_degrees = 2 * M_PI * 6371 / 36 / 200'000;
    assert_times(run_scenario(TRIANGLE_PLATFORM "probe: {script: [{to: 1}, {at: 1s, to: 2}]}"),
                 "receive", -1, 0.007 + ten_degrees, 1.008 + 2 * ten_degrees);
}

TEST(invalid_backbones_are_refused) {
    const char *scenario = TRIANGLE_PLATFORM "probe: {}";
    write_test_file("graph.gml", "graph [ node [ id 0 ");
    assert_refused("is not valid GML", scenario);
    write_test_file("graph.gml", "graph [ ]");
    assert_refused("has 0 routers", scenario);
    write_test_file("graph.gml", TRIANGLE "edge [ source 0 target 1 latency -1 ] ]");
    assert_refused("edge A--B: latency is -0.001 s", scenario);
    write_test_file("graph.gml", TRIANGLE "edge [ source 0 target 1 bandwidth 0 ] ]");
    assert_refused("bandwidth is 0 bps", scenario);
    write_test_file("graph.gml", TRIANGLE "edge [ source 0 target 1 ] ]");
    assert_refused("set platform.backbone.latency", scenario);
    assert_refused("express does", scenario, "--set", "network.model=flow");
    assert_refused("exactly one of graph", scenario, "--set", "platform.backbone.generate=ring");
    assert_refused("without platform.backbone", PROBE STAR "duration: 1s\nprobe: {}", "--set",
                   "platform.attach=random");
}

#define MATRIX_PLATFORM                                                                            \
    PROBE "duration: 10s\nplatform: {hosts: 3, " IDEAL_ACCESS ",\n"                                \
          "  backbone: {matrix: matrix.csv, bandwidth: 8000Gbps}}\n"

TEST(a_matrix_is_asymmetric_and_takes_no_detour_unless_cut) {
    write_test_file("matrix.csv", "site,A,X,B,C,Y\nC,60,1,22,,1\nA,,1,20,100,1\nX,1,,,,1\n"
                                  "B,10,1,,30,1\nZ,1,1,1,1,1\n");
    const char *scenario =
        MATRIX_PLATFORM "faults: {events: [{at: 2s, cut: {links: [A--C]}}]}\n"
                        "probe: {script: [{to: 2}, {at: 1s, node: 2, to: 0}, {at: 3s, to: 2}]}";
    assert_times(run_scenario(scenario), "receive", -1, 0.05, 1.03, 3.025);
    assert_times(run_scenario(scenario, "--set", "platform.backbone.matrix.values=one-way", "--set",
                              "platform.backbone.matrix.unit=us"),
                 "receive", -1, 100e-6, 1 + 60e-6, 3 + 50e-6);
    const struct execution check = ebbsim("check", write_test_file("check.yaml", scenario));
    assert_contains(format_text("%s%s", check.out, check.err), "missing cells: Z, X, Y");
    write_test_file("matrix.csv", "site,A,B\nA,0,-1\nB,1,0\n");
    assert_refused("expected a latency", scenario);
    write_test_file("matrix.csv", "site,A,B\nC,0,1\nD,1,0\n");
    assert_refused("fewer than 2 complete sites", scenario);
}

TEST(a_ring_has_the_analytical_delays) {
    const struct execution results = run_scenario(
        PROBE "duration: 10s\nplatform: {hosts: 10, " IDEAL_ACCESS ", backbone: {latency: 3ms,\n"
              "  bandwidth: 8000Gbps, generate: {kind: ring, routers: 10, degree: 2}}}\n"
              "probe: {script: [{to: 4}, {at: 1s, to: 8}]}");
    assert_times(results, "receive", -1, 0.012, 1.006);
}

constexpr size_t MAX_SITES = 50;

struct delay_table {
    size_t count;
    double seconds[MAX_SITES][MAX_SITES];
};

/* Sends one message between each ordered pair of sites, a second apart. */
static void assert_delays(const char *backbone, const struct delay_table *expected) {
    const size_t count = expected->count;
    struct ebb_text script = {.arena = get_test_arena()};
    for (size_t pair = 0; pair < count * count; pair++) {
        ebb_text_add(&script, "  - {at: %zus, node: %zu, to: %zu}\n", pair, pair / count,
                     pair % count);
    }
    const struct execution results =
        run_scenario(format_text(PROBE "duration: 1h\nplatform: {hosts: %zu, " IDEAL_ACCESS
                                       ", backbone: {%s}}\nprobe:\n script:\n%s",
                                 count, backbone, ebb_text_string(&script)));
    const struct column times = read_events(results, "receive", -1, "time");
    require_that(times.count == count * count, "%zu messages arrived", times.count);
    for (size_t pair = 0; pair < times.count; pair++) {
        const double delay = expected->seconds[pair / count][pair % count];
        assert_near(times.values[pair] - (double)pair, delay, 0.01 * delay);
    }
}

static double read_next_number(const char **text, const char *key) {
    const char *match = strstr(*text, key);
    require_that(match != NULL, "no further %s", key);
    *text = match + strlen(key);
    return strtod(*text, NULL);
}

/* The reference uses the spherical law of cosines and Floyd-Warshall. */
TEST(abilene_matches_an_independent_calculation) {
    const char *path = require_data_file("topologies/Abilene.gml");
    const char *text = read_test_file(path);
    static struct delay_table table = {.count = 11};
    double longitudes[MAX_SITES] = {};
    double latitudes[MAX_SITES] = {};
    for (size_t a = 0; a < table.count; a++) {
        longitudes[a] = read_next_number(&text, "Longitude") * M_PI / 180;
        latitudes[a] = read_next_number(&text, "Latitude") * M_PI / 180;
        for (size_t b = 0; b < table.count; b++) {
            table.seconds[a][b] = a == b ? 0 : INFINITY;
        }
    }
    while (strstr(text, "source") != NULL) {
        const size_t a = (size_t)read_next_number(&text, "source");
        const size_t b = (size_t)read_next_number(&text, "target");
        table.seconds[a][b] = table.seconds[b][a] =
            acos(sin(latitudes[a]) * sin(latitudes[b]) +
                 cos(latitudes[a]) * cos(latitudes[b]) * cos(longitudes[a] - longitudes[b])) *
            6371 / 200'000;
    }
    for (size_t via = 0; via < table.count; via++) {
        for (size_t pair = 0; pair < table.count * table.count; pair++) {
            double *row = table.seconds[pair / table.count];
            const size_t to = pair % table.count;
            row[to] = fmin(row[to], row[via] + table.seconds[via][to]);
        }
    }
    assert_delays(format_text("graph: '%s'", path), &table);
    assert_delays(format_text("graph: '%s'", require_data_file("topologies/Abilene.graphml")),
                  &table);
}

/* A complete site has a row, and at most two empty cells in it: its own and West India's. */
TEST(azure_matches_an_independent_calculation) {
    const char *path = require_data_file("topologies/azure_round_trip_ms.csv");
    const struct column sources = read_csv_column(path, "Source");
    static struct delay_table table;
    size_t rows[MAX_SITES] = {};
    const char *const incomplete =
        "Indonesia Central,Jio India West,Malaysia West,New Zealand North";
    for (size_t row = 0; row < sources.count; row++) {
        if (strstr(incomplete, sources.texts[row]) == NULL) {
            rows[table.count++] = row;
        }
    }
    assert_int_equal(table.count, 46);
    for (size_t to = 0; to < table.count; to++) {
        const struct column column = read_csv_column(path, sources.texts[rows[to]]);
        for (size_t from = 0; from < table.count; from++) {
            table.seconds[from][to] = from == to ? 0 : column.values[rows[from]] / 2000;
        }
    }
    assert_delays(format_text("matrix: '%s'", path), &table);
}

TEST(topology_zoo_files_load_and_deliver) {
    for (const char *const *name =
             ARGV("Geant2012.gml", "Geant2012.graphml", "Cogentco.graphml", "Kdl.graphml");
         *name != NULL; name++) {
        const struct execution results =
            run_scenario(format_text(PROBE "duration: 1s\nprobe: {random_period: 0.5s}\n"
                                           "platform: {hosts: 754, backbone: {graph: '%s'}}",
                                     require_data_file(format_text("topologies/%s", *name))));
        assert_true(read_metric(results, "network.delivered") > 754);
        assert_near(read_metric(results, "network.dropped"), 0, 0);
        assert_near(read_metric(results, "network.delay"), 0.02, 0.015);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(routes_have_the_least_latency),
        cmocka_unit_test(check_reports_a_default_latency_that_no_edge_uses),
        cmocka_unit_test(backbone_links_queue_and_drop),
        cmocka_unit_test(traffic_is_rerouted_while_a_link_is_cut),
        cmocka_unit_test(a_parallel_edge_takes_over),
        cmocka_unit_test(the_top_tier_attaches_to_the_routers),
        cmocka_unit_test(a_disconnected_graph_keeps_its_largest_component),
        cmocka_unit_test(a_router_without_coordinates_lies_between_its_neighbours),
        cmocka_unit_test(invalid_backbones_are_refused),
        cmocka_unit_test(a_matrix_is_asymmetric_and_takes_no_detour_unless_cut),
        cmocka_unit_test(a_ring_has_the_analytical_delays),
        cmocka_unit_test(abilene_matches_an_independent_calculation),
        cmocka_unit_test(azure_matches_an_independent_calculation),
        cmocka_unit_test(topology_zoo_files_load_and_deliver),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
