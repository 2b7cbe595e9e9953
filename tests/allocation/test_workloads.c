/* End-to-end runs on generated and real rows. */
#include "support/program.h"

static const char generated[] = "platform: {hosts: 22, latency: 5ms, bandwidth: 10Mbps}\n"
                                "allocation:\n"
                                "  controller_count: 2\n"
                                "  data: {dimensions: 5, batches: 4}\n"
                                "  queries: {per_batch: 50}\n";

static double get_run_metric(struct execution results, const char *name, size_t run) {
    return read_runs_column(results, ebb_format(get_test_arena(), "allocation.%s", name))
        .values[run];
}

/* Run 0 must use `bounds` and run 1 `synopsis`. */
static void assert_false_positives_halved(struct execution results, double columns) {
    for (size_t run = 0; run < 2; run++) {
        assert_near(get_run_metric(results, "recall", run), 1, 0);
        assert_near(get_run_metric(results, "answer_error", run), 0, 0);
    }
    assert_true(get_run_metric(results, "involvement_vain", 1) <=
                get_run_metric(results, "involvement_vain", 0) / 2);
    assert_true(get_run_metric(results, "signature_bytes", 1) <= 32 * columns);
}

TEST(queries_are_independent_of_strategy) {
    const struct execution results = run_scenario(
        generated, "--sweep", "allocation.strategy=bounds,synopsis,all,random,signature");
    assert_false_positives_halved(results, 5);
    for (size_t run = 1; run < 5; run++) {
        assert_near(get_run_metric(results, "involvement_ideal", run),
                    get_run_metric(results, "involvement_ideal", 0), 0);
    }
    assert_near(get_run_metric(results, "messages", 2), 200 * 20 * 2, 0);
    assert_near(get_run_metric(results, "variance_drop", 2), 0, 0);
    assert_near(get_run_metric(results, "involvement", 3), 0.5, 0.03);
    assert_near(get_run_metric(results, "recall", 3), 0.5, 0.12);
}

TEST(express_and_flow_agree) {
    const struct execution results =
        run_scenario(generated, "--sweep", "network.model=express,flow");
    const char *const exact[] = {"involvement", "recall", "answer_error", "messages", "bytes"};
    for (size_t i = 0; i < EBB_COUNT(exact); i++) {
        assert_near(get_run_metric(results, exact[i], 0), get_run_metric(results, exact[i], 1), 0);
    }
    assert_near(get_run_metric(results, "latency", 0) / get_run_metric(results, "latency", 1), 1,
                0.02);
}

TEST(faults_reduce_recall_for_any_thread_count) {
    const char *scenario = ebb_format(
        get_test_arena(),
        "%snetwork: {loss: 0.05, jitter: 5ms}\n"
        "faults: {restart: fresh, churn: {up: {exponential: 100s}, down: {exponential: 10s}}}\n",
        generated);
    const struct execution results = run_scenario(scenario);
    assert_true(get_run_metric(results, "recall", 0) < get_run_metric(results, "coverage", 0));
    assert_true(get_run_metric(results, "recall", 0) > 0.3);
    assert_true(get_run_metric(results, "partial", 0) > 0.1);
    assert_same_results(results, run_scenario(scenario, "--threads", "2"));
}

/* Batches are 40 s apart, so queries begin 2 s after each. */
TEST(stale_signatures_reduce_recall) {
    const struct execution results =
        run_scenario(generated, "--sweep", "allocation.stagger=1s,40s");
    assert_near(get_run_metric(results, "recall", 0), 1, 0);
    assert_true(get_run_metric(results, "recall", 1) < 0.95);
    assert_near(get_run_metric(results, "partial", 1), 0, 0);
}

