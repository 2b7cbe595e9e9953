/* Planning through the command line: analytically derived estimates, reasons, limits and errors. */
#include "catalogs.h"
#include "support/program.h"

static const char REPOSITORY[] =
    "events:\n"
    "  services:\n"
    "    - {name: a1, provides: a, frequency: 2Hz, latency: 40ms, price: 3, energy: 1,\n"
    "       availability: 0.9, completeness: 0.2, accuracy: 0.9, security: 4}\n"
    "    - {name: b1, provides: b, frequency: 0.5Hz, latency: 100ms, price: 2, energy: 2,\n"
    "       availability: 0.5, completeness: 0.9, accuracy: 0.9, security: 2}\n"
    "    - {name: c1, provides: c, latency: 10ms, price: 5}\n"
    "    - {name: c2, provides: c, latency: 300ms, price: 1}\n";

static const char *format_scenario(const char *requests) {
    return ebb_format(get_test_arena(), "%s  requests: [%s]\n", REPOSITORY, requests);
}

static struct column read_plan_column(struct execution results, const char *name) {
    return read_table_column(results, "plans.csv", name);
}

static const char *read_manifest(struct execution results) {
    return read_test_file(get_run_path(results, 0, "run.json"));
}

TEST(quality_estimates_match_thesis_tables) {
    const struct execution results = run_scenario(
        format_scenario("{name: p, pattern: 'and(a, b)'}, {name: q, pattern: 'or(a, b)'},"
                        "{name: r, pattern: 'rep(3, b, a)'}, {name: s, pattern: 'seq(a, b, a)'}"));
    static const double expected[EBB_DIMENSIONS][4] = {{0.07, 0.07, 0.04, 0.04},
                                                       {5, 5, 5, 5},
                                                       {3, 3, 3, 3},
                                                       {0.85, 0.85, 0.85, 0.85},
                                                       {0.45, 0.45, 0.45, 0.45},
                                                       {0.8, 0.18, 0.8, 0.8},
                                                       {0.81, 0.81, 0.81, 0.81},
                                                       {2, 2, 2, 2}};
    for (size_t d = 0; d < EBB_DIMENSIONS; d++) {
        for (size_t i = 0; i < 4; i++) {
            assert_near(read_plan_column(results, ebb_dimension_names[d]).values[i], expected[d][i],
                        1e-12);
        }
    }
    assert_string_equal(read_plan_column(results, "services").texts[3], "a1 b1");
    assert_string_equal(read_plan_column(results, "plan").texts[2], "rep(3, b1, a1)");
}

TEST(estimates_include_overhead_and_members) {
    const struct execution results = run_scenario(ebb_format(
        get_test_arena(),
        "%s    - {name: ab, pattern: 'and(a1, b1)', price: 7}\n"
        "  overhead: {latency: 5ms, accuracy: 0.5}\n  requests: {name: q, pattern: ab}\n",
        REPOSITORY));
    assert_near(read_plan_column(results, "latency").values[0], 0.08, 1e-12);
    assert_near(read_plan_column(results, "accuracy").values[0], 0.81 * 0.25, 1e-12);
    assert_near(read_plan_column(results, "price").values[0], 7, 0);
    assert_near(read_plan_column(results, "bandwidth").values[0], 0.4, 1e-12);
}

TEST(utility_is_the_weighted_mean_of_scores) {
    const struct execution results = run_scenario(format_scenario(
        "{name: weighted, pattern: a, constraints: {latency: 100ms, accuracy: 0.8},"
        " weights: {latency: 3, accuracy: 1}},"
        "{name: constrained, pattern: a, constraints: {latency: 100ms, security: 3}},"
        "{name: unscaled, pattern: a, weights: {security: 1, availability: 1}},"
        "{name: relative, pattern: c, weights: {price: 1}},"
        "{name: ideal, pattern: c, constraints: {accuracy: 1}},"
        "{name: exact, pattern: 'and(a, b)', constraints: {accuracy: 0.81}},"
        "{name: defaults, pattern: c}"));
    const double expected[] = {0.575, 0.55, 0.825, 0.8, 1, 0, (2 + 29.0 / 30) / 4};
    double total = 0;
    for (size_t i = 0; i < EBB_COUNT(expected); i++) {
        assert_near(read_plan_column(results, "utility").values[i], expected[i], 1e-12);
        total += expected[i];
    }
    assert_near(read_metric(results, "events.utility"), total / 7, 1e-12);
}

