#include "scenario/sweep/exclusion.h"
#include "scenario/schema/names.h"
#include "scenario/sweep/range.h"
#include "scenario/sweep/value.h"

#include <ebbsim/map.h>

#include <string.h>

constexpr int MAX_EXCLUDED_VALUES = 1000;

/* Independent of the order of a mapping's keys. */
static uint64_t hash_value(const struct ebb_yaml *value) {
    uint64_t hash = value->kind == EBB_YAML_SCALAR ? ebb_hash_scalar(value->text) : value->kind;
    for (size_t i = 0; i < value->children.count; i++) {
        const struct ebb_yaml *child = value->children.items[i];
        const uint64_t child_hash = hash_value(child);
        hash += value->kind == EBB_YAML_MAPPING
                    ? ebb_hash(child->name, strlen(child->name), child_hash)
                    : ebb_hash(&i, sizeof i, child_hash);
    }
    return hash;
}

struct exclusion_parser {
    struct ebb_arena *arena;
    struct ebb_error *error;
    const struct ebb_sweep_definition *definition;
    const struct ebb_yaml *overridden;
    ebb_names axes;
    const uint64_t **hashes; /* of each axis's values, computed on first use */
    size_t value_count;
};

static size_t find_axis(const struct ebb_sweep_definition *definition, const char *key) {
    size_t axis = 0;
    while (axis < ebb_count_axes(definition) &&
           strcmp(ebb_get_axis_key(definition, axis), key) != 0) {
        axis++;
    }
    return axis;
}

/* Returns the command line's override of an axis, or NULL. The name "" overrides all axes. */
static const struct ebb_yaml *get_override(const struct exclusion_parser *parser, const char *key) {
    const struct ebb_yaml *value = ebb_yaml_get(parser->overridden, key);
    return value != NULL ? value : ebb_yaml_get(parser->overridden, "");
}

static const uint64_t *get_value_hashes(const struct exclusion_parser *parser, size_t axis) {
    if (parser->hashes[axis] == NULL) {
        const struct ebb_yaml *values = ebb_get_axis_values(parser->definition, axis);
        uint64_t *hashes = EBB_NEW(parser->arena, uint64_t, values->children.count);
        for (size_t i = 0; i < values->children.count; i++) {
            const struct ebb_yaml *value = values->children.items[i];
            hashes[i] = axis < ebb_count_case_axes(parser->definition)
                            ? ebb_hash_scalar(value->name)
                            : hash_value(value);
        }
        parser->hashes[axis] = hashes;
    }
    return parser->hashes[axis];
}

/* Appends to `matches` the values of the axis that equal `excluded`; for cases, their labels. */
[[nodiscard]] static bool match_values(struct exclusion_parser *parser, size_t axis,
                                       const struct ebb_yaml *excluded, struct ebb_yaml *matches) {
    const struct ebb_yaml *values = ebb_get_axis_values(parser->definition, axis);
    const char *key = ebb_get_axis_key(parser->definition, axis);
    const uint64_t *hashes = get_value_hashes(parser, axis);
    const uint64_t hash = hash_value(excluded);
    const size_t initial_count = matches->children.count;
    for (size_t i = 0; i < values->children.count; i++) {
        if (hashes[i] == hash) {
            struct ebb_yaml *value = values->children.items[i];
            EBB_PUSH(parser->arena, matches->children,
                     axis < ebb_count_case_axes(parser->definition)
                         ? ebb_yaml_create_scalar(parser->arena, value->name, excluded)
                         : value);
        }
    }
    parser->value_count += EBB_MAX(matches->children.count - initial_count, 1);
    if (parser->value_count > MAX_EXCLUDED_VALUES) {
        return ebb_yaml_reject(excluded, "exclude", parser->error, "exceeds the limit of %d values",
                               MAX_EXCLUDED_VALUES);
    }
    return matches->children.count > initial_count || get_override(parser, key) != NULL ||
           ebb_yaml_reject(excluded, "exclude", parser->error, "%s is not among the values of %s",
                           ebb_yaml_describe(parser->arena, excluded), key);
}

