/* Brute-force reference matcher. It defines the semantics against which canonical forms, plans and
 * deployed plans are tested.
 *
 * Events are instants in one total order: by time, then by position in the stream. A match is a
 * multiset of primitive events, so one event may be in it twice. Its start and end are the times of
 * its first and last events, and the last is its terminator. Results are sets: equal matches count
 * once. Events are never consumed.
 *
 *   leaf         One event of the leaf's type, or a result of the complex service that it names.
 *                Every event in it must pass every filter; a missing payload passes none.
 *   or           A match of any child.
 *   and          The union of one match of each child, in any order. As in a SPARQL join, one event
 *                may serve several children.
 *   seq          The same, where each child's match ends strictly before the next one's starts.
 *   rep          The seq of its children, `count` times over.
 *   rep_overlap  The union of `count` matches of the seq of its children with increasing end times.
 *                They may interleave and share events.
 *
 * Then, for the whole pattern and in this order:
 *
 *   window       A time: end - start <= seconds. A number: each event is among the last `events`
 *                of its own stream (before filters), counted up to the terminator. A pattern with
 *                such a window has a complex service only as its sole leaf, whose results all pass.
 *   selection    `cumulative` keeps all. `last` keeps one match for each terminator: at the oldest
 *                event of which two matches have different numbers, the one with fewer wins.
 *   aggregates   Over the events of the match that have the payload, as often as they are in it.
 * With none, the count is 0 and the other functions pass nothing.
 *
 * So `last` may be applied at every operator, and a time window too, with the same results: the
 * winner never starts earlier than a loser, and adding the same events to both keeps the order.
 * With a count window, that holds among the events in the window at the terminator. */
#ifndef EBB_TESTS_EVENTS_NAIVE_H
#define EBB_TESTS_EVENTS_NAIVE_H

#include <ebbsim/events.h>

constexpr int NAIVE_PAYLOADS = 4;

struct naive_event {
    double time;
    uint32_t type;
    /* The publisher. Its events form one stream and match only the leaves that name it. With
     * EBB_NO_INDEX, every provider of the type reports the event, and the type is the stream. */
    uint32_t service;
    double payloads[NAIVE_PAYLOADS]; /* by the repository's index; NAN if missing */
};

struct naive_match {
    const uint32_t *events; /* indices into the stream, non-decreasing */
    size_t count;
};

struct naive_matches {
    struct naive_match *items; /* sorted, so that equal results are equal item by item */
    size_t count;
    size_t capacity;
};

/* `events` must be sorted by time. */
struct naive_matches naive_detect(const struct ebb_repository *repository,
                                  const struct ebb_event_query *query,
                                  const struct naive_event *events, size_t count,
                                  struct ebb_arena *arena);

bool naive_matches_are_equal(const struct naive_matches *a, const struct naive_matches *b);

#endif
