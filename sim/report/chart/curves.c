/* Computes a panel's curves from its data groups: means, distributions and references. */
#include "report/chart/chart.h"

#include "base/statistics.h"

#include <ebbsim/numbers.h>

#include <gsl/gsl_statistics_double.h>
#include <stdlib.h>
#include <string.h>

constexpr size_t MAX_DATA_POINTS = 2000; /* per curve */
constexpr size_t BIN_COUNT = 30;
constexpr double BAR_GROUP_WIDTH = 0.8; /* categories are 1 apart */

struct row {
    size_t point; /* the first equivalent point of the sweep if each is a data point; otherwise 0 */
    double x, y;
    const struct ebb_data_group *group;
};

typedef EBB_VECTOR(struct row) row_vector;

struct builder {
    struct ebb_query *query;
    const struct ebb_chart *chart;
    bool has_means;
    size_t *row_points; /* for each point of the sweep, the `point` of its rows */
    size_t *run_counts; /* likewise; 0 for per-run tables, whose rows need not be in every run */
    double bin_start, bin_width; /* of x; the width is 0 without bins */
};

/* Rows are equal if they belong to the same data point. */
static int compare_positions(const struct builder *builder, const struct row *a,
                             const struct row *b) {
    const bool ignores_x = builder->has_means && builder->chart->x_is_metric;
    const int order = ignores_x ? 0 : EBB_ORDER(fmin(a->x, INFINITY), fmin(b->x, INFINITY));
    return a->point != b->point ? EBB_ORDER(a->point, b->point) : order;
}

static int compare_rows(const void *left, const void *right, void *argument) {
    const struct builder *builder = argument;
    const struct row *a = left;
    const struct row *b = right;
    const int order = compare_positions(builder, a, b);
    const int repetition_order = EBB_ORDER(a->group->repetition, b->group->repetition);
    return order != 0 ? order : builder->has_means ? repetition_order : EBB_ORDER(a->y, b->y);
}

static double get_bin_centre(const struct builder *builder, double x) {
    if (builder->bin_width == 0 || isnan(x)) {
        return x;
    }
    const double bin = fmin(floor((x - builder->bin_start) / builder->bin_width),
                            (double)builder->query->figure->bins - 1);
    return builder->bin_start + (bin + 0.5) * builder->bin_width;
}

/* Tables that have no more rows than bins are left as they are. */
static void choose_bins(struct builder *builder) {
    struct ebb_query *query = builder->query;
    const int64_t bin_count = query->figure->bins;
    if (bin_count < 2 || builder->chart->series.count < 2 || !builder->has_means ||
        query->x_is_categorical) {
        return;
    }
    double min = NAN;
    double max = NAN;
    size_t max_row_count = 0;
    EBB_FOR_EACH (group, query->data_groups) {
        max_row_count = EBB_MAX(max_row_count, group->pairs.count);
        EBB_FOR_EACH (pair, group->pairs) {
            min = fmin(min, pair->x);
            max = fmax(max, pair->x);
        }
    }
    if (max > min && max_row_count > (size_t)bin_count) {
        builder->bin_start = min;
        builder->bin_width = (max - min) / (double)bin_count;
        ebb_add_note(query, "Rows are combined in %lld equal intervals.", (long long)bin_count);
    }
}

/* Returns the sorted rows of a series. For a distribution, the value is the x coordinate. */
static row_vector collect_rows(struct builder *builder, const struct ebb_panel *panel,
                               size_t series) {
    const struct ebb_query *query = builder->query;
    const bool x_is_column = query->x.source == EBB_FROM_TABLE && !query->x_is_categorical;
    /* With several models, series.csv has rows at the sampling times of the others. */
    const bool keeps_gaps =
        query->scenario->models.count == 1 || !x_is_column || strcmp(query->x.name, "time") != 0;
    row_vector rows = {};
    EBB_FOR_EACH (item, panel->data_groups) {
        const struct ebb_data_group *group = *item;
        const double group_x = query->x_is_categorical ? (double)group->ranks[EBB_CATEGORY]
                               : x_is_column ? NAN
                                             : ebb_get_field_value(query, query->x, group).number;
        for (size_t i = 0; group->ranks[EBB_SERIES] == series && i < group->pairs.count; i++) {
            const struct ebb_xy_pair pair = group->pairs.items[i];
            double x = x_is_column ? get_bin_centre(builder, pair.x) : group_x;
            x = ebb_kind_is_distribution(builder->chart->kind) ? pair.y : x;
            if (builder->has_means ? keeps_gaps || !isnan(pair.y) : !isnan(x + pair.y)) {
                EBB_PUSH(query->arena, rows, {builder->row_points[group->point], x, pair.y, group});
            }
        }
    }
    if (rows.count > 0) {
        qsort_r(rows.items, rows.count, sizeof *rows.items, compare_rows, builder);
    }
    return rows;
}

