#include "fixed_peer.h"

#include <ebbsim/numbers.h>

#include <stdlib.h>

struct fixed_peer {
    struct peer_header header;
    uint32_t degree;
    uint32_t next_slot; /* of the neighbour to poll */
    const uint32_t *neighbours;
    uint32_t *fields;
    uint32_t *ages; /* periods since the neighbour's last message; allocated with `fields` */
};

static void start_peer(struct ebb_node *node) {
    const struct ebb_sampling *sampling = node->shared;
    const size_t *offsets = &sampling->graph.offsets[node->index];
    struct fixed_peer *peer = node->state;
    peer->degree = (uint32_t)(offsets[1] - offsets[0]);
    if (peer->degree > 0) {
        ebb_set_timer(node, sampling->settings.period * ebb_random_uniform(node->random), 0);
        peer->next_slot = ebb_random_below(node->random, peer->degree);
        peer->neighbours = &sampling->graph.neighbours[offsets[0]];
        peer->fields = EBB_NEW(NULL, uint32_t, 2 * (size_t)peer->degree);
        peer->ages = peer->fields + peer->degree;
    }
}

static void send_descriptor(struct ebb_node *node, uint32_t to, enum exchange_kind kind) {
    const struct fixed_peer *peer = node->state;
    *(uint32_t *)ebb_compose(node, to, (uint8_t)kind, sizeof(uint32_t),
                             KIND_BYTES + DESCRIPTOR_BYTES) = peer->header.field;
}

static void poll_neighbour(struct ebb_node *node, uint64_t tag) {
    struct fixed_peer *peer = node->state;
    for (uint32_t slot = 0; slot < peer->degree; slot++) {
        peer->ages[slot] += peer->ages[slot] < UINT16_MAX;
    }
    send_descriptor(node, node->group.first + peer->neighbours[peer->next_slot], REQUEST);
    peer->header.started_count++;
    peer->next_slot = peer->next_slot + 1 < peer->degree ? peer->next_slot + 1 : 0;
    ebb_set_timer(node, ((const struct ebb_sampling *)node->shared)->settings.period, tag);
}

static int compare_peers(const void *left, const void *right) {
    return EBB_ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void handle_message(struct ebb_node *node, const struct ebb_message *message) {
    struct fixed_peer *peer = node->state;
    const uint32_t sender = ebb_index_of(message->from);
    /* In a directed overlay the sender of a request need not be a neighbour. */
    const uint32_t *neighbour = peer->degree > 0 ? bsearch(&sender, peer->neighbours, peer->degree,
                                                           sizeof sender, compare_peers)
                                                 : NULL;
    if (neighbour != NULL) {
        peer->fields[neighbour - peer->neighbours] = *(const uint32_t *)message->data;
        peer->ages[neighbour - peer->neighbours] = 0;
    }
    if (message->kind == REQUEST) {
        send_descriptor(node, message->from, REPLY);
    } else {
        peer->header.completed_count++;
    }
}

static void stop_peer(struct ebb_node *node) {
    free(((struct fixed_peer *)node->state)->fields);
}

const struct ebb_role ebb_fixed_peer_role = {
    .name = "peer",
    .state_size = sizeof(struct fixed_peer),
    .start = start_peer,
    .timer = poll_neighbour,
    .message = handle_message,
    .stop = stop_peer,
    .kinds = (const char *const[]){EXCHANGE_KIND_NAMES},
};

struct ebb_view ebb_fixed_peer_get_neighbours(const struct ebb_sampling *sampling, uint32_t index,
                                              const void *state) {
    return (struct ebb_view){.count = ((const struct fixed_peer *)state)->degree,
                             .peers = sampling->graph.neighbours + sampling->graph.offsets[index]};
}

struct ebb_view ebb_fixed_peer_get_view(const void *state, uint32_t max_count) {
    const struct fixed_peer *peer = state;
    if (peer->degree <= max_count) {
        return (struct ebb_view){peer->degree, peer->neighbours, peer->fields, peer->ages};
    }
    const uint32_t first =
        EBB_MIN(peer->next_slot / max_count * max_count, peer->degree - max_count);
    return (struct ebb_view){max_count, peer->neighbours + first, peer->fields + first,
                             peer->ages + first};
}
