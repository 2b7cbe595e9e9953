#include "fixture.h"

#include "execution/executor.h"
#include "strategies/strategies.h"
#include "support/program.h"

const struct rules *get_builtin_rules(void) {
    static const struct rules *rules;
    rules = rules != NULL ? rules : ebb_rules_create_builtin(get_test_arena());
    return rules;
}

struct fixture *fixture_create(const uint32_t *hosts) {
    static const char *const tiers[MAX_LEVELS] = {"top", "upper", "lower", "lowest"};
    struct ebb_arena *arena = ebb_arena_create();
    struct fixture *fixture = EBB_NEW(arena, struct fixture, 1);
    size_t count = 0;
    for (; count < MAX_LEVELS && hosts[count] > 0; count++) {
        fixture->levels[count] = (struct level){tiers[count], hosts[count], ALL_OPERATORS, 1e9};
        fixture->shard_by_key[count].arena = arena;
    }
    fixture->arena = arena;
    fixture->config = (struct planner_config){&fixture->catalog,
                                              fixture->levels,
                                              count,
                                              get_builtin_rules(),
                                              ebb_rewriting_contract.methods,
                                              EBB_NEW(arena, struct contract_settings, 1),
                                              0};
    assert_int_equal(sqlite3_open(":memory:", &fixture->reference), SQLITE_OK);
    return fixture;
}

void fixture_destroy(struct fixture *fixture) {
    for (size_t i = 0; i < fixture->catalog.tables.count; i++) {
        ebb_sharded_table_release(&fixture->tables[i]);
    }
    sqlite3_close(fixture->reference);
    ebb_arena_destroy(fixture->arena);
}

void fixture_execute(struct fixture *fixture, const char *sql) {
    require_that(sqlite3_exec(fixture->reference, sql, NULL, NULL, NULL) == SQLITE_OK, "%s: %s",
                 sql, sqlite3_errmsg(fixture->reference));
}

uint32_t parse_operators(const char *names) {
    uint32_t operators = 0;
    char *rest = ebb_format(get_test_arena(), "%s", names);
    for (const char *name = NULL; (name = strtok_r(rest, " ", &rest)) != NULL;) {
        assert_int_not_equal(ebb_sql_parse_operator(name), OP_OTHER);
        operators |= UINT32_C(1) << ebb_sql_parse_operator(name);
    }
    return operators;
}

struct grid fixture_run_reference(struct fixture *fixture, const char *sql, bool ordered) {
    sqlite3_stmt *query = NULL;
    EBB_VECTOR(struct value) cells = {};
    require_that(sqlite3_prepare_v2(fixture->reference, sql, -1, &query, NULL) == SQLITE_OK,
                 "%s: %s", sql, sqlite3_errmsg(fixture->reference));
    struct grid grid = {.width = (size_t)sqlite3_column_count(query)};
    EBB_RESERVE(fixture->arena, cells, 1);
    for (; sqlite3_step(query) == SQLITE_ROW; grid.rows++) {
        for (int i = 0; i < (int)grid.width; i++) {
            const int type = sqlite3_column_type(query, i);
            EBB_PUSH(fixture->arena, cells,
                     type == SQLITE_NULL      ? (struct value){}
                     : type == SQLITE_INTEGER ? ebb_integer_value(sqlite3_column_int64(query, i))
                     : type == SQLITE_FLOAT
                         ? ebb_real_value(sqlite3_column_double(query, i))
                         : ebb_text_value(
                               ebb_format(fixture->arena, "%s", sqlite3_column_text(query, i))));
        }
    }
    assert_int_equal(sqlite3_finalize(query), SQLITE_OK);
    grid.cells = cells.items;
    if (!ordered) {
        ebb_grid_sort(&grid);
    }
    return grid;
}

void fixture_distribute_table(struct fixture *fixture, const char *name, size_t level,
                              const char *by) {
    struct ebb_arena *arena = fixture->arena;
    const size_t id = fixture->catalog.tables.count;
    struct sharded_table *table = &fixture->tables[id];
    *table = (struct sharded_table){arena,
                                    {name, name, .id = id, .level = level},
                                    fixture->levels[level].hosts,
                                    .partition_column = SIZE_MAX,
                                    .shard_by_key = &fixture->shard_by_key[level]};
    const struct grid columns =
        fixture_run_reference(fixture,
                              ebb_format(arena, "SELECT name, type FROM pragma_table_info(%s)",
                                         ebb_sql_format_literal(arena, ebb_text_value(name))),
                              true);
    for (size_t i = 0; i < columns.rows; i++) {
        const char kind = columns.cells[2 * i + 1].bytes[0];
        ebb_sharded_table_add_column(table, columns.cells[2 * i].bytes,
                                     kind == 'I'   ? TYPE_INTEGER
                                     : kind == 'R' ? TYPE_REAL
                                                   : TYPE_TEXT);
        const char *type_name = columns.cells[2 * i + 1].bytes;
        table->relation.columns.items[i].logical = strcmp(type_name, "DATE") == 0 ? LOGICAL_DATE
                                                   : strcmp(type_name, "TIMESTAMP") == 0
                                                       ? LOGICAL_TIMESTAMP
                                                       : LOGICAL_NONE;
        table->partition_column =
            by != NULL && strcmp(by, columns.cells[2 * i].bytes) == 0 ? i : table->partition_column;
    }
    ebb_sharded_table_reset(table);
    const struct grid rows = fixture_run_reference(
        fixture, ebb_format(arena, "SELECT * FROM %s", ebb_sql_quote_identifier(arena, name)),
        true);
    for (size_t i = 0; i < rows.rows; i++) {
        ebb_sharded_table_insert(table, rows.cells + i * rows.width);
    }
    EBB_PUSH(arena, fixture->catalog.tables, &table->relation);
}

