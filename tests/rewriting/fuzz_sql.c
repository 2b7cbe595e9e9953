/* Parses the input as a query, or as a rule if it contains "=>". An accepted query must be planned
 * into fragments that use only their tier's operators and that SQLite accepts. */
#include "execution/executor.h"
#include "plan/plan.h"
#include "strategies/strategies.h"

#include <ebbsim/text.h>

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_query(struct ebb_arena *arena, const struct rules *rules, const char *sql,
                      uint32_t operators) {
    struct attribute columns[] = {
        {"k", TYPE_INTEGER, TYPE_INTEGER, .not_null = true, .partition = 1},
        {"x", TYPE_REAL, TYPE_REAL, .not_null = false},
        {"s", TYPE_TEXT, TYPE_TEXT, .not_null = false},
        {"d", TYPE_TEXT, TYPE_TEXT, .logical = LOGICAL_DATE},
        {"ts", TYPE_TEXT, TYPE_TEXT, .logical = LOGICAL_TIMESTAMP}};
    struct relation table = {"t", "t", {columns, EBB_COUNT(columns), 0}, .level = 2};
    struct relation *tables = &table;
    const struct catalog catalog = {{&tables, 1, 1}};
    const struct level levels[] = {
        {"top", 1, ALL_OPERATORS, 1}, {"middle", 2, ALL_OPERATORS, 1}, {"bottom", 4, operators, 1}};
    const struct planner_config config = {&catalog,
                                          levels,
                                          EBB_COUNT(levels),
                                          rules,
                                          ebb_rewriting_contract.methods,
                                          EBB_NEW(arena, struct contract_settings, 1),
                                          .min_aggregate_rows = strlen(sql) % 2 ? 5 : 0};
    struct ebb_error error = {};
    struct plan plan;
    const bool planned = ebb_plan_query(arena, &config, sql, &plan, &error);
    bool ok = planned || error.status == EBB_BAD_INPUT;
    for (size_t i = 0; planned && ok && i < plan.fragments.count; i++) {
        ok = ebb_statement_check(&plan.fragments.items[i].statement, &error);
    }
    if (!ok) {
        fprintf(stderr, "%s\n%s\n", sql, error.message);
        abort();
    }
}

static void try_rule(struct ebb_arena *arena, const struct rules *builtin, const char *left,
                     char *arrow) {
    struct rules rules = {arena, builtin->variables, .known.arena = arena};
    char *condition = strstr(arrow, " if ");
    struct ebb_error error;
    *arrow = '\0';
    if (condition != NULL) {
        *condition = '\0';
    }
    const struct rule_text text = {"rule", left, arrow + strlen("=>"),
                                   condition != NULL ? condition + strlen(" if ") : NULL, false};
    const struct rule *rule = ebb_rules_add(&rules, &text, &error);
    if (rule != NULL) {
        (void)ebb_rule_check(rule, &error);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct rules *rules;
    rules = rules != NULL ? rules : ebb_rules_create_builtin(ebb_arena_create());
    struct ebb_arena *arena = ebb_arena_create();
    char *text = ebb_format(arena, "%.*s", (int)size, size > 0 ? (const char *)data : "");
    char *arrow = strstr(text, "=>");
    if (arrow != NULL) {
        try_rule(arena, rules, text, arrow);
    } else {
        try_query(arena, rules, text, (uint32_t)ebb_hash(data, size, 0) & (OP(OTHER) - 1));
    }
    ebb_arena_destroy(arena);
    return 0;
}
