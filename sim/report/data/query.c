#include "report/data/query.h"

#include "scenario/schema/quantity.h"

#include <string.h>

/* For a table column, `index` stays 0 until `register_field` assigns it. */
static struct ebb_field find_field(const struct ebb_query *query, const char *name) {
    static const struct ebb_field others[] = {{EBB_FROM_METRIC, 0, "metric"},
                                              {EBB_FROM_MATCH, 0, "match"},
                                              {EBB_FROM_REPETITION, 0, "repetition"}};
    const bool in_table = ebb_csv_has(query->csv, name);
    for (size_t i = 0; i < EBB_COUNT(others); i++) {
        if (strcmp(name, others[i].name) == 0 &&
            (!in_table || ebb_figure_is_summary(query->figure))) {
            return others[i];
        }
    }
    const size_t axis = ebb_find_axis(query->scenario, name, !in_table);
    if (axis != EBB_ABSENT) {
        return (struct ebb_field){EBB_FROM_AXIS, axis, query->scenario->axes.items[axis].key};
    }
    return (struct ebb_field){in_table ? EBB_FROM_TABLE : EBB_FROM_NOWHERE, 0, name};
}

static struct ebb_field register_field(struct ebb_query *query, struct ebb_field field) {
    if (field.source == EBB_FROM_TABLE) {
        field.index = query->cells.count;
        EBB_PUSH(query->arena, query->cells, field.name);
    }
    return field;
}

void ebb_make_x_categorical(struct ebb_query *query) {
    query->x = register_field(query, query->x);
    query->x_is_categorical = true;
}

[[nodiscard]] static bool report_missing_name(const struct ebb_query *query, const char *name) {
    if (ebb_is_setting(query->scenario->resolved, name)) {
        return ebb_skip_figure(query, "'%s' is not swept", name);
    }
    struct ebb_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < ebb_csv_width(query->csv); i++) {
        ebb_nearest_offer(&nearest, ebb_csv_name(query->csv, i));
    }
    return ebb_skip_figure(query, "'%s' is neither swept nor a column of %s%s", name,
                           query->figure->from, ebb_did_you_mean(&nearest).text);
}

static bool is_unknown(const struct ebb_query *query, struct ebb_field field) {
    return field.source == EBB_FROM_NOWHERE && query->listed->requested &&
           !ebb_is_setting(query->scenario->resolved, field.name);
}

/* Skips keys that are not swept, since they have a single value. */
[[nodiscard]] static bool bind_fields(struct ebb_query *query, const ebb_names *names,
                                      ebb_fields *fields) {
    EBB_FOR_EACH (name, *names) {
        const struct ebb_field field = register_field(query, find_field(query, *name));
        if (field.source != EBB_FROM_NOWHERE) {
            EBB_PUSH(query->arena, *fields, field);
        } else if (is_unknown(query, field)) {
            return report_missing_name(query, field.name);
        }
    }
    return true;
}

double ebb_parse_base_units(const char *text) {
    struct ebb_quantity quantity;
    return ebb_parse_any_quantity(text, &quantity) ? quantity.value : NAN;
}

static struct ebb_where_term parse_comparison(const char *text) {
    const bool unequal = strncmp(text, "!=", 2) == 0;
    struct ebb_where_term comparison = {.below = unequal || text[0] == '<',
                                        .above = unequal || text[0] == '>'};
    comparison.alternative = !comparison.below && !comparison.above;
    comparison.equal = comparison.alternative || (!unequal && text[1] == '=');
    if (!comparison.alternative) {
        text += text[1] == '=' ? 2 : 1;
        text += strspn(text, " ");
    }
    comparison.text = text;
    comparison.number = ebb_parse_base_units(text);
    return comparison;
}

