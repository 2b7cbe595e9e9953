/* The definition from which every point is decoded: the scenario's keys, settings, cases and sweep,
 * with the command line applied. A combination is an array with one value for each axis.
 */
#ifndef EBB_SCENARIO_SWEEP_DEFINITION_H
#define EBB_SCENARIO_SWEEP_DEFINITION_H

#include "scenario/decode/source_map.h"
#include "scenario/sweep/design.h"

#include <ebbsim/map.h>

constexpr int EBB_MAX_AXES = 64; /* swept keys; the cases are one more axis */
constexpr int EBB_MAX_POINTS = 100000;
constexpr int EBB_MAX_RUNS = 1000000;

struct ebb_sweep_definition {
    struct ebb_yaml *document;        /* the top-level keys other than those below */
    struct ebb_yaml *plugins;         /* a list of paths */
    struct ebb_yaml *settings;        /* dotted key: value */
    struct ebb_yaml *cases;           /* label: {dotted key: value} */
    struct ebb_yaml *sweep;           /* dotted key: list of values, or a continuous range */
    struct ebb_yaml *exclude;         /* a list of {axis: list of nodes shared with that axis} */
    struct ebb_yaml *resolved_design; /* a mapping with the key `design`, or an empty one */
    struct ebb_design_settings design;
    bool allows_missing_files;
    bool has_faults; /* at any point; set by the first enumeration */

    struct ebb_sweep_space *space;                     /* NULL for a grid */
    struct ebb_map conflicting_keys;                   /* see `struct ebb_decoder` */
    EBB_VECTOR(struct ebb_yaml *const *) combinations; /* of each point */
    EBB_VECTOR(const void *) study_settings;           /* one struct for each study schema */
    struct ebb_source_map source_map;                  /* of `study_settings` */
};

/* Returns 1 if there are cases, which are then axis 0, and otherwise 0. The swept keys follow. */
size_t ebb_count_case_axes(const struct ebb_sweep_definition *definition);
size_t ebb_count_axes(const struct ebb_sweep_definition *definition);
const char *ebb_get_axis_key(const struct ebb_sweep_definition *definition, size_t axis);
const struct ebb_yaml *ebb_get_axis_values(const struct ebb_sweep_definition *definition,
                                           size_t axis);

/* Whether the axis is a continuous range, whose "values" are the mapping {from, to, scale}. */
bool ebb_is_continuous_axis(const struct ebb_sweep_definition *definition, size_t axis);

/* Returns the input of the document, with `overrides` stably sorted by depth. */
struct ebb_input *ebb_create_root_input(struct ebb_arena *arena,
                                        const struct ebb_sweep_definition *definition,
                                        const struct ebb_override *overrides, size_t count);

/* Returns the root input of one combination. `effective_values` is NULL or has a slot for each
 * axis. */
struct ebb_input *ebb_create_combination_input(struct ebb_arena *arena,
                                               const struct ebb_sweep_definition *definition,
                                               struct ebb_yaml *const *combination,
                                               const struct ebb_yaml **effective_values);

#endif
