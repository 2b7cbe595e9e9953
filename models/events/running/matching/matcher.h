/* The incremental matcher. It stores only the events in its window. Each event is processed as a
 * terminator: a backward search finds the matches that end with it. Inserting a late event causes
 * all later terminators to be processed again; no result is reported twice. */
#ifndef EBB_EVENTS_RUNNING_MATCHING_MATCHER_H
#define EBB_EVENTS_RUNNING_MATCHING_MATCHER_H

#include "running/matching/notification.h"
#include "running/matching/scratch.h"

struct ebb_matcher;

/* `query` must outlive the matcher. Events up to `allowed_lateness` seconds out of order are
 * accepted. */
struct ebb_matcher *ebb_matcher_create(const struct ebb_event_query *query,
                                       double allowed_lateness);
void ebb_matcher_destroy(struct ebb_matcher *matcher);

/* Leaves with the same service, or with none and the same type, share an input. */
uint32_t ebb_matcher_count_inputs(const struct ebb_matcher *matcher);
const struct ebb_pattern *ebb_matcher_get_input(const struct ebb_matcher *matcher, uint32_t input);

/* Restricts later results to matches that start at or after `since`. The default is -INFINITY.
 * The steps of a query start with this call. */
void ebb_matcher_set_start(struct ebb_matcher *matcher, double since);

/* Returns the time after which no match is missed because of `since`. For a count window, that is
 * INFINITY until every input has filled the window. */
double ebb_matcher_get_warm_time(const struct ebb_matcher *matcher);

/* Returns the period of the query's `sampling` at `time`; 0 if it needs every event. */
double ebb_matcher_get_period(const struct ebb_matcher *matcher, double time);

/* Takes a reference to `event` if it is buffered. Returns whether it was queued as a terminator. */
bool ebb_matcher_insert(struct ebb_matcher *matcher, uint32_t input,
                        struct ebb_event_notification *event);

/* Returns the time of the first unprocessed terminator, or INFINITY. */
double ebb_matcher_get_next_time(const struct ebb_matcher *matcher);

/* Processes the terminators with time <= `until`. Returns false if a match limit is exceeded. */
[[nodiscard]] bool ebb_matcher_advance(struct ebb_matcher *matcher, double until,
                                       struct ebb_match_scratch *scratch,
                                       ebb_match_handler *handler, void *context);

/* Cache hints, in three stages. Each reads the memory that the one before requests, so call it some
 * time later. `size` is from ebb_matcher_get_prefetch_size, and the caller keeps it beside its
 * pointer to the matcher. */
uint32_t ebb_matcher_get_prefetch_size(const struct ebb_matcher *matcher);
void ebb_matcher_prefetch(const struct ebb_matcher *matcher, uint32_t size);
/* The second stage, for ebb_matcher_insert or for ebb_matcher_advance. */
void ebb_matcher_prefetch_input(const struct ebb_matcher *matcher, uint32_t input);
void ebb_matcher_prefetch_buffers(const struct ebb_matcher *matcher, bool will_insert);
/* The third stage, for ebb_matcher_advance. */
void ebb_matcher_prefetch_events(const struct ebb_matcher *matcher);

/* Returns the number of stored events, terminators and reported results. */
size_t ebb_matcher_count_entries(const struct ebb_matcher *matcher);

#endif
