/* The state of the branch-and-bound search.
 *
 * Price, energy, bandwidth and the negative logarithms of availability and accuracy are additive
 * over services, and a weighted sum is a lower bound on latency. These dimensions are the "sums".
 * An offer's cost in each is divided among its leaves, so the minimum leaf costs of the open leaves
 * add up to a lower bound. Security is a minimum, and each of its levels is searched separately.
 * completeness.c bounds completeness, and rates.c its trade-off against the sums.
 *
 * A "loss" is a decrease in utility from the bound that optimizes each dimension separately. */
#ifndef EBB_EVENTS_SOLVER_H
#define EBB_EVENTS_SOLVER_H

#include "planning/search.h"

static constexpr int EBB_MAX_SUMS = 6;

struct ebb_candidate {
    const struct ebb_offer *offer;
    struct ebb_indices leaves;
    uint32_t node;
    uint32_t slot;
    double cost[EBB_MAX_SUMS]; /* for each sum; latency is unweighted */
    /* Rates as an input of `node`, before division by the node's repetition count. */
    double frequency;
    double delivered;

    /* Updated by `ebb_bound_utility`. */
    double leaf_cost[EBB_MAX_SUMS]; /* lower bound for one leaf; constant for latency */
    double completeness;            /* upper bound for the plan, if this offer is the bottleneck */
    double loss;                    /* of utility, for each leaf */
    double reduced_cost;            /* lower bound on the extra loss of a plan with this offer */
};

struct ebb_candidates {
    struct ebb_candidate **items;
    size_t count;
};

struct ebb_flow_range {
    double max_delivered;
    double min_frequency; /* INFINITY if the range is empty */
    double max_frequency;
};

struct ebb_leaf_summary {
    double min_costs[EBB_MAX_SUMS];
    double min_loss;
    uint32_t count; /* active candidates that cover the leaf */
    struct ebb_candidate *best_candidate;
};

/* Lagrange multipliers of the constraints, in utility per unit of each sum. */
struct ebb_lagrange_multipliers {
    double values[EBB_MAX_SUMS];
    double expected; /* for the limit on the expected rate that a completeness constraint implies */
};

struct ebb_solver_interval {
    double low;
    double high;
};

/* Ranges of the quantities in which utility is nonlinear. Narrower ranges tighten the linear
 * relaxation. */
struct ebb_solver_intervals {
    struct ebb_solver_interval delivered; /* completeness = delivered / expected */
    struct ebb_solver_interval expected;
    struct ebb_solver_interval sums[EBB_MAX_SUMS]; /* used for availability and accuracy only */
};

/* The largest overestimate of utility by a chord in the last bound: its size, its sum and the value
 * of the sum at which to split. */
struct ebb_relaxation_gap {
    double utility;
    size_t sum;
    double split_point;
};

/* A subproblem of the search. */
struct ebb_branch {
    struct ebb_candidates active;
    struct ebb_solver_intervals intervals;
    struct ebb_lagrange_multipliers multipliers;
};

/* A loss for each bit mask of `enum rate_requirement` (rates.c). */
struct ebb_requirement_costs {
    double values[4];
};

struct ebb_node_rates {
    double scale; /* 1 / the product of the counts of the node and its ancestors */
    struct ebb_requirement_costs inside;
    struct ebb_requirement_costs outside;
};

struct ebb_solver {
    struct ebb_plan_search *search;
    const struct ebb_plan_node *nodes;
    size_t node_count;

    /* The sums that have a weight or a constraint. Latency, if it is one, is the first. */
    enum ebb_dimension sums[EBB_MAX_SUMS];
    size_t sum_count;
    size_t first_service_sum; /* index of the first sum that counts each service once */
    double limit[EBB_MAX_SUMS];
    double max_sums[EBB_MAX_SUMS]; /* upper bounds for a feasible plan */
    double utility_floor;          /* strict lower bound on feasible utility */
    bool uses_completeness;
    bool splits_intervals; /* enabled after the first pass, which solves most requests */
    bool uses_security;
    double security; /* the level being searched */

    const struct ebb_offer **choice;
    uint32_t *use_counts;       /* for each slot, entries in `selected` and `fixed_services` */
    uint32_t *coverable_leaves; /* for each slot, total leaves of its active candidates */
    struct ebb_candidates selected;
    /* Candidates whose service cost is already in the bound, independent of leaf assignment. */
    struct ebb_candidates fixed_services;
    size_t open_count;

    struct ebb_leaf_summary *leaves;
    struct ebb_flow_range *outputs; /* for each node */
    struct ebb_flow_range *inputs;
    struct ebb_node_rates *rates;
    uint32_t *input_counts;
    double *latency_weights;
    /* The active candidate that attains the completeness bound, or NULL. */
    struct ebb_candidate *bottleneck;
    struct ebb_relaxation_gap relaxation_gap;
};

static inline bool ebb_uses_rate_bound(const struct ebb_solver *solver) {
    return solver->splits_intervals && solver->uses_completeness;
}

/* Initializes `solver`, and returns the candidates of the nondominated `offers`. */
struct ebb_candidates ebb_solver_prepare(struct ebb_solver *solver, struct ebb_plan_search *search,
                                         struct ebb_offers offers);

/* Returns the repository's overhead combined with `sums`. */
struct ebb_quality ebb_convert_sums_to_quality(const struct ebb_solver *solver, const double *sums);

/* Sets `latency_weights`: for each node, a lower bound on the coefficient of its latency in the
 * plan's latency, given the selected candidates. */
void ebb_update_latency_weights(struct ebb_solver *solver);

/* Returns that coefficient for `part`, if it replaces `merged` of its node's current inputs. */
double ebb_get_latency_weight(const struct ebb_solver *solver, const struct ebb_part *part,
                              size_t merged);

/* Sets `completeness` of the active and the selected candidates, and returns the maximum. */
double ebb_bound_completeness(struct ebb_solver *solver, struct ebb_candidates active);

/* Narrows the rate intervals to what the candidates and the constraint allow. `max_completeness` is
 * the latest result of `ebb_bound_completeness`. Returns a tighter bound, or -INFINITY if an
 * interval is empty. */
double ebb_narrow_rates(const struct ebb_solver *solver, struct ebb_candidates active,
                        double max_completeness, struct ebb_solver_intervals *intervals);

/* Returns a lower bound on the extra loss of any plan within the rate intervals, charging `price`
 * per unit of completeness below `upper_bound`. Sets each candidate's `reduced_cost` to that bound
 * for plans that include it. Stops tightening once the loss reaches `utility_margin`. */
double ebb_bound_rate_loss(struct ebb_solver *solver, struct ebb_branch *branch, double price,
                           double upper_bound, double utility_margin);

/* Bisects the rate interval that causes the larger error. Returns the maximum overestimate of
 * completeness that the two intervals allow. */
double ebb_split_rates(const struct ebb_solver_intervals *intervals,
                       struct ebb_solver_intervals halves[2]);

/* Returns an upper bound on the utility of plans made of selected and active candidates, or
 * -INFINITY if none is feasible and better than the incumbent. Moves pruned candidates past the end
 * of `branch->active`, and updates `solver->leaves`, the intervals and the multipliers. */
double ebb_bound_utility(struct ebb_solver *solver, struct ebb_branch *branch);

static inline void ebb_candidates_remove(struct ebb_candidates *active, size_t index) {
    struct ebb_candidate *removed = active->items[index];
    active->items[index] = active->items[--active->count];
    active->items[active->count] = removed;
}

#endif
