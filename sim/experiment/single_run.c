#include "experiment/single_run.h"

#include "base/clock.h"
#include "experiment/run_request.h"

#include <ebbsim/text.h>

#include <string.h>
#include <sys/resource.h>

/* Returns a new reference to the `inputs` member of the run's record, or NULL if there is none. */
static json_t *load_recorded_inputs(const struct ebb_study_plan *plan,
                                    struct ebb_point_identity identity, size_t repetition) {
    struct ebb_study_point point = {.identity = identity};
    const struct ebb_study single_point_study = {.directory = plan->study.directory,
                                                 .points = {&point, 1, 1}};
    const char *directory =
        ebb_read_run_result(plan->arena, &single_point_study, 0, repetition).directory;
    json_t *record = directory != NULL ? ebb_load_run_record(plan->arena, directory) : NULL;
    json_t *inputs = json_incref(json_object_get(record, "inputs"));
    json_decref(record);
    return inputs;
}

static bool has_keys(const json_t *object, json_t *expected) {
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(expected, key, value) {
        if (json_object_get(object, key) == NULL) {
            return false;
        }
    }
    return true;
}

/* How closely a point matches a run name, from worst to best. The sources hash changes with every
 * rebuild, and the settings hash is equal for input files with the same name in different
 * directories, so neither hash alone suffices. */
enum match_level {
    NO_MATCH,
    SAME_SETTINGS,
    SAME_PATHS,
    SAME_NAME,
};

static enum match_level classify_match(struct ebb_point_identity actual, const json_t *record,
                                       struct ebb_point_identity expected, const json_t *inputs) {
    if (actual.settings != expected.settings) {
        return NO_MATCH;
    }
    if (actual.sources == expected.sources) {
        return SAME_NAME;
    }
    return has_keys(inputs, json_object_get(record, "inputs")) ? SAME_PATHS : SAME_SETTINGS;
}

bool ebb_find_run(struct ebb_study_plan *plan, struct ebb_run_id *run, struct ebb_error *error) {
    char *argument = ebb_format(plan->arena, "%s", plan->options->only);
    for (size_t length = strlen(argument); length > 0 && argument[length - 1] == '/'; length--) {
        argument[length - 1] = '\0';
    }
    struct ebb_point_identity identity;
    if (!ebb_parse_run_name(basename(argument), &identity, &run->repetition)) {
        return ebb_bad_input(error,
                             "--only: '%s' is not a run name; see the first column of runs.csv "
                             "or the output of --dry-run",
                             plan->options->only);
    }
    json_t *inputs = load_recorded_inputs(plan, identity, run->repetition);
    enum match_level best_match = NO_MATCH;
    bool is_ambiguous = false;
    bool ok = true;
    struct ebb_study_point *points = plan->study.points.items;
    for (size_t i = 0; ok && best_match != SAME_NAME && i < plan->study.points.count; i++) {
        json_t *record = json_object();
        ok = ebb_identify_point(plan, i, &points[i], record, error);
        const enum match_level match = classify_match(points[i].identity, record, identity, inputs);
        json_decref(record);
        if (match > best_match) {
            best_match = match;
            run->point = i;
            is_ambiguous = false;
        } else if (match == best_match && best_match != NO_MATCH) {
            is_ambiguous |= points[i].identity.sources != points[run->point].identity.sources;
        }
    }
    json_decref(inputs);
    if (ok && is_ambiguous) {
        return ebb_bad_input(error,
                             "--only: %s matches several points, which differ only in the "
                             "directories of their files; choose one with --set",
                             plan->options->only);
    }
    if (!ok || best_match != NO_MATCH) {
        return ok;
    }
    return ebb_bad_input(error,
                         "--only: this scenario has no run %s; give the --set and --sweep options "
                         "that produced it, or the scenario.yaml of its output directory",
                         plan->options->only);
}

struct log_streams {
    FILE *file;
    FILE *copy;
};

static ssize_t write_log(void *cookie, const char *bytes, size_t size) {
    const struct log_streams *streams = cookie;
    fwrite(bytes, 1, size, streams->copy);
    return fwrite(bytes, 1, size, streams->file) == size && fflush(streams->file) == 0
               ? (ssize_t)size
               : 0;
}

static int close_log(void *cookie) {
    return fclose(((struct log_streams *)cookie)->file);
}

[[nodiscard]] static bool execute_with_log(const struct ebb_run_request *request,
                                           struct ebb_process_result *process_result,
                                           struct ebb_error *error) {
    const char *path = ebb_join_path(request->plan->arena, request->directory, EBB_RUN_LOG_FILE);
    struct log_streams streams = {.file = fopen(path, "we"),
                                  .copy = request->plan->listener->single_run_log};
    const cookie_io_functions_t functions = {.write = write_log, .close = close_log};
    FILE *log = streams.file != NULL ? fopencookie(&streams, "w", functions) : NULL;
    if (log == NULL) {
        return ebb_fail_with_errno(error, "write", path);
    }
    setvbuf(log, NULL, _IOLBF, 0);
    const double start_time = ebb_get_wall_time();
    process_result->reply = ebb_execute_run(request, log, NULL);
    fclose(log);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    ebb_record_resource_usage(process_result, start_time, &usage);
    return true;
}

/* Moves the run to runs/ only if it succeeded and its name equals the argument of --only. */
[[nodiscard]] static bool store_result(struct ebb_study_plan *plan,
                                       const struct ebb_output_directory *directory,
                                       struct ebb_run_request *request,
                                       const struct ebb_process_result *process_result,
                                       struct ebb_error *error) {
    const size_t point = request->run.point;
    plan->requirements[point].platform_inputs =
        ebb_json_get_strings(plan->arena, json_object_get(process_result->reply, "more_inputs"));
    if (plan->requirements[point].platform_inputs.count > 0 &&
        !ebb_identify_point(plan, point, &plan->study.points.items[point], NULL, error)) {
        return false;
    }
    if (!ebb_record_run(request, process_result, error)) {
        return false;
    }
    const struct ebb_run_name name = ebb_get_planned_run_name(plan, request->run);
    if (!ebb_check_process_result(plan, process_result, error)) {
        return false;
    }
    if (strstr(plan->options->only, name.text) == NULL) {
        return true;
    }
    const char *source_directory = request->directory;
    request->directory =
        ebb_get_run_directory(plan->arena, directory->path, EBB_RUNS_DIRECTORY, name.text);
    return ebb_commit_run(directory, source_directory, name.text, error);
}

bool ebb_execute_single_run(struct ebb_study_plan *plan,
                            const struct ebb_output_directory *directory, struct ebb_run_id run,
                            struct ebb_error *error) {
    struct ebb_run_request request = {
        .plan = plan,
        .mode = EBB_MODE_SIMULATE,
        .run = run,
        .threads = EBB_MAX(plan->options->threads, 1),
        .memory_limit = fmin(plan->machine.free_memory, plan->machine.max_memory),
    };
    request.directory =
        ebb_get_run_directory(plan->arena, directory->path, EBB_SINGLE_RUNS_DIRECTORY,
                              ebb_get_planned_run_name(plan, request.run).text);
    ebb_remove_tree(request.directory);
    struct ebb_process_result process_result = {};
    const bool ok = ebb_create_directories(request.directory, error) &&
                    execute_with_log(&request, &process_result, error) &&
                    store_result(plan, directory, &request, &process_result, error);
    if (ok) {
        plan->listener->on_single_run_end(plan->listener->context, request.directory,
                                          json_object_get(process_result.reply, "metrics"));
    }
    json_decref(process_result.reply);
    return ok;
}
