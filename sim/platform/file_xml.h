/* The XML of a platform file. It has facts that SimGrid does not report, and is adapted before
 * SimGrid loads it. */
#ifndef EBB_PLATFORM_FILE_XML_H
#define EBB_PLATFORM_FILE_XML_H

#include "platform/diagnostics.h"
#include "platform/platform.h"

/* The host that is added for the coordinator's actor. */
constexpr char EBB_COORDINATOR_HOST_NAME[] = "ebbsim-coordinator";

/* A route of the file starts or ends at the host or router `endpoint`, with `link`. */
struct ebb_route_end {
    const char *link; /* SimGrid's name for it; "" if the route has no links */
    const char *endpoint;
    bool is_directed; /* one direction of a SPLITDUPLEX link */
    bool is_source;
};

struct ebb_platform_xml {
    struct ebb_map tier_order; /* from a tier's name to its rank by first occurrence */
    EBB_VECTOR(struct ebb_route_end) route_ends;
    struct ebb_map flat_clusters; /* from a cluster's id to an index into `cluster_routers` */
    ebb_names cluster_routers;
    ebb_names latency_profile_links;
    bool has_bypass_routes;
};

/* Loads `platform->file` into SimGrid, and sets the platform's flags for profiles. */
[[nodiscard]] bool ebb_load_platform_xml(struct ebb_platform *platform,
                                         const struct ebb_diagnostics *diagnostics,
                                         struct ebb_platform_xml *xml, struct ebb_error *error);

#endif
