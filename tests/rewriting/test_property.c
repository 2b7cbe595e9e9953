/* Compares random queries, tables, partitionings, capabilities and strategies with unmodified
 * SQLite. EBB_CASES sets the case count and EBB_FIRST_CASE the first case index. */
#include "fixture.h"
#include "grammar.h"
#include "strategies/strategies.h"
#include "support/program.h"

constexpr int DEFAULT_CASE_COUNT = 4000;

/* Declines each offer with probability 1/3, independently for repeated offers. */
static bool accept_randomly(const void *settings, const struct ebb_rewriting_offer *) {
    return ebb_random_below(*(struct ebb_random *const *)settings, 3) > 0;
}

static uint32_t generate_operators(struct ebb_random *random) {
    const uint32_t a = (uint32_t)ebb_random_bits(random);
    const uint32_t b = (uint32_t)ebb_random_bits(random);
    const uint32_t choices[] = {a, a | b, a & b, a | OP(PROJECT) | OP(GROUP) | OP(IN) | OP(AND),
                                (a & b) | OP(GROUP) | OP(IN) | OP(OR) | OP(NULL) |
                                    OP(GREATER_EQUAL) | OP(LESS_EQUAL)};
    const uint32_t choice = ebb_random_below(random, EBB_COUNT(choices) + 1);
    return choice < EBB_COUNT(choices) ? choices[choice] & (OP(OTHER) - 1) : ALL_OPERATORS;
}

static struct fixture *generate_fixture(struct ebb_random *random, const char **tables) {
    static const uint32_t shapes[][MAX_LEVELS] = {{1, 3}, {1, 2, 5},    {1, 1, 4},
                                                  {1, 1}, {1, 2, 3, 7}, {1, 3, 2}};
    static const char *const splits[] = {NULL, NULL, "k", "k", "k", "s", "r"};
    struct fixture *fixture = fixture_create(shapes[ebb_random_below(random, EBB_COUNT(shapes))]);
    const uint32_t level_count = (uint32_t)fixture->config.level_count;
    for (size_t level = 1; level < level_count; level++) {
        fixture->levels[level].operators = generate_operators(random);
    }
    for (size_t i = 0; i < 2; i++) {
        const char *name = i == 0 ? "t" : "u";
        const size_t level = ebb_random_below(random, 4) > i
                                 ? level_count - 1
                                 : ebb_random_below(random, level_count);
        tables[i] = generate_table(fixture->arena, random, name);
        fixture_execute(fixture, tables[i]);
        fixture_distribute_table(fixture, name, level,
                                 splits[ebb_random_below(random, EBB_COUNT(splits))]);
    }
    return fixture;
}

/* Checks the fragment's operators by substring search, independently of the planner's audit. */
static void check_tokens(const struct fixture *fixture, const struct fragment *fragment) {
    static const char *const tokens[OP_OTHER + 1] = {
        NULL,       " = ",      " <> ",   " < ",      " <= ",   " > ",  " >= ",   NULL,
        " OR ",     "NOT (",    " + ",    " - ",      NULL,     " / ",  " LIKE ", " IN ",
        " IS NULL", "DISTINCT", " JOIN ", "GROUP BY", "count(", "sum(", "avg(",   "min(",
        "max(",     "every(",   NULL,     " LIMIT ",  " OVER ", "CASE "};
    for (enum op op = OP_PROJECT; op <= OP_OTHER; op++) {
        require_that(tokens[op] == NULL || (fixture->levels[fragment->level].operators >> op & 1) ||
                         strstr(fragment->statement.sql, tokens[op]) == NULL,
                     "the tier lacks `%s` in %s", tokens[op], fragment->statement.sql);
    }
}

static const char *translate_for_sqlite(struct ebb_arena *arena, const char *sql) {
    char *text = ebb_format(arena, "%s", sql);
    for (char *at = text; (at = strstr(at, "every(")) != NULL;) {
        at = mempcpy(at, "  min", strlen("every"));
    }
    return text;
}

static void record_rules(const struct plan *plan, struct ebb_map *rules) {
    for (size_t i = 0; i < plan->fragments.count; i++) {
        for (size_t j = 0; j < plan->fragments.items[i].uses.count; j++) {
            const struct rule_use *use = &plan->fragments.items[i].uses.items[j];
            if (use->pushed) {
                *ebb_map_at(rules, use->rules, strcspn(use->rules, ",")) = 0;
            }
        }
    }
}

