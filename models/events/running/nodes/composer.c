/* The composer and adaptation manager (section 8.2.3). It plans one request at a time, with the
 * qualities known when the job starts. The plan takes effect after the job's simulated CPU time. */
#include "running/nodes/dispatcher.h"
#include "running/nodes/roles.h"
#include "running/plans/serialization.h"

#include <stdlib.h>

enum timer_kind {
    PLANNED,
    HEARTBEAT
};

struct request {
    uint32_t transition;
    bool needs_plan;  /* active, and has no plan that meets its constraints */
    bool is_notified; /* of the failure to repair its plan */
    bool queued;
    bool is_waiting; /* listed in `waiting_requests` of its candidate services */
    uint32_t next;   /* in the queue */
    double queued_at;
    struct ebb_binding *bindings;
    size_t binding_count;
};

struct remote_service {
    double send_time; /* of its latest update */
    double last_contact_time;
    ebb_index_list waiting_requests;
};

struct job {
    struct ebb_arena *arena; /* NULL while there is no job */
    uint32_t request;
    uint32_t transition;
    double queued_at;
    struct ebb_event_plan plan;
    enum ebb_repair_stage stage;
    uint32_t critical; /* EBB_NO_INDEX unless the job is a repair */
};

struct composer {
    struct ebb_quality_monitor monitor;
    struct ebb_dispatcher dispatcher;
    struct request *requests;
    struct remote_service *services;
    uint32_t first; /* of the queue; EBB_NO_INDEX if it is empty */
    uint32_t last;
    struct job job;
};

static void enqueue_request(struct ebb_node *node, uint32_t index) {
    struct composer *composer = node->state;
    struct request *request = &composer->requests[index];
    if (request->queued) {
        return;
    }
    request->queued = true;
    request->queued_at = node->now;
    request->next = EBB_NO_INDEX;
    *(composer->first == EBB_NO_INDEX ? &composer->first
                                      : &composer->requests[composer->last].next) = index;
    composer->last = index;
}

/* Updates and returns `needs_plan`, and enqueues the request if it is set. */
static bool check_request(struct ebb_node *node, uint32_t index) {
    struct composer *composer = node->state;
    struct request *request = &composer->requests[index];
    struct ebb_quality quality;
    request->needs_plan = request->transition % 2 == 1 &&
                          !ebb_monitor_is_satisfied(&composer->monitor, index, &quality);
    request->is_notified &= request->needs_plan;
    if (request->needs_plan) {
        enqueue_request(node, index);
    }
    return request->needs_plan;
}

static void wait_for_recovery(struct composer *composer, uint32_t index) {
    const struct ebb_plan_space *space = composer->monitor.repository->requests.items[index].space;
    for (size_t p = 0; !composer->requests[index].is_waiting && p < space->parts.count; p++) {
        const struct ebb_indices *services = &space->parts.items[p].services;
        for (size_t i = 0; i < services->count; i++) {
            EBB_PUSH(NULL, composer->services[services->items[i]].waiting_requests, index);
        }
    }
    composer->requests[index].is_waiting = true;
}

static void make_plan(struct ebb_node *node, struct job *job) {
    const struct ebb_event_deployment *deployment = node->shared;
    const struct composer *composer = node->state;
    const uint32_t index = job->request;
    struct ebb_composition composition = {
        .repository = deployment->repository,
        .request = &deployment->repository->requests.items[index],
        .strategy = deployment->composition,
        .random = node->random,
        .qualities = composer->monitor.qualities,
        .excluded = composer->monitor.down,
    };
    if (composer->monitor.plans[index].query == NULL) {
        /* Use the random stream of plans.csv, so that the advertised qualities give the plan listed
         * there. */
        struct ebb_random random = ebb_random_stream(deployment->seed, "events.composition", index);
        composition.random = &random;
        job->plan = ebb_plan_compose(&composition, job->arena);
        return;
    }
    struct ebb_adaptation adaptation = {
        .composition = composition,
        .bindings = composer->requests[index].bindings,
        .binding_count = composer->requests[index].binding_count,
        .critical = ebb_monitor_find_critical(&composer->monitor, index),
        .arena = job->arena,
    };
    const struct ebb_selection *strategy = &deployment->settings->adaptation;
    const struct ebb_adaptation_methods *methods = strategy->methods;
    methods->adapt(&adaptation, strategy->settings);
    job->plan = adaptation.plan;
    job->plan.work = adaptation.work;
    job->stage = adaptation.stage;
    job->critical = adaptation.critical;
}

