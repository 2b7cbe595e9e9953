/* Selects the rows, columns and best values of a pivot table. */
#include "table/table.h"

#include "report/figure/figure_list.h"
#include "table/formats.h"

#include <string.h>

constexpr size_t MAX_COLUMNS = 100;

typedef EBB_VECTOR(size_t) index_vector;

struct pivot_builder {
    struct ebb_arena *arena;
    const struct ebb_scenario *scenario;
    struct ebb_summary summary; /* only the rows that satisfy --where */
    ebb_entries labels;
    index_vector row_axes, column_axes;
    index_vector metrics; /* indices into the summary's metrics */
    struct ebb_error *error;
};

static ebb_names split_list(struct ebb_arena *arena, const char *list) {
    ebb_names items = {};
    char *rest = list != NULL ? ebb_format(arena, "%s", list) : NULL;
    for (const char *item; (item = strsep(&rest, ",")) != NULL;) {
        EBB_PUSH(arena, items, item + strspn(item, " "));
    }
    return items;
}

static bool contains_index(const index_vector *indices, size_t index) {
    for (size_t i = 0; i < indices->count; i++) {
        if (indices->items[i] == index) {
            return true;
        }
    }
    return false;
}

/* Returns EBB_ABSENT on error. */
[[nodiscard]] static size_t resolve_axis(const struct pivot_builder *builder, const char *option,
                                         const char *name) {
    const ebb_axis_vector *axes = &builder->scenario->axes;
    const size_t axis = ebb_find_axis(builder->scenario, name, true);
    struct ebb_text keys = {.arena = builder->arena};
    for (size_t i = 0; i < axes->count; i++) {
        ebb_text_add(&keys, "%s%s", i > 0 ? ", " : "", axes->items[i].key);
    }
    if (axis == EBB_ABSENT) {
        ebb_error_set(builder->error, EBB_BAD_INPUT,
                      "%s: '%s' is not a swept key; the study sweeps %s", option, name,
                      axes->count > 0 ? ebb_text_string(&keys) : "none");
    }
    return axis;
}

[[nodiscard]] static bool resolve_axes(struct pivot_builder *builder, const char *option,
                                       const char *list, index_vector *axes) {
    const ebb_names names = split_list(builder->arena, list);
    for (size_t i = 0; i < names.count; i++) {
        const size_t axis = resolve_axis(builder, option, names.items[i]);
        if (axis == EBB_ABSENT) {
            return false;
        }
        if (contains_index(&builder->row_axes, axis) ||
            contains_index(&builder->column_axes, axis)) {
            return ebb_bad_input(builder->error, "%s: the key '%s' is listed twice", option,
                                 names.items[i]);
        }
        EBB_PUSH(builder->arena, *axes, axis);
    }
    return true;
}

static const struct ebb_sweep_value *get_value(const struct pivot_builder *builder, size_t row,
                                               size_t axis) {
    return &builder->scenario->points.items[builder->summary.rows.items[row].point][axis];
}

/* A point at which the key has no effect satisfies any condition on it. */
[[nodiscard]] static bool filter_rows(struct pivot_builder *builder, const char *condition) {
    const size_t length = strcspn(condition, "=");
    if (condition[length] == '\0') {
        return ebb_bad_input(builder->error, "--where: expected KEY=VALUE, found '%s'", condition);
    }
    const size_t axis = resolve_axis(builder, "--where",
                                     ebb_format(builder->arena, "%.*s", (int)length, condition));
    if (axis == EBB_ABSENT) {
        return false;
    }
    size_t kept_count = 0;
    bool has_match = false;
    for (size_t i = 0; i < builder->summary.rows.count; i++) {
        const struct ebb_sweep_value *value = get_value(builder, i, axis);
        const bool is_match = ebb_sweep_value_matches(value, condition + length + 1);
        has_match |= is_match;
        if (is_match || value->text[0] == '\0') {
            builder->summary.rows.items[kept_count++] = builder->summary.rows.items[i];
        }
    }
    builder->summary.rows.count = kept_count;
    return has_match || ebb_bad_input(builder->error, "--where: no point has %s", condition);
}

/* A key that varies and is not listed becomes a row key, so that no cell mixes different settings.
 */
