/* Merges random drift episodes, failures and traces into one quality history per sensor. */
#include "running/workload/drift.h"

#include <ebbsim/csv.h>
#include <ebbsim/numbers.h>
#include <ebbsim/text.h>

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* Trace times of at least this many seconds are interpreted as Unix timestamps. */
constexpr double MIN_DATE_SECONDS = 1e8;

/* One rule sets one dimension of one sensor. */
struct step {
    double time;
    double value; /* NAN clears the rule's override */
    uint32_t sensor;
    uint32_t rule;
    uint32_t dimension;
    uint32_t order;
};

struct drift {
    struct ebb_run *run;
    struct ebb_event_workload *workload;
    uint32_t rule;
    EBB_VECTOR(struct step) steps;
};

static void add_step(struct drift *drift, uint32_t sensor, double time, uint32_t dimension,
                     double value) {
    EBB_PUSH(NULL, drift->steps,
             {time, value, sensor, drift->rule, dimension, (uint32_t)drift->steps.count});
}

static bool is_fraction(uint32_t dimension) {
    return dimension >= EBB_Q_AVAILABILITY && dimension <= EBB_Q_ACCURACY;
}

[[nodiscard]] static bool check_value(uint32_t dimension, double value, struct ebb_error *error) {
    const char *name = ebb_dimension_names[dimension];
    if (dimension == EBB_Q_SECURITY && (value < 1 || value > 5)) {
        return ebb_bad_input(error, "security must be from 1 to 5, not %g", value);
    }
    if (is_fraction(dimension) && value > 1) {
        return ebb_bad_input(error, "%s must be a fraction from 0 to 1, not %g", name, value);
    }
    return value >= 0 || ebb_bad_input(error, "%s must not be negative, but is %g", name, value);
}

[[nodiscard]] static bool check_change_limit(const struct drift *drift, double added_count,
                                             struct ebb_error *error) {
    return (double)drift->steps.count + added_count <= EBB_MAX_QUALITY_CHANGES ||
           ebb_bad_input(error, "the sensors' quality would change more than %d times in a run",
                         EBB_MAX_QUALITY_CHANGES);
}

static void draw_episodes(struct drift *drift, const struct ebb_episode_settings *episodes,
                          const char *stream_name, uint32_t sensor, uint32_t dimension,
                          double value) {
    struct ebb_random random = ebb_random_stream(ebb_run_seed(drift->run), stream_name, sensor);
    const bool has_length = !isnan(episodes->length);
    const double gap = has_length ? episodes->every - episodes->length : episodes->every;
    double time = -gap * log1p(-ebb_random_uniform(&random));
    while (time < ebb_run_duration(drift->run)) {
        add_step(drift, sensor, time, dimension, value);
        time += has_length ? episodes->length : INFINITY;
        add_step(drift, sensor, time, dimension, NAN);
        time -= gap * log1p(-ebb_random_uniform(&random));
    }
}

[[nodiscard]] static bool add_episodes(struct drift *drift,
                                       const struct ebb_episode_settings *episodes,
                                       const char *stream_name, uint32_t dimension, double value,
                                       struct ebb_error *error) {
    if (isnan(episodes->every)) {
        return ebb_bad_input(error, "`every` is missing: the mean time between episodes");
    }
    if (episodes->length >= episodes->every) {
        return ebb_bad_input(error, "`for` (%g s) must be shorter than `every` (%g s)",
                             episodes->length, episodes->every);
    }
    const struct ebb_repository *repository = drift->workload->repository;
    uint32_t *chosen = EBB_NEW(ebb_run_arena(drift->run), uint32_t, repository->services.count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < repository->services.count; i++) {
        const struct ebb_service *service = &repository->services.items[i];
        if (ebb_is_sensor(service) &&
            (episodes->services == NULL || fnmatch(episodes->services, service->name, 0) == 0)) {
            chosen[count++] = i;
        }
    }
    if (count == 0 && episodes->services != NULL) {
        return ebb_bad_input(error, "no sensor's name matches '%s'", episodes->services);
    }
    const double episodes_per_sensor =
        isnan(episodes->length) ? 1 : ebb_run_duration(drift->run) / episodes->every;
    if (!check_change_limit(drift, 2 * episodes_per_sensor * count, error)) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        draw_episodes(drift, episodes, stream_name, chosen[i], dimension, value);
    }
    return true;
}

