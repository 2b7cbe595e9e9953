/* Lays out tables of nodes as indented trees, one below the other in a single panel. x counts
 * character cells, and y counts lines downwards. */
#include "report/chart/chart.h"

#include <string.h>

constexpr double MAX_LINES = 56; /* that fit a page */
constexpr double INDENT = 2.5;

struct tree_builder {
    const struct ebb_query *query;
    const struct ebb_panel *source;
    struct ebb_panel panel; /* has a curve for each series, and then one for the edges */
    double line_count;
    size_t node_count;
};

static const char *get_cell(const struct ebb_query *query, const struct ebb_data_group *node,
                            enum ebb_tree_field field) {
    return ebb_get_field_value(query, query->tree[field], node).text;
}

/* Wraps `text` again, and appends one annotation per line. */
static void add_lines(struct tree_builder *builder, double x, char *text) {
    struct ebb_arena *arena = builder->query->arena;
    for (char *newline = text; (newline = strchr(newline, '\n')) != NULL;) {
        *newline = ' ';
    }
    char *rest = ebb_wrap_text(arena, text, 1.05 * (builder->panel.x.high - x), 8);
    for (const char *line; (line = strsep(&rest, "\n")) != NULL;) {
        EBB_PUSH(arena, builder->panel.annotations, {x, builder->line_count++, line});
    }
}

static void add_subtree(struct tree_builder *builder, const struct ebb_data_group *node,
                        double parent_x, double parent_y) {
    const struct ebb_query *query = builder->query;
    struct ebb_curve *curves = builder->panel.curves.items;
    const double x = parent_x + INDENT;
    const double y = builder->line_count;
    const char *edge = get_cell(query, node, EBB_TREE_EDGE);
    const double path[][2] = {{parent_x, parent_y + 0.4}, {parent_x, y}, {x - 0.7, y}, {NAN, NAN}};
    for (size_t i = 0; !isnan(parent_y) && i < EBB_COUNT(path); i++) {
        EBB_PUSH(query->arena, curves[builder->panel.curves.count - 1].points,
                 ebb_make_data_point(path[i][0], path[i][1]));
    }
    EBB_PUSH(query->arena, curves[node->ranks[EBB_SERIES]].points, ebb_make_data_point(x, y));
    add_lines(builder, x + 1.3,
              ebb_format(query->arena, "%s%s%s%s", get_cell(query, node, EBB_TREE_LABEL),
                         *edge != '\0' ? "  (" : "", edge, *edge != '\0' ? ")" : ""));
    builder->node_count++;
    EBB_FOR_EACH (child, builder->source->data_groups) {
        if (builder->line_count < MAX_LINES && strcmp(get_cell(query, *child, EBB_TREE_PARENT),
                                                      get_cell(query, node, EBB_TREE_NODE)) == 0) {
            add_subtree(builder, *child, x, y);
        }
    }
}

/* A node with an unknown parent is a root. Nodes on a cycle are unreachable and so omitted. */
static void add_forest(struct tree_builder *builder) {
    const struct ebb_query *query = builder->query;
    if (builder->source->title[0] != '\0') {
        builder->line_count += 0.4;
        add_lines(builder, 0, ebb_format(query->arena, "%s:", builder->source->title));
    }
    EBB_FOR_EACH (node, builder->source->data_groups) {
        const char *parent = get_cell(query, *node, EBB_TREE_PARENT);
        bool is_root = builder->line_count < MAX_LINES;
        for (size_t i = 0; is_root && i < builder->source->data_groups.count; i++) {
            is_root = strcmp(get_cell(query, builder->source->data_groups.items[i], EBB_TREE_NODE),
                             parent) != 0;
        }
        if (is_root) {
            add_subtree(builder, *node, 2 - INDENT, NAN);
        }
    }
}

void ebb_build_trees(struct ebb_query *query, struct ebb_chart *chart) {
    bool is_wide = false;
    EBB_FOR_EACH (node, query->data_groups) {
        is_wide |= strlen(get_cell(query, node, EBB_TREE_LABEL)) > 36;
    }
    ebb_choose_width(chart, !is_wide);
    struct tree_builder builder = {query, .panel = chart->panels.items[0]};
    builder.panel.x = (struct ebb_plot_axis){"", .high = chart->text_columns - 3};
    for (size_t i = 0; i <= chart->series.count; i++) {
        EBB_PUSH(query->arena, builder.panel.curves,
                 {.series = i < chart->series.count ? i : EBB_ABSENT});
    }
    for (size_t i = 0; i < chart->panels.count && builder.line_count < MAX_LINES - 3; i++) {
        builder.source = &chart->panels.items[i];
        add_forest(&builder);
    }
    EBB_RETAIN_IF(curve, builder.panel.curves, curve->points.count > 0);
    builder.panel.y = (struct ebb_plot_axis){"", .low = builder.line_count - 0.3, .high = -0.7};
    builder.panel.x.factor = builder.panel.y.factor = 1;
    builder.panel.title = "";
    builder.panel.row = builder.panel.column = 0;
    chart->panels.items[0] = builder.panel;
    chart->panels.count = chart->row_count = chart->column_count = 1;
    chart->panel_lines = builder.line_count + 0.4;
    if (builder.node_count < query->data_groups.count) {
        ebb_add_note(query, "%zu nodes are not shown.",
                     query->data_groups.count - builder.node_count);
    }
}
