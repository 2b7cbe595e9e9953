/* Reading and writing CESO. */
#include "support/program.h"

#define STREETS EBB_SOURCE "/tests/events/fuzz_ceso/streets.n3"

static const char *format_scenario(const char *services, const char *requests) {
    return ebb_format(get_test_arena(),
                      "events:\n  services: {file: '%s'}\n  requests: {file: '%s'}\n", services,
                      requests);
}

static struct column read_plan_column(struct execution results, const char *name) {
    return read_table_column(results, "plans.csv", name);
}

TEST(services_match_by_class_and_location) {
    const struct execution results = run_scenario(format_scenario(STREETS, STREETS));
    assert_string_equal(read_plan_column(results, "plan").texts[0],
                        "seq(rep(4, tunnel-radar), radar[Speed < 30])");
    assert_near(read_plan_column(results, "utility").values[0], 0.75, 1e-9);
    assert_near(read_plan_column(results, "accuracy").values[0], 0.9, 0);
    const struct execution min_bandwidth = run_scenario(format_scenario(STREETS, STREETS), "--set",
                                                        "events.requests.weights.bandwidth=1");
    assert_string_equal(read_plan_column(min_bandwidth, "plan").texts[0],
                        "seq(rep(2, twice), radar[Speed < 30])");
}

/* Plans again from the files that a run wrote. */
static void assert_round_trip(const char *yaml) {
    const struct execution first = run_scenario(yaml, "--set", "events.ceso=true");
    const char *services = get_run_path(first, 0, "services.n3");
    const struct execution second =
        run_scenario(format_scenario(services, get_run_path(first, 0, "requests.n3")), "--set",
                     "events.ceso=true");
    for (size_t i = 0; i < read_plan_column(first, "plan").count; i++) {
        assert_string_equal(read_plan_column(second, "plan").texts[i],
                            read_plan_column(first, "plan").texts[i]);
        assert_near(read_plan_column(second, "utility").values[i],
                    read_plan_column(first, "utility").values[i], 1e-12);
    }
    const struct execution reused = run_scenario(ebb_format(
        get_test_arena(),
        "events:\n  services: [{file: '%s'}, {file: '%s'}]\n  requests: {name: q, "
        "pattern: %s-plan}\n",
        services, get_run_path(first, 0, "plans.n3"), read_plan_column(first, "request").texts[0]));
    assert_near(read_plan_column(reused, "accuracy").values[0],
                read_plan_column(first, "accuracy").values[0], 1e-12);
}

TEST(written_files_round_trip) {
    assert_round_trip(
        "events:\n"
        "  services:\n"
        "    - {generate: {types: 4, sensors: 3, complex: 30, nodes: 4}, window: 9s}\n"
        "    - {name: 'odd:name.', provides: [a, t1], price: 2, energy: 1, availability: 0.9}\n"
        "    - {name: few, pattern: 'rep_overlap(2, a[x <= 1], t2)', window: 4 events, frequency: "
        "0.001Hz,\n"
        "       selection: cumulative, select: [x, y], having: ['avg(y) > 0.5']}\n"
        "  requests:\n"
        "    - {name: q, pattern: 'rep_overlap(2, a[x <= 1], t2)', window: 4, selection: "
        "cumulative,\n"
        "       select: x, having: ['avg(y) > 0.5'], weights: {bandwidth: 1}}\n"
        "    - {name: two words, pattern: 'seq(t1-2, few)', constraints: {latency: 2s, security: "
        "1}}\n"
        "    - {generate: {count: 8, types: 4, nodes: 6}, window: 9s}\n");
}

TEST(the_published_request_binds_to_the_published_repository) {
    const char *repository = require_data_file("ceso/SensorRepository.n3");
    const char *yaml = format_scenario(repository, require_data_file("ceso/EventRequest.n3"));
    const struct execution results = run_scenario(yaml);
    assert_near(read_metric(results, "events.feasible"), 1, 0);
    assert_contains(read_plan_column(results, "services").texts[0], "AarhusTrafficData187456");
    assert_int_equal(strlen(read_plan_column(results, "services").texts[0]),
                     6 * sizeof "AarhusTrafficData187456" - 1);
    const struct execution others = run_scenario(
        format_scenario(repository, require_data_file("ceso/EventRequest-and.n3")), "--set",
        ebb_format(get_test_arena(), "events.services=[{file: '%s'}, {file: '%s'}]", repository,
                   require_data_file("ceso/CompositionPlan-Traffic.n3")));
    const double accuracy = read_plan_column(others, "accuracy").values[0];
    const double bandwidth = read_plan_column(others, "bandwidth").values[0];
    assert_near(read_metric(others, "events.utility"),
                (accuracy + 0.1 * (1 - bandwidth / 2000)) / 1.1, 1e-9);
}

static const char *write_turtle(const char *statements) {
    return write_test_file("town.n3",
                           ebb_format(get_test_arena(), "@prefix : <urn:x#> .\n%s", statements));
}

static const char TOWN[] =
    ":noise1 a :PrimitiveEventService ; :hasPhysicalEventSource :microphone1 , :microphone2 .\n"
    ":microphone1 :observes :level1 . :microphone2 :observes [ a :Pitch ] .\n"
    ":level1 a :NoiseLevel ; :isPropertyOf :square . :NoiseLevel :subClassOf :Nuisance .\n"
    ":radar1 a :PrimitiveEventService ; :observes [ a :Speed ] .\n"
    ":q a :EventRequest ; :presents :profile .\n"
    ":profile :hasPattern [ a :And ; :_1 :noise1 ; :_2 :radar1 ] .\n";

