#include "scenario/scenario.h"
#include "scenario/decode/decode.h"
#include "scenario/decode/unknown_keys.h"
#include "scenario/schema/dotted_key.h"
#include "scenario/schema/top_level.h"
#include "scenario/sweep/builder.h"
#include "scenario/sweep/exclusion.h"
#include "scenario/sweep/space.h"
#include "scenario/yaml/document.h"
#include "scenario/yaml/paths.h"
#include "scenario/yaml/reader.h"
#include "scenario/yaml/writer.h"

#include <string.h>

struct loader {
    struct ebb_arena *arena;
    struct ebb_error *error;
    struct ebb_scenario *scenario;
    struct ebb_sweep_definition *definition;
};

static bool is_under_keys(const struct ebb_keys *keys, const char *dotted) {
    const struct ebb_key *key = keys->keys;
    while (key->name != NULL && !ebb_key_has_prefix(dotted, key->name)) {
        key++;
    }
    return key->name != NULL;
}

[[nodiscard]] static bool check_keys(const struct loader *loader, const struct ebb_input *root,
                                     const ebb_names *names) {
    const struct ebb_decoder decoder = {
        .arena = loader->arena, .registry = loader->scenario->registry, .error = loader->error};
    return ebb_check_unknown_keys(&decoder, root, names);
}

/* Validates the first component of each dotted key of `mapping`. */
[[nodiscard]] static bool check_dotted_keys(const struct loader *loader, const ebb_names *names,
                                            const struct ebb_yaml *mapping, bool is_swept) {
    const struct ebb_input root = {.value = loader->definition->document, .location = mapping};
    for (size_t i = 0; i < mapping->children.count; i++) {
        struct ebb_yaml *value = mapping->children.items[i];
        const char *key = value->name;
        struct ebb_override override = {.key = key, .value = value};
        struct ebb_input overridden = root;
        overridden.overrides.items = &override;
        overridden.overrides.count = 1;
        if (!check_keys(loader, &overridden, names)) {
            return false;
        }
        const char *first = ebb_key_get_first_component(loader->arena, key);
        if (is_swept && !is_under_keys(&ebb_repeat_keys, key) &&
            !is_under_keys(&ebb_simulation_keys, key) &&
            ebb_registry_find_model(loader->scenario->registry, first) == NULL) {
            return ebb_yaml_reject(value, key, loader->error,
                                   "is a study-level key, so it cannot vary between points");
        }
    }
    return true;
}

[[nodiscard]] static bool check_top_level_keys(const struct loader *loader) {
    const struct ebb_sweep_definition *definition = loader->definition;
    const ebb_names names = ebb_get_top_level_names(loader->arena, loader->scenario->registry);
    bool valid =
        check_keys(loader, ebb_create_root_input(loader->arena, definition, NULL, 0), &names) &&
        check_dotted_keys(loader, &names, definition->settings, false) &&
        check_dotted_keys(loader, &names, definition->sweep, true);
    for (size_t i = 0; valid && i < definition->cases->children.count; i++) {
        valid = check_dotted_keys(loader, &names, definition->cases->children.items[i], true);
    }
    return valid;
}

/* Whether a sweep or a case sets a key for which `predicate(key, argument)` is true. */
static bool has_swept_key(const struct ebb_sweep_definition *definition,
                          bool (*predicate)(const char *, const void *), const void *argument) {
    const size_t case_count = definition->cases->children.count;
    for (size_t c = 0; c <= case_count; c++) {
        const struct ebb_yaml *keys =
            c < case_count ? definition->cases->children.items[c] : definition->sweep;
        for (size_t i = 0; i < keys->children.count; i++) {
            if (predicate(keys->children.items[i]->name, argument)) {
                return true;
            }
        }
    }
    return false;
}

static bool is_ancestor_key(const char *key, const void *descendant) {
    return ebb_key_has_prefix(descendant, key) && strcmp(descendant, key) != 0;
}

static bool is_section(const char *key, const void *registry) {
    return ebb_registry_find_model(registry, key) != NULL;
}

/* Returns the input of the scenario without its sweep. A setting nested in a swept value must be
 * applied to each such value, so it is appended to `deferred` instead. */
