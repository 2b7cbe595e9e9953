/* What the coordinator and all workers of a live run have in common. Each process builds the same
 * kernel from the same scenario, and runs only the nodes of its own hosts. */
#ifndef EBB_BACKENDS_LIVE_CONFIG_H
#define EBB_BACKENDS_LIVE_CONFIG_H

#include "backends/live/cipher.h"
#include "kernel/kernel.h"

/* A value for each node of a group, which snapshots copy from the workers to the coordinator. */
struct ebb_mirror {
    const struct ebb_node_group *group;
    unsigned callbacks; /* the ebb_observer_callback values that read it */
    size_t size;
    size_t stride;
    char *values;        /* the coordinator's copies, by node index */
    uint32_t inspection; /* for `read_node` */
};

struct ebb_live_config {
    struct ebb_kernel *kernel;
    struct ebb_run_key key;
    uint32_t process_count;
    double speed; /* simulated seconds per real second */
    bool emulates_latency;
    EBB_VECTOR(struct ebb_mirror) mirrors;

    /* In a worker: returns the mirror's value for one of the worker's own nodes. */
    const void *(*read_node)(const struct ebb_kernel *kernel, const struct ebb_mirror *mirror,
                             uint32_t index);
    /* In a worker: applies the faults up to `kernel->now`, and returns when to call it next. Every
     * process draws the same faults from the seed, so they need no messages. */
    int64_t (*apply_faults)(struct ebb_kernel *kernel);
};

/* Hosts are dealt round-robin to endpoints, which are UDP sockets, and endpoints to workers. */

static inline uint32_t ebb_count_endpoints(const struct ebb_live_config *config) {
    return EBB_MIN(config->kernel->platform->host_count,
                   config->process_count * EBB_MAX_SOCKETS_PER_PROCESS);
}

static inline uint32_t ebb_get_host_endpoint(const struct ebb_live_config *config, uint32_t host) {
    return host % ebb_count_endpoints(config);
}

static inline uint32_t ebb_get_host_worker(const struct ebb_live_config *config, uint32_t host) {
    return host % config->process_count;
}

/* Socket i of a worker is the endpoint `worker_index + i * process_count`. */
static inline uint32_t ebb_count_sockets(const struct ebb_live_config *config,
                                         uint32_t worker_index) {
    return (ebb_count_endpoints(config) - worker_index - 1) / config->process_count + 1;
}

static inline bool ebb_is_node_address(const struct ebb_kernel *kernel, uint32_t address) {
    return ebb_index_of(address) < ebb_get_node_group(kernel, address)->addresses.count;
}

#endif
