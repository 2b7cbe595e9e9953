#include "running/matching/notification.h"

#include <ebbsim/map.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr size_t EVENT_HEADER_BYTES = 8;
constexpr size_t STAMP_BYTES = 16;
constexpr size_t VALUE_BYTES = 8;

struct ebb_event_notification *ebb_notification_create(uint32_t source, uint32_t count,
                                                       uint32_t value_count) {
    struct ebb_event_notification *event =
        ebb_allocate(NULL, 1, ebb_notification_get_size(count, value_count));
    *event = (struct ebb_event_notification){.source = source,
                                             .count = count,
                                             .value_count = (uint16_t)value_count,
                                             .reference_count = 1};
    return event;
}

struct ebb_event_notification *ebb_notification_copy(const struct ebb_event_notification *event) {
    struct ebb_event_notification *copy =
        ebb_copy(NULL, event, ebb_notification_get_total_size(event));
    copy->reference_count = 1;
    return copy;
}

void ebb_notification_release(struct ebb_event_notification *event) {
    if (--event->reference_count == 0) {
        free(event);
    }
}

uint64_t ebb_notification_compute_identity(const struct ebb_event_notification *event,
                                           enum ebb_policy selection) {
    uint64_t identity = 0;
    if (event->row_size > 0) {
        memcpy(&identity, ebb_notification_get_reading(event, event->count), sizeof identity);
        selection = EBB_LAST;
    }
    for (uint32_t i = selection == EBB_LAST ? event->count - 1 : 0; i < event->count; i++) {
        identity =
            ebb_mix(identity + ebb_stamp_hash(ebb_notification_get_reading(event, i)->stamp));
    }
    return identity;
}

uint64_t ebb_notification_compute_digest(const struct ebb_event_notification *event) {
    return ebb_hash(event->readings, ebb_notification_get_total_size(event) - sizeof *event, 0);
}

size_t ebb_notification_get_wire_size(const struct ebb_event_notification *event,
                                      const struct ebb_event_query *query) {
    const bool all = query == NULL || query->payload_count == 0;
    const uint32_t selected_count = all ? event->value_count : query->payload_count;
    size_t size =
        EVENT_HEADER_BYTES + (size_t)event->count * STAMP_BYTES + event->row_size * VALUE_BYTES;
    for (uint32_t i = 0; event->row_size <= 1 && i < event->count; i++) {
        const struct ebb_event_reading *reading = ebb_notification_get_reading(event, i);
        const double *values = reading->values;
        for (uint32_t v = 0; reading->stamp.stream != EBB_STEP_STREAM && v < selected_count; v++) {
            size += isnan(values[all ? v : query->payloads[v]]) ? 0 : VALUE_BYTES;
        }
    }
    return size;
}
