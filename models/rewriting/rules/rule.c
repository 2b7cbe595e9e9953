#include "rules/rule.h"

#include "sql/parse.h"

#include <ebbsim/text.h>

#include <stdlib.h>
#include <string.h>

static const char variable_names[] = "xycd";

enum variable ebb_rule_get_variable(const struct expr *pattern) {
    return pattern->kind == EXPR_COLUMN
               ? (enum variable)(strchr(variable_names, pattern->column->name[0]) - variable_names)
               : VARIABLE_COUNT;
}

unsigned ebb_rule_get_variable_mask(const struct expr *pattern) {
    unsigned mask = pattern->kind == EXPR_COLUMN ? 1U << ebb_rule_get_variable(pattern) : 0;
    for (size_t i = 0; i < pattern->args.count; i++) {
        mask |= ebb_rule_get_variable_mask(pattern->args.items[i]);
    }
    return mask;
}

static bool has_text(const struct expr *pattern) {
    bool found = pattern->value.type == TYPE_TEXT;
    for (size_t i = 0; i < pattern->args.count; i++) {
        found = found || has_text(pattern->args.items[i]);
    }
    return found;
}

[[nodiscard]] static struct expr *parse_pattern(struct rules *rules, const char *text,
                                                struct ebb_error *error) {
    const size_t known = ebb_map_get(&rules->known, text, strlen(text));
    if (known != EBB_ABSENT) {
        return rules->parsed.items[known];
    }
    struct expr *pattern = ebb_sql_parse_expr(rules->arena, rules->variables, text, error);
    if (pattern == NULL) {
        ebb_error_prefix(error, "in `%.200s`, ", text);
        return NULL;
    }
    if (has_text(pattern) || ebb_expr_has(pattern, EXPR_SUBQUERY) ||
        ebb_expr_has(pattern, EXPR_WINDOW)) {
        ebb_error_set(error, EBB_BAD_INPUT,
                      "a rule cannot contain text literals, subqueries or window functions");
        return NULL;
    }
    *ebb_map_at(&rules->known, text, strlen(text)) = rules->parsed.count;
    EBB_PUSH(rules->arena, rules->parsed, pattern);
    return pattern;
}

static bool is_property(const struct expr *invariant) {
    return (ebb_expr_calls(invariant, "is_integer") || ebb_expr_calls(invariant, "not_null") ||
            ebb_expr_calls(invariant, "nullable")) &&
           invariant->args.count == 1 && invariant->args.items[0]->kind == EXPR_COLUMN;
}

[[nodiscard]] static bool check_invariants(const struct rule *rule, struct ebb_error *error) {
    const unsigned rows = 1U << VARIABLE_X | 1U << VARIABLE_Y;
    unsigned used = ebb_rule_get_variable_mask(rule->right);
    for (size_t i = 0; i < rule->invariants.count; i++) {
        const struct expr *invariant = rule->invariants.items[i];
        used |= ebb_rule_get_variable_mask(invariant);
        if (!is_property(invariant) &&
            (!ebb_is_comparison(invariant->op) || (ebb_rule_get_variable_mask(invariant) & rows) ||
             (ebb_expr_get_operators(invariant) & OP(OTHER)))) {
            return ebb_bad_input(error, "an invariant is a comparison of constants such as c > 0, "
                                        "or is_integer(x), not_null(x) or nullable(x)");
        }
    }
    if (used & ~ebb_rule_get_variable_mask(rule->left)) {
        return ebb_bad_input(error, "every variable must appear on the left side");
    }
    return true;
}

static bool reads_rows(struct rules *rules, struct expr *side) {
    const struct exprs aggregates = ebb_collect_nodes(rules->arena, EXPRS(side), EXPR_AGGREGATE);
    const struct exprs uncovered = ebb_find_uncovered_columns(
        rules->arena, EXPRS(side), (struct sources){&rules->variables, 1, 1}, aggregates);
    bool found = false;
    for (size_t i = 0; i < uncovered.count; i++) {
        found = found || ebb_rule_get_variable(uncovered.items[i]) <= VARIABLE_Y;
    }
    return found;
}

