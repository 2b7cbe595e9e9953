/* An upper bound on completeness, the delivered rate over the expected rate (Table 7.2).
 *
 * Following the slowest input of each conjunction or sequence, and the input of each disjunction
 * with the highest delivered rate, leads to one offer: the bottleneck. Each candidate is propagated
 * to the root as if it were the bottleneck, with optimistic rates for the other inputs. */
#include "planning/solver.h"

#include <math.h>

static const struct ebb_flow_range EMPTY_RANGE = {0, INFINITY, 0};

static void widen_range(struct ebb_flow_range *range, double delivered, double min_frequency,
                        double max_frequency) {
    range->max_delivered = EBB_MAX(range->max_delivered, delivered);
    range->min_frequency = EBB_MIN(range->min_frequency, min_frequency);
    range->max_frequency = EBB_MAX(range->max_frequency, max_frequency);
}

static void add_outputs(struct ebb_solver *solver, struct ebb_candidates candidates) {
    for (size_t i = 0; i < candidates.count; i++) {
        const struct ebb_candidate *candidate = candidates.items[i];
        const struct ebb_indices children = candidate->offer->part->children;
        double frequency = candidate->frequency;
        if (children.count == 0) {
            widen_range(&solver->outputs[candidate->node], candidate->delivered, frequency,
                        frequency);
        } else if (solver->nodes[candidate->node].pattern->op == EBB_OR) {
            frequency /= (double)children.count;
        }
        for (size_t j = 0; j < children.count; j++) {
            widen_range(&solver->outputs[children.items[j]], candidate->delivered, frequency,
                        frequency);
        }
    }
}

static struct ebb_flow_range combine_inputs(const struct ebb_solver *solver, uint32_t node) {
    const bool is_disjunction = solver->nodes[node].pattern->op == EBB_OR;
    struct ebb_flow_range combined = solver->outputs[node + 1];
    for (uint32_t child = solver->nodes[node + 1].end;
         child < solver->nodes[node].end && combined.min_frequency < INFINITY;
         child = solver->nodes[child].end) {
        const struct ebb_flow_range *next = &solver->outputs[child];
        if (next->min_frequency == INFINITY) {
            return EMPTY_RANGE;
        }
        if (is_disjunction) {
            combined.max_delivered = EBB_MAX(combined.max_delivered, next->max_delivered);
            combined.min_frequency += next->min_frequency;
            combined.max_frequency += next->max_frequency;
        } else {
            combined.max_delivered = EBB_MIN(combined.max_delivered, next->max_delivered);
            combined.min_frequency = EBB_MIN(combined.min_frequency, next->min_frequency);
            combined.max_frequency = EBB_MIN(combined.max_frequency, next->max_frequency);
        }
    }
    return combined;
}

/* Returns the completeness bound if `candidate` is the bottleneck, or -INFINITY if it cannot be. */
static double bound_as_bottleneck(const struct ebb_solver *solver,
                                  const struct ebb_candidate *candidate) {
    const struct ebb_indices children = candidate->offer->part->children;
    double delivered = candidate->delivered;
    double frequency = candidate->frequency;
    uint32_t node = candidate->node;
    double input_frequency = 0; /* this input's contribution to the node's min_frequency */
    for (size_t j = 0; j < children.count; j++) {
        input_frequency += solver->outputs[children.items[j]].min_frequency;
    }
    if (children.count == 0) {
        input_frequency = solver->outputs[node].min_frequency;
        node = solver->nodes[node].parent;
    }
    for (; node != EBB_NO_INDEX; node = solver->nodes[node].parent) {
        const struct ebb_pattern *pattern = solver->nodes[node].pattern;
        const struct ebb_flow_range *inputs = &solver->inputs[node];
        if (pattern->op == EBB_OR) {
            frequency += EBB_MAX(inputs->min_frequency - input_frequency, 0);
        } else if (frequency > inputs->max_frequency * (1 + 1e-9)) {
            return -INFINITY;
        }
        delivered = EBB_MIN(delivered, inputs->max_delivered);
        if (pattern->count > 1) {
            delivered /= pattern->count;
            frequency /= pattern->count;
        }
        input_frequency = solver->outputs[node].min_frequency;
    }
    return frequency > 0 ? delivered / frequency : 0;
}

static double find_max_completeness(const struct ebb_solver *solver,
                                    struct ebb_candidates candidates) {
    double best = -INFINITY;
    for (size_t i = 0; i < candidates.count; i++) {
        struct ebb_candidate *candidate = candidates.items[i];
        candidate->completeness = bound_as_bottleneck(solver, candidate);
        best = EBB_MAX(best, candidate->completeness);
    }
    return best;
}

double ebb_bound_completeness(struct ebb_solver *solver, struct ebb_candidates active) {
    for (size_t node = 0; node < solver->node_count; node++) {
        solver->outputs[node] = EMPTY_RANGE;
    }
    add_outputs(solver, active);
    add_outputs(solver, solver->selected);
    for (uint32_t node = (uint32_t)solver->node_count; node-- > 0;) {
        const struct ebb_pattern *pattern = solver->nodes[node].pattern;
        if (pattern->op != EBB_LEAF) {
            const struct ebb_flow_range in = solver->inputs[node] = combine_inputs(solver, node);
            widen_range(&solver->outputs[node], in.max_delivered / pattern->count,
                        in.min_frequency / pattern->count, in.max_frequency / pattern->count);
        }
    }
    return fmax(find_max_completeness(solver, active),
                find_max_completeness(solver, solver->selected));
}
