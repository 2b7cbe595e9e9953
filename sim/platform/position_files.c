#include "platform/position_files.h"

#include <ebbsim/numbers.h>

#include <stdlib.h>
#include <string.h>

/* A larger number of seconds, over three years, is a Unix time. */
constexpr double MAX_RELATIVE_SECONDS = 1e8;

struct coordinate_columns {
    size_t latitude;
    size_t longitude;
};

/* `names` ends with NULL. The error names the first of them. */
[[nodiscard]] static bool find_any_column(const struct ebb_csv *csv, const char *const *names,
                                          size_t *column, struct ebb_error *error) {
    const char *const *name = names;
    while (*name != NULL && !ebb_csv_has(csv, *name)) {
        name++;
    }
    return ebb_csv_find(csv, *name != NULL ? *name : *names, column, error);
}

[[nodiscard]] static bool find_coordinate_columns(const struct ebb_csv *csv,
                                                  struct coordinate_columns *columns,
                                                  struct ebb_error *error) {
    return find_any_column(csv, (const char *const[]){"latitude", "lat", NULL}, &columns->latitude,
                           error) &&
           find_any_column(csv, (const char *const[]){"longitude", "lon", "lng", "long", NULL},
                           &columns->longitude, error);
}

/* The point is unknown if a cell is missing. */
[[nodiscard]] static bool read_point(struct ebb_csv *csv, struct coordinate_columns columns,
                                     struct ebb_geo_point *point, struct ebb_error *error) {
    double latitude = NAN;
    double longitude = NAN;
    if (!ebb_csv_number(csv, columns.latitude, &latitude, error) ||
        !ebb_csv_number(csv, columns.longitude, &longitude, error)) {
        return false;
    }
    const bool is_missing = isnan(latitude + longitude);
    *point = is_missing ? (struct ebb_geo_point){} : ebb_make_point(latitude, longitude);
    return is_missing || ebb_are_valid_coordinates(latitude, longitude) ||
           ebb_csv_reject(csv, fabs(latitude) > 90 ? columns.latitude : columns.longitude, error,
                          "latitude %g and longitude %g are not a position in degrees", latitude,
                          longitude);
}

[[nodiscard]] static bool read_position_rows(struct ebb_csv *csv, const char *path,
                                             struct ebb_tier tier, struct ebb_geo_point *points,
                                             struct ebb_error *error) {
    struct coordinate_columns columns;
    if (!find_coordinate_columns(csv, &columns, error)) {
        return false;
    }
    for (uint32_t i = 0; i < tier.count; i++) {
        if (!ebb_csv_next(csv, error)) {
            return error->status == EBB_OK &&
                   ebb_bad_input(error, "%s has %u position%s, but tier '%s' has %u hosts", path, i,
                                 ebb_plural(i), tier.name, tier.count);
        }
        if (!read_point(csv, columns, &points[i], error)) {
            return false;
        }
        if (!ebb_is_known_point(points[i])) {
            return ebb_csv_reject(
                csv, ebb_csv_missing(csv, columns.latitude) ? columns.latitude : columns.longitude,
                error, "a coordinate is missing");
        }
    }
    return true;
}

bool ebb_read_positions_file(const struct ebb_positions_settings *settings, struct ebb_tier tier,
                             struct ebb_geo_point *points, struct ebb_platform_options options,
                             struct ebb_error *error) {
    struct ebb_csv *csv =
        ebb_csv_open_input(options.run, settings->file, &settings->csv, "lat*", error);
    if (csv == NULL) {
        return false;
    }
    const bool ok = read_position_rows(csv, settings->file, tier, points, error);
    ebb_csv_close(csv);
    return ok;
}

struct trace_row {
    struct ebb_geo_point point;
    double time;
    uint32_t identifier; /* an index into `identifiers` */
    uint32_t line;
};

struct trace_reader {
    const struct ebb_platform *platform;
    const struct ebb_mobility_settings *settings;
    const struct ebb_diagnostics *diagnostics;
    struct ebb_tier tier;
    EBB_VECTOR(struct trace_row) rows;
    ebb_names identifiers; /* the distinct cells of the host column, in order of occurrence */
    double min_time;
    bool has_absolute_times;
};