static void start_next_job(struct ebb_node *node) {
    const struct ebb_event_deployment *deployment = node->shared;
    struct composer *composer = node->state;
    while (composer->job.arena == NULL && composer->first != EBB_NO_INDEX) {
        const uint32_t index = composer->first;
        struct request *request = &composer->requests[index];
        composer->first = request->next;
        request->queued = false;
        if (!request->needs_plan) {
            continue;
        }
        struct job *job = &composer->job;
        *job = (struct job){.arena = ebb_arena_create(),
                            .request = index,
                            .transition = request->transition,
                            .queued_at = request->queued_at,
                            .critical = EBB_NO_INDEX};
        make_plan(node, job);
        if (!job->plan.feasible) {
            wait_for_recovery(composer, index);
        }
        ebb_compute(node, (double)job->plan.work * deployment->settings->cpu.planning, PLANNED);
    }
}

/* Enqueues the requests that the monitor's last update invalidated or may have made feasible. */
static void handle_monitor_changes(struct ebb_node *node) {
    struct composer *composer = node->state;
    const struct ebb_quality_monitor *monitor = &composer->monitor;
    for (size_t i = 0; i < monitor->affected.count; i++) {
        if (check_request(node, monitor->affected.items[i])) {
            ebb_note(node, EBB_NOTE_CRITICAL, &monitor->affected.items[i], sizeof(uint32_t));
        }
    }
    for (size_t c = 0; c < monitor->changes.count; c++) {
        const struct ebb_service_change change = monitor->changes.items[c];
        const ebb_index_list *waiting_requests =
            &composer->services[change.service].waiting_requests;
        for (size_t i = 0; change.improved && i < waiting_requests->count; i++) {
            if (composer->requests[waiting_requests->items[i]].needs_plan) {
                enqueue_request(node, waiting_requests->items[i]);
            }
        }
    }
}

static void adopt_plan(struct ebb_node *node, const struct job *job) {
    struct composer *composer = node->state;
    struct request *request = &composer->requests[job->request];
    if (composer->monitor.plans[job->request].query != NULL) {
        const struct ebb_adaptation_record record = {.request = job->request,
                                                     .stage = job->stage,
                                                     .seconds = node->now - job->queued_at,
                                                     .work = (double)job->plan.work};
        ebb_note(node, EBB_NOTE_ADAPTED, &record, sizeof record);
    }
    free(request->bindings);
    request->binding_count = job->plan.bindings.count;
    request->bindings = ebb_copy(NULL, job->plan.bindings.items,
                                 request->binding_count * sizeof *request->bindings);
    ebb_monitor_set_plan(&composer->monitor, job->request, ebb_query_duplicate(&job->plan.query));
    ebb_dispatch(node, &composer->dispatcher, job->request, request->transition);
    request->is_notified = false;
    check_request(node, job->request);
    handle_monitor_changes(node);
}

static void finish_job(struct ebb_node *node) {
    struct composer *composer = node->state;
    struct job *job = &composer->job;
    const struct ebb_event_deployment *deployment = node->shared;
    struct request *request = &composer->requests[job->request];
    const bool is_current = request->needs_plan && request->transition == job->transition;
    if (is_current && job->plan.feasible) {
        adopt_plan(node, job);
    } else if (is_current && job->critical != EBB_NO_INDEX && !request->is_notified &&
               !ebb_is_service_request(deployment, job->request)) {
        request->is_notified = true;
        ebb_send_reliable(node, deployment->clients.first + job->request, EBB_MESSAGE_FAILURE,
                          &job->critical, sizeof job->critical);
    }
    ebb_arena_destroy(job->arena);
    job->arena = NULL;
}

static void handle_quality_update(struct ebb_node *node, const struct ebb_quality_update *update) {
    struct composer *composer = node->state;
    struct ebb_quality_monitor *monitor = &composer->monitor;
    struct remote_service *service = &composer->services[update->service];
    service->last_contact_time = node->now;
    if (update->send_time >= service->send_time &&
        ebb_is_sensor(&monitor->repository->services.items[update->service])) {
        service->send_time = update->send_time;
        ebb_monitor_set_quality(monitor, update->service, &update->quality);
        handle_monitor_changes(node);
    }
    if (monitor->services[update->service].unreachable) {
        ebb_monitor_set_reachable(monitor, update->service, true);
        handle_monitor_changes(node);
    }
}

