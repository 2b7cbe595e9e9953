#include "backends/live/worker.h"

#include "backends/live/bootstrap.h"
#include "backends/live/report.h"
#include "kernel/dispatch.h"
#include "kernel/host.h"
#include "kernel/records.h"

#include <math.h>
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* The sockets are read after at most this many events. */
constexpr unsigned MAX_BATCH_EVENTS = 256;
/* Nanoseconds between a worker's reports. The coordinator gets at most 1,000 a second. */
constexpr int64_t MIN_REPORT_PERIOD = 5'000'000;
constexpr int64_t REPORT_PERIOD_PER_PROCESS = 1'000'000;

struct live_worker {
    struct ebb_worker worker; /* must be first: it is cast to its live_worker */
    const struct ebb_live_config *config;
    uint32_t index;
    uv_loop_t loop;
    uv_poll_t timer_poll;
    int timer_fd; /* libuv's own timers have a resolution of a millisecond */
    int64_t timer_clock;
    struct ebb_control control;
    struct ebb_bootstrap_state bootstrap;
    struct ebb_counter_table counter_table;
    struct ebb_event_heap events;
    struct ebb_schedule_entry schedule;
    struct ebb_progress_entry progress;
    int64_t next_fault_time;
    int64_t next_report_clock;
    bool is_stopping;
    struct ebb_socket_set sockets;
};

static bool is_own_host(const struct live_worker *self, uint32_t host) {
    return ebb_get_host_worker(self->config, host) == self->index;
}

/* The simulated time that corresponds to the real clock; negative before the start. */
static int64_t read_time(const struct live_worker *self) {
    const int64_t elapsed = (int64_t)uv_hrtime() - self->bootstrap.start_clock;
    return elapsed < 0 ? -1 : ebb_round_ticks((double)elapsed * self->config->speed);
}

/* The operations that the kernel calls */

static void push_event(struct live_worker *self, struct ebb_event *event) {
    self->progress.pending_bytes += ebb_get_event_size(event);
    ebb_push_event(&self->events, event);
}

static struct ebb_worker *get_worker(const struct ebb_kernel *kernel, uint32_t) {
    return kernel->backend_state;
}

static void *allocate_message(struct ebb_worker *worker, uint32_t host,
                              struct ebb_envelope envelope, int64_t delay) {
    struct live_worker *self = (struct live_worker *)worker;
    const struct ebb_event header =
        ebb_make_message_header(worker, EBB_MIN(worker->now + delay, EBB_NEVER), envelope, false);
    struct ebb_event *message = ebb_create_event(&header);
    const uint32_t body_size = ebb_get_body_size(envelope.size, envelope.wire_bytes);
    if (host == worker->host) {
        push_event(self, message);
        return message + 1;
    }
    if (body_size > EBB_MAX_LIVE_MESSAGE_BYTES) {
        ebb_abort(&worker->node, "a datagram of %u bytes is over the live limit of %u", body_size,
                  EBB_MAX_LIVE_MESSAGE_BYTES);
    } else if (ebb_emulate_route(self->config, worker, self->counter_table.links, message)) {
        EBB_RING_PUSH(self->sockets.send_queue, message);
        return message + 1;
    }
    ebb_release_event(message);
    return ebb_add_record(worker, header.from, EBB_RECORD_DISCARDED, 0, envelope.size);
}

static void schedule_timer(struct ebb_worker *worker, int64_t time, enum ebb_event_class type,
                           uint32_t address, uint64_t tag) {
    struct live_worker *self = (struct live_worker *)worker;
    if (is_own_host(self, worker->host)) {
        const struct ebb_event header = ebb_make_timer_header(worker, time, type, address, tag);
        push_event(self, ebb_create_event(&header));
    }
}

/* Input */

/* The emulated delay starts when the datagram has been read. */
static void receive_message(void *context, struct ebb_event *message) {
    struct live_worker *self = context;
    const int64_t now = self->bootstrap.has_started ? read_time(self) : 0;
    const int64_t transit = EBB_MAX(now - message->send_time, 0);
    struct ebb_live_counters *counters = &self->progress.counters;
    counters->total_transit += (double)transit;
    counters->max_transit = EBB_MAX(counters->max_transit, transit);
    message->time = EBB_MIN(message->time + transit, EBB_NEVER);
    push_event(self, message);
}

static bool handle_entry(void *context, struct ebb_frame_entry entry) {
    struct live_worker *self = context;
    if (!self->bootstrap.has_started) {
        return ebb_handle_bootstrap_entry(&self->bootstrap, entry);
    }
    if (entry.type == EBB_ENTRY_SCHEDULE && entry.size == sizeof self->schedule) {
        memcpy(&self->schedule, entry.data, entry.size);
        return true;
    }
    self->is_stopping = entry.type == EBB_ENTRY_STOP;
    return self->is_stopping;
}

