/* Operators and literals. */
#include "sql/binder.h"

#include "sql/numbers.h"

#include <ebbsim/text.h>

#include <string.h>

static struct expr *bind_member(struct binder *binder, const struct scope *scope,
                                const json_t *node, const char *member) {
    return ebb_bind_expr(binder, scope, json_object_get(node, member));
}

struct exprs ebb_bind_list(struct binder *binder, const struct scope *scope, const json_t *list) {
    struct exprs exprs = {};
    for (size_t i = 0; i < json_array_size(list); i++) {
        EBB_PUSH(binder->arena, exprs, ebb_bind_expr(binder, scope, json_array_get(list, i)));
    }
    return exprs;
}

struct expr *ebb_bind_number(struct binder *binder, const char *text) {
    const struct value number = ebb_parse_sql_number(text);
    return number.type != TYPE_NONE
               ? ebb_expr_literal(binder->arena, number)
               : ebb_bind_fail(binder, NULL, "expected a number, not '%.60s'", text);
}

static struct expr *bind_constant(struct binder *binder, const struct scope *, const json_t *node) {
    struct value value = {};
    const json_t *part = NULL;
    if ((part = ebb_syntax_get_member(node, "ival")) != NULL) {
        /* libpg_query 15 leaves out the value of an integer that is not positive. */
        const json_t *integer = ebb_syntax_get_member(part, "ival");
        value = ebb_integer_value(integer != NULL
                                      ? json_integer_value(integer)
                                      : -ebb_parse_first_integer(binder->sql + binder->location));
    } else if ((part = ebb_syntax_get_member(node, "fval")) != NULL) {
        return ebb_bind_number(binder, ebb_syntax_get_string(part, "fval"));
    } else if ((part = ebb_syntax_get_member(node, "sval")) != NULL) {
        const char *text = ebb_syntax_get_string(part, "sval");
        value = ebb_text_value(ebb_format(binder->arena, "%s", text != NULL ? text : ""));
    } else if ((part = ebb_syntax_get_member(node, "boolval")) != NULL) {
        value = ebb_integer_value(ebb_syntax_get_flag(part, "boolval"));
    } else if (!ebb_syntax_get_flag(node, "isnull")) {
        return ebb_bind_fail(binder, node, "bit strings are not supported");
    }
    return ebb_expr_literal(binder->arena, value);
}

static struct expr *bind_unary(struct binder *binder, const char *symbol, struct expr *operand) {
    const bool is_minus = symbol[0] == '-';
    if (ebb_is_temporal(operand->logical)) {
        return is_minus && ebb_is_interval(operand->logical)
                   ? ebb_negate_interval(binder, operand)
                   : ebb_bind_fail(binder, NULL, "there is no unary operator %s for %s", symbol,
                                   ebb_describe_type(operand));
    }
    struct expr *result =
        ebb_expr_from_template(binder->arena, is_minus ? OP_MINUS : OP_OTHER, PRECEDENCE_ARITHMETIC,
                               ebb_format(binder->arena, "%s $", symbol), EXPRS(operand));
    result->logical = operand->logical;
    return result;
}

static struct expr *bind_symbol(struct binder *binder, const struct scope *scope,
                                const json_t *node, const char *symbol) {
    struct ebb_arena *arena = binder->arena;
    const enum op op = ebb_sql_parse_operator(strcmp(symbol, "==") == 0 ? "=" : symbol);
    const bool unary = ebb_syntax_get_member(node, "lexpr") == NULL;
    const char *known = unary ? " + - ~ " : " = == <> < <= > >= + - * / % || & | << >> -> ->> ";
    if (!ebb_is_listed(binder, known, symbol)) {
        return ebb_bind_fail(binder, node, "SQLite has no operator %s", symbol);
    }
    if (unary) {
        return bind_unary(binder, symbol, bind_member(binder, scope, node, "rexpr"));
    }
    struct expr *left = bind_member(binder, scope, node, "lexpr");
    struct expr *right = bind_member(binder, scope, node, "rexpr");
    if (op != OP_OTHER) {
        return ebb_bind_binary(binder, op, left, right);
    }
    if (strcmp(symbol, "||") == 0) {
        left = ebb_convert_interval_to_text(binder, left);
        right = ebb_convert_interval_to_text(binder, right);
    } else if (ebb_is_temporal(left->logical) || ebb_is_temporal(right->logical)) {
        return ebb_reject_operands(binder, symbol, left, right);
    }
    return ebb_expr_from_template(arena, op, PRECEDENCE_ARITHMETIC,
                                  ebb_format(arena, "$ %s $", symbol), EXPRS(left, right));
}

