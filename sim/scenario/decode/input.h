/* Traverses a YAML tree together with its overrides. Overrides are applied during the descent, so
 * they also apply to defaults, shorthands and list items, and the tree is never copied. */
#ifndef EBB_SCENARIO_DECODE_INPUT_H
#define EBB_SCENARIO_DECODE_INPUT_H

#include "scenario/yaml/tree.h"

/* KEY: VALUE with a dotted key. A deeper key takes precedence; at equal depth, the later one does.
 */
struct ebb_override {
    const char *key; /* relative to the current input */
    struct ebb_yaml *value;
    bool is_swept; /* a swept null also discards the overrides nested under `key` */
    /* Unless NULL, receives the final value of the key, if the key has an effect. */
    const struct ebb_yaml **effective_value;
};

/* A value to decode, with the overrides nested under it. */
struct ebb_input {
    const struct ebb_input *parent;
    const char *name; /* NULL for a list item */
    size_t index;
    struct ebb_yaml *value;          /* NULL if absent */
    const struct ebb_yaml *location; /* the closest node that the user wrote, for errors */
    EBB_VECTOR(struct ebb_override) overrides;
};

struct ebb_inputs {
    EBB_VECTOR(struct ebb_input *) all;
};

struct ebb_input *ebb_input_get_child(struct ebb_arena *arena, const struct ebb_input *mapping,
                                      const char *name);

/* Whether the input has a value, or a nested override that is not null. */
bool ebb_input_is_present(const struct ebb_input *input);

/* Appends the items of a list to `items`. If `is_single`, the value itself is the only item. */
[[nodiscard]] bool ebb_input_get_items(struct ebb_arena *arena, const struct ebb_input *input,
                                       bool is_single, struct ebb_inputs *items,
                                       struct ebb_error *error);

/* Returns the entries of a mapping, including those that only overrides define. */
struct ebb_inputs ebb_input_get_entries(struct ebb_arena *arena, const struct ebb_input *input);

/* Returns the dotted key from the root to `input`. */
const char *ebb_input_format_key(struct ebb_arena *arena, const struct ebb_input *input);

/* Prefixes the error with the input's file, line and dotted key. */
void ebb_input_locate(const struct ebb_input *input, struct ebb_error *error);

#define ebb_input_reject(input, error, ...)                                                        \
    (ebb_error_set(error, EBB_BAD_INPUT, __VA_ARGS__), ebb_input_locate(input, error), ebb_false())

#endif
