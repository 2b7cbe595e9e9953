/* Functions shared by algorithms 3 and 5. Both find services by comparing patterns, and then select
 * among the offers, which excludes services that are down or whose window or policy differs. */
#ifndef EBB_EVENTS_TRAFFIC_H
#define EBB_EVENTS_TRAFFIC_H

#include <ebbsim/composition.h>

/* Returns the traffic of `offer`, or INFINITY if it is NULL. */
double ebb_get_offer_traffic(const struct ebb_offer *offer);

/* Returns the offer with less traffic, or `first` in a tie. Either may be NULL. */
const struct ebb_offer *ebb_select_less_traffic(const struct ebb_offer *first,
                                                const struct ebb_offer *second);

/* Returns the offer of minimum traffic among the services that the leaf's type or name denotes, or
 * NULL. */
const struct ebb_offer *ebb_find_leaf_provider(struct ebb_plan_search *search, uint32_t leaf);

/* Considers `choice`. It can have open leaves only if services are excluded or bindings are kept;
 * those leaves get random offers. */
void ebb_consider_partial_choice(struct ebb_plan_search *search, const struct ebb_offer **choice);

#endif
