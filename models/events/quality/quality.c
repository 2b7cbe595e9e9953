/* Quality and utility (section 7.1). */
#include "quality/estimate.h"

#include <ebbsim/composition.h>
#include <ebbsim/numbers.h>

#include <stdlib.h>

/* Allows for rounding, so that 0.9 * 0.9 meets a constraint of 0.81. */
static constexpr double RELATIVE_TOLERANCE = 1e-12;

static constexpr double OUTLIER_RATIO = 1e4;

const char *const ebb_dimension_names[] = {"latency",   "price",        "energy",
                                           "bandwidth", "availability", "completeness",
                                           "accuracy",  "security",     NULL};

const struct ebb_quality ebb_ideal_quality = {{0, 0, 0, 0, 1, 1, 1, 5}, 1};

struct ebb_quality ebb_make_unset_quality(void) {
    return (struct ebb_quality){{NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN}, NAN};
}

struct ebb_quality ebb_quality_merge(const struct ebb_quality *stated,
                                     struct ebb_quality defaults) {
    for (size_t d = 0; d < EBB_DIMENSIONS; d++) {
        defaults.value[d] = isnan(stated->value[d]) ? defaults.value[d] : stated->value[d];
    }
    defaults.frequency = isnan(stated->frequency) ? defaults.frequency : stated->frequency;
    return defaults;
}

struct ebb_interval ebb_get_quality_range(size_t dimension) {
    if (dimension == EBB_DIMENSIONS) {
        return (struct ebb_interval){1e-15, 1e15};
    }
    return (struct ebb_interval){dimension == EBB_Q_SECURITY,
                                 ebb_is_maximized(dimension) ? ebb_ideal_quality.value[dimension]
                                                             : 1e15};
}

static int compare_indices(const void *left, const void *right) {
    return EBB_ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
}

size_t ebb_sort_unique_indices(uint32_t *items, size_t count) {
    if (count < 2) {
        return count;
    }
    qsort(items, count, sizeof *items, compare_indices);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        if (items[i] != items[kept - 1]) {
            items[kept++] = items[i];
        }
    }
    return kept;
}

static uint32_t *list_services(const struct ebb_pattern *pattern, uint32_t *out) {
    if (pattern->op == EBB_LEAF) {
        *out++ = pattern->service;
    }
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        out = list_services(pattern->children[i], out);
    }
    return out;
}

struct ebb_indices ebb_list_pattern_services(const struct ebb_pattern *pattern,
                                             struct ebb_arena *arena) {
    uint32_t *services = EBB_NEW(arena, uint32_t, pattern->leaf_count);
    list_services(pattern, services);
    return (struct ebb_indices){services, ebb_sort_unique_indices(services, pattern->leaf_count)};
}

static const struct ebb_quality *get_quality(const struct ebb_repository *repository,
                                             uint32_t service,
                                             const struct ebb_quality *qualities) {
    return qualities != NULL ? &qualities[service] : &repository->services.items[service].quality;
}

static struct ebb_event_flow estimate_pattern_flow(const struct ebb_repository *repository,
                                                   const struct ebb_pattern *pattern,
                                                   const struct ebb_quality *qualities) {
    if (pattern->op == EBB_LEAF) {
        return ebb_get_event_flow(get_quality(repository, pattern->service, qualities));
    }
    struct ebb_flow_accumulator accumulator = {.op = pattern->op};
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        ebb_flow_add_input(&accumulator,
                           estimate_pattern_flow(repository, pattern->children[i], qualities));
    }
    return ebb_flow_get_output(&accumulator, pattern->count);
}

struct ebb_quality ebb_pattern_quality(const struct ebb_repository *repository,
                                       const struct ebb_pattern *pattern,
                                       const struct ebb_quality *qualities) {
    uint32_t *services = EBB_NEW(NULL, uint32_t, pattern->leaf_count);
    list_services(pattern, services);
    const size_t count = ebb_sort_unique_indices(services, pattern->leaf_count);
    struct ebb_quality total = repository->overhead;
    for (size_t i = 0; i < count; i++) {
        ebb_quality_add_service(&total, get_quality(repository, services[i], qualities));
    }
    free(services);
    ebb_quality_apply_flow(&total, estimate_pattern_flow(repository, pattern, qualities));
    return total;
}

