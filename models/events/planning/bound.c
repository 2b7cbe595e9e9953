/* The upper bound on utility, in three stages: optimize each dimension separately; subtract the
 * loss from taking all sums of a leaf from one candidate; tighten that by Lagrangian relaxation of
 * the constraints, with subgradient steps. */
#include "planning/solver.h"
#include "quality/estimate.h"

/* Utilities closer than this count as equal. */
static constexpr double UTILITY_TOLERANCE = 1e-13;

static constexpr int ROOT_SUBGRADIENT_STEPS = 24;
static constexpr int BRANCH_SUBGRADIENT_STEPS = 2;

struct relaxation {
    double total[EBB_MAX_SUMS]; /* lower bound on each sum */
    double open[EBB_MAX_SUMS];  /* the open leaves' contribution to `total` */
    double price[EBB_MAX_SUMS];
    double completeness;
    double completeness_price;
    struct ebb_quality upper_bound;
};

static void add_service_costs(struct ebb_solver *solver, struct ebb_candidates candidates,
                              struct relaxation *relaxation) {
    struct ebb_plan_scratch *scratch = solver->search->scratch;
    for (size_t i = 0; i < candidates.count; i++) {
        const struct ebb_candidate *candidate = candidates.items[i];
        if (scratch->last_estimate[candidate->slot] != scratch->estimate_count) {
            scratch->last_estimate[candidate->slot] = scratch->estimate_count;
            for (size_t s = solver->first_service_sum; s < solver->sum_count; s++) {
                relaxation->total[s] += candidate->cost[s];
            }
        }
    }
}

static void add_committed_costs(struct ebb_solver *solver, struct relaxation *relaxation) {
    if (solver->first_service_sum > 0) {
        ebb_update_latency_weights(solver);
        for (size_t i = 0; i < solver->selected.count; i++) {
            const struct ebb_candidate *selected = solver->selected.items[i];
            relaxation->total[0] +=
                selected->cost[0] * ebb_get_latency_weight(solver, selected->offer->part, 1);
        }
    }
    solver->search->scratch->estimate_count++;
    add_service_costs(solver, solver->selected, relaxation);
    add_service_costs(solver, solver->fixed_services, relaxation);
}

/* A service's cost counts once, so it is divided by the number of leaves that it can still cover.
 */
static void distribute_costs(struct ebb_solver *solver, struct ebb_candidates active) {
    for (size_t i = 0; i < active.count; i++) {
        solver->coverable_leaves[active.items[i]->slot] = 0;
    }
    for (size_t i = 0; i < active.count; i++) {
        solver->coverable_leaves[active.items[i]->slot] += (uint32_t)active.items[i]->leaves.count;
    }
    for (size_t i = 0; i < active.count; i++) {
        struct ebb_candidate *candidate = active.items[i];
        const size_t leaves =
            EBB_MIN(solver->coverable_leaves[candidate->slot], solver->open_count);
        const double fraction = solver->use_counts[candidate->slot] > 0 ? 0 : 1 / (double)leaves;
        for (size_t s = solver->first_service_sum; s < solver->sum_count; s++) {
            candidate->leaf_cost[s] = candidate->cost[s] * fraction;
        }
    }
}

/* Returns false if a leaf has no candidate or the lower bound on a sum exceeds its limit. */
static bool add_open_costs(struct ebb_solver *solver, struct ebb_candidates active,
                           struct relaxation *relaxation) {
    const uint32_t leaf_count = solver->search->leaf_count;
    for (uint32_t leaf = 0; leaf < leaf_count; leaf++) {
        solver->leaves[leaf] = (struct ebb_leaf_summary){
            {INFINITY, INFINITY, INFINITY, INFINITY, INFINITY, INFINITY}, INFINITY, 0, NULL};
    }
    for (size_t i = 0; i < active.count; i++) {
        struct ebb_candidate *candidate = active.items[i];
        for (size_t j = 0; j < candidate->leaves.count; j++) {
            struct ebb_leaf_summary *leaf = &solver->leaves[candidate->leaves.items[j]];
            leaf->best_candidate = candidate;
            for (size_t s = 0; s < solver->sum_count; s++) {
                leaf->min_costs[s] = EBB_MIN(leaf->min_costs[s], candidate->leaf_cost[s]);
            }
        }
    }
    for (uint32_t leaf = 0; leaf < leaf_count; leaf++) {
        if (solver->choice[leaf] != NULL) {
            continue;
        }
        if (solver->leaves[leaf].best_candidate == NULL) {
            return false;
        }
        for (size_t s = 0; s < solver->sum_count; s++) {
            relaxation->open[s] += solver->leaves[leaf].min_costs[s];
        }
    }
    for (size_t s = 0; s < solver->sum_count; s++) {
        relaxation->total[s] += relaxation->open[s];
        if (relaxation->total[s] > solver->limit[s]) {
            return false;
        }
    }
    return true;
}

