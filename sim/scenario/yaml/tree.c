#include "scenario/yaml/tree.h"

#include <ebbsim/text.h>

#include <string.h>

struct ebb_yaml *ebb_yaml_create(struct ebb_arena *arena, enum ebb_yaml_kind kind,
                                 const struct ebb_yaml *location) {
    struct ebb_yaml *value = EBB_NEW(arena, struct ebb_yaml, 1);
    value->kind = kind;
    if (location != NULL) {
        value->origin = location->origin;
        value->line = location->line;
    }
    return value;
}

struct ebb_yaml *ebb_yaml_create_scalar(struct ebb_arena *arena, const char *text,
                                        const struct ebb_yaml *location) {
    struct ebb_yaml *value = ebb_yaml_create(arena, EBB_YAML_SCALAR, location);
    value->text = text;
    return value;
}

struct ebb_yaml *ebb_yaml_add(struct ebb_arena *arena, struct ebb_yaml *parent, const char *name,
                              const struct ebb_yaml *child) {
    struct ebb_yaml *copy = ebb_copy(arena, child, sizeof *child);
    copy->name = name;
    EBB_PUSH(arena, parent->children, copy);
    return copy;
}

struct ebb_yaml *ebb_yaml_get(const struct ebb_yaml *mapping, const char *name) {
    if (mapping == NULL || mapping->kind != EBB_YAML_MAPPING) {
        return NULL;
    }
    for (size_t i = 0; i < mapping->children.count; i++) {
        if (strcmp(mapping->children.items[i]->name, name) == 0) {
            return mapping->children.items[i];
        }
    }
    return NULL;
}

bool ebb_yaml_has_value(const struct ebb_yaml *value) {
    return value != NULL && value->kind != EBB_YAML_BLANK && value->kind != EBB_YAML_NULL;
}

bool ebb_yaml_is_null_literal(const char *text) {
    return strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0;
}

const char *ebb_yaml_describe(struct ebb_arena *arena, const struct ebb_yaml *value) {
    switch (value->kind) {
    case EBB_YAML_SCALAR:
        return ebb_format(arena, "'%.200s'", value->text);
    case EBB_YAML_LIST:
        return "a list";
    case EBB_YAML_MAPPING:
        return "a mapping";
    default:
        return "nothing";
    }
}

void ebb_yaml_locate(const struct ebb_yaml *location, const char *key, struct ebb_error *error) {
    if (key != NULL && key[0] != '\0') {
        ebb_error_prefix(error, "%.300s: ", key);
    }
    if (location == NULL || location->origin == NULL || location->origin->name == NULL) {
        return;
    }
    if (location->origin->has_lines) {
        ebb_error_prefix(error, "%s:%u: ", location->origin->name, (unsigned)location->line);
    } else {
        ebb_error_prefix(error, "%s: ", location->origin->name);
    }
}
