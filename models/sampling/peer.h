/* The node of the gossip overlay. */
#ifndef EBB_SAMPLING_PEER_H
#define EBB_SAMPLING_PEER_H

#include "context.h"

struct ebb_role ebb_peer_make_role(const struct ebb_sampling *sampling);
struct ebb_view ebb_peer_get_view(const struct ebb_sampling *sampling, const void *state);

#endif
