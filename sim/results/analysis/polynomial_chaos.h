/* Sobol' indices from any sample, by a sparse polynomial chaos expansion (Sudret, Global
 * sensitivity analysis using polynomial chaos expansions). The terms are products of orthonormal
 * functions of single keys, so each contributes its squared coefficient to the variance. */
#ifndef EBB_RESULTS_ANALYSIS_POLYNOMIAL_CHAOS_H
#define EBB_RESULTS_ANALYSIS_POLYNOMIAL_CHAOS_H

#include "results/study_results.h"

struct ebb_sensitivity_index {
    double first_order; /* the key alone */
    double total;       /* including its interactions */
};

struct ebb_response {
    const double *coordinates;
    double value;
};

typedef EBB_VECTOR(struct ebb_response) ebb_responses;

/* Adds to `indices`, which has a zeroed item for each dimension of `design`. The residual variance
 * is attributed to no key. Returns the leave-one-out R², or NAN if there are too few responses. May
 * reorder `responses`. */
double ebb_fit_polynomial_chaos(struct ebb_arena *arena, const struct ebb_design *design,
                                const ebb_responses *responses,
                                struct ebb_sensitivity_index *indices);

#endif
