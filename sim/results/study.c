#include "results/study.h"

#include "results/design_record.h"

#include <ebbsim/map.h>
#include <ebbsim/text.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static json_t *encode_point(const struct ebb_study *study, const struct ebb_study_point *point) {
    json_t *values = json_array();
    for (const struct ebb_sweep_value *value = point->values;
         value < point->values + study->axes.count; value++) {
        json_array_append_new(values, json_pack("[ooo]", ebb_json_from_string(value->text),
                                                ebb_json_from_string(value->cell),
                                                ebb_json_from_number(value->number)));
    }
    return json_pack("{ss sI sI sb so}", "first_run", ebb_format_run_name(point->identity, 0).text,
                     "seed", (json_int_t)point->seed, "repetitions", (json_int_t)point->repetitions,
                     "baseline", point->baseline, "values", values);
}

/* Encodes the members that determine the contents of the tables. */
static json_t *encode_study(const struct ebb_study *study) {
    json_t *axes = json_array();
    for (size_t i = 0; i < study->axes.count; i++) {
        json_array_append_new(axes, json_pack("{so sb}", "key",
                                              ebb_json_from_string(study->axes.items[i].key),
                                              "baseline", study->axes.items[i].baseline));
    }
    json_t *points = json_array();
    for (size_t i = 0; i < study->points.count; i++) {
        json_array_append_new(points, encode_point(study, &study->points.items[i]));
    }
    json_t *root =
        json_pack("{si so so}", "format", EBB_RESULT_FORMAT, "axes", axes, "points", points);
    const struct ebb_precision_settings *precision = study->precision;
    if (precision != NULL) {
        json_object_set_new(root, "precision",
                            json_pack("{so so so sI}", "metric",
                                      ebb_json_from_string(precision->metric), "relative",
                                      ebb_json_from_number(precision->relative), "absolute",
                                      ebb_json_from_number(precision->absolute), "max_repetitions",
                                      (json_int_t)precision->max_repetitions));
        json_object_set_new(root, "confirmation_runs",
                            json_integer((json_int_t)study->confirmation_count));
    }
    if (study->design.settings.method != EBB_DESIGN_GRID) {
        json_object_set_new(root, "design", ebb_encode_design(&study->design));
        json_object_set_new(root, "search_goal", ebb_json_from_string(study->search_goal));
    }
    return root;
}

bool ebb_are_studies_equivalent(const struct ebb_study *a, const struct ebb_study *b) {
    struct ebb_study compared[] = {*a, *b};
    const bool is_search = a->design.settings.method == EBB_DESIGN_SEARCH &&
                           b->design.settings.method == EBB_DESIGN_SEARCH;
    for (size_t i = 0; is_search && i < EBB_COUNT(compared); i++) {
        compared[i].points.count = EBB_MIN(a->points.count, b->points.count);
        compared[i].design.samples.count = 0;
    }
    json_t *first = encode_study(&compared[0]);
    json_t *second = encode_study(&compared[1]);
    const bool same = json_equal(first, second);
    json_decref(first);
    json_decref(second);
    return same;
}

bool ebb_save_study(const struct ebb_study *study, struct ebb_error *error) {
    struct ebb_arena *arena = ebb_arena_create();
    json_t *root = encode_study(study);
    json_object_set_new(root, "name", ebb_json_from_string(study->name));
    json_object_set_new(root, "scenario", ebb_json_from_string(study->resolved));
    const bool saved =
        ebb_write_json_file(ebb_join_path(arena, study->directory, EBB_STUDY_FILE), root, error) &&
        ebb_write_text_file(ebb_join_path(arena, study->directory, EBB_SCENARIO_FILE),
                            study->resolved, error);
    json_decref(root);
    ebb_arena_destroy(arena);
    return saved;
}

static bool decode_point(struct ebb_arena *arena, json_t *entry, struct ebb_study *study) {
    const char *first_run = NULL;
    json_int_t seed = 0;
    json_int_t repetitions = 0;
    int baseline = 0;
    json_t *list = NULL;
    struct ebb_point_identity identity;
    size_t repetition = 0;
    if (json_unpack(entry, "{ss sI sI sb so}", "first_run", &first_run, "seed", &seed,
                    "repetitions", &repetitions, "baseline", &baseline, "values", &list) != 0 ||
        !ebb_parse_run_name(first_run, &identity, &repetition) || repetitions < 1 ||
        repetitions > EBB_MAX_RUNS || json_array_size(list) != study->axes.count) {
        return false;
    }
    struct ebb_sweep_value *values = EBB_NEW(arena, struct ebb_sweep_value, study->axes.count);
    for (size_t i = 0; i < study->axes.count; i++) {
        const json_t *value = json_array_get(list, i);
        values[i] =
            (struct ebb_sweep_value){.text = ebb_json_get_string(arena, json_array_get(value, 0)),
                                     .cell = ebb_json_get_string(arena, json_array_get(value, 1)),
                                     .number = ebb_json_get_number(json_array_get(value, 2))};
    }
    EBB_PUSH(arena, study->points,
             {values, identity, (uint64_t)seed, (size_t)repetitions, baseline != 0});
    return true;
}

