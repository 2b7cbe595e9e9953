/* Formats a tree as YAML text, with libyaml. */
#ifndef EBB_SCENARIO_YAML_WRITER_H
#define EBB_SCENARIO_YAML_WRITER_H

#include "scenario/yaml/tree.h"

enum ebb_yaml_format {
    EBB_YAML_CANONICAL, /* one line, canonical scalars */
    EBB_YAML_PORTABLE,  /* one line, portable scalars */
    EBB_YAML_FILE,      /* block style, portable scalars */
};

/* Fails only on text that is not UTF-8, which can come from a file or directory name. */
[[nodiscard]] const char *ebb_yaml_write(struct ebb_arena *arena, const struct ebb_yaml *value,
                                         enum ebb_yaml_format format, struct ebb_error *error);

#endif
