/* The idle power and the battery capacity of each host. */
#ifndef EBB_PLATFORM_POWER_H
#define EBB_PLATFORM_POWER_H

#include "platform/platform.h"
#include "platform/settings.h"

/* Sets `idle_power` and `battery_capacity` of the hosts, whose tiers must be complete. */
void ebb_assign_power_supplies(struct ebb_platform *platform,
                               const struct ebb_platform_settings *settings, uint64_t seed);

#endif
