#include "backends/flow/state.h"

#include <math.h>

void ebb_list_runnable_host(struct ebb_host_actor *actor) {
    if (!actor->is_listed) {
        actor->is_listed = true;
        EBB_PUSH(NULL, actor->flow->runnable_hosts, actor);
    }
}

void ebb_queue_host_event(struct ebb_flow_state *flow, uint32_t host, struct ebb_event *event) {
    struct ebb_host_actor *actor = &flow->hosts[host];
    ebb_push_event(&actor->events, event);
    flow->event_count++;
    if (actor->sleeper.semaphore == NULL ||
        (actor->sleeper.is_asleep && event->time < actor->sleeper.deadline)) {
        ebb_list_runnable_host(actor);
    }
}

int64_t ebb_sync_clock(struct ebb_flow_state *flow) {
    const int64_t clock = ebb_to_ticks(ebb_simgrid_get_clock());
    flow->now = EBB_MAX(flow->now, clock);
    return flow->now;
}

/* Beyond about 1e7 s, SimGrid's clock cannot represent every tick, so a timeout sets `now` itself.
 */
void ebb_sleep_until(struct ebb_flow_state *flow, struct ebb_sleeper *sleeper, int64_t deadline) {
    sleeper->deadline = deadline;
    sleeper->is_asleep = true;
    const bool is_woken = ebb_simgrid_acquire(
        sleeper->semaphore, deadline < EBB_NEVER ? ebb_to_seconds(deadline) : INFINITY);
    sleeper->is_asleep = false;
    const int64_t time = is_woken ? ebb_to_ticks(ebb_simgrid_get_clock()) : deadline;
    flow->now = EBB_MAX(flow->now, EBB_MIN(time, deadline));
}

void ebb_wake_sleeper(struct ebb_sleeper *sleeper) {
    if (sleeper->is_asleep) {
        sleeper->is_asleep = false;
        ebb_simgrid_release(sleeper->semaphore);
    }
}
