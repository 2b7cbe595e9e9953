/* Builds a study from a scenario, and validates its `design`, `baseline` and `precision` keys. */
#ifndef EBB_EXPERIMENT_STUDY_BUILDER_H
#define EBB_EXPERIMENT_STUDY_BUILDER_H

#include "results/analysis/settings.h"
#include "results/study.h"

/* Leaves the identity, seed and repetition count of each point unset; see `ebb_identify_point`. */
[[nodiscard]] bool ebb_build_study(struct ebb_arena *arena, const struct ebb_scenario *scenario,
                                   const struct ebb_analysis *analysis, struct ebb_study *study,
                                   struct ebb_error *error);

#endif
