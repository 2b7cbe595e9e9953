#include "results/run_record.h"

#include "results/layout.h"

#include <sys/stat.h>
#include <unistd.h>

const char *const ebb_run_state_names[EBB_RUN_STATE_COUNT] = {"missing", "ok", "failed", "timeout"};

json_t *ebb_encode_simulation_result(const struct ebb_simulation_result *result) {
    json_t *metrics = json_object();
    for (size_t i = 0; i < result->metrics.count; i++) {
        json_t *name = ebb_json_from_string(result->metrics.items[i].name);
        json_object_set_new(metrics, json_string_value(name),
                            ebb_json_from_number(result->metrics.items[i].value));
        json_decref(name);
    }
    const bool is_timed = result->partition_time > 0;
    return json_pack(
        "{sb so so so so so sI sI sI so so so* so* so}", "reproducible", !result->is_irreproducible,
        "network", ebb_json_from_string(result->network), "warnings",
        ebb_json_from_strings(result->warnings.items, result->warnings.count), "remarks",
        ebb_json_from_strings(result->info_messages.items, result->info_messages.count),
        "more_inputs", ebb_json_from_strings(result->inputs.items, result->inputs.count),
        "memory_estimate", ebb_json_from_number(round(result->memory)), "events",
        (json_int_t)result->events, "window_count", (json_int_t)result->window_count,
        "parallel_window_count", (json_int_t)result->parallel_window_count, "load_time",
        ebb_json_from_number(result->load_time), "event_time",
        ebb_json_from_number(result->event_time), "partition_time",
        is_timed ? json_real(result->partition_time) : NULL, "slowest_partition_time",
        is_timed ? json_real(result->slowest_partition_time) : NULL, "metrics", metrics);
}

/* Omits the log, which users may truncate or delete without invalidating the run. */
static json_t *encode_file_sizes(struct ebb_arena *arena, const char *directory) {
    json_t *sizes = json_object();
    const ebb_names files = ebb_list_files_recursively(arena, directory);
    for (size_t i = 0; i < files.count; i++) {
        struct stat status;
        if (strcmp(files.items[i], EBB_RUN_LOG_FILE) != 0 &&
            stat(ebb_join_path(arena, directory, files.items[i]), &status) == 0) {
            json_object_set_new(sizes, files.items[i], json_integer(status.st_size));
        }
    }
    return sizes;
}

static void append_to_log(const char *path, const char *message) {
    FILE *log = fopen(path, "ae");
    if (log != NULL) {
        fprintf(log, "ebbsim: the run failed: %s\n", message);
        fclose(log);
    }
}

bool ebb_write_run_record(const char *run_directory, const struct ebb_run_record *record,
                          struct ebb_error *error) {
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    json_t *root = json_pack(
        "{si ss ss sI sI so si sf sf sI}", "format", EBB_RESULT_FORMAT, "run", record->name,
        "status", ebb_run_state_names[record->state], "repetition", (json_int_t)record->repetition,
        "seed", (json_int_t)record->seed, "host", ebb_json_from_string(host), "threads",
        (int)record->threads, "wall_time", record->wall_time, "cpu_time", record->cpu_time,
        "peak_memory", (json_int_t)record->peak_memory);
    json_object_update(root, record->provenance);
    json_object_update(root, record->simulation_result);
    json_object_del(root, "more_inputs");

    struct ebb_arena *arena = ebb_arena_create();
    if (record->state == EBB_RUN_OK) {
        json_object_set_new(root, "files", encode_file_sizes(arena, run_directory));
    } else {
        json_object_del(root, "metrics");
        json_object_set_new(root, "error", ebb_json_from_string(record->error_message));
        append_to_log(ebb_join_path(arena, run_directory, EBB_RUN_LOG_FILE), record->error_message);
    }
    const bool ok =
        ebb_write_json_file(ebb_join_path(arena, run_directory, EBB_RUN_RECORD_FILE), root, error);
    json_decref(root);
    ebb_arena_destroy(arena);
    return ok;
}

json_t *ebb_load_run_record(struct ebb_arena *arena, const char *run_directory) {
    return json_load_file(ebb_join_path(arena, run_directory, EBB_RUN_RECORD_FILE), 0, NULL);
}
