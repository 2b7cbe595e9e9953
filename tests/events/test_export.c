/* Plans as C-SPARQL and CQELS queries. */
#include "support/program.h"

struct queries {
    const char *csparql;
    const char *cqels;
};

static struct queries export_requests(const char *requests) {
    const struct execution run = run_scenario(ebb_format(
        get_test_arena(),
        "events:\n"
        "  window: 5s\n"
        "  services: [{name: a1, provides: a}, {name: b1, provides: b}, {name: c1, provides: c},\n"
        "             {name: d1, provides: d}, {name: pair, pattern: 'seq(d, c)'}]\n"
        "  requests: [%s]\n",
        requests));
    return (struct queries){read_test_file(get_run_path(run, 0, "plans.csparql")),
                            read_test_file(get_run_path(run, 0, "plans.cqels"))};
}

static size_t count_occurrences(const char *text, const char *substring) {
    size_t count = 0;
    for (; (text = strstr(text, substring)) != NULL; text++) {
        count++;
    }
    return count;
}

TEST(filters_and_sequences_are_exported) {
    const struct queries queries =
        export_requests("{name: both, pattern: 'and(a[speed < 30], b)', having: 'max(speed) <= 9'},"
                        "{name: \"twice>\\nDROP\", pattern: 'rep(2, a)'}");
    assert_contains(queries.csparql, "FROM STREAM <urn:ebbsim:service:b1> [RANGE 5s STEP 500ms]");
    assert_contains(queries.csparql, "_0 < 30)");
    assert_contains(queries.csparql, "_0 > 9)))");
    assert_contains(queries.csparql, "# twice%3E%0ADROP\n");
    assert_contains(queries.csparql,
                    "FILTER (f:timestamp(?e0, ssn:observedBy, <urn:ebbsim:service:a1>) < "
                    "f:timestamp(?e1,");
    assert_contains(queries.cqels, "STREAM <urn:ebbsim:service:a1> [RANGE 5s] {");
    assert_contains(queries.cqels, "DROP\n# No query: CQELS cannot compare times");
}

TEST(aggregates_use_plain_arithmetic) {
    const struct queries queries =
        export_requests("{name: q, pattern: 'and(a, or(b, c))', having: 'avg(x) < 3'}");
    static const char filter[] =
        "FILTER ((?e0_0_sum + ?e1_0_sum) / (?e0_0_count + ?e1_0_count) < 3)";
    assert_int_equal(count_occurrences(queries.csparql, filter), 2);
    assert_int_equal(count_occurrences(queries.cqels, filter), 2);
    assert_int_equal(count_occurrences(queries.csparql, "FROM STREAM"), 4);
    assert_null(strstr(queries.csparql, "IF("));
}

TEST(cqels_has_one_query_for_each_alternative) {
    const struct queries queries =
        export_requests("{name: q, pattern: 'and(or(a, b), or(c, and(d, or(a, b))))', select: x,"
                        " having: 'min(y) > 0'}");
    assert_int_equal(count_occurrences(queries.csparql, "SELECT"), 1);
    assert_int_equal(count_occurrences(queries.cqels, "SELECT"), 6);
    assert_int_equal(count_occurrences(queries.cqels, "\n  STREAM <urn:ebbsim:service:a1>"), 5);
    assert_int_equal(count_occurrences(queries.cqels, "\n  STREAM <urn:ebbsim:service:c1>"), 2);
    assert_int_equal(count_occurrences(queries.cqels, "\n  STREAM"), 16);
    assert_null(strstr(queries.cqels, "OPTIONAL"));
    assert_null(strstr(queries.cqels, "UNION"));
}

TEST(count_window_is_exported_only_where_it_slides) {
    const struct queries queries =
        export_requests("{name: q, pattern: 'and(a, b)', window: 3 events, having: 'sum(x) > 1'},"
                        "{name: single, pattern: a, window: 3 events}");
    assert_contains(queries.csparql, "# q\n# No query: its window counts events and slides");
    assert_int_equal(count_occurrences(queries.csparql, "SELECT"), 1);
    assert_null(strstr(queries.csparql, "TRIPLES"));
    assert_contains(queries.cqels, "[TRIPLES 15]");
}

TEST(unsupported_plans_name_the_cause) {
    const struct queries queries = export_requests(
        "{name: p, pattern: 'pair[x < 1]'}, {name: q, pattern: 'rep(300, a)'},"
        "{name: r, pattern: 'rep(7, or(a, b))', having: 'count(x) > 1'}, {name: s, pattern: tram}");
    assert_contains(queries.csparql, "# p\n# No query: a filter, min or max would need each event");
    assert_contains(queries.csparql, "more than 256 leaves");
    assert_contains(queries.csparql, "more than 64 alternatives");
    assert_contains(queries.csparql, "# s\n# No query: it has no feasible plan");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(filters_and_sequences_are_exported),
        cmocka_unit_test(aggregates_use_plain_arithmetic),
        cmocka_unit_test(cqels_has_one_query_for_each_alternative),
        cmocka_unit_test(count_window_is_exported_only_where_it_slides),
        cmocka_unit_test(unsupported_plans_name_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
