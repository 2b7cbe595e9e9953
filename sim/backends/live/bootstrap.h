/* A worker's side of the bootstrap: it connects, measures its clock against the coordinator's,
 * binds its sockets, and waits at the start barrier for the addresses of all others. */
#ifndef EBB_BACKENDS_LIVE_BOOTSTRAP_H
#define EBB_BACKENDS_LIVE_BOOTSTRAP_H

#include "backends/live/control.h"
#include "backends/live/sockets.h"

struct ebb_bootstrap_state {
    struct ebb_control *control;
    struct ebb_socket_set *sockets;
    int64_t start_clock; /* this machine's clock at simulated time 0; the result */
    bool has_started;

    /* Bounds on the coordinator's clock minus this machine's */
    int64_t min_offset;
    int64_t max_offset;
    int64_t request_clock;
    unsigned reply_count;
};

/* Runs `loop` until the coordinator has sent START. `control` and `sockets` must be set, and the
 * control's handler must pass CLOCK and START entries to the function below. */
[[nodiscard]] bool ebb_bootstrap_worker(struct ebb_bootstrap_state *state, uv_loop_t *loop,
                                        const struct sockaddr_in *coordinator,
                                        struct ebb_error *error);

/* Returns false for an invalid entry. */
[[nodiscard]] bool ebb_handle_bootstrap_entry(struct ebb_bootstrap_state *state,
                                              struct ebb_frame_entry entry);

#endif
