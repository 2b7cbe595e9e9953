#include "simulation/fault_schedule.h"

#include "kernel/battery.h"
#include "kernel/cpu.h"
#include "kernel/host.h"
#include "platform/routes.h"
#include "simulation/fault_plan.h"
#include "simulation/trace_output.h"

#include <gsl/gsl_randist.h>
#include <stdlib.h>

/* The reasons for which a host can be down. It is up while none applies. */
struct host_causes {
    int64_t crashed_until;
    struct ebb_random churn_stream;
    bool is_churned_out;
    bool is_profile_off;
};

/* Likewise for a link. */
struct link_causes {
    uint32_t cut_count;
    bool is_profile_off;
    bool has_no_bandwidth;
};

struct ebb_fault_schedule {
    struct ebb_fault_plan plan;
    struct host_causes *hosts;
    struct link_causes *links;
    bool *has_begun;  /* by item of faults.events */
    bool *has_effect; /* likewise */
};

static void schedule_fault(struct ebb_run *run, int64_t time, enum ebb_global_event_type type,
                           uint32_t subject) {
    ebb_schedule_global_event(
        run, (struct ebb_global_event){.time = time, .type = type, .subject = subject});
}

static bool is_depleted(const struct ebb_kernel *kernel, uint32_t host) {
    return kernel->host_usage != NULL && kernel->host_usage[host].is_depleted;
}

static void schedule_battery_check(struct ebb_run *run, uint32_t host) {
    struct ebb_kernel *kernel = &run->kernel;
    if (kernel->hosts[host].is_up && !isinf(run->platform.hosts[host].battery_capacity)) {
        const int64_t previous_time = kernel->host_usage[host].check_time;
        const int64_t time = ebb_plan_battery_check(kernel, host);
        if (time != previous_time) {
            schedule_fault(run, time, EBB_FAULT_BATTERY_CHECK, host);
        }
    }
}

static void change_host_state(struct ebb_run *run, uint32_t host, bool is_up) {
    struct ebb_kernel *kernel = &run->kernel;
    const int64_t now = kernel->now;
    ebb_set_host_state(kernel, host, is_up);
    kernel->now = is_up ? now : kernel->host_outages[host].start; /* the time in the trace */
    if (!run->is_worker) {
        ebb_write_trace_host_state(run, host);
    }
    kernel->now = now;
}

static void update_host(struct ebb_run *run, uint32_t host) {
    struct ebb_kernel *kernel = &run->kernel;
    const struct host_causes *causes = &run->faults->hosts[host];
    const struct ebb_host_detail *detail = &kernel->host_details[host];
    const bool is_up = !causes->is_churned_out && !causes->is_profile_off &&
                       kernel->now >= causes->crashed_until && kernel->now >= detail->clock_start &&
                       kernel->now >= detail->switched_off_until && !is_depleted(kernel, host);
    if (is_up != kernel->hosts[host].is_up) {
        change_host_state(run, host, is_up);
        schedule_battery_check(run, host);
    }
}

/* Takes the host down if its battery has run out or a node has switched it off, which may have
 * happened during the last window. Otherwise schedules the next check. */
static void check_power(struct ebb_run *run, uint32_t host) {
    struct ebb_kernel *kernel = &run->kernel;
    if (!kernel->hosts[host].is_up) {
        return;
    }
    const int64_t time = EBB_MIN(kernel->now, kernel->hosts[host].shutdown_time);
    const int64_t switched_off_until = kernel->host_details[host].switched_off_until;
    if (ebb_get_remaining_energy(kernel, host, time) == 0) {
        kernel->host_usage[host].is_depleted = true;
        change_host_state(run, host, false);
    } else if (time == kernel->hosts[host].shutdown_time) {
        change_host_state(run, host, false);
        schedule_fault(run, switched_off_until, EBB_FAULT_UPDATE_HOST, host);
    } else {
        schedule_battery_check(run, host);
    }
}

