#include "results/study_results.h"

#include <ebbsim/text.h>

#include <string.h>
#include <sys/stat.h>

constexpr size_t MIN_PRECISION_REPETITIONS = 3;

uint64_t ebb_hash_warning(const char *text) {
    uint64_t hash = 0;
    while (*text != '\0') {
        const size_t length = strcspn(text, "0123456789");
        hash = ebb_hash(text, length, hash);
        text += length + strspn(text + length, "0123456789.");
    }
    return hash;
}

/* Returns the name of a recorded file that is missing or has a different size, as after a power
 * failure, or NULL. */
static const char *find_damaged_file(struct ebb_arena *arena, const char *directory,
                                     json_t *files) {
    const char *name = NULL;
    const json_t *size = NULL;
    json_object_foreach(files, name, size) {
        struct stat status;
        if (stat(ebb_join_path(arena, directory, name), &status) != 0 ||
            status.st_size != json_integer_value(size)) {
            return name;
        }
    }
    return NULL;
}

static void classify_run(struct ebb_arena *arena, const json_t *record,
                         struct ebb_run_result *run) {
    const char *status = ebb_json_get_string(arena, json_object_get(record, "status"));
    for (enum ebb_run_state state = EBB_RUN_OK; state < EBB_RUN_STATE_COUNT; state++) {
        if (strcmp(status, ebb_run_state_names[state]) == 0 &&
            json_integer_value(json_object_get(record, "format")) == EBB_RESULT_FORMAT) {
            run->state = state;
        }
    }
    if (run->state == EBB_RUN_MISSING) {
        run->failure_reason = "its run.json cannot be read";
    } else if (run->state != EBB_RUN_OK) {
        run->failure_reason = ebb_json_get_string(arena, json_object_get(record, "error"));
        run->bad_input = json_is_true(json_object_get(record, "bad_input"));
    } else {
        run->peak_memory = json_number_value(json_object_get(record, "peak_memory"));
        const char *file =
            find_damaged_file(arena, run->directory, json_object_get(record, "files"));
        if (file != NULL) {
            run->state = EBB_RUN_MISSING;
            run->failure_reason = ebb_format(arena, "its %s is missing or has changed size", file);
        }
    }
}

/* Fills `run`. Returns a new reference to its run.json, or NULL. */
static json_t *read_run(struct ebb_arena *arena, const struct ebb_study *study, size_t point,
                        size_t repetition, struct ebb_run_result *run) {
    *run = (struct ebb_run_result){
        .name = ebb_format_run_name(study->points.items[point].identity, repetition),
        .point = point,
        .repetition = repetition,
    };
    static const char *const parent_directories[] = {EBB_RUNS_DIRECTORY,
                                                     EBB_ARCHIVED_RUNS_DIRECTORY};
    for (size_t i = 0; i < EBB_COUNT(parent_directories); i++) {
        const char *directory =
            ebb_get_run_directory(arena, study->directory, parent_directories[i], run->name.text);
        struct stat status;
        if (stat(directory, &status) == 0) {
            json_t *record = ebb_load_run_record(arena, directory);
            run->directory = directory;
            classify_run(arena, record, run);
            return record;
        }
    }
    return NULL;
}

struct ebb_run_result ebb_read_run_result(struct ebb_arena *arena, const struct ebb_study *study,
                                          size_t point, size_t repetition) {
    struct ebb_run_result run;
    json_decref(read_run(arena, study, point, repetition, &run));
    return run;
}

static void load_metrics(struct ebb_study_results *results, json_t *metrics,
                         struct ebb_run_result *run) {
    EBB_RESERVE(results->arena, run->values, json_object_size(metrics));
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach(metrics, name, value) {
        size_t *column = ebb_map_at(&results->column_indices, name, strlen(name));
        if (*column == EBB_ABSENT) {
            *column = results->columns.count;
            EBB_PUSH(results->arena, results->columns, ebb_format(results->arena, "%s", name));
        }
        while (run->values.count <= *column) {
            EBB_PUSH(results->arena, run->values, NAN);
        }
        run->values.items[*column] = ebb_json_get_number(value);
    }
}

/* Adds a warning of the run that is being read, which has the index `runs.count`. */
static void add_warning(struct ebb_study_results *results, const char *text) {
    const uint64_t hash = ebb_hash_warning(text);
    size_t *index = ebb_map_at(&results->warning_indices, &hash, sizeof hash);
    if (*index == EBB_ABSENT) {
        *index = results->warnings.count;
        EBB_PUSH(results->arena, results->warnings,
                 {.text = text, .first_run = results->runs.count, .last_run = EBB_ABSENT});
    }
    struct ebb_warning_group *group = &results->warnings.items[*index];
    group->run_count += group->last_run != results->runs.count;
    group->last_run = results->runs.count;
}

static void add_run(struct ebb_study_results *results, size_t point) {
    struct ebb_point_results *point_results = &results->points[point];
    struct ebb_run_result run;
    json_t *record = read_run(results->arena, results->study, point, point_results->count++, &run);
    if (run.state == EBB_RUN_OK) {
        load_metrics(results, json_object_get(record, "metrics"), &run);
        ebb_add_to_string_set(results->arena, &results->networks,
                              json_string_value(json_object_get(record, "network")));
        const json_t *info_messages = json_object_get(record, "remarks");
        for (size_t i = 0; run.repetition == 0 && i < json_array_size(info_messages); i++) {
            ebb_add_to_string_set(results->arena, &results->info_messages,
                                  json_string_value(json_array_get(info_messages, i)));
        }
    }
    const ebb_names warnings =
        ebb_json_get_strings(results->arena, json_object_get(record, "warnings"));
    for (size_t i = 0; i < warnings.count; i++) {
        add_warning(results, warnings.items[i]);
    }
    json_decref(record);
    point_results->states[run.state]++;
    results->states[run.state]++;
    EBB_PUSH(results->arena, results->runs, run);
}

