#include "results/warnings.h"

#include "results/analysis/analysis.h"

#include <unistd.h>

constexpr size_t MAX_WARNINGS = 20;

static void add_run_warnings(const struct ebb_study_results *results, ebb_names *warnings) {
    for (size_t i = 0; i < results->warnings.count; i++) {
        const struct ebb_warning_group *group = &results->warnings.items[i];
        const struct ebb_run_result *run = &results->runs.items[group->first_run];
        const char *label =
            ebb_format_run_label(results->arena, results->study, run->point, run->repetition);
        EBB_PUSH(results->arena, *warnings,
                 results->runs.count == 1
                     ? group->text
                     : ebb_format(results->arena, "%s [%zu of %zu runs; first in %s]", group->text,
                                  group->run_count, results->runs.count, label));
    }
}

struct hashed_point {
    const struct ebb_sweep_value *values;
    uint64_t cells;   /* the sum of `hash_cell` over the axes */
    uint64_t metrics; /* of all runs */
};

typedef EBB_VECTOR(struct hashed_point) hashed_points;

static uint64_t hash_cell(const struct ebb_sweep_value *values, size_t axis) {
    return ebb_hash(values[axis].cell, strlen(values[axis].cell), axis);
}

static uint64_t hash_metrics(const struct ebb_study_results *results, size_t point) {
    uint64_t hash = 0;
    for (size_t i = 0; i < results->points[point].count; i++) {
        const struct ebb_run_result *run = &results->runs.items[results->points[point].first + i];
        for (size_t column = 0; column < run->values.count; column++) {
            if (!isnan(run->values.items[column])) {
                hash = ebb_hash(&run->values.items[column], sizeof(double), hash + column);
            }
        }
    }
    return hash;
}

/* Points that differ only in one axis. */
struct point_group {
    uint64_t metrics;
    size_t point_count;
};

/* Whether points that differ only in `axis` always have the same metrics, and one group of such
 * points covers every value of the axis. In a sampled design all points differ in every axis, so
 * it also suffices that all points have the same metrics. */
static bool is_axis_ineffective(struct ebb_arena *arena, const hashed_points *points, size_t axis) {
    struct ebb_map values = {.arena = arena};
    struct ebb_map group_indices = {.arena = arena};
    struct point_group *groups = EBB_NEW(arena, struct point_group, points->count);
    size_t max_group_size = 0;
    bool are_all_equal = true;
    for (size_t i = 0; i < points->count; i++) {
        const struct hashed_point *point = &points->items[i];
        are_all_equal &= point->metrics == points->items[0].metrics;
        if (point->values[axis].cell[0] == '\0') {
            continue;
        }
        const uint64_t cell = hash_cell(point->values, axis);
        const uint64_t other_cells = point->cells - cell;
        ebb_map_at(&values, &cell, sizeof cell);
        size_t *index = ebb_map_at(&group_indices, &other_cells, sizeof other_cells);
        if (*index == EBB_ABSENT) {
            *index = i;
            groups[i].metrics = point->metrics;
        }
        if (groups[*index].metrics != point->metrics) {
            return false;
        }
        groups[*index].point_count++;
        max_group_size = EBB_MAX(max_group_size, groups[*index].point_count);
    }
    return values.count != 1 && (are_all_equal || max_group_size == values.count);
}

/* The cases are axis 0. Two are identical if they have the same points, with the same metrics. */
static void add_identical_cases(struct ebb_arena *arena, const hashed_points *points,
                                ebb_names *warnings) {
    struct ebb_map case_indices = {.arena = arena};
    uint64_t *hashes = EBB_NEW(arena, uint64_t, points->count);
    ebb_names labels = {};
    for (size_t i = 0; i < points->count; i++) {
        const struct hashed_point *point = &points->items[i];
        const uint64_t cell = hash_cell(point->values, 0);
        size_t *index = ebb_map_at(&case_indices, &cell, sizeof cell);
        if (*index == EBB_ABSENT) {
            *index = labels.count;
            EBB_PUSH(arena, labels, point->values[0].text);
        }
        hashes[*index] += ebb_hash(&point->metrics, sizeof point->metrics, point->cells - cell);
    }
    struct ebb_map first_cases = {.arena = arena};
    for (size_t i = 0; i < labels.count; i++) {
        size_t *first = ebb_map_at(&first_cases, &hashes[i], sizeof hashes[i]);
        if (*first == EBB_ABSENT) {
            *first = i;
        } else {
            EBB_PUSH(arena, *warnings,
                     ebb_format(arena, "the cases '%s' and '%s' have identical metrics",
                                labels.items[*first], labels.items[i]));
        }
    }
}

static void add_ineffective_axes(const struct ebb_study_results *results, ebb_names *warnings) {
    const struct ebb_study *study = results->study;
    hashed_points points = {};
    for (size_t i = 0; i < study->points.count; i++) {
        struct hashed_point point = {study->points.items[i].values, 0, hash_metrics(results, i)};
        for (size_t axis = 0; axis < study->axes.count; axis++) {
            point.cells += hash_cell(point.values, axis);
        }
        EBB_PUSH(results->arena, points, point);
    }
    for (size_t axis = 0; axis < study->axes.count; axis++) {
        const char *key = study->axes.items[axis].key;
        if (axis == 0 && strcmp(key, "case") == 0) {
            add_identical_cases(results->arena, &points, warnings);
        } else if (is_axis_ineffective(results->arena, &points, axis)) {
            EBB_PUSH(results->arena, *warnings,
                     ebb_format(results->arena,
                                "the swept key %s had no effect: it changed no metric of any run",
                                key));
        }
    }
}

ebb_names ebb_collect_warnings(const struct ebb_study_results *results) {
    ebb_names warnings = {};
    /* A missing or failed run might have differed. */
    if (results->states[EBB_RUN_OK] == results->runs.count) {
        add_ineffective_axes(results, &warnings);
    }
    ebb_add_analysis_warnings(results, &warnings);
    add_run_warnings(results, &warnings);
    if (warnings.count > MAX_WARNINGS) {
        warnings.items[MAX_WARNINGS - 1] =
            ebb_format(results->arena, "%zu more warnings are omitted; see each run's run.json",
                       warnings.count - MAX_WARNINGS + 1);
        warnings.count = MAX_WARNINGS;
    }
    return warnings;
}

bool ebb_save_warnings(const struct ebb_study_results *results, struct ebb_error *error) {
    const char *path = ebb_join_path(results->arena, results->study->directory, EBB_WARNINGS_FILE);
    const ebb_names warnings = ebb_collect_warnings(results);
    if (warnings.count == 0) {
        unlink(path);
        return true;
    }
    json_t *list = ebb_json_from_strings(warnings.items, warnings.count);
    const bool ok = ebb_write_json_file(path, list, error);
    json_decref(list);
    return ok;
}

ebb_names ebb_load_warnings(struct ebb_arena *arena, const char *output_directory) {
    json_t *list =
        json_load_file(ebb_join_path(arena, output_directory, EBB_WARNINGS_FILE), 0, NULL);
    const ebb_names warnings = ebb_json_get_strings(arena, list);
    json_decref(list);
    return warnings;
}
