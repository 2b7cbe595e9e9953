#include "running/nodes/processor.h"

#include "clauses/clauses.h"
#include "running/nodes/prefetch.h"

#include <ebbsim/vector.h>

#include <stdlib.h>
#include <string.h>

/* Timer times are rounded, so a timer may fire up to this many seconds early. */
constexpr double TIMER_TOLERANCE = 1e-6;
/* Smoothing factor with which a feed's `delay` decays towards a lower sample. */
constexpr double DELAY_DECAY = 0.05;

constexpr uint32_t JOB_WORDS = sizeof(struct ebb_cpu_job) / sizeof(double);
constexpr uint32_t GENERATION_MASK = 0xffffff;

static const struct ebb_running_settings *get_settings(const struct ebb_node *node) {
    return ((const struct ebb_event_deployment *)node->shared)->settings;
}

static double get_allowed_lateness(const struct ebb_node *node) {
    return ((const struct ebb_event_deployment *)node->shared)->workload.allowed_lateness;
}

void ebb_processor_init(struct ebb_processor *processor, const struct ebb_processor_hooks *hooks) {
    *processor = (struct ebb_processor){
        .hooks = hooks, .arena = ebb_arena_create(), .scratch = ebb_match_scratch_create()};
}

void ebb_processor_free(struct ebb_processor *processor) {
    for (size_t i = 0; i < processor->feeds.count; i++) {
        processor->feeds.items[i]->query_inputs.count = 0;
    }
    for (size_t i = 0; i < processor->slots.count; i++) {
        ebb_processor_remove(processor, processor->slots.items[i].query);
    }
    free(processor->job_queue.items);
    ebb_match_scratch_destroy(processor->scratch);
    ebb_arena_destroy(processor->arena);
    *processor = (struct ebb_processor){};
}

/* Returns the position in `feed_keys` at which `service` is or belongs. */
static size_t seek_feed(const struct ebb_processor *processor, uint32_t service) {
    size_t position = 0;
    for (size_t span = processor->feed_keys.count + 1; span > 1; span -= span / 2) {
        position +=
            span / 2 * (processor->feed_keys.items[position + span / 2 - 1].service < service);
    }
    return position;
}

static struct ebb_feed *find_or_add_feed(struct ebb_processor *processor, uint32_t service) {
    const size_t position = seek_feed(processor, service);
    const size_t count = processor->feed_keys.count;
    if (position == count || processor->feed_keys.items[position].service != service) {
        struct ebb_feed *feed = EBB_NEW(processor->arena, struct ebb_feed, 1);
        *feed = (struct ebb_feed){.service = service, .since = INFINITY};
        EBB_PUSH(processor->arena, processor->feeds, feed);
        EBB_PUSH(processor->arena, processor->feed_keys, {});
        struct ebb_feed_key *key = &processor->feed_keys.items[position];
        memmove(key + 1, key, (count - position) * sizeof *key);
        *key = (struct ebb_feed_key){service, (uint32_t)count};
    }
    return processor->feeds.items[processor->feed_keys.items[position].index];
}

static void send_subscription(struct ebb_node *node, const struct ebb_feed *feed) {
    const struct ebb_event_deployment *deployment = node->shared;
    const struct ebb_subscription subscription = {.send_time = node->now,
                                                  .period = feed->period,
                                                  .is_subscribed = feed->query_inputs.count > 0};
    ebb_send(node, deployment->addresses[feed->service], EBB_MESSAGE_SUBSCRIBE, &subscription,
             sizeof subscription);
}

/* Sets `feed->period` to the longest that serves all its queries. Returns whether it changed. */
static bool update_period(const struct ebb_node *node, struct ebb_feed *feed) {
    double period = INFINITY;
    for (size_t i = 0; period > 0 && i < feed->query_inputs.count; i++) {
        const double needed =
            ebb_matcher_get_period(feed->query_inputs.items[i].matcher, node->now);
        period = i == 0 || ebb_is_period_multiple(fmax(period, needed), fmin(period, needed))
                     ? fmin(period, needed)
                     : 0;
    }
    const bool has_changed = period != feed->period;
    feed->period = period;
    return has_changed;
}

