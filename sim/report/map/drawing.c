#include "report/map/drawing.h"

#include "report/map/placement.h"

#include <ebbsim/numbers.h>

#include <stdlib.h>

constexpr size_t MAX_COLUMN_VERTICES = 25; /* of a map that fits into one column */
constexpr size_t MAX_PACKED_EDGES = 150;   /* above it, a packed leaf shows only as a dot */
constexpr size_t MAX_LABELS = 60;
constexpr size_t MAX_LABEL_COLUMNS = 16;
constexpr double MAX_HEIGHT_RATIO = 0.85; /* of the frame's height to its width */
constexpr double MIN_HEIGHT_RATIO = 0.35;
constexpr double MAX_LINE_WIDTH = 1.5;
constexpr double COLOR_BOX_COLUMNS = 14;
constexpr double POINTS_PER_MARKER_SIZE = 6.8; /* the diameter of gnuplot's circle of size 1 */

struct drawing {
    struct ebb_script *script;
    const struct ebb_query *query;
    struct ebb_map_graph graph;
    struct ebb_map_bounds frame;
    double scale; /* points for each unit of the coordinates */
    size_t leaf_count;
    struct ebb_text plot; /* the elements of the `plot` command */
};

#define ADD(drawing, part, ...) ebb_text_add(&(drawing)->script->part, __VA_ARGS__)

/* A group is drawn as coloured dots if it has only leaves, and otherwise with a neutral marker. */
static bool is_dot(const struct drawing *drawing, const struct ebb_map_vertex *vertex) {
    const struct ebb_map_group *group = &drawing->graph.groups.items[vertex->group];
    return group->leaf_count == group->vertex_count &&
           (group->vertex_count > 1 || vertex->group + 1 == drawing->graph.groups.count);
}

static const char *format_group_title(const struct drawing *drawing,
                                      const struct ebb_map_group *group) {
    struct ebb_arena *arena = drawing->script->arena;
    const char *label =
        ebb_get_entry_string(&drawing->query->listed->style.labels, group->name, group->name);
    return ebb_format(arena, "%s (%zu)", ebb_wrap_text(arena, label, MAX_LABEL_COLUMNS, 1),
                      group->vertex_count);
}

/* Sets the size, and a frame around the vertices with the same scale in both directions. */
static void write_frame(struct drawing *drawing, struct ebb_chart *chart) {
    const struct ebb_style *style = chart->style;
    ebb_choose_width(chart, drawing->graph.vertices.count <= MAX_COLUMN_VERTICES);
    const char *notes =
        ebb_wrap_text(drawing->script->arena, ebb_text_string(&drawing->query->notes),
                      chart->text_columns - 1, 4);
    chart->notes = notes;
    const double bottom = 0.5 + (*notes != '\0' ? ebb_count_lines(notes) : 0);
    double entry_columns = 0;
    EBB_FOR_EACH (group, drawing->graph.groups) {
        entry_columns =
            fmax(entry_columns, ebb_measure_longest(format_group_title(drawing, group), ""));
    }
    ebb_write_script_variables(drawing->script, drawing->graph.groups.count + 1,
                               fmax(entry_columns, 10));
    const struct ebb_map_bounds bounds = ebb_get_map_bounds(&drawing->graph);
    const double extent =
        fmax(fmax(bounds.max_x - bounds.min_x, bounds.max_y - bounds.min_y), 1e-3);
    const double margin = extent * (drawing->graph.vertices.count <= MAX_LABELS ? 0.3 : 0.1);
    const double x_span = bounds.max_x - bounds.min_x + margin;
    const double y_span = bounds.max_y - bounds.min_y + margin;
    const double width =
        fmax(chart->width - (COLOR_BOX_COLUMNS + 1) * EBB_CELL_WIDTH * style->font_size, 36);
    const double height =
        style->height > 0 ? fmax(style->height - (bottom + 2) * chart->line_height, 36)
                          : width * fmin(fmax(y_span / x_span, MIN_HEIGHT_RATIO), MAX_HEIGHT_RATIO);
    drawing->scale = fmin(width / x_span, height / y_span);
    const double x = (bounds.min_x + bounds.max_x) / 2;
    const double y = (bounds.min_y + bounds.max_y) / 2;
    drawing->frame =
        (struct ebb_map_bounds){x - width / drawing->scale / 2, x + width / drawing->scale / 2,
                                y - height / drawing->scale / 2, y + height / drawing->scale / 2};
    if (style->height > 0) {
        ADD(drawing, commands, "height = %.4g\n", style->height / EBB_POINTS_PER_INCH);
    } else {
        ADD(drawing, commands, "height = %.3f + (%.1f + key_rows) * %g * font_size / 72\n",
            height / EBB_POINTS_PER_INCH, bottom + 1, EBB_CELL_HEIGHT);
    }
    ebb_write_script_header(drawing->script);
    ADD(drawing, commands,
        "set margins 1, %g, %.1f, 1 + key_rows\n"
        "unset border; unset grid; unset xzeroaxis; unset xtics; unset ytics; set size ratio -1\n"
        "set xrange [%.10g:%.10g]; set yrange [%.10g:%.10g]\n",
        COLOR_BOX_COLUMNS, bottom, drawing->frame.min_x, drawing->frame.max_x, drawing->frame.min_y,
        drawing->frame.max_y);
    ebb_write_notes(drawing->script);
}

