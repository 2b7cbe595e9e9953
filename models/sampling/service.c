/* The interface for the model on top, <ebbsim/sampling.h>. */
#include "fixed_peer.h"
#include "peer.h"

/* Returns NULL, and fails the run, unless the caller's group matches `sampling.tier`. */
static struct peer_header *get_local_peer(const struct ebb_sampling *sampling,
                                          const struct ebb_node *node) {
    if (node->group.count != sampling->group.count) {
        struct ebb_node caller = *node;
        ebb_abort(&caller,
                  "%u nodes use peer sampling, but sampling.tier has %u hosts; add the nodes to "
                  "ebb_sampling_get_hosts",
                  node->group.count, sampling->group.count);
        return NULL;
    }
    return ebb_local_state(node, sampling->group);
}

struct ebb_view ebb_sampling_view(const struct ebb_sampling *sampling,
                                  const struct ebb_node *node) {
    const struct peer_header *peer = get_local_peer(sampling, node);
    if (peer == NULL) {
        return (struct ebb_view){};
    }
    return has_fixed_overlay(sampling) ? ebb_fixed_peer_get_view(peer, EBB_LARGEST_VIEW)
                                       : ebb_peer_get_view(sampling, peer);
}

void ebb_sampling_advertise(const struct ebb_sampling *sampling, const struct ebb_node *node,
                            uint32_t field) {
    struct peer_header *peer = get_local_peer(sampling, node);
    if (peer != NULL) {
        peer->field = field;
    }
}

double ebb_sampling_period(const struct ebb_sampling *sampling) {
    return sampling->settings.period;
}

uint32_t ebb_sampling_capacity(const struct ebb_sampling *sampling) {
    return has_fixed_overlay(sampling) ? EBB_MIN(sampling->graph.max_degree, EBB_LARGEST_VIEW)
                                       : sampling->parameters.capacity;
}

struct ebb_tier ebb_sampling_get_hosts(const struct ebb_sampling *sampling) {
    return sampling->hosts;
}

struct ebb_traffic ebb_sampling_get_traffic(const struct ebb_sampling *sampling) {
    return sampling->total_traffic;
}