void ebb_processor_renew_subscriptions(struct ebb_node *node,
                                       const struct ebb_processor *processor) {
    for (size_t i = 0; i < processor->feeds.count; i++) {
        if (processor->feeds.items[i]->query_inputs.count > 0) {
            send_subscription(node, processor->feeds.items[i]);
        }
    }
}

static void allocate_slot(struct ebb_processor *processor, struct ebb_continuous_query *query) {
    if (processor->free_slots.count == 0) {
        EBB_PUSH(processor->arena, processor->free_slots, (uint32_t)processor->slots.count);
        EBB_PUSH(processor->arena, processor->slots, {});
    }
    query->slot = processor->free_slots.items[--processor->free_slots.count];
    processor->slots.items[query->slot].query = query;
    processor->slots.items[query->slot].matcher = query->matcher;
    processor->slots.items[query->slot].prefetch_size =
        ebb_matcher_get_prefetch_size(query->matcher);
    query->generation = processor->slots.items[query->slot].generation;
}

static uint64_t make_query_tag(const struct ebb_continuous_query *query,
                               enum ebb_processor_timer timer_kind) {
    return ebb_make_timer_tag((uint8_t)timer_kind,
                              (uint64_t)(query->generation & GENERATION_MASK) << 32 | query->slot);
}

/* Returns NULL if the query has been removed since `tag` was made. */
static struct ebb_continuous_query *find_query(const struct ebb_processor *processor,
                                               uint64_t tag) {
    const struct ebb_query_slot *slot =
        &processor->slots.items[(uint32_t)ebb_get_timer_argument(tag)];
    if ((slot->generation & GENERATION_MASK) != ebb_get_timer_argument(tag) >> 32) {
        return NULL;
    }
    return slot->query;
}

struct ebb_continuous_query *ebb_processor_add(struct ebb_node *node,
                                               struct ebb_processor *processor,
                                               struct ebb_event_query *plan, const char *name) {
    struct ebb_matcher *matcher = ebb_matcher_create(plan, get_allowed_lateness(node));
    const uint32_t count = ebb_matcher_count_inputs(matcher);
    struct ebb_continuous_query *query =
        ebb_allocate(NULL, 1, sizeof *query + count * sizeof *query->feeds);
    *query = (struct ebb_continuous_query){.matcher = matcher,
                                           .timer_time = INFINITY,
                                           .added = node->now,
                                           .since = INFINITY,
                                           .until = INFINITY,
                                           .plan = plan,
                                           .name = name,
                                           .has_sampling = plan->clauses != NULL &&
                                                           plan->clauses->sampling.period > 0,
                                           .feed_count = count};
    ebb_matcher_set_start(matcher, INFINITY);
    allocate_slot(processor, query);
    for (uint32_t input = 0; input < count; input++) {
        struct ebb_feed *feed =
            find_or_add_feed(processor, ebb_matcher_get_input(matcher, input)->service);
        query->feeds[input] = feed;
        query->added = fmax(query->added, feed->latest);
        EBB_PUSH(processor->arena, feed->query_inputs,
                 {query, matcher, input, ebb_matcher_get_prefetch_size(matcher)});
        if (update_period(node, feed) ||
            (feed->query_inputs.count == 1 && feed->since == INFINITY)) {
            send_subscription(node, feed);
        }
    }
    return query;
}

/* Unsubscribing is deferred until an event arrives for a feed without query inputs. */
static void detach_query(struct ebb_feed *feed, const struct ebb_continuous_query *query) {
    for (size_t i = 0; i < feed->query_inputs.count; i++) {
        if (feed->query_inputs.items[i].query == query) {
            feed->query_inputs.items[i] = feed->query_inputs.items[--feed->query_inputs.count];
        }
    }
}

