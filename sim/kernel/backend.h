/* The interface between the kernel and a back end. A back end owns the clock, the pending events
 * and the transport of messages between two barriers. The kernel owns what an event means: a back
 * end passes each event that is due to ebb_dispatch_event. */
#ifndef EBB_KERNEL_BACKEND_H
#define EBB_KERNEL_BACKEND_H

#include "kernel/event.h"

struct ebb_kernel;
struct ebb_worker;

enum ebb_capability : unsigned {
    EBB_SUPPORTS_BUFFERS = 1 << 0,
    /* It needs only the links and routes of leaf hosts, not a SimGrid host for each. */
    EBB_SUPPORTS_COLLAPSED_LEAVES = 1 << 1,
    /* It follows the route table over links that SimGrid does not have. */
    EBB_SUPPORTS_BACKBONES = 1 << 2,
    /* It charges link time to the hosts, and returns from `run_until` for `power_changes`. */
    EBB_SUPPORTS_ENERGY = 1 << 8,
    /* It has shared channels, and follows `platform->associations`. */
    EBB_SUPPORTS_WIRELESS = 1 << 9,
};

/* A message from the worker's current node. It fits into two registers. */
struct ebb_envelope {
    uint32_t to;
    uint32_t size;
    uint32_t wire_bytes;
    uint8_t kind;
    enum ebb_event_class type;
    enum ebb_delivery_status status; /* not EBB_DELIVERED if it is to be dropped on arrival */
};

struct ebb_backend_statistics {
    /* Pending messages: EBB_DELIVERED for those in flight, and otherwise the cause for which they
     * will be dropped when their next event is due. */
    uint64_t pending_counts[EBB_DELIVERY_STATUS_COUNT];
    uint64_t window_count;
    uint64_t parallel_window_count;
    /* Only with EBBSIM_TIME_PARTITIONS in the environment. Sums over the parallel windows of the
     * wall time of all partitions, and of the slowest. */
    double partition_seconds;
    double slowest_partition_seconds;
};

/* Totals up to `kernel->committed_time`, and the queue at that time. */
struct ebb_link_statistics {
    double bytes; /* transmitted */
    double busy_seconds;
    uint64_t packet_count; /* accepted into the queue */
    uint64_t drop_count;
    uint64_t overflow_count; /* the drops that a full buffer caused */
    double queue_bytes;
    double max_queue_bytes;
};

struct ebb_link_context {
    struct ebb_worker *worker; /* that moves packets over the link */
    bool is_concurrent;        /* with the host's events, at some number of threads */
    /* Of the packet that was queued last, if hosts share the link's queue; otherwise 0. */
    int64_t departure_time;
};

/* The coordinator runs in a SimGrid actor if there is a platform. */
struct ebb_backend {
    const char *name;
    unsigned capabilities;
    double bytes_per_host; /* for the memory estimate */

    /* Called by the coordinator, while no node runs */

    /* Sets `kernel->backend_state` and registers at least one worker. */
    void (*create)(struct ebb_kernel *kernel, unsigned thread_count);
    /* Dispatches events before `limit` and advances `kernel->committed_time`. Returns false once
     * there is none left, and true if it returns early for the coordinator to process records
     * or profile changes. */
    bool (*run_until)(struct ebb_kernel *kernel, int64_t limit);
    bool (*has_pending_events)(const struct ebb_kernel *kernel);
    /* The worker that dispatches the host's events. */
    struct ebb_worker *(*get_worker)(const struct ebb_kernel *kernel, uint32_t host);
    /* Called after a change of `kernel->hosts[host].is_up`. */
    void (*set_host_state)(struct ebb_kernel *kernel, uint32_t host, bool is_up);
    /* Called after a change of the link's outage, bandwidth or latency. */
    void (*set_link_state)(struct ebb_kernel *kernel, uint32_t link);
    /* With EBB_SUPPORTS_WIRELESS: called after a change of the host's association or parent. */
    void (*reconnect_host)(struct ebb_kernel *kernel, uint32_t host);
    /* The memory that pending events take. It must be cheap. */
    size_t (*get_pending_bytes)(const struct ebb_kernel *kernel);
    struct ebb_link_statistics (*get_link_statistics)(const struct ebb_kernel *kernel,
                                                      uint32_t link);
    struct ebb_backend_statistics (*get_statistics)(const struct ebb_kernel *kernel);
    void (*destroy)(struct ebb_kernel *kernel);

    /* Called by a worker, on behalf of `worker->host` at `worker->now` */

    /* Sends a message to a node on `host`, and returns its payload for the caller to fill in. The
     * message is transmitted now, and propagates for `delay` ticks longer than it otherwise would.
     */
    void *(*allocate_message)(struct ebb_worker *worker, uint32_t host,
                              struct ebb_envelope envelope, int64_t delay);
    void (*schedule_timer)(struct ebb_worker *worker, int64_t time, enum ebb_event_class type,
                           uint32_t address, uint64_t tag);
    /* With EBB_SUPPORTS_ENERGY: how a link runs in relation to a host at its end. */
    struct ebb_link_context (*get_link_context)(const struct ebb_kernel *kernel, uint32_t link,
                                                uint32_t host);
    /* Optional: the seconds that the host's own uplink needs to send what is queued on it. */
    double (*get_uplink_backlog)(const struct ebb_worker *worker, uint32_t link);
};

#endif
