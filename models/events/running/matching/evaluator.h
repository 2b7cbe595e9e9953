/* Evaluates a query with clauses at a terminator or a step: it enumerates the matches in its
 * members' windows, and then joins, selects, groups and sorts them. The matcher decides when. */
#ifndef EBB_EVENTS_RUNNING_MATCHING_EVALUATOR_H
#define EBB_EVENTS_RUNNING_MATCHING_EVALUATOR_H

#include "clauses/clauses.h"
#include "running/matching/notification.h"
#include "running/matching/result_set.h"
#include "running/matching/scratch.h"
#include "running/matching/search.h"

struct ebb_evaluator_input {
    struct ebb_match_buffer buffer; /* unfiltered */
    double seconds;                 /* the longest time window of its members */
    uint32_t events;                /* the longest count window */
    uint32_t event_count;           /* since `since`, capped at `events` */
    double fill_time;               /* maximum end of those events */
    bool has_terminators;           /* some member is not negated */
};

struct ebb_evaluator {
    const struct ebb_query_clauses *clauses;
    /* The plan is one complex service with an identical query, whose results are forwarded. */
    bool is_relay;
    double since;
    double fill_time; /* when the count windows were full; INFINITY until then */
    uint32_t unfilled_count;
    uint32_t input_count;
    struct ebb_evaluator_input *inputs;
    uint32_t *member_inputs;
    EBB_VECTOR(double) alerts; /* ascending times of recent results, under `sampling` */
    struct ebb_match_result_set reported;
};

/* `inputs` has a leaf for each of the matcher's inputs. It is not kept. */
struct ebb_evaluator *ebb_evaluator_create(const struct ebb_query_clauses *clauses,
                                           const struct ebb_pattern *const *inputs,
                                           uint32_t input_count);
void ebb_evaluator_destroy(struct ebb_evaluator *evaluator);

/* Buffers `event` at the input `index`, and evicts those that no evaluation at or after `horizon`
 * needs. Returns whether it triggers an evaluation. */
bool ebb_evaluator_insert(struct ebb_evaluator *evaluator, uint32_t index,
                          struct ebb_event_notification *event, double horizon);

/* Returns the stamp of the first step that is due at or after `time`. Its time is INFINITY if there
 * is none. */
struct ebb_event_stamp ebb_evaluator_find_step(const struct ebb_evaluator *evaluator, double time);

/* Returns the minimum interval between events that applies at `time`. */
double ebb_evaluator_get_period(const struct ebb_evaluator *evaluator, double time);

struct ebb_evaluation {
    struct ebb_evaluator *evaluator;
    struct ebb_match_scratch *scratch;
    struct ebb_event_stamp stamp; /* of the terminator or the step */
    uint32_t value_count;
    double horizon;
    ebb_match_handler *handler;
    void *context;
};

/* Passes each result that was not yet reported to the handler. */
void ebb_evaluate(const struct ebb_evaluation *evaluation);

/* Stages of ebb_evaluate */

/* A match, whose events are a range of `scratch->bound_events`. */
struct ebb_bound_match {
    uint32_t first;
    uint32_t count;
    double start; /* INFINITY and -INFINITY if `count` is 0 */
    double end;
    bool has_terminator;
    /* Hashes. Selection keeps one match per `partition`, and `where` cannot distinguish matches
     * with the same `tested`. */
    uint64_t partition;
    uint64_t tested;
};

typedef EBB_VECTOR(struct ebb_bound_match) ebb_bound_matches;

/* Returns the matches that selection may keep, sorted by `partition` and then by preference. The
 * caller frees `items`. */
ebb_bound_matches ebb_enumerate_matches(const struct ebb_evaluation *evaluation);

/* Orders events by stamp, then by member. */
int ebb_compare_bound_events(const void *left, const void *right);

/* Negative if the policy `last` prefers `a`. */
int ebb_compare_joined_rows(const struct ebb_joined_row *a, const struct ebb_joined_row *b);

/* Joins, selects, groups and sorts `matches`, and calls ebb_report_result for each result. */
void ebb_derive_results(const struct ebb_evaluation *evaluation, const ebb_bound_matches *matches);
void ebb_report_result(const struct ebb_evaluation *evaluation,
                       const struct ebb_event_notification *result);

#endif
