/* Pushes down aggregation: complete if each group is on one host, otherwise partial. */
#include "plan/planner.h"
#include "sql/statistics.h"

static struct exprs collect_aggregates(struct ebb_arena *arena, const struct select *block) {
    return ebb_collect_nodes(arena, ebb_select_get_results(arena, block), EXPR_AGGREGATE);
}

bool ebb_push_complete_groups(struct planner *planner, struct select *block) {
    const struct source *source = ebb_get_single_fragment(block);
    /* Pushed groups would arrive in host order, whereas SQLite returns them in key order. */
    const bool reorders = planner->query.order_matters && block->keys.count > 0;
    if (source == NULL || !block->grouped || block->sets.count > 0 || reorders ||
        !ebb_tier_colocates_keys(planner, block->keys) ||
        ebb_has_bare_columns(planner->arena, block)) {
        return false;
    }
    const struct exprs aggregates = collect_aggregates(planner->arena, block);
    if (aggregates.count + block->keys.count == 0 ||
        !ebb_tier_can_run(planner, source, block->keys) ||
        !ebb_tier_can_run(planner, source, aggregates) ||
        !ebb_tier_accepts_step(planner, EBB_STEP_AGGREGATE,
                               block->keys.count > 0 ? OP(GROUP) : 0)) {
        return false;
    }
    ebb_fragment_close(planner, ebb_select_lift_groups(planner->arena, block), LAW_COMPLETE_GROUPS);
    return true;
}

/* Decomposes one aggregate. If `fragment` is NULL, it only collects the partial aggregates. */
struct splitter {
    struct ebb_arena *arena;
    struct source *fragment;
    struct exprs parts;
    bool may_be_empty; /* the final aggregation may have an empty group */
};

/* Returns the aggregate `combiner` applied to the per-host aggregate `partial`. */
static struct expr *make_two_phase_aggregate(struct splitter *splitter, const char *combiner,
                                             const char *partial, struct exprs args) {
    struct expr *part = ebb_expr_call(splitter->arena, partial, args);
    EBB_PUSH(splitter->arena, splitter->parts, part);
    if (splitter->fragment != NULL) {
        part = ebb_source_add_output(splitter->arena, splitter->fragment, part);
    }
    return ebb_expr_call(splitter->arena, combiner, EXPRS(part));
}

static struct expr *make_integer(struct splitter *splitter, int64_t value) {
    return ebb_expr_literal(splitter->arena, ebb_integer_value(value));
}

static struct expr *make_power_sum(struct splitter *splitter, struct exprs args, int y_power,
                                   int x_power) {
    return make_two_phase_aggregate(splitter, "wide_sum", "power_sum",
                                    EXPRS(args.items[0], args.items[args.count - 1],
                                          make_integer(splitter, y_power),
                                          make_integer(splitter, x_power)));
}

/* Decomposes a statistic into counts, sums and sums of products (section 4.2 of the paper). */
static struct expr *split_statistic(struct splitter *splitter, const struct expr *call,
                                    const struct statistic *statistic) {
    struct exprs args = {};
    EBB_PUSH(splitter->arena, args, ebb_expr_literal(splitter->arena, ebb_text_value(call->name)));
    for (size_t i = 0; i < MOMENT_COUNT; i++) {
        EBB_PUSH(splitter->arena, args,
                 statistic->moments >> i & 1
                     ? make_power_sum(splitter, call->args, ebb_moment_powers[i][0],
                                      ebb_moment_powers[i][1])
                     : make_integer(splitter, 0));
    }
    return ebb_expr_call(splitter->arena, "from_sums", args);
}

/* Returns the expression that replaces `call` at the upper tier, or NULL if it is not decomposable.
 */