/* The loss of a multiplicative dimension is concave in its sum, so the chord over `interval` is a
 * lower bound; the price becomes its slope. The interval is clipped where the loss exceeds
 * `utility_margin`. Returns the chord's intercept, or INFINITY if the clipped interval is empty. */
static double linearize_product(struct ebb_solver *solver, struct relaxation *relaxation,
                                size_t sum, struct ebb_solver_interval interval,
                                double utility_margin) {
    const double max_loss = relaxation->price[sum] *=
        relaxation->upper_bound.value[solver->sums[sum]];
    const double min_increase = fmax(interval.low - relaxation->total[sum], 0);
    double max_increase = fmin(interval.high, solver->max_sums[sum]) - relaxation->total[sum];
    max_increase = utility_margin < max_loss
                       ? fmin(max_increase, -log1p(-utility_margin / max_loss))
                       : max_increase;
    if (max_increase < min_increase - 1e-9) {
        return INFINITY;
    }
    const double remaining_utility = max_loss * exp(-min_increase);
    const double width = max_increase - min_increase;
    const double relative_drop = -expm1(-width);
    relaxation->price[sum] =
        width > 0 ? remaining_utility * relative_drop / width : remaining_utility;
    const double middle = -log1p(-relative_drop / 2);
    const double relaxation_gap =
        remaining_utility * relative_drop / 2 - relaxation->price[sum] * middle;
    if (relaxation_gap > solver->relaxation_gap.utility) {
        solver->relaxation_gap = (struct ebb_relaxation_gap){
            relaxation_gap, sum, relaxation->total[sum] + min_increase + middle};
    }
    return max_loss - remaining_utility - relaxation->price[sum] * min_increase;
}

/* Sets the utility per unit of each dimension. Returns the sum of the chords' intercepts. */
static double set_prices(struct ebb_solver *solver, struct relaxation *relaxation,
                         const struct ebb_solver_intervals *intervals, double utility_margin) {
    const struct ebb_event_request *request = solver->search->request;
    double loss = 0;
    solver->relaxation_gap.utility = 0;
    for (size_t s = 0; s < solver->sum_count; s++) {
        relaxation->price[s] = fabs(ebb_get_utility_slope(request, solver->sums[s]));
        if (ebb_is_maximized(solver->sums[s])) {
            loss += linearize_product(solver, relaxation, s, intervals->sums[s], utility_margin);
        }
    }
    relaxation->completeness_price = ebb_get_utility_slope(request, EBB_Q_COMPLETENESS) *
                                     solver->search->repository->overhead.value[EBB_Q_COMPLETENESS];
    return loss;
}

/* Returns the Lagrangian loss when each leaf takes all its sums from one candidate. Sets each
 * leaf's `best_candidate` to the candidate of minimum loss. */
static double compute_joint_loss(struct ebb_solver *solver, struct ebb_candidates active,
                                 const struct relaxation *relaxation,
                                 const struct ebb_lagrange_multipliers *multipliers) {
    double price[EBB_MAX_SUMS] = {};
    double total = 0;
    for (size_t s = 0; s < solver->sum_count; s++) {
        price[s] = relaxation->price[s] + multipliers->values[s];
        total -= price[s] * relaxation->open[s];
        total -= multipliers->values[s] > 0
                     ? multipliers->values[s] * (solver->limit[s] - relaxation->total[s])
                     : 0;
    }
    for (uint32_t leaf = 0; leaf < solver->search->leaf_count; leaf++) {
        solver->leaves[leaf].min_loss = solver->choice[leaf] == NULL ? INFINITY : 0;
    }
    for (size_t i = 0; i < active.count; i++) {
        struct ebb_candidate *candidate = active.items[i];
        double loss = 0;
        for (size_t s = 0; s < solver->sum_count; s++) {
            loss += price[s] * candidate->leaf_cost[s];
        }
        candidate->loss = loss;
        for (size_t j = 0; j < candidate->leaves.count; j++) {
            struct ebb_leaf_summary *leaf = &solver->leaves[candidate->leaves.items[j]];
            leaf->best_candidate = loss < leaf->min_loss ? candidate : leaf->best_candidate;
            leaf->min_loss = EBB_MIN(leaf->min_loss, loss);
        }
    }
    for (uint32_t leaf = 0; leaf < solver->search->leaf_count; leaf++) {
        total += solver->leaves[leaf].min_loss;
    }
    return total;
}

