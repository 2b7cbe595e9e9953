/* Pushes joins, windows, limits and computed outputs. */
#include "plan/planner.h"

#include <stdckdint.h>

static bool joins_locally(const struct planner *planner, const struct select *block,
                          const struct expr *condition) {
    if (!ebb_expr_is(condition, OP_EQUAL)) {
        return false;
    }
    const struct attribute *a = condition->args.items[0]->column;
    const struct attribute *b = condition->args.items[1]->column;
    if (a == NULL || b == NULL || a->source == b->source || !a->source->is_fragment ||
        !b->source->is_fragment || !ebb_sources_contain(block->from, a->source) ||
        !ebb_sources_contain(block->from, b->source)) {
        return false;
    }
    return planner->config->levels[planner->level].hosts == 1 ||
           (a->partition != 0 && a->partition == b->partition &&
            (a->type == TYPE_TEXT) == (b->type == TYPE_TEXT));
}

static void push_join(struct planner *planner, struct select *block, size_t index) {
    struct ebb_arena *arena = planner->arena;
    struct expr *condition = block->where.items[index];
    struct source *left = condition->args.items[0]->column->source;
    struct source *right = condition->args.items[1]->column->source;
    struct exprs columns = ebb_make_column_references(arena, left);
    ebb_exprs_extend(arena, &columns, ebb_make_column_references(arena, right));
    block->where.items[index] = block->where.items[--block->where.count];
    size_t kept = 0;
    for (size_t i = 0; i < block->from.count; i++) {
        block->from.items[kept] = block->from.items[i];
        kept += block->from.items[i] != right;
    }
    block->from.count = kept;
    struct select *select = ebb_fragment_open(planner, left);
    EBB_PUSH(arena, select->from, right);
    EBB_PUSH(arena, select->where, condition);
    ebb_fragment_add_outputs(planner, block, left, columns);
    for (size_t i = 0; i < left->columns.count; i++) {
        left->columns.items[i]->unique = false;
    }
    ebb_fragment_close(planner, left, LAW_JOIN);
}

void ebb_push_joins(struct planner *planner, struct select *block) {
    for (size_t i = 0; i < block->where.count;) {
        if (joins_locally(planner, block, block->where.items[i]) &&
            ebb_tier_accepts_step(planner, EBB_STEP_JOIN, OP(JOIN) | OP(EQUAL) | OP(PROJECT))) {
            push_join(planner, block, i);
            ebb_push_filters(planner, block);
            i = 0;
        } else {
            i++;
        }
    }
}

static void push_expressions(struct planner *planner, struct select *block, struct source *source,
                             struct exprs computed, enum law_id law) {
    struct exprs outputs = ebb_find_needed_columns(planner->arena, block, source, computed);
    ebb_exprs_extend(planner->arena, &outputs, computed);
    ebb_fragment_open(planner, source);
    ebb_fragment_add_outputs(planner, block, source, outputs);
    ebb_fragment_close(planner, source, law);
}

void ebb_push_windows(struct planner *planner, struct select *block) {
    struct source *source = ebb_get_single_fragment(block);
    if (source == NULL || block->grouped) {
        return;
    }
    const struct exprs windows = ebb_collect_nodes(
        planner->arena, ebb_select_get_results(planner->arena, block), EXPR_WINDOW);
    bool is_eligible = windows.count > 0 && ebb_tier_can_run(planner, source, windows);
    for (size_t i = 0; is_eligible && i < windows.count; i++) {
        const struct expr *window = windows.items[i];
        /* A window without columns would also be matched inside the block's subqueries. */
        is_eligible = ebb_expr_has(window, EXPR_COLUMN) &&
                      ebb_tier_colocates_keys(
                          planner, (struct exprs){window->args.items + window->first_partition,
                                                  window->partitions, 0});
    }
    if (is_eligible && ebb_tier_accepts_step(planner, EBB_STEP_WINDOW, OP(PROJECT))) {
        push_expressions(planner, block, source, windows, LAW_WINDOW);
    }
}

