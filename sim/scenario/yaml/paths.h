/* Resolves the paths and glob patterns of input files. */
#ifndef EBB_SCENARIO_YAML_PATHS_H
#define EBB_SCENARIO_YAML_PATHS_H

#include "scenario/yaml/tree.h"

/* A file beside a generated scenario. It holds the absolute path, with a trailing slash, that their
 * directory had when the scenario was written. */
constexpr char EBB_LOCATION_FILE[] = ".ebbsim-location";

/* Relative paths are resolved against the working directory for text, and against the file's
 * directory for a file. */
const struct ebb_yaml_origin *ebb_create_text_origin(struct ebb_arena *arena, const char *name,
                                                     bool has_lines);
const struct ebb_yaml_origin *ebb_create_file_origin(struct ebb_arena *arena, const char *path);

/* Returns the absolute form of `path`, which is relative to `directory` or starts with / or ~/. */
const char *ebb_resolve_path(struct ebb_arena *arena, const char *directory, const char *path);

/* Returns the text of `scalar`, a path or a glob. If the text is absolute, its scenario has been
 * moved, and it matches a file at the same position relative to the scenario, returns that. */
const char *ebb_relocate_path(struct ebb_arena *arena, const struct ebb_yaml *scalar);

/* Fails unless `path` is a readable regular file. */
[[nodiscard]] bool ebb_check_readable_file(const char *path, struct ebb_error *error);

/* If `scalar` is a glob pattern and no file has that literal name, appends the sorted matches to
 * `list` and returns the absolute pattern. Otherwise returns NULL. */
const char *ebb_expand_glob(struct ebb_arena *arena, const struct ebb_yaml *scalar,
                            struct ebb_yaml *list);

#endif
