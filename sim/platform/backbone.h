/* The routers and links that replace the hub of a generated platform. They are not a part of the
 * SimGrid platform, which routes by hop count. */
#ifndef EBB_PLATFORM_BACKBONE_H
#define EBB_PLATFORM_BACKBONE_H

#include "platform/platform.h"
#include "platform/topology.h"

/* Sets the topology of `platform->backbone`. */
[[nodiscard]] bool ebb_load_backbone(struct ebb_platform *platform,
                                     const struct ebb_platform_settings *settings,
                                     struct ebb_platform_options options, struct ebb_error *error);

/* Appends the backbone's links to those of the hosts, and attaches the top tier to the routers. */
[[nodiscard]] bool ebb_connect_backbone(struct ebb_platform *platform,
                                        const struct ebb_platform_settings *settings,
                                        struct ebb_platform_options options,
                                        struct ebb_error *error);

void ebb_destroy_backbone(struct ebb_platform *platform);

/* The links of the least-latency path between two routers, valid until the next call. If links that
 * are down separate the routers, the path crosses one of them. Calls must not overlap. */
ebb_indices ebb_find_backbone_path(const struct ebb_platform *platform, uint32_t from, uint32_t to);

/* Applies to later calls of ebb_find_backbone_path. */
void ebb_set_backbone_link_state(const struct ebb_platform *platform, uint32_t link, bool is_up);

#endif
