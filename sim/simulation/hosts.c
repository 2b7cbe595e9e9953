/* The functions of <ebbsim/run.h> that describe hosts and tiers. */
#include "kernel/energy.h"
#include "platform/routes.h"
#include "simulation/run.h"

bool ebb_tier_find(const struct ebb_run *run, const char *name, struct ebb_tier *tier,
                   struct ebb_error *error) {
    return ebb_find_tier(&run->platform, name, tier, error);
}

bool ebb_tier_choose(const struct ebb_run *run, const char *const *name, struct ebb_tier otherwise,
                     struct ebb_tier *tier, struct ebb_error *error) {
    *tier = otherwise;
    return *name == NULL || ebb_tier_find(run, *name, tier, error) || ebb_blame(run, *name, error);
}

uint32_t ebb_host_count(const struct ebb_run *run) {
    return run->platform.host_count;
}

size_t ebb_tier_count(const struct ebb_run *run) {
    return run->platform.tiers.count;
}

struct ebb_tier ebb_tier_at(const struct ebb_run *run, size_t index) {
    return run->platform.tiers.items[index];
}

const char *ebb_host_name(const struct ebb_run *run, uint32_t host) {
    return ebb_get_host_name(&run->platform, host);
}

uint32_t ebb_host_parent(const struct ebb_run *run, uint32_t host) {
    return run->platform.hosts[host].parent;
}

double ebb_host_speed(const struct ebb_run *run, uint32_t host) {
    return run->platform.hosts[host].speed;
}

bool ebb_host_is_up(const struct ebb_run *run, uint32_t host) {
    return run->kernel.hosts[host].is_up;
}

double ebb_host_true_time(const struct ebb_run *run, uint32_t host, double clock) {
    const struct ebb_host_detail *detail = &run->kernel.host_details[host];
    return ebb_to_seconds(detail->clock_start) + clock / (1 + detail->clock_skew);
}

void ebb_measure_energy(struct ebb_run *run) {
    run->kernel.is_metered = run->kernel.is_instrumented = true;
    run->current->owner.meters = EBB_NEW(run->arena, struct ebb_meter, run->platform.host_count);
}

struct ebb_energy ebb_host_energy(const struct ebb_run *run, uint32_t host) {
    const struct ebb_meter *meters = run->current->owner.meters;
    return meters != NULL ? ebb_get_metered_energy(&run->kernel, &meters[host], host)
                          : (struct ebb_energy){NAN, NAN};
}

double ebb_get_host_cpu_time(const struct ebb_run *run, uint32_t host) {
    const struct ebb_meter *meters = run->current->owner.meters;
    return meters != NULL ? ebb_get_metered_cpu_time(&run->kernel, &meters[host], host) : NAN;
}

struct ebb_traffic ebb_get_host_traffic(const struct ebb_run *run, uint32_t host) {
    const struct ebb_meter *meters = run->current->owner.meters;
    return meters != NULL ? meters[host].sent : (struct ebb_traffic){};
}

/* A route is cached for each pair of attachment points that communicates. */
void ebb_expect_random_traffic(struct ebb_run *run, double message_count) {
    constexpr double ROUTE_BYTES = 250;
    const double pair_count = pow(run->platform.attachment_count, 2);
    if (pair_count > 0) {
        ebb_expect_memory(run, ROUTE_BYTES * pair_count * -expm1(-message_count / pair_count));
    }
}

bool ebb_require_routes(const struct ebb_run *run, struct ebb_tier first, struct ebb_tier second,
                        struct ebb_error *error) {
    return ebb_check_routes(&run->platform, first, second, error) ||
           ebb_blame(run, run->request->settings->platform->file, error);
}
