#include "cli/overview.h"

#include "cli/analysis.h"
#include "cli/progress.h"

#include <ebbsim/text.h>

#include <string.h>

constexpr size_t MAX_ROWS = 24;
constexpr size_t MAX_INFO_MESSAGES = 12;
constexpr int COLUMN_GAP = 2;

struct column {
    const char *cells[MAX_ROWS + 2]; /* two header lines, then one line per point */
    size_t width;
    bool is_left_aligned;
};

typedef EBB_VECTOR(size_t) column_indices;

/* `text` is UTF-8. */
static size_t count_code_points(const char *text) {
    size_t width = 0;
    for (; *text != '\0'; text++) {
        width += (*text & 0xC0) != 0x80;
    }
    return width;
}

static const char *format_short_number(struct ebb_arena *arena, double value, int digits) {
    const double magnitude = fabs(value);
    if (magnitude >= 1e6 && magnitude < 1e12) {
        return magnitude < 1e9 ? ebb_format(arena, "%.*gM", EBB_MAX(digits, 3), value / 1e6)
                               : ebb_format(arena, "%.*gG", EBB_MAX(digits, 3), value / 1e9);
    }
    return magnitude >= pow(10, digits) - 0.5 && magnitude < 1e6
               ? ebb_format(arena, "%.0f", value)
               : ebb_format(arena, "%.*g", digits, value);
}

static const char *format_estimate(const struct ebb_study_results *results, size_t point,
                                   size_t column) {
    const struct ebb_sample sample = ebb_get_point_sample(results, point, column);
    const double width = ebb_sample_ci95(&sample);
    if (sample.count == 0) {
        return "-";
    }
    struct ebb_text text = {.arena = results->arena};
    ebb_text_add(&text, "%s", format_short_number(results->arena, sample.mean, 4));
    if (width > 0) {
        ebb_text_add(&text, " ± %s", format_short_number(results->arena, width, 2));
    }
    if (sample.count < results->points[point].states[EBB_RUN_OK]) {
        ebb_text_add(&text, " (n=%zu)", sample.count);
    }
    return ebb_text_string(&text);
}

static const char *format_run_count(const struct ebb_study_results *results, size_t point) {
    const size_t *states = results->points[point].states;
    return ebb_count_failures(states) > 0
               ? ebb_format(results->arena, "%zu (%zu failed)", states[EBB_RUN_OK],
                            ebb_count_failures(states))
               : ebb_format(results->arena, "%zu", states[EBB_RUN_OK]);
}

static const char *format_metric_name(const struct ebb_study_results *results,
                                      const struct ebb_registry *registry, size_t column) {
    const char *name = results->columns.items[column];
    const char *unit = ebb_registry_find_metric(registry, name, NULL)->unit;
    return unit != NULL && strstr(name, unit) != name + strlen(name) - strlen(unit)
               ? ebb_format(results->arena, "%s (%s)", name, unit)
               : name;
}

/* Whether the column is a metric of a model that another model lists under `needs`. */
static bool is_dependency_metric(const struct ebb_scenario *scenario, const char *column) {
    for (size_t i = 0; i < scenario->models.count; i++) {
        const char *needed = scenario->models.items[i]->needs;
        if (needed != NULL && strncmp(column, needed, strlen(needed)) == 0 &&
            column[strlen(needed)] == '.') {
            return true;
        }
    }
    return false;
}

/* Returns the headline columns, or all model metrics if no model declares a headline. */
static column_indices select_headline_columns(const struct ebb_study_results *results,
                                              const struct ebb_scenario *scenario) {
    column_indices headline_columns = {};
    column_indices fallback_columns = {};
    bool has_model_headline = false;
    for (size_t column = 0; column < results->columns.count; column++) {
        const char *name = results->columns.items[column];
        const struct ebb_metric *metric = ebb_registry_find_metric(scenario->registry, name, NULL);
        const bool is_simulator_metric = strncmp(name, "live.", strlen("live.")) == 0 ||
                                         strncmp(name, "network.", strlen("network.")) == 0 ||
                                         strncmp(name, "platform.", strlen("platform.")) == 0;
        if (metric == NULL || is_dependency_metric(scenario, name)) {
            continue;
        }
        if (metric->headline) {
            EBB_PUSH(results->arena, headline_columns, column);
            has_model_headline |= !is_simulator_metric;
        }
        if (metric->headline || !is_simulator_metric) {
            EBB_PUSH(results->arena, fallback_columns, column);
        }
    }
    return has_model_headline ? headline_columns : fallback_columns;
}

