#include "scenario/sweep/enumeration.h"
#include "platform/file_profiles.h"
#include "scenario/schema/quantity.h"
#include "scenario/sweep/exclusion.h"
#include "scenario/sweep/point.h"
#include "scenario/sweep/space.h"
#include "scenario/yaml/writer.h"

#include <ebbsim/map.h>

#include <string.h>

/* The limit on points times values per point; about ten seconds of decoding. */
constexpr double MAX_DECODED_VALUES = 5e7;

struct axis_value {
    struct ebb_sweep_value swept;
    enum ebb_type type;          /* 0 unless it is a scalar */
    const struct ebb_yaml *tree; /* NULL for a case, and once its paths have been shortened */
};

struct enumerator {
    struct ebb_arena *arena;
    struct ebb_error *error;
    const struct ebb_registry *registry;
    const char *path;
    struct ebb_sweep_definition *definition;
    struct ebb_enumeration *result;
    struct ebb_map value_index; /* from the address of a tree node to its index in `values` */
    EBB_VECTOR(struct axis_value) values;
    struct ebb_map point_index;       /* from the cell hashes of a point to its index */
    struct ebb_map platform_files;    /* the paths that have been searched for profiles */
    struct ebb_yaml **combination;    /* the one being decoded */
    EBB_VECTOR(size_t) value_indices; /* indices into `values`: for each point, one for each axis */
};

[[nodiscard]] static bool describe_value(const struct enumerator *enumerator,
                                         const struct ebb_yaml *value, bool is_case,
                                         struct axis_value *entry) {
    const struct ebb_typed_value *typed_value = value != NULL ? value->typed_value : NULL;
    if (typed_value != NULL) {
        const bool is_path = typed_value->type == EBB_FILE;
        const char *cell = is_path ? typed_value->portable : typed_value->canonical;
        const char *text = isnan(typed_value->number) ? cell : value->text;
        *entry = (struct axis_value){{text, cell, typed_value->number}, typed_value->type, value};
        return true;
    }
    const char *text =
        value == NULL ? ""
        : is_case     ? value->name
                  : ebb_yaml_write(enumerator->arena, value, EBB_YAML_PORTABLE, enumerator->error);
    *entry = (struct axis_value){.swept = {text, text, NAN}, .tree = is_case ? NULL : value};
    return text != NULL;
}

/* Returns the index in `values` of a tree node, or EBB_ABSENT on error. `value` is NULL for a key
 * without effect. */
static size_t intern_value(struct enumerator *enumerator, const struct ebb_yaml *value,
                           bool is_case) {
    size_t *index = ebb_map_at(&enumerator->value_index, &value, sizeof value);
    struct axis_value entry;
    if (*index == EBB_ABSENT && describe_value(enumerator, value, is_case, &entry)) {
        *index = enumerator->values.count;
        EBB_PUSH(enumerator->arena, enumerator->values, entry);
    }
    return *index;
}

static void record_models(const struct enumerator *enumerator, const struct ebb_point *point) {
    struct ebb_enumeration *result = enumerator->result;
    for (size_t i = 0; i < point->sections.count; i++) {
        const struct ebb_model *model = point->sections.items[i].model;
        size_t index = 0;
        while (index < result->models.count && result->models.items[index] != model) {
            index++;
        }
        if (index == result->models.count) {
            EBB_PUSH(enumerator->arena, result->models, model);
        }
    }
}

