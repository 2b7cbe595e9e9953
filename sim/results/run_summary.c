#include "results/run_summary.h"

#include "results/warnings.h"

#include <stdlib.h>

/* Adds each string member of `object` as "NAME VALUE". */
static void add_members(struct ebb_arena *arena, struct ebb_string_set *set, json_t *object) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(object, name, value) {
        if (json_is_string(value)) {
            char *text = ebb_format(NULL, "%s %s", name, json_string_value(value));
            ebb_add_to_string_set(arena, set, text);
            free(text);
        }
    }
}

struct ebb_run_summary ebb_summarize_runs(const struct ebb_result_set *results) {
    struct ebb_arena *arena = results->arena;
    struct ebb_run_summary summary = {.error_messages =
                                          EBB_NEW(arena, const char *, results->runs.count)};
    for (size_t i = 0; i < results->runs.count; i++) {
        const struct ebb_run_row *run = &results->runs.items[i];
        json_t *record = ebb_load_run_record(
            arena, ebb_get_run_directory(arena, results->directory, EBB_RUNS_DIRECTORY, run->name));
        const json_t *error_message = json_object_get(record, "error");
        if (json_is_string(error_message)) {
            summary.error_messages[i] = ebb_json_get_string(arena, error_message);
        }
        summary.finished_count += run->ok;
        summary.cpu_time += json_number_value(json_object_get(record, "cpu_time"));
        summary.peak_memory =
            fmax(summary.peak_memory, json_number_value(json_object_get(record, "peak_memory")));
        ebb_add_to_string_set(arena, &summary.networks,
                              json_string_value(json_object_get(record, "network")));
        add_members(arena, &summary.versions, json_object_get(record, "versions"));
        add_members(arena, &summary.inputs, json_object_get(record, "inputs"));
        const json_t *info_messages = json_object_get(record, "remarks");
        for (size_t j = 0; j < json_array_size(info_messages); j++) {
            ebb_add_to_string_set(arena, &summary.info_messages,
                                  json_string_value(json_array_get(info_messages, j)));
        }
        json_decref(record);
    }
    const ebb_names warnings = ebb_load_warnings(arena, results->directory);
    for (size_t i = 0; i < warnings.count; i++) {
        ebb_add_to_string_set(arena, &summary.warnings, warnings.items[i]);
    }
    return summary;
}