/* One subgradient step of Polyak's size, which would raise the loss by `target_increase` if the
 * best candidates did not change. Returns false if the subgradient is negligible. */
static bool step_multipliers(const struct ebb_solver *solver, const struct relaxation *relaxation,
                             double target_increase, struct ebb_lagrange_multipliers *multipliers) {
    double direction[EBB_MAX_SUMS] = {};
    double gain = 0;
    for (size_t s = 0; s < solver->sum_count; s++) {
        const double slack = solver->limit[s] - relaxation->total[s];
        if (slack == INFINITY || slack < 1e-6 * solver->limit[s] + 1e-9) {
            continue;
        }
        double excess = -slack - relaxation->open[s];
        for (uint32_t leaf = 0; leaf < solver->search->leaf_count; leaf++) {
            const struct ebb_candidate *best_candidate = solver->leaves[leaf].best_candidate;
            excess += best_candidate != NULL ? best_candidate->leaf_cost[s] : 0;
        }
        direction[s] = excess > 0 || multipliers->values[s] > 0 ? excess / (slack * slack) : 0;
        gain += direction[s] * excess;
    }
    for (size_t s = 0; gain > 1e-6 && s < solver->sum_count; s++) {
        multipliers->values[s] =
            fmax(multipliers->values[s] + target_increase / gain * direction[s], 0);
    }
    return gain > 1e-6;
}

/* Returns the maximum joint loss over a few subgradient steps; stops early at `utility_margin`. */
static double maximize_lagrangian_loss(struct ebb_solver *solver, struct ebb_candidates active,
                                       const struct relaxation *relaxation, double utility_margin,
                                       struct ebb_lagrange_multipliers *multipliers) {
    double best = compute_joint_loss(solver, active, relaxation, multipliers);
    double loss = best;
    double step_scale = 1.5;
    struct ebb_lagrange_multipliers trial = *multipliers;
    for (int steps = solver->selected.count + solver->fixed_services.count == 0
                         ? ROOT_SUBGRADIENT_STEPS
                         : BRANCH_SUBGRADIENT_STEPS;
         steps > 0 && best < utility_margin &&
         step_multipliers(solver, relaxation, step_scale * (utility_margin - loss), &trial);
         steps--) {
        loss = compute_joint_loss(solver, active, relaxation, &trial);
        solver->search->work += active.count;
        *multipliers = loss > best ? trial : *multipliers;
        step_scale *= loss > best ? 1 : 0.6;
        best = fmax(best, loss);
    }
    return loss < best ? compute_joint_loss(solver, active, relaxation, multipliers) : best;
}

/* Returns the extra loss of selecting `candidate`, or INFINITY if that violates a constraint. */
static double compute_reduced_cost(const struct ebb_solver *solver,
                                   const struct ebb_candidate *candidate,
                                   const struct relaxation *relaxation) {
    double loss = 0;
    for (size_t j = 0; j < candidate->leaves.count; j++) {
        loss += candidate->loss - solver->leaves[candidate->leaves.items[j]].min_loss;
    }
    for (size_t s = 0; s < solver->sum_count; s++) {
        if (solver->limit[s] == INFINITY) {
            continue;
        }
        double total = relaxation->total[s];
        for (size_t j = 0; j < candidate->leaves.count; j++) {
            total +=
                candidate->leaf_cost[s] - solver->leaves[candidate->leaves.items[j]].min_costs[s];
        }
        if (total > solver->limit[s]) {
            return INFINITY;
        }
    }
    return loss;
}

/* Returns the loss in completeness utility if `candidate` is the bottleneck. */
static double compute_completeness_loss(const struct ebb_solver *solver,
                                        const struct ebb_candidate *candidate,
                                        const struct relaxation *relaxation) {
    const struct ebb_plan_search *search = solver->search;
    const double value =
        candidate->completeness * search->repository->overhead.value[EBB_Q_COMPLETENESS];
    if (candidate->completeness < 0 ||
        value * (1 + 1e-11) < search->request->constraints[EBB_Q_COMPLETENESS]) {
        return INFINITY;
    }
    return relaxation->completeness_price * (relaxation->completeness - candidate->completeness);
}