TEST(infeasible_request_reports_reason) {
    const char *yaml =
        format_scenario("{name: p, pattern: 'and(a, tram)'}, {name: q, pattern: c, "
                        "constraints: {latency: 5ms, price: 9}},"
                        "{name: r, pattern: c, constraints: {latency: 20ms, price: 2, "
                        "accuracy: 0.5}}, {name: s, pattern: a}");
    static const char *const strategies[] = {"optimal", "genetic", "index"};
    for (size_t i = 0; i < EBB_COUNT(strategies); i++) {
        const struct execution results = run_scenario(
            yaml, "--set", ebb_format(get_test_arena(), "events.composition=%s", strategies[i]));
        const struct column reasons = read_plan_column(results, "reason");
        assert_contains(reasons.texts[0], "no service provides the leaf 'tram'");
        assert_contains(reasons.texts[1], "latency 0.005 s: the best possible is 0.01");
        assert_contains(reasons.texts[2], "latency 0.02 s and price 2 together");
        assert_near(read_metric(results, "events.feasible"), 0.25, 0);
        const struct column utility = read_plan_column(results, "utility");
        assert_near(utility.values[0], 0, 0);
        assert_near(read_metric(results, "events.utility"), utility.values[3] / 4, 1e-12);
    }
}

TEST(reason_names_the_completeness_rule_of_or) {
    const struct execution results = run_scenario(
        format_scenario("{name: q, pattern: 'or(b, c)', constraints: {completeness: 0.9}}"));
    assert_contains(read_plan_column(results, "reason").texts[0],
                    "0.666667, as the estimate counts only one input");
}

TEST(utility_is_zero_without_any_plan) {
    assert_near(
        read_metric(run_scenario(format_scenario("{name: q, pattern: tram}")), "events.utility"), 0,
        0);
}

TEST(outlier_cost_does_not_change_other_scores) {
    static const char yaml[] =
        "events:\n"
        "  requests: {name: q, pattern: a, weights: {latency: 1, accuracy: 1}}\n"
        "  services:\n"
        "    - {name: slow, provides: a, latency: 1s, accuracy: 0.99}\n"
        "    - {name: fast, provides: a, latency: 10ms, accuracy: 0.97}\n"
        "    - {name: stalled, provides: a, latency: 1e9s}\n";
    const struct execution results = run_scenario(yaml);
    assert_string_equal(read_plan_column(results, "plan").texts[0], "fast");
    assert_near(read_metric(results, "events.utility"), (0.99 + 0.97) / 2, 1e-12);
    const struct execution constrained =
        run_scenario(yaml, "--set", "events.requests.q.constraints.accuracy=1");
    assert_string_equal(read_plan_column(constrained, "plan").texts[0], "stalled");
    assert_near(read_metric(constrained, "events.utility"), 0, 0);
}

TEST(explain_prints_trees) {
    const struct execution output = ebbsim("explain", EBB_SOURCE "/scenarios/events/plan.yaml");
    assert_int_equal(output.status, 0);
    assert_contains(output.out,
                    "`- crossing  detects and(bridge, south), depends on bridge1 south1");
    assert_contains(output.out, "infeasible: no plan meets");
}

TEST(compose_uses_qualities_kept_and_excluded) {
    const struct ebb_catalog *catalog = load_catalog(
        get_test_arena(), 1,
        "services: [{name: a1, provides: a, price: 1}, {name: a2, provides: a, price: 2},"
        " {name: b1, provides: b, price: 1}, {name: ab, pattern: 'and(a2, b1)', price: 2.5}]\n"
        "requests: {name: q, pattern: 'and(a, b)', weights: {price: 1}}");
    const struct ebb_repository *repository = &catalog->repository;
    struct ebb_random random = {};
    struct ebb_composition composition = {.repository = repository,
                                          .request = repository->requests.items,
                                          .strategy =
                                              configure_strategy(&ebb_optimal_composition, "{}"),
                                          .random = &random};
    const struct ebb_event_plan first = ebb_plan_compose(&composition, get_test_arena());
    assert_string_equal(ebb_pattern_text(repository, first.query.pattern, get_test_arena()),
                        "and(a1, b1)");
    struct ebb_quality qualities[4];
    for (size_t i = 0; i < EBB_COUNT(qualities); i++) {
        qualities[i] = repository->services.items[i].quality;
    }
    qualities[0].value[EBB_Q_PRICE] = 9;
    composition.qualities = qualities;
    assert_near(ebb_plan_compose(&composition, get_test_arena()).quality.value[EBB_Q_PRICE], 2.5,
                0);
    composition.kept = &first.bindings.items[1];
    composition.kept_count = 1;
    assert_near(ebb_plan_compose(&composition, get_test_arena()).quality.value[EBB_Q_PRICE], 3, 0);
    composition.excluded = (const bool[]){true, true, false, false};
    assert_contains(ebb_plan_compose(&composition, get_test_arena()).reason, "the leaf 'a'");
}

TEST(the_largest_case_is_proved) {
    const char *largest = EBB_SOURCE "/scenarios/events/largest.yaml";
    const struct execution results = run_file(largest, "--set", "repetitions=2", "--set",
                                              "events.services.generate.complex=100");
    const struct column utility = read_summary_column(results, "events.utility");
    assert_near(read_summary_column(results, "events.proved").values[0], 1, 0);
    assert_true(utility.values[0] > utility.values[1] && utility.values[1] > utility.values[2]);
}

static const char LARGE[] =
    "events:\n"
    "  services: {generate: {types: 10, sensors: 10, complex: 100, nodes: 10}}\n"
    "  requests: {generate: {count: 6, nodes: 70}}\n";

