#include "report/data/query.h"

#include "report/summary/summary.h"

#include <string.h>

constexpr size_t MAX_VALUES = 50000000;
constexpr size_t MAX_DATA_GROUPS = 2000000;
constexpr size_t MAX_DEFAULT_RUNS = 200; /* whose tables a default figure reads */

/* A column of `y` in one table. */
struct selected {
    struct ebb_figure_column *column;
    size_t index;
    size_t interval_index;
};

struct loader {
    struct ebb_query *query;
    struct ebb_map columns; /* by name */
    struct ebb_map groups;  /* index of a row's first data group, by run and cells */
    size_t values;
    bool bound;
    bool x_has_names;

    /* State of the current table. The index of a column that it lacks is EBB_ABSENT. */
    EBB_VECTOR(struct selected) selected;
    size_t *cell_indices;
    size_t *where_indices;
    size_t *x_indices; /* for each of `x_terms` */
};

static struct ebb_figure_column *intern_column(struct loader *loader, const char *name,
                                               const char *entry, const char *match) {
    struct ebb_query *query = loader->query;
    size_t *index = ebb_map_at(&loader->columns, name, strlen(name));
    if (*index == EBB_ABSENT) {
        struct ebb_figure_column *column = EBB_NEW(query->arena, struct ebb_figure_column, 1);
        name = ebb_format(query->arena, "%s", name);
        struct ebb_column_metadata metadata =
            ebb_get_field_metadata(query, (struct ebb_field){EBB_FROM_TABLE, 0, name});
        const char *stem = match[0] == '\0' ? metadata.label : metadata.stem;
        metadata.stem = ebb_get_entry_string(&query->figure->labels, entry, stem);
        metadata.unit = ebb_get_entry_string(&query->figure->units, entry, metadata.unit);
        *column = (struct ebb_figure_column){name, entry, match, NULL, metadata, NAN, NAN};
        *index = query->columns.count;
        EBB_PUSH(query->arena, query->columns, column);
    }
    return query->columns.items[*index];
}

/* Whether the pattern `entry` selects the column `name`. A pattern that is itself a declared
 * metric, such as error.*, excludes the columns of other metrics, such as error.p95.*. A leading
 * `*` excludes the network totals. */
static bool wildcard_selects(const struct ebb_query *query, const char *entry, const char *name) {
    const struct ebb_registry *registry = query->scenario->registry;
    const struct ebb_metric *declared = ebb_registry_find_metric(registry, name, NULL);
    const struct ebb_metric *pattern_metric = ebb_registry_find_metric(registry, entry, NULL);
    const char *metric = ebb_capture_wildcard(query->arena, "*.ci95", name);
    metric = metric != NULL ? metric : ebb_capture_wildcard(query->arena, "*.n", name);
    if (ebb_figure_is_summary(query->figure) &&
        (declared == NULL || (metric != NULL && ebb_csv_has(query->csv, metric)))) {
        return false;
    }
    if (entry[0] == '*' && ebb_capture_wildcard(query->arena, "network.*", name) != NULL) {
        return false;
    }
    return (pattern_metric == NULL || pattern_metric == declared) &&
           (query->x.source != EBB_FROM_TABLE || strcmp(name, query->x.name) != 0);
}

static void select_columns(struct loader *loader) {
    struct ebb_query *query = loader->query;
    const struct ebb_csv *csv = query->csv;
    loader->selected.count = 0;
    if (query->figure->kind == EBB_TREE) {
        EBB_PUSH(query->arena, loader->selected,
                 {intern_column(loader, "node", "node", ""), EBB_ABSENT, EBB_ABSENT});
        return;
    }
    bool *is_selected = EBB_NEW(query->arena, bool, ebb_csv_width(csv));
    for (size_t i = 0; i < query->figure->y.count; i++) {
        const char *entry = query->figure->y.items[i];
        for (size_t index = 0; index < ebb_csv_width(csv); index++) {
            const char *name = ebb_csv_name(csv, index);
            const char *match =
                is_selected[index] ? NULL : ebb_capture_wildcard(query->arena, entry, name);
            if (match != NULL && (match[0] == '\0' || wildcard_selects(query, entry, name))) {
                is_selected[index] = true;
                EBB_PUSH(query->arena, loader->selected,
                         {intern_column(loader, name, entry, match), index,
                          ebb_find_result_column(csv, ebb_format(query->arena, "%s.ci95", name))});
            }
        }
    }
}

