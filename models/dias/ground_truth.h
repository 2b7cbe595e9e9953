/* Exact aggregates over the suppliers that are up, and the relative error of an estimate. */
#ifndef EBB_DIAS_GROUND_TRUTH_H
#define EBB_DIAS_GROUND_TRUTH_H

#include "context.h"

enum reference {
    REFERENCE_RAW,   /* the readings */
    REFERENCE_STATE, /* the selected states */
    REFERENCE_COUNT,
};

struct exact_results {
    double values[EBB_FUNCTIONS];
    double tolerances[EBB_FUNCTIONS]; /* smaller differences are rounding error */
};

struct ground_truth {
    int64_t reading; /* for which `results` was computed */
    bool *is_up;     /* by supplier */
    struct value_set *scratch;
    struct exact_results results[REFERENCE_COUNT];
};

struct ground_truth ebb_ground_truth_create(struct ebb_arena *arena, uint32_t supplier_count);
void ebb_ground_truth_update(struct ground_truth *truth, const struct ebb_run *run,
                             const struct dias_context *context, int64_t epoch);

/* Sets the sum and the count to 0, and the other functions to NAN. */
void ebb_dias_evaluate_empty_set(double results[EBB_FUNCTIONS]);

/* The error is 1 if `estimate` is not finite, or if the exact value is 0 and `estimate` is not. */
static inline double compute_relative_error(const struct exact_results *exact,
                                            enum ebb_function function, double estimate) {
    const double magnitude = fabs(exact->values[function]);
    const double difference = fabs(estimate - exact->values[function]);
    if (difference <= exact->tolerances[function]) {
        return 0;
    }
    return isfinite(estimate) && magnitude > exact->tolerances[function] ? difference / magnitude
                                                                         : 1;
}

#endif
