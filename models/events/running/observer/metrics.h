/* Updates the observer's gauges, and records its metrics. */
#ifndef EBB_EVENTS_RUNNING_OBSERVER_METRICS_H
#define EBB_EVENTS_RUNNING_OBSERVER_METRICS_H

#include "running/observer/state.h"

void ebb_gauges_advance(struct ebb_event_gauges *gauges, double time);
void ebb_count_latency(struct ebb_event_observer *observer, double latency);
void ebb_record_event_series(struct ebb_run *run, struct ebb_event_observer *observer);
void ebb_record_event_totals(struct ebb_run *run, struct ebb_event_observer *observer);

#endif
