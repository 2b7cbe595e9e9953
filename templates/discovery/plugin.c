/* @NAME@: a discovery strategy for the protocol `pairwise` of the model `dias`. See
 * <ebbsim/dias.h>.
 *
 * An old descriptor may advertise an aggregator that has since gone offline, so this strategy
 * ignores descriptors whose age exceeds `oldest`. */
#include <ebbsim/dias.h>

struct settings {
    int64_t oldest;
};

/* The unnamed parameters are the node, for random numbers and `ebb_log`, and this disseminator's
 * `state_size` bytes of state. */
static size_t discover_contacts(struct ebb_node *, const void *settings, void *,
                                struct ebb_view view, struct ebb_contact *contacts) {
    const int64_t oldest = ((const struct settings *)settings)->oldest;
    size_t count = 0;
    for (uint32_t i = 0; i < view.count; i++) {
        if (view.fields[i] != 0 && view.ages[i] <= oldest) {
            contacts[count++] = (struct ebb_contact){.peer = view.peers[i], .id = view.fields[i]};
        }
    }
    return count;
}

static const struct ebb_key keys[] = {
    {EBB_KEY(struct settings, oldest, EBB_INTEGER), .fallback = "6", .range = "[0, 1e6]",
     .help = "Maximum age of a descriptor that is used"},
    {},
};

static const struct ebb_strategy strategy = {
    .kind = "discovery",
    .version = EBB_DISCOVERY_VERSION,
    .name = "@NAME@",
    .help = "Contacts the aggregators that young descriptors advertise",
    .keys = &(const struct ebb_keys){.size = sizeof(struct settings), .keys = keys},
    .methods = &(const struct ebb_discovery){.discover = discover_contacts},
};

EBB_PLUGIN(.strategies = EBB_STRATEGIES(&strategy));
