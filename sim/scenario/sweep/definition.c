#include "scenario/sweep/definition.h"
#include "scenario/schema/dotted_key.h"

#include <ebbsim/numbers.h>

#include <stdlib.h>

size_t ebb_count_case_axes(const struct ebb_sweep_definition *definition) {
    return definition->cases->children.count > 0;
}

size_t ebb_count_axes(const struct ebb_sweep_definition *definition) {
    return ebb_count_case_axes(definition) + definition->sweep->children.count;
}

const struct ebb_yaml *ebb_get_axis_values(const struct ebb_sweep_definition *definition,
                                           size_t axis) {
    return axis < ebb_count_case_axes(definition)
               ? definition->cases
               : definition->sweep->children.items[axis - ebb_count_case_axes(definition)];
}

const char *ebb_get_axis_key(const struct ebb_sweep_definition *definition, size_t axis) {
    return axis < ebb_count_case_axes(definition) ? "case"
                                                  : ebb_get_axis_values(definition, axis)->name;
}

bool ebb_is_continuous_axis(const struct ebb_sweep_definition *definition, size_t axis) {
    return axis >= ebb_count_case_axes(definition) &&
           ebb_get_axis_values(definition, axis)->kind == EBB_YAML_MAPPING;
}

static int compare_sort_keys(const void *a, const void *b) {
    return EBB_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

struct ebb_input *ebb_create_root_input(struct ebb_arena *arena,
                                        const struct ebb_sweep_definition *definition,
                                        const struct ebb_override *overrides, size_t count) {
    struct ebb_input *root = EBB_NEW(arena, struct ebb_input, 1);
    root->value = definition->document;
    root->location = definition->document;
    uint64_t *sort_keys = EBB_NEW(arena, uint64_t, count);
    for (size_t i = 0; i < count; i++) {
        sort_keys[i] = (uint64_t)ebb_key_get_depth(overrides[i].key) << 32 | i;
    }
    qsort(sort_keys, count, sizeof *sort_keys, compare_sort_keys);
    for (size_t i = 0; i < count; i++) {
        EBB_PUSH(arena, root->overrides, overrides[(uint32_t)sort_keys[i]]);
    }
    return root;
}

struct ebb_input *ebb_create_combination_input(struct ebb_arena *arena,
                                               const struct ebb_sweep_definition *definition,
                                               struct ebb_yaml *const *combination,
                                               const struct ebb_yaml **effective_values) {
    EBB_VECTOR(struct ebb_override) overrides = {};
    for (size_t i = 0; i < definition->settings->children.count; i++) {
        struct ebb_yaml *value = definition->settings->children.items[i];
        EBB_PUSH(arena, overrides, (struct ebb_override){value->name, value, false, NULL});
    }
    const bool has_cases = definition->cases->children.count > 0;
    for (size_t axis = has_cases; axis < ebb_count_axes(definition); axis++) {
        EBB_PUSH(arena, overrides,
                 (struct ebb_override){ebb_get_axis_key(definition, axis), combination[axis], true,
                                       effective_values != NULL ? &effective_values[axis] : NULL});
    }
    const struct ebb_yaml *settings = has_cases ? combination[0] : NULL;
    for (size_t i = 0; settings != NULL && i < settings->children.count; i++) {
        struct ebb_yaml *value = settings->children.items[i];
        EBB_PUSH(arena, overrides, (struct ebb_override){value->name, value, true, NULL});
    }
    return ebb_create_root_input(arena, definition, overrides.items, overrides.count);
}
