#include "results/analysis/sensitivity.h"

#include <gsl/gsl_sort_double.h>

/* Returns the rank of each point's value among the distinct values of the axis, or EBB_ABSENT where
 * the key has no effect, and appends the axis's dimension to `design`. */
static size_t *assign_levels(struct ebb_arena *arena, const struct ebb_study *study, size_t axis,
                             struct ebb_design *design) {
    struct ebb_map level_by_cell = {.arena = arena};
    EBB_VECTOR(double) numbers = {};
    size_t *levels = EBB_NEW(arena, size_t, study->points.count);
    bool is_categorical = false;
    for (size_t point = 0; point < study->points.count; point++) {
        const struct ebb_sweep_value *value = &study->points.items[point].values[axis];
        levels[point] = EBB_ABSENT;
        if (value->cell[0] != '\0') {
            size_t *level = ebb_map_at(&level_by_cell, value->cell, strlen(value->cell));
            if (*level == EBB_ABSENT) {
                *level = numbers.count;
                EBB_PUSH(arena, numbers, value->number);
            }
            levels[point] = *level;
            is_categorical |= isnan(value->number);
        }
    }
    if (!is_categorical && numbers.count > 0) {
        size_t *order = EBB_NEW(arena, size_t, numbers.count);
        size_t *ranks = EBB_NEW(arena, size_t, numbers.count);
        gsl_sort_index(order, numbers.items, 1, numbers.count);
        for (size_t rank = 0; rank < numbers.count; rank++) {
            ranks[order[rank]] = rank;
        }
        for (size_t point = 0; point < study->points.count; point++) {
            levels[point] = levels[point] != EBB_ABSENT ? ranks[levels[point]] : EBB_ABSENT;
        }
    }
    EBB_PUSH(arena, design->dimensions,
             {.to = (double)EBB_MAX(numbers.count, 1) - 1,
              .is_integer = true,
              .is_categorical = is_categorical});
    return levels;
}

static size_t get_level_count(const struct ebb_design *design, size_t axis) {
    return (size_t)design->dimensions.items[axis].to + 1;
}

/* Describes a grid by dimensions and samples. A point at which a key has no effect stands for all
 * values of that key. */
static struct ebb_design expand_grid(struct ebb_arena *arena, const struct ebb_study *study) {
    struct ebb_design design = {};
    size_t **levels = EBB_NEW(arena, size_t *, study->axes.count);
    for (size_t axis = 0; axis < study->axes.count; axis++) {
        levels[axis] = assign_levels(arena, study, axis, &design);
    }
    for (size_t point = 0; point < study->points.count; point++) {
        for (size_t replica = 0; design.samples.count < (size_t)EBB_MAX_RUNS; replica++) {
            double *coordinates = EBB_NEW(arena, double, study->axes.count);
            size_t digits = replica;
            for (size_t axis = 0; axis < study->axes.count; axis++) {
                const size_t level_count = get_level_count(&design, axis);
                size_t level = levels[axis][point];
                if (level == EBB_ABSENT) {
                    level = digits % level_count;
                    digits /= level_count;
                }
                coordinates[axis] = ((double)level + 0.5) / (double)level_count;
            }
            if (digits > 0) {
                break;
            }
            EBB_PUSH(arena, design.samples, {coordinates, point});
        }
    }
    return design;
}

/* A search clusters its samples, and a regression would fit the cluster at the expense of the rest
 * of the space. Keeps the samples that are at least half a uniform design's spacing apart. */
static ebb_design_samples thin_samples(struct ebb_arena *arena, const struct ebb_design *design) {
    const size_t axis_count = design->dimensions.count;
    const double min_distance = 0.5 * pow((double)design->samples.count, -1 / (double)axis_count);
    ebb_design_samples kept = {};
    for (size_t i = 0; i < design->samples.count; i++) {
        bool is_isolated = true;
        for (size_t j = 0; is_isolated && j < kept.count; j++) {
            double squared_distance = 0;
            for (size_t axis = 0; axis < axis_count; axis++) {
                const double difference =
                    design->samples.items[i].coordinates[axis] - kept.items[j].coordinates[axis];
                squared_distance += difference * difference;
            }
            is_isolated = squared_distance >= min_distance * min_distance;
        }
        if (is_isolated) {
            EBB_PUSH(arena, kept, design->samples.items[i]);
        }
    }
    return kept;
}

/* Returns the responses as a dense array whose last axis varies fastest, or NULL unless they cover
 * every combination of levels. */
