/* Pushes down row and group filters, either unchanged or weakened by contract rules. */
#include "plan/planner.h"

constexpr size_t MAX_COMBINED_CONJUNCTS = 64; /* the search over pairs is quadratic */

static bool can_add_filter(const struct planner *planner, const struct source *fragment) {
    const struct select *select = fragment->select;
    return ebb_tier_has_operators(planner, OP(AND)) ||
           (select->grouped ? select->having : select->where).count == 0;
}

/* Records that `filter` was derived from `condition`. Returns false if a lower tier already applies
 * it. */
static bool try_mark_pushed(struct ebb_arena *arena, struct expr *condition,
                            const struct expr *filter) {
    const uint64_t hash = ebb_expr_hash(filter, true);
    for (size_t i = 0; i < condition->pushed_filter_hashes.count; i++) {
        if (condition->pushed_filter_hashes.items[i] == hash) {
            return false;
        }
    }
    EBB_PUSH(arena, condition->pushed_filter_hashes, hash);
    return true;
}

static void record_uses(struct planner *planner, struct select *select,
                        const struct filter *filter) {
    for (size_t i = 0; i < filter->uses.count; i++) {
        ebb_fragment_record_use(planner, select, filter->uses.items[i]);
    }
}

static void add_filter(struct planner *planner, struct select *block, struct source *source,
                       const struct filter *filter, enum law_id law) {
    const struct exprs columns = ebb_make_column_references(planner->arena, source);
    struct select *select = ebb_fragment_open(planner, source);
    ebb_add_conjuncts(planner->arena, &select->where, filter->expr);
    ebb_fragment_add_outputs(planner, block, source, columns);
    ebb_fragment_close(planner, source, law);
    record_uses(planner, select, filter);
}

static bool reads_source(struct ebb_arena *arena, struct expr *condition, struct source *source) {
    return ebb_find_uncovered_columns(arena, EXPRS(condition), (struct sources){&source, 1, 1},
                                      (struct exprs){})
               .count > 0;
}

/* Returns whether the pushed filter is equivalent to `condition`. */
static bool push_condition(struct planner *planner, struct select *block, struct source *source,
                           struct expr *condition, enum law_id law, bool uses_rules) {
    const struct contract contract = ebb_make_tier_contract(planner, source);
    if (!can_add_filter(planner, source) || !reads_source(planner->arena, condition, source) ||
        ebb_contract_can_run(&contract, condition) == uses_rules ||
        ebb_expr_has(condition, EXPR_AGGREGATE) || ebb_expr_has(condition, EXPR_WINDOW) ||
        !ebb_tier_accepts_step(planner, EBB_STEP_FILTER, 0)) {
        return false;
    }
    const struct filter filter = ebb_contract_weaken(&contract, condition);
    if (filter.expr != NULL &&
        (filter.exact || try_mark_pushed(planner->arena, condition, filter.expr))) {
        add_filter(planner, block, source, &filter, uses_rules ? LAW_PASSTHROUGH : law);
    }
    return filter.exact;
}

/* Directly supported conjuncts are pushed first, since a tier without AND accepts only one filter.
 */
static void push_conjuncts(struct planner *planner, struct select *block, struct source *source,
                           struct exprs *conjuncts, enum law_id law) {
    const size_t initial_count = conjuncts->count;
    for (int uses_rules = 0; source->is_fragment && uses_rules < 2; uses_rules++) {
        for (size_t i = 0; i < conjuncts->count;) {
            if (!push_condition(planner, block, source, conjuncts->items[i], law, uses_rules)) {
                i++;
                continue;
            }
            conjuncts->count--;
            for (size_t j = i; j < conjuncts->count; j++) {
                conjuncts->items[j] = conjuncts->items[j + 1];
            }
        }
    }
    if (law == LAW_FILTER && conjuncts->count > 0 && conjuncts->count < initial_count) {
        ebb_fragment_record_use(planner, source->select, ebb_make_law_use(LAW_SPLIT_AND));
    }
}

