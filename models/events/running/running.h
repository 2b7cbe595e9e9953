/* Execution of plans on the simulated network: the interface to the model's tables and
 * callbacks. */
#ifndef EBB_EVENTS_RUNNING_H
#define EBB_EVENTS_RUNNING_H

#include "running/adaptation/strategies.h"
#include "running/observer/observer.h"
#include "running/scheduling/schedulers.h"

/* Zero-initialized if the scenario only plans; starting and finishing are then no-ops. */
struct ebb_running {
    struct ebb_event_deployment deployment;
    struct ebb_event_observer observer;
};

/* `repository` is the result of ebb_merge_service_requests. */
[[nodiscard]] bool ebb_running_prepare(struct ebb_run *run, struct ebb_running *running,
                                       const struct ebb_repository *repository,
                                       const struct ebb_running_settings *settings,
                                       struct ebb_selection composition, struct ebb_error *error);
void ebb_running_start(struct ebb_run *run, struct ebb_running *running);
[[nodiscard]] bool ebb_running_finish(struct ebb_run *run, struct ebb_running *running,
                                      struct ebb_error *error);

// clang-format off
#define EBB_RUNNING_KINDS                                                                          \
    {"adaptation", EBB_ADAPTATION_VERSION, "Repairs a running plan that violates a constraint"},   \
    {"scheduler", EBB_SCHEDULER_VERSION, "Chooses the engine that runs a request"}

#define EBB_RUNNING_STRATEGIES                                                                     \
    &ebb_adaptation_none, &ebb_adaptation_local, &ebb_adaptation_global,                           \
    &ebb_adaptation_incremental, &ebb_scheduler_equal, &ebb_scheduler_elastic,                     \
    &ebb_scheduler_latency, &ebb_scheduler_elastic_latency

#define EBB_RUNNING_METRICS                                                                        \
    {"detected", "Results delivered", NULL, "Results that reached their clients",                  \
     .series = true, .total = true},                                                               \
    {"completeness", "Completeness", NULL,                                                         \
     "Fraction of a lossless observer's results that were delivered", .total = true,               \
     .headline = true, .maximize = true},                                                          \
    {"deployed", "Requests deployed", NULL,                                                        \
     "Fraction of the requests' activations that got a running plan", .total = true,               \
     .headline = true, .maximize = true},                                                          \
    {"deployment_time", "Time to deploy", "s",                                                     \
     "Mean wait from a request's activation until its plan runs, or else until the request ends",  \
     .total = true},                                                                               \
    {"accuracy", "Accuracy", NULL,                                                                 \
     "Fraction of delivered results with the same events and values as a lossless observer's",     \
     .series = true, .total = true, .headline = true, .accuracy = true, .maximize = true},         \
    {"value_accuracy", "Accuracy of values", NULL,                                                 \
     "Fraction of delivered results with no wrong value, which is what plans estimate",            \
     .total = true, .maximize = true},                                                             \
    {"latency", "Latency", "s", "Mean time from a result's last event to its delivery",            \
     .series = true, .total = true, .headline = true},                                             \
    {"latency_p95", "Latency, 95th percentile", "s",                                               \
     "95th percentile of the results' latency, within 1%", .total = true},                         \
    {"bandwidth", "Input events per second", NULL,                                                 \
     "Events per second consumed by the plans of a running request", .total = true},               \
    {"satisfied", "Estimated time within constraints", NULL,                                       \
     "Fraction of request time in which the newest running plan, estimated from its services' "    \
     "true qualities, is up and meets the constraints",                                            \
     .series = true, .total = true, .headline = true, .maximize = true},                           \
    {"critical_updates", "Critical updates", NULL,                                                 \
     "Updates to a plan's services after which it violated a constraint or had a service down",    \
     .total = true},                                                                               \
    {"adaptations", "Adaptations", NULL, "Plans that were replaced",                               \
     .series = true, .total = true},                                                               \
    {"service_adaptations", "Adaptations of services", NULL,                                       \
     "Plans of complex services with `constraints` that were replaced", .total = true},            \
    {"adaptation_time", "Time to adapt", "s",                                                      \
     "Mean time from the update that led to a new plan until the composer had it", .total = true}, \
    {"adaptation_work", "Work to adapt", NULL, "Mean planning work of a successful adaptation",    \
     .total = true},                                                                               \
    {"repaired_local", "Local repairs", NULL,                                                      \
     "Fraction of the adaptations that replaced or recomposed only the critical service",          \
     .total = true},                                                                               \
    {"repaired_parent", "Parent repairs", NULL,                                                    \
     "Fraction of the adaptations that recomposed a larger part of the plan", .total = true},      \
    {"repaired_global", "Global repairs", NULL,                                                    \
     "Fraction of the adaptations that recomposed the whole request", .total = true},              \
    {"failure_notifications", "Failure notifications", NULL,                                       \
     "Times that a client was notified that its plan could not be repaired", .total = true},       \
    {"lost_in_handover", "Fraction of results lost in handover", NULL,                             \
     "Fraction of true results that span a handover and are missing, though the sensors of both "  \
     "plans reported their events. Under faults, overlapping handovers do not count",              \
     .total = true},                                                                               \
    {"duplicates", "Results delivered twice", NULL, "Duplicates that a client failed to discard",  \
     .total = true},                                                                               \
    {"estimated_latency", "Estimated latency", "s",                                                \
     "Mean over time of the running plans' estimated latency", .total = true},                     \
    {"estimated_accuracy", "Estimated accuracy", NULL,                                             \
     "Mean over time of the running plans' estimated accuracy", .series = true, .total = true},    \
    {"estimated_completeness", "Estimated completeness", NULL,                                     \
     "Mean over time of the running plans' estimated completeness", .total = true},                \
    {"estimated_bandwidth", "Estimated events per second", NULL,                                   \
     "Mean over time of the running plans' estimated bandwidth", .total = true},                   \
    {"bytes", "Traffic", "bytes", "The size of the model's messages, with headers",                \
     .series = true, .total = true},                                                               \
    {"engine_memory", "Memory of the engines", "bytes",                                            \
     "Mean memory of all engines in use and their queries, as `engine` states it",                 \
     .series = true, .total = true},                                                               \
    {"active_requests", "Active requests", NULL, "Mean number of active requests",                 \
     .series = true, .total = true},                                                               \
    {"active_engines", "Engines in use", NULL, "Mean number of engines that run a plan",           \
     .series = true, .total = true}
// clang-format on

#endif
