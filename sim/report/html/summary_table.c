/* Renders summary.csv and the tables with its columns as HTML. */
#include "report/html/page.h"

#include <string.h>

constexpr size_t MAX_COLUMNS = 10; /* that fit 1,300 px; cells wrap if necessary */
constexpr size_t MIN_METRIC_COLUMNS = 3;

struct column {
    const char *heading; /* a <th> element */
    const char *metric;  /* NULL for the columns that identify a row */
    ebb_names cells;     /* a <td> element for each row; "" if the value is undefined */
};

typedef EBB_VECTOR(struct column) column_vector;

static const char *format_text_cell(struct ebb_arena *arena, const char *text, double number) {
    return text[0] == '\0' ? ""
                           : ebb_format(arena, "<td data-value=\"%s\">%s", ebb_digits(number).text,
                                        ebb_escape_html(arena, text));
}

static const char *format_estimate_cell(struct ebb_arena *arena, struct ebb_estimate estimate,
                                        const char *base_unit) {
    const double magnitude = fmax(fabs(estimate.mean), estimate.interval);
    const struct ebb_display_unit unit = ebb_choose_display_unit(arena, magnitude, base_unit);
    const struct ebb_rounded_estimate rounded = ebb_round_estimate(arena, estimate, unit.factor);
    const char *suffix = ebb_escape_html(arena, unit.suffix);
    struct ebb_text cell = {.arena = arena};
    ebb_text_add(&cell, "<td class=number data-value=\"%s\"><span>%s%s</span>",
                 ebb_digits(estimate.mean).text, rounded.mean, suffix);
    if (rounded.interval != NULL) {
        ebb_text_add(&cell, " <small>± %s%s</small>", rounded.interval, suffix);
    }
    if (estimate.run_count > 0) {
        ebb_text_add(&cell, " <small class=partial>(n = %.0f)</small>", estimate.run_count);
    }
    return ebb_text_string(&cell);
}

/* Returns the columns of the swept keys, then the numbers of successful and of failed runs. */
static column_vector format_key_columns(const struct ebb_page *page,
                                        const struct ebb_summary *summary) {
    struct ebb_arena *arena = page->html.arena;
    const struct ebb_scenario *scenario = &page->results->scenario;
    column_vector columns = {};
    for (size_t axis = 0; axis < scenario->axes.count; axis++) {
        const char *label = ebb_format_axis_label(arena, scenario, page->labels, axis);
        struct column column = {.heading =
                                    ebb_format(arena, "<th>%s", ebb_escape_html(arena, label))};
        EBB_FOR_EACH (row, summary->rows) {
            const struct ebb_sweep_value value = scenario->points.items[row->point][axis];
            const char *text = ebb_get_entry_string(page->labels, value.text, value.text);
            EBB_PUSH(arena, column.cells, format_text_cell(arena, text, value.number));
        }
        EBB_PUSH(arena, columns, column);
    }
    for (int is_failed = 0; is_failed < 2; is_failed++) {
        struct column column = {.heading = is_failed ? "<th>Failed" : "<th>Runs"};
        EBB_FOR_EACH (row, summary->rows) {
            const double count = !is_failed              ? row->run_count
                                 : row->failed_count > 0 ? row->failed_count
                                                         : NAN;
            EBB_PUSH(arena, column.cells, format_text_cell(arena, ebb_digits(count).text, count));
        }
        EBB_PUSH(arena, columns, column);
    }
    return columns;
}

static column_vector format_metric_columns(const struct ebb_page *page,
                                           const struct ebb_summary *summary,
                                           const ebb_names *selected) {
    struct ebb_arena *arena = page->html.arena;
    const struct ebb_scenario *scenario = &page->results->scenario;
    column_vector columns = {};
    for (size_t index = 0; index < summary->metrics.count; index++) {
        const char *name = summary->metrics.items[index];
        const struct ebb_metric *metric = ebb_registry_find_metric(scenario->registry, name, NULL);
        const bool is_headline = metric != NULL && metric->headline;
        if (selected != NULL &&
            !(selected->count > 0 ? ebb_names_have(selected, name) : is_headline)) {
            continue;
        }
        const struct ebb_column_metadata metadata =
            ebb_get_column_metadata(arena, scenario, NULL, name);
        const char *help = ebb_escape_html(arena, metric != NULL ? metric->help : name);
        const char *label =
            ebb_escape_html(arena, ebb_get_entry_string(page->labels, name, metadata.label));
        struct column column = {ebb_format(arena, "<th class=number title=\"%s\">%s<code>%s</code>",
                                           help, label, ebb_escape_html(arena, name)),
                                .metric = name};
        EBB_FOR_EACH (row, summary->rows) {
            const struct ebb_estimate estimate = row->estimates[index];
            EBB_PUSH(arena, column.cells,
                     isnan(estimate.mean) ? ""
                                          : format_estimate_cell(arena, estimate, metadata.unit));
        }
        EBB_PUSH(arena, columns, column);
    }
    return columns;
}

