/* Plans as queries for RDF stream engines (section 8.1). */
#ifndef EBB_EVENTS_EXPORT_H
#define EBB_EVENTS_EXPORT_H

#include <ebbsim/composition.h>
#include <ebbsim/run.h>

/* Writes plans.csparql and plans.cqels. `plans` is indexed by request. */
void ebb_export_plans(struct ebb_run *run, const struct ebb_repository *repository,
                      const struct ebb_event_plan *plans);

#endif
