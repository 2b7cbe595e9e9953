/* Computes what the key `analysis` requests. */
#ifndef EBB_RESULTS_ANALYSIS_ANALYSIS_H
#define EBB_RESULTS_ANALYSIS_ANALYSIS_H

#include "results/analysis/ranking.h"
#include "results/analysis/sensitivity.h"

struct ebb_analysis_results {
    struct ebb_analysis request;
    ebb_point_indices pareto;
    ebb_point_indices best;
    EBB_VECTOR(struct ebb_sensitivity) sensitivities;
};

/* Sets `results->analysis`. The strings of `request` must outlive `results`. */
void ebb_analyze_study(struct ebb_study_results *results, const struct ebb_analysis *request);

/* The same for the `analysis` of the study's stored scenario.yaml. */
[[nodiscard]] bool ebb_analyze_stored_study(struct ebb_study_results *results,
                                            struct ebb_error *error);

/* Returns the distinct metrics of `request`, starting with those of `best`. */
ebb_names ebb_list_analysis_metrics(struct ebb_arena *arena, const struct ebb_analysis *request);

/* Appends a line for each result of the analysis that is absent or unreliable. */
void ebb_add_analysis_warnings(const struct ebb_study_results *results, ebb_names *warnings);

#endif
