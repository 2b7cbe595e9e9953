/* Turns indices and coordinates into combinations of a sweep's values. */
#ifndef EBB_SCENARIO_SWEEP_SPACE_H
#define EBB_SCENARIO_SWEEP_SPACE_H

#include "scenario/sweep/definition.h"
#include "scenario/sweep/range.h"

/* The domain of a sampled design. */
struct ebb_sweep_space {
    EBB_VECTOR(struct ebb_continuous_range) axes; /* a list has no `unit` */
};

/* The functions below fill `combination`, which has a slot for each axis. */

/* `index` is into the Cartesian product of the axes, of which the last varies fastest. */
size_t ebb_count_grid_combinations(const struct ebb_sweep_definition *definition);
void ebb_get_grid_combination(const struct ebb_sweep_definition *definition, size_t index,
                              struct ebb_yaml **combination);

/* The probes of a sampled design together use every listed value and both bounds of every range.
 * Decoding them validates those values and determines the types of the ranges. */
size_t ebb_count_probe_combinations(const struct ebb_sweep_definition *definition);
void ebb_get_probe_combination(const struct ebb_sweep_definition *definition, size_t index,
                               struct ebb_yaml **combination);

/* Sets `definition->space`. */
[[nodiscard]] bool ebb_build_sweep_space(struct ebb_arena *arena,
                                         struct ebb_sweep_definition *definition,
                                         struct ebb_error *error);

/* The values of continuous ranges are allocated in `arena`. */
void ebb_get_sampled_combination(struct ebb_arena *arena,
                                 const struct ebb_sweep_definition *definition,
                                 const double *coordinates, struct ebb_yaml **combination);

#endif
