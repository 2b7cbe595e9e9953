/* Energy: power multiplied by busy time. SimGrid's link plug-in is not used, because it also
 * charges each message's latency at full power. A model's meters count only its own work, above
 * idle. A host's usage counts that of all models, and its idle power. */
#ifndef EBB_KERNEL_ENERGY_H
#define EBB_KERNEL_ENERGY_H

#include "kernel/kernel.h"

#include <stdatomic.h>

/* A packet that occupies a link for `duration`. */
struct ebb_link_use {
    const struct ebb_event *packet;
    uint32_t link;
    bool is_first; /* link of its route */
    bool is_last;
    int64_t duration;
};

struct ebb_link_users {
    size_t count;
    uint32_t hosts[2];
};

/* The hosts whose own link is used, which the functions below charge. Where the link's ends are not
 * known, the first link of a route is the sender's and the last the receiver's. */
struct ebb_link_users ebb_get_link_users(const struct ebb_kernel *kernel,
                                         const struct ebb_link_use *use);

/* Charges the meters of the packet's model. */
void ebb_charge_model_link_time(const struct ebb_kernel *kernel, const struct ebb_link_use *use);

/* The same for a link of `host`, if no other thread charges that host. `address` is that of the
 * packet's sender or receiver. */
static inline void ebb_charge_own_link_time(const struct ebb_kernel *kernel, uint32_t address,
                                            uint32_t host, int64_t duration) {
    struct ebb_meter *meters = ebb_get_node_group(kernel, address)->owner->meters;
    if (meters != NULL) {
        const int64_t previous =
            atomic_load_explicit(&meters[host].link_time, memory_order_relaxed);
        atomic_store_explicit(&meters[host].link_time, previous + duration, memory_order_relaxed);
    }
}

/* Charges the hosts' usage from `start_time` on. The kernel must have `host_usage`. The charge for
 * a host that runs concurrently with the link, or for a packet that waits in a queue that hosts
 * share, is deferred to ebb_collect_power_changes. */
void ebb_charge_host_link_time(const struct ebb_kernel *kernel, const struct ebb_link_use *use,
                               int64_t start_time);

/* Charges both, for a packet that enters the link at `packet->time`. */
void ebb_charge_link_time(const struct ebb_kernel *kernel, const struct ebb_event *packet,
                          uint32_t link, bool is_first, bool is_last, int64_t duration);

/* These return the reading of `meter`, which belongs to `host`, up to `kernel->now`. */
double ebb_get_metered_cpu_time(const struct ebb_kernel *kernel, const struct ebb_meter *meter,
                                uint32_t host);
struct ebb_energy ebb_get_metered_energy(const struct ebb_kernel *kernel,
                                         const struct ebb_meter *meter, uint32_t host);

#endif
