#include "report/figure/figure.h"

#include <stdlib.h>
#include <string.h>

#define REFERENCE(member, type) EBB_KEY(struct ebb_reference_curve, member, type)
#define STYLE(member, type) EBB_KEY(struct ebb_style_settings, member, type)
#define FIGURE(member, type) EBB_KEY(struct ebb_figure, member, type)

static const struct ebb_keys reference_keys = {
    .size = sizeof(struct ebb_reference_curve),
    .keys = (const struct ebb_key[]){
        {REFERENCE(label, EBB_TEXT), .required = true, .help = "Its name in the legend"},
        {REFERENCE(x, EBB_TEXT), .shape = EBB_LIST,
         .help = "Numbers in base units, or names of bars; without it, a horizontal line"},
        {REFERENCE(y, EBB_NUMBER), .shape = EBB_LIST, .required = true,
         .help = "A value for each x, in base units"},
        {REFERENCE(where, EBB_TEXT), .shape = EBB_NAMED, .lists = true,
         .help = "Shows it only in panels with such rows"},
        {}}};

static const char *const booleans[] = {"false", "true", NULL};

static const struct ebb_keys style_keys = {
    .size = sizeof(struct ebb_style_settings),
    .keys = (const struct ebb_key[]){
        {STYLE(width, EBB_TEXT),
         .help = "In in, cm, mm or pt; by default 3.33in, or 7in if the content needs it"},
        {STYLE(height, EBB_TEXT), .help = "Like width; by default it follows from the panels"},
        {STYLE(font, EBB_TEXT), .help = "An installed font family; by default sans-serif"},
        {STYLE(font_size, EBB_TEXT), .help = "The size of all text; by default 8pt"},
        {STYLE(grayscale, EBB_CHOICE), .choices = booleans, .help = "Draws without colour"},
        {STYLE(labels, EBB_TEXT), .shape = EBB_NAMED,
         .help = "Replacement labels for columns, swept keys and values, in tables too"},
        {}}};

static const char *const kinds[] = {"lines",   "steps", "points",    "scatter", "bars",
                                    "stacked", "cdf",   "histogram", "tree",    "heatmap",
                                    "box",     "map",   NULL};
static const char *const combinations[] = {"mean", "sum", "max", NULL};
static const char *const log_axes[] = {"none", "x", "y", "xy", NULL};

static const struct ebb_keys figure_keys = {
    .size = sizeof(struct ebb_figure),
    .keys = (const struct ebb_key[]){
        {FIGURE(title, EBB_TEXT), .help = "The heading in the report"},
        {FIGURE(caption, EBB_TEXT), .help = "The text under the heading in the report"},
        {FIGURE(kind, EBB_CHOICE), .choices = kinds,
         .help = "How to draw; by default lines over numbers and bars over names"},
        {FIGURE(from, EBB_TEXT), .fallback = "summary",
         .help = "summary, differences, sensitivity, series, or another table of each run"},
        {FIGURE(x, EBB_TEXT), .help = "A column or swept key; by default time, or a swept key"},
        {FIGURE(y, EBB_TEXT), .shape = EBB_LIST, .help = "Columns; a * stands for any text"},
        {FIGURE(series, EBB_TEXT), .shape = EBB_LIST,
         .help = "Swept keys, columns, metric or match: a colour for each value"},
        {FIGURE(panels, EBB_TEXT), .shape = EBB_LIST,
         .help = "Like series, with a panel for each value"},
        {FIGURE(over, EBB_TEXT), .shape = EBB_LIST, .help = "Swept keys to combine and not show"},
        {FIGURE(needs, EBB_TEXT), .shape = EBB_LIST,
         .help = "Keys that must be swept for the figure to be drawn"},
        {FIGURE(where, EBB_TEXT), .shape = EBB_NAMED, .lists = true,
         .help = "Keeps rows with one of these values, or within bounds such as '>= 100'"},
        {FIGURE(top, EBB_INTEGER), .range = "[1, 40]",
         .help = "Keeps this many values of x, those with the largest y, in descending order"},
        {FIGURE(bins, EBB_INTEGER), .range = "[2, 2000]",
         .help =
             "If there are several series, combines the rows in this many equal intervals of x"},
        {FIGURE(combine, EBB_CHOICE), .choices = combinations, .fallback = "mean",
         .help = "How to aggregate the rows of one repetition that have the same x"},
        {FIGURE(log, EBB_CHOICE), .choices = log_axes,
         .help = "Logarithmic axes; by default those whose values span orders of magnitude"},
        {FIGURE(x_label, EBB_TEXT), .help = "Replaces the label of x; the unit is added"},
        {FIGURE(y_label, EBB_TEXT), .help = "Replaces the label of y; the unit is added"},
        {FIGURE(x_range, EBB_INTERVAL), .help = "In base units"},
        {FIGURE(y_range, EBB_INTERVAL), .help = "In base units"},
        {FIGURE(labels, EBB_TEXT), .shape = EBB_NAMED,
         .help = "Replacement labels for columns, swept keys and values"},
        {FIGURE(units, EBB_TEXT), .shape = EBB_NAMED,
         .help = "Units of columns that are no declared metric, such as s or bytes"},
        {FIGURE(references, EBB_GROUP), .shape = EBB_LIST, .keys = &reference_keys,
         .help = "Reference values to draw beside the results, such as a paper's"},
        {FIGURE(style, EBB_GROUP), .optional = true, .keys = &style_keys,
         .help = "Overrides the top-level style"},
        {}}};

