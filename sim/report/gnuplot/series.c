#include "report/gnuplot/script.h"

#include <string.h>

constexpr size_t MAX_MARKED_POINTS = 20; /* a longer line gets a band and only a few markers */
constexpr size_t SPARSE_MARKER_COUNT = 5;

/* Okabe and Ito's palette for colour-blind readers, then two colours of Paul Tol's. */
static const unsigned colors[EBB_COLOR_COUNT] = {0x0072B2, 0xD55E00, 0x009E73, 0xCC79A7,
                                                 0xE69F00, 0x332288, 0x56B4E9, 0x999933};
static const unsigned grays[] = {0x000000, 0x555555, 0x222222, 0x777777};
static const char *const dashes[] = {"solid",  "(6,4)", "(1,3)",         "(8,3,1,3)",
                                     "(12,4)", "(3,3)", "(8,3,1,3,1,3)", "(1,6)"};

/* The first markers after the small filled circle are hollow, so that coinciding series show. */
static const struct {
    int type;
    double size;
} markers[] = {{7, 0.42},  {4, 0.68}, {8, 0.8},  {2, 0.65}, {12, 0.8},
               {11, 0.62}, {6, 0.68}, {1, 0.75}, {5, 0.45}, {10, 0.8},
               {13, 0.6},  {3, 0.65}, {9, 0.62}, {14, 0.7}, {15, 0.55}};
static const char *const fills[] = {"solid 0.85", "solid 0.25", "pattern 2", "empty",
                                    "solid 0.55", "pattern 6",  "pattern 1", "pattern 7"};

const char *ebb_quote_gnuplot(const struct ebb_script *script, const char *text) {
    struct ebb_arena *arena = script->arena;
    struct ebb_text quoted = {.arena = arena};
    for (const char *c = ebb_sanitize_text(arena, text); *c != '\0'; c++) {
        if (strchr("`@{}", *c) != NULL) {
            /* gnuplot expands commands and macros, and counts braces, before it parses strings. */
            ebb_text_add(&quoted, "\\%03o", *c);
        } else if (strchr("\"\\\n", *c) != NULL) {
            ebb_text_add(&quoted, "\\%c", *c == '\n' ? 'n' : *c);
        } else {
            /* The SVG terminal does not escape "&#x" unless a zero-width space interrupts it. */
            ebb_text_add(&quoted, "%c%s", *c, c[0] == '&' && c[1] == '#' ? "\u200B" : "");
        }
    }
    return ebb_format(arena, "\"%s\"", ebb_text_string(&quoted));
}

/* The graphical elements of one series. */
struct appearance {
    bool has_line, has_markers, is_dense;
    const char *fill; /* or NULL */
};

static struct appearance get_appearance(const struct ebb_chart *chart, size_t index) {
    size_t count = 0; /* the most points in one of its non-constant curves */
    EBB_FOR_EACH (panel, chart->panels) {
        EBB_FOR_EACH (curve, panel->curves) {
            const bool is_counted = curve->series == index && !curve->is_constant;
            count = EBB_MAX(count, is_counted ? curve->points.count : 0);
        }
    }
    const struct ebb_series *series = &chart->series.items[index];
    const bool is_reference = series->first_group == NULL;
    if (count > 0 && ebb_has_bars(chart) && (chart->kind == EBB_BARS || !is_reference)) {
        /* A box skips the first fill, which would hide its median. */
        const size_t fill = (series->marker + (chart->kind == EBB_BOX)) % EBB_COUNT(fills);
        return (struct appearance){.fill = series->is_neutral ? "empty" : fills[fill]};
    }
    const bool has_steps = chart->kind == EBB_STEPS || ebb_kind_is_distribution(chart->kind);
    const bool has_line = count == 0 || (count > 1 && (chart->kind == EBB_LINES || has_steps));
    const bool is_dense = count > MAX_MARKED_POINTS || (has_line && has_steps && !is_reference);
    const bool is_unambiguous = chart->series.count == 1 || series->is_neutral;
    return (struct appearance){has_line, count > 0 && !(has_line && is_dense && is_unambiguous),
                               is_dense, NULL};
}