static void update_link(struct ebb_run *run, uint32_t link) {
    const struct link_causes *causes = &run->faults->links[link];
    const bool is_up =
        causes->cut_count == 0 && !causes->is_profile_off && !causes->has_no_bandwidth;
    if (is_up != (run->kernel.link_outages[link].end != EBB_NEVER)) {
        ebb_set_link_state(&run->kernel, link, is_up);
        ebb_update_routes(&run->platform, link, is_up);
    }
}

static void schedule_churn_transition(struct ebb_run *run, uint32_t host) {
    const struct ebb_churn_settings *churn = run->request->settings->faults.churn;
    struct host_causes *causes = &run->faults->hosts[host];
    const int64_t duration = ebb_to_ticks(ebb_sample_distribution(
        causes->is_churned_out ? churn->down : churn->up, &causes->churn_stream));
    schedule_fault(run, run->kernel.now + EBB_MAX(duration, 1), EBB_FAULT_CHURN_TRANSITION, host);
}

static void sample_clocks(struct ebb_run *run) {
    const struct ebb_fault_settings *settings = &run->request->settings->faults;
    for (uint32_t host = 0; host < run->platform.host_count; host++) {
        struct ebb_host_detail *detail = &run->kernel.host_details[host];
        struct ebb_random random =
            ebb_get_host_stream(&run->platform, run->request->seed, "faults.clock", host);
        detail->clock_skew = settings->clock_skew * (2 * ebb_random_uniform(&random) - 1);
        if (settings->start_lag != NULL) {
            detail->clock_start =
                ebb_to_ticks(ebb_sample_distribution(settings->start_lag, &random));
        }
        if (detail->clock_start > 0) {
            ebb_delay_host_start(&run->kernel, host);
            schedule_fault(run, detail->clock_start, EBB_FAULT_UPDATE_HOST, host);
        }
    }
}

static void enable_outages(struct ebb_run *run) {
    const struct ebb_platform *platform = &run->platform;
    run->kernel.host_outages = EBB_NEW(run->arena, struct ebb_outage, platform->host_count);
    run->kernel.link_outages = EBB_NEW(run->arena, struct ebb_outage, platform->link_count);
    run->faults->hosts = EBB_NEW(run->arena, struct host_causes, platform->host_count);
    run->faults->links = EBB_NEW(run->arena, struct link_causes, platform->link_count);
    run->kernel.is_instrumented = true;
}

bool ebb_enable_host_switches(struct ebb_run *run, struct ebb_error *error) {
    const struct ebb_kernel *kernel = &run->kernel;
    for (size_t i = 0; i < kernel->group_count; i++) {
        if (!kernel->groups[i].role.switches_host_off) {
            continue;
        }
        if (!(kernel->backend.capabilities & EBB_SUPPORTS_ENERGY)) {
            return ebb_reject(run, run->request->settings->network.model, error,
                              "the nodes of %s switch their hosts off, which %s does not support",
                              kernel->groups[i].owner->name, kernel->backend.name);
        }
        if (kernel->host_outages == NULL) {
            enable_outages(run);
        }
    }
    return true;
}

static void configure_kernel(struct ebb_run *run) {
    const struct ebb_simulation_settings *settings = run->request->settings;
    const struct ebb_platform *platform = &run->platform;
    struct ebb_kernel *kernel = &run->kernel;
    const bool has_profiles = platform->has_host_profiles || platform->has_link_profiles;
    kernel->message_faults.loss_probability = settings->network.loss;
    kernel->message_faults.max_jitter = settings->network.jitter;
    kernel->restarts_fresh = settings->faults.restart == EBB_RESTART_FRESH;
    kernel->has_local_clocks =
        settings->faults.clock_skew > 0 || settings->faults.start_lag != NULL;
    kernel->is_instrumented |= settings->network.loss > 0;
    if (has_profiles || platform->has_batteries || ebb_settings_have_outages(settings)) {
        enable_outages(run);
    }
    run->expects_faults = settings->faults.expected == EBB_FAULTS_AUTO
                              ? has_profiles || ebb_settings_have_faults(settings)
                              : settings->faults.expected == EBB_FAULTS_EXPECTED;
}

