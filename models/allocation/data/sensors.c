#include "sensors.h"

#include "generator.h"

#include <ebbsim/text.h>

#include <gsl/gsl_randist.h>
#include <string.h>
#include <strings.h>

constexpr int DEFAULT_DIMENSIONS = 2;
constexpr int DEFAULT_BATCHES = 10;
constexpr int MAX_BATCHES = 10000000;
constexpr int MAX_WINDOW_VALUES = 10000000;
constexpr int SAMPLED_ROWS = 20000;

static bool is_generated(const struct ebb_sensors *sensors) {
    return sensors->recordings.count == 0;
}

static const struct ebb_recording *get_recording(const struct ebb_sensors *sensors, uint32_t node) {
    return &sensors->recordings.items[sensors->recording_indices[node]];
}

[[nodiscard]] static bool name_generated_columns(struct ebb_run *run, struct ebb_sensors *sensors,
                                                 struct ebb_error *error) {
    const struct ebb_sensor_settings *settings = sensors->settings;
    const size_t name_count = settings->columns.count;
    if (settings->time.count > 0) {
        return ebb_reject(run, settings->time, error, "`time` requires `files` or `file`");
    }
    if (name_count > EBB_ALLOCATION_MAX_COLUMNS) {
        return ebb_reject(run, settings->columns, error, "more than the limit of %d columns",
                          EBB_ALLOCATION_MAX_COLUMNS);
    }
    sensors->column_count = name_count > 0 ? (uint32_t)name_count : DEFAULT_DIMENSIONS;
    if (settings->dimensions != EBB_UNSET) {
        if (name_count > 0 && (size_t)settings->dimensions != name_count) {
            return ebb_reject(run, settings->dimensions, error,
                              "`dimensions` is %lld, but `columns` has %zu names",
                              (long long)settings->dimensions, name_count);
        }
        sensors->column_count = (uint32_t)settings->dimensions;
    }
    sensors->column_names = EBB_NEW(ebb_run_arena(run), const char *, sensors->column_count);
    for (uint32_t c = 0; c < sensors->column_count; c++) {
        sensors->column_names[c] = name_count > 0 ? settings->columns.items[c]
                                                  : ebb_format(ebb_run_arena(run), "x%u", c + 1);
    }
    return true;
}

/* A misspelled node name or a total row appears as a recording with few rows. */
static const char *describe_smallest_recording(struct ebb_run *run,
                                               const struct ebb_sensors *sensors) {
    const struct ebb_recording *smallest = sensors->recordings.items;
    for (size_t i = 1; i < sensors->recordings.count; i++) {
        if (sensors->recordings.items[i].row_count < smallest->row_count) {
            smallest = &sensors->recordings.items[i];
        }
    }
    return ebb_format(ebb_run_arena(run), "the smallest is '%.80s', with %zu rows", smallest->name,
                      smallest->row_count);
}

/* Assigns recordings round-robin, and shuffles if resampling, so each is used about equally
 * often. */
[[nodiscard]] static bool assign_recordings(struct ebb_run *run, struct ebb_sensors *sensors,
                                            struct ebb_error *error) {
    const struct ebb_sensor_settings *settings = sensors->settings;
    const size_t recording_count = sensors->recordings.count;
    const size_t assignment_count = EBB_MAX(recording_count, sensors->node_count);
    sensors->recording_indices = EBB_NEW(ebb_run_arena(run), uint32_t, assignment_count);
    for (size_t i = 0, next = 0; i < assignment_count;
         i++, next = next + 1 < recording_count ? next + 1 : 0) {
        sensors->recording_indices[i] = (uint32_t)next;
    }
    if (recording_count == sensors->node_count) {
        return true;
    }
    if (!settings->resample) {
        ebb_error_set(
            error, EBB_BAD_INPUT,
            "the data has %zu %s (%s), but the platform has %u edge nodes; make them equal, "
            "or draw nodes from the data with `resample: true`",
            recording_count, settings->file != NULL ? "nodes" : "files",
            describe_smallest_recording(run, sensors), sensors->node_count);
        return settings->file != NULL ? ebb_blame(run, settings->file, error)
                                      : ebb_blame(run, settings->files, error);
    }
    struct ebb_random random = ebb_random_stream(sensors->seed, "allocation.resample", 0);
    const gsl_rng generator = ebb_random_gsl(&random);
    gsl_ran_shuffle(&generator, sensors->recording_indices, assignment_count, sizeof(uint32_t));
    ebb_remark(run, "%u edge nodes are resampled from the %zu of the data", sensors->node_count,
               recording_count);
    return true;
}

