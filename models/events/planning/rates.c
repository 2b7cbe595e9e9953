/* A joint bound on completeness and the sums. Completeness is the delivered rate D over the
 * expected rate F. With D and F in given intervals, D / F has an upper bound that is linear in F.
 * Inside-outside dynamic programming then finds the minimum loss of delivering the interval's
 * lowest D, with F priced at that slope: a bottom-up pass for all plans, and a top-down pass for
 * the plans that include each candidate. */
#include "planning/solver.h"

#include <math.h>

/* Bit mask of the requirements on a node's output. The root has both. */
enum rate_requirement {
    MEETS_DELIVERY = 1,   /* it delivers at least the lowest D */
    COUNTS_FREQUENCY = 2, /* its frequency is part of F */
    ALL_REQUIREMENTS = MEETS_DELIVERY | COUNTS_FREQUENCY,
};

static constexpr double RELATIVE_TOLERANCE = 1e-12;
static const struct ebb_requirement_costs INFINITE_COSTS = {
    {INFINITY, INFINITY, INFINITY, INFINITY}};

struct linear_bound {
    double delivered; /* the lowest D */
    double slope;     /* utility for each unit of F */
    double base;      /* the loss if F were 0 */
};

/* Returns the factor that converts a rate of `candidate` to a rate at the root. */
static double get_rate_scale(const struct ebb_solver *solver,
                             const struct ebb_candidate *candidate) {
    return solver->rates[candidate->node].scale;
}

/* D always equals the scaled delivered rate of one candidate. */
static void widen_to_candidates(const struct ebb_solver *solver, struct ebb_candidates candidates,
                                struct ebb_solver_interval allowed,
                                struct ebb_solver_interval *found) {
    for (size_t i = 0; i < candidates.count; i++) {
        const double rate =
            candidates.items[i]->delivered * get_rate_scale(solver, candidates.items[i]);
        if (rate >= allowed.low * (1 - RELATIVE_TOLERANCE) &&
            rate <= allowed.high * (1 + RELATIVE_TOLERANCE)) {
            *found =
                (struct ebb_solver_interval){EBB_MIN(found->low, rate), EBB_MAX(found->high, rate)};
        }
    }
}

double ebb_narrow_rates(const struct ebb_solver *solver, struct ebb_candidates active,
                        double max_completeness, struct ebb_solver_intervals *intervals) {
    const struct ebb_plan_search *search = solver->search;
    const struct ebb_flow_range *root = &solver->outputs[0];
    const double minimum =
        (1 - 1e-11) * fmax(search->request->constraints[EBB_Q_COMPLETENESS] /
                               search->repository->overhead.value[EBB_Q_COMPLETENESS],
                           0);
    struct ebb_solver_interval *expected = &intervals->expected;
    expected->low = fmax(expected->low, root->min_frequency);
    expected->high = fmin(expected->high, root->max_frequency);
    const struct ebb_solver_interval allowed = {
        fmax(intervals->delivered.low, minimum * expected->low),
        fmin(fmin(intervals->delivered.high, root->max_delivered),
             max_completeness * expected->high)};
    intervals->delivered = (struct ebb_solver_interval){INFINITY, -INFINITY};
    widen_to_candidates(solver, active, allowed, &intervals->delivered);
    widen_to_candidates(solver, solver->selected, allowed, &intervals->delivered);
    if (intervals->delivered.high < 0) {
        return -INFINITY;
    }
    expected->low = fmax(expected->low, intervals->delivered.low / max_completeness);
    expected->high = fmin(expected->high, intervals->delivered.high / minimum);
    if (expected->low > expected->high * (1 + RELATIVE_TOLERANCE)) {
        return -INFINITY;
    }
    return fmin(max_completeness, intervals->delivered.high / expected->low);
}

/* Returns the nodes whose outputs `candidate` replaces. */
static struct ebb_indices get_covered_nodes(const struct ebb_candidate *candidate) {
    const struct ebb_indices children = candidate->offer->part->children;
    return children.count > 0 ? children : (struct ebb_indices){&candidate->node, 1};
}