static const struct ebb_input *create_base_input(const struct loader *loader,
                                                 struct ebb_yaml *deferred) {
    const struct ebb_sweep_definition *definition = loader->definition;
    EBB_VECTOR(struct ebb_override) overrides = {};
    for (size_t i = 0; i < definition->settings->children.count; i++) {
        struct ebb_yaml *value = definition->settings->children.items[i];
        if (has_swept_key(definition, is_ancestor_key, value->name)) {
            EBB_PUSH(loader->arena, deferred->children, value);
        } else {
            EBB_PUSH(loader->arena, overrides,
                     (struct ebb_override){value->name, value, false, NULL});
        }
    }
    return ebb_create_root_input(loader->arena, definition, overrides.items, overrides.count);
}

static const char *get_file_stem(struct ebb_arena *arena, const char *path) {
    const char *name = basename(path);
    const char *dot = strrchr(name, '.');
    return dot != NULL && dot > name ? ebb_format(arena, "%.*s", (int)(dot - name), name) : name;
}

static void append_keys(struct ebb_arena *arena, struct ebb_yaml *mapping,
                        const struct ebb_yaml *source) {
    for (size_t i = 0; i < source->children.count; i++) {
        EBB_PUSH(arena, mapping->children, source->children.items[i]);
    }
}

static void append_unless_empty(struct ebb_arena *arena, struct ebb_yaml *mapping, const char *name,
                                const struct ebb_yaml *value) {
    if (value->children.count > 0) {
        ebb_yaml_add(arena, mapping, name, value);
    }
}

[[nodiscard]] static bool decode_metadata(const struct loader *loader, struct ebb_decoder *decoder,
                                          const struct ebb_input *root, struct ebb_yaml *resolved) {
    struct ebb_scenario *scenario = loader->scenario;
    struct ebb_scenario_metadata *metadata =
        EBB_NEW(loader->arena, struct ebb_scenario_metadata, 1);
    struct ebb_yaml *decoded = ebb_yaml_create(loader->arena, EBB_YAML_MAPPING, NULL);
    if (!ebb_decode_members(decoder, &ebb_metadata_keys, root, metadata, decoded)) {
        return false;
    }
    scenario->name = metadata->name;
    scenario->description = metadata->description;
    if (metadata->name == NULL) {
        scenario->name = get_file_stem(loader->arena, scenario->path);
        ebb_yaml_add(loader->arena, resolved, "name",
                     ebb_yaml_create_scalar(loader->arena, scenario->name, NULL));
    }
    append_keys(loader->arena, resolved, decoded);
    return true;
}

[[nodiscard]] static bool decode_study_settings(const struct loader *loader,
                                                struct ebb_decoder *decoder,
                                                const struct ebb_input *root,
                                                struct ebb_yaml *resolved) {
    for (const struct ebb_keys *const *schema = loader->scenario->registry->study_schemas;
         *schema != NULL; schema++) {
        void *settings = ebb_allocate(loader->arena, 1, (*schema)->size);
        if (!ebb_decode_members(decoder, *schema, root, settings, resolved)) {
            return false;
        }
        EBB_PUSH(loader->arena, loader->definition->study_settings, settings);
    }
    loader->definition->source_map = decoder->source_map;
    return true;
}

/* Decodes the study-level keys and formats the resolved scenario. */
[[nodiscard]] static bool resolve_scenario(const struct loader *loader,
                                           struct ebb_decoder *decoder) {
    struct ebb_arena *arena = loader->arena;
    const struct ebb_sweep_definition *definition = loader->definition;
    struct ebb_yaml *resolved = ebb_yaml_create(arena, EBB_YAML_MAPPING, NULL);
    struct ebb_yaml *study_settings = ebb_yaml_create(arena, EBB_YAML_MAPPING, NULL);
    struct ebb_yaml *deferred = ebb_yaml_create(arena, EBB_YAML_MAPPING, NULL);
    const struct ebb_input *root = create_base_input(loader, deferred);
    if (!decode_metadata(loader, decoder, root, resolved) ||
        !decode_study_settings(loader, decoder, root, study_settings)) {
        return false;
    }
    append_unless_empty(arena, resolved, "plugins", definition->plugins);

    /* If sections vary between points, do not write out a dependency's section: it would also run
     * at the points that do not need it. */
    const bool adds_dependencies = !has_swept_key(definition, is_section, decoder->registry);
    struct ebb_point point = {};
    decoder->is_partial = true;
    decoder->has_study_faults = definition->has_faults;
    if (!ebb_decode_point(decoder, root, adds_dependencies, &point, resolved, resolved)) {
        return false;
    }
    append_keys(arena, resolved, deferred);
    append_unless_empty(arena, resolved, "cases", definition->cases);
    append_unless_empty(arena, resolved, "sweep", definition->sweep);
    append_unless_empty(arena, resolved, "exclude", definition->exclude);
    append_keys(arena, resolved, definition->resolved_design);
    append_keys(arena, resolved, study_settings);
    loader->scenario->resolved = ebb_yaml_write(arena, resolved, EBB_YAML_FILE, loader->error);
    return loader->scenario->resolved != NULL;
}

