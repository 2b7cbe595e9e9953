/* A primitive service. It samples only while it has subscribers, and reports each quality change to
 * the composer. */
#include "running/nodes/publisher.h"
#include "running/nodes/roles.h"

#include <stdlib.h>

enum timer_kind {
    SAMPLE,
    PUBLISH,
    CHANGE,
    HEARTBEAT
};

struct sensor {
    uint32_t service;
    bool sampling;
    size_t changes; /* number of quality changes applied */
    struct ebb_publisher publisher;
    struct ebb_event_notification *event;
};

static const struct ebb_event_workload *get_workload(const struct ebb_node *node) {
    return &((const struct ebb_event_deployment *)node->shared)->workload;
}

static struct ebb_event_stamp get_occurrence(const struct ebb_node *node, uint64_t index) {
    const struct sensor *sensor = node->state;
    const struct ebb_event_workload *workload = get_workload(node);
    return ebb_workload_get_occurrence(workload, workload->sensors[sensor->service].stream,
                                       (uint32_t)index);
}

static struct ebb_quality_update get_current_quality(const struct ebb_node *node) {
    const struct sensor *sensor = node->state;
    const struct ebb_event_workload *workload = get_workload(node);
    return (struct ebb_quality_update){
        .service = sensor->service,
        .send_time = node->now,
        .quality =
            sensor->changes > 0
                ? workload->sensors[sensor->service].changes.items[sensor->changes - 1].quality
                : workload->repository->services.items[sensor->service].quality,
    };
}

static void send_quality_update(struct ebb_node *node) {
    const struct ebb_event_deployment *deployment = node->shared;
    const struct ebb_quality_update update = get_current_quality(node);
    ebb_send(node, deployment->composer, EBB_MESSAGE_QUALITY, &update, sizeof update);
}

/* Applies the first `due` quality changes and any others up to now, and schedules the next. */
static void apply_quality_changes(struct ebb_node *node, size_t due) {
    struct sensor *sensor = node->state;
    const struct ebb_workload_sensor *history = &get_workload(node)->sensors[sensor->service];
    sensor->changes = due;
    while (sensor->changes < history->changes.count &&
           history->changes.items[sensor->changes].time <= node->now) {
        sensor->changes++;
    }
    if (sensor->changes > 0) {
        const struct ebb_quality_update update = get_current_quality(node);
        ebb_note(node, EBB_NOTE_QUALITY, &update, sizeof update);
        send_quality_update(node);
    }
    if (sensor->changes < history->changes.count) {
        ebb_set_timer_at(node, history->changes.items[sensor->changes].time,
                         ebb_make_timer_tag(CHANGE, sensor->changes + 1));
    }
}

static void sample_from(struct ebb_node *node, double time) {
    struct sensor *sensor = node->state;
    const struct ebb_event_workload *workload = get_workload(node);
    const struct ebb_event_stamp next =
        ebb_workload_seek_occurrence(workload, workload->sensors[sensor->service].stream, time);
    sensor->sampling = true;
    ebb_set_timer_at(node, next.time, ebb_make_timer_tag(SAMPLE, next.index));
}

static void publish_reading(struct ebb_node *node, struct ebb_event_stamp stamp) {
    struct sensor *sensor = node->state;
    ebb_workload_read_reported_values(get_workload(node), sensor->service, stamp,
                                      ebb_notification_edit_reading(sensor->event, 0));
    ebb_publish(node, &sensor->publisher, sensor->event, NULL);
}

static void sample_occurrence(struct ebb_node *node, struct ebb_event_stamp stamp) {
    struct sensor *sensor = node->state;
    const struct ebb_event_workload *workload = get_workload(node);
    sensor->sampling = sensor->publisher.active_count > 0;
    if (!sensor->sampling) {
        return;
    }
    /* The timer was deferred while the host was down. Skip the occurrences of that period. */
    if (node->now > stamp.time + 1e-3) {
        sample_from(node, node->now);
        return;
    }
    if (ebb_workload_is_reported(workload, sensor->service, stamp)) {
        ebb_set_timer(
            node,
            ebb_workload_get_quality(workload, sensor->service, stamp.time)->value[EBB_Q_LATENCY],
            ebb_make_timer_tag(PUBLISH, stamp.index));
    }
    const struct ebb_event_stamp next = get_occurrence(node, stamp.index + 1);
    ebb_set_timer_at(node, next.time, ebb_make_timer_tag(SAMPLE, next.index));
}

static void handle_start(struct ebb_node *node) {
    const struct ebb_event_deployment *deployment = node->shared;
    struct sensor *sensor = node->state;
    sensor->service = deployment->sensors[node->index];
    sensor->event = ebb_notification_create(sensor->service, 1, deployment->workload.value_count);
    apply_quality_changes(node, 0);
    if (deployment->has_faults) {
        ebb_start_heartbeat(node, HEARTBEAT);
    }
}

static void handle_timer(struct ebb_node *node, uint64_t tag) {
    switch (ebb_get_timer_kind(tag)) {
    case SAMPLE:
        sample_occurrence(node, get_occurrence(node, ebb_get_timer_argument(tag)));
        break;
    case PUBLISH:
        publish_reading(node, get_occurrence(node, ebb_get_timer_argument(tag)));
        break;
    case CHANGE:
        apply_quality_changes(node, ebb_get_timer_argument(tag));
        break;
    default:
        send_quality_update(node);
        ebb_set_timer(node, get_workload(node)->settings->heartbeat, HEARTBEAT);
    }
}

static void handle_message(struct ebb_node *node, const struct ebb_message *message) {
    struct sensor *sensor = node->state;
    if (!ebb_publisher_handle_subscription(&sensor->publisher, message)) {
        return;
    }
    ebb_publisher_send_ack(node, message->from, sensor->service, node->now,
                           get_current_quality(node).quality.value[EBB_Q_LATENCY]);
    if (!sensor->sampling) {
        sample_from(node, node->now);
    }
}

static void handle_stop(struct ebb_node *node) {
    struct sensor *sensor = node->state;
    free(sensor->publisher.subscribers.items);
    free(sensor->event);
}

const struct ebb_role ebb_sensor_role = {
    .name = "sensor",
    .state_size = sizeof(struct sensor),
    .start = handle_start,
    .timer = handle_timer,
    .message = handle_message,
    .stop = handle_stop,
    .kinds = ebb_event_message_names,
};
