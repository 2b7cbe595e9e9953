/* A bounded pool of child processes. Each child returns one JSON reply, and is killed if its parent
 * exits. */
#ifndef EBB_EXPERIMENT_PROCESS_POOL_H
#define EBB_EXPERIMENT_PROCESS_POOL_H

#include "base/json.h"

#include <sys/resource.h>

struct ebb_process_pool;

/* The progress and messages of a running child, in memory shared with the parent. */
struct ebb_process_status {
    double progress;             /* the completed fraction, from 0 to 1 */
    _Atomic size_t message_size; /* the bytes of `messages` that are complete */
    char messages[8192];         /* NUL-terminated strings */
};

/* Called by one thread of the child. A message that exceeds the remaining capacity is dropped. */
void ebb_post_process_message(struct ebb_process_status *status, const char *message);

struct ebb_process_task {
    /* Runs in the child. */
    json_t *(*execute)(const void *context, struct ebb_process_status *status);
    const void *context;
    size_t tag;
    int output;    /* becomes the child's standard output and error; the pool closes it */
    double memory; /* expected peak, in bytes */
};

struct ebb_process_result {
    size_t tag;
    json_t *reply;  /* owned by the caller; NULL if the child exited without replying */
    int status;     /* as from wait() */
    bool timed_out; /* killed at the time limit */
    double wall_time;
    double cpu_time;
    double peak_memory;
    char output_tail[8192]; /* the end of the child's output, if `reply` is NULL */
};

void ebb_record_resource_usage(struct ebb_process_result *process_result, double start_time,
                               const struct rusage *usage);

/* Blocks SIGINT, SIGTERM and SIGHUP until the pool is destroyed; see `ebb_get_pool_signal`.
 * `memory` is in bytes. `time_limit` is in seconds, or NAN for none. */
struct ebb_process_pool *ebb_create_process_pool(size_t max_processes, double memory,
                                                 double time_limit);

/* Kills the remaining children. */
void ebb_destroy_process_pool(struct ebb_process_pool *pool);

/* Always true for an idle pool, whatever `memory` is. A task with INFINITY runs alone. */
bool ebb_pool_has_capacity(const struct ebb_process_pool *pool, double memory);
[[nodiscard]] bool ebb_start_process(struct ebb_process_pool *pool,
                                     const struct ebb_process_task *work, struct ebb_error *error);

/* Waits for at most 100 ms. Returns true and fills `process_result` if a child has exited. */
bool ebb_wait_for_process(struct ebb_process_pool *pool, struct ebb_process_result *process_result);

/* Returns the next unread message of a running child, valid until the next wait, and stores the
 * task's tag. Returns NULL if there is none. */
const char *ebb_read_process_message(struct ebb_process_pool *pool, size_t *tag);

/* Returns the sum of the running children's progress fractions. */
double ebb_get_pool_progress(const struct ebb_process_pool *pool);

/* Returns the termination signal received, or 0. */
int ebb_get_pool_signal(const struct ebb_process_pool *pool);

#endif
