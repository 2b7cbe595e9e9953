/* An event engine: runs the plans that the composer deploys, performs the handover between a
 * request's plans, and reports its load. */
#include "running/nodes/prefetch.h"
#include "running/nodes/processor.h"
#include "running/nodes/publisher.h"
#include "running/nodes/roles.h"
#include "running/plans/serialization.h"

#include <stdlib.h>

constexpr uint64_t HEARTBEAT = EBB_OWNER_TIMERS;

struct assignment {
    double version;
    struct ebb_continuous_query *query; /* the newest */
};

struct engine {
    struct ebb_processor processor;
    struct ebb_map assignment_indices; /* request to index in `assignments` */
    EBB_VECTOR(struct assignment) assignments;
    struct ebb_load_report report;
    bool is_heartbeat_active;
};

uint64_t ebb_event_engine_get_consumed(const void *state) {
    return ((const struct engine *)state)->processor.consumed;
}

/* Notifies the service of a published request that `query` runs, or has stopped. */
static void send_publication_status(struct ebb_node *node, const struct ebb_continuous_query *query,
                                    bool is_running) {
    const struct ebb_event_deployment *deployment = node->shared;
    const struct ebb_event_request *request =
        &deployment->repository->requests.items[query->readiness.command.request];
    if (request->is_published && (query->since < INFINITY || !is_running)) {
        ebb_publisher_send_ack(node, deployment->addresses[request->service], request->service,
                               is_running ? query->since : INFINITY,
                               ebb_processor_get_reorder_delay(node, query));
    }
}

static void handle_ready(struct ebb_node *node, struct ebb_continuous_query *query) {
    const size_t size = sizeof query->readiness + ebb_query_get_serialized_size(query->plan);
    struct ebb_plan_readiness *note = ebb_allocate(NULL, 1, size);
    *note = query->readiness;
    note->since = query->since;
    note->ready = node->now;
    ebb_query_serialize(query->plan, note + 1);
    ebb_note(node, EBB_NOTE_READY, note, size);
    free(note);
    send_publication_status(node, query, true);
}

static void deliver_result(struct ebb_node *node, uint32_t index,
                           struct ebb_event_notification *result) {
    const struct ebb_event_deployment *deployment = node->shared;
    if (deployment->has_default_delivery[index]) {
        ebb_send_event(node, deployment->clients.first + index, EBB_MESSAGE_RESULT, result, NULL);
        return;
    }
    const struct ebb_event_request *request = &deployment->repository->requests.items[index];
    if (!ebb_is_service_request(deployment, index)) {
        ebb_send_event(node, deployment->clients.first + index, EBB_MESSAGE_RESULT, result,
                       &request->query);
    }
    if (request->is_published) {
        ebb_send_event(node, deployment->addresses[request->service], EBB_MESSAGE_RESULT, result,
                       &request->query);
    }
}

static const struct ebb_processor_hooks hooks = {.ready = handle_ready, .deliver = deliver_result};

static void clear_assignment(struct ebb_node *node, struct assignment *assignment) {
    struct engine *engine = node->state;
    if (assignment->query != NULL) {
        send_publication_status(node, assignment->query, false);
    }
    engine->report.queries -= assignment->query != NULL;
    ebb_processor_remove(&engine->processor, assignment->query);
    assignment->query = NULL;
}

static struct assignment *find_or_add_assignment(struct engine *engine, uint32_t request) {
    size_t *index = ebb_map_at(&engine->assignment_indices, &request, sizeof request);
    if (*index == EBB_ABSENT) {
        *index = engine->assignments.count;
        EBB_PUSH(engine->processor.arena, engine->assignments, {.version = -INFINITY});
    }
    return &engine->assignments.items[*index];
}

static void ensure_heartbeat(struct ebb_node *node) {
    struct engine *engine = node->state;
    if (!engine->is_heartbeat_active) {
        engine->is_heartbeat_active = true;
        ebb_start_heartbeat(node, HEARTBEAT);
    }
}

static void deploy_plan(struct ebb_node *node, struct assignment *assignment,
                        const struct ebb_deploy_command *command, struct ebb_event_query *plan) {
    const struct ebb_event_deployment *deployment = node->shared;
    struct engine *engine = node->state;
    struct ebb_continuous_query *old = assignment->query;
    plan->clauses = deployment->repository->requests.items[command->request].query.clauses;
    if (engine->report.queries == 0) {
        ebb_processor_add_work(node, &engine->processor, deployment->settings->cpu.startup);
    }
    struct ebb_continuous_query *query =
        ebb_processor_add(node, &engine->processor, plan,
                          deployment->repository->requests.items[command->request].name);
    query->has_client = !ebb_is_service_request(deployment, command->request);
    query->readiness = (struct ebb_plan_readiness){
        .command = *command,
        .unmatched_from =
            node->now - (old != NULL ? ebb_processor_get_reorder_delay(node, old) : 0)};
    if (old != NULL && old->readiness.command.transition == command->transition &&
        deployment->settings->handover == EBB_HANDOVER_OVERLAP) {
        query->readiness.has_overlap = true;
        ebb_processor_begin_overlap(&engine->processor, old, query);
    } else {
        clear_assignment(node, assignment);
        engine->report.queries++;
    }
    assignment->query = query;
    ebb_processor_launch(node, &engine->processor, query);
    ensure_heartbeat(node);
}

