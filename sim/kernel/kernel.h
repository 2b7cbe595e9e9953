/* The kernel's state: node groups, hosts and workers. */
#ifndef EBB_KERNEL_KERNEL_H
#define EBB_KERNEL_KERNEL_H

#include "kernel/backend.h"
#include "kernel/event_heap.h"
#include "kernel/ring.h"
#include "platform/platform.h"

#include <ebbsim/run.h>

/* An address is a group number in the top byte and a node index in the rest. */
constexpr unsigned EBB_INDEX_BITS = 24;
constexpr size_t EBB_MAX_NODE_GROUPS = 255;

/* Message kinds, and after them the reliable transport's acknowledgements. */
constexpr size_t EBB_ACK_KIND = 256;
constexpr size_t EBB_COUNTED_KINDS = EBB_ACK_KIND + 1;

/* The resources that one model has used on one host. */
struct ebb_meter {
    int64_t cpu_time; /* summed over the cores, up to the end of the computations in progress */
    _Atomic int64_t link_time; /* transmitting on the host's own links */
    struct ebb_traffic sent;
};

struct ebb_link_activity {
    uint32_t link;
    int64_t busy_until; /* with the transmissions that one host has been charged for */
};

/* The resources that all models have used on one host. Times include work that is in progress. */
struct ebb_host_usage {
    /* The first cache line has all that the charge for a packet needs. */
    alignas(64) struct ebb_link_activity links[2];
    uint32_t link_count; /* with those in `further_links` */
    bool is_depleted;
    int64_t link_time;
    int64_t safe_link_time; /* below it, `link_time` cannot drain the battery by `check_time` */
    int64_t cpu_time;
    int64_t down_time;  /* of the outages that have ended */
    int64_t check_time; /* at which the coordinator next checks the battery */
    struct ebb_link_activity *further_links;
    struct ebb_traffic sent;
    struct ebb_traffic received;
};

/* Link time for a host's usage. */
struct ebb_link_charge {
    uint32_t host;
    uint32_t link;
    int64_t start_time;
    int64_t duration;
};

/* The latest interval [start, end) in which a host or link was down. */
struct ebb_outage {
    int64_t start;
    int64_t end; /* EBB_NEVER while it lasts; 0 if there has been none */
};

/* Follows each node's state in memory. */
struct ebb_node_context {
    struct ebb_random random;
    uint32_t sequence_number;
};

/* The kernel's description of the model that owns a node. */
struct ebb_node_owner {
    const char *name;
    struct ebb_meter *meters; /* by host; NULL unless the model measures energy */
};

struct ebb_node_group {
    char *states; /* each followed by an ebb_node_context */
    size_t stride;
    size_t context_offset;
    const void *shared;
    const uint32_t *hosts; /* NULL if node i is on host `first_host + i` */
    uint32_t first_host;
    struct ebb_group addresses;
    struct ebb_role role;
    struct ebb_node_owner *owner;
    uint64_t fault_salt; /* keyed by seed, model and role, like the random streams */
};

/* The frequently accessed part of a host's state. */
struct ebb_host {
    uint32_t incarnation; /* counts crashes; like `is_up`, it changes only at barriers */
    bool is_up;
    bool has_started;
    /* When its battery runs out or a node switches it off, until the coordinator has taken it
     * down; otherwise EBB_NEVER. Only the host's own worker may access it within a window. */
    int64_t shutdown_time;
};

struct ebb_computation {
    uint32_t address;
    double flops;
    uint64_t tag;
};

typedef EBB_VECTOR(uint64_t) ebb_tags;

struct ebb_core {
    struct ebb_computation computation; /* in progress while the host is up, if `is_assigned` */
    double remaining_flops;             /* at `start_time` */
    uint64_t sequence_number;           /* of `computation`, among those that the CPU has started */
    ebb_tags
        deferred_tags; /* of the node's next computations, which have finished before this one */
    int64_t start_time;
    int64_t busy_until;
    struct ebb_meter *meter; /* charged for the computation, or NULL */
    uint32_t generation;     /* identifies the timer that is still valid */
    bool is_assigned;
};

struct ebb_cpu {
    EBB_RING(struct ebb_computation) queue; /* waiting for a core */
    double queued_flops;
    /* The cores that have been needed so far. While that is one, `items` is `&first_core`. */
    EBB_VECTOR(struct ebb_core) cores;
    uint64_t started_count;
    double profile_speed;
    uint32_t assigned_count;
    bool has_profile_speed;
    struct ebb_core first_core;
};

