#include "platform/profiles.h"

struct polled_link {
    uint32_t link;
    double latency;
};

struct ebb_profile_monitor {
    EBB_VECTOR(struct polled_link) polled_links;
    void (*notify)(void *context);
    void *context;
};

static void add_change(struct ebb_platform *platform, enum ebb_profile_target target,
                       uint32_t index, double value) {
    EBB_PUSH(
        platform->arena, platform->profile_changes,
        (struct ebb_profile_change){ebb_to_ticks(ebb_simgrid_get_clock()), target, index, value});
    if (platform->profile_monitor->notify != NULL) {
        platform->profile_monitor->notify(platform->profile_monitor->context);
    }
}

static void handle_host_change(void *context, uint32_t host, bool is_speed) {
    struct ebb_platform *platform = context;
    const struct ebb_simgrid_host_state state =
        ebb_simgrid_get_host_state(platform->hosts[host].simgrid);
    add_change(platform, is_speed ? EBB_HOST_SPEED : EBB_HOST_STATE, host,
               is_speed ? state.speed * state.speed_factor : state.is_on);
}

static void handle_link_change(void *context, uint32_t link, bool is_bandwidth) {
    struct ebb_platform *platform = context;
    const struct ebb_simgrid_link_state state =
        ebb_simgrid_get_link_state(platform->links[link].simgrid);
    add_change(platform, is_bandwidth ? EBB_LINK_BANDWIDTH : EBB_LINK_STATE, link,
               is_bandwidth ? state.bandwidth : state.is_on);
}

void ebb_monitor_profiles(struct ebb_platform *platform) {
    struct ebb_profile_monitor *monitor = EBB_NEW(platform->arena, struct ebb_profile_monitor, 1);
    platform->profile_monitor = monitor;
    for (uint32_t host = 0; host < platform->host_count; host++) {
        handle_host_change(platform, host, false);
        handle_host_change(platform, host, true);
    }
    for (uint32_t link = 0; link < platform->link_count; link++) {
        const struct ebb_simgrid_link_state state =
            ebb_simgrid_get_link_state(platform->links[link].simgrid);
        if (!state.is_on) {
            handle_link_change(platform, link, false);
        }
        if (platform->links[link].has_latency_profile) {
            EBB_PUSH(platform->arena, monitor->polled_links,
                     (struct polled_link){link, state.latency});
        }
    }
    ebb_simgrid_listen(
        (struct ebb_simgrid_listener){platform, handle_host_change, handle_link_change});
}

void ebb_set_profile_callback(const struct ebb_platform *platform, void (*notify)(void *context),
                              void *context) {
    if (platform->profile_monitor != NULL) {
        platform->profile_monitor->notify = notify;
        platform->profile_monitor->context = context;
    }
}

void ebb_poll_latencies(struct ebb_platform *platform, int64_t time) {
    const struct ebb_profile_monitor *monitor = platform->profile_monitor;
    for (size_t i = 0; monitor != NULL && i < monitor->polled_links.count; i++) {
        struct polled_link *polled = &monitor->polled_links.items[i];
        const double latency =
            ebb_simgrid_get_link_state(platform->links[polled->link].simgrid).latency;
        if (latency != polled->latency) {
            polled->latency = latency;
            EBB_PUSH(platform->arena, platform->profile_changes,
                     (struct ebb_profile_change){time, EBB_LINK_LATENCY, polled->link, latency});
        }
    }
}
