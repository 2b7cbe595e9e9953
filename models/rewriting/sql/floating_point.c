/* Infers whether PostgreSQL would type an expression as floating point. SQLite represents those
 * values and `numeric` ones as doubles, but a cast to an integer rounds them differently. */
#include "sql/statistics.h"
#include "sql/tree.h"

#include <string.h>

bool ebb_output_is_floating_point(const struct select *select, size_t index) {
    if (select->compound != COMPOUND_NONE) {
        return ebb_output_is_floating_point(select->left, index) ||
               ebb_output_is_floating_point(select->right, index);
    }
    return index < select->outputs.count &&
           ebb_expr_is_floating_point(select->outputs.items[index]);
}

/* These functions return a float8 for integers, and a numeric if an argument is one. */
static bool converts_integers_to_float(const struct expr *call) {
    static const char *const names[] = {"pow",   "power", "sqrt", "exp",     "ln",    "log",
                                        "round", "floor", "ceil", "ceiling", "trunc", "sign"};
    bool is_listed = false;
    for (size_t i = 0; i < EBB_COUNT(names); i++) {
        is_listed |= ebb_expr_calls(call, names[i]);
    }
    for (size_t i = 0; is_listed && i < call->args.count; i++) {
        if (ebb_expr_get_type(call->args.items[i]) != TYPE_INTEGER) {
            return false;
        }
    }
    return is_listed;
}

bool ebb_expr_is_floating_point(const struct expr *expr) {
    if (expr->kind == EXPR_COLUMN) {
        const struct attribute *column = expr->column;
        return column->source->kind == SOURCE_TABLE ? column->type == TYPE_REAL
                                                    : column->is_floating_point;
    }
    if (expr->kind == EXPR_SUBQUERY) {
        return ebb_output_is_floating_point(expr->select, 0);
    }
    if (expr->precedence >= PRECEDENCE_COMPARISON || ebb_expr_get_type(expr) == TYPE_INTEGER) {
        return false;
    }
    if (strncmp(expr->form, "CAST(", strlen("CAST(")) == 0) {
        return expr->cast == TYPE_REAL;
    }
    const struct statistic *statistic = expr->name != NULL ? ebb_find_statistic(expr->name) : NULL;
    if ((statistic != NULL && statistic->arguments == 2) || converts_integers_to_float(expr)) {
        return true;
    }
    const size_t count = expr->kind == EXPR_WINDOW ? expr->first_partition : expr->args.count;
    for (size_t i = 0; i < count; i++) {
        const struct expr *arg = expr->args.items[i];
        /* Skips the cast to REAL that the binder adds to the dividend of a numeric division. */
        if (i == 0 && ebb_expr_is(expr, OP_DIVIDE) && expr->logical == LOGICAL_NUMERIC &&
            arg->kind == EXPR_SCALAR && arg->cast == TYPE_REAL) {
            arg = arg->args.items[0];
        }
        if (ebb_expr_is_floating_point(arg)) {
            return true;
        }
    }
    return false;
}