struct ebb_quality ebb_service_quality(const struct ebb_repository *repository, uint32_t service,
                                       const struct ebb_quality *qualities) {
    const struct ebb_service *complex_service = &repository->services.items[service];
    struct ebb_quality derived =
        ebb_pattern_quality(repository, complex_service->query.pattern, qualities);
    derived.value[EBB_Q_BANDWIDTH] = 0; /* the default: subscribers receive only its results */
    return ebb_quality_merge(&complex_service->stated, derived);
}

double ebb_compute_violation(const struct ebb_event_request *request, enum ebb_dimension dimension,
                             double value) {
    const double limit = request->constraints[dimension];
    const double excess = ebb_is_maximized(dimension) ? limit - value : value - limit;
    return excess > RELATIVE_TOLERANCE * limit ? excess / (limit + value) : 0;
}

enum ebb_dimension ebb_broken_constraint(const struct ebb_event_request *request,
                                         const struct ebb_quality *quality) {
    enum ebb_dimension d = 0;
    while (d < EBB_DIMENSIONS && ebb_compute_violation(request, d, quality->value[d]) == 0) {
        d++;
    }
    return d;
}

double ebb_get_utility_slope(const struct ebb_event_request *request,
                             enum ebb_dimension dimension) {
    const double range = ebb_ideal_quality.value[dimension] - request->worst[dimension];
    return range != 0 ? request->weights[dimension] / range : 0;
}

double ebb_request_utility(const struct ebb_event_request *request,
                           const struct ebb_quality *quality) {
    double utility = 0;
    for (enum ebb_dimension d = 0; d < EBB_DIMENSIONS; d++) {
        const double range = ebb_ideal_quality.value[d] - request->worst[d];
        if (request->weights[d] > 0) {
            utility += request->weights[d] *
                       (range != 0 ? (quality->value[d] - request->worst[d]) / range
                                   : ebb_compute_violation(request, d, quality->value[d]) == 0);
        }
    }
    return EBB_MIN(utility, 1);
}

static double get_cost(const struct ebb_repository *repository, uint32_t service,
                       enum ebb_dimension dimension) {
    const struct ebb_quality *quality = &repository->services.items[service].quality;
    return dimension == EBB_Q_BANDWIDTH ? ebb_get_service_bandwidth(quality)
                                        : quality->value[dimension];
}

static int compare_costs(const void *left, const void *right) {
    return EBB_ORDER(*(const double *)left, *(const double *)right);
}

/* Returns the cost above which a candidate is an outlier, or INFINITY. Outliers are fewer than half
 * of the candidates with a positive cost, and cost over OUTLIER_RATIO times as much as the rest. */
static double find_outlier_threshold(const struct ebb_plan_space *space,
                                     const struct ebb_repository *repository,
                                     enum ebb_dimension dimension) {
    EBB_VECTOR(double) costs = {};
    double min_cost = INFINITY;
    double max_cost = 0;
    for (size_t p = 0; p < space->parts.count; p++) {
        const struct ebb_indices services = space->parts.items[p].services;
        for (size_t i = 0; i < services.count; i++) {
            const double cost = get_cost(repository, services.items[i], dimension);
            if (cost > 0) {
                EBB_PUSH(NULL, costs, cost);
                min_cost = EBB_MIN(min_cost, cost);
                max_cost = EBB_MAX(max_cost, cost);
            }
        }
    }
    double threshold = INFINITY;
    if (costs.count > 2 && max_cost > OUTLIER_RATIO * min_cost) {
        qsort(costs.items, costs.count, sizeof *costs.items, compare_costs);
        for (size_t i = costs.count - 1; i > costs.count / 2; i--) {
            if (costs.items[i] > OUTLIER_RATIO * costs.items[i - 1]) {
                threshold = costs.items[i - 1];
            }
        }
    }
    free(costs.items);
    return threshold;
}

