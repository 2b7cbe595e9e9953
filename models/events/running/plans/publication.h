/* The advertised form of published requests and of complex services that adapt. */
#ifndef EBB_EVENTS_RUNNING_PLANS_PUBLICATION_H
#define EBB_EVENTS_RUNNING_PLANS_PUBLICATION_H

#include <ebbsim/composition.h>

/* Returns a shallow copy of `repository` whose `requests` end with its `service_requests`. */
struct ebb_repository *ebb_merge_service_requests(const struct ebb_repository *repository,
                                                  struct ebb_arena *arena);

/* Gives the service of each published request the members and the quality of the request's plan at
 * the advertised qualities, which is the plan in plans.csv. */
void ebb_bind_published_services(struct ebb_repository *repository, struct ebb_selection strategy,
                                 uint64_t seed, struct ebb_arena *arena);

#endif
