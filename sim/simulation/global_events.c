/* A global event is stored as an ebb_event whose time is `time * PRIORITY_COUNT + priority`. */
#include "simulation/global_events.h"

constexpr int64_t PRIORITY_COUNT = 3;
static_assert(EBB_NEVER - 1 <= INT64_MAX / PRIORITY_COUNT);

void ebb_push_global_event(struct ebb_global_event_queue *queue, struct ebb_global_event event) {
    if (event.time >= EBB_NEVER) {
        return;
    }
    const int priority =
        (event.type != EBB_GLOBAL_OBSERVATION) + (event.type >= EBB_FAULT_BEGIN_EVENT);
    const struct ebb_event header = {.time = event.time * PRIORITY_COUNT + priority,
                                     .sequence_number = queue->sequence_number++,
                                     .tag = event.argument,
                                     .incarnation = event.subject,
                                     .kind = event.type,
                                     .type = EBB_EVENT_TIMER};
    queue->observation_count += event.type == EBB_GLOBAL_OBSERVATION;
    ebb_push_event(&queue->heap, ebb_create_event(&header));
}

struct ebb_global_event ebb_get_global_event(const struct ebb_global_event_queue *queue,
                                             size_t index) {
    const struct ebb_event *stored = queue->heap.entries.items[index].event;
    return (struct ebb_global_event){
        .time = stored->time / PRIORITY_COUNT,
        .type = (enum ebb_global_event_type)stored->kind,
        .subject = stored->incarnation,
        .argument = stored->tag,
    };
}

struct ebb_global_event ebb_pop_global_event(struct ebb_global_event_queue *queue) {
    const struct ebb_global_event event = ebb_get_global_event(queue, 0);
    ebb_release_event(ebb_pop_event(&queue->heap));
    queue->observation_count -= event.type == EBB_GLOBAL_OBSERVATION;
    return event;
}

int64_t ebb_peek_global_event_time(const struct ebb_global_event_queue *queue) {
    return queue->heap.entries.count > 0 ? ebb_peek_event_time(&queue->heap) / PRIORITY_COUNT
                                         : EBB_NEVER;
}

void ebb_destroy_global_events(struct ebb_global_event_queue *queue) {
    ebb_destroy_event_heap(&queue->heap);
}
