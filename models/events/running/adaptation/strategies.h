/* The built-in adaptation strategies. */
#ifndef EBB_EVENTS_RUNNING_ADAPTATION_STRATEGIES_H
#define EBB_EVENTS_RUNNING_ADAPTATION_STRATEGIES_H

#include <ebbsim/adaptation.h>
#include <ebbsim/model.h>

extern const struct ebb_strategy ebb_adaptation_none;
extern const struct ebb_strategy ebb_adaptation_local;
extern const struct ebb_strategy ebb_adaptation_global;
extern const struct ebb_strategy ebb_adaptation_incremental;
#endif