static struct ebb_coordinate make_interval(double mean, double half_width) {
    return (struct ebb_coordinate){mean, mean - fmax(half_width, 0), mean + fmax(half_width, 0)};
}

/* Combines the rows of each repetition, and returns the mean over the repetitions. */
static struct ebb_data_point compute_mean(const struct builder *builder, const struct row *rows,
                                          size_t count) {
    struct ebb_sample x = {};
    struct ebb_sample y = {};
    for (size_t start = 0, end = 0; start < count; start = end) {
        struct ebb_sample row_x = {};
        struct ebb_sample row_y = {};
        double max = NAN;
        for (; end < count && rows[end].group->repetition == rows[start].group->repetition; end++) {
            ebb_sample_add(&row_x, rows[end].x);
            ebb_sample_add(&row_y, rows[end].y);
            max = fmax(max, rows[end].y);
        }
        const double mean = ebb_sample_mean(&row_y);
        const double combined[] = {[EBB_COMBINE_MEAN] = mean,
                                   [EBB_COMBINE_SUM] = mean * (double)row_y.count,
                                   [EBB_COMBINE_MAX] = max};
        ebb_sample_add(&x, ebb_sample_mean(&row_x));
        ebb_sample_add(&y, combined[builder->query->figure->combine]);
    }
    const double x_error = builder->chart->x_is_metric ? ebb_sample_ci95(&x) : 0;
    const double y_error = count == 1 ? rows->group->interval : ebb_sample_ci95(&y);
    const double run_count =
        y.count < builder->run_counts[rows->group->point] ? (double)y.count : NAN;
    return (struct ebb_data_point){make_interval(ebb_sample_mean(&x), x_error),
                                   make_interval(ebb_sample_mean(&y), y_error), NAN, NAN,
                                   run_count};
}

/* Returns the five-number summary of rows that are sorted by y. */
static struct ebb_data_point compute_box(const struct row *rows, size_t count) {
    double quartiles[5];
    for (size_t i = 0; i < EBB_COUNT(quartiles); i++) {
        quartiles[i] = gsl_stats_quantile_from_sorted_data(&rows->y, sizeof *rows / sizeof rows->y,
                                                           count, (double)i / 4);
    }
    const struct ebb_coordinate y = {quartiles[2], quartiles[0], quartiles[4]};
    return (struct ebb_data_point){make_interval(rows->x, 0), y, quartiles[1], quartiles[3], NAN};
}

/* Keeps the minimum and maximum of each bucket of consecutive points, which preserves peaks. */
static void decimate_line(struct ebb_curve *curve) {
    struct ebb_data_point *points = curve->points.items;
    const size_t bucket_size = 2 * curve->points.count / MAX_DATA_POINTS + 1;
    size_t kept_count = 0;
    for (size_t start = 0; start < curve->points.count; start += bucket_size) {
        size_t min = start;
        size_t max = start;
        for (size_t i = start; i < EBB_MIN(start + bucket_size, curve->points.count); i++) {
            min = points[i].y.value < points[min].y.value || isnan(points[min].y.value) ? i : min;
            max = points[i].y.value > points[max].y.value || isnan(points[max].y.value) ? i : max;
        }
        points[kept_count++] = points[EBB_MIN(min, max)];
        if (min != max) {
            points[kept_count++] = points[EBB_MAX(min, max)];
        }
    }
    curve->points.count = kept_count;
}

/* Keeps MAX_DATA_POINTS evenly spaced points, including the first and the last. */
static void subsample_points(struct ebb_curve *curve) {
    const size_t last = curve->points.count - 1;
    curve->points.count = MAX_DATA_POINTS;
    for (size_t i = 0; i < MAX_DATA_POINTS; i++) {
        curve->points.items[i] = curve->points.items[i * last / (MAX_DATA_POINTS - 1)];
    }
}

