#include "platform/power.h"

void ebb_assign_power_supplies(struct ebb_platform *platform,
                               const struct ebb_platform_settings *settings, uint64_t seed) {
    const struct ebb_tier_settings *defaults = &settings->star;
    for (size_t i = 0; i < platform->tiers.count; i++) {
        const struct ebb_tier tier = platform->tiers.items[i];
        const struct ebb_tier_settings *own =
            settings->tiers.count > 0 ? &settings->tiers.items[i] : defaults;
        const struct ebb_distribution *battery =
            own->battery != NULL ? own->battery : defaults->battery;
        const double idle_power = isnan(own->idle_power) ? defaults->idle_power : own->idle_power;
        platform->has_batteries |= battery != NULL;
        for (uint32_t index = tier.first; index < tier.first + tier.count; index++) {
            struct ebb_platform_host *host = &platform->hosts[index];
            host->idle_power = isnan(idle_power) ? 0 : idle_power;
            host->battery_capacity =
                battery != NULL
                    ? ebb_sample_rate(
                          battery, ebb_get_host_stream(platform, seed, "platform.battery", index))
                    : INFINITY;
        }
    }
}
