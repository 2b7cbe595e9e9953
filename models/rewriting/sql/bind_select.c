/* SELECT, VALUES and set operations. */
#include "sql/binder.h"

#include <ebbsim/text.h>

#include <string.h>

constexpr int MAX_OUTPUTS = 2000; /* SQLite's limit */

static void reject_writes(struct binder *binder, const json_t *node) {
    const json_t *queries =
        ebb_syntax_get_member(ebb_syntax_get_member(node, "withClause"), "ctes");
    for (size_t i = 0; i < json_array_size(queries); i++) {
        const json_t *query = ebb_syntax_get_member(json_array_get(queries, i), "CommonTableExpr");
        const json_t *select =
            ebb_syntax_get_member(ebb_syntax_get_member(query, "ctequery"), "SelectStmt");
        if (select == NULL) {
            ebb_bind_fail(binder, query, "expected a read-only query, but this WITH changes data");
        } else {
            reject_writes(binder, select);
        }
    }
    if (ebb_syntax_get_member(node, "intoClause") != NULL ||
        ebb_syntax_get_member(node, "lockingClause") != NULL) {
        ebb_bind_fail(binder,
                      ebb_syntax_get_member(ebb_syntax_get_member(node, "intoClause"), "rel"),
                      "expected a read-only query, without INTO or FOR UPDATE");
    }
}

static void add_ctes(struct binder *binder, const struct scope *scope, const json_t *clause) {
    const json_t *queries = ebb_syntax_get_member(clause, "ctes");
    for (size_t i = 0; i < json_array_size(queries); i++) {
        struct cte *with = EBB_NEW(binder->arena, struct cte, 1);
        *with = (struct cte){binder->with,
                             ebb_syntax_get_member(json_array_get(queries, i), "CommonTableExpr"),
                             scope, ebb_syntax_get_flag(clause, "recursive"), NULL};
        binder->with = with;
    }
}

static void add_star(struct binder *binder, const struct scope *scope, struct select *select,
                     const char *table, struct names *names) {
    const size_t initial_count = names->count;
    for (size_t i = 0; i < scope->columns.count; i++) {
        const struct visible_column *column = &scope->columns.items[i];
        if (table == NULL ? !column->hidden
                          : column->table != NULL && ebb_identifiers_match(table, column->table)) {
            EBB_PUSH(binder->arena, select->outputs, ebb_expr_clone(binder->arena, column->expr));
            EBB_PUSH(binder->arena, *names, column->name);
        }
    }
    if (names->count == initial_count) {
        ebb_bind_fail(binder, NULL, "there is no table %s", table != NULL ? table : "for the *");
    }
}

static const char *get_output_name(const struct binder *binder, const struct scope *scope,
                                   const json_t *target) {
    const json_t *fields = ebb_syntax_get_member(
        ebb_syntax_get_member(ebb_syntax_get_member(target, "val"), "ColumnRef"), "fields");
    const char *column =
        ebb_syntax_get_member(target, "name") == NULL ? ebb_syntax_get_identifier(fields, 0) : NULL;
    for (size_t i = 0; column != NULL && i < scope->columns.count; i++) {
        if (ebb_identifiers_match(column, scope->columns.items[i].name)) {
            return scope->columns.items[i].name;
        }
    }
    return ebb_get_target_text(binder, target);
}

static void bind_outputs(struct binder *binder, const struct scope *scope, struct select *select,
                         const json_t *targets, struct names *names) {
    for (size_t i = 0; i < json_array_size(targets) && names->count <= MAX_OUTPUTS; i++) {
        const json_t *target = ebb_syntax_get_member(json_array_get(targets, i), "ResTarget");
        const json_t *value = ebb_syntax_get_member(target, "val");
        const json_t *fields =
            ebb_syntax_get_member(ebb_syntax_get_member(value, "ColumnRef"), "fields");
        if (fields != NULL && ebb_syntax_get_identifier(fields, 0) == NULL) {
            add_star(binder, scope, select, ebb_syntax_get_identifier(fields, 1), names);
            continue;
        }
        struct expr *output = ebb_bind_expr(binder, scope, value);
        ebb_reject_month_interval(binder, output);
        EBB_PUSH(binder->arena, select->outputs, output);
        EBB_PUSH(binder->arena, *names, get_output_name(binder, scope, target));
    }
    if (names->count == 0 || names->count > MAX_OUTPUTS) {
        ebb_bind_fail(binder, NULL, "SELECT needs from 1 to %d columns", MAX_OUTPUTS);
    }
}

size_t ebb_bind_position(struct binder *binder, const struct select *select, const json_t *node) {
    const json_t *constant = ebb_syntax_get_member(node, "A_Const");
    if (ebb_syntax_get_member(constant, "ival") == NULL) {
        return SIZE_MAX;
    }
    const json_int_t position =
        json_integer_value(ebb_syntax_get_member(ebb_syntax_get_member(constant, "ival"), "ival"));
    if (position < 1 || (size_t)position > select->outputs.count) {
        ebb_bind_fail(binder, constant, "expected a position from 1 to %zu", select->outputs.count);
        return SIZE_MAX;
    }
    return (size_t)position - 1;
}

