/* Decodes every combination of a sweep once, to validate it and to find the distinct points. */
#ifndef EBB_SCENARIO_SWEEP_ENUMERATION_H
#define EBB_SCENARIO_SWEEP_ENUMERATION_H

#include "scenario/schema/registry.h"
#include "scenario/sweep/definition.h"
#include "scenario/sweep/value.h"

struct ebb_axis {
    const char *key;  /* dotted, or "case" for `cases`, which is then the first axis */
    const char *unit; /* the base unit, such as "s" or "bytes/s", or NULL */
    bool numeric;     /* every value that has an effect is a number */
};

typedef EBB_VECTOR(struct ebb_axis) ebb_axis_vector;
typedef EBB_VECTOR(const struct ebb_sweep_value *) ebb_point_vector;
typedef EBB_VECTOR(const struct ebb_model *) ebb_model_vector;

struct ebb_enumeration {
    ebb_axis_vector axes;
    ebb_point_vector points; /* for each point, one value per axis */
    ebb_model_vector models; /* those that run at any point */
    struct ebb_design design;
    size_t run_count;
    bool has_faults;           /* at any point */
    bool *selected_strategies; /* allocated by the caller; see `struct ebb_decoder` */
};

/* Fills `result` and `definition->combinations`. `path` names the scenario in errors.
 * `samples` replace those that a design other than the grid would generate; they may be NULL. */
[[nodiscard]] bool ebb_enumerate_points(struct ebb_arena *arena,
                                        const struct ebb_registry *registry, const char *path,
                                        struct ebb_sweep_definition *definition,
                                        const ebb_design_samples *samples,
                                        struct ebb_enumeration *result, struct ebb_error *error);

#endif