/* Returns the first accuracy metric, preferring a headline. `metric` is NULL if there is none. */
static struct ebb_objective find_accuracy_metric(const struct ebb_study_results *results,
                                                 const struct ebb_scenario *scenario) {
    struct ebb_objective objective = {};
    for (size_t column = 0; column < results->columns.count; column++) {
        const char *name = results->columns.items[column];
        const struct ebb_metric *metric = ebb_registry_find_metric(scenario->registry, name, NULL);
        if (metric == NULL || !metric->accuracy || is_dependency_metric(scenario, name)) {
            continue;
        }
        if (metric->headline) {
            return (struct ebb_objective){name, metric->maximize};
        }
        if (objective.metric == NULL) {
            objective = (struct ebb_objective){name, metric->maximize};
        }
    }
    return objective;
}

/* Returns the columns of `leading_metrics`, then the other `headlines`. */
static column_indices order_columns(const struct ebb_study_results *results,
                                    const ebb_names *leading_metrics,
                                    const column_indices *headlines) {
    bool *is_listed = EBB_NEW(results->arena, bool, results->columns.count);
    column_indices columns = {};
    for (size_t i = 0; i < leading_metrics->count + headlines->count; i++) {
        const size_t column = i < leading_metrics->count
                                  ? ebb_find_metric_column(results, leading_metrics->items[i])
                                  : headlines->items[i - leading_metrics->count];
        if (column != EBB_ABSENT && !is_listed[column]) {
            is_listed[column] = true;
            EBB_PUSH(results->arena, columns, column);
        }
    }
    return columns;
}

/* Splits `name` into two header lines after its last dot, to keep the column narrow. */
static struct column create_column(struct ebb_arena *arena, const char *name,
                                   bool is_left_aligned) {
    const char *dot = strrchr(name, '.');
    const int split = dot != NULL ? (int)(dot - name) + 1 : 0;
    return (struct column){.cells = {ebb_format(arena, "%.*s", split, name), name + split},
                           .is_left_aligned = is_left_aligned};
}

static void print_columns(const struct column *columns, size_t count, size_t lines, FILE *out) {
    for (size_t line = 0; line < lines; line++) {
        for (const struct column *column = columns; column < columns + count; column++) {
            const int padding = (int)(column->width - count_code_points(column->cells[line]));
            fprintf(out, "%*s%s%*s", COLUMN_GAP + (column->is_left_aligned ? 0 : padding), "",
                    column->cells[line],
                    column->is_left_aligned && column < columns + count - 1 ? padding : 0, "");
        }
        fputc('\n', out);
    }
}

static void update_column_width(struct column *column, size_t lines) {
    for (size_t line = 0; line < lines; line++) {
        column->width = EBB_MAX(column->width, count_code_points(column->cells[line]));
    }
}

/* Fills in the columns of the swept keys and the run count, and returns their total width. */
static size_t add_label_columns(const struct ebb_study_results *results,
                                const ebb_point_indices *points, struct column *columns) {
    const struct ebb_study *study = results->study;
    const size_t row_count = points->count;
    const size_t key_count = study->axes.count;
    size_t width = 0;
    for (size_t i = 0; i <= key_count; i++) {
        columns[i] = create_column(results->arena, i < key_count ? study->axes.items[i].key : "n",
                                   i < key_count);
        for (size_t row = 0; row < row_count; row++) {
            columns[i].cells[row + 2] = i < key_count
                                            ? study->points.items[points->items[row]].values[i].text
                                            : format_run_count(results, points->items[row]);
        }
        update_column_width(&columns[i], row_count + 2);
        width += COLUMN_GAP + columns[i].width;
    }
    return width;
}

/* Metrics that exceed the terminal width continue in further tables, up to a limit on the total
 * line count. */
