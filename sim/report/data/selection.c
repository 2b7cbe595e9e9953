#include "report/data/query.h"

#include "base/statistics.h"

#include <ebbsim/numbers.h>

#include <stdlib.h>
#include <string.h>

constexpr size_t MAX_DEFAULT_POINTS = 36;

static void add_value(struct ebb_value_set *set, struct ebb_sweep_value value) {
    size_t *rank = ebb_map_at(&set->ranks, value.cell, strlen(value.cell) + 1);
    if (*rank == EBB_ABSENT) {
        *rank = set->values.count;
        EBB_PUSH(set->ranks.arena, set->values, value);
    }
}

size_t ebb_get_value_rank(const struct ebb_value_set *set, struct ebb_sweep_value value) {
    return ebb_map_get(&set->ranks, value.cell, strlen(value.cell) + 1);
}

static int compare_values(const void *left, const void *right, void *set) {
    const struct ebb_sweep_value *a = left;
    const struct ebb_sweep_value *b = right;
    const int order = EBB_ORDER(fmin(a->number, INFINITY), fmin(b->number, INFINITY));
    return order != 0 ? order : EBB_ORDER(ebb_get_value_rank(set, *a), ebb_get_value_rank(set, *b));
}

static struct ebb_value_set sort_values(struct ebb_value_set set) {
    if (set.values.count > 0) {
        qsort_r(set.values.items, set.values.count, sizeof *set.values.items, compare_values, &set);
    }
    for (size_t i = 0; i < set.values.count; i++) {
        *ebb_map_at(&set.ranks, set.values.items[i].cell, strlen(set.values.items[i].cell) + 1) = i;
    }
    return set;
}

struct ebb_value_set ebb_list_field_values(const struct ebb_query *query, struct ebb_field field) {
    const ebb_point_vector *points = &query->scenario->points;
    const bool is_axis = field.source == EBB_FROM_AXIS;
    struct ebb_value_set set = {.ranks = {.arena = query->arena}};
    for (size_t i = 0; i < (is_axis ? points->count : query->data_groups.count); i++) {
        add_value(&set, is_axis ? points->items[i][field.index]
                                : ebb_get_field_value(query, field, &query->data_groups.items[i]));
    }
    return sort_values(set);
}

struct ebb_value_set ebb_list_selected_values(const struct ebb_query *query, size_t axis) {
    const ebb_point_vector *points = &query->scenario->points;
    struct ebb_value_set set = {.ranks = {.arena = query->arena}};
    for (size_t i = 0; i < points->count; i++) {
        if (query->is_selected[i] && points->items[i][axis].text[0] != '\0') {
            add_value(&set, points->items[i][axis]);
        }
    }
    return sort_values(set);
}

size_t ebb_count_selected_points(const struct ebb_query *query) {
    size_t count = 0;
    for (size_t i = 0; i < query->scenario->points.count; i++) {
        count += query->is_selected[i];
    }
    return count;
}

size_t ebb_rank_groups(struct ebb_query *query, ebb_fields fields, enum ebb_grouping grouping) {
    /* A key has one digit for each field, in a mixed radix. Common groups get negative keys. */
    double *keys = EBB_NEW(query->arena, double, query->data_groups.count);
    EBB_FOR_EACH (field, fields) {
        const struct ebb_value_set set = ebb_list_field_values(query, *field);
        EBB_FOR_EACH (group, query->data_groups) {
            double *key = &keys[group - query->data_groups.items];
            const size_t rank = ebb_get_value_rank(&set, ebb_get_field_value(query, *field, group));
            if (grouping == EBB_CATEGORY && query->figure->top > 0) {
                *key = group->x_order;
            } else if (grouping != EBB_SERIES || !group->is_common) {
                *key = *key * (double)set.values.count + (double)rank;
            } else if (field->source == EBB_FROM_METRIC) {
                *key = (double)rank - (double)set.values.count;
            }
        }
    }
    struct ebb_value_set set = {.ranks = {.arena = query->arena}};
    const char **cells = EBB_NEW(query->arena, const char *, query->data_groups.count);
    for (size_t i = 0; i < query->data_groups.count; i++) {
        cells[i] = i > 0 && keys[i] == keys[i - 1] ? cells[i - 1]
                                                   : ebb_format(query->arena, "%a", keys[i]);
        add_value(&set, (struct ebb_sweep_value){"", cells[i], keys[i]});
    }
    set = sort_values(set);
    for (size_t i = 0; i < query->data_groups.count; i++) {
        query->data_groups.items[i].ranks[grouping] =
            ebb_get_value_rank(&set, (struct ebb_sweep_value){.cell = cells[i]});
    }
    return set.values.count;
}

