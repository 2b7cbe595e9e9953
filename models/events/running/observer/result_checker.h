/* Compares one request's delivered results with the oracle's. The oracle advances only to the
 * latest delivery, so memory use does not depend on delivery latency. */
#ifndef EBB_EVENTS_RUNNING_OBSERVER_RESULT_CHECKER_H
#define EBB_EVENTS_RUNNING_OBSERVER_RESULT_CHECKER_H

#include "running/matching/result_set.h"
#include "running/observer/oracle.h"

struct ebb_result_counts {
    uint64_t expected;         /* true results */
    uint64_t found;            /* of those, delivered */
    uint64_t delivered;        /* all deliveries */
    uint64_t correct;          /* delivered with the true events and values */
    uint64_t with_true_values; /* delivered with no wrong value */
    uint64_t duplicates;       /* delivered again */
    int64_t lost;              /* in a handover */
};

/* The interval during which a plan is active. */
struct ebb_plan_interval {
    double unmatched_from; /* the handover may affect results that end at or after this time */
    double ready;          /* and start before this time */
    /* The handover overlaps on a faulty network, so a missing result is attributed to a fault. */
    bool is_excluded;
    ebb_index_list sensors; /* and the complex services between them and the plan */
};

struct ebb_delivered_result {
    uint64_t identity;
    uint64_t digest;
    double end;
};

/* A checker is closed if all members except `occurrences`, `request` and `scratch` are zero. */
struct ebb_result_checker {
    const struct ebb_occurrence_cache *occurrences;
    const struct ebb_event_request *request;
    struct ebb_match_scratch *scratch;
    /* Oldest first, and empty unless it is open. A plan that samples at other rates adds an oracle,
     * which replaces the older ones once it is warm. Until then, every oracle's results are
     * correct, and each is expected of the newest oracle that was running when it started. */
    EBB_VECTOR(struct ebb_event_oracle *) oracles;
    enum ebb_policy selection;
    bool is_over_limit;
    double since;
    double horizon;
    /* Deliveries are checked in batches, which keeps the oracle in the cache. */
    EBB_VECTOR(struct ebb_delivered_result) unchecked;
    struct ebb_match_result_set results;
    struct ebb_result_counts counts;
    EBB_VECTOR(struct ebb_plan_interval) intervals;
};

/* Opens the checker for results that start at or after `since`. */
void ebb_result_checker_open(struct ebb_result_checker *checker, double since);

/* Records a new active plan in an open checker. `interval.sensors` must be empty. */
void ebb_result_checker_add_plan(struct ebb_result_checker *checker,
                                 const struct ebb_quality_monitor *monitor,
                                 const struct ebb_event_query *plan, double since,
                                 struct ebb_plan_interval interval);

/* Whether the latest plan depends on `service`, directly or through complex services. */
bool ebb_result_checker_uses_service(const struct ebb_result_checker *checker, uint32_t service);

/* What the checker needs of a delivered result. */
struct ebb_result_summary {
    struct ebb_delivered_result delivery;
    double start;
    bool has_true_values;
};

struct ebb_result_summary ebb_summarize_result(const struct ebb_event_workload *workload,
                                               const struct ebb_event_notification *result,
                                               enum ebb_policy selection);

/* Returns false and counts nothing if the checker is closed or `result` starts before `since`. */
bool ebb_result_checker_add_delivery(struct ebb_result_checker *checker,
                                     const struct ebb_result_summary *result);

/* Cache hints for ebb_result_checker_flush. Stage 0 is the checker itself, and each later one reads
 * the memory that the one before requests. */
constexpr unsigned EBB_CHECKER_PREFETCH_STAGES = 2 + EBB_ORACLE_PREFETCH_STAGES;
void ebb_result_checker_prefetch(const struct ebb_result_checker *checker, unsigned stage);

/* Checks the pending deliveries and updates `counts`. */
void ebb_result_checker_flush(struct ebb_result_checker *checker);

/* Flushes for the last time. Undelivered true results count as missing if they end by `until`. */
void ebb_result_checker_finalize(struct ebb_result_checker *checker, double until);

/* Frees the checker's memory. `counts` remains valid. */
void ebb_result_checker_close(struct ebb_result_checker *checker);

#endif