const struct ebb_keys ebb_plot_keys = {
    .size = sizeof(struct ebb_plot_settings),
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct ebb_plot_settings, plots, EBB_GROUP), .shape = EBB_NAMED,
         .keys = &figure_keys, .help = "Figures to draw besides the models' own, by name"},
        {EBB_KEY(struct ebb_plot_settings, style, EBB_GROUP), .optional = true, .keys = &style_keys,
         .help = "The size, font and labels of all figures"},
        {}}};

const char *ebb_get_entry_string(const ebb_entries *entries, const char *name,
                                 const char *fallback) {
    EBB_FOR_EACH (entry, *entries) {
        if (strcmp(entry->name, name) == 0) {
            return *(const char *const *)entry->value;
        }
    }
    return fallback;
}

ebb_names ebb_split_sum(struct ebb_arena *arena, const char *sum) {
    ebb_names terms = {};
    for (const char *plus; (plus = strstr(sum, " + ")) != NULL; sum = plus + strlen(" + ")) {
        EBB_PUSH(arena, terms, ebb_format(arena, "%.*s", (int)(plus - sum), sum));
    }
    EBB_PUSH(arena, terms, sum);
    return terms;
}

bool ebb_figure_is_summary(const struct ebb_figure *figure) {
    return strcmp(figure->from, "summary") == 0 || strcmp(figure->from, "differences") == 0;
}

/* Leaves `points` unchanged if `text` is NULL. */
[[nodiscard]] static bool parse_length(const char *key, const char *text, double min_points,
                                       double max_points, double *points, struct ebb_error *error) {
    static const struct {
        const char *name;
        double points;
    } units[] = {{"pt", 1}, {"", 1}, {"in", 72}, {"cm", 72 / 2.54}, {"mm", 72 / 25.4}};
    if (text == NULL) {
        return true;
    }
    char *unit = NULL;
    const double number = strtod(text, &unit);
    for (size_t i = 0; i < EBB_COUNT(units); i++) {
        *points = number * units[i].points;
        if (strcmp(unit + strspn(unit, " "), units[i].name) == 0 && *points >= min_points &&
            *points <= max_points) {
            return true;
        }
    }
    return ebb_bad_input(error,
                         "`%s` must be a length from %gpt to %gpt, with the unit in, cm, mm or pt; "
                         "found '%s'",
                         key, min_points, max_points, text);
}

ebb_entries ebb_concatenate_entries(struct ebb_arena *arena, ebb_entries first,
                                    ebb_entries second) {
    ebb_entries entries = {};
    for (size_t i = 0; i < first.count + second.count; i++) {
        EBB_PUSH(arena, entries, i < first.count ? first.items[i] : second.items[i - first.count]);
    }
    return entries;
}

bool ebb_apply_style(struct ebb_arena *arena, const struct ebb_style_settings *settings,
                     struct ebb_style *style, struct ebb_error *error) {
    if (settings == NULL) {
        return true;
    }
    style->font = settings->font != NULL ? settings->font : style->font;
    style->is_grayscale = settings->grayscale < 0 ? style->is_grayscale : settings->grayscale > 0;
    style->labels = ebb_concatenate_entries(arena, settings->labels, style->labels);
    /* gnuplot copies the font name into the SVG file without escaping it. */
    if (style->font[0] == '\0' || strpbrk(style->font, "\"'<>&,:\\\n") != NULL) {
        return ebb_bad_input(error, "`font` must be one font family, such as Times; found '%s'",
                             style->font);
    }
    return parse_length("width", settings->width, 108, 3600, &style->width, error) &&
           parse_length("height", settings->height, 72, 3600, &style->height, error) &&
           parse_length("font_size", settings->font_size, 4, 48, &style->font_size, error);
}
