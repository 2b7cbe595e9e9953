#include "scenario/sweep/range.h"
#include "scenario/schema/quantity.h"
#include "scenario/sweep/definition.h"

#include <ebbsim/text.h>

#include <string.h>

struct range {
    struct ebb_quantity from;
    struct ebb_quantity to;
    struct ebb_quantity step; /* or the factor */
    bool geometric;
};

[[nodiscard]] static bool parse_bound(const struct ebb_yaml *range, const char *name,
                                      struct ebb_quantity *quantity, struct ebb_error *error) {
    const struct ebb_yaml *value = ebb_yaml_get(range, name);
    return (value != NULL && value->kind == EBB_YAML_SCALAR &&
            ebb_parse_any_quantity(value->text, quantity)) ||
           ebb_bad_input(error, "a range needs `%s`: a number, with a unit if the key takes one",
                         name);
}

static bool has_same_dimension(const struct ebb_quantity *a, const struct ebb_quantity *b) {
    const bool is_dimensionless = ebb_get_type_description(a->type)->unit == NULL &&
                                  ebb_get_type_description(b->type)->unit == NULL;
    return a->type == b->type || is_dimensionless || a->value == 0 || b->value == 0;
}

static bool is_continuous(const struct ebb_yaml *value) {
    return ebb_yaml_get(value, "from") != NULL && ebb_yaml_get(value, "to") != NULL &&
           ebb_yaml_get(value, "step") == NULL && ebb_yaml_get(value, "factor") == NULL;
}

[[nodiscard]] static bool parse_range(const struct ebb_yaml *declared, struct range *range,
                                      struct ebb_error *error) {
    range->geometric = ebb_yaml_get(declared, "factor") != NULL;
    const char *step_name = range->geometric ? "factor" : "step";
    if (is_continuous(declared)) {
        return ebb_bad_input(error, "a range needs `step` or `factor`, unless it is the only value "
                                    "of its key and `design.method` is not grid");
    }
    if (!parse_bound(declared, "from", &range->from, error) ||
        !parse_bound(declared, "to", &range->to, error) ||
        !parse_bound(declared, step_name, &range->step, error)) {
        return false;
    }
    if (declared->children.count != 3) {
        return ebb_bad_input(error, "expected a range {from, to, step} or {from, to, factor}");
    }
    const bool is_step_valid = range->geometric ? range->step.type == EBB_NUMBER
                                                : has_same_dimension(&range->from, &range->step) &&
                                                      has_same_dimension(&range->to, &range->step);
    return (has_same_dimension(&range->from, &range->to) && is_step_valid) ||
           ebb_bad_input(error,
                         "from (%s), to (%s) and %s (%s): from, to and step must have the same "
                         "dimension; factor must be dimensionless",
                         ebb_yaml_get(declared, "from")->text, ebb_yaml_get(declared, "to")->text,
                         step_name, ebb_yaml_get(declared, step_name)->text);
}

[[nodiscard]] static bool expand_range(struct ebb_arena *arena, const struct ebb_yaml *declared,
                                       struct ebb_yaml *list, struct ebb_error *error) {
    struct range range;
    if (!parse_range(declared, &range, error)) {
        return false;
    }
    const double from = range.from.value;
    const double step = range.step.value;
    const double steps =
        range.geometric ? log(range.to.value / from) / log(step) : (range.to.value - from) / step;
    if (!isfinite(steps) || steps < 0) {
        return ebb_bad_input(error, "the range never reaches `to` with this %s",
                             range.geometric ? "factor" : "step");
    }
    if (steps + (double)list->children.count >= EBB_MAX_POINTS) {
        return ebb_bad_input(error,
                             "the range has %.6g values, which exceeds the limit of %d points",
                             floor(steps) + 1, EBB_MAX_POINTS);
    }
    const struct ebb_quantity *unit = from != 0 ? &range.from : &range.step;
    /* Tolerates rounding error: steps of 0.1 reach 0.3, and -0.3 + 3 * 0.1 is 0. */
    for (size_t i = 0; i <= (size_t)(steps + 1e-9); i++) {
        double value = range.geometric ? from * pow(step, (double)i) : from + (double)i * step;
        value = !range.geometric && fabs(value) < fabs(step) * 1e-9 ? 0 : value / unit->scale;
        const int digits = value == floor(value) ? 16 : 12;
        const char *text = ebb_format(arena, "%.*g%s", digits, value, unit->unit);
        EBB_PUSH(arena, list->children, ebb_yaml_create_scalar(arena, text, declared));
    }
    return true;
}

