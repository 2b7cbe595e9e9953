#include "sql/parse.h"

#include "sql/binder.h"

#include <ebbsim/text.h>

#include <string.h>

static void add_order_term(struct ebb_arena *arena, struct select *select,
                           const struct expr *expr) {
    for (size_t i = 0; i < select->order.count; i++) {
        const struct expr *term = select->order.items[i].expr;
        if (term != NULL && ebb_expr_equal(term, expr)) {
            return;
        }
    }
    EBB_PUSH(arena, select->order, (struct order_term){ebb_expr_clone(arena, expr), 0, ""});
}

/* Appends tie-breaking ORDER BY terms. Prefers input columns or grouping keys to outputs, since
 * more tiers can sort by them. */
static void break_ties(struct ebb_arena *arena, struct select *select) {
    const bool by_outputs = select->distinct || ebb_select_has_window(select) ||
                            ebb_collect_nodes(arena, select->keys, EXPR_SUBQUERY).count > 0;
    struct exprs basis = by_outputs ? select->outputs : select->keys;
    if (!by_outputs && !select->grouped) {
        basis = ebb_find_uncovered_columns(arena, select->outputs,
                                           ebb_select_get_leaves(arena, select), (struct exprs){});
    }
    for (size_t i = 0; i < basis.count; i++) {
        if (ebb_expr_has(basis.items[i], EXPR_SUBQUERY)) {
            EBB_PUSH(arena, select->order, (struct order_term){NULL, i, ""});
        } else {
            add_order_term(arena, select, basis.items[i]);
        }
    }
}

bool ebb_sql_parse(struct ebb_arena *arena, const struct catalog *catalog, const char *sql,
                   struct query *query, struct ebb_error *error) {
    json_t *syntax = ebb_syntax_parse_input(sql, 0, error);
    if (syntax == NULL) {
        return false;
    }
    struct binder binder = {arena, catalog, sql, .query = query, .error = error};
    struct names names = {};
    *query = (struct query){};
    query->select = ebb_bind_select(&binder, NULL, syntax, &names);
    query->syntax_node_count = binder.nodes;
    json_decref(syntax);
    for (size_t i = 0; i < names.count; i++) {
        EBB_PUSH(arena, query->header, names.items[i]);
    }
    if (!binder.failed && query->select->order.count > 0) {
        break_ties(arena, query->select);
    }
    return !binder.failed;
}

struct expr *ebb_sql_parse_expr(struct ebb_arena *arena, struct source *source, const char *text,
                                struct ebb_error *error) {
    static const char prefix[] = "SELECT WHERE ";
    struct binder binder = {
        arena,          &(struct catalog){}, ebb_format(arena, "%s%s", prefix, text),
        strlen(prefix), &(struct query){},   .error = error};
    json_t *syntax = ebb_syntax_parse_input(binder.sql, binder.start, error);
    if (syntax == NULL) {
        return NULL;
    }
    struct select select = {.from = {&source, 1, 1}};
    struct scope scope = {.select = &select};
    ebb_scope_add(&binder, &scope, source, (struct names){});
    /* Every SelectStmt has the members `op` and `limitOption`. */
    if (json_object_size(syntax) > 3 || ebb_syntax_get_member(syntax, "whereClause") == NULL) {
        ebb_bind_fail(&binder, NULL, "expected a condition and nothing else");
    }
    struct expr *expr =
        ebb_bind_expr(&binder, &scope, ebb_syntax_get_member(syntax, "whereClause"));
    json_decref(syntax);
    return binder.failed ? NULL : expr;
}
