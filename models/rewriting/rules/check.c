/* Tests a rule exhaustively on small databases. Each database is one group g of the table r(g, x,
 * y), so a single query tests all of them for one choice of constants. */
#include "execution/executor.h"
#include "rules/rule.h"
#include "sql/print.h"

#include <ebbsim/text.h>

#include <math.h>

constexpr int COLUMN_COUNT = 3;
constexpr int MAX_GROUP_ROWS = 3;
constexpr int MAX_LITERALS = 4;
constexpr int LONG_GROUP_ROWS = 12;
constexpr int MAX_LONG_GROUP_ROWS = 2000;
constexpr int MAX_TRIALS = 10000000;

struct values {
    struct value *items;
    size_t count;
    size_t capacity;
};

struct check {
    struct ebb_arena *arena;
    const struct rule *rule;
    struct values literals;
    struct values domains[VARIABLE_COUNT];
    struct relation table;
    struct rows rows;
    int64_t groups;
    const struct expr *constants[VARIABLE_COUNT];
};

static void add_value(struct ebb_arena *arena, struct values *values, struct value value) {
    for (size_t i = 0; i < values->count; i++) {
        if (values->items[i].type == value.type &&
            ebb_value_compare(values->items[i], value) == 0) {
            return;
        }
    }
    EBB_PUSH(arena, *values, value);
}

static bool collect_literal(struct expr *expr, void *context) {
    struct check *check = context;
    if (ebb_type_is_number(expr->value.type)) {
        add_value(check->arena, &check->literals, expr->value);
    }
    return true;
}

static bool has_property(const struct rule *rule, const char *name, enum variable variable) {
    for (size_t i = 0; i < rule->invariants.count; i++) {
        const struct expr *invariant = rule->invariants.items[i];
        if (ebb_expr_calls(invariant, name) &&
            ebb_rule_get_variable(invariant->args.items[0]) == variable) {
            return true;
        }
    }
    return false;
}

static void add_domain_value(struct check *check, enum variable variable, double number) {
    if (number == floor(number) && fabs(number) < 0x1p62) {
        add_value(check->arena, &check->domains[variable], ebb_integer_value((int64_t)number));
    } else if (!has_property(check->rule, "is_integer", variable)) {
        add_value(check->arena, &check->domains[variable], ebb_real_value(number));
    }
}

/* The domain has fixed values (0.1 exposes rounding errors) and the neighbours of the rule's
 * literals. */
static void choose_domain(struct check *check, enum variable variable) {
    static const double common_values[] = {0, 1, -1, 2, -2, 0.1, -0.1, 1e6, -1e6};
    static const double row_rule_values[] = {3, -3, 0.5, 1.5, -1.5, 0.3, 0.7, 7, 1e17};
    const bool used = ebb_rule_get_variable_mask(check->rule->left) >> variable & 1;
    if (!used || (variable <= VARIABLE_Y && !has_property(check->rule, "not_null", variable))) {
        add_value(check->arena, &check->domains[variable], (struct value){});
    }
    for (size_t i = 0; used && i < EBB_COUNT(common_values); i++) {
        add_domain_value(check, variable, common_values[i]);
    }
    for (size_t i = 0; used && check->rule->kind == RULE_ROW && variable != VARIABLE_D &&
                       i < EBB_COUNT(row_rule_values);
         i++) {
        add_domain_value(check, variable, row_rule_values[i]);
    }
    for (size_t i = 0; used && i < check->literals.count; i++) {
        const double literal = ebb_value_to_double(check->literals.items[i]);
        for (int halves = -2; literal != 0 && halves <= 2; halves++) {
            add_domain_value(check, variable, literal + halves * 0.5);
        }
    }
}

static size_t count_row_choices(const struct check *check) {
    return check->domains[VARIABLE_X].count * check->domains[VARIABLE_Y].count;
}

static void add_row(struct check *check, size_t choice) {
    const struct values *x = &check->domains[VARIABLE_X];
    const struct value row[COLUMN_COUNT] = {ebb_integer_value(check->groups),
                                            x->items[choice % x->count],
                                            check->domains[VARIABLE_Y].items[choice / x->count]};
    ebb_rows_add(&check->rows, row, COLUMN_COUNT);
}