static void try_case(uint64_t number, struct ebb_map *rules) {
    static const struct ebb_rewriting_methods random_strategy = {accept_randomly};
    struct ebb_random stream = ebb_random_stream(1, "case", number);
    struct ebb_random *random = &stream;
    const char *tables[2];
    struct fixture *fixture = generate_fixture(random, tables);
    const char *sql = generate_query(fixture->arena, random);
    const uint32_t strategy = ebb_random_below(random, 12);
    if (strategy < 3) {
        fixture->config.strategy = strategy == 0   ? &random_strategy
                                   : strategy == 1 ? ebb_rewriting_pushdown.methods
                                                   : ebb_rewriting_ship_all.methods;
        fixture->config.strategy_settings = &random;
    }
    const struct grid answer = fixture_run_query(fixture, sql);
    const struct grid expected =
        fixture_run_reference(fixture, translate_for_sqlite(fixture->arena, sql),
                              fixture->plan.query.select->order.count > 0);
    if (!ebb_grids_match(answer, expected)) {
        fprintf(stderr, "%s;\n%s;\n%s;\n%s\nexpected %s\nbut got  %s\n", tables[0], tables[1], sql,
                format_plan(fixture), format_grid(fixture->arena, expected),
                format_grid(fixture->arena, answer));
        fail_msg("case %zu has an incorrect answer", (size_t)number);
    }
    for (size_t i = 0; i < fixture->plan.fragments.count; i++) {
        check_tokens(fixture, &fixture->plan.fragments.items[i]);
    }
    record_rules(&fixture->plan, rules);
    fixture_destroy(fixture);
}

static uint64_t get_environment_integer(const char *name, uint64_t fallback) {
    const char *text = getenv(name);
    return text != NULL ? strtoull(text, NULL, 10) : fallback;
}

TEST(distributed_answers_match_sqlite_reference) {
    const uint64_t first = get_environment_integer("EBB_FIRST_CASE", 0);
    const uint64_t cases = get_environment_integer("EBB_CASES", DEFAULT_CASE_COUNT);
    struct ebb_map rules = {.arena = get_test_arena()};
    for (uint64_t number = first; number < first + cases; number++) {
        try_case(number, &rules);
    }
    print_message("%zu cases used %zu different rules\n", (size_t)cases, rules.count);
    for (size_t law = 0; cases >= DEFAULT_CASE_COUNT && law < LAW_COUNT; law++) {
        const char *name = ebb_laws[law].name;
        require_that(ebb_map_get(&rules, name, strlen(name)) != EBB_ABSENT, "no case used %s",
                     name);
    }
}

/* The row counts that `anonymise` adds to a query must not depend on the split either. */
TEST(guarded_answers_match_unpartitioned_execution) {
    const uint64_t case_count = get_environment_integer("EBB_CASES", DEFAULT_CASE_COUNT) / 4;
    for (uint64_t number = 0; number < case_count; number++) {
        struct ebb_random random = ebb_random_stream(1, "guarded case", number);
        const char *definitions[2];
        struct fixture *fixture = generate_fixture(&random, definitions);
        const char *sql = generate_query(fixture->arena, &random);
        struct rows tables[] = {ebb_sharded_table_merge(&fixture->tables[0]),
                                ebb_sharded_table_merge(&fixture->tables[1])};
        struct grid expected;
        struct ebb_error error;
        fixture->config.min_aggregate_rows = 2;
        while (!ebb_plan_query(fixture->arena, &fixture->config, sql, &fixture->plan, &error)) {
            require_that(strstr(error.message, "may repeat rows") != NULL, "%s\n%s", sql,
                         error.message);
            sql = generate_query(fixture->arena, &random);
        }
        const struct grid answer = fixture_run_query(fixture, sql);
        assert_true(ebb_compute_reference_answer(fixture->arena, &fixture->plan, tables, &expected,
                                                 &error));
        require_that(ebb_grids_match(answer, expected), "%s\n%s\n%s", sql,
                     fixture->plan.unpartitioned.sql, format_plan(fixture));
        ebb_rows_free(&tables[0]);
        ebb_rows_free(&tables[1]);
        fixture_destroy(fixture);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(distributed_answers_match_sqlite_reference),
        cmocka_unit_test(guarded_answers_match_unpartitioned_execution),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
