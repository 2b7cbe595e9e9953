/* Chooses the range, unit and tick spacing of each axis. */
#include "report/chart/chart.h"

#include <string.h>

constexpr double PADDING = 0.05;           /* around the values, relative to their range */
constexpr size_t MAX_ERROR_BARS = 60;      /* per panel */
constexpr size_t MAX_RUN_COUNT_LABELS = 8; /* per panel */

/* One axis, and the values along it in all panels that share it. */
struct fitter {
    struct ebb_query *query;
    struct ebb_plot_axis *axis;
    bool is_y;
    double cell_count;         /* its length in character cells */
    struct ebb_interval range; /* that the figure requests, or NAN */
    EBB_VECTOR(double) values;
    double min, max, min_positive;
    double low, high, low_positive; /* including the intervals */
};

static void add_value(struct fitter *fitter, struct ebb_coordinate at) {
    if (isfinite(at.value)) {
        EBB_PUSH(fitter->query->arena, fitter->values, at.value);
        fitter->min = fmin(fitter->min, at.value);
        fitter->max = fmax(fitter->max, at.value);
        fitter->min_positive = fmin(fitter->min_positive, at.value > 0 ? at.value : NAN);
        fitter->low = fmin(fitter->low, at.low);
        fitter->high = fmax(fitter->high, at.high);
        fitter->low_positive = fmin(fitter->low_positive, at.low > 0 ? at.low : NAN);
    }
}

/* Measures the panels of `axis_group`, or all if it is NULL. */
static void measure_values(struct fitter *fitter, const struct ebb_chart *chart,
                           const char *axis_group) {
    fitter->min = fitter->max = fitter->min_positive = NAN;
    fitter->low = fitter->high = fitter->low_positive = NAN;
    EBB_FOR_EACH (panel, chart->panels) {
        const bool is_member = axis_group == NULL || strcmp(panel->axis_group, axis_group) == 0;
        for (size_t i = 0; is_member && i < panel->curves.count; i++) {
            EBB_FOR_EACH (point, panel->curves.items[i].points) {
                add_value(fitter, fitter->is_y ? point->y : point->x);
            }
        }
    }
    add_value(fitter, (struct ebb_coordinate){.value = fitter->values.count == 0 ? 0 : NAN});
    if (chart->kind == EBB_BOX) {
        fitter->min_positive = fmin(fitter->min_positive, fitter->low_positive);
        return;
    }
    /* An interval from few runs can be much wider than the values, or extend below 0 or beyond a
     * fraction of 1. The frame then clips it. */
    const double span = fmax(fitter->max - fitter->min, fabs(fitter->max));
    const double excess = chart->kind == EBB_HEATMAP ? 0 : span / 2;
    const double limit = fitter->min >= 0 && fitter->max <= 1 ? 1 : INFINITY;
    fitter->high = fmin(fmin(fitter->high, fitter->max + excess), limit);
    fitter->low = fmax(fmax(fitter->low, fitter->min - excess), fitter->min >= 0 ? 0 : -INFINITY);
}

/* Unless the figure decides, an axis is logarithmic if its values span `min_ratio` and a third of
 * them lie in the lowest eighth of the range. */
static bool should_use_log(const struct fitter *fitter, double min_ratio) {
    const enum ebb_log_axes log = fitter->query->figure->log;
    const bool is_requested = log == EBB_LOG_XY || log == (fitter->is_y ? EBB_LOG_Y : EBB_LOG_X);
    if (is_requested && fitter->min <= 0 && fitter->max > 0) {
        ebb_add_note(fitter->query, "Values of zero or less do not show on a logarithmic axis.");
    }
    size_t small_count = 0;
    EBB_FOR_EACH (value, fitter->values) {
        small_count += *value <= fitter->max / 8;
    }
    return (is_requested && fitter->max > 0) ||
           (log == EBB_LOG_AUTO && fitter->min > 0 && fitter->max >= min_ratio * fitter->min &&
            3 * small_count >= fitter->values.count && fitter->values.count > 2);
}

