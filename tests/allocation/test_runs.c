/* End-to-end runs on inputs small enough for analytical results. */
#include "support/program.h"

static const char scenario[] =
    "platform:\n"
    "  tiers:\n"
    "    - {name: cloud, hosts: 1, speed: 1Gf}\n"
    "    - {name: edge, hosts: 3, speed: 1Gf, latency: 20ms, bandwidth: 10Mbps}\n"
    "allocation:\n"
    "  data: {file: rows.csv, columns: [x, y], batch: 2, interval: 50s}\n"
    "  queries: {file: queries.csv}\n"
    "  strategy: bounds\n";

static const char rows[] = "node,x,y,at\n"
                           "a,0,0,0\na,10,10,10\n"
                           "b,4,2,500\nb,NA,1,501\nb,6,8,510\n"
                           "c,20,20,0\nc,22,20,10\n";

/* Query 0 matches only node b but intersects a's box; query 1 matches a and b; query 2 matches
 * none. */
static const char queries[] = "x_min,x_max,y_min,y_max\n3,7,,\n,10,2,\n100,200,0,1\n";

static void write_inputs(const char *row_text, const char *query_text) {
    write_test_file("rows.csv", row_text);
    write_test_file("queries.csv", query_text);
}

TEST(metrics_match_analytical_values) {
    write_inputs(rows, queries);
    const struct execution results = run_scenario(scenario);
    assert_near(read_metric(results, "allocation.involvement"), 4.0 / 9, 1e-9);
    assert_near(read_metric(results, "allocation.involvement_ideal"), 3.0 / 9, 1e-9);
    assert_near(read_metric(results, "allocation.recall"), 1, 0);
    assert_near(read_metric(results, "allocation.answer_error"), 0, 0);
    assert_near(read_metric(results, "allocation.rows_skipped"), 1, 0);
    /* The variances are 50, 10 and 1. */
    assert_near(read_metric(results, "allocation.variance_drop"), (2.0 / 61 + 1) / 3, 1e-9);
    assert_near(read_metric(results, "allocation.signature_bytes"), 32, 0);
    /* Each signature is acknowledged; queries and answers are datagrams. */
    assert_near(read_metric(results, "allocation.messages"), 2 * 3 + 2 * 4, 0);
    const double bytes = 3 * 36 + 2 * 24 + 2 * 41 + 8 + 3 * 16;
    assert_near(read_metric(results, "allocation.bytes"), bytes + 8 * 28 + 6 * 40, 0);
    assert_near(read_metric(results, "allocation.latency_p95"), 0.040, 0.001);

    const struct column answers = read_table_column(results, "queries.csv", "answer");
    assert_near(answers.values[0], 5, 1e-9);
    assert_near(answers.values[1], 20.0 / 3, 1e-9);
    assert_string_equal(answers.texts[2], "");
    assert_near(read_table_column(results, "nodes.csv", "in_vain").values[0], 1, 0);
    const struct column energy = read_table_column(results, "nodes.csv", "energy");
    assert_true(energy.values[1] > energy.values[2]);
}

TEST(aggregate_function_and_column_are_configurable) {
    write_inputs(rows, queries);
    const struct execution results = run_scenario(scenario, "--set", "allocation.queries.of=Y",
                                                  "--set", "allocation.queries.aggregate=variance");
    assert_near(read_table_column(results, "queries.csv", "answer").values[1], 104.0 / 9, 1e-9);
}

TEST(recall_is_undefined_without_matching_rows) {
    write_inputs(rows, "x_min\n1000\n");
    const struct execution results = run_scenario(scenario, "--set", "allocation.strategy=all");
    assert_near(read_metric(results, "allocation.involvement"), 1, 0);
    assert_true(isnan(read_metric(results, "allocation.recall")));
    assert_true(isnan(read_metric(results, "allocation.answer_error")));
}

