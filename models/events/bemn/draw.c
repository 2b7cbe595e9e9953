/* Draws a model as SVG, from left to right, with the symbols that BEMN shares with BPMN: circles
 * for events, diamonds for operators and dashed boxes for groupings. Lengths are in pixels. */
#include "bemn/bemn.h"
#include "bemn/xml.h"
#include "patterns/pool.h"
#include "repository/query_text.h"

#include <math.h>

static constexpr double RADIUS = 14;
static constexpr double ARC_LENGTH = 26;
static constexpr double PADDING = 10;
static constexpr double LINE_HEIGHT = 15;
static constexpr double CHARACTER_WIDTH = 7.3; /* of a monospaced font of 12 pixels */

struct point {
    double x;
    double y;
};

/* A pattern's bounding box. Its entry and exit lie on one horizontal axis. */
struct layout {
    const struct ebb_pattern_ast *pattern;
    ebb_names captions;
    bool has_frame;
    double width;
    double above; /* the axis */
    double below;
    double content_width; /* this and `content_above` exclude the frame */
    double content_above;
    struct layout *children;
};

struct canvas {
    xmlTextWriter *xml;
    struct ebb_arena *arena;
};

static double measure_lines(ebb_names lines) {
    double max_length = 0;
    for (size_t i = 0; i < lines.count; i++) {
        max_length = fmax(max_length, xmlUTF8Strlen((const xmlChar *)lines.items[i]));
    }
    return max_length * CHARACTER_WIDTH;
}

static const char *format_filter(struct ebb_arena *arena, const char *operand,
                                 const struct ebb_filter_ast *filter) {
    return ebb_format(arena, "%s %s %s", operand, ebb_comparison_names[filter->comparison],
                      ebb_digits(filter->value).text);
}

static ebb_names list_captions(struct ebb_arena *arena, const struct ebb_pattern_ast *pattern) {
    ebb_names lines = {};
    if (pattern->op == EBB_LEAF) {
        EBB_PUSH(arena, lines, ebb_get_leaf_ast_name(pattern));
    } else if (ebb_is_repetition(pattern->op)) {
        EBB_PUSH(arena, lines,
                 ebb_format(arena, "%u times%s", pattern->count,
                            pattern->op == EBB_REP_OVERLAP ? ", overlapping" : ""));
    }
    const char *const options[] = {
        pattern->is_negated ? "must not occur" : NULL,
        pattern->label != NULL ? ebb_format(arena, "as %s", pattern->label) : NULL,
        pattern->window.seconds > 0
            ? ebb_format(arena, "within %s", ebb_format_window(pattern->window, arena))
            : NULL,
        pattern->has_selection ? ebb_policy_names[pattern->selection] : NULL};
    for (size_t i = 0; i < EBB_COUNT(options); i++) {
        if (options[i] != NULL) {
            EBB_PUSH(arena, lines, options[i]);
        }
    }
    for (size_t i = 0; i < pattern->filters.count; i++) {
        EBB_PUSH(
            arena, lines,
            format_filter(arena, pattern->filters.items[i].payload, &pattern->filters.items[i]));
    }
    for (size_t i = 0; i < pattern->payloads.count; i++) {
        EBB_PUSH(arena, lines, ebb_format(arena, "select %s", pattern->payloads.items[i]));
    }
    return lines;
}

static bool has_branches(const struct ebb_pattern_ast *pattern) {
    return pattern->op == EBB_AND || pattern->op == EBB_OR;
}

static struct layout compute_layout(struct ebb_arena *arena,
                                    const struct ebb_pattern_ast *pattern) {
    struct layout layout = {.pattern = pattern,
                            .captions = list_captions(arena, pattern),
                            .children = EBB_NEW(arena, struct layout, pattern->children.count)};
    const double caption_height = (double)layout.captions.count * LINE_HEIGHT;
    if (pattern->op == EBB_LEAF) {
        layout.width = fmax(2 * RADIUS, measure_lines(layout.captions));
        layout.above = RADIUS;
        layout.below = RADIUS + caption_height + 4;
        return layout;
    }
    for (size_t i = 0; i < pattern->children.count; i++) {
        const struct layout child = layout.children[i] =
            compute_layout(arena, pattern->children.items[i]);
        if (has_branches(pattern)) {
            layout.width = fmax(layout.width, child.width + 2 * (2 * RADIUS + ARC_LENGTH));
            layout.below += child.above + child.below + (i > 0 ? PADDING : 0);
        } else {
            layout.width += child.width + (i > 0 ? ARC_LENGTH : 0);
            layout.above = fmax(layout.above, child.above);
            layout.below = fmax(layout.below, child.below);
        }
    }
    if (has_branches(pattern)) {
        /* The axis is midway between those of the first and the last branch. */
        layout.above = (layout.children[0].above + layout.below -
                        layout.children[pattern->children.count - 1].below) /
                       2;
        layout.below -= layout.above;
    }
    layout.content_width = layout.width;
    layout.content_above = layout.above;
    layout.has_frame = layout.captions.count > 0;
    if (layout.has_frame) {
        layout.width = fmax(layout.width, measure_lines(layout.captions)) + 2 * PADDING;
        layout.above += caption_height + PADDING;
        layout.below += PADDING;
    }
    return layout;
}

