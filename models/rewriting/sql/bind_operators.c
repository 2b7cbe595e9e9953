/* Type checking: overloads of comparisons, arithmetic and functions for the types that SQLite
 * lacks. */
#include "sql/binder.h"

#include "sql/scalar_functions.h"
#include "sql/statistics.h"

#include <ebbsim/text.h>

#include <string.h>
#include <strings.h>

static struct expr *make_integer(struct ebb_arena *arena, int64_t integer) {
    return ebb_expr_literal(arena, ebb_integer_value(integer));
}

static bool is_zero(const struct expr *expr) {
    return expr->value.type == TYPE_INTEGER && expr->value.integer == 0;
}

static bool is_date_or_timestamp(const struct expr *expr) {
    return expr->logical == LOGICAL_DATE || expr->logical == LOGICAL_TIMESTAMP;
}

static struct expr *make_folded(struct ebb_arena *arena, enum op op, struct expr *left,
                                struct expr *right) {
    struct expr *result = ebb_expr_binary(arena, op, left, right);
    ebb_expr_fold(result);
    return result;
}

static struct expr *make_real(struct ebb_arena *arena, struct expr *number) {
    return ebb_type_is_number(number->value.type)
               ? ebb_expr_literal(arena, ebb_real_value(ebb_value_to_double(number->value)))
               : ebb_expr_cast(arena, number, "REAL", TYPE_REAL);
}

static struct expr *get_months(struct ebb_arena *arena, const struct expr *interval) {
    return interval->logical == LOGICAL_MONTH_INTERVAL ? interval->args.items[0]
                                                       : make_integer(arena, 0);
}

static struct expr *get_microseconds(struct expr *interval) {
    return interval->logical == LOGICAL_MONTH_INTERVAL ? interval->args.items[1] : interval;
}

/* Comparisons */

/* Expands the literals '2021' and '2021-03' to the first day of that period. */
static struct expr *complete_date_prefix(struct ebb_arena *arena, struct expr *literal) {
    if (literal->logical != LOGICAL_NONE || literal->value.type != TYPE_TEXT) {
        return literal;
    }
    const char *text = literal->value.bytes;
    const char *suffix = literal->value.size == strlen("YYYY")      ? "-01-01"
                         : literal->value.size == strlen("YYYY-MM") ? "-01"
                                                                    : "";
    return ebb_expr_literal(arena, ebb_text_value(ebb_format(arena, "%s%s", text, suffix)));
}

static struct expr *convert_for_comparison(struct binder *binder, struct expr *operand,
                                           enum logical_type common) {
    struct ebb_arena *arena = binder->arena;
    operand = ebb_convert_type(binder, operand, common);
    if (operand->logical != LOGICAL_MONTH_INTERVAL) {
        return operand;
    }
    return make_folded(arena, OP_PLUS, get_microseconds(operand),
                       make_folded(arena, OP_TIMES, get_months(arena, operand),
                                   make_integer(arena, MICROSECONDS_PER_MONTH)));
}

/* The text of a date sorts before every later time of that day. A timestamp literal therefore only
 * needs its midnight removed, and a tier without functions can evaluate the comparison. */
static bool adapt_timestamp_literal(struct ebb_arena *arena, const struct expr *date,
                                    struct expr *literal) {
    if (date->logical != LOGICAL_DATE || literal->logical != LOGICAL_TIMESTAMP ||
        literal->value.type != TYPE_TEXT) {
        return false;
    }
    if (strcmp(literal->value.bytes + DATE_LENGTH, " 00:00:00") == 0) {
        literal->value =
            ebb_text_value(ebb_format(arena, "%.*s", (int)DATE_LENGTH, literal->value.bytes));
    }
    return true;
}

