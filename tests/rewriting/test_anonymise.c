#include "answer/exposure.h"
#include "fixture.h"
#include "support/program.h"

/* Whether the published value or range contains `number`. */
static bool cell_contains(struct value cell, int64_t number) {
    if (cell.type == TYPE_INTEGER) {
        return cell.integer == number;
    }
    char *rest = NULL;
    const int64_t low = strtoll(cell.bytes + 1, &rest, 10);
    return low <= number && number <= strtoll(rest + 2, NULL, 10);
}

/* Each row has two quasi-identifiers and its original index. */
TEST(published_rows_cover_originals_and_are_k_anonymous) {
    for (uint64_t seed = 0; seed < 300; seed++) {
        struct ebb_random random = ebb_random_stream(seed, "rows", 0);
        const size_t k = 1 + ebb_random_below(&random, 6);
        struct grid grid = {.rows = ebb_random_below(&random, 60), .width = 3};
        grid.cells = EBB_NEW(get_test_arena(), struct value, 3 * grid.rows);
        for (size_t i = 0; i < 3 * grid.rows; i++) {
            grid.cells[i] = ebb_integer_value(
                i % 3 == 2 ? (int64_t)i / 3 : ebb_random_below(&random, i % 3 ? 3 : 40));
        }
        const struct postprocessor postprocessor = {
            (const struct column_role[3]){{.is_quasi_identifier = true},
                                          {.is_quasi_identifier = true}},
            k, false};
        const struct anonymised result = ebb_anonymise(get_test_arena(), grid, &postprocessor);
        assert_int_equal(ebb_count_exposed_rows(get_test_arena(), result.grid, &postprocessor), 0);
        assert_int_equal(result.grid.rows + result.suppressed, grid.rows);
        assert_true(result.loss >= 0 && result.loss <= (double)grid.rows &&
                    (k > 1 || result.loss == 0));
        for (const struct value *row = result.grid.cells;
             row < result.grid.cells + 3 * result.grid.rows; row += 3) {
            const struct value *original = grid.cells + 3 * row[2].integer;
            size_t class_size = 0;
            for (size_t other = 0; other < result.grid.rows; other++) {
                class_size += ebb_row_compare(row, result.grid.cells + 3 * other, 2) == 0;
            }
            assert_true(class_size >= k && cell_contains(row[0], original[0].integer) &&
                        cell_contains(row[1], original[1].integer));
        }
    }
}

static void assert_anonymised(const char *rows, size_t k, const char *expected, double loss) {
    struct fixture *fixture = fixture_create((const uint32_t[]){1, 0});
    const struct anonymised result = ebb_anonymise(
        fixture->arena, fixture_run_reference(fixture, rows, true),
        &(struct postprocessor){&(struct column_role){.is_quasi_identifier = true}, k, false});
    assert_string_equal(format_grid(fixture->arena, result.grid), expected);
    assert_near(result.loss, loss, 1e-12);
    fixture_destroy(fixture);
}

TEST(anonymiser_minimizes_information_loss) {
    assert_anonymised("VALUES (1), (2), (8), (9)", 2, "[1..2];[1..2];[8..9];[8..9]", 4.0 / 3);
    assert_anonymised("VALUES ('a'), ('a'), ('a'), ('b')", 2, "a;a;a", 1);
    assert_anonymised("VALUES (1), (2)", 3, "", 2);
}

/* Zip 1 has three people, of whom one has no age. Zip 2 has one person. */
static struct fixture *create_people_fixture(void) {
    struct fixture *fixture = fixture_create((const uint32_t[]){1, 2, 4, 0});
    fixture_execute(fixture,
                    "CREATE TABLE people (zip INTEGER, age INTEGER, pay INTEGER);"
                    "INSERT INTO people VALUES (1, 20, 1), (1, 30, 2), (1, NULL, 3), (2, 77, 9)");
    fixture_distribute_table(fixture, "people", 2, NULL);
    fixture->config.min_aggregate_rows = 3;
    return fixture;
}

static void assert_released(const char *sql, const char *expected) {
    struct fixture *fixture = create_people_fixture();
    struct grid answer = fixture_run_query(fixture, sql);
    const struct postprocessor postprocessor = {
        ebb_find_column_roles(fixture->arena, &fixture->plan, fixture->plan.fragments.count - 1,
                              &(ebb_names){}),
        3, false};
    if (postprocessor.roles != NULL) {
        answer = ebb_anonymise(fixture->arena, answer, &postprocessor).grid;
    }
    struct grid published = {answer.cells, answer.rows, fixture->plan.query.header.count};
    for (size_t i = 0; i < published.rows * published.width; i++) {
        published.cells[i] = answer.cells[i / published.width * answer.width + i % published.width];
    }
    require_that(strcmp(format_grid(fixture->arena, published), expected) == 0, "%s\ngave %s", sql,
                 format_grid(fixture->arena, published));
    fixture_destroy(fixture);
}