bool ebb_condition_holds(const struct ebb_condition *condition, struct ebb_sweep_value value) {
    /* An empty value means that the key has no effect at this point, so it matches any
     * condition. */
    if (condition->field.source == EBB_FROM_AXIS && value.text[0] == '\0') {
        return true;
    }
    bool has_alternatives = false;
    bool has_matching_alternative = false;
    EBB_FOR_EACH (comparison, condition->comparisons) {
        const bool equal = value.number == comparison->number ||
                           strcmp(value.text, comparison->text) == 0 ||
                           strcmp(value.cell, comparison->text) == 0;
        const bool passes = equal ? comparison->equal
                                  : (comparison->below && comparison->above) ||
                                        (comparison->below && value.number < comparison->number) ||
                                        (comparison->above && value.number > comparison->number);
        if (!passes && !comparison->alternative) {
            return false;
        }
        has_alternatives |= comparison->alternative;
        has_matching_alternative |= comparison->alternative && passes;
    }
    return has_matching_alternative || !has_alternatives;
}

static void bind_conditions(struct ebb_query *query, const ebb_entries *where,
                            ebb_conditions *conditions) {
    for (size_t i = 0; i < where->count; i++) {
        struct ebb_condition condition = {.field = find_field(query, where->items[i].name)};
        const ebb_names *texts = where->items[i].value;
        EBB_FOR_EACH (text, *texts) {
            EBB_PUSH(query->arena, condition.comparisons, parse_comparison(*text));
        }
        EBB_PUSH(query->arena, *conditions, condition);
    }
}

[[nodiscard]] static bool bind_filters(struct ebb_query *query) {
    const struct ebb_figure *figure = query->figure;
    bind_conditions(query, &figure->where, &query->where);
    EBB_FOR_EACH (condition, query->where) {
        if (condition->field.source == EBB_FROM_NOWHERE) {
            return report_missing_name(query, condition->field.name);
        }
        /* A misspelt value of a swept key holds at no point. */
        bool is_satisfiable = condition->field.source != EBB_FROM_AXIS;
        EBB_FOR_EACH (point, query->scenario->points) {
            is_satisfiable =
                is_satisfiable || ebb_condition_holds(condition, (*point)[condition->field.index]);
        }
        if (!is_satisfiable) {
            return ebb_skip_figure(query, "no value of '%s' satisfies `where`",
                                   condition->field.name);
        }
    }
    query->reference_where = EBB_NEW(query->arena, ebb_conditions, figure->references.count);
    for (size_t i = 0; i < figure->references.count; i++) {
        ebb_conditions *conditions = &query->reference_where[i];
        bind_conditions(query, &figure->references.items[i].where, conditions);
        EBB_FOR_EACH (condition, *conditions) {
            condition->field = register_field(query, condition->field);
            if (is_unknown(query, condition->field)) {
                return report_missing_name(query, condition->field.name);
            }
        }
    }
    return true;
}

[[nodiscard]] static bool bind_axes(struct ebb_query *query) {
    const struct ebb_figure *figure = query->figure;
    query->combined = EBB_NEW(query->arena, bool, query->scenario->axes.count);
    EBB_FOR_EACH (key, figure->over) {
        const size_t axis = ebb_find_axis(query->scenario, *key, true);
        if (axis != EBB_ABSENT) {
            query->combined[axis] = true;
        }
    }
    for (size_t i = 0; i < figure->needs.count; i++) {
        if (ebb_find_axis(query->scenario, figure->needs.items[i], true) == EBB_ABSENT) {
            return ebb_skip_figure(query, "'%s' is not swept", figure->needs.items[i]);
        }
    }
    return true;
}

[[nodiscard]] static bool bind_tree(struct ebb_query *query) {
    static const char *const names[EBB_TREE_FIELDS] = {"node", "parent", "label", "edge", "group"};
    for (size_t i = 0; i < EBB_TREE_FIELDS; i++) {
        if (i <= EBB_TREE_LABEL && !ebb_csv_has(query->csv, names[i])) {
            return report_missing_name(query, names[i]);
        }
        query->tree[i] = register_field(query, (struct ebb_field){EBB_FROM_TABLE, 0, names[i]});
    }
    EBB_PUSH(query->arena, query->series, query->tree[EBB_TREE_GROUP]);
    return true;
}

