#include "kernel/energy.h"

#include "kernel/battery.h"
#include "kernel/cpu.h"

#include <stdatomic.h>

struct ebb_link_users ebb_get_link_users(const struct ebb_kernel *kernel,
                                         const struct ebb_link_use *use) {
    if (kernel->platform->file == NULL) {
        const uint32_t owner = kernel->platform->links[use->link].owner;
        return (struct ebb_link_users){owner != EBB_NO_HOST, {owner}};
    }
    const struct ebb_event *packet = use->packet;
    struct ebb_link ends = kernel->platform->links[use->link];
    if (ends.from == EBB_NO_HOST && ends.to == EBB_NO_HOST) {
        ends.from = use->is_first ? ebb_get_node_host(kernel, packet->from) : EBB_NO_HOST;
        ends.to = use->is_last ? ebb_get_node_host(kernel, packet->to) : EBB_NO_HOST;
    }
    struct ebb_link_users users = {};
    const uint32_t hosts[] = {ends.from, ends.to};
    for (size_t i = 0; i < EBB_COUNT(hosts); i++) {
        if (hosts[i] != EBB_NO_HOST && ebb_is_own_link(kernel->platform, &ends, hosts[i])) {
            users.hosts[users.count++] = hosts[i];
        }
    }
    return users;
}

void ebb_charge_model_link_time(const struct ebb_kernel *kernel, const struct ebb_link_use *use) {
    struct ebb_meter *meters = ebb_get_node_group(kernel, use->packet->from)->owner->meters;
    if (meters == NULL) {
        return;
    }
    const struct ebb_link_users users = ebb_get_link_users(kernel, use);
    for (size_t i = 0; i < users.count; i++) {
        atomic_fetch_add_explicit(&meters[users.hosts[i]].link_time, use->duration,
                                  memory_order_relaxed);
    }
}

void ebb_charge_host_link_time(const struct ebb_kernel *kernel, const struct ebb_link_use *use,
                               int64_t start_time) {
    const struct ebb_link_users users = ebb_get_link_users(kernel, use);
    for (size_t i = 0; i < users.count; i++) {
        const struct ebb_link_context context =
            kernel->backend.get_link_context(kernel, use->link, users.hosts[i]);
        const struct ebb_link_charge charge = {
            users.hosts[i], use->link, EBB_MAX(start_time, context.departure_time - use->duration),
            use->duration};
        if (context.is_concurrent || charge.start_time > start_time) {
            EBB_PUSH(NULL, context.worker->deferred_charges, charge);
        } else {
            ebb_apply_link_charge(context.worker, charge);
        }
    }
}

void ebb_charge_link_time(const struct ebb_kernel *kernel, const struct ebb_event *packet,
                          uint32_t link, bool is_first, bool is_last, int64_t duration) {
    const struct ebb_link_use use = {packet, link, is_first, is_last, duration};
    ebb_charge_model_link_time(kernel, &use);
    if (kernel->host_usage != NULL) {
        ebb_charge_host_link_time(kernel, &use, packet->time);
    }
}

double ebb_get_metered_cpu_time(const struct ebb_kernel *kernel, const struct ebb_meter *meter,
                                uint32_t host) {
    const struct ebb_cpu *cpu = &kernel->host_details[host].cpu;
    int64_t cpu_time = meter->cpu_time;
    for (size_t i = 0; i < cpu->cores.count; i++) {
        if (cpu->cores.items[i].meter == meter) {
            cpu_time += ebb_get_uncharged_time(&cpu->cores.items[i], kernel->now);
        }
    }
    return ebb_to_seconds(cpu_time);
}

struct ebb_energy ebb_get_metered_energy(const struct ebb_kernel *kernel,
                                         const struct ebb_meter *meter, uint32_t host) {
    const struct ebb_platform_host *power = &kernel->platform->hosts[host];
    return (struct ebb_energy){ebb_get_metered_cpu_time(kernel, meter, host) * power->cpu_power,
                               ebb_to_seconds(meter->link_time) * power->link_power};
}
