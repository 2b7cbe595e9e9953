/* How the points of a sweep are chosen. Every method but the grid samples the
 * unit cube, which has one dimension for each axis. */
#ifndef EBB_SCENARIO_SWEEP_DESIGN_H
#define EBB_SCENARIO_SWEEP_DESIGN_H

#include "scenario/schema/design_settings.h"
#include "scenario/sweep/dimension.h"

/* Samples that differ only in keys without effect have the same point. */
struct ebb_design_sample {
    const double *coordinates; /* one per axis, in [0, 1] */
    size_t point;
};

typedef EBB_VECTOR(struct ebb_design_sample) ebb_design_samples;

/* Zero-initialized, it is the grid, which has no dimensions and no samples. */
struct ebb_design {
    struct ebb_design_settings settings;
    EBB_VECTOR(struct ebb_sweep_dimension) dimensions;
    ebb_design_samples samples; /* without the excluded ones */
};

/* Fails if `settings` do not suit a sweep of `axis_count` axes. */
[[nodiscard]] bool ebb_check_design(const struct ebb_design_settings *settings, size_t axis_count,
                                    struct ebb_error *error);

/* Returns the samples of a design or, for a search, of its first round. `point` is not set. */
ebb_design_samples ebb_generate_samples(struct ebb_arena *arena,
                                        const struct ebb_design_settings *settings,
                                        size_t axis_count);

#endif