/* Removes the candidates whose reduced cost is at least `utility_margin`. Returns the minimum loss
 * over the possible completeness bottlenecks. */
static double prune_candidates(struct ebb_solver *solver, struct ebb_candidates *active,
                               const struct relaxation *relaxation, double utility_margin) {
    double min_loss = solver->uses_completeness ? INFINITY : 0;
    for (size_t i = 0; min_loss > 0 && i < solver->selected.count; i++) {
        min_loss = fmin(min_loss,
                        compute_completeness_loss(solver, solver->selected.items[i], relaxation));
    }
    solver->bottleneck = NULL;
    for (size_t i = active->count; i-- > 0;) {
        struct ebb_candidate *candidate = active->items[i];
        const double loss = compute_reduced_cost(solver, candidate, relaxation);
        candidate->reduced_cost = ebb_uses_rate_bound(solver) ? candidate->reduced_cost : loss;
        if (loss >= utility_margin || candidate->reduced_cost >= utility_margin) {
            ebb_candidates_remove(active, i);
            continue;
        }
        if (loss < min_loss &&
            loss + compute_completeness_loss(solver, candidate, relaxation) < min_loss) {
            min_loss = loss + compute_completeness_loss(solver, candidate, relaxation);
            solver->bottleneck = candidate;
        }
        for (size_t j = 0; j < candidate->leaves.count; j++) {
            struct ebb_leaf_summary *leaf = &solver->leaves[candidate->leaves.items[j]];
            if (leaf->count++ == 0 ||
                (ebb_uses_rate_bound(solver)
                     ? candidate->reduced_cost < leaf->best_candidate->reduced_cost
                     : candidate->loss < leaf->best_candidate->loss)) {
                leaf->best_candidate = candidate;
            }
        }
    }
    return min_loss;
}

double ebb_bound_utility(struct ebb_solver *solver, struct ebb_branch *branch) {
    struct ebb_plan_search *search = solver->search;
    struct ebb_candidates *active = &branch->active;
    struct relaxation relaxation = {.completeness = 1};
    search->work += active->count + solver->selected.count;
    add_committed_costs(solver, &relaxation);
    distribute_costs(solver, *active);
    if (!add_open_costs(solver, *active, &relaxation)) {
        return -INFINITY;
    }
    if (solver->uses_completeness) {
        relaxation.completeness = fmax(ebb_bound_completeness(solver, *active), 0);
    }
    if (ebb_uses_rate_bound(solver)) {
        relaxation.completeness =
            ebb_narrow_rates(solver, *active, relaxation.completeness, &branch->intervals);
        if (relaxation.completeness == -INFINITY) {
            return -INFINITY;
        }
    }
    relaxation.upper_bound = ebb_convert_sums_to_quality(solver, relaxation.total);
    relaxation.upper_bound.value[EBB_Q_COMPLETENESS] *= relaxation.completeness;
    relaxation.upper_bound.value[EBB_Q_SECURITY] = solver->security;
    const double threshold = fmax(search->best_utility, solver->utility_floor) + UTILITY_TOLERANCE;
    const double separable_bound = ebb_request_utility(search->request, &relaxation.upper_bound);
    double utility_margin = separable_bound - threshold;
    if (utility_margin > 0) {
        utility_margin -= set_prices(solver, &relaxation, &branch->intervals, utility_margin);
    }
    if (utility_margin > 0) {
        utility_margin -= maximize_lagrangian_loss(solver, *active, &relaxation, utility_margin,
                                                   &branch->multipliers);
    }
    if (utility_margin > 0) {
        const double rate_loss =
            ebb_uses_rate_bound(solver)
                ? ebb_bound_rate_loss(solver, branch, relaxation.completeness_price,
                                      relaxation.completeness, utility_margin)
                : 0;
        utility_margin -=
            rate_loss < utility_margin
                ? fmax(rate_loss, prune_candidates(solver, active, &relaxation, utility_margin))
                : rate_loss;
    }
    return utility_margin > 0 ? fmin(threshold + utility_margin, separable_bound) : -INFINITY;
}
