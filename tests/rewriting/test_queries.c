/* Queries with known answers and known cell counts. */
#include "fixture.h"
#include "strategies/strategies.h"
#include "support/program.h"

static const char sales[] =
    "CREATE TABLE sales (shop TEXT, year INTEGER, x REAL, y INTEGER);"
    "INSERT INTO sales VALUES ('a', 1, 1, 2), ('a', 1, 2, 4), ('a', 2, 3, 5), ('b', 1, 4, 4),"
    "('b', 2, 5, 5), ('b', 2, NULL, 7), (NULL, 2, NULL, NULL);";

static const char basic[] = "project group count sum * = < > and";

static struct fixture *create_fixture(const char *tables, const char *name, const char *by,
                                      const char *operators) {
    struct fixture *fixture = fixture_create((const uint32_t[]){1, 2, 4, 0});
    fixture_execute(fixture, tables);
    fixture_distribute_table(fixture, name, 2, by);
    fixture->levels[2].operators = operators != NULL ? parse_operators(operators) : ALL_OPERATORS;
    return fixture;
}

/* Checks both partitionings, each with no operators, basic operators and all operators. */
static void assert_answer_in_all_configurations(const char *sql, const char *expected) {
    for (int variant = 0; variant < 6; variant++) {
        struct fixture *fixture =
            create_fixture(sales, "sales", variant % 2 ? "shop" : NULL,
                           (const char *const[]){"", basic, NULL}[variant / 2]);
        assert_answer(fixture, sql, expected);
        fixture_destroy(fixture);
    }
}

/* For the five pairs, the centred sums are xx = 10, yy = 6 and xy = 6, about the means 3 and 4. */
TEST(statistics_match_analytical_values) {
    assert_answer_in_all_configurations(
        "SELECT variance(x), var_pop(x), stddev(x), stddev_pop(x) FROM sales",
        "2.5,2,1.58113883,1.414213562");
    assert_answer_in_all_configurations(
        "SELECT covariance(y, x), covar_pop(y, x), corr(y, x), regr_slope(y, x), "
        "regr_intercept(y, x), regr_r2(y, x) FROM sales",
        "1.5,1.2,0.7745966692,0.6,2.2,0.6");
    assert_answer_in_all_configurations(
        "SELECT shop, var_samp(x), regr_slope(y, x) FROM sales GROUP BY shop",
        "NULL,NULL,NULL;a,1,1.5;b,0.5,1");
    assert_answer_in_all_configurations(
        "SELECT variance(x), var_pop(x), corr(y, x) FROM sales WHERE x = 1", "NULL,0,NULL");
    assert_answer_in_all_configurations("SELECT stddev(x) FROM sales WHERE x > 9", "NULL");
    assert_answer_in_all_configurations(
        "SELECT var_pop(x) OVER (ORDER BY x ROWS 1 PRECEDING) FROM sales WHERE x < 4",
        "0;0.25;0.25");
}

TEST(statistics_are_numerically_stable_and_decomposed) {
    assert_answer_in_all_configurations(
        "SELECT variance(x + 1e9), regr_slope(y, x + 1e9), var_pop(0.1 + 0 * x) FROM sales",
        "2.5,0.6,0");
    struct fixture *fixture = create_fixture(sales, "sales", NULL, basic);
    assert_answer(fixture, "SELECT variance(x) FROM sales", "2.5");
    assert_int_equal(fixture->cells[2], 4 * 3);
    fixture_destroy(fixture);
}

TEST(huge_values_do_not_erase_other_terms) {
    assert_answer_in_all_configurations(
        "SELECT sum(v) OVER w, var_pop(v) OVER w FROM (VALUES (1, 1e300), (2, 3e150), (3, 0.25), "
        "(4, 0.75)) t (i, v) WINDOW w AS (ORDER BY i ROWS 1 PRECEDING) ORDER BY i DESC LIMIT 1",
        "1,0.0625");
    assert_answer_in_all_configurations(
        "SELECT sum(column1) FROM (VALUES (1e60), (1e30), (1), (-1e60), (-1e30)) t", "1");
}

TEST(views_are_expanded) {
    assert_answer_in_all_configurations(
        "CREATE VIEW v (s, n) AS SELECT shop, sum(y) FROM sales GROUP BY 1; CREATE VIEW top AS "
        "SELECT max(n) m FROM v; WITH w AS (SELECT m FROM top) SELECT s FROM v, w WHERE n = m; "
        "DROP VIEW top; DROP VIEW v",
        "b");
}