static struct expr *split_aggregate(struct splitter *splitter, const struct expr *call) {
    const struct statistic *statistic = call->name != NULL ? ebb_find_statistic(call->name) : NULL;
    if (call->name == NULL || call->distinct) {
        return NULL;
    }
    if (statistic != NULL) {
        return split_statistic(splitter, call, statistic);
    }
    if (ebb_expr_calls(call, "count")) {
        struct expr *sum = make_two_phase_aggregate(splitter, "sum", "count", call->args);
        return splitter->may_be_empty ? ebb_expr_call(splitter->arena, "coalesce",
                                                      EXPRS(sum, make_integer(splitter, 0)))
                                      : sum;
    }
    if (ebb_expr_calls(call, "avg")) {
        struct expr *total = make_two_phase_aggregate(splitter, "total", "wide_sum", call->args);
        return ebb_expr_binary(splitter->arena, OP_DIVIDE, total,
                               make_two_phase_aggregate(splitter, "sum", "count", call->args));
    }
    if (call->required_operators == OP(SUM)) {
        const bool exact =
            ebb_expr_get_type(call) == TYPE_INTEGER && call->args.items[0]->column != NULL;
        return make_two_phase_aggregate(splitter, call->name, exact ? "sum" : "wide_sum",
                                        call->args);
    }
    const bool is_self_decomposable =
        (call->required_operators & (OP(MIN) | OP(MAX) | OP(FORALL))) ||
        ebb_expr_calls(call, "bool_or");
    return is_self_decomposable
               ? make_two_phase_aggregate(splitter, call->name, call->name, call->args)
               : NULL;
}

static bool ignores_duplicates(const struct expr *call) {
    return call->name != NULL &&
           (call->distinct || ebb_expr_calls(call, "grouping") || ebb_expr_calls(call, "min") ||
            ebb_expr_calls(call, "max") || ebb_expr_calls(call, "every"));
}

/* Collects the aggregates whose partial form the tier supports. Returns false unless all others are
 * duplicate-insensitive. */
static bool choose_aggregates(struct planner *planner, const struct select *block,
                              const struct source *source, struct exprs *chosen) {
    const struct exprs aggregates = collect_aggregates(planner->arena, block);
    for (size_t i = 0; i < aggregates.count; i++) {
        struct splitter splitter = {.arena = planner->arena};
        if (split_aggregate(&splitter, aggregates.items[i]) != NULL &&
            ebb_tier_can_run(planner, source, splitter.parts)) {
            EBB_PUSH(planner->arena, *chosen, aggregates.items[i]);
        } else if (!ignores_duplicates(aggregates.items[i])) {
            return false;
        }
    }
    return true;
}

static bool reads_only_source(struct ebb_arena *arena, struct expr *expr,
                              const struct source *source) {
    const struct exprs columns = ebb_collect_columns(arena, EXPRS(expr));
    bool is_source_only = columns.count > 0;
    for (size_t i = 0; i < columns.count; i++) {
        is_source_only = is_source_only && columns.items[i]->column->source == source;
    }
    return is_source_only;
}

/* Collects the partial grouping keys: everything that the upper tier reads from `source` outside
 * `chosen`. Returns false if the grouping is unlikely to reduce the row count. */
static bool choose_keys(struct planner *planner, const struct select *block, struct source *source,
                        struct exprs chosen, struct exprs *keys) {
    struct ebb_arena *arena = planner->arena;
    struct exprs covered = {};
    for (size_t i = 0; i < block->keys.count; i++) {
        if (reads_only_source(arena, block->keys.items[i], source)) {
            EBB_PUSH(arena, *keys, ebb_expr_clone(arena, block->keys.items[i]));
        }
    }
    ebb_exprs_extend(arena, &covered, chosen);
    ebb_exprs_extend(arena, &covered, *keys);
    const struct exprs uncovered = ebb_find_needed_columns(arena, block, source, covered);
    for (size_t i = 0; i < uncovered.count; i++) {
        EBB_PUSH(arena, *keys, ebb_expr_clone(arena, uncovered.items[i]));
    }
    bool is_beneficial = ebb_tier_can_run(planner, source, *keys);
    for (size_t i = 0; i < block->where.count; i++) {
        is_beneficial = is_beneficial &&
                        (!reads_only_source(arena, block->where.items[i], source) ||
                         ebb_find_uncovered_columns(arena, EXPRS(block->where.items[i]),
                                                    (struct sources){&source, 1, 1}, block->keys)
                                 .count == 0);
    }
    for (size_t i = 0; i < keys->count; i++) {
        is_beneficial =
            is_beneficial && (keys->items[i]->column == NULL || !keys->items[i]->column->unique);
    }
    /* Without keys, a host with no rows still sends one row, which must not create a group. */
    return is_beneficial &&
           (keys->count > 0 || (block->keys.count == 0 && block->from.count == 1 &&
                                block->from.items[0] == source && block->where.count == 0));
}

