/* Reads a scenario file and merges it over the files that it extends. */
#ifndef EBB_SCENARIO_YAML_DOCUMENT_H
#define EBB_SCENARIO_YAML_DOCUMENT_H

#include "scenario/yaml/tree.h"

/* Returns the merged mapping, without `extends` and the x- keys, which only hold anchors. */
[[nodiscard]] struct ebb_yaml *ebb_document_read(struct ebb_arena *arena, const char *path,
                                                 struct ebb_error *error);

#endif
