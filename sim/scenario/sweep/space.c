#include "scenario/sweep/space.h"
#include "scenario/schema/quantity.h"

#include <ebbsim/text.h>

size_t ebb_count_grid_combinations(const struct ebb_sweep_definition *definition) {
    size_t count = 1;
    for (size_t axis = 0; axis < ebb_count_axes(definition); axis++) {
        count *= ebb_get_axis_values(definition, axis)->children.count;
    }
    return count;
}

void ebb_get_grid_combination(const struct ebb_sweep_definition *definition, size_t index,
                              struct ebb_yaml **combination) {
    for (size_t axis = ebb_count_axes(definition); axis-- > 0;) {
        const struct ebb_yaml *values = ebb_get_axis_values(definition, axis);
        combination[axis] = values->children.items[index % values->children.count];
        index /= values->children.count;
    }
}

size_t ebb_count_probe_combinations(const struct ebb_sweep_definition *definition) {
    size_t count = 2;
    for (size_t axis = 0; axis < ebb_count_axes(definition); axis++) {
        count = EBB_MAX(count, ebb_get_axis_values(definition, axis)->children.count);
    }
    return count;
}

void ebb_get_probe_combination(const struct ebb_sweep_definition *definition, size_t index,
                               struct ebb_yaml **combination) {
    for (size_t axis = 0; axis < ebb_count_axes(definition); axis++) {
        const struct ebb_yaml *values = ebb_get_axis_values(definition, axis);
        combination[axis] = ebb_is_continuous_axis(definition, axis)
                                ? ebb_yaml_get(values, index % 2 == 0 ? "from" : "to")
                                : values->children.items[index % values->children.count];
    }
}

/* Whether the values are numbers in ascending or descending order. */
static bool is_monotonic(const struct ebb_yaml *values) {
    bool is_ascending = true;
    bool is_descending = true;
    double previous = NAN;
    for (size_t i = 0; i < values->children.count; i++) {
        const struct ebb_yaml *value = values->children.items[i];
        struct ebb_quantity quantity;
        if (value->kind != EBB_YAML_SCALAR || !ebb_parse_any_quantity(value->text, &quantity)) {
            return false;
        }
        is_ascending &= !(quantity.value < previous);
        is_descending &= !(quantity.value > previous);
        previous = quantity.value;
    }
    return is_ascending || is_descending;
}

bool ebb_build_sweep_space(struct ebb_arena *arena, struct ebb_sweep_definition *definition,
                           struct ebb_error *error) {
    definition->space = EBB_NEW(arena, struct ebb_sweep_space, 1);
    for (size_t axis = 0; axis < ebb_count_axes(definition); axis++) {
        const struct ebb_yaml *values = ebb_get_axis_values(definition, axis);
        struct ebb_continuous_range range = {
            .dimension = {.to = (double)values->children.count - 1,
                          .is_integer = true,
                          .is_categorical = !is_monotonic(values)}};
        if (ebb_is_continuous_axis(definition, axis) &&
            !ebb_parse_continuous_range(values, &range, error)) {
            ebb_yaml_locate(values, values->name, error);
            return false;
        }
        EBB_PUSH(arena, definition->space->axes, range);
    }
    return true;
}

void ebb_get_sampled_combination(struct ebb_arena *arena,
                                 const struct ebb_sweep_definition *definition,
                                 const double *coordinates, struct ebb_yaml **combination) {
    for (size_t axis = 0; axis < ebb_count_axes(definition); axis++) {
        const struct ebb_yaml *values = ebb_get_axis_values(definition, axis);
        const struct ebb_continuous_range *range = &definition->space->axes.items[axis];
        const double value = ebb_get_dimension_value(&range->dimension, coordinates[axis]);
        if (ebb_is_continuous_axis(definition, axis)) {
            const int digits = range->dimension.is_integer ? 16 : 14;
            combination[axis] = ebb_yaml_create_scalar(
                arena, ebb_format(arena, "%.*g%s", digits, value, range->unit), values);
        } else {
            combination[axis] = values->children.items[(size_t)value];
        }
    }
}
