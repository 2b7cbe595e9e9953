#include "fixture.h"
#include "rules/chain.h"
#include "sql/parse.h"
#include "support/program.h"

TEST(every_built_in_rule_holds_on_all_small_databases) {
    const struct rules *rules = get_builtin_rules();
    size_t class_counts[128] = {['K'] = LAW_COUNT};
    for (size_t i = 0; i < rules->list.count; i++) {
        struct ebb_error error;
        const struct rule *rule = &rules->list.items[i];
        require_that(ebb_rule_check(rule, &error), "%s: %s", rule->text.name, error.message);
        class_counts[(size_t)rule->text.name[0]]++;
    }
    /* The paper has 21, 11 and 48. */
    assert_true(class_counts['K'] >= 21 && class_counts['L'] >= 11 && class_counts['A'] >= 48);
}

/* A table of all multisets of up to two rows (k, x). */
static const char bags[] =
    "CREATE TABLE cell AS SELECT k.column1 AS k, x.column1 AS x FROM (VALUES (NULL), (1), (2)) k, "
    "(VALUES (NULL), (-1), (1), (2)) x WHERE k.column1 IS 1 OR x.column1 IS NOT -1;"
    "CREATE TABLE pair AS SELECT a.n AS first, b.n AS second FROM (SELECT 0 n UNION SELECT rowid "
    "FROM cell) a, "
    "(SELECT 0 n UNION SELECT rowid FROM cell) b WHERE a.n <= b.n;"
    "CREATE TABLE bag AS SELECT pair.rowid AS id, k, x FROM pair JOIN cell ON cell.rowid = first "
    "UNION ALL "
    "SELECT pair.rowid, k, x FROM pair JOIN cell ON cell.rowid = second;"
    "CREATE TABLE r (k INTEGER, x INTEGER); CREATE TABLE s (k INTEGER, x INTEGER);";

static sqlite3_stmt *prepare_statement(struct fixture *fixture, const char *sql) {
    sqlite3_stmt *statement = NULL;
    require_that(sqlite3_prepare_v2(fixture->reference, sql, -1, &statement, NULL) == SQLITE_OK,
                 "%s: %s", sql, sqlite3_errmsg(fixture->reference));
    return statement;
}

/* Returns an order-independent hash of the result rows. */
static uint64_t hash_result(sqlite3_stmt *query) {
    uint64_t sum = 0;
    while (sqlite3_step(query) == SQLITE_ROW) {
        uint64_t row = 1;
        for (int i = 0; i < sqlite3_column_count(query); i++) {
            const double cell = sqlite3_column_type(query, i) == SQLITE_NULL
                                    ? 1e9
                                    : sqlite3_column_double(query, i);
            row = ebb_hash(&cell, sizeof cell, row);
        }
        sum += row;
    }
    assert_int_equal(sqlite3_reset(query), SQLITE_OK);
    return sum;
}

TEST(every_law_holds_on_all_small_databases) {
    struct fixture *fixture = fixture_create((const uint32_t[]){1, 0});
    sqlite3_stmt *sides[LAW_COUNT][2];
    fixture_execute(fixture, bags);
    const int64_t count =
        fixture_run_reference(fixture, "SELECT count(*) FROM pair", true).cells[0].integer;
    for (size_t i = 0; i < LAW_COUNT; i++) {
        const struct law *law = &ebb_laws[i];
        sides[i][0] =
            prepare_statement(fixture, law->equivalent ? law->left
                                                       : ebb_format(fixture->arena, "%s EXCEPT %s",
                                                                    law->left, law->right));
        sides[i][1] = prepare_statement(fixture, law->equivalent ? law->right : "SELECT 1 WHERE 0");
    }
    for (int64_t database = 0; database < count * count; database++) {
        fixture_execute(
            fixture,
            ebb_format(
                fixture->arena,
                "DELETE FROM r; DELETE FROM s; INSERT INTO r SELECT k, x FROM bag WHERE id = %d;"
                "INSERT INTO s SELECT k, x FROM bag WHERE id = %d",
                (int)(database / count + 1), (int)(database % count + 1)));
        for (size_t i = 0; i < LAW_COUNT; i++) {
            require_that(hash_result(sides[i][0]) == hash_result(sides[i][1]), "%s fails",
                         ebb_laws[i].name);
        }
    }
    for (size_t i = 0; i < LAW_COUNT; i++) {
        sqlite3_finalize(sides[i][0]);
        sqlite3_finalize(sides[i][1]);
    }
    fixture_destroy(fixture);
}