bool ebb_create_fault_schedule(struct ebb_run *run, struct ebb_error *error) {
    const struct ebb_fault_settings *settings = &run->request->settings->faults;
    struct ebb_fault_schedule *faults = run->faults =
        EBB_NEW(run->arena, struct ebb_fault_schedule, 1);
    if (!ebb_read_fault_plan(run, &faults->plan, error)) {
        return false;
    }
    configure_kernel(run);
    if (run->request->mode != EBB_MODE_SIMULATE) {
        return true;
    }
    faults->has_begun = EBB_NEW(run->arena, bool, settings->events.count);
    faults->has_effect = EBB_NEW(run->arena, bool, settings->events.count);
    for (size_t i = 0; i < faults->plan.trace_rows.count; i++) {
        const struct ebb_churn_trace_row row = faults->plan.trace_rows.items[i];
        schedule_fault(run, row.time, row.is_up ? EBB_FAULT_TRACE_UP : EBB_FAULT_TRACE_DOWN,
                       row.host);
    }
    if (run->kernel.has_local_clocks) {
        sample_clocks(run);
    }
    for (uint32_t host = 0; run->platform.has_batteries && host < run->platform.host_count;
         host++) {
        schedule_battery_check(run, host);
    }
    const struct ebb_tier churn_hosts = faults->plan.churn_hosts;
    for (uint32_t host = churn_hosts.first; host < churn_hosts.first + churn_hosts.count; host++) {
        faults->hosts[host].churn_stream =
            ebb_get_host_stream(&run->platform, run->request->seed, "faults.churn", host);
        schedule_churn_transition(run, host);
    }
    for (uint32_t i = 0; i < settings->events.count; i++) {
        schedule_fault(run, ebb_to_ticks(settings->events.items[i].at), EBB_FAULT_BEGIN_EVENT, i);
    }
    return true;
}

/* The hosts that an event can affect, in random order. The caller frees them. */
static uint32_t *shuffle_candidates(const struct ebb_run *run, uint32_t event, uint32_t *count) {
    const struct ebb_planned_fault *planned = &run->faults->plan.events[event];
    uint32_t *hosts = EBB_NEW(NULL, uint32_t, planned->tier.count);
    *count = 0;
    for (uint32_t i = 0; i < planned->tier.count; i++) {
        const uint32_t host = planned->tier.first + i;
        if (planned->settings->recover == NULL ||
            run->faults->hosts[host].crashed_until > run->kernel.now) {
            hosts[(*count)++] = host;
        }
    }
    struct ebb_random random = ebb_random_stream(run->request->seed, "faults.events", event);
    const gsl_rng generator = ebb_random_gsl(&random);
    if (*count > 1) {
        gsl_ran_shuffle(&generator, hosts, *count, sizeof *hosts);
    }
    return hosts;
}

static int64_t get_end_time(const struct ebb_run *run,
                            const struct ebb_fault_event_settings *event) {
    return isnan(event->length) ? EBB_NEVER : run->kernel.now + ebb_to_ticks(event->length);
}

/* Returns whether there is more than one side. */
static bool begin_partition(struct ebb_run *run, uint32_t event) {
    const struct ebb_fault_event_settings *settings = run->faults->plan.events[event].settings;
    uint8_t *sides = EBB_NEW(run->arena, uint8_t, run->platform.host_count);
    uint32_t count = 0;
    uint32_t *hosts = shuffle_candidates(run, event, &count);
    size_t side = 0;
    double cumulative_fraction = settings->partition.items[0];
    for (uint32_t i = 0; i < count; i++) {
        while (side < settings->partition.count && i >= lround(cumulative_fraction * count)) {
            side++;
            cumulative_fraction +=
                side < settings->partition.count ? settings->partition.items[side] : 0;
        }
        sides[hosts[i]] = (uint8_t)(side + 1);
    }
    const bool has_several_sides = count > 0 && sides[hosts[0]] != sides[hosts[count - 1]];
    free(hosts);
    EBB_PUSH(run->arena, run->kernel.message_faults.partitions,
             (struct ebb_network_partition){event, sides});
    return has_several_sides;
}

