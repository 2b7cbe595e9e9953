#include "backends/live/sockets.h"

#include "base/files.h"

#include <poll.h>

/* The kernel lowers this to net.core.rmem_max, and allocates only what is queued. */
constexpr int RECEIVE_BUFFER_BYTES = 4 << 20;
/* A burst ends once it has this many bytes, so that it fits a receive buffer of the default size.
 */
constexpr size_t MAX_BURST_BYTES = 60'000;
/* Longer than any valid datagram. The odd number of cache lines spreads the slots over the cache.
 */
constexpr size_t SLOT_BYTES = (EBB_MAX_DATAGRAM_BYTES / 128 + 1) * 128 + 64;

struct ebb_datagram_batch {
    struct mmsghdr headers[EBB_BATCH_DATAGRAMS];
    struct iovec buffers[EBB_BATCH_DATAGRAMS];
    struct sockaddr_in destinations[EBB_BATCH_DATAGRAMS];
};

static void set_batch_entry(struct ebb_datagram_batch *batch, size_t index, struct iovec buffer) {
    batch->buffers[index] = buffer;
    batch->headers[index].msg_hdr =
        (struct msghdr){.msg_iov = &batch->buffers[index], .msg_iovlen = 1};
}

static void receive_batch(uv_poll_t *poll, int, int) {
    struct ebb_socket_set *set = poll->data;
    const struct ebb_live_socket *socket = (struct ebb_live_socket *)poll;
    struct ebb_datagram_batch *batch = set->receive_batch;
    const int count = recvmmsg(socket->fd, batch->headers, EBB_BATCH_DATAGRAMS, MSG_DONTWAIT, NULL);
    for (int i = 0; i < count; i++) {
        struct ebb_event *message = NULL;
        if (!ebb_decode_datagram(set->config, socket->endpoint, socket->sources,
                                 batch->buffers[i].iov_base, batch->headers[i].msg_len, &message)) {
            set->counters->rejected_count++;
            continue;
        }
        set->counters->received_datagram_count++;
        if (message != NULL) {
            set->counters->received_message_count++;
            set->handle_message(set->context, message);
        }
    }
}

/* Sets errno on failure. */
static bool open_socket(struct ebb_live_socket *live_socket, uv_loop_t *loop,
                        struct sockaddr_in *address) {
    socklen_t address_size = sizeof *address;
    const int fd = live_socket->fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return fd >= 0 && bind(fd, (struct sockaddr *)address, address_size) == 0 &&
           setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &RECEIVE_BUFFER_BYTES, sizeof(int)) == 0 &&
           getsockname(fd, (struct sockaddr *)address, &address_size) == 0 &&
           uv_poll_init_socket(loop, &live_socket->poll, fd) == 0 &&
           uv_poll_start(&live_socket->poll, UV_READABLE, receive_batch) == 0;
}

bool ebb_open_sockets(struct ebb_socket_set *set, uv_loop_t *loop, struct in_addr address,
                      struct sockaddr_in *bound_addresses, struct ebb_error *error) {
    const struct ebb_live_config *config = set->config;
    struct ebb_arena *arena = config->kernel->arena;
    const uint32_t socket_count = ebb_count_sockets(config, set->worker_index);
    set->sockets = EBB_NEW(arena, struct ebb_live_socket, socket_count);
    set->next_counters = EBB_NEW(arena, uint64_t, ebb_count_endpoints(config));
    /* Not from the arena, whose huge pages would commit all slots in full. */
    set->buffer = ebb_allocate(NULL, EBB_BATCH_DATAGRAMS, SLOT_BYTES);
    set->receive_batch = EBB_NEW(arena, struct ebb_datagram_batch, 1);
    for (size_t i = 0; i < EBB_BATCH_DATAGRAMS; i++) {
        set_batch_entry(set->receive_batch, i,
                        (struct iovec){set->buffer + i * SLOT_BYTES, SLOT_BYTES});
    }
    for (uint32_t i = 0; i < socket_count; i++) {
        struct ebb_live_socket *socket = &set->sockets[i];
        socket->poll.data = set;
        socket->endpoint = set->worker_index + i * config->process_count;
        socket->sources = EBB_NEW(arena, struct ebb_datagram_source, config->process_count);
        bound_addresses[i] = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = address};
        if (!open_socket(socket, loop, &bound_addresses[i])) {
            return ebb_fail_with_errno(error, "open", "a UDP socket");
        }
    }
    return true;
}

bool ebb_has_unread_datagrams(const struct ebb_socket_set *set) {
    struct pollfd sockets[EBB_MAX_SOCKETS_PER_PROCESS];
    const uint32_t socket_count = ebb_count_sockets(set->config, set->worker_index);
    for (uint32_t i = 0; i < socket_count; i++) {
        sockets[i] = (struct pollfd){.fd = set->sockets[i].fd, .events = POLLIN};
    }
    return poll(sockets, socket_count, 0) != 0;
}

/* Waits while the socket's send buffer is full. Any other failure loses one datagram. */
static void send_batch(struct ebb_socket_set *set, struct ebb_datagram_batch *batch,
                       unsigned count) {
    struct pollfd socket = {.fd = set->sockets[0].fd, .events = POLLOUT};
    for (unsigned index = 0; index < count;) {
        const int sent_count = sendmmsg(socket.fd, batch->headers + index, count - index, 0);
        if (sent_count > 0) {
            set->counters->sent_datagram_count += (unsigned)sent_count;
            index += (unsigned)sent_count;
        } else if (errno == EAGAIN) {
            poll(&socket, 1, -1);
        } else {
            index++;
        }
    }
}

void ebb_send_burst(struct ebb_socket_set *set) {
    const struct ebb_live_config *config = set->config;
    struct ebb_datagram_batch batch;
    unsigned count = 0;
    for (size_t offset = 0;
         count < EBB_BATCH_DATAGRAMS && offset < MAX_BURST_BYTES && set->send_queue.count > 0;
         count++) {
        struct ebb_event *message = EBB_RING_AT(set->send_queue, 0);
        const uint32_t endpoint =
            ebb_get_host_endpoint(config, ebb_get_node_host(config->kernel, message->to));
        const size_t size = ebb_encode_datagram(
            &config->key, ebb_make_stream(EBB_STREAM_DATAGRAMS, endpoint, set->worker_index),
            set->next_counters[endpoint]++, message, set->send_offset, set->buffer + offset);
        set_batch_entry(&batch, count, (struct iovec){set->buffer + offset, size});
        batch.destinations[count] = set->endpoints[endpoint];
        batch.headers[count].msg_hdr.msg_name = &batch.destinations[count];
        batch.headers[count].msg_hdr.msg_namelen = sizeof *batch.destinations;
        offset += size;
        set->send_offset += EBB_MAX_FRAGMENT_BYTES;
        if (set->send_offset >= ebb_get_body_size(message->size, message->wire_bytes)) {
            set->send_offset = 0;
            set->counters->sent_message_count++;
            ebb_release_event(message);
            EBB_RING_POP(set->send_queue);
        }
    }
    send_batch(set, &batch, count);
}
