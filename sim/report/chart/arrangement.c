/* Assigns the fields that vary to x, series and panels, so that different settings are never
 * averaged. */
#include "report/chart/chart.h"

#include <string.h>

constexpr size_t MAX_SERIES = 16;
constexpr size_t MAX_PANELS = 24;
constexpr size_t MAX_CATEGORIES = 40;
constexpr size_t MAX_DEFAULT_PANELS = 16;
constexpr size_t MAX_DEFAULT_TABLE_SERIES = 6; /* per-run curves overlap more than means do */
constexpr size_t MAX_THINNED_VALUES = 4;

static const struct ebb_field metric_field = {EBB_FROM_METRIC, 0, "metric"};
static const struct ebb_field match_field = {EBB_FROM_MATCH, 0, "match"};
static const struct ebb_field no_field = {.name = ""};

#define SINGLE(field) ((ebb_fields){(struct ebb_field[]){field}, 1, 1})

static struct ebb_field get_axis_field(const struct ebb_query *query, size_t axis) {
    return (struct ebb_field){EBB_FROM_AXIS, axis, query->scenario->axes.items[axis].key};
}

static uint64_t hash_fields(const struct ebb_query *query, ebb_fields fields,
                            const struct ebb_data_group *group, uint64_t hash) {
    EBB_FOR_EACH (field, fields) {
        hash = ebb_hash_string(ebb_get_field_value(query, *field, group).cell, hash);
    }
    return hash;
}

/* Returns x if each data group has a single value of it, and otherwise `no_field`. */
static struct ebb_field get_grouping_x(const struct ebb_query *query) {
    return query->x.source != EBB_FROM_TABLE || query->x_is_categorical ? query->x : no_field;
}

/* Counts the distinct combinations of the values of `fields` and `extra`. */
static size_t count_values(const struct ebb_query *query, const ebb_fields *fields,
                           struct ebb_field extra) {
    struct ebb_map seen = {.arena = ebb_arena_create()};
    EBB_FOR_EACH (group, query->data_groups) {
        const bool is_merged = group->is_common && fields == &query->series;
        uint64_t hash = hash_fields(query, SINGLE(is_merged ? metric_field : extra), group, 0);
        hash = is_merged || fields == NULL ? hash : hash_fields(query, *fields, group, hash);
        *ebb_map_at(&seen, &hash, sizeof hash) = 0;
    }
    ebb_arena_destroy(seen.arena);
    return seen.count;
}

static bool is_sampled(const struct ebb_query *query) {
    return query->scenario->design.settings.method != EBB_DESIGN_GRID;
}

/* Returns x, then the series and the panels. */
static ebb_fields list_assigned_fields(const struct ebb_query *query) {
    ebb_fields fields = {};
    EBB_PUSH(query->arena, fields, get_grouping_x(query));
    EBB_FOR_EACH (field, query->series) {
        EBB_PUSH(query->arena, fields, *field);
    }
    EBB_FOR_EACH (field, query->panels) {
        EBB_PUSH(query->arena, fields, *field);
    }
    return fields;
}

/* Whether `field` distinguishes data groups that x, the series and the panels do not. */
static bool is_needed(const struct ebb_query *query, struct ebb_field field) {
    const ebb_fields assigned = list_assigned_fields(query);
    /* A sampled x differs at every point, so it does not identify the values of the other keys. */
    if (is_sampled(query) && !query->x_is_categorical && field.name != query->x.name) {
        assigned.items[0] = no_field;
    }
    return (field.source != EBB_FROM_AXIS || !query->combined[field.index]) &&
           count_values(query, &assigned, field) > count_values(query, &assigned, no_field);
}

static bool is_numeric(const struct ebb_query *query, struct ebb_field field) {
    bool has_numbers = false;
    bool has_names = false;
    EBB_FOR_EACH (group, query->data_groups) {
        const struct ebb_sweep_value value = ebb_get_field_value(query, field, group);
        has_names |= value.text[0] != '\0' && isnan(value.number);
        has_numbers |= !isnan(value.number);
    }
    return has_numbers && !has_names && strcmp(field.name, "case") != 0;
}

/* Returns the unassigned numeric or named axis with the most values, up to `max_count`. */
static struct ebb_field find_largest_axis(const struct ebb_query *query, bool numeric,
                                          size_t max_count) {
    struct ebb_field largest = no_field;
    for (size_t axis = 0, largest_count = 0; axis < query->scenario->axes.count; axis++) {
        const struct ebb_field field = get_axis_field(query, axis);
        const size_t count =
            is_numeric(query, field) == numeric ? count_values(query, NULL, field) : 0;
        if (count > largest_count && count <= max_count && is_needed(query, field)) {
            largest = field;
            largest_count = count;
        }
    }
    return largest;
}