static const json_t *get_right_items(const json_t *node) {
    return ebb_syntax_get_member(
        ebb_syntax_get_member(ebb_syntax_get_member(node, "rexpr"), "List"), "items");
}

static struct expr *bind_range(struct binder *binder, const struct scope *scope, const json_t *node,
                               size_t low) {
    struct expr *ends[2];
    for (size_t i = 0; i < 2; i++) {
        struct expr *value = bind_member(binder, scope, node, "lexpr");
        struct expr *end =
            ebb_bind_expr(binder, scope, json_array_get(get_right_items(node), i ^ low));
        ends[i] = ebb_bind_binary(binder, i == 0 ? OP_GREATER_EQUAL : OP_LESS_EQUAL, value, end);
    }
    return ebb_expr_connective(binder->arena, OP_AND, EXPRS(ends[0], ends[1]));
}

static struct expr *bind_between(struct binder *binder, const struct scope *scope,
                                 const json_t *node, const char *kind) {
    struct expr *range = bind_range(binder, scope, node, 0);
    if (strstr(kind, "_SYM") != NULL) {
        struct expr *reversed = bind_range(binder, scope, node, 1);
        range = ebb_expr_connective(binder->arena, OP_OR, EXPRS(range, reversed));
    }
    return strstr(kind, "_NOT_") != NULL ? ebb_expr_not(binder->arena, range) : range;
}

static struct expr *bind_like(struct binder *binder, const struct scope *scope,
                              const json_t *node) {
    struct expr *text =
        ebb_convert_interval_to_text(binder, bind_member(binder, scope, node, "lexpr"));
    struct expr *pattern = bind_member(binder, scope, node, "rexpr");
    if (ebb_expr_calls(pattern, "like_escape") && pattern->args.count == 2) {
        return ebb_expr_from_template(binder->arena, OP_LIKE, PRECEDENCE_COMPARISON,
                                      "$ LIKE $ ESCAPE $",
                                      EXPRS(text, pattern->args.items[0], pattern->args.items[1]));
    }
    return ebb_expr_binary(binder->arena, OP_LIKE, text, pattern);
}

static struct expr *bind_operator(struct binder *binder, const struct scope *scope,
                                  const json_t *node) {
    struct ebb_arena *arena = binder->arena;
    const char *kind = ebb_syntax_get_string(node, "kind");
    const char *symbol = ebb_syntax_get_identifier(ebb_syntax_get_member(node, "name"), 0);
    if (strcmp(kind, "AEXPR_OP") == 0) {
        return bind_symbol(binder, scope, node, symbol);
    }
    if (strstr(kind, "BETWEEN") != NULL) {
        return bind_between(binder, scope, node, kind);
    }
    if (strstr(kind, "LIKE") != NULL) {
        struct expr *like = bind_like(binder, scope, node);
        return symbol[0] == '!' ? ebb_expr_not(arena, like) : like;
    }
    struct expr *left = bind_member(binder, scope, node, "lexpr");
    if (strcmp(kind, "AEXPR_IN") == 0) {
        struct expr *list =
            ebb_expr_row(arena, ebb_bind_list(binder, scope, get_right_items(node)));
        struct exprs operands = {};
        EBB_PUSH(arena, operands, left);
        ebb_exprs_extend(arena, &operands, list->args);
        ebb_make_comparable(binder, operands);
        struct expr *in = ebb_expr_binary(arena, OP_IN, left, list);
        return symbol[0] == '=' ? in : ebb_expr_not(arena, in);
    }
    struct expr *right = bind_member(binder, scope, node, "rexpr");
    if (strcmp(kind, "AEXPR_NULLIF") == 0) {
        return ebb_bind_function(binder, "nullif", EXPRS(left, right));
    }
    if (strstr(kind, "DISTINCT") == NULL) {
        return ebb_bind_fail(binder, node, "SQLite has neither SIMILAR TO nor arrays");
    }
    ebb_make_comparable(binder, EXPRS(left, right));
    return ebb_expr_from_template(arena, OP_OTHER, PRECEDENCE_COMPARISON,
                                  strstr(kind, "_NOT_") != NULL ? "$ IS NOT DISTINCT FROM $"
                                                                : "$ IS DISTINCT FROM $",
                                  EXPRS(left, right));
}