static bool is_ordinal(const struct expr *side) {
    const uint32_t numeric = OP(PLUS) | OP(MINUS) | OP(TIMES) | OP(DIVIDE) | OP(LIKE) | OP(COUNT) |
                             OP(SUM) | OP(AVG) | OP(OTHER);
    return !(ebb_expr_get_operators(side) & numeric) && !ebb_expr_has(side, EXPR_LITERAL);
}

[[nodiscard]] static bool classify_rule(struct rules *rules, struct rule *rule,
                                        struct ebb_error *error) {
    const size_t aggregates =
        ebb_collect_nodes(rules->arena, EXPRS(rule->left), EXPR_AGGREGATE).count;
    const bool right_groups = ebb_expr_has(rule->right, EXPR_AGGREGATE);
    rule->kind = right_groups ? RULE_GROUP : aggregates > 0 ? RULE_PREFILTER : RULE_ROW;
    rule->ordinal =
        is_ordinal(rule->left) && is_ordinal(rule->right) && rule->invariants.count == 0;
    if (rule->kind != RULE_ROW && (aggregates == 0 || reads_rows(rules, rule->left) ||
                                   (right_groups && reads_rows(rules, rule->right)))) {
        return ebb_bad_input(error, "in a rule on groups, x and y must be within aggregates");
    }
    if (rule->kind == RULE_PREFILTER && (aggregates > 1 || rule->text.equivalent)) {
        return ebb_bad_input(error, "a rule from groups to rows must have exactly one aggregate "
                                    "and cannot be `equivalent`");
    }
    return true;
}

struct rule *ebb_rules_add(struct rules *rules, const struct rule_text *text,
                           struct ebb_error *error) {
    struct rule rule = {.text = *text};
    if ((rule.left = parse_pattern(rules, text->left, error)) == NULL ||
        (rule.right = parse_pattern(rules, text->right, error)) == NULL) {
        return NULL;
    }
    if (text->invariants != NULL) {
        struct expr *invariants = parse_pattern(rules, text->invariants, error);
        if (invariants == NULL) {
            return NULL;
        }
        ebb_add_conjuncts(rules->arena, &rule.invariants, invariants);
    }
    if (!check_invariants(&rule, error) || !classify_rule(rules, &rule, error)) {
        return NULL;
    }
    EBB_PUSH(rules->arena, rules->list, rule);
    return &rules->list.items[rules->list.count - 1];
}

struct rules *ebb_rules_create_builtin(struct ebb_arena *arena) {
    struct rules *rules = EBB_NEW(arena, struct rules, 1);
    struct ebb_error error;
    *rules = (struct rules){arena, EBB_NEW(arena, struct source, 1), .known.arena = arena};
    rules->variables->name = "rule";
    for (size_t i = 0; i < VARIABLE_COUNT; i++) {
        ebb_source_add_column(arena, rules->variables, ebb_format(arena, "%c", variable_names[i]),
                              ebb_expr_literal(arena, (struct value){}));
    }
    for (const struct rule_text *text = ebb_builtin_rules; text->name != NULL; text++) {
        if (ebb_rules_add(rules, text, &error) == NULL) {
            fprintf(stderr, "built-in rule %s: %s\n", text->name, error.message);
            abort();
        }
    }
    return rules;
}

bool ebb_rules_require_name(const struct rules *rules, const char *name, struct ebb_error *error) {
    struct ebb_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < LAW_COUNT + rules->list.count; i++) {
        const char *known =
            i < LAW_COUNT ? ebb_laws[i].name : rules->list.items[i - LAW_COUNT].text.name;
        if (strcmp(known, name) == 0) {
            return true;
        }
        ebb_nearest_offer(&nearest, known);
    }
    return ebb_bad_input(error, "there is no rule '%s'%s", name, ebb_did_you_mean(&nearest).text);
}

