/* The planner's internal interface, used by the model and the built-in strategies. */
#ifndef EBB_EVENTS_SEARCH_H
#define EBB_EVENTS_SEARCH_H

#include <ebbsim/composition.h>
#include <ebbsim/model.h>

/* The offers that start at one leaf, grouped by part. */
struct ebb_offer_groups {
    const struct ebb_offers *items;
    size_t count;
};

struct ebb_plan_scratch {
    const struct ebb_offer_groups *groups; /* for each leaf */
    uint64_t *last_estimate; /* for each slot, the last estimate that included its service */
    uint64_t estimate_count;
    bool hit_backtrack_limit; /* in the last `ebb_choice_complete`, so its failure is no proof */
};

struct ebb_quality ebb_estimate_choice_quality(struct ebb_plan_search *search,
                                               const struct ebb_offer *const *choice);

static constexpr int EBB_DEFAULT_WORK_LIMIT = 20000000;

/* Passes the optimal feasible plan over `offers` to `ebb_plan_consider`, and sets `search->bound`.
 * Stops with the best plan found, if any, once `search->work` exceeds `work_limit`. */
void ebb_branch_and_bound(struct ebb_plan_search *search, struct ebb_offers offers,
                          uint64_t work_limit);

/* Explains an infeasible `plan`. If the request is proved infeasible, sets `gap` to 0 and `reason`
 * to a minimal set of conflicting constraints. Otherwise appends to `reason` whether a feasible
 * plan is known to exist. */
void ebb_plan_diagnose(const struct ebb_composition *composition, struct ebb_event_plan *plan,
                       struct ebb_arena *arena);

/* Formats a value with its name and unit, such as "latency 0.25 s". */
const char *ebb_format_quality(enum ebb_dimension dimension, double value, struct ebb_arena *arena);

/* Returns a plan for each request, at the advertised qualities. Infeasible plans are diagnosed. */
const struct ebb_event_plan *ebb_plan_requests(const struct ebb_repository *repository,
                                               struct ebb_selection strategy, uint64_t seed,
                                               struct ebb_arena *arena);

#endif
