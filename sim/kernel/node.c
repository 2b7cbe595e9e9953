/* The functions of <ebbsim/node.h>. */
#include "kernel/battery.h"
#include "kernel/cpu.h"
#include "kernel/records.h"
#include "kernel/send.h"
#include "kernel/transport_sender.h"
#include "platform/positions.h"

#include <math.h>
#include <string.h>

constexpr size_t MAX_MESSAGE_BYTES = UINT32_MAX - EBB_HEADER_BYTES;

/* Fails the run, and returns a buffer for the payload that the caller is about to write. */
[[gnu::noinline, gnu::cold]] static void *reject_message(struct ebb_node *node, uint32_t to,
                                                         size_t size, size_t encoded) {
    struct ebb_worker *worker = ebb_get_node_worker(node);
    const struct ebb_node_group *group = ebb_get_node_group(worker->kernel, to);
    if (EBB_MAX(size, encoded) > MAX_MESSAGE_BYTES) {
        ebb_abort(node, "a message of %zu bytes is over the limit of 4 GiB",
                  EBB_MAX(size, encoded));
    } else if (ebb_index_of(to) >= group->addresses.count) {
        ebb_abort(node, "a message was sent to address %u, where there is no node", to);
    } else {
        ebb_abort(node,
                  "a message was sent to address %u, a node of the model %s; the address of node i "
                  "is `group.first + i`",
                  to, group->owner->name);
    }
    return ebb_add_record(worker, node->address, EBB_RECORD_DISCARDED, 0, size);
}

EBB_INLINED void *compose_message(struct ebb_node *node, uint32_t to, uint8_t kind, size_t size,
                                  size_t encoded, bool is_reliable, int64_t delay) {
    struct ebb_worker *worker = ebb_get_node_worker(node);
    const struct ebb_kernel *kernel = worker->kernel;
    const struct ebb_node_group *group = ebb_get_node_group(kernel, to);
    if (ebb_index_of(to) >= group->addresses.count || EBB_MAX(size, encoded) > MAX_MESSAGE_BYTES ||
        group->owner != ebb_get_node_group(kernel, node->address)->owner) {
        return reject_message(node, to, size, encoded);
    }
    /* Within a host, every message arrives at once and in order. */
    if (is_reliable && ebb_get_group_host(group, to) != worker->host) {
        return ebb_queue_reliable_message(worker, to, kind, (uint32_t)size, (uint32_t)encoded);
    }
    return ebb_emit_message(worker,
                            (struct ebb_envelope){
                                .to = to,
                                .size = (uint32_t)size,
                                .wire_bytes = (uint32_t)encoded + EBB_HEADER_BYTES,
                                .kind = kind,
                            },
                            delay);
}

static inline void copy_payload(void *payload, const void *data, size_t size) {
    if (size > 0) {
        memcpy(payload, data, size);
    }
}

void *ebb_compose(struct ebb_node *node, uint32_t to, uint8_t kind, size_t size, size_t encoded) {
    return compose_message(node, to, kind, size, encoded, false, 0);
}

void ebb_send(struct ebb_node *node, uint32_t to, uint8_t kind, const void *data, size_t size) {
    copy_payload(compose_message(node, to, kind, size, size, false, 0), data, size);
}

/* Fails the run unless `delay`, an argument of `function`, rounds to at least 0 ticks. */
static inline bool check_delay(struct ebb_node *node, const char *function, double delay) {
    const bool is_valid = delay > -0.5e-9;
    if (!is_valid) {
        ebb_abort(node, "%s: delay is %g s; expected at least 0", function, delay);
    }
    return is_valid;
}

void ebb_send_delayed(struct ebb_node *node, double delay, uint32_t to, uint8_t kind,
                      const void *data, size_t size) {
    if (check_delay(node, __func__, delay)) {
        copy_payload(compose_message(node, to, kind, size, size, false, ebb_to_ticks(delay)), data,
                     size);
    }
}

void *ebb_compose_reliable(struct ebb_node *node, uint32_t to, uint8_t kind, size_t size,
                           size_t encoded) {
    return compose_message(node, to, kind, size, encoded, true, 0);
}

void ebb_send_reliable(struct ebb_node *node, uint32_t to, uint8_t kind, const void *data,
                       size_t size) {
    copy_payload(ebb_compose_reliable(node, to, kind, size, size), data, size);
}

uint64_t ebb_get_reliable_progress(const struct ebb_node *node, uint32_t peer) {
    const struct ebb_connection *connection =
        ebb_find_connection(ebb_get_node_worker(node), node->address, peer);
    return connection != NULL ? connection->progress : 0;
}

/* The true time at which the host's clock has advanced by `delay`. */
static inline int64_t get_expiry_time(const struct ebb_worker *worker, double delay) {
    if (worker->kernel->has_local_clocks) {
        delay /= 1 + worker->kernel->host_details[worker->host].clock_skew;
    }
    return worker->now + ebb_to_ticks(delay);
}