[[nodiscard]] static bool add_process(struct drift *drift,
                                      const struct ebb_drift_settings *settings,
                                      struct ebb_error *error) {
    if (settings->quality < 0 || settings->to == NULL) {
        return ebb_bad_input(error, "drift needs `quality`, `to` and `every`, or else a `file`");
    }
    const uint32_t dimension = (uint32_t)settings->quality;
    const enum ebb_type type = dimension == EBB_Q_LATENCY ? EBB_DURATION
                               : is_fraction(dimension)   ? EBB_SHARE
                                                          : EBB_NUMBER;
    double value;
    if (!ebb_parse_quantity(settings->to, type, &value, error) ||
        !check_value(dimension, value, error)) {
        return ebb_within(error, "`to`: ");
    }
    const char *stream_name = ebb_format(ebb_run_arena(drift->run), "events.drift.%u", drift->rule);
    return add_episodes(drift, &settings->episodes, stream_name, dimension, value, error);
}

struct trace {
    struct ebb_csv *csv;
    size_t time;
    size_t service;
    size_t columns[EBB_DIMENSIONS]; /* EBB_ABSENT if the file has none */
};

[[nodiscard]] static bool find_columns(struct trace *trace, const ebb_names *time,
                                       struct ebb_error *error) {
    if (!ebb_csv_find_time(trace->csv, time, "time", &trace->time, error) ||
        !ebb_csv_find(trace->csv, "service", &trace->service, error)) {
        return false;
    }
    ebb_csv_set_series_column(trace->csv, trace->service);
    bool any = false;
    for (uint32_t d = 0; d < EBB_DIMENSIONS; d++) {
        trace->columns[d] = EBB_ABSENT;
        if (ebb_csv_has(trace->csv, ebb_dimension_names[d])) {
            any = true;
            if (!ebb_csv_find(trace->csv, ebb_dimension_names[d], &trace->columns[d], error)) {
                return false;
            }
        }
    }
    return any || ebb_bad_input(error, "the trace has no column named after a quality, such as "
                                       "accuracy, latency or availability");
}

[[nodiscard]] static bool read_row(struct drift *drift, const struct trace *trace,
                                   struct ebb_error *error) {
    const char *name = ebb_csv_text(trace->csv, trace->service);
    const size_t sensor = ebb_map_get(&drift->workload->sensor_names, name, strlen(name));
    if (sensor == EBB_ABSENT) {
        return ebb_csv_reject(trace->csv, trace->service, error, "no sensor is named '%s'", name);
    }
    double time;
    if (!ebb_csv_time(trace->csv, trace->time, &time, error)) {
        return false;
    }
    if (isnan(time)) {
        return ebb_csv_reject(trace->csv, trace->time, error, "the time is missing");
    }
    for (uint32_t d = 0; d < EBB_DIMENSIONS; d++) {
        const size_t column = trace->columns[d];
        double value = NAN;
        if (column != EBB_ABSENT && !ebb_csv_number(trace->csv, column, &value, error)) {
            return false;
        }
        if (isnan(value)) {
            continue;
        }
        if (!check_value(d, value, error)) {
            ebb_csv_locate(trace->csv, column, error);
            return false;
        }
        add_step(drift, (uint32_t)sensor, time, d, value);
    }
    return check_change_limit(drift, 0, error);
}

/* Converts the dates of the steps from index `first` to simulated time: by the replay's clock if it
 * has dates, otherwise relative to the earliest step. */
static void convert_dates(struct drift *drift, size_t first) {
    double earliest = INFINITY;
    for (size_t i = first; i < drift->steps.count; i++) {
        earliest = fmin(earliest, drift->steps.items[i].time);
    }
    const struct ebb_event_workload *workload = drift->workload;
    const bool dated_replay = workload->origin >= MIN_DATE_SECONDS;
    const double origin = dated_replay ? workload->origin : earliest;
    const double rate = dated_replay ? workload->settings->replay->rate : 1;
    const double start = dated_replay ? workload->settings->replay->start : 0;
    for (size_t i = first; earliest >= MIN_DATE_SECONDS && i < drift->steps.count; i++) {
        drift->steps.items[i].time = start + (drift->steps.items[i].time - origin) / rate;
    }
}

