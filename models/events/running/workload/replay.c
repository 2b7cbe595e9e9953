/* Occurrences from CSV files. */
#include "running/workload/replay.h"

#include "clauses/clauses.h"
#include "repository/settings.h"

#include <ebbsim/csv.h>
#include <ebbsim/numbers.h>
#include <ebbsim/text.h>

#include <stdlib.h>
#include <string.h>

struct replay {
    struct ebb_run *run;
    struct ebb_event_workload *workload;
    struct ebb_map type_names;
    double from;
    double to;
    double earliest;
};

struct source {
    const struct ebb_replay_source *settings;
    struct ebb_csv *csv;
    size_t time;
    size_t stream;
    size_t payloads[EBB_MAX_SIMULATED_PAYLOADS];
    uint64_t columns;
    struct ebb_text name;
    size_t accepted_count;
    size_t unknown_count;
    const char *first_unknown;
};

[[nodiscard]] static bool find_columns(const struct ebb_repository *repository,
                                       struct source *source, struct ebb_error *error) {
    const struct ebb_replay_source *settings = source->settings;
    if (settings->stream == NULL && settings->name == NULL) {
        return ebb_bad_input(error,
                             "the source needs `stream` (a column that names "
                             "the sensor or event type) or `name` (a single sensor or type)");
    }
    if (!ebb_csv_find_time(source->csv, &settings->time, "timestamp", &source->time, error) ||
        (settings->stream != NULL &&
         !ebb_csv_find(source->csv, settings->stream, &source->stream, error))) {
        return false;
    }
    if (settings->stream != NULL) {
        ebb_csv_set_series_column(source->csv, source->stream);
    }
    for (size_t i = 0; i < repository->payloads.count; i++) {
        const char *name = repository->payloads.items[i];
        if (ebb_csv_has(source->csv, name)) {
            source->columns |= UINT64_C(1) << i;
            if (!ebb_csv_find(source->csv, name, &source->payloads[i], error)) {
                return false;
            }
        }
    }
    return true;
}

/* Returns the stream of the current row, or NULL if its name matches no sensor or event type. */
static struct ebb_event_stream *find_stream(struct replay *replay, struct source *source) {
    const struct ebb_replay_source *settings = source->settings;
    source->name.bytes.count = 0;
    ebb_text_add(&source->name, "%s%s", settings->name != NULL ? settings->name : "",
                 settings->stream != NULL ? ebb_csv_text(source->csv, source->stream) : "");
    const char *name = ebb_text_string(&source->name);
    size_t sensor = ebb_map_get(&replay->workload->sensor_names, name, strlen(name));
    if (sensor == EBB_ABSENT) {
        sensor = ebb_map_get(&replay->type_names, name, strlen(name));
    }
    if (sensor != EBB_ABSENT) {
        return &replay->workload->streams.items[replay->workload->sensors[sensor].stream];
    }
    if (source->unknown_count++ == 0) {
        source->first_unknown = ebb_format(ebb_run_arena(replay->run), "%s", name);
    }
    return NULL;
}

[[nodiscard]] static bool read_row(struct replay *replay, struct source *source,
                                   struct ebb_error *error) {
    struct ebb_event_workload *workload = replay->workload;
    struct ebb_arena *arena = ebb_run_arena(replay->run);
    struct ebb_event_stream *stream = find_stream(replay, source);
    if (stream == NULL) {
        return true;
    }
    double time;
    if (!ebb_csv_time(source->csv, source->time, &time, error)) {
        return false;
    }
    if (isnan(time)) {
        return ebb_csv_reject(source->csv, source->time, error, "the event's time is missing");
    }
    stream->replayed = true;
    stream->columns |= source->columns;
    if (time < replay->from || time >= replay->to) {
        return true;
    }
    replay->earliest = fmin(replay->earliest, time);
    source->accepted_count++;
    EBB_PUSH(arena, stream->rows, {.time = time, .values = workload->recorded.count});
    for (uint32_t i = 0; i + 1 < workload->value_count; i++) {
        double value = NAN;
        if ((source->columns >> i & 1) != 0 &&
            !ebb_csv_number(source->csv, source->payloads[i], &value, error)) {
            return false;
        }
        EBB_PUSH(arena, workload->recorded, value);
    }
    return true;
}

