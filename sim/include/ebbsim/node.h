/* Nodes. A node sees its own state, clock, random stream and messages, and nothing else.
 *
 * Callbacks of nodes on different hosts may run concurrently. They must write only to their node's
 * state and to memory that it owns, and must not call the functions of <ebbsim/run.h>. */
#ifndef EBBSIM_NODE_H
#define EBBSIM_NODE_H

#include <ebbsim/error.h>
#include <ebbsim/position.h>
#include <ebbsim/random.h>

#include <stdint.h>

#pragma GCC visibility push(default)

/* The UDP and IPv4 headers, added to every message. */
#define EBB_HEADER_BYTES 28

/* Nodes that were added together with one role. */
struct ebb_group {
    uint32_t first; /* the address of node 0; node i has `first + i` */
    uint32_t count;
};

/* The index within its group of the node at an address. */
static inline uint32_t ebb_index_of(uint32_t address) {
    return address & UINT32_C(0xffffff);
}

/* Valid during one callback. */
struct ebb_node {
    void *state;               /* zeroed before `start`; aligned to 64 if its size is a multiple */
    const void *shared;        /* read-only data that all nodes of the group have from the start */
    struct ebb_random *random; /* keyed by seed, model, role and index */
    double now;                /* seconds on the host's own clock */
    uint32_t address;
    uint32_t index;
    struct ebb_group group;
    struct ebb_lane *lane; /* private to the simulator */
};

struct ebb_message {
    const void *data; /* aligned to 8; valid during the callback */
    uint32_t size;
    uint32_t from; /* an address */
    uint8_t kind;
};

/* The behaviour of a group of nodes. Every callback is optional.
 *
 * While a host is down, messages to it are dropped and its timers wait. When it restarts, `recover`
 * runs, overdue timers fire, and an interrupted computation starts again. Under `faults.restart:
 * fresh` its timers, computations and reliable messages are discarded instead, `stop` runs, the
 * state is zeroed and `start` runs again. The clock keeps counting. */
struct ebb_role {
    const char *name;
    size_t state_size;
    void (*start)(struct ebb_node *node);
    void (*timer)(struct ebb_node *node, uint64_t tag);
    void (*message)(struct ebb_node *node, const struct ebb_message *message);
    void (*recover)(struct ebb_node *node);
    /* Frees what the node owns, after the model's `finish`. It must not send. */
    void (*stop)(struct ebb_node *node);
    /* A hint that `message` will be delivered soon, to prefetch what its callback will access. It
     * must change nothing. */
    void (*prefetch)(const void *state, const void *shared, const struct ebb_message *message);
    /* Names for message kinds in traces and traffic.csv, ending with NULL. */
    const char *const *kinds;
    /* Set if the callbacks cannot run concurrently. The run then uses one thread. */
    bool serial;
    /* Set if the nodes call `ebb_compute`, so that `ebbsim check` refuses a host of speed 0. */
    bool computes;
    /* A reliable message to `to` was not acknowledged after 15 retransmissions, which take about
     * ten minutes. It may still have been delivered. Each later message to `to` fails with it. */
    void (*send_failed)(struct ebb_node *node, uint32_t to, const struct ebb_message *message);
    /* Set if the nodes call `ebb_switch_host_off`. */
    bool switches_host_off;
    /* Like `prefetch`, for a timer, which may turn out to be stale. It may record the hint in
     * `state`, but nothing that the node does may depend on that. */
    void (*prefetch_timer)(void *state, const void *shared, uint64_t tag);
};

/* Sends a copy of `size` bytes as a datagram, which costs `size` plus the header on the network. A
 * message to a node on the same host is counted like any other and arrives at once. */
void ebb_send(struct ebb_node *node, uint32_t to, uint8_t kind, const void *data, size_t size);

/* Sends a datagram whose real encoding would need `encoded` bytes, and returns the `size` bytes to
 * fill in before the node's next call into the simulator. */
