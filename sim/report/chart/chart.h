/* A figure's values, labels and layout, independent of gnuplot's syntax. */
#ifndef EBB_REPORT_CHART_CHART_H
#define EBB_REPORT_CHART_CHART_H

#include "report/data/query.h"

/* `low` and `high` are the 95% interval, the edges of a bar or box, or the whiskers of a box. */
struct ebb_coordinate {
    double value, low, high;
};

/* In base units. An undefined member is NAN; an undefined `y` interrupts a line. */
struct ebb_data_point {
    struct ebb_coordinate x, y; /* a categorical x is the category's index */
    double base, top;           /* the extent of a bar, or the quartiles of a box */
    double run_count;           /* of a mean that some runs of its point lack */
};

struct ebb_curve {
    size_t series;    /* EBB_ABSENT for the edges of a tree */
    bool is_constant; /* its single data point holds for every x */
    EBB_VECTOR(struct ebb_data_point) points;
};

struct ebb_tick {
    double value;
    const char *label;
};

struct ebb_plot_axis {
    const char *label;
    const char *unit;
    bool is_log;
    double low, high;
    double factor; /* from base units to the displayed unit */
    double step;   /* between evenly spaced ticks, in the displayed unit; 0 if they are not */
    int decimals;  /* of their labels */
    bool hides_tick_labels;
    EBB_VECTOR(struct ebb_tick) ticks;
};

/* Text at a position in data coordinates. */
struct ebb_annotation {
    double x, y;
    const char *text;
};

struct ebb_panel {
    const char *title;
    const char *axis_group; /* panels of one group share the range of their values */
    size_t row, column;
    struct ebb_plot_axis x, y;
    EBB_VECTOR(struct ebb_curve) curves;
    EBB_VECTOR(struct ebb_annotation) annotations;
    EBB_VECTOR(const struct ebb_data_group *) data_groups;
};

/* `color`, `marker` and `dash` are indices into the tables of gnuplot/series.c. */
struct ebb_series {
    const char *name;
    const struct ebb_data_group *first_group; /* NULL for a reference */
    size_t color, marker, dash;
    bool is_neutral; /* black or gray: ground truth, references and dominated points */
    bool is_alias;   /* has the name, style and legend entry of an earlier series */
};

constexpr size_t EBB_COLOR_COUNT = 8;

/* gnuplot lays out text in character cells, whose size is a multiple of the font size. */
constexpr double EBB_CELL_WIDTH = 0.64;
constexpr double EBB_CELL_HEIGHT = 1.2;

struct ebb_chart {
    const struct ebb_style *style;
    enum ebb_figure_kind kind;
    bool has_bands; /* instead of error bars */
    bool x_is_metric;
    bool is_per_point;                /* each point of the sweep is a data point of its own */
    struct ebb_plot_axis series_axis; /* of a heat map, whose `y` axes are color scales */
    ebb_names categories;
    EBB_VECTOR(struct ebb_series) series;
    EBB_VECTOR(struct ebb_panel) panels;

    size_t row_count, column_count;
    double width, line_height; /* in points */
    /* In character cells. The frame's width is estimated before the axes are fitted. */
    double text_columns, panel_columns, panel_lines, tick_lines;
    double left, right, bottom, top, column_gap, row_gap;
    int tick_angle; /* of the category names, in degrees */
    const char *notes;
};

/* The steps from a loaded query to a chart, in order. */

/* Labels columns of several models with their model, and equally labelled ones with their name. */
void ebb_disambiguate_columns(struct ebb_query *query);

/* Chooses x, the kind, the series and the panels, and assigns the data groups to them. */
void ebb_arrange_chart(struct ebb_query *query, struct ebb_chart *chart);

/* `ebb_build_trees` replaces the next four. */
void ebb_label_axes(const struct ebb_query *query, struct ebb_chart *chart);
void ebb_lay_out_panels(struct ebb_chart *chart);
void ebb_build_curves(struct ebb_query *query, struct ebb_chart *chart);
void ebb_fit_axes(struct ebb_query *query, struct ebb_chart *chart);
void ebb_build_trees(struct ebb_query *query, struct ebb_chart *chart);

void ebb_choose_series_styles(const struct ebb_query *query, struct ebb_chart *chart);
void ebb_compute_margins(const struct ebb_query *query, struct ebb_chart *chart);

/* Sets `width` to that of the style, or else to that of a column or of a page. */
void ebb_choose_width(struct ebb_chart *chart, bool fits_column);

struct ebb_panel *ebb_find_panel(const struct ebb_chart *chart, size_t row, size_t column);

/* Joins the labels of the values that `fields` have in `group`, for use in `role`. */
const char *ebb_format_group_label(const struct ebb_query *query, ebb_fields fields,
                                   enum ebb_grouping role, const struct ebb_data_group *group);

static inline bool ebb_has_bars(const struct ebb_chart *chart) {
    return chart->kind == EBB_BARS || chart->kind == EBB_STACKED || chart->kind == EBB_BOX;
}

static inline struct ebb_data_point ebb_make_data_point(double x, double y) {
    return (struct ebb_data_point){{x, x, x}, {y, y, y}, NAN, NAN, NAN};
}

#endif
