/* Parses YAML text into a tree, with libyaml. */
#ifndef EBB_SCENARIO_YAML_READER_H
#define EBB_SCENARIO_YAML_READER_H

#include "scenario/yaml/tree.h"

/* The size limit applies both to a file and to its contents with aliases expanded. */
constexpr int EBB_MAX_YAML_BYTES = 16 << 20;
constexpr int EBB_MAX_YAML_VALUES = 1000000;
constexpr int EBB_MAX_YAML_DEPTH = 64;

constexpr char EBB_NO_BREAK_SPACE[] = "\xc2\xa0";

[[nodiscard]] struct ebb_yaml *ebb_yaml_read(struct ebb_arena *arena,
                                             const struct ebb_yaml_origin *origin, const char *text,
                                             size_t size, struct ebb_error *error);

#endif