TEST(large_requests_are_proved) {
    assert_near(read_metric(run_scenario(LARGE), "events.proved"), 1, 0);
    const struct execution constrained =
        run_scenario(LARGE, "--set",
                     "events.requests.constraints={completeness: 0.8, latency: 80ms, "
                     "accuracy: 0.1, bandwidth: 7}");
    assert_near(read_metric(constrained, "events.feasible"), 0.5, 0);
    assert_near(read_metric(constrained, "events.proved"), 1, 0);
    assert_contains(read_manifest(constrained), "3 of 6 requests cannot be met");
}

TEST(reaching_work_limit_logs_warning) {
    assert_contains(read_manifest(run_scenario(LARGE, "--set", "events.optimal.work_limit=3000")),
                    "6 of 6 plans are not proved best");
    assert_contains(read_manifest(run_scenario(LARGE, "--set", "events.composition=exhaustive",
                                               "--set", "events.exhaustive.work_limit=3000")),
                    "6 of 6 plans are not proved best");
    const char *manifest = read_manifest(
        run_scenario(format_scenario("{name: q, pattern: c, constraints: {price: 2}}"), "--set",
                     "events.composition=exhaustive", "--set", "events.exhaustive.work_limit=1"));
    assert_contains(manifest, "1 of 1 requests got no feasible plan from the search");
    assert_contains(manifest, "a plan that meets the constraints exists");
}

static void assert_bad_pattern(const char *pattern, const char *expected_message) {
    assert_contains(assert_refused(expected_message,
                                   format_scenario(ebb_format(
                                       get_test_arena(), "{name: q, pattern: '%s'}", pattern))),
                    "scenario.yaml:9: events.requests.0.pattern");
}

TEST(invalid_patterns_are_rejected_with_position) {
    assert_bad_pattern("and(a, b", "expected ',' or ')' at character 9");
    assert_bad_pattern("nand(a, b)", "expected the operator");
    assert_bad_pattern("a[x < fast]", "expected a number at character 7");
    assert_bad_pattern("rep(0, a)", "count from 1 to 1000000");
    assert_bad_pattern("rep(99999999999999999999, a)", "count from 1 to 1000000");
    assert_bad_pattern("rep(1000000, rep(1000000, a))", "the repetitions multiply");
    assert_bad_pattern(repeat_text("", "and(", 20000), "nested more than 64 deep");
    assert_bad_pattern(ebb_format(get_test_arena(), "or(%sa)", repeat_text("", "a,", 5000)),
                       "more than 4096 leaves");
    assert_refused("window", format_scenario("{name: q, pattern: a, window: -3s}"));
    assert_refused("'median' is not count, sum",
                   format_scenario("{name: q, pattern: a, having: 'median(x) < 3'}"));
}

static void assert_bad_services(const char *services, const char *expected_message) {
    assert_refused(expected_message,
                   ebb_format(get_test_arena(), "%s%s  requests: {name: q, pattern: a}\n",
                              REPOSITORY, services));
}

TEST(invalid_services_are_rejected) {
    assert_bad_services(
        "    - {name: x, pattern: 'and(a, y)'}\n    - {name: y, pattern: 'or(b, x)'}\n",
        "cycle: x -> y -> x");
    assert_bad_services("    - {name: a1, provides: b}\n", "another service has this name");
    assert_bad_services("    - {name: x, pattern: 'and(a, c11)'}\n", "did you mean 'c1'");
    assert_bad_services("    - {name: x y, provides: a}\n", "cannot be written in a pattern");
    assert_bad_services("    - {name: x}\n", "expected one of");
    struct ebb_text nested_services = {.arena = get_test_arena()};
    ebb_text_add(&nested_services, "    - {name: s0, pattern: a}\n");
    for (int i = 1; i < 60; i++) {
        ebb_text_add(&nested_services, "    - {name: s%d, pattern: 'and(s%d, s%d)'}\n", i, i - 1,
                     i - 1);
    }
    assert_bad_services(ebb_text_string(&nested_services),
                        "service 's13': with its members expanded");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quality_estimates_match_thesis_tables),
        cmocka_unit_test(estimates_include_overhead_and_members),
        cmocka_unit_test(utility_is_the_weighted_mean_of_scores),
        cmocka_unit_test(infeasible_request_reports_reason),
        cmocka_unit_test(reason_names_the_completeness_rule_of_or),
        cmocka_unit_test(utility_is_zero_without_any_plan),
        cmocka_unit_test(outlier_cost_does_not_change_other_scores),
        cmocka_unit_test(explain_prints_trees),
        cmocka_unit_test(compose_uses_qualities_kept_and_excluded),
        cmocka_unit_test(the_largest_case_is_proved),
        cmocka_unit_test(large_requests_are_proved),
        cmocka_unit_test(reaching_work_limit_logs_warning),
        cmocka_unit_test(invalid_patterns_are_rejected_with_position),
        cmocka_unit_test(invalid_services_are_rejected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