/* On a logarithmic axis each tick has its own unit prefix. */
static void add_tick(struct ebb_arena *arena, struct ebb_plot_axis *axis, double value) {
    const struct ebb_display_unit unit = ebb_choose_display_unit(arena, value, axis->unit);
    const char *label = axis->is_log ? ebb_format(arena, "%.4g%s", value * unit.factor, unit.suffix)
                                     : ebb_format(arena, "%g", value * axis->factor);
    EBB_PUSH(arena, axis->ticks, {value, label});
}

/* Whether there is a gap between any two tick labels. */
static bool are_ticks_separated(const struct fitter *fitter, const struct ebb_plot_axis *axis) {
    bool result = true;
    EBB_FOR_EACH (a, axis->ticks) {
        for (const struct ebb_tick *b = axis->ticks.items; b < a; b++) {
            const double fraction = axis->is_log
                                        ? log(a->value / b->value) / log(axis->high / axis->low)
                                        : (a->value - b->value) / (axis->high - axis->low);
            const double width = (double)(strlen(a->label) + strlen(b->label)) / 2 + 1.2;
            result &= fabs(fraction) * fitter->cell_count >= (fitter->is_y ? 1.45 : width);
        }
    }
    return result;
}

static void fit_log_axis(const struct fitter *fitter, bool has_baseline) {
    struct ebb_arena *arena = fitter->query->arena;
    struct ebb_plot_axis *axis = fitter->axis;
    const double low =
        fmax(fmin(fitter->low_positive, fitter->min_positive), fitter->min_positive / 3);
    const double padding = pow(fmax(fitter->high / low, 4), PADDING);
    axis->is_log = true;
    axis->low = fitter->range.low > 0 ? fitter->range.low : low / fmax(padding, has_baseline * 2);
    axis->high = fitter->range.high > axis->low ? fitter->range.high
                                                : fmax(fitter->high, axis->low) * padding;
    /* Bandwidth is displayed in bits, so its decades are not those of the base unit. */
    const double factor = ebb_choose_display_unit(arena, 1, axis->unit).factor;
    const int first = (int)floor(log10(axis->low * factor));
    const int last = (int)fmin(log10(axis->high * factor) + 1, 308);
    /* After these sets of mantissas, it tries every second power of ten, and so on. */
    static const char *const mantissas[] = {"123456789", "125", "13", "1"};
    for (int attempt = 0; attempt == 0 || !are_ticks_separated(fitter, axis); attempt++) {
        axis->ticks.count = 0;
        for (int exponent = first; exponent <= last; exponent++) {
            for (const char *digit = mantissas[EBB_MIN(attempt, 3)]; *digit != '\0'; digit++) {
                const double value = (*digit - '0') * pow(10, exponent) / factor;
                if (exponent % EBB_MAX(attempt - 2, 1) == 0 && value >= axis->low &&
                    value <= axis->high) {
                    add_tick(arena, axis, value);
                }
            }
        }
    }
}

static void append_unit(struct ebb_arena *arena, struct ebb_plot_axis *axis, const char *unit) {
    if (unit != NULL && axis->label[0] != '\0') {
        axis->label = ebb_format(arena, "%s (%s)", axis->label, unit);
    }
}

/* Chooses the smallest step of 1, 2 or 5 times a power of ten whose labels fit. */
static void choose_linear_ticks(const struct fitter *fitter) {
    struct ebb_arena *arena = fitter->query->arena;
    struct ebb_plot_axis *axis = fitter->axis;
    bool are_integers = axis->factor == 1 && fitter->max > 1;
    EBB_FOR_EACH (value, fitter->values) {
        are_integers &= *value == floor(*value);
    }
    const double high = axis->high * axis->factor;
    const double min_step =
        fmax((high - axis->low * axis->factor) / 7.5, are_integers ? 1 : 1e-300);
    for (int i = 0; i < 30 && (axis->step < min_step || !are_ticks_separated(fitter, axis)); i++) {
        const int exponent = (int)floor(log10(min_step)) + i / 3;
        axis->step = (const double[]){1, 2, 5}[i % 3] * pow(10, exponent);
        axis->decimals = EBB_MAX(-exponent, 0);
        axis->ticks.count = 0;
        const double first = ceil(axis->low * axis->factor / axis->step - 1e-9);
        for (int j = 0; j < 16 && (first + j - 1e-9) * axis->step <= high; j++) {
            const double value = (first + j) * axis->step;
            const char *label = ebb_format(arena, "%.*f", axis->decimals, value);
            EBB_PUSH(arena, axis->ticks, {value / axis->factor, label});
        }
    }
}

