/* Each parent is the centre of a SimGrid star zone. SimGrid does not route between hosts and zones
 * that share a zone, so a parent of zones is wrapped in a zone of its own. */
#include "platform/generator.h"

#include "platform/association.h"
#include "platform/backbone.h"
#include "platform/channels.h"
#include "platform/positions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct generator {
    struct ebb_platform *platform;
    struct ebb_tier_settings tiers[EBB_MAX_TIERS]; /* with all defaults filled in */
    /* As decoded, since an error is located by the address of a member. */
    const struct ebb_tier_settings *stated_tiers[EBB_MAX_TIERS];
    /* All hosts in order of their parents, and by host the end of its children in that order. */
    uint32_t *hosts_by_parent;
    uint32_t *child_ends;
    uint64_t seed;
    bool collapses_leaves;
};

struct resource_name {
    char text[16];
};

static struct resource_name format_name(char prefix, uint32_t index) {
    struct resource_name name;
    snprintf(name.text, sizeof name.text, "%c%u", prefix, index);
    return name;
}

static double get_or_default(double value, double default_value) {
    return isnan(value) ? default_value : value;
}

static void add_tier(struct generator *generator, const struct ebb_tier_settings *stated,
                     const struct ebb_tier_settings *defaults) {
    struct ebb_platform *platform = generator->platform;
    struct ebb_tier_settings tier = stated->name != NULL ? *stated : *defaults; /* or a star */
    tier.cores = tier.cores != EBB_UNSET ? tier.cores : defaults->cores;
    tier.speed = tier.speed != NULL ? tier.speed : defaults->speed;
    tier.latency = tier.latency != NULL ? tier.latency : defaults->latency;
    if (tier.bandwidth == NULL) { /* a tier's own bandwidth applies to both directions */
        tier.bandwidth = defaults->bandwidth;
        tier.upload_bandwidth =
            tier.upload_bandwidth != NULL ? tier.upload_bandwidth : defaults->upload_bandwidth;
    }
    tier.buffer = get_or_default(tier.buffer, defaults->buffer);
    tier.loss = get_or_default(tier.loss, 0);
    tier.cpu_power = get_or_default(tier.cpu_power, defaults->cpu_power);
    tier.link_power = get_or_default(tier.link_power, defaults->link_power);
    generator->tiers[platform->tiers.count] = tier;
    generator->stated_tiers[platform->tiers.count] = stated;
    EBB_PUSH(platform->arena, platform->tiers,
             (struct ebb_tier){tier.name, platform->host_count, (uint32_t)tier.hosts});
    platform->host_count += (uint32_t)tier.hosts;
}

[[nodiscard]] static bool add_tiers(struct generator *generator,
                                    const struct ebb_platform_settings *settings,
                                    struct ebb_platform_options options, struct ebb_error *error) {
    struct ebb_tier_settings defaults = settings->star;
    defaults.name = "hosts";
    defaults.buffer = options.buffer_bytes;
    if (settings->tiers.count == 0) {
        add_tier(generator, &settings->star, &defaults);
    } else if (settings->tiers.count > EBB_MAX_TIERS) {
        return ebb_reject_setting(options.diagnostics, settings->tiers, error,
                                  "at most %zu tiers are allowed", EBB_MAX_TIERS);
    }
    for (size_t i = 0; i < settings->tiers.count; i++) {
        const struct ebb_tier_settings *tier = &settings->tiers.items[i];
        for (size_t j = 0; j < i; j++) {
            if (strcmp(tier->name, settings->tiers.items[j].name) == 0) {
                return ebb_reject_setting(options.diagnostics, tier->name, error,
                                          "two tiers are named '%s'", tier->name);
            }
        }
        add_tier(generator, tier, &defaults);
        if (generator->platform->host_count > EBB_MAX_HOSTS) {
            return ebb_reject_setting(options.diagnostics, tier->hosts, error,
                                      "a platform has at most %u hosts", EBB_MAX_HOSTS);
        }
    }
    return true;
}

/* A counting sort. The hosts of the top tier come first. */
static void sort_hosts_by_parent(struct generator *generator) {
    const struct ebb_platform *platform = generator->platform;
    const uint32_t top_count = platform->tiers.items[0].count;
    uint32_t *offsets = generator->child_ends = EBB_NEW(NULL, uint32_t, platform->host_count + 1);
    generator->hosts_by_parent = EBB_NEW(NULL, uint32_t, platform->host_count);
    offsets[0] = top_count;
    for (uint32_t host = top_count; host < platform->host_count; host++) {
        offsets[platform->hosts[host].parent + 1]++;
    }
    for (uint32_t host = 0; host < platform->host_count; host++) {
        offsets[host + 1] += offsets[host];
    }
    for (uint32_t host = 0; host < platform->host_count; host++) {
        const uint32_t index = host < top_count ? host : offsets[platform->hosts[host].parent]++;
        generator->hosts_by_parent[index] = host;
    }
}