[[nodiscard]] static bool bind_x(struct ebb_query *query) {
    const struct ebb_figure *figure = query->figure;
    const bool is_categorical = ebb_kind_is_categorical(figure->kind) || figure->top > 0;
    const char *name = figure->x;
    if (name == NULL && !is_categorical && ebb_csv_has(query->csv, "time")) {
        name = "time";
    }
    if (name == NULL || ebb_kind_is_distribution(figure->kind)) {
        return true;
    }
    query->x_terms = ebb_split_sum(query->arena, name);
    query->x = find_field(query, query->x_terms.items[0]);
    if (is_categorical && query->x.source != EBB_FROM_NOWHERE) {
        ebb_make_x_categorical(query);
    }
    return query->x.source != EBB_FROM_NOWHERE || report_missing_name(query, name);
}

bool ebb_bind_query(struct ebb_query *query) {
    const struct ebb_figure *figure = query->figure;
    if (query->listed->point_classes != NULL) {
        EBB_PUSH(query->arena, query->series, {EBB_FROM_ANALYSIS, 0, "analysis"});
    }
    if (!bind_axes(query) || !bind_filters(query)) {
        return false;
    }
    ebb_select_points(query);
    return (figure->kind == EBB_TREE ? bind_tree : bind_x)(query) &&
           bind_fields(query, &figure->series, &query->series) &&
           bind_fields(query, &figure->panels, &query->panels);
}

void ebb_add_note(struct ebb_query *query, const char *format, ...) {
    va_list arguments;
    va_start(arguments);
    const char *note = ebb_vformat(query->arena, format, arguments);
    va_end(arguments);
    query->notes.arena = query->arena;
    if (strstr(ebb_text_string(&query->notes), note) == NULL) {
        ebb_text_add(&query->notes, "%s ", note);
    }
}

struct ebb_sweep_value ebb_get_field_value(const struct ebb_query *query, struct ebb_field field,
                                           const struct ebb_data_group *group) {
    const struct ebb_figure_column *column = group->column;
    switch (field.source) {
    case EBB_FROM_AXIS:
        return query->scenario->points.items[group->point][field.index];
    case EBB_FROM_TABLE:
        return group->cells[field.index];
    case EBB_FROM_METRIC:
        return (struct ebb_sweep_value){column->metadata.stem, column->entry, NAN};
    case EBB_FROM_MATCH:
        return (struct ebb_sweep_value){column->match, column->match,
                                        ebb_parse_base_units(column->match)};
    case EBB_FROM_ANALYSIS:
        return query->listed->point_classes[group->point];
    case EBB_FROM_REPETITION: {
        const char *text = ebb_format(query->arena, "%zu", group->repetition);
        return (struct ebb_sweep_value){text, text, (double)group->repetition};
    }
    default:
        return (struct ebb_sweep_value){"", "", NAN};
    }
}

struct ebb_column_metadata ebb_get_field_metadata(const struct ebb_query *query,
                                                  struct ebb_field field) {
    const struct ebb_scenario *scenario = query->scenario;
    const struct ebb_figure *figure = query->figure;
    struct ebb_column_metadata metadata = {"", "", NULL};
    if (field.source == EBB_FROM_AXIS) {
        metadata.label =
            ebb_format_axis_label(query->arena, scenario, &figure->labels, field.index);
        metadata.unit = ebb_get_axis_entry(scenario, &figure->units, field.index,
                                           scenario->axes.items[field.index].unit);
    } else if (field.source == EBB_FROM_TABLE || field.source == EBB_FROM_REPETITION) {
        metadata = ebb_get_column_metadata(query->arena, scenario, query->model, field.name);
        metadata.label = ebb_get_entry_string(&figure->labels, field.name, metadata.label);
        metadata.stem = ebb_get_entry_string(&figure->labels, field.name, metadata.stem);
        metadata.unit = ebb_get_entry_string(&figure->units, field.name, metadata.unit);
    }
    return metadata;
}

bool ebb_has_source(const ebb_fields *fields, enum ebb_field_source source) {
    EBB_FOR_EACH (field, *fields) {
        if (field->source == source) {
            return true;
        }
    }
    return false;
}
