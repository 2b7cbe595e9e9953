#include "kernel/fake_backend.h"

#include "kernel/dispatch.h"
#include "kernel/host.h"
#include "kernel/node_table.h"

#include <string.h>

static struct ebb_event *store_event(const struct fake_backend *fake, struct ebb_event header) {
    struct ebb_event *event = ebb_allocate(fake->kernel.arena, 1, ebb_get_event_size(&header));
    *event = header;
    return event;
}

static void *allocate_message(struct ebb_worker *worker, uint32_t, struct ebb_envelope envelope,
                              int64_t delay) {
    struct fake_backend *fake = (struct fake_backend *)worker;
    struct ebb_event *message =
        store_event(fake, ebb_make_message_header(worker, worker->now + delay, envelope, false));
    EBB_PUSH(fake->kernel.arena, fake->messages, message);
    return message + 1;
}

static void schedule_timer(struct ebb_worker *worker, int64_t time, enum ebb_event_class type,
                           uint32_t address, uint64_t tag) {
    struct fake_backend *fake = (struct fake_backend *)worker;
    EBB_PUSH(fake->kernel.arena, fake->timers,
             store_event(fake, ebb_make_timer_header(worker, time, type, address, tag)));
}

static struct ebb_worker *get_worker(const struct ebb_kernel *kernel, uint32_t) {
    return kernel->backend_state;
}

struct fake_backend *create_fake_backend(const struct ebb_role *role, uint32_t count) {
    struct ebb_arena *arena = ebb_arena_create();
    struct fake_backend *fake = EBB_NEW(arena, struct fake_backend, 1);
    struct ebb_kernel *kernel = &fake->kernel;
    fake->owner.name = "fake";
    fake->platform.host_count = count;
    fake->platform.hosts = EBB_NEW(arena, struct ebb_platform_host, count);
    for (uint32_t host = 0; host < count; host++) {
        fake->platform.hosts[host].speed = 1e9;
        fake->platform.hosts[host].core_count = 1;
    }
    ebb_init_kernel(kernel, arena, &fake->platform);
    kernel->backend = (struct ebb_backend){.name = "fake",
                                           .get_worker = get_worker,
                                           .allocate_message = allocate_message,
                                           .schedule_timer = schedule_timer};
    kernel->backend_state = fake;
    kernel->mtu = 1500;
    ebb_allocate_node_states(kernel, ebb_add_node_group(kernel, &fake->owner, role, count, NULL));
    ebb_finalize_node_table(kernel, 1);
    ebb_register_worker(kernel, &fake->worker);
    ebb_boot_hosts(kernel);
    for (uint32_t host = 0; host < count; host++) {
        fire_next_timer(fake);
    }
    return fake;
}

void dispatch_at(struct fake_backend *fake, const struct ebb_event *message, double time) {
    ebb_dispatch_event(&fake->worker, message, ebb_to_ticks(time));
}

void deliver_message(struct fake_backend *fake, double time, uint32_t from, uint32_t to,
                     const void *data, size_t size) {
    struct ebb_event *message =
        store_event(fake, (struct ebb_event){.to = to, .from = from, .size = (uint32_t)size});
    memcpy(message + 1, data, size);
    dispatch_at(fake, message, time);
}

bool fire_next_timer(struct fake_backend *fake) {
    if (fake->timers.count == 0) {
        return false;
    }
    struct ebb_event **earliest = fake->timers.items;
    for (size_t i = 1; i < fake->timers.count; i++) {
        earliest = ebb_is_event_before(fake->timers.items[i], *earliest) ? &fake->timers.items[i]
                                                                         : earliest;
    }
    const struct ebb_event *timer = *earliest;
    *earliest = fake->timers.items[--fake->timers.count];
    ebb_dispatch_event(&fake->worker, timer, timer->time);
    return true;
}

void destroy_fake_backend(struct fake_backend *fake) {
    ebb_shut_down_hosts(&fake->kernel);
    ebb_release_workers(&fake->kernel);
    ebb_arena_destroy(fake->kernel.arena);
}