static size_t resolve_output_index(struct binder *binder, const struct scope *scope,
                                   const struct select *select, struct names names,
                                   const json_t *node) {
    const char *name = ebb_get_unqualified_name(node);
    if (name == NULL) {
        return ebb_bind_position(binder, select, node);
    }
    const json_t *aliased = ebb_scope_find_alias(scope, name);
    size_t found = SIZE_MAX;
    for (size_t i = names.count; i-- > 0;) {
        /* An alias takes precedence over a column of the same name. */
        const struct attribute *column = select->outputs.items[i]->column;
        const bool is_shadowed = aliased != NULL && found != SIZE_MAX && column != NULL &&
                                 ebb_identifiers_match(name, column->name);
        found = ebb_identifiers_match(name, names.items[i]) && !is_shadowed ? i : found;
    }
    return found;
}

static void bind_order(struct binder *binder, const struct scope *scope, struct select *select,
                       struct names names, const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *sort = ebb_syntax_get_member(json_array_get(list, i), "SortBy");
        const json_t *node = ebb_syntax_get_member(sort, "node");
        struct order_term term = {NULL, resolve_output_index(binder, scope, select, names, node),
                                  ebb_bind_direction(binder, sort)};
        if (term.output == SIZE_MAX) {
            term.expr = ebb_bind_expr(binder, scope, node);
        } else if (!ebb_expr_has(select->outputs.items[term.output], EXPR_SUBQUERY)) {
            term.expr = ebb_expr_clone(binder->arena, select->outputs.items[term.output]);
        }
        EBB_PUSH(binder->arena, select->order, term);
    }
}

static struct expr *bind_count(struct binder *binder, const struct select *select,
                               const json_t *node) {
    if (node == NULL || ebb_syntax_get_flag(ebb_syntax_get_member(node, "A_Const"), "isnull")) {
        return NULL;
    }
    binder->query->order_matters |= binder->depth > 1;
    return ebb_bind_expr(binder, &(struct scope){.select = select}, node);
}

static struct exprs get_conjuncts(struct ebb_arena *arena, struct expr *condition) {
    struct exprs conjuncts = {};
    ebb_add_conjuncts(arena, &conjuncts, condition);
    return conjuncts;
}

/* Returns the comparisons of two columns that are conjuncts of every operand of `disjunction`. */
static struct exprs find_common_comparisons(struct ebb_arena *arena,
                                            const struct expr *disjunction) {
    const struct exprs candidates = get_conjuncts(arena, disjunction->args.items[0]);
    struct exprs common = {};
    for (size_t i = 0; i < candidates.count; i++) {
        const struct expr *candidate = candidates.items[i];
        bool is_common = ebb_is_comparison(candidate->op) &&
                         candidate->args.items[0]->column != NULL &&
                         candidate->args.items[1]->column != NULL;
        for (size_t j = 1; is_common && j < disjunction->args.count; j++) {
            const struct exprs others = get_conjuncts(arena, disjunction->args.items[j]);
            is_common = ebb_exprs_find(others, candidate) < others.count;
        }
        if (is_common) {
            EBB_PUSH(arena, common, ebb_expr_clone(arena, candidate));
        }
    }
    return common;
}

/* A join condition that is repeated in each operand of an OR is also added as a conjunct, where
 * SQLite and the planner can use it. */
static void bind_condition(struct binder *binder, const struct scope *scope,
                           struct exprs *conjuncts, const json_t *node) {
    if (node != NULL) {
        ebb_add_conjuncts(binder->arena, conjuncts, ebb_bind_expr(binder, scope, node));
    }
    for (size_t i = 0; i < conjuncts->count; i++) {
        if (ebb_expr_is(conjuncts->items[i], OP_OR)) {
            ebb_exprs_extend(binder->arena, conjuncts,
                             find_common_comparisons(binder->arena, conjuncts->items[i]));
        }
    }
}

static void select_all_from(struct binder *binder, struct scope *scope, struct select *select,
                            struct source *source, struct names *names) {
    const struct names given = *names;
    *names = (struct names){};
    EBB_PUSH(binder->arena, select->from, source);
    ebb_scope_add(binder, scope, source, given);
    add_star(binder, scope, select, NULL, names);
}

