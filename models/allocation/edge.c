/* Edge node: collects batches, sends signatures and executes queries. */
#include "edge.h"

#include "protocol.h"
#include "query/window.h"

#include <stdlib.h>
#include <string.h>

/* A timer tag is timer_kind + TIMER_KIND_COUNT * argument. */
enum timer_kind {
    BATCH_COMPLETE,
    SIGNATURE_BUILT, /* argument: batch_count */
    SIGNATURE_DUE,   /* argument: batch_count */
    QUERY_EXECUTED,
    TIMER_KIND_COUNT,
};

struct pending_answer {
    uint32_t controller;
    uint32_t query;
    struct ebb_partial partial;
};

struct summary {
    struct ebb_signature signature;
    double *moments; /* means and standard deviations, if the strategy has no `distance` */
    uint32_t batch_count;
};

struct edge {
    struct ebb_row_window window;
    /* The answers that wait for the CPU. The first is inline, since there is rarely another. */
    size_t pending_count;
    struct pending_answer first_answer;
    EBB_VECTOR(struct pending_answer) later_answers; /* the last pending_count - 1 are pending */
    uint32_t batch_count;                            /* completed batches */
    uint32_t first_batch; /* index of the first batch collected since the node started */
    struct summary built;
    struct summary sent;
    alignas(64) unsigned char window_buffer[];
};

static void free_summary(struct summary *summary) {
    free(summary->signature.bytes);
    free(summary->moments);
    *summary = (struct summary){};
}

static void send_signature(struct ebb_node *node, uint32_t controller) {
    const struct summary *sent = &((const struct edge *)node->state)->sent;
    const size_t size = sent->signature.size;
    if (sent->batch_count == 0) {
        return;
    }
    struct ebb_signature_message *message =
        ebb_compose_reliable(node, controller, EBB_SIGNATURE_MESSAGE, sizeof *message + size,
                             EBB_SEQUENCE_NUMBER_BYTES + size);
    message->batch_count = sent->batch_count;
    if (size > 0) {
        memcpy(message->bytes, sent->signature.bytes, size);
    }
}

static bool exceeds_update_threshold(const struct ebb_node *node) {
    const struct ebb_allocation_setup *setup = node->shared;
    const struct edge *edge = node->state;
    if (setup->settings->update_threshold == 0 || edge->sent.batch_count == 0) {
        return true;
    }
    const struct ebb_allocation_context context = ebb_get_allocation_context(node);
    const double distance =
        setup->methods->distance != NULL
            ? setup->methods->distance(&context, edge->sent.signature.bytes,
                                       edge->built.signature.bytes)
            : ebb_compute_moment_distance(edge->sent.moments, edge->built.moments, context.columns);
    return distance >= setup->settings->update_threshold;
}

static void publish_signature(struct ebb_node *node) {
    const struct ebb_allocation_setup *setup = node->shared;
    struct edge *edge = node->state;
    if (!exceeds_update_threshold(node)) {
        ebb_note(node, EBB_SUPPRESSED_NOTE, "", 0);
        return;
    }
    free_summary(&edge->sent);
    edge->sent = edge->built;
    edge->built = (struct summary){};
    for (uint32_t i = 0; i < setup->controllers.count; i++) {
        send_signature(node, setup->controllers.first + i);
    }
    ebb_note(node, EBB_SIGNATURE_NOTE, &edge->sent.signature.size, sizeof(size_t));
}

static void build_signature(struct ebb_node *node, struct ebb_readings rows) {
    const struct ebb_allocation_setup *setup = node->shared;
    struct edge *edge = node->state;
    const struct ebb_allocation_context context = ebb_get_allocation_context(node);
    free_summary(&edge->built);
    edge->built.signature = setup->methods->summarise(&context, rows);
    edge->built.batch_count = edge->batch_count;
    if (setup->settings->update_threshold > 0 && setup->methods->distance == NULL) {
        edge->built.moments = EBB_NEW(NULL, double, 2 * context.columns);
        ebb_compute_mean_and_deviation(rows, edge->built.moments);
    }
    ebb_compute(node, edge->built.signature.work,
                SIGNATURE_BUILT + (uint64_t)TIMER_KIND_COUNT * edge->batch_count);
}

static void update_window(struct ebb_node *node) {
    const struct ebb_allocation_setup *setup = node->shared;
    const struct ebb_sensors *sensors = &setup->sensors;
    struct edge *edge = node->state;
    const uint32_t count =
        (uint32_t)EBB_MIN(ebb_sensors_count_window_rows(sensors, edge->batch_count),
                          (edge->batch_count - edge->first_batch) * sensors->settings->batch);
    const size_t size =
        sizeof(struct ebb_window_note) + sizeof(double) * count * sensors->column_count;
    struct ebb_window_note *note = ebb_allocate(NULL, 1, size);
    *note = (struct ebb_window_note){.batch_count = edge->batch_count, .row_count = count};
    ebb_sensors_read_latest(sensors, node->index, edge->batch_count, count, note->values);
    const struct ebb_readings rows = {note->values, count, sensors->column_count};
    edge->window = ebb_row_window_create(edge->window_buffer, rows);
    ebb_note(node, EBB_WINDOW_NOTE, note, size);
    if (setup->methods->summarise != NULL) {
        build_signature(node, rows);
    }
    free(note);
}

