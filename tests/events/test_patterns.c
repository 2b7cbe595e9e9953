/* The naive matcher on cases with known matches, canonical forms, and the forest. */
#include "catalogs.h"
#include "naive.h"
#include "support/program.h"

static struct ebb_catalog *load_test_catalog(const char *services, const char *requests) {
    return load_catalog(get_test_arena(), 1,
                        ebb_format(get_test_arena(),
                                   "services: [{name: a1, provides: a}, {name: b1, provides: b},"
                                   " {name: c1, provides: c}, {name: d1, provides: d}, %s]\n"
                                   "requests: [%s]",
                                   services, requests));
}

/* A letter of `stream` is an event of that type, one a second, whose first payload is its time. */
static void assert_matches(const char *query, const char *stream, const char *expected) {
    const struct ebb_catalog *catalog =
        load_test_catalog("", ebb_format(get_test_arena(), "{name: q, %s}", query));
    struct naive_event events[16];
    for (size_t i = 0; i < strlen(stream); i++) {
        events[i] =
            (struct naive_event){(double)i, (uint32_t)(stream[i] - 'a'), EBB_NO_INDEX, {(double)i}};
    }
    const struct naive_matches found =
        naive_detect(&catalog->repository, &catalog->repository.requests.items[0].query, events,
                     strlen(stream), get_test_arena());
    struct ebb_text text = {.arena = get_test_arena()};
    for (size_t i = 0; i < found.count; i++) {
        for (size_t j = 0; j < found.items[i].count; j++) {
            ebb_text_add(&text, "%s%u", i > 0 && j == 0 ? " " : "", found.items[i].events[j]);
        }
    }
    assert_string_equal(ebb_text_string(&text), expected);
}

TEST(the_naive_matcher_follows_the_definitions) {
    assert_matches("pattern: 'seq(a, b)'", "aabb", "12 13");
    assert_matches("pattern: 'seq(a, b)', selection: cumulative", "aabb", "12 02 13 03");
    assert_matches("pattern: 'and(a, b)'", "bab", "01 12");
    assert_matches("pattern: 'or(a, c)'", "abc", "0 2");
    assert_matches("pattern: 'seq(a, seq(b, c))'", "bac", "");
    assert_matches("pattern: 'rep(2, a, b)'", "aabb", "");
    assert_matches("pattern: 'rep(2, a, b)'", "abab", "0123");
    assert_matches("pattern: 'rep_overlap(2, a, b)', selection: cumulative", "aabb",
                   "1123 0123 0023");
    assert_matches("pattern: 'seq(a, b)', window: 2s", "acbb", "02");
    assert_matches("pattern: 'seq(a, b)', window: 2 events, selection: cumulative", "aaab",
                   "23 13");
    assert_matches("pattern: 'seq(a[x < 1], b)'", "aab", "02");
    assert_matches("pattern: 'seq(a, b)', having: 'avg(x) >= 1'", "abb", "02");
}

static void assert_canonical(const char *pattern, const char *expected) {
    const struct ebb_catalog *catalog = load_test_catalog(
        "", ebb_format(get_test_arena(), "{name: q, pattern: '%s'}, {name: r, pattern: '%s'}",
                       pattern, expected));
    const struct ebb_event_request *requests = catalog->repository.requests.items;
    assert_string_equal(
        ebb_pattern_text(&catalog->repository, requests[0].canonical, get_test_arena()), expected);
    assert_ptr_equal(requests[0].canonical, requests[1].canonical);
}

TEST(patterns_are_lifted_and_merged) {
    assert_canonical("AND( and(c,b) , a )", "and(a, b, c)");
    assert_canonical("seq(a, seq(b, c))", "seq(a, b, c)");
    assert_canonical("or(a, or(b, a))", "or(a, b)");
    assert_canonical("or(a[x < 30], a[x <= 50])", "a[x <= 50]");
    assert_canonical("a[x < 50 and x > 1][x < 30]", "a[x < 30, x > 1]");
    assert_canonical("seq(a, b)[x = 1]", "seq(a[x = 1], b[x = 1])");
    assert_canonical("seq(c, a, b, a, b)", "seq(c, rep(2, a, b))");
    assert_canonical("seq(a, rep(2, b, a))", "seq(rep(2, a, b), a)");
    assert_canonical("rep(2, rep(3, seq(a, b)))", "rep(6, a, b)");
    assert_canonical("rep(1, and(a))", "a");
    assert_canonical("rep_overlap(3, a)", "rep(3, a)");
}

TEST(long_repetitions_are_not_unrolled) {
    assert_canonical("seq(a, b, rep(999990, a, b), rep(8, a, b), a, b)", "rep(1000000, a, b)");
    assert_canonical("rep(1000, rep(1000, a))", "rep(1000000, a)");
}

TEST(rules_that_change_the_matches_are_not_applied) {
    assert_canonical("and(a, a)", "and(a, a)");
    assert_canonical("and(rep(2, a), rep(3, a))", "and(rep(2, a), rep(3, a))");
    assert_canonical("rep_overlap(2, rep_overlap(2, a, b))",
                     "rep_overlap(2, rep_overlap(2, a, b))");
}

