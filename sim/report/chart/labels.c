/* Series names, panel titles and axis labels. */
#include "report/chart/chart.h"

#include <string.h>

static bool is_renamed(const struct ebb_query *query, const struct ebb_figure_column *column) {
    return ebb_get_entry_string(&query->figure->labels, column->entry, NULL) != NULL;
}

static const char *find_entry_model(const struct ebb_query *query, const char *entry) {
    const struct ebb_registered_model *registered =
        ebb_registry_find_model(query->scenario->registry,
                                ebb_format(query->arena, "%.*s", (int)strcspn(entry, "."), entry));
    return registered != NULL ? registered->model->name : NULL;
}

void ebb_disambiguate_columns(struct ebb_query *query) {
    struct ebb_figure_column **columns = query->columns.items;
    const size_t count = query->columns.count;
    const char *first_model = NULL;
    bool has_several_models = false;
    for (size_t i = 0; i < count; i++) {
        columns[i]->model = find_entry_model(query, columns[i]->entry);
        first_model = first_model != NULL ? first_model : columns[i]->model;
        has_several_models |= columns[i]->model != NULL && columns[i]->model != first_model;
    }
    bool *is_ambiguous = EBB_NEW(query->arena, bool, count);
    for (size_t i = 0; i < count; i++) {
        columns[i]->model = has_several_models ? columns[i]->model : NULL;
        for (size_t j = 0; j < i; j++) {
            if (columns[i]->entry != columns[j]->entry && columns[i]->model == columns[j]->model &&
                strcmp(columns[i]->metadata.stem, columns[j]->metadata.stem) == 0) {
                is_ambiguous[i] = is_ambiguous[j] = true;
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (is_ambiguous[i] && !is_renamed(query, columns[i])) {
            columns[i]->metadata.stem =
                ebb_format(query->arena, "%s (%s)", columns[i]->metadata.stem, columns[i]->entry);
        }
    }
}

/* Returns the name that all columns have after their model prefix, such as "bytes", or NULL. */
static const char *find_shared_metric(const struct ebb_query *query) {
    const char *shared = strchr(query->columns.items[0]->name, '.');
    for (size_t i = 1; shared != NULL && i < query->columns.count; i++) {
        const char *suffix = strchr(query->columns.items[i]->name, '.');
        shared = suffix != NULL && strcmp(suffix, shared) == 0 ? shared : NULL;
    }
    return shared != NULL ? shared + 1 : NULL;
}

/* With `names_field`, a number or Boolean is preceded by the label of its field. */
static const char *format_value(const struct ebb_query *query, struct ebb_field field,
                                const struct ebb_data_group *group, bool names_field) {
    const struct ebb_sweep_value value = ebb_get_field_value(query, field, group);
    const struct ebb_figure_column *column = group->column;
    if (field.source == EBB_FROM_METRIC && column->model != NULL && !is_renamed(query, column)) {
        return find_shared_metric(query) != NULL
                   ? column->model
                   : ebb_format(query->arena, "%s: %s", column->model, value.text);
    }
    const char *replacement = ebb_get_entry_string(&query->figure->labels, value.text, NULL);
    /* The cells of sensitivity.csv name swept keys and metrics. */
    if (field.source == EBB_FROM_TABLE && replacement == NULL &&
        strcmp(query->table, "sensitivity") == 0) {
        const size_t axis = ebb_find_axis(query->scenario, value.text, false);
        const struct ebb_field named = {axis != EBB_ABSENT ? EBB_FROM_AXIS : EBB_FROM_TABLE, axis,
                                        value.text};
        return ebb_get_field_metadata(query, named).label;
    }
    const bool is_name =
        isnan(value.number) && strcmp(value.text, "true") != 0 && strcmp(value.text, "false") != 0;
    if (replacement != NULL || is_name || !names_field || strcmp(field.name, "case") == 0 ||
        field.source == EBB_FROM_MATCH || field.source == EBB_FROM_ANALYSIS) {
        return replacement != NULL ? replacement : value.text;
    }
    return ebb_format(query->arena, "%s: %s", ebb_get_field_metadata(query, field).label,
                      value.text);
}

const char *ebb_format_group_label(const struct ebb_query *query, ebb_fields fields,
                                   enum ebb_grouping role, const struct ebb_data_group *group) {
    struct ebb_text label = {.arena = query->arena};
    /* A panel's y label names its metric, so the title names at most the model. */
    const bool omits_metric = role == EBB_PANEL && query->figure->y_label == NULL;
    for (size_t i = 0; i < fields.count; i++) {
        const struct ebb_field field = fields.items[i];
        const char *part = omits_metric && field.source == EBB_FROM_METRIC
                               ? group->column->model
                               : format_value(query, field, group, role != EBB_CATEGORY);
        if (part != NULL && part[0] != '\0') {
            ebb_text_add(&label, "%s%s", label.bytes.count > 0 ? ", " : "", part);
        }
    }
    return ebb_text_string(&label);
}

/* Returns the leading words of both labels, without a trailing short word such as "of". */
static const char *get_common_prefix(struct ebb_arena *arena, const char *a, const char *b) {
    size_t length = 0;
    size_t word_start = 0;
    for (size_t i = 0; i == 0 || (a[i - 1] == b[i - 1] && a[i - 1] != '\0'); i++) {
        if (strchr(" ,:", a[i]) != NULL && strchr(" ,:", b[i]) != NULL) {
            length = i - word_start > 3 || word_start == 0 ? i : length;
            word_start = i + 1;
        }
    }
    return strcmp(a, b) == 0 ? a : ebb_format(arena, "%.*s", (int)length, a);
}

/* Labels the axis that carries the panel's columns with their common prefix. */
static void label_value_axis(const struct ebb_query *query, struct ebb_panel *panel,
                             struct ebb_plot_axis *axis) {
    const struct ebb_figure_column *first = panel->data_groups.items[0]->column;
    const bool is_per_metric = ebb_has_source(&query->panels, EBB_FROM_METRIC);
    const bool is_per_match = ebb_has_source(&query->panels, EBB_FROM_MATCH);
    const char *label = first->metadata.stem;
    bool has_single_column = true;
    for (size_t i = 1; i < panel->data_groups.count; i++) {
        const struct ebb_figure_column *column = panel->data_groups.items[i]->column;
        has_single_column &= column == first;
        label = get_common_prefix(query->arena, label, column->metadata.stem);
    }
    /* With panels by `match`, the title states what the `*` matched. */
    if (has_single_column && !is_renamed(query, first) && !is_per_match) {
        label = first->metadata.label;
    }
    const char *shared = label[0] == '\0' ? find_shared_metric(query) : NULL;
    if (shared != NULL) {
        label = strcmp(shared, "bytes") == 0 ? "Traffic" : ebb_format_label(query->arena, shared);
    }
    axis->unit = first->metadata.unit;
    axis->label =
        ebb_format(query->arena, "%s%s", label[0] != '\0' ? label : "Value",
                   strcmp(query->figure->from, "differences") == 0 ? " minus baseline" : "");
    panel->axis_group = ebb_format(query->arena, "%s\n%s", is_per_metric ? first->entry : "",
                                   is_per_match ? first->match : "");
}

void ebb_label_axes(const struct ebb_query *query, struct ebb_chart *chart) {
    const struct ebb_figure *figure = query->figure;
    const struct ebb_column_metadata x = ebb_get_field_metadata(query, query->x);
    chart->series_axis = (struct ebb_plot_axis){
        "", .low = -0.5, .high = (double)chart->series.count - 0.5, .factor = 1};
    EBB_FOR_EACH (field, query->series) {
        chart->series_axis.label = ebb_get_field_metadata(query, *field).label;
    }
    for (size_t i = 0; i < chart->series.count; i++) {
        const char *name = ebb_wrap_text(query->arena, chart->series.items[i].name, 14, 1);
        EBB_PUSH(query->arena, chart->series_axis.ticks, {(double)i, name});
    }
    const bool x_is_axis = query->x.source == EBB_FROM_AXIS;
    EBB_FOR_EACH (panel, chart->panels) {
        if (ebb_kind_is_distribution(chart->kind)) {
            label_value_axis(query, panel, &panel->x);
            panel->y.label = chart->kind == EBB_CDF ? "Cumulative fraction" : "Fraction";
        } else {
            label_value_axis(query, panel, &panel->y);
            panel->x.label = x_is_axis && strcmp(x.label, "Case") == 0 ? "" : x.label;
            panel->x.unit = x_is_axis && query->x_is_categorical ? NULL : x.unit;
        }
        panel->x.label = figure->x_label != NULL ? figure->x_label : panel->x.label;
        panel->y.label = figure->y_label != NULL ? figure->y_label : panel->y.label;
    }
}
