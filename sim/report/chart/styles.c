/* Chooses the color, marker and dash pattern of each series. */
#include "report/chart/chart.h"

#include <string.h>

/* Returns the field that determines the color: the first swept key that varies, if there is one. */
static struct ebb_field find_color_field(const struct ebb_query *query) {
    EBB_FOR_EACH (field, query->series) {
        if (field->source == EBB_FROM_AXIS &&
            ebb_list_selected_values(query, field->index).values.count > 1) {
            return *field;
        }
    }
    return query->series.count > 0 ? query->series.items[0] : (struct ebb_field){.name = ""};
}

/* Numbers distinct strings in order of first appearance. */
static size_t intern_string(struct ebb_map *indices, const char *string) {
    size_t *index = ebb_map_at(indices, string, strlen(string) + 1);
    return *index = EBB_MIN(*index, indices->count - 1);
}

/* The color of a swept value is its rank in the whole sweep, so it is the same in every figure. If
 * series share a color, each gets its own marker, and the other fields determine the dash. */
void ebb_choose_series_styles(const struct ebb_query *query, struct ebb_chart *chart) {
    const struct ebb_field field = find_color_field(query);
    const struct ebb_value_set set = ebb_list_field_values(query, field);
    const bool has_fixed_colors =
        field.source == EBB_FROM_AXIS && set.values.count <= EBB_COLOR_COUNT;
    ebb_fields other_fields = query->series;
    other_fields.items = EBB_NEW(query->arena, struct ebb_field, query->series.count + 1);
    for (size_t i = 0; i < query->series.count; i++) {
        other_fields.items[i] = query->series.items[i].name == field.name
                                    ? (struct ebb_field){.name = ""}
                                    : query->series.items[i];
    }
    struct ebb_map colors = {.arena = query->arena};
    struct ebb_map dashes = {.arena = query->arena};
    size_t counts[2] = {}; /* of the colored and of the neutral series */
    EBB_FOR_EACH (series, chart->series) {
        const struct ebb_data_group *group = series->first_group;
        const struct ebb_series *first = chart->series.items;
        while (strcmp(first->name, series->name) != 0) {
            first++;
        }
        if (first != series && group != NULL) {
            *series = *first;
            series->is_alias = true;
            continue;
        }
        series->is_neutral = group == NULL || (group->is_common && !ebb_has_bars(chart)) ||
                             (field.source == EBB_FROM_ANALYSIS &&
                              ebb_get_field_value(query, field, group).number == 0);
        series->color = series->marker = series->dash = counts[series->is_neutral]++;
        if (!series->is_neutral) {
            const struct ebb_sweep_value value = ebb_get_field_value(query, field, group);
            series->color = has_fixed_colors ? ebb_get_value_rank(&set, value)
                                             : intern_string(&colors, value.cell);
            series->dash = intern_string(
                &dashes, ebb_format_group_label(query, other_fields, EBB_SERIES, group));
        }
    }
    EBB_FOR_EACH (series, chart->series) {
        series->marker = dashes.count == 1 ? series->color : series->marker;
        series->marker += field.source == EBB_FROM_ANALYSIS && !series->is_neutral;
        series->dash = dashes.count == 1 ? series->color : series->dash;
    }
}
