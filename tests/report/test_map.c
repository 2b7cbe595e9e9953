/* The map: what a run stores for it, and where the report draws each vertex. */
#include "report/fixture.h"

#include <stdio.h>

#define GOSSIP "duration: 2s\nsampling: {view: 4}\n"

static struct execution run_with_map(const char *name, const char *yaml) {
    struct execution results =
        ebbsim("run", write_test_file("map.yaml", yaml), "--out", name, "--quiet");
    require_that(results.status == 0 && strstr(results.err, "not drawn") == NULL, "%s",
                 results.err);
    results.output_directory = get_test_path(name);
    return results;
}

static const char *read_figure(struct execution results, const char *file) {
    return read_test_file(
        ebb_format(get_test_arena(), "%s/plots/%s", results.output_directory, file));
}

struct dot {
    double x, y, size, utilization;
};

typedef EBB_VECTOR(struct dot) dot_vector;

static dot_vector read_dots(struct execution results) {
    dot_vector dots = {};
    for (const char *line = read_figure(results, "network-map.dat");
         (line = strstr(line, "# hosts")) != NULL;) {
        for (line = strchr(line, '\n') + 1; *line != '\n'; line = strchr(line, '\n') + 1) {
            char *end = NULL;
            struct dot dot = {.x = strtod(line, &end)};
            dot.y = strtod(end, &end);
            dot.size = strtod(end, &end);
            dot.utilization = strtod(end, &end);
            EBB_PUSH(get_test_arena(), dots, dot);
        }
    }
    return dots;
}

TEST(hosts_are_at_their_positions_in_the_colour_of_their_links) {
    require_program("gnuplot");
    write_test_file("sites.csv", "latitude,longitude\n0,0\n0.01,0\n0.02,0\n");
    const struct execution results =
        run_with_map("positions", GOSSIP "platform: {hosts: 3, positions: sites.csv, "
                                         "bandwidth: {uniform: [1Mbps, 9Mbps]}}");
    const dot_vector dots = read_dots(results);
    assert_int_equal(dots.count, 3);
    assert_near(dots.items[2].y - dots.items[0].y, 6371e3 * 0.02 * M_PI / 180, 0.1);
    assert_near(dots.items[2].x - dots.items[0].x, 0, 0.1);
    const struct column names = read_table_column(results, "links.csv", "link");
    const struct column utilizations = read_table_column(results, "links.csv", "utilization");
    const size_t busiest = strtoul(names.texts[0] + strlen("host-"), NULL, 10);
    assert_near(dots.items[busiest].utilization / utilizations.values[0], 1, 0.005);
    assert_contains(read_figure(results, "network-map.svg"), "hosts (3)");
    assert_contains(read_figure(results, "network-map.svg"), " m<");
}

TEST(hosts_without_positions_do_not_coincide) {
    require_program("gnuplot");
    const char *const *platforms =
        ARGV("{hosts: 200}", "{hosts: 200, backbone: {generate: {routers: 12}}}",
             "{tiers: [{name: a, hosts: 2}, {name: b, hosts: 25}, {name: c, hosts: 200}]}");
    for (size_t i = 0; platforms[i] != NULL; i++) {
        const dot_vector dots = read_dots(
            run_with_map(ebb_format(get_test_arena(), "packed-%zu", i),
                         ebb_format(get_test_arena(), GOSSIP "platform: %s", platforms[i])));
        assert_int_equal(dots.count, 200);
        double min_distance = INFINITY;
        double max_distance = 0;
        for (size_t j = 0; j < dots.count; j++) {
            for (size_t k = 0; k < j; k++) {
                const double distance =
                    hypot(dots.items[j].x - dots.items[k].x, dots.items[j].y - dots.items[k].y);
                min_distance = fmin(min_distance, distance);
                max_distance = fmax(max_distance, distance);
            }
        }
        assert_true(min_distance > max_distance / 200);
    }
}

TEST(large_tier_is_thinned_and_keeps_its_parents) {
    const struct execution results = run_scenario(
        "duration: 1ms\nsampling: {view: 4}\n"
        "platform: {tiers: [{name: gateway, hosts: 3}, {name: device, hosts: 25000}]}");
    const struct column neighbors = read_table_column(results, "network_map.csv", "neighbor");
    assert_int_equal(neighbors.count, 1 + 3 + 10'000);
    assert_near(neighbors.values[4], 1, 0);
    assert_near(neighbors.values[neighbors.count - 1], 3, 0);
}

TEST(clusters_are_joined_to_their_routers) {
    write_test_file(
        "clusters.xml",
        "<platform version='4.1'><zone id='world' routing='Full'>"
        "<cluster id='A' prefix='a' suffix='.x' radical='0-2' speed='1Gf' bw='1Mbps' lat='1ms'/>"
        "<cluster id='B' prefix='b' suffix='' radical='0-2' speed='1Gf' bw='1Mbps' lat='1ms'"
        " router_id='rb' sharing_policy='SHARED'/><link id='ab' bandwidth='1Mbps' latency='1ms'/>"
        "<zoneRoute src='A' dst='B' gw_src='aA_router.x' gw_dst='rb'><link_ctn id='ab'/>"
        "</zoneRoute></zone></platform>");
    const struct execution results = run_scenario(GOSSIP "platform: {file: clusters.xml}");
    const struct column names = read_table_column(results, "network_map.csv", "name");
    const struct column neighbors = read_table_column(results, "network_map.csv", "neighbor");
    assert_int_equal(names.count, 2 + 6);
    assert_near(neighbors.values[1], 0, 0);
    for (size_t row = 2; row < names.count; row++) {
        assert_string_equal(names.texts[(size_t)neighbors.values[row]],
                            names.texts[row][0] == 'a' ? "aA_router.x" : "rb");
    }
}

TEST(map_shows_the_busiest_selected_run_and_needs_only_the_results) {
    require_program("gnuplot");
    const struct execution results = run_with_map(
        "sweep",
        GOSSIP "platform: {tiers: [{name: '`a` <b>', hosts: 6, idle_power: 1W, battery: 1J}]}\n"
               "sweep: {platform.bandwidth: [4Mbps, 1Mbps, 2Mbps]}\n"
               "plots: {fast: {kind: map, where: {bandwidth: '> 1Mbps'}}}");
    const char *svg = read_figure(results, "network-map.svg");
    assert_contains(svg, "1Mbps");
    assert_contains(svg, "`a` &lt;b> (6)");
    assert_contains(svg, "depleted (6)");
    assert_contains(read_figure(results, "fast.svg"), "2Mbps");
    assert_int_equal(ebbsim("plot", "sweep").status, 0);
    assert_string_equal(read_figure(results, "network-map.svg"), svg);

    write_test_file(get_run_path(results, 2, "network_map.csv"), "vertex,neighbor\n0,\n1,7\n");
    assert_contains(ebbsim("plot", "sweep").err, "has an invalid row");
    remove(get_run_path(results, 1, "network_map.csv"));
    assert_int_equal(ebbsim("plot", "sweep").status, 0);
    assert_false(test_file_exists("sweep/plots/network-map.svg"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hosts_are_at_their_positions_in_the_colour_of_their_links),
        cmocka_unit_test(hosts_without_positions_do_not_coincide),
        cmocka_unit_test(large_tier_is_thinned_and_keeps_its_parents),
        cmocka_unit_test(clusters_are_joined_to_their_routers),
        cmocka_unit_test(map_shows_the_busiest_selected_run_and_needs_only_the_results),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
