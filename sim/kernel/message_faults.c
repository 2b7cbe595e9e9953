#include "kernel/message_faults.h"

#include "kernel/trace.h"

enum draw : uint32_t {
    DRAW_LOSS,
    DRAW_JITTER,
    DRAW_FIRST_HOP,
};

static double draw_uniform(const struct ebb_kernel *kernel, uint32_t sender,
                           uint32_t sequence_number, uint32_t draw) {
    const uint64_t identity = (uint64_t)ebb_index_of(sender) << 32 | sequence_number;
    struct ebb_random random = {ebb_mix(ebb_get_node_group(kernel, sender)->fault_salt + identity) +
                                draw};
    return ebb_random_uniform(&random);
}

static bool are_partitioned(const struct ebb_message_faults *faults, uint32_t a, uint32_t b) {
    for (size_t i = 0; i < faults->partitions.count; i++) {
        const uint8_t *sides = faults->partitions.items[i].sides;
        if (sides[a] != sides[b] && sides[a] != 0 && sides[b] != 0) {
            return true;
        }
    }
    return false;
}

enum ebb_delivery_status ebb_sample_message_faults(const struct ebb_worker *worker, uint32_t host) {
    const struct ebb_message_faults *faults = &worker->kernel->message_faults;
    if (faults->loss_probability > 0 &&
        draw_uniform(worker->kernel, worker->node.address,
                     ebb_get_current_context(worker)->sequence_number,
                     DRAW_LOSS) < faults->loss_probability) {
        return EBB_DROPPED_LOSS;
    }
    return are_partitioned(faults, worker->host, host) ? EBB_DROPPED_PARTITION : EBB_DELIVERED;
}

int64_t ebb_sample_jitter(const struct ebb_kernel *kernel, const struct ebb_event *message) {
    return ebb_to_ticks(kernel->message_faults.max_jitter *
                        draw_uniform(kernel, message->from, message->sequence_number, DRAW_JITTER));
}

bool ebb_sample_link_loss(const struct ebb_kernel *kernel, const struct ebb_event *packet,
                          uint32_t hop, double probability) {
    return probability > 0 && draw_uniform(kernel, packet->from, packet->sequence_number,
                                           DRAW_FIRST_HOP + hop) < probability;
}

static bool overlaps_outage(struct ebb_outage outage, int64_t start, int64_t end) {
    return outage.end > start && outage.start <= end;
}

enum ebb_delivery_status ebb_classify_crossing(const struct ebb_kernel *kernel,
                                               const struct ebb_event *message, uint32_t link,
                                               uint32_t hop, int64_t start, int64_t end) {
    const uint32_t sender = ebb_get_node_host(kernel, message->from);
    if (hop == 0 && overlaps_outage(kernel->host_outages[sender], message->send_time, end)) {
        return EBB_DROPPED_SENDER_CRASHED;
    }
    const uint32_t receiver = ebb_get_node_host(kernel, message->to);
    const struct ebb_link *crossed = &kernel->platform->links[link];
    const uint32_t ends[] = {crossed->from, crossed->to};
    for (size_t i = 0; i < EBB_COUNT(ends); i++) {
        if (ends[i] != EBB_NO_HOST && ends[i] != receiver &&
            overlaps_outage(kernel->host_outages[ends[i]], start, end)) {
            return EBB_DROPPED_FORWARDER_DOWN;
        }
    }
    const bool is_down = overlaps_outage(kernel->link_outages[link], start, end) ||
                         (crossed->is_on_channel &&
                          overlaps_outage(kernel->link_outages[crossed->channel], start, end));
    return is_down ? EBB_DROPPED_LINK_DOWN : EBB_DELIVERED;
}

enum ebb_delivery_status ebb_classify_arrival(const struct ebb_worker *worker,
                                              const struct ebb_event *message) {
    const struct ebb_kernel *kernel = worker->kernel;
    const uint32_t host = worker->host;
    if (kernel->host_outages != NULL && !ebb_is_host_running(kernel, host, worker->now)) {
        return EBB_DROPPED_RECEIVER_DOWN;
    }
    return are_partitioned(&kernel->message_faults, ebb_get_node_host(kernel, message->from), host)
               ? EBB_DROPPED_PARTITION
               : message->status;
}

void ebb_drop_message(struct ebb_worker *worker, const struct ebb_event *message,
                      enum ebb_delivery_status status, uint32_t link) {
    worker->message_counts[status]++;
    if (worker->kernel->trace != NULL) {
        ebb_trace_message(worker, message, status, link);
    }
}
