/* Functions, windows and subqueries within expressions. */
#include "sql/binder.h"

#include <ebbsim/text.h>

#include <string.h>
#include <strings.h>

/* PostgreSQL's FRAMEOPTION bits. Each bound's bit for the end is twice that for the start. */
enum frame_option {
    FRAME_GIVEN = 0x1,
    FRAME_ROWS = 0x4,
    FRAME_GROUPS = 0x8,
    FRAME_UNBOUNDED_PRECEDING = 0x20,
    FRAME_UNBOUNDED_FOLLOWING = 0x80,
    FRAME_CURRENT_ROW = 0x200,
    FRAME_PRECEDING = 0x800,
    FRAME_EXCLUDE_CURRENT_ROW = 0x8000,
    FRAME_EXCLUDE_GROUP = 0x10000,
    FRAME_EXCLUDE_TIES = 0x20000,
};

static const char *resolve_function_name(struct binder *binder, const json_t *node) {
    static const char *const synonyms[][2] = {
        {"bool_and", "every"}, {"string_agg", "group_concat"}, {"btrim", "trim"}};
    char *name = ebb_format(binder->arena, "%s",
                            ebb_syntax_get_identifier(ebb_syntax_get_member(node, "funcname"), 0));
    if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")] != '\0' ||
        ebb_is_listed(binder,
                      " load_extension fts3_tokenizer grouping wide_sum power_sum from_sums ",
                      name)) {
        ebb_bind_fail(binder, node, "there is no function %s", name);
        return "abs";
    }
    for (size_t i = 0; i < EBB_COUNT(synonyms); i++) {
        if (strcmp(name, synonyms[i][0]) == 0) {
            return synonyms[i][1];
        }
    }
    return name;
}

static bool is_nondeterministic(struct binder *binder, const struct expr *call) {
    if (!ebb_is_listed(binder, " date time datetime julianday unixepoch strftime ", call->name)) {
        return ebb_is_listed(
            binder, " random randomblob now changes total_changes last_insert_rowid ", call->name);
    }
    const size_t time_index = ebb_expr_calls(call, "strftime");
    if (call->args.count <= time_index) {
        return true;
    }
    const struct value value = call->args.items[time_index]->value;
    return value.type == TYPE_TEXT && strcasecmp(value.bytes, "now") == 0;
}

const char *ebb_bind_direction(struct binder *binder, const json_t *sort) {
    if (ebb_syntax_member_equals(sort, "sortby_dir", "SORTBY_USING")) {
        ebb_bind_fail(binder, sort, "SQLite has no ORDER BY with USING");
    }
    return ebb_format(
        binder->arena, "%s%s",
        ebb_syntax_member_equals(sort, "sortby_dir", "SORTBY_DESC") ? " DESC" : "",
        ebb_syntax_member_equals(sort, "sortby_nulls", "SORTBY_NULLS_FIRST")  ? " NULLS FIRST"
        : ebb_syntax_member_equals(sort, "sortby_nulls", "SORTBY_NULLS_LAST") ? " NULLS LAST"
                                                                              : "");
}

/* Returns the window that defines `member`: `window` itself or a named window that it references.
 */
static const json_t *find_window_with_member(struct binder *binder, const struct scope *scope,
                                             const json_t *window, const char *name,
                                             const char *member) {
    for (size_t i = json_array_size(scope->windows); name != NULL && i-- > 0;) {
        const json_t *named = ebb_syntax_get_member(json_array_get(scope->windows, i), "WindowDef");
        if (ebb_identifiers_match(name, ebb_syntax_get_string(named, "name"))) {
            window = ebb_syntax_get_member(window, member) != NULL ? window : named;
            name = ebb_syntax_get_string(named, "refname");
        }
    }
    if (name != NULL) {
        ebb_bind_fail(binder, window, "there is no window %s", name);
    }
    return window;
}

static void add_bound(struct binder *binder, const struct scope *scope, struct expr *call,
                      struct ebb_text *form, json_int_t options, const json_t *offset) {
    if (offset != NULL) {
        EBB_PUSH(binder->arena, call->args, ebb_bind_expr(binder, scope, offset));
    }
    ebb_text_add(form, "%s",
                 options & FRAME_UNBOUNDED_PRECEDING   ? "UNBOUNDED PRECEDING"
                 : options & FRAME_UNBOUNDED_FOLLOWING ? "UNBOUNDED FOLLOWING"
                 : offset == NULL                      ? "CURRENT ROW"
                 : options & FRAME_PRECEDING           ? "$ PRECEDING"
                                                       : "$ FOLLOWING");
}

