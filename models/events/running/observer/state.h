/* The observer's counters and gauges. */
#ifndef EBB_EVENTS_RUNNING_OBSERVER_STATE_H
#define EBB_EVENTS_RUNNING_OBSERVER_STATE_H

#include "running/nodes/protocol.h"
#include "running/observer/result_checker.h"
#include "running/observer/result_tables.h"

#include <ebbsim/model.h>

/* Piecewise constant quantities, summed over requests and integrated over time. */
enum ebb_event_gauge {
    EBB_GAUGE_ACTIVE,
    EBB_GAUGE_SATISFIED,
    EBB_GAUGE_PLANNED,
    EBB_GAUGE_LATENCY, /* this and the next three: estimates for the active plan */
    EBB_GAUGE_ACCURACY,
    EBB_GAUGE_COMPLETENESS,
    EBB_GAUGE_BANDWIDTH,
    EBB_GAUGE_ENGINES, /* this and the next: of the run as a whole only */
    EBB_GAUGE_QUERIES,
    EBB_GAUGE_COUNT,
};

struct ebb_event_gauges {
    double time;
    double levels[EBB_GAUGE_COUNT];
    double integrals[EBB_GAUGE_COUNT];
    double row_integrals[EBB_GAUGE_COUNT]; /* since the last row of the series */
};

/* Accumulators for a request, a run, or a row of the time series. */
struct ebb_event_counters {
    struct ebb_result_counts counts;
    double latency;
    double activations;
    double deployments; /* activations that got a running plan */
    double deployment_seconds;
    double critical_updates;
    double adaptations;
    double repairs[EBB_REPAIR_STAGE_COUNT];
    double failure_notifications;
    double adaptation_seconds;
    double adaptation_work;
    struct ebb_event_gauges gauges;
};

struct ebb_observed_request {
    struct ebb_result_checker checker;
    struct ebb_event_counters counters; /* except `counts`, which are in `checker` */
    uint32_t transition;
    uint32_t engine; /* of the latest plan; EBB_NO_INDEX if there was none */
    double version;
    double activation_time;
};

/* A result that a client has received, and that its checker has not yet seen. */
struct ebb_queued_result {
    struct ebb_result_summary summary;
    struct ebb_event_stamp end;
    double delivery_time;
    uint32_t request;
};

constexpr size_t EBB_MAX_QUEUED_RESULTS = 128;

/* The latency histogram has logarithmic bins of 1%, starting at one microsecond. */
constexpr int EBB_LATENCY_BINS = 3000;

struct ebb_event_observer {
    const struct ebb_event_deployment *deployment;
    struct ebb_quality_monitor monitor;
    struct ebb_match_scratch *scratch;
    struct ebb_occurrence_cache occurrences;
    struct ebb_observed_request *requests;
    uint8_t *selections; /* by request: its enum ebb_policy */
    /* Results wait here, so that their requests can be prefetched, until any other note or timer.
     */
    struct ebb_queued_result queued_results[EBB_MAX_QUEUED_RESULTS];
    size_t queued_count;
    uint32_t *engine_queries;
    bool *engine_down;
    bool skewed;                    /* some host's clock differs from true time */
    struct ebb_event_gauges gauges; /* only EBB_GAUGE_ENGINES and EBB_GAUGE_QUERIES */
    uint64_t sampled_bytes;
    struct ebb_event_counters sampled; /* the totals at the last row of the series */
    uint64_t consumed;
    uint64_t latency_bins[EBB_LATENCY_BINS];
    struct ebb_result_tables results;
    struct ebb_table *notifications; /* NULL before the first */
};

#endif