static void append_varying_axes(struct pivot_builder *builder) {
    for (size_t axis = 0; axis < builder->scenario->axes.count; axis++) {
        const char *first = "";
        bool varies = false;
        for (size_t i = 0; i < builder->summary.rows.count; i++) {
            const char *cell = get_value(builder, i, axis)->cell;
            first = first[0] != '\0' ? first : cell;
            varies |= cell[0] != '\0' && strcmp(cell, first) != 0;
        }
        if (varies && !contains_index(&builder->row_axes, axis) &&
            !contains_index(&builder->column_axes, axis)) {
            EBB_PUSH(builder->arena, builder->row_axes, axis);
        }
    }
}

static const struct ebb_metric *find_declaration(const struct pivot_builder *builder,
                                                 size_t metric) {
    return ebb_registry_find_metric(builder->scenario->registry,
                                    builder->summary.metrics.items[metric], NULL);
}

[[nodiscard]] static bool resolve_metrics(struct pivot_builder *builder, const char *list) {
    const ebb_names *available = &builder->summary.metrics;
    const ebb_names patterns = split_list(builder->arena, list);
    for (size_t i = 0; list == NULL && i < available->count; i++) {
        if (find_declaration(builder, i) != NULL && find_declaration(builder, i)->headline) {
            EBB_PUSH(builder->arena, builder->metrics, i);
        }
    }
    for (size_t i = 0; i < patterns.count; i++) {
        struct ebb_nearest nearest = {.wanted = patterns.items[i]};
        const size_t previous_count = builder->metrics.count;
        for (size_t j = 0; j < available->count; j++) {
            ebb_nearest_offer(&nearest, available->items[j]);
            if (ebb_capture_wildcard(builder->arena, patterns.items[i], available->items[j]) !=
                NULL) {
                EBB_PUSH(builder->arena, builder->metrics, j);
            }
        }
        if (builder->metrics.count == previous_count) {
            return ebb_bad_input(builder->error, "--value: '%s' is not a metric of %s%s",
                                 patterns.items[i], EBB_SUMMARY_TABLE,
                                 ebb_did_you_mean(&nearest).text);
        }
    }
    return builder->metrics.count > 0 ||
           ebb_bad_input(builder->error,
                         "--value is required: the results have no headline metric");
}

static ebb_names list_value_labels(const struct pivot_builder *builder, size_t row,
                                   const index_vector *axes) {
    ebb_names labels = {};
    for (size_t i = 0; i < axes->count; i++) {
        const char *text = get_value(builder, row, axes->items[i])->text;
        EBB_PUSH(builder->arena, labels, ebb_get_entry_string(&builder->labels, text, text));
    }
    return labels;
}

static const char *join_labels(struct ebb_arena *arena, ebb_names labels) {
    struct ebb_text text = {.arena = arena};
    for (size_t i = 0; i < labels.count; i++) {
        ebb_text_add(&text, "%s%s", text.bytes.count > 0 && labels.items[i][0] != '\0' ? ", " : "",
                     labels.items[i]);
    }
    return ebb_text_string(&text);
}

/* Numbers the distinct values of `axes` in order of first appearance. */
static size_t get_combination_index(const struct pivot_builder *builder, struct ebb_map *indices,
                                    size_t row, const index_vector *axes) {
    uint64_t hash = 0;
    for (size_t i = 0; i < axes->count; i++) {
        const char *cell = get_value(builder, row, axes->items[i])->cell;
        hash = ebb_hash(cell, strlen(cell), hash + 1);
    }
    size_t *index = ebb_map_at(indices, &hash, sizeof hash);
    *index = *index == EBB_ABSENT ? indices->count - 1 : *index;
    return *index;
}

/* Chooses one unit for all cells of a metric, from the geometric mean of their magnitudes. */
static struct ebb_pivot_metric describe_metric(const struct pivot_builder *builder, size_t index) {
    const char *name = builder->summary.metrics.items[index];
    const struct ebb_column_metadata metadata =
        ebb_get_column_metadata(builder->arena, builder->scenario, NULL, name);
    double min = NAN;
    double max = NAN;
    for (size_t i = 0; i < builder->summary.rows.count; i++) {
        const double magnitude = fabs(builder->summary.rows.items[i].estimates[index].mean);
        min = fmin(min, magnitude > 0 ? magnitude : NAN);
        max = fmax(max, magnitude);
    }
    return (struct ebb_pivot_metric){
        name, ebb_get_entry_string(&builder->labels, name, metadata.label),
        ebb_choose_display_unit(builder->arena, fmax(sqrt(min * max), max / 1000), metadata.unit)};
}

