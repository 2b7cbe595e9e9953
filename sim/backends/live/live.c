#include "backends/live/live.h"

#include "backends/live/peers.h"

#include <signal.h>

/* A datagram that has not arrived after this much real time counts as lost. */
constexpr double LOSS_TIMEOUT_SECONDS = 0.2;
constexpr unsigned DRAIN_POLL_MILLISECONDS = 10;

struct live_state {
    struct ebb_peer_set peers;
    struct ebb_schedule_entry schedule; /* the latest that was sent */
    int64_t previous_snapshot_time;
    bool ends_when_idle;
    bool has_finished;
};

static struct live_state *get_live(const struct ebb_kernel *kernel) {
    return kernel->backend_state;
}

static void add_counters(struct ebb_live_counters *total, const struct ebb_live_counters *term) {
    total->sent_datagram_count += term->sent_datagram_count;
    total->received_datagram_count += term->received_datagram_count;
    total->rejected_count += term->rejected_count;
    total->sent_message_count += term->sent_message_count;
    total->received_message_count += term->received_message_count;
    total->timer_count += term->timer_count;
    total->total_lag += term->total_lag;
    total->max_lag = EBB_MAX(total->max_lag, term->max_lag);
    total->total_transit += term->total_transit;
    total->max_transit = EBB_MAX(total->max_transit, term->max_transit);
}

/* What holds for all workers together, according to their latest reports. */
static struct ebb_progress_entry merge_progress(const struct live_state *live) {
    struct ebb_progress_entry total = {
        .watermark = EBB_NEVER, .snapshot_id = UINT32_MAX, .is_idle = true};
    for (uint32_t i = 0; i < live->peers.config->process_count; i++) {
        const struct ebb_progress_entry *progress = &live->peers.workers[i]->progress;
        total.watermark = EBB_MIN(total.watermark, progress->watermark);
        total.last_activity_time = EBB_MAX(total.last_activity_time, progress->last_activity_time);
        total.pending_bytes += progress->pending_bytes;
        total.snapshot_id = EBB_MIN(total.snapshot_id, progress->snapshot_id);
        total.is_idle &= progress->is_idle;
        for (size_t status = 0; status < EBB_DELIVERY_STATUS_COUNT; status++) {
            total.pending_counts[status] += progress->pending_counts[status];
        }
        add_counters(&total.counters, &progress->counters);
    }
    return total;
}

static uint64_t count_missing_messages(const struct ebb_live_counters *counters) {
    return counters->sent_message_count - counters->received_message_count;
}

/* Every worker has reported that it is idle since the last activity of any. */
static bool is_idle(const struct live_state *live, const struct ebb_progress_entry *progress) {
    const double timeout = count_missing_messages(&progress->counters) > 0
                               ? LOSS_TIMEOUT_SECONDS * live->peers.config->speed
                               : 0;
    return progress->is_idle &&
           progress->watermark > progress->last_activity_time + ebb_to_ticks(timeout);
}

bool ebb_start_live_backend(struct ebb_live_config *config, const char *const *agent_command,
                            uint32_t machine_count, struct ebb_error *error) {
    if (!ebb_generate_run_key(&config->key)) {
        return ebb_fail(error, "cannot initialize libsodium");
    }
    struct live_state *live = EBB_NEW(config->kernel->arena, struct live_state, 1);
    live->peers.config = config;
    live->peers.error = error;
    config->kernel->backend_state = live;
    bool ok =
        ebb_launch_workers(&live->peers.launcher, config, agent_command, machine_count, error);
    signal(SIGPIPE, SIG_IGN);
    ok = ok && ebb_start_peers(&live->peers);
    if (!ok) {
        ebb_stop_peers(&live->peers, true);
    }
    return ok;
}

static void send_schedule(struct live_state *live, struct ebb_schedule_entry schedule) {
    schedule.id = live->schedule.id + 1;
    live->schedule = schedule;
    ebb_broadcast_entry(&live->peers, EBB_ENTRY_SCHEDULE, &schedule, sizeof schedule);
}

/* An observer schedules its next observation only while it handles this one. So that the workers
 * need not wait for it, they may run on for as long as the last interval between snapshots. */
void ebb_set_live_plan(struct ebb_kernel *kernel, struct ebb_live_plan plan) {
    struct live_state *live = get_live(kernel);
    const struct ebb_schedule_entry *current = &live->schedule;
    live->ends_when_idle = plan.ends_when_idle;
    const int64_t time = plan.snapshot_time <= kernel->end_time ? plan.snapshot_time : EBB_NEVER;
    if (current->id > 0 && time == current->snapshot_time &&
        (plan.callbacks & ~current->callbacks) == 0) {
        return;
    }
    if (current->snapshot_time < time) {
        live->previous_snapshot_time = current->snapshot_time;
    }
    const int64_t predicted_time = time + EBB_MAX(time - live->previous_snapshot_time, 0);
    const int64_t known_time = EBB_MIN(plan.next_snapshot_time, kernel->end_time);
    send_schedule(live,
                  (struct ebb_schedule_entry){.callbacks = plan.callbacks,
                                              .snapshot_time = time,
                                              .horizon = EBB_MIN(predicted_time, known_time)});
}

