#include "scenario/sweep/builder.h"
#include "scenario/decode/decode.h"
#include "scenario/plugins/plugin.h"
#include "scenario/schema/dotted_key.h"
#include "scenario/schema/names.h"
#include "scenario/schema/top_level.h"
#include "scenario/sweep/exclusion.h"
#include "scenario/sweep/range.h"
#include "scenario/yaml/paths.h"
#include "scenario/yaml/reader.h"

#include <string.h>

constexpr int MAX_SETTINGS = 1000; /* dotted keys in a scenario, and in each of its cases */
constexpr int MAX_KEY_LENGTH = 1000;

struct builder {
    struct ebb_arena *arena;
    struct ebb_error *error;
    struct ebb_registry *registry;
    struct ebb_sweep_definition *definition;
    struct ebb_yaml *sets;       /* from --set, in order */
    struct ebb_yaml *sweeps;     /* from --sweep */
    struct ebb_yaml *overridden; /* the axes that the command line replaced or removed */
};

static struct ebb_yaml *create_mapping(const struct builder *builder) {
    return ebb_yaml_create(builder->arena, EBB_YAML_MAPPING, builder->definition->document);
}

/* Removes `key` from `mapping` and, if `includes_nested`, the keys under it. Appends them to
 * `removed` unless that is NULL. */
static void remove_keys(const struct builder *builder, struct ebb_yaml *mapping, const char *key,
                        bool includes_nested, struct ebb_yaml *removed) {
    size_t kept = 0;
    for (size_t i = 0; i < mapping->children.count; i++) {
        struct ebb_yaml *child = mapping->children.items[i];
        if (includes_nested ? !ebb_key_has_prefix(child->name, key)
                            : strcmp(child->name, key) != 0) {
            mapping->children.items[kept++] = child;
        } else if (removed != NULL) {
            EBB_PUSH(builder->arena, removed->children, child);
        }
    }
    mapping->children.count = kept;
}

/* Normalizes tiers[1] to tiers.1. Returns NULL if the key has an empty component or is too long. */
static const char *normalize_key(const struct builder *builder, const char *key,
                                 const struct ebb_yaml *location) {
    char *normalized = ebb_allocate(builder->arena, strlen(key) + 1, 1);
    size_t length = 0;
    for (const char *character = key; *character != '\0'; character++) {
        const size_t digits = *character == '[' ? strspn(character + 1, "0123456789") : 0;
        if (digits > 0 && character[digits + 1] == ']') {
            normalized[length++] = '.';
            memcpy(normalized + length, character + 1, digits);
            length += digits;
            character += digits + 1;
        } else {
            normalized[length++] = *character;
        }
    }
    if (length == 0 || length > MAX_KEY_LENGTH || normalized[0] == '.' ||
        normalized[length - 1] == '.' || strstr(normalized, "..") != NULL) {
        (void)ebb_yaml_reject(location, NULL, builder->error,
                              "expected a dotted key such as network.loss, not '%.200s'", key);
        return NULL;
    }
    return normalized;
}

/* Adds a dotted key to `mapping`. A duplicate is an error. */
[[nodiscard]] static bool add_setting(const struct builder *builder, struct ebb_yaml *mapping,
                                      const char *key, const struct ebb_yaml *value) {
    key = normalize_key(builder, key, value);
    if (key == NULL) {
        return false;
    }
    if (mapping->children.count >= MAX_SETTINGS) {
        return ebb_yaml_reject(value, key, builder->error, "exceeds the limit of %d dotted keys",
                               MAX_SETTINGS);
    }
    if (ebb_yaml_get(mapping, key) != NULL) {
        return ebb_yaml_reject(value, key, builder->error, "repeated key");
    }
    ebb_yaml_add(builder->arena, mapping, key, value);
    return true;
}

/* Flattens nested mappings into dotted keys. A range counts as a value, not as a mapping. */
[[nodiscard]] static bool add_flattened(const struct builder *builder, struct ebb_yaml *mapping,
                                        const char *key, const struct ebb_yaml *value) {
    if (value->kind != EBB_YAML_MAPPING || value->children.count == 0 || value->replaces ||
        ebb_yaml_get(value, "from") != NULL || ebb_yaml_get(value, "step") != NULL ||
        strlen(key) > MAX_KEY_LENGTH) {
        return add_setting(builder, mapping, key, value);
    }
    for (size_t i = 0; i < value->children.count; i++) {
        const struct ebb_yaml *child = value->children.items[i];
        if (!add_flattened(builder, mapping, ebb_format(builder->arena, "%s.%s", key, child->name),
                           child)) {
            return false;
        }
    }
    return true;
}

