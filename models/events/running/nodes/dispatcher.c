#include "running/nodes/dispatcher.h"

#include "running/plans/serialization.h"

#include <stdlib.h>

void ebb_dispatcher_init(const struct ebb_node *node, struct ebb_dispatcher *dispatcher,
                         const struct ebb_quality_monitor *monitor) {
    const struct ebb_event_deployment *deployment = node->shared;
    *dispatcher = (struct ebb_dispatcher){
        .monitor = monitor,
        .incarnation = node->now,
        .engines = EBB_NEW(NULL, struct ebb_remote_engine, deployment->engines.count),
        .loads = EBB_NEW(NULL, struct ebb_engine_load, deployment->engines.count),
        .placements =
            EBB_NEW(NULL, struct ebb_request_placement, deployment->repository->requests.count),
    };
    for (uint32_t i = 0; i < deployment->engines.count; i++) {
        dispatcher->engines[i] = (struct ebb_remote_engine){
            .last_contact_time = node->now, .started = NAN, .query_latency = NAN};
    }
    for (uint32_t i = 0; i < deployment->repository->requests.count; i++) {
        dispatcher->placements[i] = (struct ebb_request_placement){
            .command = {.request = i, .incarnation = dispatcher->incarnation},
            .engine = EBB_NO_INDEX};
    }
}

void ebb_dispatcher_free(struct ebb_dispatcher *dispatcher) {
    free(dispatcher->engines);
    free(dispatcher->loads);
    free(dispatcher->placements);
    free(dispatcher->withdrawals.items);
}

/* Versions are derived from the clock, so they keep increasing after a restart that loses state. */
static double allocate_version(const struct ebb_node *node, struct ebb_dispatcher *dispatcher) {
    dispatcher->version = fmax(node->now, nextafter(dispatcher->version, INFINITY));
    return dispatcher->version;
}

static void send_command(struct ebb_node *node, const struct ebb_request_placement *placement,
                         const struct ebb_event_query *plan) {
    const struct ebb_event_deployment *deployment = node->shared;
    const size_t size = sizeof placement->command;
    struct ebb_deploy_command *command =
        ebb_compose(node, deployment->engines.first + placement->engine, EBB_MESSAGE_DEPLOY,
                    size + (plan != NULL ? ebb_query_get_serialized_size(plan) : 0),
                    size + (plan != NULL ? ebb_query_get_wire_size(plan) : 0));
    *command = placement->command;
    if (plan != NULL) {
        ebb_query_serialize(plan, command + 1);
    }
}

/* Fills `loads` with the engines that are up, and returns their count. Unmeasured engines get the
 * mean per-query latency. */
static uint32_t list_loads(struct ebb_dispatcher *dispatcher, uint32_t engine_count) {
    double total = 0;
    uint32_t measured = 0;
    for (uint32_t i = 0; i < engine_count; i++) {
        if (!isnan(dispatcher->engines[i].query_latency)) {
            total += dispatcher->engines[i].query_latency;
            measured++;
        }
    }
    const double mean_latency = measured > 0 ? total / measured : 0;
    uint32_t count = 0;
    for (uint32_t i = 0; i < engine_count; i++) {
        const struct ebb_remote_engine *engine = &dispatcher->engines[i];
        if (!engine->down) {
            const double query_latency =
                isnan(engine->query_latency) ? mean_latency : engine->query_latency;
            dispatcher->loads[count++] =
                (struct ebb_engine_load){.engine = i,
                                         .queries = engine->queries,
                                         .latency = query_latency * engine->queries};
        }
    }
    return count;
}

/* EBB_NO_INDEX if no engine is up. */
static uint32_t choose_engine(struct ebb_node *node, struct ebb_dispatcher *dispatcher,
                              uint32_t request) {
    const struct ebb_event_deployment *deployment = node->shared;
    const struct ebb_selection *scheduler = &deployment->settings->scheduler;
    struct ebb_quality quality;
    ebb_monitor_is_satisfied(dispatcher->monitor, request, &quality);
    const struct ebb_scheduling scheduling = {
        .request = &deployment->repository->requests.items[request],
        .quality = &quality,
        .engines = dispatcher->loads,
        .count = list_loads(dispatcher, deployment->engines.count),
        .random = node->random,
    };
    if (scheduling.count == 0) {
        return EBB_NO_INDEX;
    }
    const struct ebb_scheduler_methods *methods = scheduler->methods;
    const uint32_t chosen = methods->choose(&scheduling, scheduler->settings);
    if (chosen >= scheduling.count) {
        ebb_abort(node, "the scheduler '%s' returned index %u, but there are only %u engines",
                  scheduler->name, chosen, scheduling.count);
        return EBB_NO_INDEX;
    }
    dispatcher->engines[dispatcher->loads[chosen].engine].queries++;
    return dispatcher->loads[chosen].engine;
}