static size_t *find_columns(const struct ebb_query *query, const ebb_names *names) {
    size_t *indices = EBB_NEW(query->arena, size_t, names->count);
    for (size_t i = 0; i < names->count; i++) {
        indices[i] = ebb_find_result_column(query->csv, names->items[i]);
    }
    return indices;
}

[[nodiscard]] static bool open_table(struct loader *loader, const char *path) {
    struct ebb_query *query = loader->query;
    ebb_csv_close(query->csv);
    const struct ebb_csv *csv = query->csv = ebb_csv_open_result(path, query->error);
    if (csv == NULL || (!loader->bound && !ebb_bind_query(query))) {
        return false;
    }
    loader->bound = true;
    loader->cell_indices = find_columns(query, &query->cells);
    loader->x_indices = find_columns(query, &query->x_terms);
    loader->where_indices = EBB_NEW(query->arena, size_t, query->where.count);
    for (size_t i = 0; i < query->where.count; i++) {
        loader->where_indices[i] = ebb_find_result_column(csv, query->where.items[i].field.name);
    }
    select_columns(loader);
    return true;
}

/* Evaluates the conditions on table columns if `group` is NULL, and the other conditions if
 * not. */
static bool passes_conditions(const struct loader *loader, const struct ebb_data_group *group) {
    const struct ebb_query *query = loader->query;
    for (size_t i = 0; i < query->where.count; i++) {
        const struct ebb_condition *condition = &query->where.items[i];
        if ((condition->field.source == EBB_FROM_TABLE) == (group == NULL) &&
            !ebb_condition_holds(
                condition, group == NULL ? ebb_read_cell(query->csv, loader->where_indices[i])
                                         : ebb_get_field_value(query, condition->field, group))) {
            return false;
        }
    }
    return true;
}

/* Returns the data groups of the current row: one for each selected column, contiguous. */
static struct ebb_data_group *get_row_data_groups(struct loader *loader, size_t point,
                                                  size_t repetition) {
    struct ebb_query *query = loader->query;
    uint64_t key[] = {point, repetition, 0};
    for (size_t i = 0; i < query->cells.count; i++) {
        key[2] = ebb_hash_string(ebb_read_cell(query->csv, loader->cell_indices[i]).text, key[2]);
    }
    size_t *first = ebb_map_at(&loader->groups, key, sizeof key);
    if (*first == EBB_ABSENT) {
        *first = query->data_groups.count;
        struct ebb_sweep_value *cells =
            EBB_NEW(query->arena, struct ebb_sweep_value, query->cells.count);
        for (size_t i = 0; i < query->cells.count; i++) {
            cells[i] = ebb_read_cell(query->csv, loader->cell_indices[i]);
            cells[i].text = cells[i].cell = ebb_format(query->arena, "%s", cells[i].text);
        }
        EBB_FOR_EACH (selected, loader->selected) {
            EBB_PUSH(query->arena, query->data_groups,
                     {.point = point,
                      .repetition = repetition,
                      .column = selected->column,
                      .cells = cells,
                      .interval = ebb_read_cell(query->csv, selected->interval_index).number});
        }
    }
    return &query->data_groups.items[*first];
}