static const char *format_length(const struct canvas *canvas, double length) {
    return ebb_format(canvas->arena, "%.1f", length);
}

/* `top` is the top left of the first line, or its top center if `anchor` is "middle". */
static void draw_lines(const struct canvas *canvas, ebb_names lines, struct point top,
                       const char *anchor) {
    for (size_t i = 0; i < lines.count; i++) {
        EBB_XML_ELEMENT(canvas->xml, "text", lines.items[i], "x", format_length(canvas, top.x), "y",
                        format_length(canvas, top.y + (double)(i + 1) * LINE_HEIGHT - 1),
                        "text-anchor", anchor, "fill", "black", "stroke", "none");
    }
}

static void draw_circle(const struct canvas *canvas, struct point center, double radius,
                        const char *stroke_width) {
    EBB_XML_ELEMENT(canvas->xml, "circle", NULL, "cx", format_length(canvas, center.x), "cy",
                    format_length(canvas, center.y), "r", format_length(canvas, radius),
                    "stroke-width", stroke_width);
}

/* An arc runs horizontally, vertically at `turn_x`, and horizontally again. */
static void draw_arc(const struct canvas *canvas, struct point from, double turn_x,
                     struct point to) {
    EBB_XML_ELEMENT(
        canvas->xml, "path", NULL, "d",
        ebb_format(canvas->arena, "M%.1f %.1fH%.1fV%.1fH%.1f", from.x, from.y, turn_x, to.y, to.x),
        "marker-end", "url(#arrow)");
}

static void draw_operator(const struct canvas *canvas, enum ebb_operator op, struct point center) {
    EBB_XML_ELEMENT(canvas->xml, "path", NULL, "d",
                    ebb_format(canvas->arena, "M%.1f %.1fl%g %gl%g %gl%g %gz", center.x - RADIUS,
                               center.y, RADIUS, -RADIUS, RADIUS, RADIUS, -RADIUS, RADIUS));
    if (op == EBB_OR) {
        draw_circle(canvas, center, RADIUS / 2.5, "2");
    } else {
        EBB_XML_ELEMENT(canvas->xml, "path", NULL, "d",
                        ebb_format(canvas->arena, "M%.1f %.1fh12m-6 -6v12", center.x - 6, center.y),
                        "stroke-width", "2.5");
    }
}

/* The end of what has been drawn, and where an arc from it may turn. */
struct port {
    struct point point;
    double turn_x;
};

static struct port make_port(double x, double y) {
    return (struct port){{x, y}, x};
}

static struct port draw_pattern(const struct canvas *canvas, const struct layout *layout,
                                struct point origin, struct port source);

static struct port draw_branches(const struct canvas *canvas, const struct layout *layout,
                                 struct point origin, struct port source) {
    const struct point join = {origin.x + layout->content_width - 2 * RADIUS, origin.y};
    draw_arc(canvas, source.point, source.turn_x, origin);
    draw_operator(canvas, layout->pattern->op, (struct point){origin.x + RADIUS, origin.y});
    draw_operator(canvas, layout->pattern->op, (struct point){join.x + RADIUS, join.y});
    const struct port split = {{origin.x + 2 * RADIUS, origin.y},
                               origin.x + 2 * RADIUS + ARC_LENGTH / 3};
    double top = origin.y - layout->content_above;
    for (size_t i = 0; i < layout->pattern->children.count; i++) {
        const struct layout *child = &layout->children[i];
        const struct point child_origin = {origin.x + (layout->content_width - child->width) / 2,
                                           top + child->above};
        draw_arc(canvas, draw_pattern(canvas, child, child_origin, split).point,
                 join.x - 2 * ARC_LENGTH / 3, join);
        top += child->above + child->below + PADDING;
    }
    return make_port(join.x + 2 * RADIUS, join.y);
}

