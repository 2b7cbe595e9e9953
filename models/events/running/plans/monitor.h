/* The quality monitor of section 8.2.3: the services' qualities, and the plans that depend on them.
 * The composer's instance holds reported qualities, the observer's the true ones. */
#ifndef EBB_EVENTS_RUNNING_PLANS_MONITOR_H
#define EBB_EVENTS_RUNNING_PLANS_MONITOR_H

#include <ebbsim/events.h>

typedef EBB_VECTOR(uint32_t) ebb_index_list;

struct ebb_monitored_plan {
    struct ebb_event_query *query; /* NULL if the request has no plan */
    ebb_index_list services;       /* without duplicates */
};

struct ebb_monitored_service {
    struct ebb_quality reported; /* a sensor's latest reported quality */
    bool unreachable;
    bool stale;
    ebb_index_list requests; /* requests whose plans use this service */
};

struct ebb_service_change {
    uint32_t service;
    bool improved; /* in any dimension */
};

struct ebb_quality_monitor {
    const struct ebb_repository *repository;
    struct ebb_quality *qualities; /* by service */
    bool *down;
    struct ebb_monitored_service *services;
    struct ebb_monitored_plan *plans; /* by request */

    /* The services that the last update changed, including complex ones, and the requests whose
     * plans use any of them. Neither list has duplicates. */
    EBB_VECTOR(struct ebb_service_change) changes;
    ebb_index_list affected;
    bool *marked;
};

void ebb_quality_monitor_init(struct ebb_quality_monitor *monitor,
                              const struct ebb_repository *repository);
void ebb_quality_monitor_free(struct ebb_quality_monitor *monitor);

/* Both updates propagate to dependent complex services and overwrite `changes` and `affected`. */
void ebb_monitor_set_quality(struct ebb_quality_monitor *monitor, uint32_t sensor,
                             const struct ebb_quality *quality);
void ebb_monitor_set_reachable(struct ebb_quality_monitor *monitor, uint32_t service,
                               bool reachable);

/* Takes ownership of `query`, which may be NULL, and frees the request's previous plan. Also
 * overwrites `changes` and `affected`, with the effects on the users of a published request. */
void ebb_monitor_set_plan(struct ebb_quality_monitor *monitor, uint32_t request,
                          struct ebb_event_query *query);

/* Returns whether the request has a plan whose services are up and whose estimate meets the
 * constraints. If it has a plan, stores the estimate in `quality`. */
bool ebb_monitor_is_satisfied(const struct ebb_quality_monitor *monitor, uint32_t request,
                              struct ebb_quality *quality);

/* For an unsatisfied plan, returns the first service that is down, or else the one that has
 * degraded most in the violated dimension. */
uint32_t ebb_monitor_find_critical(const struct ebb_quality_monitor *monitor, uint32_t request);

/* Appends the services at the leaves of `pattern` that are not yet in `list`. With `is_recursive`,
 * also appends the members of complex services. */
void ebb_list_services(const struct ebb_quality_monitor *monitor, const struct ebb_pattern *pattern,
                       bool is_recursive, ebb_index_list *list);

#endif
