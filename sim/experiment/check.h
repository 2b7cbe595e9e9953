/* Inspects a scenario without simulating it. Both functions fork, so the process must be
 * single-threaded. */
#ifndef EBB_EXPERIMENT_CHECK_H
#define EBB_EXPERIMENT_CHECK_H

#include "experiment/plan.h"

/* Initializes `plan` and validates the figures and every point. */
[[nodiscard]] bool ebb_check_scenario(struct ebb_arena *arena, const struct ebb_scenario *scenario,
                                      struct ebb_study_plan *plan, struct ebb_error *error);

/* Returns the output of the models' `explain` callbacks, or NULL on error. */
[[nodiscard]] const char *ebb_explain_point(const struct ebb_study_plan *plan, size_t point,
                                            struct ebb_error *error);

#endif