/* The rest of a host's state. Most runs never touch these pages. */
struct ebb_host_detail {
    EBB_VECTOR(struct ebb_event) overdue_timers; /* expired while the host was down */
    struct ebb_cpu cpu;
    struct ebb_connection_table *connections;
    uint32_t connection_count; /* ever created; survives a fresh restart */
    int64_t clock_start;       /* the true time at which the host's clock shows 0 */
    double clock_skew;
    int64_t switched_off_until; /* by ebb_switch_host_off */
};

enum ebb_record_type : uint8_t {
    EBB_RECORD_NOTE,
    EBB_RECORD_LOG,
    EBB_RECORD_TRACE, /* an ebb_trace_entry */
    EBB_RECORD_ABORT,
    EBB_RECORD_BAD_INPUT, /* an abort that the scenario has caused */
    EBB_RECORD_DISCARDED, /* provides a buffer that is never read */
};

/* Output of a node for the observer or the log. */
struct ebb_node_record {
    int64_t time;
    uint64_t rank; /* a hash of the host and the time */
    size_t offset; /* into the worker's `record_data` */
    size_t size;
    uint32_t address;
    enum ebb_record_type type;
    uint8_t kind;
    uint16_t worker_index;
};

/* The context in which one thread runs callbacks. A back end embeds it in its own state. */
struct ebb_worker {
    alignas(64) struct ebb_node node; /* of the callback in progress */
    struct ebb_kernel *kernel;
    int64_t now;
    uint32_t host;
    uint16_t index;
    uint64_t callback_count;
    uint64_t message_counts[EBB_DELIVERY_STATUS_COUNT];
    __uint128_t total_delay; /* of the delivered messages */
    uint64_t retransmission_count;
    int64_t buffered_bytes; /* of messages outside events; another worker may subtract them */
    EBB_VECTOR(struct ebb_node_record) records;
    EBB_VECTOR(uint64_t) record_data;
    ebb_indices power_changes; /* hosts whose `shutdown_time` it has set */
    EBB_VECTOR(struct ebb_link_charge) deferred_charges;
    ebb_tags completed_tags;                          /* the result of ebb_complete_computation */
    struct ebb_traffic (*traffic)[EBB_COUNTED_KINDS]; /* sent, by receiving group and kind */
};

struct ebb_network_partition {
    uint32_t id;
    const uint8_t *sides; /* by host; side 0 reaches every side */
};

struct ebb_message_faults {
    double loss_probability;
    double max_jitter;                                   /* seconds */
    EBB_VECTOR(struct ebb_network_partition) partitions; /* in effect */
};

/* Constant while nodes run, apart from each host's own entries. */
struct ebb_kernel {
    struct ebb_backend backend;
    void *backend_state;
    struct ebb_platform *platform;
    struct ebb_host *hosts;
    struct ebb_host_detail *host_details;
    bool is_instrumented; /* it has faults, a trace or meters, which each event must check */
    bool has_local_clocks;
    bool is_metered; /* a model measures energy, or there is `host_usage` */
    bool restarts_fresh;
    uint32_t mtu;
    const struct ebb_trace_filter *trace; /* NULL without --trace */
    struct ebb_host_usage *host_usage;    /* NULL unless it is observed or there is energy */
    struct ebb_outage *host_outages;      /* NULL if no host or link can go down */
    struct ebb_outage *link_outages;      /* likewise */
    struct ebb_message_faults message_faults;
    ebb_indices power_changes; /* the result of ebb_collect_power_changes */
    struct ebb_event_heap
        future_charges; /* for packets that wait in shared queues; see battery.c */

    int64_t now;            /* of the global event or record in progress */
    int64_t committed_time; /* no pending event is earlier */
    int64_t end_time;
    size_t max_pending_bytes; /* past this, the coordinator fails the run */
    /* Displays a warning immediately. Only for a back end's `run_until`. */
    void (*warn)(struct ebb_kernel *kernel, const char *message);
    /* Whether a host that is down has work, and a profile or fault may bring it up. */
    bool (*is_awaiting_hosts)(const struct ebb_kernel *kernel);

    struct ebb_arena *arena;
    EBB_VECTOR(struct ebb_worker *) workers;
    uint32_t *host_node_offsets; /* by host, into `host_nodes` */
    uint32_t *host_nodes;        /* addresses */
    size_t group_count;
    struct ebb_node_group groups[EBB_MAX_NODE_GROUPS + 1]; /* the last one stays empty */
};

/* The public header hides the worker behind an incomplete type. */
static inline struct ebb_worker *ebb_get_node_worker(const struct ebb_node *node) {
    return (struct ebb_worker *)node->lane;
}

static inline const struct ebb_node_group *ebb_get_node_group(const struct ebb_kernel *kernel,
                                                              uint32_t address) {
    return &kernel->groups[address >> EBB_INDEX_BITS];
}

