#include "kernel/send.h"

#include "kernel/message_faults.h"
#include "kernel/trace.h"

static void add_message(struct ebb_traffic *traffic, struct ebb_envelope envelope) {
    traffic->messages++;
    traffic->bytes += envelope.wire_bytes;
}

void *ebb_emit_instrumented(struct ebb_worker *worker, uint32_t host, struct ebb_envelope envelope,
                            int64_t delay) {
    const struct ebb_kernel *kernel = worker->kernel;
    if (kernel->trace != NULL) {
        ebb_trace_send(worker, envelope);
    }
    struct ebb_meter *meters = ebb_get_node_group(kernel, envelope.to)->owner->meters;
    if (meters != NULL) {
        add_message(&meters[worker->host].sent, envelope);
    }
    if (kernel->host_usage != NULL) {
        add_message(&kernel->host_usage[worker->host].sent, envelope);
    }
    if (host != worker->host) {
        envelope.status = ebb_sample_message_faults(worker, host);
    }
    return kernel->backend.allocate_message(worker, host, envelope, delay);
}