TEST(crashed_node_causes_partial_answer_at_timeout) {
    write_inputs(rows, "x_max\n10\n");
    const struct execution results =
        run_scenario(scenario, "--set", "faults.events=[{at: 101s, crash: {hosts: [2]}}]", "--set",
                     "allocation.timeout=2s", "--set", "allocation.queries.aggregate=sum");
    assert_near(read_metric(results, "allocation.partial"), 1, 0);
    assert_near(read_metric(results, "allocation.latency"), 2, 1e-6);
    assert_near(read_metric(results, "allocation.recall"), 0.5, 0);
    assert_near(read_metric(results, "allocation.coverage"), 1, 0);
    assert_near(read_metric(results, "allocation.answer_error"), 0.5, 1e-9);
    assert_near(read_table_column(results, "nodes.csv", "silent").values[1], 1, 0);
}

TEST(restarted_controller_loses_queries_and_requests_signatures) {
    write_inputs(rows, "x_max\n10\n");
    const struct execution results =
        run_scenario(scenario, "--set", "allocation.queries.per_batch=10", "--set",
                     "faults={restart: fresh, events: [{at: 90s, crash: {hosts: [0]}, for: 60s}]}");
    assert_near(read_metric(results, "allocation.lost"), 0.5, 0);
    assert_near(read_metric(results, "allocation.recall"), 0.5, 0);
}

/* Node a moves by 1 and then by 10; b and c end after one batch. */
static const char drifting_rows[] = "node,x,y\na,0,0\na,0,0\na,1,0\na,1,0\na,11,0\na,11,0\n"
                                    "b,50,0\nb,50,0\nc,60,0\nc,60,0\n";

TEST(window_retains_latest_batches_after_input_ends) {
    write_inputs(drifting_rows, "x_max\n100\n");
    const struct column matching = read_table_column(
        run_scenario(scenario, "--set", "allocation.data.window=2"), "queries.csv", "matching");
    assert_int_equal(matching.count, 3);
    assert_memory_equal(matching.values, ((double[]){6, 8, 8}), 3 * sizeof(double));
    const struct execution first = run_scenario(scenario, "--set", "allocation.data.until=first");
    assert_near(read_metric(first, "allocation.queries"), 1, 0);
}

TEST(suppressed_signature_reduces_messages_and_recall) {
    write_inputs(drifting_rows, "x_min,x_max\n0.5,20\n");
    const struct execution results =
        run_scenario(scenario, "--set", "allocation.update_threshold=2", "--sweep",
                     "allocation.strategy=bounds,synopsis,signature");
    for (size_t run = 0; run < 3; run++) {
        assert_near(read_runs_column(results, "allocation.suppressed").values[run], 1, 0);
        assert_near(read_runs_column(results, "allocation.signatures").values[run], 4, 0);
    }
    assert_near(read_runs_column(results, "allocation.recall").values[0], 0.5, 0);
}

TEST(timestamps_determine_batch_completion) {
    write_inputs(rows, "x_max\n100\n");
    const struct column matching = read_table_column(
        run_scenario(scenario, "--set", "allocation.data.time=at"), "queries.csv", "matching");
    assert_int_equal(matching.count, 6);
    assert_memory_equal(matching.values, ((double[]){4, 4, 4, 4, 4, 6}), 6 * sizeof(double));
}

TEST(resampling_is_opt_in_and_reported) {
    write_inputs(rows, queries);
    assert_refused("resample", scenario, "--set", "platform.tiers.edge.hosts=6");
    const struct execution checked =
        ebbsim("check", write_test_file("resampled.yaml", scenario), "--set",
               "platform.tiers.edge.hosts=6", "--set", "allocation.data.resample=true");
    const char *output = ebb_format(get_test_arena(), "%s%s", checked.out, checked.err);
    assert_contains(output, "6 edge nodes are resampled from the 3");
    assert_contains(output, "b: 2 rows used, 1 skipped");
}