/* Replaces the values of each curve by the outline of their histogram, with common bins. */
static void convert_to_histograms(const struct ebb_query *query, struct ebb_panel *panel) {
    const bool is_log = query->figure->log == EBB_LOG_X || query->figure->log == EBB_LOG_XY;
    double low = INFINITY;
    double high = -INFINITY;
    bool are_integers = !is_log;
    EBB_FOR_EACH (curve, panel->curves) {
        EBB_FOR_EACH (point, curve->points) {
            double *value = &point->x.value;
            are_integers &= *value == floor(*value);
            *value = !is_log ? *value : *value > 0 ? log10(*value) : NAN;
            low = fmin(low, *value);
            high = fmax(high, *value);
        }
    }
    /* Integers get an integer bin width, so that each bin covers equally many of them. */
    const double span = high > low ? high - low : 0;
    const double width = are_integers ? floor(span / BIN_COUNT) + 1
                         : span > 0   ? span / BIN_COUNT * (1 + 1e-9)
                                      : 1;
    const size_t bin_count = (size_t)fmin(span / width, BIN_COUNT) + 1;
    low -= are_integers || span == 0 ? 0.5 : 0;
    EBB_FOR_EACH (curve, panel->curves) {
        double fractions[BIN_COUNT + 3] = {}; /* with an empty bin at each end */
        for (size_t j = 0; j < curve->points.count; j++) {
            const double bin = (curve->points.items[j].x.value - low) / width;
            fractions[1 + (size_t)fmin(bin, (double)bin_count - 1)] +=
                isnan(bin) ? 0 : 1 / (double)curve->points.count;
        }
        curve->points.count = 0;
        for (size_t j = 0; j <= bin_count; j++) {
            const double edge = is_log ? pow(10, low + (double)j * width) : low + (double)j * width;
            EBB_PUSH(query->arena, curve->points, ebb_make_data_point(edge, fractions[j]));
            EBB_PUSH(query->arena, curve->points, ebb_make_data_point(edge, fractions[j + 1]));
        }
    }
}

static void add_series(struct builder *builder, struct ebb_panel *panel, size_t series) {
    struct ebb_arena *arena = builder->query->arena;
    const enum ebb_figure_kind kind = builder->chart->kind;
    const row_vector rows = collect_rows(builder, panel, series);
    /* A data point without x belongs to a strategy that lacks the swept key. */
    struct ebb_curve curves[] = {{.series = series}, {.series = series, .is_constant = true}};
    if (kind == EBB_CDF && rows.count > 0) {
        EBB_PUSH(arena, curves->points, ebb_make_data_point(rows.items->x, 0));
    }
    for (size_t start = 0, end = 1; start < rows.count; start = end++) {
        const struct row *row = &rows.items[start];
        while ((builder->has_means || kind == EBB_BOX) && end < rows.count &&
               compare_positions(builder, row, &rows.items[end]) == 0) {
            end++;
        }
        const double y = kind == EBB_CDF ? (double)end / (double)rows.count : row->y;
        const struct ebb_data_point point = builder->has_means
                                                ? compute_mean(builder, row, end - start)
                                            : kind == EBB_BOX ? compute_box(row, end - start)
                                                              : ebb_make_data_point(row->x, y);
        EBB_PUSH(arena, curves[isnan(point.x.value) != 0].points, point);
    }
    if (curves->points.count > MAX_DATA_POINTS && (kind == EBB_LINES || kind == EBB_STEPS)) {
        decimate_line(curves);
    } else if (curves->points.count > MAX_DATA_POINTS && kind != EBB_HISTOGRAM) {
        ebb_add_note(builder->query, "Shows at most %zu values per series.", MAX_DATA_POINTS);
        subsample_points(curves);
    }
    EBB_PUSH(arena, panel->curves, curves[0]);
    EBB_PUSH(arena, panel->curves, curves[1]);
}

static bool has_matching_group(const struct ebb_query *query, const struct ebb_panel *panel,
                               const ebb_conditions *conditions) {
    EBB_FOR_EACH (group, panel->data_groups) {
        bool is_match = true;
        EBB_FOR_EACH (condition, *conditions) {
            is_match &= ebb_condition_holds(condition,
                                            ebb_get_field_value(query, condition->field, *group));
        }
        if (is_match) {
            return true;
        }
    }
    return false;
}

static double parse_reference_x(const struct ebb_query *query, const struct ebb_panel *panel,
                                const char *text) {
    for (size_t i = 0; query->x_is_categorical && i < panel->data_groups.count; i++) {
        const struct ebb_sweep_value value =
            ebb_get_field_value(query, query->x, panel->data_groups.items[i]);
        if (ebb_sweep_value_matches(&value, text) || strcmp(value.cell, text) == 0) {
            return (double)panel->data_groups.items[i]->ranks[EBB_CATEGORY];
        }
    }
    return query->x_is_categorical ? NAN : ebb_parse_base_units(text);
}