[[nodiscard]] static bool read_trace_rows(struct trace_reader *reader, struct ebb_csv *csv,
                                          struct ebb_error *error) {
    struct ebb_arena *arena = reader->platform->arena;
    struct ebb_map indices = {.arena = arena};
    struct coordinate_columns columns;
    size_t time_column = 0;
    size_t host_column = 0;
    size_t skipped_count = 0;
    if (!ebb_csv_find_time(csv, &reader->settings->time, "time", &time_column, error) ||
        !ebb_csv_find(csv, reader->settings->host, &host_column, error) ||
        !find_coordinate_columns(csv, &columns, error)) {
        return false;
    }
    ebb_csv_set_series_column(csv, host_column);
    while (ebb_csv_next(csv, error)) {
        struct trace_row row = {.line = (uint32_t)ebb_csv_line(csv)};
        if (!ebb_csv_time(csv, time_column, &row.time, error) ||
            !read_point(csv, columns, &row.point, error)) {
            return false;
        }
        if (isnan(row.time) || !ebb_is_known_point(row.point) ||
            ebb_csv_length(csv, host_column) == 0) {
            skipped_count++;
            continue;
        }
        const char *identifier = ebb_csv_text(csv, host_column);
        size_t *index = ebb_map_at(&indices, identifier, strlen(identifier));
        if (*index == EBB_ABSENT) {
            *index = reader->identifiers.count;
            EBB_PUSH(arena, reader->identifiers, ebb_format(arena, "%s", identifier));
        }
        row.identifier = (uint32_t)*index;
        reader->min_time = fmin(reader->min_time, row.time);
        reader->has_absolute_times |= reader->settings->time.count > 1 || row.time < 0 ||
                                      row.time > MAX_RELATIVE_SECONDS ||
                                      strchr(ebb_csv_text(csv, time_column), ':') != NULL;
        EBB_PUSH(NULL, reader->rows, row);
    }
    if (skipped_count > 0) {
        ebb_add_info_message(reader->diagnostics, arena,
                             "%s: skipped %zu row%s with a missing time, host or coordinate",
                             reader->settings->trace, skipped_count, ebb_plural(skipped_count));
    }
    return error->status == EBB_OK &&
           (reader->identifiers.count > 0 ||
            ebb_bad_input(error, "%s has no positions", reader->settings->trace));
}

static bool parse_identifier(const char *identifier, const char *prefix, uint32_t limit,
                             uint32_t *index) {
    return strncasecmp(identifier, prefix, strlen(prefix)) == 0 &&
           ebb_parse_index(identifier + strlen(prefix), limit, index);
}

/* Sets `indices` if every identifier is `prefix` and then a number from `offset` on. */
static bool parse_identifiers(const struct trace_reader *reader, const char *prefix,
                              uint32_t offset, uint32_t limit, uint32_t *indices) {
    for (size_t i = 0; i < reader->identifiers.count; i++) {
        if (!parse_identifier(reader->identifiers.items[i], prefix, limit, &indices[i]) ||
            indices[i] < offset) {
            return false;
        }
        indices[i] -= offset;
    }
    return true;
}

/* An identifier that is no name of a moving host, beside one that is, is a mistake. So is the name
 * of another host. */
[[nodiscard]] static bool check_identifiers(const struct trace_reader *reader, const char *prefix,
                                            struct ebb_error *error) {
    const char *foreign = NULL;
    bool has_names = false;
    for (size_t i = 0; i < reader->identifiers.count; i++) {
        const char *identifier = reader->identifiers.items[i];
        uint32_t index = 0;
        const bool is_moving_host = parse_identifier(identifier, prefix, UINT32_MAX, &index);
        foreign = foreign == NULL && !is_moving_host ? identifier : foreign;
        has_names |= is_moving_host ||
                     (!ebb_parse_index(identifier, UINT32_MAX, &index) &&
                      ebb_find_host(reader->platform, identifier, &index, &(struct ebb_error){}));
    }
    return !has_names || foreign == NULL ||
           ebb_bad_input(error,
                         "%s: host '%s' is not in the moving tier, whose hosts are %s0 and so on",
                         reader->settings->trace, foreign, prefix);
}