static void end_partition(struct ebb_message_faults *faults, uint32_t event) {
    for (size_t i = 0; i < faults->partitions.count; i++) {
        if (faults->partitions.items[i].id == event) {
            faults->partitions.items[i] = faults->partitions.items[--faults->partitions.count];
        }
    }
}

/* Returns whether any link that carries routes is affected. */
static bool set_links_cut(struct ebb_run *run, ebb_indices links, bool is_cut) {
    bool has_effect = false;
    for (size_t i = 0; i < links.count; i++) {
        uint32_t *cut_count = &run->faults->links[links.items[i]].cut_count;
        *cut_count = is_cut ? *cut_count + 1 : *cut_count - 1;
        has_effect |= run->platform.links[links.items[i]].role != EBB_UNUSED_LINK;
        update_link(run, links.items[i]);
    }
    return has_effect;
}

/* Returns whether any host is affected. */
static bool crash_or_recover(struct ebb_run *run, const struct ebb_fault_event_settings *event,
                             const uint32_t *hosts, size_t count) {
    const int64_t end_time = get_end_time(run, event);
    bool has_effect = false;
    for (size_t i = 0; i < count; i++) {
        int64_t *crashed_until = &run->faults->hosts[hosts[i]].crashed_until;
        has_effect |= event->crash != NULL || *crashed_until > run->kernel.now;
        *crashed_until = event->crash != NULL ? EBB_MAX(*crashed_until, end_time) : 0;
        schedule_fault(run, end_time, EBB_FAULT_UPDATE_HOST, hosts[i]);
        update_host(run, hosts[i]);
    }
    return has_effect;
}

/* Returns whether the event has an effect. */
static bool begin_event(struct ebb_run *run, uint32_t event) {
    const struct ebb_planned_fault *planned = &run->faults->plan.events[event];
    const struct ebb_fault_event_settings *settings = planned->settings;
    if (settings->cut != NULL || settings->partition.count > 0) {
        schedule_fault(run, get_end_time(run, settings), EBB_FAULT_END_EVENT, event);
        return settings->cut != NULL ? set_links_cut(run, planned->links, true)
                                     : begin_partition(run, event);
    }
    if (planned->hosts.count > 0) {
        return crash_or_recover(run, settings, planned->hosts.items, planned->hosts.count);
    }
    const double fraction = (settings->crash != NULL ? settings->crash : settings->recover)->share;
    uint32_t count = 0;
    uint32_t *hosts = shuffle_candidates(run, event, &count);
    const bool has_effect =
        crash_or_recover(run, settings, hosts, (size_t)lround(fraction * count));
    free(hosts);
    return has_effect || fraction == 0; /* 0 is the usual baseline of a sweep */
}

/* A link without bandwidth is down, and keeps its last positive bandwidth. */
static void apply_profile_change(struct ebb_run *run, enum ebb_profile_target target,
                                 uint32_t index, double value) {
    switch (target) {
    case EBB_HOST_STATE:
        run->faults->hosts[index].is_profile_off = value == 0;
        update_host(run, index);
        return;
    case EBB_HOST_SPEED:
        ebb_set_cpu_speed(&run->kernel, index, value);
        schedule_battery_check(run, index);
        return;
    case EBB_LINK_STATE:
        run->faults->links[index].is_profile_off = value == 0;
        break;
    case EBB_LINK_BANDWIDTH:
        run->faults->links[index].has_no_bandwidth = value <= 0;
        run->platform.links[index].bandwidth =
            value > 0 ? value : run->platform.links[index].bandwidth;
        break;
    case EBB_LINK_LATENCY:
        run->platform.links[index].latency = ebb_to_ticks(value);
        break;
    }
    run->kernel.backend.set_link_state(&run->kernel, index);
    update_link(run, index);
}

