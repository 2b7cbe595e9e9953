#include "running/nodes/publisher.h"

bool ebb_publisher_handle_subscription(struct ebb_publisher *publisher,
                                       const struct ebb_message *message) {
    const struct ebb_subscription *subscription = message->data;
    size_t index = 0;
    while (index < publisher->subscribers.count &&
           publisher->subscribers.items[index].address != message->from) {
        index++;
    }
    if (index == publisher->subscribers.count) {
        EBB_PUSH(NULL, publisher->subscribers,
                 {.address = message->from,
                  .latest = {.send_time = -INFINITY},
                  .last_event_time = -INFINITY});
    }
    struct ebb_subscription *latest = &publisher->subscribers.items[index].latest;
    if (subscription->send_time >= latest->send_time) {
        publisher->active_count += (uint32_t)(subscription->is_subscribed - latest->is_subscribed);
        *latest = *subscription;
    }
    return latest->is_subscribed;
}

void ebb_publisher_send_ack(struct ebb_node *node, uint32_t to, uint32_t service, double since,
                            double delay) {
    const struct ebb_subscription_ack ack = {
        .service = service, .send_time = node->now, .since = since, .delay = delay};
    ebb_send(node, to, EBB_MESSAGE_SUBSCRIBED, &ack, sizeof ack);
}

void ebb_publish(struct ebb_node *node, struct ebb_publisher *publisher,
                 const struct ebb_event_notification *event, const struct ebb_event_query *query) {
    const double end = ebb_notification_get_end(event).time;
    for (size_t i = 0; i < publisher->subscribers.count; i++) {
        struct ebb_subscriber *subscriber = &publisher->subscribers.items[i];
        const double period = subscriber->latest.period;
        if (subscriber->latest.is_subscribed &&
            (period == 0 || floor(end / period) != floor(subscriber->last_event_time / period))) {
            subscriber->last_event_time = end;
            ebb_send_event(node, subscriber->address, EBB_MESSAGE_EVENT, event, query);
        }
    }
}
