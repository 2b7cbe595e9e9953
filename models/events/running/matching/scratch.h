/* Scratch memory and limits of the search for matches. */
#ifndef EBB_EVENTS_RUNNING_MATCHING_SCRATCH_H
#define EBB_EVENTS_RUNNING_MATCHING_SCRATCH_H

#include <stdint.h>

/* Limits per terminator: the number of matches, including partial ones, and of search steps. */
constexpr int EBB_MAX_MATCHES = 10000;
constexpr int EBB_MAX_MATCH_STEPS = 20000000;

/* Format of the error for exceeding a limit. Arguments: the query's name and the two limits. */
#define EBB_MATCH_LIMIT_MESSAGE                                                                    \
    "query '%s' exceeds the match limit: one event terminates more than %d matches or takes "      \
    "more than %d search steps; shorten the window, add filters, or use `selection: last`"

/* Scratch memory for any number of matchers on one thread. */
struct ebb_match_scratch;

struct ebb_match_scratch *ebb_match_scratch_create(void);
void ebb_match_scratch_destroy(struct ebb_match_scratch *scratch);

/* Returns the number of search steps since the previous call, and resets the counter. */
uint64_t ebb_match_scratch_reset_steps(struct ebb_match_scratch *scratch);

#endif