static void fit_linear_axis(const struct fitter *fitter, double padding, bool includes_zero) {
    struct ebb_plot_axis *axis = fitter->axis;
    double low = includes_zero ? fmin(fitter->low, 0) : fitter->low;
    double high = includes_zero ? fmax(fitter->high, 0) : fitter->high;
    if (high - low <= 1e-9 * fabs(high)) {
        low -= fabs(high) / 10;
        high += high != 0 ? fabs(high) / 10 : 1;
    }
    const bool has_range = fitter->range.high > fitter->range.low;
    const double margin = padding * (high - low);
    axis->low = has_range ? fitter->range.low : includes_zero && low == 0 ? 0 : low - margin;
    axis->high = has_range ? fitter->range.high : high + margin;
    const double size = fmax(fabs(axis->low), fabs(axis->high));
    struct ebb_display_unit unit =
        ebb_choose_display_unit(fitter->query->arena, size / 1.5, axis->unit);
    if (axis->unit != NULL && strcmp(axis->unit, "s") == 0 && size >= 2 * 3600) {
        unit = (struct ebb_display_unit){1.0 / 3600, "h", " h"};
    }
    axis->factor = unit.factor;
    append_unit(fitter->query->arena, axis, unit.unit);
    choose_linear_ticks(fitter);
}

static void fit_categorical_axis(struct ebb_arena *arena, const struct ebb_chart *chart,
                                 struct ebb_plot_axis *axis) {
    axis->low = chart->kind == EBB_HEATMAP ? -0.5 : -0.6;
    axis->high = (double)chart->categories.count - 1 - axis->low;
    append_unit(arena, axis, axis->unit);
    for (size_t i = 0; i < chart->categories.count; i++) {
        EBB_PUSH(arena, axis->ticks, {(double)i, chart->categories.items[i]});
    }
}

static void fit_x_axis(struct ebb_query *query, const struct ebb_chart *chart,
                       struct ebb_panel *panel) {
    struct fitter fitter = {query, &panel->x, false, chart->panel_columns,
                            .range = query->figure->x_range};
    measure_values(&fitter, chart,
                   ebb_kind_is_distribution(chart->kind) ? panel->axis_group : NULL);
    const bool is_swept = query->x.source == EBB_FROM_AXIS;
    const bool is_dense = chart->has_bands && chart->kind != EBB_SCATTER &&
                          fitter.values.count > 30 * chart->panels.count * chart->series.count;
    if (should_use_log(&fitter, is_swept || chart->x_is_metric ? 16 : INFINITY)) {
        fit_log_axis(&fitter, false);
    } else {
        fit_linear_axis(&fitter, is_dense ? PADDING / 10 : PADDING,
                        is_dense && fitter.min < fitter.max / 20);
    }
    if (!is_swept || !isnan(fitter.range.low)) {
        return;
    }
    /* The ticks move to the swept values, if there are few and their labels fit. */
    const struct ebb_value_set set = ebb_list_selected_values(query, query->x.index);
    struct ebb_plot_axis swept = panel->x;
    swept.ticks = (typeof(swept.ticks)){};
    swept.step = 0;
    for (size_t i = 0; set.values.count < 10 && i < set.values.count; i++) {
        add_tick(query->arena, &swept, set.values.items[i].number);
    }
    panel->x = swept.ticks.count > 0 && are_ticks_separated(&fitter, &swept) ? swept : panel->x;
}

