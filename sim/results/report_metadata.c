
#include "results/report_metadata.h"

#include "base/json.h"
#include "results/layout.h"

static json_t *encode_axes(const struct ebb_scenario *scenario) {
    json_t *axes = json_array();
    for (size_t i = 0; i < scenario->axes.count; i++) {
        const struct ebb_axis *axis = &scenario->axes.items[i];
        json_t *texts = json_array();
        json_t *cells = json_array();
        for (size_t point = 0; point < scenario->points.count; point++) {
            json_array_append_new(texts,
                                  ebb_json_from_string(scenario->points.items[point][i].text));
            json_array_append_new(cells,
                                  ebb_json_from_string(scenario->points.items[point][i].cell));
        }
        json_array_append_new(
            axes, json_pack("{so ss? sb so so}", "key", ebb_json_from_string(axis->key), "unit",
                            axis->unit, "numeric", axis->numeric, "texts", texts, "cells", cells));
    }
    return axes;
}

static json_t *encode_model(const struct ebb_model *model) {
    json_t *metrics = json_array();
    for (const struct ebb_metric *metric = model->metrics; metric != NULL && metric->name != NULL;
         metric++) {
        json_array_append_new(
            metrics, json_pack("{ss ss? ss? ss? sb sb sb sb sb sb}", "name", metric->name, "label",
                               metric->label, "unit", metric->unit, "help", metric->help, "series",
                               metric->series, "total", metric->total, "bare", metric->bare,
                               "headline", metric->headline, "accuracy", metric->accuracy,
                               "maximize", metric->maximize));
    }
    return json_pack("{ss ss? so ss?}", "name", model->name, "needs", model->needs, "metrics",
                     metrics, "figures", model->figures);
}

bool ebb_write_report_metadata(const char *directory, const struct ebb_scenario *scenario,
                               const char *command, const ebb_names *absent_metrics,
                               struct ebb_error *error) {
    struct ebb_arena *arena = ebb_arena_create();
    json_t *models = json_array();
    for (size_t i = 0; i < scenario->models.count; i++) {
        json_array_append_new(models, encode_model(scenario->models.items[i]));
    }
    json_t *root = json_pack(
        "{si so so so sI so so so}", "format", EBB_RESULT_FORMAT, "name",
        ebb_json_from_string(scenario->name), "description",
        ebb_json_from_string(scenario->description != NULL ? scenario->description : ""), "command",
        command != NULL ? ebb_json_from_string(command) : json_null(), "points",
        (json_int_t)scenario->points.count, "axes", encode_axes(scenario), "models", models,
        "absent_metrics", ebb_json_from_strings(absent_metrics->items, absent_metrics->count));
    json_object_set_new(root, "design",
                        json_string(ebb_design_method_names[scenario->design.settings.method]));
    const bool ok =
        ebb_write_json_file(ebb_join_path(arena, directory, EBB_REPORT_METADATA_FILE), root, error);
    json_decref(root);
    ebb_arena_destroy(arena);
    return ok;
}
