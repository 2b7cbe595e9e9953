/* A host's CPU, which assigns computations to its cores in FIFO order and charges their time to the
 * meters. */
#ifndef EBB_KERNEL_CPU_H
#define EBB_KERNEL_CPU_H

#include "kernel/kernel.h"

/* Prefetches what a computation on `host` reads and writes. */
static inline void ebb_prefetch_cpu(const struct ebb_kernel *kernel, uint32_t host) {
    const char *cpu = (const char *)&kernel->host_details[host].cpu;
    for (size_t offset = 0; offset < sizeof(struct ebb_cpu); offset += 64) {
        ebb_prefetch(cpu + offset);
    }
    ebb_prefetch(cpu + sizeof(struct ebb_cpu) - 1);
    ebb_prefetch(&kernel->hosts[host]);
    ebb_prefetch(&kernel->platform->hosts[host].speed);
    ebb_prefetch(&kernel->platform->hosts[host].core_count);
}

void ebb_enqueue_computation(struct ebb_worker *worker, double flops, uint64_t tag);

/* Handles EBB_EVENT_COMPUTATION_DONE, and starts the next computation. Returns the tags to pass to
 * the node, valid until the next call. A node gets its tags in the order of submission, so there
 * are none while an earlier computation of it is in progress, or if the event is stale. */
ebb_tags ebb_complete_computation(struct ebb_worker *worker, const struct ebb_event *event);

/* Starts the interrupted computations again from their beginning. */
void ebb_restart_computations(struct ebb_worker *worker);

/* Discards the interrupted and the waiting computations. */
void ebb_discard_computations(const struct ebb_kernel *kernel, uint32_t host);

/* Adds `duration`, which may be negative, to the meters of the core's computation. */
void ebb_charge_cpu_time(const struct ebb_kernel *kernel, uint32_t host,
                         const struct ebb_core *core, int64_t duration);

/* The core's busy time up to `now`, less what the meters have been charged. It may be negative. */
int64_t ebb_get_uncharged_time(const struct ebb_core *core, int64_t now);

/* The work that is queued or in progress at `now`, divided by the speed of all cores. */
double ebb_get_cpu_backlog_seconds(const struct ebb_kernel *kernel, uint32_t host, int64_t now);

/* For the coordinator, at `kernel->now` */

/* Stops the computations in progress at `time`, and refunds the time that they will not use. */
void ebb_interrupt_computations(const struct ebb_kernel *kernel, uint32_t host, int64_t time);

/* The rest of each computation in progress runs at the new speed. */
void ebb_set_cpu_speed(const struct ebb_kernel *kernel, uint32_t host, double speed);

/* Whether a computation waits for a profile to raise the speed above 0. */
bool ebb_is_cpu_stalled(const struct ebb_kernel *kernel, uint32_t host);

void ebb_destroy_cpu(struct ebb_cpu *cpu);

#endif
