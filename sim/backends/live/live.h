/* The back end `live`, as the coordinator sees it. The nodes run in worker processes on the real
 * clock. The coordinator follows them: it passes a time once every worker has reported it, and it
 * reads the nodes from snapshots that the workers take at times announced in advance. */
#ifndef EBB_BACKENDS_LIVE_LIVE_H
#define EBB_BACKENDS_LIVE_LIVE_H

#include "backends/live/config.h"
#include "backends/live/protocol.h"

extern const struct ebb_backend ebb_live_backend;

/* Call it before the back end's `create`, and outside SimGrid's actors. Starts the workers as
 * ebb_launch_workers does, and returns when their clocks run. `error` also gets any later failure
 * of a worker. After a failure here, no worker is left and `destroy` must not be called. */
[[nodiscard]] bool ebb_start_live_backend(struct ebb_live_config *config,
                                          const char *const *agent_command, uint32_t machine_count,
                                          struct ebb_error *error);

struct ebb_live_plan {
    int64_t snapshot_time;      /* of the next global event that reads the nodes, or EBB_NEVER */
    unsigned callbacks;         /* the ebb_observer_callback values that run then */
    int64_t next_snapshot_time; /* of the next later one that is known */
    bool ends_when_idle;        /* `run_until` may return false once no worker has work */
};

/* Call it before each `run_until`. */
void ebb_set_live_plan(struct ebb_kernel *kernel, struct ebb_live_plan plan);

/* Pauses the workers for good, waits for the datagrams in flight, and takes the last snapshot.
 * Returns the totals of all workers. */
struct ebb_live_counters ebb_finish_live_backend(struct ebb_kernel *kernel);

#endif