[[nodiscard]] static bool open_recordings(struct ebb_run *run, struct ebb_sensors *sensors,
                                          struct ebb_error *error) {
    const struct ebb_sensor_settings *settings = sensors->settings;
    if (settings->file != NULL && settings->files.count > 0) {
        return ebb_reject(run, settings->file, error, "give `file` or `files`, not both");
    }
    if (settings->dimensions != EBB_UNSET) {
        return ebb_reject(
            run, settings->dimensions, error,
            "`dimensions` applies only to generated rows; select file columns with `columns`");
    }
    struct ebb_recorded_input input = {.settings = settings};
    if (!ebb_recordings_read(run, &input, error)) {
        return false;
    }
    sensors->column_count = input.column_count;
    sensors->column_names = input.column_names;
    sensors->recordings = input.recordings;
    for (size_t i = 0; i < sensors->recordings.count; i++) {
        const struct ebb_recording *recording = &sensors->recordings.items[i];
        const size_t remainder_rows = recording->row_count % (size_t)settings->batch;
        ebb_remark(
            run, "%s: %zu rows used, %zu skipped for a missing value; the last %zu fill no batch",
            recording->name, recording->row_count, recording->skipped_row_count, remainder_rows);
        ebb_expect_memory(run, 2.0 * sizeof(double) * (double)recording->values.capacity);
    }
    return assign_recordings(run, sensors, error);
}

[[nodiscard]] static bool check_names(struct ebb_run *run, const struct ebb_sensors *sensors,
                                      struct ebb_error *error) {
    for (uint32_t c = 0; c < sensors->column_count; c++) {
        for (uint32_t earlier = 0; earlier < c; earlier++) {
            if (strcmp(sensors->column_names[c], sensors->column_names[earlier]) == 0) {
                return ebb_reject(run, sensors->settings->columns, error,
                                  "the column '%s' is given twice", sensors->column_names[c]);
            }
        }
    }
    return true;
}

[[nodiscard]] static bool find_period(struct ebb_run *run, struct ebb_sensors *sensors,
                                      struct ebb_error *error) {
    const struct ebb_sensor_settings *settings = sensors->settings;
    double interval = settings->interval;
    if (isnan(interval)) {
        interval =
            settings->time.count > 0 ? ebb_recordings_get_median_interval(&sensors->recordings) : 1;
    }
    if (isnan(interval)) {
        return ebb_reject(run, settings->time, error, "no node has rows at two different times");
    }
    sensors->period = interval * (double)settings->batch;
    return true;
}

static double count_available_batches(const struct ebb_sensors *sensors, uint32_t node,
                                      double duration) {
    const struct ebb_sensor_settings *settings = sensors->settings;
    const double max_batches =
        settings->batches != EBB_UNSET ? (double)settings->batches : INFINITY;
    if (!is_generated(sensors)) {
        return fmin(
            floor((double)get_recording(sensors, node)->row_count / (double)settings->batch),
            max_batches);
    }
    if (!isnan(duration)) {
        return fmin(fmax(floor(duration / sensors->period), 1), max_batches);
    }
    return isfinite(max_batches) ? max_batches : DEFAULT_BATCHES;
}

