/* Turns the metrics of a search's points into observations for regression. */
#ifndef EBB_EXPERIMENT_SEARCH_RESPONSES_H
#define EBB_EXPERIMENT_SEARCH_RESPONSES_H

#include "experiment/search/gaussian_process.h"
#include "results/analysis/settings.h"
#include "results/study_results.h"

/* In each result, the site of an observation is the index of its design sample. Samples without a
 * usable mean are omitted. */

/* Smaller values are better. */
ebb_observations ebb_observe_objective(struct ebb_arena *arena,
                                       const struct ebb_study_results *results,
                                       const struct ebb_objective *objective);

/* Negative values satisfy the constraint. */
ebb_observations ebb_observe_constraint(struct ebb_arena *arena,
                                        const struct ebb_study_results *results,
                                        const struct ebb_constraint *constraint);

/* -1 where every metric of `analysis->best` has a usable mean, and 1 elsewhere. Empty if that holds
 * for all samples. */
ebb_observations ebb_observe_failures(struct ebb_arena *arena,
                                      const struct ebb_study_results *results,
                                      const struct ebb_analysis *analysis);

#endif
