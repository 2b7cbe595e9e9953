#include "backends/live/peers.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr uint64_t CHILD_POLL_MILLISECONDS = 100;
/* A process closes its sockets slightly before its parent can wait for it. */
constexpr unsigned EXIT_TIMEOUT_MILLISECONDS = 1000;
/* Nanoseconds from the first START to simulated time 0, for all workers to receive theirs. */
constexpr int64_t START_DELAY = 10'000'000;
constexpr int64_t START_DELAY_PER_PROCESS = 500'000;

static bool has_failed(const struct ebb_peer_set *set) {
    return set->error->status != EBB_OK;
}

static void fail_worker(struct ebb_peer_set *set, uint32_t index, const char *problem) {
    const struct ebb_live_config *config = set->config;
    const struct ebb_platform *platform = config->kernel->platform;
    struct ebb_arena *arena = config->kernel->arena;
    const struct ebb_peer *peer = set->workers[index];
    const uint32_t other_count = (platform->host_count - index - 1) / config->process_count;
    ebb_error_set(
        set->error, EBB_FAILED, "worker %u (%s%s%s) %s", index, ebb_get_host_name(platform, index),
        other_count > 0
            ? ebb_format(arena, " and %u other host%s", other_count, ebb_plural(other_count))
            : "",
        peer != NULL
            ? ebb_format(arena, "; process %d on %s", peer->hello.process_id, peer->hello.machine)
            : "",
        problem);
}

static const char *explain_disconnection(struct ebb_peer_set *set, uint32_t index) {
    for (unsigned i = 0; !set->launcher.is_remote && i < EXIT_TIMEOUT_MILLISECONDS; i++) {
        const char *ending = ebb_poll_child(&set->launcher, set->config->kernel->arena, index);
        if (ending != NULL) {
            return ending;
        }
        uv_sleep(1);
    }
    return "has died or lost its connection";
}

static void handle_connection_end(void *context, bool is_invalid) {
    const struct ebb_peer *peer = context;
    struct ebb_peer_set *set = peer->set;
    const uint32_t index = peer->control.reader.worker_index;
    if (!peer->is_worker) {
        set->rejected_count++;
    } else if (!set->is_stopping && !has_failed(set)) {
        fail_worker(set, index,
                    is_invalid ? "sent an invalid control frame"
                               : explain_disconnection(set, index));
    }
}

/* A child that ends before it has connected closes no connection. */
static void check_children(uv_timer_t *timer) {
    struct ebb_peer_set *set = timer->data;
    for (uint32_t i = 0; i < set->launcher.children.count && !has_failed(set); i++) {
        const char *ending = ebb_poll_child(&set->launcher, set->config->kernel->arena, i);
        if (ending != NULL && set->launcher.is_remote) {
            ebb_error_set(set->error, EBB_FAILED, "srun %s before the workers were ready", ending);
        } else if (ending != NULL) {
            fail_worker(set, i, ending);
        }
    }
}

static bool admit_worker(struct ebb_peer *peer, struct ebb_frame_entry entry) {
    struct ebb_peer_set *set = peer->set;
    const uint32_t index = peer->control.reader.worker_index;
    if (entry.type != EBB_ENTRY_HELLO || entry.size != sizeof peer->hello ||
        index >= set->config->process_count || set->workers[index] != NULL) {
        return false;
    }
    memcpy(&peer->hello, entry.data, entry.size);
    peer->hello.machine[sizeof peer->hello.machine - 1] = '\0';
    peer->control.writer.stream = ebb_make_stream(EBB_STREAM_COMMANDS, 0, index);
    peer->is_worker = true;
    set->workers[index] = peer;
    return true;
}

static bool store_endpoints(struct ebb_peer *peer, struct ebb_frame_entry entry) {
    struct ebb_peer_set *set = peer->set;
    const uint32_t index = peer->control.reader.worker_index;
    const uint32_t socket_count = ebb_count_sockets(set->config, index);
    const struct sockaddr_in *endpoints = entry.data;
    if (peer->has_endpoints || entry.size != socket_count * sizeof *endpoints) {
        return false;
    }
    for (uint32_t i = 0; i < socket_count; i++) {
        set->endpoints[index + i * set->config->process_count] = endpoints[i];
    }
    peer->has_endpoints = true;
    set->ready_count++;
    return true;
}

static bool handle_entry(void *context, struct ebb_frame_entry entry) {
    struct ebb_peer *peer = context;
    struct ebb_peer_set *set = peer->set;
    if (!peer->is_worker) {
        return admit_worker(peer, entry);
    }
    switch (entry.type) {
    case EBB_ENTRY_CLOCK:
        ebb_send_control_entry(&peer->control, EBB_ENTRY_CLOCK, &(int64_t){(int64_t)uv_hrtime()},
                               sizeof(int64_t));
        return true;
    case EBB_ENTRY_ENDPOINTS:
        return store_endpoints(peer, entry);
    case EBB_ENTRY_RECORD:
        return ebb_merge_record(set->config->kernel, &set->records, entry);
    case EBB_ENTRY_NODE_VALUE:
        return ebb_merge_node_value(set->config, entry);
    case EBB_ENTRY_COUNTER:
        return ebb_merge_counter(&set->counter_table, entry);
    case EBB_ENTRY_PROGRESS:
        memcpy(&peer->progress, entry.data, EBB_MIN(entry.size, sizeof peer->progress));
        return entry.size == sizeof peer->progress;
    default:
        return false;
    }
}

