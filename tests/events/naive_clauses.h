/* Brute-force reference for queries with options of members, negation, `where`, `step` and
 * aggregates, and a generator of them. It extends naive.h, and shares no code with the compiler.
 *
 * The query is evaluated at each event or each step, on the events up to it. A match binds events
 * to leaves. Without a step, it must contain the evaluation's event.
 *
 *   window     Of each leaf: a time before the evaluation (without its start, at a step), or the
 *              last events of its type.
 *   not        Under `and`: there is no match of the operand. Under `seq`: none lies strictly
 * between the neighbors that are not negated. At the root: one empty match if there is none. where
 * Drops matches before selection. selection  Of matches with the same events at `cumulative`
 * leaves, and at a step with the same number of events at each other leaf, the one that `last`
 * prefers is kept.
 *
 * With a step or negation there are no evaluations until every window is full. */
#ifndef EBB_TESTS_EVENTS_NAIVE_CLAUSES_H
#define EBB_TESTS_EVENTS_NAIVE_CLAUSES_H

#include "queries.h"

#include <ebbsim/text.h>

/* Leaf i has the label mI, so no two leaves are interchangeable. */
struct naive_node {
    const struct ebb_pattern *pattern;
    bool is_negated;
    uint32_t leaf;
    struct ebb_event_window window;
    enum ebb_policy selection;
    struct naive_node *children;
};

struct naive_query {
    struct naive_node root;
    EBB_VECTOR(const struct naive_node *) leaves;
    bool has_negation;
    uint32_t step;
    /* Unless EBB_NO_INDEX, `where` requires that x at the first is at most x at the second. */
    uint32_t compared[2];
    bool is_aggregated; /* the outputs are sum(x) and count(*); otherwise x at each leaf */
};

struct naive_query draw_naive_query(struct ebb_random *random, uint32_t events,
                                    struct ebb_arena *arena);

/* Returns the keys of a request or service in YAML's flow style, without braces. */
const char *format_naive_query(const struct naive_query *query, struct ebb_arena *arena);

/* Returns a line "TIME OUTPUT..." for each result of the evaluations from time 0 to `until`. */
ebb_names naive_evaluate(const struct naive_query *query, const struct naive_event *events,
                         size_t count, double until, struct ebb_arena *arena);

#endif
