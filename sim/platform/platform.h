/* The hosts, tiers and links of a run, as read back from its SimGrid platform. */
#ifndef EBB_PLATFORM_PLATFORM_H
#define EBB_PLATFORM_PLATFORM_H

#include "platform/simgrid.h"
#include "platform/ticks.h"
#include "platform/topology.h"

#include <ebbsim/map.h>
#include <ebbsim/run.h>
#include <ebbsim/text.h>

constexpr uint32_t EBB_NO_LINK = UINT32_MAX;
constexpr uint32_t EBB_MAX_HOSTS = 10'000'000;
constexpr size_t EBB_MAX_TIERS = 32;

enum ebb_link_role : uint8_t {
    EBB_TRANSIT_LINK,
    EBB_UPLINK,   /* every packet on it comes from or through `owner` */
    EBB_DOWNLINK, /* every packet on it goes to or through `owner` */
    EBB_UNUSED_LINK,
    EBB_CHANNEL, /* is on no route; see channels.h */
};

/* One queue: a direction of a full-duplex link, or both directions of a SHARED link of a file. */
struct ebb_link {
    double bandwidth; /* bytes per second */
    int64_t latency;
    double buffer_bytes; /* INFINITY if unlimited */
    double loss_probability;
    struct ebb_simgrid_link *simgrid;
    /* The hosts at its ends; EBB_NO_HOST for a router, the hub or an end that is not known. */
    uint32_t from;
    uint32_t to;
    uint32_t owner;   /* the host whose own link this is, or EBB_NO_HOST */
    uint32_t channel; /* the link that holds its queue, if `is_on_channel` */
    enum ebb_link_role role;
    bool is_fat_pipe; /* each message gets the full bandwidth */
    bool is_bidirectional;
    bool has_latency_profile;
    bool is_on_channel;
    bool has_association; /* the owner's entry of `associations` applies to it */
};

/* The state of a host's own links, if it can move or be out of range. It changes at barriers. */
struct ebb_association {
    int64_t start_time;  /* a packet that was sent earlier is routed through another parent */
    int64_t usable_time; /* the end of the handover; EBB_NEVER while out of range */
};

/* A host's routing data, stored separately from ebb_platform_host for cache locality. */
struct ebb_host_access {
    /* The first link of all its routes and the last link of all routes to it, or EBB_NO_LINK. */
    uint32_t uplink;
    uint32_t downlink;
    uint32_t attachment; /* hosts that share one have the same routes but for their access links */
};

struct ebb_platform_host {
    double speed;     /* operations per second of a core, without its profile */
    double cpu_power; /* of a busy core */
    double link_power;
    double idle_power;
    double battery_capacity; /* joules; INFINITY without a battery */
    struct ebb_simgrid_host *simgrid;
    uint32_t parent;
    uint32_t core_count;
    bool has_unknown_links; /* a route may start with a link whose ends do not name this host */
};

/* The names of a link of a platform file and of its ends, which are "" if they are not known. */
struct ebb_link_names {
    const char *link;
    const char *from;
    const char *to;
};

enum ebb_profile_target : uint8_t {
    EBB_HOST_STATE,
    EBB_HOST_SPEED,
    EBB_LINK_STATE,
    EBB_LINK_BANDWIDTH,
    EBB_LINK_LATENCY,
};

/* A change that a profile has made in SimGrid. A state is 0 or 1; other values are in base units.
 */
struct ebb_profile_change {
    int64_t time;
    enum ebb_profile_target target;
    uint32_t index; /* of the host or link */
    double value;
};

/* Link `first_link + 2e + i` leads from `routers[i]` of edge e to its other router. */
struct ebb_backbone {
    struct ebb_topology topology;
    uint32_t first_link;
    uint32_t *host_routers; /* by host: the router that it or its top-tier ancestor attaches to */
    struct ebb_backbone_routing *routing;
};

