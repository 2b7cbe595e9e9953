#include "backends/express/processes.h"

#include "backends/express/event_sort.h"
#include "platform/association.h"

#include <math.h>
#include <stdlib.h>

constexpr int64_t MIN_LOOKAHEAD = 1024;
/* A link with less than this fraction of the typical latency would make the windows too short. */
constexpr int64_t SHORT_LATENCY_DIVISOR = 16;
constexpr uint32_t MIN_PARTITION_HOSTS = 16;

/* A disjoint-set forest over the hosts, then the links, then one element for the hub and for all
 * ends of links that are not known. A set's root is its lowest element. */
struct process_builder {
    const struct ebb_platform *platform;
    struct ebb_link_timing *timings;
    uint32_t *parents;
    uint32_t core;
    int64_t min_latency;          /* of a link that is not merged with its ends */
    int64_t min_backbone_latency; /* likewise */
};

static uint32_t find_root(const struct process_builder *builder, uint32_t element) {
    uint32_t *parents = builder->parents;
    while (parents[element] != element) {
        element = parents[element] = parents[parents[element]];
    }
    return element;
}

static void merge_sets(const struct process_builder *builder, uint32_t a, uint32_t b) {
    a = find_root(builder, a);
    b = find_root(builder, b);
    builder->parents[EBB_MAX(a, b)] = EBB_MIN(a, b);
}

/* From the median latency, without backbone links and channels, rounded down to a power of two. */
static int64_t choose_min_latency(const struct ebb_platform *platform) {
    const uint32_t link_count =
        platform->file != NULL ? platform->link_count : 2 * platform->host_count;
    uint32_t counts[64] = {};
    for (uint32_t link = 0; link < link_count; link++) {
        counts[63 - __builtin_clzll((uint64_t)platform->links[link].latency | 1)]++;
    }
    unsigned exponent = 0;
    for (uint32_t total = counts[0]; total < (link_count + 1) / 2;) {
        total += counts[++exponent];
    }
    return EBB_MAX((INT64_C(1) << exponent) / SHORT_LATENCY_DIVISOR, 2 * MIN_LOOKAHEAD);
}

/* A short backbone link shares a process with the links after it, where hops within a window go
 * through the slower local queue. The threshold lets the windows, whose length is a power of two,
 * shrink to a quarter of what the access links allow. */
static int64_t choose_min_backbone_latency(const struct ebb_platform *platform,
                                           int64_t min_latency) {
    int64_t lookahead = INT64_C(1) << EBB_MAX_WINDOW_BITS;
    for (uint32_t link = 0; platform->backbone != NULL && link < platform->backbone->first_link;
         link++) {
        const int64_t latency = platform->links[link].latency;
        lookahead = latency >= min_latency ? EBB_MIN(lookahead, latency) : lookahead;
    }
    const int64_t window_length = INT64_C(1) << (63 - __builtin_clzll((uint64_t)lookahead));
    return EBB_MAX(window_length / 4, 2 * MIN_LOOKAHEAD);
}

static bool is_on_routes(const struct ebb_link *link) {
    return link->role != EBB_UNUSED_LINK && link->role != EBB_CHANNEL;
}

static bool is_short(const struct process_builder *builder, uint32_t index) {
    const struct ebb_link *link = &builder->platform->links[index];
    const int64_t min_latency = ebb_is_backbone_link(builder->platform, index)
                                    ? builder->min_backbone_latency
                                    : builder->min_latency;
    return is_on_routes(link) && (link->latency < min_latency || link->has_latency_profile);
}

/* An uplink runs in its owner's process when a packet enters it, and a downlink when the packet
 * arrives. A backbone link follows an uplink or another backbone link, so it can run when a packet
 * enters it too. Any other link, or one on a channel, runs halfway. Returns the minimum delay to or
 * from another process. */
static int64_t split_latency(const struct process_builder *builder, uint32_t index) {
    const struct ebb_link *link = &builder->platform->links[index];
    const bool is_merged = is_short(builder, index);
    const bool is_in_backbone = ebb_is_backbone_link(builder->platform, index);
    const enum ebb_link_role role = link->is_on_channel ? EBB_TRANSIT_LINK
                                    : is_in_backbone    ? EBB_UPLINK
                                                        : link->role;
    const int64_t entry_delay = is_merged || role == EBB_UPLINK ? 0
                                : role == EBB_DOWNLINK          ? link->latency
                                                                : link->latency / 2;
    builder->timings[index] = (struct ebb_link_timing){
        .ticks_per_byte = 1e9 / link->bandwidth,
        .entry_delay = entry_delay,
        .exit_delay = link->latency - entry_delay,
        .has_buffer_limit = !isinf(link->buffer_bytes),
        .is_on_channel = link->is_on_channel,
        .has_association = link->has_association,
        .is_simple_fifo = link->loss_probability == 0 && !link->is_fat_pipe && !link->is_on_channel,
    };
    return is_merged || !is_on_routes(link) ? EBB_NEVER
           : role == EBB_TRANSIT_LINK       ? entry_delay
                                            : link->latency;
}

