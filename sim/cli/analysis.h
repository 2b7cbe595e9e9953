/* Chooses the points that the terminal summary lists, and prints the results of `analysis`. */
#ifndef EBB_CLI_ANALYSIS_H
#define EBB_CLI_ANALYSIS_H

#include "results/analysis/analysis.h"

struct ebb_listed_points {
    ebb_point_indices points;
    ebb_names metrics;   /* those that determined the choice, or that `analysis` names */
    const char *heading; /* how the points were chosen; NULL if they are the first ones */
};

/* Returns all points if there are at most `max_count`. Otherwise returns the best ones, the
 * requested Pareto front, or the front of `accuracy_metric` against network.bytes, whichever comes
 * first. `accuracy_metric` may be NULL. */
struct ebb_listed_points ebb_choose_listed_points(const struct ebb_study_results *results,
                                                  const struct ebb_objective *accuracy_metric,
                                                  size_t max_count);

void ebb_print_analysis(const struct ebb_study_results *results, FILE *out);

#endif