/* Adds the point unless an earlier one has the same cells, and stores its index. */
[[nodiscard]] static bool add_distinct_point(struct enumerator *enumerator,
                                             struct ebb_arena *scratch,
                                             const struct ebb_yaml *const *effective_values,
                                             const struct ebb_point *point, size_t *point_index) {
    const size_t axis_count = ebb_count_axes(enumerator->definition);
    uint64_t *cells = EBB_NEW(scratch, uint64_t, axis_count);
    for (size_t axis = 0; axis < axis_count; axis++) {
        const bool is_case = axis == 0 && enumerator->definition->cases->children.count > 0;
        const size_t index = intern_value(
            enumerator, is_case ? enumerator->combination[0] : effective_values[axis], is_case);
        if (index >= enumerator->values.count) {
            return false;
        }
        const char *cell = enumerator->values.items[index].swept.cell;
        cells[axis] = ebb_hash(cell, strlen(cell), 0);
        EBB_PUSH(enumerator->arena, enumerator->value_indices, index);
    }
    size_t *first = ebb_map_at(&enumerator->point_index, cells, axis_count * sizeof *cells);
    *point_index = *first;
    if (*first != EBB_ABSENT) {
        enumerator->value_indices.count -= axis_count;
        return true;
    }
    *point_index = *first = enumerator->definition->combinations.count;
    EBB_PUSH(enumerator->arena, enumerator->definition->combinations,
             ebb_copy(enumerator->arena, enumerator->combination,
                      axis_count * sizeof *enumerator->combination));
    enumerator->result->run_count += point->repetitions;
    return enumerator->result->run_count <= EBB_MAX_RUNS ||
           ebb_bad_input(enumerator->error,
                         "%s: points times repetitions exceed the limit of %d runs",
                         enumerator->path, EBB_MAX_RUNS);
}

/* Whether the platform is a file with profiles that no earlier point has used. */
static bool has_new_profiles(struct enumerator *enumerator,
                             const struct ebb_platform_settings *platform) {
    if (platform == NULL || platform->file == NULL ||
        enumerator->definition->allows_missing_files) {
        return false;
    }
    enumerator->platform_files.arena = enumerator->arena;
    size_t *entry = ebb_map_at(&enumerator->platform_files, platform->file, strlen(platform->file));
    const bool is_new = *entry == EBB_ABSENT;
    *entry = 0;
    return is_new && ebb_file_has_profiles(platform->file);
}

/* Unless `point_index` is NULL, adds the combination as a point. An excluded one is skipped and
 * leaves `point_index` unchanged. */
[[nodiscard]] static bool decode_combination(struct enumerator *enumerator, size_t *point_index) {
    if (ebb_is_excluded(enumerator->definition, enumerator->combination)) {
        return true;
    }
    struct ebb_arena *scratch = ebb_arena_create();
    struct ebb_decoder decoder = {
        .arena = scratch,
        .registry = enumerator->registry,
        .error = enumerator->error,
        .tree_arena = enumerator->arena,
        .selected_strategies = enumerator->result->selected_strategies,
        .conflicting_keys = &enumerator->definition->conflicting_keys,
        .allows_missing_files = enumerator->definition->allows_missing_files,
    };
    const struct ebb_yaml **effective_values =
        EBB_NEW(scratch, const struct ebb_yaml *, ebb_count_axes(enumerator->definition));
    const struct ebb_input *root = ebb_create_combination_input(
        scratch, enumerator->definition, enumerator->combination, effective_values);
    struct ebb_yaml *resolved = ebb_yaml_create(scratch, EBB_YAML_MAPPING, NULL);
    struct ebb_point point = {};
    const bool valid =
        ebb_decode_point(&decoder, root, true, &point, resolved, resolved) &&
        (point_index == NULL ||
         add_distinct_point(enumerator, scratch, effective_values, &point, point_index));
    if (valid) {
        record_models(enumerator, &point);
        enumerator->result->has_faults |= ebb_settings_have_faults(point.settings) ||
                                          has_new_profiles(enumerator, point.settings->platform);
    }
    ebb_arena_destroy(scratch);
    return valid;
}

static bool is_file(const struct ebb_yaml *value) {
    return value->typed_value != NULL && value->typed_value->type == EBB_FILE;
}

/* The first `length` bytes of `path`. */
struct path_prefix {
    const char *path;
    size_t length;
};

static void shorten_common_prefix(struct path_prefix *prefix, const struct ebb_yaml *value) {
    if (is_file(value)) {
        const char *path = value->typed_value->portable;
        if (prefix->path == NULL) {
            *prefix = (struct path_prefix){path, (size_t)(basename(path) - path)};
        }
        while (prefix->length > 0 && (prefix->path[prefix->length - 1] != '/' ||
                                      strncmp(prefix->path, path, prefix->length) != 0)) {
            prefix->length--;
        }
    }
    for (size_t i = 0; i < value->children.count; i++) {
        shorten_common_prefix(prefix, value->children.items[i]);
    }
}