static void handle_request_state(struct ebb_node *node, uint32_t index,
                                 const struct ebb_event_request_state *request_state) {
    struct composer *composer = node->state;
    if (request_state->transition > composer->requests[index].transition) {
        composer->requests[index].transition = request_state->transition;
        ebb_dispatcher_withdraw(node, &composer->dispatcher, index);
        ebb_monitor_set_plan(&composer->monitor, index, NULL);
        check_request(node, index);
        handle_monitor_changes(node);
    }
}

static void handle_heartbeat(struct ebb_node *node) {
    const struct ebb_event_deployment *deployment = node->shared;
    struct composer *composer = node->state;
    const double deadline = node->now - EBB_TIMEOUT_HEARTBEATS * deployment->settings->heartbeat;
    for (uint32_t i = 0; i < deployment->repository->services.count; i++) {
        if (composer->services[i].last_contact_time < deadline &&
            !composer->monitor.services[i].unreachable) {
            ebb_monitor_set_reachable(&composer->monitor, i, false);
            handle_monitor_changes(node);
        }
    }
    ebb_dispatcher_handle_heartbeat(node, &composer->dispatcher);
    ebb_set_timer(node, deployment->settings->heartbeat, HEARTBEAT);
}

static void handle_recovery(struct ebb_node *node) {
    struct composer *composer = node->state;
    for (size_t i = 0; i < composer->monitor.repository->services.count; i++) {
        composer->services[i].last_contact_time = node->now;
    }
    ebb_dispatcher_recover(node, &composer->dispatcher);
}

static void handle_start(struct ebb_node *node) {
    const struct ebb_event_deployment *deployment = node->shared;
    const struct ebb_repository *repository = deployment->repository;
    struct composer *composer = node->state;
    ebb_quality_monitor_init(&composer->monitor, repository);
    ebb_dispatcher_init(node, &composer->dispatcher, &composer->monitor);
    composer->requests = EBB_NEW(NULL, struct request, repository->requests.count);
    composer->services = EBB_NEW(NULL, struct remote_service, repository->services.count);
    composer->first = EBB_NO_INDEX;
    for (size_t i = 0; i < repository->services.count; i++) {
        composer->services[i] =
            (struct remote_service){.send_time = -INFINITY, .last_contact_time = node->now};
    }
    if (deployment->has_faults) {
        ebb_start_heartbeat(node, HEARTBEAT);
    }
    for (uint32_t i = deployment->clients.count; i < repository->requests.count; i++) {
        composer->requests[i].transition = 1;
        check_request(node, i);
    }
    start_next_job(node);
}

static void handle_timer(struct ebb_node *node, uint64_t tag) {
    (tag == PLANNED ? finish_job : handle_heartbeat)(node);
    start_next_job(node);
}

static void handle_message(struct ebb_node *node, const struct ebb_message *message) {
    struct composer *composer = node->state;
    if (message->kind == EBB_MESSAGE_QUALITY) {
        handle_quality_update(node, message->data);
    } else if (message->kind == EBB_MESSAGE_REQUEST) {
        handle_request_state(node, ebb_index_of(message->from), message->data);
    } else {
        ebb_dispatcher_receive(node, &composer->dispatcher, message);
    }
    start_next_job(node);
}

static void handle_stop(struct ebb_node *node) {
    struct composer *composer = node->state;
    const struct ebb_repository *repository = composer->monitor.repository;
    for (size_t i = 0; repository != NULL && i < repository->requests.count; i++) {
        free(composer->requests[i].bindings);
    }
    for (size_t i = 0; repository != NULL && i < repository->services.count; i++) {
        free(composer->services[i].waiting_requests.items);
    }
    free(composer->requests);
    free(composer->services);
    ebb_arena_destroy(composer->job.arena);
    ebb_dispatcher_free(&composer->dispatcher);
    ebb_quality_monitor_free(&composer->monitor);
}

const struct ebb_role ebb_composer_role = {
    .name = "composer",
    .state_size = sizeof(struct composer),
    .computes = true,
    .start = handle_start,
    .timer = handle_timer,
    .message = handle_message,
    .recover = handle_recovery,
    .stop = handle_stop,
    .kinds = ebb_event_message_names,
};
