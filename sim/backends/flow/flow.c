#include "backends/flow/flow.h"

#include "backends/flow/host_actor.h"
#include "backends/flow/transfer.h"
#include "platform/profiles.h"

#include <stdlib.h>

static struct ebb_flow_state *get_flow(const struct ebb_kernel *kernel) {
    return kernel->backend_state;
}

static void handle_transfer_end(void *transfer, bool has_succeeded) {
    struct ebb_flow_state *flow = ebb_finish_transfer(transfer, has_succeeded);
    ebb_wake_runnable_hosts(flow);
    if (ebb_needs_coordinator(flow)) {
        ebb_wake_sleeper(&flow->coordinator);
    }
}

static void handle_profile_change(void *context) {
    struct ebb_flow_state *flow = context;
    const int64_t now = ebb_to_ticks(ebb_simgrid_get_clock());
    flow->barrier = EBB_MIN(flow->barrier, now);
    ebb_wake_sleeper(&flow->coordinator);
}

static void create_backend(struct ebb_kernel *kernel, unsigned) {
    const struct ebb_platform *platform = kernel->platform;
    struct ebb_flow_state *flow = EBB_NEW(kernel->arena, struct ebb_flow_state, 1);
    kernel->backend_state = flow;
    flow->hosts = EBB_NEW(kernel->arena, struct ebb_host_actor, platform->host_count);
    for (uint32_t host = 0; host < platform->host_count; host++) {
        flow->hosts[host].flow = flow;
    }
    flow->coordinator.semaphore = ebb_simgrid_create_semaphore();
    flow->links = EBB_NEW(kernel->arena, struct ebb_link_statistics, platform->link_count);
    flow->link_transfer_counts = EBB_NEW(kernel->arena, uint32_t, platform->link_count);
    flow->congested_link = EBB_NO_LINK;
    ebb_register_worker(kernel, &flow->worker);
    ebb_simgrid_handle_transfers(handle_transfer_end);
    ebb_set_profile_callback(platform, handle_profile_change, flow);
}

static bool has_pending_events(const struct ebb_kernel *kernel) {
    const struct ebb_flow_state *flow = get_flow(kernel);
    return flow->event_count + flow->unstarted_transfers.count + flow->active_transfers.count > 0;
}

static void warn_of_congestion(struct ebb_kernel *kernel) {
    struct ebb_flow_state *flow = get_flow(kernel);
    if (flow->congested_link != EBB_NO_LINK && !flow->has_warned) {
        flow->has_warned = true;
        kernel->warn(kernel,
                     ebb_format(kernel->arena,
                                "100 or more messages share the link %s, and flow's running time "
                                "grows with the square of their number; network.model: express "
                                "does not slow down",
                                ebb_get_link_names(kernel->platform, flow->congested_link).link));
    }
}

static bool has_work_for_coordinator(const struct ebb_kernel *kernel) {
    return get_flow(kernel)->worker.records.count > 0 ||
           get_flow(kernel)->worker.power_changes.count > 0 ||
           kernel->platform->profile_changes.count > 0;
}

static bool run_until(struct ebb_kernel *kernel, int64_t limit) {
    struct ebb_flow_state *flow = get_flow(kernel);
    warn_of_congestion(kernel);
    flow->barrier = limit;
    if (kernel->committed_time >= limit || has_work_for_coordinator(kernel)) {
        return has_work_for_coordinator(kernel);
    }
    ebb_wake_runnable_hosts(flow);
    if (has_work_for_coordinator(kernel)) {
        return true;
    }
    if (limit == EBB_NEVER && !has_pending_events(kernel) &&
        (kernel->platform->profile_monitor == NULL || !kernel->is_awaiting_hosts(kernel))) {
        return false;
    }
    /* SimGrid applies profiles only while some actor has a deadline. */
    const int64_t deadline = EBB_MIN(limit, EBB_NEVER - 1);
    if (flow->now < deadline) {
        ebb_sleep_until(flow, &flow->coordinator, deadline);
        return true;
    }
    /* Yields to the actors that were woken at the same time and have events before the barrier. */
    for (uint64_t count = UINT64_MAX; count != flow->dispatched_count;) {
        count = flow->dispatched_count;
        ebb_simgrid_yield();
    }
    return has_work_for_coordinator(kernel);
}

static struct ebb_worker *get_worker(const struct ebb_kernel *kernel, uint32_t) {
    return &get_flow(kernel)->worker;
}