static ebb_indices get_children(const struct generator *generator, uint32_t host) {
    const uint32_t start =
        host > 0 ? generator->child_ends[host - 1] : generator->platform->tiers.items[0].count;
    return (ebb_indices){.items = generator->hosts_by_parent + start,
                         .count = generator->child_ends[host] - start};
}

static struct ebb_random get_stream(const struct generator *generator, const char *purpose,
                                    uint32_t host) {
    return ebb_get_host_stream(generator->platform, generator->seed, purpose, host);
}

static double sample_speed(const struct generator *generator, size_t tier, uint32_t host) {
    return ebb_sample_rate(generator->tiers[tier].speed,
                           get_stream(generator, "platform.speed", host));
}

struct access_link {
    double latency;
    double bandwidths[2]; /* of the uplink and the downlink */
};

static struct access_link sample_access_link(const struct generator *generator, size_t tier,
                                             uint32_t host) {
    const struct ebb_tier_settings *settings = &generator->tiers[tier];
    const double bandwidth =
        ebb_sample_rate(settings->bandwidth, get_stream(generator, "platform.bandwidth", host));
    const double upload_bandwidth =
        settings->upload_bandwidth != NULL
            ? ebb_sample_rate(settings->upload_bandwidth,
                              get_stream(generator, "platform.upload_bandwidth", host))
            : bandwidth;
    return (struct access_link){
        ebb_sample_latency(settings->latency, get_stream(generator, "platform.latency", host)),
        {upload_bandwidth, bandwidth}};
}

static struct ebb_simgrid_host *create_host(const struct generator *generator,
                                            struct ebb_simgrid_zone *zone, size_t tier,
                                            uint32_t host) {
    const struct ebb_tier_settings *settings = &generator->tiers[tier];
    struct ebb_simgrid_host *created = ebb_simgrid_create_host(zone, format_name('h', host).text,
                                                               sample_speed(generator, tier, host));
    generator->platform->hosts[host] = (struct ebb_platform_host){
        .speed = ebb_simgrid_get_host_state(created).speed,
        .cpu_power = settings->cpu_power,
        .link_power = settings->link_power,
        .simgrid = created,
        .parent = generator->platform->hosts[host].parent,
        .core_count = (uint32_t)settings->cores,
    };
    return created;
}

static void create_links(const struct generator *generator, struct ebb_simgrid_zone *zone,
                         size_t tier, uint32_t host) {
    const struct ebb_tier_settings *settings = &generator->tiers[tier];
    const struct access_link access = sample_access_link(generator, tier, host);
    for (uint32_t link = 2 * host; link < 2 * host + 2; link++) {
        struct ebb_simgrid_link *created = ebb_simgrid_create_link(
            zone, format_name('l', link).text, access.bandwidths[link % 2], access.latency);
        ebb_simgrid_set_link_index(created, link);
        generator->platform->links[link] = ebb_read_simgrid_link(created, settings->buffer);
        generator->platform->links[link].loss_probability = settings->loss;
    }
}

static void connect_host(const struct generator *generator, size_t tier, uint32_t host,
                         uint32_t attachment) {
    const struct ebb_platform *platform = generator->platform;
    const uint32_t parent = platform->hosts[host].parent;
    const bool is_leaf = tier + 1 == platform->tiers.count;
    struct ebb_link *uplink = &platform->links[2 * (size_t)host];
    struct ebb_link *downlink = uplink + 1;
    const bool is_root = parent == EBB_NO_HOST && platform->tiers.items[0].count == 1;
    uplink->role = is_root ? EBB_UNUSED_LINK : EBB_UPLINK;
    downlink->role = is_root ? EBB_UNUSED_LINK : EBB_DOWNLINK;
    uplink->from = downlink->to = uplink->owner = downlink->owner = host;
    uplink->to = downlink->from = parent;
    uplink->has_association = downlink->has_association =
        ebb_needs_association(&generator->tiers[tier], tier);
    platform->access[host].uplink = is_leaf ? 2 * host : EBB_NO_LINK;
    platform->access[host].downlink = is_leaf ? 2 * host + 1 : EBB_NO_LINK;
    platform->access[host].attachment = attachment;
}

