/* Strategies of the model `rewriting`.
 *
 * The planner visits the tiers bottom-up. At each tier it offers the strategy every step that the
 * tier supports and that preserves the answer. A declined step is offered again at the next tier,
 * and the remainder runs at the top tier, so a strategy cannot change the answer. */
#ifndef EBBSIM_REWRITING_H
#define EBBSIM_REWRITING_H

#include <ebbsim/model.h>

#pragma GCC visibility push(default)

#define EBB_REWRITING_KIND "rewriting"
#define EBB_REWRITING_VERSION 1

enum ebb_rewriting_step {
    EBB_STEP_FILTER,
    EBB_STEP_PROJECT,
    EBB_STEP_JOIN,
    EBB_STEP_AGGREGATE, /* complete or partial aggregation */
    EBB_STEP_DISTINCT,
    EBB_STEP_WINDOW,
    EBB_STEP_LIMIT,
    EBB_STEP_RULE, /* a contract rule that derives a weaker, supported filter */
};

struct ebb_rewriting_offer {
    enum ebb_rewriting_step step;
    const char *rule; /* rule name, for EBB_STEP_RULE */
    const char *tier;
    uint32_t hosts; /* in the tier */
    double speed;   /* of its first host, in operations per second */
};

struct ebb_rewriting_methods {
    /* Returns whether the tier should execute the step. The same offer may be repeated. */
    bool (*accept)(const void *settings, const struct ebb_rewriting_offer *offer);
};

#pragma GCC visibility pop

#endif
