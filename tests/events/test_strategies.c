/* The thesis's strategies: algorithms 3 to 5 and the genetic search. */
#include "catalogs.h"
#include "repository/hierarchy.h"
#include "support/program.h"

static struct ebb_catalog *load_indexed_catalog(uint64_t seed, const char *yaml) {
    struct ebb_catalog *catalog = load_catalog(get_test_arena(), seed, yaml);
    assert_true(ebb_hierarchy_build(&catalog->repository, catalog->arena, catalog->error));
    return catalog;
}

/* `services` are added to a sensor of 1 Hz for each of the types a to d. */
static struct ebb_catalog *load_request(const char *pattern, const char *services) {
    return load_indexed_catalog(
        1, ebb_format(get_test_arena(),
                      "requests: {name: q, pattern: '%s', weights: {bandwidth: 1}}\n"
                      "services: [{name: a1, provides: a}, {name: b1, provides: b},\n"
                      "  {name: c1, provides: c}, {name: d1, provides: d}, %s]",
                      pattern, services));
}

static struct ebb_event_plan plan_with(const struct ebb_catalog *catalog,
                                       const struct ebb_strategy *strategy) {
    return plan_request(catalog, 0, configure_strategy(strategy, "{}"), 1);
}

static void assert_plan(const struct ebb_catalog *catalog, const struct ebb_strategy *strategy,
                        const char *expected) {
    assert_string_equal(ebb_pattern_text(&catalog->repository,
                                         plan_with(catalog, strategy).query.pattern,
                                         catalog->arena),
                        expected);
}

static void assert_both_plans(const char *pattern, const char *services, const char *expected) {
    const struct ebb_catalog *catalog = load_request(pattern, services);
    assert_plan(catalog, &ebb_substitution_composition, expected);
    assert_plan(catalog, &ebb_index_composition, expected);
}

TEST(isomorphic_service_is_selected_even_with_more_traffic) {
    static const char services[] = "{name: ab9, pattern: 'and(b, a)', bandwidth: 9},"
                                   "{name: ab5, pattern: 'and(a, b)', bandwidth: 5}";
    assert_both_plans("and(a, b)", services, "ab5");
    assert_plan(load_request("and(a, b)", services), &ebb_optimal_composition, "and(a1, b1)");
}

TEST(repetition_reuses_largest_factor) {
    assert_both_plans("rep(12, a, b)",
                      "{name: two, pattern: 'rep(2, a, b)'}, {name: six, pattern: 'rep(6, a, b)'},"
                      "{name: five, pattern: 'rep(5, a, b)'}, {name: one, pattern: 'seq(a, b)'}",
                      "rep(2, six)");
    assert_both_plans("rep(7, a, b)", "{name: one, pattern: 'seq(a, b)'}", "rep(7, one)");
}

TEST(unusable_service_is_skipped) {
    assert_both_plans("and(a, b, c)",
                      "{name: abc, pattern: 'and(a, b, c)', window: 1s},"
                      "{name: ab, pattern: 'and(a, b)'}",
                      "and(ab, c1)");
}

TEST(request_that_names_services_reuses_their_composition) {
    assert_both_plans("seq(a1, b1, c)", "{name: ab, pattern: 'seq(a1, b1)'}", "seq(ab, c1)");
}

TEST(substitution_selects_partition_of_minimum_traffic) {
    assert_plan(load_request("and(a, b, c, d)",
                             "{name: abc, pattern: 'and(a, b, c)', bandwidth: 0.5},"
                             "{name: ac, pattern: 'and(a, c)', bandwidth: 0.7},"
                             "{name: bd, pattern: 'and(b, d)', bandwidth: 0.7}"),
                &ebb_substitution_composition, "and(ac, bd)");
    assert_plan(load_request("seq(a, b, c, d)", "{name: ab, pattern: 'seq(a, b)', bandwidth: 0.9},"
                                                "{name: bc, pattern: 'seq(b, c)', bandwidth: 0.1},"
                                                "{name: ad, pattern: 'seq(a, d)', bandwidth: 0.1}"),
                &ebb_substitution_composition, "seq(a1, bc, d1)");
}

/* Line 25: `or(c, d)` has no substitute, so no partition is complete. */
TEST(substitution_descends_without_complete_partition) {
    const struct ebb_catalog *catalog =
        load_request("seq(a, b, or(c, d))", "{name: ab, pattern: 'seq(a, b)'}");
    assert_plan(catalog, &ebb_substitution_composition, "seq(a1, b1, or(c1, d1))");
    assert_plan(catalog, &ebb_index_composition, "seq(ab, or(c1, d1))");
}

TEST(index_attaches_filters) {
    assert_plan(load_request("seq(a[x < 1], b)", "{name: low, pattern: 'a[x < 2]'}"),
                &ebb_index_composition, "seq(low[x < 1], b1)");
}

/* An `and` of four leaves has 15 non-empty subsets. Each comparison with `or` ends at the root. */
TEST(substitution_work_counts_each_comparison) {
    const uint64_t one =
        plan_with(load_request("and(a, b, c, d)", "{name: p, pattern: 'or(a, b)'}"),
                  &ebb_substitution_composition)
            .work;
    const struct ebb_catalog *catalog = load_request(
        "and(a, b, c, d)", "{name: p, pattern: 'or(a, b)'}, {name: r, pattern: 'or(a, c)'}");
    assert_int_equal(plan_with(catalog, &ebb_substitution_composition).work, one + 15);
    const struct ebb_event_plan limited = plan_request(
        catalog, 0, configure_strategy(&ebb_substitution_composition, "work_limit: 10"), 1);
    assert_true(limited.feasible && limited.gap > 0 && limited.work < one);
}