static struct ebb_yaml *strip_path_prefix(struct ebb_arena *arena, const struct ebb_yaml *value,
                                          size_t length) {
    struct ebb_yaml *copy = ebb_copy(arena, value, sizeof *value);
    memset(&copy->children, 0, sizeof copy->children);
    if (is_file(value)) {
        struct ebb_typed_value *typed_value =
            ebb_copy(arena, value->typed_value, sizeof *typed_value);
        typed_value->portable += length;
        copy->typed_value = typed_value;
    }
    for (size_t i = 0; i < value->children.count; i++) {
        EBB_PUSH(arena, copy->children, strip_path_prefix(arena, value->children.items[i], length));
    }
    return copy;
}

/* Makes the paths of an axis relative to their deepest common directory, so that its cells do not
 * depend on the scenario's location. */
static void shorten_paths(const struct enumerator *enumerator, size_t axis) {
    const size_t axis_count = ebb_count_axes(enumerator->definition);
    struct path_prefix prefix = {};
    for (size_t i = axis; i < enumerator->value_indices.count; i += axis_count) {
        const struct ebb_yaml *tree =
            enumerator->values.items[enumerator->value_indices.items[i]].tree;
        if (tree != NULL) {
            shorten_common_prefix(&prefix, tree);
        }
    }
    for (size_t i = axis; prefix.length > 0 && i < enumerator->value_indices.count;
         i += axis_count) {
        struct axis_value *value = &enumerator->values.items[enumerator->value_indices.items[i]];
        if (value->tree != NULL) {
            /* Cannot fail: it succeeded with the full paths. */
            (void)describe_value(enumerator,
                                 strip_path_prefix(enumerator->arena, value->tree, prefix.length),
                                 false, value);
            value->tree = NULL;
        }
    }
}

static void store_points(const struct enumerator *enumerator) {
    const size_t axis_count = ebb_count_axes(enumerator->definition);
    struct ebb_sweep_value *point_values =
        EBB_NEW(enumerator->arena, struct ebb_sweep_value, enumerator->value_indices.count);
    for (size_t axis = 0; axis < axis_count; axis++) {
        struct ebb_axis description = {.key = ebb_get_axis_key(enumerator->definition, axis)};
        shorten_paths(enumerator, axis);
        bool has_text = false;
        for (size_t i = axis; i < enumerator->value_indices.count; i += axis_count) {
            const struct axis_value *value =
                &enumerator->values.items[enumerator->value_indices.items[i]];
            point_values[i] = value->swept;
            if (isnan(point_values[i].number)) {
                has_text = has_text || point_values[i].cell[0] != '\0';
            } else {
                description.numeric = true;
                description.unit = ebb_get_type_description(value->type)->unit;
            }
        }
        description.numeric = description.numeric && !has_text;
        EBB_PUSH(enumerator->arena, enumerator->result->axes, description);
    }
    for (size_t i = 0; i < enumerator->definition->combinations.count; i++) {
        EBB_PUSH(enumerator->arena, enumerator->result->points, point_values + i * axis_count);
    }
}

/* Estimates the decoding cost of a tree: its node count, plus terms for long texts and keys. */
static double estimate_decoding_cost(const struct ebb_yaml *value) {
    double cost = 1 + (value->text != NULL ? (double)strlen(value->text) / 1000 : 0) +
                  (value->name != NULL ? (double)strlen(value->name) / 100 : 0);
    for (size_t i = 0; i < value->children.count; i++) {
        cost += estimate_decoding_cost(value->children.items[i]);
    }
    return cost;
}

