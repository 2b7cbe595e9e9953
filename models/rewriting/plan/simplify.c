/* Moves filters and projections towards the tables, before and between the tiers. */
#include "plan/planner.h"

/* All operands of a set operation must have the same affinities, or the pushed filter would convert
 * values differently. */
static bool can_sink_into(const struct source *source, const struct select *operand) {
    if (operand->compound != COMPOUND_NONE) {
        return can_sink_into(source, operand->left) && can_sink_into(source, operand->right);
    }
    bool is_eligible = ebb_select_keeps_all_rows(operand) && operand->sets.count == 0 &&
                       (!operand->grouped || operand->keys.count > 0);
    for (size_t i = 0; is_eligible && i < operand->outputs.count; i++) {
        is_eligible =
            ebb_expr_is_inlinable(operand->outputs.items[i]) &&
            ebb_expr_get_affinity(operand->outputs.items[i]) == source->columns.items[i]->affinity;
    }
    return is_eligible;
}

static void sink_condition(struct ebb_arena *arena, const struct source *source,
                           struct select *operand, const struct expr *condition) {
    if (operand->compound != COMPOUND_NONE) {
        sink_condition(arena, source, operand->left, condition);
        sink_condition(arena, source, operand->right, condition);
    } else {
        ebb_add_conjuncts(arena, operand->grouped ? &operand->having : &operand->where,
                          ebb_inline_outputs(arena, source, operand, condition));
    }
}

/* Returns the only source that `condition` reads, or NULL. */
static struct source *find_single_source(struct ebb_arena *arena, struct expr *condition) {
    const struct exprs columns = ebb_collect_columns(arena, EXPRS(condition));
    for (size_t i = 1; i < columns.count; i++) {
        if (columns.items[i]->column->source != columns.items[0]->column->source) {
            return NULL;
        }
    }
    return columns.count > 0 && !ebb_expr_has(condition, EXPR_SUBQUERY)
               ? columns.items[0]->column->source
               : NULL;
}

static void sink_filters(struct ebb_arena *arena, struct select *block) {
    const struct sources leaves = ebb_select_get_leaves(arena, block);
    size_t kept = 0;
    for (size_t i = 0; i < block->where.count; i++) {
        struct expr *condition = block->where.items[i];
        const struct source *source = find_single_source(arena, condition);
        if (source != NULL && source->kind == SOURCE_SUBQUERY && !source->nullable &&
            ebb_sources_contain(leaves, source) && can_sink_into(source, source->select)) {
            sink_condition(arena, source, source->select, condition);
        } else {
            block->where.items[kept++] = condition;
        }
    }
    block->where.count = kept;
}

/* A HAVING condition that reads only grouping keys can be evaluated before grouping. */
static void move_having_to_where(struct ebb_arena *arena, struct select *block) {
    if (block->keys.count == 0 || block->having.count == 0 || ebb_has_bare_columns(arena, block)) {
        return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < block->having.count; i++) {
        struct expr *condition = block->having.items[i];
        if (ebb_expr_has(condition, EXPR_AGGREGATE) || ebb_expr_has(condition, EXPR_SUBQUERY)) {
            block->having.items[kept++] = condition;
        } else {
            EBB_PUSH(arena, block->where, condition);
        }
    }
    block->having.count = kept;
}

void ebb_simplify_query(struct planner *planner) {
    struct ebb_arena *arena = planner->arena;
    if (planner->query.restricts_pushdown) {
        return;
    }
    struct selects blocks = ebb_select_get_blocks(arena, planner->query.select);
    for (size_t i = 0; i < blocks.count; i++) {
        ebb_flatten_all(arena, blocks.items[i]);
    }
    blocks = ebb_select_get_blocks(arena, planner->query.select);
    for (size_t i = blocks.count; i-- > 0;) {
        ebb_rewrite_for_all(planner, blocks.items[i]);
        move_having_to_where(arena, blocks.items[i]);
        sink_filters(arena, blocks.items[i]);
    }
    ebb_prune_outputs(planner);
}
