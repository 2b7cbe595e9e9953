/* The `exclude` rules of a sweep. */
#ifndef EBB_SCENARIO_SWEEP_EXCLUSION_H
#define EBB_SCENARIO_SWEEP_EXCLUSION_H

#include "scenario/sweep/definition.h"

/* Validates the rules against the axes and stores them in `definition`. `overridden` maps each axis
 * that the command line replaced or removed to its new value, if any. */
[[nodiscard]] bool ebb_parse_exclusions(struct ebb_arena *arena, struct ebb_yaml *declared,
                                        const struct ebb_yaml *overridden,
                                        struct ebb_sweep_definition *definition,
                                        struct ebb_error *error);

bool ebb_is_excluded(const struct ebb_sweep_definition *definition,
                     struct ebb_yaml *const *combination);

#endif
