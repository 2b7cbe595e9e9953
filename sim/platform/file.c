#include "platform/file.h"

#include "platform/file_hosts.h"
#include "platform/file_links.h"
#include "platform/profiles.h"

bool ebb_load_platform_file(struct ebb_platform *platform,
                            const struct ebb_platform_settings *settings,
                            struct ebb_platform_options options, struct ebb_error *error) {
    struct ebb_platform_xml xml;
    platform->file = settings->file;
    if (!ebb_load_platform_xml(platform, options.diagnostics, &xml, error) ||
        !ebb_read_file_hosts(platform, &xml, &settings->star, error)) {
        return false;
    }
    ebb_read_file_links(platform, &xml, options.buffer_bytes);
    for (uint32_t link = 0; link < platform->link_count; link++) {
        if (!(platform->links[link].bandwidth > 0) && !platform->has_link_profiles) {
            return ebb_bad_input(error, "link '%s' has a bandwidth of %g; expected more than 0",
                                 platform->link_names[link].link, platform->links[link].bandwidth);
        }
    }
    if (platform->has_host_profiles || platform->has_link_profiles) {
        ebb_monitor_profiles(platform);
    }
    return true;
}