static struct source *bind_values(struct binder *binder, const struct scope *scope,
                                  const json_t *lists) {
    struct source *source = EBB_NEW(binder->arena, struct source, 1);
    *source = (struct source){.kind = SOURCE_VALUES, .name = "list"};
    for (size_t i = 0; i < json_array_size(lists); i++) {
        const json_t *items =
            ebb_syntax_get_member(ebb_syntax_get_member(json_array_get(lists, i), "List"), "items");
        EBB_PUSH(binder->arena, source->on,
                 ebb_expr_row(binder->arena, ebb_bind_list(binder, scope, items)));
    }
    const size_t width = source->on.count > 0 ? source->on.items[0]->args.count : 0;
    for (size_t j = 0; j < width && j <= MAX_OUTPUTS; j++) {
        struct exprs cells = {};
        for (size_t i = 0; i < source->on.count && j < source->on.items[i]->args.count; i++) {
            EBB_PUSH(binder->arena, cells, source->on.items[i]->args.items[j]);
        }
        struct attribute *column = ebb_source_add_column(
            binder->arena, source, ebb_format(binder->arena, "column%zu", j + 1),
            ebb_expr_literal(binder->arena, (struct value){}));
        column->logical = ebb_unify_types(binder, cells);
        for (size_t i = 0; i < cells.count; i++) {
            column->is_floating_point |= ebb_expr_is_floating_point(cells.items[i]);
        }
    }
    return source;
}

static struct select *bind_compound(struct binder *binder, const struct scope *outer,
                                    const json_t *node, struct names *names) {
    struct select *select = EBB_NEW(binder->arena, struct select, 1);
    struct names others = {};
    select->compound = ebb_syntax_member_equals(node, "op", "SETOP_UNION")    ? COMPOUND_UNION
                       : ebb_syntax_member_equals(node, "op", "SETOP_EXCEPT") ? COMPOUND_EXCEPT
                                                                              : COMPOUND_INTERSECT;
    select->all = ebb_syntax_get_flag(node, "all");
    select->left = ebb_bind_select(binder, outer, ebb_syntax_get_member(node, "larg"), names);
    select->right = ebb_bind_select(binder, outer, ebb_syntax_get_member(node, "rarg"), &others);
    select->left->ignores_duplicate_rows = select->right->ignores_duplicate_rows = !select->all;
    if (others.count != names->count) {
        ebb_bind_fail(binder, NULL, "the sides of a set operation have %zu and %zu columns",
                      names->count, others.count);
    }
    ebb_unify_outputs(binder, select, (struct exprs){});
    return select;
}

static void bind_simple_select(struct binder *binder, struct scope *scope, struct select *select,
                               const json_t *node, struct names *names) {
    const json_t *distinct = ebb_syntax_get_member(node, "distinctClause");
    select->distinct = distinct != NULL;
    if (json_object_size(json_array_get(distinct, 0)) > 0) {
        ebb_bind_fail(binder, NULL, "SQLite has no DISTINCT ON; filter on row_number() instead");
    }
    ebb_bind_from(binder, scope, select, ebb_syntax_get_member(node, "fromClause"));
    bind_outputs(binder, scope, select, ebb_syntax_get_member(node, "targetList"), names);
    scope->targets = ebb_syntax_get_member(node, "targetList");
    bind_condition(binder, scope, &select->where, ebb_syntax_get_member(node, "whereClause"));
    bind_condition(binder, scope, &select->having, ebb_syntax_get_member(node, "havingClause"));
}

static struct select *bind_body(struct binder *binder, const struct scope *outer,
                                const json_t *node, struct names *names) {
    struct select *select = EBB_NEW(binder->arena, struct select, 1);
    struct scope scope = {outer, .select = select,
                          .windows = ebb_syntax_get_member(node, "windowClause")};
    if (ebb_syntax_get_member(node, "larg") != NULL) {
        struct select *compound = bind_compound(binder, outer, node, names);
        if (ebb_syntax_get_member(node, "sortClause") == NULL &&
            ebb_syntax_get_member(node, "limitCount") == NULL &&
            ebb_syntax_get_member(node, "limitOffset") == NULL) {
            return compound;
        }
        select_all_from(binder, &scope, select, ebb_bind_derived(binder, compound, *names), names);
    } else if (ebb_syntax_get_member(node, "valuesLists") != NULL) {
        select_all_from(binder, &scope, select,
                        bind_values(binder, &scope, ebb_syntax_get_member(node, "valuesLists")),
                        names);
    } else {
        bind_simple_select(binder, &scope, select, node, names);
    }
    if (ebb_syntax_member_equals(node, "limitOption", "LIMIT_OPTION_WITH_TIES")) {
        ebb_bind_fail(binder, NULL, "SQLite has no WITH TIES; filter on rank() instead");
    }
    bind_order(binder, &scope, select, *names, ebb_syntax_get_member(node, "sortClause"));
    select->limit = bind_count(binder, select, ebb_syntax_get_member(node, "limitCount"));
    select->offset = bind_count(binder, select, ebb_syntax_get_member(node, "limitOffset"));
    ebb_bind_groups(binder, &scope, select, node);
    return select;
}

struct select *ebb_bind_select(struct binder *binder, const struct scope *outer, const json_t *node,
                               struct names *names) {
    reject_writes(binder, node);
    if (!ebb_bind_enter(binder, node)) {
        return EBB_NEW(binder->arena, struct select, 1);
    }
    const struct cte *outer_with = binder->with;
    add_ctes(binder, outer, ebb_syntax_get_member(node, "withClause"));
    struct select *select = bind_body(binder, outer, node, names);
    binder->with = outer_with;
    binder->depth--;
    return select;
}