struct ebb_platform {
    struct ebb_arena *arena;
    uint32_t host_count;
    uint32_t link_count; /* generated platforms: 2h is host h's uplink, and 2h + 1 its downlink */
    uint32_t attachment_count;
    struct ebb_platform_host *hosts;
    struct ebb_host_access *access; /* by host */
    struct ebb_link *links;
    EBB_VECTOR(struct ebb_tier) tiers;
    const char **host_names; /* of a generated platform, filled in on demand */
    struct ebb_route_table *routes;
    struct ebb_backbone *backbone;             /* NULL if there is none */
    struct ebb_simgrid_host *coordinator_host; /* is never off, and is not one of `hosts` */
    bool has_batteries;

    /* Generated platforms only */
    struct ebb_positions *positions;
    struct ebb_association *associations; /* by host; NULL if no link has one */
    struct ebb_handover_state *handovers; /* NULL if no host moves */

    /* Platform files only */
    const char *file;
    struct ebb_map hosts_by_name;
    struct ebb_link_names *link_names;
    bool has_host_profiles;
    bool has_link_profiles;
    bool has_coordinates; /* a route's latency can exceed the sum of its links' */
    struct ebb_profile_monitor *profile_monitor;
    EBB_VECTOR(struct ebb_profile_change) profile_changes; /* not yet taken by the coordinator */
};

typedef EBB_VECTOR(uint32_t) ebb_indices;

static inline bool ebb_is_backbone_link(const struct ebb_platform *platform, uint32_t link) {
    const struct ebb_backbone *backbone = platform->backbone;
    return backbone != NULL && link - backbone->first_link < 2 * backbone->topology.edges.count;
}

/* Adds `count` zero-initialized links, which moves `platform->links`. */
void ebb_append_links(struct ebb_platform *platform, size_t count);

/* Moves the own links of a leaf of a generated platform to another parent. */
void ebb_set_parent(struct ebb_platform *platform, uint32_t host, uint32_t parent);

/* A random stream that is keyed by the host's tier and its index there, so that adding other hosts
 * does not change it. */
struct ebb_random ebb_get_host_stream(const struct ebb_platform *platform, uint64_t seed,
                                      const char *purpose, uint32_t host);

/* The names of a generated tier's hosts are this, a hyphen and their index in the tier. */
const char *ebb_get_host_name_prefix(const struct ebb_tier *tier);

/* Whether `digits` is a decimal number below `count`. */
bool ebb_parse_index(const char *digits, uint32_t count, uint32_t *index);

/* Names are allocated in the platform's arena, so workers must not ask for them concurrently. */
const char *ebb_get_host_name(const struct ebb_platform *platform, uint32_t host);
struct ebb_link_names ebb_get_link_names(const struct ebb_platform *platform, uint32_t link);

/* The tier with that name, or all hosts for NULL. */
[[nodiscard]] bool ebb_find_tier(const struct ebb_platform *platform, const char *name,
                                 struct ebb_tier *tier, struct ebb_error *error);

/* A host by its name or its number. */
[[nodiscard]] bool ebb_find_host(const struct ebb_platform *platform, const char *name,
                                 uint32_t *host, struct ebb_error *error);

/* These append what a name, number or glob pattern matches. It must match something. */
[[nodiscard]] bool ebb_match_hosts(const struct ebb_platform *platform, const char *pattern,
                                   ebb_indices *hosts, struct ebb_error *error);
[[nodiscard]] bool ebb_match_links(const struct ebb_platform *platform, const char *pattern,
                                   ebb_indices *links, struct ebb_error *error);

/* Whether the link joins `host` to anything but one of its children. */
bool ebb_is_own_link(const struct ebb_platform *platform, const struct ebb_link *link,
                     uint32_t host);

/* Sets a link's bandwidth, latency and sharing policy from SimGrid. Its ends start as unknown. */
struct ebb_link ebb_read_simgrid_link(struct ebb_simgrid_link *link, double buffer_bytes);

#endif
