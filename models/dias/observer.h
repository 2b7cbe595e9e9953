/* Measures the aggregators and records the metrics. */
#ifndef EBB_DIAS_OBSERVER_H
#define EBB_DIAS_OBSERVER_H

#include "context.h"

struct observer;

struct observer *ebb_dias_create_observer(struct ebb_run *run, const struct dias_context *context);

/* Records the series row of `epoch`, which has just ended, and schedules the next observation. */
void ebb_dias_observe(struct ebb_run *run, struct observer *observer, int64_t epoch);

/* Adds the session counters of a node that is about to lose its state. */
void ebb_dias_add_stopped_outcomes(struct observer *observer, const uint64_t *outcomes);
void ebb_dias_summarise(struct ebb_run *run, struct observer *observer);

/* Fails if an online aggregator counts a supplier twice. */
[[nodiscard]] bool ebb_dias_check_holdings(const struct ebb_run *run,
                                           const struct observer *observer,
                                           struct ebb_error *error);

#endif
