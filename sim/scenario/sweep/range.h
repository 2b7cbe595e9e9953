/* The arithmetic, geometric and continuous ranges of a sweep. */
#ifndef EBB_SCENARIO_SWEEP_RANGE_H
#define EBB_SCENARIO_SWEEP_RANGE_H

#include "scenario/sweep/dimension.h"
#include "scenario/yaml/tree.h"

/* Returns the values of the swept `key` as a list, with each range expanded. */
[[nodiscard]] struct ebb_yaml *ebb_expand_sweep_values(struct ebb_arena *arena,
                                                       struct ebb_yaml *declared, const char *key,
                                                       struct ebb_error *error);

/* Returns the range without `step` or `factor` that `declared` is or, as from --sweep, that it has
 * as its only item. Otherwise returns NULL. */
struct ebb_yaml *ebb_get_continuous_range(struct ebb_yaml *declared);

struct ebb_continuous_range {
    struct ebb_sweep_dimension dimension;
    const char *unit; /* of the dimension's values */
};

/* The range is of integers if its key is. That is known once a bound has been decoded; until then,
 * and for a key that takes text, it is if both bounds are integers without a unit. */
[[nodiscard]] bool ebb_parse_continuous_range(const struct ebb_yaml *declared,
                                              struct ebb_continuous_range *range,
                                              struct ebb_error *error);

#endif
