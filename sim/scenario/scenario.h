/* The interface of this layer: loads a YAML file, its base files and the command line's overrides
 * into the points of a sweep. It starts no simulation. All memory belongs to the arena passed in.
 */
#ifndef EBB_SCENARIO_SCENARIO_H
#define EBB_SCENARIO_SCENARIO_H

#include "scenario/plugins/plugin.h"
#include "scenario/sweep/enumeration.h"
#include "scenario/sweep/point.h"

#include <ebbsim/text.h>

struct ebb_scenario_source {
    const char *path;
    ebb_names sets;   /* KEY=VALUE */
    ebb_names sweeps; /* KEY=V1,V2,... */
    /* Set for the scenario.yaml of a read-only output directory: input files may be missing. */
    bool allows_missing_files;
    /* The top-level keys of the layers above. They describe the study, so they cannot be swept and
     * are not part of a point's identity. NULL-terminated; may be NULL. */
    const struct ebb_keys *const *study_schemas;
};

struct ebb_scenario {
    const char *path;
    const char *name; /* user input: sanitize with `ebb_file_name` */
    const char *description;
    const struct ebb_registry *registry;
    ebb_axis_vector axes;
    /* For each point, one value per axis. There is at least one point. In a grid the last axis
     * varies fastest, and excluded and duplicate points are omitted. */
    ebb_point_vector points;
    struct ebb_design design; /* a search starts with the samples of its first round */
    size_t run_count;         /* `repetitions`, summed over the points */
    ebb_model_vector models;  /* those that run at any point */
    const char *resolved;     /* equivalent YAML with every default and absolute paths */
    const struct ebb_sweep_definition *definition; /* private */
};

/* Reads the scenario, loads its plug-ins and decodes every point once, so an invalid key or value
 * at any point fails here. Errors that only a model's `prepare` detects need EBB_MODE_CHECK. */
[[nodiscard]] const struct ebb_scenario *ebb_scenario_load(struct ebb_arena *arena,
                                                           const struct ebb_scenario_source *source,
                                                           struct ebb_error *error);

/* Returns a copy of a scenario whose design is not the grid, with the points of `samples`. Points
 * are numbered in order of their first sample, so appending samples renumbers none. */
[[nodiscard]] const struct ebb_scenario *ebb_scenario_resample(struct ebb_arena *arena,
                                                               const struct ebb_scenario *scenario,
                                                               const ebb_design_samples *samples,
                                                               struct ebb_error *error);

/* Whether an `exclude` rule matches the sample with these coordinates. */
bool ebb_scenario_excludes(const struct ebb_scenario *scenario, const double *coordinates,
                           struct ebb_arena *scratch);

/* Decodes a point again, in tens of microseconds. Fails only if an input file has been removed. */
[[nodiscard]] const struct ebb_point *ebb_scenario_decode_point(const struct ebb_scenario *scenario,
                                                                size_t index,
                                                                struct ebb_arena *arena,
                                                                struct ebb_error *error);

/* Whether a `resolved` scenario has a key with the same last component as `name`. A figure or the
 * baseline may refer to a key that --set has removed from the sweep. */
bool ebb_is_setting(const char *resolved, const char *name);

/* Returns "KEY=TEXT, KEY=TEXT" for the swept keys of a point; empty without a sweep. */
const char *ebb_scenario_format_label(const struct ebb_scenario *scenario, size_t index,
                                      struct ebb_arena *arena);

/* Returns the struct decoded for a study schema, or NULL if `schema` is not one of them. */
const void *ebb_scenario_get_study_settings(const struct ebb_scenario *scenario,
                                            const struct ebb_keys *schema);

/* Prefixes the error with the file, line and key of a member of such a struct. */
void ebb_scenario_locate(const struct ebb_scenario *scenario, const void *member, size_t size,
                         struct ebb_error *error);

/* Decodes YAML text as the value of `key` into the struct `owner`. `origin` names the text in
 * errors. Paths are relative to the working directory. If `registry` is NULL, only built-in
 * strategies are available. */
[[nodiscard]] bool ebb_decode_key(struct ebb_arena *arena, const struct ebb_registry *registry,
                                  const struct ebb_key *key, const char *origin, const char *text,
                                  void *owner, struct ebb_error *error);

/* The same for a mapping of `keys`. Returns the decoded struct, or NULL on error. */
[[nodiscard]] const void *ebb_decode_text(struct ebb_arena *arena,
                                          const struct ebb_registry *registry,
                                          const struct ebb_keys *keys, const char *origin,
                                          const char *text, struct ebb_error *error);

/* Decodes the top-level `keys` of the scenario file `path` and ignores its other keys. Returns the
 * decoded struct, or NULL on error. */
[[nodiscard]] const void *ebb_decode_file_keys(struct ebb_arena *arena, const char *path,
                                               const struct ebb_keys *keys,
                                               struct ebb_source_map *source_map,
                                               struct ebb_error *error);

#endif