static const double *arrange_full_factorial(struct ebb_arena *arena,
                                            const struct ebb_design *design,
                                            const ebb_responses *responses) {
    double combination_count = 1;
    for (size_t axis = 0; axis < design->dimensions.count; axis++) {
        combination_count *= (double)get_level_count(design, axis);
    }
    if (combination_count != (double)responses->count) {
        return NULL;
    }
    double *values = EBB_NEW(arena, double, responses->count);
    bool *is_filled = EBB_NEW(arena, bool, responses->count);
    for (size_t i = 0; i < responses->count; i++) {
        size_t index = 0;
        for (size_t axis = 0; axis < design->dimensions.count; axis++) {
            const size_t level_count = get_level_count(design, axis);
            index = index * level_count +
                    (size_t)(responses->items[i].coordinates[axis] * (double)level_count);
        }
        if (is_filled[index]) {
            return NULL;
        }
        is_filled[index] = true;
        values[index] = responses->items[i].value;
    }
    return values;
}

/* The exact analysis of variance. With Y the metric and X the key, the first-order index is
 * Var(E[Y | X]) / Var(Y), and the total index is E[Var(Y | all keys but X)] / Var(Y). */
static void decompose_variance(struct ebb_arena *arena, const struct ebb_design *design,
                               const double *values, const struct ebb_sample *all,
                               struct ebb_sensitivity_index *indices) {
    size_t stride = all->count;
    for (size_t axis = 0; axis < design->dimensions.count; axis++) {
        const size_t level_count = get_level_count(design, axis);
        const size_t line_count = all->count / level_count;
        stride /= level_count;
        struct ebb_sample *levels = EBB_NEW(arena, struct ebb_sample, level_count);
        double within_lines = 0;
        for (size_t line = 0; line < line_count; line++) {
            const double *first = values + line / stride * stride * level_count + line % stride;
            struct ebb_sample along_axis = {};
            for (size_t level = 0; level < level_count; level++) {
                ebb_sample_add(&along_axis, first[level * stride]);
                ebb_sample_add(&levels[level], first[level * stride]);
            }
            within_lines += along_axis.squared_deviation_sum;
        }
        struct ebb_sample level_means = {};
        for (size_t level = 0; level < level_count; level++) {
            ebb_sample_add(&level_means, levels[level].mean);
        }
        indices[axis] = (struct ebb_sensitivity_index){
            level_means.squared_deviation_sum * (double)line_count / all->squared_deviation_sum,
            within_lines / all->squared_deviation_sum};
    }
}

struct ebb_sensitivity ebb_compute_sensitivity(const struct ebb_study_results *results,
                                               const char *metric) {
    const struct ebb_study *study = results->study;
    struct ebb_arena *arena = ebb_arena_create();
    const bool is_grid = study->design.settings.method == EBB_DESIGN_GRID;
    struct ebb_design design = is_grid ? expand_grid(arena, study) : study->design;
    if (design.settings.method == EBB_DESIGN_SEARCH) {
        design.samples = thin_samples(arena, &design);
    }
    const size_t column = ebb_find_metric_column(results, metric);
    ebb_responses responses = {};
    struct ebb_sample all = {};
    for (size_t i = 0; i < design.samples.count; i++) {
        const double mean = ebb_get_complete_mean(results, design.samples.items[i].point, column);
        if (!isnan(mean)) {
            EBB_PUSH(arena, responses, {design.samples.items[i].coordinates, mean});
            ebb_sample_add(&all, mean);
        }
    }
    const double *factorial = is_grid ? arrange_full_factorial(arena, &design, &responses) : NULL;
    struct ebb_sensitivity sensitivity = {
        .metric = metric,
        .method = factorial != NULL ? "anova" : "polynomial-chaos",
        .r_squared = NAN,
        .indices = EBB_NEW(results->arena, struct ebb_sensitivity_index, study->axes.count),
    };
    if (all.squared_deviation_sum > 0 && factorial != NULL) {
        decompose_variance(arena, &design, factorial, &all, sensitivity.indices);
        sensitivity.r_squared = 1;
    } else if (all.squared_deviation_sum > 0) {
        sensitivity.r_squared =
            ebb_fit_polynomial_chaos(arena, &design, &responses, sensitivity.indices);
    }
    for (size_t axis = 0; isnan(sensitivity.r_squared) && axis < study->axes.count; axis++) {
        sensitivity.indices[axis] = (struct ebb_sensitivity_index){NAN, NAN};
    }
    ebb_arena_destroy(arena);
    return sensitivity;
}
