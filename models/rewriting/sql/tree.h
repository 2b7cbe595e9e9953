/* The relational plan of a query. A select is a fixed operator pipeline: join, filter, group,
 * filter, window, project, distinct, order, limit. Column references are resolved to pointers. */
#ifndef EBB_REWRITING_TREE_H
#define EBB_REWRITING_TREE_H

#include "sql/operators.h"
#include "sql/rows.h"

/* The types that SQLite lacks, which only the binder distinguishes. Of two compatible types, the
 * later one is their common type. */
enum logical_type {
    LOGICAL_NONE,
    LOGICAL_NUMERIC, /* a number whose division does not truncate */
    LOGICAL_DATE,
    LOGICAL_TIMESTAMP,
    LOGICAL_TIME,
    LOGICAL_DIFFERENCE,     /* an interval between timestamps, whose hours are under 24 */
    LOGICAL_INTERVAL,       /* microseconds */
    LOGICAL_MONTH_INTERVAL, /* the row (months, microseconds); never reaches SQLite */
};

static inline bool ebb_is_temporal(enum logical_type logical) {
    return logical >= LOGICAL_DATE;
}

static inline bool ebb_is_interval(enum logical_type logical) {
    return logical >= LOGICAL_DIFFERENCE;
}

struct attribute {
    const char *name;
    enum type type;     /* of its values; TYPE_REAL admits integers too */
    enum type affinity; /* SQLite's, which decides conversions in comparisons */
    enum logical_type logical;
    bool is_floating_point; /* of a derived column; see ebb_expr_is_floating_point */
    bool not_null;
    bool unique;
    bool used; /* scratch, for pruning */
    /* If nonzero, equal values are on one host, including across columns with the same number. */
    uint32_t partition;
    struct source *source;
};

/* A table, or the output of a fragment. */
struct relation {
    const char *name;
    const char *origin; /* name of the base table */
    EBB_VECTOR(struct attribute) columns;
    size_t id;                       /* tables come first, then the outputs of a plan's fragments */
    size_t level;                    /* of the hosts that can read it; 0 is the top */
    const struct select *definition; /* of a fragment's output */
};

struct catalog {
    EBB_VECTOR(struct relation *) tables;
};

enum expr_kind {
    EXPR_LITERAL,
    EXPR_COLUMN,
    EXPR_SCALAR,
    EXPR_AGGREGATE,
    EXPR_WINDOW,
    EXPR_SUBQUERY,
};

/* Operator precedence, highest first. Only distinctions common to PostgreSQL and SQLite are made.
 */
enum precedence {
    PRECEDENCE_ATOM,
    PRECEDENCE_ARITHMETIC,
    PRECEDENCE_COMPARISON,
    PRECEDENCE_NOT,
    PRECEDENCE_AND,
    PRECEDENCE_OR,
};

struct exprs {
    struct expr **items;
    size_t count;
    size_t capacity;
};

struct expr {
    enum expr_kind kind;
    enum op op;
    uint32_t required_operators; /* excluding those of the arguments */
    enum precedence precedence;
    const char *form; /* SQL template with one `$` per argument */
    const char *name; /* of a function that is called without FILTER or OVER */
    struct exprs args;
    bool distinct;
    enum type cast;
    enum logical_type logical;
    size_t first_partition; /* index in `args` of the first PARTITION BY term */
    size_t partitions;
    struct value value;
    struct attribute *column;
    struct select *select;
    EBB_VECTOR(uint64_t) pushed_filter_hashes; /* weaker filters applied by lower tiers */
};

enum source_kind {
    SOURCE_TABLE,
    SOURCE_SUBQUERY,
    SOURCE_JOIN,
    SOURCE_VALUES,
    SOURCE_RECURSION, /* a recursive WITH */
    SOURCE_SELF,      /* the self-reference in a recursive WITH */
};

enum join {
    JOIN_INNER,
    JOIN_LEFT,
    JOIN_RIGHT,
    JOIN_FULL,
};

struct sources {
    struct source **items;
    size_t count;
    size_t capacity;
};