void ebb_set_timer(struct ebb_node *node, double delay, uint64_t tag) {
    struct ebb_worker *worker = ebb_get_node_worker(node);
    const struct ebb_kernel *kernel = worker->kernel;
    if (!check_delay(node, __func__, delay)) {
        return;
    }
    const int64_t time = get_expiry_time(worker, delay);
    if (time < kernel->end_time) {
        kernel->backend.schedule_timer(worker, time, EBB_EVENT_TIMER, node->address, tag);
    }
}

void ebb_compute(struct ebb_node *node, double flops, uint64_t tag) {
    if (!(flops >= 0) || isinf(flops)) {
        ebb_abort(node, "ebb_compute: flops is %g; expected a finite value of at least 0", flops);
        return;
    }
    struct ebb_worker *worker = ebb_get_node_worker(node);
    ebb_enqueue_computation(worker, flops, tag);
    ebb_update_battery(worker, worker->host, worker->now);
}

double ebb_speed(const struct ebb_node *node) {
    const struct ebb_worker *worker = ebb_get_node_worker(node);
    return worker->kernel->platform->hosts[worker->host].speed;
}

struct ebb_position ebb_get_position(const struct ebb_node *node) {
    const struct ebb_worker *worker = ebb_get_node_worker(node);
    return ebb_get_host_position(worker->kernel->platform, worker->host, worker->now);
}

double ebb_get_cpu_backlog(const struct ebb_node *node) {
    const struct ebb_worker *worker = ebb_get_node_worker(node);
    return ebb_get_cpu_backlog_seconds(worker->kernel, worker->host, worker->now);
}

double ebb_get_uplink_backlog(const struct ebb_node *node) {
    const struct ebb_worker *worker = ebb_get_node_worker(node);
    const struct ebb_kernel *kernel = worker->kernel;
    const struct ebb_platform *platform = kernel->platform;
    const uint32_t link =
        platform->file != NULL ? platform->access[worker->host].uplink : 2 * worker->host;
    return link != EBB_NO_LINK && platform->links[link].owner == worker->host &&
                   kernel->backend.get_uplink_backlog != NULL
               ? kernel->backend.get_uplink_backlog(worker, link)
               : NAN;
}

double ebb_get_battery_energy(const struct ebb_node *node) {
    const struct ebb_worker *worker = ebb_get_node_worker(node);
    return ebb_get_remaining_energy(worker->kernel, worker->host, worker->now);
}

double ebb_get_battery_level(const struct ebb_node *node) {
    const struct ebb_worker *worker = ebb_get_node_worker(node);
    const double capacity = worker->kernel->platform->hosts[worker->host].battery_capacity;
    return isinf(capacity) ? 1 : ebb_get_battery_energy(node) / capacity;
}

void ebb_switch_host_off(struct ebb_node *node, double duration) {
    struct ebb_worker *worker = ebb_get_node_worker(node);
    if (!ebb_get_node_group(worker->kernel, node->address)->role.switches_host_off) {
        ebb_abort(node, "ebb_switch_host_off: the role must set switches_host_off");
    } else if (!(duration > 0)) {
        ebb_abort(node, "ebb_switch_host_off: duration is %g s; expected more than 0", duration);
    } else {
        const int64_t end_time = get_expiry_time(worker, duration);
        int64_t *until = &worker->kernel->host_details[worker->host].switched_off_until;
        *until = EBB_MAX(*until, EBB_MIN(end_time, EBB_NEVER));
        ebb_request_shutdown(worker, worker->host, worker->now);
    }
}

void *ebb_local_state(const struct ebb_node *node, struct ebb_group group) {
    const struct ebb_worker *worker = ebb_get_node_worker(node);
    const struct ebb_node_group *nodes = ebb_get_node_group(worker->kernel, group.first);
    return ebb_get_node_state(nodes, worker->host - nodes->first_host);
}

void ebb_note(struct ebb_node *node, uint8_t kind, const void *data, size_t size) {
    copy_payload(
        ebb_add_record(ebb_get_node_worker(node), node->address, EBB_RECORD_NOTE, kind, size), data,
        size);
}

void ebb_log(struct ebb_node *node, const char *format, ...) {
    va_list arguments;
    va_start(arguments);
    ebb_add_text_record(ebb_get_node_worker(node), node->address, EBB_RECORD_LOG, format,
                        arguments);
    va_end(arguments);
}

void ebb_abort(struct ebb_node *node, const char *format, ...) {
    va_list arguments;
    va_start(arguments);
    ebb_add_text_record(ebb_get_node_worker(node), node->address, EBB_RECORD_ABORT, format,
                        arguments);
    va_end(arguments);
}
