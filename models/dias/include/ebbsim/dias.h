/* Strategy interfaces of the model `dias`: aggregation protocols, and discovery for `pairwise`.
 *
 * Each host of `sampling.tier` has one node.
 * The model advances its supplier through the readings, applies the
 * demand to its consumer and advertises its aggregator ID. The protocol implements everything
 * else. */
#ifndef EBBSIM_DIAS_H
#define EBBSIM_DIAS_H

#include <ebbsim/holdings.h>
#include <ebbsim/model.h>
#include <ebbsim/sampling.h>

#pragma GCC visibility push(default)

#define EBB_PROTOCOL_VERSION 2
#define EBB_DISCOVERY_VERSION 1

constexpr int EBB_DIAS_MOST_GUARDIANS = 8;
constexpr int EBB_MOST_CONTACTS = 2 * EBB_LARGEST_VIEW;

enum ebb_priority {
    EBB_PRIORITY_EXPLOITATION,
    EBB_PRIORITY_UPDATE,
    EBB_PRIORITY_RANDOM,
};

enum ebb_memory_kind {
    EBB_MEMORY_BLOOM,
    EBB_MEMORY_EXACT,
};

/* The keys of `dias` that govern aggregation sessions. */
struct ebb_dias_sessions {
    int64_t sessions;
    int64_t queue;
    enum ebb_priority priority;
    enum ebb_memory_kind memory;
    double false_positive_rate;
    struct ebb_selection discovery;
};

/* Read-only configuration, shared by all nodes. */
struct ebb_dias {
    const void *settings; /* the protocol's own keys */
    const void *shared;   /* from the protocol's plan */
    struct ebb_catalogue catalogue;
    const struct ebb_sampling *sampling;
    double epoch;   /* seconds */
    int64_t epochs; /* length of the run */
    uint32_t hosts;
    uint32_t aggregators; /* number of aggregator IDs that the demand creates */
    uint32_t guardians;   /* monitors per supplier; 0 without self-correction */
    uint32_t timeout;     /* epochs without a message after which a host is considered failed */
    bool lasting_ids;     /* no host ever has a second ID */
    bool lossy;           /* some run of the study can lose messages or hosts */
    struct ebb_dias_sessions sessions;
};

enum ebb_session_outcome {
    EBB_SESSION_FIRST,
    EBB_SESSION_REPLACE,
    EBB_SESSION_DUPLICATE,
    EBB_SESSION_UNSUCCESSFUL,
    EBB_SESSION_ROLLBACK,
    EBB_SESSION_OUTCOMES,
};

/* The header of each node's state. Read-only for protocols. */
struct ebb_dias_host {
    /* The plan's `aggregator_size` bytes, zeroed for each new ID. NULL if the host never has a
     * consumer. */
    alignas(64) void *aggregator;
    uint64_t *outcomes;     /* counters by `ebb_session_outcome`, incremented by the protocol */
    double value;           /* of the selected state */
    int64_t epoch;          /* on the host's own clock */
    uint32_t aggregator_id; /* 0 while the consumer is offline */
    uint32_t state_id;      /* index of the selected state in `ebb_dias.catalogue` */
    uint8_t selected;       /* index among the supplier's possible states */
    uint8_t states;         /* number of possible states; 1 under `data.states: none` */
    bool changed;           /* the selected state changed in this epoch */
    bool active;            /* the epoch `dias.start` has been reached */
    uint32_t last_id;
    uint32_t turns; /* number of joins and leaves of the consumer so far */
    double reading; /* the current raw reading; equal to `value` under `data.states: none` */
};

static inline const struct ebb_dias *ebb_dias_of(const struct ebb_node *node) {
    return node->shared;
}

static inline const struct ebb_dias_host *ebb_dias_host(const struct ebb_node *node) {
    return node->state;
}

/* Returns the protocol's state: the plan's `state_size` bytes after the `ebb_dias_host`. */
static inline void *ebb_dias_state(const struct ebb_node *node) {
    return (struct ebb_dias_host *)node->state + 1;
}

/* Returns the node address of a peer index from the view. */
static inline uint32_t ebb_dias_address(const struct ebb_node *node, uint32_t peer) {
    return node->group.first + peer;
}

/* The view of the node's host. A descriptor's field is the peer's aggregator ID, or 0. */
static inline struct ebb_view ebb_dias_view(const struct ebb_node *node) {
    return ebb_sampling_view(ebb_dias_of(node)->sampling, node);
}

