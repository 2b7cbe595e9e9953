/* Handles the nodes' notes: request transitions, active plans and delivered results. */
#include "running/observer/observer.h"

#include "running/nodes/roles.h"
#include "running/observer/metrics.h"
#include "running/plans/serialization.h"

#include <string.h>

enum timer_kind {
    SAMPLE,
    POLL
};

/* Polling rate of the hosts' up/down state. */
constexpr int POLLS_PER_HEARTBEAT = 10;
/* Results that start within this many seconds before the first plan runs are not missing. */
constexpr double DEPLOYMENT_ALLOWANCE = 1;
constexpr double IN_FLIGHT_FRACTION = 0.1;

static void schedule_sample(struct ebb_run *run, const struct ebb_event_observer *observer,
                            uint64_t row) {
    const double fraction = (double)row / (double)observer->deployment->settings->samples;
    if (fraction <= 1) {
        ebb_observe_at(run, ebb_run_duration(run) * fraction, ebb_make_timer_tag(SAMPLE, row));
    }
}

/* Converts true `time` to the local time of the node at `address`. */
static double get_local_time(const struct ebb_run *run, uint32_t address, double time) {
    const uint32_t host = ebb_host_of(run, address);
    const double start = ebb_host_true_time(run, host, 0);
    return (time - start) / (ebb_host_true_time(run, host, 1) - start);
}

static void warn_about_clock_spread(struct ebb_run *run,
                                    const struct ebb_event_deployment *deployment) {
    double min_time = INFINITY;
    double max_time = -INFINITY;
    for (uint32_t i = 0; i < deployment->repository->services.count + deployment->engines.count;
         i++) {
        const uint32_t address = i < deployment->engines.count
                                     ? deployment->engines.first + i
                                     : deployment->addresses[i - deployment->engines.count];
        min_time = fmin(min_time, get_local_time(run, address, ebb_run_now(run)));
        max_time = fmax(max_time, get_local_time(run, address, ebb_run_now(run)));
    }
    if (max_time - min_time > deployment->workload.allowed_lateness) {
        ebb_remark(run,
                   "events: the final clocks are %.3g s apart, more than `events.patience`, so "
                   "results that need "
                   "events of several hosts may be stale or lost",
                   max_time - min_time);
    }
}

void ebb_event_observer_start(struct ebb_run *run, struct ebb_event_observer *observer,
                              const struct ebb_event_deployment *deployment) {
    struct ebb_arena *arena = ebb_run_arena(run);
    const struct ebb_repository *repository = deployment->repository;
    observer->deployment = deployment;
    observer->scratch = ebb_match_scratch_create();
    observer->requests = EBB_NEW(arena, struct ebb_observed_request, repository->requests.count);
    observer->occurrences = ebb_occurrence_cache_create(&deployment->workload);
    observer->selections = EBB_NEW(arena, uint8_t, repository->requests.count);
    observer->engine_queries = EBB_NEW(arena, uint32_t, deployment->engines.count);
    observer->engine_down = EBB_NEW(arena, bool, deployment->engines.count);
    ebb_quality_monitor_init(&observer->monitor, repository);
    for (uint32_t i = 0; i < repository->requests.count; i++) {
        observer->selections[i] = (uint8_t)repository->requests.items[i].query.selection;
        observer->requests[i] = (struct ebb_observed_request){
            .checker = {.occurrences = &observer->occurrences,
                        .request = &repository->requests.items[i],
                        .scratch = observer->scratch},
            .transition = ebb_is_service_request(deployment, i),
            .engine = EBB_NO_INDEX,
            .version = -INFINITY,
        };
    }
    if (deployment->settings->results) {
        observer->results = ebb_result_tables_open(run, &deployment->workload);
    }
    for (uint32_t host = 0; host < ebb_host_count(run); host++) {
        observer->skewed |= ebb_host_true_time(run, host, 1) != 1;
    }
    schedule_sample(run, observer, 1);
    if (deployment->has_faults) {
        ebb_observe_at(run, 0, POLL);
    }
}

