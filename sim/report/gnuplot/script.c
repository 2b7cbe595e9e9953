/* Margins are in character cells and gnuplot positions everything else, so the script still works
 * after its size or font is edited. */
#include "report/gnuplot/script.h"

#include <string.h>

static const unsigned char header[] = {
#embed "header.gp" suffix(, 0)
};

constexpr double KEY_SAMPLE_COLUMNS = 5.5; /* with the gaps around the sample */
constexpr size_t PANEL_SETTING_COUNT = 7;

/* Returns the legend text of a series, or "" if it has no entry. */
static const char *get_key_title(const struct ebb_script *script, const struct ebb_series *series) {
    const struct ebb_chart *chart = script->chart;
    if (chart->series.count == 1 || chart->kind == EBB_HEATMAP || series->is_alias) {
        return "";
    }
    const char *fallback = chart->series.items[1].first_group == NULL ? "ebbsim" : "other";
    const char *name = series->name[0] != '\0' || chart->kind == EBB_TREE ? series->name : fallback;
    return ebb_wrap_text(script->arena, name, chart->text_columns - KEY_SAMPLE_COLUMNS - 1, 1);
}

void ebb_write_script_variables(struct ebb_script *script, size_t entry_count,
                                double entry_columns) {
    const struct ebb_chart *chart = script->chart;
    const struct ebb_style *style = chart->style;
    ebb_text_add(&script->commands,
                 "# Draws the SVG and the PDF file. Run it in this directory: gnuplot %s.gp\n"
                 "name = '%s'\nwidth = %.4g  # inches\nfont = %s\nfont_size = %g  # points\n"
                 "key_columns = floor(width * 72 / (%g * font_size) / %g)\n"
                 "key_rows = ceil(%zu.0 / (key_columns < 1 ? 1 : key_columns))\n",
                 script->name, script->name, chart->width / EBB_POINTS_PER_INCH,
                 ebb_quote_gnuplot(script, style->font), style->font_size, EBB_CELL_WIDTH,
                 entry_columns + KEY_SAMPLE_COLUMNS, entry_count);
}

void ebb_write_script_header(struct ebb_script *script) {
    ebb_text_add(&script->commands, "\n%s", header);
}

void ebb_write_notes(struct ebb_script *script) {
    const struct ebb_chart *chart = script->chart;
    if (chart->notes[0] != '\0') {
        ebb_text_add(&script->commands,
                     "set label %s at character 0.5, character %g textcolor rgb '#505050'\n",
                     ebb_quote_gnuplot(script, chart->notes), ebb_count_lines(chart->notes) - 0.35);
    }
}

static void write_size(struct ebb_script *script) {
    const struct ebb_chart *chart = script->chart;
    const struct ebb_style *style = chart->style;
    size_t entry_count = 0;
    double entry_columns = 0;
    EBB_FOR_EACH (series, chart->series) {
        entry_count += get_key_title(script, series)[0] != '\0';
        entry_columns = fmax(entry_columns, ebb_measure_longest(get_key_title(script, series), ""));
    }
    ebb_write_script_variables(script, entry_count, entry_columns);
    if (style->height > 0) {
        ebb_text_add(&script->commands, "height = %.4g\n", style->height / EBB_POINTS_PER_INCH);
    } else {
        ebb_text_add(
            &script->commands, "height = %zu * %.3f + (%.1f + key_rows) * %g * font_size / 72\n",
            chart->row_count, chart->panel_lines * chart->line_height / EBB_POINTS_PER_INCH,
            chart->top + chart->bottom + (double)(chart->row_count - 1) * chart->row_gap,
            EBB_CELL_HEIGHT);
    }
}

static void write_settings(struct ebb_script *script) {
    const struct ebb_chart *chart = script->chart;
    struct ebb_text *commands = &script->commands;
    ebb_write_script_header(script);
    ebb_text_add(commands,
                 "set multiplot layout %zu, %zu margins char %.1f, char %.1f, char %.1f, "
                 "char %.1f + key_rows \\\n    spacing char %.1f, char %.1f\n",
                 chart->row_count, chart->column_count, chart->left, chart->right, chart->bottom,
                 chart->top, chart->column_gap, chart->row_gap);
    if (chart->kind == EBB_HEATMAP) {
        ebb_text_add(
            commands,
            "set border 15; unset grid; unset xzeroaxis\nset palette defined (%s)\nset ylabel %s\n",
            chart->style->is_grayscale ? "0 '#101010', 1 '#f0f0f0'"
                                       : "0 '#2b1a5e', 1 '#23898e', 2 '#f5e663'",
            ebb_quote_gnuplot(script, chart->series_axis.label));
    } else {
        ebb_text_add(commands, "%s",
                     chart->kind == EBB_TREE ? "unset border; unset xzeroaxis\n" : "");
        ebb_write_line_styles(script);
    }
    ebb_write_notes(script);
}