[[nodiscard]] static bool check_decoding_cost(const struct enumerator *enumerator,
                                              size_t combination_count) {
    const struct ebb_sweep_definition *definition = enumerator->definition;
    double values_per_point =
        estimate_decoding_cost(definition->document) + estimate_decoding_cost(definition->settings);
    for (size_t axis = 0; axis < ebb_count_axes(definition); axis++) {
        const struct ebb_yaml *list = ebb_get_axis_values(definition, axis);
        values_per_point += estimate_decoding_cost(list) / (double)list->children.count;
    }
    return values_per_point * (double)combination_count <= MAX_DECODED_VALUES ||
           ebb_bad_input(
               enumerator->error,
               "%s: %zu points of %.0f values each exceed the limit of %.0f values in total",
               enumerator->path, combination_count, values_per_point, MAX_DECODED_VALUES);
}

[[nodiscard]] static bool enumerate_grid(struct enumerator *enumerator) {
    const size_t count = ebb_count_grid_combinations(enumerator->definition);
    bool valid = check_decoding_cost(enumerator, count);
    for (size_t i = 0; valid && i < count; i++) {
        size_t point_index = 0;
        ebb_get_grid_combination(enumerator->definition, i, enumerator->combination);
        valid = decode_combination(enumerator, &point_index);
    }
    return valid;
}

/* The space is built before the probes, to reject a malformed range, and again with the types that
 * they determine. */
[[nodiscard]] static bool probe_space(struct enumerator *enumerator) {
    struct ebb_sweep_definition *definition = enumerator->definition;
    const size_t count = ebb_count_probe_combinations(definition);
    bool valid = check_decoding_cost(enumerator, count + (size_t)definition->design.points) &&
                 ebb_build_sweep_space(enumerator->arena, definition, enumerator->error);
    for (size_t i = 0; valid && i < count; i++) {
        ebb_get_probe_combination(definition, i, enumerator->combination);
        valid = decode_combination(enumerator, NULL);
    }
    return valid && ebb_build_sweep_space(enumerator->arena, definition, enumerator->error);
}

[[nodiscard]] static bool enumerate_samples(struct enumerator *enumerator,
                                            const ebb_design_samples *given_samples) {
    const struct ebb_sweep_definition *definition = enumerator->definition;
    if (!probe_space(enumerator)) {
        return false;
    }
    struct ebb_design *design = &enumerator->result->design;
    design->settings = definition->design;
    for (size_t axis = 0; axis < ebb_count_axes(definition); axis++) {
        EBB_PUSH(enumerator->arena, design->dimensions,
                 definition->space->axes.items[axis].dimension);
    }
    const ebb_design_samples samples =
        given_samples != NULL
            ? *given_samples
            : ebb_generate_samples(enumerator->arena, &design->settings, design->dimensions.count);
    for (size_t i = 0; i < samples.count; i++) {
        struct ebb_design_sample sample = {samples.items[i].coordinates, EBB_ABSENT};
        ebb_get_sampled_combination(enumerator->arena, definition, sample.coordinates,
                                    enumerator->combination);
        if (!decode_combination(enumerator, &sample.point)) {
            return false;
        }
        if (sample.point != EBB_ABSENT) {
            EBB_PUSH(enumerator->arena, design->samples, sample);
        }
    }
    return true;
}

bool ebb_enumerate_points(struct ebb_arena *arena, const struct ebb_registry *registry,
                          const char *path, struct ebb_sweep_definition *definition,
                          const ebb_design_samples *samples, struct ebb_enumeration *result,
                          struct ebb_error *error) {
    struct enumerator enumerator = {
        .arena = arena,
        .error = error,
        .registry = registry,
        .path = path,
        .definition = definition,
        .result = result,
        .value_index = {.arena = arena},
        .point_index = {.arena = arena},
        .combination = EBB_NEW(arena, struct ebb_yaml *, ebb_count_axes(definition)),
    };
    memset(&definition->combinations, 0, sizeof definition->combinations);
    if (definition->design.method == EBB_DESIGN_GRID ? !enumerate_grid(&enumerator)
                                                     : !enumerate_samples(&enumerator, samples)) {
        return false;
    }
    if (definition->combinations.count == 0) {
        return ebb_yaml_reject(definition->exclude, "exclude", error,
                               "every point of the sweep is excluded");
    }
    store_points(&enumerator);
    return true;
}