/* Adds a leaf that shares the SimGrid host and links of `sibling`, but has its own values. */
static void add_collapsed_leaf(const struct generator *generator, size_t tier, uint32_t host,
                               uint32_t sibling) {
    struct ebb_platform *platform = generator->platform;
    platform->hosts[host] = platform->hosts[sibling];
    platform->hosts[host].speed = sample_speed(generator, tier, host);
    const struct access_link access = sample_access_link(generator, tier, host);
    for (size_t direction = 0; direction < 2; direction++) {
        struct ebb_link *link = &platform->links[2 * (size_t)host + direction];
        *link = platform->links[2 * (size_t)sibling + direction];
        link->bandwidth = access.bandwidths[direction];
        link->latency = ebb_to_ticks(access.latency);
    }
}

/* Leaves have the attachment point of their parent, or else one of their own. */
static void add_leaves(const struct generator *generator, struct ebb_simgrid_zone *zone,
                       size_t tier, ebb_indices leaves) {
    struct ebb_platform *platform = generator->platform;
    platform->attachment_count += tier == 0;
    for (size_t i = 0; i < leaves.count; i++) {
        const uint32_t host = leaves.items[i];
        const struct ebb_link *links = &platform->links[2 * (size_t)host];
        if (generator->collapses_leaves && i > 0) {
            add_collapsed_leaf(generator, tier, host, leaves.items[0]);
        } else {
            struct ebb_simgrid_host *created = create_host(generator, zone, tier, host);
            create_links(generator, zone, tier, host);
            ebb_simgrid_attach_host(zone, created, links[0].simgrid, links[1].simgrid);
        }
        connect_host(generator, tier, host,
                     tier > 0 ? platform->access[platform->hosts[host].parent].attachment : 0);
    }
}

/* Adds `members` of `tier` to the zone whose centre is their parent, with all their descendants. */
static void add_members(const struct generator *generator, struct ebb_simgrid_zone *zone,
                        size_t tier, ebb_indices members) {
    struct ebb_platform *platform = generator->platform;
    if (tier + 1 == platform->tiers.count) {
        add_leaves(generator, zone, tier, members);
        return;
    }
    for (size_t i = 0; i < members.count; i++) {
        const uint32_t host = members.items[i];
        struct ebb_simgrid_zone *subtree =
            ebb_simgrid_create_zone(zone, format_name('z', host).text);
        const bool has_subzones = tier + 2 < platform->tiers.count;
        struct ebb_simgrid_zone *centre =
            has_subzones ? ebb_simgrid_create_zone(subtree, format_name('c', host).text) : subtree;
        struct ebb_simgrid_host *created = create_host(generator, centre, tier, host);
        ebb_simgrid_attach_host(centre, created, NULL, NULL);
        if (has_subzones) {
            ebb_simgrid_attach_zone(subtree, centre, created, NULL, NULL);
        }
        create_links(generator, zone, tier, host);
        connect_host(generator, tier, host, platform->attachment_count++);
        add_members(generator, subtree, tier + 1, get_children(generator, host));
        const struct ebb_link *links = &platform->links[2 * (size_t)host];
        ebb_simgrid_attach_zone(zone, subtree, created, links[0].simgrid, links[1].simgrid);
    }
}

bool ebb_generate_platform(struct ebb_platform *platform,
                           const struct ebb_platform_settings *settings,
                           struct ebb_platform_options options, struct ebb_error *error) {
    struct generator generator = {.platform = platform, .seed = options.seed};
    if (!add_tiers(&generator, settings, options, error) ||
        (settings->backbone != NULL && !ebb_load_backbone(platform, settings, options, error))) {
        return false;
    }
    generator.collapses_leaves = platform->host_count > options.max_simgrid_hosts;
    platform->link_count = 2 * platform->host_count;
    platform->hosts = EBB_NEW(platform->arena, struct ebb_platform_host, platform->host_count);
    platform->access = EBB_NEW(platform->arena, struct ebb_host_access, platform->host_count);
    platform->links = EBB_NEW(platform->arena, struct ebb_link, platform->link_count);
    platform->host_names = EBB_NEW(platform->arena, const char *, platform->host_count);
    if (!ebb_load_positions(platform, generator.stated_tiers, options, error) ||
        !ebb_assign_parents(platform, generator.stated_tiers, options, error)) {
        return false;
    }
    sort_hosts_by_parent(&generator);
    struct ebb_simgrid_zone *top = ebb_simgrid_begin_tree();
    add_members(
        &generator, top, 0,
        (ebb_indices){.items = generator.hosts_by_parent, .count = platform->tiers.items[0].count});
    platform->coordinator_host = ebb_simgrid_finish_tree(top);
    free(generator.hosts_by_parent);
    free(generator.child_ends);
    if (settings->backbone != NULL && !ebb_connect_backbone(platform, settings, options, error)) {
        return false;
    }
    ebb_add_channels(platform, generator.stated_tiers);
    return true;
}