/* Pushes the filters on `source` that follow from two conjuncts of WHERE. */
static void push_combinations(struct planner *planner, struct select *block,
                              struct source *source) {
    const size_t count = EBB_MIN(block->where.count, MAX_COMBINED_CONJUNCTS);
    const struct contract contract = ebb_make_tier_contract(planner, source);
    for (size_t i = 0; i < count; i++) {
        struct expr *condition = block->where.items[i];
        if (ebb_contract_can_run(&contract, condition) || ebb_expr_has(condition, EXPR_SUBQUERY) ||
            !reads_source(planner->arena, condition, source)) {
            continue;
        }
        for (size_t j = 0; j < count && can_add_filter(planner, source); j++) {
            const struct filter filter =
                ebb_contract_combine(&contract, condition, block->where.items[j]);
            if (filter.expr != NULL && try_mark_pushed(planner->arena, condition, filter.expr)) {
                add_filter(planner, block, source, &filter, LAW_PASSTHROUGH);
            }
        }
    }
}

static void push_all_combinations(struct planner *planner, struct select *block,
                                  struct sources leaves) {
    for (size_t i = 0; i < leaves.count; i++) {
        if (leaves.items[i]->is_fragment && !leaves.items[i]->nullable &&
            ebb_tier_accepts_step(planner, EBB_STEP_FILTER, 0)) {
            push_combinations(planner, block, leaves.items[i]);
        }
    }
}

void ebb_push_filters(struct planner *planner, struct select *block) {
    const struct sources leaves = ebb_select_get_leaves(planner->arena, block);
    const struct sources joins = ebb_select_get_joins(planner->arena, block);
    /* Pushing a bound removes it from WHERE, so it is combined first. Without AND, the bound itself
     * has priority. */
    const bool has_and = ebb_tier_has_operators(planner, OP(AND));
    if (has_and) {
        push_all_combinations(planner, block, leaves);
    }
    for (size_t i = 0; i < leaves.count; i++) {
        if (!leaves.items[i]->nullable) {
            push_conjuncts(planner, block, leaves.items[i], &block->where,
                           leaves.count > 1 ? LAW_FILTER_JOIN : LAW_FILTER);
        }
    }
    if (!has_and) {
        push_all_combinations(planner, block, leaves);
    }
    for (size_t i = 0; i < joins.count; i++) {
        struct source *join = joins.items[i];
        const enum law_id law = join->join == JOIN_INNER ? LAW_FILTER_JOIN : LAW_FILTER_OUTER_JOIN;
        if (join->join == JOIN_INNER || join->join == JOIN_RIGHT) {
            push_conjuncts(planner, block, join->left, &join->on, law);
        }
        if (join->join == JOIN_INNER || join->join == JOIN_LEFT) {
            push_conjuncts(planner, block, join->right, &join->on, law);
        }
    }
}

/* Prefilters the input rows of a HAVING condition. Sound only if all aggregates are equal. */
static void prefilter_rows(struct planner *planner, struct select *block, struct expr *condition) {
    const struct exprs aggregates = ebb_collect_nodes(
        planner->arena, ebb_select_get_results(planner->arena, block), EXPR_AGGREGATE);
    const struct exprs columns = ebb_collect_columns(planner->arena, aggregates);
    for (size_t i = 1; i < aggregates.count; i++) {
        if (!ebb_expr_equal(aggregates.items[i], aggregates.items[0])) {
            return;
        }
    }
    struct source *source = columns.count > 0 ? columns.items[0]->column->source : NULL;
    if (source == NULL || !source->is_fragment || source->nullable ||
        !can_add_filter(planner, source) ||
        !ebb_sources_contain(ebb_select_get_leaves(planner->arena, block), source)) {
        return;
    }
    const struct contract contract = ebb_make_tier_contract(planner, source);
    const struct filter filter = ebb_contract_find_prefilter(&contract, condition);
    if (filter.expr != NULL && try_mark_pushed(planner->arena, condition, filter.expr)) {
        add_filter(planner, block, source, &filter, LAW_PASSTHROUGH);
    }
}

/* Builds `keys IN (passing)`, with an IS NULL disjunct per nullable key, since IN never matches
 * NULL. */