void ebb_thin_axis(struct ebb_query *query, size_t axis, size_t value_count) {
    const struct ebb_value_set set = ebb_list_selected_values(query, axis);
    if (set.values.count <= value_count) {
        return;
    }
    const size_t last = set.values.count - 1;
    bool *is_kept = EBB_NEW(query->arena, bool, set.values.count);
    for (size_t i = 1; i < value_count; i++) {
        is_kept[i * last / (value_count - 1)] = true;
    }
    /* A single value is the median of numbers, or the first name. */
    is_kept[value_count == 1 && query->scenario->axes.items[axis].numeric ? last / 2 : 0] = true;
    query->is_thinned[axis] = true;
    for (size_t i = 0; i < query->scenario->points.count; i++) {
        const size_t rank = ebb_get_value_rank(&set, query->scenario->points.items[i][axis]);
        query->is_selected[i] &= rank == EBB_ABSENT || is_kept[rank];
    }
    EBB_RETAIN_IF(group, query->data_groups, query->is_selected[group->point]);
}

/* Halves the axis with the most values, preferring numeric axes. Returns false if none varies. */
static bool halve_largest_axis(struct ebb_query *query) {
    size_t largest_axis = 0;
    size_t largest_count = 0;
    for (size_t axis = 0, max_score = 0; axis < query->scenario->axes.count; axis++) {
        const size_t count = ebb_list_selected_values(query, axis).values.count;
        const size_t score = count * (query->scenario->axes.items[axis].numeric ? 4 : 1);
        if (count > 1 && score > max_score) {
            largest_axis = axis;
            largest_count = count;
            max_score = score;
        }
    }
    ebb_thin_axis(query, largest_axis, EBB_MAX((largest_count + 1) / 2, 1));
    return largest_count > 0;
}

void ebb_select_points(struct ebb_query *query) {
    const struct ebb_result_set *results = query->results;
    query->is_selected = EBB_NEW(query->arena, bool, results->scenario.points.count);
    query->is_thinned = EBB_NEW(query->arena, bool, results->scenario.axes.count);
    EBB_FOR_EACH (run, results->runs) {
        bool is_selected = run->ok;
        EBB_FOR_EACH (condition, query->where) {
            is_selected &=
                condition->field.source != EBB_FROM_AXIS ||
                ebb_condition_holds(
                    condition, results->scenario.points.items[run->point][condition->field.index]);
        }
        query->is_selected[run->point] |= is_selected;
    }
    bool can_thin = !query->listed->requested && !ebb_figure_is_summary(query->figure) &&
                    strcmp(query->figure->from, "sensitivity") != 0;
    while (can_thin && ebb_count_selected_points(query) > MAX_DEFAULT_POINTS) {
        can_thin = halve_largest_axis(query);
    }
}

void ebb_select_top_values(struct ebb_query *query) {
    struct ebb_value_set set = ebb_list_field_values(query, query->x);
    struct ebb_sample *samples = EBB_NEW(query->arena, struct ebb_sample, set.values.count);
    EBB_FOR_EACH (group, query->data_groups) {
        const size_t rank = ebb_get_value_rank(&set, ebb_get_field_value(query, query->x, group));
        EBB_FOR_EACH (pair, group->pairs) {
            ebb_sample_add(&samples[rank], pair->y);
        }
    }
    for (size_t i = 0; i < set.values.count; i++) {
        set.values.items[i].number = -ebb_sample_mean(&samples[i]);
    }
    set = sort_values(set);
    EBB_FOR_EACH (group, query->data_groups) {
        group->x_order =
            (double)ebb_get_value_rank(&set, ebb_get_field_value(query, query->x, group));
    }
    EBB_RETAIN_IF(group, query->data_groups, group->x_order < (double)query->figure->top);
    if (set.values.count > (size_t)query->figure->top) {
        ebb_add_note(query, "Shows the %zu largest.", (size_t)query->figure->top);
    }
}