/* Returns whether the column varies. If not, appends its value to `constants`. */
static bool keep_column(const struct column *column, struct ebb_text *constants) {
    EBB_FOR_EACH (cell, column->cells) {
        if (strcmp(*cell, column->cells.items[0]) != 0) {
            return true;
        }
    }
    if (column->cells.count > 0 && column->cells.items[0][0] != '\0') {
        ebb_text_add(constants, "<table><tr>%s%s</table>\n", column->heading,
                     column->cells.items[0]);
    }
    return false;
}

/* Unless it `has_all_rows`, omits the rows in which no metric has a value. */
static void add_table(struct ebb_text *html, const column_vector *columns, bool has_all_rows) {
    ebb_text_add(html, "<div class=scroll tabindex=0><table class=sortable>\n<thead><tr>");
    EBB_FOR_EACH (column, *columns) {
        ebb_text_add(html, "%s", column->heading);
    }
    ebb_text_add(html, "\n<tbody>");
    for (size_t row = 0; row < columns->items[0].cells.count; row++) {
        struct ebb_text cells = {.arena = html->arena};
        bool is_shown = has_all_rows;
        EBB_FOR_EACH (column, *columns) {
            const char *cell = column->cells.items[row];
            is_shown |= column->metric != NULL && cell[0] != '\0';
            ebb_text_add(&cells, "%s",
                         cell[0] != '\0'          ? cell
                         : column->metric != NULL ? "<td class=number>–"
                                                  : "<td>–");
        }
        ebb_text_add(html, "%s%s", is_shown ? "\n<tr>" : "",
                     is_shown ? ebb_text_string(&cells) : "");
    }
    ebb_text_add(html, "\n</table></div>\n");
}

void ebb_add_summary_tables(struct ebb_page *page, struct ebb_summary summary, size_t max_rows,
                            const ebb_names *selected) {
    struct ebb_text *html = &page->html;
    struct ebb_text constants = {.arena = html->arena};
    if (summary.rows.count > max_rows) {
        ebb_text_add(html, "<p>The first %zu of %zu rows:</p>\n", max_rows, summary.rows.count);
        summary.rows.count = max_rows;
    }
    column_vector columns = format_key_columns(page, &summary);
    column_vector metrics = format_metric_columns(page, &summary, selected);
    EBB_RETAIN_IF(column, columns, keep_column(column, &constants));
    EBB_RETAIN_IF(column, metrics, keep_column(column, &constants));
    const size_t key_count = columns.count;
    const size_t max_count = EBB_MAX(MAX_COLUMNS, key_count + MIN_METRIC_COLUMNS);
    size_t table_count = 0;
    ebb_text_add(html, "<div class=tables>\n");
    EBB_FOR_EACH (metric, metrics) {
        /* If one table is not enough, it preferably ends with the metrics of a model. */
        const bool starts_model =
            columns.count >= key_count + MIN_METRIC_COLUMNS &&
            key_count + metrics.count > max_count &&
            strncmp(metric->metric, metric[-1].metric, strcspn(metric->metric, ".") + 1) != 0;
        if (columns.count == max_count || starts_model) {
            add_table(html, &columns, table_count++ == 0);
            columns.count = key_count;
        }
        EBB_PUSH(html->arena, columns, *metric);
    }
    if (columns.count > 0) {
        add_table(html, &columns, table_count == 0);
    }
    const bool has_heading = summary.rows.count > 1 && constants.bytes.count > 0;
    ebb_text_add(html, "%s<div class=constants>\n%s</div></div>\n",
                 has_heading ? "<p>The same in every row:</p>" : "", ebb_text_string(&constants));
}
