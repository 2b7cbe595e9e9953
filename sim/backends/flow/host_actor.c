#include "backends/flow/host_actor.h"

#include "backends/flow/transfer.h"
#include "kernel/dispatch.h"

/* Only the pages that a callback touches are committed. */
constexpr size_t STACK_BYTES = 8 << 20;
/* The coordinator reports progress and checks the backlog after this many events. */
constexpr uint64_t COORDINATOR_PERIOD = 256;

bool ebb_needs_coordinator(const struct ebb_flow_state *flow) {
    return flow->worker.records.count > 0 || flow->worker.power_changes.count > 0 ||
           (flow->congested_link != EBB_NO_LINK && !flow->has_warned) ||
           flow->event_count + flow->unstarted_transfers.count + flow->active_transfers.count == 0;
}

/* Returns whether the coordinator is due for its periodic check. */
static bool dispatch_due_events(struct ebb_host_actor *actor) {
    struct ebb_flow_state *flow = actor->flow;
    struct ebb_kernel *kernel = flow->worker.kernel;
    while (ebb_peek_event_time(&actor->events) <= EBB_MIN(flow->now, flow->barrier - 1)) {
        struct ebb_event *event = ebb_pop_event(&actor->events);
        flow->event_count--;
        flow->pending_bytes -= ebb_get_event_size(event);
        /* SimGrid may wake actors whose deadlines differ by a tick in either order. */
        kernel->committed_time = EBB_MAX(kernel->committed_time, event->time);
        ebb_dispatch_event(&flow->worker, event, kernel->committed_time);
        ebb_release_event(event);
        if (++flow->dispatched_count % COORDINATOR_PERIOD == 0) {
            return true;
        }
    }
    return false;
}

static void start_transfers(void *flow) {
    ebb_start_transfers(flow);
}

static void run_actor(void *context) {
    struct ebb_host_actor *actor = context;
    struct ebb_flow_state *flow = actor->flow;
    while (!flow->is_stopping) {
        const bool is_period_over = dispatch_due_events(actor);
        if (flow->unstarted_transfers.count > 0) {
            ebb_simgrid_call_in_maestro(start_transfers, flow);
        }
        if (is_period_over || ebb_needs_coordinator(flow)) {
            ebb_wake_sleeper(&flow->coordinator);
        }
        const int64_t next_time = ebb_peek_event_time(&actor->events);
        if (flow->is_stopping || next_time <= EBB_MIN(flow->now, flow->barrier - 1)) {
            continue;
        }
        if (next_time <= flow->now) { /* it is due, but after the barrier */
            ebb_list_runnable_host(actor);
        }
        ebb_sleep_until(flow, &actor->sleeper, next_time > flow->now ? next_time : EBB_NEVER);
    }
    flow->actor_count--;
    ebb_wake_sleeper(&flow->coordinator);
}

/* SimGrid kills the actors of a host that a profile turns off, and cannot sleep on one of speed 0.
 */
static struct ebb_simgrid_host *choose_location(const struct ebb_platform *platform, size_t host) {
    return platform->has_host_profiles || platform->hosts[host].speed <= 0
               ? platform->coordinator_host
               : platform->hosts[host].simgrid;
}

static void wake_hosts_in_maestro(void *context) {
    struct ebb_flow_state *flow = context;
    for (size_t i = 0; i < flow->runnable_hosts.count; i++) {
        struct ebb_host_actor *actor = flow->runnable_hosts.items[i];
        actor->is_listed = false;
        if (actor->sleeper.semaphore == NULL) {
            actor->sleeper.semaphore = ebb_simgrid_create_semaphore();
            flow->actor_count++;
            ebb_simgrid_start_actor(
                choose_location(flow->worker.kernel->platform, (size_t)(actor - flow->hosts)),
                STACK_BYTES, run_actor, actor);
        }
        ebb_wake_sleeper(&actor->sleeper);
    }
    flow->runnable_hosts.count = 0;
}

void ebb_wake_runnable_hosts(struct ebb_flow_state *flow) {
    if (flow->runnable_hosts.count > 0) {
        ebb_simgrid_call_in_maestro(wake_hosts_in_maestro, flow);
    }
}

void ebb_stop_host_actors(struct ebb_flow_state *flow) {
    flow->is_stopping = true;
    for (uint32_t host = 0; host < flow->worker.kernel->platform->host_count; host++) {
        if (flow->hosts[host].sleeper.semaphore != NULL) {
            ebb_list_runnable_host(&flow->hosts[host]);
        }
    }
    ebb_wake_runnable_hosts(flow);
    while (flow->actor_count > 0) {
        ebb_sleep_until(flow, &flow->coordinator, EBB_NEVER);
    }
}