void ebb_write_line_styles(struct ebb_script *script) {
    const struct ebb_chart *chart = script->chart;
    for (size_t i = 0; i < chart->series.count; i++) {
        const struct ebb_series *series = &chart->series.items[i];
        const struct appearance parts = get_appearance(chart, i);
        unsigned color = chart->style->is_grayscale ? grays[series->color % EBB_COUNT(grays)]
                                                    : colors[series->color % EBB_COLOR_COUNT];
        size_t marker = series->marker;
        size_t dash = series->dash + chart->series.items[0].is_neutral;
        if (series->is_neutral) {
            const bool is_reference = series->first_group == NULL;
            color = (series->color + (!is_reference && !parts.has_line)) % 2 == 0 ? 0 : 0x909090;
            marker = is_reference ? 6 + 3 * marker : marker;
            dash = is_reference ? 2 + series->dash : 0;
        }
        marker %= EBB_COUNT(markers);
        const double size =
            markers[marker].size * chart->style->font_size / (parts.is_dense ? 10.5 : 8);
        ebb_text_add(&script->commands,
                     "set style line %zu linecolor rgb '#%06x' linewidth %g dashtype %s "
                     "pointtype %d pointsize %.2g\n",
                     i + 1, color, parts.has_line && !parts.is_dense ? 0.9 : 0.7,
                     dashes[parts.has_line ? dash % EBB_COUNT(dashes) : 0], markers[marker].type,
                     size);
    }
}

void ebb_write_key_entry(struct ebb_script *script, const struct ebb_series *series,
                         const char *title) {
    const size_t index = (size_t)(series - script->chart->series.items);
    const struct appearance parts = get_appearance(script->chart, index);
    const char *sample = !parts.has_line ? "points" : parts.has_markers ? "linespoints" : "lines";
    sample = parts.fill ? ebb_format(script->arena, "boxes fillstyle %s", parts.fill) : sample;
    ebb_text_add(&script->commands, ", \\\n    keyentry with %s linestyle %zu title %s", sample,
                 index + 1, ebb_quote_gnuplot(script, title));
}

/* Writes `point`, moved to `x`. */
static void write_row(struct ebb_text *data, struct ebb_data_point point, struct ebb_coordinate x) {
    ebb_text_add(data, "%.10g %.10g %.10g %.10g %.10g %.10g %.10g %.10g %.10g\n", x.value,
                 point.y.value, x.low, x.high, point.y.low, point.y.high, point.base, point.top,
                 point.run_count);
}

static void write_block(struct ebb_script *script, const struct ebb_panel *panel,
                        const struct ebb_curve *curve, const struct ebb_series *series) {
    const enum ebb_figure_kind kind = script->chart->kind;
    const char *metric = panel->data_groups.items[0]->column->metadata.stem;
    ebb_text_add(&script->data,
                 "%s# panel %s, series %s, y %s\n# x y x_low x_high y_low y_high base top runs\n",
                 script->block_count++ > 0 ? "\n\n" : "", ebb_quote_gnuplot(script, panel->title),
                 ebb_quote_gnuplot(script, series->name), ebb_quote_gnuplot(script, metric));
    const bool has_steps = (kind == EBB_STEPS || kind == EBB_CDF) && series->first_group != NULL;
    const struct ebb_data_point frame = ebb_make_data_point(panel->x.low, panel->x.high);
    EBB_FOR_EACH (point, curve->points) {
        if (curve->is_constant) {
            write_row(&script->data, *point, frame.x);
        } else if (has_steps && point > curve->points.items &&
                   point[-1].y.value != point->y.value) {
            write_row(&script->data, point[-1], point->x);
        }
        write_row(&script->data, *point, curve->is_constant ? frame.y : point->x);
    }
}

/* Appends an element that plots the last block of the data file to `text`. */
#define ADD_ELEMENT(text, format, ...)                                                             \
    ebb_text_add(text, ", \\\n    data index %zu " format,                                         \
                 script->block_count - 1 __VA_OPT__(, ) __VA_ARGS__)

