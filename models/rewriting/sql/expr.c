#include "sql/tree.h"

#include <ebbsim/text.h>

#include <string.h>

static struct expr *create_expr(struct ebb_arena *arena, enum expr_kind kind) {
    struct expr *expr = EBB_NEW(arena, struct expr, 1);
    expr->kind = kind;
    expr->op = OP_OTHER;
    expr->form = "";
    return expr;
}

struct expr *ebb_expr_literal(struct ebb_arena *arena, struct value value) {
    struct expr *expr = create_expr(arena, EXPR_LITERAL);
    expr->value = value;
    return expr;
}

struct expr *ebb_expr_column(struct ebb_arena *arena, struct attribute *column) {
    struct expr *expr = create_expr(arena, EXPR_COLUMN);
    expr->column = column;
    expr->logical = column->logical;
    return expr;
}

struct expr *ebb_expr_subquery(struct ebb_arena *arena, struct select *select) {
    struct expr *expr = create_expr(arena, EXPR_SUBQUERY);
    expr->select = select;
    return expr;
}

struct expr *ebb_expr_from_template(struct ebb_arena *arena, enum op op, enum precedence precedence,
                                    const char *form, struct exprs args) {
    struct expr *expr = create_expr(arena, EXPR_SCALAR);
    expr->op = op;
    expr->required_operators = UINT32_C(1) << op;
    expr->precedence = precedence;
    expr->form = form;
    ebb_exprs_extend(arena, &expr->args, args);
    return expr;
}

struct expr *ebb_expr_binary(struct ebb_arena *arena, enum op op, struct expr *a, struct expr *b) {
    static const char *const forms[] = {
        [OP_EQUAL] = "$ = $",       [OP_NOT_EQUAL] = "$ <> $", [OP_LESS] = "$ < $",
        [OP_LESS_EQUAL] = "$ <= $", [OP_GREATER] = "$ > $",    [OP_GREATER_EQUAL] = "$ >= $",
        [OP_PLUS] = "$ + $",        [OP_MINUS] = "$ - $",      [OP_TIMES] = "$ * $",
        [OP_DIVIDE] = "$ / $",      [OP_LIKE] = "$ LIKE $",    [OP_IN] = "$ IN $"};
    const bool arithmetic = op >= OP_PLUS && op <= OP_DIVIDE;
    return ebb_expr_from_template(arena, op,
                                  arithmetic ? PRECEDENCE_ARITHMETIC : PRECEDENCE_COMPARISON,
                                  forms[op], EXPRS(a, b));
}

struct expr *ebb_expr_not(struct ebb_arena *arena, struct expr *operand) {
    return ebb_expr_from_template(arena, OP_NOT, PRECEDENCE_NOT, "NOT $", EXPRS(operand));
}

struct expr *ebb_expr_null_test(struct ebb_arena *arena, struct expr *operand) {
    return ebb_expr_from_template(arena, OP_NULL, PRECEDENCE_COMPARISON, "$ IS NULL",
                                  EXPRS(operand));
}

struct expr *ebb_expr_cast(struct ebb_arena *arena, struct expr *operand, const char *type_name,
                           enum type type) {
    struct expr *cast =
        ebb_expr_from_template(arena, OP_OTHER, PRECEDENCE_ATOM,
                               ebb_format(arena, "CAST($ AS %s)", type_name), EXPRS(operand));
    cast->cast = type;
    return cast;
}

static const char *format_placeholders(struct ebb_arena *arena, size_t count,
                                       const char *separator) {
    char *text = ebb_allocate(arena, count + 1, strlen(separator) + 1);
    char *next = text;
    for (size_t i = 0; i < count; i++) {
        next = stpcpy(i > 0 ? stpcpy(next, separator) : next, "$");
    }
    return text;
}

struct expr *ebb_expr_connective(struct ebb_arena *arena, enum op op, struct exprs operands) {
    if (operands.count == 1) {
        return operands.items[0];
    }
    return ebb_expr_from_template(
        arena, op, op == OP_AND ? PRECEDENCE_AND : PRECEDENCE_OR,
        format_placeholders(arena, operands.count, op == OP_AND ? " AND " : " OR "), operands);
}

struct expr *ebb_expr_call(struct ebb_arena *arena, const char *name, struct exprs args) {
    const bool star = args.count == 0 && strcmp(name, "count") == 0;
    const char *form = ebb_format(arena, "%s(%s)", name,
                                  star ? "*" : format_placeholders(arena, args.count, ", "));
    struct expr *expr = ebb_expr_from_template(arena, OP_OTHER, PRECEDENCE_ATOM, form, args);
    const uint32_t required_operators = ebb_get_aggregate_operators(name, args.count);
    expr->name = name;
    if (required_operators != 0) {
        expr->kind = EXPR_AGGREGATE;
        expr->required_operators = required_operators;
    }
    return expr;
}