/* Command-line parsing */

/* Parses KEY=VALUE, after wrapping VALUE in `prefix` and `suffix`. */
static struct ebb_yaml *parse_option(const struct builder *builder, const char *option,
                                     const char *argument, const char *prefix, const char *suffix) {
    const struct ebb_yaml location = {.origin =
                                          ebb_create_text_origin(builder->arena, option, false)};
    const char *equals = strchr(argument, '=');
    if (equals == NULL) {
        (void)ebb_yaml_reject(&location, NULL, builder->error, "expected KEY=VALUE, not '%.200s'",
                              argument);
        return NULL;
    }
    const char *key = normalize_key(
        builder, ebb_format(builder->arena, "%.*s", (int)(equals - argument), argument), &location);
    if (key == NULL) {
        return NULL;
    }
    const char *text = ebb_format(builder->arena, "%s%s%s", prefix, equals + 1, suffix);
    /* No anchor can precede the value, so a leading * is a glob and not an alias. */
    struct ebb_yaml *value =
        text[0] == '*'
            ? ebb_yaml_create_scalar(builder->arena, text, &location)
            : ebb_yaml_read(builder->arena, location.origin, text, strlen(text), builder->error);
    if (value == NULL) {
        ebb_error_set(builder->error, EBB_BAD_INPUT, "%s %s%s", option, key,
                      builder->error->message + strlen(option));
        return NULL;
    }
    value->name = key;
    return value;
}

static bool is_directive(const char *key) {
    const struct ebb_directive *directive = ebb_directives;
    while (directive->name != NULL && !ebb_key_has_prefix(key, directive->name)) {
        directive++;
    }
    return directive->name != NULL;
}

[[nodiscard]] static bool reject_directive(const struct builder *builder,
                                           const struct ebb_yaml *value) {
    return ebb_yaml_reject(value, value->name, builder->error,
                           "`extends` is valid only in a file, and `plugins`, `sweep`, `cases` and "
                           "`exclude` cannot be set with a dotted key");
}

/* Parses the --set arguments. Those that set a directive replace it in the document. */
[[nodiscard]] static bool parse_sets(struct builder *builder, const ebb_names *arguments) {
    struct ebb_yaml *document = builder->definition->document;
    for (size_t i = 0; i < arguments->count; i++) {
        struct ebb_yaml *value = parse_option(builder, "--set", arguments->items[i], "", "");
        if (value == NULL) {
            return false;
        }
        if (!is_directive(value->name)) {
            EBB_PUSH(builder->arena, builder->sets->children, value);
            continue;
        }
        if (strchr(value->name, '.') != NULL || strcmp(value->name, "extends") == 0) {
            return reject_directive(builder, value);
        }
        if (strcmp(value->name, "sweep") == 0 || strcmp(value->name, "cases") == 0) {
            ebb_yaml_add(builder->arena, builder->overridden, "", value);
        }
        remove_keys(builder, document, value->name, false, NULL);
        EBB_PUSH(builder->arena, document->children, value);
    }
    return true;
}

/* The scenario file */

static struct ebb_yaml *extract_directive(const struct builder *builder, const char *name) {
    struct ebb_yaml *value = ebb_yaml_get(builder->definition->document, name);
    remove_keys(builder, builder->definition->document, name, false, NULL);
    return ebb_yaml_has_value(value) ? value : create_mapping(builder);
}

[[nodiscard]] static bool expect_mapping(const struct builder *builder,
                                         const struct ebb_yaml *value, const char *key,
                                         const char *expected_form) {
    return value->kind == EBB_YAML_MAPPING || !ebb_yaml_has_value(value) ||
           ebb_yaml_reject(value, key, builder->error, "expected %s, not %s", expected_form,
                           ebb_yaml_describe(builder->arena, value));
}

