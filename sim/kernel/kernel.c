#include "kernel/kernel.h"

#include <stdlib.h>

void ebb_init_kernel(struct ebb_kernel *kernel, struct ebb_arena *arena,
                     struct ebb_platform *platform) {
    kernel->arena = arena;
    kernel->platform = platform;
    kernel->end_time = EBB_NEVER;
    kernel->max_pending_bytes = SIZE_MAX;
    kernel->hosts = EBB_NEW(arena, struct ebb_host, platform->host_count);
    kernel->host_details = EBB_NEW(arena, struct ebb_host_detail, platform->host_count);
    for (uint32_t host = 0; host < platform->host_count; host++) {
        kernel->hosts[host] = (struct ebb_host){.is_up = true, .shutdown_time = EBB_NEVER};
    }
}

void ebb_register_worker(struct ebb_kernel *kernel, struct ebb_worker *worker) {
    worker->node.lane = (struct ebb_lane *)worker;
    worker->kernel = kernel;
    worker->index = (uint16_t)kernel->workers.count;
    worker->traffic =
        ebb_allocate(kernel->arena, kernel->group_count, (sizeof *worker->traffic + 63) / 64 * 64);
    EBB_PUSH(kernel->arena, kernel->workers, worker);
}

struct ebb_traffic ebb_get_kind_traffic(const struct ebb_kernel *kernel, size_t group,
                                        size_t kind) {
    struct ebb_traffic total = {};
    for (size_t i = 0; i < kernel->workers.count; i++) {
        total.messages += kernel->workers.items[i]->traffic[group][kind].messages;
        total.bytes += kernel->workers.items[i]->traffic[group][kind].bytes;
    }
    return total;
}

const char *ebb_format_kind(const struct ebb_node_group *group, size_t kind,
                            char buffer[static 16]) {
    const char *const *names = group->role.kinds;
    for (size_t i = 0; names != NULL && names[i] != NULL; i++) {
        if (i == kind) {
            return names[i];
        }
    }
    snprintf(buffer, 16, "kind %u", (uint8_t)kind);
    return kind == EBB_ACK_KIND ? "ack" : buffer;
}

void ebb_release_workers(struct ebb_kernel *kernel) {
    ebb_destroy_event_heap(&kernel->future_charges);
    for (size_t i = 0; i < kernel->workers.count; i++) {
        free(kernel->workers.items[i]->records.items);
        free(kernel->workers.items[i]->record_data.items);
        free(kernel->workers.items[i]->power_changes.items);
        free(kernel->workers.items[i]->deferred_charges.items);
        free(kernel->workers.items[i]->completed_tags.items);
    }
}