static bool is_range(const struct ebb_yaml *value) {
    return ebb_yaml_get(value, "from") != NULL &&
           (ebb_yaml_get(value, "step") != NULL || ebb_yaml_get(value, "factor") != NULL);
}

struct ebb_yaml *ebb_expand_sweep_values(struct ebb_arena *arena, struct ebb_yaml *declared,
                                         const char *key, struct ebb_error *error) {
    struct ebb_yaml *list = ebb_yaml_create(arena, EBB_YAML_LIST, declared);
    const bool is_single = declared->kind != EBB_YAML_LIST;
    const size_t count = is_single ? ebb_yaml_has_value(declared) : declared->children.count;
    for (size_t i = 0; i < count; i++) {
        struct ebb_yaml *value = is_single ? declared : declared->children.items[i];
        if (!is_range(value) && !(is_single && value->kind == EBB_YAML_MAPPING)) {
            EBB_PUSH(arena, list->children, value);
        } else if (!expand_range(arena, value, list, error)) {
            ebb_yaml_locate(value, key, error);
            return NULL;
        }
    }
    if (list->children.count == 0) {
        (void)ebb_yaml_reject(declared, key, error,
                              "expected a list of values or {from, to, step}");
        return NULL;
    }
    return list;
}

struct ebb_yaml *ebb_get_continuous_range(struct ebb_yaml *declared) {
    struct ebb_yaml *value = declared->kind == EBB_YAML_LIST && declared->children.count == 1
                                 ? declared->children.items[0]
                                 : declared;
    return is_continuous(value) ? value : NULL;
}

static bool has_integer_values(const struct ebb_yaml *declared, const struct ebb_quantity *from,
                               const struct ebb_quantity *to) {
    for (size_t i = 0; i < declared->children.count; i++) {
        const struct ebb_typed_value *bound = declared->children.items[i]->typed_value;
        if (bound != NULL && bound->type != EBB_TEXT) {
            return bound->type == EBB_INTEGER;
        }
    }
    return from->type == EBB_NUMBER && to->type == EBB_NUMBER &&
           from->value == floor(from->value) && to->value == floor(to->value);
}

bool ebb_parse_continuous_range(const struct ebb_yaml *declared, struct ebb_continuous_range *range,
                                struct ebb_error *error) {
    struct ebb_quantity from;
    struct ebb_quantity to;
    if (!parse_bound(declared, "from", &from, error) || !parse_bound(declared, "to", &to, error)) {
        return false;
    }
    const struct ebb_yaml *scale = ebb_yaml_get(declared, "scale");
    const char *scale_name = scale == NULL ? "linear" : scale->text != NULL ? scale->text : "";
    const bool is_logarithmic = strcmp(scale_name, "log") == 0;
    if (declared->children.count != (scale != NULL ? 3 : 2) ||
        (!is_logarithmic && strcmp(scale_name, "linear") != 0)) {
        return ebb_bad_input(error, "expected {from, to}, optionally with `scale`: linear or log");
    }
    const char *requirement = !has_same_dimension(&from, &to)     ? "have the same dimension"
                              : !(from.value < to.value)          ? "be in ascending order"
                              : !isfinite(to.value - from.value)  ? "have a finite difference"
                              : is_logarithmic && from.value <= 0 ? "be positive for `scale: log`"
                                                                  : NULL;
    if (requirement != NULL) {
        return ebb_bad_input(error, "from (%s) and to (%s) must %s",
                             ebb_yaml_get(declared, "from")->text,
                             ebb_yaml_get(declared, "to")->text, requirement);
    }
    const struct ebb_quantity *unit = from.value != 0 ? &from : &to;
    const bool is_integer = has_integer_values(declared, &from, &to);
    const double unit_size = is_integer ? 1 : unit->scale;
    *range = (struct ebb_continuous_range){.dimension = {.from = from.value / unit_size,
                                                         .to = to.value / unit_size,
                                                         .is_integer = is_integer,
                                                         .is_logarithmic = is_logarithmic},
                                           .unit = is_integer ? "" : unit->unit};
    return true;
}
