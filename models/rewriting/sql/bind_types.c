/* Type checking: casts and implicit conversions for the types that SQLite lacks. */
#include "sql/binder.h"

#include "sql/scalar_functions.h"

#include <ebbsim/text.h>

#include <string.h>

const char *ebb_describe_type(const struct expr *expr) {
    static const char *const names[] = {[LOGICAL_NUMERIC] = "a number",
                                        [LOGICAL_DATE] = "a date",
                                        [LOGICAL_TIMESTAMP] = "a timestamp",
                                        [LOGICAL_TIME] = "a time",
                                        [LOGICAL_DIFFERENCE] = "an interval",
                                        [LOGICAL_INTERVAL] = "an interval",
                                        [LOGICAL_MONTH_INTERVAL] = "an interval with months"};
    const enum type type = ebb_expr_get_type(expr);
    return expr->logical != LOGICAL_NONE ? names[expr->logical]
           : ebb_type_is_number(type)    ? "a number"
           : type == TYPE_TEXT           ? "text"
                                         : "a value of unknown type";
}

struct expr *ebb_bind_scalar_call(struct binder *binder, const char *name,
                                  enum logical_type logical, struct exprs args) {
    struct expr *expr = ebb_expr_call(binder->arena, name, args);
    struct scalar_call call = {};
    bool is_constant = true;
    for (size_t i = 0; i < args.count; i++) {
        call.args[i] = args.items[i]->value;
        is_constant = is_constant && call.args[i].type != TYPE_NONE;
    }
    if (is_constant) {
        struct ebb_error error;
        if (!ebb_find_scalar_function(name)->evaluate(&call, &error)) {
            return ebb_bind_fail(binder, NULL, "%s", error.message);
        }
        expr = ebb_expr_literal(
            binder->arena, call.result.type == TYPE_TEXT
                               ? ebb_text_value(ebb_sql_format_value(binder->arena, call.result))
                               : call.result);
    } else if (ebb_is_temporal(logical) && !ebb_is_interval(logical)) {
        expr->cast = TYPE_TEXT;
    }
    expr->logical = logical;
    return expr;
}

struct expr *ebb_make_month_interval(struct ebb_arena *arena, struct expr *months,
                                     struct expr *microseconds) {
    const bool has_months = months->value.type != TYPE_INTEGER || months->value.integer != 0;
    struct expr *interval =
        has_months ? ebb_expr_row(arena, EXPRS(months, microseconds)) : microseconds;
    interval->logical = has_months ? LOGICAL_MONTH_INTERVAL : LOGICAL_INTERVAL;
    return interval;
}

static struct expr *bind_interval_literal(struct binder *binder, const char *text) {
    struct ebb_arena *arena = binder->arena;
    struct interval interval;
    if (!ebb_parse_interval(text, &interval)) {
        return ebb_bind_fail(
            binder, NULL, "expected an interval such as '3 months' or '1 day 12:00', not '%.60s'",
            text);
    }
    return ebb_make_month_interval(
        arena, ebb_expr_literal(arena, ebb_integer_value(interval.months)),
        ebb_expr_literal(arena, ebb_integer_value(interval.microseconds)));
}

static struct expr *bind_numeric_literal(struct binder *binder, struct expr *literal) {
    if (literal->value.type == TYPE_TEXT) {
        literal = ebb_bind_number(binder, literal->value.bytes);
    }
    literal->logical = LOGICAL_NUMERIC;
    return literal;
}

/* Converts to a temporal type. `function` is the date function that does so at run time. */
static struct expr *cast_to_temporal(struct binder *binder, struct expr *operand,
                                     enum logical_type target, const char *function) {
    const enum logical_type from = operand->logical;
    if (from == target || (ebb_is_interval(from) && ebb_is_interval(target))) {
        return operand;
    }
    if (operand->kind == EXPR_LITERAL && operand->value.type == TYPE_NONE) {
        operand->logical = target;
        return operand;
    }
    if (from == LOGICAL_NONE && operand->value.type == TYPE_TEXT && ebb_is_interval(target)) {
        return bind_interval_literal(binder, operand->value.bytes);
    }
    if ((from == LOGICAL_NONE && !ebb_type_is_number(ebb_expr_get_type(operand))) ||
        (from == LOGICAL_TIMESTAMP && !ebb_is_interval(target)) ||
        (from == LOGICAL_DATE && target == LOGICAL_TIMESTAMP)) {
        return ebb_bind_scalar_call(binder, function, target, EXPRS(operand));
    }
    return ebb_bind_fail(binder, NULL, "expected %s, not %s",
                         ebb_describe_type(&(struct expr){.logical = target}),
                         ebb_describe_type(operand));
}

struct expr *ebb_convert_type(struct binder *binder, struct expr *operand,
                              enum logical_type target) {
    static const char *const functions[] = {[LOGICAL_DATE] = "cast_date",
                                            [LOGICAL_TIMESTAMP] = "cast_timestamptz",
                                            [LOGICAL_TIME] = "cast_time"};
    if (!ebb_is_temporal(target)) {
        return target == LOGICAL_NUMERIC && operand->value.type == TYPE_TEXT
                   ? bind_numeric_literal(binder, operand)
                   : operand;
    }
    return ebb_is_interval(target)
               ? cast_to_temporal(binder, operand, LOGICAL_INTERVAL, "cast_interval")
               : cast_to_temporal(binder, operand, target, functions[target]);
}