void ebb_event_observer_free(struct ebb_event_observer *observer) {
    for (size_t i = 0; observer->deployment != NULL && i < observer->deployment->clients.count;
         i++) {
        ebb_result_checker_close(&observer->requests[i].checker);
    }
    ebb_occurrence_cache_destroy(&observer->occurrences);
    ebb_quality_monitor_free(&observer->monitor);
    ebb_match_scratch_destroy(observer->scratch);
}

static void update_gauges(const struct ebb_run *run, struct ebb_event_observer *observer,
                          uint32_t index) {
    struct ebb_observed_request *request = &observer->requests[index];
    struct ebb_quality quality = {};
    const bool satisfied = ebb_monitor_is_satisfied(&observer->monitor, index, &quality) &&
                           !observer->engine_down[request->engine];
    const double levels[EBB_GAUGE_COUNT] = {
        [EBB_GAUGE_ACTIVE] = request->transition % 2,
        [EBB_GAUGE_SATISFIED] = satisfied,
        [EBB_GAUGE_PLANNED] = observer->monitor.plans[index].query != NULL,
        [EBB_GAUGE_LATENCY] = quality.value[EBB_Q_LATENCY],
        [EBB_GAUGE_ACCURACY] = quality.value[EBB_Q_ACCURACY],
        [EBB_GAUGE_COMPLETENESS] = quality.value[EBB_Q_COMPLETENESS],
        [EBB_GAUGE_BANDWIDTH] = quality.value[EBB_Q_BANDWIDTH],
    };
    struct ebb_event_gauges *gauges = &request->counters.gauges;
    ebb_gauges_advance(gauges, ebb_run_now(run));
    memcpy(gauges->levels, levels, sizeof levels);
}

static void update_affected_gauges(const struct ebb_run *run, struct ebb_event_observer *observer) {
    for (size_t i = 0; i < observer->monitor.affected.count; i++) {
        update_gauges(run, observer, observer->monitor.affected.items[i]);
    }
}

/* `plan` is NULL when a request ends. */
static void set_active_plan(const struct ebb_run *run, struct ebb_event_observer *observer,
                            uint32_t index, struct ebb_event_query *plan, uint32_t engine) {
    struct ebb_observed_request *request = &observer->requests[index];
    double *engines = &observer->gauges.levels[EBB_GAUGE_ENGINES];
    ebb_gauges_advance(&observer->gauges, ebb_run_now(run));
    observer->gauges.levels[EBB_GAUGE_QUERIES] +=
        (plan != NULL) - (observer->monitor.plans[index].query != NULL);
    if (observer->monitor.plans[index].query != NULL) {
        *engines -= --observer->engine_queries[request->engine] == 0;
    }
    if (plan != NULL) {
        request->engine = engine;
        *engines += observer->engine_queries[engine]++ == 0;
    }
    ebb_monitor_set_plan(&observer->monitor, index, plan);
    update_gauges(run, observer, index);
    update_affected_gauges(run, observer);
}

/* Returns the minimum local time of the active plan's sensors. */
static double get_sampling_progress(const struct ebb_run *run,
                                    const struct ebb_event_observer *observer,
                                    const struct ebb_result_checker *checker) {
    if (!observer->skewed || checker->intervals.count == 0) {
        return ebb_run_now(run);
    }
    const ebb_index_list *sensors = &checker->intervals.items[checker->intervals.count - 1].sensors;
    double until = INFINITY;
    for (size_t i = 0; i < sensors->count; i++) {
        until = fmin(until, get_local_time(run, observer->deployment->addresses[sensors->items[i]],
                                           ebb_run_now(run)));
    }
    return until;
}

/* Returns the age up to which an undelivered result may be in flight, and is not missing: the
 * plan's advertised latency, plus `events.patience` or a fraction of a short activation. */
static double get_delivery_allowance(const struct ebb_event_deployment *deployment,
                                     const struct ebb_result_checker *checker,
                                     double active_seconds) {
    const ebb_index_list *services =
        &checker->intervals.items[checker->intervals.count - 1].sensors;
    double latency = 0;
    for (size_t i = 0; i < services->count; i++) {
        const struct ebb_service *service =
            &deployment->repository->services.items[services->items[i]];
        latency = fmax(latency, service->quality.value[EBB_Q_LATENCY]);
    }
    return latency + fmin(deployment->settings->patience, IN_FLIGHT_FRACTION * active_seconds);
}

