#include "experiment/study_builder.h"

#include "experiment/settings.h"

#include <ebbsim/map.h>
#include <ebbsim/text.h>

#include <string.h>

static size_t find_axis(const struct ebb_study *study, struct ebb_nearest *key) {
    for (size_t axis = 0; axis < study->axes.count; axis++) {
        if (strcmp(study->axes.items[axis].key, key->wanted) == 0) {
            return axis;
        }
        ebb_nearest_offer(key, study->axes.items[axis].key);
    }
    return EBB_ABSENT;
}

/* Whether the resolved scenario has a key with the same last component as `key`. It has one key per
 * line. */
/* Clears `baseline` on each point whose value on `axis` differs from the entry's. */
[[nodiscard]] static bool filter_baseline_points(struct ebb_study *study, size_t axis,
                                                 const struct ebb_entry *entry,
                                                 struct ebb_error *error) {
    study->axes.items[axis].baseline = true;
    struct ebb_nearest value = {.wanted = *(const char *const *)entry->value};
    bool has_match = false;
    for (size_t i = 0; i < study->points.count; i++) {
        struct ebb_study_point *point = &study->points.items[i];
        if (point->baseline) {
            ebb_nearest_offer(&value, point->values[axis].text);
            point->baseline = ebb_sweep_value_matches(&point->values[axis], value.wanted);
            has_match |= point->baseline;
        }
    }
    return has_match || ebb_bad_input(error, "no point has %s=%s%s", entry->name, value.wanted,
                                      ebb_did_you_mean(&value).text);
}

/* Ignores a baseline key that exists but is not swept, as after --set has removed its axis. */
[[nodiscard]] static bool mark_baseline(const struct ebb_study_settings *settings,
                                        struct ebb_study *study, struct ebb_error *error) {
    for (size_t i = 0; i < settings->baseline.count; i++) {
        const struct ebb_entry *entry = &settings->baseline.items[i];
        struct ebb_nearest key = {.wanted = entry->name};
        const size_t axis = find_axis(study, &key);
        if (axis == EBB_ABSENT && !ebb_is_setting(study->resolved, entry->name)) {
            return ebb_bad_input(error, "'%s' is not swept%s", entry->name,
                                 ebb_did_you_mean(&key).text);
        }
        if (axis != EBB_ABSENT && !filter_baseline_points(study, axis, entry, error)) {
            return false;
        }
    }
    return true;
}

[[nodiscard]] static bool check_precision(const struct ebb_scenario *scenario,
                                          const struct ebb_precision_settings *precision,
                                          struct ebb_error *error) {
    if (!ebb_registry_check_total_metric(scenario->registry, precision->metric, error)) {
        return false;
    }
    if (isnan(precision->relative) && isnan(precision->absolute)) {
        return ebb_bad_input(error, "expected `relative` or `absolute` in `precision`");
    }
    const size_t max_run_count = scenario->points.count * (size_t)precision->max_repetitions;
    return max_run_count <= EBB_MAX_RUNS ||
           ebb_bad_input(error, "max_repetitions allows %zu runs, and the limit is %d",
                         max_run_count, EBB_MAX_RUNS);
}

bool ebb_build_study(struct ebb_arena *arena, const struct ebb_scenario *scenario,
                     const struct ebb_analysis *analysis, struct ebb_study *study,
                     struct ebb_error *error) {
    const struct ebb_study_settings *settings =
        ebb_scenario_get_study_settings(scenario, &ebb_study_keys);
    *study = (struct ebb_study){.name = scenario->name,
                                .resolved = scenario->resolved,
                                .precision = settings->precision,
                                .confirmation_count = EBB_CONFIRMATION_COUNT,
                                .design = scenario->design,
                                .search_goal = ""};
    const enum ebb_design_method method = scenario->design.settings.method;
    if (method == EBB_DESIGN_SEARCH) {
        if (analysis->best.metric == NULL) {
            return ebb_bad_input(error, "%s: design.method: search needs `analysis.best`",
                                 scenario->path);
        }
        study->search_goal = ebb_format_best_goal(arena, analysis);
    }
    for (size_t i = 0; i < scenario->axes.count; i++) {
        EBB_PUSH(arena, study->axes, {.key = scenario->axes.items[i].key});
    }
    for (size_t i = 0; i < scenario->points.count; i++) {
        EBB_PUSH(arena, study->points,
                 {.values = scenario->points.items[i], .baseline = settings->baseline.count > 0});
    }
    if (method != EBB_DESIGN_GRID && settings->baseline.count > 0) {
        ebb_error_set(error, EBB_BAD_INPUT,
                      "needs pairs of points that differ only in its keys, which design.method: %s "
                      "does not produce; remove it, or set it to null",
                      ebb_design_method_names[method]);
        ebb_scenario_locate(scenario, &settings->baseline, sizeof settings->baseline, error);
        return false;
    }
    if (!mark_baseline(settings, study, error)) {
        ebb_scenario_locate(scenario, &settings->baseline, sizeof settings->baseline, error);
        return false;
    }
    if (study->precision != NULL && !check_precision(scenario, study->precision, error)) {
        ebb_scenario_locate(scenario, &settings->precision, sizeof settings->precision, error);
        return false;
    }
    return true;
}
