/* Discovery without self-adaptation: every peer in the view is contacted. */
#include "strategies.h"

static size_t discover_contacts(struct ebb_node *, const void *, void *, struct ebb_view view,
                                struct ebb_contact *contacts) {
    for (uint32_t i = 0; i < view.count; i++) {
        contacts[i] = (struct ebb_contact){view.peers[i], view.fields[i]};
    }
    return view.count;
}

const struct ebb_strategy ebb_blind_discovery = {
    .kind = "discovery",
    .version = EBB_DISCOVERY_VERSION,
    .name = "blind",
    .help = "Contacts every peer in the view, whether or not it advertises an aggregator",
    .methods = &(const struct ebb_discovery){.discover = discover_contacts},
};