/* The resources that a protocol requests from the model. Zero-initialised. */
struct ebb_protocol_plan {
    size_t state_size;      /* for each host */
    size_t aggregator_size; /* for each host that ever has a consumer */
    double heap;            /* expected heap allocation per host, in bytes */
    const void *shared;     /* becomes `ebb_dias.shared` */
    double round;           /* seconds between calls of `round`; 0 for none */
    bool lockstep;          /* all hosts run rounds at mid-period instead of at random phases */
    bool counts_outcomes;
};

enum ebb_reduction {
    EBB_REDUCE_SUM,
    EBB_REDUCE_MEAN,
    EBB_REDUCE_MAX,
};

/* A protocol's own metric, `dias.custom.NAME`: `measure`, reduced over the hosts that are up. It
 * is recorded after each epoch and at the end of the run. */
struct ebb_protocol_metric {
    const char *name;
    enum ebb_reduction reduction;
    /* The protocol's state is at `host + 1`. Returning NAN omits the host. */
    double (*measure)(const struct ebb_dias *dias, const struct ebb_dias_host *host);
};

/* The strategy kind "protocol". Only `plan` and `estimate` are required. The rules of
 * <ebbsim/node.h> apply to every callback that takes a node. */
struct ebb_protocol {
    /* Called before the data is clustered: only `states` is set in `dias->catalogue`. */
    void (*plan)(const struct ebb_dias *dias, struct ebb_arena *arena,
                 struct ebb_protocol_plan *plan);
    void (*start)(struct ebb_node *node);
    /* Called at the start of each epoch and once per round, from the epoch `dias.start` on. */
    void (*epoch)(struct ebb_node *node);
    void (*round)(struct ebb_node *node);
    /* As in `struct ebb_role`. The two highest timer tags are reserved for the model. */
    void (*timer)(struct ebb_node *node, uint64_t tag);
    void (*message)(struct ebb_node *node, const struct ebb_message *message);
    void (*prefetch)(const void *state, const void *shared, const struct ebb_message *message);
    void (*stop)(struct ebb_node *node);
    const char *const *kinds;

    /* Computes the estimates of an online aggregator. The protocol's state is at `host + 1`, and
     * `results` is initialised to NAN. Returns false if the aggregator is empty. */
    bool (*estimate)(const struct ebb_dias *dias, const struct ebb_dias_host *host,
                     double results[EBB_FUNCTIONS]);
    /* Bit mask of unsupported functions, such as `1 << EBB_TOP_K`. */
    unsigned lacks;
    /* Optional. Returns the aggregator's holdings, which enables the invariant check that no
     * supplier is counted twice. */
    const struct ebb_holdings *(*holdings)(const struct ebb_dias *dias,
                                           const struct ebb_dias_host *host);
    /* Optional, for `dias.dead_counted` in a protocol without `holdings`. Returns whether the
     * aggregator's estimates include `supplier`. */
    bool (*counts_supplier)(const struct ebb_dias *dias, const struct ebb_dias_host *host,
                            uint32_t supplier);

    /* Called when the host comes back with its state, before its overdue timers fire. The
     * `ebb_dias_host` is still as it was before the outage. */
    void (*recover)(struct ebb_node *node);
    const struct ebb_protocol_metric *metrics; /* optional; ends with {} */
    bool needs_states;                         /* refuses `data.states: none` */

    /* Optional hints that `epoch` or `round` will be called soon. They must change nothing. */
    void (*prefetch_epoch)(const struct ebb_dias *dias, const struct ebb_dias_host *host);
    void (*prefetch_round)(const struct ebb_dias *dias, const struct ebb_dias_host *host);
};

/* A peer that is assumed to be an aggregator. The ID 0 matches any aggregator on that peer. */
struct ebb_contact {
    uint32_t peer;
    uint32_t id;
};

/* The kind "discovery". */
struct ebb_discovery {
    size_t state_size; /* size of the zero-initialised `state` of each disseminator */
    /* Called once per sampling period. Writes session candidates to `contacts` in priority order
     * and returns their count, at most `EBB_MOST_CONTACTS`. The disseminator skips those that
     * are up to date. */
    size_t (*discover)(struct ebb_node *node, const void *settings, void *state,
                       struct ebb_view view, struct ebb_contact *contacts);
};

#pragma GCC visibility pop

#endif
