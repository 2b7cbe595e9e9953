#include "platform/file_xml.h"

#include "base/files.h"
#include "base/match.h"

#include <libxml/parser.h>
#include <libxml/xmlsave.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr off_t MAX_FILE_BYTES = 256 << 20;

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

struct scanner {
    struct ebb_platform *platform;
    const struct ebb_diagnostics *diagnostics;
    struct ebb_platform_xml *xml;
    struct ebb_map profile_uses;    /* from a path to the number of attributes that name it */
    struct ebb_map duplex_links;    /* the names of SPLITDUPLEX links */
    const char *unsupported_reason; /* NULL if the file can be loaded */
};

static bool is_element(const xmlNode *node, const char *const *names) {
    return node->type == XML_ELEMENT_NODE && ebb_is_one_of((const char *)node->name, names);
}

/* The value, or "". */
static const char *get_attribute(const struct scanner *scanner, const xmlNode *node,
                                 const char *name) {
    xmlChar *value = xmlGetProp(node, (const xmlChar *)name);
    const char *copy = value != NULL ? ebb_format(scanner->platform->arena, "%s", value) : "";
    xmlFree(value);
    return copy;
}

static void set_attribute(xmlNode *node, const char *name, const char *value) {
    xmlSetProp(node, (const xmlChar *)name, (const xmlChar *)value);
}

/* SimGrid refuses a path that it has seen before, so each further use gets a distinct, equivalent
 * path. The result is relative to "/". */
static const char *spell_profile_path(struct scanner *scanner, const char *path) {
    size_t *use_count = ebb_map_at(&scanner->profile_uses, path, strlen(path));
    *use_count = *use_count == EBB_ABSENT ? 0 : *use_count + 1;
    struct ebb_text spelling = {.arena = scanner->platform->arena};
    for (size_t bits = *use_count; bits != 0; bits /= 2) {
        ebb_text_add(&spelling, "%s", bits % 2 != 0 ? "./" : ".//");
    }
    ebb_text_add(&spelling, "%s", path + 1);
    return ebb_text_string(&spelling);
}

static void reject_element(struct scanner *scanner, const xmlNode *node, const char *reason) {
    scanner->unsupported_reason = ebb_format(scanner->platform->arena, "%s:%ld: %s",
                                             scanner->platform->file, xmlGetLineNo(node), reason);
}

static void check_state_profile(struct scanner *scanner, const xmlNode *node, const char *link) {
    if (ebb_map_get(&scanner->duplex_links, link, strlen(link)) != EBB_ABSENT) {
        reject_element(scanner, node,
                       "SimGrid cannot apply a state profile to a SPLITDUPLEX link; "
                       "make it SHARED, or use `cut` in faults.events");
    }
}

/* SimGrid's stations use the first of a WIFI link's rates, unless a program selects another. */
static void convert_wifi_link(const struct scanner *scanner, xmlNode *link) {
    const char *rates = get_attribute(scanner, link, "bandwidth");
    set_attribute(link, "bandwidth",
                  ebb_format(scanner->platform->arena, "%.*s", (int)strcspn(rates, ",;"), rates));
    set_attribute(link, "sharing_policy", "SHARED");
}

static xmlNode *create_element(const char *name, const char *id, const char *attribute,
                               const char *value) {
    xmlNode *element = xmlNewNode(NULL, (const xmlChar *)name);
    set_attribute(element, "id", id);
    if (attribute != NULL) {
        set_attribute(element, attribute, value);
    }
    return element;
}

/* Makes a Wi-Fi zone one with a route over its link from each station to the access point. */
static void convert_wifi_zone(const struct scanner *scanner, xmlNode *zone) {
    struct ebb_arena *arena = scanner->platform->arena;
    const char *access_point = NULL;
    const char *link = "";
    ebb_names stations = {};
    for (xmlNode *node = xmlFirstElementChild(zone); node != NULL;
         node = xmlNextElementSibling(node)) {
        const char *id = get_attribute(scanner, node, "id");
        if (is_element(node, NAMES("prop")) && strcmp(id, "access_point") == 0) {
            access_point = get_attribute(scanner, node, "value");
        } else if (is_element(node, NAMES("link"))) {
            link = id;
        } else if (is_element(node, NAMES("host", "router"))) {
            EBB_PUSH(arena, stations, id);
        }
    }
    if (access_point == NULL) {
        access_point = ebb_format(arena, "%s-access-point", get_attribute(scanner, zone, "id"));
        xmlAddChild(zone, create_element("router", access_point, NULL, NULL));
    }
    set_attribute(zone, "routing", "Floyd");
    for (size_t i = 0; i < stations.count; i++) {
        if (strcmp(stations.items[i], access_point) != 0) {
            xmlNode *route = xmlNewChild(zone, NULL, (const xmlChar *)"route", NULL);
            set_attribute(route, "src", stations.items[i]);
            set_attribute(route, "dst", access_point);
            xmlAddChild(route, create_element("link_ctn", link, NULL, NULL));
        }
    }
}

