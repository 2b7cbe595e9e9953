/* The service of a published request (section 7.3.1) or a service request (8.2.1). The engine that
 * runs the request's plan sends it the results, which it forwards to its subscribers. Their
 * subscriptions therefore outlast the request's adaptations and its moves to other engines. */
#include "running/matching/result_set.h"
#include "running/nodes/publisher.h"
#include "running/nodes/roles.h"

#include <stdlib.h>

constexpr uint64_t HEARTBEAT = 0;

struct published_service {
    uint32_t index;
    const struct ebb_event_query *query;
    struct ebb_subscription_ack
        status; /* the engine's latest; `since` is INFINITY if no plan runs */
    struct ebb_result_filter duplicates;
    struct ebb_publisher publisher;
};

static void send_subscription_ack(struct ebb_node *node, uint32_t to) {
    const struct published_service *service = node->state;
    if (service->status.since < INFINITY) {
        ebb_publisher_send_ack(node, to, service->index, fmax(service->status.since, node->now),
                               service->status.delay);
    }
}

static void handle_status(struct ebb_node *node, const struct ebb_subscription_ack *status) {
    struct published_service *service = node->state;
    if (status->send_time < service->status.send_time) {
        return;
    }
    const bool was_running = service->status.since < INFINITY;
    service->status = *status;
    service->status.delay += node->now - status->send_time;
    for (size_t i = 0; !was_running && i < service->publisher.subscribers.count; i++) {
        if (service->publisher.subscribers.items[i].latest.is_subscribed) {
            send_subscription_ack(node, service->publisher.subscribers.items[i].address);
        }
    }
}

static void forward_result(struct ebb_node *node, const struct ebb_event_notification *result) {
    const struct ebb_event_deployment *deployment = node->shared;
    struct published_service *service = node->state;
    if (ebb_result_filter_accept(&service->duplicates, result, service->query->selection,
                                 deployment->workload.allowed_lateness)) {
        struct ebb_event_notification *event = ebb_notification_copy(result);
        event->source = service->index;
        ebb_publish(node, &service->publisher, event, service->query);
        ebb_notification_release(event);
    }
}

static void handle_message(struct ebb_node *node, const struct ebb_message *message) {
    struct published_service *service = node->state;
    if (message->kind == EBB_MESSAGE_RESULT) {
        forward_result(node, message->data);
    } else if (message->kind == EBB_MESSAGE_SUBSCRIBED) {
        handle_status(node, message->data);
    } else if (ebb_publisher_handle_subscription(&service->publisher, message)) {
        send_subscription_ack(node, message->from);
    }
}

static void handle_start(struct ebb_node *node) {
    const struct ebb_event_deployment *deployment = node->shared;
    struct published_service *service = node->state;
    service->index = deployment->published_services[node->index];
    service->query = &deployment->repository->services.items[service->index].query;
    service->status = (struct ebb_subscription_ack){.send_time = -INFINITY, .since = INFINITY};
    if (deployment->has_faults) {
        ebb_start_heartbeat(node, HEARTBEAT);
    }
}

static void handle_timer(struct ebb_node *node, uint64_t) {
    ebb_send_service_heartbeat(node, ((const struct published_service *)node->state)->index,
                               HEARTBEAT);
}

static void handle_stop(struct ebb_node *node) {
    struct published_service *service = node->state;
    ebb_match_results_clear(&service->duplicates.results);
    free(service->publisher.subscribers.items);
}

const struct ebb_role ebb_published_service_role = {
    .name = "published",
    .state_size = sizeof(struct published_service),
    .start = handle_start,
    .timer = handle_timer,
    .message = handle_message,
    .stop = handle_stop,
    .kinds = ebb_event_message_names,
};
