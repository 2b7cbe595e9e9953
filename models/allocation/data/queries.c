#include "queries.h"

#include <ebbsim/csv.h>
#include <ebbsim/text.h>

#include <string.h>
#include <strings.h>

constexpr int DEFAULT_NEAR_COLUMNS = 3;
constexpr int SUFFIX_LENGTH = 4; /* "_min" and "_max" */

constexpr double DEFAULT_NEAR_WIDTH = 0.5;
constexpr size_t NO_COLUMN = SIZE_MAX;

/* For each data column, the indices of the query file's _min and _max columns, or NO_COLUMN. */
struct layout {
    size_t ends[EBB_ALLOCATION_MAX_COLUMNS][2];
};

/* Returns whether `name` ends with a separator and `suffix`, as "x_min" and "X Min" do. */
static bool has_suffix(const char *name, const char *suffix) {
    const size_t length = strlen(name);
    return length > SUFFIX_LENGTH && strchr("_ .-", name[length - SUFFIX_LENGTH]) != NULL &&
           strcasecmp(name + length - SUFFIX_LENGTH + 1, suffix) == 0;
}

[[nodiscard]] static bool read_header(struct ebb_run *run, const struct ebb_csv *csv,
                                      const struct ebb_sensors *sensors, struct layout *layout,
                                      struct ebb_error *error) {
    struct ebb_arena *arena = ebb_run_arena(run);
    struct ebb_text ignored_names = {.arena = arena};
    memset(layout, 0xff, sizeof *layout);
    bool has_range_column = false;
    for (size_t i = 0; i < ebb_csv_width(csv); i++) {
        const char *name = ebb_csv_name(csv, i);
        const bool is_max = has_suffix(name, "max");
        if (!is_max && !has_suffix(name, "min")) {
            ebb_text_add(&ignored_names, "%s'%s'", ignored_names.bytes.count > 0 ? ", " : "", name);
            continue;
        }
        const size_t stem_length = strlen(name) - SUFFIX_LENGTH;
        uint32_t column = 0;
        if (!ebb_sensors_find_column(sensors, ebb_format(arena, "%.*s", (int)stem_length, name),
                                     &column, error)) {
            return ebb_within(error, "column '%s': ", name);
        }
        if (layout->ends[column][is_max] != NO_COLUMN) {
            return ebb_bad_input(error, "the column '%s' occurs twice", name);
        }
        layout->ends[column][is_max] = i;
        has_range_column = true;
    }
    if (ignored_names.bytes.count > 0) {
        ebb_remark(run, "ignored the columns of queries.file without _min or _max: %.300s",
                   ebb_text_string(&ignored_names));
    }
    return has_range_column ||
           ebb_bad_input(error, "expected columns such as '%s_min' and '%s_max'",
                         sensors->column_names[0], sensors->column_names[0]);
}

/* An empty cell makes that end of the range unbounded. */
[[nodiscard]] static bool read_query(struct ebb_arena *arena, struct ebb_csv *csv,
                                     const struct layout *layout, struct ebb_query_source *source,
                                     struct ebb_error *error) {
    struct ebb_predicate predicates[EBB_ALLOCATION_MAX_COLUMNS];
    uint32_t count = 0;
    for (uint32_t c = 0; c < source->sensors->column_count; c++) {
        double ends[2] = {NAN, NAN};
        for (int end = 0; end < 2; end++) {
            const size_t column = layout->ends[c][end];
            if (column != NO_COLUMN && !ebb_csv_number(csv, column, &ends[end], error)) {
                return false;
            }
        }
        if (ends[0] > ends[1]) {
            return ebb_csv_reject(csv, layout->ends[c][0], error,
                                  "the minimum %g is above the maximum %g", ends[0], ends[1]);
        }
        if (!isnan(ends[0]) || !isnan(ends[1])) {
            predicates[count++] = (struct ebb_predicate){
                .low = fmax(ends[0], -INFINITY), .high = fmin(ends[1], INFINITY), .column = c};
        }
    }
    EBB_PUSH(arena, source->file_queries,
             {ebb_copy(arena, predicates, count * sizeof *predicates), count});
    return true;
}

[[nodiscard]] static bool open_file(struct ebb_run *run, struct ebb_query_source *source,
                                    struct ebb_error *error) {
    const char *path = source->settings->file;
    struct ebb_csv *csv =
        ebb_csv_open_input(run, path, &source->settings->csv, "*_m[ia][nx]", error);
    if (csv == NULL) {
        return false;
    }
    struct layout layout;
    bool ok =
        read_header(run, csv, source->sensors, &layout, error) || ebb_within(error, "%s: ", path);
    while (ok && ebb_csv_next(csv, error)) {
        ok = read_query(ebb_run_arena(run), csv, &layout, source, error);
    }
    ebb_csv_close(csv);
    return error->status == EBB_OK &&
           (source->file_queries.count > 0 || ebb_bad_input(error, "%s has no queries", path));
}

[[nodiscard]] static bool check_centre(struct ebb_run *run, const struct ebb_query_source *source,
                                       struct ebb_error *error) {
    const struct ebb_range_query_settings *settings = source->settings;
    const size_t range_count = settings->centre.count;
    if (range_count > source->sensors->column_count) {
        return ebb_reject(run, settings->centre, error, "%zu ranges, but the data has %u columns",
                          range_count, source->sensors->column_count);
    }
    if (settings->width.count == 0) {
        return ebb_reject(run, settings->centre, error, "`centre` needs a `width`");
    }
    if (settings->width.count != 1 && settings->width.count != range_count) {
        return ebb_reject(run, settings->width, error,
                          "expected one width, or one for each of the %zu ranges of `centre`",
                          range_count);
    }
    if (range_count < source->sensors->column_count) {
        ebb_remark(run, "queries leave the columns from %s on unconstrained",
                   source->sensors->column_names[range_count]);
    }
    return true;
}