static void remove_query(struct ebb_processor *processor, struct ebb_continuous_query *query) {
    if (query->newer != NULL) {
        query->newer->older = query->older;
    }
    if (query->older != NULL) {
        query->older->newer = query->newer;
    }
    for (uint32_t i = 0; i < query->feed_count; i++) {
        detach_query(query->feeds[i], query);
    }
    processor->slots.items[query->slot] =
        (struct ebb_query_slot){.generation = query->generation + 1};
    EBB_PUSH(processor->arena, processor->free_slots, query->slot);
    ebb_matcher_destroy(query->matcher);
    free(query->plan);
    free(query);
}

void ebb_processor_remove(struct ebb_processor *processor, struct ebb_continuous_query *query) {
    while (query != NULL) {
        struct ebb_continuous_query *older = query->older;
        remove_query(processor, query);
        query = older;
    }
}

double ebb_processor_get_reorder_delay(const struct ebb_node *node,
                                       const struct ebb_continuous_query *query) {
    const struct ebb_running_settings *settings = get_settings(node);
    double delay = -INFINITY;
    for (uint32_t i = 0; i < query->feed_count; i++) {
        delay = EBB_MAX(delay, query->feeds[i]->delay);
    }
    double reorder_delay = delay + settings->margin;
    const struct ebb_continuous_query *newer = query->newer;
    while (newer != NULL && newer->since == INFINITY) {
        newer = newer->newer;
    }
    if (newer != NULL) {
        reorder_delay =
            fmax(reorder_delay, ebb_processor_get_reorder_delay(node, newer) + settings->margin);
    }
    return EBB_MIN(reorder_delay, get_allowed_lateness(node)) + query->extra_delay;
}

void ebb_processor_begin_overlap(struct ebb_processor *processor, struct ebb_continuous_query *old,
                                 struct ebb_continuous_query *query) {
    query->older = old;
    old->newer = query;
    for (int i = 0; old != NULL && i < EBB_MAX_OLD_PLANS; i++) {
        old = old->older;
    }
    ebb_processor_remove(processor, old);
}

/* Once the warm time of `query` is known, older plans accept only events up to that time. They are
 * removed after the allowed lateness has elapsed. */
static void retire_older(struct ebb_node *node, const struct ebb_continuous_query *query) {
    struct ebb_continuous_query *old = query->older;
    const double warm = old != NULL ? ebb_matcher_get_warm_time(query->matcher) : INFINITY;
    for (; old != NULL && warm < old->until; old = old->older) {
        old->until = warm;
        ebb_set_timer_at(node, warm + get_allowed_lateness(node),
                         make_query_tag(old, EBB_QUERY_END));
    }
}

/* A query that still awaits subscription acknowledgements buffers events for the allowed
 * lateness. */
static double get_buffering_time(const struct ebb_node *node,
                                 const struct ebb_continuous_query *query) {
    return query->since < INFINITY ? ebb_processor_get_reorder_delay(node, query)
                                   : get_allowed_lateness(node);
}

static void schedule_matching(struct ebb_node *node, struct ebb_continuous_query *query) {
    const double next = ebb_matcher_get_next_time(query->matcher);
    if (next > query->until || next == INFINITY) {
        return;
    }
    const double due = next + get_buffering_time(node, query);
    if (due < query->timer_time - TIMER_TOLERANCE) {
        query->timer_time = due;
        ebb_set_timer_at(node, due, make_query_tag(query, EBB_QUERY_MATCH));
    }
}

void ebb_processor_launch(struct ebb_node *node, struct ebb_processor *processor,
                          struct ebb_continuous_query *query) {
    /* Events received before the query was added are not in its matcher, so start after them. */
    double since = query->added + TIMER_TOLERANCE;
    for (uint32_t i = 0; i < query->feed_count; i++) {
        since = fmax(since, query->feeds[i]->since);
    }
    if (since < query->since) {
        query->since = since;
        ebb_matcher_set_start(query->matcher, since);
        processor->hooks->ready(node, query);
        retire_older(node, query);
        schedule_matching(node, query);
    }
}