[[gnu::returns_nonnull]] void *ebb_compose(struct ebb_node *node, uint32_t to, uint8_t kind,
                                           size_t size, size_t encoded);

/* Like `ebb_send`, but the datagram arrives `delay` seconds of true time later. It is transmitted
 * now and spends the delay on its way, so later messages can overtake it. This costs one event,
 * where a timer followed by `ebb_send` costs two. */
void ebb_send_delayed(struct ebb_node *node, double delay, uint32_t to, uint8_t kind,
                      const void *data, size_t size);

/* Like `ebb_send` and `ebb_compose`, over the reliable transport: the messages from one node to
 * another are delivered once and in order, or passed to `send_failed`. Every segment,
 * retransmission and acknowledgement counts as a message of the model, with 40 bytes of header. */
void ebb_send_reliable(struct ebb_node *node, uint32_t to, uint8_t kind, const void *data,
                       size_t size);
[[gnu::returns_nonnull]] void *ebb_compose_reliable(struct ebb_node *node, uint32_t to,
                                                    uint8_t kind, size_t size, size_t encoded);

/* The reliable segments that this node has received from `peer` or had acknowledged by it, without
 * duplicates. It grows during a long transfer, so that a timeout can depend on progress. */
uint64_t ebb_get_reliable_progress(const struct ebb_node *node, uint32_t peer);

/* Calls `timer` with `tag` after `delay` seconds of the host's clock, rounded to a nanosecond.
 * Timers cannot be cancelled: put a generation in the tag and ignore stale ones. Events that one
 * node schedules for the same time happen in the order in which they were scheduled. */
void ebb_set_timer(struct ebb_node *node, double delay, uint64_t tag);

/* Queues a computation on the host's CPU, and calls `timer` when it is done. */
void ebb_compute(struct ebb_node *node, double flops, uint64_t tag);

/* The host's nominal operations per second. A speed profile may scale the actual rate. */
double ebb_speed(const struct ebb_node *node);

/* Where the host is now. */
struct ebb_position ebb_get_position(const struct ebb_node *node);

/* Seconds of work that all nodes of the host have queued or in progress on its CPU, per core. */
double ebb_get_cpu_backlog(const struct ebb_node *node);

/* Seconds that the host's link to its parent or the hub needs to send what is queued on it, without
 * what the reliable transport holds back. Under `flow`, each message counts in full until it has
 * arrived. On a shared channel, it includes the other hosts' packets, with a lag of up to the
 * link's latency. NAN for a host of a platform file whose routes do not all start with a link of
 * its own.
 */
double ebb_get_uplink_backlog(const struct ebb_node *node);

/* The joules left in the host's battery; INFINITY if it has none. */
double ebb_get_battery_energy(const struct ebb_node *node);

/* That energy as a fraction of the capacity; 1 if the host has no battery. */
double ebb_get_battery_level(const struct ebb_node *node);

/* Takes the host down when this callback returns, for `duration` seconds of its clock or, with
 * INFINITY, permanently. It uses no energy meanwhile. This acts like a crash: it affects all nodes
 * of the host, and messages that have not crossed its link are lost. Under `express`, a `duration`
 * shorter than a round trip over the shortest link may be extended to that. */
void ebb_switch_host_off(struct ebb_node *node, double duration);

/* The state of the node of `group` on this node's own host, for stacking protocols. The group
 * must have one node on each host, in order. */
void *ebb_local_state(const struct ebb_node *node, struct ebb_group group);

/* Passes a copy of `size` bytes to the model's observer. It costs nothing and has no reply. */
void ebb_note(struct ebb_node *node, uint8_t kind, const void *data, size_t size);

/* Writes a line to the run's log, stamped with the simulated time and the node. */
void ebb_log(struct ebb_node *node, const char *format, ...) EBB_PRINTF(2, 3);

/* Fails the run with a message. The callback should return soon after. */
void ebb_abort(struct ebb_node *node, const char *format, ...) EBB_PRINTF(2, 3);

#pragma GCC visibility pop

#endif
