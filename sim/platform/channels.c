#include "platform/channels.h"

/* The index of the host's cell among those of its tier. */
static uint32_t get_cell_index(const struct ebb_platform *platform, size_t tier, uint32_t host) {
    if (tier > 0) {
        return platform->hosts[host].parent - platform->tiers.items[tier - 1].first;
    }
    return platform->backbone != NULL ? platform->backbone->host_routers[host] : 0;
}

static uint32_t count_cells(const struct ebb_platform *platform, size_t tier) {
    if (tier > 0) {
        return platform->tiers.items[tier - 1].count;
    }
    return platform->backbone != NULL ? (uint32_t)platform->backbone->topology.router_names.count
                                      : 1;
}

/* A channel's own `bandwidth` only converts its backlog to bytes. It is the tier's harmonic mean.
 */
static void add_tier_channels(struct ebb_platform *platform, size_t index) {
    const struct ebb_tier tier = platform->tiers.items[index];
    const uint32_t first_channel = platform->link_count;
    ebb_append_links(platform, count_cells(platform, index));
    double seconds_per_byte = 0;
    for (uint32_t link = 2 * tier.first; link < 2 * (tier.first + tier.count); link++) {
        platform->links[link].is_on_channel = true;
        platform->links[link].channel = first_channel + get_cell_index(platform, index, link / 2);
        seconds_per_byte += 1 / platform->links[link].bandwidth;
    }
    for (uint32_t cell = 0; first_channel + cell < platform->link_count; cell++) {
        platform->links[first_channel + cell] = (struct ebb_link){
            .bandwidth = 2.0 * tier.count / seconds_per_byte,
            .buffer_bytes = INFINITY,
            .from = index > 0 ? platform->tiers.items[index - 1].first + cell : EBB_NO_HOST,
            .to = EBB_NO_HOST,
            .owner = EBB_NO_HOST,
            .role = EBB_CHANNEL,
            .is_bidirectional = true,
        };
    }
}

void ebb_add_channels(struct ebb_platform *platform, const struct ebb_tier_settings *const *tiers) {
    for (size_t i = 0; i < platform->tiers.count; i++) {
        if (tiers[i]->medium == EBB_MEDIUM_SHARED) {
            add_tier_channels(platform, i);
        }
    }
}