/* The scale is logarithmic if a linear one would give most used links of
 * either kind, core or access, the colour of 0. */
static void write_color_scale(const struct drawing *drawing) {
    const struct ebb_map_graph *graph = &drawing->graph;
    double max = 0;
    double typical[2] = {INFINITY, INFINITY}; /* geometric means */
    double log_sums[2] = {};
    double counts[2] = {};
    EBB_FOR_EACH (edge, graph->edges) {
        const bool is_access = is_dot(drawing, &graph->vertices.items[edge->ends[0]]);
        if (edge->utilization > 0) {
            max = fmax(max, edge->utilization);
            log_sums[is_access] += log(edge->utilization);
            typical[is_access] = exp(log_sums[is_access] / ++counts[is_access]);
        }
    }
    const double min = fmin(typical[0], typical[1]);
    if (max > 20 * min) {
        ADD(drawing, commands, "set logscale cb; set cbrange [%g:%g]\n",
            100 * pow(10, floor(log10(min) - 0.3)), 100 * pow(10, ceil(log10(max))));
    } else {
        ADD(drawing, commands, "set cbrange [0:%g < *]\n", max > 0 ? 100 * max : 100);
    }
    ADD(drawing, commands,
        "set palette defined (%s) maxcolors 64\nset cbtics format '%%g%%%%' offset -0.5, 0\n"
        "set cblabel 'Link utilization'\n"
        "set colorbox user origin graph 1.02, 0.15 size character 1.5, graph 0.7\n",
        drawing->script->chart->style->is_grayscale
            ? "0 '#c0c0c0', 1 '#000000'"
            : "0 '#f3cf4a', 1 '#f0854a', 2 '#c93a7a', 3 '#7a1aa3', 4 '#150a78'");
}

/* Adds an element for the data block that has just been written, unless that has no rows. */
static void end_block(struct drawing *drawing, size_t row_count, const char *element) {
    if (row_count > 0) {
        ADD(drawing, data, "\n\n");
        ebb_text_add(&drawing->plot, ", \\\n    data index %zu %s", drawing->script->block_count++,
                     element);
    }
}

/* Lines get thinner as their total length grows, so that they cover a similar part of the map. */
static double choose_line_width(const struct drawing *drawing, bool are_access) {
    double length = 0;
    EBB_FOR_EACH (edge, drawing->graph.edges) {
        const struct ebb_map_vertex *from = &drawing->graph.vertices.items[edge->ends[0]];
        const struct ebb_map_vertex *to = &drawing->graph.vertices.items[edge->ends[1]];
        length += is_dot(drawing, from) == are_access ? hypot(to->x - from->x, to->y - from->y) : 0;
    }
    const double frame_widths = length / (drawing->frame.max_x - drawing->frame.min_x);
    return fmin(fmax((are_access ? 8 : 16) / frame_widths, 0.25), MAX_LINE_WIDTH);
}

/* Unused edges are a separate, gray block. */
static void write_edge_block(struct drawing *drawing, bool are_access, bool are_used) {
    const struct ebb_map_graph *graph = &drawing->graph;
    size_t count = 0;
    EBB_FOR_EACH (edge, graph->edges) {
        const struct ebb_map_vertex *from = &graph->vertices.items[edge->ends[0]];
        const struct ebb_map_vertex *to = &graph->vertices.items[edge->ends[1]];
        const bool is_access = is_dot(drawing, from);
        if (is_access == are_access && (edge->utilization > 0) == are_used &&
            !(is_access && from->spacing > 0 && drawing->leaf_count > MAX_PACKED_EDGES)) {
            ADD(drawing, data, "%s%.7g %.7g %.7g %.7g %g\n",
                count++ == 0 ? "# links: x y dx dy utilization\n" : "", from->x, from->y,
                to->x - from->x, to->y - from->y, edge->utilization);
        }
    }
    const double width = choose_line_width(drawing, are_access) * (are_used ? 1 : 0.6);
    end_block(drawing, count,
              ebb_format(drawing->script->arena,
                         "using 1:2:3:4%s with vectors nohead linewidth %.2f linecolor %s",
                         are_used ? ":(100 * $5)" : "", width,
                         are_used ? "palette" : "rgb '#d0d0d0'"));
}

