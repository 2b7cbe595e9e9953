/* Internal interface of the planner, which rewrites the query in place, one tier at a time
 * (section 4.1 of the paper). Supported operators move into subqueries marked `is_fragment`, which
 * are then extracted. The remainder reads their outputs and is split again at the next tier. */
#ifndef EBB_REWRITING_PLANNER_H
#define EBB_REWRITING_PLANNER_H

#include "plan/plan.h"
#include "rules/chain.h"

struct planner {
    struct ebb_arena *arena;
    const struct planner_config *config;
    struct plan *plan;
    struct query query; /* the part not yet assigned to a tier */
    size_t level;
};

/* Building fragments (fragment.c) */

bool ebb_tier_has_operators(const struct planner *planner, uint32_t operators);
/* Whether the tier has the operators, and the strategy accepts the step. */
bool ebb_tier_accepts_step(const struct planner *planner, enum ebb_rewriting_step step,
                           uint32_t operators);
struct contract ebb_make_tier_contract(const struct planner *planner, const struct source *source);
/* Whether the tier can evaluate all `exprs` using only columns of `source`. */
bool ebb_tier_can_run(const struct planner *planner, const struct source *source,
                      struct exprs exprs);
/* Whether rows with equal `keys` are always on the same host. */
bool ebb_tier_colocates_keys(const struct planner *planner, struct exprs keys);

/* Replaces `source` with a new fragment that reads the original source and has no outputs yet. */
struct select *ebb_fragment_open(struct planner *planner, struct source *source);
/* Adds `outputs` to `fragment` and redirects their uses in `block` to it. */
void ebb_fragment_add_outputs(struct planner *planner, const struct select *block,
                              struct source *fragment, struct exprs outputs);
/* Merges `fragment` with its input fragments where one SELECT suffices, and records `law`. */
void ebb_fragment_close(struct planner *planner, struct source *fragment, enum law_id law);
void ebb_fragment_record_use(struct planner *planner, struct select *select, struct rule_use use);
struct exprs ebb_make_column_references(struct ebb_arena *arena, const struct source *source);
/* Returns the only source of `block` if it is a fragment and WHERE is empty, otherwise NULL. */
struct source *ebb_get_single_fragment(const struct select *block);
/* Returns the columns of `source` that `block` reads outside the expressions in `covered`. */
struct exprs ebb_find_needed_columns(struct ebb_arena *arena, const struct select *block,
                                     struct source *source, struct exprs covered);

/* Tier-independent rewrites (flatten.c, simplify.c, prune.c, for_all.c) */

/* Returns a copy of `expr` with each column of `source` replaced by its output in `operand`. */
struct expr *ebb_inline_outputs(struct ebb_arena *arena, const struct source *source,
                                const struct select *operand, const struct expr *expr);
/* Whether the select has no LIMIT, OFFSET or window function. */
bool ebb_select_keeps_all_rows(const struct select *select);
/* Whether `expr` is small enough to be inlined. */
bool ebb_expr_is_inlinable(struct expr *expr);
/* Whether `select` is a select-project-join (SPJ) query. */
bool ebb_select_is_spj(const struct select *select);
/* Merges the subquery at `index` in FROM into `block`. */
void ebb_flatten_subquery(struct ebb_arena *arena, struct select *block, size_t index);
/* Flattens the SPJ subqueries in FROM that are not fragments. */
void ebb_flatten_all(struct ebb_arena *arena, struct select *block);
/* Whether a grouped select reads columns that are neither keys nor in aggregates. */
bool ebb_has_bare_columns(struct ebb_arena *arena, const struct select *block);
void ebb_simplify_query(struct planner *planner);
/* Drops the outputs of subqueries that nothing reads. */
void ebb_prune_outputs(struct planner *planner);
void ebb_rewrite_for_all(struct planner *planner, struct select *block);

/* Suppresses aggregates over fewer than `k` rows in the answer of `select` (small_groups.c). */
[[nodiscard]] bool ebb_guard_small_groups(struct ebb_arena *arena, struct select *select, int64_t k,
                                          struct ebb_error *error);

/* The steps, in the order in which they are tried on each block */

void ebb_push_filters(struct planner *planner, struct select *block);
void ebb_push_joins(struct planner *planner, struct select *block);
/* Returns whether it pushed the grouping itself, which turns HAVING into a filter. */
bool ebb_push_complete_groups(struct planner *planner, struct select *block);
void ebb_push_group_filters(struct planner *planner, struct select *block);
void ebb_push_partial_groups(struct planner *planner, struct select *block);
void ebb_push_windows(struct planner *planner, struct select *block);
void ebb_push_distinct(struct planner *planner, struct select *block);
void ebb_push_limit(struct planner *planner, struct select *block);
void ebb_push_outputs(struct planner *planner, struct select *block);

/* Adds the fragments to the plan and replaces each with its output table (extract.c). */
void ebb_extract_fragments(struct planner *planner);
void ebb_extract_remainder(struct planner *planner);

#endif
