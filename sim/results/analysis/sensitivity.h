/* Sobol' indices: the fractions of a metric's variance that each swept key causes, for independent
 * keys that are uniform over their values or coordinates. */
#ifndef EBB_RESULTS_ANALYSIS_SENSITIVITY_H
#define EBB_RESULTS_ANALYSIS_SENSITIVITY_H

#include "results/analysis/polynomial_chaos.h"
#include "results/study_results.h"

/* The numbers are NAN if the metric is constant, or defined at too few points. */
struct ebb_sensitivity {
    const char *metric;
    const char *method;
    double r_squared;                      /* the fraction of the variance that the method models */
    struct ebb_sensitivity_index *indices; /* one per axis */
};

/* The result is in the arena of `results`. */
struct ebb_sensitivity ebb_compute_sensitivity(const struct ebb_study_results *results,
                                               const char *metric);

#endif