/* `name` is x, y or cb, and `options` positions the tick labels. */
static const char *format_axis(const struct ebb_script *script, const char *name,
                               const struct ebb_plot_axis *axis, const char *options) {
    struct ebb_text text = {.arena = script->arena};
    ebb_text_add(&text, "unset logscale %s; set %srange [%.10g:%.10g]%s%s\nset %stics %s ", name,
                 name, axis->low * axis->factor, axis->high * axis->factor,
                 axis->is_log ? "; set logscale " : "", axis->is_log ? name : "", name, options);
    if (axis->step > 0) {
        ebb_text_add(&text, "autofreq; set %stics %g format '%s'", name, axis->step,
                     axis->hides_tick_labels ? ""
                                             : ebb_format(script->arena, "%%.%df", axis->decimals));
        return ebb_text_string(&text);
    }
    EBB_FOR_EACH (tick, axis->ticks) {
        /* A tick label is a format string. */
        struct ebb_text format = {.arena = script->arena};
        for (const char *c = tick->label; !axis->hides_tick_labels && *c != '\0'; c++) {
            ebb_text_add(&format, "%c%s", *c, *c == '%' ? "%" : "");
        }
        ebb_text_add(&text, "%s%s %.10g", tick > axis->ticks.items ? ", " : "(",
                     ebb_quote_gnuplot(script, ebb_text_string(&format)),
                     tick->value * axis->factor);
    }
    ebb_text_add(&text, "%s%s", axis->ticks.count > 0 ? ")" : "; unset ",
                 axis->ticks.count > 0 ? "" : ebb_format(script->arena, "%stics", name));
    return ebb_text_string(&text);
}

/* Writes only the settings that differ from `previous`, so that an edit applies to later panels. */
static void write_panel_settings(struct ebb_script *script, const struct ebb_panel *panel,
                                 const char **previous) {
    struct ebb_arena *arena = script->arena;
    const struct ebb_chart *chart = script->chart;
    const bool is_heatmap = chart->kind == EBB_HEATMAP;
    const char *rotation = ebb_format(arena, "right rotate by %d", chart->tick_angle);
    /* gnuplot assumes that tick labels have one line, and centers a y label of several. */
    const char *const settings[PANEL_SETTING_COUNT] = {
        ebb_format(arena, "set title %s offset 0, -0.8", ebb_quote_gnuplot(script, panel->title)),
        ebb_format(arena, "set xlabel %s offset 0, %g", ebb_quote_gnuplot(script, panel->x.label),
                   chart->tick_angle != 0 ? 0.3 : 1.7 - chart->tick_lines),
        ebb_format(arena, "set %slabel %s offset %g, 0", is_heatmap ? "cb" : "y",
                   ebb_quote_gnuplot(script, panel->y.label),
                   is_heatmap ? 0 : 1.6 - ebb_count_lines(panel->y.label)),
        ebb_format(arena, "x_scale = %.10g; y_scale = %.10g", panel->x.factor, panel->y.factor),
        format_axis(script, "x", &panel->x, chart->tick_angle != 0 ? rotation : "offset 0, 0.3"),
        format_axis(script, "y", is_heatmap ? &chart->series_axis : &panel->y, "offset 0.5, 0"),
        is_heatmap ? format_axis(script, "cb", &panel->y, "offset -0.5, 0") : "unset colorbox"};
    for (size_t i = 0; i < PANEL_SETTING_COUNT; i++) {
        if (previous[i] == NULL || strcmp(previous[i], settings[i]) != 0) {
            ebb_text_add(&script->commands, "%s\n", previous[i] = settings[i]);
        }
    }
}

static void write_plot(struct ebb_script *script, const struct ebb_panel *panel, bool has_key) {
    EBB_FOR_EACH (annotation, panel->annotations) {
        const bool is_right = annotation->x > (panel->x.low + panel->x.high) / 2;
        const char *offset = is_right ? " right offset -0.5, 0.6" : " offset 0.5, 0.6";
        ebb_text_add(&script->commands, "set label %s at %.10g, %.10g front%s\n",
                     ebb_quote_gnuplot(script, annotation->text), annotation->x * panel->x.factor,
                     annotation->y * panel->y.factor,
                     script->chart->kind == EBB_TREE ? "" : offset);
    }
    ebb_text_add(&script->commands, "plot NaN");
    ebb_write_curves(script, panel);
    EBB_FOR_EACH (series, script->chart->series) {
        if (has_key && get_key_title(script, series)[0] != '\0') {
            ebb_write_key_entry(script, series, get_key_title(script, series));
        }
    }
    ebb_text_add(&script->commands, "\nunset label\n");
}

void ebb_write_script(struct ebb_script *script) {
    const struct ebb_chart *chart = script->chart;
    const char *settings[PANEL_SETTING_COUNT] = {};
    write_size(script);
    write_settings(script);
    for (size_t i = 0, panel_count = 0; panel_count < chart->panels.count; i++) {
        const struct ebb_panel *panel =
            ebb_find_panel(chart, i / chart->column_count, i % chart->column_count);
        ebb_text_add(&script->commands, "\n%s", panel == NULL ? "set multiplot next\n" : "");
        if (panel != NULL) {
            write_panel_settings(script, panel, settings);
            write_plot(script, panel, panel_count++ == 0);
        }
    }
    ebb_text_add(&script->commands, "unset multiplot\nunset output\n}\n");
}