void ebb_apply_fault(struct ebb_run *run, struct ebb_global_event event) {
    struct ebb_fault_schedule *faults = run->faults;
    switch (event.type) {
    case EBB_FAULT_BEGIN_EVENT:
        faults->has_begun[event.subject] = true;
        faults->has_effect[event.subject] = begin_event(run, event.subject);
        return;
    case EBB_FAULT_END_EVENT:
        end_partition(&run->kernel.message_faults, event.subject);
        set_links_cut(run, faults->plan.events[event.subject].links, false);
        return;
    case EBB_FAULT_CHURN_TRANSITION:
        faults->hosts[event.subject].is_churned_out = !faults->hosts[event.subject].is_churned_out;
        schedule_churn_transition(run, event.subject);
        break;
    case EBB_FAULT_BATTERY_CHECK: /* a later call of schedule_battery_check makes it stale */
        if (run->kernel.host_usage[event.subject].check_time == run->kernel.now) {
            check_power(run, event.subject);
        }
        return;
    case EBB_FAULT_TRACE_DOWN:
    case EBB_FAULT_TRACE_UP:
        faults->hosts[event.subject].is_churned_out = event.type == EBB_FAULT_TRACE_DOWN;
        break;
    case EBB_FAULT_UPDATE_HOST:
        break;
    default:
        apply_profile_change(run, (enum ebb_profile_target)(event.type - EBB_FAULT_PROFILE),
                             event.subject, event.value);
        return;
    }
    update_host(run, event.subject);
}

void ebb_report_ineffective_faults(struct ebb_run *run) {
    for (size_t i = 0; i < run->request->settings->faults.events.count; i++) {
        const struct ebb_planned_fault *planned = &run->faults->plan.events[i];
        const struct ebb_fault_event_settings *event = planned->settings;
        if (!run->faults->has_begun[i]) {
            ebb_run_warn(run,
                         "faults.events.%zu had no effect: the run ended before its time, %g s", i,
                         event->at);
        } else if (!run->faults->has_effect[i]) {
            ebb_run_warn(run, "faults.events.%zu had no effect: %s", i,
                         event->crash != NULL
                             ? ebb_format(run->arena, "%g%% of %u hosts rounds to none",
                                          100 * event->crash->share, planned->tier.count)
                         : event->recover != NULL ? "it selects no host that an event had crashed"
                         : event->cut != NULL     ? "no route uses its links"
                                                  : "all hosts are on one side");
        }
    }
}

void ebb_handle_platform_changes(struct ebb_run *run) {
    for (size_t i = 0; i < run->platform.profile_changes.count; i++) {
        const struct ebb_profile_change change = run->platform.profile_changes.items[i];
        ebb_schedule_global_event(
            run, (struct ebb_global_event){
                     .time = change.time,
                     .type = (enum ebb_global_event_type)(EBB_FAULT_PROFILE + change.target),
                     .subject = change.index,
                     .value = change.value,
                 });
    }
    run->platform.profile_changes.count = 0;
    if (run->kernel.host_outages != NULL || run->kernel.host_usage != NULL) {
        run->kernel.now = run->kernel.committed_time;
        const ebb_indices hosts = ebb_collect_power_changes(&run->kernel);
        for (size_t i = 0; i < hosts.count; i++) {
            check_power(run, hosts.items[i]);
        }
    }
}

/* The future of a profile is unknown, so a host that it has turned off may always recover. */
static bool can_recover(const struct ebb_run *run, uint32_t host) {
    const struct ebb_fault_plan *plan = &run->faults->plan;
    const struct host_causes *causes = &run->faults->hosts[host];
    const int64_t now = run->kernel.committed_time;
    return !is_depleted(&run->kernel, host) &&
           run->kernel.host_details[host].switched_off_until < EBB_NEVER &&
           (causes->crashed_until < EBB_NEVER || now <= plan->last_recovery_time) &&
           (!causes->is_churned_out || plan->churn_hosts.count > 0 || now <= plan->trace_end_time);
}

bool ebb_is_awaiting_hosts(const struct ebb_run *run) {
    const struct ebb_kernel *kernel = &run->kernel;
    for (uint32_t host = 0; kernel->host_outages != NULL && host < run->platform.host_count;
         host++) {
        if (ebb_is_cpu_stalled(kernel, host) ||
            (!kernel->hosts[host].is_up && ebb_has_suspended_work(kernel, host) &&
             can_recover(run, host))) {
            return true;
        }
    }
    return false;
}