static void choose_x(struct ebb_query *query) {
    const bool is_categorical = ebb_kind_is_categorical(query->figure->kind);
    struct ebb_field x = find_largest_axis(query, !is_categorical, SIZE_MAX);
    x = x.source != EBB_FROM_NOWHERE ? x : find_largest_axis(query, is_categorical, SIZE_MAX);
    query->x_is_categorical = is_categorical || x.source == EBB_FROM_NOWHERE;
    if (x.source != EBB_FROM_NOWHERE || query->figure->kind == EBB_STACKED) {
        query->x = x;
    } else if (query->series.count > 0) {
        query->x = *query->series.items++;
        query->series.capacity = --query->series.count;
    } else {
        query->x = is_needed(query, match_field) ? match_field : metric_field;
    }
}

static void choose_kind(struct ebb_query *query, struct ebb_chart *chart) {
    if (query->x.source == EBB_FROM_NOWHERE) {
        choose_x(query);
    }
    const bool x_is_column = query->x.source == EBB_FROM_TABLE && !query->x_is_categorical;
    query->x_is_categorical |= !x_is_column && !is_numeric(query, query->x);
    chart->has_bands = x_is_column && !ebb_figure_is_summary(query->figure);
    chart->x_is_metric = x_is_column && ebb_figure_is_summary(query->figure);
    if (chart->kind == EBB_ANY_KIND) {
        chart->kind = query->x_is_categorical ? EBB_BARS : EBB_LINES;
    }
}

/* Sets `is_common` for each entry of `y` whose rows are equal in all series of a panel, as ground
 * truth is under every strategy. */
static void mark_common_groups(struct ebb_query *query) {
    const struct ebb_figure *figure = query->figure;
    if (!ebb_has_source(&query->series, EBB_FROM_METRIC) || figure->y.count < 2 ||
        figure->combine != EBB_COMBINE_MEAN || ebb_figure_is_summary(figure)) {
        return;
    }
    EBB_FOR_EACH (entry, figure->y) {
        struct ebb_map contents = {.arena = query->arena};
        bool is_equal = true;
        bool is_repeated = false;
        EBB_FOR_EACH (group, query->data_groups) {
            if (is_equal && group->column->entry == *entry) {
                uint64_t key = hash_fields(query, query->panels, group, group->repetition);
                key = hash_fields(query, SINGLE(get_grouping_x(query)), group, key);
                const size_t size = group->pairs.count * sizeof *group->pairs.items;
                const size_t hash = ebb_hash(group->pairs.items, size, 0);
                size_t *content = ebb_map_at(&contents, &key, sizeof key);
                is_repeated |= *content != EBB_ABSENT;
                is_equal = *content == EBB_ABSENT || *content == hash;
                *content = hash;
            }
        }
        EBB_FOR_EACH (group, query->data_groups) {
            group->is_common =
                group->column->entry == *entry ? is_equal && is_repeated : group->is_common;
        }
    }
}

static size_t get_max_series(const struct ebb_query *query) {
    return query->figure->kind == EBB_HEATMAP     ? MAX_CATEGORIES
           : query->listed->requested             ? MAX_SERIES
           : ebb_figure_is_summary(query->figure) ? EBB_COLOR_COUNT
                                                  : MAX_DEFAULT_TABLE_SERIES;
}

/* Adds `field` to the series or the panels if it is needed. Returns false if it fits neither. */
static bool assign_field(struct ebb_query *query, const struct ebb_chart *chart,
                         struct ebb_field field) {
    if (!is_needed(query, field)) {
        return true;
    }
    mark_common_groups(query);
    const bool is_axis = field.source == EBB_FROM_AXIS;
    const size_t series_count = count_values(query, &query->series, field);
    const size_t panel_count = count_values(query, &query->panels, field);
    const bool is_first = count_values(query, &query->series, no_field) == 1;
    const bool fits_panels =
        panel_count <= (query->listed->requested ? MAX_PANELS : MAX_DEFAULT_PANELS);
    const bool fits_series = series_count <= get_max_series(query) && chart->kind != EBB_TREE &&
                             (chart->kind != EBB_STACKED || !is_axis) &&
                             (chart->kind != EBB_HEATMAP || is_first);
    bool prefers_series = is_first || chart->x_is_metric || chart->kind == EBB_STACKED ||
                          (series_count <= EBB_COLOR_COUNT && panel_count > MAX_DEFAULT_PANELS / 3);
    EBB_FOR_EACH (group, query->data_groups) {
        /* A parameter that some strategy lacks would give that strategy a panel of its own. */
        prefers_series |= is_axis && ebb_get_field_value(query, field, group).text[0] == '\0';
    }
    if (fits_series && (prefers_series || !fits_panels)) {
        EBB_PUSH(query->arena, query->series, field);
    } else if (fits_panels || !is_axis) {
        EBB_PUSH(query->arena, query->panels, field);
    }
    return fits_series || fits_panels || !is_axis;
}

