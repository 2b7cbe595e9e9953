/* Appends the changes that SimGrid's profiles make to `profile_changes`, as its clock advances. */
#ifndef EBB_PLATFORM_PROFILES_H
#define EBB_PLATFORM_PROFILES_H

#include "platform/platform.h"

/* Also adds the changes that the profiles made at time 0. */
void ebb_monitor_profiles(struct ebb_platform *platform);

/* Registers `notify`, which is called after each change, outside all actors. */
void ebb_set_profile_callback(const struct ebb_platform *platform, void (*notify)(void *context),
                              void *context);

/* SimGrid has no signal for latencies. Adds those that have changed, stamped with `time`. */
void ebb_poll_latencies(struct ebb_platform *platform, int64_t time);

#endif
