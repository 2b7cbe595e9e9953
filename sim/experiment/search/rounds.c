#include "experiment/search/rounds.h"

#include "experiment/search/search.h"
#include "experiment/validation.h"

[[nodiscard]] static bool check_goal_recorded(const struct ebb_analysis *analysis,
                                              const struct ebb_study_results *results,
                                              struct ebb_error *error) {
    bool ok = ebb_check_metric_recorded(results, analysis->best.metric, error);
    for (size_t i = 0; ok && i < analysis->constraints.count; i++) {
        ok = ebb_check_metric_recorded(results, analysis->constraints.items[i].metric, error);
    }
    return ok || ebb_within(error, "analysis.best: the search has stopped, because ");
}

bool ebb_plan_search_round(struct ebb_study_plan *plan, const struct ebb_study_results *results,
                           bool *has_round, struct ebb_error *error) {
    *has_round = false;
    if (results->states[EBB_RUN_OK] == 0) {
        return true;
    }
    if (!check_goal_recorded(&plan->analysis, results, error)) {
        return false;
    }
    const ebb_design_samples samples =
        ebb_add_search_round(plan->arena, plan->scenario, &plan->analysis, results);
    if (samples.count == plan->study.design.samples.count) {
        return true;
    }
    /* On an error the plan stays as it was, so that its tables can still be written. */
    struct ebb_study_plan extended = *plan;
    if (!ebb_resample_plan(&extended, &samples, error)) {
        return false;
    }
    bool *is_new = EBB_NEW(plan->arena, bool, extended.study.points.count);
    for (size_t point = plan->study.points.count; point < extended.study.points.count; point++) {
        is_new[point] = true;
    }
    if (!ebb_validate_points(&extended, is_new, error)) {
        return false;
    }
    *plan = extended;
    *has_round = true;
    return true;
}