TEST(join_condition_is_factored_out_of_disjunction) {
    struct fixture *fixture = create_fixture(sales, "sales", "shop", NULL);
    assert_answer(fixture,
                  "SELECT count(*) FROM sales a, sales b WHERE (a.shop = b.shop AND a.y = 2) OR "
                  "(b.y = 7 AND a.shop = b.shop)",
                  "6");
    assert_contains(format_plan(fixture), "[K06]");
    fixture_destroy(fixture);
}

TEST(bound_on_one_column_limits_another) {
    struct fixture *fixture = create_fixture(sales, "sales", NULL, "<= >= and");
    assert_answer(fixture, "SELECT x FROM sales WHERE x + y > 7 AND y <= 4", "4");
    assert_contains(format_plan(fixture), "[L47]");
    assert_int_equal(fixture->cells[2], 4);
    assert_answer(fixture, "SELECT a.x FROM sales a, sales b WHERE a.x - b.y >= 3 AND b.y = 2",
                  "5");
    assert_contains(format_plan(fixture), "[L51]");
    fixture_destroy(fixture);
}

TEST(grouping_sets_return_every_level) {
    assert_answer_in_all_configurations(
        "SELECT shop, year, sum(y), grouping(shop, year) AS g FROM sales GROUP BY ROLLUP "
        "(shop, year) ORDER BY g, 1, 2",
        "NULL,2,NULL,0;a,1,6,0;a,2,5,0;b,1,4,0;b,2,12,0;NULL,NULL,NULL,1;a,NULL,11,1;b,"
        "NULL,16,1;NULL,NULL,27,3");
    assert_answer_in_all_configurations(
        "SELECT shop, year, count(*) FROM sales WHERE shop < 'c' GROUP BY CUBE (shop, "
        "year) HAVING count(*) > 2",
        "NULL,NULL,6;NULL,1,3;NULL,2,3;a,NULL,3;b,NULL,3");
    assert_answer_in_all_configurations(
        "SELECT year + 1, avg(x), sum(year) FROM sales GROUP BY GROUPING SETS ((year), (), ())",
        "NULL,3,11;NULL,3,11;2,2.333333333,3;3,4,8");
    assert_answer_in_all_configurations(
        "SELECT shop, year FROM sales WHERE y = 2 GROUP BY shop, ROLLUP (year)", "a,NULL;a,1");
    assert_answer_in_all_configurations(
        "SELECT year, count(*) FROM sales WHERE y > 99 GROUP BY ROLLUP (year)", "NULL,0");
    assert_answer_in_all_configurations(
        "SELECT year, rank() OVER (ORDER BY sum(y) DESC) FROM sales GROUP BY ROLLUP (1)",
        "NULL,1;1,3;2,2");
}

TEST(constructs_missing_in_sqlite_are_translated) {
    assert_answer_in_all_configurations(
        "SELECT y FROM sales WHERE y >= ALL (SELECT y FROM sales WHERE shop = 'a')", "5;5;7");
    assert_answer_in_all_configurations("SELECT y FROM sales WHERE y >= ALL (SELECT y FROM sales)",
                                        "");
    assert_answer_in_all_configurations(
        "SELECT count(*) FROM sales WHERE y < ALL (SELECT y FROM sales WHERE y > 99)", "7");
    assert_answer_in_all_configurations("SELECT y FROM sales WHERE y < ANY (SELECT x FROM sales)",
                                        "2;4;4");
    assert_answer_in_all_configurations(
        "SELECT shop FROM sales GROUP BY shop HAVING count(*) >= ALL (SELECT count(*) "
        "FROM sales GROUP BY shop)",
        "a;b");
    assert_answer_in_all_configurations(
        "SELECT y FROM sales WHERE y > 2 EXCEPT ALL SELECT y FROM sales WHERE shop = 'a'", "4;5;7");
    assert_answer_in_all_configurations(
        "SELECT year FROM sales INTERSECT ALL SELECT year FROM sales WHERE shop = 'a'", "1;1;2");
    assert_answer_in_all_configurations(
        "SELECT shop, bool_and(y > 2), bool_or(y > 5) FROM sales GROUP BY shop",
        "NULL,NULL,NULL;a,0,0;b,1,1");
}

