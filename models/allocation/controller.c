/* Query controller: stores signatures, allocates queries and merges partial answers. */
#include "controller.h"

#include "directory.h"
#include "protocol.h"

#include <stdlib.h>
#include <string.h>

/* A timer tag is timer_kind + TIMER_KIND_COUNT * query ID. */
enum timer_kind {
    QUERY_ARRIVES,
    NODES_SELECTED,
    QUERY_EXPIRES,
    TIMER_KIND_COUNT,
};

/* One allocation, with `message` and `engaged` behind the partials. */
struct open_query {
    struct ebb_query_message *message;
    struct ebb_query_note *engaged;
    uint32_t unanswered_count;
    uint32_t next_position; /* in engaged->nodes: answers tend to arrive in the order of sending */
    /* Indexed like engaged->nodes and merged in that order, so rounding is independent of
     * arrival order. `count` is NAN until the node answers. */
    struct ebb_partial partials[];
};

struct controller {
    struct ebb_directory directory;
    uint32_t *batch_counts;      /* by node: batch_count of the stored signature */
    struct open_query **queries; /* by query ID / controller count; NULL unless open */
    size_t query_count;
};

static struct open_query **get_query_slot(const struct ebb_node *node, uint32_t query) {
    const struct controller *controller = node->state;
    return &controller->queries[query / node->group.count];
}

static uint64_t make_timer_tag(enum timer_kind timer, uint32_t query) {
    return timer + (uint64_t)TIMER_KIND_COUNT * query;
}

static size_t get_note_size(uint32_t node_count) {
    return sizeof(struct ebb_query_note) + node_count * sizeof(uint32_t);
}

static size_t get_message_size(uint32_t predicate_count) {
    return sizeof(struct ebb_query_message) + predicate_count * sizeof(struct ebb_predicate);
}

static void close_query(struct open_query **slot) {
    free(*slot);
    *slot = NULL;
}

static void schedule_query(struct ebb_node *node, uint32_t query) {
    const struct ebb_arrivals *arrivals =
        &((const struct ebb_allocation_setup *)node->shared)->arrivals;
    if (query < arrivals->count) {
        ebb_set_timer(node, fmax(arrivals->times[query] - node->now, 0),
                      make_timer_tag(QUERY_ARRIVES, query));
    }
}

/* Requests the signatures that were lost while the controller was down. */
static void request_signatures(struct ebb_node *node) {
    const struct ebb_allocation_setup *setup = node->shared;
    if (setup->methods->summarise != NULL && node->now > setup->sensors.first_batch_time) {
        for (uint32_t i = 0; i < setup->nodes.count; i++) {
            ebb_send_reliable(node, setup->nodes.first + i, EBB_RESEND_MESSAGE, "", 0);
        }
    }
}

static void start_node(struct ebb_node *node) {
    const struct ebb_allocation_setup *setup = node->shared;
    struct controller *controller = node->state;
    controller->directory =
        ebb_directory_create(setup->methods, ebb_get_allocation_context(node), setup->nodes.count);
    struct ebb_arena *arena = controller->directory.arena;
    controller->batch_counts = EBB_NEW(arena, uint32_t, setup->nodes.count);
    controller->query_count = setup->arrivals.count / node->group.count + 1;
    controller->queries = EBB_NEW(arena, struct open_query *, controller->query_count);

    uint32_t query = node->index;
    while (query < setup->arrivals.count && setup->arrivals.times[query] < node->now) {
        query += node->group.count;
    }
    schedule_query(node, query);
    request_signatures(node);
}

static struct open_query *create_open_query(uint32_t query_id, struct ebb_engagement engagement) {
    const struct ebb_range_query query = engagement.query;
    struct open_query *open =
        ebb_allocate(NULL, 1,
                     sizeof *open + engagement.count * sizeof open->partials[0] +
                         get_message_size(query.count) + get_note_size(engagement.count));
    open->message = (struct ebb_query_message *)(open->partials + engagement.count);
    open->engaged = (struct ebb_query_note *)(open->message->predicates + query.count);
    *open->message = (struct ebb_query_message){.query = query_id, .count = query.count};
    memcpy(open->message->predicates, query.predicates, query.count * sizeof *query.predicates);
    *open->engaged = (struct ebb_query_note){.query = query_id, .count = engagement.count};
    for (uint32_t i = 0; i < engagement.count; i++) {
        open->engaged->nodes[i] = engagement.nodes[i];
        open->partials[i].count = NAN;
    }
    open->unanswered_count = engagement.count;
    return open;
}

static struct ebb_range_query get_query(const void *source, uint32_t id,
                                        struct ebb_predicate *buffer) {
    return ebb_query_source_get(source, id, buffer);
}

/* Drops a query whose timeout expired while the controller was down. */
static void allocate_query(struct ebb_node *node, uint32_t query_id) {
    const struct ebb_allocation_setup *setup = node->shared;
    struct controller *controller = node->state;
    const double queueing_delay = fmax(node->now - setup->arrivals.times[query_id], 0);
    if (queueing_delay >= setup->settings->timeout) {
        return;
    }
    controller->directory.context = ebb_get_allocation_context(node);
    const struct ebb_engagement engagement = ebb_directory_select_nodes(
        &controller->directory, (struct ebb_query_sequence){.get = get_query,
                                                            .context = &setup->queries,
                                                            .first_id = query_id,
                                                            .stride = node->group.count,
                                                            .end_id = setup->arrivals.count});

    struct open_query *open = create_open_query(query_id, engagement);
    *get_query_slot(node, query_id) = open;
    open->engaged->value = queueing_delay;
    ebb_note(node, EBB_ENGAGED_NOTE, open->engaged, get_note_size(engagement.count));
    ebb_set_timer(node, setup->settings->timeout - queueing_delay,
                  make_timer_tag(QUERY_EXPIRES, query_id));
    const double comparison_count = setup->methods->summarise != NULL
                                        ? (double)engagement.examined_count * engagement.query.count
                                        : 0;
    ebb_compute(node, setup->settings->row_cost * comparison_count,
                make_timer_tag(NODES_SELECTED, query_id));
}