[[nodiscard]] static bool add_trace(struct drift *drift, const struct ebb_drift_settings *settings,
                                    struct ebb_error *error) {
    if (settings->quality >= 0 || settings->to != NULL || !isnan(settings->episodes.every) ||
        !isnan(settings->episodes.length) || settings->episodes.services != NULL) {
        return ebb_bad_input(error, "`file` cannot be combined with other drift keys");
    }
    struct trace trace = {
        .csv = ebb_csv_open_input(drift->run, settings->file, &settings->csv, "service", error)};
    if (trace.csv == NULL) {
        return false;
    }
    const size_t first = drift->steps.count;
    bool ok = find_columns(&trace, &settings->time, error);
    while (ok && ebb_csv_next(trace.csv, error)) {
        ok = read_row(drift, &trace, error);
    }
    ebb_csv_close(trace.csv);
    convert_dates(drift, first);
    return error->status == EBB_OK;
}

static int compare_steps(const void *left, const void *right) {
    const struct step *a = left;
    const struct step *b = right;
    if (a->sensor != b->sensor) {
        return EBB_ORDER(a->sensor, b->sensor);
    }
    return a->time != b->time ? EBB_ORDER(a->time, b->time) : EBB_ORDER(a->order, b->order);
}

/* `steps` belong to one sensor and are sorted by time. `overrides` is scratch memory with a row per
 * rule. */
static void write_history(struct drift *drift, const struct step *steps, size_t count,
                          double (*overrides)[EBB_DIMENSIONS]) {
    struct ebb_workload_sensor *sensor = &drift->workload->sensors[steps->sensor];
    const struct ebb_quality *advertised =
        &drift->workload->repository->services.items[steps->sensor].quality;
    for (uint32_t i = 0; i < (drift->rule + 1) * EBB_DIMENSIONS; i++) {
        overrides[i / EBB_DIMENSIONS][i % EBB_DIMENSIONS] = NAN;
    }
    struct ebb_quality quality = *advertised;
    bool changed = false;
    sensor->changes.items = EBB_NEW(ebb_run_arena(drift->run), struct ebb_quality_change, count);
    for (size_t i = 0; i < count && steps[i].time < ebb_run_duration(drift->run); i++) {
        const uint32_t d = steps[i].dimension;
        overrides[steps[i].rule][d] = steps[i].value;
        double value = advertised->value[d];
        for (uint32_t rule = 0; rule <= drift->rule; rule++) {
            value = isnan(overrides[rule][d]) ? value : overrides[rule][d];
        }
        changed |= value != quality.value[d];
        quality.value[d] = value;
        if (changed && (i + 1 == count || steps[i + 1].time > steps[i].time)) {
            sensor->changes.items[sensor->changes.count++] =
                (struct ebb_quality_change){steps[i].time, quality};
            changed = false;
        }
    }
}

static void write_histories(struct drift *drift) {
    struct step *steps = drift->steps.items;
    qsort(steps, drift->steps.count, sizeof *steps, compare_steps);
    double (*overrides)[EBB_DIMENSIONS] =
        ebb_allocate(ebb_run_arena(drift->run), drift->rule + 1, sizeof *overrides);
    for (size_t first = 0, end = 0; first < drift->steps.count; first = end) {
        while (end < drift->steps.count && steps[end].sensor == steps[first].sensor) {
            end++;
        }
        write_history(drift, steps + first, end - first, overrides);
    }
    ebb_expect_memory(drift->run, (double)drift->steps.count * sizeof(struct ebb_quality_change));
}

[[nodiscard]] static bool add_rules(struct drift *drift, struct ebb_error *error) {
    const struct ebb_running_settings *settings = drift->workload->settings;
    for (; drift->rule < settings->drift.count; drift->rule++) {
        const struct ebb_drift_settings *rule = &settings->drift.items[drift->rule];
        if (!(rule->file != NULL ? add_trace : add_process)(drift, rule, error)) {
            return ebb_blame(drift->run, *rule, error);
        }
    }
    return settings->failures == NULL ||
           add_episodes(drift, settings->failures, "events.failures", EBB_Q_AVAILABILITY, 0,
                        error) ||
           ebb_blame(drift->run, settings->failures, error);
}

bool ebb_workload_compute_drift(struct ebb_run *run, struct ebb_event_workload *workload,
                                struct ebb_error *error) {
    struct drift drift = {.run = run, .workload = workload};
    const bool ok = add_rules(&drift, error);
    if (ok && drift.steps.count > 0) {
        write_histories(&drift);
    }
    free(drift.steps.items);
    return ok;
}