TEST(member_is_expanded_only_if_window_matches) {
    const struct ebb_catalog *catalog =
        load_test_catalog("{name: same, pattern: 'and(ab, c1)'}, {name: ab, pattern: 'and(a1, b)'},"
                          "{name: wider, pattern: 'and(ab, c1)', window: 2min}",
                          "{name: q, pattern: 'and(c, b, a)'}");
    const struct ebb_repository *repository = &catalog->repository;
    const uint32_t same = ebb_catalog_find(&catalog->services, "same");
    const uint32_t wider = ebb_catalog_find(&catalog->services, "wider");
    assert_ptr_equal(repository->services.items[same].canonical,
                     repository->requests.items[0].canonical);
    assert_string_equal(
        ebb_pattern_text(repository, repository->services.items[wider].canonical, get_test_arena()),
        "and(c, ab)");
    const struct ebb_indices trace = ebb_service_trace(repository, same, get_test_arena());
    const uint32_t expected[] = {0, 1, 2, ebb_catalog_find(&catalog->services, "ab")};
    assert_int_equal(trace.count, EBB_COUNT(expected));
    assert_memory_equal(trace.items, expected, sizeof expected);
}

TEST(the_forest_has_only_the_nearest_parents) {
    const struct execution results = run_scenario(
        "events:\n"
        "  services: [{name: a1, provides: a}, {name: b1, provides: b}, {name: c1, provides: c},\n"
        "    {name: ab, pattern: 'seq(a, b)'}, {name: ab2, pattern: 'seq(a1, b1)'},\n"
        "    {name: abc, pattern: 'seq(a, b, c)'}, {name: thrice, pattern: 'rep(3, a, b, c)'},\n"
        "    {name: either, pattern: 'or(c, seq(a, b))'}, {name: ac, pattern: 'seq(a, c)'}]\n"
        "  requests: {name: q, pattern: a}\n  forest: true\n");
    assert_string_equal(read_test_file(get_run_path(results, 0, "forest.csv")),
                        "service,reuses,relation\nab2,ab,equivalent\nabc,ab,indirect\n"
                        "thrice,abc,indirect\neither,ab,direct\n");
}

static void assert_plan(const char *service, const char *request, const char *expected) {
    const struct ebb_catalog *catalog = load_test_catalog(
        ebb_format(get_test_arena(), "{name: s, frequency: 0.01Hz, %s}", service),
        ebb_format(get_test_arena(), "{name: q, weights: {bandwidth: 1}, %s}", request));
    const struct ebb_event_plan plan =
        plan_request(catalog, 0, configure_strategy(&ebb_optimal_composition, ""), 1);
    assert_string_equal(
        ebb_pattern_text(&catalog->repository, plan.query.pattern, get_test_arena()), expected);
}

TEST(services_are_reused_directly_and_indirectly) {
    assert_plan("pattern: 'and(a, c)'", "pattern: 'and(a, b, c)'", "and(s, b1)");
    assert_plan("pattern: 'and(a1, c1)'", "pattern: 'and(c1, a1)'", "s");
    assert_plan("pattern: 'seq(b, c)'", "pattern: 'seq(a, b, c, d)'", "seq(a1, s, d1)");
    assert_plan("pattern: 'rep(2, a, b)'", "pattern: 'rep(6, a, b)'", "rep(3, s)");
    assert_plan("pattern: 'seq(a, b)'", "pattern: 'rep_overlap(3, a, b)'", "rep_overlap(3, s)");
    assert_plan("pattern: 'a[x < 50]'", "pattern: 'and(a[x < 30], b)', window: 5s",
                "and(b1, s[x < 30])");
    assert_plan("pattern: 'seq(a, b)', selection: cumulative",
                "pattern: 'seq(a[x < 3], b[x < 3], c)', selection: cumulative",
                "seq(s[x < 3], c1)");
    assert_plan("pattern: 'seq(a, b)', having: 'max(x) < 5'",
                "pattern: 'seq(a, b)', having: 'max(x) < 3'", "s");
}

TEST(incompatible_services_are_not_reused) {
    assert_plan("pattern: 'seq(a, c)'", "pattern: 'seq(a, b, c)'", "seq(a1, b1, c1)");
    assert_plan("pattern: 'rep(2, a, b)'", "pattern: 'rep(3, a, b)'", "rep(3, a1, b1)");
    assert_plan("pattern: 'and(a, b)', window: 5s", "pattern: 'and(a, b)'", "and(a1, b1)");
    assert_plan("pattern: 'and(a, b)', selection: cumulative", "pattern: 'and(a, b)'",
                "and(a1, b1)");
    assert_plan("pattern: 'and(a, b)', select: x", "pattern: 'and(a, b)', select: y",
                "and(a1, b1)");
    assert_plan("pattern: 'and(a, b)', window: 3", "pattern: 'and(a, b, c)', window: 3",
                "and(a1, b1, c1)");
    assert_plan("pattern: 'seq(a, b)'", "pattern: 'seq(a, b)[x < 3]'", "seq(a1[x < 3], b1[x < 3])");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_naive_matcher_follows_the_definitions),
        cmocka_unit_test(patterns_are_lifted_and_merged),
        cmocka_unit_test(long_repetitions_are_not_unrolled),
        cmocka_unit_test(rules_that_change_the_matches_are_not_applied),
        cmocka_unit_test(member_is_expanded_only_if_window_matches),
        cmocka_unit_test(the_forest_has_only_the_nearest_parents),
        cmocka_unit_test(services_are_reused_directly_and_indirectly),
        cmocka_unit_test(incompatible_services_are_not_reused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