static void handle_connection_end(void *context, bool) {
    if (!((const struct live_worker *)context)->is_stopping) {
        _exit(EBB_FAILED);
    }
}

/* Output */

static void send_report(struct live_worker *self) {
    const struct ebb_kernel *kernel = self->config->kernel;
    ebb_report_records(&self->control, &self->worker);
    self->progress.watermark = kernel->committed_time;
    self->progress.is_idle = self->events.entries.count + self->sockets.send_queue.count == 0 &&
                             kernel->end_time == EBB_NEVER && !kernel->is_awaiting_hosts(kernel) &&
                             !ebb_has_unread_datagrams(&self->sockets);
    struct ebb_progress_entry progress = self->progress;
    progress.pending_bytes += (uint64_t)self->worker.buffered_bytes;
    ebb_send_control_entry(&self->control, EBB_ENTRY_PROGRESS, &progress, sizeof progress);
    self->next_report_clock =
        (int64_t)uv_hrtime() +
        EBB_MAX(MIN_REPORT_PERIOD, REPORT_PERIOD_PER_PROCESS * self->config->process_count);
}

static void send_snapshot(struct live_worker *self) {
    uint64_t *pending_counts = self->progress.pending_counts;
    memset(pending_counts, 0, sizeof self->progress.pending_counts);
    for (size_t i = 0; i < self->events.entries.count; i++) {
        const struct ebb_event *event = self->events.entries.items[i].event;
        pending_counts[event->status] += ebb_is_message(event);
    }
    ebb_report_snapshot(&self->control, self->config, self->index, &self->counter_table,
                        self->schedule.callbacks);
    self->progress.snapshot_id = self->schedule.id;
    send_report(self);
}

/* The event loop */

static void record_activity(struct live_worker *self, int64_t time) {
    self->progress.last_activity_time = EBB_MAX(self->progress.last_activity_time, time);
}

/* A node's clock shows the time at which its event was due, so that periodic timers do not drift.
 * The lag is how much later the callback really runs. */
static void dispatch_next_event(struct live_worker *self) {
    struct ebb_event *event = ebb_pop_event(&self->events);
    self->progress.pending_bytes -= ebb_get_event_size(event);
    record_activity(self, event->time);
    if (!ebb_is_message(event)) {
        struct ebb_live_counters *counters = &self->progress.counters;
        const int64_t lag = read_time(self) - event->time;
        counters->timer_count++;
        counters->total_lag += (double)lag;
        counters->max_lag = EBB_MAX(counters->max_lag, lag);
    }
    ebb_dispatch_event(&self->worker, event, event->time);
    ebb_release_event(event);
}

static int64_t get_snapshot_time(const struct live_worker *self) {
    return self->schedule.id != self->progress.snapshot_id ? self->schedule.snapshot_time
                                                           : EBB_NEVER;
}

/* The time of the next snapshot, fault or event, or the horizon. */
static int64_t get_next_time(const struct live_worker *self) {
    const int64_t barrier = EBB_MIN(get_snapshot_time(self), self->schedule.horizon);
    const int64_t work_time = EBB_MIN(self->next_fault_time, ebb_peek_event_time(&self->events));
    return EBB_MIN(barrier, work_time);
}

/* Executes a batch of what is due: at equal times a snapshot, then faults, then events. Returns
 * when there is more to do: at once if that time has passed, and EBB_NEVER at the horizon. */
static int64_t execute_batch(struct live_worker *self) {
    struct ebb_kernel *kernel = self->config->kernel;
    const int64_t now = read_time(self);
    for (unsigned i = 0; i < MAX_BATCH_EVENTS; i++) {
        const int64_t time = get_next_time(self);
        const int64_t reached_time = EBB_MIN(time, now);
        kernel->now = kernel->committed_time = EBB_MAX(kernel->committed_time, reached_time);
        const bool is_snapshot = time == get_snapshot_time(self);
        if (time > now) {
            return time;
        }
        if (self->sockets.send_queue.count >= (is_snapshot ? 1 : EBB_BATCH_DATAGRAMS)) {
            break;
        }
        if (is_snapshot) {
            send_snapshot(self);
        } else if (time == self->schedule.horizon) {
            return EBB_NEVER;
        } else if (time == self->next_fault_time) {
            self->next_fault_time = self->config->apply_faults(kernel);
        } else {
            dispatch_next_event(self);
        }
    }
    return 0;
}

static void handle_timer_expiry(uv_poll_t *, int, int) {
}

