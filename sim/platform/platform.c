#include "platform/platform.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct ebb_tier *get_host_tier(const struct ebb_platform *platform, uint32_t host) {
    size_t index = platform->tiers.count - 1;
    while (host < platform->tiers.items[index].first) {
        index--;
    }
    return &platform->tiers.items[index];
}

struct ebb_random ebb_get_host_stream(const struct ebb_platform *platform, uint64_t seed,
                                      const char *purpose, uint32_t host) {
    const struct ebb_tier *tier = get_host_tier(platform, host);
    return ebb_random_stream(seed, purpose,
                             (uint64_t)(tier - platform->tiers.items) << 32 | (host - tier->first));
}

const char *ebb_get_host_name_prefix(const struct ebb_tier *tier) {
    return strcmp(tier->name, "hosts") == 0 ? "host" : tier->name;
}

const char *ebb_get_host_name(const struct ebb_platform *platform, uint32_t host) {
    if (platform->host_names[host] == NULL) {
        const struct ebb_tier *tier = get_host_tier(platform, host);
        platform->host_names[host] = ebb_format(platform->arena, "%s-%u",
                                                ebb_get_host_name_prefix(tier), host - tier->first);
    }
    return platform->host_names[host];
}

static struct ebb_link_names get_backbone_link_names(const struct ebb_platform *platform,
                                                     uint32_t link) {
    const struct ebb_topology *topology = &platform->backbone->topology;
    const uint32_t arc = link - platform->backbone->first_link;
    struct ebb_backbone_edge *edge = &topology->edges.items[arc / 2];
    const char *ends[] = {topology->router_names.items[edge->routers[0]],
                          topology->router_names.items[edge->routers[1]]};
    if (edge->name == NULL) {
        edge->name =
            edge->parallel_index == 0
                ? ebb_format(platform->arena, "%s--%s", ends[0], ends[1])
                : ebb_format(platform->arena, "%s--%s/%u", ends[0], ends[1], edge->parallel_index);
    }
    return (struct ebb_link_names){edge->name, ends[arc % 2], ends[1 - arc % 2]};
}

/* The channels of the top tier come first, in the order of the routers. */
static struct ebb_link_names get_channel_names(const struct ebb_platform *platform, uint32_t link) {
    const struct ebb_backbone *backbone = platform->backbone;
    const char *centre = "hub";
    if (platform->links[link].from != EBB_NO_HOST) {
        centre = ebb_get_host_name(platform, platform->links[link].from);
    } else if (backbone != NULL) {
        const size_t router = link - backbone->first_link - 2 * backbone->topology.edges.count;
        centre = backbone->topology.router_names.items[router];
    }
    return (struct ebb_link_names){ebb_format(platform->arena, "channel/%s", centre), centre, ""};
}

struct ebb_link_names ebb_get_link_names(const struct ebb_platform *platform, uint32_t link) {
    if (platform->link_names != NULL) {
        return platform->link_names[link];
    }
    if (ebb_is_backbone_link(platform, link)) {
        return get_backbone_link_names(platform, link);
    }
    const struct ebb_link *ends = &platform->links[link];
    if (ends->role == EBB_CHANNEL) {
        return get_channel_names(platform, link);
    }
    const struct ebb_backbone *backbone = platform->backbone;
    const char *hub =
        backbone != NULL
            ? backbone->topology.router_names.items[backbone->host_routers[ends->owner]]
            : "hub";
    return (struct ebb_link_names){
        .link = ebb_get_host_name(platform, ends->owner),
        .from = ends->from != EBB_NO_HOST ? ebb_get_host_name(platform, ends->from) : hub,
        .to = ends->to != EBB_NO_HOST ? ebb_get_host_name(platform, ends->to) : hub,
    };
}

bool ebb_find_tier(const struct ebb_platform *platform, const char *name, struct ebb_tier *tier,
                   struct ebb_error *error) {
    if (platform->host_count == 0) {
        return ebb_bad_input(error, "the scenario needs a platform, such as {hosts: 100}");
    }
    *tier = (struct ebb_tier){"hosts", 0, platform->host_count};
    if (name == NULL) {
        return true;
    }
    struct ebb_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < platform->tiers.count; i++) {
        *tier = platform->tiers.items[i];
        if (strcmp(tier->name, name) == 0) {
            return true;
        }
        ebb_nearest_offer(&nearest, tier->name);
    }
    return ebb_bad_input(error, "the platform has no tier '%s'%s", name,
                         ebb_did_you_mean(&nearest).text);
}

bool ebb_parse_index(const char *digits, uint32_t count, uint32_t *index) {
    const unsigned long long value = strtoull(digits, NULL, 10);
    *index = (uint32_t)value;
    return *digits != '\0' && digits[strspn(digits, "0123456789")] == '\0' && value < count;
}