[[nodiscard]] static bool build_headings(const struct pivot_builder *builder,
                                         struct ebb_map *column_indices,
                                         struct ebb_pivot_table *table) {
    ebb_names column_headings = {};
    for (size_t i = 0; i < builder->row_axes.count; i++) {
        EBB_PUSH(table->arena, table->row_headings,
                 ebb_format_axis_label(table->arena, builder->scenario, &builder->labels,
                                       builder->row_axes.items[i]));
    }
    for (size_t i = 0; i < builder->column_axes.count; i++) {
        EBB_PUSH(table->arena, column_headings,
                 ebb_format_axis_label(table->arena, builder->scenario, &builder->labels,
                                       builder->column_axes.items[i]));
    }
    table->column_heading = join_labels(table->arena, column_headings);
    for (size_t i = 0; i < builder->metrics.count; i++) {
        EBB_PUSH(table->arena, table->metrics, describe_metric(builder, builder->metrics.items[i]));
    }
    for (size_t i = 0; i < builder->summary.rows.count; i++) {
        if (get_combination_index(builder, column_indices, i, &builder->column_axes) ==
            table->columns.count) {
            EBB_PUSH(
                table->arena, table->columns,
                join_labels(table->arena, list_value_labels(builder, i, &builder->column_axes)));
        }
    }
    const size_t count = table->columns.count * table->metrics.count;
    return count <= MAX_COLUMNS ||
           ebb_bad_input(builder->error, "--columns and --value give %zu columns; the limit is %zu",
                         count, MAX_COLUMNS);
}

static void build_rows(const struct pivot_builder *builder, struct ebb_map *column_indices,
                       struct ebb_pivot_table *table) {
    const size_t cell_count = table->columns.count * table->metrics.count;
    struct ebb_map row_indices = {.arena = table->arena};
    for (size_t i = 0; i < builder->summary.rows.count; i++) {
        const struct ebb_point_means *source = &builder->summary.rows.items[i];
        const size_t row = get_combination_index(builder, &row_indices, i, &builder->row_axes);
        const size_t column =
            get_combination_index(builder, column_indices, i, &builder->column_axes);
        if (row >= table->rows.count) {
            EBB_PUSH(table->arena, table->rows,
                     {list_value_labels(builder, i, &builder->row_axes),
                      EBB_NEW(table->arena, struct ebb_pivot_cell, cell_count)});
            for (size_t j = 0; j < cell_count; j++) {
                table->rows.items[row].cells[j] =
                    (struct ebb_pivot_cell){{NAN, NAN, NAN}, NAN, false};
            }
        }
        for (size_t j = 0; j < table->metrics.count; j++) {
            struct ebb_estimate estimate = source->estimates[builder->metrics.items[j]];
            const double run_count = fmin(estimate.run_count, source->run_count);
            estimate.run_count = source->failed_count > 0 ? run_count : estimate.run_count;
            table->rows.items[row].cells[j * table->columns.count + column] =
                (struct ebb_pivot_cell){estimate, run_count, false};
        }
    }
}

/* Marks the minima of `sign` times the mean in one row or column of a metric, unless all are equal.
 */
static void mark_best_cells(struct ebb_pivot_table *table, size_t metric, double sign,
                            bool is_per_row, size_t index) {
    const size_t count = is_per_row ? table->columns.count : table->rows.count;
    double min = NAN;
    double max = NAN;
    for (size_t i = 0; i < 2 * count; i++) {
        struct ebb_pivot_cell *cell =
            &table->rows.items[is_per_row ? index : i % count]
                 .cells[metric * table->columns.count + (is_per_row ? i % count : index)];
        min = fmin(min, sign * cell->estimate.mean);
        max = fmax(max, sign * cell->estimate.mean);
        cell->is_best = i >= count && min < max && sign * cell->estimate.mean == min;
    }
}

/* Alternatives are named keys, such as strategies. They are compared within each column, unless
 * only the column keys have names. */
static bool is_compared_per_row(const struct pivot_builder *builder,
                                const struct ebb_pivot_table *table) {
    bool has_names[2] = {};
    for (size_t axis = 0; axis < builder->scenario->axes.count; axis++) {
        const bool is_named = !builder->scenario->axes.items[axis].numeric;
        has_names[0] |= is_named && contains_index(&builder->row_axes, axis);
        has_names[1] |= is_named && contains_index(&builder->column_axes, axis);
    }
    return table->rows.count == 1 || (has_names[1] && !has_names[0]);
}

