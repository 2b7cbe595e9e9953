/* Derives from a condition an implied filter that a tier supports (section 4.3 of the paper). */
#ifndef EBB_REWRITING_CHAIN_H
#define EBB_REWRITING_CHAIN_H

#include "rules/rule.h"

struct contract {
    struct ebb_arena *arena;
    const struct rules *rules;
    uint32_t operators;
    const struct source *source; /* the only source that the filter may read */
    bool (*allows)(const void *context, const char *rule);
    const void *context;
    uint64_t *attempt_count; /* incremented for each rule that is matched against a condition */
};

struct filter {
    struct expr *expr; /* NULL if there is none */
    bool exact;        /* equivalent to the original condition */
    EBB_VECTOR(struct rule_use) uses;
};

/* Whether the tier can evaluate the expression on rows of the source alone. */
bool ebb_contract_can_run(const struct contract *contract, const struct expr *expr);

struct filter ebb_contract_weaken(const struct contract *contract, const struct expr *condition);

/* Returns a row filter that retains every row that can affect the group `condition`, which has one
 * aggregate. */
struct filter ebb_contract_find_prefilter(const struct contract *contract,
                                          const struct expr *condition);

/* Returns a filter that follows from `condition` together with `bound`, a comparison with a
 * literal, by a rule whose left side is an AND. */
struct filter ebb_contract_combine(const struct contract *contract, const struct expr *condition,
                                   const struct expr *bound);

/* Structural hash. Columns are hashed by name, so it is stable across tiers. If `constants` is
 * false, literals contribute only whether they are zero. */
uint64_t ebb_expr_hash(const struct expr *expr, bool constants);

#endif