void ebb_make_comparable(struct binder *binder, struct exprs operands) {
    struct ebb_arena *arena = binder->arena;
    const struct expr *first = operands.items[0];
    if (ebb_expr_calls(first, "") && first->logical == LOGICAL_NONE) {
        for (size_t field = 0; field < first->args.count; field++) {
            struct exprs fields = {};
            EBB_PUSH(arena, fields, first->args.items[field]);
            for (size_t i = 1; i < operands.count; i++) {
                const struct expr *row = operands.items[i];
                if (ebb_expr_calls(row, "") && field < row->args.count) {
                    EBB_PUSH(arena, fields, row->args.items[field]);
                }
            }
            ebb_make_comparable(binder, fields);
        }
        return;
    }
    if (operands.count == 2 &&
        (adapt_timestamp_literal(arena, first, operands.items[1]) ||
         adapt_timestamp_literal(arena, operands.items[1], operands.items[0]))) {
        return;
    }
    const enum logical_type common = ebb_get_common_type(binder, operands);
    for (size_t i = 0; common != LOGICAL_NONE && i < operands.count; i++) {
        struct expr *operand = operands.items[i];
        *operand =
            *convert_for_comparison(binder, ebb_copy(arena, operand, sizeof *operand), common);
    }
}

/* Arithmetic */

static struct expr *scale_interval(struct binder *binder, enum op op, struct expr *interval,
                                   struct expr *factor) {
    struct ebb_arena *arena = binder->arena;
    struct expr *months = get_months(arena, interval);
    struct expr *microseconds = get_microseconds(interval);
    if (op == OP_DIVIDE) {
        ebb_reject_month_interval(binder, interval);
        factor = make_real(arena, factor);
    }
    if (is_zero(months)) {
        microseconds = make_folded(arena, op, microseconds, factor);
    } else {
        if (!is_zero(microseconds) && ebb_expr_has(factor, EXPR_SUBQUERY)) {
            return ebb_bind_fail(binder, NULL,
                                 "multiply the months and the days by the subquery separately");
        }
        months = make_folded(arena, op, months, factor);
        microseconds = is_zero(microseconds)
                           ? microseconds
                           : make_folded(arena, op, microseconds, ebb_expr_clone(arena, factor));
    }
    return ebb_make_month_interval(arena, months, microseconds);
}

struct expr *ebb_negate_interval(struct binder *binder, struct expr *interval) {
    return scale_interval(binder, OP_TIMES, interval, make_integer(binder->arena, -1));
}

static struct expr *add_interval(struct binder *binder, enum op op, struct expr *left,
                                 struct expr *interval) {
    struct ebb_arena *arena = binder->arena;
    if (ebb_is_interval(left->logical)) {
        return ebb_make_month_interval(
            arena, make_folded(arena, op, get_months(arena, left), get_months(arena, interval)),
            make_folded(arena, op, get_microseconds(left), get_microseconds(interval)));
    }
    interval = op == OP_MINUS ? ebb_negate_interval(binder, interval) : interval;
    left = is_date_or_timestamp(left) ? left : ebb_convert_type(binder, left, LOGICAL_TIMESTAMP);
    return ebb_bind_scalar_call(
        binder, "add_interval", LOGICAL_TIMESTAMP,
        EXPRS(left, get_months(arena, interval), get_microseconds(interval)));
}

static struct expr *subtract_timestamps(struct binder *binder, struct expr *left,
                                        struct expr *right) {
    return ebb_unify_types(binder, EXPRS(left, right)) == LOGICAL_DATE
               ? ebb_bind_scalar_call(binder, "subtract_dates", LOGICAL_NONE, EXPRS(left, right))
               : ebb_bind_scalar_call(binder, "subtract_timestamps", LOGICAL_DIFFERENCE,
                                      EXPRS(left, right));
}

static bool is_untyped_text(const struct expr *expr) {
    return expr->logical == LOGICAL_NONE && ebb_expr_get_type(expr) == TYPE_TEXT;
}

static bool may_be_number(const struct expr *expr) {
    return !ebb_is_temporal(expr->logical) && !is_untyped_text(expr);
}