/* Adds one condition to `rule`, or clears `*applies` if no point can satisfy it. */
[[nodiscard]] static bool add_condition(struct exclusion_parser *parser, struct ebb_yaml *declared,
                                        struct ebb_yaml *rule, bool *applies) {
    const char *key = declared->name;
    const size_t axis = find_axis(parser->definition, key);
    const bool is_swept = axis < ebb_count_axes(parser->definition);
    const struct ebb_yaml *fixed_value = get_override(parser, key);
    if (!is_swept && fixed_value == NULL) {
        (void)ebb_reject_unknown_name(&parser->axes, "swept key", key, parser->error);
        ebb_yaml_locate(declared, "exclude", parser->error);
        return false;
    }
    if (is_swept && ebb_is_continuous_axis(parser->definition, axis)) {
        return ebb_yaml_reject(declared, "exclude", parser->error,
                               "%s is a continuous range; narrow it, or list its values", key);
    }
    struct ebb_yaml *listed = ebb_yaml_create(parser->arena, EBB_YAML_LIST, declared);
    EBB_PUSH(parser->arena, listed->children, declared);
    const struct ebb_yaml *excluded = ebb_expand_sweep_values(
        parser->arena, declared->kind == EBB_YAML_LIST ? declared : listed, key, parser->error);
    struct ebb_yaml *matches = ebb_yaml_create(parser->arena, EBB_YAML_LIST, declared);
    bool satisfied = false;
    for (size_t i = 0; excluded != NULL && i < excluded->children.count; i++) {
        if (is_swept && !match_values(parser, axis, excluded->children.items[i], matches)) {
            return false;
        }
        satisfied = satisfied || (!is_swept && hash_value(fixed_value) ==
                                                   hash_value(excluded->children.items[i]));
    }
    if (matches->children.count > 0) {
        ebb_yaml_add(parser->arena, rule, key, matches);
    } else if (!satisfied) {
        *applies = false;
    }
    return excluded != NULL;
}

bool ebb_parse_exclusions(struct ebb_arena *arena, struct ebb_yaml *declared,
                          const struct ebb_yaml *overridden,
                          struct ebb_sweep_definition *definition, struct ebb_error *error) {
    struct exclusion_parser parser = {
        arena, error, definition, overridden,
        .hashes = EBB_NEW(arena, const uint64_t *, ebb_count_axes(definition))};
    for (size_t axis = 0; axis < ebb_count_axes(definition); axis++) {
        EBB_PUSH(arena, parser.axes, ebb_get_axis_key(definition, axis));
    }
    definition->exclude = ebb_yaml_create(arena, EBB_YAML_LIST, declared);
    const bool is_single = declared->kind != EBB_YAML_LIST;
    for (size_t r = 0; r < (is_single ? 1 : declared->children.count); r++) {
        const struct ebb_yaml *conditions = is_single ? declared : declared->children.items[r];
        if (conditions->kind != EBB_YAML_MAPPING) {
            return ebb_yaml_reject(conditions, "exclude", error,
                                   "expected {KEY: VALUE, ...}, not %s",
                                   ebb_yaml_describe(arena, conditions));
        }
        struct ebb_yaml *rule = ebb_yaml_create(arena, EBB_YAML_MAPPING, conditions);
        bool applies = true;
        for (size_t i = 0; i < conditions->children.count; i++) {
            if (!add_condition(&parser, conditions->children.items[i], rule, &applies)) {
                return false;
            }
        }
        /* A rule that --set satisfies entirely would exclude every requested point, so it is
         * dropped. */
        if (applies && rule->children.count > 0) {
            EBB_PUSH(arena, definition->exclude->children, rule);
        }
    }
    return true;
}

static bool satisfies_condition(const struct ebb_sweep_definition *definition,
                                const struct ebb_yaml *condition,
                                struct ebb_yaml *const *combination) {
    const size_t axis = find_axis(definition, condition->name);
    const struct ebb_yaml *value = combination[axis];
    for (size_t i = 0; i < condition->children.count; i++) {
        const struct ebb_yaml *excluded = condition->children.items[i];
        if (axis < ebb_count_case_axes(definition) ? excluded->text == value->name
                                                   : excluded == value) {
            return true;
        }
    }
    return false;
}

bool ebb_is_excluded(const struct ebb_sweep_definition *definition,
                     struct ebb_yaml *const *combination) {
    for (size_t r = 0; r < definition->exclude->children.count; r++) {
        const struct ebb_yaml *rule = definition->exclude->children.items[r];
        size_t satisfied = 0;
        while (satisfied < rule->children.count &&
               satisfies_condition(definition, rule->children.items[satisfied], combination)) {
            satisfied++;
        }
        if (satisfied == rule->children.count) {
            return true;
        }
    }
    return false;
}
