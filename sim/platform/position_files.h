/* CSV files of positions and of mobility traces. */
#ifndef EBB_PLATFORM_POSITION_FILES_H
#define EBB_PLATFORM_POSITION_FILES_H

#include "platform/platform.h"
#include "platform/trajectory.h"

/* Reads the first `tier.count` rows into `points`. */
[[nodiscard]] bool ebb_read_positions_file(const struct ebb_positions_settings *settings,
                                           struct ebb_tier tier, struct ebb_geo_point *points,
                                           struct ebb_platform_options options,
                                           struct ebb_error *error);

/* Sets the trajectories of the tier's hosts that have rows; `trajectories[0]` is `tier.first`'s. */
[[nodiscard]] bool ebb_read_mobility_trace(const struct ebb_platform *platform,
                                           const struct ebb_mobility_settings *settings,
                                           struct ebb_tier tier,
                                           struct ebb_trajectory *trajectories,
                                           struct ebb_platform_options options,
                                           struct ebb_error *error);

#endif
