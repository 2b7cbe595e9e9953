/* The aggregation rules of Tables 7.1 and 7.2 and equation 6.1, for any traversal of a plan. */
#ifndef EBB_EVENTS_ESTIMATE_H
#define EBB_EVENTS_ESTIMATE_H

#include <ebbsim/events.h>
#include <ebbsim/keys.h>

/* The quality values that depend on the pattern's operators. */
struct ebb_event_flow {
    double latency;
    double frequency;
    double delivered; /* completeness times frequency */
};

static inline struct ebb_event_flow ebb_get_event_flow(const struct ebb_quality *quality) {
    return (struct ebb_event_flow){quality->value[EBB_Q_LATENCY], quality->frequency,
                                   quality->value[EBB_Q_COMPLETENESS] * quality->frequency};
}

/* The combined flow of the inputs added to an operator. */
struct ebb_flow_accumulator {
    enum ebb_operator op;
    uint32_t inputs;
    struct ebb_event_flow flow;
};

static inline void ebb_flow_add_input(struct ebb_flow_accumulator *accumulator,
                                      struct ebb_event_flow input) {
    struct ebb_event_flow *flow = &accumulator->flow;
    if (accumulator->inputs++ == 0) {
        *flow = input;
    } else if (accumulator->op == EBB_OR) {
        *flow = (struct ebb_event_flow){flow->latency + input.latency,
                                        flow->frequency + input.frequency,
                                        EBB_MAX(flow->delivered, input.delivered)};
    } else {
        *flow = (struct ebb_event_flow){
            input.latency + (accumulator->op == EBB_AND ? flow->latency : 0),
            EBB_MIN(flow->frequency, input.frequency), EBB_MIN(flow->delivered, input.delivered)};
    }
}

static inline struct ebb_event_flow
ebb_flow_get_output(const struct ebb_flow_accumulator *accumulator, uint32_t count) {
    const double averaged =
        accumulator->op == EBB_AND || accumulator->op == EBB_OR ? accumulator->inputs : 1;
    return (struct ebb_event_flow){accumulator->flow.latency / averaged,
                                   accumulator->flow.frequency / count,
                                   accumulator->flow.delivered / count};
}

static inline double ebb_get_service_bandwidth(const struct ebb_quality *service) {
    const double stated = service->value[EBB_Q_BANDWIDTH];
    return stated > 0 ? stated : ebb_get_event_flow(service).delivered;
}

/* Aggregates the operator-independent dimensions. Initialize `total` to the overhead, and add each
 * distinct service once. */
static inline void ebb_quality_add_service(struct ebb_quality *total,
                                           const struct ebb_quality *service) {
    double *value = total->value;
    value[EBB_Q_PRICE] += service->value[EBB_Q_PRICE];
    value[EBB_Q_ENERGY] += service->value[EBB_Q_ENERGY];
    value[EBB_Q_BANDWIDTH] += ebb_get_service_bandwidth(service);
    value[EBB_Q_AVAILABILITY] *= service->value[EBB_Q_AVAILABILITY];
    value[EBB_Q_ACCURACY] *= service->value[EBB_Q_ACCURACY];
    value[EBB_Q_SECURITY] = EBB_MIN(value[EBB_Q_SECURITY], service->value[EBB_Q_SECURITY]);
}

static inline void ebb_quality_apply_flow(struct ebb_quality *total, struct ebb_event_flow root) {
    total->value[EBB_Q_LATENCY] += root.latency;
    total->value[EBB_Q_COMPLETENESS] *= root.frequency > 0 ? root.delivered / root.frequency : 0;
    total->frequency = root.frequency;
}

static inline bool ebb_is_maximized(enum ebb_dimension dimension) {
    return dimension >= EBB_Q_AVAILABILITY;
}

/* Returns the values that a file may state for a dimension or, with EBB_DIMENSIONS, a frequency. */
struct ebb_interval ebb_get_quality_range(size_t dimension);

/* Returns the excess of `value` over its constraint, divided by their sum; 0 if it is satisfied. */
double ebb_compute_violation(const struct ebb_event_request *request, enum ebb_dimension dimension,
                             double value);

/* The change in utility for each unit of the dimension. */
double ebb_get_utility_slope(const struct ebb_event_request *request, enum ebb_dimension dimension);

/* Returns `stated`, with each NAN replaced by the value in `defaults`. */
struct ebb_quality ebb_quality_merge(const struct ebb_quality *stated, struct ebb_quality defaults);

/* Returns a quality whose values are all NAN. */
struct ebb_quality ebb_make_unset_quality(void);

/* Sets `request->weights` to the normalized `weights`, and `request->worst` from the constraints
 * and the plan space. */
void ebb_request_normalize(struct ebb_event_request *request,
                           const struct ebb_repository *repository,
                           const struct ebb_quality *weights, struct ebb_arena *scratch);

/* Sorts `items` and removes duplicates. Returns the new count. */
size_t ebb_sort_unique_indices(uint32_t *items, size_t count);

/* Returns the distinct services at the leaves, in ascending order. */
struct ebb_indices ebb_list_pattern_services(const struct ebb_pattern *pattern,
                                             struct ebb_arena *arena);

#endif
