/* Messages and memory layout of the paper's protocol. Each disseminator sends its state to each
 * aggregator in a session, which consists of a report and an answer. */
#ifndef EBB_DIAS_PAIRWISE_H
#define EBB_DIAS_PAIRWISE_H

#include "memory/bloom.h"
#include "protocols/monitoring.h"

enum pairwise_kind {
    PAIRWISE_REPORT = MONITORING_KIND_COUNT,
    PAIRWISE_ANSWER,
};

constexpr uint8_t NO_STATE = UINT8_MAX;
constexpr uint32_t MAX_STATES = 32; /* the bits of `report.candidates` */

/* `candidates` is a bit mask of the states that the aggregator may currently store. */
struct report {
    uint32_t aggregator_id;
    uint32_t supplier;
    uint32_t candidates;
    uint16_t epoch;
    uint8_t selected; /* NO_STATE requests a rollback */
    bool complete;    /* `candidates` contains all possible states */
};

struct report_message {
    struct report report;
    double values[]; /* of each candidate in ascending order, then of `selected` if there is one */
};

struct answer {
    uint32_t aggregator_id;
    uint32_t supplier;
    uint16_t epoch;
    uint8_t selected;
    uint8_t previous; /* the state that the aggregator stored before, or NO_STATE */
    bool successful;
    bool was_known; /* `candidates` was not empty, so the disseminator knows the aggregator */
    bool ambiguous; /* there were several `candidates`, but the report was not `complete` */
};

/* Wire sizes. A report has the kind, ID, epoch and flags, plus STATE_BYTES per state in it. */
constexpr size_t REPORT_BYTES = 1 + 4 + 2 + 1;
constexpr size_t ANSWER_BYTES = REPORT_BYTES + 2;
constexpr size_t STATE_BYTES = 1 + 8;
constexpr size_t SUPPLIER_BYTES = 4; /* only in rollbacks, where the supplier is not the sender */

/* Offsets and sizes, in cache lines from the start of their owner, of the Bloom filter of known
 * peers and the counting filter of their states. */
struct filters {
    size_t known;
    size_t states;
    uint32_t known_lines;
    uint32_t state_lines;
};

/* Sizes and offsets that are the same for all hosts. */
struct pairwise_layout {
    bool bloom;
    uint32_t known_capacity; /* aggregator IDs for which a disseminator's filters are sized */
    uint32_t queue_capacity;
    uint32_t waiting_set_capacity; /* a power of two; 0 if the peer table marks the waiting peers */
    struct filters disseminator;
    struct filters aggregator;
    uint32_t pending_capacity;
    size_t waiting_set_offset;
    size_t pending_offset;
    size_t discovery_offset;
    size_t table_offset; /* of the peer table in remote_state_cache.h; 0 if there is none */
    size_t table_size;
    size_t unreliable_lines_offset; /* of its bitmap of the counting filter's lines */
};

enum contact_class {
    CONTACT_NEW,
    CONTACT_OUTDATED,
    CONTACT_UP_TO_DATE,
};

/* Followed by the hash set of waiting peers, the pending contacts, the discovery's state, the
 * peer table and the filters. */
struct disseminator {
    /* The first cache line has what the handling of an answer and the prefetch hints need. */
    uint64_t salt;
    int64_t min_valid_epoch;    /* answers to reports of earlier epochs may be out of date */
    const uint32_t *view_peers; /* of the last round, for prefetching */
    const uint32_t *view_fields;
    uint32_t view_count;
    uint32_t waiting[CONTACT_UP_TO_DATE];
    uint32_t pending_count; /* contacts that are not classified yet */
    uint32_t known_count;   /* aggregator IDs in the Bloom filter */
    uint32_t rollbacks;     /* rollback sessions opened in this epoch */
    uint8_t pending_state;  /* the selected state when the pending contacts were added */
    bool has_reported;
    bool has_cleared_filters;
    bool has_unreliable_lines;
    uint8_t own_state; /* stored by the local aggregator, if `own_id` is its ID */
    uint32_t own_id;
    double own_value; /* of `own_state` */
    struct contact_table exact;
    struct contact_table complete_report_epochs; /* see `is_stale_report` in aggregator.c */
    struct monitoring monitoring;
    struct ebb_contact queues[]; /* the new, then the outdated */
};

static inline const struct pairwise_layout *get_pairwise_layout(const struct ebb_node *node) {
    return ebb_dias_of(node)->shared;
}

/* Evaluates `call` in one of three branches, so that the compiler specialises an inlined function
 * for Bloom memory, for exact memory in a peer table, and for exact memory in a hash table.
 * `layout` must be known not to change during the call. */
/* NOLINTBEGIN(bugprone-branch-clone) */
#define SPECIALISE_FOR_MEMORY(layout, call)                                                        \
    ((layout)->bloom ? (call) : (layout)->table_offset != 0 ? (call) : (call))
/* NOLINTEND(bugprone-branch-clone) */

static inline size_t get_known_line(const struct filters *filters, uint64_t hash) {
    return filters->known + bloom_get_line_index(hash, filters->known_lines);
}

static inline size_t get_state_line(const struct filters *filters, uint64_t hash) {
    return filters->states + bloom_get_line_index(hash, filters->state_lines);
}

static inline uint32_t make_state_mask(uint32_t count) {
    return (uint32_t)((UINT64_C(1) << count) - 1);
}

static inline uint8_t get_lowest_state(uint32_t states) {
    return (uint8_t)__builtin_ctz(states);
}

static inline bool has_multiple_states(uint32_t states) {
    return (states & (states - 1)) != 0;
}

static inline struct ebb_contact *get_queue(struct disseminator *self,
                                            const struct pairwise_layout *layout,
                                            enum contact_class contact_class) {
    return self->queues + (size_t)contact_class * layout->queue_capacity;
}

static inline uint64_t hash_aggregator(const struct disseminator *self,
                                       struct ebb_contact aggregator) {
    return bloom_hash_key(self->salt, (uint64_t)aggregator.id << 32 | aggregator.peer);
}

/* `host` supplies the salt, which the disseminator and the aggregator of one host share. */
static inline uint64_t hash_supplier(const struct disseminator *host, uint32_t supplier) {
    return bloom_hash_key(host->salt, supplier);
}

#endif