static void add_heatmap_row(struct ebb_script *script, const struct ebb_plot_axis *y, size_t row) {
    ADD_ELEMENT(&script->commands,
                "using 1:(%zu):(0.5):(0.5):(Y(2)) with boxxyerror fillstyle solid 1 noborder "
                "linecolor palette",
                row);
    const double middle = (y->low + y->high) / 2;
    if (!y->is_log && script->chart->panel_columns >= 6 * (double)script->chart->categories.count) {
        ADD_ELEMENT(
            &script->commands,
            "using 1:(%zu):(valid(2) ? sprintf(abs(Y(2)) < 999 ? '%%.3g' : '%%.0f', Y(2)) : ''):"
            "($2 > %g ? 0 : 0xffffff) with labels textcolor rgb variable",
            row, middle);
    }
}

/* Areas go directly into the script, so that they are drawn underneath all `lines`. */
static void add_curve(struct ebb_script *script, const struct ebb_curve *curve, double band_opacity,
                      struct ebb_text *lines) {
    const struct ebb_chart *chart = script->chart;
    struct ebb_text *areas = &script->commands;
    const size_t style = curve->series + 1;
    const struct appearance parts = curve->is_constant
                                        ? (struct appearance){true, false, true, NULL}
                                        : get_appearance(chart, curve->series);
    bool has_x_interval = false;
    bool has_y_interval = false;
    EBB_FOR_EACH (point, curve->points) {
        has_x_interval |= !ebb_has_bars(chart) && point->x.high > point->x.low;
        has_y_interval |= point->y.high > point->y.low;
    }
    const char *black = parts.fill != NULL ? " linecolor rgb 'black'" : "";
    if (has_y_interval && parts.has_line && (parts.is_dense || chart->has_bands)) {
        ADD_ELEMENT(areas,
                    "using (X(1)):(Y(5)):(Y(6)) with filledcurves linestyle %zu fillstyle "
                    "transparent solid %g noborder",
                    style, band_opacity);
    } else if (has_y_interval || has_x_interval) {
        ADD_ELEMENT(chart->kind == EBB_BOX ? areas : lines,
                    "using (X(1)):(Y(2)):%s(Y(5)):(Y(6)) with %syerrorbars linestyle %zu "
                    "dashtype solid linewidth 0.5 pointtype -1%s",
                    has_x_interval ? "(X(3)):(X(4)):" : "", has_x_interval ? "x" : "", style,
                    black);
    }
    if (parts.fill != NULL) {
        ADD_ELEMENT(areas,
                    "using 1:(Y(2)):3:4:(Y(7)):(Y(8)) with boxxyerror linestyle %zu fillstyle %s",
                    style, parts.fill);
    }
    if (parts.fill != NULL && chart->kind == EBB_BOX) {
        ADD_ELEMENT(lines, "using 3:(Y(2)):($4-$3):(0) with vectors nohead linewidth 1.2%s", black);
    }
    if (parts.has_line) {
        ADD_ELEMENT(lines, "using (X(1)):(Y(2)) with lines linestyle %zu", style);
    }
    /* Each series starts at a different row, so that the markers of coinciding lines alternate. */
    const size_t stride =
        parts.has_line && parts.is_dense ? curve->points.count / SPARSE_MARKER_COUNT + 1 : 1;
    if (parts.has_markers) {
        ADD_ELEMENT(lines, "every %zu::%zu using (X(1)):(Y(2)) with points linestyle %zu", stride,
                    stride * style / (chart->series.count + 1), style);
    }
}

void ebb_write_curves(struct ebb_script *script, const struct ebb_panel *panel) {
    struct ebb_text lines = {.arena = script->arena};
    EBB_FOR_EACH (curve, panel->curves) {
        if (curve->series == EBB_ABSENT) {
            write_block(script, panel, curve, &(struct ebb_series){.name = "edges"});
            ADD_ELEMENT(&lines, "using 1:2 with lines linecolor rgb '#707070' linewidth 0.5");
            continue;
        }
        write_block(script, panel, curve, &script->chart->series.items[curve->series]);
        if (script->chart->kind == EBB_HEATMAP) {
            add_heatmap_row(script, &panel->y, curve->series);
        } else {
            add_curve(script, curve, panel->curves.count > 3 ? 0.1 : 0.2, &lines);
        }
    }
    ebb_text_add(&script->commands, "%s", ebb_text_string(&lines));
}