static void handle_deploy_command(struct ebb_node *node, const struct ebb_message *message) {
    const struct ebb_event_deployment *deployment = node->shared;
    struct engine *engine = node->state;
    const struct ebb_deploy_command *command = message->data;
    if (command->incarnation < engine->report.incarnation) {
        return;
    }
    /* A restarted composer has lost its placements, so remove those of its previous incarnation. */
    for (size_t i = 0;
         command->incarnation > engine->report.incarnation && i < engine->assignments.count; i++) {
        clear_assignment(node, &engine->assignments.items[i]);
    }
    engine->report.incarnation = command->incarnation;
    if (deployment->has_faults) {
        const struct ebb_deploy_ack ack = {.request = command->request,
                                           .version = command->version};
        ebb_send(node, message->from, EBB_MESSAGE_DEPLOYED, &ack, sizeof ack);
    }
    struct assignment *assignment = find_or_add_assignment(engine, command->request);
    if (command->version <= assignment->version) {
        return;
    }
    assignment->version = command->version;
    if (message->size > sizeof *command) {
        deploy_plan(node, assignment, command,
                    ebb_query_deserialize(command + 1, message->size - sizeof *command));
    } else {
        clear_assignment(node, assignment);
    }
}

static void report_load(struct ebb_node *node) {
    const struct ebb_event_deployment *deployment = node->shared;
    struct engine *engine = node->state;
    struct ebb_processor *processor = &engine->processor;
    engine->report.latency =
        processor->jobs > 0 || processor->queue_head < processor->job_queue.count
            ? fmax(processor->job_seconds / (double)processor->jobs,
                   processor->backlog / ebb_speed(node))
            : NAN;
    ebb_send(node, deployment->composer, EBB_MESSAGE_LOAD, &engine->report, sizeof engine->report);
    ebb_note(node, EBB_NOTE_CONSUMED, &processor->consumed, sizeof processor->consumed);
    processor->consumed = processor->jobs = 0;
    processor->job_seconds = 0;
}

static void handle_start(struct ebb_node *node) {
    const struct ebb_event_deployment *deployment = node->shared;
    struct engine *engine = node->state;
    ebb_processor_init(&engine->processor, &hooks);
    engine->assignment_indices.arena = engine->processor.arena;
    engine->report = (struct ebb_load_report){.started = node->now, .incarnation = NAN};
    if (deployment->has_faults) {
        ensure_heartbeat(node);
    }
}

static void renew_soft_state(struct ebb_node *node) {
    struct engine *engine = node->state;
    ebb_processor_renew_subscriptions(node, &engine->processor);
    for (size_t i = 0; i < engine->assignments.count; i++) {
        if (engine->assignments.items[i].query != NULL) {
            send_publication_status(node, engine->assignments.items[i].query, true);
        }
    }
}

static void handle_timer(struct ebb_node *node, uint64_t tag) {
    const struct ebb_event_deployment *deployment = node->shared;
    struct engine *engine = node->state;
    if (tag != HEARTBEAT) {
        ebb_processor_handle_timer(node, &engine->processor, tag);
        return;
    }
    const struct ebb_running_settings *settings = deployment->settings;
    report_load(node);
    const double memory = ebb_get_engine_memory(&settings->engine, engine->report.queries > 0,
                                                engine->report.queries);
    ebb_processor_add_work(node, &engine->processor,
                           settings->cpu.memory * memory * settings->heartbeat);
    if (deployment->has_faults) {
        renew_soft_state(node);
    }
    engine->is_heartbeat_active = deployment->has_faults || engine->report.queries > 0;
    if (engine->is_heartbeat_active) {
        ebb_set_timer(node, deployment->settings->heartbeat, HEARTBEAT);
    }
}

static void handle_message(struct ebb_node *node, const struct ebb_message *message) {
    struct engine *engine = node->state;
    if (message->kind == EBB_MESSAGE_DEPLOY) {
        handle_deploy_command(node, message);
    } else {
        ebb_processor_receive(node, &engine->processor, message);
    }
}

static void handle_stop(struct ebb_node *node) {
    struct engine *engine = node->state;
    ebb_processor_free(&engine->processor);
}

static void prefetch_message(const void *state, const void *, const struct ebb_message *message) {
    ebb_processor_prefetch_message(&((const struct engine *)state)->processor, message);
}

static void prefetch_timer(void *state, const void *, uint64_t tag) {
    ebb_processor_prefetch_timer(&((struct engine *)state)->processor, tag);
}

const struct ebb_role ebb_event_engine_role = {
    .name = "engine",
    .state_size = sizeof(struct engine),
    .computes = true,
    .start = handle_start,
    .timer = handle_timer,
    .message = handle_message,
    .stop = handle_stop,
    .prefetch = prefetch_message,
    .prefetch_timer = prefetch_timer,
    .kinds = ebb_event_message_names,
};
