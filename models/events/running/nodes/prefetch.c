#include "running/nodes/prefetch.h"

/* The distance between two stages of prefetching, in timers or in a feed's queries. */
constexpr uint32_t TIMER_STAGE_DISTANCE = 3;
constexpr size_t INPUT_STAGE_DISTANCE = 3;

static void prefetch_query(const struct ebb_continuous_query *query,
                           const struct ebb_matcher *matcher, uint32_t prefetch_size) {
    ebb_prefetch(&query->matcher);
    ebb_prefetch(&query->uncharged_events);
    ebb_prefetch((const char *)query->feeds + 3 * sizeof *query->feeds);
    ebb_matcher_prefetch(matcher, prefetch_size);
}

static void prefetch_feeds(const struct ebb_continuous_query *query) {
    for (uint32_t i = 0; i < query->feed_count; i++) {
        ebb_prefetch(&query->feeds[i]->delay);
    }
}

/* Returns the slot of the timer that was announced `stage` stages ago, or NULL if it is free. */
static const struct ebb_query_slot *get_announced_slot(const struct ebb_processor *processor,
                                                       uint32_t stage) {
    const uint32_t position = processor->announced_count - stage * TIMER_STAGE_DISTANCE;
    const uint32_t index = processor->announced_slots[position % EBB_ANNOUNCED_TIMERS];
    const struct ebb_query_slot *slot = &processor->slots.items[index];
    return slot->query != NULL ? slot : NULL;
}

/* A timer's slot, query, buffers and events each hold the address of the next. So each call
 * prefetches the first for its own timer, and the others for timers that were announced earlier. */
void ebb_processor_prefetch_timer(struct ebb_processor *processor, uint64_t tag) {
    const uint32_t index = (uint32_t)ebb_get_timer_argument(tag);
    if (ebb_get_timer_kind(tag) != EBB_QUERY_MATCH || index >= processor->slots.count) {
        return;
    }
    processor->announced_slots[++processor->announced_count % EBB_ANNOUNCED_TIMERS] = index;
    ebb_prefetch(&processor->slots.items[index]);
    ebb_prefetch(&processor->slots.items[index].prefetch_size);
    const struct ebb_query_slot *slot = get_announced_slot(processor, 1);
    if (slot != NULL) {
        prefetch_query(slot->query, slot->matcher, slot->prefetch_size);
        ebb_prefetch(&slot->query->readiness.command.request);
    }
    slot = get_announced_slot(processor, 2);
    if (slot != NULL) {
        prefetch_feeds(slot->query);
        ebb_matcher_prefetch_buffers(slot->matcher, false);
    }
    slot = get_announced_slot(processor, 3);
    if (slot != NULL) {
        ebb_matcher_prefetch_events(slot->matcher);
    }
}

/* The two stages of prefetching for `feed->query_inputs[index]`, which need not exist. */
static void prefetch_query_input(const struct ebb_feed *feed, size_t index) {
    if (index < feed->query_inputs.count) {
        const struct ebb_feed_query_input *input = &feed->query_inputs.items[index];
        prefetch_query(input->query, input->matcher, input->prefetch_size);
    }
}

static void prefetch_input_buffer(const struct ebb_feed *feed, size_t index) {
    if (index < feed->query_inputs.count) {
        const struct ebb_feed_query_input *input = &feed->query_inputs.items[index];
        prefetch_feeds(input->query);
        ebb_matcher_prefetch_input(input->matcher, input->input);
    }
}

void ebb_feed_prefetch_inputs(const struct ebb_feed *feed) {
    for (size_t i = 0; i < EBB_MIN(feed->query_inputs.count, 4 * INPUT_STAGE_DISTANCE); i += 2) {
        ebb_prefetch(&feed->query_inputs.items[i].input);
    }
}

void ebb_feed_prefetch_first_queries(const struct ebb_feed *feed) {
    for (size_t i = 0; i < 2 * INPUT_STAGE_DISTANCE; i++) {
        prefetch_query_input(feed, i);
    }
}

void ebb_feed_prefetch_first_buffers(const struct ebb_feed *feed) {
    for (size_t i = 0; i < INPUT_STAGE_DISTANCE; i++) {
        prefetch_input_buffer(feed, i);
    }
}

void ebb_feed_prefetch_ahead(const struct ebb_feed *feed, size_t index) {
    prefetch_query_input(feed, index + 2 * INPUT_STAGE_DISTANCE);
    prefetch_input_buffer(feed, index + INPUT_STAGE_DISTANCE);
}