TEST(demand_sets_the_queries_of_each_round) {
    const struct execution steps = run_scenario(generated, "--set",
                                                "allocation.demand={profile: steps, steps: "
                                                "[{epoch: 1, online: 20}, {epoch: 3, online: 7}]}");
    assert_memory_equal(read_series_column(steps, 0, "allocation.queries").values,
                        ((double[]){0, 20, 20, 7}), 4 * sizeof(double));
    const struct execution wave = run_scenario(generated, "--set", "allocation.demand=up-down");
    assert_memory_equal(read_series_column(wave, 0, "allocation.queries").values,
                        ((double[]){27, 50, 23, 0}), 4 * sizeof(double));
}

TEST(low_backhaul_bandwidth_degrades_latency_and_recall) {
    const struct execution results = run_scenario(
        "duration: 45s\n"
        "platform:\n"
        "  tiers:\n"
        "    - {name: cloud, hosts: 1}\n"
        "    - {name: gateway, hosts: 1, latency: 10ms, bandwidth: 10Mbps}\n"
        "    - {name: edge, hosts: 20, latency: 2ms, bandwidth: 10Mbps}\n"
        "allocation: {data: {dimensions: 5, batch: 10}, queries: {per_batch: 30}, timeout: 1s}\n"
        "sweep: {platform.tiers.gateway.bandwidth: [10Mbps, 4kbps]}\n");
    assert_near(get_run_metric(results, "recall", 0), 1, 0);
    assert_true(get_run_metric(results, "recall", 1) < 0.9);
    assert_true(get_run_metric(results, "latency", 1) > 5 * get_run_metric(results, "latency", 0));
}

static const char *format_real_data_scenario(const char *directory, int nodes, const char *data,
                                             const char *rest) {
    return ebb_format(get_test_arena(),
                      "platform: {hosts: %d, latency: 10ms, bandwidth: 10Mbps}\n"
                      "allocation: {data: {files: '%s/*.csv', %s}, %s}\n",
                      nodes + 1, require_data_file(directory), data, rest);
}

static const char *format_gnfuv_scenario(void) {
    return format_real_data_scenario(
        "gnfuv", 4, "columns: [Humidity, Temperature], until: first",
        "queries: {per_batch: 200, centre: [[0, 40], [0, 60]], width: 10}");
}

/* The expected figures come from a separate calculation on the same files. */
TEST(table_1_matches_reference_on_gnfuv_data) {
    const struct execution results =
        run_scenario(format_gnfuv_scenario(), "--set", "allocation.strategy=signature", "--set",
                     "allocation.signature.components=1", "--sweep",
                     "allocation.signature.tolerance=20,30,40,50,60");
    const double expected[] = {0.28, 0.46, 0.64, 0.82, 0.96};
    for (size_t run = 0; run < EBB_COUNT(expected); run++) {
        assert_near(get_run_metric(results, "involvement", run), expected[run], 0.05);
    }
}

TEST(synopsis_halves_false_positives_on_real_data) {
    const char *sweep = "allocation.strategy=bounds,synopsis";
    assert_false_positives_halved(run_scenario(format_gnfuv_scenario(), "--sweep", sweep), 2);
    const char *beijing = format_real_data_scenario(
        "beijing", 12,
        "columns: [PM2.5, PM10, SO2, NO2, CO, O3, TEMP, PRES, DEWP, WSPM], batch: 168",
        "queries: {per_batch: 400, near_data: {columns: 3, width: 0.5}}");
    assert_false_positives_halved(run_scenario(beijing, "--sweep", sweep), 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queries_are_independent_of_strategy),
        cmocka_unit_test(express_and_flow_agree),
        cmocka_unit_test(faults_reduce_recall_for_any_thread_count),
        cmocka_unit_test(stale_signatures_reduce_recall),
        cmocka_unit_test(demand_sets_the_queries_of_each_round),
        cmocka_unit_test(low_backhaul_bandwidth_degrades_latency_and_recall),
        cmocka_unit_test(table_1_matches_reference_on_gnfuv_data),
        cmocka_unit_test(synopsis_halves_false_positives_on_real_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
