#include "peer.h"

#include <ebbsim/memory.h>

struct peer {
    struct peer_header header;
    uint16_t count;
    uint16_t pending_count; /* descriptors in the last unanswered request */
    uint64_t contact_seed;  /* see `get_bootstrap_contact` */
    uint32_t contact_count;
    uint32_t exchanges_until_reconnect;
    uint32_t words[]; /* the view, followed by the slots of the pending descriptors */
};

static_assert(sizeof(struct peer) == 32, "the view's blocks should not cross cache lines");

static struct ebb_descriptors get_descriptors(const struct ebb_sampling *sampling,
                                              struct peer *peer) {
    return (struct ebb_descriptors){peer->words, sampling->parameters.stride, peer->count};
}

static struct ebb_exchange_buffer get_pending_buffer(const struct ebb_sampling *sampling,
                                                     struct peer *peer) {
    return (struct ebb_exchange_buffer){(uint16_t *)(peer->words + 3 * sampling->parameters.stride),
                                        peer->pending_count};
}

static bool has_peer(const struct peer *peer, uint32_t other) {
    bool found = false;
    for (uint32_t i = 0; i < peer->count; i++) {
        found |= peer->words[i] == other;
    }
    return found;
}

/* Bootstrap contacts are recomputed instead of stored. Random ones may repeat. */
static uint32_t get_bootstrap_contact(const struct ebb_node *node, uint32_t index) {
    const struct ebb_sampling *sampling = node->shared;
    const struct peer *peer = node->state;
    const uint32_t other_count = node->group.count - 1;
    struct ebb_random random = {ebb_mix(peer->contact_seed + index)};
    const uint32_t ring_offset = index % 2 == 0 ? index / 2 : other_count - 1 - index / 2;
    const uint32_t offset = sampling->settings.bootstrap == EBB_BOOTSTRAP_RING
                                ? ring_offset
                                : ebb_random_below(&random, other_count);
    return (node->index + 1 + offset) % node->group.count;
}

/* The number of draws from `node->random` does not depend on the number of hosts, so adding a host
 * moves no phase. */
static void bootstrap_view(struct ebb_node *node) {
    const struct ebb_sampling *sampling = node->shared;
    struct peer *peer = node->state;
    const uint32_t size = EBB_MIN(sampling->parameters.capacity, node->group.count - 1);
    if (size == 0) {
        return;
    }
    ebb_set_timer(node, sampling->settings.period * ebb_random_uniform(node->random), 0);
    peer->contact_seed = ebb_random_bits(node->random);
    peer->exchanges_until_reconnect =
        ebb_random_below(node->random, (uint32_t)sampling->settings.reconnect);
    while (peer->count < size) {
        const uint32_t other = get_bootstrap_contact(node, peer->contact_count++);
        if (!has_peer(peer, other)) {
            peer->words[peer->count++] = other;
        }
    }
}

/* Returns the number of descriptors sent, whose slots it writes to `slots`. */
EBB_INLINED uint32_t send_view(struct ebb_node *node, uint32_t to, uint8_t kind, uint16_t *slots) {
    const struct ebb_sampling *sampling = node->shared;
    struct peer *peer = node->state;
    const uint32_t count = ebb_view_get_buffer_size(&sampling->parameters, peer->count);
    struct ebb_view_message *message = ebb_compose(
        node, to, kind, sizeof *message + ebb_view_count_blocks(count) * sizeof *message->blocks,
        KIND_BYTES + (count + 1) * DESCRIPTOR_BYTES);
    *message = (struct ebb_view_message){count, node->index, peer->header.field};
    const struct ebb_descriptors view = get_descriptors(sampling, peer);
    ebb_view_fill_buffer(&sampling->parameters, &view, node->random, message, slots);
    return count;
}

/* After a long partition no view has a descriptor of the other side, so some exchanges go to a
 * bootstrap contact instead. */
static uint32_t select_peer(struct ebb_node *node, const struct ebb_descriptors *view) {
    const struct ebb_peer_sampling_settings *settings =
        &((const struct ebb_sampling *)node->shared)->settings;
    struct peer *peer = node->state;
    if (settings->reconnect > 0 && peer->exchanges_until_reconnect-- == 0) {
        peer->exchanges_until_reconnect = (uint32_t)settings->reconnect - 1;
        return get_bootstrap_contact(node, ebb_random_below(node->random, peer->contact_count));
    }
    return peer->words[settings->select == EBB_SELECT_OLDEST
                           ? ebb_view_find_oldest(view)
                           : ebb_random_below(node->random, peer->count)];
}

static void start_exchange(struct ebb_node *node, uint64_t tag) {
    const struct ebb_sampling *sampling = node->shared;
    struct peer *peer = node->state;
    const struct ebb_descriptors view = get_descriptors(sampling, peer);
    peer->pending_count = (uint16_t)send_view(node, node->group.first + select_peer(node, &view),
                                              REQUEST, get_pending_buffer(sampling, peer).slots);
    peer->header.started_count++;
    if (sampling->settings.propagation == EBB_PUSH_ONLY) {
        ebb_view_increment_ages(&view);
    }
    ebb_set_timer(node, sampling->settings.period, tag);
}

static void handle_message(struct ebb_node *node, const struct ebb_message *message) {
    const struct ebb_sampling *sampling = node->shared;
    struct peer *peer = node->state;
    struct ebb_descriptors view = get_descriptors(sampling, peer);
    struct ebb_exchange_buffer pending = get_pending_buffer(sampling, peer);
    uint16_t slots[EBB_LARGEST_VIEW / 2];
    struct ebb_exchange_buffer buffer = pending;
    if (message->kind == REPLY) {
        pending.count = 0;
    } else if (sampling->settings.propagation == EBB_PUSH_PULL) {
        buffer.slots = slots;
        buffer.count = send_view(node, message->from, REPLY, slots);
    }
    peer->header.completed_count +=
        message->kind == REPLY || sampling->settings.propagation == EBB_PUSH_ONLY;
    ebb_view_merge(&sampling->parameters, &view, node->index, message->data, buffer, &pending,
                   node->random);
    peer->count = (uint16_t)view.count;
    peer->pending_count = (uint16_t)pending.count;
}

static size_t get_peer_size(const struct ebb_sampling *sampling) {
    return sizeof(struct peer) + 3 * sampling->parameters.stride * sizeof(uint32_t) +
           ebb_view_count_blocks(ebb_view_get_buffer_size(&sampling->parameters, UINT32_MAX)) *
               sizeof(uint16_t[EBB_VIEW_BLOCK]);
}

struct ebb_role ebb_peer_make_role(const struct ebb_sampling *sampling) {
    static const char *const kinds[] = {EXCHANGE_KIND_NAMES};
    return (struct ebb_role){.name = "peer",
                             .state_size = get_peer_size(sampling),
                             .start = bootstrap_view,
                             .timer = start_exchange,
                             .message = handle_message,
                             .kinds = kinds};
}

struct ebb_view ebb_peer_get_view(const struct ebb_sampling *sampling, const void *state) {
    const struct peer *peer = state;
    const uint32_t stride = sampling->parameters.stride;
    return (struct ebb_view){peer->count, peer->words, peer->words + stride,
                             peer->words + 2 * stride};
}