static void set_host_state(struct ebb_kernel *kernel, uint32_t, bool is_up) {
    if (!is_up) {
        ebb_fail_broken_transfers(get_flow(kernel));
    }
}

/* SimGrid itself follows the bandwidth and latency. */
static void set_link_state(struct ebb_kernel *kernel, uint32_t link) {
    if (kernel->link_outages[link].end == EBB_NEVER) {
        ebb_fail_broken_transfers(get_flow(kernel));
    }
}

static size_t get_pending_bytes(const struct ebb_kernel *kernel) {
    return get_flow(kernel)->pending_bytes;
}

static struct ebb_link_statistics get_link_statistics(const struct ebb_kernel *kernel,
                                                      uint32_t link) {
    return get_flow(kernel)->links[link];
}

static struct ebb_backend_statistics get_statistics(const struct ebb_kernel *kernel) {
    const struct ebb_flow_state *flow = get_flow(kernel);
    uint64_t count = flow->unstarted_transfers.count + flow->active_transfers.count;
    for (uint32_t host = 0; host < kernel->platform->host_count; host++) {
        const struct ebb_event_heap *events = &flow->hosts[host].events;
        for (size_t i = 0; i < events->entries.count; i++) {
            count += ebb_is_message(events->entries.items[i].event);
        }
    }
    return (struct ebb_backend_statistics){.pending_counts[EBB_DELIVERED] = count};
}

static void destroy_backend(struct ebb_kernel *kernel) {
    struct ebb_flow_state *flow = get_flow(kernel);
    flow->barrier = 0;
    ebb_set_profile_callback(kernel->platform, NULL, NULL);
    ebb_stop_host_actors(flow);
    ebb_discard_transfers(flow);
    for (uint32_t host = 0; host < kernel->platform->host_count; host++) {
        ebb_destroy_event_heap(&flow->hosts[host].events);
        if (flow->hosts[host].sleeper.semaphore != NULL) {
            ebb_simgrid_destroy_semaphore(flow->hosts[host].sleeper.semaphore);
        }
    }
    ebb_simgrid_destroy_semaphore(flow->coordinator.semaphore);
    free(flow->runnable_hosts.items);
}

static struct ebb_event *create_event(struct ebb_flow_state *flow, struct ebb_event header) {
    flow->pending_bytes += ebb_get_event_size(&header);
    return ebb_create_event(&header);
}

static void *allocate_message(struct ebb_worker *worker, uint32_t host,
                              struct ebb_envelope envelope, int64_t delay) {
    struct ebb_flow_state *flow = get_flow(worker->kernel);
    struct ebb_event *message =
        create_event(flow, ebb_make_message_header(worker, EBB_MIN(worker->now + delay, EBB_NEVER),
                                                   envelope, false));
    if (host == worker->host) {
        ebb_queue_host_event(flow, host, message);
    } else {
        ebb_add_transfer(flow, host, message);
    }
    return message + 1;
}

static void schedule_timer(struct ebb_worker *worker, int64_t time, enum ebb_event_class type,
                           uint32_t address, uint64_t tag) {
    struct ebb_flow_state *flow = get_flow(worker->kernel);
    ebb_queue_host_event(
        flow, worker->host,
        create_event(flow, ebb_make_timer_header(worker, time, type, address, tag)));
}

static struct ebb_link_context get_link_context(const struct ebb_kernel *kernel, uint32_t,
                                                uint32_t) {
    return (struct ebb_link_context){.worker = &get_flow(kernel)->worker};
}

static double get_uplink_backlog(const struct ebb_worker *worker, uint32_t link) {
    return ebb_get_flow_backlog(get_flow(worker->kernel), link);
}

const struct ebb_backend ebb_flow_backend = {
    .name = "flow",
    .capabilities = EBB_SUPPORTS_ENERGY,
    .bytes_per_host = 30e3,
    .create = create_backend,
    .run_until = run_until,
    .has_pending_events = has_pending_events,
    .get_worker = get_worker,
    .set_host_state = set_host_state,
    .set_link_state = set_link_state,
    .get_pending_bytes = get_pending_bytes,
    .get_link_statistics = get_link_statistics,
    .get_statistics = get_statistics,
    .destroy = destroy_backend,
    .allocate_message = allocate_message,
    .schedule_timer = schedule_timer,
    .get_link_context = get_link_context,
    .get_uplink_backlog = get_uplink_backlog,
};