[[nodiscard]] static bool enumerate_points(const struct loader *loader,
                                           const ebb_design_samples *samples,
                                           bool *selected_strategies) {
    struct ebb_scenario *scenario = loader->scenario;
    struct ebb_enumeration enumeration = {};
    enumeration.selected_strategies = selected_strategies;
    if (!ebb_enumerate_points(loader->arena, scenario->registry, scenario->path, loader->definition,
                              samples, &enumeration, loader->error)) {
        return false;
    }
    scenario->axes = enumeration.axes;
    scenario->points = enumeration.points;
    scenario->design = enumeration.design;
    scenario->models = enumeration.models;
    scenario->run_count = enumeration.run_count;
    /* A later round of a search must not change the identity of the earlier runs. */
    loader->definition->has_faults |= samples == NULL && enumeration.has_faults;
    return true;
}

const struct ebb_scenario *ebb_scenario_load(struct ebb_arena *arena,
                                             const struct ebb_scenario_source *source,
                                             struct ebb_error *error) {
    struct ebb_scenario *scenario = EBB_NEW(arena, struct ebb_scenario, 1);
    struct ebb_sweep_definition *definition = EBB_NEW(arena, struct ebb_sweep_definition, 1);
    struct ebb_registry *registry = ebb_registry_create(arena, source->study_schemas);
    *scenario =
        (struct ebb_scenario){.path = source->path, .registry = registry, .definition = definition};
    definition->allows_missing_files = source->allows_missing_files;
    const struct loader loader = {arena, error, scenario, definition};
    struct ebb_yaml *document = ebb_document_read(arena, source->path, error);
    if (document == NULL ||
        !ebb_build_sweep_definition(arena, document, &source->sets, &source->sweeps, registry,
                                    definition, error) ||
        !check_top_level_keys(&loader)) {
        return NULL;
    }
    struct ebb_decoder decoder = {
        .arena = arena,
        .registry = registry,
        .error = error,
        .selected_strategies = EBB_NEW(arena, bool, registry->strategies.count),
        .conflicting_keys = &definition->conflicting_keys,
        .allows_missing_files = source->allows_missing_files,
    };
    return enumerate_points(&loader, NULL, decoder.selected_strategies) &&
                   resolve_scenario(&loader, &decoder)
               ? scenario
               : NULL;
}

const struct ebb_scenario *ebb_scenario_resample(struct ebb_arena *arena,
                                                 const struct ebb_scenario *scenario,
                                                 const ebb_design_samples *samples,
                                                 struct ebb_error *error) {
    const struct loader loader = {
        arena, error, ebb_copy(arena, scenario, sizeof *scenario),
        ebb_copy(arena, scenario->definition, sizeof *scenario->definition)};
    loader.scenario->definition = loader.definition;
    loader.definition->conflicting_keys = (struct ebb_map){.arena = arena};
    return enumerate_points(&loader, samples, NULL) ? loader.scenario : NULL;
}

bool ebb_scenario_excludes(const struct ebb_scenario *scenario, const double *coordinates,
                           struct ebb_arena *scratch) {
    if (scenario->definition->exclude->children.count == 0) {
        return false;
    }
    struct ebb_yaml **combination = EBB_NEW(scratch, struct ebb_yaml *, scenario->axes.count);
    ebb_get_sampled_combination(scratch, scenario->definition, coordinates, combination);
    return ebb_is_excluded(scenario->definition, combination);
}

bool ebb_is_setting(const char *resolved, const char *name) {
    const char *dot = strrchr(name, '.');
    const char *key = dot != NULL ? dot + 1 : name;
    for (const char *match = resolved; *key != '\0' && (match = strstr(match, key)) != NULL;
         match++) {
        /* An override that must follow the cases is a dotted key at the start of a line. */
        const char *start = match;
        while (start > resolved && strchr(" {\n", start[-1]) == NULL) {
            start--;
        }
        const bool is_override =
            start < match && match[-1] == '.' && (start == resolved || start[-1] == '\n');
        if (match[strlen(key)] == ':' && (start == match || is_override)) {
            return true;
        }
    }
    return strcmp(name, "case") == 0;
}