/* Skips batches whose completion time has passed, and sets a timer for the next. */
static void schedule_batch(struct ebb_node *node) {
    const struct ebb_sensors *sensors =
        &((const struct ebb_allocation_setup *)node->shared)->sensors;
    struct edge *edge = node->state;
    for (; edge->batch_count < sensors->batch_counts[node->index]; edge->batch_count++) {
        const double delay =
            ebb_sensors_get_batch_time(sensors, node->index, edge->batch_count) - node->now;
        if (delay > 0 || node->now == 0) {
            ebb_set_timer(node, delay, BATCH_COMPLETE);
            return;
        }
    }
}

static void start_node(struct ebb_node *node) {
    struct edge *edge = node->state;
    schedule_batch(node);
    edge->first_batch = edge->batch_count;
    ebb_note(node, EBB_WINDOW_NOTE, &(struct ebb_window_note){.batch_count = edge->batch_count},
             sizeof(struct ebb_window_note));
}

static void handle_batch(struct ebb_node *node) {
    struct edge *edge = node->state;
    edge->batch_count++;
    schedule_batch(node);
    update_window(node);
}

static void execute_query(struct ebb_node *node, const struct ebb_message *message) {
    const struct ebb_allocation_setup *setup = node->shared;
    struct edge *edge = node->state;
    const struct ebb_query_message *request = message->data;
    const struct ebb_range_query query = {request->predicates, request->count};
    struct pending_answer *answer = &edge->first_answer;
    if (edge->pending_count++ > 0) {
        EBB_PUSH(NULL, edge->later_answers, (struct pending_answer){});
        answer = &edge->later_answers.items[edge->later_answers.count - 1];
    }
    answer->controller = message->from;
    answer->query = request->query;
    ebb_row_window_execute(&edge->window, query, &setup->queries.aggregate, 0, &answer->partial);
    const double comparison_count =
        (double)edge->window.row_count * query.count + answer->partial.count;
    ebb_compute(node, setup->settings->row_cost * comparison_count, QUERY_EXECUTED);
}

static void send_answer(struct ebb_node *node) {
    const struct ebb_allocation_setup *setup = node->shared;
    struct edge *edge = node->state;
    const struct pending_answer *answer = &edge->first_answer;
    const size_t encoded_size =
        EBB_SEQUENCE_NUMBER_BYTES +
        ebb_partial_get_encoded_size(&answer->partial, setup->queries.aggregate.function);
    struct ebb_answer_message *message = ebb_compose_query_traffic(
        node, answer->controller, EBB_ANSWER_MESSAGE, sizeof *message, encoded_size);
    message->query = answer->query;
    message->partial = answer->partial;
    ebb_partial_round(&message->partial);
    if (--edge->pending_count > 0) {
        edge->first_answer =
            edge->later_answers.items[edge->later_answers.count - edge->pending_count];
        if (edge->pending_count == 1) {
            edge->later_answers.count = 0;
        }
    }
}

static void handle_timer(struct ebb_node *node, uint64_t tag) {
    const struct ebb_allocation_setup *setup = node->shared;
    const struct edge *edge = node->state;
    if (tag == QUERY_EXECUTED) {
        send_answer(node);
    } else if (tag == BATCH_COMPLETE) {
        handle_batch(node);
    } else if (tag % TIMER_KIND_COUNT == SIGNATURE_BUILT) {
        struct ebb_random random = ebb_random_stream(setup->sensors.seed, "allocation.stagger",
                                                     tag / TIMER_KIND_COUNT << 32 | node->index);
        const double delay = setup->settings->stagger * ebb_random_uniform(&random);
        ebb_set_timer(node, delay, tag - SIGNATURE_BUILT + SIGNATURE_DUE);
    } else if (tag / TIMER_KIND_COUNT == edge->built.batch_count) {
        publish_signature(node);
    }
}

static void handle_message(struct ebb_node *node, const struct ebb_message *message) {
    if (message->kind == EBB_QUERY_MESSAGE) {
        execute_query(node, message);
    } else {
        send_signature(node, message->from);
    }
}

/* Retries the latest signature, since `update_threshold` may suppress all later ones. */
static void handle_send_failure(struct ebb_node *node, uint32_t to,
                                const struct ebb_message *message) {
    const struct edge *edge = node->state;
    const struct ebb_signature_message *signature = message->data;
    if (message->kind == EBB_SIGNATURE_MESSAGE &&
        signature->batch_count == edge->sent.batch_count) {
        send_signature(node, to);
    }
}

static void stop_node(struct ebb_node *node) {
    struct edge *edge = node->state;
    free(edge->later_answers.items);
    free_summary(&edge->built);
    free_summary(&edge->sent);
}

static void prefetch_state(const void *state, const void *shared,
                           const struct ebb_message *message) {
    const struct edge *edge = state;
    const struct ebb_query_message *request = message->data;
    if (message->kind == EBB_QUERY_MESSAGE) {
        ebb_prefetch(&edge->first_answer.partial.xy);
        ebb_row_window_prefetch(&edge->window,
                                (struct ebb_range_query){request->predicates, request->count},
                                &((const struct ebb_allocation_setup *)shared)->queries.aggregate);
    }
}

struct ebb_role ebb_create_edge_role(const struct ebb_sensors *sensors) {
    return (struct ebb_role){
        .name = "edge",
        .state_size = sizeof(struct edge) +
                      ebb_row_window_get_size(sensors->column_count, sensors->max_window_rows),
        .start = start_node,
        .timer = handle_timer,
        .message = handle_message,
        .send_failed = handle_send_failure,
        .computes = true,
        .stop = stop_node,
        .prefetch = prefetch_state,
        .kinds = ebb_allocation_message_names,
    };
}