/* A short link of a moving host merges it with every parent and channel that it may join. */
static void merge_all_cells(const struct process_builder *builder, uint32_t host) {
    const struct ebb_platform *platform = builder->platform;
    const struct ebb_tier parents = platform->tiers.items[platform->tiers.count - 2];
    const struct ebb_link *uplink = &platform->links[2 * (size_t)host];
    for (uint32_t parent = parents.first; parent < parents.first + parents.count; parent++) {
        merge_sets(builder, host, parent);
        if (uplink->is_on_channel) {
            merge_sets(builder, host, platform->host_count + uplink->channel + parent - uplink->to);
        }
    }
}

/* A short link to a router merges with all backbone links from that router. */
static void merge_at_routers(const struct process_builder *builder) {
    const struct ebb_platform *platform = builder->platform;
    const struct ebb_backbone *backbone = platform->backbone;
    const struct ebb_backbone_edge *edges = backbone->topology.edges.items;
    const uint32_t arc_count = 2 * (uint32_t)backbone->topology.edges.count;
    /* By router: the element of one short link to it, or 0. */
    uint32_t *elements = EBB_NEW(NULL, uint32_t, backbone->topology.router_names.count);
    for (uint32_t index = 0; index < backbone->first_link + arc_count; index++) {
        const struct ebb_link *link = &platform->links[index];
        if (link->to == EBB_NO_HOST && is_short(builder, index)) {
            const uint32_t arc = index - backbone->first_link;
            uint32_t *element =
                &elements[index < backbone->first_link ? backbone->host_routers[link->from]
                                                       : edges[arc / 2].routers[1 - arc % 2]];
            *element = *element != 0 ? *element : platform->host_count + index;
            merge_sets(builder, *element, platform->host_count + index);
        }
    }
    for (uint32_t arc = 0; arc < arc_count; arc++) {
        const uint32_t element = elements[edges[arc / 2].routers[arc % 2]];
        if (element != 0) {
            merge_sets(builder, element, platform->host_count + backbone->first_link + arc);
        }
    }
    free(elements);
}

/* Without a backbone, the hub and all unknown ends are the element `core`. */
static void merge_with_end(const struct process_builder *builder, uint32_t element, uint32_t end) {
    if (end != EBB_NO_HOST || builder->platform->backbone == NULL) {
        merge_sets(builder, element, end != EBB_NO_HOST ? end : builder->core);
    }
}

static void merge_processes(const struct process_builder *builder) {
    const struct ebb_platform *platform = builder->platform;
    bool has_short_links = false;
    uint32_t short_moving_host = EBB_NO_HOST;
    for (uint32_t index = 0; index < platform->link_count; index++) {
        const struct ebb_link *link = &platform->links[index];
        const uint32_t element = platform->host_count + index;
        if (link->is_on_channel) {
            merge_sets(builder, element, platform->host_count + link->channel);
        } else if (link->owner != EBB_NO_HOST) {
            merge_sets(builder, element, link->owner);
        }
        if (is_short(builder, index)) {
            if (link->has_association && ebb_can_hand_over(platform, link->owner)) {
                short_moving_host = link->owner;
            }
            has_short_links = true;
            merge_with_end(builder, element, link->from);
            merge_with_end(builder, element, link->to);
            if (platform->file != NULL) { /* it may follow any other short link in a route */
                merge_sets(builder, element, builder->core);
            }
        }
    }
    if (platform->backbone != NULL) {
        merge_at_routers(builder);
    }
    if (short_moving_host != EBB_NO_HOST) {
        merge_all_cells(builder, short_moving_host);
    }
    const bool has_short_routes = has_short_links || platform->has_coordinates;
    for (uint32_t host = 0; has_short_routes && host < platform->host_count; host++) {
        if (platform->hosts[host].has_unknown_links) {
            merge_sets(builder, host, builder->core);
        }
    }
}

static void set_partition_size(struct ebb_process_map *map, uint32_t size) {
    map->partition_size = EBB_MAX(size, 1);
    map->partition_scale = ((UINT64_C(1) << 63) - 1) / map->partition_size + 1;
}

