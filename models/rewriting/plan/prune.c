#include "plan/planner.h"

static bool can_prune(const struct select *select) {
    if (select->compound != COMPOUND_NONE) {
        return select->compound == COMPOUND_UNION && select->all && can_prune(select->left) &&
               can_prune(select->right);
    }
    bool is_prunable = !select->distinct && select->sets.count == 0;
    for (size_t i = 0; i < select->order.count; i++) {
        is_prunable = is_prunable && select->order.items[i].expr != NULL;
    }
    return is_prunable;
}

/* Whether removing an aggregate could change the result: without keys, aggregates force a single
 * row; with bare columns, a single min() or max() determines their source row. */
static bool depends_on_aggregate_outputs(struct ebb_arena *arena, const struct select *select) {
    if (select->compound != COMPOUND_NONE) {
        return depends_on_aggregate_outputs(arena, select->left) ||
               depends_on_aggregate_outputs(arena, select->right);
    }
    return select->grouped && (select->keys.count == 0 || ebb_has_bare_columns(arena, select));
}

static void keep_used_outputs(struct ebb_arena *arena, const struct source *source,
                              struct select *operand) {
    if (operand->compound != COMPOUND_NONE) {
        keep_used_outputs(arena, source, operand->left);
        keep_used_outputs(arena, source, operand->right);
        return;
    }
    struct exprs kept = {};
    for (size_t i = 0; i < source->columns.count; i++) {
        if (source->columns.items[i]->used) {
            EBB_PUSH(arena, kept, operand->outputs.items[i]);
        }
    }
    if (kept.count == 0) {
        EBB_PUSH(arena, kept, ebb_expr_literal(arena, ebb_integer_value(1)));
    }
    operand->outputs = kept;
}

static void prune_source(struct planner *planner, struct source *source) {
    size_t used_count = 0;
    for (size_t i = 0; i < source->columns.count; i++) {
        used_count += source->columns.items[i]->used;
    }
    if (used_count == source->columns.count || !can_prune(source->select) ||
        depends_on_aggregate_outputs(planner->arena, source->select) ||
        (source->is_fragment && !source->select->grouped &&
         !ebb_tier_accepts_step(planner, EBB_STEP_PROJECT, OP(PROJECT)))) {
        return;
    }
    keep_used_outputs(planner->arena, source, source->select);
    used_count = 0;
    for (size_t i = 0; i < source->columns.count; i++) {
        source->columns.items[used_count] = source->columns.items[i];
        used_count += source->columns.items[i]->used;
    }
    source->columns.count = used_count;
    if (used_count == 0) {
        ebb_source_add_column(planner->arena, source, "one",
                              ebb_select_get_first_operand(source->select)->outputs.items[0]);
    }
    if (source->is_fragment) {
        ebb_fragment_record_use(planner, source->select, ebb_make_law_use(LAW_PROJECT));
    }
}

static void prune_block(struct planner *planner, struct select *block) {
    const struct sources leaves = ebb_select_get_leaves(planner->arena, block);
    for (size_t i = 0; i < leaves.count; i++) {
        for (size_t j = 0; j < leaves.items[i]->columns.count; j++) {
            leaves.items[i]->columns.items[j]->used = leaves.items[i]->shared;
        }
    }
    const struct exprs references =
        ebb_collect_columns(planner->arena, ebb_select_get_roots(planner->arena, block));
    for (size_t i = 0; i < references.count; i++) {
        references.items[i]->column->used = true;
    }
    for (size_t i = 0; i < leaves.count; i++) {
        if (leaves.items[i]->kind == SOURCE_SUBQUERY &&
            (leaves.items[i]->is_fragment || !planner->query.restricts_pushdown)) {
            prune_source(planner, leaves.items[i]);
        }
    }
}

void ebb_prune_outputs(struct planner *planner) {
    const struct selects blocks = ebb_select_get_blocks(planner->arena, planner->query.select);
    for (size_t i = blocks.count; i-- > 0;) {
        prune_block(planner, blocks.items[i]);
    }
}
