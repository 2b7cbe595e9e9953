/* Validates points in child processes, before any run starts. */
#ifndef EBB_EXPERIMENT_VALIDATION_H
#define EBB_EXPERIMENT_VALIDATION_H

#include "experiment/plan.h"

/* Computes the identity and memory requirement of each point for which `selected` is true, or of
 * all points if it is NULL. Fails on bad input. */
[[nodiscard]] bool ebb_validate_points(struct ebb_study_plan *plan, const bool *selected,
                                       struct ebb_error *error);

#endif
