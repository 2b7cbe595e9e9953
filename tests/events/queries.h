/* Random queries and streams, for comparing running plans with the naive matcher. */
#ifndef EBB_TESTS_EVENTS_QUERIES_H
#define EBB_TESTS_EVENTS_QUERIES_H

#include "naive.h"

#include <ebbsim/random.h>

static constexpr int QUERY_TYPES = 3;

/* Returns a query over the types 0 to 2 and the payloads 0 and 1, drawn from all operators,
 * filters, aggregates, windows and policies. A match has at most `events` events. */
struct ebb_event_query draw_query(struct ebb_random *random, uint32_t events,
                                  struct ebb_arena *arena);

/* Returns the keys of `query` in YAML's flow style, without braces. The types are called a, b and
 * c, and the payloads x and y. */
const char *format_query(const struct ebb_event_query *query, struct ebb_arena *arena);

/* Times are `start` plus an integer, with ties; payloads are 0 to 9, or missing. Simultaneous
 * events are sorted by type. */
struct naive_event *draw_stream(struct ebb_random *random, size_t count, double start,
                                struct ebb_arena *arena);

#endif