static bool push_partial_aggregates(struct planner *planner, struct select *block,
                                    struct source *source) {
    struct exprs chosen = {};
    struct exprs keys = {};
    if (!source->is_fragment || source->nullable ||
        !choose_aggregates(planner, block, source, &chosen) || chosen.count == 0 ||
        !choose_keys(planner, block, source, chosen, &keys) ||
        !ebb_tier_accepts_step(planner, EBB_STEP_AGGREGATE, keys.count > 0 ? OP(GROUP) : 0)) {
        return false;
    }
    const bool eager = ebb_select_get_leaves(planner->arena, block).count > 1;
    struct select *select = ebb_fragment_open(planner, source);
    struct splitter splitter = {planner->arena, source,
                                .may_be_empty = block->keys.count == 0 || block->sets.count > 0};
    select->grouped = true;
    select->keys = keys;
    for (size_t i = 0; i < keys.count; i++) {
        ebb_source_add_output(planner->arena, source, keys.items[i]);
    }
    for (size_t i = 0; i < chosen.count; i++) {
        *chosen.items[i] = *split_aggregate(&splitter, chosen.items[i]);
    }
    ebb_fragment_add_outputs(planner, block, source, (struct exprs){});
    ebb_fragment_close(planner, source, eager ? LAW_EAGER_GROUPS : LAW_PARTIAL_GROUPS);
    return true;
}

void ebb_push_partial_groups(struct planner *planner, struct select *block) {
    if (!block->grouped || ebb_has_bare_columns(planner->arena, block)) {
        return;
    }
    const struct sources leaves = ebb_select_get_leaves(planner->arena, block);
    for (size_t i = 0;
         i < leaves.count && !push_partial_aggregates(planner, block, leaves.items[i]); i++) {
    }
}

static bool block_ignores_duplicates(struct ebb_arena *arena, const struct select *block) {
    if (!block->grouped) {
        const bool has_row_limit = block->limit != NULL || block->offset != NULL;
        return (block->distinct || (block->ignores_duplicate_rows && !has_row_limit)) &&
               !ebb_select_has_window(block);
    }
    const struct exprs aggregates = collect_aggregates(arena, block);
    bool ignores = !ebb_has_bare_columns(arena, block);
    /* min() and max() also ignore duplicates, but their arguments rarely repeat enough to justify
     * the sort. */
    for (size_t i = 0; i < aggregates.count; i++) {
        ignores =
            ignores && aggregates.items[i]->distinct && ignores_duplicates(aggregates.items[i]);
    }
    return ignores;
}

static void drop_duplicates(struct planner *planner, struct select *block, struct source *source) {
    const struct exprs needed =
        ebb_find_needed_columns(planner->arena, block, source, (struct exprs){});
    const bool by_distinct = ebb_tier_has_operators(planner, OP(DISTINCT) | OP(PROJECT));
    bool is_beneficial = needed.count > 0 && !source->select->grouped && !source->select->distinct;
    for (size_t i = 0; i < needed.count; i++) {
        is_beneficial = is_beneficial && !needed.items[i]->column->unique;
    }
    if (!is_beneficial ||
        !ebb_tier_accepts_step(planner, EBB_STEP_DISTINCT, by_distinct ? 0 : OP(GROUP))) {
        return;
    }
    struct select *select = ebb_fragment_open(planner, source);
    select->distinct = by_distinct;
    select->grouped = !by_distinct;
    for (size_t i = 0; !by_distinct && i < needed.count; i++) {
        EBB_PUSH(planner->arena, select->keys, ebb_expr_clone(planner->arena, needed.items[i]));
    }
    ebb_fragment_add_outputs(planner, block, source, needed);
    ebb_fragment_close(planner, source, LAW_DISTINCT);
}

void ebb_push_distinct(struct planner *planner, struct select *block) {
    const struct sources leaves = ebb_select_get_leaves(planner->arena, block);
    const bool is_eligible = block_ignores_duplicates(planner->arena, block);
    for (size_t i = 0; is_eligible && i < leaves.count; i++) {
        if (leaves.items[i]->is_fragment) {
            drop_duplicates(planner, block, leaves.items[i]);
        }
    }
}