static void fit_y_axis(struct ebb_query *query, const struct ebb_chart *chart,
                       struct ebb_panel *panel) {
    struct fitter fitter = {query, &panel->y, true, chart->panel_lines,
                            .range = query->figure->y_range};
    measure_values(&fitter, chart, panel->axis_group);
    const bool has_baseline = chart->kind == EBB_BARS || chart->kind == EBB_STACKED;
    const bool allows_log = chart->kind != EBB_STACKED && isnan(fitter.range.low) &&
                            (ebb_has_bars(chart) || ebb_figure_is_summary(query->figure));
    const bool is_near_zero =
        fitter.low >= 0 && (fitter.low < fitter.high / 2 || fitter.low == fitter.high);
    if (should_use_log(&fitter, allows_log ? 100 : INFINITY)) {
        fit_log_axis(&fitter, has_baseline);
    } else if (chart->kind == EBB_HEATMAP) {
        fit_linear_axis(&fitter, 0, false);
    } else {
        fit_linear_axis(&fitter, PADDING, has_baseline || is_near_zero);
    }
}

static void remove_crowded_intervals(struct ebb_query *query, struct ebb_panel *panel) {
    size_t count = 0;
    EBB_FOR_EACH (curve, panel->curves) {
        count += curve->points.count;
    }
    EBB_FOR_EACH (curve, panel->curves) {
        EBB_FOR_EACH (point, curve->points) {
            if (count > MAX_ERROR_BARS &&
                (point->x.low < point->x.high || point->y.low < point->y.high)) {
                ebb_add_note(query, "Intervals are omitted.");
                point->x.low = point->x.high = point->x.value;
                point->y.low = point->y.high = point->y.value;
            }
        }
    }
}

/* A logarithmic axis cannot show the lower half of an interval that includes zero. */
static void clip_coordinate(struct ebb_query *query, bool is_log, struct ebb_coordinate *at) {
    if (is_log && at->value <= 0) {
        at->value = NAN;
    } else if (is_log && at->low <= 0) {
        ebb_add_note(query, "Intervals that reach zero show only their upper half.");
        at->low = at->value;
    }
}

/* Clips to logarithmic axes, and labels the means of incomplete samples. */
static void finalize_points(struct ebb_query *query, const struct ebb_chart *chart,
                            struct ebb_panel *panel) {
    EBB_FOR_EACH (curve, panel->curves) {
        EBB_FOR_EACH (point, curve->points) {
            clip_coordinate(query, panel->x.is_log, &point->x);
            clip_coordinate(query, panel->y.is_log && chart->kind != EBB_HEATMAP, &point->y);
            point->base = panel->y.is_log && point->base <= 0 ? panel->y.low : point->base;
            if (point->run_count > 0 && isfinite(point->x.value + point->y.value)) {
                const char *label = ebb_format(query->arena, "n=%.0f", point->run_count);
                EBB_PUSH(query->arena, panel->annotations, {point->x.value, point->y.value, label});
            }
        }
    }
    if (panel->annotations.count > (chart->kind == EBB_HEATMAP ? 0 : MAX_RUN_COUNT_LABELS)) {
        ebb_add_note(query, "Some means rest on fewer runs; the data file has their number.");
        panel->annotations.count = 0;
    }
}

void ebb_fit_axes(struct ebb_query *query, struct ebb_chart *chart) {
    for (size_t i = 0; chart->kind == EBB_POINTS && i < chart->panels.count; i++) {
        remove_crowded_intervals(query, &chart->panels.items[i]);
    }
    EBB_FOR_EACH (panel, chart->panels) {
        panel->x.factor = panel->y.factor = 1;
        if (query->x_is_categorical) {
            fit_categorical_axis(query->arena, chart, &panel->x);
        } else {
            fit_x_axis(query, chart, panel);
        }
        fit_y_axis(query, chart, panel);
    }
    EBB_FOR_EACH (panel, chart->panels) {
        finalize_points(query, chart, panel);
    }
}
