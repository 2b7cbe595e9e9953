/* The observer of running plans. */
#ifndef EBB_EVENTS_RUNNING_OBSERVER_OBSERVER_H
#define EBB_EVENTS_RUNNING_OBSERVER_OBSERVER_H

#include "running/observer/state.h"

void ebb_event_observer_start(struct ebb_run *run, struct ebb_event_observer *observer,
                              const struct ebb_event_deployment *deployment);
void ebb_event_observer_handle_note(struct ebb_run *run, struct ebb_event_observer *observer,
                                    const struct ebb_note *note);
[[nodiscard]] bool ebb_event_observer_handle_timer(struct ebb_run *run,
                                                   struct ebb_event_observer *observer,
                                                   uint64_t tag, struct ebb_error *error);
[[nodiscard]] bool ebb_event_observer_finish(struct ebb_run *run,
                                             struct ebb_event_observer *observer,
                                             struct ebb_error *error);
void ebb_event_observer_free(struct ebb_event_observer *observer);

#endif
