/* Messages between hosts, and notes to the observer. The text of a query propagates down the tree,
 * and each host splits off its tier's fragments. It replies with one message after all its children
 * have replied or timed out. All messages use the reliable transport. */
#ifndef EBB_REWRITING_PROTOCOL_H
#define EBB_REWRITING_PROTOCOL_H

#include "system.h"

enum message_kind {
    MESSAGE_QUERY,  /* uint32_t job number, then the SQL */
    MESSAGE_RESULT, /* struct result_header */
    /* Both hold a uint32_t job number. A probe is acknowledged by the transport, which shows the
     * parent that a child is alive. The child replies only if it does not have the job. */
    MESSAGE_PROBE,
    MESSAGE_UNKNOWN_JOB,
};

/* Result header. It is followed by `unresponsive_count` node indices, each the root of a missing
 * subtree, then by a `struct part_header` and encoded rows for each fragment of the sender's level.
 */
struct result_header {
    uint32_t job;
    uint32_t unresponsive_count;
};

struct part_header {
    uint32_t rows;
    uint32_t bytes;
};

enum note_kind {
    NOTE_SUBMITTED, /* uint32_t job number */
    NOTE_COST,      /* struct cost_sample */
    NOTE_ANSWERED, /* the root's result; a postprocessor adds the published rows as a second part */
};

/* In rows. */
struct privacy_counters {
    double input; /* of the postprocessor */
    double suppressed;
    double loss;
    double exposed; /* to the parent */
};

/* Typical values of the transport, used only to divide the measured traffic among the queries. */
constexpr double SEGMENT_HEADER_BYTES = 40;
constexpr double SEGMENT_PAYLOAD_BYTES = 1460;

struct transfer {
    double segments;
    double bytes; /* without headers */
};

struct cost_sample {
    uint32_t job;
    uint32_t level;
    bool done; /* true for a result, false for a forwarded query */
    uint64_t rows;
    uint64_t cells;
    double flops;
    struct transfer sent;
    struct privacy_counters privacy;
};

static inline const uint32_t *ebb_result_get_unresponsive(const struct result_header *result) {
    return (const uint32_t *)(result + 1);
}

static inline const unsigned char *ebb_result_get_parts(const struct result_header *result) {
    return (const unsigned char *)(ebb_result_get_unresponsive(result) +
                                   result->unresponsive_count);
}

/* Appends the part at `next` to `rows`, and returns the start of the following one. */
const unsigned char *ebb_result_read_part(const unsigned char *next, struct rows *rows);

/* The outgoing result of one host. */
struct job_output {
    struct rows message;
    struct work work;
    struct cost_sample cost_sample;
};

/* Executes the fragments of `task` at `tree_node`, and appends their parts to `output->message`.
 * `relations` holds the rows of the children, by relation id (processor.c). */
[[nodiscard]] bool ebb_process_query(const struct system *system, const struct tree_node *tree_node,
                                     const struct task *task, struct rows *relations,
                                     struct job_output *output, struct ebb_error *error);

extern const struct ebb_role ebb_rewriting_host;

/* Whether the node that owns `state` has an unfinished job. */
bool ebb_host_is_busy(const void *state);

#endif
