/* Rewrites the paper's universal quantification (Listing 10),
 *     SELECT DISTINCT k FROM t WHERE k NOT IN (SELECT k FROM t WHERE NOT p)
 * or its NOT EXISTS form, to GROUP BY k HAVING every(p). The forms are equivalent only if k and p
 * are never NULL. */
#include "plan/planner.h"

#include <string.h>

static const struct source *get_single_table(const struct select *select) {
    return select->from.count == 1 && select->from.items[0]->kind == SOURCE_TABLE
               ? select->from.items[0]
               : NULL;
}

static bool is_never_null(const struct expr *expr, const struct source *table) {
    if (expr->kind != EXPR_SCALAR) {
        return expr->column != NULL ? expr->column->not_null && expr->column->source == table
                                    : expr->value.type != TYPE_NONE;
    }
    bool is_non_null = expr->op >= OP_EQUAL && expr->op <= OP_NOT;
    for (size_t i = 0; i < expr->args.count; i++) {
        is_non_null = is_non_null && is_never_null(expr->args.items[i], table);
    }
    return is_non_null;
}

static bool are_same_column(const struct expr *outer, const struct source *outer_table,
                            const struct expr *inner, const struct source *inner_table) {
    return outer->column != NULL && inner->column != NULL && is_never_null(outer, outer_table) &&
           is_never_null(inner, inner_table) &&
           strcmp(outer->column->name, inner->column->name) == 0;
}

/* Returns the outer column on which `test` correlates the two instances of the table, or NULL.
 * Stores the subquery's other conditions in `other_conditions`. */
static struct expr *find_correlation_key(struct ebb_arena *arena, const struct expr *test,
                                         const struct source *outer,
                                         struct exprs *other_conditions) {
    const struct select *inner = test->args.items[test->args.count - 1]->select;
    const struct source *table = get_single_table(inner);
    struct expr *key = NULL;
    if (table == NULL || table->relation != outer->relation || !ebb_select_is_spj(inner)) {
        return NULL;
    }
    if (ebb_expr_is(test, OP_IN)) {
        key = test->args.items[0];
        *other_conditions = inner->where;
        return are_same_column(key, outer, inner->outputs.items[0], table) ? key : NULL;
    }
    for (size_t i = 0; i < inner->where.count; i++) {
        struct expr *condition = inner->where.items[i];
        const struct expr *previous_key = key;
        for (size_t side = 0; key == NULL && ebb_expr_is(condition, OP_EQUAL) && side < 2; side++) {
            struct expr **args = condition->args.items;
            key = are_same_column(args[side], outer, args[1 - side], table) ? args[side] : NULL;
        }
        if (key == previous_key) {
            EBB_PUSH(arena, *other_conditions, condition);
        }
    }
    return key;
}

static struct expr *negate_condition(struct ebb_arena *arena, struct expr *condition) {
    struct expr **args = condition->args.items;
    if (ebb_is_comparison(condition->op)) {
        return ebb_expr_binary(arena, ebb_negate_comparison(condition->op), args[0], args[1]);
    }
    return ebb_expr_is(condition, OP_NOT) ? args[0] : ebb_expr_not(arena, condition);
}

static const struct expr *find_negated_subquery_test(const struct select *block) {
    if (block->where.count != 1 || !ebb_expr_is(block->where.items[0], OP_NOT)) {
        return NULL;
    }
    const struct expr *test = block->where.items[0]->args.items[0];
    const bool matches = ebb_expr_is(test, OP_IN) || strcmp(test->form, "EXISTS $") == 0;
    return matches && test->args.items[test->args.count - 1]->kind == EXPR_SUBQUERY ? test : NULL;
}

void ebb_rewrite_for_all(struct planner *planner, struct select *block) {
    struct ebb_arena *arena = planner->arena;
    const struct source *table = get_single_table(block);
    const struct expr *test = find_negated_subquery_test(block);
    if (table == NULL || test == NULL || !block->distinct || block->grouped ||
        ebb_select_has_window(block) || planner->query.order_matters) {
        return;
    }
    struct exprs other_conditions = {};
    struct expr *key = find_correlation_key(arena, test, table, &other_conditions);
    if (key == NULL || other_conditions.count == 0 ||
        ebb_find_uncovered_columns(arena, ebb_select_get_results(arena, block), block->from,
                                   EXPRS(key))
                .count > 0) {
        return;
    }
    const struct source *inner = get_single_table(test->args.items[test->args.count - 1]->select);
    struct expr *violation = ebb_expr_connective(arena, OP_AND, other_conditions);
    if (!is_never_null(violation, inner)) {
        return;
    }
    const struct select identity = {.outputs = ebb_make_column_references(arena, table)};
    struct expr *condition =
        ebb_inline_outputs(arena, inner, &identity, negate_condition(arena, violation));
    block->where.count = 0;
    block->grouped = true;
    EBB_PUSH(arena, block->keys, ebb_expr_clone(arena, key));
    EBB_PUSH(arena, block->having, ebb_expr_call(arena, "every", EXPRS(condition)));
    ebb_fragment_record_use(planner, block, ebb_make_law_use(LAW_FOR_ALL));
}
