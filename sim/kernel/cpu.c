#include "kernel/cpu.h"

#include "kernel/records.h"

#include <stdlib.h>

static struct ebb_cpu *get_cpu(const struct ebb_kernel *kernel, uint32_t host) {
    return &kernel->host_details[host].cpu;
}

static double get_speed(const struct ebb_kernel *kernel, uint32_t host) {
    const struct ebb_cpu *cpu = get_cpu(kernel, host);
    return cpu->has_profile_speed ? cpu->profile_speed : kernel->platform->hosts[host].speed;
}

void ebb_charge_cpu_time(const struct ebb_kernel *kernel, uint32_t host,
                         const struct ebb_core *core, int64_t duration) {
    if (core->meter != NULL) {
        core->meter->cpu_time += duration;
    }
    if (kernel->host_usage != NULL) {
        kernel->host_usage[host].cpu_time += duration;
    }
}

/* A profile may set the speed to 0, which stalls the computation until the next change. That time
 * is charged when it is interrupted, since EBB_NEVER on each core would overflow the meter. The
 * timer's tag is the core's generation above its index. */
static void run_remaining_flops(struct ebb_worker *worker, struct ebb_core *core) {
    const struct ebb_kernel *kernel = worker->kernel;
    const int64_t duration =
        core->remaining_flops > 0
            ? ebb_to_ticks(core->remaining_flops / get_speed(kernel, worker->host))
            : 0;
    core->start_time = worker->now;
    core->busy_until = EBB_MIN(worker->now + duration, EBB_NEVER);
    if (core->busy_until < EBB_NEVER) {
        ebb_charge_cpu_time(kernel, worker->host, core, duration);
        const uint64_t index = (uint64_t)(core - get_cpu(kernel, worker->host)->cores.items);
        kernel->backend.schedule_timer(worker, core->busy_until, EBB_EVENT_COMPUTATION_DONE,
                                       core->computation.address,
                                       (uint64_t)core->generation << 32 | index);
    }
}

static void run_from_beginning(struct ebb_worker *worker, struct ebb_core *core) {
    core->remaining_flops = core->computation.flops;
    run_remaining_flops(worker, core);
}

EBB_INLINED void start_computation(struct ebb_worker *worker, struct ebb_core *core,
                                   struct ebb_computation computation) {
    struct ebb_meter *meters =
        ebb_get_node_group(worker->kernel, computation.address)->owner->meters;
    core->computation = computation;
    core->sequence_number = get_cpu(worker->kernel, worker->host)->started_count++;
    core->meter = meters != NULL ? &meters[worker->host] : NULL;
    run_from_beginning(worker, core);
}

static void add_core(struct ebb_cpu *cpu) {
    if (cpu->cores.count == 0) {
        cpu->cores.items = &cpu->first_core;
        cpu->cores.count = cpu->cores.capacity = 1;
        return;
    }
    if (cpu->cores.items == &cpu->first_core) {
        cpu->cores.items = ebb_copy(NULL, &cpu->first_core, sizeof cpu->first_core);
    }
    EBB_PUSH(NULL, cpu->cores, (struct ebb_core){});
}

static struct ebb_core *assign_core(struct ebb_cpu *cpu) {
    if (cpu->assigned_count++ == cpu->cores.count) {
        add_core(cpu);
    }
    struct ebb_core *core = cpu->cores.items;
    while (core->is_assigned) {
        core++;
    }
    core->is_assigned = true;
    return core;
}

void ebb_enqueue_computation(struct ebb_worker *worker, double flops, uint64_t tag) {
    const struct ebb_computation computation = {worker->node.address, flops, tag};
    const struct ebb_platform_host *host = &worker->kernel->platform->hosts[worker->host];
    if (computation.flops > 0 && host->speed <= 0) {
        ebb_reject_platform_use(worker, "a computation needs a speed above 0 on host", EBB_NO_HOST);
        return;
    }
    struct ebb_cpu *cpu = get_cpu(worker->kernel, worker->host);
    if (cpu->assigned_count < host->core_count) {
        start_computation(worker, assign_core(cpu), computation);
    } else {
        EBB_RING_PUSH(cpu->queue, computation);
        cpu->queued_flops += computation.flops;
    }
}

/* The core with the same node's latest earlier computation, or NULL if none is in progress. */
static struct ebb_core *find_predecessor(const struct ebb_cpu *cpu, const struct ebb_core *core) {
    struct ebb_core *predecessor = NULL;
    for (size_t i = 0; i < cpu->cores.count; i++) {
        struct ebb_core *other = &cpu->cores.items[i];
        if (other->is_assigned && other->computation.address == core->computation.address &&
            other->sequence_number < core->sequence_number &&
            (predecessor == NULL || other->sequence_number > predecessor->sequence_number)) {
            predecessor = other;
        }
    }
    return predecessor;
}