static double *extend_job_queue(struct ebb_processor *processor, size_t words) {
    EBB_RESERVE(NULL, processor->job_queue, processor->job_queue.count + words);
    processor->job_queue.count += words;
    return &processor->job_queue.items[processor->job_queue.count - words];
}

/* Reserves a job header in `job_queue`, and returns its index. The job's results are appended after
 * it. */
static size_t open_job(struct ebb_processor *processor) {
    extend_job_queue(processor, JOB_WORDS);
    return processor->job_queue.count - JOB_WORDS;
}

EBB_INLINED void submit_job(struct ebb_node *node, struct ebb_processor *processor, size_t index,
                            struct ebb_cpu_job job) {
    job.queued = node->now;
    memcpy(&processor->job_queue.items[index], &job, sizeof job);
    processor->backlog += job.flops;
    ebb_compute(node, job.flops, EBB_WORK_DONE);
}

void ebb_processor_add_work(struct ebb_node *node, struct ebb_processor *processor, double flops) {
    if (flops > 0) {
        submit_job(node, processor, open_job(processor), (struct ebb_cpu_job){.flops = flops});
    }
}

struct match_context {
    struct ebb_processor *processor;
    uint32_t result_count;
};

static void queue_result(void *context, const struct ebb_event_notification *result) {
    struct match_context *match_context = context;
    const size_t size = ebb_notification_get_total_size(result);
    memcpy(extend_job_queue(match_context->processor, size / sizeof(double)), result, size);
    match_context->result_count++;
}

static void run_matching(struct ebb_node *node, struct ebb_processor *processor,
                         struct ebb_continuous_query *query) {
    const double until =
        fmin(node->now - get_buffering_time(node, query) + TIMER_TOLERANCE, query->until);
    if (ebb_matcher_get_next_time(query->matcher) > until) {
        return;
    }
    const size_t index = open_job(processor);
    struct match_context match_context = {.processor = processor};
    if (!ebb_matcher_advance(query->matcher, until, processor->scratch, queue_result,
                             &match_context)) {
        ebb_abort(node, EBB_MATCH_LIMIT_MESSAGE, query->name, EBB_MAX_MATCHES, EBB_MAX_MATCH_STEPS);
    }
    const struct ebb_cpu_costs *costs = &get_settings(node)->cpu;
    const struct ebb_cpu_job job = {
        .flops = costs->event * query->uncharged_events +
                 costs->match * (double)ebb_match_scratch_reset_steps(processor->scratch),
        .request = query->readiness.command.request,
        .result_count = match_context.result_count,
    };
    query->uncharged_events = 0;
    submit_job(node, processor, index, job);
    for (uint32_t i = 0; query->has_sampling && i < query->feed_count; i++) {
        if (update_period(node, query->feeds[i])) {
            send_subscription(node, query->feeds[i]);
        }
    }
}

static void finish_job(struct ebb_node *node, struct ebb_processor *processor) {
    struct ebb_cpu_job job;
    memcpy(&job, &processor->job_queue.items[processor->queue_head], sizeof job);
    processor->queue_head += JOB_WORDS;
    for (uint32_t i = 0; i < job.result_count; i++) {
        struct ebb_event_notification *result =
            (struct ebb_event_notification *)&processor->job_queue.items[processor->queue_head];
        processor->queue_head += ebb_notification_get_total_size(result) / sizeof(double);
        processor->hooks->deliver(node, job.request, result);
    }
    /* Resetting the sum whenever the queue is empty discards its rounding error. */
    processor->backlog =
        processor->queue_head < processor->job_queue.count ? processor->backlog - job.flops : 0;
    processor->jobs++;
    processor->job_seconds += node->now - job.queued;
    if (2 * processor->queue_head >= processor->job_queue.count) {
        processor->job_queue.count -= processor->queue_head;
        memmove(processor->job_queue.items, processor->job_queue.items + processor->queue_head,
                processor->job_queue.count * sizeof(double));
        processor->queue_head = 0;
    }
}