[[nodiscard]] static bool load_plugins(const struct builder *builder) {
    const struct ebb_key key = {.name = "plugins", .type = EBB_FILE, .shape = EBB_LIST};
    struct ebb_decoder decoder = {.arena = builder->arena,
                                  .registry = builder->registry,
                                  .error = builder->error,
                                  .allows_missing_files = true};
    struct ebb_yaml *document = builder->definition->document;
    const struct ebb_input root = {.value = document, .location = document};
    struct ebb_yaml *resolved = create_mapping(builder);
    EBB_VECTOR(const char *) paths = {};
    if (!ebb_decode_member(&decoder, &key, ebb_input_get_child(builder->arena, &root, key.name),
                           &paths, resolved)) {
        return false;
    }
    for (size_t i = 0; i < paths.count; i++) {
        if (!ebb_load_plugin(builder->registry, paths.items[i], builder->error)) {
            ebb_source_map_locate(&decoder.source_map, &paths.items[i], sizeof *paths.items,
                                  builder->error);
            return false;
        }
    }
    builder->definition->plugins = paths.count > 0 ? ebb_yaml_get(resolved, key.name) : resolved;
    remove_keys(builder, document, key.name, false, NULL);
    return true;
}

[[nodiscard]] static bool read_settings(const struct builder *builder) {
    struct ebb_yaml *document = builder->definition->document;
    size_t kept = 0;
    for (size_t i = 0; i < document->children.count; i++) {
        struct ebb_yaml *child = document->children.items[i];
        if (strchr(child->name, '.') == NULL) {
            document->children.items[kept++] = child;
        } else if (is_directive(child->name)) {
            return reject_directive(builder, child);
        } else if (!add_setting(builder, builder->definition->settings, child->name, child)) {
            return false;
        }
    }
    document->children.count = kept;
    return true;
}

/* A model section in a case is flattened, so that setting one of its keys keeps the others. */
[[nodiscard]] static bool read_cases(const struct builder *builder) {
    const struct ebb_yaml *cases = extract_directive(builder, "cases");
    if (!expect_mapping(builder, cases, "cases", "LABEL: {KEY: VALUE, ...}")) {
        return false;
    }
    for (size_t c = 0; c < cases->children.count; c++) {
        const struct ebb_yaml *declared = cases->children.items[c];
        if (declared->kind == EBB_YAML_NULL) {
            continue;
        }
        if (declared->kind != EBB_YAML_MAPPING &&
            !expect_mapping(builder, declared,
                            ebb_format(builder->arena, "cases.%s", declared->name),
                            "{KEY: VALUE, ...}")) {
            return false;
        }
        struct ebb_yaml *settings = ebb_yaml_add(builder->arena, builder->definition->cases,
                                                 declared->name, create_mapping(builder));
        for (size_t i = 0; i < declared->children.count; i++) {
            const struct ebb_yaml *value = declared->children.items[i];
            const bool is_section = ebb_registry_find_model(builder->registry, value->name) != NULL;
            if (!(is_section ? add_flattened : add_setting)(builder, settings, value->name,
                                                            value)) {
                return false;
            }
        }
    }
    return true;
}

[[nodiscard]] static bool read_sweep(const struct builder *builder) {
    const struct ebb_yaml *sweep = extract_directive(builder, "sweep");
    if (!expect_mapping(builder, sweep, "sweep", "KEY: [VALUE, ...]")) {
        return false;
    }
    for (size_t i = 0; i < sweep->children.count; i++) {
        const struct ebb_yaml *values = sweep->children.items[i];
        if (values->kind != EBB_YAML_NULL &&
            !add_flattened(builder, builder->definition->sweep, values->name, values)) {
            return false;
        }
    }
    return true;
}

/* Applying the command line */

static const struct ebb_yaml *find_case(const struct builder *builder,
                                        const struct ebb_yaml *label) {
    const struct ebb_yaml *cases = builder->definition->cases;
    const char *text = label->text != NULL ? label->text : "";
    const struct ebb_yaml *found = ebb_yaml_get(cases, text);
    if (found == NULL) {
        ebb_names labels = {};
        for (size_t i = 0; i < cases->children.count; i++) {
            EBB_PUSH(builder->arena, labels, cases->children.items[i]->name);
        }
        (void)ebb_reject_unknown_name(&labels, "case", text, builder->error);
        ebb_yaml_locate(label, "case", builder->error);
    }
    return found;
}