ebb_tags ebb_complete_computation(struct ebb_worker *worker, const struct ebb_event *event) {
    struct ebb_cpu *cpu = get_cpu(worker->kernel, worker->host);
    struct ebb_core *core = &cpu->cores.items[(uint32_t)event->tag];
    worker->completed_tags.count = 0;
    if (event->tag >> 32 != core->generation) {
        return worker->completed_tags;
    }
    struct ebb_core *predecessor = find_predecessor(cpu, core);
    ebb_tags *tags = predecessor != NULL ? &predecessor->deferred_tags : &worker->completed_tags;
    EBB_PUSH(NULL, *tags, core->computation.tag);
    for (size_t i = 0; i < core->deferred_tags.count; i++) {
        EBB_PUSH(NULL, *tags, core->deferred_tags.items[i]);
    }
    core->deferred_tags.count = 0;
    if (cpu->queue.count > 0) {
        start_computation(worker, core, EBB_RING_AT(cpu->queue, 0));
        EBB_RING_POP(cpu->queue);
        cpu->queued_flops = cpu->queue.count > 0 ? cpu->queued_flops - core->computation.flops : 0;
    } else {
        core->is_assigned = false;
        cpu->assigned_count--;
    }
    return worker->completed_tags;
}

void ebb_restart_computations(struct ebb_worker *worker) {
    const struct ebb_cpu *cpu = get_cpu(worker->kernel, worker->host);
    for (size_t i = 0; i < cpu->cores.count; i++) {
        if (cpu->cores.items[i].is_assigned) {
            run_from_beginning(worker, &cpu->cores.items[i]);
        }
    }
}

void ebb_discard_computations(const struct ebb_kernel *kernel, uint32_t host) {
    struct ebb_cpu *cpu = get_cpu(kernel, host);
    cpu->queue.count = 0;
    cpu->queued_flops = 0;
    cpu->assigned_count = 0;
    for (size_t i = 0; i < cpu->cores.count; i++) {
        cpu->cores.items[i].is_assigned = false;
        cpu->cores.items[i].deferred_tags.count = 0;
        cpu->cores.items[i].generation++;
    }
}

int64_t ebb_get_uncharged_time(const struct ebb_core *core, int64_t now) {
    return core->busy_until == EBB_NEVER ? now - core->start_time
                                         : EBB_MIN(now - core->busy_until, 0);
}

double ebb_get_cpu_backlog_seconds(const struct ebb_kernel *kernel, uint32_t host, int64_t now) {
    const struct ebb_cpu *cpu = get_cpu(kernel, host);
    double seconds = cpu->queued_flops > 0 ? cpu->queued_flops / get_speed(kernel, host) : 0;
    for (size_t i = 0; i < cpu->cores.count; i++) {
        const int64_t busy_until = cpu->cores.items[i].busy_until;
        seconds +=
            busy_until == EBB_NEVER ? INFINITY : ebb_to_seconds(EBB_MAX(busy_until - now, 0));
    }
    return seconds / kernel->platform->hosts[host].core_count;
}

static void interrupt_core(const struct ebb_kernel *kernel, uint32_t host, struct ebb_core *core,
                           int64_t time) {
    core->generation++;
    ebb_charge_cpu_time(kernel, host, core, ebb_get_uncharged_time(core, time));
    core->busy_until = EBB_MIN(core->busy_until, time);
}

void ebb_interrupt_computations(const struct ebb_kernel *kernel, uint32_t host, int64_t time) {
    const struct ebb_cpu *cpu = get_cpu(kernel, host);
    for (size_t i = 0; i < cpu->cores.count; i++) {
        interrupt_core(kernel, host, &cpu->cores.items[i], time);
    }
}

void ebb_set_cpu_speed(const struct ebb_kernel *kernel, uint32_t host, double speed) {
    struct ebb_cpu *cpu = get_cpu(kernel, host);
    const double previous_speed = get_speed(kernel, host);
    cpu->profile_speed = speed;
    cpu->has_profile_speed = true;
    for (size_t i = 0; i < cpu->cores.count; i++) {
        struct ebb_core *core = &cpu->cores.items[i];
        if (core->busy_until > kernel->now) {
            core->remaining_flops -=
                ebb_to_seconds(kernel->now - core->start_time) * previous_speed;
            interrupt_core(kernel, host, core, kernel->now);
            run_remaining_flops(ebb_acquire_worker(kernel, host), core);
        }
    }
}

bool ebb_is_cpu_stalled(const struct ebb_kernel *kernel, uint32_t host) {
    const struct ebb_cpu *cpu = get_cpu(kernel, host);
    for (size_t i = 0; i < cpu->cores.count; i++) {
        if (cpu->cores.items[i].busy_until == EBB_NEVER) {
            return true;
        }
    }
    return false;
}

void ebb_destroy_cpu(struct ebb_cpu *cpu) {
    for (size_t i = 0; i < cpu->cores.count; i++) {
        free(cpu->cores.items[i].deferred_tags.items);
    }
    if (cpu->cores.items != &cpu->first_core) {
        free(cpu->cores.items);
    }
    free(cpu->queue.items);
}