enum logical_type ebb_get_common_type(struct binder *binder, struct exprs operands) {
    enum logical_type common = LOGICAL_NONE;
    bool has_computed_text = false;
    bool has_text_literal = false;
    for (size_t i = 0; i < operands.count; i++) {
        const struct expr *operand = operands.items[i];
        const bool is_untyped = operand->logical == LOGICAL_NONE;
        has_computed_text |= is_untyped && operand->kind != EXPR_LITERAL;
        has_text_literal |= is_untyped && operand->value.type == TYPE_TEXT;
        if (ebb_is_temporal(common) && ebb_is_temporal(operand->logical) &&
            (common == LOGICAL_TIME) != (operand->logical == LOGICAL_TIME)) {
            ebb_bind_fail(binder, NULL, "a time can be combined only with another time");
        }
        common = EBB_MAX(common, operand->logical);
    }
    if (common == LOGICAL_DIFFERENCE && (has_computed_text || has_text_literal)) {
        return LOGICAL_INTERVAL;
    }
    return common == LOGICAL_DATE && has_computed_text ? LOGICAL_TIMESTAMP : common;
}

void ebb_reject_month_interval(struct binder *binder, const struct expr *expr) {
    if (expr->logical == LOGICAL_MONTH_INTERVAL) {
        ebb_bind_fail(binder, NULL,
                      "an interval with months or years can only be compared, multiplied by an "
                      "integer, or added to or subtracted from a date or an interval");
    }
}

enum logical_type ebb_unify_types(struct binder *binder, struct exprs operands) {
    const enum logical_type common = ebb_get_common_type(binder, operands);
    for (size_t i = 0; ebb_is_temporal(common) && i < operands.count; i++) {
        struct expr *operand = operands.items[i];
        *operand =
            *ebb_convert_type(binder, ebb_copy(binder->arena, operand, sizeof *operand), common);
        ebb_reject_month_interval(binder, operand);
    }
    return common;
}

/* Appends the output at `index` of each operand of `select` to `outputs`. */
static void collect_outputs(struct ebb_arena *arena, const struct select *select, size_t index,
                            struct exprs *outputs) {
    if (select->compound != COMPOUND_NONE) {
        collect_outputs(arena, select->left, index, outputs);
        collect_outputs(arena, select->right, index, outputs);
    } else if (index < select->outputs.count) {
        EBB_PUSH(arena, *outputs, select->outputs.items[index]);
    }
}

void ebb_unify_outputs(struct binder *binder, const struct select *select, struct exprs values) {
    for (size_t i = 0; i < ebb_select_get_first_operand(select)->outputs.count; i++) {
        struct exprs column = {};
        collect_outputs(binder->arena, select, i, &column);
        if (i < values.count) {
            EBB_PUSH(binder->arena, column, values.items[i]);
        }
        const enum logical_type common = ebb_unify_types(binder, column);
        ebb_select_get_first_operand(select)->outputs.items[i]->logical = common;
    }
}

static struct value get_modifier(const json_t *modifiers, size_t index) {
    const json_t *constant = ebb_syntax_get_member(json_array_get(modifiers, index), "A_Const");
    return ebb_integer_value(
        json_integer_value(ebb_syntax_get_member(ebb_syntax_get_member(constant, "ival"), "ival")));
}

/* Binds INTERVAL '3' MONTH. `field_mask` has PostgreSQL's bit for each field of the qualifier. */
static struct expr *bind_qualified_interval(struct binder *binder, const struct expr *operand,
                                            int64_t field_mask) {
    static const char *const fields[] = {[1] = "month", [2] = "year",    [3] = "day",
                                         [10] = "hour", [11] = "minute", [12] = "second"};
    const char *text = operand->value.type == TYPE_TEXT ? operand->value.bytes : "?";
    for (size_t i = 0; i < EBB_COUNT(fields); i++) {
        if (field_mask == INT64_C(1) << i && fields[i] != NULL &&
            text[strspn(text, i == 12 ? "+- .0123456789" : "+- 0123456789")] == '\0') {
            return bind_interval_literal(binder,
                                         ebb_format(binder->arena, "%s %s", text, fields[i]));
        }
    }
    return ebb_bind_fail(binder, NULL,
                         "an interval's qualifier must be one field after an integer, as in "
                         "INTERVAL '3' MONTH; otherwise write INTERVAL '1 day 12:00'");
}

