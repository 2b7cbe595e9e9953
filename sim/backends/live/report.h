/* What a worker reports and the coordinator merges: records, the mirrors' values, and counters. */
#ifndef EBB_BACKENDS_LIVE_REPORT_H
#define EBB_BACKENDS_LIVE_REPORT_H

#include "backends/live/control.h"
#include "backends/live/emulation.h"
#include "kernel/event_heap.h"

/* `count` 64-bit integers, `stride` bytes apart. */
struct ebb_counter_array {
    char *first;
    size_t count;
    size_t stride;
};

/* The statistics of one process that are sums. A snapshot moves a worker's to the coordinator. */
struct ebb_counter_table {
    struct ebb_link_counters *links;
    EBB_VECTOR(struct ebb_counter_array) arrays; /* the same sequence in every process */
};

/* Registers `worker` with the kernel, and lists its counters and the kernel's. */
struct ebb_counter_table ebb_create_counter_table(struct ebb_kernel *kernel,
                                                  struct ebb_worker *worker);

/* In a worker */

/* Adds an entry for each of the worker's records, and empties its buffer. */
void ebb_report_records(struct ebb_control *control, struct ebb_worker *worker);

/* Adds the values of the worker's nodes in the mirrors that `callbacks` read, and moves the
 * counters, as they are at `kernel->now`. */
void ebb_report_snapshot(struct ebb_control *control, const struct ebb_live_config *config,
                         uint32_t worker_index, const struct ebb_counter_table *table,
                         unsigned callbacks);

/* In the coordinator. These return false for an invalid entry. */

[[nodiscard]] bool ebb_merge_counter(const struct ebb_counter_table *table,
                                     struct ebb_frame_entry entry);
[[nodiscard]] bool ebb_merge_node_value(const struct ebb_live_config *config,
                                        struct ebb_frame_entry entry);

/* The records of all workers, until every worker has passed their time. */
struct ebb_record_queue {
    struct ebb_event_heap heap;
    uint32_t sequence_number;
};

[[nodiscard]] bool ebb_merge_record(const struct ebb_kernel *kernel, struct ebb_record_queue *queue,
                                    struct ebb_frame_entry entry);

/* Moves the records before `limit` to the buffer of `worker`. */
void ebb_release_records(struct ebb_record_queue *queue, struct ebb_worker *worker, int64_t limit);

#endif