static struct expr *bind_logic(struct binder *binder, const struct scope *scope,
                               const json_t *node) {
    const struct exprs args = ebb_bind_list(binder, scope, ebb_syntax_get_member(node, "args"));
    if (ebb_syntax_member_equals(node, "boolop", "NOT_EXPR") && args.count == 1) {
        return ebb_expr_not(binder->arena, args.items[0]);
    }
    return ebb_expr_connective(
        binder->arena, ebb_syntax_member_equals(node, "boolop", "AND_EXPR") ? OP_AND : OP_OR, args);
}

static struct expr *bind_null_test(struct binder *binder, const struct scope *scope,
                                   const json_t *node) {
    struct expr *test = ebb_expr_null_test(binder->arena, bind_member(binder, scope, node, "arg"));
    if (ebb_syntax_member_equals(node, "nulltesttype", "IS_NOT_NULL")) {
        test->form = "$ IS NOT NULL";
    }
    return test;
}

/* Avoids TRUE and FALSE, which SQLite would resolve to columns of those names. */
static struct expr *bind_truth_test(struct binder *binder, const struct scope *scope,
                                    const json_t *node) {
    const char *test = ebb_syntax_get_string(node, "booltesttype");
    const char *outcome = strstr(test, "TRUE") ? "0" : strstr(test, "FALSE") ? "1" : "NULL";
    struct expr *negated = ebb_expr_not(binder->arena, bind_member(binder, scope, node, "arg"));
    return ebb_expr_from_template(binder->arena, OP_OTHER, PRECEDENCE_COMPARISON,
                                  ebb_format(binder->arena, "$ IS %sDISTINCT FROM %s",
                                             strstr(test, "_NOT_") ? "" : "NOT ", outcome),
                                  EXPRS(negated));
}

static void add_case_operand(struct binder *binder, struct exprs *args, struct exprs *same_type,
                             struct expr *operand) {
    EBB_PUSH(binder->arena, *args, operand);
    EBB_PUSH(binder->arena, *same_type, operand);
}

static struct expr *bind_case(struct binder *binder, const struct scope *scope,
                              const json_t *node) {
    struct ebb_text form = {.arena = binder->arena};
    struct exprs args = {};
    struct exprs compared = {};
    struct exprs results = {};
    const json_t *branches = ebb_syntax_get_member(node, "args");
    ebb_text_add(&form, "CASE");
    if (ebb_syntax_get_member(node, "arg") != NULL) {
        ebb_text_add(&form, " $");
        add_case_operand(binder, &args, &compared, bind_member(binder, scope, node, "arg"));
    }
    for (size_t i = 0; i < json_array_size(branches); i++) {
        const json_t *branch = ebb_syntax_get_member(json_array_get(branches, i), "CaseWhen");
        ebb_text_add(&form, " WHEN $ THEN $");
        add_case_operand(binder, &args, &compared, bind_member(binder, scope, branch, "expr"));
        add_case_operand(binder, &args, &results, bind_member(binder, scope, branch, "result"));
    }
    if (ebb_syntax_get_member(node, "defresult") != NULL) {
        ebb_text_add(&form, " ELSE $");
        add_case_operand(binder, &args, &results, bind_member(binder, scope, node, "defresult"));
    }
    ebb_text_add(&form, " END");
    if (ebb_syntax_get_member(node, "arg") != NULL) {
        ebb_make_comparable(binder, compared);
    }
    struct expr *expr = ebb_expr_from_template(binder->arena, OP_OTHER, PRECEDENCE_ATOM,
                                               ebb_text_string(&form), args);
    expr->logical = ebb_unify_types(binder, results);
    return expr;
}

