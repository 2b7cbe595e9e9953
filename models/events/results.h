/* Output of the plans made at the advertised qualities. */
#ifndef EBB_EVENTS_RESULTS_H
#define EBB_EVENTS_RESULTS_H

#include "repository/catalog.h"
#include "settings.h"

void ebb_record_plan_metrics(struct ebb_run *run, const struct ebb_events *events);

/* Logs warnings, and writes plans.csv, trees.csv and, if enabled, forest.csv, CESO and BEMN+. */
[[nodiscard]] bool ebb_record_plans(struct ebb_run *run, const struct ebb_events *events,
                                    struct ebb_error *error);

void ebb_explain_plans(const struct ebb_repository *repository, const struct ebb_event_plan *plans,
                       FILE *out);

#endif