/* Returns the maximum cost of each leaf, over the candidates that cost at most `threshold`; NAN if
 * the leaf has none. A service's additive cost is divided among the leaves that it covers. */
static double *compute_leaf_costs(const struct ebb_plan_space *space,
                                  const struct ebb_repository *repository,
                                  enum ebb_dimension dimension, double threshold,
                                  struct ebb_arena *scratch) {
    double *leaf_costs = EBB_NEW(scratch, double, space->leaves.count);
    for (size_t i = 0; i < space->leaves.count; i++) {
        leaf_costs[i] = NAN;
    }
    for (size_t p = 0; p < space->parts.count; p++) {
        const struct ebb_part *part = &space->parts.items[p];
        double max_cost = NAN;
        for (size_t i = 0; i < part->services.count; i++) {
            const double cost = get_cost(repository, part->services.items[i], dimension);
            max_cost = cost <= threshold ? fmax(max_cost, cost) : max_cost;
        }
        max_cost /= dimension == EBB_Q_LATENCY ? 1 : (double)part->leaves.count;
        for (size_t i = 0; i < part->leaves.count; i++) {
            leaf_costs[part->leaves.items[i]] = fmax(leaf_costs[part->leaves.items[i]], max_cost);
        }
    }
    return leaf_costs;
}

/* Returns the value that scores 0 in an unconstrained `dimension`: the maximum latency of any
 * candidate, or the sum of the leaves' maximum costs. An outlier would compress the other scores
 * to 1, so it counts only at a leaf that has no other candidate. */
static double compute_max_cost(const struct ebb_plan_space *space,
                               const struct ebb_repository *repository,
                               enum ebb_dimension dimension, struct ebb_arena *scratch) {
    const double threshold = find_outlier_threshold(space, repository, dimension);
    double *leaf_costs = compute_leaf_costs(space, repository, dimension, threshold, scratch);
    const double *unlimited_costs =
        isinf(threshold) ? leaf_costs
                         : compute_leaf_costs(space, repository, dimension, INFINITY, scratch);
    for (size_t i = 0; i < space->leaves.count; i++) {
        leaf_costs[i] = fmax(isnan(leaf_costs[i]) ? unlimited_costs[i] : leaf_costs[i], 0);
    }
    double total = 0;
    for (size_t i = 0; i < space->leaves.count; i++) {
        total = dimension == EBB_Q_LATENCY ? fmax(total, leaf_costs[i]) : total + leaf_costs[i];
    }
    return total + repository->overhead.value[dimension];
}

static void choose_weights(struct ebb_event_request *request, const struct ebb_quality *stated) {
    static const double unconstrained[EBB_DIMENSIONS] = {
        [EBB_Q_LATENCY] = 1, [EBB_Q_BANDWIDTH] = 1, [EBB_Q_COMPLETENESS] = 1, [EBB_Q_ACCURACY] = 1};
    bool weighted = false;
    bool constrained = false;
    for (size_t d = 0; d < EBB_DIMENSIONS; d++) {
        weighted |= stated->value[d] > 0;
        constrained |= !isnan(request->constraints[d]);
    }
    double total = 0;
    for (size_t d = 0; d < EBB_DIMENSIONS; d++) {
        const double fallback = constrained ? !isnan(request->constraints[d]) : unconstrained[d];
        request->weights[d] = weighted ? fmax(stated->value[d], 0) : fallback;
        total += request->weights[d];
    }
    for (size_t d = 0; d < EBB_DIMENSIONS; d++) {
        request->weights[d] /= total;
    }
}

void ebb_request_normalize(struct ebb_event_request *request,
                           const struct ebb_repository *repository,
                           const struct ebb_quality *weights, struct ebb_arena *scratch) {
    choose_weights(request, weights);
    for (enum ebb_dimension d = 0; d < EBB_DIMENSIONS; d++) {
        if (!isnan(request->constraints[d])) {
            request->worst[d] = request->constraints[d];
        } else if (ebb_is_maximized(d)) {
            request->worst[d] = d == EBB_Q_SECURITY;
        } else if (request->weights[d] > 0) {
            request->worst[d] = compute_max_cost(request->space, repository, d, scratch);
        }
    }
}