TEST(invalid_settings_report_cause) {
    static const char *const cases[][2] = {
        {"allocation.data.columns=[x, x]", "given twice"},
        {"allocation.data.columns=null", "out of: node, x, y, at"},
        {"allocation.data.columns=[node]", "rows.csv"},
        {"allocation.data.batch=3", "no node has 3"},
        {"allocation.queries.of=z", "the data has no column"},
        {"allocation.queries.near_data={columns: 1}", "only one of"},
        {"allocation.queries={near_data: {columns: 3}}", "only 2 columns"},
        {"allocation.queries={centre: [[0, 1]]}", "needs a `width`"},
        {"allocation.controller_count=2", "too few"},
        {"allocation.nodes=egde", "edge"},
        {"allocation.stagger=101s", "between batches"},
        {"duration=1min", "first batch takes 100 s"},
    };
    write_inputs(rows, queries);
    for (size_t i = 0; i < EBB_COUNT(cases); i++) {
        assert_refused(cases[i][1], scenario, "--set", cases[i][0]);
    }
    write_inputs(rows, "x_min,x_max\n2,1\n");
    assert_refused("above the maximum", scenario);
    write_inputs(rows, "x_min,z_max\n2,1\n");
    assert_refused("z_max", scenario);
}

TEST(ground_truth_uses_controller_clock) {
    const struct execution results =
        run_scenario("platform: {hosts: 12, latency: 1us}\n"
                     "faults: {start_lag: {uniform: [20s, 60s]}, clock_skew: 20%}\n"
                     "allocation: {strategy: all, controller_count: 3}\n");
    assert_near(read_metric(results, "allocation.queries"), 1000, 0);
    assert_near(read_metric(results, "allocation.lost"), 0, 0);
    assert_near(read_metric(results, "allocation.recall"), 1, 0);
    assert_near(read_metric(results, "allocation.answer_error"), 0, 1e-12);
}

TEST(format_keys_apply_to_rows_and_queries) {
    write_inputs("K\xF6ln;14/05/2021;23:59;1;1\nK\xF6ln;15/05/2021;00:00;2;-999\n"
                 "K\xF6ln;15/05/2021;00:01;3;1\n",
                 "Queries\n0,5\n");
    const struct execution results = run_scenario(
        "platform: {hosts: 2}\nallocation:\n"
        "  data: {file: rows.csv, header: [node, date, clock, x, y], time: [date, clock],\n"
        "         encoding: latin1, missing: -999, columns: [x, y], batch: 2}\n"
        "  queries: {file: queries.csv, header: [x_min, x_max], aggregate: sum}\n");
    assert_string_equal(read_table_column(results, "nodes.csv", "source").texts[0], "Köln");
    assert_near(read_table_column(results, "queries.csv", "answer").values[0], 4, 0);
    assert_near(read_table_column(results, "queries.csv", "time").values[0], 240, 108);
    assert_contains(read_test_file(get_run_path(results, 0, "run.json")), "skipped 1 title row");
}

TEST(rows_of_failed_nodes_stay_in_ground_truth) {
    write_inputs(rows, "x_max\n10\n");
    static const char *const faults[] = {
        "faults={events: [{at: 0s, crash: {hosts: [2]}}]}",
        "faults={restart: fresh, events: [{at: 50s, crash: {hosts: [2]}, for: 51s}]}",
        "faults={restart: fresh, events: [{at: 101s, crash: {hosts: [2]}, for: 1s}]}"};
    for (size_t i = 0; i < EBB_COUNT(faults); i++) {
        const struct execution results = run_scenario(scenario, "--set", faults[i]);
        assert_near(read_metric(results, "allocation.recall"), 0.5, 0);
    }
    const struct execution results =
        run_scenario(scenario, "--set", "faults.events=[{at: 0s, tier: edge, crash: 100%}]");
    assert_near(read_metric(results, "allocation.recall"), 0, 0);
    assert_near(read_metric(results, "allocation.answer_error"), 1, 0);
    assert_true(isnan(read_metric(results, "allocation.signature_bytes")));
}