[[nodiscard]] static bool report_source(struct replay *replay, const struct source *source,
                                        struct ebb_error *error) {
    const char *file = source->settings->file;
    if (source->accepted_count == 0 && source->unknown_count > 0) {
        return ebb_bad_input(error,
                             "no row of %s is for a sensor or event type of the repository within "
                             "the period; the first unknown name is '%s'",
                             file, source->first_unknown);
    }
    if (source->accepted_count == 0) {
        return ebb_bad_input(error, "%s has no rows within the period", file);
    }
    ebb_remark(replay->run, "replaying %zu events from %s", source->accepted_count, basename(file));
    if (source->unknown_count > 0) {
        ebb_remark(replay->run, "skipped %zu rows with unknown sensor names, such as '%s'",
                   source->unknown_count, source->first_unknown);
    }
    return true;
}

[[nodiscard]] static bool read_source(struct replay *replay,
                                      const struct ebb_replay_source *settings,
                                      struct ebb_error *error) {
    struct source source = {.settings = settings,
                            .csv = ebb_csv_open_input(replay->run, settings->file, &settings->csv,
                                                      settings->stream, error),
                            .name = {.arena = ebb_run_arena(replay->run)}};
    if (source.csv == NULL) {
        return false;
    }
    bool ok = find_columns(replay->workload->repository, &source, error);
    while (ok && ebb_csv_next(source.csv, error)) {
        ok = read_row(replay, &source, error);
    }
    ebb_csv_close(source.csv);
    return error->status == EBB_OK && report_source(replay, &source, error);
}

static int compare_rows(const void *left, const void *right) {
    const struct ebb_recorded_row *a = left;
    const struct ebb_recorded_row *b = right;
    return a->time != b->time ? EBB_ORDER(a->time, b->time) : EBB_ORDER(a->values, b->values);
}

/* Converts row times to simulated time and sorts the rows. Sensors sample every row of a replayed
 * stream. */
static void sort_and_rescale_rows(struct ebb_event_workload *workload) {
    for (size_t s = 0; s < workload->streams.count; s++) {
        struct ebb_event_stream *stream = &workload->streams.items[s];
        for (size_t i = 0; i < stream->rows.count; i++) {
            double *time = &stream->rows.items[i].time;
            *time = ebb_to_simulated_time(&workload->repository->background->clock, *time);
        }
        if (stream->rows.count > 1) {
            qsort(stream->rows.items, stream->rows.count, sizeof *stream->rows.items, compare_rows);
        }
    }
    for (size_t i = 0; i < workload->repository->services.count; i++) {
        struct ebb_workload_sensor *sensor = &workload->sensors[i];
        if (sensor->stream != EBB_NO_INDEX && workload->streams.items[sensor->stream].replayed) {
            sensor->sample_fraction = 1;
        }
    }
}

/* Returns the bit mask of payloads available in the streams of `pattern`. Adds to `*missing` the
 * payloads that a leaf filters on but its stream lacks. */
static uint64_t collect_payloads(const struct ebb_event_workload *workload,
                                 const struct ebb_pattern *pattern, uint64_t *missing) {
    uint64_t present = 0;
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        present |= collect_payloads(workload, pattern->children[i], missing);
    }
    if (pattern->op == EBB_LEAF) {
        const uint32_t stream = ebb_workload_find_stream(workload, pattern);
        const bool replayed = stream != EBB_NO_INDEX && workload->streams.items[stream].replayed;
        present = replayed ? workload->streams.items[stream].columns : UINT64_MAX;
    }
    for (uint32_t i = 0; i < pattern->filter_count; i++) {
        *missing |= ~present & UINT64_C(1) << pattern->filters[i].payload;
    }
    return present;
}

