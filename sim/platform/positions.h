/* The positions of hosts and routers. */
#ifndef EBB_PLATFORM_POSITIONS_H
#define EBB_PLATFORM_POSITIONS_H

#include "platform/platform.h"
#include "platform/trajectory.h"

struct ebb_positions {
    struct ebb_projection projection;
    struct ebb_geo_point *points; /* by host, at time 0; NULL if no tier has positions */
    /* Only the bottom tier can move. */
    struct ebb_tier moving_tier; /* empty if it does not */
    struct ebb_movement movement;
    struct ebb_trajectory *trajectories; /* by index in `moving_tier`; they advance at barriers */
};

/* Sets `platform->positions`, once the platform has its tiers, whose settings are `tiers`. */
[[nodiscard]] bool ebb_load_positions(struct ebb_platform *platform,
                                      const struct ebb_tier_settings *const *tiers,
                                      struct ebb_platform_options options, struct ebb_error *error);

bool ebb_has_positions(const struct ebb_platform *platform, struct ebb_tier tier);

/* Any thread may call it. `time` must not precede the last barrier. */
struct ebb_position ebb_get_host_position(const struct ebb_platform *platform, uint32_t host,
                                          int64_t time);

/* The position at time 0, at any time of the run. */
struct ebb_position ebb_get_initial_position(const struct ebb_platform *platform, uint32_t host);

struct ebb_position ebb_get_router_position(const struct ebb_platform *platform, uint32_t router);

#endif
