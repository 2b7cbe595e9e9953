/* Merges subqueries into the enclosing select. */
#include "plan/planner.h"

/* Expression nodes. Keeps nested subqueries from growing an expression exponentially. */
constexpr size_t MAX_INLINED_NODES = 40;

struct inlining {
    struct ebb_arena *arena;
    const struct source *source;
    const struct select *operand;
};

static bool inline_output(struct expr *expr, void *context) {
    const struct inlining *inlining = context;
    if (expr->kind != EXPR_COLUMN || expr->column->source != inlining->source) {
        return true;
    }
    const size_t index = ebb_get_column_index(expr->column);
    *expr = *ebb_expr_clone(inlining->arena, inlining->operand->outputs.items[index]);
    return false;
}

struct expr *ebb_inline_outputs(struct ebb_arena *arena, const struct source *source,
                                const struct select *operand, const struct expr *expr) {
    struct expr *copy = ebb_expr_clone(arena, expr);
    ebb_expr_walk(copy, inline_output, &(struct inlining){arena, source, operand});
    return copy;
}

bool ebb_select_keeps_all_rows(const struct select *select) {
    return select->limit == NULL && select->offset == NULL && !ebb_select_has_window(select);
}

bool ebb_select_is_spj(const struct select *select) {
    return select->compound == COMPOUND_NONE && !select->grouped && !select->distinct &&
           select->order.count == 0 && ebb_select_keeps_all_rows(select);
}

void ebb_flatten_subquery(struct ebb_arena *arena, struct select *block, size_t index) {
    const struct source *source = block->from.items[index];
    struct select *inner = source->select;
    const struct exprs roots = ebb_select_get_roots(arena, block);
    for (size_t i = 0; i < roots.count; i++) {
        ebb_expr_walk(roots.items[i], inline_output, &(struct inlining){arena, source, inner});
    }
    struct sources from = {};
    for (size_t i = 0; i < block->from.count; i++) {
        for (size_t j = 0; j < (i == index ? inner->from.count : 1); j++) {
            EBB_PUSH(arena, from, i == index ? inner->from.items[j] : block->from.items[i]);
        }
    }
    block->from = from;
    ebb_exprs_extend(arena, &inner->where, block->where);
    block->where = inner->where;
    for (size_t i = 0; i < block->uses.count; i++) {
        EBB_PUSH(arena, inner->uses, block->uses.items[i]);
    }
    block->uses = inner->uses;
}

static bool count_node(struct expr *expr, void *count) {
    *(size_t *)count += expr->kind == EXPR_SUBQUERY ? MAX_INLINED_NODES : 1;
    return true;
}

bool ebb_expr_is_inlinable(struct expr *expr) {
    size_t count = 0;
    ebb_expr_walk(expr, count_node, &count);
    return count < MAX_INLINED_NODES;
}

/* Every output must read a column of the subquery. Otherwise, after inlining, an aggregate over
 * that output would bind to an outer query. */
static bool can_flatten(struct ebb_arena *arena, const struct source *source) {
    if (source->kind != SOURCE_SUBQUERY || source->is_fragment ||
        !ebb_select_is_spj(source->select)) {
        return false;
    }
    const struct sources leaves = ebb_select_get_leaves(arena, source->select);
    for (size_t i = 0; i < source->select->outputs.count; i++) {
        struct expr *output = source->select->outputs.items[i];
        if (!ebb_expr_is_inlinable(output) ||
            ebb_find_uncovered_columns(arena, EXPRS(output), leaves, (struct exprs){}).count == 0) {
            return false;
        }
    }
    return true;
}

void ebb_flatten_all(struct ebb_arena *arena, struct select *block) {
    for (size_t index = block->from.count; index-- > 0;) {
        if (can_flatten(arena, block->from.items[index])) {
            ebb_flatten_subquery(arena, block, index);
        }
    }
}

bool ebb_has_bare_columns(struct ebb_arena *arena, const struct select *block) {
    const struct exprs results = ebb_select_get_results(arena, block);
    struct exprs covered = ebb_collect_nodes(arena, results, EXPR_AGGREGATE);
    ebb_exprs_extend(arena, &covered, block->keys);
    return ebb_find_uncovered_columns(arena, results, ebb_select_get_leaves(arena, block), covered)
               .count > 0;
}