static struct expr *make_membership_test(struct ebb_arena *arena, struct exprs keys,
                                         struct select *passing) {
    struct exprs disjuncts = {};
    struct exprs copies = {};
    for (size_t i = 0; i < keys.count; i++) {
        EBB_PUSH(arena, copies, ebb_expr_clone(arena, keys.items[i]));
        if (keys.items[i]->column == NULL || !keys.items[i]->column->not_null) {
            EBB_PUSH(arena, disjuncts,
                     ebb_expr_null_test(arena, ebb_expr_clone(arena, keys.items[i])));
        }
    }
    struct expr *value = copies.count == 1 ? copies.items[0] : ebb_expr_row(arena, copies);
    EBB_PUSH(arena, disjuncts,
             ebb_expr_binary(arena, OP_IN, value, ebb_expr_subquery(arena, passing)));
    return ebb_expr_connective(arena, OP_OR, disjuncts);
}

/* Listing 9 of the paper: a subquery scans the input again to select the groups that pass
 * `filters`. */
static void add_group_filter(struct planner *planner, const struct select *block,
                             struct source *source, struct exprs filters) {
    struct ebb_arena *arena = planner->arena;
    struct select *fragment = source->select;
    struct select *passing = EBB_NEW(arena, struct select, 1);
    passing->grouped = true;
    for (size_t i = 0; i < fragment->from.count; i++) {
        fragment->from.items[i]->shared = true;
        EBB_PUSH(arena, passing->from, fragment->from.items[i]);
    }
    for (size_t i = 0; i < fragment->where.count; i++) {
        EBB_PUSH(arena, passing->where, ebb_expr_clone(arena, fragment->where.items[i]));
    }
    for (size_t i = 0; i < block->keys.count; i++) {
        EBB_PUSH(arena, passing->keys,
                 ebb_inline_outputs(arena, source, fragment, block->keys.items[i]));
        EBB_PUSH(arena, passing->outputs, ebb_expr_clone(arena, passing->keys.items[i]));
    }
    for (size_t i = 0; i < filters.count; i++) {
        ebb_add_conjuncts(arena, &passing->having,
                          ebb_inline_outputs(arena, source, fragment, filters.items[i]));
    }
    EBB_PUSH(arena, fragment->where, make_membership_test(arena, passing->keys, passing));
}

static void filter_groups(struct planner *planner, struct select *block) {
    struct source *source = ebb_get_single_fragment(block);
    if (source == NULL || block->keys.count == 0 ||
        !ebb_tier_colocates_keys(planner, block->keys)) {
        return;
    }
    const struct contract contract = ebb_make_tier_contract(planner, source);
    const struct law *law = &ebb_laws[LAW_GROUP_FILTER];
    const uint32_t required_operators =
        ebb_expr_get_operators(make_membership_test(planner->arena, block->keys, NULL)) | OP(GROUP);
    if (!ebb_tier_has_operators(planner, required_operators) ||
        !ebb_tier_can_run(planner, source, block->keys) || !ebb_select_is_spj(source->select) ||
        !can_add_filter(planner, source)) {
        return;
    }
    struct exprs filters = {};
    for (size_t i = 0; i < block->having.count &&
                       (filters.count == 0 || ebb_tier_has_operators(planner, OP(AND)));
         i++) {
        struct expr *condition = block->having.items[i];
        const struct filter filter = ebb_contract_weaken(&contract, condition);
        if (filter.expr != NULL &&
            (filter.uses.count > 0 || contract.allows(contract.context, law->name)) &&
            try_mark_pushed(planner->arena, condition, filter.expr)) {
            EBB_PUSH(planner->arena, filters, filter.expr);
            record_uses(planner, source->select, &filter);
        }
    }
    if (filters.count > 0) {
        ebb_fragment_record_use(planner, source->select, ebb_make_law_use(LAW_GROUP_FILTER));
        add_group_filter(planner, block, source, filters);
    }
}

void ebb_push_group_filters(struct planner *planner, struct select *block) {
    if (block->having.count == 0 || ebb_has_bare_columns(planner->arena, block) ||
        !ebb_tier_accepts_step(planner, EBB_STEP_FILTER, 0)) {
        return;
    }
    /* A group filter is more selective after prefiltering. Without AND, the group filter has
     * priority. */
    const bool has_and = ebb_tier_has_operators(planner, OP(AND));
    if (!has_and) {
        filter_groups(planner, block);
    }
    for (size_t i = 0; i < block->having.count; i++) {
        prefilter_rows(planner, block, block->having.items[i]);
    }
    if (has_and) {
        filter_groups(planner, block);
    }
}
