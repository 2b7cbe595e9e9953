#include "cli/analysis.h"

constexpr size_t MAX_BEST_POINTS = 10;

static const char *describe_objectives(struct ebb_arena *arena,
                                       const struct ebb_objective *objectives, size_t count) {
    struct ebb_text text = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        ebb_text_add(&text, "%s%s %s", i > 0 ? ", " : "",
                     objectives[i].is_maximized ? "high" : "low", objectives[i].metric);
    }
    return ebb_text_string(&text);
}

/* Lists evenly spaced points of a large front, including both ends. */
static void list_front(const struct ebb_study_results *results, const ebb_point_indices *front,
                       const char *objectives, size_t max_count, struct ebb_listed_points *listed) {
    const size_t count = EBB_MIN(front->count, max_count);
    for (size_t i = 0; i < count; i++) {
        EBB_PUSH(results->arena, listed->points,
                 front->items[i * (front->count - 1) / EBB_MAX(count - 1, 1)]);
    }
    listed->heading =
        count < front->count
            ? ebb_format(results->arena, "%zu of the %zu points on the Pareto front (%s)", count,
                         front->count, objectives)
            : ebb_format(results->arena, "The Pareto front (%s)", objectives);
}

static void list_default_front(const struct ebb_study_results *results,
                               const struct ebb_objective *accuracy_metric, size_t max_count,
                               struct ebb_listed_points *listed) {
    const struct ebb_objective objectives[] = {*accuracy_metric, {.metric = "network.bytes"}};
    const ebb_point_indices front =
        ebb_find_pareto_front(results, objectives, EBB_COUNT(objectives));
    if (front.count > 0) {
        list_front(results, &front,
                   describe_objectives(results->arena, objectives, EBB_COUNT(objectives)),
                   max_count, listed);
        for (size_t i = 0; i < EBB_COUNT(objectives); i++) {
            EBB_PUSH(results->arena, listed->metrics, objectives[i].metric);
        }
    }
}

/* A front would hide the points that lack the metric, such as the cases with other models. */
static bool is_usually_defined(const struct ebb_study_results *results, const char *metric) {
    const size_t column = ebb_find_metric_column(results, metric);
    size_t defined_count = 0;
    for (size_t point = 0; point < results->study->points.count; point++) {
        defined_count += isnan(ebb_get_complete_mean(results, point, column)) ? 0 : 1;
    }
    return 2 * defined_count > results->study->points.count;
}

struct ebb_listed_points ebb_choose_listed_points(const struct ebb_study_results *results,
                                                  const struct ebb_objective *accuracy_metric,
                                                  size_t max_count) {
    struct ebb_arena *arena = results->arena;
    const struct ebb_analysis_results *analysis = results->analysis;
    const struct ebb_analysis *request = &analysis->request;
    const size_t point_count = results->study->points.count;
    struct ebb_listed_points listed = {.metrics = ebb_list_analysis_metrics(arena, request)};
    if (point_count > max_count && analysis->best.count > 0) {
        listed.points = analysis->best;
        listed.points.count = EBB_MIN(analysis->best.count, MAX_BEST_POINTS);
        listed.heading =
            ebb_format(arena, "The best points (%s)", ebb_format_best_goal(arena, request));
    } else if (point_count > max_count && analysis->pareto.count > 0) {
        list_front(results, &analysis->pareto,
                   describe_objectives(arena, request->pareto.items, request->pareto.count),
                   max_count, &listed);
    } else if (point_count > max_count && accuracy_metric != NULL &&
               is_usually_defined(results, accuracy_metric->metric)) {
        list_default_front(results, accuracy_metric, max_count, &listed);
    }
    for (size_t point = 0; listed.heading == NULL && point < EBB_MIN(point_count, max_count);
         point++) {
        EBB_PUSH(arena, listed.points, point);
    }
    return listed;
}

static void print_sensitivity(const struct ebb_study *study,
                              const struct ebb_sensitivity *sensitivity, FILE *out) {
    int width = 0;
    for (size_t axis = 0; axis < study->axes.count; axis++) {
        width = EBB_MAX(width, (int)strlen(study->axes.items[axis].key));
    }
    fprintf(out, "Sensitivity of %s (%s, R² %.2f)\n  %*s  first order  total\n",
            sensitivity->metric, sensitivity->method, sensitivity->r_squared, width, "");
    for (size_t axis = 0; axis < study->axes.count; axis++) {
        fprintf(out, "  %-*s  %11.2f  %5.2f\n", width, study->axes.items[axis].key,
                sensitivity->indices[axis].first_order, sensitivity->indices[axis].total);
    }
    fputc('\n', out);
}

void ebb_print_analysis(const struct ebb_study_results *results, FILE *out) {
    const struct ebb_study *study = results->study;
    const struct ebb_analysis_results *analysis = results->analysis;
    for (size_t i = 0; i < analysis->sensitivities.count; i++) {
        if (!isnan(analysis->sensitivities.items[i].r_squared)) {
            print_sensitivity(study, &analysis->sensitivities.items[i], out);
        }
    }
    if (analysis->pareto.count > 0) {
        fprintf(out, "Pareto front: %zu of %zu points, in %s\n", analysis->pareto.count,
                study->points.count, EBB_PARETO_TABLE);
    }
    if (analysis->best.count > 0) {
        fprintf(out, "Best of %zu feasible point%s in %s: %s\n", analysis->best.count,
                ebb_plural(analysis->best.count), EBB_BEST_TABLE,
                ebb_format_point_label(results->arena, study, analysis->best.items[0]));
    }
    if (analysis->pareto.count + analysis->best.count > 0) {
        fputc('\n', out);
    }
}