/* Sleeps until the real clock reaches `clock`, or there is input. */
static void wait_for_input(struct live_worker *self, int64_t clock) {
    const int64_t now = (int64_t)uv_hrtime();
    if (clock > now && clock != self->timer_clock) {
        /* Setting the timer also clears its last expiry. */
        const struct itimerspec expiry = {
            .it_value = {clock / 1'000'000'000, clock % 1'000'000'000}};
        timerfd_settime(self->timer_fd, TFD_TIMER_ABSTIME, &expiry, NULL);
        self->timer_clock = clock;
    }
    uv_run(&self->loop, clock > now ? UV_RUN_ONCE : UV_RUN_NOWAIT);
}

static void run_event_loop(struct live_worker *self) {
    const struct ebb_kernel *kernel = self->config->kernel;
    while (!self->is_stopping) {
        const int64_t next_time = execute_batch(self);
        if (self->sockets.send_queue.count > 0) {
            ebb_send_burst(&self->sockets);
            record_activity(self, read_time(self)); /* the loss timeout starts now */
        }
        const bool is_paused =
            next_time == EBB_NEVER && kernel->committed_time >= self->schedule.horizon;
        if (is_paused ? self->progress.watermark < kernel->committed_time
                      : (int64_t)uv_hrtime() >= self->next_report_clock) {
            send_report(self);
        }
        const int64_t due_clock = self->bootstrap.start_clock +
                                  ebb_round_ticks((double)next_time / self->config->speed) + 1;
        const int64_t clock = is_paused ? EBB_NEVER : EBB_MIN(due_clock, self->next_report_clock);
        wait_for_input(self, self->sockets.send_queue.count > 0 ? 0 : clock);
    }
}

/* While the hosts of other workers count as started, the kernel expects no work from them. */
static void mark_other_hosts(const struct live_worker *self, bool has_started) {
    const struct ebb_kernel *kernel = self->config->kernel;
    for (uint32_t host = 0; host < kernel->platform->host_count; host++) {
        if (!is_own_host(self, host)) {
            kernel->hosts[host].has_started = has_started;
        }
    }
}

[[nodiscard]] static bool start_worker(struct live_worker *self,
                                       const struct sockaddr_in *coordinator,
                                       struct ebb_error *error) {
    const struct ebb_live_config *config = self->config;
    self->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    int status = self->timer_fd < 0 ? -errno : uv_loop_init(&self->loop);
    status = status != 0 ? status : uv_poll_init(&self->loop, &self->timer_poll, self->timer_fd);
    status =
        status != 0 ? status : uv_poll_start(&self->timer_poll, UV_READABLE, handle_timer_expiry);
    if (status != 0) {
        return ebb_fail(error, "cannot create an event loop: %s", uv_strerror(status));
    }
    self->control = (struct ebb_control){
        .reader = {.key = &config->key, .type = EBB_STREAM_COMMANDS},
        .writer = {.key = &config->key,
                   .stream = ebb_make_stream(EBB_STREAM_REPORTS, 0, self->index)},
        .handle_entry = handle_entry,
        .handle_end = handle_connection_end,
        .context = self,
    };
    self->sockets.config = config;
    self->sockets.worker_index = self->index;
    self->sockets.counters = &self->progress.counters;
    self->sockets.handle_message = receive_message;
    self->sockets.context = self;
    self->bootstrap =
        (struct ebb_bootstrap_state){.control = &self->control, .sockets = &self->sockets};
    return ebb_bootstrap_worker(&self->bootstrap, &self->loop, coordinator, error);
}

void ebb_run_live_worker(const struct ebb_live_config *config, uint32_t worker_index,
                         const struct sockaddr_in *coordinator) {
    struct ebb_kernel *kernel = config->kernel;
    struct live_worker *self = EBB_NEW(kernel->arena, struct live_worker, 1);
    self->config = config;
    self->index = worker_index;
    self->counter_table = ebb_create_counter_table(kernel, &self->worker);
    kernel->backend_state = self;
    kernel->backend.get_worker = get_worker;
    kernel->backend.allocate_message = allocate_message;
    kernel->backend.schedule_timer = schedule_timer;
    mark_other_hosts(self, true);
    ebb_boot_hosts(kernel);
    struct ebb_error error = {};
    if (!start_worker(self, coordinator, &error)) {
        fprintf(stderr, "ebbsim: worker %u: %s\n", worker_index, error.message);
        _exit(EBB_FAILED);
    }
    run_event_loop(self);
    mark_other_hosts(self, false);
    ebb_shut_down_hosts(kernel);
    fflush(stdout);
    _exit(EBB_OK);
}