static bool run_until(struct ebb_kernel *kernel, int64_t limit) {
    struct live_state *live = get_live(kernel);
    const struct ebb_progress_entry progress = merge_progress(live);
    const int64_t reached_time = EBB_MIN(progress.watermark, limit);
    kernel->committed_time = EBB_MAX(kernel->committed_time, reached_time);
    ebb_release_records(&live->peers.records, &live->peers.worker, reached_time);
    if (live->peers.worker.records.count > 0) {
        return true;
    }
    const bool awaits_snapshot =
        limit == live->schedule.snapshot_time && progress.snapshot_id != live->schedule.id;
    if ((reached_time == limit && !awaits_snapshot) ||
        (live->ends_when_idle && is_idle(live, &progress))) {
        return false;
    }
    ebb_wait_for_reports(&live->peers);
    return true;
}

static struct ebb_live_counters take_last_snapshot(struct ebb_kernel *kernel, unsigned callbacks) {
    struct live_state *live = get_live(kernel);
    send_schedule(live, (struct ebb_schedule_entry){.callbacks = callbacks,
                                                    .snapshot_time = kernel->committed_time,
                                                    .horizon = kernel->committed_time});
    while (live->peers.error->status == EBB_OK &&
           merge_progress(live).snapshot_id != live->schedule.id) {
        ebb_wait_for_reports(&live->peers);
    }
    return merge_progress(live).counters;
}

struct ebb_live_counters ebb_finish_live_backend(struct ebb_kernel *kernel) {
    struct live_state *live = get_live(kernel);
    struct ebb_live_counters counters =
        take_last_snapshot(kernel, EBB_IN_INVARIANT | EBB_IN_FINISH);
    for (double quiet_seconds = 0; live->peers.error->status == EBB_OK &&
                                   count_missing_messages(&counters) > 0 &&
                                   quiet_seconds < LOSS_TIMEOUT_SECONDS;) {
        uv_sleep(DRAIN_POLL_MILLISECONDS);
        const uint64_t previous_count = counters.received_datagram_count;
        counters = take_last_snapshot(kernel, 0);
        quiet_seconds = counters.received_datagram_count == previous_count
                            ? quiet_seconds + DRAIN_POLL_MILLISECONDS / 1e3
                            : 0;
    }
    live->peers.worker.message_counts[EBB_DROPPED_BUFFER_FULL] += count_missing_messages(&counters);
    live->has_finished = true;
    counters.rejected_count += live->peers.rejected_count;
    return counters;
}

/* ebb_start_live_backend has done this work. */
static void create_backend(struct ebb_kernel *, unsigned) {
}

static bool has_pending_events(const struct ebb_kernel *kernel) {
    const struct ebb_progress_entry progress = merge_progress(get_live(kernel));
    return !is_idle(get_live(kernel), &progress);
}

static struct ebb_worker *get_worker(const struct ebb_kernel *kernel, uint32_t) {
    return &get_live(kernel)->peers.worker;
}

/* Emulation reads the kernel's outages when a message is sent, and keeps no state of its own. */
static void set_host_state(struct ebb_kernel *, uint32_t, bool) {
}
static void set_link_state(struct ebb_kernel *, uint32_t) {
}

/* Each worker applies the faults itself, and so schedules the boots of its own hosts. */
static void schedule_timer(struct ebb_worker *, int64_t, enum ebb_event_class, uint32_t, uint64_t) {
}

static size_t get_pending_bytes(const struct ebb_kernel *kernel) {
    return merge_progress(get_live(kernel)).pending_bytes;
}

static struct ebb_link_statistics get_link_statistics(const struct ebb_kernel *kernel,
                                                      uint32_t link) {
    const struct ebb_link_counters *counters = &get_live(kernel)->peers.counter_table.links[link];
    return (struct ebb_link_statistics){
        .bytes = (double)counters->bytes,
        .busy_seconds = (double)counters->bytes / kernel->platform->links[link].bandwidth,
        .packet_count = counters->packet_count,
        .drop_count = counters->drop_count,
    };
}

static struct ebb_backend_statistics get_statistics(const struct ebb_kernel *kernel) {
    const struct ebb_progress_entry progress = merge_progress(get_live(kernel));
    struct ebb_backend_statistics statistics = {};
    for (size_t status = 0; status < EBB_DELIVERY_STATUS_COUNT; status++) {
        statistics.pending_counts[status] = progress.pending_counts[status];
    }
    return statistics;
}

static void destroy_backend(struct ebb_kernel *kernel) {
    struct live_state *live = get_live(kernel);
    ebb_stop_peers(&live->peers, !live->has_finished || live->peers.error->status != EBB_OK);
}

const struct ebb_backend ebb_live_backend = {
    .name = "live",
    .capabilities = EBB_SUPPORTS_COLLAPSED_LEAVES | EBB_SUPPORTS_BACKBONES,
    .bytes_per_host = 1e3,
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
    .schedule_timer = schedule_timer,
};
