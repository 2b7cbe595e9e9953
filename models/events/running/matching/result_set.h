/* A hash set of recent results. Expired entries are evicted on each rehash. */
#ifndef EBB_EVENTS_RUNNING_MATCHING_RESULT_SET_H
#define EBB_EVENTS_RUNNING_MATCHING_RESULT_SET_H

#include "running/matching/notification.h"

struct ebb_match_result_entry {
    uint64_t identity;
    double end;
    uint64_t digest; /* set by the caller, like the next four flags; initially zero */
    bool seen;
    bool expected;
    bool is_accepted;
    bool spans_handover;
    bool used;
};

/* A zero-initialized set is empty. */
struct ebb_match_result_set {
    struct ebb_match_result_entry *slots;
    uint32_t count;
    uint32_t capacity;
};

/* The returned pointer is valid until the next call. Entries with `end` < `horizon` may be
 * evicted. */
struct ebb_match_result_entry *ebb_match_results_find_or_add(struct ebb_match_result_set *set,
                                                             uint64_t identity, double end,
                                                             double horizon);

/* Marks a result as seen. Returns whether it was not seen before. */
bool ebb_match_results_add(struct ebb_match_result_set *set, uint64_t identity, double end,
                           double horizon);

/* Prefetches what looking up `identity` accesses. */
void ebb_match_results_prefetch(const struct ebb_match_result_set *set, uint64_t identity);

/* Prefetches a set of the minimum capacity, or as much of a larger one. */
void ebb_match_results_prefetch_all(const struct ebb_match_result_set *set);

void ebb_match_results_clear(struct ebb_match_result_set *set);

/* Discards the results that overlapping plans deliver twice. Zero-initialized, it is empty. */
struct ebb_result_filter {
    struct ebb_match_result_set results;
    double horizon; /* older results cannot be deduplicated and are dropped */
};

bool ebb_result_filter_accept(struct ebb_result_filter *filter,
                              const struct ebb_event_notification *result,
                              enum ebb_policy selection, double allowed_lateness);

#endif
