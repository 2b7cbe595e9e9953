/* A YAML tree in which every node has a source location. Aliases and merge keys are expanded. */
#ifndef EBB_SCENARIO_YAML_TREE_H
#define EBB_SCENARIO_YAML_TREE_H

#include <ebbsim/keys.h>

struct ebb_yaml_origin {
    const char *name;      /* a file name as the user gave it, an option, or NULL for a default */
    const char *directory; /* absolute; the base of relative paths */
    bool has_lines;
    /* Where `directory` was when the file's absolute paths were written, if it has been moved. */
    const char *previous_directory;
};

enum ebb_yaml_kind {
    EBB_YAML_BLANK, /* a key without a value */
    EBB_YAML_NULL,
    EBB_YAML_SCALAR,
    EBB_YAML_LIST,
    EBB_YAML_MAPPING,
};

/* The result of decoding a scalar. */
struct ebb_typed_value {
    enum ebb_type type;
    double number;         /* in base units, or NAN */
    const char *canonical; /* the same text for equal values */
    const char *portable;  /* text that is independent of the working directory */
};

struct ebb_yaml {
    enum ebb_yaml_kind kind;
    bool replaces; /* tagged !replace */
    uint32_t line;
    const struct ebb_yaml_origin *origin;
    const char *name;                          /* the key, if the parent is a mapping */
    const char *text;                          /* of a scalar */
    const struct ebb_typed_value *typed_value; /* NULL until decoded */
    EBB_VECTOR(struct ebb_yaml *) children;
};

/* These create a node with the origin and line of `location`, which may be NULL. */
struct ebb_yaml *ebb_yaml_create(struct ebb_arena *arena, enum ebb_yaml_kind kind,
                                 const struct ebb_yaml *location);
struct ebb_yaml *ebb_yaml_create_scalar(struct ebb_arena *arena, const char *text,
                                        const struct ebb_yaml *location);

/* Appends a shallow copy of `child` under the key `name`, and returns the copy. */
struct ebb_yaml *ebb_yaml_add(struct ebb_arena *arena, struct ebb_yaml *parent, const char *name,
                              const struct ebb_yaml *child);

/* Returns NULL unless `mapping` is a mapping with the key `name`. */
struct ebb_yaml *ebb_yaml_get(const struct ebb_yaml *mapping, const char *name);

/* Whether the node exists and is neither null nor blank. */
bool ebb_yaml_has_value(const struct ebb_yaml *value);

/* Whether `text`, unquoted, is a YAML null literal. */
bool ebb_yaml_is_null_literal(const char *text);

/* Describes a node for an error message: "a list", or a quoted scalar. */
const char *ebb_yaml_describe(struct ebb_arena *arena, const struct ebb_yaml *value);

/* Prefixes the error with the file and line of `location` and with `key`; either may be NULL. */
void ebb_yaml_locate(const struct ebb_yaml *location, const char *key, struct ebb_error *error);

#define ebb_yaml_reject(location, key, error, ...)                                                 \
    (ebb_error_set(error, EBB_BAD_INPUT, __VA_ARGS__), ebb_yaml_locate(location, key, error),      \
     ebb_false())

#endif