size_t ebb_apply_stopping_rule(const struct ebb_study *study, const struct ebb_sample *sample,
                               struct ebb_point_results *point) {
    const struct ebb_precision_settings *precision = study->precision;
    const double half_width = ebb_sample_ci95(sample);
    const double max_half_width =
        fmax(precision->relative * fabs(sample->mean), precision->absolute);
    const bool is_confirmed = point->is_confirming || half_width == 0;
    point->is_confirming = half_width <= max_half_width;
    point->imprecise = !point->is_confirming;
    if (!point->imprecise) {
        return point->count + (is_confirmed ? 0 : study->confirmation_count);
    }
    if (sample->count == 0) {
        return point->count;
    }
    /* The half-width is proportional to 1/sqrt(count). An estimate from few runs is noisy, so the
     * count grows by at most 50% per round. */
    const double growth = fmin(1.5, (half_width / max_half_width) * (half_width / max_half_width));
    return EBB_MAX((size_t)ceil((double)point->count * growth), point->count + 1);
}

/* Returns the number of repetitions that the point needs. It depends only on the results read so
 * far, and not on the executor or the execution order. */
static size_t get_target_repetitions(struct ebb_study_results *results, size_t point) {
    const struct ebb_study *study = results->study;
    const struct ebb_study_point *planned = &study->points.items[point];
    struct ebb_point_results *point_results = &results->points[point];
    if (study->precision == NULL) {
        return planned->repetitions;
    }
    if (point_results->count == 0) {
        return EBB_MAX(planned->repetitions, MIN_PRECISION_REPETITIONS);
    }
    if (point_results->states[EBB_RUN_MISSING] > 0) {
        return point_results->count;
    }
    const struct ebb_sample sample = ebb_get_point_sample(
        results, point, ebb_find_metric_column(results, study->precision->metric));
    const size_t target_count = ebb_apply_stopping_rule(study, &sample, point_results);
    return EBB_MIN(target_count, ebb_get_max_repetitions(study, planned));
}

struct ebb_study_results *ebb_read_study_results(const struct ebb_study *study) {
    struct ebb_arena *arena = ebb_arena_create();
    struct ebb_study_results *results = EBB_NEW(arena, struct ebb_study_results, 1);
    *results = (struct ebb_study_results){
        .arena = arena,
        .study = study,
        .points = EBB_NEW(arena, struct ebb_point_results, study->points.count),
        .column_indices = {.arena = arena},
        .warning_indices = {.arena = arena},
    };
    /* Listing the directory invalidates NFS's negative lookup cache, so runs added by other hosts
     * become visible. */
    ebb_list_directory(arena, ebb_join_path(arena, study->directory, EBB_RUNS_DIRECTORY));
    for (size_t point = 0; point < study->points.count; point++) {
        struct ebb_point_results *point_results = &results->points[point];
        point_results->first = results->runs.count;
        for (size_t target_count = get_target_repetitions(results, point);
             point_results->count < target_count;
             target_count = get_target_repetitions(results, point)) {
            while (point_results->count < target_count) {
                add_run(results, point);
            }
        }
        point_results->imprecise &= point_results->states[EBB_RUN_MISSING] == 0;
    }
    return results;
}

void ebb_destroy_study_results(struct ebb_study_results *results) {
    ebb_arena_destroy(results->arena);
}

size_t ebb_find_metric_column(const struct ebb_study_results *results, const char *metric) {
    return ebb_map_get(&results->column_indices, metric, strlen(metric));
}

double ebb_get_run_metric(const struct ebb_run_result *run, size_t column) {
    return column < run->values.count ? run->values.items[column] : NAN;
}

struct ebb_sample ebb_get_point_sample(const struct ebb_study_results *results, size_t point,
                                       size_t column) {
    struct ebb_sample sample = {};
    for (size_t i = results->points[point].first;
         i < results->runs.count && results->runs.items[i].point == point; i++) {
        ebb_sample_add(&sample, ebb_get_run_metric(&results->runs.items[i], column));
    }
    return sample;
}

double ebb_get_complete_mean(const struct ebb_study_results *results, size_t point, size_t column) {
    const struct ebb_sample sample = ebb_get_point_sample(results, point, column);
    return results->points[point].states[EBB_RUN_OK] == results->points[point].count
               ? ebb_sample_mean(&sample)
               : NAN;
}

bool ebb_check_metric_recorded(const struct ebb_study_results *results, const char *metric,
                               struct ebb_error *error) {
    struct ebb_nearest nearest = {.wanted = metric};
    for (size_t column = 0; column < results->columns.count; column++) {
        ebb_nearest_offer(&nearest, results->columns.items[column]);
    }
    return ebb_find_metric_column(results, metric) != EBB_ABSENT ||
           ebb_bad_input(error, "no run has the metric %s%s", metric,
                         ebb_did_you_mean(&nearest).text);
}

size_t ebb_count_failures(const size_t states[EBB_RUN_STATE_COUNT]) {
    return states[EBB_RUN_FAILED] + states[EBB_RUN_TIMEOUT];
}