[[nodiscard]] static bool open_near_data(struct ebb_run *run, struct ebb_query_source *source,
                                         struct ebb_error *error) {
    const struct ebb_near_data_settings *near = source->settings->near_data;
    const uint32_t column_count = source->sensors->column_count;
    source->near_column_count = EBB_MIN(column_count, DEFAULT_NEAR_COLUMNS);
    if (near != NULL && near->columns != EBB_UNSET) {
        if (near->columns > column_count) {
            return ebb_reject(run, near->columns, error, "the data has only %u columns",
                              column_count);
        }
        source->near_column_count = (uint32_t)near->columns;
    }
    source->near_widths = EBB_NEW(ebb_run_arena(run), double, column_count);
    ebb_sensors_compute_deviations(source->sensors, source->near_widths);
    for (uint32_t c = 0; c < column_count; c++) {
        source->near_widths[c] *=
            near != NULL && !isnan(near->width) ? near->width : DEFAULT_NEAR_WIDTH;
    }
    return true;
}

[[nodiscard]] static bool find_aggregate(struct ebb_run *run, struct ebb_query_source *source,
                                         struct ebb_error *error) {
    const struct ebb_range_query_settings *settings = source->settings;
    const uint32_t required_count = settings->aggregate == EBB_RANGE_CORRELATION ? 2 : 1;
    if (source->sensors->column_count < required_count) {
        return ebb_reject(run, settings->aggregate, error, "a correlation needs two columns");
    }
    /* Two columns are accepted for every function, so that a sweep can vary `aggregate`. */
    if (settings->of.count > 2 || (settings->of.count > 0 && settings->of.count < required_count)) {
        return ebb_reject(run, settings->of, error,
                          "expected one column, or two for a correlation");
    }
    uint32_t columns[2] = {0, required_count - 1};
    for (size_t i = 0; i < settings->of.count; i++) {
        if (!ebb_sensors_find_column(source->sensors, settings->of.items[i], &columns[i], error)) {
            return ebb_blame(run, settings->of, error);
        }
    }
    source->aggregate = (struct ebb_range_aggregate){settings->aggregate, columns[0], columns[1]};
    return true;
}

bool ebb_query_source_open(struct ebb_run *run, const struct ebb_range_query_settings *settings,
                           const struct ebb_sensors *sensors, struct ebb_query_source *source,
                           struct ebb_error *error) {
    *source = (struct ebb_query_source){.settings = settings, .sensors = sensors};
    const bool centred = settings->centre.count > 0;
    if (centred + (settings->near_data != NULL) + (settings->file != NULL) > 1) {
        return ebb_reject(run, *settings, error,
                          "give only one of `centre`, `near_data` and `file`; null removes a key");
    }
    if (settings->width.count > 0 && !centred) {
        return ebb_reject(run, settings->width, error,
                          "`width` requires `centre`; for `near_data`, set `near_data.width`");
    }
    if (!find_aggregate(run, source, error)) {
        return false;
    }
    if (settings->file != NULL) {
        return open_file(run, source, error);
    }
    return centred ? check_centre(run, source, error) : open_near_data(run, source, error);
}

static struct ebb_predicate make_predicate(uint32_t column, double centre, double width) {
    return (struct ebb_predicate){centre - width / 2, centre + width / 2, column};
}

static uint32_t sample_centred_query(const struct ebb_range_query_settings *settings,
                                     struct ebb_random *random, struct ebb_predicate *predicates) {
    for (uint32_t c = 0; c < settings->centre.count; c++) {
        const struct ebb_interval range = settings->centre.items[c];
        const double fraction = ebb_random_uniform(random);
        const double centre = range.low + (fraction * range.high - fraction * range.low);
        predicates[c] =
            make_predicate(c, centre, settings->width.items[settings->width.count > 1 ? c : 0]);
    }
    return (uint32_t)settings->centre.count;
}

static uint32_t sample_near_data_query(const struct ebb_query_source *source,
                                       struct ebb_random *random,
                                       struct ebb_predicate *predicates) {
    const uint32_t column_count = source->sensors->column_count;
    double row[EBB_ALLOCATION_MAX_COLUMNS];
    ebb_sensors_sample_row(source->sensors, random, row);
    uint32_t count = 0;
    for (uint32_t c = 0; c < column_count; c++) {
        if (ebb_random_below(random, column_count - c) < source->near_column_count - count) {
            predicates[count++] = make_predicate(c, row[c], source->near_widths[c]);
        }
    }
    return count;
}

struct ebb_range_query ebb_query_source_get(const struct ebb_query_source *source,
                                            uint32_t query_id,
                                            struct ebb_predicate *predicate_buffer) {
    if (source->file_queries.count > 0) {
        return source->file_queries.items[query_id % source->file_queries.count];
    }
    struct ebb_random random =
        ebb_random_stream(source->sensors->seed, "allocation.query", query_id);
    const uint32_t count = source->near_widths != NULL
                               ? sample_near_data_query(source, &random, predicate_buffer)
                               : sample_centred_query(source->settings, &random, predicate_buffer);
    return (struct ebb_range_query){predicate_buffer, count};
}
