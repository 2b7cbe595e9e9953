/* Handing a message to the back end. Every message and byte is counted here. */
#ifndef EBB_KERNEL_SEND_H
#define EBB_KERNEL_SEND_H

#include "kernel/kernel.h"

void *ebb_emit_instrumented(struct ebb_worker *worker, uint32_t host, struct ebb_envelope envelope,
                            int64_t delay);

/* Sends from the worker's node to a valid address, and returns the payload to fill in. `delay` is
 * in ticks, and is added to the propagation time. */
EBB_INLINED void *ebb_emit_message(struct ebb_worker *worker, struct ebb_envelope envelope,
                                   int64_t delay) {
    const struct ebb_kernel *kernel = worker->kernel;
    const size_t kind = envelope.type == EBB_EVENT_ACK ? EBB_ACK_KIND : envelope.kind;
    struct ebb_traffic *traffic = &worker->traffic[envelope.to >> EBB_INDEX_BITS][kind];
    traffic->messages++;
    traffic->bytes += envelope.wire_bytes;
    const uint32_t host = ebb_get_node_host(kernel, envelope.to);
    return kernel->is_instrumented
               ? ebb_emit_instrumented(worker, host, envelope, delay)
               : kernel->backend.allocate_message(worker, host, envelope, delay);
}

#endif
