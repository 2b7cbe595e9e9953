/* The paper's self-adaptation: only peers whose descriptors carry an aggregator ID are contacted.
 */
#include "strategies.h"

struct gossip_settings {
    int64_t samples;
};

/* Returns whether every descriptor has an aggregator ID, which makes `contacts` complete. */
EBB_VECTORISED static bool copy_descriptors(const struct ebb_view *view,
                                            struct ebb_contact *contacts) {
    const uint32_t *peers = view->peers;
    const uint32_t *fields = view->fields;
    const size_t count = view->count;
    uint32_t min_id = UINT32_MAX;
#pragma omp simd reduction(min : min_id)
    for (size_t i = 0; i < count; i++) {
        contacts[i].peer = peers[i];
        contacts[i].id = fields[i];
        min_id = EBB_MIN(min_id, fields[i]);
    }
    return min_id != 0;
}

static size_t discover_contacts(struct ebb_node *node, const void *settings, void *,
                                struct ebb_view view, struct ebb_contact *contacts) {
    const int64_t sample_count = ((const struct gossip_settings *)settings)->samples;
    const bool selects_all = sample_count == EBB_UNSET || sample_count >= view.count;
    if (selects_all && copy_descriptors(&view, contacts)) {
        return view.count;
    }
    int64_t remaining_samples = sample_count;
    size_t count = 0;
    for (uint32_t i = 0; i < view.count; i++) {
        if (selects_all || ebb_random_below(node->random, view.count - i) < remaining_samples) {
            remaining_samples -= !selects_all;
            contacts[count] = (struct ebb_contact){view.peers[i], view.fields[i]};
            count += view.fields[i] != 0;
        }
    }
    return count;
}

static const struct ebb_key keys[] = {
    {EBB_KEY(struct gossip_settings, samples, EBB_INTEGER), .range = "[1, 1e6]",
     .help = "View entries sampled in each sampling period; by default all"},
    {},
};

const struct ebb_strategy ebb_gossip_discovery = {
    .kind = "discovery",
    .version = EBB_DISCOVERY_VERSION,
    .name = "gossip",
    .help = "Contacts the peers whose descriptors carry an aggregator ID",
    .keys = &(const struct ebb_keys){.size = sizeof(struct gossip_settings), .keys = keys},
    .methods = &(const struct ebb_discovery){.discover = discover_contacts},
};
