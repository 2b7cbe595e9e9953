#include "platform/file_hosts.h"

#include <ebbsim/numbers.h>

#include <stdlib.h>
#include <string.h>

struct host_entry {
    struct ebb_simgrid_host *host;
    const char *name;
    const char *parent; /* NULL if it has none */
    const char *tier;
    unsigned depth;
    size_t tier_rank; /* by first occurrence in the file */
};

struct host_list {
    struct ebb_platform *platform;
    EBB_VECTOR(struct host_entry) entries;
};

static void add_entry(void *context, struct ebb_simgrid_host *host) {
    struct host_list *list = context;
    struct ebb_platform *platform = list->platform;
    const char *name = ebb_simgrid_get_host_state(host).name;
    if (strcmp(name, EBB_COORDINATOR_HOST_NAME) == 0) {
        platform->coordinator_host = host;
        return;
    }
    *ebb_map_at(&platform->hosts_by_name, name, strlen(name)) = list->entries.count;
    EBB_PUSH(platform->arena, list->entries,
             (struct host_entry){.host = host,
                                 .name = name,
                                 .parent = ebb_simgrid_get_property(host, "parent"),
                                 .tier = ebb_simgrid_get_property(host, "tier")});
}

static size_t find_host(const struct ebb_platform *platform, const char *name) {
    return ebb_map_get(&platform->hosts_by_name, name, strlen(name));
}

[[nodiscard]] static bool measure_depth(const struct host_list *list, struct host_entry *entry,
                                        struct ebb_error *error) {
    for (const struct host_entry *host = entry; host->parent != NULL; entry->depth++) {
        const size_t parent = find_host(list->platform, host->parent);
        if (parent == EBB_ABSENT) {
            return ebb_bad_input(error, "the parent '%s' of host '%s' is not a host", host->parent,
                                 host->name);
        }
        if (entry->depth == EBB_MAX_TIERS) {
            return ebb_bad_input(error, "the parents of host '%s' form a cycle, or over %zu tiers",
                                 host->name, EBB_MAX_TIERS);
        }
        host = &list->entries.items[parent];
    }
    return true;
}

static int compare_entries(const void *first, const void *second) {
    const struct host_entry *a = first;
    const struct host_entry *b = second;
    if (a->depth != b->depth) {
        return EBB_ORDER(a->depth, b->depth);
    }
    if (a->tier_rank != b->tier_rank) {
        return EBB_ORDER(a->tier_rank, b->tier_rank);
    }
    const int tier_order = strcmp(a->tier, b->tier);
    return tier_order != 0 ? tier_order : strverscmp(a->name, b->name);
}

/* The power of one busy core above idle. `wattage_per_state` has "idle:epsilon:all cores" or
 * "idle:all cores" for each power state. */
static double read_cpu_power(const struct ebb_simgrid_host *host, double default_power) {
    const struct ebb_simgrid_host_state state = ebb_simgrid_get_host_state(host);
    const char *watts = ebb_simgrid_get_property(host, "wattage_per_state");
    for (unsigned i = 0; watts != NULL && i < state.power_state; i++) {
        watts = strchr(watts, ',');
        watts = watts != NULL ? watts + 1 : NULL;
    }
    const char *last = watts != NULL ? memrchr(watts, ':', strcspn(watts, ",")) : NULL;
    if (last == NULL) {
        return default_power;
    }
    const char *first = strchr(watts, ':');
    const double idle = strtod(watts, NULL);
    const double epsilon = first != last ? strtod(first + 1, NULL) : idle;
    return epsilon - idle + (strtod(last + 1, NULL) - epsilon) / state.core_count;
}

/* A host's parent has a lower index, so it is already renumbered in `hosts_by_name`. */
[[nodiscard]] static bool add_host(struct ebb_platform *platform, const struct host_entry *entry,
                                   const struct ebb_tier_settings *defaults,
                                   struct ebb_error *error) {
    const uint32_t host = platform->host_count++;
    ebb_simgrid_set_host_index(entry->host, host);
    *ebb_map_at(&platform->hosts_by_name, entry->name, strlen(entry->name)) = host;
    platform->host_names[host] = entry->name;
    platform->hosts[host] = (struct ebb_platform_host){
        .speed = ebb_simgrid_get_host_state(entry->host).speed,
        .cpu_power = read_cpu_power(entry->host, defaults->cpu_power),
        .link_power = defaults->link_power,
        .simgrid = entry->host,
        .parent =
            entry->parent != NULL ? (uint32_t)find_host(platform, entry->parent) : EBB_NO_HOST,
        .core_count = ebb_simgrid_get_host_state(entry->host).core_count,
    };
    platform->access[host] =
        (struct ebb_host_access){.uplink = EBB_NO_LINK, .downlink = EBB_NO_LINK};
    size_t tier = 0;
    while (tier < platform->tiers.count &&
           strcmp(platform->tiers.items[tier].name, entry->tier) != 0) {
        tier++;
    }
    if (tier == platform->tiers.count) {
        EBB_PUSH(platform->arena, platform->tiers, (struct ebb_tier){entry->tier, host, 0});
    }
    platform->tiers.items[tier].count++;
    return tier + 1 == platform->tiers.count ||
           ebb_bad_input(error, "host '%s' has more ancestors than other hosts of tier '%s'",
                         entry->name, entry->tier);
}

/* Hosts do not inherit the properties of their zone. */
[[nodiscard]] static bool check_tiers(const struct ebb_platform *platform,
                                      const struct ebb_map *tier_order, struct ebb_error *error) {
    size_t used_count = 0;
    for (size_t i = 0; i < platform->tiers.count; i++) {
        const char *name = platform->tiers.items[i].name;
        used_count += ebb_map_get(tier_order, name, strlen(name)) != EBB_ABSENT;
    }
    return used_count == tier_order->count ||
           ebb_bad_input(
               error,
               "%s names a tier that no host has; `tier` is a property of a <host> or a <cluster>",
               platform->file);
}

bool ebb_read_file_hosts(struct ebb_platform *platform, const struct ebb_platform_xml *xml,
                         const struct ebb_tier_settings *defaults, struct ebb_error *error) {
    struct host_list list = {.platform = platform};
    ebb_simgrid_visit_hosts(add_entry, &list);
    const size_t count = list.entries.count;
    if (count == 0) {
        return ebb_bad_input(error, "%s has no hosts", platform->file);
    }
    for (struct host_entry *entry = list.entries.items; entry < list.entries.items + count;
         entry++) {
        if (!measure_depth(&list, entry, error)) {
            return false;
        }
        if (entry->tier == NULL) {
            entry->tier =
                entry->depth == 0 ? "hosts" : ebb_format(platform->arena, "level%u", entry->depth);
        }
        entry->tier_rank = ebb_map_get(&xml->tier_order, entry->tier, strlen(entry->tier));
    }
    qsort(list.entries.items, count, sizeof *list.entries.items, compare_entries);
    platform->hosts = EBB_NEW(platform->arena, struct ebb_platform_host, count);
    platform->access = EBB_NEW(platform->arena, struct ebb_host_access, count);
    platform->host_names = EBB_NEW(platform->arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        if (!add_host(platform, &list.entries.items[i], defaults, error)) {
            return false;
        }
    }
    return check_tiers(platform, &xml->tier_order, error);
}
