#include "results/design_record.h"

#include "scenario/sweep/definition.h"

json_t *ebb_encode_design(const struct ebb_design *design) {
    json_t *dimensions = json_array();
    for (size_t axis = 0; axis < design->dimensions.count; axis++) {
        const struct ebb_sweep_dimension *dimension = &design->dimensions.items[axis];
        json_array_append_new(dimensions,
                              json_pack("{sf sf sb sb sb}", "from", dimension->from, "to",
                                        dimension->to, "integer", dimension->is_integer, "log",
                                        dimension->is_logarithmic, "categorical",
                                        dimension->is_categorical));
    }
    /* A sample is its point's index followed by its coordinates. */
    json_t *samples = json_array();
    for (size_t i = 0; i < design->samples.count; i++) {
        json_t *sample = json_pack("[I]", (json_int_t)design->samples.items[i].point);
        for (size_t axis = 0; axis < design->dimensions.count; axis++) {
            json_array_append_new(sample, json_real(design->samples.items[i].coordinates[axis]));
        }
        json_array_append_new(samples, sample);
    }
    return json_pack("{ss sI sI so so}", "method", ebb_design_method_names[design->settings.method],
                     "points", (json_int_t)design->settings.points, "seed",
                     (json_int_t)design->settings.seed, "dimensions", dimensions, "samples",
                     samples);
}

static bool decode_dimension(json_t *record, struct ebb_sweep_dimension *dimension) {
    *dimension = (struct ebb_sweep_dimension){
        .from = ebb_json_get_number(json_object_get(record, "from")),
        .to = ebb_json_get_number(json_object_get(record, "to")),
        .is_integer = json_is_true(json_object_get(record, "integer")),
        .is_logarithmic = json_is_true(json_object_get(record, "log")),
        .is_categorical = json_is_true(json_object_get(record, "categorical")),
    };
    return dimension->from <= dimension->to &&
           (!dimension->is_categorical || (dimension->from == 0 && dimension->to < UINT32_MAX));
}

static bool decode_sample(struct ebb_arena *arena, const json_t *record, size_t axis_count,
                          struct ebb_design_sample *sample) {
    double *coordinates = EBB_NEW(arena, double, axis_count);
    bool is_valid = true;
    for (size_t axis = 0; axis < axis_count; axis++) {
        coordinates[axis] = ebb_json_get_number(json_array_get(record, axis + 1));
        is_valid &= coordinates[axis] >= 0 && coordinates[axis] <= 1;
    }
    *sample = (struct ebb_design_sample){coordinates,
                                         (size_t)json_integer_value(json_array_get(record, 0))};
    return is_valid;
}

enum ebb_design_method ebb_parse_design_method(const char *name) {
    for (enum ebb_design_method method = EBB_DESIGN_GRID; method < EBB_DESIGN_METHOD_COUNT;
         method++) {
        if (name != NULL && strcmp(name, ebb_design_method_names[method]) == 0) {
            return method;
        }
    }
    return EBB_DESIGN_GRID;
}

bool ebb_decode_design(struct ebb_arena *arena, json_t *record, size_t axis_count,
                       size_t point_count, struct ebb_design *design) {
    *design = (struct ebb_design){
        .settings = {ebb_parse_design_method(json_string_value(json_object_get(record, "method"))),
                     json_integer_value(json_object_get(record, "points")),
                     json_integer_value(json_object_get(record, "seed"))}};
    if (design->settings.method == EBB_DESIGN_GRID) {
        return true;
    }
    bool is_valid = axis_count <= EBB_MAX_AXES + 1;
    for (size_t axis = 0; is_valid && axis < axis_count; axis++) {
        struct ebb_sweep_dimension dimension;
        is_valid = decode_dimension(json_array_get(json_object_get(record, "dimensions"), axis),
                                    &dimension);
        EBB_PUSH(arena, design->dimensions, dimension);
    }
    const json_t *samples = json_object_get(record, "samples");
    for (size_t i = 0; is_valid && i < json_array_size(samples); i++) {
        struct ebb_design_sample sample;
        is_valid = decode_sample(arena, json_array_get(samples, i), axis_count, &sample) &&
                   sample.point < point_count;
        EBB_PUSH(arena, design->samples, sample);
    }
    return is_valid;
}