/* SQLite needs numbers in a RANGE frame with offsets. The arguments of `call` from `key_index` are
 * the sort key and the offsets. */
static void convert_range_frame(struct binder *binder, struct expr *call, size_t key_index) {
    struct expr **key = &call->args.items[key_index];
    if (!ebb_is_temporal((*key)->logical)) {
        for (size_t i = key_index + 1; i < call->args.count; i++) {
            if (ebb_is_temporal(call->args.items[i]->logical)) {
                ebb_bind_fail(binder, NULL,
                              "an interval in RANGE needs ORDER BY a date or timestamp");
            }
        }
        return;
    }
    if (!ebb_is_interval((*key)->logical)) {
        *key = ebb_bind_binary(binder, OP_MINUS, ebb_convert_type(binder, *key, LOGICAL_TIMESTAMP),
                               ebb_expr_literal(binder->arena, ebb_text_value("1970-01-01")));
    }
    for (size_t i = key_index + 1; i < call->args.count; i++) {
        call->args.items[i] = ebb_convert_type(binder, call->args.items[i], LOGICAL_INTERVAL);
        ebb_reject_month_interval(binder, call->args.items[i]);
    }
}

static void add_frame(struct binder *binder, const struct scope *scope, struct expr *call,
                      struct ebb_text *form, const json_t *window) {
    const json_int_t options = json_integer_value(ebb_syntax_get_member(window, "frameOptions"));
    if (!(options & FRAME_GIVEN)) {
        return;
    }
    const size_t first_offset = call->args.count;
    binder->query->order_matters |= (options & FRAME_ROWS) != 0;
    ebb_text_add(form, " %s BETWEEN ",
                 options & FRAME_ROWS     ? "ROWS"
                 : options & FRAME_GROUPS ? "GROUPS"
                                          : "RANGE");
    add_bound(binder, scope, call, form, options, ebb_syntax_get_member(window, "startOffset"));
    ebb_text_add(form, " AND ");
    add_bound(binder, scope, call, form, options / 2, ebb_syntax_get_member(window, "endOffset"));
    if (!(options & (FRAME_ROWS | FRAME_GROUPS)) && call->args.count > first_offset &&
        first_offset > call->first_partition + call->partitions) {
        convert_range_frame(binder, call, first_offset - 1);
    }
    ebb_text_add(form, "%s",
                 options & FRAME_EXCLUDE_CURRENT_ROW ? " EXCLUDE CURRENT ROW"
                 : options & FRAME_EXCLUDE_GROUP     ? " EXCLUDE GROUP"
                 : options & FRAME_EXCLUDE_TIES      ? " EXCLUDE TIES"
                                                     : "");
}

static void add_window(struct binder *binder, const struct scope *scope, struct expr *call,
                       const json_t *over) {
    struct ebb_text form = {.arena = binder->arena};
    const char *name = ebb_syntax_get_string(over, "name");
    const char *base = name != NULL ? name : ebb_syntax_get_string(over, "refname");
    const json_t *partition = ebb_syntax_get_member(
        find_window_with_member(binder, scope, over, base, "partitionClause"), "partitionClause");
    const json_t *order = ebb_syntax_get_member(
        find_window_with_member(binder, scope, over, base, "orderClause"), "orderClause");
    ebb_text_add(&form, "%s OVER (", call->form);
    call->required_operators =
        OP(WINDOW) | (call->kind == EXPR_AGGREGATE ? call->required_operators
                                                   : call->required_operators & ~OP(OTHER));
    call->kind = EXPR_WINDOW;
    call->name = NULL;
    call->first_partition = call->args.count;
    call->partitions = json_array_size(partition);
    ebb_exprs_extend(binder->arena, &call->args, ebb_bind_list(binder, scope, partition));
    for (size_t i = 0; i < call->partitions; i++) {
        ebb_text_add(&form, i > 0 ? ", $" : "PARTITION BY $");
    }
    for (size_t i = 0; i < json_array_size(order); i++) {
        const json_t *sort = ebb_syntax_get_member(json_array_get(order, i), "SortBy");
        EBB_PUSH(binder->arena, call->args,
                 ebb_bind_expr(binder, scope, ebb_syntax_get_member(sort, "node")));
        ebb_text_add(&form, "%s $%s",
                     i > 0                  ? ","
                     : call->partitions > 0 ? " ORDER BY"
                                            : "ORDER BY",
                     ebb_bind_direction(binder, sort));
    }
    for (size_t i = 0; name != NULL && i < json_array_size(scope->windows); i++) {
        const json_t *named = ebb_syntax_get_member(json_array_get(scope->windows, i), "WindowDef");
        over = ebb_identifiers_match(name, ebb_syntax_get_string(named, "name")) ? named : over;
    }
    add_frame(binder, scope, call, &form, over);
    ebb_text_add(&form, ")");
    call->form = ebb_text_string(&form);
}