/* Returns LIMIT + OFFSET, or -1 unless both are integer literals and the sum fits. */
static int64_t get_row_limit(const struct select *block) {
    const struct value limit = block->limit != NULL ? block->limit->value : (struct value){};
    const struct value offset = block->offset != NULL ? block->offset->value : ebb_integer_value(0);
    int64_t row_limit = -1;
    if (limit.type != TYPE_INTEGER || offset.type != TYPE_INTEGER || limit.integer < 0 ||
        ckd_add(&row_limit, limit.integer, EBB_MAX(offset.integer, 0))) {
        return -1;
    }
    return row_limit;
}

/* With DISTINCT, a per-host LIMIT is sound only if the host's rows remain distinct after
 * projection. */
static bool rows_stay_distinct(struct ebb_arena *arena, const struct select *block,
                               const struct source *source) {
    const struct exprs columns = ebb_make_column_references(arena, source);
    bool stays_distinct = source->select->distinct;
    for (size_t i = 0; i < columns.count; i++) {
        stays_distinct = stays_distinct &&
                         ebb_exprs_find(block->outputs, columns.items[i]) < block->outputs.count;
    }
    return stays_distinct;
}

void ebb_push_limit(struct planner *planner, struct select *block) {
    struct ebb_arena *arena = planner->arena;
    struct source *source = ebb_get_single_fragment(block);
    const int64_t row_limit = get_row_limit(block);
    bool is_eligible = source != NULL && row_limit >= 0 && !block->grouped &&
                       !ebb_select_has_window(block) &&
                       (!block->distinct || rows_stay_distinct(arena, block, source));
    for (size_t i = 0; is_eligible && i < block->order.count; i++) {
        struct expr *term = block->order.items[i].expr;
        is_eligible = term != NULL && ebb_tier_can_run(planner, source, EXPRS(term));
    }
    if (!is_eligible ||
        !ebb_tier_accepts_step(planner, EBB_STEP_LIMIT,
                               OP(LIMIT) | (block->order.count > 0 ? OP(ORDER) : 0))) {
        return;
    }
    const struct exprs columns = ebb_make_column_references(arena, source);
    struct select *select = ebb_fragment_open(planner, source);
    select->limit = ebb_expr_literal(arena, ebb_integer_value(row_limit));
    for (size_t i = 0; i < block->order.count; i++) {
        const struct order_term *term = &block->order.items[i];
        EBB_PUSH(arena, select->order,
                 (struct order_term){ebb_expr_clone(arena, term->expr), 0, term->direction});
    }
    ebb_fragment_add_outputs(planner, block, source, columns);
    ebb_fragment_close(planner, source, LAW_LIMIT);
}

void ebb_push_outputs(struct planner *planner, struct select *block) {
    struct source *source = ebb_get_single_fragment(block);
    struct exprs computed = {};
    if (source == NULL || block->grouped) {
        return;
    }
    for (size_t i = 0; i < block->outputs.count; i++) {
        struct expr *output = block->outputs.items[i];
        if (output->kind == EXPR_SCALAR && ebb_expr_has(output, EXPR_COLUMN) &&
            !ebb_expr_has(output, EXPR_WINDOW) &&
            ebb_tier_can_run(planner, source, EXPRS(output))) {
            EBB_PUSH(planner->arena, computed, output);
        }
    }
    const size_t original_width =
        ebb_find_needed_columns(planner->arena, block, source, (struct exprs){}).count;
    const size_t pushed_width =
        computed.count + ebb_find_needed_columns(planner->arena, block, source, computed).count;
    if (pushed_width < original_width &&
        ebb_tier_accepts_step(planner, EBB_STEP_PROJECT, OP(PROJECT))) {
        push_expressions(planner, block, source, computed, LAW_PROJECT);
    }
}