void ebb_dispatch(struct ebb_node *node, struct ebb_dispatcher *dispatcher, uint32_t request,
                  uint32_t transition) {
    struct ebb_request_placement *placement = &dispatcher->placements[request];
    const struct ebb_event_query *plan = dispatcher->monitor->plans[request].query;
    if (placement->engine == EBB_NO_INDEX) {
        placement->engine = choose_engine(node, dispatcher, request);
    }
    placement->command.transition = transition;
    placement->command.version = allocate_version(node, dispatcher);
    placement->is_acknowledged = false;
    if (placement->engine != EBB_NO_INDEX) {
        send_command(node, placement, plan);
    }
}

void ebb_dispatcher_withdraw(struct ebb_node *node, struct ebb_dispatcher *dispatcher,
                             uint32_t request) {
    const struct ebb_event_deployment *deployment = node->shared;
    struct ebb_request_placement *placement = &dispatcher->placements[request];
    if (placement->engine == EBB_NO_INDEX) {
        return;
    }
    placement->command.version = allocate_version(node, dispatcher);
    send_command(node, placement, NULL);
    if (deployment->has_faults) {
        EBB_PUSH(NULL, dispatcher->withdrawals, *placement);
    }
    dispatcher->engines[placement->engine].queries--;
    placement->engine = EBB_NO_INDEX;
}

static void handle_deploy_ack(struct ebb_dispatcher *dispatcher, const struct ebb_deploy_ack *ack) {
    struct ebb_request_placement *placement = &dispatcher->placements[ack->request];
    placement->is_acknowledged |= placement->command.version == ack->version;
    for (size_t i = 0; i < dispatcher->withdrawals.count; i++) {
        if (dispatcher->withdrawals.items[i].command.version == ack->version) {
            dispatcher->withdrawals.items[i] =
                dispatcher->withdrawals.items[--dispatcher->withdrawals.count];
        }
    }
}

static void handle_load_report(struct ebb_node *node, struct ebb_dispatcher *dispatcher,
                               uint32_t index, const struct ebb_load_report *report) {
    const struct ebb_event_deployment *deployment = node->shared;
    struct ebb_remote_engine *engine = &dispatcher->engines[index];
    /* Redeploy if the engine has restarted, or has assigned queries but has received no command. */
    const bool has_lost_state =
        report->started > engine->started ||
        (isnan(report->incarnation) && deployment->has_faults && engine->queries > 0);
    for (uint32_t i = 0; has_lost_state && i < deployment->repository->requests.count; i++) {
        if (dispatcher->placements[i].engine == index) {
            ebb_dispatch(node, dispatcher, i, dispatcher->placements[i].command.transition);
        }
    }
    if (report->incarnation < dispatcher->incarnation) {
        const struct ebb_request_placement announcement = {
            .command = {.version = -INFINITY, .incarnation = dispatcher->incarnation},
            .engine = index};
        send_command(node, &announcement, NULL);
    }
    engine->started = fmax(engine->started, report->started);
    engine->last_contact_time = node->now;
    engine->down = false;
    if (!isnan(report->latency) && report->queries > 0) {
        engine->query_latency = report->latency / report->queries;
    }
}

void ebb_dispatcher_receive(struct ebb_node *node, struct ebb_dispatcher *dispatcher,
                            const struct ebb_message *message) {
    if (message->kind == EBB_MESSAGE_DEPLOYED) {
        handle_deploy_ack(dispatcher, message->data);
    } else {
        handle_load_report(node, dispatcher, ebb_index_of(message->from), message->data);
    }
}

void ebb_dispatcher_handle_heartbeat(struct ebb_node *node, struct ebb_dispatcher *dispatcher) {
    const struct ebb_event_deployment *deployment = node->shared;
    const double deadline = node->now - EBB_TIMEOUT_HEARTBEATS * deployment->settings->heartbeat;
    for (uint32_t i = 0; i < deployment->engines.count; i++) {
        dispatcher->engines[i].down = dispatcher->engines[i].last_contact_time < deadline;
    }
    for (size_t i = 0; i < dispatcher->withdrawals.count; i++) {
        if (!dispatcher->engines[dispatcher->withdrawals.items[i].engine].down) {
            send_command(node, &dispatcher->withdrawals.items[i], NULL);
        }
    }
    for (uint32_t i = 0; i < deployment->repository->requests.count; i++) {
        const struct ebb_request_placement *placement = &dispatcher->placements[i];
        const struct ebb_event_query *plan = dispatcher->monitor->plans[i].query;
        if (plan == NULL) {
            continue;
        }
        if (placement->engine == EBB_NO_INDEX || dispatcher->engines[placement->engine].down) {
            ebb_dispatcher_withdraw(node, dispatcher, i);
            ebb_dispatch(node, dispatcher, i, placement->command.transition);
        } else if (!placement->is_acknowledged) {
            send_command(node, placement, plan);
        }
    }
}

void ebb_dispatcher_recover(const struct ebb_node *node, struct ebb_dispatcher *dispatcher) {
    const struct ebb_event_deployment *deployment = node->shared;
    for (uint32_t i = 0; i < deployment->engines.count; i++) {
        if (!dispatcher->engines[i].down) {
            dispatcher->engines[i].last_contact_time = node->now;
        }
    }
}
