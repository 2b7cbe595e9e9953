#include "sql/tree.h"

#include <ebbsim/text.h>

#include <string.h>
#include <strings.h>

static void walk_all(struct exprs list, bool (*visit)(struct expr *, void *), void *context) {
    for (size_t i = 0; i < list.count; i++) {
        ebb_expr_walk(list.items[i], visit, context);
    }
}

void ebb_expr_walk(struct expr *expr, bool (*visit)(struct expr *, void *), void *context) {
    if (expr != NULL && visit(expr, context)) {
        walk_all(expr->args, visit, context);
        ebb_select_walk(expr->select, visit, context);
    }
}

static void walk_source(struct source *source, bool (*visit)(struct expr *, void *),
                        void *context) {
    if (source != NULL) {
        walk_source(source->left, visit, context);
        walk_source(source->right, visit, context);
        walk_all(source->on, visit, context);
        ebb_select_walk(source->select, visit, context);
    }
}

void ebb_select_walk(struct select *select, bool (*visit)(struct expr *, void *), void *context) {
    if (select == NULL) {
        return;
    }
    ebb_select_walk(select->left, visit, context);
    ebb_select_walk(select->right, visit, context);
    for (size_t i = 0; i < select->from.count; i++) {
        walk_source(select->from.items[i], visit, context);
    }
    walk_all(select->where, visit, context);
    walk_all(select->keys, visit, context);
    walk_all(select->having, visit, context);
    walk_all(select->outputs, visit, context);
    for (size_t i = 0; i < select->order.count; i++) {
        ebb_expr_walk(select->order.items[i].expr, visit, context);
    }
    ebb_expr_walk(select->limit, visit, context);
    ebb_expr_walk(select->offset, visit, context);
}

struct search {
    struct ebb_arena *arena;
    enum expr_kind kind;
    struct exprs covered;
    struct exprs found;
};

static bool collect_node(struct expr *expr, void *context) {
    struct search *search = context;
    if (ebb_exprs_find(search->covered, expr) < search->covered.count) {
        return false;
    }
    if (expr->kind == search->kind) {
        EBB_PUSH(search->arena, search->found, expr);
        return false;
    }
    return expr->kind != EXPR_SUBQUERY || search->kind == EXPR_COLUMN;
}

struct exprs ebb_collect_nodes(struct ebb_arena *arena, struct exprs roots, enum expr_kind kind) {
    struct search search = {.arena = arena, .kind = kind};
    walk_all(roots, collect_node, &search);
    return search.found;
}

struct exprs ebb_collect_columns(struct ebb_arena *arena, struct exprs roots) {
    return ebb_collect_nodes(arena, roots, EXPR_COLUMN);
}

struct exprs ebb_find_uncovered_columns(struct ebb_arena *arena, struct exprs roots,
                                        struct sources sources, struct exprs covered) {
    struct search search = {.arena = arena, .kind = EXPR_COLUMN, .covered = covered};
    struct exprs uncovered = {};
    walk_all(roots, collect_node, &search);
    for (size_t i = 0; i < search.found.count; i++) {
        struct expr *found = search.found.items[i];
        if (ebb_sources_contain(sources, found->column->source) &&
            ebb_exprs_find(uncovered, found) == uncovered.count) {
            EBB_PUSH(arena, uncovered, found);
        }
    }
    return uncovered;
}

struct exprs ebb_select_get_results(struct ebb_arena *arena, const struct select *select) {
    struct exprs results = {};
    ebb_exprs_extend(arena, &results, select->outputs);
    ebb_exprs_extend(arena, &results, select->having);
    for (size_t i = 0; i < select->order.count; i++) {
        if (select->order.items[i].expr != NULL) {
            EBB_PUSH(arena, results, select->order.items[i].expr);
        }
    }
    return results;
}

static void list_sources(struct ebb_arena *arena, struct source *source, bool joins,
                         struct sources *list) {
    if (source->kind == SOURCE_JOIN) {
        list_sources(arena, source->left, joins, list);
        list_sources(arena, source->right, joins, list);
    }
    if ((source->kind == SOURCE_JOIN) == joins) {
        EBB_PUSH(arena, *list, source);
    }
}

