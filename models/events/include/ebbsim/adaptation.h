/* Strategies for deployed plans: kind "adaptation" repairs a plan that violates a constraint
 * (section 8.2), and kind "scheduler" assigns each request to an engine (section 9.3). Both run in
 * the composer, see only what was reported to it, and keep no state between calls. */
#ifndef EBBSIM_ADAPTATION_H
#define EBBSIM_ADAPTATION_H

#include <ebbsim/composition.h>

#pragma GCC visibility push(default)

#define EBB_ADAPTATION_VERSION 1
#define EBB_SCHEDULER_VERSION 1

/* How much of a plan a repair recomposed (figure 8.11). */
enum ebb_repair_stage {
    EBB_REPAIR_GLOBAL, /* the whole request */
    EBB_REPAIR_PARENT, /* more than the critical service's leaves */
    EBB_REPAIR_LOCAL,  /* only those */
    EBB_REPAIR_STAGE_COUNT,
};

struct ebb_adaptation {
    /* The repository, the request, and each service's quality as last reported. */
    struct ebb_composition composition;
    const struct ebb_binding *bindings; /* of the plan to repair */
    size_t binding_count;
    /* The critical service: one that is down, or else the one that has degraded most in the
     * dimension of the violated constraint. */
    uint32_t critical;
    struct ebb_arena *arena; /* freed after the call */

    /* Simulated planning time is proportional to `work`. The functions below add their own; the
     * strategy adds any other work that it does. */
    uint64_t work;
    /* The feasible plan with the highest utility that the functions below have found. It is
     * deployed after the call. */
    struct ebb_event_plan plan;
    enum ebb_repair_stage stage; /* of `plan` */
};

struct ebb_adaptation_methods {
    /* Leaving `plan` infeasible keeps the old plan running and notifies the client. The call is
     * repeated when one of the plan's services changes, or one that the request could use improves.
     */
    void (*adapt)(struct ebb_adaptation *adaptation, const void *settings);
};

/* Returns a flag per leaf of the request, set for the leaves bound to the critical service. */
bool *ebb_adaptation_critical_leaves(const struct ebb_adaptation *adaptation);

/* Recomposes every binding that covers a leaf flagged in `leaves`, and keeps the other bindings.
 * NULL flags all leaves. Returns whether the result is feasible. */
bool ebb_adaptation_recompose(struct ebb_adaptation *adaptation, const bool *leaves);

/* Tries each equivalent service as a replacement for the critical one. Returns whether any gives a
 * feasible plan. */
bool ebb_adaptation_substitute(struct ebb_adaptation *adaptation);

struct ebb_engine_load {
    uint32_t engine;  /* zero-based index */
    uint32_t queries; /* number of requests assigned to it */
    /* Mean seconds from when an event is due for matching until the engine has matched it: the last
     * reported value, scaled to the current `queries`. */
    double latency;
};

struct ebb_scheduling {
    const struct ebb_event_request *request;
    const struct ebb_quality *quality;     /* estimated for its plan */
    const struct ebb_engine_load *engines; /* those that are up, in order; at least one */
    uint32_t count;
    struct ebb_random *random;
};

struct ebb_scheduler_methods {
    /* Returns an index into `engines`. A request keeps its engine until the request ends or the
     * engine fails. */
    uint32_t (*choose)(const struct ebb_scheduling *scheduling, const void *settings);
};

#pragma GCC visibility pop

#endif
