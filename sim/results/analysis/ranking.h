/* Orders the points of a study by the means of their metrics. Points with a failed or missing run,
 * or with an undefined mean, are omitted. The results are in the arena of `results`. */
#ifndef EBB_RESULTS_ANALYSIS_RANKING_H
#define EBB_RESULTS_ANALYSIS_RANKING_H

#include "results/analysis/settings.h"
#include "results/study_results.h"

typedef EBB_VECTOR(size_t) ebb_point_indices;

/* Returns the points that no other dominates, best first by the first objective. */
ebb_point_indices ebb_find_pareto_front(const struct ebb_study_results *results,
                                        const struct ebb_objective *objectives, size_t count);

/* Returns the points that satisfy the constraints, best first by `analysis->best`. */
ebb_point_indices ebb_rank_feasible_points(const struct ebb_study_results *results,
                                           const struct ebb_analysis *analysis);

#endif