TEST(aggregates_over_fewer_than_k_rows_are_suppressed) {
    static const char *const cases[][2] = {
        {"SELECT sum(pay), count(*) FROM people", "15,4"},
        {"SELECT coalesce(sum(pay), 0) FROM people WHERE zip = 2", ""},
        {"SELECT zip, avg(pay) FROM people GROUP BY zip", "1,2"},
        {"SELECT avg(age) FROM people WHERE zip = 1", ""},
        {"SELECT covar_pop(pay, age) FROM people WHERE zip = 1", ""},
        {"SELECT max(pay) FILTER (WHERE zip = 2) FROM people", ""},
        {"SELECT sum(CASE WHEN zip = 2 THEN pay END) FROM people", ""},
        {"SELECT zip, sum(pay) FROM people GROUP BY ROLLUP (zip)", "NULL,15;1,6"},
        {"SELECT DISTINCT sum(pay) FROM people GROUP BY zip", "6"},
        {"SELECT 0 UNION SELECT sum(pay) FROM people GROUP BY zip", "0;6"},
        {"SELECT s + 1 FROM (SELECT sum(pay) s FROM people GROUP BY zip) t", "7"},
        {"SELECT (SELECT sum(pay) FROM people WHERE zip = 2), (SELECT min(pay) FROM people)",
         "NULL,1"},
        {"SELECT DISTINCT sum(pay) OVER (PARTITION BY zip) FROM people", "NULL;6"},
        {"SELECT lead(sum(pay)) OVER (ORDER BY zip) FROM people GROUP BY zip", "NULL"},
        /* A row that a join repeats counts once. */
        {"SELECT avg(a.pay) FROM people a, people b WHERE a.zip = 2", ""},
        {"SELECT avg(a.age) FROM people a, people b WHERE a.zip = 1", ""},
        {"SELECT avg(a.pay) FROM people a, people b WHERE a.zip = 1", "2"},
        {"SELECT max(a.pay) FILTER (WHERE b.zip = 1) FROM people a, people b WHERE a.zip = 2", ""},
        {"SELECT avg(t.age) FROM (SELECT age FROM people WHERE zip = 2) t, people", ""},
        {"SELECT count(*) FROM people a, people b WHERE a.pay < 3 AND b.pay < 3", ""},
        {"SELECT count(*) FROM people a, people b WHERE a.zip = 2", "4"},
        {"SELECT sum(coalesce(b.age, 0)) FROM people a LEFT JOIN (SELECT age FROM people) b ON "
         "b.age = a.age AND b.age < 40",
         ""},
        {"SELECT a.zip, sum(a.pay * b.pay) FROM people a JOIN people b USING (zip) GROUP BY ROLLUP "
         "(a.zip)",
         "NULL,117;1,36"},
        /* Small aggregates that do not reach the answer are still computed. */
        {"SELECT sum(s) FROM (SELECT sum(pay) s FROM people GROUP BY pay) t", "15"},
        {"SELECT pay FROM people WHERE pay = (SELECT max(pay) FROM people WHERE zip = 2)", "9"},
    };
    for (size_t i = 0; i < EBB_COUNT(cases); i++) {
        assert_released(cases[i][0], cases[i][1]);
    }
}

TEST(aggregates_over_uncountable_rows_are_refused) {
    static const char *const queries[] = {
        "SELECT avg(p) FROM (SELECT a.pay p FROM people a, people b WHERE a.zip = 2) t",
        "SELECT avg(a.pay) OVER () FROM people a, people b WHERE a.zip = 2",
        "SELECT avg(p) FROM (SELECT (SELECT pay FROM people WHERE zip = 2) p FROM people) t",
        "SELECT avg(p) FROM (SELECT first_value(pay) OVER (ORDER BY age) p FROM people) t",
        "SELECT avg(pay) FROM (SELECT pay FROM people UNION ALL SELECT pay FROM people) t",
        "SELECT (SELECT avg(a.pay) FROM people b) FROM people a",
    };
    struct fixture *fixture = create_people_fixture();
    for (size_t i = 0; i < EBB_COUNT(queries); i++) {
        assert_query_refused(fixture, queries[i], "its input may repeat rows");
    }
    fixture_destroy(fixture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(published_rows_cover_originals_and_are_k_anonymous),
        cmocka_unit_test(aggregates_over_fewer_than_k_rows_are_suppressed),
        cmocka_unit_test(aggregates_over_uncountable_rows_are_refused),
        cmocka_unit_test(anonymiser_minimizes_information_loss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