/* The descendants of a root that is not reusable are never compared (figure 6.7). */
TEST(index_prunes_unrelated_branches) {
    static const char chain[] = "{name: root, pattern: 'or(c, d)'},"
                                "{name: leaf, pattern: 'rep(8, or(c, d))'}";
    const char *longer_chain = ebb_format(get_test_arena(),
                                          "%s, {name: p, pattern: 'rep(2, or(c, d))'},"
                                          "{name: r, pattern: 'rep(4, or(c, d))'}",
                                          chain);
    assert_int_equal(
        plan_with(load_request("and(a, b)", chain), &ebb_index_composition).work,
        plan_with(load_request("and(a, b)", longer_chain), &ebb_index_composition).work);
}

static const struct ebb_hierarchy_node *find_node(const struct ebb_hierarchy *hierarchy,
                                                  const struct ebb_pattern *pattern) {
    const struct ebb_hierarchy_node *node = hierarchy->nodes.items;
    while (node->pattern != pattern) {
        node++;
    }
    return node;
}

TEST(algorithm_4_builds_the_same_forest_as_the_trie) {
    size_t edge_count = 0;
    for (uint64_t seed = 0; seed < 10; seed++) {
        struct ebb_catalog *catalog = load_indexed_catalog(
            seed, "services: {generate: {types: 3, complex: 150, nodes: 7, reuse: 0.5}}\n"
                  "requests: {name: q, pattern: t1}");
        const struct ebb_service *services = catalog->repository.services.items;
        const struct ebb_hierarchy *hierarchy = catalog->repository.hierarchy;
        const struct ebb_forest_node *forest =
            ebb_forest_build(&catalog->index, catalog->arena, catalog->error);
        for (size_t s = 3; s < catalog->repository.services.count; s++) {
            const ebb_hierarchy_nodes actual = find_node(hierarchy, services[s].canonical)->parents;
            const struct ebb_forest_node *expected = &forest[forest[s].representative];
            assert_int_equal(actual.count, expected->parents.count);
            for (size_t i = 0; i < actual.count; i++, edge_count++) {
                bool found = false;
                for (size_t j = 0; j < actual.count; j++) {
                    found |= services[expected->parents.items[j].parent].canonical ==
                             hierarchy->nodes.items[actual.items[i]].pattern;
                }
                assert_true(found);
            }
        }
    }
    assert_true(edge_count > 1000);
}

static const char ROUTE[] = "services: {generate: {types: 6, sensors: 8}}\n"
                            "requests: {name: q, pattern: 'and(t1, t2, t3, t4, t5, t6)'}";

/* A plan of six leaves costs 6 to draw and 6 to estimate. Collecting the offers costs 48. */
TEST(genetic_stops_at_six_plans_or_at_convergence) {
    const struct ebb_catalog *catalog = load_catalog(get_test_arena(), 1, ROUTE);
    const struct ebb_selection six = configure_strategy(&ebb_genetic_composition, "population: 6");
    assert_int_equal(plan_request(catalog, 0, six, 1).work, 48 + 6 * 12);
    const struct ebb_selection one_generation = configure_strategy(
        &ebb_genetic_composition, "{population: 50, size: fixed, mutation: 0, convergence: 1}");
    assert_int_equal(plan_request(catalog, 0, one_generation, 1).work, 48 + 50 * 12 + 49 * 6);
}

/* With utilities of 0.9 and 0.3 in equal numbers, (1 + 0.3 / 0.9) / 2 of the plans survive. */
TEST(genetic_keeps_plans_in_proportion_to_utility) {
    const struct ebb_catalog *catalog =
        load_catalog(get_test_arena(), 1,
                     "services: [{name: a1, provides: a, accuracy: 0.9}, {name: a2, provides: a, "
                     "accuracy: 0.3}]\n"
                     "requests: {name: q, pattern: a, weights: {accuracy: 1}}");
    const struct ebb_selection genetic = configure_strategy(
        &ebb_genetic_composition, "{population: 30000, generations: 1, mutation: 0}");
    const double survivor_count = (double)plan_request(catalog, 0, genetic, 1).work - 2 - 2 * 30000;
    assert_near(survivor_count / 30000, 2.0 / 3, 0.01);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(isomorphic_service_is_selected_even_with_more_traffic),
        cmocka_unit_test(repetition_reuses_largest_factor),
        cmocka_unit_test(unusable_service_is_skipped),
        cmocka_unit_test(request_that_names_services_reuses_their_composition),
        cmocka_unit_test(substitution_selects_partition_of_minimum_traffic),
        cmocka_unit_test(substitution_descends_without_complete_partition),
        cmocka_unit_test(index_attaches_filters),
        cmocka_unit_test(substitution_work_counts_each_comparison),
        cmocka_unit_test(index_prunes_unrelated_branches),
        cmocka_unit_test(algorithm_4_builds_the_same_forest_as_the_trie),
        cmocka_unit_test(genetic_stops_at_six_plans_or_at_convergence),
        cmocka_unit_test(genetic_keeps_plans_in_proportion_to_utility),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
