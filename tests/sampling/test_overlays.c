/* Fixed overlays, against the known measures of their graphs. */
#include "support/program.h"

#define OVERLAY(overlay)                                                                           \
    "duration: 2s\nplatform: {hosts: 100, latency: 1ms}\nsampling: {view: 10, overlay: " overlay   \
    "}\n"

TEST(ring_has_the_measures_of_a_lattice) {
    const struct execution results = run_scenario(OVERLAY("ring"));
    double hop_sum = 0;
    for (int offset = 1; offset < 100; offset++) {
        hop_sum += ceil(EBB_MIN(offset, 100 - offset) / 5.0);
    }
    assert_near(read_metric(results, "sampling.path_length"), hop_sum / 99, 1e-12);
    assert_near(read_metric(results, "sampling.clustering"), 3.0 * (10 - 2) / (4 * (10 - 1)),
                1e-12);
    assert_near(read_metric(results, "sampling.indegree_mean"), 10, 0);
    assert_near(read_metric(results, "sampling.indegree_sd"), 0, 0);
    assert_near(read_metric(results, "sampling.messages"), 100 * 8 * 2, 3);
    assert_near(read_metric(results, "sampling.bytes"),
                read_metric(results, "sampling.messages") * (28 + 11), 0);
}

TEST(large_overlays_have_exact_components_and_clustering) {
    const struct execution results = run_scenario(
        OVERLAY("ring") "cases:\n  connected: {}\n"
                        "  cut: {faults.events: [{at: 1ms, crash: {hosts: [host-0]}}]}\n",
        "--set", "platform.hosts=6000", "--set", "sampling.view=100", "--set", "duration=10ms");
    for (size_t run = 0; run < 2; run++) {
        assert_near(read_runs_column(results, "sampling.components").values[run], 1, 0);
        assert_near(read_runs_column(results, "sampling.clustering").values[run],
                    3.0 * (100 - 2) / (4 * (100 - 1)), run == 0 ? 1e-12 : 1e-3);
        assert_true(isnan(read_runs_column(results, "sampling.path_length").values[run]));
    }
}

TEST(random_graphs_have_their_expected_degrees) {
    const char *scenario = OVERLAY("k-out");
    const struct execution results =
        run_scenario(scenario, "--set", "platform.hosts=1000", "--sweep",
                     "sampling.overlay=k-out,small-world,scale-free");
    const struct column means = read_runs_column(results, "sampling.indegree_mean");
    const struct column deviations = read_runs_column(results, "sampling.indegree_sd");
    for (size_t run = 0; run < 3; run++) {
        assert_near(means.values[run], 10, 0.05);
    }
    assert_near(deviations.values[0], sqrt(10), 0.3); /* Poisson */
    assert_true(deviations.values[2] > 2 * sqrt(10));
    /* A triangle of the ring survives if none of its six link ends is moved. */
    assert_near(read_runs_column(results, "sampling.clustering").values[1], pow(0.9, 6) * 2 / 3,
                0.04);
}

TEST(small_fixed_overlays_are_connected) {
    const struct execution results = run_scenario(
        OVERLAY("ring") "sweep:\n  platform.hosts: [1, 2, 11, 12]\n"
                        "  sampling.overlay: [k-out, ring, small-world, scale-free]\n");
    const struct column components = read_runs_column(results, "sampling.components");
    for (size_t run = 0; run < components.count; run++) {
        assert_near(components.values[run], 1, 0);
    }
}

/* Each file has the path 0-1-2, with a parallel edge and a loop, and an isolated vertex. */
TEST(graph_files_of_each_format_give_the_same_overlay) {
    write_test_file("graph.csv", "from,to\n0,1\nhost-1,host-2\n1,0\n2,2\n");
    write_test_file("graph.gml", "graph [ node [id 5] node [id 6] node [id 7] node [id 8]\n"
                                 "edge [source 5 target 6] edge [source 6 target 7]\n"
                                 "edge [source 6 target 5] edge [source 7 target 7] ]\n");
    write_test_file(
        "graph.graphml",
        "<graphml xmlns='http://graphml.graphdrawing.org/xmlns'><graph edgedefault='undirected'>"
        "<node id='a'/><node id='b'/><node id='c'/><node id='d'/><edge source='a' target='b'/>"
        "<edge source='b' target='c'/><edge source='b' target='a'/><edge source='c' target='c'/>"
        "</graph></graphml>\n");
    const char *scenario = OVERLAY("{file: graph.csv}");
    const struct execution results =
        run_scenario(scenario, "--set", "platform.hosts=4", "--sweep",
                     "sampling.overlay.file=graph.csv,graph.gml,graph.graphml");
    for (size_t run = 0; run < 3; run++) {
        assert_near(read_runs_column(results, "sampling.indegree_mean").values[run], 1, 0);
        assert_near(read_runs_column(results, "sampling.components").values[run], 2, 0);
        assert_near(read_runs_column(results, "sampling.largest_component").values[run], 0.75, 0);
    }
    assert_refused("has 4 vertices, but 100 hosts", OVERLAY("{file: graph.gml}"));
}

TEST(invalid_overlays_are_rejected) {
    write_test_file("edges.csv", "from,to\n0,1\n1,100\n");
    assert_contains(
        assert_refused("an index from 0 to 99, not '100'", OVERLAY("{file: edges.csv}")),
        "edges.csv:3");
    write_test_file("broken.graphml", "<graphml><graph>");
    assert_refused("is not valid GraphML", OVERLAY("{file: broken.graphml}"));
    write_test_file("broken.gml", "graph [ node [");
    assert_refused("is not valid GML", OVERLAY("{file: broken.gml}"));
    assert_refused("sampling.tier", OVERLAY("ring"), "--set", "sampling.tier=cloud");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ring_has_the_measures_of_a_lattice),
        cmocka_unit_test(large_overlays_have_exact_components_and_clustering),
        cmocka_unit_test(random_graphs_have_their_expected_degrees),
        cmocka_unit_test(small_fixed_overlays_are_connected),
        cmocka_unit_test(graph_files_of_each_format_give_the_same_overlay),
        cmocka_unit_test(invalid_overlays_are_rejected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
