/* Which parent each host of a generated platform is linked to, and how that changes as it moves. */
#ifndef EBB_PLATFORM_ASSOCIATION_H
#define EBB_PLATFORM_ASSOCIATION_H

#include "platform/platform.h"

/* Sets the `parent` of all hosts, and `platform->associations` if any can be out of range or move.
 */
[[nodiscard]] bool ebb_assign_parents(struct ebb_platform *platform,
                                      const struct ebb_tier_settings *const *tiers,
                                      struct ebb_platform_options options, struct ebb_error *error);

/* Whether the hosts of the tier at this index can be disconnected from their parents. */
bool ebb_needs_association(const struct ebb_tier_settings *settings, size_t tier);

/* Whether the host's parent can change. */
bool ebb_can_hand_over(const struct ebb_platform *platform, uint32_t host);

/* For a moving host, at a barrier at time 0 and then at each `*next_time`, which may be EBB_NEVER.
 * A handover counts only if the host `is_up`. Returns whether its parent or its entry of
 * `platform->associations` has changed. */
bool ebb_update_association(struct ebb_platform *platform, uint32_t host, int64_t now, bool is_up,
                            int64_t *next_time);

/* How often hosts have connected to another parent than the one to which they last did. */
uint64_t ebb_get_handover_count(const struct ebb_platform *platform);

#endif