/* Ends an activation. If it never had a running plan, all its true results are missing. */
static void finalize_request(const struct ebb_run *run, struct ebb_event_observer *observer,
                             uint32_t index) {
    struct ebb_observed_request *request = &observer->requests[index];
    struct ebb_result_checker *checker = &request->checker;
    const double active_seconds = ebb_run_now(run) - request->activation_time;
    if (checker->oracles.count > 0) {
        ebb_result_checker_finalize(
            checker, get_sampling_progress(run, observer, checker) -
                         get_delivery_allowance(observer->deployment, checker, active_seconds));
    } else if (request->transition % 2 == 1) {
        request->counters.deployment_seconds += active_seconds;
        ebb_result_checker_open(checker, request->activation_time);
        ebb_result_checker_finalize(checker, ebb_run_now(run));
    }
}

static void handle_transition(const struct ebb_run *run, struct ebb_event_observer *observer,
                              uint32_t index, const struct ebb_event_request_state *request_state) {
    struct ebb_observed_request *request = &observer->requests[index];
    if (request_state->transition > request->transition) {
        finalize_request(run, observer, index);
        request->transition = request_state->transition;
        request->activation_time = ebb_run_now(run);
        request->counters.activations += request->transition % 2;
        ebb_result_checker_close(&request->checker);
        set_active_plan(run, observer, index, NULL, EBB_NO_INDEX);
    }
}

/* Tells the checker of request `index` that its plan, or that of a service in it, has changed. */
static void add_plan_interval(struct ebb_event_observer *observer, uint32_t index,
                              const struct ebb_plan_readiness *readiness) {
    const struct ebb_plan_interval interval = {.unmatched_from = readiness->unmatched_from,
                                               .ready = fmax(readiness->ready, readiness->since),
                                               .is_excluded = readiness->has_overlap &&
                                                              observer->deployment->has_faults};
    ebb_result_checker_add_plan(&observer->requests[index].checker, &observer->monitor,
                                observer->monitor.plans[index].query, readiness->since, interval);
}

static void handle_readiness(const struct ebb_run *run, struct ebb_event_observer *observer,
                             const struct ebb_note *note) {
    const struct ebb_event_deployment *deployment = observer->deployment;
    const struct ebb_plan_readiness *readiness = note->data;
    const uint32_t index = readiness->command.request;
    struct ebb_observed_request *request = &observer->requests[index];
    if (readiness->command.transition != request->transition ||
        readiness->command.version < request->version) {
        return;
    }
    request->version = readiness->command.version;
    set_active_plan(run, observer, index,
                    ebb_query_deserialize(readiness + 1, note->size - sizeof *readiness),
                    ebb_index_of(note->from));
    const struct ebb_event_request *description = request->checker.request;
    for (uint32_t i = 0; description->is_published && i < deployment->clients.count; i++) {
        if (ebb_result_checker_uses_service(&observer->requests[i].checker, description->service)) {
            add_plan_interval(observer, i, readiness);
        }
    }
    if (ebb_is_service_request(deployment, index)) {
        return;
    }
    if (request->checker.oracles.count == 0) {
        const double wait = ebb_run_now(run) - request->activation_time;
        request->counters.deployments++;
        request->counters.deployment_seconds += wait;
        ebb_result_checker_open(&request->checker,
                                readiness->since - fmax(wait - DEPLOYMENT_ALLOWANCE, 0));
    }
    add_plan_interval(observer, index, readiness);
}

/* The true time at which the plan's sensor sampled an occurrence, or its engine made a step. */
static double get_true_sample_time(const struct ebb_run *run,
                                   const struct ebb_event_observer *observer,
                                   const struct ebb_observed_request *request,
                                   struct ebb_event_stamp stamp) {
    const struct ebb_result_checker *checker = &request->checker;
    if (!observer->skewed) {
        return stamp.time;
    }
    if (stamp.stream == EBB_STEP_STREAM) {
        const uint32_t engine = observer->deployment->engines.first + request->engine;
        return ebb_host_true_time(run, ebb_host_of(run, engine), stamp.time);
    }
    const ebb_index_list *sensors = &checker->intervals.items[checker->intervals.count - 1].sensors;
    double time = INFINITY;
    for (size_t i = 0; i < sensors->count; i++) {
        if (observer->deployment->workload.sensors[sensors->items[i]].stream == stamp.stream) {
            const uint32_t host =
                ebb_host_of(run, observer->deployment->addresses[sensors->items[i]]);
            time = fmin(time, ebb_host_true_time(run, host, stamp.time));
        }
    }
    return time;
}

