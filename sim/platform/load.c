#include "platform/load.h"

#include "platform/file.h"
#include "platform/generator.h"
#include "platform/power.h"
#include "platform/routes.h"

bool ebb_load_platform(struct ebb_platform *platform, struct ebb_arena *arena,
                       const struct ebb_platform_settings *const *section,
                       struct ebb_platform_options options, struct ebb_error *error) {
    const struct ebb_platform_settings *settings = *section;
    platform->arena = platform->hosts_by_name.arena = arena;
    if (settings == NULL) {
        return true;
    }
    const bool is_star = settings->star.hosts != EBB_UNSET;
    if (is_star + (settings->tiers.count > 0) + (settings->file != NULL) != 1) {
        return ebb_reject_setting(options.diagnostics, *section, error,
                                  "give exactly one of hosts, tiers and file");
    }
    if (settings->file == NULL && settings->attach != EBB_ATTACH_ROUND_ROBIN &&
        settings->backbone == NULL) {
        return ebb_reject_setting(options.diagnostics, settings->attach, error,
                                  "has no effect without platform.backbone");
    }
    const struct ebb_tier_settings *star = &settings->star;
    if (settings->file != NULL &&
        (star->positions != NULL || star->mobility != NULL || star->medium == EBB_MEDIUM_SHARED)) {
        return ebb_reject_setting(options.diagnostics, settings->file, error,
                                  "cannot be combined with positions, medium or mobility");
    }
    ebb_simgrid_initialize(options.has_host_actors);
    if (settings->file == NULL) {
        if (!ebb_generate_platform(platform, settings, options, error)) {
            return false;
        }
    } else if (!ebb_load_platform_file(platform, settings, options, error)) {
        return ebb_locate_setting(options.diagnostics, settings->file, error);
    }
    ebb_assign_power_supplies(platform, settings, options.seed);
    ebb_create_route_table(platform);
    return true;
}