/* Whether every member that a labeled `use` reads has the payload, or else any member. */
static bool has_payload(const struct ebb_event_workload *workload,
                        const struct ebb_query_clauses *clauses,
                        const struct ebb_payload_use *use) {
    for (size_t m = 0; m < clauses->members.count; m++) {
        uint64_t unused = 0;
        const uint64_t present =
            collect_payloads(workload, clauses->members.items[m].leaf, &unused);
        const bool is_present = (present >> use->payload & 1) != 0;
        if (use->sources[m].kind == EBB_ATTRIBUTE_VALUE && is_present != use->is_labeled) {
            return is_present;
        }
    }
    return use->is_labeled;
}

/* Rejects a payload without a column, which would otherwise silently drop every event or value. */
[[nodiscard]] static bool check_columns(const struct ebb_event_workload *workload,
                                        const struct ebb_event_request *request,
                                        struct ebb_error *error) {
    uint64_t missing = 0;
    const uint64_t present = collect_payloads(workload, request->canonical, &missing);
    for (uint32_t i = 0; i < request->query.aggregate_count; i++) {
        missing |= ~present & UINT64_C(1) << request->query.aggregates[i].filter.payload;
    }
    /* The payloads of a CESO request are names of properties, which need no column. */
    for (uint32_t i = 0;
         request->settings->query.select.count > 0 && i < request->query.payload_count; i++) {
        missing |= ~present & UINT64_C(1) << request->query.payloads[i];
    }
    const struct ebb_query_clauses *clauses = request->query.clauses;
    for (size_t i = 0; clauses != NULL && i < clauses->payload_uses.count; i++) {
        const struct ebb_payload_use *use = &clauses->payload_uses.items[i];
        missing |= (uint64_t)!has_payload(workload, clauses, use) << use->payload;
    }
    if (missing != 0) {
        return ebb_bad_input(error,
                             "the request '%s' uses the payload '%s' of events whose file has no "
                             "such column",
                             request->name,
                             workload->repository->payloads.items[__builtin_ctzll(missing)]);
    }
    return true;
}

[[nodiscard]] static bool read_period(struct replay *replay, struct ebb_error *error) {
    const struct ebb_replay_settings *settings = replay->workload->settings->replay;
    const char *time_zone = replay->workload->repository->background->time_zone;
    if (settings->from != NULL &&
        !ebb_parse_local_time(settings->from, time_zone, &replay->from, error)) {
        return ebb_blame(replay->run, settings->from, error);
    }
    if (settings->to != NULL &&
        !ebb_parse_local_time(settings->to, time_zone, &replay->to, error)) {
        return ebb_blame(replay->run, settings->to, error);
    }
    return replay->from < replay->to ||
           ebb_reject(replay->run, settings->to, error, "the period must end after `from` (%s)",
                      settings->from);
}

bool ebb_workload_load_replay(struct ebb_run *run, struct ebb_event_workload *workload,
                              struct ebb_error *error) {
    const struct ebb_repository *repository = workload->repository;
    const struct ebb_replay_settings *settings = workload->settings->replay;
    struct replay replay = {.run = run,
                            .workload = workload,
                            .type_names = {.arena = ebb_run_arena(run)},
                            .from = -INFINITY,
                            .to = INFINITY,
                            .earliest = INFINITY};
    for (size_t i = 0; i < repository->types.count; i++) {
        const struct ebb_event_type *type = &repository->types.items[i];
        if (type->providers.count > 0) {
            *ebb_map_at(&replay.type_names, type->name, strlen(type->name)) =
                type->providers.items[0];
        }
    }
    if (!read_period(&replay, error)) {
        return false;
    }
    for (size_t i = 0; i < settings->sources.count; i++) {
        if (!read_source(&replay, &settings->sources.items[i], error)) {
            return ebb_blame(run, settings->sources.items[i], error);
        }
    }
    workload->origin = settings->from != NULL ? replay.from : replay.earliest;
    repository->background->clock = (struct ebb_replay_clock){
        .origin = workload->origin, .start = settings->start, .rate = settings->rate};
    sort_and_rescale_rows(workload);
    for (size_t i = 0; i < repository->requests.count; i++) {
        if (!check_columns(workload, &repository->requests.items[i], error)) {
            return ebb_blame(run, settings->sources, error);
        }
    }
    return true;
}