static struct ebb_requirement_costs compute_node_costs(const struct ebb_solver *solver,
                                                       const struct ebb_candidate *candidate,
                                                       uint32_t node_index,
                                                       struct linear_bound linear_bound) {
    const struct ebb_plan_node *node = &solver->nodes[node_index];
    double loss = 0;
    for (uint32_t i = 0; solver->choice[node->first_leaf] == NULL && i < node->pattern->leaf_count;
         i++) {
        loss += candidate->loss - solver->leaves[node->first_leaf + i].min_loss;
    }
    const double scale = get_rate_scale(solver, candidate);
    const bool is_disjunction = solver->nodes[candidate->node].pattern->op == EBB_OR;
    const double frequency_loss = linear_bound.slope * candidate->frequency * scale /
                                  (is_disjunction ? (double)get_covered_nodes(candidate).count : 1);
    const double delivery_loss =
        candidate->delivered * scale >= linear_bound.delivered ? loss : INFINITY;
    return (struct ebb_requirement_costs){
        {loss, delivery_loss, loss + frequency_loss, delivery_loss + frequency_loss}};
}

static void update_min(double *cost, double other) {
    *cost = EBB_MIN(*cost, other);
}

static void apply_candidate_costs(struct ebb_solver *solver, struct ebb_candidates candidates,
                                  struct linear_bound linear_bound) {
    for (size_t i = 0; i < candidates.count; i++) {
        const struct ebb_indices covered_nodes = get_covered_nodes(candidates.items[i]);
        for (size_t j = 0; j < covered_nodes.count; j++) {
            const struct ebb_requirement_costs costs = compute_node_costs(
                solver, candidates.items[i], covered_nodes.items[j], linear_bound);
            for (unsigned requirement = 0; requirement <= ALL_REQUIREMENTS; requirement++) {
                update_min(&solver->rates[covered_nodes.items[j]].inside.values[requirement],
                           costs.values[requirement]);
            }
        }
    }
}

/* An operator imposes the requirements `common` on every input, and the rest on one input. */
struct input_costs {
    unsigned common;
    double base;  /* cost if all inputs meet only `common` */
    double extra; /* minimum extra cost for one input to meet all requirements */
    double second_extra;
};

static double get_extra_cost(const struct ebb_solver *solver, uint32_t input, unsigned requirement,
                             unsigned common) {
    return solver->rates[input].inside.values[requirement] -
           solver->rates[input].inside.values[common];
}

static struct input_costs compute_input_costs(const struct ebb_solver *solver, uint32_t node,
                                              unsigned requirement) {
    const struct ebb_plan_node *nodes = solver->nodes;
    struct input_costs costs = {
        requirement & (nodes[node].pattern->op == EBB_OR ? COUNTS_FREQUENCY : MEETS_DELIVERY), 0,
        INFINITY, INFINITY};
    for (uint32_t child = node + 1; child < nodes[node].end; child = nodes[child].end) {
        costs.base += solver->rates[child].inside.values[costs.common];
        if (costs.base == INFINITY) {
            break;
        }
        const double extra = get_extra_cost(solver, child, requirement, costs.common);
        update_min(&costs.second_extra, EBB_MAX(extra, costs.extra));
        update_min(&costs.extra, extra);
    }
    return costs;
}

static void compute_outside_costs(struct ebb_solver *solver, uint32_t node, unsigned requirement) {
    const struct ebb_plan_node *nodes = solver->nodes;
    const double outside = solver->rates[node].outside.values[requirement];
    if (outside == INFINITY) {
        return;
    }
    const struct input_costs costs = compute_input_costs(solver, node, requirement);
    for (uint32_t child = node + 1; costs.base < INFINITY && child < nodes[node].end;
         child = nodes[child].end) {
        struct ebb_node_rates *input = &solver->rates[child];
        const double others = outside + (costs.base - input->inside.values[costs.common]);
        const bool is_cheapest =
            get_extra_cost(solver, child, requirement, costs.common) == costs.extra;
        update_min(&input->outside.values[requirement], others);
        update_min(&input->outside.values[costs.common],
                   others + (is_cheapest ? costs.second_extra : costs.extra));
    }
}

static double compute_reduced_cost(const struct ebb_solver *solver,
                                   const struct ebb_candidate *candidate,
                                   struct linear_bound linear_bound) {
    const struct ebb_indices covered_nodes = get_covered_nodes(candidate);
    double max_loss = -INFINITY;
    for (size_t j = 0; j < covered_nodes.count; j++) {
        const struct ebb_requirement_costs costs =
            compute_node_costs(solver, candidate, covered_nodes.items[j], linear_bound);
        double minimum = INFINITY;
        for (unsigned requirement = 0; requirement <= ALL_REQUIREMENTS; requirement++) {
            update_min(&minimum, solver->rates[covered_nodes.items[j]].outside.values[requirement] +
                                     costs.values[requirement]);
        }
        max_loss = EBB_MAX(max_loss, minimum);
    }
    return max_loss;
}