/* An axis that does not fit is thinned, except in a summary, where each point can be a marker. */
static void assign_axes(struct ebb_query *query, struct ebb_chart *chart, bool numeric) {
    const bool allows_markers = ebb_figure_is_summary(query->figure) &&
                                chart->kind != EBB_STACKED && chart->kind != EBB_HEATMAP;
    /* Against a metric, the largest numeric axis varies along each line. */
    const char *line_key = chart->x_is_metric ? find_largest_axis(query, true, SIZE_MAX).name : "";
    const size_t series_count = query->series.count;
    const size_t panel_count = query->panels.count;
    chart->is_per_point |= allows_markers && numeric && is_sampled(query);
    for (size_t axis = 0; !chart->is_per_point && axis < query->scenario->axes.count; axis++) {
        const struct ebb_field field = get_axis_field(query, axis);
        bool fits = field.name == line_key || is_numeric(query, field) != numeric ||
                    assign_field(query, chart, field);
        for (size_t count = MAX_THINNED_VALUES; !fits && !allows_markers && count > 0; count--) {
            ebb_thin_axis(query, axis, count);
            fits = assign_field(query, chart, field);
        }
        if (!fits && allows_markers) {
            chart->is_per_point = true;
            query->series.count = series_count;
            query->panels.count = panel_count;
        } else if (!fits) {
            EBB_PUSH(query->arena, query->panels, field);
        }
    }
}

static void assign_remaining_fields(struct ebb_query *query, struct ebb_chart *chart) {
    const char *first_unit = query->data_groups.items[0].column->metadata.unit;
    EBB_FOR_EACH (group, query->data_groups) {
        const char *unit = group->column->metadata.unit;
        if (strcmp(unit != NULL ? unit : "", first_unit != NULL ? first_unit : "") != 0 &&
            !ebb_has_source(&query->panels, EBB_FROM_METRIC)) {
            EBB_PUSH(query->arena, query->panels, metric_field);
        }
    }
    assign_field(query, chart, metric_field);
    assign_field(query, chart, match_field);
    chart->is_per_point = query->listed->point_classes != NULL;
    if (!chart->is_per_point) {
        /* The largest named axis is usually the strategy, so it comes first. */
        assign_field(query, chart, find_largest_axis(query, false, EBB_COLOR_COUNT));
        assign_axes(query, chart, false);
        assign_axes(query, chart, true);
    }
    const bool has_means =
        chart->kind == EBB_LINES || chart->kind == EBB_STEPS || chart->kind == EBB_BARS;
    chart->kind = chart->is_per_point && has_means ? EBB_POINTS : chart->kind;
    mark_common_groups(query);
}

/* States which points are omitted, and which swept keys vary without being shown. */
static void note_hidden_axes(struct ebb_query *query, const struct ebb_chart *chart) {
    const ebb_fields assigned = list_assigned_fields(query);
    struct ebb_text fixed = {.arena = query->arena};
    struct ebb_text varying = {.arena = query->arena};
    bool is_thinned = false;
    for (size_t axis = 0; axis < query->scenario->axes.count; axis++) {
        const struct ebb_field field = get_axis_field(query, axis);
        const struct ebb_value_set set = ebb_list_selected_values(query, axis);
        const char *label = ebb_get_field_metadata(query, field).label;
        bool is_hidden = set.values.count > 1;
        EBB_FOR_EACH (other, assigned) {
            is_hidden &= other->name != field.name;
        }
        is_thinned |= query->is_thinned[axis];
        if (query->is_thinned[axis] && set.values.count == 1) {
            ebb_text_add(&fixed, "; %s: %s", label, set.values.items[0].text);
        } else if (is_hidden && chart->kind != EBB_TREE && query->listed->point_classes == NULL) {
            ebb_text_add(&varying, "%s%s", varying.bytes.count > 0 ? ", " : "", label);
        }
    }
    if (is_thinned) {
        ebb_add_note(query, "Shows %zu of the %zu points of the sweep%s.",
                     ebb_count_selected_points(query), query->scenario->points.count,
                     ebb_text_string(&fixed));
    }
    if ((is_thinned || chart->is_per_point) && varying.bytes.count > 0) {
        ebb_add_note(query, "Also varying: %s.", ebb_text_string(&varying));
    }
}