static struct expr *cast_to_numeric(struct binder *binder, struct expr *operand,
                                    const json_t *modifiers) {
    struct ebb_arena *arena = binder->arena;
    struct expr *number = operand->value.type != TYPE_NONE
                              ? bind_numeric_literal(binder, operand)
                              : ebb_expr_cast(arena, operand, "NUMERIC", TYPE_NONE);
    if (modifiers != NULL) {
        struct expr *scale = ebb_expr_literal(arena, get_modifier(modifiers, 1));
        number = ebb_expr_cast(arena, ebb_expr_call(arena, "round", EXPRS(number, scale)),
                               "NUMERIC", TYPE_NONE);
    }
    number->logical = LOGICAL_NUMERIC;
    return number;
}

struct expr *ebb_convert_interval_to_text(struct binder *binder, struct expr *operand) {
    ebb_reject_month_interval(binder, operand);
    return ebb_is_interval(operand->logical)
               ? ebb_bind_scalar_call(binder, "format_interval", LOGICAL_NONE, EXPRS(operand))
               : operand;
}

struct cast {
    const char *names;  /* each between spaces */
    const char *target; /* SQLite's type, or a date function */
    enum type type;
    enum logical_type logical;
};

static const struct cast casts[] = {
    {" int2 int4 int8 int tinyint ", "INTEGER", TYPE_INTEGER, LOGICAL_NONE},
    {" float4 float8 double ", "REAL", TYPE_REAL, LOGICAL_NONE},
    {" text varchar bpchar clob ", "TEXT", TYPE_TEXT, LOGICAL_NONE},
    {" bool ", "NUMERIC", TYPE_NONE, LOGICAL_NONE},
    {" blob bytea ", "BLOB", TYPE_NONE, LOGICAL_NONE},
    {" numeric ", "NUMERIC", TYPE_NONE, LOGICAL_NUMERIC},
    {" date ", "cast_date", TYPE_NONE, LOGICAL_DATE},
    {" time ", "cast_time", TYPE_NONE, LOGICAL_TIME},
    {" timestamp datetime ", "cast_timestamp", TYPE_NONE, LOGICAL_TIMESTAMP},
    {" timestamptz ", "cast_timestamptz", TYPE_NONE, LOGICAL_TIMESTAMP},
    {" interval ", "cast_interval", TYPE_NONE, LOGICAL_INTERVAL},
};

/* Rounds and validates `operand` of a cast to the number type `type`, as PostgreSQL does. */
static struct expr *bind_number_conversion(struct binder *binder, struct expr *operand,
                                           enum type type) {
    if (type != TYPE_INTEGER && ebb_type_is_number(ebb_expr_get_type(operand))) {
        return operand;
    }
    const char *function = type != TYPE_INTEGER                  ? "cast_number"
                           : ebb_expr_is_floating_point(operand) ? "cast_integer_half_even"
                                                                 : "cast_integer_half_away";
    return ebb_bind_scalar_call(binder, function, LOGICAL_NONE, EXPRS(operand));
}

static struct expr *apply_cast(struct binder *binder, const struct cast *cast, struct expr *operand,
                               const json_t *modifiers) {
    if (cast->logical == LOGICAL_INTERVAL && json_array_size(modifiers) == 1) {
        return bind_qualified_interval(binder, operand, get_modifier(modifiers, 0).integer);
    }
    if (ebb_is_temporal(cast->logical)) {
        return modifiers == NULL
                   ? cast_to_temporal(binder, operand, cast->logical, cast->target)
                   : ebb_bind_fail(binder, NULL, "a time cannot have a precision; use date_trunc");
    }
    if (cast->type == TYPE_TEXT) {
        operand = ebb_convert_interval_to_text(binder, operand);
    } else if (ebb_is_temporal(operand->logical)) {
        return ebb_bind_fail(binder, NULL, "%s cannot be cast to a number; use extract",
                             ebb_describe_type(operand));
    }
    if (strcmp(cast->names, " bool ") == 0 && ebb_expr_get_type(operand) == TYPE_TEXT) {
        return ebb_bind_fail(binder, NULL,
                             "text cannot be cast to boolean; compare it, as in x = 'true'");
    }
    if (cast->type != TYPE_TEXT && strcmp(cast->target, "BLOB") != 0) {
        operand = bind_number_conversion(binder, operand, cast->type);
    }
    return cast->logical == LOGICAL_NUMERIC
               ? cast_to_numeric(binder, operand, modifiers)
               : ebb_expr_cast(binder->arena, operand, cast->target, cast->type);
}

struct expr *ebb_bind_cast(struct binder *binder, const struct scope *scope, const json_t *node) {
    const json_t *type = ebb_syntax_get_member(node, "typeName");
    const char *name = ebb_syntax_get_identifier(ebb_syntax_get_member(type, "names"), 0);
    struct expr *operand = ebb_bind_expr(binder, scope, ebb_syntax_get_member(node, "arg"));
    if (ebb_syntax_get_member(type, "arrayBounds") != NULL) {
        return ebb_bind_fail(binder, node, "SQLite has no arrays");
    }
    for (size_t i = 0; i < EBB_COUNT(casts); i++) {
        if (ebb_is_listed(binder, casts[i].names, name)) {
            return apply_cast(binder, &casts[i], operand, ebb_syntax_get_member(type, "typmods"));
        }
    }
    return ebb_bind_fail(binder, node, "SQLite has no type %s", name);
}
