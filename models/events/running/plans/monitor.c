#include "running/plans/monitor.h"

#include "quality/estimate.h"
#include "running/workload/workload.h"

#include <stdlib.h>

static bool has_down_member(const struct ebb_quality_monitor *monitor,
                            const struct ebb_service *service) {
    bool is_down = false;
    for (size_t i = 0; i < service->members.count; i++) {
        is_down |= monitor->down[service->members.items[i]];
    }
    return is_down;
}

void ebb_quality_monitor_init(struct ebb_quality_monitor *monitor,
                              const struct ebb_repository *repository) {
    const size_t count = repository->services.count;
    *monitor = (struct ebb_quality_monitor){
        .repository = repository,
        .qualities = EBB_NEW(NULL, struct ebb_quality, count),
        .down = EBB_NEW(NULL, bool, count),
        .services = EBB_NEW(NULL, struct ebb_monitored_service, count),
        .plans = EBB_NEW(NULL, struct ebb_monitored_plan, repository->requests.count),
        .marked = EBB_NEW(NULL, bool, repository->requests.count),
    };
    for (size_t i = 0; i < count; i++) {
        monitor->qualities[i] = monitor->services[i].reported =
            repository->services.items[i].quality;
        const struct ebb_service *service = &repository->services.items[i];
        monitor->down[i] = ebb_is_down(&monitor->qualities[i]) || service->is_published ||
                           has_down_member(monitor, service);
    }
}

void ebb_quality_monitor_free(struct ebb_quality_monitor *monitor) {
    if (monitor->repository == NULL) {
        return;
    }
    for (size_t i = 0; i < monitor->repository->services.count; i++) {
        free(monitor->services[i].requests.items);
    }
    for (size_t i = 0; i < monitor->repository->requests.count; i++) {
        free(monitor->plans[i].query);
        free(monitor->plans[i].services.items);
    }
    free(monitor->qualities);
    free(monitor->down);
    free(monitor->services);
    free(monitor->plans);
    free(monitor->changes.items);
    free(monitor->affected.items);
    free(monitor->marked);
}

/* Positive if `to` is worse than `from`. */
static double compute_degradation(enum ebb_dimension dimension, const struct ebb_quality *from,
                                  const struct ebb_quality *to) {
    const double rise = to->value[dimension] - from->value[dimension];
    return dimension >= EBB_Q_AVAILABILITY ? -rise : rise;
}

static void mark_requests(struct ebb_quality_monitor *monitor, uint32_t service) {
    const ebb_index_list *requests = &monitor->services[service].requests;
    for (size_t i = 0; i < requests->count; i++) {
        if (!monitor->marked[requests->items[i]]) {
            monitor->marked[requests->items[i]] = true;
            EBB_PUSH(NULL, monitor->affected, requests->items[i]);
        }
    }
}

static uint32_t find_down_service(const struct ebb_quality_monitor *monitor, uint32_t request) {
    const ebb_index_list *services = &monitor->plans[request].services;
    for (size_t i = 0; i < services->count; i++) {
        if (monitor->down[services->items[i]]) {
            return services->items[i];
        }
    }
    return EBB_NO_INDEX;
}

/* A published request has the quality of its current plan, and is down without one. */
static bool estimate_published(const struct ebb_quality_monitor *monitor,
                               const struct ebb_service *service, struct ebb_quality *quality) {
    const struct ebb_event_query *plan = monitor->plans[service->request].query;
    if (plan == NULL) {
        return false;
    }
    *quality = ebb_pattern_quality(monitor->repository, plan->pattern, monitor->qualities);
    quality->value[EBB_Q_BANDWIDTH] = 0; /* subscribers receive only its results */
    *quality = ebb_quality_merge(&service->stated, *quality);
    return find_down_service(monitor, service->request) == EBB_NO_INDEX;
}

/* Stores a service's current quality. Returns whether everything that it depends on is up. */
static bool estimate_service(const struct ebb_quality_monitor *monitor, uint32_t index,
                             struct ebb_quality *quality) {
    const struct ebb_service *service = &monitor->repository->services.items[index];
    if (service->is_published) {
        return estimate_published(monitor, service, quality);
    }
    *quality = ebb_is_sensor(service)
                   ? monitor->services[index].reported
                   : ebb_service_quality(monitor->repository, index, monitor->qualities);
    return !has_down_member(monitor, service);
}

/* Recomputes a service's quality from its own report or its members. Returns whether it changed. */
static bool recompute_quality(struct ebb_quality_monitor *monitor, uint32_t index) {
    struct ebb_quality quality = monitor->qualities[index];
    const bool down = !estimate_service(monitor, index, &quality) ||
                      monitor->services[index].unreachable || ebb_is_down(&quality);
    bool changed = down != monitor->down[index];
    bool improved = changed;
    for (enum ebb_dimension d = 0; d < EBB_DIMENSIONS; d++) {
        changed |= compute_degradation(d, &monitor->qualities[index], &quality) != 0;
        improved |= compute_degradation(d, &monitor->qualities[index], &quality) < 0;
    }
    monitor->qualities[index] = quality;
    monitor->down[index] = down;
    if (changed) {
        EBB_PUSH(NULL, monitor->changes, {.service = index, .improved = improved && !down});
        mark_requests(monitor, index);
    }
    return changed;
}

static void mark_stale(struct ebb_quality_monitor *monitor, uint32_t service,
                       ebb_index_list *stale) {
    if (!monitor->services[service].stale) {
        monitor->services[service].stale = true;
        EBB_PUSH(NULL, *stale, service);
    }
}

