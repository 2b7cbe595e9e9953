/* Depth-first branch and bound. In order of priority, it branches on the halves of an interval, on
 * using or excluding a shared service, and on selecting or excluding a candidate. */
#include "planning/solver.h"
#include "quality/estimate.h"

#include <string.h>

/* An interval is split if its relaxation gap exceeds half the optimality gap. That threshold is
 * clamped to [MIN_SPLIT_GAP, MAX_UTILITY_GAP] for sums. Rates are also split whenever they
 * overestimate completeness by more than MAX_COMPLETENESS_GAP. */
static constexpr double MIN_SPLIT_GAP = 1e-4;
static constexpr double MAX_UTILITY_GAP = 0.02;
static constexpr double MAX_COMPLETENESS_GAP = 0.1;

static size_t count_merged_inputs(const struct ebb_candidate *candidate) {
    return EBB_MAX(candidate->offer->part->children.count, 1) - 1;
}

static void select_candidate(struct ebb_solver *solver, struct ebb_candidate *candidate) {
    ebb_choice_take(solver->choice, candidate->offer);
    solver->use_counts[candidate->slot]++;
    solver->open_count -= candidate->leaves.count;
    solver->input_counts[candidate->node] -= (uint32_t)count_merged_inputs(candidate);
    solver->selected.items[solver->selected.count++] = candidate;
}

static void undo_selections(struct ebb_solver *solver, size_t retained_count) {
    while (solver->selected.count > retained_count) {
        const struct ebb_candidate *candidate = solver->selected.items[--solver->selected.count];
        ebb_choice_drop(solver->choice, candidate->offer);
        solver->use_counts[candidate->slot]--;
        solver->open_count += candidate->leaves.count;
        solver->input_counts[candidate->node] += (uint32_t)count_merged_inputs(candidate);
    }
}

static struct ebb_candidates remove_conflicting(const struct ebb_solver *solver,
                                                struct ebb_candidates active) {
    for (size_t i = active.count; i-- > 0;) {
        if (!ebb_choice_fits(solver->choice, active.items[i]->offer)) {
            ebb_candidates_remove(&active, i);
        }
    }
    return active;
}

/* Selects every candidate that is the only one for a leaf, and returns NULL. If no leaf is forced,
 * returns the candidate to branch on. */
static struct ebb_candidate *select_forced_candidates(struct ebb_solver *solver) {
    const struct ebb_leaf_summary *most_constrained = NULL;
    bool forced = false;
    for (uint32_t i = 0; i < solver->search->leaf_count; i++) {
        const struct ebb_leaf_summary *leaf = &solver->leaves[i];
        if (solver->choice[i] != NULL) {
            continue;
        }
        forced |= leaf->count <= 1;
        if (leaf->count == 1 && ebb_choice_fits(solver->choice, leaf->best_candidate->offer)) {
            select_candidate(solver, leaf->best_candidate);
        }
        most_constrained = most_constrained == NULL || leaf->count < most_constrained->count
                               ? leaf
                               : most_constrained;
    }
    if (forced || most_constrained == NULL) {
        return NULL;
    }
    return solver->bottleneck != NULL && !ebb_uses_rate_bound(solver)
               ? solver->bottleneck
               : most_constrained->best_candidate;
}

/* Whether the service has a nonzero cost that is divided among other candidates' leaves too. */
static bool is_shared(const struct ebb_solver *solver, const struct ebb_candidate *candidate) {
    bool has_cost = false;
    for (size_t s = solver->first_service_sum; s < solver->sum_count; s++) {
        has_cost |= candidate->leaf_cost[s] > 0;
    }
    return has_cost && solver->coverable_leaves[candidate->slot] > candidate->leaves.count;
}

/* Returns a candidate of the shared service to branch on, or NULL if the bound uses none. */
static struct ebb_candidate *find_branching_service(const struct ebb_solver *solver) {
    if (solver->bottleneck != NULL && !ebb_uses_rate_bound(solver) &&
        is_shared(solver, solver->bottleneck)) {
        return solver->bottleneck;
    }
    struct ebb_candidate *costliest = NULL;
    for (uint32_t i = 0; i < solver->search->leaf_count; i++) {
        struct ebb_candidate *best_candidate = solver->leaves[i].best_candidate;
        if (solver->choice[i] == NULL && is_shared(solver, best_candidate) &&
            (costliest == NULL || best_candidate->loss > costliest->loss)) {
            costliest = best_candidate;
        }
    }
    return costliest;
}

static struct ebb_candidates remove_service(struct ebb_candidates active, uint32_t slot) {
    for (size_t i = active.count; i-- > 0;) {
        if (active.items[i]->slot == slot) {
            ebb_candidates_remove(&active, i);
        }
    }
    return active;
}