static void scan_link(struct scanner *scanner, xmlNode *node) {
    const char *policy = get_attribute(scanner, node, "sharing_policy");
    const char *id = get_attribute(scanner, node, "id");
    if (strcmp(policy, "WIFI") == 0) {
        convert_wifi_link(scanner, node);
    } else if (ebb_is_one_of(policy, NAMES("SPLITDUPLEX", "FULLDUPLEX"))) {
        *ebb_map_at(&scanner->duplex_links, id, strlen(id)) = 0;
    }
    if (*get_attribute(scanner, node, "state_file") != '\0') {
        check_state_profile(scanner, node, id);
    }
    if (*get_attribute(scanner, node, "latency") == '-') {
        reject_element(scanner, node, "the link's latency is negative");
    }
}

/* Records the name of the router of a cluster whose hosts form a star. */
static void scan_cluster(const struct scanner *scanner, const xmlNode *cluster) {
    if (!ebb_is_one_of(get_attribute(scanner, cluster, "topology"), NAMES("", "FLAT"))) {
        return;
    }
    struct ebb_arena *arena = scanner->platform->arena;
    struct ebb_platform_xml *xml = scanner->xml;
    const char *id = get_attribute(scanner, cluster, "id");
    const char *router = get_attribute(scanner, cluster, "router_id");
    if (*router == '\0') { /* SimGrid's default */
        router = ebb_format(arena, "%s%s_router%s", get_attribute(scanner, cluster, "prefix"), id,
                            get_attribute(scanner, cluster, "suffix"));
    }
    *ebb_map_at(&xml->flat_clusters, id, strlen(id)) = xml->cluster_routers.count;
    EBB_PUSH(arena, xml->cluster_routers, router);
}

/* Registers the profiles that an element names as inputs. */
static void scan_profiles(struct scanner *scanner, xmlNode *node) {
    struct ebb_platform *platform = scanner->platform;
    const bool is_link = is_element(node, NAMES("link"));
    for (const xmlAttr *attribute = node->properties; attribute != NULL;
         attribute = attribute->next) {
        const char *name = (const char *)attribute->name;
        const char *suffix = strrchr(name, '_');
        const bool is_trace = strcmp(name, "file") == 0;
        const char *path = is_trace || (suffix != NULL && strcmp(suffix, "_file") == 0)
                               ? get_attribute(scanner, node, name)
                               : "";
        if (*path == '\0') {
            continue;
        }
        const int directory_length = (int)(strrchr(platform->file, '/') + 1 - platform->file);
        path = ebb_format(platform->arena, "%.*s%s", *path == '/' ? 0 : directory_length,
                          platform->file, path);
        EBB_PUSH(platform->arena, *scanner->diagnostics->input_paths, path);
        set_attribute(node, name, spell_profile_path(scanner, path));
        platform->has_link_profiles |= !is_trace && is_link;
        platform->has_host_profiles |= !is_trace && !is_link;
        if (strcmp(name, "latency_file") == 0) {
            EBB_PUSH(platform->arena, scanner->xml->latency_profile_links,
                     get_attribute(scanner, node, "id"));
        }
    }
}

static void scan_trace_connection(struct scanner *scanner, const xmlNode *node) {
    const char *kind = get_attribute(scanner, node, "kind");
    const bool is_link = ebb_is_one_of(kind, NAMES("LINK_AVAIL", "BANDWIDTH", "LATENCY"));
    scanner->platform->has_link_profiles |= is_link;
    scanner->platform->has_host_profiles |= !is_link;
    if (strcmp(kind, "LINK_AVAIL") == 0) {
        check_state_profile(scanner, node, get_attribute(scanner, node, "element"));
    } else if (strcmp(kind, "LATENCY") == 0) {
        EBB_PUSH(scanner->platform->arena, scanner->xml->latency_profile_links,
                 get_attribute(scanner, node, "element"));
    }
}

