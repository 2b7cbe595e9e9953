/* The strategy `pairwise`: memory planning and dispatch to the disseminator and the aggregator. */
#include "protocols/pairwise/aggregator.h"
#include "protocols/pairwise/disseminator.h"
#include "protocols/pairwise/queues.h"
#include "protocols/pairwise/remote_state_cache.h"
#include "strategies.h"

#include <stdlib.h>

constexpr size_t LINE_BYTES = sizeof(struct bloom_line);
constexpr size_t SESSION_BYTES = 200; /* simulator memory per session in flight */

static size_t count_lines(size_t bytes) {
    return (bytes + LINE_BYTES - 1) / LINE_BYTES;
}

/* Lays out the filters after the first `bytes` of their owner. Returns the owner's total size. */
static size_t add_filters(const struct ebb_dias *dias, size_t bytes, uint32_t peers,
                          struct filters *filters) {
    if (dias->sessions.memory == EBB_MEMORY_EXACT) {
        return bytes;
    }
    filters->known_lines = ebb_bloom_count_lines(peers, dias->sessions.false_positive_rate);
    filters->state_lines = ebb_counting_count_lines(peers, dias->sessions.false_positive_rate);
    filters->known = count_lines(bytes);
    filters->states = filters->known + filters->known_lines;
    return (filters->states + filters->state_lines) * LINE_BYTES;
}

/* A peer table pays if it is smaller than the hash table that it replaces, or small beside the
 * counting filter that it accelerates. */
static bool needs_peer_table(const struct ebb_dias *dias, uint32_t peer_count) {
    constexpr size_t MIN_FILTER_BYTES_PER_HOST = 4;
    return dias->lasting_ids &&
           (dias->sessions.memory == EBB_MEMORY_EXACT
                ? dias->hosts <= ebb_contacts_estimate_size(peer_count, dias->hosts)
                : dias->hosts * MIN_FILTER_BYTES_PER_HOST <=
                      LINE_BYTES *
                          ebb_counting_count_lines(peer_count, dias->sessions.false_positive_rate));
}

/* Lays out a disseminator, and returns its size. */
static size_t lay_out_disseminator(const struct ebb_dias *dias, struct pairwise_layout *layout) {
    const struct ebb_dias_sessions *settings = &dias->sessions;
    const struct ebb_discovery *discovery = settings->discovery.methods;
    const bool has_table = needs_peer_table(dias, layout->known_capacity);
    const int64_t queue = settings->queue != EBB_UNSET ? settings->queue : settings->sessions;
    layout->queue_capacity = (uint32_t)EBB_MIN(queue, dias->hosts);
    layout->waiting_set_capacity = has_table ? 0 : 1;
    while (!has_table && layout->waiting_set_capacity < 4 * layout->queue_capacity) {
        layout->waiting_set_capacity *= 2;
    }
    layout->waiting_set_offset = sizeof(struct disseminator) + sizeof(struct ebb_contact) *
                                                                   CONTACT_UP_TO_DATE *
                                                                   layout->queue_capacity;
    layout->pending_offset =
        layout->waiting_set_offset + layout->waiting_set_capacity * sizeof(uint32_t);
    const double samples = ceil(dias->epoch / ebb_sampling_period(dias->sampling));
    layout->pending_capacity =
        (uint32_t)fmin(samples * ebb_sampling_capacity(dias->sampling), EBB_MOST_CONTACTS);
    layout->discovery_offset =
        LINE_BYTES *
        count_lines(layout->pending_offset + layout->pending_capacity * sizeof(struct ebb_contact));
    size_t size = LINE_BYTES * count_lines(layout->discovery_offset + discovery->state_size);
    if (has_table) {
        layout->table_offset = size;
        layout->table_size = dias->hosts;
        size += dias->hosts;
    }
    size = add_filters(dias, size, layout->known_capacity, &layout->disseminator);
    layout->unreliable_lines_offset = size;
    return size + (has_table ? (layout->disseminator.state_lines + 7) / 8 : 0);
}