/* Adds every multiset of `size` rows that extends the first `filled` entries of `chosen`. */
static void add_groups(struct check *check, size_t *chosen, size_t filled, size_t size) {
    if (filled == size) {
        for (size_t i = 0; i < size; i++) {
            add_row(check, chosen[i]);
        }
        check->groups++;
        return;
    }
    for (size_t i = filled > 0 ? chosen[filled - 1] : 0; i < count_row_choices(check); i++) {
        chosen[filled] = i;
        add_groups(check, chosen, filled + 1, size);
    }
}

static void add_long_groups(struct check *check, double length) {
    for (size_t choice = 0; length <= MAX_LONG_GROUP_ROWS && choice < count_row_choices(check);
         choice++) {
        for (int i = 0; i < length; i++) {
            add_row(check, choice);
        }
        check->groups++;
    }
}

static void add_databases(struct check *check) {
    const bool has_two_variables = check->domains[VARIABLE_Y].count > 1;
    const size_t max_count = check->rule->kind == RULE_ROW ? 1
                             : has_two_variables           ? MAX_GROUP_ROWS - 1
                                                           : MAX_GROUP_ROWS;
    size_t chosen[MAX_GROUP_ROWS];
    for (size_t size = 1; size <= max_count; size++) {
        add_groups(check, chosen, 0, size);
    }
}

/* Adds groups of identical rows whose counts exceed the rule's literals. */
static void add_long_databases(struct check *check) {
    add_long_groups(check, LONG_GROUP_ROWS);
    for (size_t i = 0; check->domains[VARIABLE_Y].count == 1 && i < check->literals.count; i++) {
        add_long_groups(check, fabs(ebb_value_to_double(check->literals.items[i])) + 1);
    }
}

static const char *format_side(const struct check *check, const struct expr *pattern) {
    return ebb_print_expr(check->arena,
                          ebb_rule_substitute(check->arena, pattern, check->constants));
}

/* Returns SQL that selects the smallest group violating the rule; -1 denotes the empty group. */
static const char *build_violation_query(const struct check *check) {
    struct ebb_arena *arena = check->arena;
    const struct rule *rule = check->rule;
    const char *left = format_side(check, rule->left);
    const char *right = format_side(check, rule->right);
    if (rule->kind == RULE_PREFILTER) {
        const char *aggregate = format_side(
            check, ebb_collect_nodes(arena, EXPRS(rule->left), EXPR_AGGREGATE).items[0]);
        return ebb_format(
            arena,
            "SELECT g FROM (SELECT g, %s v FROM r GROUP BY g HAVING %s UNION ALL SELECT "
            "g, %s FROM r WHERE %s GROUP BY g HAVING %s) GROUP BY g, v HAVING count(*) "
            "= 1 UNION ALL SELECT -1 FROM (SELECT %s v FROM r WHERE 0) WHERE v LIMIT 1",
            aggregate, left, aggregate, right, left, left);
    }
    const char *violation = ebb_format(arena, "((%s) IS TRUE) %s ((%s) IS TRUE)", left,
                                       rule->text.equivalent ? "<>" : ">", right);
    if (rule->kind == RULE_ROW) {
        return ebb_format(arena, "SELECT g FROM r WHERE %s LIMIT 1", violation);
    }
    return ebb_format(arena,
                      "SELECT g FROM r GROUP BY g HAVING %s UNION ALL SELECT -1 FROM (SELECT "
                      "count(*), %s v FROM r WHERE 0) WHERE v LIMIT 1",
                      violation, violation);
}

static void describe_column(const struct check *check, struct ebb_text *text, int64_t group,
                            enum variable variable) {
    const struct grid grid = ebb_rows_decode(check->arena, &check->rows, COLUMN_COUNT);
    const bool is_group_rule = check->rule->kind != RULE_ROW;
    size_t shown = 0;
    ebb_text_add(text, "%s = %s", variable == VARIABLE_X ? "x" : ", y", is_group_rule ? "{" : "");
    for (const struct value *row = grid.cells; row < grid.cells + grid.rows * COLUMN_COUNT;
         row += COLUMN_COUNT) {
        if (row[0].integer == group && shown++ < LONG_GROUP_ROWS) {
            ebb_text_add(text, "%s%s", shown > 1 ? ", " : "",
                         ebb_sql_format_literal(check->arena, row[1 + variable]));
        }
    }
    if (shown > LONG_GROUP_ROWS) {
        ebb_text_add(text, ", ... %zu rows", shown);
    }
    ebb_text_add(text, "%s", is_group_rule ? "}" : "");
}