static void write_edges(struct drawing *drawing, bool are_access) {
    write_edge_block(drawing, are_access, false);
    write_edge_block(drawing, are_access, true);
}

/* The diameter in points at which `count` scattered markers rarely overlap. */
static double get_marker_diameter(const struct drawing *drawing, size_t count,
                                  double max_diameter) {
    const double width = (drawing->frame.max_x - drawing->frame.min_x) * drawing->scale;
    return fmin(fmax(width / sqrt((double)count) / 5, 1.2), max_diameter);
}

enum dot_class {
    UNUSED,
    USED,
    DEPLETED
};

/* A dot has the colour of its link. */
static void write_dots(struct drawing *drawing, enum dot_class selected,
                       const double *utilizations) {
    size_t count = 0;
    for (size_t i = 0; i < drawing->graph.vertices.count; i++) {
        const struct ebb_map_vertex *vertex = &drawing->graph.vertices.items[i];
        const bool is_selected = selected == DEPLETED
                                     ? vertex->is_depleted
                                     : !vertex->is_depleted && is_dot(drawing, vertex) &&
                                           (utilizations[i] > 0) == (selected == USED);
        const double diameter = vertex->spacing > 0
                                    ? fmin(fmax(0.9 * vertex->spacing * drawing->scale, 0.8), 8)
                                    : get_marker_diameter(drawing, drawing->leaf_count, 6);
        if (is_selected) {
            ADD(drawing, data, "%s%.7g %.7g %.2f %g\n",
                count++ == 0 ? "# hosts: x y size utilization\n" : "", vertex->x, vertex->y,
                diameter / POINTS_PER_MARKER_SIZE, utilizations[i]);
        }
    }
    static const char *const elements[] = {
        [UNUSED] = "using 1:2:3 with points pointtype 7 pointsize variable linecolor rgb '#c4c4c4'",
        [USED] =
            "using 1:2:3:(100 * $4) with points pointtype 7 pointsize variable linecolor palette",
        [DEPLETED] = "using 1:2:3 with points pointtype 2 pointsize variable linewidth 0.5 "
                     "linecolor rgb 'black'"};
    end_block(drawing, count, elements[selected]);
    if (selected == DEPLETED && count > 0) {
        ebb_text_add(&drawing->plot,
                     ", \\\n    keyentry with points pointtype 2 pointsize 0.6 linecolor rgb "
                     "'black' title 'depleted (%zu)'",
                     count);
    }
}

/* Writes the markers of a group that is not drawn as dots, and the legend entry of any group. */
static void write_group(struct drawing *drawing, size_t index) {
    static const int point_types[] = {5, 9, 13, 11, 15};
    const struct ebb_map_group *group = &drawing->graph.groups.items[index];
    size_t count = 0;
    EBB_FOR_EACH (vertex, drawing->graph.vertices) {
        if (vertex->group == index && !is_dot(drawing, vertex)) {
            ADD(drawing, data, "%s%.7g %.7g\n", count++ == 0 ? "# routers or parents: x y\n" : "",
                vertex->x, vertex->y);
        }
    }
    const char *marker =
        ebb_format(drawing->script->arena, "with points pointtype %d linecolor rgb '%s'",
                   count > 0 ? point_types[index % EBB_COUNT(point_types)] : 7,
                   count > 0 ? "#1c2530" : "#909090");
    const double diameter = get_marker_diameter(drawing, 4 * count + 1, index > 0 ? 6 : 4.5);
    end_block(drawing, count,
              ebb_format(drawing->script->arena, "using 1:2 %s pointsize %.2f", marker,
                         diameter / POINTS_PER_MARKER_SIZE));
    ebb_text_add(&drawing->plot, ", \\\n    keyentry %s pointsize 0.6 title %s", marker,
                 ebb_quote_gnuplot(drawing->script, format_group_title(drawing, group)));
}

