/* Initializes the solver: converts offers to candidates and removes the dominated ones. */
#include "planning/solver.h"
#include "quality/estimate.h"

/* Per candidate, within its part; keeps the dominance filter linear in time. */
static constexpr int MAX_DOMINANCE_COMPARISONS = 64;

/* The set of parts for which a service has offers. */
struct service_coverage {
    uint64_t parts; /* a hash of the set */
    size_t part_count;
};

static double convert_to_additive(enum ebb_dimension dimension, double value) {
    return ebb_is_maximized(dimension) ? -log(fmax(value, 1e-300)) : value;
}

struct ebb_quality ebb_convert_sums_to_quality(const struct ebb_solver *solver,
                                               const double *sums) {
    struct ebb_quality quality = solver->search->repository->overhead;
    for (size_t s = 0; s < solver->sum_count; s++) {
        double *value = &quality.value[solver->sums[s]];
        *value = ebb_is_maximized(solver->sums[s]) ? *value * exp(-sums[s]) : *value + sums[s];
    }
    return quality;
}

static bool is_dimension_used(const struct ebb_event_request *request,
                              enum ebb_dimension dimension) {
    return request->weights[dimension] > 0 || !isnan(request->constraints[dimension]);
}

static void choose_sums(struct ebb_solver *solver) {
    const struct ebb_event_request *request = solver->search->request;
    for (enum ebb_dimension d = 0; d < EBB_Q_SECURITY; d++) {
        if (d == EBB_Q_COMPLETENESS || !is_dimension_used(request, d)) {
            continue;
        }
        const double limit = request->constraints[d];
        const double overhead =
            convert_to_additive(d, solver->search->repository->overhead.value[d]);
        /* The tolerance defers borderline cases to the estimate of the complete plan. */
        solver->limit[solver->sum_count] =
            isnan(limit) || (ebb_is_maximized(d) && limit == 0)
                ? INFINITY
                : convert_to_additive(d, limit) * (1 + 1e-11) + 1e-11 - overhead;
        solver->sums[solver->sum_count++] = d;
    }
    solver->first_service_sum = is_dimension_used(request, EBB_Q_LATENCY);
    solver->uses_completeness = is_dimension_used(request, EBB_Q_COMPLETENESS);
    solver->uses_security = is_dimension_used(request, EBB_Q_SECURITY);
}

/* The weight of an operator's input that ends with the child `last`. */
static double get_input_weight(const struct ebb_solver *solver, uint32_t node, uint32_t last,
                               size_t inputs) {
    const enum ebb_operator op = solver->nodes[node].pattern->op;
    if (op == EBB_AND || op == EBB_OR) {
        return solver->latency_weights[node] / (double)inputs;
    }
    return solver->nodes[last].end == solver->nodes[node].end ? solver->latency_weights[node] : 0;
}

void ebb_update_latency_weights(struct ebb_solver *solver) {
    solver->latency_weights[0] = 1;
    for (uint32_t node = 1; node < solver->node_count; node++) {
        const uint32_t parent = solver->nodes[node].parent;
        solver->latency_weights[node] =
            get_input_weight(solver, parent, node, solver->input_counts[parent]);
    }
}

double ebb_get_latency_weight(const struct ebb_solver *solver, const struct ebb_part *part,
                              size_t merged) {
    if (part->children.count == 0) {
        return solver->latency_weights[part->node];
    }
    return get_input_weight(solver, part->node, part->children.items[part->children.count - 1],
                            solver->input_counts[part->node] - merged + 1);
}

static struct ebb_candidate make_candidate(const struct ebb_solver *solver,
                                           const struct ebb_offer *offer) {
    const struct ebb_part *part = offer->part;
    const double scale = (double)solver->nodes[part->node].pattern->count / part->repeats;
    const struct ebb_event_flow flow = ebb_get_event_flow(&offer->quality);
    struct ebb_candidate candidate = {.offer = offer,
                                      .leaves = part->leaves,
                                      .node = part->node,
                                      .slot = offer->slot,
                                      .frequency = flow.frequency * scale,
                                      .delivered = flow.delivered * scale};
    for (size_t s = 0; s < solver->sum_count; s++) {
        candidate.cost[s] =
            convert_to_additive(solver->sums[s], offer->quality.value[solver->sums[s]]);
    }
    if (solver->first_service_sum > 0) {
        candidate.leaf_cost[0] = flow.latency *
                                 ebb_get_latency_weight(solver, part, part->children.count) /
                                 (double)part->leaves.count;
    }
    return candidate;
}

/* Whether replacing `b` by `a` makes no plan worse. Completeness is delivered / frequency, so `a`
 * must deliver at least as much at no higher frequency. */
static bool dominates_candidate(const struct ebb_solver *solver,
                                const struct service_coverage *coverage,
                                const struct ebb_candidate *a, const struct ebb_candidate *b) {
    if (solver->uses_completeness && (a->delivered < b->delivered || a->frequency > b->frequency)) {
        return false;
    }
    for (size_t s = 0; s < solver->sum_count; s++) {
        if (a->cost[s] > b->cost[s]) {
            return false;
        }
    }
    return (!solver->uses_security ||
            a->offer->quality.value[EBB_Q_SECURITY] >= b->offer->quality.value[EBB_Q_SECURITY]) &&
           (coverage[b->slot].part_count == 1 ||
            coverage[a->slot].parts == coverage[b->slot].parts);
}