static struct expr *bind_collation(struct binder *binder, const struct scope *scope,
                                   const json_t *node) {
    const char *name = ebb_syntax_get_identifier(ebb_syntax_get_member(node, "collname"), 0);
    const char *token = ebb_format(binder->arena, " %s ", name);
    if (strcasestr(" binary nocase rtrim ", token) == NULL || strchr(name, ' ') != NULL) {
        return ebb_bind_fail(binder, node, "the collations are binary, nocase and rtrim");
    }
    struct expr *operand = bind_member(binder, scope, node, "arg");
    binder->query->restricts_pushdown = true;
    return ebb_expr_from_template(binder->arena, OP_OTHER, PRECEDENCE_ARITHMETIC,
                                  ebb_format(binder->arena, "$ COLLATE %s", name), EXPRS(operand));
}

static struct expr *bind_row(struct binder *binder, const struct scope *scope, const json_t *node) {
    struct expr *row = ebb_expr_row(
        binder->arena, ebb_bind_list(binder, scope, ebb_syntax_get_member(node, "args")));
    row->required_operators = OP(OTHER);
    return row;
}

static struct expr *bind_coalesce(struct binder *binder, const struct scope *scope,
                                  const json_t *node) {
    const struct exprs args = ebb_bind_list(binder, scope, ebb_syntax_get_member(node, "args"));
    return args.count == 1 ? args.items[0] : ebb_bind_function(binder, "coalesce", args);
}

static struct expr *bind_min_max(struct binder *binder, const struct scope *scope,
                                 const json_t *node) {
    const struct exprs args = ebb_bind_list(binder, scope, ebb_syntax_get_member(node, "args"));
    const char *name = ebb_syntax_member_equals(node, "op", "IS_GREATEST") ? "greatest" : "least";
    return args.count == 1 ? args.items[0] : ebb_bind_function(binder, name, args);
}

static struct expr *bind_grouping(struct binder *binder, const struct scope *scope,
                                  const json_t *node) {
    struct expr *call =
        ebb_expr_call(binder->arena, "grouping",
                      ebb_bind_list(binder, scope, ebb_syntax_get_member(node, "args")));
    call->kind = EXPR_AGGREGATE;
    return call;
}

static struct expr *reject_value_function(struct binder *binder, const struct scope *,
                                          const json_t *node) {
    return ebb_bind_fail(binder, node,
                         "a query cannot use the current time or user, since runs must be "
                         "reproducible; if this is a column's name, put it in double quotes");
}

struct expr *ebb_bind_expr(struct binder *binder, const struct scope *scope, const json_t *node) {
    static const struct {
        const char *type;
        struct expr *(*bind)(struct binder *, const struct scope *, const json_t *);
    } kinds[] = {
        {"ColumnRef", ebb_bind_column},  {"A_Const", bind_constant},
        {"A_Expr", bind_operator},       {"FuncCall", ebb_bind_call},
        {"BoolExpr", bind_logic},        {"NullTest", bind_null_test},
        {"SubLink", ebb_bind_sublink},   {"BooleanTest", bind_truth_test},
        {"CaseExpr", bind_case},         {"TypeCast", ebb_bind_cast},
        {"RowExpr", bind_row},           {"CollateClause", bind_collation},
        {"CoalesceExpr", bind_coalesce}, {"MinMaxExpr", bind_min_max},
        {"GroupingFunc", bind_grouping}, {"SQLValueFunction", reject_value_function},
    };
    for (size_t i = 0; i < EBB_COUNT(kinds); i++) {
        const json_t *inner = ebb_syntax_get_member(node, kinds[i].type);
        if (inner != NULL && ebb_bind_enter(binder, inner)) {
            struct expr *expr = kinds[i].bind(binder, scope, inner);
            binder->depth--;
            if (expr->precedence == PRECEDENCE_ARITHMETIC) {
                ebb_expr_fold(expr);
            }
            return expr;
        }
    }
    return ebb_bind_fail(binder, NULL, "this expression type is not supported");
}
