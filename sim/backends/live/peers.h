/* The coordinator's connections to its workers: admission, the start barrier and their reports. */
#ifndef EBB_BACKENDS_LIVE_PEERS_H
#define EBB_BACKENDS_LIVE_PEERS_H

#include "backends/live/launcher.h"
#include "backends/live/protocol.h"
#include "backends/live/report.h"

/* An accepted connection. It becomes a worker's with an authentic HELLO. */
struct ebb_peer {
    struct ebb_control control;
    struct ebb_peer_set *set;
    struct ebb_hello_entry hello;
    struct ebb_progress_entry progress; /* the latest */
    bool is_worker;
    bool has_endpoints;
};

struct ebb_peer_set {
    struct ebb_worker worker; /* has the sums of the workers' counters */
    const struct ebb_live_config *config;
    struct ebb_error *error; /* gets the first failure */
    struct ebb_launcher launcher;
    struct ebb_counter_table counter_table;
    struct ebb_record_queue records;
    struct ebb_peer **workers; /* by index; NULL until it has connected */
    uint64_t rejected_count;   /* connections that did not become a worker's */

    uv_loop_t loop;
    uv_tcp_t listener;
    uv_timer_t child_timer;
    EBB_VECTOR(struct ebb_peer *) peers;
    struct sockaddr_in *endpoints;
    uint32_t ready_count;
    bool has_loop;
    bool is_stopping;
};

/* Waits until every worker that the launcher has started is ready, and sends START. `config`,
 * `error` and `launcher` must be set. */
[[nodiscard]] bool ebb_start_peers(struct ebb_peer_set *set);

/* Handles input, after waiting for some. */
void ebb_wait_for_reports(struct ebb_peer_set *set);

void ebb_broadcast_entry(struct ebb_peer_set *set, enum ebb_entry_type type, const void *data,
                         size_t size);

/* Stops the workers, or kills them if `is_forced`, and waits for their end. */
void ebb_stop_peers(struct ebb_peer_set *set, bool is_forced);

#endif