const char *ebb_scenario_format_label(const struct ebb_scenario *scenario, size_t index,
                                      struct ebb_arena *arena) {
    struct ebb_text label = {.arena = arena};
    for (size_t axis = 0; axis < scenario->axes.count; axis++) {
        ebb_append_sweep_label(&label, scenario->axes.items[axis].key,
                               &scenario->points.items[index][axis]);
    }
    return ebb_text_string(&label);
}

const void *ebb_scenario_get_study_settings(const struct ebb_scenario *scenario,
                                            const struct ebb_keys *schema) {
    size_t index = 0;
    while (scenario->registry->study_schemas[index] != NULL &&
           scenario->registry->study_schemas[index] != schema) {
        index++;
    }
    return scenario->registry->study_schemas[index] != NULL
               ? scenario->definition->study_settings.items[index]
               : NULL;
}

void ebb_scenario_locate(const struct ebb_scenario *scenario, const void *member, size_t size,
                         struct ebb_error *error) {
    ebb_source_map_locate(&scenario->definition->source_map, member, size, error);
}

const struct ebb_point *ebb_scenario_decode_point(const struct ebb_scenario *scenario, size_t index,
                                                  struct ebb_arena *arena,
                                                  struct ebb_error *error) {
    const struct ebb_sweep_definition *definition = scenario->definition;
    struct ebb_decoder decoder = {
        .arena = arena,
        .registry = scenario->registry,
        .error = error,
        .allows_missing_files = definition->allows_missing_files,
        .has_study_faults = definition->has_faults,
    };
    const struct ebb_input *root = ebb_create_combination_input(
        arena, definition, definition->combinations.items[index], NULL);
    struct ebb_point *point = EBB_NEW(arena, struct ebb_point, 1);
    struct ebb_yaml *resolved_run = ebb_yaml_create(arena, EBB_YAML_MAPPING, NULL);
    if (!ebb_decode_point(&decoder, root, true, point,
                          ebb_yaml_create(arena, EBB_YAML_MAPPING, NULL), resolved_run)) {
        return NULL;
    }
    for (size_t i = 0; i < decoder.inputs.count; i++) {
        EBB_PUSH(arena, point->inputs, decoder.inputs.items[i]);
    }
    for (size_t i = 0; i < decoder.plugins.count; i++) {
        EBB_PUSH(arena, point->plugins, decoder.plugins.items[i]);
    }
    point->source_map = ebb_copy(arena, &decoder.source_map, sizeof decoder.source_map);
    point->identity = ebb_yaml_write(arena, resolved_run, EBB_YAML_CANONICAL, error);
    return point->identity != NULL ? point : NULL;
}

bool ebb_decode_key(struct ebb_arena *arena, const struct ebb_registry *registry,
                    const struct ebb_key *key, const char *origin, const char *text, void *owner,
                    struct ebb_error *error) {
    struct ebb_decoder decoder = {
        .arena = arena,
        .registry = registry != NULL ? registry : ebb_registry_create(arena, NULL),
        .error = error,
    };
    struct ebb_yaml *value = ebb_yaml_read(arena, ebb_create_text_origin(arena, origin, true), text,
                                           strlen(text), error);
    struct ebb_input input = {.value = value, .location = value};
    return value != NULL && ebb_decode_member(&decoder, key, &input, owner,
                                              ebb_yaml_create(arena, EBB_YAML_MAPPING, NULL));
}

const void *ebb_decode_text(struct ebb_arena *arena, const struct ebb_registry *registry,
                            const struct ebb_keys *keys, const char *origin, const char *text,
                            struct ebb_error *error) {
    const struct ebb_key key = {.name = "", .type = EBB_GROUP, .keys = keys};
    void *settings = ebb_allocate(arena, 1, keys->size);
    return ebb_decode_key(arena, registry, &key, origin, text, settings, error) ? settings : NULL;
}

const void *ebb_decode_file_keys(struct ebb_arena *arena, const char *path,
                                 const struct ebb_keys *keys, struct ebb_source_map *source_map,
                                 struct ebb_error *error) {
    struct ebb_decoder decoder = {
        .arena = arena, .registry = ebb_registry_create(arena, NULL), .error = error};
    struct ebb_input *root = EBB_NEW(arena, struct ebb_input, 1);
    root->location = root->value = ebb_document_read(arena, path, error);
    void *settings = ebb_allocate(arena, 1, keys->size);
    const bool valid =
        root->value != NULL && ebb_decode_members(&decoder, keys, root, settings,
                                                  ebb_yaml_create(arena, EBB_YAML_MAPPING, NULL));
    *source_map = decoder.source_map;
    return valid ? settings : NULL;
}