[[nodiscard]] static bool count_batches(struct ebb_run *run, struct ebb_sensors *sensors,
                                        struct ebb_error *error) {
    const struct ebb_sensor_settings *settings = sensors->settings;
    const bool until_first = settings->until == EBB_UNTIL_FIRST;
    sensors->batch_counts = EBB_NEW(ebb_run_arena(run), uint32_t, sensors->node_count);
    sensors->first_batch_time = INFINITY;
    sensors->last_batch_time = NAN;
    for (uint32_t node = 0; node < sensors->node_count; node++) {
        const double batches = count_available_batches(sensors, node, ebb_run_duration(run));
        if (batches > MAX_BATCHES) {
            return ebb_reject(run, settings->batch, error,
                              "%.0f batches per node exceed the limit of %d", batches, MAX_BATCHES);
        }
        if (!is_generated(sensors) && batches == 0 && until_first) {
            return ebb_reject(run, settings->batch, error,
                              "%s has only %zu rows, so `until: first` would stop before any batch",
                              get_recording(sensors, node)->name,
                              get_recording(sensors, node)->row_count);
        }
        sensors->batch_counts[node] = (uint32_t)batches;
        if (batches > 0) {
            const double last = ebb_sensors_get_batch_time(sensors, node, (uint32_t)batches - 1);
            sensors->first_batch_time =
                fmin(sensors->first_batch_time, ebb_sensors_get_batch_time(sensors, node, 0));
            sensors->last_batch_time = (until_first ? fmin : fmax)(sensors->last_batch_time, last);
        }
    }
    return !isnan(sensors->last_batch_time) ||
           ebb_reject(run, settings->batch, error, "no node has %lld complete rows to fill a batch",
                      (long long)settings->batch);
}

/* Drops batches completed after last_batch_time, and computes row_offsets and
 * max_window_rows. */
[[nodiscard]] static bool count_rows(struct ebb_run *run, struct ebb_sensors *sensors,
                                     struct ebb_error *error) {
    const struct ebb_sensor_settings *settings = sensors->settings;
    sensors->row_offsets = EBB_NEW(ebb_run_arena(run), uint64_t, (size_t)sensors->node_count + 1);
    int64_t max_rows = 0;
    for (uint32_t node = 0; node < sensors->node_count; node++) {
        uint32_t *batches = &sensors->batch_counts[node];
        while (*batches > 0 &&
               ebb_sensors_get_batch_time(sensors, node, *batches - 1) > sensors->last_batch_time) {
            --*batches;
        }
        sensors->row_offsets[node + 1] =
            sensors->row_offsets[node] + *batches * (uint64_t)settings->batch;
        max_rows = EBB_MAX(max_rows, EBB_MIN(*batches, settings->window) * settings->batch);
    }
    if (max_rows * sensors->column_count > MAX_WINDOW_VALUES) {
        return ebb_reject(run, settings->batch, error,
                          "a window of %lld rows and %u columns exceeds the limit of %d values",
                          (long long)max_rows, sensors->column_count, MAX_WINDOW_VALUES);
    }
    sensors->max_window_rows = (uint32_t)max_rows;
    return true;
}

bool ebb_sensors_open(struct ebb_run *run, const struct ebb_sensor_settings *settings,
                      uint32_t node_count, struct ebb_sensors *sensors, struct ebb_error *error) {
    *sensors = (struct ebb_sensors){
        .settings = settings, .seed = ebb_run_seed(run), .node_count = node_count};
    const bool is_recorded = settings->file != NULL || settings->files.count > 0;
    return (is_recorded ? open_recordings : name_generated_columns)(run, sensors, error) &&
           check_names(run, sensors, error) && find_period(run, sensors, error) &&
           count_batches(run, sensors, error) && count_rows(run, sensors, error);
}

