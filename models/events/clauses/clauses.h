/* The compiled form of a query that uses more than a pattern with one window and policy: options of
 * members, negation, expressions, joins, groups or a step. docs/models/events-patterns.md defines
 * them. Such a query's `pattern` only tells the planner which services it needs. */
#ifndef EBB_EVENTS_CLAUSES_CLAUSES_H
#define EBB_EVENTS_CLAUSES_CLAUSES_H

#include "clauses/expression.h"
#include "patterns/ast.h"

constexpr int EBB_MAX_CLAUSE_ITEMS = 64;
constexpr int EBB_MAX_JOINS = 8;
constexpr int EBB_MAX_JOIN_COMBINATIONS = 1000000;

/* A leaf of the pattern as written. */
struct ebb_query_member {
    const struct ebb_pattern *leaf;
    const char *name;
    const struct ebb_query_clauses *service; /* of the complex service that it names, or NULL */
    struct ebb_event_window window;
    enum ebb_policy selection;
    ebb_names labels;
    bool is_negated;
    bool is_tested; /* `where` reads its events */
    /* Index of the first member with the same name, labels and policy. Events are bound to that
     * one, so matches that differ only in the order of such members are equal. */
    uint32_t representative;
};

struct ebb_clause_node {
    enum ebb_operator op;
    uint32_t count;
    uint32_t member; /* of a leaf */
    bool is_negated;
    uint32_t child_count;
    const struct ebb_clause_node *children;
};

struct ebb_clause_item {
    const struct ebb_expression *expression;
    const char *name;   /* of an output */
    bool is_descending; /* of a sort key */
};

typedef EBB_VECTOR(struct ebb_clause_item) ebb_clause_items;

/* A payload that an expression reads. */
struct ebb_payload_use {
    uint32_t payload;
    bool is_labeled;
    const struct ebb_attribute_source *sources;
};

struct ebb_query_clauses {
    struct ebb_query_ast source;
    uint64_t id; /* a hash of the query's text */
    size_t wire_size;
    const struct ebb_background *background;

    struct ebb_clause_node root;
    EBB_VECTOR(struct ebb_query_member) members;
    EBB_VECTOR(struct ebb_payload_use) payload_uses;
    bool has_negation;

    uint32_t combination_count;      /* of the joined tables' rows; 1 without joins */
    ebb_clause_items row_conditions; /* the parts of `where` that read no event */
    ebb_clause_items conditions;
    ebb_clause_items group;
    ebb_clause_items having;
    ebb_clause_items order;
    ebb_clause_items outputs;
    bool is_grouped;
    uint64_t limit; /* 0 if there is none */

    double step; /* 0 if events trigger the evaluations */
    double from; /* this and `until` are recorded times, or infinite */
    double until;
    struct ebb_sampling_settings sampling; /* all zeros if there is none */

    /* Whether a partly filled window could give wrong results, and not merely fewer. */
    bool needs_full_window;
    double silent_time; /* seconds from the query's start in which it has no results */
    double warmup_time; /* seconds until its time windows are full */
};

/* Returns 0 for a query without clauses. Identical queries have equal ids. */
static inline uint64_t ebb_get_clauses_id(const struct ebb_event_query *query) {
    return query->clauses != NULL ? query->clauses->id : 0;
}

/* True if `divisor` is 0, which means that every event is sampled. */
bool ebb_is_period_multiple(double period, double divisor);

bool ebb_has_clauses(const struct ebb_clause_settings *settings);

struct ebb_catalog;
struct ebb_event_query_settings;

/* Stores `select`, `having` and the other clauses of `settings` in `query`, after its pattern. */
void ebb_read_query_clauses(struct ebb_catalog *catalog,
                            const struct ebb_event_query_settings *settings,
                            struct ebb_query_ast *query);

/* `query` has its pattern as written, its window and its policy. */
bool ebb_query_needs_clauses(const struct ebb_repository *repository,
                             const struct ebb_query_ast *source,
                             const struct ebb_event_query *query);

/* Sets `query->clauses`, or `catalog->error`. */
[[nodiscard]] bool ebb_compile_clauses(struct ebb_catalog *catalog,
                                       const struct ebb_query_ast *source,
                                       struct ebb_event_query *query);

#endif