/* Executes the subtree of `host` and appends its output to `parent_inputs`. */
static void run_host(struct fixture *fixture, struct executor **executors, size_t level,
                     uint32_t host, struct rows *parent_inputs) {
    const struct plan *plan = &fixture->plan;
    struct rows *inputs = EBB_NEW(fixture->arena, struct rows, plan->relation_count);
    struct ebb_error error;
    for (uint32_t child = 0;
         level + 1 < fixture->config.level_count && child < fixture->levels[level + 1].hosts;
         child++) {
        if (child * fixture->levels[level].hosts / fixture->levels[level + 1].hosts == host) {
            run_host(fixture, executors, level + 1, child, inputs);
        }
    }
    for (size_t i = 0; i < fixture->catalog.tables.count; i++) {
        if (fixture->tables[i].relation.level == level) {
            inputs[i] = fixture->tables[i].shards[host];
        }
    }
    for (size_t i = 0; i < plan->fragments.count; i++) {
        const struct fragment *fragment = &plan->fragments.items[i];
        struct rows *output = &parent_inputs[fragment->output->id];
        const size_t initial_count = output->count;
        require_that(fragment->level != level ||
                         ebb_execute(executors[i], inputs, output, &(struct work){}, &error),
                     "%s\n%s\n%s", error.message, plan->unpartitioned.sql, format_plan(fixture));
        fixture->cells[level] += (output->count - initial_count) * fragment->statement.width;
    }
    for (size_t i = fixture->catalog.tables.count; i < plan->relation_count; i++) {
        ebb_rows_free(&inputs[i]);
    }
}

struct grid fixture_run_query(struct fixture *fixture, const char *sql) {
    struct plan *plan = &fixture->plan;
    struct ebb_error error;
    require_that(ebb_plan_query(fixture->arena, &fixture->config, sql, plan, &error), "%s\n%s",
                 error.message, sql);
    struct executor **executors = EBB_NEW(fixture->arena, struct executor *, plan->fragments.count);
    struct rows *outputs = EBB_NEW(fixture->arena, struct rows, plan->relation_count);
    for (size_t i = 0; i < plan->fragments.count; i++) {
        executors[i] = ebb_executor_create(&plan->fragments.items[i].statement);
    }
    memset(fixture->cells, 0, sizeof fixture->cells);
    run_host(fixture, executors, 0, 0, outputs);
    for (size_t i = 0; i < plan->fragments.count; i++) {
        ebb_executor_destroy(executors[i]);
    }
    const struct grid answer =
        ebb_answer_read(fixture->arena, plan, &outputs[plan->relation_count - 1]);
    ebb_rows_free(&outputs[plan->relation_count - 1]);
    return answer;
}

void assert_answer(struct fixture *fixture, const char *sql, const char *expected) {
    const char *answer = format_grid(fixture->arena, fixture_run_query(fixture, sql));
    require_that(strcmp(answer, expected) == 0, "%s\ngave %s\nnot  %s\n%s", sql, answer, expected,
                 format_plan(fixture));
}

void assert_query_refused(struct fixture *fixture, const char *sql, const char *substring) {
    struct ebb_error error = {};
    require_that(!ebb_plan_query(fixture->arena, &fixture->config, sql, &fixture->plan, &error),
                 "%s is accepted", sql);
    assert_contains(error.message, substring);
    assert_int_equal(error.status, EBB_BAD_INPUT);
}

const char *format_grid(struct ebb_arena *arena, struct grid grid) {
    struct ebb_text text = {.arena = arena};
    for (size_t i = 0; i < grid.rows * grid.width; i++) {
        const struct value cell = grid.cells[i];
        ebb_text_add(&text, "%s%s",
                     i == 0                ? ""
                     : i % grid.width == 0 ? ";"
                                           : ",",
                     cell.type == TYPE_NONE   ? "NULL"
                     : cell.type == TYPE_REAL ? ebb_format(arena, "%.10g", cell.real + 0.0)
                                              : ebb_sql_format_value(arena, cell));
    }
    return ebb_text_string(&text);
}

const char *format_plan(const struct fixture *fixture) {
    struct ebb_text text = {.arena = fixture->arena};
    for (size_t i = 0; i < fixture->plan.fragments.count; i++) {
        const struct fragment *fragment = &fixture->plan.fragments.items[i];
        ebb_text_add(&text, "%s: %s\n", fragment->output->name, fragment->statement.sql);
        for (size_t j = 0; j < fragment->uses.count; j++) {
            ebb_text_add(&text, " [%s]", fragment->uses.items[j].rules);
        }
        ebb_text_add(&text, "\n");
    }
    return ebb_text_string(&text);
}