[[nodiscard]] static bool mark_best_values(const struct pivot_builder *builder, const char *best,
                                           struct ebb_pivot_table *table) {
    if (best != NULL && strcmp(best, "min") != 0 && strcmp(best, "max") != 0 &&
        strcmp(best, "none") != 0) {
        return ebb_bad_input(builder->error, "--best: expected min, max or none, found '%s'", best);
    }
    const bool is_enabled = best == NULL || strcmp(best, "none") != 0;
    const bool is_per_row = is_compared_per_row(builder, table);
    size_t maximized_count = 0;
    for (size_t metric = 0; is_enabled && metric < table->metrics.count; metric++) {
        const struct ebb_metric *declaration =
            find_declaration(builder, builder->metrics.items[metric]);
        const bool is_maximized =
            best != NULL ? strcmp(best, "max") == 0 : declaration != NULL && declaration->maximize;
        maximized_count += is_maximized;
        for (size_t i = 0; i < (is_per_row ? table->rows.count : table->columns.count); i++) {
            mark_best_cells(table, metric, is_maximized ? -1 : 1, is_per_row, i);
        }
    }
    bool has_intervals = false;
    for (size_t i = 0; i < builder->summary.rows.count; i++) {
        has_intervals |= builder->summary.rows.items[i].run_count > 1;
    }
    table->legend = ebb_format(
        table->arena, "%s%s", has_intervals ? "Means with 95% intervals." : "One run per cell.",
        !is_enabled ? ""
                    : ebb_format(table->arena, " Bold: the %s value of each %s.",
                                 maximized_count == 0                      ? "lowest"
                                 : maximized_count == table->metrics.count ? "highest"
                                                                           : "best",
                                 is_per_row ? "row" : "column"));
    return true;
}

[[nodiscard]] static bool select_data(struct pivot_builder *builder,
                                      const struct ebb_table_request *request) {
    const ebb_names conditions = split_list(builder->arena, request->where);
    if (builder->summary.rows.count == 0) {
        return ebb_bad_input(builder->error, "%s has no rows; `ebbsim plot` writes it again",
                             EBB_SUMMARY_TABLE);
    }
    for (size_t i = 0; i < conditions.count; i++) {
        if (!filter_rows(builder, conditions.items[i])) {
            return false;
        }
    }
    if (!resolve_axes(builder, "--rows", request->rows, &builder->row_axes) ||
        !resolve_axes(builder, "--columns", request->columns, &builder->column_axes)) {
        return false;
    }
    append_varying_axes(builder);
    return resolve_metrics(builder, request->metrics);
}

bool ebb_print_table(struct ebb_arena *arena, const char *output_directory,
                     const struct ebb_table_request *request, FILE *out, struct ebb_error *error) {
    const char *format = request->format != NULL ? request->format : "markdown";
    auto print_table = strcmp(format, "latex") == 0      ? ebb_print_latex_table
                       : strcmp(format, "markdown") == 0 ? ebb_print_markdown_table
                       : strcmp(format, "csv") == 0      ? ebb_print_csv_table
                                                         : NULL;
    if (print_table == NULL) {
        return ebb_bad_input(error, "--format: expected latex, markdown or csv, found '%s'",
                             format);
    }
    struct ebb_result_set results;
    struct ebb_style style;
    struct pivot_builder builder = {.arena = arena, .scenario = &results.scenario, .error = error};
    if (!ebb_load_result_set(arena, output_directory, &results, error) ||
        !ebb_list_figures(&results, &style, NULL, error) ||
        !ebb_load_summary(&results, EBB_SUMMARY_TABLE, &builder.summary, error)) {
        return false;
    }
    builder.labels = style.labels;
    struct ebb_pivot_table table = {.arena = arena};
    struct ebb_map column_indices = {.arena = arena};
    if (!select_data(&builder, request) || !build_headings(&builder, &column_indices, &table)) {
        return false;
    }
    build_rows(&builder, &column_indices, &table);
    if (!mark_best_values(&builder, request->best, &table)) {
        return false;
    }
    print_table(&table, out);
    return true;
}
