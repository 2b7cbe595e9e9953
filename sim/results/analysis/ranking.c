#include "results/analysis/ranking.h"

#include <ebbsim/numbers.h>

#include <stdlib.h>

struct ranked_point {
    size_t point;
    size_t count;
    const double *costs; /* one per objective, negated if it is maximized */
};

typedef EBB_VECTOR(struct ranked_point) ranked_points;

static int compare_lexicographically(const void *first, const void *second) {
    const struct ranked_point *a = first;
    const struct ranked_point *b = second;
    for (size_t i = 0; i < a->count; i++) {
        if (a->costs[i] != b->costs[i]) {
            return EBB_ORDER(a->costs[i], b->costs[i]);
        }
    }
    return EBB_ORDER(a->point, b->point);
}

static double get_mean(const struct ebb_study_results *results, size_t point, const char *metric) {
    return ebb_get_complete_mean(results, point, ebb_find_metric_column(results, metric));
}

static ranked_points sort_points(const struct ebb_study_results *results,
                                 const struct ebb_objective *objectives, size_t count) {
    ranked_points points = {};
    EBB_RESERVE(results->arena, points, results->study->points.count);
    for (size_t point = 0; point < results->study->points.count; point++) {
        double *costs = EBB_NEW(results->arena, double, count);
        bool is_defined = true;
        for (size_t i = 0; i < count; i++) {
            const double mean = get_mean(results, point, objectives[i].metric);
            costs[i] = objectives[i].is_maximized ? -mean : mean;
            is_defined &= !isnan(mean);
        }
        if (is_defined) {
            EBB_PUSH(results->arena, points, {point, count, costs});
        }
    }
    qsort(points.items, points.count, sizeof *points.items, compare_lexicographically);
    return points;
}

static bool is_dominated_by(const struct ranked_point *point, const struct ranked_point *other) {
    bool is_worse = false;
    for (size_t i = 0; i < point->count; i++) {
        if (point->costs[i] < other->costs[i]) {
            return false;
        }
        is_worse |= point->costs[i] > other->costs[i];
    }
    return is_worse;
}

/* In lexicographic order, only an earlier point can dominate. With two objectives, the last point
 * of the front so far does if any does. */
ebb_point_indices ebb_find_pareto_front(const struct ebb_study_results *results,
                                        const struct ebb_objective *objectives, size_t count) {
    const ranked_points points = sort_points(results, objectives, count);
    ebb_point_indices front = {};
    for (size_t i = 0; i < points.count; i++) {
        const size_t first = count == 2 && front.count > 0 ? front.count - 1 : 0;
        bool is_dominated = false;
        for (size_t j = front.count; !is_dominated && j > first; j--) {
            is_dominated = is_dominated_by(&points.items[i], &points.items[j - 1]);
        }
        if (!is_dominated) {
            points.items[front.count] = points.items[i];
            EBB_PUSH(results->arena, front, points.items[i].point);
        }
    }
    return front;
}

ebb_point_indices ebb_rank_feasible_points(const struct ebb_study_results *results,
                                           const struct ebb_analysis *analysis) {
    const ranked_points points = sort_points(results, &analysis->best, 1);
    ebb_point_indices feasible = {};
    for (size_t i = 0; i < points.count; i++) {
        bool is_feasible = true;
        for (size_t j = 0; j < analysis->constraints.count; j++) {
            const struct ebb_constraint *constraint = &analysis->constraints.items[j];
            is_feasible &= ebb_satisfies_constraint(
                constraint, get_mean(results, points.items[i].point, constraint->metric));
        }
        if (is_feasible) {
            EBB_PUSH(results->arena, feasible, points.items[i].point);
        }
    }
    return feasible;
}