TEST(syntax_is_postgresqls_and_values_are_sqlites) {
    assert_answer_in_all_configurations(
        "SELECT 1+2||3, 7/2, -7/2, 1/0, - /* 4 */ (5), 0, '1'::int + 1, 2 * -3",
        "33,3,-3,NULL,-5,0,2,-6");
    assert_answer_in_all_configurations("SELECT 1 UNION SELECT 2 INTERSECT SELECT 3", "1");
    assert_answer_in_all_configurations(
        "SELECT SHOP, Y FROM Sales WHERE \"YEAR\" = 1 AND shop LIKE 'A' ORDER BY y DESC",
        "a,4;a,2");
    assert_answer_in_all_configurations(
        "WITH RECURSIVE n(i) AS (SELECT min(y) FROM sales UNION ALL SELECT i + 1 FROM n "
        "WHERE i < 4) "
        "SELECT i, count(y) FROM n LEFT JOIN sales ON y = i GROUP BY i",
        "2,1;3,0;4,2");
    assert_answer_in_all_configurations(
        "SELECT v.name, sum(y) FROM (VALUES (1, 'one')) v (year, name) NATURAL JOIN "
        "sales GROUP BY 1",
        "one,10");
    assert_answer_in_all_configurations(
        "SELECT shop, max(y), year FROM sales WHERE shop = 'b' GROUP BY shop", "b,7,2");
    assert_answer_in_all_configurations(
        "SELECT count(*) FROM sales WHERE shop = 'A' COLLATE nocase", "3");
    assert_answer_in_all_configurations(
        "SELECT shop, (SELECT sum(y)) FROM sales WHERE y > 0 GROUP BY shop", "a,11;b,16");
    assert_answer_in_all_configurations(
        "SELECT sum(y) OVER w FROM sales WHERE x < 3 WINDOW w AS (ORDER BY x)", "2;6");
    assert_answer_in_all_configurations("SELECT y AS x FROM sales WHERE x > 2 ORDER BY x LIMIT 1",
                                        "4");
}

TEST(headers_preserve_source_text) {
    struct fixture *fixture = create_fixture(sales, "sales", NULL, NULL);
    fixture_run_query(
        fixture,
        "SELECT SHOP, '%Y' y, x AS Order, (x+1)*2 /* , */, y \"a \"\"B\", min(x,y)\nFROM sales");
    const char *const expected[] = {"shop", "y", "Order", "(x+1)*2", "a \"B", "min(x,y)"};
    for (size_t i = 0; i < EBB_COUNT(expected); i++) {
        assert_string_equal(fixture->plan.query.header.items[i], expected[i]);
    }
    fixture_destroy(fixture);
}

TEST(quoted_and_long_identifiers_resolve) {
    struct fixture *fixture = create_fixture(
        "CREATE TABLE \"my \"\"table\"\"\" (\"select\" INTEGER, \"it's $1\" TEXT, \"user\" "
        "INTEGER, \"größe\" REAL, "
        "a_name_that_is_much_longer_than_the_sixty_three_bytes_that_postgresql_keeps INTEGER);"
        "INSERT INTO \"my \"\"table\"\"\" VALUES (1, 'x''y', 2, 0.5, 8), (1, '$', 3, 1.5, 9);",
        "my \"table\"", "select", basic);
    assert_answer(
        fixture,
        "SELECT \"select\", sum(\"user\"), sum(größe), "
        "sum(a_name_that_is_much_longer_than_the_sixty_three_bytes_that_postgresql_keeps) "
        "FROM \"my \"\"table\"\"\" WHERE \"it's $1\" = 'x''y' GROUP BY 1",
        "1,2,0.5,8");
    assert_answer(fixture,
                  "SELECT count(*) FROM \"my \"\"table\"\"\" a JOIN \"my \"\"table\"\"\" b USING "
                  "(\"select\")",
                  "4");
    fixture_destroy(fixture);
}

TEST(errors_report_source_position) {
    static const char *const cases[][2] = {
        {"SELECT x FROM sales WHERE y = = 1", "position 31 of the SQL: syntax error"},
        {"SELECT 'ä',\n  x FORM sales", "line 2, column 10"},
        {"SELECT shap FROM sales",
         "position 8 of the SQL: there is no column 'shap'; did you mean 'shop'"},
        {"SELECT * FROM sale", "did you mean 'sales'"},
        {"SELECT x FROM sales WHERE shop = \"a\"", "text takes single quotes"},
        {"SELECT y + 1 month FROM sales", "an alias such as year needs AS"},
        {"DELETE FROM sales", "read-only"},
        {"SELECT 1; DROP TABLE sales", "position 11 of the SQL: expected one read-only"},
        {"WITH d AS (DELETE FROM sales RETURNING *) SELECT 1", "read-only"},
        {"SELECT * INTO copy FROM sales", "read-only"},
        {"SELECT * FROM sales FOR UPDATE", "read-only"},
        {"-- nothing", "empty"},
        {"SELECT load_extension('x')", "no function"},
        {"SELECT nonsense(x) FROM sales", "no such function: nonsense"},
        {"SELECT random()", "is nondeterministic"},
        {"SELECT date('now')", "is nondeterministic"},
        {"SELECT year FROM sales a, sales b", "more than one table"},
        {"SELECT x FROM sales GROUP BY ROLLUP (y)", "x must be a key"},
        {"SELECT 1 FROM sales GROUP BY CUBE (x, y, x, y, x, y, x, y, x)", "at most 256"},
    };
    struct fixture *fixture = create_fixture(sales, "sales", NULL, NULL);
    for (size_t i = 0; i < EBB_COUNT(cases); i++) {
        assert_query_refused(fixture, cases[i][0], cases[i][1]);
    }
    fixture_destroy(fixture);
}

