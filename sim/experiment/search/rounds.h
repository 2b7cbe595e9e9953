/* Extends the plan of a search, one round at a time. */
#ifndef EBB_EXPERIMENT_SEARCH_ROUNDS_H
#define EBB_EXPERIMENT_SEARCH_ROUNDS_H

#include "experiment/plan.h"

/* Adds and validates the points of the next round. `results` must have no missing run, and is
 * outdated afterwards if `*has_round` is set. Clears `*has_round` if the search has ended. */
[[nodiscard]] bool ebb_plan_search_round(struct ebb_study_plan *plan,
                                         const struct ebb_study_results *results, bool *has_round,
                                         struct ebb_error *error);

#endif