static void explore_branch(struct ebb_solver *solver, struct ebb_branch branch,
                           uint64_t work_limit);

/* Each branch_on_* function explores one side of a decision, and updates `branch` to the other. */

static void branch_on_interval(struct ebb_solver *solver, struct ebb_branch *branch,
                               const struct ebb_solver_intervals halves[2], uint64_t work_limit) {
    double bounds[2];
    for (size_t i = 0; i < 2; i++) {
        struct ebb_branch half = {branch->active, halves[i], branch->multipliers};
        bounds[i] = ebb_bound_utility(solver, &half);
    }
    const size_t first = bounds[1] > bounds[0];
    if (bounds[1 - first] == -INFINITY) {
        branch->intervals = halves[first];
        return;
    }
    explore_branch(solver, (struct ebb_branch){branch->active, halves[first], branch->multipliers},
                   work_limit);
    branch->intervals = halves[1 - first];
}

static void branch_on_service(struct ebb_solver *solver, struct ebb_branch *branch,
                              struct ebb_candidate *candidate, uint64_t work_limit) {
    solver->fixed_services.items[solver->fixed_services.count++] = candidate;
    solver->use_counts[candidate->slot]++;
    explore_branch(solver, *branch, work_limit);
    solver->use_counts[candidate->slot]--;
    solver->fixed_services.count--;
    branch->active = remove_service(branch->active, candidate->slot);
}

static void branch_on_candidate(struct ebb_solver *solver, struct ebb_branch *branch,
                                struct ebb_candidate *candidate, uint64_t work_limit) {
    size_t index = 0;
    while (branch->active.items[index] != candidate) {
        index++;
    }
    ebb_candidates_remove(&branch->active, index);
    select_candidate(solver, candidate);
    explore_branch(solver,
                   (struct ebb_branch){remove_conflicting(solver, branch->active),
                                       branch->intervals, branch->multipliers},
                   work_limit);
    undo_selections(solver, solver->selected.count - 1);
}

/* Fills `halves` by splitting the interval with the largest relaxation gap. Returns whether that
 * gap is large enough to branch on. */
static bool split_interval(const struct ebb_solver *solver,
                           const struct ebb_solver_intervals *intervals, double optimality_gap,
                           struct ebb_solver_intervals halves[2]) {
    const double price = ebb_get_utility_slope(solver->search->request, EBB_Q_COMPLETENESS);
    const double completeness_gap =
        solver->uses_completeness ? ebb_split_rates(intervals, halves) : 0;
    const struct ebb_relaxation_gap relaxation_gap = solver->relaxation_gap;
    const double split_threshold = fmax(optimality_gap / 2, MIN_SPLIT_GAP);
    if (relaxation_gap.utility > fmin(split_threshold, MAX_UTILITY_GAP) &&
        relaxation_gap.utility > completeness_gap * price) {
        halves[0] = halves[1] = *intervals;
        halves[0].sums[relaxation_gap.sum].high = halves[1].sums[relaxation_gap.sum].low =
            relaxation_gap.split_point;
        return true;
    }
    return completeness_gap > MAX_COMPLETENESS_GAP || completeness_gap * price > split_threshold;
}

/* Permutes `branch.active` in place, so the caller's set of candidates is preserved. */
static void explore_branch(struct ebb_solver *solver, struct ebb_branch branch,
                           uint64_t work_limit) {
    struct ebb_plan_search *search = solver->search;
    const size_t initial_count = solver->selected.count;
    while (solver->open_count > 0) {
        const double bound = ebb_bound_utility(solver, &branch);
        if (bound == -INFINITY) {
            break;
        }
        if (search->work > work_limit) {
            search->bound = fmax(search->bound, bound);
            break;
        }
        struct ebb_candidate *candidate = select_forced_candidates(solver);
        struct ebb_solver_intervals halves[2];
        if (candidate == NULL) {
            branch.active = remove_conflicting(solver, branch.active);
        } else if (solver->splits_intervals &&
                   split_interval(solver, &branch.intervals, bound - search->best_utility,
                                  halves)) {
            branch_on_interval(solver, &branch, halves, work_limit);
        } else if (find_branching_service(solver) != NULL) {
            branch_on_service(solver, &branch, find_branching_service(solver), work_limit);
        } else {
            branch_on_candidate(solver, &branch, candidate, work_limit);
        }
    }
    if (solver->open_count == 0) {
        ebb_plan_consider(search, solver->choice);
    }
    undo_selections(solver, initial_count);
}

