/* Constant folding, so that a tier needs no `*` to evaluate `x > 60 * 1000`. Operations that
 * overflow or divide by zero are not folded. */
#include "sql/numbers.h"
#include "sql/tree.h"

#include <math.h>
#include <stdckdint.h>

[[nodiscard]] static bool fold_integers(enum op op, int64_t a, int64_t b, int64_t *result) {
    switch (op) {
    case OP_PLUS:
        return !ckd_add(result, a, b);
    case OP_MINUS:
        return !ckd_sub(result, a, b);
    case OP_TIMES:
        return !ckd_mul(result, a, b);
    default:
        if (b == 0 || a == INT64_MIN) {
            return false;
        }
        *result = a / b;
        return true;
    }
}

static struct value fold_arithmetic(enum op op, struct value a, struct value b) {
    if (a.type == TYPE_INTEGER && b.type == TYPE_INTEGER) {
        int64_t result = 0;
        return fold_integers(op, a.integer, b.integer, &result) ? ebb_integer_value(result)
                                                                : (struct value){};
    }
    double result = 0;
    if (!ebb_compute_decimal(op, a, b, &result)) {
        const double x = ebb_value_to_double(a);
        const double y = ebb_value_to_double(b);
        result = (const double[]){x + y, x - y, x * y, y != 0 ? x / y : NAN}[op - OP_PLUS];
    }
    return isfinite(result) ? ebb_real_value(result) : (struct value){};
}

/* Moves `bound` outward by a relative margin of 1e-9, about 1e6 times the rounding error. */
static double widen_bound(double bound, bool upwards) {
    const double margin = (bound != 0 ? fabs(bound) : 1) * 1e-9;
    return upwards ? bound + margin : bound - margin;
}

/* Returns the SQL NULL value if `expr` cannot be folded. */
static struct value evaluate_constant(const struct expr *expr) {
    const struct value a = expr->args.items[0]->value;
    if (expr->args.count == 1) {
        if (ebb_expr_calls(expr, "above") || ebb_expr_calls(expr, "below")) {
            const double bound = widen_bound(ebb_value_to_double(a), ebb_expr_calls(expr, "above"));
            return isfinite(bound) ? ebb_real_value(bound) : (struct value){};
        }
        return expr->op == OP_MINUS ? fold_arithmetic(OP_MINUS, ebb_integer_value(0), a)
                                    : (struct value){};
    }
    const struct value b = expr->args.items[1]->value;
    if (ebb_is_comparison(expr->op)) {
        return ebb_integer_value(ebb_comparison_holds(expr->op, ebb_value_compare(a, b)));
    }
    return expr->op >= OP_PLUS && expr->op <= OP_DIVIDE ? fold_arithmetic(expr->op, a, b)
                                                        : (struct value){};
}

void ebb_expr_fold(struct expr *expr) {
    bool numbers = expr->kind == EXPR_SCALAR && expr->args.count > 0;
    for (size_t i = 0; i < expr->args.count; i++) {
        ebb_expr_fold(expr->args.items[i]);
        numbers = numbers && ebb_type_is_number(expr->args.items[i]->value.type);
    }
    const struct value value = numbers ? evaluate_constant(expr) : (struct value){};
    if (value.type != TYPE_NONE) {
        *expr = (struct expr){.kind = EXPR_LITERAL,
                              .op = OP_OTHER,
                              .form = "",
                              .logical = expr->logical,
                              .value = value};
    }
}
