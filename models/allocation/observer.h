/* Ground truth: the rows that all nodes would hold without failures at each query's arrival, and
 * the query's outcome. */
#ifndef EBB_ALLOCATION_OBSERVER_H
#define EBB_ALLOCATION_OBSERVER_H

#include "protocol.h"
#include "query/batch.h"
#include "query/window.h"

struct ebb_node_match {
    uint32_t node;
    uint32_t row_count; /* matching rows that the node holds */
};

struct ebb_query_result {
    EBB_VECTOR(struct ebb_node_match) matches;
    struct ebb_partial merged;
};

struct ebb_query_record {
    struct ebb_node_match *matches; /* heap-allocated, sorted by node; freed on answer */
    uint32_t matching_node_count;
    uint32_t engaged_count;
    uint32_t false_positive_count;
    uint32_t unanswered_count;
    bool has_ground_truth;
    double matching_rows; /* on all nodes */
    double covered_rows;  /* on engaged nodes */
    double reached_rows;  /* on nodes that answered before the timeout */
    double truth;
    double rounding_bound; /* a truth of smaller magnitude may be rounding error */
    double answer;
    double variance_all;
    double variance_engaged;
    double arrival_time; /* NAN until the controller allocates the query */
    double latency;      /* NAN until it is answered */
};

/* The part of a node's record that each query which engages it accesses. */
struct ebb_edge_counters {
    double variance;             /* summed over the columns */
    uint32_t matching_row_count; /* scratch: 0 except while one query is counted */
    uint32_t engaged_count;
    uint32_t false_positive_count;
    uint32_t false_negative_count; /* matching queries not sent to this node */
};

struct ebb_edge_record {
    struct ebb_row_window window;
    uint32_t batch_count;
    uint32_t lost_row_count; /* the first rows of `window`, which a restart discarded */
    uint32_t unanswered_count;
    uint32_t signature_count;
    uint32_t suppressed_count;
    double signature_bytes;
};

struct ebb_allocation_observer {
    const struct ebb_run *run;
    const struct ebb_allocation_setup *setup;
    struct ebb_edge_record *nodes;
    struct ebb_edge_counters *counters; /* by node */
    char *window_buffers;               /* window_size bytes per node */
    size_t window_size;
    struct ebb_query_record *queries;
    const struct ebb_arrival *arrivals; /* sorted by time */
    uint32_t arrived_count;             /* arrivals whose ground truth is computed */
    struct ebb_box_index *index;
    struct ebb_query_batch *batch;    /* its IDs are indices into `arrivals` */
    struct ebb_query_result *results; /* by slot of `batch` */
    double next_batch_time;           /* no node's next batch is due earlier */
    double variance;                  /* sum over all nodes; NAN if it must be recomputed */
};

/* `run` is NULL if no node can fail. */
void ebb_allocation_observer_start(struct ebb_allocation_observer *observer,
                                   struct ebb_arena *arena, const struct ebb_run *run,
                                   const struct ebb_allocation_setup *setup);
void ebb_allocation_observer_free(struct ebb_allocation_observer *observer);

/* Computes the ground truth of all queries with an arrival time < `now`. */
void ebb_allocation_observer_advance(struct ebb_allocation_observer *observer, double now);

void ebb_allocation_observer_handle_note(struct ebb_allocation_observer *observer,
                                         const struct ebb_note *note, double now);

#endif
