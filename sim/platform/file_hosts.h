/* The hosts of a platform file, and the tiers that their `tier` and `parent` properties give. */
#ifndef EBB_PLATFORM_FILE_HOSTS_H
#define EBB_PLATFORM_FILE_HOSTS_H

#include "platform/file_xml.h"
#include "platform/settings.h"

/* Numbers the hosts tier by tier. `defaults` gives the power of hosts that state none. */
[[nodiscard]] bool ebb_read_file_hosts(struct ebb_platform *platform,
                                       const struct ebb_platform_xml *xml,
                                       const struct ebb_tier_settings *defaults,
                                       struct ebb_error *error);

#endif
