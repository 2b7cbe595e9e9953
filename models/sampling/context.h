/* The settings of peer sampling, and what all its nodes know from the outset. */
#ifndef EBB_SAMPLING_CONTEXT_H
#define EBB_SAMPLING_CONTEXT_H

#include "overlay_graph.h"
#include "view.h"

enum ebb_peer_selection {
    EBB_SELECT_RANDOM,
    EBB_SELECT_OLDEST
};
enum ebb_propagation {
    EBB_PUSH_PULL,
    EBB_PUSH_ONLY
};
enum ebb_bootstrap {
    EBB_BOOTSTRAP_RANDOM,
    EBB_BOOTSTRAP_RING
};

struct ebb_peer_sampling_settings {
    const char *tier;
    struct ebb_overlay_settings overlay;
    int64_t view;
    int64_t swap;
    int64_t heal;
    double period;
    enum ebb_peer_selection select;
    enum ebb_propagation propagation;
    enum ebb_bootstrap bootstrap;
    int64_t reconnect;
    double observe;
};

struct ebb_sampling {
    struct ebb_peer_sampling_settings settings;
    struct ebb_view_parameters parameters;
    struct ebb_overlay_graph graph; /* all zeros under gossip */
    struct ebb_tier hosts;
    struct ebb_group group;
    struct ebb_traffic total_traffic; /* set after the last event */
};

static inline bool has_fixed_overlay(const struct ebb_sampling *sampling) {
    return sampling->graph.offsets != NULL;
}

enum exchange_kind {
    REQUEST,
    REPLY
};

#define EXCHANGE_KIND_NAMES "request", "reply", NULL

/* Wire sizes. A descriptor has a node (4 bytes), an age (2) and a field (4). */
constexpr size_t KIND_BYTES = 1;
constexpr size_t DESCRIPTOR_BYTES = 10;

/* The first member of a node's state, under gossip and in a fixed overlay. */
struct peer_header {
    uint32_t field;
    uint32_t started_count;   /* requests sent */
    uint32_t completed_count; /* replies received, or requests if there are no replies */
};

#endif