[[nodiscard]] static bool add_row(struct loader *loader, size_t point, size_t repetition) {
    struct ebb_query *query = loader->query;
    struct ebb_sweep_value x = ebb_read_cell(
        query->csv, query->x.source == EBB_FROM_TABLE ? loader->x_indices[0] : EBB_ABSENT);
    for (size_t i = 1; i < query->x_terms.count; i++) {
        const double term = ebb_read_cell(query->csv, loader->x_indices[i]).number;
        x.number += isnan(term) ? 0 : term;
    }
    if (loader->selected.count == 0 || !query->is_selected[point] ||
        !passes_conditions(loader, NULL) ||
        (query->x.source == EBB_FROM_TABLE && x.text[0] == '\0')) {
        return true;
    }
    loader->x_has_names |= x.text[0] != '\0' && isnan(x.number);
    struct ebb_data_group *data_groups = get_row_data_groups(loader, point, repetition);
    for (size_t i = 0; i < loader->selected.count; i++) {
        const size_t index = loader->selected.items[i].index;
        const double y = index != EBB_ABSENT ? ebb_read_cell(query->csv, index).number : 0;
        EBB_PUSH(query->arena, data_groups[i].pairs, {x.number, y});
        data_groups[i].has_value |= !isnan(y);
    }
    loader->values += loader->selected.count;
    return (loader->values <= MAX_VALUES && query->data_groups.count <= MAX_DATA_GROUPS) ||
           ebb_skip_figure(query, "it selects more than %zu values or %zu data groups", MAX_VALUES,
                           MAX_DATA_GROUPS);
}

[[nodiscard]] static bool load_summary(struct loader *loader) {
    const struct ebb_query *query = loader->query;
    bool ok =
        open_table(loader, ebb_join_path(query->arena, query->results->directory, EBB_RUNS_TABLE));
    EBB_FOR_EACH (run, query->results->runs) {
        ok = ok && ebb_csv_next(query->csv, query->error) &&
             (!run->ok || add_row(loader, run->point, run->repetition));
    }
    return ok;
}

/* Loads differences.csv, whose rows belong to points, or sensitivity.csv, whose rows do not. */
[[nodiscard]] static bool load_study_table(struct loader *loader) {
    struct ebb_query *query = loader->query;
    const struct ebb_scenario *scenario = query->scenario;
    const bool has_points = ebb_figure_is_summary(query->figure);
    const char *path =
        ebb_format(query->arena, "%s/%s.csv", query->results->directory, query->table);
    if (!ebb_path_exists(path) || scenario->axes.count == 0) {
        return ebb_skip_figure(query, "`from: %s` needs `%s` in the scenario", query->table,
                               has_points ? "baseline" : "analysis.sensitivity");
    }
    const struct ebb_map points = ebb_index_points(query->arena, scenario);
    bool ok = open_table(loader, path);
    query->is_selected[0] |= !has_points;
    while (ok && ebb_csv_next(query->csv, query->error)) {
        const size_t point = has_points ? ebb_find_row_point(&points, scenario, query->csv) : 0;
        ok = point == EBB_ABSENT || add_row(loader, point, 0);
    }
    return ok && query->error->status == EBB_OK;
}

/* Sets `path` to the run's table, or NULL. If several models write a table with the same name, the
 * first writes TABLE.csv and the others write MODEL.TABLE.csv. */
[[nodiscard]] static bool find_table(const struct ebb_query *query, const struct ebb_run_row *run,
                                     const char **path) {
    *path = NULL;
    for (size_t i = 0; i < query->scenario->models.count; i++) {
        const char *model = query->scenario->models.items[i]->name;
        if (query->owner != NULL && strcmp(query->owner, model) != 0) {
            continue;
        }
        *path = ebb_find_run_table(query->arena, query->results->directory, run->name, model,
                                   query->table);
        if (query->owner != NULL && (*path != NULL || !run->has_model[i])) {
            return true;
        }
        if (*path != NULL && strcmp(query->table, "series") != 0) {
            return ebb_skip_figure(
                query, "several models have a table %s; add the model to `from`, as in %s.%s",
                query->table, model, query->table);
        }
    }
    *path =
        ebb_find_run_table(query->arena, query->results->directory, run->name, NULL, query->table);
    return true;
}

