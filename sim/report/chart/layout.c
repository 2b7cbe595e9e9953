/* Chooses the width of a figure and the grid of its panels. */
#include "report/chart/chart.h"

#include <string.h>

constexpr double COLUMN_WIDTH = 3.33 * EBB_POINTS_PER_INCH;
constexpr double PAGE_WIDTH = 7 * EBB_POINTS_PER_INCH;
constexpr double MAX_HEIGHT = 8.5 * EBB_POINTS_PER_INCH;

/* Widths in character cells. */
constexpr double Y_AXIS_COLUMNS = 9;
constexpr double GAP_COLUMNS = 2.5;
constexpr double COLOR_BOX_COLUMNS = 11;
constexpr double MIN_FRAME_COLUMNS = 18;

void ebb_choose_width(struct ebb_chart *chart, bool fits_column) {
    const double default_width = fits_column ? COLUMN_WIDTH : PAGE_WIDTH;
    chart->width = chart->style->width > 0 ? chart->style->width : default_width;
    chart->text_columns = chart->width / (chart->style->font_size * EBB_CELL_WIDTH);
    chart->line_height = chart->style->font_size * EBB_CELL_HEIGHT;
}

/* Derives the grid's size from the panels' positions. Returns the width of a frame, relative to
 * the width that its content needs. */
static double measure_grid(struct ebb_chart *chart) {
    bool shares_y = chart->kind != EBB_HEATMAP;
    chart->row_count = chart->column_count = 0;
    EBB_FOR_EACH (panel, chart->panels) {
        const struct ebb_panel *left = ebb_find_panel(chart, panel->row, panel->column - 1);
        shares_y &= left == NULL || strcmp(left->axis_group, panel->axis_group) == 0;
        chart->row_count = EBB_MAX(chart->row_count, panel->row + 1);
        chart->column_count = EBB_MAX(chart->column_count, panel->column + 1);
    }
    const double count = (double)chart->column_count;
    const double gap = GAP_COLUMNS + (chart->kind == EBB_HEATMAP ? COLOR_BOX_COLUMNS : 0);
    chart->panel_columns =
        fmax((chart->text_columns - (shares_y ? 1 : count) * Y_AXIS_COLUMNS) / count - gap, 4);
    const bool has_groups = chart->kind == EBB_BARS || chart->kind == EBB_BOX;
    const double category_columns = fmax(2.4, has_groups ? (double)chart->series.count + 0.8 : 0);
    return chart->panel_columns /
           fmax(MIN_FRAME_COLUMNS, (double)chart->categories.count * category_columns);
}

/* Keeps or transposes the grid of two keys. Returns false if it is sparse or too wide. */
static bool fit_key_grid(struct ebb_chart *chart) {
    for (int attempt = 0; attempt < 2; attempt++) {
        if (measure_grid(chart) >= 0.7) {
            return chart->row_count > 1 && chart->column_count > 1 &&
                   2 * chart->row_count * chart->column_count <= 3 * chart->panels.count;
        }
        EBB_FOR_EACH (panel, chart->panels) {
            const size_t row = panel->row;
            panel->row = panel->column;
            panel->column = row;
        }
    }
    return false;
}

/* Fills rows from left to right, with as many columns as fit, preferring a full last row. */
static void wrap_panels(struct ebb_chart *chart) {
    const size_t count = chart->panels.count;
    for (size_t column_count = EBB_MIN(count, 4); column_count > 0; column_count--) {
        for (size_t i = 0; i < count; i++) {
            chart->panels.items[i].row = i / column_count;
            chart->panels.items[i].column = i % column_count;
        }
        /* Narrow frames are better than a figure that is taller than a page. */
        const size_t fewer = column_count - 1;
        const bool fits = measure_grid(chart) >= (count > 5 * fewer ? 0.65 : 1);
        const bool is_ragged =
            count % column_count != 0 && fewer > 1 &&
            ((count % fewer == 0 && count / fewer <= 4) || chart->row_count * fewer >= count);
        if (fits && !is_ragged) {
            return;
        }
    }
}

void ebb_lay_out_panels(struct ebb_chart *chart) {
    ebb_choose_width(chart, true);
    ebb_choose_width(chart,
                     chart->panels.count == 1 && measure_grid(chart) >= 1 &&
                         (chart->series.count <= EBB_COLOR_COUNT || chart->kind == EBB_HEATMAP));
    if (!fit_key_grid(chart)) {
        wrap_panels(chart);
    }
    const double height = chart->style->height;
    const double available =
        ((height > 0 ? height : MAX_HEIGHT) / chart->line_height - 4) / (double)chart->row_count -
        2;
    const double preferred =
        fmin(fmax(chart->panel_columns / 3, 9), chart->row_count > 2 ? 10 : 13);
    const double min_lines = chart->kind == EBB_HEATMAP ? fmax((double)chart->series.count, 4) : 4;
    chart->panel_lines = fmax(height > 0 ? available : fmin(preferred, available), min_lines);
}