double ebb_sensors_get_batch_time(const struct ebb_sensors *sensors, uint32_t node,
                                  uint32_t batch) {
    if (is_generated(sensors) || sensors->settings->time.count == 0) {
        return (batch + 1) * sensors->period;
    }
    return get_recording(sensors, node)->times.items[(batch + 1) * sensors->settings->batch - 1];
}

void ebb_sensors_read(const struct ebb_sensors *sensors, uint32_t node, uint64_t first,
                      uint32_t count, double *values) {
    if (is_generated(sensors)) {
        ebb_generate_rows(&sensors->settings->generator, sensors->seed, sensors->column_count, node,
                          first, count, values);
    } else {
        memcpy(values, get_recording(sensors, node)->values.items + first * sensors->column_count,
               sizeof *values * count * sensors->column_count);
    }
}

uint32_t ebb_sensors_count_window_rows(const struct ebb_sensors *sensors, uint32_t batch_count) {
    return (uint32_t)(EBB_MIN(batch_count, sensors->settings->window) * sensors->settings->batch);
}

void ebb_sensors_read_latest(const struct ebb_sensors *sensors, uint32_t node, uint32_t batch_count,
                             uint32_t count, double *values) {
    ebb_sensors_read(sensors, node, batch_count * (uint64_t)sensors->settings->batch - count, count,
                     values);
}

void ebb_sensors_sample_row(const struct ebb_sensors *sensors, struct ebb_random *random,
                            double *row) {
    const uint64_t row_index = ebb_random_bits(random) % sensors->row_offsets[sensors->node_count];
    uint32_t node = 0;
    for (uint32_t span = sensors->node_count; span > 1; span -= span / 2) {
        node += sensors->row_offsets[node + span / 2] <= row_index ? span / 2 : 0;
    }
    ebb_sensors_read(sensors, node, row_index - sensors->row_offsets[node], 1, row);
}

static void add_to_columns(struct ebb_partial *columns, const double *row, uint32_t count) {
    for (uint32_t c = 0; c < count; c++) {
        ebb_partial_add(&columns[c], row[c], 0, EBB_RANGE_VARIANCE);
    }
}

void ebb_sensors_compute_deviations(const struct ebb_sensors *sensors, double *deviations) {
    struct ebb_partial columns[EBB_ALLOCATION_MAX_COLUMNS] = {};
    struct ebb_random random = ebb_random_stream(sensors->seed, "allocation.deviations", 0);
    for (int i = 0; i < SAMPLED_ROWS && is_generated(sensors); i++) {
        double row[EBB_ALLOCATION_MAX_COLUMNS];
        ebb_sensors_sample_row(sensors, &random, row);
        add_to_columns(columns, row, sensors->column_count);
    }
    for (size_t i = 0; i < sensors->recordings.count; i++) {
        const struct ebb_recording *recording = &sensors->recordings.items[i];
        for (size_t r = 0; r < recording->row_count; r++) {
            add_to_columns(columns, recording->values.items + r * sensors->column_count,
                           sensors->column_count);
        }
    }
    for (uint32_t c = 0; c < sensors->column_count; c++) {
        deviations[c] = sqrt(ebb_partial_evaluate(&columns[c], EBB_RANGE_VARIANCE));
    }
}

bool ebb_sensors_find_column(const struct ebb_sensors *sensors, const char *name, uint32_t *column,
                             struct ebb_error *error) {
    struct ebb_nearest nearest = {.wanted = name};
    uint32_t match_count = 0;
    for (uint32_t c = 0; c < sensors->column_count; c++) {
        if (strcasecmp(name, sensors->column_names[c]) == 0) {
            *column = c;
            match_count++;
            if (strcmp(name, sensors->column_names[c]) == 0) {
                return true;
            }
        }
        ebb_nearest_offer(&nearest, sensors->column_names[c]);
    }
    return match_count == 1 || ebb_bad_input(error, "the data has no column '%s'%s", name,
                                             ebb_did_you_mean(&nearest).text);
}
