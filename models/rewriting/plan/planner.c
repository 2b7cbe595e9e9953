#include "plan/planner.h"
#include "execution/executor.h"
#include "sql/parse.h"

/* Wraps each table of the current level in a passthrough fragment. */
static void open_tables(struct planner *planner, struct select *block) {
    const struct sources leaves = ebb_select_get_leaves(planner->arena, block);
    for (size_t i = 0; i < leaves.count; i++) {
        struct source *source = leaves.items[i];
        if (source->kind == SOURCE_TABLE && source->relation->level == planner->level) {
            const struct exprs columns = ebb_make_column_references(planner->arena, source);
            ebb_fragment_open(planner, source);
            ebb_fragment_add_outputs(planner, block, source, columns);
        }
    }
}

static void push_block(struct planner *planner, struct select *block) {
    open_tables(planner, block);
    if (planner->query.restricts_pushdown) {
        ebb_push_filters(planner, block);
        return;
    }
    ebb_flatten_all(planner->arena, block);
    ebb_push_filters(planner, block);
    ebb_push_joins(planner, block);
    if (ebb_push_complete_groups(planner, block)) {
        ebb_push_filters(planner, block);
    }
    ebb_push_group_filters(planner, block);
    ebb_push_partial_groups(planner, block);
    ebb_push_windows(planner, block);
    ebb_push_distinct(planner, block);
    ebb_push_limit(planner, block);
    ebb_push_outputs(planner, block);
}

static bool count_node(struct expr *, void *count) {
    ++*(uint64_t *)count;
    return true;
}

static void split_at_level(struct planner *planner) {
    struct planning_work *work = &planner->plan->work[planner->level];
    ebb_select_walk(planner->query.select, count_node, &work->nodes);
    ebb_simplify_query(planner);
    const struct selects blocks = ebb_select_get_blocks(planner->arena, planner->query.select);
    for (size_t i = 0; i < blocks.count; i++) {
        push_block(planner, blocks.items[i]);
    }
    ebb_prune_outputs(planner);
    ebb_extract_fragments(planner);
    planner->plan->work[planner->level - 1] = *work;
}

[[nodiscard]] static bool audit_fragment(struct ebb_arena *arena,
                                         const struct planner_config *config,
                                         const struct plan *plan, const struct fragment *fragment,
                                         struct ebb_error *error) {
    const struct level *level = &config->levels[fragment->level];
    uint32_t used = 0;
    uint32_t query_operators = ALL_OPERATORS;
    if (level->operators == ALL_OPERATORS) {
        return true;
    }
    if (!ebb_find_used_operators(fragment->statement.sql, &used, error) ||
        (fragment->level == 0 &&
         !ebb_find_used_operators(plan->unpartitioned.sql, &query_operators, error))) {
        return false;
    }
    /* The top tier must merge partial results, so only the original query's operators are checked
     * there. */
    const uint32_t missing =
        used & query_operators & ~level->operators & ~(fragment->level == 0 ? OP(OTHER) : 0);
    if (missing == 0) {
        return true;
    }
    const char *names = ebb_format_operators(arena, missing, ", ");
    return fragment->level == 0
               ? ebb_bad_input(error,
                               "the query needs %s at the top tier, %s; add the operators to "
                               "`capabilities`, or remove the tier's entry",
                               names, level->tier)
               : ebb_fail(error, "the tier %s lacks %s for its fragment: %s", level->tier, names,
                          fragment->statement.sql);
}

static void print_references(struct ebb_arena *arena, struct plan *plan) {
    struct select unlimited = *plan->query.select;
    plan->unpartitioned = ebb_print_select(arena, &unlimited, NULL);
    if (unlimited.order.count == 0 && (unlimited.limit != NULL || unlimited.offset != NULL)) {
        unlimited.limit = unlimited.offset = NULL;
        plan->unlimited = ebb_print_select(arena, &unlimited, NULL);
    }
}

[[nodiscard]] static bool parse_query(struct ebb_arena *arena, const struct planner_config *config,
                                      const char *sql, struct query *query,
                                      struct ebb_error *error) {
    return ebb_sql_parse(arena, config->catalog, sql, query, error) &&
           (config->min_aggregate_rows <= 1 ||
            ebb_guard_small_groups(arena, query->select, config->min_aggregate_rows, error));
}

bool ebb_plan_query(struct ebb_arena *arena, const struct planner_config *config, const char *sql,
                    struct plan *plan, struct ebb_error *error) {
    struct planner planner = {arena, config, plan, .level = config->level_count};
    *plan = (struct plan){.relation_count = config->catalog->tables.count};
    if (!parse_query(arena, config, sql, &plan->query, error) ||
        !parse_query(arena, config, sql, &planner.query, error)) {
        return false;
    }
    print_references(arena, plan);
    if (!ebb_statement_check(&plan->unpartitioned, error)) {
        return false;
    }
    plan->work = EBB_NEW(arena, struct planning_work, config->level_count);
    plan->work[config->level_count - 1].nodes = plan->query.syntax_node_count;
    while (--planner.level > 0) {
        split_at_level(&planner);
    }
    ebb_extract_remainder(&planner);
    for (size_t i = 0; i < plan->fragments.count; i++) {
        if (!audit_fragment(arena, config, plan, &plan->fragments.items[i], error)) {
            return false;
        }
    }
    return true;
}
