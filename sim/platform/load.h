/* Builds the SimGrid platform from the `platform` section, and extracts its hosts and links. */
#ifndef EBB_PLATFORM_LOAD_H
#define EBB_PLATFORM_LOAD_H

#include "platform/load_options.h"
#include "platform/platform.h"

/* `platform` must be zero-initialized, and stays empty if `*section` is NULL. */
[[nodiscard]] bool ebb_load_platform(struct ebb_platform *platform, struct ebb_arena *arena,
                                     const struct ebb_platform_settings *const *section,
                                     struct ebb_platform_options options, struct ebb_error *error);

#endif
