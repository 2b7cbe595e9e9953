/* Looks up columns and swept keys by name, and formats their labels and units. */
#ifndef EBB_REPORT_FIGURE_NAMING_H
#define EBB_REPORT_FIGURE_NAMING_H

#include "report/figure/figure.h"
#include "report/figure/text.h"
#include "scenario/scenario.h"

/* Converts "rows_to_top" to "Rows to top". */
const char *ebb_format_label(struct ebb_arena *arena, const char *name);

/* Returns the index of the swept key `name` or, with `allow_suffix`, of the only key that ends in
 * it; otherwise EBB_ABSENT. */
size_t ebb_find_axis(const struct ebb_scenario *scenario, const char *name, bool allow_suffix);

/* Returns the entry of `labels`, or converts "dias.demand.profile" to "Demand profile". */
const char *ebb_format_axis_label(struct ebb_arena *arena, const struct ebb_scenario *scenario,
                                  const ebb_entries *labels, size_t axis);

/* Returns the string in `labels` or `units` for a swept key, which an entry may name by a unique
 * suffix, or `fallback`. */
const char *ebb_get_axis_entry(const struct ebb_scenario *scenario, const ebb_entries *entries,
                               size_t axis, const char *fallback);

/* Returns the substring of `name` that the single `*` in `pattern` matches, "" if the two are
 * equal, or NULL if they do not match. */
const char *ebb_capture_wildcard(struct ebb_arena *arena, const char *pattern, const char *name);

struct ebb_column_metadata {
    const char *label; /* "Relative error of sum" */
    const char *stem;  /* "Relative error" */
    const char *unit;
};

/* Uses the declaration of the metric `column` or `model`.`column`. Without one, derives the label
 * from the name. */
struct ebb_column_metadata ebb_get_column_metadata(struct ebb_arena *arena,
                                                   const struct ebb_scenario *scenario,
                                                   const char *model, const char *column);

/* Whether another model of the scenario lists `model` under `needs`. */
bool ebb_is_dependency_model(const struct ebb_scenario *scenario, const struct ebb_model *model);

struct ebb_display_unit {
    double factor;      /* from base units to `unit` */
    const char *unit;   /* such as "ms" or "millions", or NULL */
    const char *suffix; /* to follow a number, such as " ms" or "M" */
};

/* Chooses a unit prefix that keeps `size` short when printed. */
struct ebb_display_unit ebb_choose_display_unit(struct ebb_arena *arena, double size,
                                                const char *unit);

#endif