/* Each tier, and the shared links, are spread evenly over the partitions. */
static uint32_t choose_partition(const struct ebb_platform *platform, uint32_t element,
                                 uint32_t partition_count) {
    const uint32_t own_link_count = platform->file == NULL ? 2 * platform->host_count : 0;
    if (element >= platform->host_count && element - platform->host_count < own_link_count) {
        /* An own link is a root only if it is on a channel, which follows its parent. */
        const uint32_t channel = platform->links[element - platform->host_count].channel;
        const uint32_t parent = platform->links[channel].from;
        element = parent != EBB_NO_HOST ? parent : platform->host_count + channel;
    }
    for (size_t i = 0; i < platform->tiers.count; i++) {
        const struct ebb_tier tier = platform->tiers.items[i];
        if (element - tier.first < tier.count) {
            return (uint32_t)((uint64_t)(element - tier.first) * partition_count / tier.count);
        }
    }
    /* Busy links tend to have adjacent indices, so they are assigned round-robin: two at a time,
     * since two queues share a cache line. */
    return (element - platform->host_count) / 2 % partition_count;
}

static void number_processes(const struct process_builder *builder, struct ebb_process_map *map) {
    const struct ebb_platform *platform = builder->platform;
    uint32_t *sizes = EBB_NEW(NULL, uint32_t, map->partition_count);
    uint32_t *processes = EBB_NEW(platform->arena, uint32_t, (size_t)builder->core + 1);
    uint32_t max_size = 0;
    for (uint32_t element = 0; element <= builder->core; element++) {
        if (builder->parents[element] == element) {
            processes[element] = sizes[choose_partition(platform, element, map->partition_count)]++;
            max_size = EBB_MAX(max_size, processes[element] + 1);
        }
    }
    free(sizes);
    set_partition_size(map, max_size);
    for (uint32_t element = 0; element <= builder->core; element++) {
        const uint32_t root = find_root(builder, element);
        processes[element] =
            root != element
                ? processes[root]
                : processes[element] +
                      max_size * choose_partition(platform, element, map->partition_count);
    }
    map->host_processes = processes;
}

static void assign_links(const struct ebb_platform *platform, const struct ebb_process_map *map,
                         struct ebb_link_timing *timings) {
    uint32_t *downlink_counts =
        EBB_NEW(NULL, uint32_t, (size_t)map->partition_size * map->partition_count);
    for (uint32_t link = 0; link < platform->link_count; link++) {
        timings[link].process = map->host_processes != NULL
                                    ? map->host_processes[platform->host_count + link]
                                    : platform->links[link].owner;
        downlink_counts[timings[link].process] += platform->links[link].role == EBB_DOWNLINK;
    }
    for (uint32_t link = 0; link < platform->link_count; link++) {
        timings[link].is_sole_downlink =
            platform->links[link].role == EBB_DOWNLINK && !platform->links[link].is_fat_pipe &&
            !platform->links[link].is_on_channel && downlink_counts[timings[link].process] == 1;
    }
    free(downlink_counts);
}

struct ebb_process_map ebb_map_processes(const struct ebb_platform *platform,
                                         struct ebb_link_timing *timings, uint32_t max_partitions) {
    struct process_builder builder = {.platform = platform,
                                      .timings = timings,
                                      .core = platform->host_count + platform->link_count,
                                      .min_latency = choose_min_latency(platform)};
    builder.min_backbone_latency = choose_min_backbone_latency(platform, builder.min_latency);
    struct ebb_process_map map = {
        .partition_count =
            EBB_MAX(EBB_MIN(max_partitions, platform->host_count / MIN_PARTITION_HOSTS), 1),
        .lookahead = EBB_NEVER,
    };
    bool has_short_links = false;
    for (uint32_t link = 0; link < platform->link_count; link++) {
        const int64_t delay = split_latency(&builder, link);
        map.lookahead = EBB_MIN(map.lookahead, delay);
        has_short_links |= is_short(&builder, link);
    }
    if (platform->file == NULL && platform->backbone == NULL && platform->tiers.count <= 1 &&
        platform->link_count == 2 * platform->host_count && !has_short_links) {
        /* In a star, every route is an uplink and then a downlink. */
        map.lookahead = EBB_MIN(2 * map.lookahead, EBB_NEVER);
        set_partition_size(&map,
                           (platform->host_count + map.partition_count - 1) / map.partition_count);
    } else {
        builder.parents = EBB_NEW(NULL, uint32_t, (size_t)builder.core + 1);
        for (uint32_t element = 0; element <= builder.core; element++) {
            builder.parents[element] = element;
        }
        merge_processes(&builder);
        number_processes(&builder, &map);
        free(builder.parents);
    }
    assign_links(platform, &map, timings);
    return map;
}
