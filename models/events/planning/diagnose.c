#include "planning/search.h"
#include "quality/estimate.h"

#include <ebbsim/text.h>

static void compose_optimal(struct ebb_plan_search *search, const void *) {
    ebb_branch_and_bound(search, search->offers, EBB_DEFAULT_WORK_LIMIT);
}

/* Returns the feasible plan that is best in `dimension`; any feasible plan for EBB_DIMENSIONS. */
static struct ebb_event_plan optimize_dimension(struct ebb_composition composition,
                                                struct ebb_event_request request,
                                                enum ebb_dimension dimension,
                                                struct ebb_arena *arena) {
    static const struct ebb_composition_methods methods = {compose_optimal};
    for (enum ebb_dimension d = 0; d < EBB_DIMENSIONS; d++) {
        request.weights[d] = d == dimension;
        request.worst[d] = !ebb_is_maximized(d);
    }
    composition.request = &request;
    composition.strategy = (struct ebb_selection){.methods = &methods};
    return ebb_plan_compose(&composition, arena);
}

enum feasibility {
    FEASIBLE,
    INFEASIBLE,
    UNKNOWN
};

static enum feasibility check_feasibility(const struct ebb_composition *composition,
                                          const struct ebb_event_request *request) {
    struct ebb_arena *scratch = ebb_arena_create();
    const struct ebb_event_plan plan =
        optimize_dimension(*composition, *request, EBB_DIMENSIONS, scratch);
    ebb_arena_destroy(scratch);
    return plan.feasible ? FEASIBLE : plan.gap == 0 ? INFEASIBLE : UNKNOWN;
}

static bool has_disjunction(const struct ebb_plan_space *space) {
    bool found = false;
    for (size_t i = 0; i < space->nodes.count; i++) {
        found |= space->nodes.items[i].pattern->op == EBB_OR;
    }
    return found;
}

static const char *describe_conflicting_constraints(const struct ebb_composition *composition,
                                                    struct ebb_arena *arena) {
    struct ebb_event_request request = *composition->request;
    struct ebb_text conflicting = {.arena = arena};
    size_t count = 0;
    enum ebb_dimension last = 0;
    for (enum ebb_dimension d = 0; d < EBB_DIMENSIONS; d++) {
        const double limit = request.constraints[d];
        request.constraints[d] = NAN;
        if (!isnan(limit) && check_feasibility(composition, &request) != INFEASIBLE) {
            request.constraints[d] = limit;
            ebb_text_add(&conflicting, "%s%s", count++ > 0 ? " and " : "",
                         ebb_format_quality(d, limit, arena));
            last = d;
        }
    }
    if (count > 1) {
        return ebb_format(arena, "no plan meets the constraints %s together",
                          ebb_text_string(&conflicting));
    }
    request.constraints[last] = NAN;
    const struct ebb_event_plan best = optimize_dimension(*composition, request, last, arena);
    return ebb_format(arena, "no plan meets the constraint %s: the best %s %.6g%s",
                      ebb_text_string(&conflicting), best.gap == 0 ? "possible is" : "found is",
                      best.quality.value[last],
                      last == EBB_Q_COMPLETENESS && has_disjunction(request.space)
                          ? ", as the estimate counts only one input of an `or` as delivered"
                          : "");
}

void ebb_plan_diagnose(const struct ebb_composition *composition, struct ebb_event_plan *plan,
                       struct ebb_arena *arena) {
    if (plan->query.pattern == NULL) {
        return;
    }
    const enum feasibility feasibility =
        plan->gap == 0 ? INFEASIBLE : check_feasibility(composition, composition->request);
    if (feasibility == INFEASIBLE) {
        plan->gap = 0;
        plan->reason = describe_conflicting_constraints(composition, arena);
        return;
    }
    plan->reason = ebb_format(arena, "%s; a plan that meets the constraints %s", plan->reason,
                              feasibility == FEASIBLE ? "exists" : "may exist");
}
