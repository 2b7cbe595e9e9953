/* The selection policy `cumulative`. */
#ifndef EBB_EVENTS_RUNNING_MATCHING_CUMULATIVE_H
#define EBB_EVENTS_RUNNING_MATCHING_CUMULATIVE_H

#include "running/matching/search.h"

/* Returns every distinct match. The caller frees the list's `items`. */
ebb_match_ranges ebb_search_all(struct ebb_match_scratch *scratch,
                                const struct ebb_match_node *node,
                                struct ebb_match_end_limit limit);

#endif