/* Names the vertices of small groups, except where a name would overlap an earlier one. */
static void write_labels(const struct drawing *drawing) {
    const double font_size = drawing->script->chart->style->font_size / drawing->scale;
    ADD(drawing, commands,
        "set style textbox opaque noborder margins 0.2, 0.2 fillcolor rgb '#40ffffff'\n");
    struct ebb_map_bounds boxes[MAX_LABELS];
    size_t count = 0;
    EBB_FOR_EACH (vertex, drawing->graph.vertices) {
        const size_t rival_count = is_dot(drawing, vertex)
                                       ? 3 * drawing->graph.vertices.count
                                       : drawing->graph.groups.items[vertex->group].vertex_count;
        if (rival_count > MAX_LABELS || count == MAX_LABELS) {
            continue;
        }
        const char *name =
            ebb_wrap_text(drawing->script->arena, vertex->name, MAX_LABEL_COLUMNS, 1);
        const double half_width = (ebb_measure_longest(name, "") + 1) * 0.55 * font_size / 2;
        const struct ebb_map_bounds box = {vertex->x - half_width, vertex->x + half_width,
                                           vertex->y, vertex->y + font_size};
        bool overlaps = false;
        for (size_t i = 0; i < count; i++) {
            overlaps |= box.min_x < boxes[i].max_x && boxes[i].min_x < box.max_x &&
                        box.min_y < boxes[i].max_y && boxes[i].min_y < box.max_y;
        }
        if (!overlaps) {
            boxes[count++] = box;
            ADD(drawing, commands,
                "set label %s at %.7g, %.7g center offset 0, 0.85 boxed front font sprintf(',%%g', "
                "0.85 "
                "* font_size)\n",
                ebb_quote_gnuplot(drawing->script, name), vertex->x, vertex->y);
        }
    }
}

/* A bar of 1, 2 or 5 times a power of ten metres. */
static void write_scale_bar(const struct drawing *drawing) {
    const double max_length = (drawing->frame.max_x - drawing->frame.min_x) / 5;
    const double unit = pow(10, floor(log10(max_length)));
    const double length = unit * (max_length >= 5 * unit ? 5 : max_length >= 2 * unit ? 2 : 1);
    ADD(drawing, commands,
        "set arrow from graph 0, 0 length first %g angle 0 nohead front linewidth 1.2\n"
        "set label '%g %s' at graph 0, 0 offset 0, 0.6 front\n",
        length, length >= 1000 ? length / 1000 : length, length >= 1000 ? "km" : "m");
}

static int compare_edges(const void *first, const void *second) {
    const struct ebb_map_edge *a = first;
    const struct ebb_map_edge *b = second;
    return a->utilization != b->utilization ? EBB_ORDER(a->utilization, b->utilization)
           : a->ends[0] != b->ends[0]       ? EBB_ORDER(a->ends[0], b->ends[0])
                                            : EBB_ORDER(a->ends[1], b->ends[1]);
}

/* Later elements cover earlier ones. */
static void write_plot(struct drawing *drawing) {
    struct ebb_map_graph *graph = &drawing->graph;
    double *utilizations = EBB_NEW(drawing->script->arena, double, graph->vertices.count);
    EBB_FOR_EACH (edge, graph->edges) {
        utilizations[edge->ends[0]] = utilizations[edge->ends[1]] = edge->utilization;
    }
    if (graph->edges.count > 0) {
        qsort(graph->edges.items, graph->edges.count, sizeof *graph->edges.items, compare_edges);
    }
    const bool has_dense_core = choose_line_width(drawing, false) < MAX_LINE_WIDTH / 2;
    if (has_dense_core) {
        write_edges(drawing, false);
    }
    write_edges(drawing, true);
    write_dots(drawing, UNUSED, utilizations);
    write_dots(drawing, USED, utilizations);
    if (!has_dense_core) {
        write_edges(drawing, false);
    }
    for (size_t i = 0; i < graph->groups.count; i++) {
        write_group(drawing, i);
    }
    write_dots(drawing, DEPLETED, utilizations);
    ADD(drawing, commands, "plot NaN%s\nunset output\n}\n", ebb_text_string(&drawing->plot));
}

bool ebb_write_map_script(struct ebb_query *query, struct ebb_chart *chart,
                          struct ebb_script *script) {
    struct drawing drawing = {script, query, .plot.arena = script->arena};
    if (!ebb_load_map_graph(query, &drawing.graph)) {
        return false;
    }
    const size_t positioned_count = drawing.graph.positioned_count;
    if (positioned_count > 0 && positioned_count < drawing.graph.vertices.count) {
        ebb_add_note(query,
                     "Hosts and routers without a position are drawn near their neighbours.");
    }
    ebb_lay_out_map(script->arena, &drawing.graph);
    EBB_FOR_EACH (vertex, drawing.graph.vertices) {
        drawing.leaf_count += is_dot(&drawing, vertex);
    }
    write_frame(&drawing, chart);
    write_color_scale(&drawing);
    write_labels(&drawing);
    if (positioned_count > 1) {
        write_scale_bar(&drawing);
    }
    write_plot(&drawing);
    return true;
}
