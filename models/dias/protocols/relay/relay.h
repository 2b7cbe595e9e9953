/* Messages and memory layout of `relay`. Aggregators forward states to each other, so a supplier
 * reports each change only once.
 *
 * An aggregator's rank is a hash of its descriptor. Each has one parent of lower rank, which
 * gives an acyclic forest, and each root searches for another tree to join. A child polls its
 * parent for new entries of the parent's update log, and sends the new entries of its own. A
 * parent stores no state about its children; a new child reads the log from the beginning. */
#ifndef EBB_DIAS_RELAY_H
#define EBB_DIAS_RELAY_H

#include "memory/value_set.h"
#include "protocols/monitoring.h"

struct relay_settings {
    int64_t polls;
    int64_t fanout;
    int64_t patience; /* maximum number of missed polls */
    int64_t refresh;
    int64_t renew;
    double datagram;
};

enum relay_kind {
    RELAY_REPORT = MONITORING_KIND_COUNT,
    RELAY_REPORT_ACK,
    RELAY_POLL,
    RELAY_BATCH,
    RELAY_SEEK,
    RELAY_REFERRAL,
};

constexpr uint32_t FAILED_BIT = 1;

/* A versioned state. Suppliers issue even versions; `version | FAILED_BIT` marks the supplier as
 * failed, and has the `value` NAN. */
struct update {
    uint32_t supplier;
    uint32_t version;
    double value;
};

/* A report, or its acknowledgement, whose `update` is what the aggregator now stores. */
struct report {
    uint32_t aggregator_id;
    struct update update;
};

/* A poll, or the batch that answers it. Cursors are positions in update logs. */
struct exchange {
    uint32_t parent_id;
    uint32_t parent_generation;
    uint32_t parent_cursor;      /* position up to which the child has read */
    uint32_t next_parent_cursor; /* the same after this batch is merged */
    uint32_t child_cursor;       /* position up to which the child has sent, including this poll */
    uint16_t count;
    bool has_more;
    struct update updates[];
};

constexpr size_t REPORT_BYTES = 1 + 4;
constexpr size_t EXCHANGE_BYTES = 1 + 4 + 2 + 3 * 4 + 1;
constexpr size_t CONTACT_BYTES = 1 + 2 * 4;
constexpr uint32_t MAX_BATCH_UPDATES = 1024;

constexpr size_t VALUES_OFFSET = 64;

/* Sizes and offsets that are the same for all hosts. */
struct relay_layout {
    size_t update_bytes;
    uint32_t batch;   /* maximum number of updates per datagram */
    uint32_t entries; /* capacity of an update log */
    size_t entries_offset;
};

struct log_entry {
    uint32_t position;
    uint32_t supplier : 31;
    bool is_from_parent : 1; /* the current parent has sent this update */
};

/* The current period of the expiry of records. */
struct lease_period {
    uint32_t start_position; /* of the update log */
    uint32_t epoch_count;    /* in which the aggregator was online */
};

/* Followed by the values and the log entries. A value's slot also has the version of the supplier's
 * newest update, or 0, and the position of its log entry. */
struct relay_aggregator {
    uint32_t position; /* of the last entry */
    uint32_t entries;
    struct lease_period lease;
    struct ebb_contact parent;  /* with the ID 0 at a root */
    uint32_t parent_generation; /* incremented for each new parent */
    uint32_t parent_cursor;
    uint32_t child_cursor;
    uint32_t unanswered;
    uint32_t extra_missed_polls;
    bool has_parent_answered;
    bool converged; /* has read the parent's log to its end */
};

struct relay_supplier {
    uint32_t version;
    int64_t next_report_epoch;
    int64_t version_epoch;      /* in which the state last changed or was renewed */
    struct ebb_contact contact; /* the last aggregator that acknowledged a report */
    uint32_t unanswered;
    bool has_reported;
    struct monitoring monitoring;
};

static inline const struct relay_layout *get_relay_layout(const struct ebb_node *node) {
    return ebb_dias_of(node)->shared;
}

static inline const struct relay_settings *get_relay_settings(const struct ebb_node *node) {
    return ebb_dias_of(node)->settings;
}

#endif