static double get_security_level(const struct ebb_solver *solver,
                                 const struct ebb_candidate *candidate) {
    const double cap = solver->search->repository->overhead.value[EBB_Q_SECURITY];
    const double level = candidate->offer->quality.value[EBB_Q_SECURITY];
    return solver->uses_security ? EBB_MIN(level, cap) : cap;
}

static struct ebb_solver_intervals make_unbounded_intervals(void) {
    struct ebb_solver_intervals intervals = {.delivered.high = INFINITY, .expected.high = INFINITY};
    for (size_t s = 0; s < EBB_MAX_SUMS; s++) {
        intervals.sums[s].high = INFINITY;
    }
    return intervals;
}

static void explore_security_levels(struct ebb_solver *solver, struct ebb_candidates all,
                                    uint64_t work_limit) {
    struct ebb_plan_search *search = solver->search;
    search->bound = -INFINITY;
    /* Levels are searched in descending order. Each adds candidates, and every new plan has exactly
     * that level. */
    for (size_t admitted = 0; admitted < all.count;) {
        solver->security = -INFINITY;
        for (size_t i = admitted; i < all.count; i++) {
            solver->security = fmax(solver->security, get_security_level(solver, all.items[i]));
        }
        if (ebb_compute_violation(search->request, EBB_Q_SECURITY, solver->security) > 0) {
            break;
        }
        for (size_t i = admitted; i < all.count; i++) {
            struct ebb_candidate *candidate = all.items[i];
            if (get_security_level(solver, candidate) >= solver->security) {
                all.items[i] = all.items[admitted];
                all.items[admitted++] = candidate;
            }
        }
        explore_branch(solver,
                       (struct ebb_branch){.active = {all.items, admitted},
                                           .intervals = make_unbounded_intervals()},
                       work_limit);
    }
    /* Reporting a violated constraint needs a plan, even an infeasible one. */
    const struct ebb_offer **fallback = ebb_choice_create(search);
    if (search->best_fitness == -INFINITY && ebb_choice_complete(search, fallback)) {
        ebb_plan_consider(search, fallback);
    }
}

/* Evaluates the best plan with `offer` substituted for the same part. If `replaces_all`, its
 * service also replaces the old service in every other part for which it has an offer. */
static void try_replacement(struct ebb_plan_search *search, struct ebb_candidates all,
                            const struct ebb_offer *offer, bool replaces_all,
                            const struct ebb_offer **choice) {
    const uint32_t old = search->best[offer->part->leaves.items[0]]->slot;
    memcpy(choice, search->best, search->leaf_count * sizeof(void *));
    ebb_choice_take(choice, offer);
    for (size_t i = 0; replaces_all && i < all.count; i++) {
        const struct ebb_offer *other = all.items[i]->offer;
        const struct ebb_offer *current = choice[other->part->leaves.items[0]];
        if (other->slot == offer->slot && current->slot == old && current->part == other->part) {
            ebb_choice_take(choice, other);
        }
    }
    /* Most iterations only compare slots, so each counts as 1/8 of an evaluation. */
    search->work += replaces_all ? all.count / 8 : 0;
    ebb_plan_consider(search, choice);
}

/* Replaces services in the best plan until no replacement improves its fitness. */
static void run_local_search(struct ebb_plan_search *search, struct ebb_candidates all,
                             uint64_t work_limit) {
    const struct ebb_offer **choice = ebb_choice_create(search);
    for (double previous_fitness = -INFINITY; search->best_fitness > previous_fitness;) {
        previous_fitness = search->best_fitness;
        for (size_t i = 0; i < all.count && search->work < work_limit; i++) {
            const struct ebb_offer *offer = all.items[i]->offer;
            if (search->best[offer->part->leaves.items[0]]->part == offer->part) {
                try_replacement(search, all, offer, true, choice);
                try_replacement(search, all, offer, false, choice);
            }
        }
    }
}

void ebb_branch_and_bound(struct ebb_plan_search *search, struct ebb_offers offers,
                          uint64_t work_limit) {
    struct ebb_solver solver;
    const struct ebb_candidates all = ebb_solver_prepare(&solver, search, offers);
    /* Restart with a growing work budget: a better incumbent prunes more near the root. */
    for (uint64_t divisor = 256; divisor > 0; divisor /= 4) {
        const uint64_t remaining_work = work_limit - EBB_MIN(search->work, work_limit);
        explore_security_levels(&solver, all,
                                search->work + (remaining_work - remaining_work / 16) / divisor);
        if (search->bound <= search->best_utility) {
            break;
        }
        run_local_search(search, all, work_limit);
        solver.splits_intervals = true;
    }
    search->bound = fmax(search->bound, search->best_utility);
}