static bool belongs_to_outer_query(struct binder *binder, const struct scope *scope,
                                   const struct expr *aggregate) {
    const struct sources leaves = ebb_select_get_leaves(binder->arena, scope->select);
    return ebb_collect_columns(binder->arena, aggregate->args).count > 0 &&
           ebb_find_uncovered_columns(binder->arena, aggregate->args, leaves, (struct exprs){})
                   .count == 0;
}

struct expr *ebb_bind_call(struct binder *binder, const struct scope *scope, const json_t *node) {
    const char *name = resolve_function_name(binder, node);
    struct expr *call = ebb_bind_function(
        binder, name, ebb_bind_list(binder, scope, ebb_syntax_get_member(node, "args")));
    if (!ebb_expr_calls(call, name)) { /* folded, or replaced by a date function */
        return ebb_syntax_get_member(node, "over") == NULL
                   ? call
                   : ebb_bind_fail(binder, node, "%s is not a window function", name);
    }
    if (is_nondeterministic(binder, call)) {
        return ebb_bind_fail(binder, node, "%s() is nondeterministic in this form", name);
    }
    if (ebb_syntax_get_member(node, "agg_order") != NULL) {
        return ebb_bind_fail(binder, node,
                             "SQLite has no ORDER BY within %s(); order a subquery instead", name);
    }
    binder->query->order_matters |=
        ebb_is_listed(binder,
                      " group_concat json_group_array json_group_object row_number ntile lag lead"
                      " first_value last_value nth_value ",
                      name);
    if (ebb_syntax_get_flag(node, "agg_distinct")) {
        call->distinct = true;
        call->required_operators |= OP(DISTINCT);
        call->form =
            ebb_format(binder->arena, "%s(DISTINCT %s", name, call->form + strlen(name) + 1);
    }
    if (ebb_syntax_get_member(node, "agg_filter") != NULL) {
        EBB_PUSH(binder->arena, call->args,
                 ebb_bind_expr(binder, scope, ebb_syntax_get_member(node, "agg_filter")));
        call->form = ebb_format(binder->arena, "%s FILTER (WHERE $)", call->form);
        call->required_operators |= OP(OTHER);
        call->name = NULL;
    }
    if (ebb_syntax_get_member(node, "over") != NULL) {
        add_window(binder, scope, call, ebb_syntax_get_member(node, "over"));
    } else if (call->kind == EXPR_AGGREGATE) {
        binder->query->restricts_pushdown |= belongs_to_outer_query(binder, scope, call);
    }
    return call;
}

static struct select *bind_inner(struct binder *binder, const struct scope *scope,
                                 const json_t *link, struct names *names) {
    return ebb_bind_select(
        binder, scope,
        ebb_syntax_get_member(ebb_syntax_get_member(link, "subselect"), "SelectStmt"), names);
}

static struct expr *make_scalar_subquery(struct ebb_arena *arena, struct select *select) {
    const struct exprs outputs = ebb_select_get_first_operand(select)->outputs;
    struct expr *subquery = ebb_expr_subquery(arena, select);
    subquery->logical = outputs.count == 1 ? outputs.items[0]->logical : LOGICAL_NONE;
    return subquery;
}

/* Returns a scalar subquery that applies `function` to the single column of the link's subquery. */
static struct expr *make_subquery_aggregate(struct binder *binder, const struct scope *scope,
                                            const json_t *link, const char *function,
                                            bool of_nulls) {
    struct ebb_arena *arena = binder->arena;
    struct names names = {};
    struct select *inner = bind_inner(binder, scope, link, &names);
    struct source *source = ebb_bind_derived(binder, inner, names);
    if (source->columns.count != 1) {
        return ebb_bind_fail(binder, link, "the subquery of ANY or ALL must have one column");
    }
    struct expr *value = ebb_expr_column(arena, source->columns.items[0]);
    struct select *select = EBB_NEW(arena, struct select, 1);
    value = of_nulls ? ebb_expr_null_test(arena, value) : value;
    select->grouped = true;
    EBB_PUSH(arena, select->from, source);
    select->ignores_duplicate_rows = true;
    EBB_PUSH(arena, select->outputs, ebb_bind_function(binder, function, EXPRS(value)));
    return make_scalar_subquery(arena, select);
}