static void plan_protocol(const struct ebb_dias *dias, struct ebb_arena *arena,
                          struct ebb_protocol_plan *plan) {
    const struct ebb_dias_sessions *settings = &dias->sessions;
    struct pairwise_layout *layout = EBB_NEW(arena, struct pairwise_layout, 1);
    layout->bloom = settings->memory == EBB_MEMORY_BLOOM;
    /* A host that restarts adds an ID. The margin spaces out the clearing of full filters. */
    const uint32_t restart_margin = layout->bloom && dias->lossy ? dias->aggregators / 4 : 0;
    const uint32_t peer_count =
        (uint32_t)EBB_MIN(dias->aggregators + restart_margin, settings->sessions * dias->epochs);
    layout->known_capacity = peer_count;
    const size_t state_size = lay_out_disseminator(dias, layout);
    const double in_flight_bytes = SESSION_BYTES * (double)EBB_MIN(settings->sessions, peer_count);
    const bool has_hash_table = !layout->bloom && layout->table_offset == 0;
    *plan = (struct ebb_protocol_plan){
        .state_size = state_size,
        .aggregator_size = add_filters(dias, ebb_holdings_size(dias->hosts, dias->catalogue.states),
                                       dias->hosts, &layout->aggregator),
        .heap = in_flight_bytes +
                (has_hash_table ? ebb_contacts_estimate_size(peer_count, dias->hosts) : 0) +
                (dias->lossy ? ebb_contacts_estimate_size(dias->hosts, dias->hosts) : 0),
        .shared = layout,
        .round = ebb_sampling_period(dias->sampling),
        .lockstep = true,
        .counts_outcomes = true,
    };
}

static void start_node(struct ebb_node *node) {
    struct disseminator *self = ebb_dias_state(node);
    self->salt = ebb_random_bits(node->random);
}

static void begin_epoch(struct ebb_node *node) {
    ebb_aggregator_update_own_state(node);
    ebb_disseminator_begin_epoch(node);
}

static void handle_message(struct ebb_node *node, const struct ebb_message *message) {
    if (message->kind == PAIRWISE_REPORT) {
        ebb_aggregator_receive(node, message);
    } else if (message->kind == PAIRWISE_ANSWER) {
        ebb_disseminator_receive(node, message);
    } else {
        ebb_monitoring_handle_message(
            node, &((struct disseminator *)ebb_dias_state(node))->monitoring, message);
    }
}

static void prefetch_message(const void *state, const void *shared,
                             const struct ebb_message *message) {
    const struct ebb_dias_host *host = state;
    const struct ebb_dias *dias = shared;
    if (message->kind == PAIRWISE_ANSWER) {
        const struct answer *answer = message->data;
        const struct ebb_contact aggregator = {ebb_index_of(message->from), answer->aggregator_id};
        const struct pairwise_layout *layout = dias->shared;
        const struct disseminator *self = (const struct disseminator *)(host + 1);
        if (layout->table_offset != 0) {
            ebb_prefetch((const uint8_t *)self + layout->table_offset + aggregator.peer);
        }
        cache_prefetch(self, layout, aggregator, !answer->was_known, true);
    } else if (message->kind == PAIRWISE_REPORT) {
        ebb_aggregator_prefetch(dias, host, message->data);
    }
}

static void stop_node(struct ebb_node *node) {
    struct disseminator *self = ebb_dias_state(node);
    free(self->exact.entries);
    free(self->complete_report_epochs.entries);
    ebb_monitoring_free(&self->monitoring);
}

static const struct ebb_holdings *get_holdings(const struct ebb_dias *,
                                               const struct ebb_dias_host *host) {
    return host->aggregator;
}

static bool compute_estimates(const struct ebb_dias *dias, const struct ebb_dias_host *host,
                              double results[EBB_FUNCTIONS]) {
    return ebb_holdings_evaluate(get_holdings(dias, host), &dias->catalogue, results);
}

static const struct ebb_protocol methods = {
    .plan = plan_protocol,
    .start = start_node,
    .epoch = begin_epoch,
    .round = ebb_disseminator_discover,
    .message = handle_message,
    .prefetch = prefetch_message,
    .stop = stop_node,
    .kinds = (const char *const[]){MONITORING_KIND_NAMES, "report", "answer", NULL},
    .estimate = compute_estimates,
    .holdings = get_holdings,
    .needs_states = true,
    .prefetch_epoch = ebb_queues_prefetch_epoch,
    .prefetch_round = ebb_queues_prefetch_round,
};

const struct ebb_strategy ebb_pairwise_protocol = {
    .kind = "protocol",
    .version = EBB_PROTOCOL_VERSION,
    .name = "pairwise",
    .help = "The paper's DIAS: each disseminator holds sessions with each aggregator",
    .methods = &methods,
};