static struct sources collect_sources(struct ebb_arena *arena, const struct select *select,
                                      bool joins) {
    struct sources list = {};
    for (size_t i = 0; i < select->from.count; i++) {
        list_sources(arena, select->from.items[i], joins, &list);
    }
    return list;
}

struct sources ebb_select_get_leaves(struct ebb_arena *arena, const struct select *select) {
    return collect_sources(arena, select, false);
}

struct sources ebb_select_get_joins(struct ebb_arena *arena, const struct select *select) {
    return collect_sources(arena, select, true);
}

struct exprs ebb_select_get_roots(struct ebb_arena *arena, const struct select *select) {
    struct exprs roots = ebb_select_get_results(arena, select);
    ebb_exprs_extend(arena, &roots, select->where);
    ebb_exprs_extend(arena, &roots, select->keys);
    for (int joins = 0; joins < 2; joins++) {
        const struct sources sources = collect_sources(arena, select, joins);
        for (size_t i = 0; i < sources.count; i++) {
            ebb_exprs_extend(arena, &roots, sources.items[i]->on);
        }
    }
    if (select->limit != NULL) {
        EBB_PUSH(arena, roots, select->limit);
    }
    if (select->offset != NULL) {
        EBB_PUSH(arena, roots, select->offset);
    }
    return roots;
}

static void list_blocks(struct ebb_arena *arena, struct select *select, struct selects *blocks) {
    if (select->compound != COMPOUND_NONE) {
        list_blocks(arena, select->left, blocks);
        list_blocks(arena, select->right, blocks);
        return;
    }
    const struct sources leaves = ebb_select_get_leaves(arena, select);
    for (size_t i = 0; i < leaves.count; i++) {
        if (leaves.items[i]->select != NULL) {
            list_blocks(arena, leaves.items[i]->select, blocks);
        }
    }
    const struct exprs inner =
        ebb_collect_nodes(arena, ebb_select_get_roots(arena, select), EXPR_SUBQUERY);
    for (size_t i = 0; i < inner.count; i++) {
        list_blocks(arena, inner.items[i]->select, blocks);
    }
    EBB_PUSH(arena, *blocks, select);
}

struct selects ebb_select_get_blocks(struct ebb_arena *arena, struct select *select) {
    struct selects blocks = {};
    list_blocks(arena, select, &blocks);
    return blocks;
}

const struct select *ebb_select_get_first_operand(const struct select *select) {
    return select->compound != COMPOUND_NONE ? ebb_select_get_first_operand(select->left) : select;
}

size_t ebb_get_column_index(const struct attribute *column) {
    size_t index = 0;
    while (column->source->columns.items[index] != column) {
        index++;
    }
    return index;
}

const struct expr *ebb_expr_find_origin(const struct expr *expr) {
    if (expr->column != NULL && expr->column->source->kind == SOURCE_SUBQUERY) {
        const struct select *operand = ebb_select_get_first_operand(expr->column->source->select);
        return ebb_expr_find_origin(operand->outputs.items[ebb_get_column_index(expr->column)]);
    }
    return expr->select != NULL
               ? ebb_expr_find_origin(ebb_select_get_first_operand(expr->select)->outputs.items[0])
               : expr;
}

bool ebb_select_has_window(const struct select *select) {
    bool found = false;
    for (size_t i = 0; i < select->outputs.count; i++) {
        found = found || ebb_expr_has(select->outputs.items[i], EXPR_WINDOW);
    }
    for (size_t i = 0; i < select->order.count; i++) {
        const struct expr *term = select->order.items[i].expr;
        found = found || (term != NULL && ebb_expr_has(term, EXPR_WINDOW));
    }
    return found;
}

bool ebb_sources_contain(struct sources sources, const struct source *source) {
    for (size_t i = 0; i < sources.count; i++) {
        if (sources.items[i] == source) {
            return true;
        }
    }
    return false;
}

