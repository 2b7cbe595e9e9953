/* Splits a query into fragments per tier. Independent of the simulator. */
#ifndef EBB_REWRITING_PLAN_H
#define EBB_REWRITING_PLAN_H

#include "rules/rule.h"
#include "sql/print.h"

#include <ebbsim/rewriting.h>

/* The planner's description of a tier. Level 0 is the single root host. */
struct level {
    const char *tier;
    uint32_t hosts;
    uint32_t operators;
    double speed;
};

struct planner_config {
    const struct catalog *catalog;
    const struct level *levels;
    size_t level_count;
    const struct rules *rules;
    const struct ebb_rewriting_methods *strategy;
    const void *strategy_settings;
    int64_t min_aggregate_rows; /* aggregates over fewer rows are suppressed in the answer */
};

struct fragment {
    struct statement statement;
    const struct relation *output;
    size_t level;
    EBB_VECTOR(struct rule_use) uses;
};

/* The work of splitting a query at one level. It includes the splits of the lower levels, which
 * determine the level's inputs. */
struct planning_work {
    uint64_t nodes; /* of the query, bound or visited */
    uint64_t rule_attempts;
};

struct plan {
    /* The original query. Outputs beyond its header count the rows behind its aggregates. */
    struct query query;
    struct statement unpartitioned; /* its SQL, for the unpartitioned tables */
    /* The query without LIMIT and OFFSET. Set only if it has either but no ORDER BY, in which case
     * any subset of the right size is a correct answer. */
    struct statement unlimited;
    /* In bottom-up order. The last fragment produces the answer. */
    EBB_VECTOR(struct fragment) fragments;
    size_t relation_count;      /* tables and outputs */
    struct planning_work *work; /* per level */
};

/* Plans `sql`, and verifies that each fragment uses only the operators of its tier. */
[[nodiscard]] bool ebb_plan_query(struct ebb_arena *arena, const struct planner_config *config,
                                  const char *sql, struct plan *plan, struct ebb_error *error);

/* Stores the mask of operators that `sql` uses. Reparses the text, so the result is independent of
 * the planner (audit.c). */
[[nodiscard]] bool ebb_find_used_operators(const char *sql, uint32_t *operators,
                                           struct ebb_error *error);

#endif