struct source {
    enum source_kind kind;
    const char *name;
    EBB_VECTOR(struct attribute *) columns;
    bool nullable;    /* an outer join can pad it with NULLs */
    bool is_fragment; /* a subquery that is a fragment of the tier being planned */
    bool shared;      /* also scanned by a group filter's subquery */
    const struct relation *relation;
    struct select *select;
    const struct source *recursion; /* of SOURCE_SELF */
    enum join join;
    struct source *left;
    struct source *right;
    struct exprs on; /* the conjuncts of a join, or the rows of VALUES */
};

struct order_term {
    struct expr *expr; /* or NULL, to order by an output that holds a subquery */
    size_t output;
    const char *direction; /* such as " DESC NULLS LAST" */
};

enum compound {
    COMPOUND_NONE,
    COMPOUND_UNION,
    COMPOUND_INTERSECT,
    COMPOUND_EXCEPT,
};

/* A rule or rule chain that was applied to a fragment. */
struct rule_use {
    const char *rules;
    const char *detail;
    bool pushed; /* false if a stronger filter made it redundant */
};

struct select {
    enum compound compound; /* if set, only `all`, `left` and `right` are valid */
    bool all;
    struct select *left;
    struct select *right;

    struct sources from;
    struct exprs where; /* conjuncts, like `having` */
    bool grouped;
    struct exprs keys;
    /* Grouping sets, as masks over the keys. The outputs then start with the keys. */
    EBB_VECTOR(uint64_t) sets;
    struct exprs having;
    struct exprs outputs;
    bool distinct;
    bool ignores_duplicate_rows; /* the consumer has set semantics */
    EBB_VECTOR(struct order_term) order;
    struct expr *limit;
    struct expr *offset;
    EBB_VECTOR(struct rule_use) uses;
    bool *guarded_outputs; /* scratch, for ebb_guard_small_groups */
};

struct selects {
    struct select **items;
    size_t count;
    size_t capacity;
};

struct query {
    struct select *select;
    EBB_VECTOR(const char *) header;
    size_t syntax_node_count;
    bool order_matters; /* the result may depend on the order of input rows */
    /* The query has collations or outer-query aggregates, whose meaning depends on their scope, so
     * only filters and projections are pushed down. */
    bool restricts_pushdown;
};

/* Expressions (expr.c) */

struct expr *ebb_expr_literal(struct ebb_arena *arena, struct value value);
struct expr *ebb_expr_column(struct ebb_arena *arena, struct attribute *column);
struct expr *ebb_expr_subquery(struct ebb_arena *arena, struct select *select);
struct expr *ebb_expr_from_template(struct ebb_arena *arena, enum op op, enum precedence precedence,
                                    const char *form, struct exprs args);
struct expr *ebb_expr_binary(struct ebb_arena *arena, enum op op, struct expr *a, struct expr *b);
struct expr *ebb_expr_not(struct ebb_arena *arena, struct expr *operand);
struct expr *ebb_expr_null_test(struct ebb_arena *arena, struct expr *operand);
/* CAST to the SQLite type `type_name`, whose values and affinity are `type`. */
struct expr *ebb_expr_cast(struct ebb_arena *arena, struct expr *operand, const char *type_name,
                           enum type type);
/* AND or OR over one or more operands. */
struct expr *ebb_expr_connective(struct ebb_arena *arena, enum op op, struct exprs operands);
/* A scalar or an aggregate function, by its name. */
struct expr *ebb_expr_call(struct ebb_arena *arena, const char *name, struct exprs args);
/* A row constructor: `(a, b, ...)`. */
struct expr *ebb_expr_row(struct ebb_arena *arena, struct exprs items);

/* A temporary list; the constructors above copy it. */
#define EXPRS(...)                                                                                 \
    ((struct exprs){.items = (struct expr *[]){__VA_ARGS__},                                       \
                    .count = sizeof((struct expr *[]){__VA_ARGS__}) / sizeof(struct expr *)})

/* Subqueries are shared, not copied. */
struct expr *ebb_expr_clone(struct ebb_arena *arena, const struct expr *expr);
bool ebb_expr_equal(const struct expr *a, const struct expr *b);
/* Returns the index of an expression equal to `expr`, or `list.count` if there is none. */
size_t ebb_exprs_find(struct exprs list, const struct expr *expr);
void ebb_exprs_extend(struct ebb_arena *arena, struct exprs *list, struct exprs more);
void ebb_add_conjuncts(struct ebb_arena *arena, struct exprs *conjuncts, struct expr *condition);

