/* The rules, for `ebbsim list`. */
#include "rules/rule.h"

static void list_class(FILE *out, const struct rules *rules, char class) {
    for (size_t i = 0; i < rules->list.count; i++) {
        const struct rule *rule = &rules->list.items[i];
        if (rule->text.name[0] != class) {
            continue;
        }
        struct expr *right = ebb_rule_substitute(
            rules->arena, rule->right,
            (const struct expr *const[VARIABLE_COUNT]){
                [VARIABLE_C] = ebb_expr_literal(rules->arena, ebb_integer_value(1)),
                [VARIABLE_D] = ebb_expr_literal(rules->arena, ebb_integer_value(1))});
        fprintf(out, "  %-5s %s  %s  %s%s%s%s  [lower tier lacks %s; has %s]\n", rule->text.name,
                rule->text.left, rule->text.equivalent ? "<=>" : "=>", rule->text.right,
                rule->kind == RULE_PREFILTER ? " as a row prefilter" : "",
                rule->text.invariants != NULL ? ",  if " : "",
                rule->text.invariants != NULL ? rule->text.invariants : "",
                ebb_format_operators(rules->arena, ebb_expr_get_operators(rule->left), " | "),
                ebb_format_operators(rules->arena, ebb_expr_get_operators(right), " & "));
    }
}

void ebb_rules_list(FILE *out) {
    struct ebb_arena *arena = ebb_arena_create();
    const struct rules *rules = ebb_rules_create_builtin(arena);
    fprintf(out,
            "%zu rules. x and y are expressions, c and d constants; above() and below() widen a "
            "bound.\nAfter =>, the upper tier checks the left side again.\n\nK: classical\n",
            LAW_COUNT + rules->list.count);
    for (size_t i = 0; i < LAW_COUNT; i++) {
        fprintf(out, "  %-5s %s\n", ebb_laws[i].name, ebb_laws[i].title);
    }
    list_class(out, rules, 'K');
    fprintf(out, "\nL: linear arithmetic\n");
    list_class(out, rules, 'L');
    fprintf(out, "\nA: aggregates and quantifiers\n");
    list_class(out, rules, 'A');
    ebb_arena_destroy(arena);
}