static struct expr *compare_with_extremum(struct binder *binder, const struct scope *scope,
                                          const json_t *link, enum op op) {
    struct expr *value = ebb_bind_expr(binder, scope, ebb_syntax_get_member(link, "testexpr"));
    return ebb_bind_binary(
        binder, op, value,
        make_subquery_aggregate(binder, scope, link, op >= OP_GREATER ? "max" : "min", false));
}

/* Emulates ALL, which SQLite lacks: true if the subquery is empty or the comparison holds for its
 * minimum or maximum. A NULL in the subquery changes true to unknown. */
static struct expr *bind_all(struct binder *binder, const struct scope *scope, const json_t *link,
                             enum op op) {
    struct exprs args = {};
    EBB_PUSH(binder->arena, args, make_subquery_aggregate(binder, scope, link, "max", true));
    for (int copy = 0; copy < 2; copy++) {
        struct expr *test =
            compare_with_extremum(binder, scope, link, op == OP_EQUAL ? OP_GREATER_EQUAL : op);
        if (op == OP_EQUAL) {
            struct expr *other = compare_with_extremum(binder, scope, link, OP_LESS_EQUAL);
            test = ebb_expr_connective(binder->arena, OP_AND, EXPRS(test, other));
        }
        EBB_PUSH(binder->arena, args, test);
    }
    return ebb_expr_from_template(binder->arena, OP_OTHER, PRECEDENCE_ATOM,
                                  "CASE $ WHEN 0 THEN $ WHEN 1 THEN nullif($, 1) ELSE 1 END", args);
}

static struct expr *bind_quantifier(struct binder *binder, const struct scope *scope,
                                    const json_t *link, bool all) {
    const char *symbol = ebb_syntax_get_identifier(ebb_syntax_get_member(link, "operName"), 0);
    const enum op op = symbol != NULL ? ebb_sql_parse_operator(symbol) : OP_EQUAL;
    if (!ebb_is_comparison(op)) {
        return ebb_bind_fail(binder, link, "ANY and ALL need a comparison");
    }
    if (op != (all ? OP_NOT_EQUAL : OP_EQUAL)) {
        struct expr *test = bind_all(binder, scope, link, all ? op : ebb_negate_comparison(op));
        return all ? test : ebb_expr_not(binder->arena, test);
    }
    struct expr *value = ebb_bind_expr(binder, scope, ebb_syntax_get_member(link, "testexpr"));
    struct select *select = bind_inner(binder, scope, link, &(struct names){});
    ebb_unify_outputs(binder, select, ebb_expr_calls(value, "") ? value->args : EXPRS(value));
    struct expr *in =
        ebb_expr_binary(binder->arena, OP_IN, value, ebb_expr_subquery(binder->arena, select));
    select->ignores_duplicate_rows = true;
    return all ? ebb_expr_not(binder->arena, in) : in;
}

struct expr *ebb_bind_sublink(struct binder *binder, const struct scope *scope,
                              const json_t *node) {
    const bool all = ebb_syntax_member_equals(node, "subLinkType", "ALL_SUBLINK");
    if (all || ebb_syntax_member_equals(node, "subLinkType", "ANY_SUBLINK")) {
        return bind_quantifier(binder, scope, node, all);
    }
    struct select *select = bind_inner(binder, scope, node, &(struct names){});
    if (ebb_syntax_member_equals(node, "subLinkType", "EXPR_SUBLINK")) {
        binder->query->order_matters |= !select->grouped || select->keys.count > 0;
        return make_scalar_subquery(binder->arena, select);
    }
    if (!ebb_syntax_member_equals(node, "subLinkType", "EXISTS_SUBLINK")) {
        return ebb_bind_fail(binder, node, "SQLite has no arrays");
    }
    select->ignores_duplicate_rows = true;
    if (select->compound == COMPOUND_NONE && !select->grouped && !select->distinct &&
        select->order.count == 0) {
        select->outputs.count = 0;
        EBB_PUSH(binder->arena, select->outputs,
                 ebb_expr_literal(binder->arena, ebb_integer_value(1)));
    }
    return ebb_expr_from_template(binder->arena, OP_OTHER, PRECEDENCE_ATOM, "EXISTS $",
                                  EXPRS(ebb_expr_subquery(binder->arena, select)));
}