static const struct ebb_precision_settings *decode_precision(struct ebb_arena *arena,
                                                             const json_t *entry) {
    const struct ebb_precision_settings precision = {
        .metric = ebb_json_get_string(arena, json_object_get(entry, "metric")),
        .relative = ebb_json_get_number(json_object_get(entry, "relative")),
        .absolute = ebb_json_get_number(json_object_get(entry, "absolute")),
        .max_repetitions = json_integer_value(json_object_get(entry, "max_repetitions")),
    };
    return precision.max_repetitions > 0 ? ebb_copy(arena, &precision, sizeof precision) : NULL;
}

static bool decode_study(struct ebb_arena *arena, const json_t *root, struct ebb_study *study) {
    study->name = ebb_json_get_string(arena, json_object_get(root, "name"));
    study->resolved = ebb_json_get_string(arena, json_object_get(root, "scenario"));
    study->search_goal = ebb_json_get_string(arena, json_object_get(root, "search_goal"));
    study->precision = decode_precision(arena, json_object_get(root, "precision"));
    study->confirmation_count =
        (uint16_t)json_integer_value(json_object_get(root, "confirmation_runs"));
    const json_t *axes = json_object_get(root, "axes");
    for (size_t i = 0; i < json_array_size(axes); i++) {
        const json_t *axis = json_array_get(axes, i);
        EBB_PUSH(arena, study->axes,
                 {ebb_json_get_string(arena, json_object_get(axis, "key")),
                  json_is_true(json_object_get(axis, "baseline"))});
    }
    const json_t *points = json_object_get(root, "points");
    size_t run_count = 0;
    for (size_t i = 0; i < json_array_size(points); i++) {
        if (!decode_point(arena, json_array_get(points, i), study)) {
            return false;
        }
        run_count +=
            EBB_MIN(ebb_get_max_repetitions(study, &study->points.items[i]), EBB_MAX_RUNS * 3);
    }
    /* `repetitions` and `max_repetitions` may each reach the run limit. */
    return run_count > 0 && run_count <= 2 * EBB_MAX_RUNS &&
           ebb_decode_design(arena, json_object_get(root, "design"), study->axes.count,
                             study->points.count, &study->design);
}

bool ebb_load_study(struct ebb_arena *arena, const char *directory, struct ebb_study *study,
                    struct ebb_error *error) {
    *study = (struct ebb_study){.directory = directory};
    const char *path = ebb_join_path(arena, directory, EBB_STUDY_FILE);
    if (!ebb_path_exists(path)) {
        return ebb_bad_input(error, "%s %s", directory,
                             ebb_path_exists(directory)
                                 ? "is not an output directory: it has no study.json"
                                 : "does not exist");
    }
    json_error_t json_error;
    json_t *root = json_load_file(path, 0, &json_error);
    if (root == NULL) {
        return ebb_bad_input(error, "%s cannot be read: %s", path, json_error.text);
    }
    const json_int_t format = json_integer_value(json_object_get(root, "format"));
    const bool decoded = format == EBB_RESULT_FORMAT && decode_study(arena, root, study);
    json_decref(root);
    if (format > EBB_RESULT_FORMAT) {
        return ebb_bad_input(error, "%s has format %lld, which needs a newer ebbsim than this one",
                             path, format);
    }
    return decoded || ebb_bad_input(error, "%s does not describe a study", path);
}

size_t ebb_get_max_repetitions(const struct ebb_study *study, const struct ebb_study_point *point) {
    return study->precision != NULL
               ? EBB_MAX(point->repetitions, (size_t)study->precision->max_repetitions)
               : point->repetitions;
}

const char *ebb_format_point_label(struct ebb_arena *arena, const struct ebb_study *study,
                                   size_t point) {
    struct ebb_text label = {.arena = arena};
    for (size_t i = 0; i < study->axes.count; i++) {
        ebb_append_sweep_label(&label, study->axes.items[i].key,
                               &study->points.items[point].values[i]);
    }
    return ebb_text_string(&label);
}

const char *ebb_format_run_label(struct ebb_arena *arena, const struct ebb_study *study,
                                 size_t point, size_t repetition) {
    const struct ebb_run_name name =
        ebb_format_run_name(study->points.items[point].identity, repetition);
    const char *label = ebb_format_point_label(arena, study, point);
    return label[0] != '\0' ? ebb_format(arena, "%s (%s)", name.text, label)
                            : ebb_format(arena, "%s", name.text);
}

/* Hashing keeps studies with consecutive seeds from sharing runs. The result has 48 bits, which fit
 * the 15 digits that a spreadsheet preserves. */
uint64_t ebb_derive_repetition_seed(uint64_t seed, size_t repetition) {
    const uint64_t number = repetition;
    return repetition == 0 ? seed : ebb_hash(&number, sizeof number, seed) >> 16;
}

struct ebb_run_name ebb_format_run_name(struct ebb_point_identity identity, size_t repetition) {
    struct ebb_run_name name;
    snprintf(name.text, sizeof name.text, "%012" PRIx64 "-r%zu-%08" PRIx32, identity.settings,
             repetition, identity.sources);
    return name;
}

bool ebb_parse_run_name(const char *text, struct ebb_point_identity *identity, size_t *repetition) {
    char *end = NULL;
    identity->settings = strtoull(text, &end, 16);
    *repetition = strtoul(end + strspn(end, "-r"), &end, 10);
    identity->sources = (uint32_t)strtoul(end + strspn(end, "-"), NULL, 16);
    return strcmp(ebb_format_run_name(*identity, *repetition).text, text) == 0;
}
