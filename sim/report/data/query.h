/* Resolves the names in a figure to swept keys and table columns, and holds the selected data. */
#ifndef EBB_REPORT_DATA_QUERY_H
#define EBB_REPORT_DATA_QUERY_H

#include "report/figure/figure_list.h"

enum ebb_field_source {
    EBB_FROM_NOWHERE,
    EBB_FROM_AXIS,
    EBB_FROM_TABLE,
    EBB_FROM_METRIC,
    EBB_FROM_MATCH,
    EBB_FROM_REPETITION,
    EBB_FROM_ANALYSIS, /* the `point_classes` of the listed figure */
};

/* An attribute by which values are grouped or filtered. */
struct ebb_field {
    enum ebb_field_source source;
    size_t index; /* axis index, or index into the query's `cells` */
    const char *name;
};

typedef EBB_VECTOR(struct ebb_field) ebb_fields;

struct ebb_where_term {
    bool below, equal, above; /* the orderings that satisfy the comparison */
    bool alternative;         /* alternatives are ORed; the other comparisons are ANDed */
    const char *text;
    double number;
};

struct ebb_condition {
    struct ebb_field field;
    EBB_VECTOR(struct ebb_where_term) comparisons;
};

typedef EBB_VECTOR(struct ebb_condition) ebb_conditions;

/* A column that `y` selects. */
struct ebb_figure_column {
    const char *name;
    const char *entry;
    const char *match;
    const char *model; /* the model in `entry` if `y` spans several models; otherwise NULL */
    struct ebb_column_metadata metadata;
    double min, max; /* of its values, under `omits_constants` */
};

struct ebb_xy_pair {
    double x, y;
};

enum ebb_grouping {
    EBB_PANEL,
    EBB_SERIES,
    EBB_CATEGORY,
    EBB_ROW, /* of the grid of panels */
    EBB_COLUMN,
};

/* The (x, y) pairs that share a point, repetition, column and all grouping cells. */
struct ebb_data_group {
    size_t point, repetition;
    struct ebb_figure_column *column;
    const struct ebb_sweep_value *cells;
    double interval; /* the table's .ci95 value, or NAN */
    EBB_VECTOR(struct ebb_xy_pair) pairs;
    size_t ranks[EBB_COLUMN + 1]; /* by grouping */
    double x_order;               /* under `top`, the position of its x */
    bool has_value;               /* some y is defined */
    bool is_common;               /* identical in all series, so drawn once as a separate series */
};

enum ebb_tree_field {
    EBB_TREE_NODE,
    EBB_TREE_PARENT,
    EBB_TREE_LABEL,
    EBB_TREE_EDGE,
    EBB_TREE_GROUP,
    EBB_TREE_FIELDS,
};

struct ebb_query {
    struct ebb_arena *arena;
    struct ebb_error *error;
    const struct ebb_result_set *results;
    const struct ebb_scenario *scenario; /* of `results` */
    const struct ebb_listed_figure *listed;
    const struct ebb_figure *figure;
    struct ebb_csv *csv; /* the table that is being read */
    const char *table;   /* `from` without its model prefix */
    const char *owner;   /* the model that writes the table, or NULL for any */
    const char *model;   /* the model whose metrics label the columns, or NULL */

    struct ebb_field x;
    ebb_names x_terms; /* the columns whose sum is x */
    bool x_is_categorical;
    ebb_fields series, panels;
    bool *combined; /* for each axis, whether it is under `over` */
    struct ebb_field tree[EBB_TREE_FIELDS];
    ebb_conditions where;
    ebb_conditions *reference_where;
    ebb_names cells; /* names of the table columns that are grouping fields */

    bool *is_selected;     /* for each point */
    bool *is_thinned;      /* for each axis, whether `ebb_thin_axis` has removed values */
    struct ebb_text notes; /* state what the figure omits */

    EBB_VECTOR(struct ebb_figure_column *) columns;
    EBB_VECTOR(struct ebb_data_group) data_groups;
};

/* Resolves the figure's names against the header of `csv`, and selects the points. */
[[nodiscard]] bool ebb_bind_query(struct ebb_query *query);

/* Makes x a grouping field, with one category for each value. */
void ebb_make_x_categorical(struct ebb_query *query);

#define ebb_skip_figure(query, ...)                                                                \
    (ebb_error_set((query)->error, EBB_OK, __VA_ARGS__), ebb_false())

/* Adds a note, unless the figure has it already. */
void ebb_add_note(struct ebb_query *query, const char *format, ...) EBB_PRINTF(2, 3);

struct ebb_sweep_value ebb_get_field_value(const struct ebb_query *query, struct ebb_field field,
                                           const struct ebb_data_group *group);

bool ebb_has_source(const ebb_fields *fields, enum ebb_field_source source);

bool ebb_condition_holds(const struct ebb_condition *condition, struct ebb_sweep_value value);

/* Parses a number or a quantity such as 250ms. Returns NAN for other strings. */
double ebb_parse_base_units(const char *text);

/* Returns the field's label and unit, overridden by the figure's `labels` and `units`. */
struct ebb_column_metadata ebb_get_field_metadata(const struct ebb_query *query,
                                                  struct ebb_field field);

/* Opens the figure's tables, binds the query and loads its data groups. If there is nothing to
 * draw, it fails with status EBB_OK and the reason as the message. */
[[nodiscard]] bool ebb_load_figure_data(struct ebb_query *query);

/* Distinct values: numbers in ascending order, then names in order of first appearance. */
struct ebb_value_set {
    struct ebb_map ranks; /* index into `values`, by `cell` */
    EBB_VECTOR(struct ebb_sweep_value) values;
};

/* Returns the values of an axis at all points, or of another field in the data groups. */
struct ebb_value_set ebb_list_field_values(const struct ebb_query *query, struct ebb_field field);

/* Returns the values of an axis at the selected points where it has an effect. */
struct ebb_value_set ebb_list_selected_values(const struct ebb_query *query, size_t axis);

size_t ebb_get_value_rank(const struct ebb_value_set *set, struct ebb_sweep_value value);

/* Numbers the data groups by their values of `fields`. Returns the number of distinct ranks. */
size_t ebb_rank_groups(struct ebb_query *query, ebb_fields fields, enum ebb_grouping grouping);

/* Selects the points that have results and satisfy `where`. For a default figure of a per-run
 * table, also thins a large sweep, which bounds the number of files to read. */
void ebb_select_points(struct ebb_query *query);

size_t ebb_count_selected_points(const struct ebb_query *query);

/* Keeps the points and data groups of at most `value_count` evenly spaced values of the axis. */
void ebb_thin_axis(struct ebb_query *query, size_t axis, size_t value_count);

/* Keeps the data groups of the `top` values of x with the largest mean y, in descending order. */
void ebb_select_top_values(struct ebb_query *query);

#endif