/* Returns the minimum loss of any plan. */
static double compute_inside_costs(struct ebb_solver *solver, struct ebb_candidates active,
                                   struct linear_bound linear_bound) {
    for (size_t node = 0; node < solver->node_count; node++) {
        solver->rates[node].inside = solver->rates[node].outside = INFINITE_COSTS;
    }
    apply_candidate_costs(solver, active, linear_bound);
    apply_candidate_costs(solver, solver->selected, linear_bound);
    for (uint32_t node = (uint32_t)solver->node_count; node-- > 0;) {
        for (unsigned requirement = 0;
             solver->nodes[node].pattern->op != EBB_LEAF && requirement <= ALL_REQUIREMENTS;
             requirement++) {
            const struct input_costs costs = compute_input_costs(solver, node, requirement);
            update_min(&solver->rates[node].inside.values[requirement], costs.base + costs.extra);
        }
    }
    solver->search->work += active.count + solver->selected.count;
    solver->rates[0].outside.values[ALL_REQUIREMENTS] = linear_bound.base;
    return linear_bound.base + solver->rates[0].inside.values[ALL_REQUIREMENTS];
}

/* `multiplier` is the Lagrange multiplier of the upper limit on F. */
static struct linear_bound make_linear_bound(const struct ebb_solver_intervals *intervals,
                                             double price, double upper_bound, double multiplier) {
    const struct ebb_solver_interval expected = intervals->expected;
    const double slope = price * intervals->delivered.high / expected.low / expected.high;
    const double offset = slope * (expected.low + expected.high) + multiplier * expected.high;
    return (struct linear_bound){intervals->delivered.low * (1 - RELATIVE_TOLERANCE),
                                 slope + multiplier, price * upper_bound - offset * (1 + 1e-14)};
}

/* Doubles or halves the multiplier while the loss, which is concave in it, increases. */
static void optimize_multiplier(struct ebb_solver *solver, struct ebb_branch *branch, double price,
                                double upper_bound, double utility_margin) {
    double *multiplier = &branch->multipliers.expected;
    const double minimum = utility_margin / branch->intervals.expected.high / 4;
    double best = compute_inside_costs(
        solver, branch->active,
        make_linear_bound(&branch->intervals, price, upper_bound, *multiplier));
    for (bool is_increasing = true, has_improved = false;
         best < utility_margin && (is_increasing || *multiplier > 0);) {
        const double trial = is_increasing           ? fmax(2 * *multiplier, minimum)
                             : *multiplier > minimum ? *multiplier / 2
                                                     : 0;
        const double loss =
            compute_inside_costs(solver, branch->active,
                                 make_linear_bound(&branch->intervals, price, upper_bound, trial));
        if (loss > best) {
            best = loss;
            *multiplier = trial;
            has_improved = true;
        } else if (is_increasing && !has_improved) {
            is_increasing = false;
        } else {
            break;
        }
    }
}

double ebb_bound_rate_loss(struct ebb_solver *solver, struct ebb_branch *branch, double price,
                           double upper_bound, double utility_margin) {
    const struct ebb_candidates active = branch->active;
    if (solver->search->request->constraints[EBB_Q_COMPLETENESS] > 0) {
        optimize_multiplier(solver, branch, price, upper_bound, utility_margin);
    }
    const struct linear_bound linear_bound =
        make_linear_bound(&branch->intervals, price, upper_bound, branch->multipliers.expected);
    const double loss = compute_inside_costs(solver, active, linear_bound);
    for (uint32_t node = 0; node < solver->node_count; node++) {
        for (unsigned requirement = 0;
             solver->nodes[node].pattern->op != EBB_LEAF && requirement <= ALL_REQUIREMENTS;
             requirement++) {
            compute_outside_costs(solver, node, requirement);
        }
    }
    for (size_t i = 0; i < active.count; i++) {
        active.items[i]->reduced_cost = compute_reduced_cost(solver, active.items[i], linear_bound);
    }
    return loss;
}

double ebb_split_rates(const struct ebb_solver_intervals *intervals,
                       struct ebb_solver_intervals halves[2]) {
    const struct ebb_solver_interval delivered = intervals->delivered;
    const struct ebb_solver_interval expected = intervals->expected;
    const double chord = delivered.high * pow(1 / sqrt(expected.low) - 1 / sqrt(expected.high), 2);
    const double step = (delivered.high - delivered.low) / expected.high;
    halves[0] = halves[1] = *intervals;
    if (step > chord) {
        halves[0].delivered.low = halves[1].delivered.high = (delivered.low + delivered.high) / 2;
    } else {
        halves[0].expected.high = halves[1].expected.low = sqrt(expected.low * expected.high);
    }
    return chord + step;
}