[[nodiscard]] static bool select_cases(const struct builder *builder,
                                       const struct ebb_yaml *labels) {
    struct ebb_yaml *kept = create_mapping(builder);
    for (size_t i = 0; i < labels->children.count; i++) {
        const struct ebb_yaml *found = find_case(builder, labels->children.items[i]);
        if (found == NULL) {
            return false;
        }
        if (ebb_yaml_get(kept, found->name) == NULL) {
            ebb_yaml_add(builder->arena, kept, found->name, found);
        }
    }
    builder->definition->cases = kept;
    return true;
}

[[nodiscard]] static bool apply_sweep(const struct builder *builder, const char *argument) {
    struct ebb_yaml *values = parse_option(builder, "--sweep", argument, "[", "\n]");
    if (values == NULL) {
        return false;
    }
    const char *key = values->name;
    if (values->children.count == 1 && values->children.items[0]->kind == EBB_YAML_LIST) {
        values->children = values->children.items[0]->children;
    }
    ebb_yaml_add(builder->arena, builder->overridden, key, create_mapping(builder));
    EBB_PUSH(builder->arena, builder->sweeps->children, values);
    if (strcmp(key, "case") == 0 && values->children.count > 0) {
        return select_cases(builder, values);
    }
    struct ebb_yaml *axis = ebb_yaml_get(builder->definition->sweep, key);
    if (axis != NULL) {
        *axis = *values;
        return true;
    }
    return add_setting(builder, builder->definition->sweep, key, values);
}

/* Whether setting `value` removes the axis `key`. An axis from --sweep is kept when an enclosing
 * mapping is set to a non-null value. */
static bool removes_axis(const struct builder *builder, const struct ebb_yaml *value,
                         bool includes_nested, const char *key) {
    const bool is_kept = value->kind != EBB_YAML_NULL && ebb_yaml_get(builder->sweeps, key) != NULL;
    return strcmp(key, value->name) == 0 ||
           (includes_nested && !is_kept && ebb_key_has_prefix(key, value->name));
}

/* Sets `value`, and removes the earlier setting and the axis of its key. If `includes_nested`, also
 * removes those of the keys under it. */
[[nodiscard]] static bool apply_set(const struct builder *builder, const struct ebb_yaml *value,
                                    bool includes_nested) {
    struct ebb_sweep_definition *definition = builder->definition;
    struct ebb_yaml *axes = create_mapping(builder);
    remove_keys(builder, definition->settings, value->name, includes_nested, NULL);
    size_t kept = 0;
    for (size_t i = 0; i < definition->sweep->children.count; i++) {
        struct ebb_yaml *axis = definition->sweep->children.items[i];
        if (removes_axis(builder, value, includes_nested, axis->name)) {
            EBB_PUSH(builder->arena, axes->children, axis);
        } else {
            definition->sweep->children.items[kept++] = axis;
        }
    }
    definition->sweep->children.count = kept;
    for (size_t i = 0; i < axes->children.count; i++) {
        const char *key = axes->children.items[i]->name;
        remove_keys(builder, builder->overridden, key, false, NULL);
        ebb_yaml_add(builder->arena, builder->overridden, key, value);
    }
    for (size_t i = 0; i < definition->cases->children.count; i++) {
        remove_keys(builder, definition->cases->children.items[i], value->name, true, NULL);
    }
    return add_setting(builder, definition->settings, value->name, value);
}

/* --set case=LABEL applies that case's settings before the other --set arguments. Deeper keys take
 * precedence over them, as they do when all cases run. */
[[nodiscard]] static bool apply_case(const struct builder *builder) {
    struct ebb_yaml *labels = create_mapping(builder);
    remove_keys(builder, builder->sets, "case", false, labels);
    if (labels->children.count == 0) {
        return true;
    }
    const struct ebb_yaml *label = labels->children.items[labels->children.count - 1];
    const struct ebb_yaml *settings = find_case(builder, label);
    builder->definition->cases = create_mapping(builder);
    ebb_yaml_add(builder->arena, builder->overridden, "case", label);
    for (size_t i = 0; settings != NULL && i < settings->children.count; i++) {
        const struct ebb_yaml *value = settings->children.items[i];
        if (!apply_set(builder, value, value->kind == EBB_YAML_NULL)) {
            return false;
        }
    }
    return settings != NULL;
}

