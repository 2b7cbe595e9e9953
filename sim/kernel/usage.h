/* The energy that a host has used for all models, with its idle power. The kernel must have
 * `host_usage`. */
#ifndef EBB_KERNEL_USAGE_H
#define EBB_KERNEL_USAGE_H

#include "kernel/kernel.h"

struct ebb_consumption {
    double cpu_seconds;
    double idle; /* joules, like the next three */
    double computation;
    double transmission;
    double total;
    double power; /* watts, immediately after the time of the reading */
};

/* Has no effect on a host that is down. */
void ebb_add_host_link_time(const struct ebb_kernel *kernel, struct ebb_link_charge charge);

/* Refunds the link time that has been charged for after `time`. */
void ebb_interrupt_transmissions(const struct ebb_kernel *kernel, uint32_t host, int64_t time);

/* What the host will have used by `time` if it starts no further work. `time` must not precede its
 * latest charge or change of state. */
struct ebb_consumption ebb_get_host_consumption(const struct ebb_kernel *kernel, uint32_t host,
                                                int64_t time);

#endif
