#include "report/summary/summary.h"

#include "report/figure/naming.h"

#include <string.h>

constexpr int EXACT_DIGITS = 4; /* significant digits of a mean without an interval */
constexpr int MAX_DIGITS = 6;
constexpr int MAX_DECIMALS = 15;

struct ebb_sweep_value ebb_read_cell(const struct ebb_csv *csv, size_t column) {
    return column != EBB_ABSENT ? ebb_read_result_cell(csv, column)
                                : (struct ebb_sweep_value){"", "", NAN};
}

struct ebb_map ebb_index_points(struct ebb_arena *arena, const struct ebb_scenario *scenario) {
    struct ebb_map points = {.arena = arena};
    for (size_t point = 0; point < scenario->points.count; point++) {
        uint64_t hash = 0;
        for (size_t axis = 0; axis < scenario->axes.count; axis++) {
            hash = ebb_hash_string(scenario->points.items[point][axis].cell, hash);
        }
        *ebb_map_at(&points, &hash, sizeof hash) = point;
    }
    return points;
}

size_t ebb_find_row_point(const struct ebb_map *points, const struct ebb_scenario *scenario,
                          const struct ebb_csv *csv) {
    uint64_t hash = 0;
    for (size_t axis = 0; axis < scenario->axes.count; axis++) {
        const size_t column = ebb_find_result_column(csv, scenario->axes.items[axis].key);
        hash = ebb_hash_string(ebb_read_cell(csv, column).cell, hash);
    }
    return ebb_map_get(points, &hash, sizeof hash);
}

bool ebb_load_summary(const struct ebb_result_set *results, const char *name,
                      struct ebb_summary *summary, struct ebb_error *error) {
    struct ebb_arena *arena = results->arena;
    const char *path = ebb_join_path(arena, results->directory, name);
    *summary = (struct ebb_summary){};
    struct ebb_csv *csv = ebb_path_exists(path) ? ebb_csv_open_result(path, error) : NULL;
    if (csv == NULL) {
        return !ebb_path_exists(path);
    }
    struct {
        size_t mean, interval, run_count;
    } *columns = ebb_allocate(arena, ebb_csv_width(csv), sizeof *columns);
    for (size_t i = 0; i < ebb_csv_width(csv); i++) {
        const char *metric = ebb_format(arena, "%s", ebb_csv_name(csv, i));
        const size_t interval = ebb_find_result_column(csv, ebb_format(arena, "%s.ci95", metric));
        if (interval != EBB_ABSENT) {
            columns[summary->metrics.count] = (typeof(*columns)){
                i, interval, ebb_find_result_column(csv, ebb_format(arena, "%s.n", metric))};
            EBB_PUSH(arena, summary->metrics, metric);
        }
    }
    const struct ebb_map points = ebb_index_points(arena, &results->scenario);
    const size_t count_column = ebb_find_result_column(csv, "n");
    const size_t failed_column = ebb_find_result_column(csv, "failed");
    while (ebb_csv_next(csv, error)) {
        const struct ebb_point_means row = {
            ebb_find_row_point(&points, &results->scenario, csv),
            ebb_read_cell(csv, count_column).number, ebb_read_cell(csv, failed_column).number,
            EBB_NEW(arena, struct ebb_estimate, summary->metrics.count)};
        for (size_t i = 0; i < summary->metrics.count; i++) {
            const double run_count = ebb_read_cell(csv, columns[i].run_count).number;
            row.estimates[i] = (struct ebb_estimate){ebb_read_cell(csv, columns[i].mean).number,
                                                     ebb_read_cell(csv, columns[i].interval).number,
                                                     run_count < row.run_count ? run_count : NAN};
        }
        if (row.point != EBB_ABSENT) {
            EBB_PUSH(arena, summary->rows, row);
        }
    }
    ebb_csv_close(csv);
    return error->status == EBB_OK;
}

/* Returns the number of decimals at which `value` has `digits` significant digits. */
static int count_decimals(double value, int digits) {
    return value == 0 ? MAX_DECIMALS : digits - 1 - (int)floor(log10(fabs(value)) + 1e-12);
}

struct ebb_rounded_estimate ebb_round_estimate(struct ebb_arena *arena,
                                               struct ebb_estimate estimate, double factor) {
    const double mean = estimate.mean * factor;
    const double interval = estimate.interval * factor;
    /* The interval has two digits if the first is 1 or 2, and otherwise one. */
    int decimals = interval > 0
                       ? EBB_MIN(count_decimals(interval / 3, 1), count_decimals(mean, MAX_DIGITS))
                       : 0;
    const bool has_interval = interval * pow(10, decimals) >= 0.5;
    decimals = has_interval ? decimals : count_decimals(mean, EXACT_DIGITS);
    decimals = EBB_MAX(0, EBB_MIN(decimals, MAX_DECIMALS));
    /* Adding 0.0 converts a negative zero. */
    const double rounded_mean = round(mean * pow(10, decimals)) / pow(10, decimals) + 0.0;
    while (!has_interval && decimals > 0 &&
           fmod(round(rounded_mean * pow(10, decimals)), 10) == 0) {
        decimals--;
    }
    return (struct ebb_rounded_estimate){
        ebb_format(arena, "%.*f", decimals, rounded_mean),
        has_interval ? ebb_format(arena, "%.*f", decimals, interval) : NULL};
}