/* Returns whether the result counts. */
static bool count_result(const struct ebb_run *run, struct ebb_event_observer *observer,
                         const struct ebb_queued_result *result) {
    struct ebb_observed_request *request = &observer->requests[result->request];
    if (!ebb_result_checker_add_delivery(&request->checker, &result->summary)) {
        return false;
    }
    /* Just after a handover, the result may come from a sensor whose clock is further ahead. */
    const double latency =
        fmax(result->delivery_time - get_true_sample_time(run, observer, request, result->end), 0);
    request->counters.latency += latency;
    ebb_count_latency(observer, latency);
    return true;
}

static void drain_results(const struct ebb_run *run, struct ebb_event_observer *observer) {
    for (size_t i = 0; i < observer->queued_count; i++) {
        const struct ebb_result_checker *checker =
            &observer->requests[observer->queued_results[i].request].checker;
        if (checker->unchecked.items != NULL) {
            ebb_prefetch(&checker->unchecked.items[checker->unchecked.count]);
        }
    }
    for (size_t i = 0; i < observer->queued_count; i++) {
        count_result(run, observer, &observer->queued_results[i]);
    }
    observer->queued_count = 0;
}

static void handle_result(const struct ebb_run *run, struct ebb_event_observer *observer,
                          uint32_t index, const struct ebb_event_notification *result) {
    const struct ebb_observed_request *request = &observer->requests[index];
    struct ebb_queued_result *queued = &observer->queued_results[observer->queued_count];
    queued->summary = ebb_summarize_result(&observer->deployment->workload, result,
                                           (enum ebb_policy)observer->selections[index]);
    queued->end = ebb_notification_get_end(result);
    queued->delivery_time = ebb_run_now(run);
    queued->request = index;
    if (observer->results.workload != NULL) { /* the table needs `result` itself */
        if (count_result(run, observer, queued)) {
            ebb_result_tables_write(&observer->results, ebb_run_now(run), request->checker.request,
                                    result);
        }
        return;
    }
    ebb_result_checker_prefetch(&request->checker, 0);
    ebb_prefetch(&request->counters.latency);
    if (++observer->queued_count == EBB_MAX_QUEUED_RESULTS) {
        drain_results(run, observer);
    }
}

static void handle_failure(struct ebb_run *run, struct ebb_event_observer *observer, uint32_t index,
                           uint32_t critical) {
    const struct ebb_repository *repository = observer->deployment->repository;
    observer->requests[index].counters.failure_notifications++;
    if (observer->notifications == NULL) {
        observer->notifications = ebb_table_open(
            run, "notifications", (const char *const[]){"time", "request", "service", NULL});
    }
    ebb_table_number(observer->notifications, ebb_run_now(run));
    ebb_table_text(observer->notifications, repository->requests.items[index].name);
    ebb_table_text(observer->notifications, repository->services.items[critical].name);
}

static void handle_adaptation(struct ebb_event_observer *observer,
                              const struct ebb_adaptation_record *record) {
    struct ebb_event_counters *counters = &observer->requests[record->request].counters;
    counters->adaptations++;
    counters->repairs[record->stage]++;
    counters->adaptation_seconds += record->seconds;
    counters->adaptation_work += record->work;
}

