/* The node on each host: updates the supplier and the consumer, and dispatches to the protocol. */
#include "host.h"

#include <stdlib.h>
#include <string.h>

constexpr uint64_t EPOCH_TAG = UINT64_MAX;
constexpr uint64_t ROUND_TAG = UINT64_MAX - 1;

/* A node's state is the `ebb_dias_host`, the protocol's state, this, and the aggregator unless it
 * is on the heap. */
struct host_trailer {
    alignas(64) uint64_t outcomes[EBB_SESSION_OUTCOMES];
    double round_phase;
};

static_assert(sizeof(struct ebb_dias_host) == 64, "the header must fit one cache line");

static size_t get_trailer_offset(const struct dias_context *context) {
    return sizeof(struct ebb_dias_host) + round_up_to_cache_line(context->plan.state_size);
}

static struct host_trailer *get_trailer(const struct ebb_node *node) {
    return (void *)((char *)node->state + get_trailer_offset(node->shared));
}

const uint64_t *ebb_dias_get_outcomes(const struct dias_context *context, const void *state) {
    const struct host_trailer *trailer =
        (const void *)((const char *)state + get_trailer_offset(context));
    return trailer->outcomes;
}

/* Node states are in huge pages, which makes random access faster, but all have the same size. They
 * contain the aggregator only if at least three quarters of the nodes need one. */
size_t ebb_dias_get_heap_aggregator_size(const struct dias_context *context) {
    return 4 * context->consumer_hosts.count >= 3 * (size_t)context->dias.hosts
               ? 0
               : round_up_to_cache_line(context->plan.aggregator_size);
}

static void update_supplier(const struct dias_context *context, struct ebb_dias_host *host,
                            uint32_t index) {
    const uint32_t reading = get_reading_index(context, host->epoch);
    const uint32_t state_id = get_state_id(context, reading, index);
    const double value = context->dias.catalogue.values[state_id];
    host->reading = get_raw_reading(context, reading, index);
    host->changed = !host->active || value != host->value;
    if (host->changed) {
        host->selected =
            is_quantised(context) ? (uint8_t)get_selected_state(context, reading, index) : 0;
        host->state_id = state_id;
        host->value = value;
    }
}

/* The paper's algorithm 1. An aggregator ID encodes its creation time, so a host never reuses
 * one. */
static void update_consumer(struct ebb_node *node, const struct dias_context *context) {
    struct ebb_dias_host *host = node->state;
    const struct ebb_demand_turns *transitions = &context->transitions[node->index];
    const uint32_t previous_count = host->turns;
    while (host->turns < transitions->epochs.count &&
           transitions->epochs.items[host->turns] <= host->epoch) {
        host->turns++;
    }
    if (host->turns == previous_count) {
        return;
    }
    const bool is_online = host->turns % 2 == 1;
    if (is_online && (host->last_id == 0 || context->settings->rejoin == REJOIN_FRESH)) {
        host->last_id = (uint32_t)(uint64_t)(16 * node->now / context->dias.epoch) + 1;
        memset(host->aggregator, 0, context->plan.aggregator_size);
    }
    host->aggregator_id = is_online ? host->last_id : 0;
    ebb_sampling_advertise(context->dias.sampling, node, host->aggregator_id);
}

static void begin_epoch(struct ebb_node *node, int64_t min_epoch) {
    const struct dias_context *context = node->shared;
    struct ebb_dias_host *host = node->state;
    /* Derive the epoch from the clock, since an outage skips epochs. `min_epoch` guards against
     * rounding down. */
    host->epoch = EBB_MAX(min_epoch, (int64_t)(node->now / context->dias.epoch));
    ebb_set_timer(node, fmax((double)(host->epoch + 1) * context->dias.epoch - node->now, 0),
                  EPOCH_TAG);
    update_supplier(context, host, node->index);
    update_consumer(node, context);
    if (host->epoch < context->settings->start) {
        return;
    }
    if (!host->active && context->plan.round > 0) {
        ebb_set_timer(node, get_trailer(node)->round_phase * context->plan.round, ROUND_TAG);
    }
    host->active = true;
    if (context->protocol->epoch != NULL) {
        context->protocol->epoch(node);
    }
}

static void start_host(struct ebb_node *node) {
    const struct dias_context *context = node->shared;
    struct ebb_dias_host *host = node->state;
    struct host_trailer *trailer = get_trailer(node);
    const size_t heap_size = ebb_dias_get_heap_aggregator_size(context);
    if (context->transitions[node->index].epochs.count > 0) {
        host->aggregator = heap_size > 0 ? aligned_alloc(64, heap_size) : trailer + 1;
        if (host->aggregator == NULL) {
            ebb_abort(node, "out of memory for an aggregator of %zu bytes", heap_size);
            return;
        }
        memset(host->aggregator, 0, heap_size);
    }
    trailer->round_phase = context->plan.lockstep ? 0.5 : ebb_random_uniform(node->random);
    host->outcomes = trailer->outcomes;
    host->states = is_quantised(context) ? context->states.counts[node->index] : 1;
    update_supplier(context, host, node->index);
    if (context->protocol->start != NULL) {
        context->protocol->start(node);
    }
    begin_epoch(node, 0);
}

static void handle_timer(struct ebb_node *node, uint64_t tag) {
    const struct dias_context *context = node->shared;
    if (tag == EPOCH_TAG) {
        begin_epoch(node, ebb_dias_host(node)->epoch + 1);
    } else if (tag == ROUND_TAG && context->protocol->round != NULL) {
        ebb_set_timer(node, context->plan.round, ROUND_TAG);
        context->protocol->round(node);
    } else if (tag != ROUND_TAG && context->protocol->timer != NULL) {
        context->protocol->timer(node, tag);
    }
}

static void prefetch_timer(void *state, const void *shared, uint64_t tag) {
    const struct dias_context *context = shared;
    const struct ebb_protocol *protocol = context->protocol;
    if (tag == EPOCH_TAG && protocol->prefetch_epoch != NULL) {
        protocol->prefetch_epoch(&context->dias, state);
    } else if (tag == ROUND_TAG && protocol->prefetch_round != NULL) {
        protocol->prefetch_round(&context->dias, state);
    }
}

static void stop_host(struct ebb_node *node) {
    const struct dias_context *context = node->shared;
    const struct host_trailer *trailer = get_trailer(node);
    if (context->protocol->stop != NULL) {
        context->protocol->stop(node);
    }
    if (context->plan.counts_outcomes && ebb_dias_host(node)->aggregator != NULL) {
        ebb_note(node, 0, trailer->outcomes, sizeof trailer->outcomes);
    }
    if (ebb_dias_get_heap_aggregator_size(context) > 0) {
        free(ebb_dias_host(node)->aggregator);
    }
}

struct ebb_role ebb_dias_make_role(const struct dias_context *context) {
    return (struct ebb_role){
        .name = "host",
        .state_size = get_trailer_offset(context) + sizeof(struct host_trailer) +
                      round_up_to_cache_line(context->plan.aggregator_size) -
                      ebb_dias_get_heap_aggregator_size(context),
        .start = start_host,
        .timer = handle_timer,
        .message = context->protocol->message,
        .prefetch = context->protocol->prefetch,
        .prefetch_timer = prefetch_timer,
        .recover = context->protocol->recover,
        .stop = stop_host,
        .kinds = context->protocol->kinds,
    };
}
