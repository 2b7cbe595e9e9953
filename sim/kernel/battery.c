#include "kernel/battery.h"

#include <gsl/gsl_sort_uint.h>

/* A depletion that is nearer than this, about 4 ms, is checked at its exact time. */
constexpr int64_t EXACT_CHECK_TICKS = 1 << 22;

double ebb_get_remaining_energy(const struct ebb_kernel *kernel, uint32_t host, int64_t time) {
    const double capacity = kernel->platform->hosts[host].battery_capacity;
    return isinf(capacity) ? capacity
                           : fmax(capacity - ebb_get_host_consumption(kernel, host, time).total, 0);
}

/* Newton's method from `time`. Without new work the power only falls, so no step passes the root.
 */
static int64_t predict_depletion(const struct ebb_kernel *kernel, uint32_t host, int64_t time) {
    const double capacity = kernel->platform->hosts[host].battery_capacity;
    while (time < EBB_NEVER) {
        const struct ebb_consumption consumption = ebb_get_host_consumption(kernel, host, time);
        if (consumption.total >= capacity) {
            return time;
        }
        const int64_t step = ebb_to_ticks((capacity - consumption.total) / consumption.power);
        time += EBB_MAX(step, 1);
    }
    return EBB_NEVER;
}

/* Also updates `safe_link_time`, with half of the energy that remains as a margin for rounding. */
static bool is_depleted_by_check(const struct ebb_kernel *kernel, uint32_t host) {
    struct ebb_host_usage *usage = &kernel->host_usage[host];
    const double energy = ebb_get_remaining_energy(kernel, host, usage->check_time);
    const double link_power = kernel->platform->hosts[host].link_power;
    usage->safe_link_time =
        usage->link_time + (energy > 0 ? ebb_to_ticks(energy / 2 / link_power) : 0);
    return energy == 0;
}

void ebb_request_shutdown(struct ebb_worker *worker, uint32_t host, int64_t time) {
    int64_t *shutdown_time = &worker->kernel->hosts[host].shutdown_time;
    if (*shutdown_time == EBB_NEVER) {
        EBB_PUSH(NULL, worker->power_changes, host);
    }
    *shutdown_time = EBB_MIN(*shutdown_time, time);
}

void ebb_update_battery(struct ebb_worker *worker, uint32_t host, int64_t time) {
    const struct ebb_kernel *kernel = worker->kernel;
    if (kernel->platform->has_batteries && ebb_is_host_running(kernel, host, time) &&
        is_depleted_by_check(kernel, host)) {
        ebb_request_shutdown(worker, host, predict_depletion(kernel, host, time));
    }
}

static bool exceeds_safe_link_time(const struct ebb_kernel *kernel, uint32_t host) {
    return kernel->host_usage[host].link_time >= kernel->host_usage[host].safe_link_time;
}

void ebb_apply_link_charge(struct ebb_worker *worker, struct ebb_link_charge charge) {
    ebb_add_host_link_time(worker->kernel, charge);
    if (exceeds_safe_link_time(worker->kernel, charge.host)) {
        ebb_update_battery(worker, charge.host, charge.start_time);
    }
}

static void apply_deferred_charge(struct ebb_kernel *kernel, struct ebb_link_charge charge) {
    ebb_add_host_link_time(kernel, charge);
    if (exceeds_safe_link_time(kernel, charge.host) && is_depleted_by_check(kernel, charge.host)) {
        EBB_PUSH(kernel->arena, kernel->power_changes, charge.host);
    }
}

/* The charge is the payload of an event, whose `send_time` is the time of this call. */
static void postpone_charge(struct ebb_kernel *kernel, struct ebb_link_charge charge) {
    struct ebb_event *event = ebb_create_event(&(struct ebb_event){
        .time = charge.start_time, .send_time = kernel->now, .size = sizeof charge});
    *(struct ebb_link_charge *)(event + 1) = charge;
    ebb_push_event(&kernel->future_charges, event);
}

/* Whether an outage or a handover at or after `time` has dropped the charge's packet. */
static bool is_charge_cancelled(const struct ebb_kernel *kernel, struct ebb_link_charge charge,
                                int64_t time) {
    const struct ebb_link *link = &kernel->platform->links[charge.link];
    if (link->has_association && kernel->platform->associations[charge.host].start_time >= time) {
        return true;
    }
    if (kernel->host_outages == NULL) {
        return false;
    }
    const uint32_t parent =
        link->is_on_channel ? kernel->platform->links[link->channel].from : EBB_NO_HOST;
    return kernel->host_outages[charge.host].end > time ||
           kernel->link_outages[charge.link].end > time ||
           (link->is_on_channel && kernel->link_outages[link->channel].end > time) ||
           (parent != EBB_NO_HOST && kernel->host_outages[parent].end > time);
}

static void apply_due_charges(struct ebb_kernel *kernel) {
    while (ebb_peek_event_time(&kernel->future_charges) <= kernel->now) {
        struct ebb_event *event = ebb_pop_event(&kernel->future_charges);
        const struct ebb_link_charge charge = *(const struct ebb_link_charge *)(event + 1);
        if (!is_charge_cancelled(kernel, charge, event->send_time)) {
            apply_deferred_charge(kernel, charge);
        }
        ebb_release_event(event);
    }
}

/* The charges of one link are in one worker's buffer, in order, and those of different links
 * commute. So the result does not depend on the number of workers. */
ebb_indices ebb_collect_power_changes(struct ebb_kernel *kernel) {
    ebb_indices *hosts = &kernel->power_changes;
    hosts->count = 0;
    apply_due_charges(kernel);
    for (size_t i = 0; i < kernel->workers.count; i++) {
        struct ebb_worker *worker = kernel->workers.items[i];
        for (size_t j = 0; j < worker->power_changes.count; j++) {
            EBB_PUSH(kernel->arena, *hosts, worker->power_changes.items[j]);
        }
        for (size_t j = 0; j < worker->deferred_charges.count; j++) {
            const struct ebb_link_charge charge = worker->deferred_charges.items[j];
            if (charge.start_time > kernel->now) {
                postpone_charge(kernel, charge);
            } else {
                apply_deferred_charge(kernel, charge);
            }
        }
        worker->power_changes.count = worker->deferred_charges.count = 0;
    }
    if (hosts->count > 1) {
        gsl_sort_uint(hosts->items, 1, hosts->count);
    }
    return *hosts;
}

/* A distant depletion is checked at most halfway, so that few charges move it before the check. The
 * time is a multiple of a power of two, so that hosts share barriers and those split no window. */
int64_t ebb_plan_battery_check(struct ebb_kernel *kernel, uint32_t host) {
    int64_t time = predict_depletion(kernel, host, kernel->now);
    if (time < EBB_NEVER && time - kernel->now > EXACT_CHECK_TICKS) {
        const int64_t half = (time - kernel->now) / 2;
        const int64_t period = INT64_C(1) << (63 - __builtin_clzll((uint64_t)half));
        time = (kernel->now + half) / period * period;
    }
    kernel->hosts[host].shutdown_time = EBB_NEVER;
    kernel->host_usage[host].safe_link_time = 0;
    return kernel->host_usage[host].check_time = time;
}
