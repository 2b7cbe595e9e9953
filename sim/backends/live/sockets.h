/* A worker's UDP sockets, and its queue of messages that wait to be sent. libuv only polls the
 * sockets, because its UDP handles cannot send a batch at once. */
#ifndef EBB_BACKENDS_LIVE_SOCKETS_H
#define EBB_BACKENDS_LIVE_SOCKETS_H

#include "backends/live/datagram.h"
#include "backends/live/protocol.h"

#include <uv.h>

/* The datagrams of one system call. */
constexpr unsigned EBB_BATCH_DATAGRAMS = 128;

struct ebb_live_socket {
    uv_poll_t poll; /* must be first: it is cast to its socket */
    int fd;
    uint32_t endpoint;
    struct ebb_datagram_source *sources; /* by worker */
};

struct ebb_socket_set {
    const struct ebb_live_config *config;
    uint32_t worker_index;
    struct ebb_live_counters *counters;
    /* Takes ownership of a message; see ebb_decode_datagram for its `time`. */
    void (*handle_message)(void *context, struct ebb_event *message);
    void *context;

    struct ebb_live_socket *sockets;
    const struct sockaddr_in *endpoints; /* of all workers; needed for sending */
    uint64_t *next_counters;             /* by destination endpoint */
    EBB_RING(struct ebb_event *) send_queue;
    uint32_t send_offset; /* in the body of the queue's first message */
    struct ebb_datagram_batch *receive_batch;
    unsigned char *buffer; /* for a batch of datagrams in either direction */
};

/* Binds the worker's sockets to free ports of `address`, and starts to receive. Fills in
 * `bound_addresses`, one for each socket. The members up to `context` must be set. */
[[nodiscard]] bool ebb_open_sockets(struct ebb_socket_set *set, uv_loop_t *loop,
                                    struct in_addr address, struct sockaddr_in *bound_addresses,
                                    struct ebb_error *error);

bool ebb_has_unread_datagrams(const struct ebb_socket_set *set);

/* Sends from the queue until it is empty or a burst is complete. Between bursts the caller must
 * read its sockets, which may be the destination. */
void ebb_send_burst(struct ebb_socket_set *set);

#endif