static void add_route_end(const struct scanner *scanner, const xmlNode *route, const xmlNode *link,
                          bool is_source) {
    struct ebb_arena *arena = scanner->platform->arena;
    const char *gateway = get_attribute(scanner, route, is_source ? "gw_src" : "gw_dst");
    const char *endpoint =
        *gateway != '\0' ? gateway : get_attribute(scanner, route, is_source ? "src" : "dst");
    const char *id = link != NULL ? get_attribute(scanner, link, "id") : "";
    const char *direction = link != NULL ? get_attribute(scanner, link, "direction") : "";
    if (!ebb_is_one_of(direction, NAMES("UP", "DOWN"))) {
        EBB_PUSH(arena, scanner->xml->route_ends,
                 (struct ebb_route_end){id, endpoint, false, is_source});
        return;
    }
    const bool is_up = strcmp(direction, "UP") == 0;
    EBB_PUSH(
        arena, scanner->xml->route_ends,
        (struct ebb_route_end){ebb_format(arena, "%s_UP", id), endpoint, true, is_source == is_up});
    EBB_PUSH(arena, scanner->xml->route_ends,
             (struct ebb_route_end){ebb_format(arena, "%s_DOWN", id), endpoint, true,
                                    is_source != is_up});
}

static void reverse_children(xmlNode *parent) {
    for (xmlNode *first = parent->children; first != NULL && first->next != NULL;) {
        xmlNode *moved = first->next;
        xmlUnlinkNode(moved);
        if (moved->type == XML_ELEMENT_NODE) {
            xmlAddPrevSibling(parent->children, moved);
        } else {
            xmlFreeNode(moved);
        }
    }
}

static void scan_route(const struct scanner *scanner, xmlNode *route) {
    add_route_end(scanner, route, xmlFirstElementChild(route), true);
    add_route_end(scanner, route, xmlLastElementChild(route), false);
    if (strncmp((const char *)route->name, "bypass", strlen("bypass")) == 0) {
        scanner->xml->has_bypass_routes = true;
    } else if (ebb_is_one_of(get_attribute(scanner, route->parent, "routing"),
                             NAMES("Dijkstra", "DijkstraCache"))) {
        reverse_children(route); /* these zones return each route's links in reverse order */
    }
}

/* SimGrid's options could change its models or write files, so none is passed on. */
static void remove_option(const struct scanner *scanner, xmlNode *option) {
    struct ebb_arena *arena = scanner->platform->arena;
    EBB_PUSH(arena, *scanner->diagnostics->info_messages,
             ebb_format(arena, "%s: the SimGrid option %s is ignored", scanner->platform->file,
                        get_attribute(scanner, option, "id")));
    xmlUnlinkNode(option);
    xmlFreeNode(option);
}

static void scan_property(const struct scanner *scanner, xmlNode *property) {
    if (is_element(property->parent, NAMES("config"))) {
        remove_option(scanner, property);
    } else if (strcmp(get_attribute(scanner, property, "id"), "tier") == 0) {
        struct ebb_map *order = &scanner->xml->tier_order;
        const char *name = get_attribute(scanner, property, "value");
        size_t *rank = ebb_map_at(order, name, strlen(name));
        *rank = EBB_MIN(*rank, order->count);
    }
}

/* libxml2 limits the depth to 256. */
static void scan_children(struct scanner *scanner, xmlNode *parent) {
    xmlNode *next = NULL;
    for (xmlNode *node = xmlFirstElementChild(parent); node != NULL; node = next) {
        next = xmlNextElementSibling(node);
        if (is_element(node, NAMES("prop"))) {
            scan_property(scanner, node);
        } else if (is_element(node, NAMES("trace_connect"))) {
            scan_trace_connection(scanner, node);
        } else if (is_element(node, NAMES("route", "zoneRoute", "ASroute", "bypassRoute",
                                          "bypassZoneRoute", "bypassASroute"))) {
            scan_route(scanner, node);
        } else {
            if (is_element(node, NAMES("link"))) {
                scan_link(scanner, node);
            } else if (is_element(node, NAMES("cluster"))) {
                scan_cluster(scanner, node);
            } else if (strcasecmp(get_attribute(scanner, node, "routing"), "Wifi") == 0) {
                convert_wifi_zone(scanner, node);
            }
            scanner->platform->has_coordinates |=
                strcasecmp(get_attribute(scanner, node, "routing"), "Vivaldi") == 0;
            scan_profiles(scanner, node);
            scan_children(scanner, node);
        }
    }
}