/* `first` is the index in `active` of the first candidate of the same part. */
static void add_if_nondominated(const struct ebb_solver *solver,
                                const struct service_coverage *coverage,
                                struct ebb_candidates *active, size_t first,
                                struct ebb_candidate *candidate) {
    first += active->count - first > MAX_DOMINANCE_COMPARISONS
                 ? active->count - first - MAX_DOMINANCE_COMPARISONS
                 : 0;
    for (size_t i = active->count; i-- > first;) {
        if (dominates_candidate(solver, coverage, active->items[i], candidate)) {
            return;
        }
        if (dominates_candidate(solver, coverage, candidate, active->items[i])) {
            ebb_candidates_remove(active, i);
        }
    }
    active->items[active->count++] = candidate;
}

/* Returns an upper bound on the sum with index `sum`, over all plans. */
static double compute_max_sum(const struct ebb_solver *solver, struct ebb_candidates active,
                              size_t sum) {
    const size_t leaf_count = solver->search->leaf_count;
    const bool is_per_service = sum >= solver->first_service_sum;
    double *max_leaf_costs = EBB_NEW(solver->search->arena, double, leaf_count);
    for (size_t i = 0; i < active.count; i++) {
        const struct ebb_candidate *candidate = active.items[i];
        const double leaf_cost =
            candidate->cost[sum] / (is_per_service ? (double)candidate->leaves.count : 1);
        for (size_t j = 0; j < candidate->leaves.count; j++) {
            double *max_cost = &max_leaf_costs[candidate->leaves.items[j]];
            *max_cost = EBB_MAX(*max_cost, leaf_cost);
        }
    }
    double max_cost = 0;
    for (size_t leaf = 0; leaf < leaf_count; leaf++) {
        max_cost = is_per_service ? max_cost + max_leaf_costs[leaf]
                                  : EBB_MAX(max_cost, max_leaf_costs[leaf]);
    }
    return max_cost;
}

/* Sets `max_sums` and `utility_floor`, and disables the limits that no plan can exceed. */
static void compute_utility_floor(struct ebb_solver *solver, struct ebb_candidates active) {
    const struct ebb_event_request *request = solver->search->request;
    for (size_t s = 0; s < solver->sum_count; s++) {
        const double max_cost = compute_max_sum(solver, active, s);
        solver->max_sums[s] = fmin(max_cost, solver->limit[s]);
        solver->limit[s] = solver->limit[s] < max_cost ? solver->limit[s] : INFINITY;
    }
    struct ebb_quality worst = ebb_convert_sums_to_quality(solver, solver->max_sums);
    worst.value[EBB_Q_COMPLETENESS] = fmax(request->constraints[EBB_Q_COMPLETENESS], 0);
    worst.value[EBB_Q_SECURITY] = 0;
    solver->utility_floor = ebb_request_utility(request, &worst);
    solver->utility_floor -= 1e-3 * (1 + fabs(solver->utility_floor));
}

struct ebb_candidates ebb_solver_prepare(struct ebb_solver *solver, struct ebb_plan_search *search,
                                         struct ebb_offers offers) {
    struct ebb_arena *arena = search->arena;
    const size_t node_count = search->space->nodes.count;
    *solver = (struct ebb_solver){
        .search = search,
        .nodes = search->space->nodes.items,
        .node_count = node_count,
        .choice = ebb_choice_create(search),
        .use_counts = EBB_NEW(arena, uint32_t, search->slot_count),
        .coverable_leaves = EBB_NEW(arena, uint32_t, search->slot_count),
        .fixed_services.items = EBB_NEW(arena, struct ebb_candidate *, search->slot_count),
        .selected.items = EBB_NEW(arena, struct ebb_candidate *, search->leaf_count),
        .open_count = search->leaf_count,
        .leaves = EBB_NEW(arena, struct ebb_leaf_summary, search->leaf_count),
        .outputs = EBB_NEW(arena, struct ebb_flow_range, node_count),
        .inputs = EBB_NEW(arena, struct ebb_flow_range, node_count),
        .rates = EBB_NEW(arena, struct ebb_node_rates, node_count),
        .input_counts = EBB_NEW(arena, uint32_t, node_count),
        .latency_weights = EBB_NEW(arena, double, node_count)};
    for (size_t node = 0; node < node_count; node++) {
        solver->input_counts[node] = solver->nodes[node].pattern->child_count;
        solver->rates[node].scale =
            (node > 0 ? solver->rates[solver->nodes[node].parent].scale : 1) /
            solver->nodes[node].pattern->count;
    }
    choose_sums(solver);
    ebb_update_latency_weights(solver);

    struct service_coverage *coverage = EBB_NEW(arena, struct service_coverage, search->slot_count);
    for (const struct ebb_offer *offer = offers.items; offer < offers.items + offers.count;
         offer++) {
        coverage[offer->slot].parts +=
            ebb_mix((uint64_t)(offer->part - search->space->parts.items) + 1);
        coverage[offer->slot].part_count++;
    }
    struct ebb_candidate *all = EBB_NEW(arena, struct ebb_candidate, offers.count);
    struct ebb_candidates active = {EBB_NEW(arena, struct ebb_candidate *, offers.count), 0};
    for (size_t i = 0, first = 0; i < offers.count; i++) {
        first = i > 0 && offers.items[i].part != offers.items[i - 1].part ? active.count : first;
        all[i] = make_candidate(solver, &offers.items[i]);
        add_if_nondominated(solver, coverage, &active, first, &all[i]);
    }
    compute_utility_floor(solver, active);
    search->work += offers.count;
    return active;
}