static bool match_pattern(const struct expr *pattern, const struct expr *expr,
                          const struct expr *values[VARIABLE_COUNT]) {
    const enum variable variable = ebb_rule_get_variable(pattern);
    if (variable != VARIABLE_COUNT) {
        const struct expr *earlier = values[variable];
        values[variable] = expr;
        return (variable >= VARIABLE_C ? expr->kind == EXPR_LITERAL
                                       : !ebb_expr_is_constant(expr)) &&
               (earlier == NULL || ebb_expr_equal(earlier, expr));
    }
    bool same = pattern->kind == expr->kind && pattern->op == expr->op &&
                pattern->args.count == expr->args.count && strcmp(pattern->form, expr->form) == 0 &&
                (pattern->kind != EXPR_LITERAL || ebb_expr_equal(pattern, expr));
    for (size_t i = 0; same && i < pattern->args.count; i++) {
        same = match_pattern(pattern->args.items[i], expr->args.items[i], values);
    }
    return same;
}

static void substitute_variables(struct ebb_arena *arena, struct expr *expr,
                                 const struct expr *const values[VARIABLE_COUNT]) {
    const enum variable variable = ebb_rule_get_variable(expr);
    if (variable != VARIABLE_COUNT && values[variable] != NULL) {
        *expr = *ebb_expr_clone(arena, values[variable]);
        return;
    }
    for (size_t i = 0; i < expr->args.count; i++) {
        substitute_variables(arena, expr->args.items[i], values);
    }
}

struct expr *ebb_rule_substitute(struct ebb_arena *arena, const struct expr *pattern,
                                 const struct expr *const values[VARIABLE_COUNT]) {
    struct expr *expr = ebb_expr_clone(arena, pattern);
    substitute_variables(arena, expr, values);
    ebb_expr_fold(expr);
    return expr;
}

/* Rules are verified on numbers, and ordinal rules also hold for text. Mixed comparisons depend on
 * affinity, so no rule applies to them. */
static bool are_types_compatible(const struct rule *rule,
                                 const struct expr *const values[VARIABLE_COUNT]) {
    bool numbers = true;
    bool texts = rule->ordinal;
    for (size_t i = 0; i < VARIABLE_COUNT; i++) {
        if (values[i] != NULL) {
            numbers = numbers && ebb_type_is_number(ebb_expr_get_type(values[i]));
            texts = texts && ebb_expr_get_type(values[i]) == TYPE_TEXT;
        }
    }
    return numbers || texts;
}

static bool invariant_holds(struct ebb_arena *arena, const struct expr *invariant,
                            const struct expr *const values[VARIABLE_COUNT]) {
    const struct expr *substituted = ebb_rule_substitute(arena, invariant, values);
    if (!is_property(invariant)) {
        return substituted->value.type == TYPE_INTEGER && substituted->value.integer != 0;
    }
    const struct expr *subject = substituted->args.items[0];
    if (ebb_expr_calls(invariant, "is_integer")) {
        return ebb_expr_get_type(subject) == TYPE_INTEGER;
    }
    const bool not_null =
        subject->kind == EXPR_LITERAL || (subject->column != NULL && subject->column->not_null);
    return not_null == ebb_expr_calls(invariant, "not_null");
}

/* above() and below() stay unfolded if the bound overflows, and SQLite cannot evaluate them. */
static bool has_unfolded_bound(const struct expr *expr) {
    bool found = ebb_expr_calls(expr, "above") || ebb_expr_calls(expr, "below");
    for (size_t i = 0; i < expr->args.count; i++) {
        found = found || has_unfolded_bound(expr->args.items[i]);
    }
    return found;
}

struct expr *ebb_rule_apply(struct ebb_arena *arena, const struct rule *rule,
                            const struct expr *condition) {
    const struct expr *values[VARIABLE_COUNT] = {};
    bool applies =
        match_pattern(rule->left, condition, values) && are_types_compatible(rule, values);
    for (size_t i = 0; applies && i < rule->invariants.count; i++) {
        applies = invariant_holds(arena, rule->invariants.items[i], values);
    }
    struct expr *right = applies ? ebb_rule_substitute(arena, rule->right, values) : NULL;
    return right != NULL && !has_unfolded_bound(right) ? right : NULL;
}
