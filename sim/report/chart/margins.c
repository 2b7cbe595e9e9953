/* Wraps the labels, removes those that a neighboring panel shows, and computes the margins. */
#include "report/chart/chart.h"

#include <string.h>

constexpr double COLUMNS_PER_LINE = 2; /* the width of a rotated line of text */
constexpr double MAX_TICK_COLUMNS = 26;
constexpr double LETTERS_PER_CELL = 1.08; /* a cell is as wide as a digit */

struct ebb_panel *ebb_find_panel(const struct ebb_chart *chart, size_t row, size_t column) {
    EBB_FOR_EACH (panel, chart->panels) {
        if (panel->row == row && panel->column == column) {
            return panel;
        }
    }
    return NULL;
}

/* Wraps the category names if that splits no word, and otherwise rotates them. */
static void fit_categories(struct ebb_arena *arena, struct ebb_chart *chart,
                           struct ebb_plot_axis *axis) {
    const double spacing = chart->panel_columns / ((double)chart->categories.count + 0.2);
    const double max_columns = LETTERS_PER_CELL * spacing - 0.8;
    EBB_FOR_EACH (name, chart->categories) {
        if (ebb_count_lines(ebb_wrap_text(arena, *name, max_columns, 4)) > 3 ||
            ebb_measure_longest(*name, "\n -") > max_columns) {
            chart->tick_angle = spacing < 2.8 ? 90 : spacing < 4.5 ? 45 : 30;
        }
    }
    const double angle = chart->tick_angle * M_PI / 180;
    EBB_FOR_EACH (tick, axis->ticks) {
        tick->label = ebb_wrap_text(arena, tick->label, angle > 0 ? MAX_TICK_COLUMNS : max_columns,
                                    angle > 0 ? 1 : 3);
        const double columns = angle > 0 ? ebb_measure_longest(tick->label, "\n") : 0;
        chart->tick_lines = fmax(chart->tick_lines, ebb_count_lines(tick->label) +
                                                        columns * sin(angle) / COLUMNS_PER_LINE);
        chart->left = fmax(chart->left, columns * cos(angle) - (tick->value + 0.5) * spacing + 1);
    }
}

static double measure_ticks(const struct ebb_plot_axis *axis) {
    double columns = 0;
    EBB_FOR_EACH (tick, axis->ticks) {
        columns = fmax(columns, ebb_measure_longest(tick->label, "\n"));
    }
    return axis->hides_tick_labels ? 0 : columns;
}

static void fit_labels(struct ebb_arena *arena, struct ebb_chart *chart, struct ebb_panel *panel) {
    const struct ebb_panel *left = ebb_find_panel(chart, panel->row, panel->column - 1);
    const bool repeats_label =
        left != NULL && chart->kind != EBB_HEATMAP && strcmp(left->y.label, panel->y.label) == 0;
    const double columns = LETTERS_PER_CELL * chart->panel_columns;
    panel->x.hides_tick_labels = !ebb_kind_is_distribution(chart->kind) &&
                                 ebb_find_panel(chart, panel->row + 1, panel->column) != NULL;
    panel->y.hides_tick_labels =
        repeats_label && left->y.low == panel->y.low && left->y.high == panel->y.high;
    panel->title = ebb_wrap_text(arena, panel->title, columns + 1, 3);
    panel->x.label =
        ebb_wrap_text(arena, panel->x.hides_tick_labels ? "" : panel->x.label, columns, 3);
    panel->y.label = ebb_wrap_text(arena, repeats_label ? "" : panel->y.label,
                                   COLUMNS_PER_LINE * (chart->panel_lines + 1), 3);
    if (chart->categories.count > 0) {
        fit_categories(arena, chart, &panel->x);
    }
}

void ebb_compute_margins(const struct ebb_query *query, struct ebb_chart *chart) {
    const bool is_heatmap = chart->kind == EBB_HEATMAP;
    chart->tick_lines = chart->kind != EBB_TREE;
    /* In reverse order, so that the label to the left is still unchanged. */
    for (size_t i = chart->panels.count; i-- > 0;) {
        fit_labels(query->arena, chart, &chart->panels.items[i]);
    }
    EBB_FOR_EACH (panel, chart->panels) {
        const double y_axis =
            measure_ticks(&panel->y) + 2 + COLUMNS_PER_LINE * ebb_count_lines(panel->y.label);
        const double left = is_heatmap ? measure_ticks(&chart->series_axis) + 5 : y_axis;
        const double right = is_heatmap                    ? y_axis + 3
                             : chart->categories.count > 0 ? 1
                                                           : fmax(measure_ticks(&panel->x) / 2, 1);
        const double below = panel->x.hides_tick_labels
                                 ? 0
                                 : chart->tick_lines + ebb_count_lines(panel->x.label) + 0.6;
        const struct ebb_panel *lower = ebb_find_panel(chart, panel->row + 1, panel->column);
        chart->left = fmax(chart->left, panel->column == 0 ? left : 0);
        chart->right = fmax(chart->right, right);
        chart->top = fmax(chart->top, panel->row == 0 ? ebb_count_lines(panel->title) + 0.6 : 0);
        chart->bottom = fmax(chart->bottom, panel->row + 1 == chart->row_count ? below : 0);
        chart->column_gap = fmax(chart->column_gap, panel->column > 0 ? left + right : 0);
        chart->row_gap =
            fmax(chart->row_gap,
                 lower != NULL ? below + 0.8 + fmax(ebb_count_lines(lower->title), 0.5) : 0);
    }
    chart->notes = ebb_wrap_text(query->arena, ebb_text_string(&query->notes),
                                 LETTERS_PER_CELL * chart->text_columns, 8);
    chart->bottom += 1.15 * ebb_count_lines(chart->notes);
}