static void print_table(const struct ebb_study_results *results,
                        const struct ebb_registry *registry, const column_indices *metrics,
                        const ebb_point_indices *points, FILE *out) {
    const size_t row_count = points->count;
    const size_t label_count = results->study->axes.count + 1;
    struct column *columns = EBB_NEW(results->arena, struct column, label_count + metrics->count);
    const size_t label_width = add_label_columns(results, points, columns);
    size_t printed_count = 0;
    for (size_t lines = 0; printed_count < metrics->count && lines < MAX_ROWS + 4;
         lines += row_count + 3) {
        size_t count = label_count;
        for (size_t used = label_width; printed_count < metrics->count; printed_count++, count++) {
            const size_t metric = metrics->items[printed_count];
            columns[count] =
                create_column(results->arena, format_metric_name(results, registry, metric), false);
            for (size_t row = 0; row < row_count; row++) {
                columns[count].cells[row + 2] =
                    format_estimate(results, points->items[row], metric);
            }
            update_column_width(&columns[count], row_count + 2);
            used += COLUMN_GAP + columns[count].width;
            if (count > label_count && used > ebb_get_terminal_width(fileno(out))) {
                break;
            }
        }
        fputs(lines > 0 ? "\n" : "", out);
        print_columns(columns, count, row_count + 2, out);
    }
    if (row_count < results->study->points.count) {
        fprintf(out, "  and %zu more in summary.csv\n", results->study->points.count - row_count);
    }
}

static void print_list(const struct ebb_study_results *results, const struct ebb_registry *registry,
                       const column_indices *metrics, FILE *out) {
    struct column columns[2] = {{.is_left_aligned = true}, {.is_left_aligned = true}};
    const size_t line_count = EBB_MIN(metrics->count, MAX_ROWS);
    for (size_t line = 0; line < line_count; line++) {
        columns[0].cells[line] = format_metric_name(results, registry, metrics->items[line]);
        columns[1].cells[line] = format_estimate(results, 0, metrics->items[line]);
    }
    update_column_width(&columns[0], line_count);
    update_column_width(&columns[1], line_count);
    print_columns(columns, EBB_COUNT(columns), line_count, out);
}

ebb_names ebb_truncate_info_messages(struct ebb_arena *arena, const ebb_names *messages,
                                     size_t max_count) {
    ebb_names lines = {};
    for (size_t i = 0; i < EBB_MIN(messages->count, max_count); i++) {
        EBB_PUSH(arena, lines, messages->items[i]);
    }
    const size_t omitted_count = messages->count - lines.count;
    if (omitted_count > 0) {
        EBB_PUSH(arena, lines,
                 ebb_format(arena,
                            "(%zu more info message%s omitted; each run.json has those of its run)",
                            omitted_count, ebb_plural(omitted_count)));
    }
    return lines;
}

void ebb_print_overview(const struct ebb_study_results *results,
                        const struct ebb_scenario *scenario, FILE *out) {
    const struct ebb_study *study = results->study;
    const ebb_names info_messages = ebb_truncate_info_messages(
        results->arena, &results->info_messages.strings, MAX_INFO_MESSAGES);
    for (size_t i = 0; i < info_messages.count; i++) {
        fprintf(out, "%s\n", info_messages.items[i]);
    }
    fprintf(out, "\n%s, network model:", study->name);
    for (size_t i = 0; i < results->networks.strings.count; i++) {
        fprintf(out, "%s %s", i > 0 ? " and" : "", results->networks.strings.items[i]);
    }
    fputs(results->runs.count > study->points.count ? "; means ± 95% intervals\n" : "\n", out);
    const column_indices headlines = select_headline_columns(results, scenario);
    const struct ebb_objective accuracy = find_accuracy_metric(results, scenario);
    const struct ebb_listed_points listed =
        ebb_choose_listed_points(results, accuracy.metric != NULL ? &accuracy : NULL, MAX_ROWS);
    const column_indices metrics = order_columns(results, &listed.metrics, &headlines);
    if (listed.heading != NULL) {
        fprintf(out, "%s:\n", listed.heading);
    }
    if (study->axes.count == 0) {
        print_list(results, scenario->registry, &metrics, out);
    } else {
        print_table(results, scenario->registry, &metrics, &listed.points, out);
    }
    fputc('\n', out);
    ebb_print_analysis(results, out);
    size_t imprecise_count = 0;
    for (size_t point = 0; point < study->points.count; point++) {
        imprecise_count += results->points[point].imprecise;
    }
    if (imprecise_count > 0) {
        fprintf(out, "%s did not reach its precision at %zu point%s.\n", study->precision->metric,
                imprecise_count, ebb_plural(imprecise_count));
    }
}
