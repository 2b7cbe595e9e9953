#include "results/analysis/analysis.h"

/* A fit that explains less of the variance causes a warning. */
constexpr double MIN_R_SQUARED = 0.8;

void ebb_analyze_study(struct ebb_study_results *results, const struct ebb_analysis *request) {
    struct ebb_analysis_results *analysis = EBB_NEW(results->arena, struct ebb_analysis_results, 1);
    analysis->request = *request;
    if (request->pareto.count > 0) {
        analysis->pareto =
            ebb_find_pareto_front(results, request->pareto.items, request->pareto.count);
    }
    if (request->best.metric != NULL) {
        analysis->best = ebb_rank_feasible_points(results, request);
    }
    for (size_t i = 0; i < request->sensitivity.count; i++) {
        EBB_PUSH(results->arena, analysis->sensitivities,
                 ebb_compute_sensitivity(results, request->sensitivity.items[i]));
    }
    results->analysis = analysis;
}

bool ebb_analyze_stored_study(struct ebb_study_results *results, struct ebb_error *error) {
    struct ebb_analysis request;
    if (!ebb_load_analysis(results->arena, results->study->directory, &request, error)) {
        return false;
    }
    ebb_analyze_study(results, &request);
    return true;
}

ebb_names ebb_list_analysis_metrics(struct ebb_arena *arena, const struct ebb_analysis *request) {
    struct ebb_string_set metrics = {};
    ebb_add_to_string_set(arena, &metrics, request->best.metric);
    for (size_t i = 0; i < request->constraints.count; i++) {
        ebb_add_to_string_set(arena, &metrics, request->constraints.items[i].metric);
    }
    for (size_t i = 0; i < request->pareto.count; i++) {
        ebb_add_to_string_set(arena, &metrics, request->pareto.items[i].metric);
    }
    for (size_t i = 0; i < request->sensitivity.count; i++) {
        ebb_add_to_string_set(arena, &metrics, request->sensitivity.items[i]);
    }
    return metrics.strings;
}

#define ADD_WARNING(results, warnings, ...)                                                        \
    EBB_PUSH((results)->arena, *(warnings), ebb_format((results)->arena, __VA_ARGS__))

static void add_best_warnings(const struct ebb_study_results *results, ebb_names *warnings) {
    const struct ebb_analysis_results *analysis = results->analysis;
    if (analysis->best.count == 0) {
        ADD_WARNING(results, warnings, "no point meets analysis.best, so best.csv has no rows");
        return;
    }
    for (size_t i = 0; i < analysis->request.constraints.count; i++) {
        const struct ebb_constraint *constraint = &analysis->request.constraints.items[i];
        const struct ebb_sample sample = ebb_get_point_sample(
            results, analysis->best.items[0], ebb_find_metric_column(results, constraint->metric));
        if (fabs(sample.mean - constraint->bound) < ebb_sample_ci95(&sample)) {
            ADD_WARNING(results, warnings,
                        "the best point meets %s %s only within the noise between seeds (%.4g ± "
                        "%.2g); confirm it with more repetitions",
                        constraint->metric, constraint->text, sample.mean,
                        ebb_sample_ci95(&sample));
        }
    }
}

static void add_sensitivity_warning(const struct ebb_study_results *results,
                                    const struct ebb_sensitivity *sensitivity,
                                    ebb_names *warnings) {
    if (isnan(sensitivity->r_squared)) {
        ADD_WARNING(results, warnings,
                    "the sensitivity of %s is undefined: the metric is constant, or defined at too "
                    "few points",
                    sensitivity->metric);
    } else if (sensitivity->r_squared < MIN_R_SQUARED) {
        ADD_WARNING(results, warnings,
                    "the sensitivity of %s accounts for only %.0f%% of its variance; add points or "
                    "repetitions",
                    sensitivity->metric, 100 * sensitivity->r_squared);
    }
}

void ebb_add_analysis_warnings(const struct ebb_study_results *results, ebb_names *warnings) {
    const struct ebb_analysis_results *analysis = results->analysis;
    if (analysis == NULL || results->states[EBB_RUN_OK] == 0) {
        return;
    }
    const ebb_names metrics = ebb_list_analysis_metrics(results->arena, &analysis->request);
    for (size_t i = 0; i < metrics.count; i++) {
        struct ebb_error error;
        if (!ebb_check_metric_recorded(results, metrics.items[i], &error)) {
            ADD_WARNING(results, warnings, "analysis: %s", error.message);
        }
    }
    size_t incomplete_count = 0;
    for (size_t point = 0; point < results->study->points.count; point++) {
        incomplete_count +=
            results->points[point].states[EBB_RUN_OK] < results->points[point].count;
    }
    if (metrics.count > 0 && incomplete_count > 0) {
        ADD_WARNING(results, warnings, "the analysis omits %zu point%s with failed or missing runs",
                    incomplete_count, ebb_plural(incomplete_count));
    }
    if (analysis->request.best.metric != NULL) {
        add_best_warnings(results, warnings);
    }
    for (size_t i = 0; i < analysis->sensitivities.count; i++) {
        add_sensitivity_warning(results, &analysis->sensitivities.items[i], warnings);
    }
}