static void complete_query(struct ebb_node *node, struct open_query **slot) {
    const struct ebb_allocation_setup *setup = node->shared;
    const struct open_query *open = *slot;
    struct ebb_query_note *note = open->engaged;
    struct ebb_partial merged = {};
    uint32_t unanswered_count = 0;
    for (uint32_t i = 0; i < note->count; i++) {
        if (isnan(open->partials[i].count)) {
            note->nodes[unanswered_count++] = note->nodes[i];
        } else {
            ebb_partial_merge(&merged, &open->partials[i], setup->queries.aggregate.function);
        }
    }
    note->count = unanswered_count;
    note->value = ebb_partial_evaluate(&merged, setup->queries.aggregate.function);
    ebb_note(node, EBB_ANSWERED_NOTE, note, get_note_size(unanswered_count));
    close_query(slot);
}

/* Starts at a random node, so that no node is always last in the send queue. */
static void send_query(struct ebb_node *node, const struct open_query *open) {
    const struct ebb_allocation_setup *setup = node->shared;
    const size_t size = get_message_size(open->message->count);
    const size_t encoded_size =
        EBB_QUERY_BYTES + (size_t)EBB_PREDICATE_BYTES * open->message->count;
    const uint32_t count = open->engaged->count;
    struct ebb_random random =
        ebb_random_stream(setup->sensors.seed, "allocation.send_order", open->message->query);
    uint32_t next = ebb_random_below(&random, count);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t to = setup->nodes.first + open->engaged->nodes[next];
        memcpy(ebb_compose_query_traffic(node, to, EBB_QUERY_MESSAGE, size, encoded_size),
               open->message, size);
        next = next + 1 < count ? next + 1 : 0;
    }
}

static void handle_timer(struct ebb_node *node, uint64_t tag) {
    const uint32_t query = (uint32_t)(tag / TIMER_KIND_COUNT);
    struct open_query **slot = get_query_slot(node, query);
    if (tag % TIMER_KIND_COUNT == QUERY_ARRIVES) {
        schedule_query(node, query + node->group.count);
        allocate_query(node, query);
    } else if (*slot == NULL) {
        return;
    } else if (tag % TIMER_KIND_COUNT == NODES_SELECTED && (*slot)->unanswered_count > 0) {
        send_query(node, *slot);
    } else {
        complete_query(node, slot);
    }
}

/* Returns the index of `node` in engaged->nodes, if it is there. */
static uint32_t find_position(const struct open_query *open, uint32_t node) {
    const uint32_t *nodes = open->engaged->nodes;
    if (nodes[open->next_position] == node) {
        return open->next_position;
    }
    uint32_t position = 0;
    for (uint32_t span = open->engaged->count; span > 1; span -= span / 2) {
        position += span / 2 * (nodes[position + span / 2] <= node);
    }
    return position;
}

static void handle_answer(struct ebb_node *node, uint32_t from,
                          const struct ebb_answer_message *answer) {
    struct open_query **slot = get_query_slot(node, answer->query);
    struct open_query *open = *slot;
    if (open == NULL) {
        return;
    }
    const uint32_t position = find_position(open, from);
    open->next_position = position + 1 < open->engaged->count ? position + 1 : 0;
    if (open->engaged->nodes[position] != from || !isnan(open->partials[position].count)) {
        return; /* a repeat: the transport restarts its stream after a peer loses its state */
    }
    open->partials[position] = answer->partial;
    if (--open->unanswered_count == 0) {
        complete_query(node, slot);
    }
}

static void handle_message(struct ebb_node *node, const struct ebb_message *message) {
    struct controller *controller = node->state;
    const uint32_t from = ebb_index_of(message->from);
    if (message->kind == EBB_ANSWER_MESSAGE) {
        handle_answer(node, from, message->data);
        return;
    }
    const struct ebb_signature_message *signature = message->data;
    if (signature->batch_count > controller->batch_counts[from]) {
        controller->batch_counts[from] = (uint32_t)signature->batch_count;
        controller->directory.context = ebb_get_allocation_context(node);
        ebb_directory_store(&controller->directory, from, signature->bytes,
                            message->size - sizeof *signature);
    }
}

static void handle_send_failure(struct ebb_node *node, uint32_t to,
                                const struct ebb_message *message) {
    if (message->kind == EBB_RESEND_MESSAGE) {
        ebb_send_reliable(node, to, EBB_RESEND_MESSAGE, "", 0);
    }
}

static void stop_node(struct ebb_node *node) {
    struct controller *controller = node->state;
    for (size_t i = 0; i < controller->query_count; i++) {
        close_query(&controller->queries[i]);
    }
    ebb_directory_destroy(&controller->directory);
}

const struct ebb_role ebb_controller_role = {
    .name = "controller",
    .state_size = sizeof(struct controller),
    .start = start_node,
    .timer = handle_timer,
    .message = handle_message,
    .recover = request_signatures,
    .send_failed = handle_send_failure,
    .computes = true,
    .stop = stop_node,
    .kinds = ebb_allocation_message_names,
};