static void add_reference(const struct ebb_query *query, struct ebb_chart *chart,
                          struct ebb_panel *panel, const struct ebb_reference_curve *reference) {
    struct ebb_curve curve = {.is_constant = reference->x.count == 0};
    while (curve.series < chart->series.count &&
           (chart->series.items[curve.series].first_group != NULL ||
            strcmp(chart->series.items[curve.series].name, reference->label) != 0)) {
        curve.series++;
    }
    for (size_t i = 0; i < EBB_MIN(EBB_MAX(reference->x.count, 1), reference->y.count); i++) {
        const double x =
            curve.is_constant ? NAN : parse_reference_x(query, panel, reference->x.items[i]);
        if (curve.is_constant || !isnan(x)) {
            EBB_PUSH(query->arena, curve.points, ebb_make_data_point(x, reference->y.items[i]));
        }
    }
    if (curve.points.count > 0 && curve.series == chart->series.count) {
        EBB_PUSH(query->arena, chart->series, {.name = reference->label});
    }
    EBB_PUSH(query->arena, panel->curves, curve);
}

/* Positions the bars or boxes of each category side by side, or stacks them. The first pass counts
 * them. */
static void position_bars(struct ebb_arena *arena, const struct ebb_chart *chart,
                          struct ebb_panel *panel) {
    struct {
        double bar_count, next_index, height;
    } *categories = ebb_allocate(arena, chart->categories.count, sizeof *categories);
    const bool is_stacked = chart->kind == EBB_STACKED;
    double max_bar_count = 1.25;
    for (size_t i = 0; i < 2 * panel->curves.count; i++) {
        const struct ebb_curve *curve = &panel->curves.items[i % panel->curves.count];
        for (size_t j = 0; !curve->is_constant && j < curve->points.count; j++) {
            struct ebb_data_point *point = &curve->points.items[j];
            auto category = &categories[(size_t)point->x.value];
            if (i < panel->curves.count) {
                category->bar_count += !is_stacked;
                max_bar_count = fmax(max_bar_count, category->bar_count);
                continue;
            }
            const double width = BAR_GROUP_WIDTH / max_bar_count;
            const double index =
                is_stacked ? 0 : category->next_index++ - (category->bar_count - 1) / 2;
            point->x = make_interval(point->x.value + index * width, 0.45 * width);
            if (is_stacked && chart->series.items[curve->series].first_group != NULL) {
                /* The intervals of the parts are not additive, so they are omitted. */
                point->base = category->height;
                point->top = category->height += isnan(point->y.value) ? 0 : point->y.value;
                point->y = make_interval(point->top, 0);
            } else if (chart->kind == EBB_BARS) {
                point->base = 0;
                point->top = point->y.value;
            }
        }
    }
}

static struct builder create_builder(struct ebb_query *query, const struct ebb_chart *chart) {
    const struct ebb_scenario *scenario = query->scenario;
    const bool has_means = chart->kind != EBB_SCATTER && chart->kind != EBB_BOX &&
                           !ebb_kind_is_distribution(chart->kind);
    const struct builder builder = {
        query, chart, has_means, EBB_NEW(query->arena, size_t, scenario->points.count),
        .run_counts = EBB_NEW(query->arena, size_t, scenario->points.count)};
    EBB_FOR_EACH (run, query->results->runs) {
        builder.run_counts[run->point] += strcmp(query->table, "summary") == 0;
    }
    /* Points are equivalent if they differ only in keys under `over`. */
    struct ebb_map first_points = {.arena = query->arena};
    const bool is_per_point = has_means && (chart->x_is_metric || chart->is_per_point);
    for (size_t point = 0; is_per_point && point < scenario->points.count; point++) {
        uint64_t hash = 0;
        for (size_t i = 0; i < scenario->axes.count; i++) {
            hash = ebb_hash_string(query->combined[i] ? "" : scenario->points.items[point][i].text,
                                   hash);
        }
        size_t *first = ebb_map_at(&first_points, &hash, sizeof hash);
        builder.row_points[point] = *first = EBB_MIN(*first, point);
    }
    return builder;
}

void ebb_build_curves(struct ebb_query *query, struct ebb_chart *chart) {
    struct builder builder = create_builder(query, chart);
    choose_bins(&builder);
    const size_t series_count = chart->series.count;
    EBB_FOR_EACH (panel, chart->panels) {
        for (size_t series = 0; series < series_count; series++) {
            add_series(&builder, panel, series);
        }
        EBB_RETAIN_IF(curve, panel->curves, curve->points.count > 0);
        if (chart->kind == EBB_HISTOGRAM) {
            convert_to_histograms(query, panel);
        }
        for (size_t j = 0; chart->kind != EBB_HEATMAP && j < query->figure->references.count; j++) {
            if (has_matching_group(query, panel, &query->reference_where[j])) {
                add_reference(query, chart, panel, &query->figure->references.items[j]);
            }
        }
        EBB_RETAIN_IF(curve, panel->curves, curve->points.count > 0);
        if (ebb_has_bars(chart)) {
            position_bars(query->arena, chart, panel);
        }
    }
}
