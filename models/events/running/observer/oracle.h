/* The lossless observer of one request. It matches the request's pattern, not its plan, against the
 * true occurrences, without loss, error, delay or handover gaps. */
#ifndef EBB_EVENTS_RUNNING_OBSERVER_ORACLE_H
#define EBB_EVENTS_RUNNING_OBSERVER_ORACLE_H

#include "running/matching/matcher.h"
#include "running/plans/monitor.h"
#include "running/workload/workload.h"

struct ebb_event_oracle;

/* The true notifications of recent occurrences, which the oracles of all requests share. */
struct ebb_occurrence_cache {
    const struct ebb_event_workload *workload;
    struct ebb_cached_occurrence *entries; /* direct-mapped by stream and index */
};

struct ebb_occurrence_cache ebb_occurrence_cache_create(const struct ebb_event_workload *workload);
void ebb_occurrence_cache_destroy(struct ebb_occurrence_cache *cache);

/* The oracle finds the matches that start at or after `since`. */
struct ebb_event_oracle *ebb_event_oracle_create(const struct ebb_occurrence_cache *occurrences,
                                                 const struct ebb_event_request *request,
                                                 double since);
void ebb_event_oracle_destroy(struct ebb_event_oracle *oracle);

/* Sets each stream's sample fraction to the maximum among `sensors`. */
void ebb_event_oracle_set_sampling(struct ebb_event_oracle *oracle, const ebb_index_list *sensors);

/* Both must be oracles of the same request. */
bool ebb_event_oracle_has_same_sampling(const struct ebb_event_oracle *a,
                                        const struct ebb_event_oracle *b);

double ebb_event_oracle_get_start(const struct ebb_event_oracle *oracle);

/* See ebb_matcher_get_warm_time. */
double ebb_event_oracle_get_warm_time(const struct ebb_event_oracle *oracle);

/* Processes the occurrences with time <= `until`. Returns false if a match limit is exceeded. */
[[nodiscard]] bool ebb_event_oracle_advance(struct ebb_event_oracle *oracle, double until,
                                            struct ebb_match_scratch *scratch,
                                            ebb_match_handler *handler, void *context);

/* Cache hints for ebb_event_oracle_advance. Stage 0 is the oracle itself, and each later one reads
 * the memory that the one before requests. */
constexpr unsigned EBB_ORACLE_PREFETCH_STAGES = 4;
void ebb_event_oracle_prefetch(const struct ebb_event_oracle *oracle, unsigned stage);

#endif