[[nodiscard]] static bool report_counterexample(const struct check *check, int64_t group,
                                                struct ebb_error *error) {
    struct ebb_text text = {.arena = check->arena};
    describe_column(check, &text, group, VARIABLE_X);
    if (check->domains[VARIABLE_Y].count > 1) {
        describe_column(check, &text, group, VARIABLE_Y);
    }
    for (enum variable variable = VARIABLE_C; variable < VARIABLE_COUNT; variable++) {
        if (check->constants[variable]->value.type != TYPE_NONE) {
            ebb_text_add(&text, ", %s = %s", variable == VARIABLE_C ? "c" : "d",
                         ebb_sql_format_literal(check->arena, check->constants[variable]->value));
        }
    }
    return ebb_bad_input(
        error, "the rule is unsound. Counterexample: with %s, `%s` %s `%s`%s",
        ebb_text_string(&text), format_side(check, check->rule->left),
        check->rule->kind == RULE_PREFILTER ? "changes if rows are filtered by"
        : check->rule->text.equivalent      ? "differs from"
                                            : "holds, but not",
        format_side(check, check->rule->right),
        (ebb_expr_get_operators(check->rule->right) | ebb_expr_get_operators(check->rule->left)) &
                OP(AVG)
            ? ". If rounding is the cause, widen the bound with above() or below()"
            : "");
}

static bool constants_meet_invariants(const struct check *check) {
    bool are_satisfied = true;
    for (size_t i = 0; i < check->rule->invariants.count; i++) {
        const struct expr *invariant = check->rule->invariants.items[i];
        are_satisfied =
            are_satisfied &&
            (invariant->name != NULL ||
             ebb_rule_substitute(check->arena, invariant, check->constants)->value.integer != 0);
    }
    return are_satisfied;
}

[[nodiscard]] static bool try_constants(struct check *check, struct ebb_error *error) {
    const struct relation *table = &check->table;
    const struct statement statement = {build_violation_query(check), {&table, 1, 1}, .width = 1};
    struct rows found = {};
    bool ok = ebb_execute_once(&statement, &check->rows, &found, error);
    if (ok && found.count > 0) {
        ok = report_counterexample(check, ebb_rows_decode(check->arena, &found, 1).cells[0].integer,
                                   error);
    }
    ebb_rows_free(&found);
    return ok;
}

[[nodiscard]] static bool try_all_constants(struct check *check, struct ebb_error *error) {
    const struct values *c = &check->domains[VARIABLE_C];
    const struct values *d = &check->domains[VARIABLE_D];
    bool tried = false;
    if (check->rows.count * c->count * d->count > MAX_TRIALS) {
        return ebb_bad_input(error,
                             "the rule has too many variables and numeric literals to be checked");
    }
    for (size_t i = 0; i < c->count * d->count; i++) {
        check->constants[VARIABLE_C] = ebb_expr_literal(check->arena, c->items[i % c->count]);
        check->constants[VARIABLE_D] = ebb_expr_literal(check->arena, d->items[i / c->count]);
        if (constants_meet_invariants(check)) {
            tried = true;
            if (!try_constants(check, error)) {
                error->status = EBB_BAD_INPUT;
                return false;
            }
        }
    }
    return tried ||
           ebb_bad_input(error, "no tested values of c and d satisfy the rule's invariants");
}

bool ebb_rule_check(const struct rule *rule, struct ebb_error *error) {
    struct check check = {ebb_arena_create(), rule, .table.name = "r"};
    struct attribute columns[COLUMN_COUNT] = {{.name = "g"}, {.name = "x"}, {.name = "y"}};
    check.table.columns.items = columns;
    check.table.columns.count = COLUMN_COUNT;
    ebb_expr_walk(rule->left, collect_literal, &check);
    ebb_expr_walk(rule->right, collect_literal, &check);
    for (size_t i = 0; i < rule->invariants.count; i++) {
        ebb_expr_walk(rule->invariants.items[i], collect_literal, &check);
    }
    bool ok =
        check.literals.count <= MAX_LITERALS ||
        ebb_bad_input(error, "a rule can have at most %d distinct numeric literals", MAX_LITERALS);
    for (enum variable variable = VARIABLE_X; ok && variable < VARIABLE_COUNT; variable++) {
        choose_domain(&check, variable);
    }
    if (ok) {
        add_databases(&check);
        ok = try_all_constants(&check, error);
    }
    if (ok && rule->kind != RULE_ROW) {
        ebb_rows_free(&check.rows);
        add_long_databases(&check);
        ok = try_all_constants(&check, error);
    }
    ebb_rows_free(&check.rows);
    ebb_arena_destroy(check.arena);
    return ok;
}