static inline uint32_t ebb_get_group_host(const struct ebb_node_group *group, uint32_t address) {
    const uint32_t index = ebb_index_of(address);
    return group->hosts != NULL ? group->hosts[index] : group->first_host + index;
}

static inline uint32_t ebb_get_node_host(const struct ebb_kernel *kernel, uint32_t address) {
    return ebb_get_group_host(ebb_get_node_group(kernel, address), address);
}

static inline bool ebb_is_host_running(const struct ebb_kernel *kernel, uint32_t host,
                                       int64_t time) {
    return kernel->hosts[host].is_up && time < kernel->hosts[host].shutdown_time;
}

static inline char *ebb_get_node_state(const struct ebb_node_group *group, uint32_t address) {
    return group->states + ebb_index_of(address) * group->stride;
}

static inline struct ebb_node_context *ebb_get_node_context(const struct ebb_node_group *group,
                                                            uint32_t address) {
    return (struct ebb_node_context *)(ebb_get_node_state(group, address) + group->context_offset);
}

/* The context of the node whose callback is in progress. */
static inline struct ebb_node_context *ebb_get_current_context(const struct ebb_worker *worker) {
    return (struct ebb_node_context *)worker->node.random;
}

/* Prepares `worker->node` for a callback of the node at `address`, which is on `worker->host`. */
static inline struct ebb_node *
ebb_enter_node(struct ebb_worker *worker, const struct ebb_node_group *group, uint32_t address) {
    struct ebb_node *node = &worker->node;
    node->state = ebb_get_node_state(group, address);
    node->shared = group->shared;
    node->random = &ebb_get_node_context(group, address)->random;
    node->address = address;
    node->index = ebb_index_of(address);
    node->group = group->addresses;
    node->now = ebb_to_seconds(worker->now);
    if (worker->kernel->has_local_clocks) {
        const struct ebb_host_detail *detail = &worker->kernel->host_details[worker->host];
        node->now = ebb_to_seconds(worker->now - detail->clock_start) * (1 + detail->clock_skew);
    }
    worker->callback_count++;
    return node;
}

/* The headers that a back end stores. Each call takes the next sequence number. */

static inline struct ebb_event ebb_make_message_header(const struct ebb_worker *worker,
                                                       int64_t time, struct ebb_envelope envelope,
                                                       bool is_in_transit) {
    return (struct ebb_event){.time = time,
                              .to = envelope.to,
                              .sequence_number = ebb_get_current_context(worker)->sequence_number++,
                              .send_time = worker->now,
                              .from = worker->node.address,
                              .wire_bytes = envelope.wire_bytes,
                              .size = envelope.size,
                              .kind = envelope.kind,
                              .type = envelope.type,
                              .status = envelope.status,
                              .is_in_transit = is_in_transit};
}

static inline struct ebb_event ebb_make_timer_header(const struct ebb_worker *worker, int64_t time,
                                                     enum ebb_event_class type, uint32_t address,
                                                     uint64_t tag) {
    const struct ebb_kernel *kernel = worker->kernel;
    struct ebb_node_context *context =
        ebb_get_node_context(ebb_get_node_group(kernel, address), address);
    return (struct ebb_event){
        .time = time,
        .to = address,
        .sequence_number = context->sequence_number++,
        .tag = tag,
        .incarnation = kernel->host_outages != NULL ? kernel->hosts[worker->host].incarnation : 0,
        .type = type};
}

/* For the coordinator to act on behalf of a host at `kernel->now`. */
static inline struct ebb_worker *ebb_acquire_worker(const struct ebb_kernel *kernel,
                                                    uint32_t host) {
    struct ebb_worker *worker = kernel->backend.get_worker(kernel, host);
    worker->host = host;
    worker->now = kernel->now;
    return worker;
}

/* Allocates the state of the platform's hosts, all of which are up. */
void ebb_init_kernel(struct ebb_kernel *kernel, struct ebb_arena *arena,
                     struct ebb_platform *platform);

/* For a back end's `create`. The worker must be zero-initialized. */
void ebb_register_worker(struct ebb_kernel *kernel, struct ebb_worker *worker);

/* Returns the traffic of `kind` sent to the nodes of `group`, summed over the workers. */
struct ebb_traffic ebb_get_kind_traffic(const struct ebb_kernel *kernel, size_t group, size_t kind);

/* The name that a group's role gives a kind, "ack" for EBB_ACK_KIND, or else "kind N". */
const char *ebb_format_kind(const struct ebb_node_group *group, size_t kind,
                            char buffer[static 16]);

void ebb_release_workers(struct ebb_kernel *kernel);

#endif
