#include "backends/live/bootstrap.h"

#include <arpa/inet.h>
#include <unistd.h>

constexpr unsigned CLOCK_SAMPLE_COUNT = 8;
constexpr int CONNECTING = 1; /* no libuv status is positive */

static void store_status(uv_connect_t *request, int status) {
    *(int *)request->data = status;
}

/* Sets `local_address` to the address by which this machine reaches the coordinator. */
[[nodiscard]] static bool connect_control(uv_tcp_t *socket, uv_loop_t *loop,
                                          const struct sockaddr_in *coordinator,
                                          struct sockaddr_in *local_address,
                                          struct ebb_error *error) {
    int status = CONNECTING;
    uv_connect_t request = {.data = &status};
    uv_tcp_init(loop, socket);
    const int immediate_status =
        uv_tcp_connect(&request, socket, (const struct sockaddr *)coordinator, store_status);
    status = immediate_status != 0 ? immediate_status : status;
    while (status == CONNECTING) {
        uv_run(loop, UV_RUN_ONCE);
    }
    int size = sizeof *local_address;
    status =
        status != 0 ? status : uv_tcp_getsockname(socket, (struct sockaddr *)local_address, &size);
    char name[INET_ADDRSTRLEN];
    return status == 0 || ebb_fail(error, "cannot connect to the coordinator at %s:%u: %s",
                                   inet_ntop(AF_INET, &coordinator->sin_addr, name, sizeof name),
                                   ntohs(coordinator->sin_port), uv_strerror(status));
}

static void request_clock(struct ebb_bootstrap_state *state) {
    state->request_clock = (int64_t)uv_hrtime();
    ebb_send_control_entry(state->control, EBB_ENTRY_CLOCK, &state->request_clock, sizeof(int64_t));
}

bool ebb_bootstrap_worker(struct ebb_bootstrap_state *state, uv_loop_t *loop,
                          const struct sockaddr_in *coordinator, struct ebb_error *error) {
    struct ebb_control *control = state->control;
    struct sockaddr_in local_address = {};
    struct sockaddr_in endpoints[EBB_MAX_SOCKETS_PER_PROCESS];
    if (!connect_control(&control->socket, loop, coordinator, &local_address, error) ||
        !ebb_open_sockets(state->sockets, loop, local_address.sin_addr, endpoints, error)) {
        return false;
    }
    ebb_start_control(control);
    struct ebb_hello_entry hello = {.process_id = getpid()};
    gethostname(hello.machine, sizeof hello.machine - 1);
    ebb_send_control_entry(control, EBB_ENTRY_HELLO, &hello, sizeof hello);
    state->min_offset = INT64_MIN;
    state->max_offset = INT64_MAX;
    request_clock(state);
    while (state->reply_count < CLOCK_SAMPLE_COUNT) {
        uv_run(loop, UV_RUN_ONCE);
    }
    ebb_send_control_entry(control, EBB_ENTRY_ENDPOINTS, endpoints,
                           ebb_count_sockets(state->sockets->config, state->sockets->worker_index) *
                               sizeof *endpoints);
    while (!state->has_started) {
        uv_run(loop, UV_RUN_ONCE);
    }
    return true;
}

/* The coordinator read its clock between the request and now. */
static void handle_clock(struct ebb_bootstrap_state *state, int64_t coordinator_clock) {
    const int64_t min_offset = coordinator_clock - (int64_t)uv_hrtime();
    state->min_offset = EBB_MAX(state->min_offset, min_offset);
    state->max_offset = EBB_MIN(state->max_offset, coordinator_clock - state->request_clock);
    if (++state->reply_count < CLOCK_SAMPLE_COUNT) {
        request_clock(state);
    }
}

/* On the coordinator's own machine the bounds include 0, which is then the exact offset. */
static int64_t estimate_offset(const struct ebb_bootstrap_state *state) {
    return state->min_offset <= 0 && state->max_offset >= 0
               ? 0
               : state->min_offset + (state->max_offset - state->min_offset) / 2;
}

bool ebb_handle_bootstrap_entry(struct ebb_bootstrap_state *state, struct ebb_frame_entry entry) {
    if (entry.type == EBB_ENTRY_CLOCK && entry.size == sizeof(int64_t)) {
        handle_clock(state, *(const int64_t *)entry.data);
        return true;
    }
    const struct ebb_live_config *config = state->sockets->config;
    const struct ebb_start_entry *start = entry.data;
    const size_t table_size = ebb_count_endpoints(config) * sizeof *start->endpoints;
    if (entry.type != EBB_ENTRY_START || entry.size != sizeof *start + table_size) {
        return false;
    }
    state->sockets->endpoints = ebb_copy(config->kernel->arena, start->endpoints, table_size);
    state->start_clock = start->clock - estimate_offset(state);
    state->has_started = true;
    return true;
}
