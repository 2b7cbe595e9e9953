/* Platforms from SimGrid's XML files. */
#ifndef EBB_PLATFORM_FILE_H
#define EBB_PLATFORM_FILE_H

#include "platform/load_options.h"
#include "platform/platform.h"

[[nodiscard]] bool ebb_load_platform_file(struct ebb_platform *platform,
                                          const struct ebb_platform_settings *settings,
                                          struct ebb_platform_options options,
                                          struct ebb_error *error);

#endif
