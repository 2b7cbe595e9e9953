/* Shared configuration, messages and observer notes of edge nodes and controllers. */
#ifndef EBB_ALLOCATION_PROTOCOL_H
#define EBB_ALLOCATION_PROTOCOL_H

#include "data/arrivals.h"
#include "settings.h"

struct ebb_allocation_setup {
    const struct ebb_allocation_settings *settings;
    const struct ebb_allocation_methods *methods;
    struct ebb_group nodes;
    struct ebb_group controllers; /* query q arrives at controller q % count */
    struct ebb_sensors sensors;
    struct ebb_query_source queries;
    struct ebb_arrivals arrivals;
};

static inline struct ebb_allocation_context
ebb_get_allocation_context(const struct ebb_node *node) {
    const struct ebb_allocation_setup *setup = node->shared;
    return (struct ebb_allocation_context){
        .settings = setup->settings->strategy.settings,
        .random = node->random,
        .columns = setup->sensors.column_count,
    };
}

/* Messages */

enum ebb_allocation_message {
    EBB_SIGNATURE_MESSAGE,
    EBB_QUERY_MESSAGE,
    EBB_ANSWER_MESSAGE,
    EBB_RESEND_MESSAGE, /* no payload; a controller requests the last signature */
};

extern const char *const ebb_allocation_message_names[];

/* Encoded sizes. A sequence number identifies a batch or a query. A query has its sequence
 * number, the aggregate function and its two columns; each predicate has a column and two
 * doubles. */
constexpr int EBB_SEQUENCE_NUMBER_BYTES = 4;
constexpr int EBB_QUERY_BYTES = EBB_SEQUENCE_NUMBER_BYTES + 3;
constexpr int EBB_PREDICATE_BYTES = 17;

struct ebb_signature_message {
    uint64_t batch_count; /* version: a delayed signature must not replace a newer one */
    unsigned char bytes[];
};

struct ebb_query_message {
    uint32_t query;
    uint32_t count;
    struct ebb_predicate predicates[];
};

struct ebb_answer_message {
    uint32_t query;
    struct ebb_partial partial;
};

/* Sends a query or an answer, like `ebb_compose`. */
static inline void *ebb_compose_query_traffic(struct ebb_node *node, uint32_t to, uint8_t kind,
                                              size_t size, size_t encoded_size) {
    const struct ebb_allocation_setup *setup = node->shared;
    return setup->settings->query_transport == EBB_QUERY_RELIABLE
               ? ebb_compose_reliable(node, to, kind, size, encoded_size)
               : ebb_compose(node, to, kind, size, encoded_size);
}

/* Notes */

enum ebb_allocation_note {
    EBB_WINDOW_NOTE,     /* struct ebb_window_note */
    EBB_SIGNATURE_NOTE,  /* a size_t: the size of a signature that was sent */
    EBB_SUPPRESSED_NOTE, /* empty */
    EBB_ENGAGED_NOTE,    /* struct ebb_query_note, with the selected nodes */
    EBB_ANSWERED_NOTE,   /* struct ebb_query_note, with the nodes that did not answer */
};

struct ebb_window_note {
    uint32_t batch_count; /* completed batches, including those lost in a restart */
    uint32_t row_count;   /* the latest rows of the window, which the node holds */
    double values[];
};

struct ebb_query_note {
    uint32_t query;
    uint32_t count;
    double value; /* ENGAGED: queueing delay at the controller; ANSWERED: the answer */
    uint32_t nodes[];
};

#endif