TEST(unanswered_queries_count_as_failures) {
    write_inputs(rows, "x_max\n10\n");
    static const char *const faults[] = {"faults.events=[{at: 101s, crash: {hosts: [0]}}]",
                                         "faults.events=[{at: 101s, crash: {hosts: [2]}}]"};
    for (size_t i = 0; i < EBB_COUNT(faults); i++) {
        const struct execution results =
            run_scenario(scenario, "--set", faults[i], "--set", "duration=199s", "--set",
                         "allocation.timeout=1h");
        assert_near(read_metric(results, "allocation.recall"), 0, 0);
        assert_near(read_metric(results, "allocation.partial"), 1, 0);
        assert_near(read_metric(results, "allocation.latency"), 3600, 0);
        assert_near(read_metric(results, "allocation.latency_p95"), 3600, 0);
        assert_near(read_series_column(results, 0, "allocation.recall").values[0], 0, 0);
    }
}

TEST(series_includes_queries_that_expire_after_last_round) {
    write_inputs(rows, "x_max\n10\n");
    const struct execution results =
        run_scenario(scenario, "--set", "faults.events=[{at: 101s, crash: {hosts: [2]}}]", "--set",
                     "allocation.timeout=200s");
    const struct column counts = read_series_column(results, 0, "allocation.queries");
    assert_int_equal(counts.count, 2);
    assert_near(counts.values[0] + counts.values[1], 1, 0);
}

TEST(cancellation_does_not_distort_answer_error) {
    write_inputs("node,x,y\na,0.1,0\na,0.2,0\nb,-0.3,0\nb,0,0\nc,0,0\nc,0,0\n", "X Max\n10\n");
    struct execution results = run_scenario(scenario);
    assert_near(read_metric(results, "allocation.answer_error"), 0, 0);
    results = run_scenario(scenario, "--set", "faults.events=[{at: 0s, crash: {hosts: [2]}}]");
    assert_near(read_metric(results, "allocation.answer_error"), 1, 0);

    write_inputs("node,x,y\na,1e18,0\na,0,0\nb,1,0\nb,2,0\nc,-1e18,0\nc,0,0\n", "y_max\n10\n");
    results = run_scenario(scenario, "--set", "allocation.queries.aggregate=sum");
    assert_near(read_table_column(results, "queries.csv", "answer").values[0], 3, 0);
    assert_near(read_table_column(results, "queries.csv", "truth").values[0], 3, 0);
}

TEST(demand_rises_and_falls_within_run) {
    const struct column counts = read_series_column(
        run_scenario("platform: {hosts: 3}\nallocation: {demand: {profile: up-down}}\n"), 0,
        "allocation.queries");
    assert_int_equal(counts.count, 10);
    assert_near(counts.values[0], 53, 0);
    assert_near(counts.values[4], 100, 0);
    assert_near(counts.values[9], 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(metrics_match_analytical_values),
        cmocka_unit_test(aggregate_function_and_column_are_configurable),
        cmocka_unit_test(recall_is_undefined_without_matching_rows),
        cmocka_unit_test(crashed_node_causes_partial_answer_at_timeout),
        cmocka_unit_test(restarted_controller_loses_queries_and_requests_signatures),
        cmocka_unit_test(window_retains_latest_batches_after_input_ends),
        cmocka_unit_test(suppressed_signature_reduces_messages_and_recall),
        cmocka_unit_test(timestamps_determine_batch_completion),
        cmocka_unit_test(resampling_is_opt_in_and_reported),
        cmocka_unit_test(invalid_settings_report_cause),
        cmocka_unit_test(ground_truth_uses_controller_clock),
        cmocka_unit_test(format_keys_apply_to_rows_and_queries),
        cmocka_unit_test(rows_of_failed_nodes_stay_in_ground_truth),
        cmocka_unit_test(unanswered_queries_count_as_failures),
        cmocka_unit_test(series_includes_queries_that_expire_after_last_round),
        cmocka_unit_test(cancellation_does_not_distort_answer_error),
        cmocka_unit_test(demand_rises_and_falls_within_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
