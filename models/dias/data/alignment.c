#include "data/alignment.h"

#include <ebbsim/map.h>

#include <gsl/gsl_interp.h>
#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <string.h>

/* A regular grid may have up to this many points per distinct sample time. */
constexpr double MAX_GRID_SPARSITY = 100;

struct grid {
    double *times; /* distinct sample times, ascending */
    size_t count;
    double step; /* of a regular grid, which may have empty points; 0 if irregular */
    size_t length;
};

static double find_regular_step(const double *times, size_t count) {
    double step = INFINITY;
    for (size_t i = 1; i < count; i++) {
        step = fmin(step, times[i] - times[i - 1]);
    }
    size_t single_steps = 0;
    for (size_t i = 1; i < count; i++) {
        if (fabs(remainder(times[i] - times[0], step)) > step / 1000) {
            return 0;
        }
        single_steps += times[i] - times[i - 1] < 1.5 * step;
    }
    /* At least half of the intervals must equal `step`, so that one outlier cannot refine the
     * grid. */
    const bool is_majority_step = 2 * single_steps + 1 >= count;
    return is_majority_step &&
                   (times[count - 1] - times[0]) / step < MAX_GRID_SPARSITY * (double)count
               ? step
               : 0;
}

static size_t get_grid_index(const struct grid *grid, double time) {
    if (grid->step > 0) {
        return (size_t)llround((time - grid->times[0]) / grid->step);
    }
    return gsl_interp_bsearch(grid->times, time, 0, grid->count);
}

static struct grid make_time_grid(const struct sample_set *set,
                                  const struct data_settings *settings, bool includes_missing,
                                  struct ebb_arena *scratch) {
    struct ebb_map seen = {.arena = scratch};
    EBB_VECTOR(double) times = {};
    EBB_RESERVE(scratch, times, 1);
    for (size_t i = 0; i < set->samples.count; i++) {
        const double time = set->samples.items[i].time;
        if (!includes_missing && isnan(set->samples.items[i].value)) {
            continue;
        }
        size_t *index = ebb_map_at(&seen, &time, sizeof time);
        if (*index == EBB_ABSENT) {
            *index = times.count;
            EBB_PUSH(scratch, times, time);
        }
    }
    gsl_sort(times.items, 1, times.count);
    struct grid grid = {.times = times.items, .count = times.count};
    /* DDDTT codes are not contiguous across days, so several ecbt days form no regular grid. */
    if (settings->layout == LAYOUT_LONG || settings->day != NULL) {
        grid.step = find_regular_step(grid.times, grid.count);
    }
    grid.length = get_grid_index(&grid, grid.times[grid.count - 1]) + 1;
    return grid;
}

/* The time of a missing value is a grid point only if the grid is regular with it. */
static struct grid make_grid(const struct sample_set *set, const struct data_settings *settings,
                             struct ebb_arena *scratch) {
    if (settings->layout == LAYOUT_WIDE) {
        return (struct grid){
            .times = EBB_NEW(scratch, double, 1), .step = 1, .length = set->column_count};
    }
    const struct grid grid = make_time_grid(set, settings, true, scratch);
    return grid.step > 0 ? grid : make_time_grid(set, settings, false, scratch);
}

/* Forward-fills missing values. Leading ones get the first reading. */
static void fill_gaps(double *series, size_t length) {
    size_t first = 0;
    while (isnan(series[first])) {
        first++;
    }
    for (size_t i = 0; i < length; i++) {
        if (isnan(series[i])) {
            series[i] = series[i < first ? first : i - 1];
        }
    }
}

bool ebb_samples_align(struct sample_set *set, const struct data_settings *settings,
                       struct ebb_arena *scratch, struct ebb_arena *arena,
                       struct readings *readings, struct ebb_error *error) {
    const struct grid grid = make_grid(set, settings, scratch);
    const size_t cell_count = grid.length * set->supplier_count;
    if (cell_count > MAX_READINGS) {
        return ebb_bad_input(
            error, "%u suppliers at %zu different times exceed the maximum of %u readings",
            set->supplier_count, grid.length, MAX_READINGS);
    }
    double *values = EBB_NEW(scratch, double, cell_count);
    for (size_t i = 0; i < cell_count; i++) {
        values[i] = NAN;
    }
    for (size_t i = 0; i < set->samples.count; i++) {
        const struct sample sample = set->samples.items[i];
        if (isnan(sample.value)) {
            continue;
        }
        double *cell = &values[sample.supplier * grid.length + get_grid_index(&grid, sample.time)];
        if (!isnan(*cell) && *cell != sample.value) {
            return ebb_bad_input(error,
                                 "%s:%u: reading %g differs from %g, which an earlier row gives "
                                 "for the same supplier and time; check `id` and `time`, and set "
                                 "`time_zone` if the clocks change",
                                 settings->file.items[sample.file_index], sample.line, sample.value,
                                 *cell);
        }
        *cell = sample.value;
    }
    const int64_t max_length = settings->readings;
    const size_t length =
        max_length == EBB_UNSET ? grid.length : EBB_MIN(grid.length, (size_t)max_length);
    *readings = (struct readings){set->supplier_count, (uint32_t)length,
                                  EBB_NEW(arena, double, length * set->supplier_count)};
    for (size_t supplier = 0; supplier < set->supplier_count; supplier++) {
        double *series = values + supplier * grid.length;
        for (size_t i = 0; i < length; i++) {
            set->filled_count += isnan(series[i]) != 0;
        }
        fill_gaps(series, grid.length);
        memcpy(readings->values + supplier * length, series, length * sizeof *series);
    }
    return true;
}
