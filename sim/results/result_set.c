#include "results/result_set.h"

#include "results/design_record.h"

#include <ebbsim/map.h>

#include <stdlib.h>
#include <string.h>

static const char *get_string_member(struct ebb_arena *arena, const json_t *object, const char *key,
                                     const char *fallback) {
    const json_t *value = json_object_get(object, key);
    return json_is_string(value) ? ebb_json_get_string(arena, value) : fallback;
}

static bool get_bool_member(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

static double parse_number(const char *text) {
    char *end = NULL;
    const double number = strtod(text, &end);
    return end != text && *end == '\0' && isfinite(number) ? number : NAN;
}

static void load_sweep(struct ebb_arena *arena, const json_t *axes, size_t points,
                       struct ebb_scenario *scenario) {
    const size_t count = json_array_size(axes);
    struct ebb_sweep_value *values = EBB_NEW(arena, struct ebb_sweep_value, points * count);
    for (size_t i = 0; i < count; i++) {
        const json_t *axis = json_array_get(axes, i);
        EBB_PUSH(arena, scenario->axes,
                 {.key = get_string_member(arena, axis, "key", ""),
                  .unit = get_string_member(arena, axis, "unit", NULL),
                  .numeric = get_bool_member(axis, "numeric")});
        for (size_t point = 0; point < points; point++) {
            struct ebb_sweep_value *value = &values[point * count + i];
            value->text =
                ebb_json_get_string(arena, json_array_get(json_object_get(axis, "texts"), point));
            value->cell =
                ebb_json_get_string(arena, json_array_get(json_object_get(axis, "cells"), point));
            value->number = parse_number(value->cell);
        }
    }
    for (size_t point = 0; point < points; point++) {
        EBB_PUSH(arena, scenario->points, &values[point * count]);
    }
}

static const struct ebb_model *load_model(struct ebb_arena *arena, const json_t *stored) {
    const json_t *list = json_object_get(stored, "metrics");
    struct ebb_metric *metrics = EBB_NEW(arena, struct ebb_metric, json_array_size(list) + 1);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *metric = json_array_get(list, i);
        const char *name = get_string_member(arena, metric, "name", "");
        metrics[i] = (struct ebb_metric){.name = name,
                                         .label = get_string_member(arena, metric, "label", name),
                                         .unit = get_string_member(arena, metric, "unit", NULL),
                                         .help = get_string_member(arena, metric, "help", ""),
                                         .series = get_bool_member(metric, "series"),
                                         .total = get_bool_member(metric, "total"),
                                         .bare = get_bool_member(metric, "bare"),
                                         .headline = get_bool_member(metric, "headline"),
                                         .accuracy = get_bool_member(metric, "accuracy"),
                                         .maximize = get_bool_member(metric, "maximize")};
    }
    struct ebb_model *model = EBB_NEW(arena, struct ebb_model, 1);
    model->name = get_string_member(arena, stored, "name", "");
    model->needs = get_string_member(arena, stored, "needs", NULL);
    model->figures = get_string_member(arena, stored, "figures", NULL);
    model->metrics = metrics;
    return model;
}

[[nodiscard]] static bool load_scenario(struct ebb_result_set *results, struct ebb_error *error) {
    struct ebb_arena *arena = results->arena;
    const char *path = ebb_join_path(arena, results->directory, EBB_REPORT_METADATA_FILE);
    const char *text = ebb_read_file(arena, path, error);
    if (text == NULL) {
        return false;
    }
    json_t *root = json_loads(text, 0, NULL);
    const json_int_t points = json_integer_value(json_object_get(root, "points"));
    if (json_integer_value(json_object_get(root, "format")) != EBB_RESULT_FORMAT || points < 1 ||
        points > EBB_MAX_POINTS) {
        json_decref(root);
        return ebb_bad_input(error, "%s is damaged or of another version; `ebbsim run` rewrites it",
                             path);
    }
    struct ebb_scenario *scenario = &results->scenario;
    struct ebb_registry *registry = EBB_NEW(arena, struct ebb_registry, 1);
    registry->arena = arena;
    scenario->registry = registry;
    scenario->name = get_string_member(arena, root, "name", "");
    scenario->description = get_string_member(arena, root, "description", "");
    scenario->design.settings.method =
        ebb_parse_design_method(json_string_value(json_object_get(root, "design")));
    results->command = get_string_member(arena, root, "command", NULL);
    results->absent_metrics = ebb_json_get_strings(arena, json_object_get(root, "absent_metrics"));
    load_sweep(arena, json_object_get(root, "axes"), (size_t)points, scenario);
    const json_t *models = json_object_get(root, "models");
    for (size_t i = 0; i < json_array_size(models); i++) {
        const struct ebb_model *model = load_model(arena, json_array_get(models, i));
        EBB_PUSH(arena, scenario->models, model);
        EBB_PUSH(arena, registry->models, {.model = model});
    }
    json_decref(root);
    scenario->path = ebb_join_path(arena, results->directory, EBB_SCENARIO_FILE);
    scenario->resolved = ebb_read_file(arena, scenario->path, error);
    return scenario->resolved != NULL;
}

