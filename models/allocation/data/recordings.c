#include "recordings.h"

#include "query/statistics.h"

#include <ebbsim/csv.h>
#include <ebbsim/map.h>
#include <ebbsim/numbers.h>
#include <ebbsim/text.h>

#include <gsl/gsl_statistics_double.h>
#include <stdlib.h>
#include <string.h>

/* Keeps sums of squares within the range of a double. */
constexpr double MAX_READING_MAGNITUDE = 1e100;

struct reader {
    struct ebb_run *run;
    struct ebb_arena *arena;
    struct ebb_recorded_input *input;
    struct ebb_csv *csv;
    size_t columns[EBB_ALLOCATION_MAX_COLUMNS];
    size_t time;
    size_t node;
    struct ebb_map nodes; /* node name to recording index */
};

/* Expands the globs of `data.columns` against the header of the first file. */
[[nodiscard]] static bool resolve_column_names(struct reader *reader, struct ebb_error *error) {
    struct ebb_recorded_input *input = reader->input;
    const struct ebb_sensor_settings *settings = input->settings;
    if (settings->columns.count == 0) {
        struct ebb_text names = {.arena = reader->arena};
        for (size_t c = 0; c < ebb_csv_width(reader->csv); c++) {
            ebb_text_add(&names, "%s%s", c > 0 ? ", " : "", ebb_csv_name(reader->csv, c));
        }
        return ebb_reject(reader->run, *settings, error,
                          "`columns` must list the numeric columns to use, out of: %s",
                          ebb_text_string(&names));
    }
    ebb_csv_columns found = {};
    for (size_t i = 0; i < settings->columns.count; i++) {
        if (!ebb_csv_match(reader->csv, settings->columns.items[i], reader->arena, &found, error)) {
            return ebb_blame(reader->run, settings->columns, error);
        }
        if (found.count > EBB_ALLOCATION_MAX_COLUMNS) {
            return ebb_reject(reader->run, settings->columns, error,
                              "more than the limit of %d columns", EBB_ALLOCATION_MAX_COLUMNS);
        }
    }
    input->column_count = (uint32_t)found.count;
    input->column_names = EBB_NEW(reader->arena, const char *, found.count);
    for (size_t c = 0; c < found.count; c++) {
        input->column_names[c] =
            ebb_format(reader->arena, "%s", ebb_csv_name(reader->csv, found.items[c]));
    }
    return true;
}

[[nodiscard]] static bool find_columns(struct reader *reader, struct ebb_error *error) {
    const struct ebb_recorded_input *input = reader->input;
    const struct ebb_sensor_settings *settings = input->settings;
    if (input->column_names == NULL && !resolve_column_names(reader, error)) {
        return false;
    }
    for (uint32_t c = 0; c < input->column_count; c++) {
        if (!ebb_csv_find(reader->csv, input->column_names[c], &reader->columns[c], error)) {
            return ebb_blame(reader->run, settings->columns, error);
        }
    }
    if (settings->time.count > 0 &&
        !ebb_csv_find_time(reader->csv, &settings->time, NULL, &reader->time, error)) {
        return ebb_blame(reader->run, settings->time, error);
    }
    if (settings->file != NULL &&
        !ebb_csv_find(reader->csv, settings->node, &reader->node, error)) {
        return ebb_blame(reader->run, settings->node, error);
    }
    if (settings->file != NULL) {
        ebb_csv_set_series_column(reader->csv, reader->node);
    }
    return true;
}

/* Returns the recording of the current row, or NULL on error. */
[[nodiscard]] static struct ebb_recording *find_recording(struct reader *reader,
                                                          struct ebb_error *error) {
    struct ebb_recorded_input *input = reader->input;
    if (input->settings->file == NULL) {
        return &input->recordings.items[input->recordings.count - 1];
    }
    const char *name = ebb_csv_text(reader->csv, reader->node);
    if (name[0] == '\0') {
        (void)ebb_csv_reject(reader->csv, reader->node, error, "the node name is empty");
        return NULL;
    }
    size_t *index = ebb_map_at(&reader->nodes, name, strlen(name));
    if (*index == EBB_ABSENT) {
        *index = input->recordings.count;
        EBB_PUSH(reader->arena, input->recordings, {.name = ebb_format(reader->arena, "%s", name)});
    }
    return &input->recordings.items[*index];
}