[[nodiscard]] static bool apply_options(const struct builder *builder, const ebb_names *sweeps) {
    for (size_t i = 0; i < sweeps->count; i++) {
        if (!apply_sweep(builder, sweeps->items[i])) {
            return false;
        }
    }
    if (!apply_case(builder)) {
        return false;
    }
    for (size_t i = 0; i < builder->sets->children.count; i++) {
        if (!apply_set(builder, builder->sets->children.items[i], true)) {
            return false;
        }
    }
    return true;
}

[[nodiscard]] static bool read_design(const struct builder *builder) {
    struct ebb_sweep_definition *definition = builder->definition;
    EBB_VECTOR(struct ebb_override) overrides = {};
    for (size_t i = 0; i < definition->settings->children.count; i++) {
        struct ebb_yaml *value = definition->settings->children.items[i];
        EBB_PUSH(builder->arena, overrides, {.key = value->name, .value = value});
    }
    struct ebb_decoder decoder = {
        .arena = builder->arena, .registry = builder->registry, .error = builder->error};
    const struct ebb_design_settings *settings = NULL;
    definition->resolved_design = create_mapping(builder);
    if (!ebb_decode_members(
            &decoder, &ebb_design_keys,
            ebb_create_root_input(builder->arena, definition, overrides.items, overrides.count),
            &settings, definition->resolved_design)) {
        return false;
    }
    if (settings == NULL) {
        return true;
    }
    definition->design = *settings;
    if (!ebb_check_design(settings, ebb_count_axes(definition), builder->error)) {
        ebb_source_map_locate(&decoder.source_map, settings, sizeof *settings, builder->error);
        return false;
    }
    return true;
}

[[nodiscard]] static bool expand_ranges(const struct builder *builder) {
    const struct ebb_sweep_definition *definition = builder->definition;
    const bool is_grid = definition->design.method == EBB_DESIGN_GRID;
    double point_count = (double)EBB_MAX(definition->cases->children.count, 1);
    const struct ebb_yaml *location = definition->cases;
    for (size_t i = 0; i < definition->sweep->children.count && point_count <= EBB_MAX_POINTS;
         i++) {
        struct ebb_yaml *axis = definition->sweep->children.items[i];
        if (i == EBB_MAX_AXES) {
            return ebb_yaml_reject(axis, axis->name, builder->error,
                                   "exceeds the limit of %d swept keys", EBB_MAX_AXES);
        }
        struct ebb_yaml *values = is_grid ? NULL : ebb_get_continuous_range(axis);
        values = values != NULL
                     ? ebb_copy(builder->arena, values, sizeof *values)
                     : ebb_expand_sweep_values(builder->arena, axis, axis->name, builder->error);
        if (values == NULL) {
            return false;
        }
        values->name = axis->name;
        location = definition->sweep->children.items[i] = values;
        point_count *= is_grid ? (double)values->children.count : 1;
    }
    return point_count <= EBB_MAX_POINTS ||
           ebb_yaml_reject(location, location->name, builder->error,
                           "the sweep has at least %.0f points, which exceeds the limit of %d",
                           point_count, EBB_MAX_POINTS);
}

bool ebb_build_sweep_definition(struct ebb_arena *arena, struct ebb_yaml *document,
                                const ebb_names *sets, const ebb_names *sweeps,
                                struct ebb_registry *registry,
                                struct ebb_sweep_definition *definition, struct ebb_error *error) {
    struct builder builder = {
        .arena = arena, .error = error, .registry = registry, .definition = definition};
    definition->document = document;
    definition->conflicting_keys.arena = arena;
    definition->settings = create_mapping(&builder);
    definition->cases = create_mapping(&builder);
    definition->sweep = create_mapping(&builder);
    builder.sets = create_mapping(&builder);
    builder.sweeps = create_mapping(&builder);
    builder.overridden = create_mapping(&builder);
    return parse_sets(&builder, sets) && load_plugins(&builder) && read_settings(&builder) &&
           read_cases(&builder) && read_sweep(&builder) && apply_options(&builder, sweeps) &&
           read_design(&builder) && expand_ranges(&builder) &&
           ebb_parse_exclusions(arena, extract_directive(&builder, "exclude"), builder.overridden,
                                definition, error);
}