size_t ebb_find_result_column(const struct ebb_csv *csv, const char *name) {
    struct ebb_error error;
    size_t index = 0;
    return ebb_csv_has(csv, name) && ebb_csv_find(csv, name, &index, &error) ? index : EBB_ABSENT;
}

struct ebb_sweep_value ebb_read_result_cell(const struct ebb_csv *csv, size_t column) {
    const char *text = ebb_csv_text(csv, column);
    if (text[0] == '\'' && text[1] != '\0' && strchr("=+-@", text[1]) != NULL) {
        text++;
    }
    return (struct ebb_sweep_value){.text = text, .cell = text, .number = parse_number(text)};
}

[[nodiscard]] static bool read_index(const struct ebb_csv *csv, size_t column, size_t limit,
                                     size_t *index, struct ebb_error *error) {
    const double number = ebb_read_result_cell(csv, column).number;
    if (!(number >= 0 && number < (double)limit)) {
        return ebb_csv_reject(csv, column, error, "does not belong to the stored scenario");
    }
    *index = (size_t)number;
    return true;
}

[[nodiscard]] static bool load_runs(struct ebb_result_set *results, struct ebb_csv *csv,
                                    struct ebb_error *error) {
    size_t name = 0;
    size_t status = 0;
    size_t point = 0;
    size_t repetition = 0;
    if (!ebb_csv_find(csv, "run", &name, error) || !ebb_csv_find(csv, "status", &status, error) ||
        !ebb_csv_find(csv, "point", &point, error) ||
        !ebb_csv_find(csv, "repetition", &repetition, error)) {
        return false;
    }
    const struct ebb_scenario *scenario = &results->scenario;
    size_t *messages = EBB_NEW(results->arena, size_t, scenario->models.count);
    for (size_t i = 0; i < scenario->models.count; i++) {
        messages[i] = ebb_find_result_column(
            csv, ebb_format(results->arena, "%s.messages", scenario->models.items[i]->name));
    }
    while (ebb_csv_next(csv, error)) {
        struct ebb_run_row run = {.name = ebb_format(results->arena, "%s", ebb_csv_text(csv, name)),
                                  .status =
                                      ebb_format(results->arena, "%s", ebb_csv_text(csv, status))};
        run.ok = strcmp(run.status, "ok") == 0;
        run.has_model = EBB_NEW(results->arena, bool, scenario->models.count);
        for (size_t i = 0; i < scenario->models.count; i++) {
            run.has_model[i] = messages[i] != EBB_ABSENT && ebb_csv_length(csv, messages[i]) > 0;
        }
        if (!read_index(csv, point, results->scenario.points.count, &run.point, error) ||
            !read_index(csv, repetition, EBB_MAX_RUNS, &run.repetition, error)) {
            return false;
        }
        EBB_PUSH(results->arena, results->runs, run);
    }
    return error->status == EBB_OK;
}

bool ebb_load_result_set(struct ebb_arena *arena, const char *directory,
                         struct ebb_result_set *results, struct ebb_error *error) {
    *results = (struct ebb_result_set){.arena = arena, .directory = directory};
    if (!load_scenario(results, error)) {
        return false;
    }
    struct ebb_csv *csv =
        ebb_csv_open_result(ebb_join_path(arena, directory, EBB_RUNS_TABLE), error);
    const bool ok = csv != NULL && load_runs(results, csv, error);
    ebb_csv_close(csv);
    return ok;
}