bool ebb_expr_is(const struct expr *expr, enum op op);
bool ebb_expr_calls(const struct expr *expr, const char *name);
/* These functions do not descend into subqueries. */
bool ebb_expr_has(const struct expr *expr, enum expr_kind kind);
bool ebb_expr_is_constant(const struct expr *expr);
uint32_t ebb_expr_get_operators(const struct expr *expr);
enum type ebb_expr_get_type(const struct expr *expr);
enum type ebb_expr_get_affinity(const struct expr *expr);
/* Returns whether PostgreSQL gives `expr` a floating-point type, as opposed to `numeric` or an
 * integer type (floating_point.c). */
bool ebb_expr_is_floating_point(const struct expr *expr);
/* The same for the output at `index`, over all operands of a set operation. */
bool ebb_output_is_floating_point(const struct select *select, size_t index);

/* Replaces arithmetic and comparisons on literal numbers by their value, in place (fold.c). */
void ebb_expr_fold(struct expr *expr);

/* Selects (select.c) */

/* Pre-order traversal, including subqueries. `visit` returns whether to descend, and may overwrite
 * the expression. */
void ebb_expr_walk(struct expr *expr, bool (*visit)(struct expr *, void *), void *context);
void ebb_select_walk(struct select *select, bool (*visit)(struct expr *, void *), void *context);

/* Returns the column references in `roots`, including those in subqueries. */
struct exprs ebb_collect_columns(struct ebb_arena *arena, struct exprs roots);
/* Returns the outermost nodes of `kind` in `roots`, excluding subqueries. */
struct exprs ebb_collect_nodes(struct ebb_arena *arena, struct exprs roots, enum expr_kind kind);
/* Returns the expressions evaluated after grouping: outputs, HAVING and ORDER BY. */
struct exprs ebb_select_get_results(struct ebb_arena *arena, const struct select *select);
/* Returns all top-level expressions of `select`. */
struct exprs ebb_select_get_roots(struct ebb_arena *arena, const struct select *select);
/* Return the non-join sources in FROM, and the join sources. */
struct sources ebb_select_get_leaves(struct ebb_arena *arena, const struct select *select);
struct sources ebb_select_get_joins(struct ebb_arena *arena, const struct select *select);
/* Returns `select` and its nested selects in post-order, omitting set-operation nodes. */
struct selects ebb_select_get_blocks(struct ebb_arena *arena, struct select *select);
const struct select *ebb_select_get_first_operand(const struct select *select);
size_t ebb_get_column_index(const struct attribute *column);
/* Follows subquery columns and scalar subqueries to the expression that defines them. */
const struct expr *ebb_expr_find_origin(const struct expr *expr);
bool ebb_select_has_window(const struct select *select);
bool ebb_sources_contain(struct sources sources, const struct source *source);

/* Returns the columns of `sources` that `roots` read outside the expressions in `covered`. */
struct exprs ebb_find_uncovered_columns(struct ebb_arena *arena, struct exprs roots,
                                        struct sources sources, struct exprs covered);

/* Adds a column for `expr`. A duplicate `name` gets a numeric suffix; a NULL `name` is derived from
 * `expr`. */
struct attribute *ebb_source_add_column(struct ebb_arena *arena, struct source *source,
                                        const char *name, const struct expr *expr);
/* Adds an output to a subquery unless it has an equal one, and returns a reference to it. */
struct expr *ebb_source_add_output(struct ebb_arena *arena, struct source *source,
                                   const struct expr *expr);
/* Replaces each subexpression of `roots` that equals an output of `source` with a reference to that
 * column. Aggregates and constants are not replaced. */
void ebb_source_redirect(struct ebb_arena *arena, const struct source *source, struct exprs roots);
/* Moves FROM, WHERE and the grouping into a subquery, which it returns. HAVING becomes WHERE. */
struct source *ebb_select_lift_groups(struct ebb_arena *arena, struct select *select);

#endif
