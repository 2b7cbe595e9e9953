/* SimGrid's links have no ends. A link is taken to end at a host or router if a route starts or
 * ends there with it, unless that gives it more than two ends. */
#include "platform/file_links.h"

#include <string.h>

struct link_reader {
    struct ebb_platform *platform;
    double buffer_bytes;
    EBB_VECTOR(struct ebb_link) links;
    EBB_VECTOR(struct ebb_link_names) names;
    struct ebb_map by_name;
    bool *is_ambiguous; /* by link: it has more than two ends */
    bool *is_endpoint;  /* by host: a route of the file names it */
};

static void add_link(void *context, struct ebb_simgrid_link *link) {
    struct link_reader *reader = context;
    const char *name = ebb_simgrid_get_link_state(link).name;
    /* Messages within a host use no link. */
    if (strcmp(name, "__loopback__") == 0 ||
        (strstr(name, "_link_") != NULL && strstr(name, "_loopback") != NULL)) {
        return;
    }
    ebb_simgrid_set_link_index(link, (uint32_t)reader->links.count);
    *ebb_map_at(&reader->by_name, name, strlen(name)) = reader->links.count;
    EBB_PUSH(reader->platform->arena, reader->links,
             ebb_read_simgrid_link(link, reader->buffer_bytes));
    EBB_PUSH(reader->platform->arena, reader->names, (struct ebb_link_names){name, "", ""});
}

static size_t find_link(const struct link_reader *reader, const char *name) {
    return ebb_map_get(&reader->by_name, name, strlen(name));
}

static uint32_t find_host(const struct link_reader *reader, const char *name) {
    return (uint32_t)ebb_map_get(&reader->platform->hosts_by_name, name, strlen(name));
}

static bool can_be_end(const char *end, const char *endpoint) {
    return *end == '\0' || strcmp(end, endpoint) == 0;
}

static void add_end(const struct link_reader *reader, size_t link, struct ebb_route_end end) {
    struct ebb_link_names *names = &reader->names.items[link];
    const char **preferred = end.is_source ? &names->from : &names->to;
    const char **other = end.is_source ? &names->to : &names->from;
    reader->links.items[link].is_bidirectional |= !end.is_directed;
    if (!end.is_directed &&
        (strcmp(*other, end.endpoint) == 0 || !can_be_end(*preferred, end.endpoint))) {
        preferred = other;
    }
    reader->is_ambiguous[link] |= !can_be_end(*preferred, end.endpoint);
    *preferred = end.endpoint;
}

static void read_route_ends(const struct link_reader *reader, const struct ebb_platform_xml *xml) {
    for (size_t i = 0; i < xml->route_ends.count; i++) {
        const size_t link = find_link(reader, xml->route_ends.items[i].link);
        if (link != EBB_ABSENT) {
            add_end(reader, link, xml->route_ends.items[i]);
        }
    }
    for (size_t i = 0; i < xml->route_ends.count; i++) {
        const size_t link = find_link(reader, xml->route_ends.items[i].link);
        const uint32_t host = find_host(reader, xml->route_ends.items[i].endpoint);
        if (host != EBB_NO_HOST) {
            reader->is_endpoint[host] = true;
            reader->platform->hosts[host].has_unknown_links |=
                link == EBB_ABSENT || reader->is_ambiguous[link];
        }
    }
}

/* Returns a hash of the inner links of the routes between `host` and `peer`, in one star zone. Sets
 * the access links of `host` if both routes have at least two links. */
static uint64_t probe_access_links(const struct link_reader *reader, uint32_t host, uint32_t peer) {
    struct ebb_platform_host *hosts = reader->platform->hosts;
    uint32_t ends[2];
    uint64_t hash = 0;
    for (size_t is_incoming = 0; is_incoming < 2; is_incoming++) {
        const struct ebb_simgrid_route route =
            ebb_simgrid_find_route(hosts[is_incoming ? peer : host].simgrid,
                                   hosts[is_incoming ? host : peer].simgrid, true);
        if (route.link_count < 2) {
            return 0;
        }
        ends[is_incoming] = route.links[is_incoming ? route.link_count - 1 : 0];
        hash = ebb_hash(route.links + 1, (route.link_count - 2) * sizeof *route.links, hash);
    }
    reader->platform->access[host].uplink = ends[0];
    reader->platform->access[host].downlink = ends[1];
    for (size_t is_incoming = 0; is_incoming < 2; is_incoming++) {
        const uint32_t link = ends[is_incoming];
        reader->is_ambiguous[link] |= reader->links.items[link].owner != EBB_NO_HOST &&
                                      reader->links.items[link].owner != host;
        reader->links.items[link].owner = host;
        reader->links.items[link].role = ends[0] == ends[1] ? EBB_TRANSIT_LINK
                                         : is_incoming      ? EBB_DOWNLINK
                                                            : EBB_UPLINK;
        add_end(reader, link,
                (struct ebb_route_end){.endpoint = reader->platform->host_names[host],
                                       .is_directed = ends[0] != ends[1],
                                       .is_source = !is_incoming});
    }
    return hash;
}