bool ebb_find_host(const struct ebb_platform *platform, const char *name, uint32_t *host,
                   struct ebb_error *error) {
    if (platform->host_count == 0) {
        return ebb_bad_input(error, "there is no host '%s', as there is no platform", name);
    }
    const size_t index = ebb_map_get(&platform->hosts_by_name, name, strlen(name));
    if (index != EBB_ABSENT) {
        *host = (uint32_t)index;
        return true;
    }
    for (size_t i = 0; platform->file == NULL && i < platform->tiers.count; i++) {
        const struct ebb_tier *tier = &platform->tiers.items[i];
        const size_t length = strlen(ebb_get_host_name_prefix(tier));
        if (strncmp(name, ebb_get_host_name_prefix(tier), length) == 0 && name[length] == '-' &&
            ebb_parse_index(name + length + 1, tier->count, host)) {
            *host += tier->first;
            return true;
        }
    }
    const uint32_t last = platform->host_count - 1;
    return ebb_parse_index(name, platform->host_count, host) ||
           ebb_bad_input(error, "there is no host '%s'; the hosts are %s to %s, or 0 to %u", name,
                         ebb_get_host_name(platform, 0), ebb_get_host_name(platform, last), last);
}

bool ebb_match_hosts(const struct ebb_platform *platform, const char *pattern, ebb_indices *hosts,
                     struct ebb_error *error) {
    uint32_t host = 0;
    struct ebb_error lookup_error = {};
    if (ebb_find_host(platform, pattern, &host, &lookup_error)) {
        EBB_PUSH(platform->arena, *hosts, host);
        return true;
    }
    const size_t initial_count = hosts->count;
    for (host = 0; strpbrk(pattern, "*?[") != NULL && host < platform->host_count; host++) {
        if (fnmatch(pattern, ebb_get_host_name(platform, host), 0) == 0) {
            EBB_PUSH(platform->arena, *hosts, host);
        }
    }
    return hosts->count > initial_count || ebb_bad_input(error, "%s", lookup_error.message);
}

/* A backbone link also matches by its routers in either order, which selects all parallel links. */
static bool match_routers(const struct ebb_platform *platform, const char *pattern, uint32_t link) {
    if (!ebb_is_backbone_link(platform, link)) {
        return false;
    }
    const struct ebb_link_names names = get_backbone_link_names(platform, link);
    return fnmatch(pattern, ebb_format(platform->arena, "%s--%s", names.from, names.to), 0) == 0 ||
           fnmatch(pattern, ebb_format(platform->arena, "%s--%s", names.to, names.from), 0) == 0;
}

bool ebb_match_links(const struct ebb_platform *platform, const char *pattern, ebb_indices *links,
                     struct ebb_error *error) {
    /* SimGrid appends the direction to the name of a SPLITDUPLEX link. */
    const char *directed_pattern = ebb_format(platform->arena, "%s?(_UP|_DOWN)", pattern);
    const size_t initial_count = links->count;
    struct ebb_nearest nearest = {.wanted = pattern};
    for (uint32_t link = 0; link < platform->link_count; link++) {
        const char *name = ebb_get_link_names(platform, link).link;
        if (fnmatch(directed_pattern, name, FNM_EXTMATCH) == 0 ||
            match_routers(platform, pattern, link)) {
            EBB_PUSH(platform->arena, *links, link);
        }
    }
    for (uint32_t link = 0; links->count == initial_count && link < platform->link_count; link++) {
        ebb_nearest_offer(&nearest, ebb_get_link_names(platform, link).link);
    }
    return links->count > initial_count || ebb_bad_input(error, "there is no link '%s'%s", pattern,
                                                         ebb_did_you_mean(&nearest).text);
}

bool ebb_is_own_link(const struct ebb_platform *platform, const struct ebb_link *link,
                     uint32_t host) {
    const uint32_t other = link->from == host ? link->to : link->from;
    return link->role != EBB_CHANNEL && (link->from == host || link->to == host) &&
           (other == EBB_NO_HOST || platform->hosts[other].parent != host);
}

void ebb_append_links(struct ebb_platform *platform, size_t count) {
    struct ebb_link *links =
        EBB_NEW(platform->arena, struct ebb_link, platform->link_count + count);
    platform->links = memcpy(links, platform->links, platform->link_count * sizeof *links);
    platform->link_count += (uint32_t)count;
}

/* The channels of a tier are in the order of its parents. */
void ebb_set_parent(struct ebb_platform *platform, uint32_t host, uint32_t parent) {
    struct ebb_link *uplink = &platform->links[2 * (size_t)host];
    struct ebb_link *downlink = uplink + 1;
    if (uplink->is_on_channel) {
        uplink->channel = downlink->channel += parent - uplink->to;
    }
    uplink->to = downlink->from = platform->hosts[host].parent = parent;
    platform->access[host].attachment = platform->access[parent].attachment;
}

struct ebb_link ebb_read_simgrid_link(struct ebb_simgrid_link *link, double buffer_bytes) {
    const struct ebb_simgrid_link_state state = ebb_simgrid_get_link_state(link);
    return (struct ebb_link){
        .bandwidth = state.bandwidth,
        .latency = ebb_to_ticks(state.latency),
        .buffer_bytes = isnan(buffer_bytes) ? INFINITY : buffer_bytes,
        .simgrid = link,
        .from = EBB_NO_HOST,
        .to = EBB_NO_HOST,
        .owner = EBB_NO_HOST,
        .is_fat_pipe = state.is_fat_pipe,
    };
}