/* `origin` is the left end of the axis. Draws the arc from `source` too, and returns the exit. */
static struct port draw_pattern(const struct canvas *canvas, const struct layout *layout,
                                struct point origin, struct port source) {
    if (layout->pattern->op == EBB_LEAF) {
        const struct point center = {origin.x + layout->width / 2, origin.y};
        draw_arc(canvas, source.point, source.turn_x, (struct point){center.x - RADIUS, center.y});
        draw_circle(canvas, center, RADIUS, "1");
        draw_circle(canvas, center, RADIUS - 3, "1");
        draw_lines(canvas, layout->captions, (struct point){center.x, center.y + RADIUS}, "middle");
        return make_port(center.x + RADIUS, center.y);
    }
    if (layout->has_frame) {
        EBB_XML_ELEMENT(canvas->xml, "rect", NULL, "x", format_length(canvas, origin.x), "y",
                        format_length(canvas, origin.y - layout->above), "width",
                        format_length(canvas, layout->width), "height",
                        format_length(canvas, layout->above + layout->below), "rx", "8",
                        "stroke-dasharray", "5 3");
        draw_lines(canvas, layout->captions,
                   (struct point){origin.x + PADDING, origin.y - layout->above + 2}, "start");
    }
    origin.x += (layout->width - layout->content_width) / 2;
    if (has_branches(layout->pattern)) {
        return draw_branches(canvas, layout, origin, source);
    }
    for (size_t i = 0; i < layout->pattern->children.count; i++) {
        source = draw_pattern(canvas, &layout->children[i], origin, source);
        origin.x += layout->children[i].width + ARC_LENGTH;
    }
    return source;
}

static ebb_names list_header_lines(struct ebb_arena *arena, const struct ebb_bemn_model *model) {
    const struct ebb_query_ast *query = &model->query;
    ebb_names lines = {};
    EBB_PUSH(arena, lines,
             ebb_format(arena, "%s: window %s, selection %s", model->name,
                        ebb_format_window(query->window, arena),
                        ebb_policy_names[query->selection]));
    for (size_t i = 0; i < query->payloads.count; i++) {
        EBB_PUSH(arena, lines, ebb_format(arena, "select %s", query->payloads.items[i]));
    }
    for (size_t i = 0; i < query->aggregates.count; i++) {
        const struct ebb_filter_ast *aggregate = &query->aggregates.items[i];
        EBB_PUSH(arena, lines,
                 format_filter(arena,
                               ebb_format(arena, "having %s(%s)",
                                          ebb_event_function_names[aggregate->function],
                                          aggregate->payload),
                               aggregate));
    }
    const ebb_clause_texts clauses = ebb_format_clauses(&query->clauses, arena);
    for (size_t i = 0; i < clauses.count; i++) {
        EBB_PUSH(arena, lines,
                 ebb_format(arena, "%s %s", clauses.items[i].key, clauses.items[i].value));
    }
    return lines;
}

void ebb_bemn_draw(const struct ebb_bemn_model *model, FILE *out) {
    const struct canvas canvas = {ebb_xml_open_writer(out), ebb_arena_create()};
    const struct layout layout = compute_layout(canvas.arena, model->query.pattern);
    const ebb_names header = list_header_lines(canvas.arena, model);
    const struct point origin = {PADDING + 2 * RADIUS + ARC_LENGTH,
                                 2 * PADDING + (double)header.count * LINE_HEIGHT + layout.above};
    const struct point end = {origin.x + layout.width + ARC_LENGTH, origin.y};
    EBB_XML_START(
        canvas.xml, "svg", "xmlns", "http://www.w3.org/2000/svg", "width",
        format_length(&canvas, fmax(end.x + 2 * RADIUS, PADDING + measure_lines(header)) + PADDING),
        "height", format_length(&canvas, origin.y + layout.below + PADDING), "font-family",
        "monospace", "font-size", "12", "fill", "none", "stroke", "black");
    EBB_XML_ELEMENT(canvas.xml, "rect", NULL, "width", "100%", "height", "100%", "fill", "white",
                    "stroke", "none");
    EBB_XML_START(canvas.xml, "marker", "id", "arrow", "markerWidth", "8", "markerHeight", "8",
                  "refX", "8", "refY", "4", "orient", "auto");
    EBB_XML_ELEMENT(canvas.xml, "path", NULL, "d", "M0 1L8 4L0 7z", "fill", "black", "stroke",
                    "none");
    ebb_xml_end_element(canvas.xml, NULL);
    draw_lines(&canvas, header, (struct point){PADDING, PADDING / 2}, "start");
    draw_circle(&canvas, (struct point){PADDING + RADIUS, origin.y}, RADIUS, "1");
    const struct port last =
        draw_pattern(&canvas, &layout, origin, make_port(PADDING + 2 * RADIUS, origin.y));
    draw_arc(&canvas, last.point, last.turn_x, end);
    draw_circle(&canvas, (struct point){end.x + RADIUS, end.y}, RADIUS - 1, "3");
    ebb_xml_close_writer(canvas.xml);
    ebb_arena_destroy(canvas.arena);
}