/* Hosts of a star zone share an attachment point if their routes differ only in the access links.
 */
static void find_attachments(const struct link_reader *reader, const struct ebb_platform_xml *xml) {
    struct ebb_platform *platform = reader->platform;
    struct ebb_map first_hosts[2] = {{.arena = platform->arena}, {.arena = platform->arena}};
    struct ebb_map attachments = {.arena = platform->arena};
    uintptr_t *zones = EBB_NEW(platform->arena, uintptr_t, platform->host_count);
    for (uint32_t host = 0; host < platform->host_count && !xml->has_bypass_routes; host++) {
        zones[host] =
            (uintptr_t)ebb_simgrid_get_host_state(platform->hosts[host].simgrid).star_zone;
        size_t *first = ebb_map_at(&first_hosts[0], &zones[host], sizeof *zones);
        size_t *slot =
            *first == EBB_ABSENT ? first : ebb_map_at(&first_hosts[1], &zones[host], sizeof *zones);
        *slot = EBB_MIN(*slot, host);
    }
    for (uint32_t host = 0; host < platform->host_count; host++) {
        size_t peer = ebb_map_get(&first_hosts[0], &zones[host], sizeof *zones);
        peer = peer != host ? peer : ebb_map_get(&first_hosts[1], &zones[host], sizeof *zones);
        const bool has_peer = zones[host] != 0 && peer != EBB_ABSENT && !reader->is_endpoint[host];
        const uint64_t middle = has_peer ? probe_access_links(reader, host, (uint32_t)peer) : 0;
        const bool is_shared =
            platform->access[host].uplink != EBB_NO_LINK && !platform->has_coordinates;
        const uint64_t key[] = {is_shared ? zones[host] : 0, is_shared ? middle : host};
        size_t *attachment = ebb_map_at(&attachments, key, sizeof key);
        if (*attachment == EBB_ABSENT) {
            *attachment = platform->attachment_count++;
        }
        platform->access[host].attachment = (uint32_t)*attachment;
    }
}

/* SimGrid names the link of a cluster's host CLUSTER_link_NUMBER. Its other end is the router. */
static void add_cluster_router(const struct ebb_platform_xml *xml, struct ebb_link_names *names) {
    for (const char *infix = strstr(names->link, "_link_"); infix != NULL;
         infix = strstr(infix + 1, "_link_")) {
        const size_t cluster =
            ebb_map_get(&xml->flat_clusters, names->link, (size_t)(infix - names->link));
        if (cluster != EBB_ABSENT && (*names->from == '\0') != (*names->to == '\0')) {
            *(*names->from == '\0' ? &names->from : &names->to) =
                xml->cluster_routers.items[cluster];
        }
    }
}

static void resolve_ends(const struct link_reader *reader, const struct ebb_platform_xml *xml) {
    for (size_t i = 0; i < reader->links.count; i++) {
        struct ebb_link *link = &reader->links.items[i];
        struct ebb_link_names *names = &reader->names.items[i];
        if (reader->is_ambiguous[i]) {
            names->from = names->to = "";
            link->owner = EBB_NO_HOST;
            link->role = EBB_TRANSIT_LINK;
        }
        add_cluster_router(xml, names);
        link->from = find_host(reader, names->from);
        link->to = find_host(reader, names->to);
    }
    for (uint32_t i = 0; i < reader->platform->host_count; i++) {
        const struct ebb_host_access access = reader->platform->access[i];
        reader->platform->hosts[i].has_unknown_links |=
            access.uplink == EBB_NO_LINK
                ? !reader->is_endpoint[i]
                : reader->is_ambiguous[access.uplink] || reader->is_ambiguous[access.downlink];
    }
}

void ebb_read_file_links(struct ebb_platform *platform, const struct ebb_platform_xml *xml,
                         double buffer_bytes) {
    struct link_reader reader = {
        .platform = platform, .buffer_bytes = buffer_bytes, .by_name.arena = platform->arena};
    ebb_simgrid_visit_links(add_link, &reader);
    reader.is_ambiguous = EBB_NEW(platform->arena, bool, reader.links.count);
    reader.is_endpoint = EBB_NEW(platform->arena, bool, platform->host_count);
    read_route_ends(&reader, xml);
    find_attachments(&reader, xml);
    resolve_ends(&reader, xml);
    static const char *const directions[] = {"", "_UP", "_DOWN"};
    for (size_t i = 0; i < xml->latency_profile_links.count; i++) {
        for (size_t j = 0; j < EBB_COUNT(directions); j++) {
            const size_t link =
                find_link(&reader, ebb_format(platform->arena, "%s%s",
                                              xml->latency_profile_links.items[i], directions[j]));
            if (link != EBB_ABSENT) {
                reader.links.items[link].has_latency_profile = true;
            }
        }
    }
    platform->links = reader.links.items;
    platform->link_names = reader.names.items;
    platform->link_count = (uint32_t)reader.links.count;
}