/* Sets each data group's rank in `grouping`, and removes those from `max_count` on. */
static size_t limit_groups(struct ebb_query *query, ebb_fields fields, enum ebb_grouping grouping,
                           size_t max_count) {
    static const char *const nouns[] = {"panels", "series", "values of x"};
    const size_t count = ebb_rank_groups(query, fields, grouping);
    EBB_RETAIN_IF(group, query->data_groups, group->ranks[grouping] < max_count);
    if (count > max_count) {
        ebb_add_note(query, "Shows the first %zu of %zu %s.", max_count, count, nouns[grouping]);
    }
    return EBB_MIN(count, max_count);
}

static void distribute_groups(struct ebb_query *query, struct ebb_chart *chart) {
    const ebb_fields x = SINGLE(query->x_is_categorical ? query->x : no_field);
    const size_t max_series = EBB_MAX(get_max_series(query), MAX_SERIES);
    /* A later limit can empty a panel or series; the second pass closes such gaps. */
    for (int pass = 0; pass < 2; pass++) {
        chart->panels.count = limit_groups(query, query->panels, EBB_PANEL, MAX_PANELS);
        chart->series.count = limit_groups(query, query->series, EBB_SERIES, max_series);
        chart->categories.count =
            limit_groups(query, x, EBB_CATEGORY, MAX_CATEGORIES) * query->x_is_categorical;
    }
    /* The last field that varies gives the column of the grid, and those before it the row. */
    ebb_fields row_fields = query->panels;
    struct ebb_field column_field = no_field;
    while (row_fields.count > 0 && count_values(query, NULL, column_field) == 1) {
        column_field = row_fields.items[--row_fields.count];
    }
    ebb_rank_groups(query, row_fields, EBB_ROW);
    ebb_rank_groups(query, SINGLE(column_field), EBB_COLUMN);
    chart->panels.items = EBB_NEW(query->arena, struct ebb_panel, MAX_PANELS);
    chart->series.items = EBB_NEW(query->arena, struct ebb_series, max_series);
    chart->series.capacity = max_series;
    chart->categories.items = EBB_NEW(query->arena, const char *, MAX_CATEGORIES);
    EBB_FOR_EACH (group, query->data_groups) {
        struct ebb_panel *panel = &chart->panels.items[group->ranks[EBB_PANEL]];
        struct ebb_series *series = &chart->series.items[group->ranks[EBB_SERIES]];
        const char **category = &chart->categories.items[group->ranks[EBB_CATEGORY]];
        if (panel->title == NULL) {
            panel->title = ebb_format_group_label(query, query->panels, EBB_PANEL, group);
            panel->row = group->ranks[EBB_ROW];
            panel->column = group->ranks[EBB_COLUMN];
        }
        EBB_PUSH(query->arena, panel->data_groups, group);
        if (series->name == NULL) {
            const ebb_fields fields = group->is_common ? SINGLE(metric_field) : query->series;
            const enum ebb_grouping role = chart->kind == EBB_HEATMAP ? EBB_CATEGORY : EBB_SERIES;
            series->name = ebb_format_group_label(query, fields, role, group);
            series->first_group = group;
        }
        *category = *category ? *category : ebb_format_group_label(query, x, EBB_CATEGORY, group);
    }
}

/* Most settings do not change a plan, and its copies would displace the other plans. */
static void remove_duplicate_trees(struct ebb_query *query) {
    struct ebb_map contents = {.arena = query->arena};
    struct ebb_map first_points = {.arena = query->arena};
    EBB_FOR_EACH (group, query->data_groups) {
        const uint64_t tree = hash_fields(query, query->panels, group, group->point);
        size_t *content = ebb_map_at(&contents, &tree, sizeof tree);
        *content =
            hash_fields(query, (ebb_fields){query->tree, EBB_TREE_FIELDS, 0}, group, *content);
    }
    EBB_FOR_EACH (group, query->data_groups) {
        uint64_t key = hash_fields(query, query->panels, group, group->point);
        key = hash_fields(query, query->panels, group, ebb_map_get(&contents, &key, sizeof key));
        size_t *first_point = ebb_map_at(&first_points, &key, sizeof key);
        *first_point = EBB_MIN(*first_point, group->point);
        if (*first_point != group->point) {
            group->pairs.count = 0;
            ebb_add_note(query, "A tree that several settings give is shown once.");
        }
    }
    EBB_RETAIN_IF(group, query->data_groups, group->pairs.count > 0);
}

void ebb_arrange_chart(struct ebb_query *query, struct ebb_chart *chart) {
    chart->kind = query->figure->kind;
    if (chart->kind == EBB_TREE) {
        remove_duplicate_trees(query);
    } else if (!ebb_kind_is_distribution(chart->kind)) {
        choose_kind(query, chart);
    }
    if (query->figure->top > 0 && query->x_is_categorical) {
        ebb_select_top_values(query);
    }
    assign_remaining_fields(query, chart);
    note_hidden_axes(query, chart);
    distribute_groups(query, chart);
}