[[nodiscard]] static bool load_run_tables(struct loader *loader) {
    struct ebb_query *query = loader->query;
    const struct ebb_result_set *results = query->results;
    size_t *run_counts = EBB_NEW(query->arena, size_t, results->scenario.points.count);
    EBB_FOR_EACH (run, results->runs) {
        bool is_needed = run->ok && (!loader->bound || query->is_selected[run->point]) &&
                         (query->figure->kind != EBB_TREE || run_counts[run->point] == 0);
        if (is_needed && loader->bound && !query->listed->requested &&
            run_counts[run->point] * ebb_count_selected_points(query) >= MAX_DEFAULT_RUNS) {
            ebb_add_note(query, "Uses %zu repetitions.", run_counts[run->point]);
            is_needed = false;
        }
        const char *path = NULL;
        if (is_needed && !find_table(query, run, &path)) {
            return false;
        }
        if (path == NULL) {
            continue;
        }
        run_counts[run->point]++;
        bool ok = open_table(loader, path);
        while (ok && ebb_csv_next(query->csv, query->error)) {
            ok = add_row(loader, run->point, run->repetition);
        }
        if (!ok || query->error->status != EBB_OK) {
            return false;
        }
    }
    return loader->bound ||
           ebb_skip_figure(query, "no finished run has a table %s.csv", query->figure->from);
}

[[nodiscard]] static bool load_rows(struct loader *loader) {
    struct ebb_query *query = loader->query;
    loader->groups = (struct ebb_map){.arena = query->arena};
    loader->values = query->data_groups.count = 0;
    if (strcmp(query->figure->from, "differences") == 0 ||
        strcmp(query->figure->from, "sensitivity") == 0) {
        return load_study_table(loader);
    }
    return (ebb_figure_is_summary(query->figure) ? load_summary : load_run_tables)(loader);
}

[[nodiscard]] static bool filter_data_groups(const struct loader *loader) {
    struct ebb_query *query = loader->query;
    for (size_t i = 0; query->listed->requested && i < query->figure->y.count; i++) {
        const char *entry = query->figure->y.items[i];
        size_t index = 0;
        if (strchr(entry, '*') == NULL && !ebb_names_have(&query->results->absent_metrics, entry) &&
            ebb_map_get(&loader->columns, entry, strlen(entry)) == EBB_ABSENT &&
            !ebb_csv_find(query->csv, entry, &index, query->error)) {
            return ebb_skip_figure(query, "%s", query->error->message);
        }
    }
    EBB_RETAIN_IF(group, query->data_groups, group->has_value && passes_conditions(loader, group));
    if (query->listed->omits_constants) {
        EBB_FOR_EACH (group, query->data_groups) {
            group->column->min = fmin(group->column->min, group->pairs.items[0].y);
            group->column->max = fmax(group->column->max, group->pairs.items[0].y);
        }
        const size_t count = query->data_groups.count;
        EBB_RETAIN_IF(group, query->data_groups, group->column->min < group->column->max);
        ebb_add_note(query, "%s",
                     query->data_groups.count < count ? "Omits constant metrics." : "");
    }
    memset(query->is_selected, false, query->scenario->points.count);
    EBB_FOR_EACH (group, query->data_groups) {
        query->is_selected[group->point] = true;
    }
    return query->data_groups.count > 0 ||
           ebb_skip_figure(query, "no finished run has values for it");
}

/* Splits `from` into `owner` and `table`. Sets `model`, which supplies the column labels, to the
 * owner or else to the only model that is not a dependency of another. */
static void resolve_models(struct ebb_query *query) {
    size_t top_level_count = 0;
    query->table = query->figure->from;
    query->owner = query->listed->model;
    EBB_FOR_EACH (model, query->scenario->models) {
        const char *pattern = ebb_format(query->arena, "%s.*", (*model)->name);
        const char *table = ebb_capture_wildcard(query->arena, pattern, query->figure->from);
        query->owner = table != NULL ? (*model)->name : query->owner;
        query->table = table != NULL ? table : query->table;
        if (!ebb_is_dependency_model(query->scenario, *model)) {
            query->model = top_level_count++ == 0 ? (*model)->name : NULL;
        }
    }
    query->model = query->owner != NULL ? query->owner : query->model;
}

bool ebb_load_figure_data(struct ebb_query *query) {
    struct loader loader = {.query = query, .columns = {.arena = query->arena}};
    resolve_models(query);
    bool ok = load_rows(&loader);
    if (ok && loader.x_has_names && !query->x_is_categorical) {
        ebb_make_x_categorical(query);
        ok = load_rows(&loader);
    }
    ok = ok && filter_data_groups(&loader);
    ebb_csv_close(query->csv);
    return ok;
}
