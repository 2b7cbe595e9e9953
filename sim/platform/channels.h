/* Shared channels. The own links of the hosts in one cell keep their bandwidths, latencies, losses
 * and buffers, but only one of them transmits at a time. A channel is an entry of `platform->links`
 * that is on no route, and holds their common queue. */
#ifndef EBB_PLATFORM_CHANNELS_H
#define EBB_PLATFORM_CHANNELS_H

#include "platform/platform.h"

/* Appends a channel for each parent of a tier with `medium: shared`. The parents of the top tier
 * are the routers, or else the hub. */
void ebb_add_channels(struct ebb_platform *platform, const struct ebb_tier_settings *const *tiers);

#endif
