/* Contract rules (section 4.2 of the paper). Both sides are SQL conditions over the expression
 * variables x and y and the constant variables c and d. The left side must imply the right side. */
#ifndef EBB_REWRITING_RULE_H
#define EBB_REWRITING_RULE_H

#include "sql/tree.h"

#include <ebbsim/map.h>

#include <stdio.h>

struct rule_text {
    const char *name;
    const char *left;
    const char *right;
    const char *invariants; /* joined by AND, or NULL */
    bool equivalent;        /* the converse also holds, so the upper tier skips the recheck */
};

enum variable {
    VARIABLE_X,
    VARIABLE_Y,
    VARIABLE_C,
    VARIABLE_D,
    VARIABLE_COUNT,
};

enum rule_kind {
    RULE_ROW,   /* between conditions without aggregates */
    RULE_GROUP, /* between conditions on a whole group */
    /* The right side selects the rows that can affect the left side's aggregate. Sound even on a
     * host that has only part of the group. */
    RULE_PREFILTER,
};

struct rule {
    struct rule_text text;
    enum rule_kind kind;
    struct expr *left;
    struct expr *right;
    struct exprs invariants;
    bool ordinal; /* depends only on ordering, so it also holds for text */
    /* Additional operators that the lower tier must lack (pre) and must have (post). */
    uint32_t preconditions;
    uint32_t postconditions;
};

struct rules {
    struct ebb_arena *arena;
    struct source *variables;
    EBB_VECTOR(struct rule) list;
    struct ebb_map known; /* SQL text to index in `parsed` */
    struct exprs parsed;
};

/* An identity of relational algebra, which the planner applies in its own code. The sides are
 * queries over the tables r(k, x) and s(k, x). */
struct law {
    const char *name;
    const char *title;
    const char *left;
    const char *right;
    bool equivalent;
};

enum law_id {
    LAW_PASSTHROUGH,
    LAW_SPLIT_AND,
    LAW_FILTER_JOIN,
    LAW_FILTER_OUTER_JOIN,
    LAW_PROJECT,
    LAW_JOIN,
    LAW_COMPLETE_GROUPS,
    LAW_PARTIAL_GROUPS,
    LAW_FILTER,
    LAW_EAGER_GROUPS,
    LAW_DISTINCT,
    LAW_LIMIT,
    LAW_WINDOW,
    LAW_GROUP_FILTER,
    LAW_FOR_ALL,
    LAW_WEAKEN_PARTS,
    LAW_DE_MORGAN,
    LAW_IN_LIST,
    LAW_IN_RANGE,
    LAW_COUNT,
};

extern const struct law ebb_laws[LAW_COUNT];
extern const struct rule_text ebb_builtin_rules[]; /* ends with {} */

struct rule_use ebb_make_law_use(enum law_id law);

struct rules *ebb_rules_create_builtin(struct ebb_arena *arena);
/* Adds a rule without checking its soundness. The next call invalidates the returned pointer. */
[[nodiscard]] struct rule *ebb_rules_add(struct rules *rules, const struct rule_text *text,
                                         struct ebb_error *error);
[[nodiscard]] bool ebb_rules_require_name(const struct rules *rules, const char *name,
                                          struct ebb_error *error);
void ebb_rules_list(FILE *out);

/* Returns the variable that `pattern` denotes, or VARIABLE_COUNT if it is not a variable. */
enum variable ebb_rule_get_variable(const struct expr *pattern);
/* Returns the bit mask of the variables in `pattern`. */
unsigned ebb_rule_get_variable_mask(const struct expr *pattern);
/* Returns a constant-folded copy of `pattern` with the non-NULL `values` substituted. */
struct expr *ebb_rule_substitute(struct ebb_arena *arena, const struct expr *pattern,
                                 const struct expr *const values[VARIABLE_COUNT]);
/* Returns the instantiated right side if `condition` matches the left side and satisfies the
 * invariants, otherwise NULL. */
struct expr *ebb_rule_apply(struct ebb_arena *arena, const struct rule *rule,
                            const struct expr *condition);

/* Tests `rule` on all small databases. On failure, `error` contains a counterexample (check.c). */
[[nodiscard]] bool ebb_rule_check(const struct rule *rule, struct ebb_error *error);

#endif
