/* Self-correction. A supplier stores an agent on each of a few random peers, its monitors
 * (`self_correction.guardians`), and sends them heartbeats. A monitor that receives none within
 * the timeout rolls the supplier's state back. A supplier that learns of a rollback, or cannot
 * exclude one, restores its state. The protocol implements both rollback and restore. */
#ifndef EBB_DIAS_MONITORING_H
#define EBB_DIAS_MONITORING_H

#include "memory/contacts.h"

/* A protocol's own message kinds follow these. */
enum monitoring_kind {
    MONITORING_HEARTBEAT,
    MONITORING_UNREGISTER,
    MONITORING_ACK,
    MONITORING_PROBE,
    MONITORING_KIND_COUNT,
};

#define MONITORING_KIND_NAMES "heartbeat", "unregister", "acknowledgement", "probe"

struct monitor {
    uint32_t peer;
    uint32_t epochs_since_message;
    bool is_confirmed;
};

/* The agent that a monitor stores for another host's supplier. */
struct monitored_supplier {
    uint32_t supplier;
    uint32_t epochs_since_message;
    uint8_t states;
    double *values;                      /* of the possible states */
    bool has_failed;                     /* timed out, so its state must be rolled back */
    bool has_unacked_rollback;           /* the supplier has not acknowledged the rollback yet */
    struct contact_table rolled_back_at; /* aggregators that completed the rollback */
};

/* Both roles of one host. Zero-initialised. */
struct monitoring {
    bool has_failed_suppliers; /* at the start of the epoch */
    uint32_t monitor_count;
    struct monitor monitors[EBB_DIAS_MOST_GUARDIANS];
    EBB_VECTOR(struct monitored_supplier) suppliers;
    int64_t last_epoch;
    int64_t restore_epoch;   /* 0 if no restore is scheduled */
    uint32_t max_round_trip; /* in epochs; set by the protocol, delays a restore */
};

/* Copies the values of the node's own possible states. */
static inline void copy_own_states(const struct ebb_node *node, double *values) {
    const struct ebb_catalogue *state_table = &ebb_dias_of(node)->catalogue;
    for (uint32_t state = 0; state < ebb_dias_host(node)->states; state++) {
        values[state] = state_table->values[ebb_state_id(state_table, node->index, state)];
    }
}

/* Call once per epoch. Monitors are selected only once the supplier `has_reported` its state to
 * an aggregator. Returns whether the supplier must restore its state now. */
bool ebb_monitoring_begin_epoch(struct ebb_node *node, struct monitoring *monitoring,
                                bool has_reported);

void ebb_monitoring_handle_message(struct ebb_node *node, struct monitoring *monitoring,
                                   const struct ebb_message *message);

/* Returns the agent of `supplier`, or NULL if this host does not monitor it. */
struct monitored_supplier *ebb_monitoring_find_supplier(const struct monitoring *monitoring,
                                                        uint32_t supplier);

void ebb_monitoring_free(struct monitoring *monitoring);

#endif