TEST(service_observes_through_physical_event_source) {
    const char *path = write_turtle(TOWN);
    const struct execution results = run_scenario(
        format_scenario(path, path), "--set",
        "events.requests=[{name: loud, pattern: NoiseLevel}, {name: shrill, pattern: Pitch}]");
    assert_string_equal(read_plan_column(results, "plan").texts[0], "noise1");
    assert_string_equal(read_plan_column(results, "plan").texts[1], "noise1");
}

static const char *format_constrained_scenario(const char *owner, const char *target) {
    const char *path = write_turtle(ebb_format(
        get_test_arena(),
        "%s%s :hasConstraint [ a :FunctionalConstraint ; %s ; :hasExpression [ :lessThan 70 ] ] .",
        TOWN, owner, target));
    return format_scenario(path, path);
}

TEST(functional_constraint_filters_the_members_that_observe_it) {
    static const char *const cases[][3] = {
        {":q", ":onProperty :level1", "noise1[NoiseLevel < 70]"},
        {":profile", ":onParameter :Speed", "radar1[Speed < 70]"},
        {":profile", ":onPayload :Nuisance", "noise1[Nuisance < 70]"},
        {":q", ":onPayload 'count' ; :onEvent :radar1", "radar1[count < 70]"}};
    for (size_t i = 0; i < EBB_COUNT(cases); i++) {
        const struct execution results =
            run_scenario(format_constrained_scenario(cases[i][0], cases[i][1]));
        const char *plan = read_plan_column(results, "plan").texts[0];
        assert_contains(plan, cases[i][2]);
        assert_ptr_equal(strchr(plan, '['), strrchr(plan, '['));
    }
    assert_refused("town.n3:8: no member of the pattern observes 'Ozone'",
                   format_constrained_scenario(":q", ":onProperty :Ozone"));
}

TEST(strict_constraint_excludes_its_bound) {
    static const char *const constraints[] = {
        ":Latency ; :lessThan 250", ":Latency ; :lessOrEqualThan 250", ":Accuracy ; :greaterThan 0",
        ":Accuracy ; :greaterOrEqualThan 0"};
    for (size_t i = 0; i < EBB_COUNT(constraints); i++) {
        const char *path =
            write_turtle(ebb_format(get_test_arena(),
                                    ":s a :PrimitiveEventService ; :observes :p ; :presents [ "
                                    ":hasLatency 250 ; :hasAccuracy 0 ] .\n"
                                    ":q a :EventRequest ; :presents [ :hasPattern :s ] ; "
                                    ":hasConstraint [ :onProperty %s ] .",
                                    constraints[i]));
        assert_near(read_metric(run_scenario(format_scenario(path, path)), "events.feasible"),
                    (double)(i % 2), 0);
    }
}

static void assert_bad_file(const char *statements, const char *expected_message) {
    const char *path = write_test_file(
        "bad.n3", ebb_format(get_test_arena(), "@prefix : <urn:x#> .\n%s", statements));
    assert_contains(assert_refused(expected_message, format_scenario(path, STREETS)),
                    "events.services");
}

TEST(invalid_files_are_rejected_with_line_number) {
    assert_bad_file("\n:a :b :c ;\n:d \"open .\n", "bad.n3:4: invalid Turtle");
    assert_bad_file(":a :b c:d .\n", "bad.n3:2: the prefix of 'c:d' is not declared");
    assert_bad_file(":a :b :c .\n", "has no PrimitiveEventService");
    assert_bad_file(
        ":s a :PrimitiveEventService ; :observes :p ;\n:presents [ :hasAccuracy 7 ] .\n",
        "bad.n3:3: Accuracy must be from 0 to 1");
    assert_bad_file(
        ":s a :ComplexEventService ; :presents [ :hasPattern :p ] .\n:p a :And ; :_1 :p .\n",
        "bad.n3:3: patterns are nested more than 64 deep, or form a cycle");
    assert_bad_file(":s a :ComplexEventService ; :presents [ :hasPattern [ a :Or ; :_1 :s ] ] .\n",
                    "bad.n3:2: service 's': the definitions form a cycle");
    assert_bad_file(
        ":s a :ComplexEventService ;\n"
        ":presents [ :hasPattern [ a :Repetition ; :hasCardinality 1e30 ; :_1 :t ] ] .\n",
        "bad.n3:3: a repetition count");
    static const char *const openings[] = {"[ :b ", "( "};
    for (size_t i = 0; i < EBB_COUNT(openings); i++) {
        struct ebb_text deep = {.arena = get_test_arena()};
        for (int depth = 0; depth < 100000; depth++) {
            ebb_text_add(&deep, "%s", openings[i]);
        }
        assert_bad_file(ebb_text_string(&deep), "bad.n3:2: brackets are nested more than 200 deep");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(services_match_by_class_and_location),
        cmocka_unit_test(written_files_round_trip),
        cmocka_unit_test(the_published_request_binds_to_the_published_repository),
        cmocka_unit_test(service_observes_through_physical_event_source),
        cmocka_unit_test(functional_constraint_filters_the_members_that_observe_it),
        cmocka_unit_test(strict_constraint_excludes_its_bound),
        cmocka_unit_test(invalid_files_are_rejected_with_line_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