[[nodiscard]] static bool read_row(struct reader *reader, struct ebb_error *error) {
    const uint32_t column_count = reader->input->column_count;
    const bool has_time = reader->input->settings->time.count > 0;
    struct ebb_recording *recording = find_recording(reader, error);
    double time = 0;
    if (recording == NULL || (has_time && !ebb_csv_time(reader->csv, reader->time, &time, error))) {
        return false;
    }
    EBB_RESERVE(reader->arena, recording->values, recording->values.count + column_count);
    double *row = recording->values.items + recording->values.count;
    bool missing = isnan(time);
    for (uint32_t c = 0; c < column_count; c++) {
        if (!ebb_csv_number(reader->csv, reader->columns[c], &row[c], error)) {
            return false;
        }
        if (fabs(row[c]) > MAX_READING_MAGNITUDE) {
            return ebb_csv_reject(reader->csv, reader->columns[c], error,
                                  "%g exceeds the magnitude limit of %g", row[c],
                                  MAX_READING_MAGNITUDE);
        }
        missing |= isnan(row[c]) != 0;
    }
    if (missing) {
        recording->skipped_row_count++;
        return true;
    }
    recording->values.count += column_count;
    recording->row_count++;
    if (has_time) {
        EBB_PUSH(reader->arena, recording->times, time);
    }
    return true;
}

[[nodiscard]] static bool read_file(struct reader *reader, const char *path,
                                    struct ebb_error *error) {
    const struct ebb_sensor_settings *settings = reader->input->settings;
    bool ok = false;
    if (reader->csv == NULL) {
        const char *column = settings->columns.count > 0 ? settings->columns.items[0] : NULL;
        reader->csv = ebb_csv_open_input(reader->run, path, &settings->csv, column, error);
        ok = reader->csv != NULL;
    } else {
        ok = ebb_csv_reopen(reader->csv, path, error);
    }
    ok = ok && find_columns(reader, error);
    while (ok && ebb_csv_next(reader->csv, error)) {
        ok = read_row(reader, error);
    }
    return error->status == EBB_OK;
}

struct timed_row {
    double time;
    size_t row;
};

static int compare_timed_rows(const void *left, const void *right) {
    const struct timed_row *a = left;
    const struct timed_row *b = right;
    return a->time != b->time ? EBB_ORDER(a->time, b->time) : EBB_ORDER(a->row, b->row);
}

static void sort_by_time(struct ebb_recording *recording, size_t columns, double origin) {
    if (recording->row_count == 0) {
        return;
    }
    const size_t row_size = columns * sizeof(double);
    struct timed_row *timed_rows = EBB_NEW(NULL, struct timed_row, recording->row_count);
    double *unsorted = ebb_copy(NULL, recording->values.items, recording->row_count * row_size);
    for (size_t r = 0; r < recording->row_count; r++) {
        timed_rows[r] = (struct timed_row){recording->times.items[r] - origin, r};
    }
    qsort(timed_rows, recording->row_count, sizeof *timed_rows, compare_timed_rows);
    for (size_t r = 0; r < recording->row_count; r++) {
        recording->times.items[r] = timed_rows[r].time;
        memcpy(recording->values.items + r * columns, unsorted + timed_rows[r].row * columns,
               row_size);
    }
    free(unsorted);
    free(timed_rows);
}

static void sort_recordings(struct ebb_recorded_input *input) {
    double origin = INFINITY;
    for (size_t i = 0; i < input->recordings.count; i++) {
        const struct ebb_recording *recording = &input->recordings.items[i];
        for (size_t r = 0; r < recording->row_count; r++) {
            origin = fmin(origin, recording->times.items[r]);
        }
    }
    for (size_t i = 0; i < input->recordings.count; i++) {
        sort_by_time(&input->recordings.items[i], input->column_count, origin);
    }
}

bool ebb_recordings_read(struct ebb_run *run, struct ebb_recorded_input *input,
                         struct ebb_error *error) {
    const struct ebb_sensor_settings *settings = input->settings;
    struct ebb_arena *arena = ebb_run_arena(run);
    struct reader reader = {.run = run, .arena = arena, .input = input, .nodes.arena = arena};
    bool ok = settings->file == NULL || read_file(&reader, settings->file, error);
    for (size_t i = 0; ok && i < settings->files.count; i++) {
        const char *path = settings->files.items[i];
        EBB_PUSH(arena, input->recordings, {.name = basename(path)});
        ok = read_file(&reader, path, error);
    }
    ebb_csv_close(reader.csv);
    if (!ok) {
        return false;
    }
    if (input->recordings.count == 0) {
        return ebb_reject(run, settings->file, error, "%s has no rows", settings->file);
    }
    if (settings->time.count > 0) {
        sort_recordings(input);
    }
    return true;
}

double ebb_recordings_get_median_interval(const ebb_recording_vector *recordings) {
    EBB_VECTOR(double) gaps = {};
    for (size_t i = 0; i < recordings->count; i++) {
        const struct ebb_recording *recording = &recordings->items[i];
        for (size_t r = 1; r < recording->times.count; r++) {
            const double gap = recording->times.items[r] - recording->times.items[r - 1];
            if (gap > 0) {
                EBB_PUSH(NULL, gaps, gap);
            }
        }
    }
    const double median = gaps.count > 0 ? gsl_stats_median(gaps.items, 1, gaps.count) : NAN;
    free(gaps.items);
    return median;
}