/* Returns NULL if `op` has no overload for the operands in this order. */
static struct expr *find_temporal_overload(struct binder *binder, enum op op, struct expr *left,
                                           struct expr *right) {
    if (op == OP_TIMES || op == OP_DIVIDE) {
        return ebb_is_interval(left->logical) && may_be_number(right)
                   ? scale_interval(binder, op, left, right)
                   : NULL;
    }
    if (op == OP_MINUS && (is_date_or_timestamp(left) || is_untyped_text(left)) &&
        (is_date_or_timestamp(right) || is_untyped_text(right))) {
        return subtract_timestamps(binder, left, right);
    }
    if ((is_date_or_timestamp(left) || ebb_is_interval(left->logical)) &&
        (ebb_is_interval(right->logical) || is_untyped_text(right))) {
        return add_interval(binder, op, left, ebb_convert_type(binder, right, LOGICAL_INTERVAL));
    }
    if (is_untyped_text(left) && ebb_is_interval(right->logical)) {
        return add_interval(binder, op, left, right);
    }
    if (left->logical == LOGICAL_DATE && may_be_number(right)) {
        struct ebb_arena *arena = binder->arena;
        right = op == OP_MINUS ? make_folded(arena, op, make_integer(arena, 0), right) : right;
        return ebb_bind_scalar_call(binder, "add_days", LOGICAL_DATE, EXPRS(left, right));
    }
    return NULL;
}

struct expr *ebb_reject_operands(struct binder *binder, const char *symbol, const struct expr *left,
                                 const struct expr *right) {
    return ebb_bind_fail(binder, NULL, "there is no operator %s for %s and %s", symbol,
                         ebb_describe_type(left), ebb_describe_type(right));
}

struct expr *ebb_bind_binary(struct binder *binder, enum op op, struct expr *left,
                             struct expr *right) {
    struct ebb_arena *arena = binder->arena;
    if (ebb_is_comparison(op)) {
        if (is_date_or_timestamp(left) && (op == OP_LESS || op == OP_GREATER_EQUAL)) {
            right = complete_date_prefix(arena, right);
        }
        ebb_make_comparable(binder, EXPRS(left, right));
        return ebb_expr_binary(arena, op, left, right);
    }
    if (ebb_is_temporal(left->logical) || ebb_is_temporal(right->logical)) {
        struct expr *result = find_temporal_overload(binder, op, left, right);
        if (result == NULL && (op == OP_PLUS || op == OP_TIMES)) {
            struct expr *const swapped[] = {right, left};
            result = find_temporal_overload(binder, op, swapped[0], swapped[1]);
        }
        return result != NULL ? result
                              : ebb_reject_operands(binder, ebb_capability_names[op], left, right);
    }
    const enum logical_type logical = EBB_MAX(left->logical, right->logical);
    struct expr *result = ebb_expr_binary(
        arena, op, op == OP_DIVIDE && logical == LOGICAL_NUMERIC ? make_real(arena, left) : left,
        right);
    result->logical = logical;
    return result;
}

/* Functions */

/* Evaluates `function` on a sample, so that an unknown field is refused before the run. */
static struct expr *bind_field_call(struct binder *binder, const char *function,
                                    enum logical_type logical, struct expr *field,
                                    struct expr *operand) {
    struct expr *sample = ebb_expr_literal(binder->arena, ebb_text_value("2001-01-01"));
    ebb_bind_scalar_call(binder, function, logical, EXPRS(field, sample));
    return ebb_bind_scalar_call(binder, function, logical, EXPRS(field, operand));
}

