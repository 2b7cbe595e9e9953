/* Generated platforms: a star, or a tree of tiers. */
#ifndef EBB_PLATFORM_GENERATOR_H
#define EBB_PLATFORM_GENERATOR_H

#include "platform/load_options.h"
#include "platform/platform.h"

[[nodiscard]] bool ebb_generate_platform(struct ebb_platform *platform,
                                         const struct ebb_platform_settings *settings,
                                         struct ebb_platform_options options,
                                         struct ebb_error *error);

#endif