struct expr *ebb_expr_row(struct ebb_arena *arena, struct exprs items) {
    struct expr *row = ebb_expr_call(arena, "", items);
    row->required_operators = 0;
    return row;
}

struct expr *ebb_expr_clone(struct ebb_arena *arena, const struct expr *expr) {
    struct expr *clone = ebb_copy(arena, expr, sizeof *expr);
    clone->args = (struct exprs){};
    clone->pushed_filter_hashes.capacity = clone->pushed_filter_hashes.count;
    for (size_t i = 0; i < expr->args.count; i++) {
        EBB_PUSH(arena, clone->args, ebb_expr_clone(arena, expr->args.items[i]));
    }
    return clone;
}

bool ebb_expr_equal(const struct expr *a, const struct expr *b) {
    if (a->kind != b->kind || a->column != b->column || a->select != b->select ||
        a->args.count != b->args.count || a->value.type != b->value.type ||
        ebb_value_compare(a->value, b->value) != 0 || strcmp(a->form, b->form) != 0) {
        return false;
    }
    for (size_t i = 0; i < a->args.count; i++) {
        if (!ebb_expr_equal(a->args.items[i], b->args.items[i])) {
            return false;
        }
    }
    return true;
}

size_t ebb_exprs_find(struct exprs list, const struct expr *expr) {
    size_t i = 0;
    while (i < list.count && !ebb_expr_equal(list.items[i], expr)) {
        i++;
    }
    return i;
}

void ebb_exprs_extend(struct ebb_arena *arena, struct exprs *list, struct exprs more) {
    for (size_t i = 0; i < more.count; i++) {
        EBB_PUSH(arena, *list, more.items[i]);
    }
}

void ebb_add_conjuncts(struct ebb_arena *arena, struct exprs *conjuncts, struct expr *condition) {
    if (!ebb_expr_is(condition, OP_AND)) {
        EBB_PUSH(arena, *conjuncts, condition);
        return;
    }
    for (size_t i = 0; i < condition->args.count; i++) {
        ebb_add_conjuncts(arena, conjuncts, condition->args.items[i]);
    }
}

bool ebb_expr_is(const struct expr *expr, enum op op) {
    return expr->kind == EXPR_SCALAR && expr->op == op;
}

bool ebb_expr_calls(const struct expr *expr, const char *name) {
    return expr->name != NULL && strcmp(expr->name, name) == 0;
}

bool ebb_expr_has(const struct expr *expr, enum expr_kind kind) {
    bool found = expr->kind == kind;
    for (size_t i = 0; i < expr->args.count && !found; i++) {
        found = ebb_expr_has(expr->args.items[i], kind);
    }
    return found;
}

bool ebb_expr_is_constant(const struct expr *expr) {
    bool constant = expr->kind == EXPR_LITERAL || expr->kind == EXPR_SCALAR;
    for (size_t i = 0; i < expr->args.count && constant; i++) {
        constant = ebb_expr_is_constant(expr->args.items[i]);
    }
    return constant;
}

uint32_t ebb_expr_get_operators(const struct expr *expr) {
    uint32_t required_operators = expr->required_operators;
    for (size_t i = 0; i < expr->args.count; i++) {
        required_operators |= ebb_expr_get_operators(expr->args.items[i]);
    }
    return required_operators;
}

static enum type get_arithmetic_type(const struct expr *expr) {
    for (size_t i = 0; i < expr->args.count; i++) {
        if (ebb_expr_get_type(expr->args.items[i]) != TYPE_INTEGER) {
            return TYPE_REAL;
        }
    }
    return TYPE_INTEGER;
}

static enum type get_aggregate_type(const struct expr *expr) {
    if (ebb_expr_calls(expr, "count") || ebb_expr_calls(expr, "every")) {
        return TYPE_INTEGER;
    }
    if (expr->args.count != 1) {
        return TYPE_NONE;
    }
    if (ebb_expr_calls(expr, "min") || ebb_expr_calls(expr, "max")) {
        return ebb_expr_get_type(expr->args.items[0]);
    }
    if (ebb_expr_calls(expr, "sum")) {
        return get_arithmetic_type(expr);
    }
    return ebb_expr_calls(expr, "avg") || ebb_expr_calls(expr, "total") ? TYPE_REAL : TYPE_NONE;
}

enum type ebb_expr_get_type(const struct expr *expr) {
    switch (expr->kind) {
    case EXPR_LITERAL:
        return expr->value.type;
    case EXPR_COLUMN:
        return expr->column->type;
    case EXPR_AGGREGATE:
        return get_aggregate_type(expr);
    default:
        return expr->op >= OP_PLUS && expr->op <= OP_DIVIDE ? get_arithmetic_type(expr)
                                                            : expr->cast;
    }
}

enum type ebb_expr_get_affinity(const struct expr *expr) {
    return expr->kind == EXPR_COLUMN ? expr->column->affinity : expr->cast;
}