static void mark_users_stale(struct ebb_quality_monitor *monitor, uint32_t index,
                             ebb_index_list *stale) {
    const struct ebb_repository *repository = monitor->repository;
    const struct ebb_service *service = &repository->services.items[index];
    for (size_t i = 0; i < service->users.count; i++) {
        mark_stale(monitor, service->users.items[i], stale);
    }
    const ebb_index_list *requests = &monitor->services[index].requests;
    for (size_t i = 0; i < requests->count; i++) {
        const struct ebb_event_request *request = &repository->requests.items[requests->items[i]];
        if (request->is_published) {
            mark_stale(monitor, request->service, stale);
        }
    }
}

/* Members have lower indices than their users, so processing stale services in index order
 * recomputes each once. */
static void propagate_change(struct ebb_quality_monitor *monitor, uint32_t service) {
    monitor->changes.count = 0;
    monitor->affected.count = 0;
    ebb_index_list stale = {};
    EBB_PUSH(NULL, stale, service);
    while (stale.count > 0) {
        size_t lowest = 0;
        for (size_t i = 1; i < stale.count; i++) {
            lowest = stale.items[i] < stale.items[lowest] ? i : lowest;
        }
        const uint32_t next = stale.items[lowest];
        stale.items[lowest] = stale.items[--stale.count];
        monitor->services[next].stale = false;
        if (recompute_quality(monitor, next)) {
            mark_users_stale(monitor, next, &stale);
        }
    }
    free(stale.items);
    for (size_t i = 0; i < monitor->affected.count; i++) {
        monitor->marked[monitor->affected.items[i]] = false;
    }
}

void ebb_monitor_set_quality(struct ebb_quality_monitor *monitor, uint32_t sensor,
                             const struct ebb_quality *quality) {
    monitor->services[sensor].reported = *quality;
    propagate_change(monitor, sensor);
}

void ebb_monitor_set_reachable(struct ebb_quality_monitor *monitor, uint32_t service,
                               bool reachable) {
    monitor->services[service].unreachable = !reachable;
    propagate_change(monitor, service);
}

static size_t find_index(const ebb_index_list *list, uint32_t item) {
    size_t index = 0;
    while (index < list->count && list->items[index] != item) {
        index++;
    }
    return index;
}

void ebb_list_services(const struct ebb_quality_monitor *monitor, const struct ebb_pattern *pattern,
                       bool is_recursive, ebb_index_list *list) {
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        ebb_list_services(monitor, pattern->children[i], is_recursive, list);
    }
    if (pattern->op != EBB_LEAF || pattern->service == EBB_NO_INDEX ||
        find_index(list, pattern->service) < list->count) {
        return;
    }
    EBB_PUSH(NULL, *list, pattern->service);
    const struct ebb_service *service = &monitor->repository->services.items[pattern->service];
    if (is_recursive && !ebb_is_sensor(service)) {
        const struct ebb_event_query *plan =
            service->is_published ? monitor->plans[service->request].query : NULL;
        ebb_list_services(monitor, plan != NULL ? plan->pattern : service->query.pattern, true,
                          list);
    }
}

void ebb_monitor_set_plan(struct ebb_quality_monitor *monitor, uint32_t request,
                          struct ebb_event_query *query) {
    struct ebb_monitored_plan *plan = &monitor->plans[request];
    for (size_t i = 0; i < plan->services.count; i++) {
        ebb_index_list *requests = &monitor->services[plan->services.items[i]].requests;
        const size_t index = find_index(requests, request);
        requests->items[index] = requests->items[--requests->count];
    }
    free(plan->query);
    plan->query = query;
    plan->services.count = 0;
    if (query != NULL) {
        ebb_list_services(monitor, query->pattern, false, &plan->services);
    }
    for (size_t i = 0; i < plan->services.count; i++) {
        EBB_PUSH(NULL, monitor->services[plan->services.items[i]].requests, request);
    }
    monitor->changes.count = monitor->affected.count = 0;
    if (monitor->repository->requests.items[request].is_published) {
        propagate_change(monitor, monitor->repository->requests.items[request].service);
    }
}

static enum ebb_dimension find_violation(const struct ebb_quality_monitor *monitor,
                                         uint32_t request, struct ebb_quality *quality) {
    const struct ebb_repository *repository = monitor->repository;
    *quality =
        ebb_pattern_quality(repository, monitor->plans[request].query->pattern, monitor->qualities);
    return ebb_broken_constraint(&repository->requests.items[request], quality);
}

bool ebb_monitor_is_satisfied(const struct ebb_quality_monitor *monitor, uint32_t request,
                              struct ebb_quality *quality) {
    return monitor->plans[request].query != NULL &&
           find_violation(monitor, request, quality) == EBB_DIMENSIONS &&
           find_down_service(monitor, request) == EBB_NO_INDEX;
}

uint32_t ebb_monitor_find_critical(const struct ebb_quality_monitor *monitor, uint32_t request) {
    uint32_t critical = find_down_service(monitor, request);
    if (critical != EBB_NO_INDEX) {
        return critical;
    }
    struct ebb_quality quality;
    const enum ebb_dimension dimension = find_violation(monitor, request, &quality);
    const ebb_index_list *services = &monitor->plans[request].services;
    double worst = -INFINITY;
    for (size_t i = 0; dimension < EBB_DIMENSIONS && i < services->count; i++) {
        const uint32_t service = services->items[i];
        const double loss =
            compute_degradation(dimension, &monitor->repository->services.items[service].quality,
                                &monitor->qualities[service]);
        if (loss > worst) {
            worst = loss;
            critical = service;
        }
    }
    return critical;
}