static const char *derive_column_name(struct ebb_arena *arena, const struct expr *expr) {
    if (expr->kind == EXPR_COLUMN) {
        return expr->column->name;
    }
    if (expr->name == NULL) {
        return "value";
    }
    const struct expr *first = expr->args.count > 0 ? expr->args.items[0] : expr;
    if (first->kind != EXPR_COLUMN) {
        return expr->name;
    }
    const char *name = first->column->name;
    const bool has_prefix = strncmp(name, expr->name, strlen(expr->name)) == 0;
    return has_prefix ? name : ebb_format(arena, "%s_%s", expr->name, name);
}

static bool has_column(const struct source *source, const char *name) {
    for (size_t i = 0; i < source->columns.count; i++) {
        if (strcasecmp(source->columns.items[i]->name, name) == 0) {
            return true;
        }
    }
    return false;
}

struct attribute *ebb_source_add_column(struct ebb_arena *arena, struct source *source,
                                        const char *name, const struct expr *expr) {
    struct attribute *column = EBB_NEW(arena, struct attribute, 1);
    if (expr->kind == EXPR_COLUMN && source->is_fragment) {
        *column = *expr->column;
    }
    column->type = ebb_expr_get_type(expr);
    column->affinity = ebb_expr_get_affinity(expr);
    column->logical = expr->logical;
    column->source = source;
    name = name != NULL ? name : derive_column_name(arena, expr);
    column->name = name;
    for (size_t n = source->columns.count + 1; has_column(source, column->name); n++) {
        column->name = ebb_format(arena, "%s_%zu", name, n);
    }
    EBB_PUSH(arena, source->columns, column);
    return column;
}

struct expr *ebb_source_add_output(struct ebb_arena *arena, struct source *source,
                                   const struct expr *expr) {
    struct exprs *outputs = &source->select->outputs;
    const size_t index = ebb_exprs_find(*outputs, expr);
    if (index >= source->columns.count) {
        EBB_PUSH(arena, *outputs, ebb_expr_clone(arena, expr));
        return ebb_expr_column(arena, ebb_source_add_column(arena, source, NULL, expr));
    }
    return ebb_expr_column(arena, source->columns.items[index]);
}

struct redirection {
    struct ebb_arena *arena;
    const struct source *source;
};

static bool redirect_expr(struct expr *expr, void *context) {
    const struct redirection *to = context;
    if (expr->kind == EXPR_AGGREGATE || ebb_expr_is_constant(expr)) {
        return true;
    }
    const size_t index = ebb_exprs_find(to->source->select->outputs, expr);
    if (index >= to->source->columns.count) {
        return true;
    }
    *expr = *ebb_expr_column(to->arena, to->source->columns.items[index]);
    return false;
}

void ebb_source_redirect(struct ebb_arena *arena, const struct source *source, struct exprs roots) {
    walk_all(roots, redirect_expr, &(struct redirection){arena, source});
}

struct source *ebb_select_lift_groups(struct ebb_arena *arena, struct select *select) {
    struct source *groups = EBB_NEW(arena, struct source, 1);
    struct select *inner = EBB_NEW(arena, struct select, 1);
    const struct source *first = select->from.count > 0 ? select->from.items[0] : NULL;
    *inner = (struct select){.from = select->from,
                             .where = select->where,
                             .grouped = true,
                             .keys = select->keys,
                             .sets = select->sets};
    *groups = (struct source){.kind = SOURCE_SUBQUERY,
                              .select = inner,
                              .name = first != NULL && first->name != NULL ? first->name : "groups",
                              .is_fragment = first != NULL && first->is_fragment};
    for (size_t i = 0; i < inner->keys.count; i++) {
        ebb_source_add_output(arena, groups, inner->keys.items[i]);
    }
    const struct exprs results = ebb_select_get_results(arena, select);
    const struct exprs aggregates = ebb_collect_nodes(arena, results, EXPR_AGGREGATE);
    for (size_t i = 0; i < aggregates.count; i++) {
        *aggregates.items[i] = *ebb_source_add_output(arena, groups, aggregates.items[i]);
    }
    ebb_source_redirect(arena, groups, results);
    select->where = select->having;
    select->grouped = false;
    select->sets.count = 0;
    select->keys = select->having = (struct exprs){};
    select->from = (struct sources){};
    EBB_PUSH(arena, select->from, groups);
    return groups;
}
