/* A complex service. It runs its own plan for as long as it has subscribers. */
#include "running/nodes/processor.h"
#include "running/nodes/publisher.h"
#include "running/nodes/roles.h"
#include "running/plans/serialization.h"

#include <stdlib.h>

constexpr uint64_t HEARTBEAT = EBB_OWNER_TIMERS;

struct service {
    uint32_t index;
    const struct ebb_service *description;
    const struct ebb_service_injected_faults *injected_faults;
    struct ebb_continuous_query *query; /* NULL while it has no subscribers */
    struct ebb_publisher publisher;
    struct ebb_processor processor;
};

static void send_subscription_ack(struct ebb_node *node, uint32_t to) {
    const struct service *service = node->state;
    const double reorder_delay = ebb_processor_get_reorder_delay(node, service->query);
    /* `reorder_delay` is negative if the members' clocks are ahead of the local clock. */
    const double since = fmax(service->query->since, node->now - fmin(reorder_delay, 0));
    ebb_publisher_send_ack(node, to, service->index, since, reorder_delay);
}

static void handle_ready(struct ebb_node *node, struct ebb_continuous_query *) {
    const struct service *service = node->state;
    for (size_t i = 0; i < service->publisher.subscribers.count; i++) {
        if (service->publisher.subscribers.items[i].latest.is_subscribed) {
            send_subscription_ack(node, service->publisher.subscribers.items[i].address);
        }
    }
}

static void deliver_result(struct ebb_node *node, uint32_t, struct ebb_event_notification *result) {
    struct service *service = node->state;
    if (ebb_random_uniform(node->random) >= service->injected_faults->completeness) {
        return;
    }
    if (ebb_random_uniform(node->random) >= service->injected_faults->accuracy) {
        ebb_notification_edit_reading(result, result->count - 1)->values[result->value_count - 1] +=
            1;
    }
    result->source = service->index;
    ebb_publish(node, &service->publisher, result, &service->description->query);
}

static const struct ebb_processor_hooks hooks = {.ready = handle_ready, .deliver = deliver_result};

static void handle_start(struct ebb_node *node) {
    const struct ebb_event_deployment *deployment = node->shared;
    struct service *service = node->state;
    service->index = deployment->complex_services[node->index];
    service->description = &deployment->repository->services.items[service->index];
    service->injected_faults = &deployment->injected_faults[service->index];
    ebb_processor_init(&service->processor, &hooks);
    if (deployment->has_faults) {
        ebb_start_heartbeat(node, HEARTBEAT);
    }
}

static void handle_timer(struct ebb_node *node, uint64_t tag) {
    struct service *service = node->state;
    if (tag != HEARTBEAT) {
        ebb_processor_handle_timer(node, &service->processor, tag);
        return;
    }
    ebb_send_service_heartbeat(node, service->index, HEARTBEAT);
    ebb_processor_renew_subscriptions(node, &service->processor);
}

static void handle_subscription(struct ebb_node *node, const struct ebb_message *message) {
    struct service *service = node->state;
    const bool subscribed = ebb_publisher_handle_subscription(&service->publisher, message);
    if (service->publisher.active_count == 0) {
        ebb_processor_remove(&service->processor, service->query);
        service->query = NULL;
    } else if (service->query == NULL) {
        service->query = ebb_processor_add(node, &service->processor,
                                           ebb_query_duplicate(&service->description->query),
                                           service->description->name);
        service->query->extra_delay = service->injected_faults->delay;
        ebb_processor_launch(node, &service->processor, service->query);
    } else if (subscribed && service->query->since < INFINITY) {
        send_subscription_ack(node, message->from);
    }
}

static void handle_message(struct ebb_node *node, const struct ebb_message *message) {
    struct service *service = node->state;
    if (message->kind == EBB_MESSAGE_SUBSCRIBE) {
        handle_subscription(node, message);
    } else {
        ebb_processor_receive(node, &service->processor, message);
    }
}

static void handle_stop(struct ebb_node *node) {
    struct service *service = node->state;
    ebb_processor_free(&service->processor);
    free(service->publisher.subscribers.items);
}

const struct ebb_role ebb_complex_service_role = {
    .name = "service",
    .state_size = sizeof(struct service),
    .computes = true,
    .start = handle_start,
    .timer = handle_timer,
    .message = handle_message,
    .stop = handle_stop,
    .kinds = ebb_event_message_names,
};
