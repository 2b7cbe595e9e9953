/* `design.method: search`: constrained Bayesian optimization in batches. Each round maximizes the
 * expected improvement times the probability of feasibility (Gardner et al., Bayesian Optimization
 * with Inequality Constraints). A round depends only on the scenario and the earlier results, so a
 * resumed command replays the rounds from the stored runs. */
#ifndef EBB_EXPERIMENT_SEARCH_SEARCH_H
#define EBB_EXPERIMENT_SEARCH_SEARCH_H

#include "results/analysis/settings.h"
#include "results/study_results.h"

/* Returns the study's samples followed by those of the next round, of which there are none once the
 * search has ended. No run of `results` may be missing. */
ebb_design_samples ebb_add_search_round(struct ebb_arena *arena,
                                        const struct ebb_scenario *scenario,
                                        const struct ebb_analysis *analysis,
                                        const struct ebb_study_results *results);

#endif