static void accept_peer(uv_stream_t *listener, int status) {
    struct ebb_peer_set *set = listener->data;
    struct ebb_arena *arena = set->config->kernel->arena;
    if (status != 0) {
        ebb_error_set(set->error, EBB_FAILED, "cannot accept a worker's connection: %s",
                      uv_strerror(status));
        return;
    }
    struct ebb_peer *peer = EBB_NEW(arena, struct ebb_peer, 1);
    peer->set = set;
    peer->control = (struct ebb_control){
        .reader = {.key = &set->config->key, .type = EBB_STREAM_REPORTS},
        .writer.key = &set->config->key,
        .handle_entry = handle_entry,
        .handle_end = handle_connection_end,
        .context = peer,
    };
    uv_tcp_init(&set->loop, &peer->control.socket);
    EBB_PUSH(arena, set->peers, peer);
    if (uv_accept(listener, (uv_stream_t *)&peer->control.socket) == 0) {
        ebb_start_control(&peer->control);
    }
}

/* No connection is accepted after the bootstrap. */
static void close_listener(struct ebb_peer_set *set) {
    uv_close((uv_handle_t *)&set->listener, NULL);
    uv_close((uv_handle_t *)&set->child_timer, NULL);
    for (size_t i = 0; i < set->peers.count; i++) {
        struct ebb_peer *peer = set->peers.items[i];
        if (!peer->is_worker && !uv_is_closing((uv_handle_t *)&peer->control.socket)) {
            set->rejected_count++;
            ebb_close_control(&peer->control);
        }
    }
}

static bool is_loopback(const struct sockaddr_in *address) {
    return ntohl(address->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

/* Endpoint i belongs to worker i. */
static void check_reachability(struct ebb_peer_set *set) {
    for (uint32_t i = 1; i < set->config->process_count && !has_failed(set); i++) {
        if (is_loopback(&set->endpoints[i]) != is_loopback(&set->endpoints[0])) {
            fail_worker(set, is_loopback(&set->endpoints[i]) ? i : 0,
                        "has a loopback address, which the other machines cannot reach; Slurm's "
                        "name for its machine must resolve to another address");
        }
    }
}

static void send_start(struct ebb_peer_set *set) {
    const size_t table_size = ebb_count_endpoints(set->config) * sizeof *set->endpoints;
    struct ebb_start_entry *start = ebb_allocate(NULL, 1, sizeof *start + table_size);
    memcpy(start->endpoints, set->endpoints, table_size);
    start->clock =
        (int64_t)uv_hrtime() + START_DELAY + START_DELAY_PER_PROCESS * set->config->process_count;
    ebb_broadcast_entry(set, EBB_ENTRY_START, start, sizeof *start + table_size);
    free(start);
}

bool ebb_start_peers(struct ebb_peer_set *set) {
    const struct ebb_live_config *config = set->config;
    struct ebb_arena *arena = config->kernel->arena;
    set->counter_table = ebb_create_counter_table(config->kernel, &set->worker);
    set->workers = EBB_NEW(arena, struct ebb_peer *, config->process_count);
    set->endpoints = EBB_NEW(arena, struct sockaddr_in, ebb_count_endpoints(config));
    int status = uv_loop_init(&set->loop);
    if (status != 0) {
        return ebb_fail(set->error, "cannot create an event loop: %s", uv_strerror(status));
    }
    set->has_loop = true;
    set->listener.data = set->child_timer.data = set;
    uv_timer_init(&set->loop, &set->child_timer);
    uv_timer_start(&set->child_timer, check_children, CHILD_POLL_MILLISECONDS,
                   CHILD_POLL_MILLISECONDS);
    uv_tcp_init(&set->loop, &set->listener);
    status = uv_tcp_open(&set->listener, set->launcher.listener);
    status = status != 0 ? status
                         : uv_listen((uv_stream_t *)&set->listener, EBB_MAX_PROCESSES, accept_peer);
    if (status != 0) {
        ebb_error_set(set->error, EBB_FAILED, "cannot listen for workers: %s", uv_strerror(status));
    }
    while (!has_failed(set) && set->ready_count < config->process_count) {
        ebb_wait_for_reports(set);
    }
    close_listener(set);
    check_reachability(set);
    if (!has_failed(set)) {
        send_start(set);
    }
    return !has_failed(set);
}

void ebb_wait_for_reports(struct ebb_peer_set *set) {
    uv_run(&set->loop, UV_RUN_ONCE);
}

void ebb_broadcast_entry(struct ebb_peer_set *set, enum ebb_entry_type type, const void *data,
                         size_t size) {
    for (uint32_t i = 0; i < set->config->process_count; i++) {
        ebb_send_control_entry(&set->workers[i]->control, type, data, size);
    }
}

void ebb_stop_peers(struct ebb_peer_set *set, bool is_forced) {
    set->is_stopping = true;
    if (!is_forced) {
        ebb_broadcast_entry(set, EBB_ENTRY_STOP, &(int64_t){}, sizeof(int64_t));
        uv_run(&set->loop, UV_RUN_DEFAULT); /* until each worker has closed its connection */
    }
    if (!ebb_reap_children(&set->launcher, is_forced) && !is_forced) {
        ebb_error_set(set->error, EBB_FAILED, "a worker failed while it stopped its nodes");
    }
    for (size_t i = 0; i < set->peers.count; i++) {
        ebb_close_control(&set->peers.items[i]->control);
    }
    if (set->has_loop) {
        uv_run(&set->loop, UV_RUN_DEFAULT);
        uv_loop_close(&set->loop);
    }
    ebb_destroy_event_heap(&set->records.heap);
}