void ebb_processor_handle_timer(struct ebb_node *node, struct ebb_processor *processor,
                                uint64_t tag) {
    if (tag == EBB_WORK_DONE) {
        finish_job(node, processor);
        return;
    }
    struct ebb_continuous_query *query = find_query(processor, tag);
    if (query == NULL) {
        return;
    }
    if (query->timer_time <= node->now + TIMER_TOLERANCE) {
        query->timer_time = INFINITY;
    }
    run_matching(node, processor, query);
    schedule_matching(node, query);
    if (ebb_get_timer_kind(tag) == EBB_QUERY_END) {
        remove_query(processor, query);
    }
}

static void handle_event(struct ebb_node *node, struct ebb_processor *processor,
                         const struct ebb_event_notification *received) {
    struct ebb_feed *feed = find_or_add_feed(processor, received->source);
    if (feed->query_inputs.count == 0) {
        feed->since = INFINITY;
        send_subscription(node, feed);
        return;
    }
    ebb_feed_prefetch_first_queries(feed);
    const double allowed_lateness = get_allowed_lateness(node);
    const double end = ebb_notification_get_end(received).time;
    const double delay = fmin(node->now - end, allowed_lateness);
    feed->latest = EBB_MAX(feed->latest, end);
    feed->delay = fmax(delay, feed->delay + DELAY_DECAY * (delay - feed->delay));
    if (processor->backlog > get_settings(node)->patience * ebb_speed(node)) {
        return;
    }
    struct ebb_event_notification *event = ebb_notification_copy(received);
    uint32_t rejection_count = 0;
    ebb_feed_prefetch_first_buffers(feed);
    for (size_t i = 0; i < feed->query_inputs.count; i++) {
        ebb_feed_prefetch_ahead(feed, i);
        const struct ebb_feed_query_input query_input = feed->query_inputs.items[i];
        if (end > query_input.query->until) {
            continue;
        }
        processor->consumed += query_input.query->has_client;
        const bool is_terminator =
            ebb_matcher_insert(query_input.matcher, query_input.input, event);
        query_input.query->uncharged_events += is_terminator;
        rejection_count += !is_terminator;
        retire_older(node, query_input.query);
        schedule_matching(node, query_input.query);
    }
    ebb_processor_add_work(node, processor, rejection_count * get_settings(node)->cpu.event);
    ebb_notification_release(event);
}

void ebb_processor_prefetch_message(const struct ebb_processor *processor,
                                    const struct ebb_message *message) {
    if (message->kind != EBB_MESSAGE_EVENT) {
        return;
    }
    const struct ebb_event_notification *event = message->data;
    const size_t position = seek_feed(processor, event->source);
    if (position < processor->feed_keys.count) {
        ebb_feed_prefetch_inputs(
            processor->feeds.items[processor->feed_keys.items[position].index]);
    }
}

static void handle_subscription_ack(struct ebb_node *node, struct ebb_processor *processor,
                                    const struct ebb_subscription_ack *ack) {
    struct ebb_feed *feed = find_or_add_feed(processor, ack->service);
    if (feed->since < INFINITY || feed->query_inputs.count == 0) {
        return;
    }
    feed->since = ack->since;
    feed->delay = fmin(ack->delay + node->now - ack->send_time, get_allowed_lateness(node));
    for (size_t i = 0; i < feed->query_inputs.count; i++) {
        ebb_processor_launch(node, processor, feed->query_inputs.items[i].query);
    }
}

void ebb_processor_receive(struct ebb_node *node, struct ebb_processor *processor,
                           const struct ebb_message *message) {
    if (message->kind == EBB_MESSAGE_EVENT) {
        handle_event(node, processor, message->data);
    } else {
        handle_subscription_ack(node, processor, message->data);
    }
}