/* Returns each identifier's index in the tier, which may be past its end. */
static uint32_t *resolve_identifiers(const struct trace_reader *reader, const char *prefix) {
    struct ebb_arena *arena = reader->platform->arena;
    const struct ebb_tier tier = reader->tier;
    const char *path = reader->settings->trace;
    uint32_t *indices = EBB_NEW(arena, uint32_t, reader->identifiers.count);
    if (!parse_identifiers(reader, prefix, 0, UINT32_MAX, indices)) {
        const bool are_host_numbers =
            parse_identifiers(reader, "", tier.first, tier.first + tier.count, indices);
        if (!are_host_numbers && !parse_identifiers(reader, "", 0, tier.count, indices)) {
            for (uint32_t i = 0; i < reader->identifiers.count; i++) {
                indices[i] = i;
            }
        }
        ebb_add_info_message(reader->diagnostics, arena, "%s: host '%s' is %s%u, and so on", path,
                             reader->identifiers.items[0], prefix, indices[0]);
    }
    size_t unused_count = 0;
    for (size_t i = 0; i < reader->identifiers.count; i++) {
        unused_count += indices[i] >= tier.count;
    }
    if (unused_count > 0) {
        ebb_add_info_message(reader->diagnostics, arena,
                             "%s: %zu of its %zu hosts are not used, since tier '%s' has %u", path,
                             unused_count, reader->identifiers.count, tier.name, tier.count);
    }
    return indices;
}

static int compare_rows(const void *first, const void *second, void *context) {
    const struct trace_row *a = first;
    const struct trace_row *b = second;
    const uint32_t *indices = context;
    if (indices[a->identifier] != indices[b->identifier]) {
        return EBB_ORDER(indices[a->identifier], indices[b->identifier]);
    }
    return a->time != b->time ? EBB_ORDER(a->time, b->time) : EBB_ORDER(a->line, b->line);
}

[[nodiscard]] static bool build_trajectories(const struct trace_reader *reader,
                                             struct ebb_trajectory *trajectories,
                                             struct ebb_error *error) {
    const char *prefix =
        ebb_format(reader->platform->arena, "%s-", ebb_get_host_name_prefix(&reader->tier));
    if (!check_identifiers(reader, prefix, error)) {
        return false;
    }
    uint32_t *indices = resolve_identifiers(reader, prefix);
    struct trace_row *rows = reader->rows.items;
    qsort_r(rows, reader->rows.count, sizeof *rows, compare_rows, indices);
    struct ebb_trace_point *points =
        EBB_NEW(reader->platform->arena, struct ebb_trace_point, reader->rows.count);
    const double origin = reader->has_absolute_times ? reader->min_time : 0;
    for (size_t i = 0; i < reader->rows.count && indices[rows[i].identifier] < reader->tier.count;
         i++) {
        struct ebb_trajectory *trajectory = &trajectories[indices[rows[i].identifier]];
        points[i] = (struct ebb_trace_point){rows[i].point, ebb_to_ticks(rows[i].time - origin)};
        if (trajectory->next_point_count++ == 0) {
            trajectory->to = points[i].point;
            trajectory->next_points = &points[i];
        } else if (points[i].time == points[i - 1].time &&
                   ebb_get_squared_chord(points[i].point, points[i - 1].point) > 0) {
            return ebb_bad_input(error,
                                 "%s: lines %u and %u give host '%s' two positions at one time",
                                 reader->settings->trace, rows[i - 1].line, rows[i].line,
                                 reader->identifiers.items[rows[i].identifier]);
        }
    }
    return true;
}

bool ebb_read_mobility_trace(const struct ebb_platform *platform,
                             const struct ebb_mobility_settings *settings, struct ebb_tier tier,
                             struct ebb_trajectory *trajectories,
                             struct ebb_platform_options options, struct ebb_error *error) {
    struct ebb_csv *csv =
        ebb_csv_open_input(options.run, settings->trace, &settings->csv, "lat*", error);
    if (csv == NULL) {
        return false;
    }
    struct trace_reader reader = {.platform = platform,
                                  .settings = settings,
                                  .diagnostics = options.diagnostics,
                                  .tier = tier,
                                  .min_time = INFINITY};
    const bool ok =
        read_trace_rows(&reader, csv, error) && build_trajectories(&reader, trajectories, error);
    ebb_csv_close(csv);
    free(reader.rows.items);
    return ok;
}