static struct expr *bind_extract(struct binder *binder, struct expr *field, struct expr *operand) {
    ebb_reject_month_interval(binder, operand);
    /* PostgreSQL keeps the days and hours of other intervals apart: 36 hours has no days. */
    if (operand->logical == LOGICAL_INTERVAL &&
        (field->value.type != TYPE_TEXT || strcasecmp(field->value.bytes, "epoch") != 0)) {
        return ebb_bind_fail(binder, NULL,
                             "only epoch can be extracted from an interval that is not the "
                             "difference of two timestamps");
    }
    if (ebb_is_interval(operand->logical) || operand->logical == LOGICAL_TIME) {
        return bind_field_call(binder, "duration_part", LOGICAL_NUMERIC, field, operand);
    }
    operand = is_date_or_timestamp(operand) ? operand
                                            : ebb_convert_type(binder, operand, LOGICAL_TIMESTAMP);
    return bind_field_call(binder, "date_part", LOGICAL_NUMERIC, field, operand);
}

static struct expr *bind_truncation(struct binder *binder, struct expr *field,
                                    struct expr *operand) {
    const bool is_date = operand->logical == LOGICAL_DATE;
    struct expr *result =
        bind_field_call(binder, "date_trunc", LOGICAL_TIMESTAMP, field,
                        is_date ? operand : ebb_convert_type(binder, operand, LOGICAL_TIMESTAMP));
    return is_date ? ebb_convert_type(binder, result, LOGICAL_DATE) : result;
}

static void check_arguments(struct binder *binder, const char *name, struct exprs args) {
    const bool needs_numbers = ebb_find_statistic(name) != NULL ||
                               ebb_is_listed(binder,
                                             " sum total avg abs round sign floor ceil ceiling "
                                             "trunc sqrt pow power mod ln log exp ",
                                             name);
    for (size_t i = 0; i < args.count; i++) {
        const struct expr *arg = args.items[i];
        if (ebb_is_interval(arg->logical) || (needs_numbers && ebb_is_temporal(arg->logical))) {
            ebb_bind_fail(binder, NULL, "%s() does not take %s; use extract", name,
                          ebb_describe_type(arg));
        }
    }
}

static enum logical_type infer_result_type(struct binder *binder, const char *name,
                                           struct exprs args) {
    if (args.count == 0 || strcmp(name, "count") == 0) {
        return LOGICAL_NONE;
    }
    struct expr *first = args.items[0];
    if (ebb_is_listed(binder, " min max least greatest coalesce ifnull nullif ", name)) {
        return ebb_unify_types(binder, args);
    }
    if (ebb_is_listed(binder, " lag lead first_value last_value nth_value ", name)) {
        return ebb_unify_types(binder,
                               args.count == 3 ? EXPRS(first, args.items[2]) : EXPRS(first));
    }
    if (strcmp(name, "iif") == 0 && args.count == 3) {
        return ebb_unify_types(binder, EXPRS(args.items[1], args.items[2]));
    }
    if (ebb_is_listed(binder, " sum avg ", name) && ebb_is_interval(first->logical)) {
        ebb_reject_month_interval(binder, first);
        return LOGICAL_INTERVAL;
    }
    check_arguments(binder, name, args);
    return strcmp(name, "date") == 0                                           ? LOGICAL_DATE
           : strcmp(name, "datetime") == 0                                     ? LOGICAL_TIMESTAMP
           : strcmp(name, "time") == 0                                         ? LOGICAL_TIME
           : ebb_is_listed(binder, " sum abs floor ceil ceiling trunc ", name) ? first->logical
                                                                               : LOGICAL_NONE;
}

struct expr *ebb_bind_function(struct binder *binder, const char *name, struct exprs args) {
    const bool is_extract = ebb_is_listed(binder, " extract date_part ", name);
    if (is_extract || strcmp(name, "date_trunc") == 0) {
        return args.count != 2 ? ebb_bind_fail(binder, NULL, "%s takes a field and a value", name)
               : is_extract    ? bind_extract(binder, args.items[0], args.items[1])
                               : bind_truncation(binder, args.items[0], args.items[1]);
    }
    if (ebb_find_scalar_function(name) != NULL) {
        return ebb_bind_fail(binder, NULL, "there is no function %s", name);
    }
    struct expr *call = ebb_expr_call(binder->arena, name, args);
    call->logical = infer_result_type(binder, name, args);
    return call;
}