TEST(exponential_cte_expansion_is_rejected) {
    struct fixture *fixture = create_fixture(sales, "sales", NULL, NULL);
    struct ebb_text sql = {.arena = fixture->arena};
    ebb_text_add(&sql, "WITH w0 AS (SELECT x FROM sales)");
    for (int i = 1; i < 40; i++) {
        ebb_text_add(&sql, ", w%d AS (SELECT a.x FROM w%d a, w%d b)", i, i - 1, i - 1);
    }
    ebb_text_add(&sql, " SELECT * FROM w39");
    assert_query_refused(fixture, ebb_text_string(&sql), "after expansion");
    fixture_destroy(fixture);
}

static const char tracks[] = "CREATE TABLE tracks (album INTEGER, length REAL);"
                             "INSERT INTO tracks VALUES (1, 0.1), (1, 0.1), (1, 0.1), (2, 0.1), "
                             "(2, 9), (3, 5), (3, 7), (4, -3), (4, 0.1);";

TEST(a10_keeps_a_group_whose_average_rounds_up) {
    struct fixture *fixture = create_fixture(tracks, "tracks", "album", "group in avg <=");
    assert_answer(fixture, "SELECT album FROM tracks GROUP BY album HAVING max(length) = 0.1",
                  "1;4");
    assert_contains(format_plan(fixture), "[A10]");
    assert_int_equal(fixture->cells[2], 2 * 5);
    fixture_destroy(fixture);
}

TEST(a29_is_rechecked_by_upper_tier) {
    struct fixture *fixture = create_fixture(tracks, "tracks", "album", "group in min =");
    assert_answer(fixture,
                  "SELECT DISTINCT album FROM tracks WHERE album NOT IN (SELECT album FROM tracks "
                  "WHERE NOT (length = 0.1))",
                  "1");
    assert_contains(format_plan(fixture), "[A29]");
    assert_int_equal(fixture->cells[2], 2 * 5);
    fixture_destroy(fixture);
}

TEST(distributed_groups_are_only_prefiltered) {
    struct fixture *fixture = create_fixture(tracks, "tracks", NULL, "group in avg <= >= and");
    assert_answer(fixture, "SELECT album FROM tracks GROUP BY album HAVING max(length) = 7", "3");
    assert_null(strstr(format_plan(fixture), "avg"));
    assert_int_equal(fixture->cells[2], 2 * 2);
    fixture_destroy(fixture);
}

TEST(each_pushdown_step_reduces_cell_count) {
    static const struct {
        const char *sql;
        size_t cells;
    } cases[] = {
        {"SELECT album FROM tracks GROUP BY album HAVING avg(length) > 5", 1},
        {"SELECT avg(length) FROM tracks", 4 * 2},
        {"SELECT length FROM tracks ORDER BY length DESC LIMIT 1", 4},
        {"SELECT DISTINCT album FROM tracks", 4},
        {"SELECT album + length FROM tracks", 9},
        {"SELECT a.length FROM tracks a JOIN tracks b ON a.album = b.album AND a.length > b.length",
         3},
        {"SELECT length FROM (SELECT length, rank() OVER (PARTITION BY album ORDER BY length) AS r "
         "FROM tracks) t WHERE r = 2",
         3},
        {"SELECT * FROM tracks WHERE length > (SELECT avg(length) FROM tracks WHERE album > 1)",
         2 * 9},
    };
    struct fixture *fixture = create_fixture(tracks, "tracks", "album", NULL);
    for (size_t i = 0; i < EBB_COUNT(cases); i++) {
        assert_true(ebb_grids_match(fixture_run_query(fixture, cases[i].sql),
                                    fixture_run_reference(fixture, cases[i].sql, false)));
        require_that(fixture->cells[2] == cases[i].cells, "%zu cells leave in\n%s",
                     fixture->cells[2], format_plan(fixture));
    }
    fixture_destroy(fixture);
}

