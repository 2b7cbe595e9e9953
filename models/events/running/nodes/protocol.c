#include "running/nodes/protocol.h"

#include <string.h>

const char *const ebb_event_message_names[] = {
    "event",  "result",   "subscribe", "subscribed", "quality", "request",
    "deploy", "deployed", "load",      "failure",    NULL,
};

void ebb_start_heartbeat(struct ebb_node *node, uint64_t tag) {
    const struct ebb_event_deployment *deployment = node->shared;
    ebb_set_timer(node, deployment->settings->heartbeat * ebb_random_uniform(node->random), tag);
}

void ebb_send_service_heartbeat(struct ebb_node *node, uint32_t service, uint64_t tag) {
    const struct ebb_event_deployment *deployment = node->shared;
    const struct ebb_quality_update update = {.service = service, .send_time = node->now};
    ebb_send(node, deployment->composer, EBB_MESSAGE_QUALITY, &update, sizeof update);
    ebb_set_timer(node, deployment->settings->heartbeat, tag);
}

void ebb_send_event(struct ebb_node *node, uint32_t to, uint8_t kind,
                    const struct ebb_event_notification *event,
                    const struct ebb_event_query *query) {
    const size_t size = ebb_notification_get_total_size(event);
    memcpy(ebb_compose(node, to, kind, size, ebb_notification_get_wire_size(event, query)), event,
           size);
}