void ebb_event_observer_handle_note(struct ebb_run *run, struct ebb_event_observer *observer,
                                    const struct ebb_note *note) {
    const struct ebb_quality_update *update = note->data;
    if (note->kind != EBB_NOTE_RESULT) {
        drain_results(run, observer);
    }
    switch (note->kind) {
    case EBB_NOTE_RESULT:
        handle_result(run, observer, ebb_index_of(note->from), note->data);
        break;
    case EBB_NOTE_TRANSITION:
        handle_transition(run, observer, ebb_index_of(note->from), note->data);
        break;
    case EBB_NOTE_QUALITY:
        ebb_monitor_set_quality(&observer->monitor, update->service, &update->quality);
        update_affected_gauges(run, observer);
        break;
    case EBB_NOTE_READY:
        handle_readiness(run, observer, note);
        break;
    case EBB_NOTE_CONSUMED:
        observer->consumed += *(const uint64_t *)note->data;
        break;
    case EBB_NOTE_CRITICAL:
        observer->requests[*(const uint32_t *)note->data].counters.critical_updates++;
        break;
    case EBB_NOTE_FAILURE:
        handle_failure(run, observer, ebb_index_of(note->from), *(const uint32_t *)note->data);
        break;
    default:
        handle_adaptation(observer, note->data);
    }
}

static void poll_hosts(const struct ebb_run *run, struct ebb_event_observer *observer) {
    const struct ebb_event_deployment *deployment = observer->deployment;
    for (uint32_t i = 0; i < deployment->repository->services.count; i++) {
        const bool up = ebb_host_is_up(run, ebb_host_of(run, deployment->addresses[i]));
        if (up == observer->monitor.services[i].unreachable) {
            ebb_monitor_set_reachable(&observer->monitor, i, up);
            update_affected_gauges(run, observer);
        }
    }
    bool changed = false;
    for (uint32_t i = 0; i < deployment->engines.count; i++) {
        const bool down = !ebb_host_is_up(run, ebb_host_of(run, deployment->engines.first + i));
        changed |= down != observer->engine_down[i] && observer->engine_queries[i] > 0;
        observer->engine_down[i] = down;
    }
    for (uint32_t i = 0; changed && i < deployment->clients.count; i++) {
        update_gauges(run, observer, i);
    }
}

[[nodiscard]] static bool check_match_limits(const struct ebb_event_observer *observer,
                                             struct ebb_error *error) {
    for (uint32_t i = 0; i < observer->deployment->clients.count; i++) {
        const struct ebb_result_checker *checker = &observer->requests[i].checker;
        if (checker->is_over_limit) {
            return ebb_fail(error, EBB_MATCH_LIMIT_MESSAGE, checker->request->name, EBB_MAX_MATCHES,
                            EBB_MAX_MATCH_STEPS);
        }
    }
    return true;
}

/* A software pipeline, in which each stage of prefetching is one request ahead of the next. */
static void flush_checkers(struct ebb_event_observer *observer) {
    const uint32_t count = observer->deployment->clients.count;
    for (uint32_t i = 0; i < count; i++) {
        for (unsigned stage = 0; stage < EBB_CHECKER_PREFETCH_STAGES; stage++) {
            const uint32_t index = i + EBB_CHECKER_PREFETCH_STAGES - stage;
            if (index < count) {
                ebb_result_checker_prefetch(&observer->requests[index].checker, stage);
            }
        }
        ebb_result_checker_flush(&observer->requests[i].checker);
    }
}

bool ebb_event_observer_handle_timer(struct ebb_run *run, struct ebb_event_observer *observer,
                                     uint64_t tag, struct ebb_error *error) {
    drain_results(run, observer);
    if (tag == POLL) {
        poll_hosts(run, observer);
        ebb_observe_at(
            run, ebb_run_now(run) + observer->deployment->settings->heartbeat / POLLS_PER_HEARTBEAT,
            POLL);
        return true;
    }
    flush_checkers(observer);
    ebb_record_event_series(run, observer);
    schedule_sample(run, observer, ebb_get_timer_argument(tag) + 1);
    return check_match_limits(observer, error);
}

bool ebb_event_observer_finish(struct ebb_run *run, struct ebb_event_observer *observer,
                               struct ebb_error *error) {
    const struct ebb_event_deployment *deployment = observer->deployment;
    drain_results(run, observer);
    for (uint32_t i = 0; i < deployment->clients.count; i++) {
        finalize_request(run, observer, i);
    }
    for (uint32_t i = 0; i < deployment->engines.count; i++) {
        observer->consumed +=
            ebb_event_engine_get_consumed(ebb_state_of(run, deployment->engines.first + i));
    }
    ebb_record_event_totals(run, observer);
    warn_about_clock_spread(run, deployment);
    return check_match_limits(observer, error);
}
