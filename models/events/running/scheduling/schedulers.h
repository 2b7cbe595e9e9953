/* The built-in schedulers. */
#ifndef EBB_EVENTS_RUNNING_SCHEDULING_SCHEDULERS_H
#define EBB_EVENTS_RUNNING_SCHEDULING_SCHEDULERS_H

#include <ebbsim/adaptation.h>
#include <ebbsim/model.h>

extern const struct ebb_strategy ebb_scheduler_equal;
extern const struct ebb_strategy ebb_scheduler_latency;
extern const struct ebb_strategy ebb_scheduler_elastic;
extern const struct ebb_strategy ebb_scheduler_elastic_latency;

/* The `choose` methods of `equal` and `latency`, which the elastic schedulers use as fallbacks. */
uint32_t ebb_choose_min_queries(const struct ebb_scheduling *scheduling, const void *settings);
uint32_t ebb_choose_min_latency(const struct ebb_scheduling *scheduling, const void *settings);

#endif
