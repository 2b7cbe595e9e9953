/* The life cycle of a host and its nodes. */
#ifndef EBB_KERNEL_HOST_H
#define EBB_KERNEL_HOST_H

#include "kernel/kernel.h"

/* For the worker's host, when it boots */

/* Calls `start`, after stopping and zeroing the nodes of an earlier incarnation. */
void ebb_start_nodes(struct ebb_worker *worker);
void ebb_recover_nodes(struct ebb_worker *worker);

/* For the coordinator, at `kernel->now` */

/* Schedules the boot of every host that is up. */
void ebb_boot_hosts(struct ebb_kernel *kernel);

/* Before ebb_boot_hosts: the host is down until ebb_set_host_state brings it up. */
void ebb_delay_host_start(struct ebb_kernel *kernel, uint32_t host);

/* `is_up` must differ from the current state, and the kernel must have tables of outages. A
 * host whose `shutdown_time` has passed goes down as of that time. */
void ebb_set_link_state(struct ebb_kernel *kernel, uint32_t link, bool is_up);
void ebb_set_host_state(struct ebb_kernel *kernel, uint32_t host, bool is_up);

/* Whether a host that is down has nodes to start, timers or computations once it is up. */
bool ebb_has_suspended_work(const struct ebb_kernel *kernel, uint32_t host);

/* Calls `stop` for all nodes that have started, and frees the hosts' memory. */
void ebb_shut_down_hosts(struct ebb_kernel *kernel);

#endif
