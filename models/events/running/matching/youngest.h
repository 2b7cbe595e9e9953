/* The selection policy `last`. */
#ifndef EBB_EVENTS_RUNNING_MATCHING_YOUNGEST_H
#define EBB_EVENTS_RUNNING_MATCHING_YOUNGEST_H

#include "running/matching/search.h"

/* Returns the match that `last` selects, or an empty range. */
struct ebb_match_range ebb_search_youngest(struct ebb_match_scratch *scratch,
                                           const struct ebb_match_node *node,
                                           const struct ebb_match_end_limit *limit);

/* Like ebb_search_youngest, for `length` consecutive children that end with `child`. In a
 * repetition, the last child precedes the first. */
struct ebb_match_range ebb_search_youngest_sequence(struct ebb_match_scratch *scratch,
                                                    const struct ebb_match_node *node,
                                                    const struct ebb_match_node *child,
                                                    uint64_t length,
                                                    const struct ebb_match_end_limit *limit);

#endif