TEST(unsound_rules_get_a_counterexample) {
    static const struct {
        struct rule_text rule;
        const char *expected_message;
    } cases[] = {
        {{"as printed", "max(x) = c", "avg(x) <= c", NULL, false}, "x = {0.1, 0.1, 0.1}, c = 0.1"},
        {{"no invariant", "min(x) > c", "sum(x) > c", NULL, false}, "x = {-1, -1}, c = -2"},
        {{"listing 11", "every(x = c)", "min(x) = c", NULL, true}, "x = {0, 1}, c = 0"},
        {{"nulls", "x IS NULL OR x > c", "x > c", NULL, false}, "x = NULL"},
        {{"empty", "count(x) = 0", "count(*) > 0", NULL, false}, "x = {}"},
        {{"truncation", "x / 2 <= c", "x <= c * 2", NULL, false}, "x = 1, c = 0"},
        {{"fractions", "x > c", "x >= c + 1", NULL, false}, "x = 0.1, c = 0"},
        {{"own numbers", "x > 5000", "x > 5001", NULL, false}, "x = 5000.5"},
        {{"long groups", "count(x) > 50", "max(x) > 0", NULL, false}, "51 rows"},
        {{"thins too much", "avg(x) > c", "x > c", NULL, false}, "changes if rows are filtered"},
        {{"unbound", "x > c", "x > d", NULL, false}, "every variable"},
        {{"mixed", "x > c", "max(x) > c", NULL, false}, "within aggregates"},
        {{"syntax", "x > ", "x > c", NULL, false}, "position 5"},
    };
    struct rules *rules = ebb_rules_create_builtin(get_test_arena());
    for (size_t i = 0; i < EBB_COUNT(cases); i++) {
        struct ebb_error error = {};
        const struct rule *rule = ebb_rules_add(rules, &cases[i].rule, &error);
        assert_false(rule != NULL && ebb_rule_check(rule, &error));
        assert_contains(error.message, cases[i].expected_message);
    }
}

static bool allows_all(const void *, const char *) {
    return true;
}

static const char *const comparisons[] = {"=", "<>", "<", "<=", ">", ">="};
static const char *const functions[] = {"min", "max", "sum", "avg", "every"};

constexpr int FORM_COUNT = EBB_COUNT(comparisons) * EBB_COUNT(functions);
constexpr int VALUE_COUNT = 9;
constexpr int MAX_GROUP_SIZE = 3;

/* Whether the condition holds for the group encoded by the base-9 digits of `code` (-4 to 4). */
static bool condition_holds(size_t form, int bound, int code, int size) {
    const enum op op = (enum op)(OP_EQUAL + form % EBB_COUNT(comparisons));
    int results[] = {INT32_MAX, INT32_MIN, 0, 0};
    bool every = true;
    for (int i = 0; i < size; i++, code /= VALUE_COUNT) {
        const int value = code % VALUE_COUNT - VALUE_COUNT / 2;
        results[0] = EBB_MIN(results[0], value - bound);
        results[1] = EBB_MAX(results[1], value - bound);
        results[2] += i > 0 ? value : value - bound;
        results[3] += value - bound;
        every = every && ebb_comparison_holds(op, value - bound);
    }
    const size_t function = form / EBB_COUNT(comparisons);
    return function < EBB_COUNT(results) ? ebb_comparison_holds(op, results[function]) : every;
}

static bool implies(size_t left, int bound, size_t right, int right_bound) {
    for (int size = 1, codes = VALUE_COUNT; size <= MAX_GROUP_SIZE; size++, codes *= VALUE_COUNT) {
        for (int code = 0; code < codes; code++) {
            if (condition_holds(left, bound, code, size) &&
                !condition_holds(right, right_bound, code, size)) {
                return false;
            }
        }
    }
    return true;
}

/* If f(x) op c implies g(x) op' c or g(x) op' 0, a tier with only g and op' must get a filter.
 * Excluded are `=` and `<>` on an average (unsound under rounding) and `<>` derived from a bound
 * (negligible selectivity). */
TEST(every_sound_implication_between_aggregates_is_reached) {
    struct source table = {.name = "t"};
    struct ebb_error error;
    size_t found = 0;
    ebb_source_add_column(get_test_arena(), &table, "v",
                          ebb_expr_literal(get_test_arena(), ebb_real_value(0)));
    for (size_t pair = 0; pair < (size_t)FORM_COUNT * FORM_COUNT * 3; pair++) {
        const size_t left = pair % FORM_COUNT;
        const size_t right = pair / FORM_COUNT % FORM_COUNT;
        const int bound = 2 * ((int)(pair / FORM_COUNT / FORM_COUNT) - 1);
        const char *function = functions[left / 6];
        const char *target_function = functions[right / 6];
        if (right % 6 == 1 || (right % 6 == 0 && (right / 6 == 3 || left / 6 == 4)) ||
            !(implies(left, bound, right, bound) || implies(left, bound, right, 0))) {
            continue;
        }
        const char *text =
            ebb_format(get_test_arena(), left / 6 == 4 ? "%s(v %s %d)" : "%s(v) %s %d", function,
                       comparisons[left % 6], bound);
        const struct contract contract = {get_test_arena(),
                                          get_builtin_rules(),
                                          ebb_get_aggregate_operators(target_function, 1) |
                                              parse_operators(comparisons[right % 6]),
                                          &table,
                                          allows_all,
                                          NULL,
                                          &(uint64_t){}};
        require_that(ebb_contract_weaken(&contract,
                                         ebb_sql_parse_expr(get_test_arena(), &table, text, &error))
                             .expr != NULL,
                     "nothing follows from %s with %s and %s", text, target_function,
                     comparisons[right % 6]);
        found++;
    }
    assert_true(found > 300);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_built_in_rule_holds_on_all_small_databases),
        cmocka_unit_test(every_law_holds_on_all_small_databases),
        cmocka_unit_test(unsound_rules_get_a_counterexample),
        cmocka_unit_test(every_sound_implication_between_aggregates_is_reached),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
