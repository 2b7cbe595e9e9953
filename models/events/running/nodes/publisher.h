/* A service's subscribers. */
#ifndef EBB_EVENTS_RUNNING_NODES_PUBLISHER_H
#define EBB_EVENTS_RUNNING_NODES_PUBLISHER_H

#include "running/nodes/protocol.h"

struct ebb_subscriber {
    uint32_t address;
    struct ebb_subscription latest;
    double last_event_time; /* the end of the last event sent to it */
};

/* A zero-initialized publisher has no subscribers. The owner frees `subscribers.items`. */
struct ebb_publisher {
    EBB_VECTOR(struct ebb_subscriber) subscribers;
    uint32_t active_count;
};

/* Handles a subscribe or unsubscribe message. Returns whether the sender is now subscribed. */
bool ebb_publisher_handle_subscription(struct ebb_publisher *publisher,
                                       const struct ebb_message *message);

void ebb_publisher_send_ack(struct ebb_node *node, uint32_t to, uint32_t service, double since,
                            double delay);
void ebb_publish(struct ebb_node *node, struct ebb_publisher *publisher,
                 const struct ebb_event_notification *event, const struct ebb_event_query *query);

#endif