/* Wraps the file's top zone in another, beside a zone with the coordinator's host. Returns false if
 * there is no top zone. */
static bool add_coordinator_host(xmlNode *root) {
    xmlNode *top = xmlFirstElementChild(root);
    while (top != NULL && !is_element(top, NAMES("zone", "AS", "cluster"))) {
        top = xmlNextElementSibling(top);
    }
    if (top != NULL) {
        xmlNode *wrapper = create_element("zone", "ebbsim-root", "routing", "Full");
        xmlNode *zone = create_element("zone", "ebbsim-coordinator-zone", "routing", "Full");
        xmlAddChild(zone, create_element("host", EBB_COORDINATOR_HOST_NAME, "speed", "1f"));
        xmlReplaceNode(top, wrapper);
        xmlAddChild(wrapper, top);
        xmlAddChild(wrapper, zone);
    }
    return top != NULL;
}

[[nodiscard]] static bool load_into_simgrid(const struct ebb_platform *platform, xmlNode *root,
                                            struct ebb_error *error) {
    const int copy = memfd_create("platform", MFD_CLOEXEC);
    /* The empty lines keep the file's line numbers in SimGrid's messages. */
    dprintf(copy,
            "<?xml version='1.0'?><!DOCTYPE platform SYSTEM 'https://simgrid.org/simgrid.dtd'>");
    for (long line = 1; line < xmlGetLineNo(root); line++) {
        dprintf(copy, "\n");
    }
    xmlSaveCtxt *output = xmlSaveToFd(copy, "UTF-8", 0);
    if (output == NULL || xmlSaveTree(output, root) < 0 || xmlSaveClose(output) < 0) {
        return ebb_fail_with_errno(error, "copy", platform->file);
    }
    const char *path = ebb_format(platform->arena, "/proc/self/fd/%d", copy);
    const char *cause = ebb_simgrid_load_file(path);
    close(copy);
    const char *location = cause != NULL ? strstr(cause, path) : NULL;
    if (location != NULL) {
        cause = ebb_format(platform->arena, "%.*sline %s", (int)(location - cause), cause,
                           location + strlen(path) + (location[strlen(path)] == ':'));
    }
    return cause == NULL || ebb_bad_input(error, "SimGrid refuses %s: %s", platform->file, cause);
}

bool ebb_load_platform_xml(struct ebb_platform *platform, const struct ebb_diagnostics *diagnostics,
                           struct ebb_platform_xml *xml, struct ebb_error *error) {
    struct stat status;
    if (stat(platform->file, &status) == 0 && status.st_size > MAX_FILE_BYTES) {
        return ebb_bad_input(error, "%s is larger than the limit of 256 MiB", platform->file);
    }
    xmlDoc *document = xmlReadFile(platform->file, NULL,
                                   XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    if (document == NULL) {
        const xmlError *cause = xmlGetLastError();
        return ebb_bad_input(error, "%s:%d: %.*s", platform->file, cause->line,
                             (int)strcspn(cause->message, "\n"), cause->message);
    }
    *xml = (struct ebb_platform_xml){.tier_order.arena = platform->arena,
                                     .flat_clusters.arena = platform->arena};
    struct scanner scanner = {.platform = platform,
                              .diagnostics = diagnostics,
                              .xml = xml,
                              .profile_uses.arena = platform->arena,
                              .duplex_links.arena = platform->arena};
    xmlNode *root = xmlDocGetRootElement(document);
    scan_children(&scanner, root);
    const bool ok = (add_coordinator_host(root) ||
                     ebb_bad_input(error, "%s has no <zone> or <cluster>", platform->file)) &&
                    (scanner.unsupported_reason == NULL ||
                     ebb_bad_input(error, "%s", scanner.unsupported_reason)) &&
                    load_into_simgrid(platform, root, error);
    xmlFreeDoc(document);
    return ok;
}