TEST(audit_extracts_operators_from_sql) {
    static const char *const cases[][2] = {
        {"SELECT * FROM t", ""},
        {"SELECT a FROM t WHERE b <= -1 AND c NOT LIKE 'x' ORDER BY a LIMIT 1",
         "project <= and not like order limit"},
        {"SELECT * FROM t, u WHERE k IN (SELECT k FROM t GROUP BY k HAVING avg(x / 2) > 0) OR k IS "
         "NULL",
         "join in group avg / > or null"},
        {"SELECT count(DISTINCT a), every(a = 1) FROM t", "count distinct forall ="},
    };
    struct ebb_error error;
    uint32_t used = 0;
    for (size_t i = 0; i < EBB_COUNT(cases); i++) {
        assert_true(ebb_find_used_operators(cases[i][0], &used, &error));
        assert_int_equal(used, parse_operators(cases[i][1]));
    }
    assert_true(ebb_find_used_operators("SELECT * FROM t WHERE abs(x)", &used, &error));
    assert_int_equal(used, OP(OTHER));
}

static enum verdict get_verdict(const char *sql, const char *claimed) {
    struct fixture *fixture = create_fixture(tracks, "tracks", NULL, NULL);
    struct rows table = ebb_sharded_table_merge(&fixture->tables[0]);
    struct ebb_error error;
    struct grid expected;
    enum verdict verdict = VERDICT_INCORRECT;
    fixture_run_query(fixture, sql);
    assert_true(
        ebb_compute_reference_answer(fixture->arena, &fixture->plan, &table, &expected, &error));
    assert_true(ebb_classify_answer(&fixture->plan, &table, expected,
                                    fixture_run_reference(fixture, claimed, true), &verdict,
                                    &error));
    ebb_rows_free(&table);
    fixture_destroy(fixture);
    return verdict;
}

TEST(verifier_distinguishes_incorrect_from_indeterminate) {
    assert_int_equal(get_verdict("SELECT sum(length) FROM tracks", "SELECT 18.5 + 1e-12"),
                     VERDICT_CORRECT);
    assert_int_equal(get_verdict("SELECT sum(length) FROM tracks", "SELECT 18.50001"),
                     VERDICT_INCORRECT);
    assert_int_equal(get_verdict("SELECT album FROM tracks LIMIT 2", "VALUES (2), (4)"),
                     VERDICT_CORRECT);
    assert_int_equal(get_verdict("SELECT album FROM tracks LIMIT 2", "VALUES (2), (5)"),
                     VERDICT_INCORRECT);
    assert_int_equal(
        get_verdict("SELECT DISTINCT album FROM tracks ORDER BY 1 LIMIT 2", "VALUES (2), (1)"),
        VERDICT_INCORRECT);
    assert_int_equal(
        get_verdict("SELECT group_concat(album) FROM tracks", "SELECT '4,4,3,3,2,2,1,1,1'"),
        VERDICT_INDETERMINATE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statistics_match_analytical_values),
        cmocka_unit_test(statistics_are_numerically_stable_and_decomposed),
        cmocka_unit_test(huge_values_do_not_erase_other_terms),
        cmocka_unit_test(views_are_expanded),
        cmocka_unit_test(join_condition_is_factored_out_of_disjunction),
        cmocka_unit_test(bound_on_one_column_limits_another),
        cmocka_unit_test(grouping_sets_return_every_level),
        cmocka_unit_test(constructs_missing_in_sqlite_are_translated),
        cmocka_unit_test(syntax_is_postgresqls_and_values_are_sqlites),
        cmocka_unit_test(headers_preserve_source_text),
        cmocka_unit_test(quoted_and_long_identifiers_resolve),
        cmocka_unit_test(errors_report_source_position),
        cmocka_unit_test(exponential_cte_expansion_is_rejected),
        cmocka_unit_test(a10_keeps_a_group_whose_average_rounds_up),
        cmocka_unit_test(a29_is_rechecked_by_upper_tier),
        cmocka_unit_test(distributed_groups_are_only_prefiltered),
        cmocka_unit_test(each_pushdown_step_reduces_cell_count),
        cmocka_unit_test(audit_extracts_operators_from_sql),
        cmocka_unit_test(verifier_distinguishes_incorrect_from_indeterminate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
