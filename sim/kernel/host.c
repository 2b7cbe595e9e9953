#include "kernel/host.h"

#include "kernel/connection.h"
#include "kernel/cpu.h"
#include "kernel/usage.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum transition {
    START,
    RECOVER,
    STOP,
};

static uint32_t count_nodes(const struct ebb_kernel *kernel, uint32_t host) {
    return kernel->host_node_offsets[host + 1] - kernel->host_node_offsets[host];
}

static const uint32_t *get_nodes(const struct ebb_kernel *kernel, uint32_t host) {
    return &kernel->host_nodes[kernel->host_node_offsets[host]];
}

/* Nodes stop in the reverse of the order in which they start. */
static void notify_nodes(struct ebb_worker *worker, enum transition transition) {
    const uint32_t *addresses = get_nodes(worker->kernel, worker->host);
    const uint32_t count = count_nodes(worker->kernel, worker->host);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t address = addresses[transition == STOP ? count - 1 - i : i];
        const struct ebb_node_group *group = ebb_get_node_group(worker->kernel, address);
        void (*const callbacks[])(struct ebb_node *) = {[START] = group->role.start,
                                                        [RECOVER] = group->role.recover,
                                                        [STOP] = group->role.stop};
        if (callbacks[transition] != NULL) {
            callbacks[transition](ebb_enter_node(worker, group, address));
        }
    }
}

static void reset_host(struct ebb_worker *worker) {
    const struct ebb_kernel *kernel = worker->kernel;
    notify_nodes(worker, STOP);
    const uint32_t *addresses = get_nodes(kernel, worker->host);
    for (uint32_t i = 0; i < count_nodes(kernel, worker->host); i++) {
        const struct ebb_node_group *group = ebb_get_node_group(kernel, addresses[i]);
        memset(ebb_get_node_state(group, addresses[i]), 0, group->role.state_size);
    }
    ebb_discard_computations(kernel, worker->host);
    ebb_destroy_connections(worker);
}

void ebb_start_nodes(struct ebb_worker *worker) {
    struct ebb_host *host = &worker->kernel->hosts[worker->host];
    if (host->has_started) {
        reset_host(worker);
    }
    host->has_started = true;
    notify_nodes(worker, START);
}

void ebb_recover_nodes(struct ebb_worker *worker) {
    notify_nodes(worker, RECOVER);
}

static void schedule_boot(const struct ebb_kernel *kernel, uint32_t host) {
    if (count_nodes(kernel, host) > 0) {
        kernel->backend.schedule_timer(ebb_acquire_worker(kernel, host), kernel->now,
                                       EBB_EVENT_BOOT, get_nodes(kernel, host)[0], 0);
    }
}

void ebb_boot_hosts(struct ebb_kernel *kernel) {
    for (uint32_t host = 0; host < kernel->platform->host_count; host++) {
        if (kernel->hosts[host].is_up) {
            schedule_boot(kernel, host);
        }
    }
}

static void update_outage(struct ebb_outage *outage, int64_t now, bool is_up) {
    assert(is_up == (outage->end == EBB_NEVER));
    *outage = is_up ? (struct ebb_outage){outage->start, now} : (struct ebb_outage){now, EBB_NEVER};
}

void ebb_delay_host_start(struct ebb_kernel *kernel, uint32_t host) {
    kernel->hosts[host].is_up = false;
    update_outage(&kernel->host_outages[host], 0, false);
}

void ebb_set_link_state(struct ebb_kernel *kernel, uint32_t link, bool is_up) {
    update_outage(&kernel->link_outages[link], kernel->now, is_up);
    kernel->backend.set_link_state(kernel, link);
}

void ebb_set_host_state(struct ebb_kernel *kernel, uint32_t host, bool is_up) {
    struct ebb_outage *outage = &kernel->host_outages[host];
    const int64_t time = EBB_MIN(kernel->now, kernel->hosts[host].shutdown_time);
    update_outage(outage, time, is_up);
    kernel->hosts[host].is_up = is_up;
    kernel->hosts[host].shutdown_time = EBB_NEVER;
    if (!is_up) {
        kernel->hosts[host].incarnation++;
        ebb_interrupt_computations(kernel, host, time);
    }
    if (kernel->host_usage != NULL) {
        kernel->host_usage[host].down_time += is_up ? outage->end - outage->start : 0;
        ebb_interrupt_transmissions(kernel, host, time);
    }
    kernel->backend.set_host_state(kernel, host, is_up);
    if (is_up) {
        schedule_boot(kernel, host);
    }
}

bool ebb_has_suspended_work(const struct ebb_kernel *kernel, uint32_t host) {
    const struct ebb_host_detail *detail = &kernel->host_details[host];
    return count_nodes(kernel, host) > 0 &&
           (!kernel->hosts[host].has_started || kernel->restarts_fresh ||
            detail->overdue_timers.count > 0 || detail->cpu.assigned_count > 0);
}

void ebb_shut_down_hosts(struct ebb_kernel *kernel) {
    for (uint32_t host = 0; host < kernel->platform->host_count; host++) {
        if (kernel->hosts[host].has_started) {
            struct ebb_worker *worker = ebb_acquire_worker(kernel, host);
            notify_nodes(worker, STOP);
            ebb_destroy_connections(worker);
        }
        free(kernel->host_details[host].overdue_timers.items);
        ebb_destroy_cpu(&kernel->host_details[host].cpu);
        if (kernel->host_usage != NULL) {
            free(kernel->host_usage[host].further_links);
        }
    }
}
