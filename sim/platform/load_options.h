#ifndef EBB_PLATFORM_LOAD_OPTIONS_H
#define EBB_PLATFORM_LOAD_OPTIONS_H

#include "platform/diagnostics.h"
#include "platform/settings.h"

#include <stdint.h>

struct ebb_platform_options {
    const struct ebb_diagnostics *diagnostics;
    struct ebb_run *run; /* receives the remarks of the CSV reader */
    uint64_t seed;
    double buffer_bytes; /* of links that state none; NAN if unlimited */
    /* Above this many hosts, one SimGrid host represents all leaves of a parent. */
    uint32_t max_simgrid_hosts;
    bool has_host_actors; /* each host may get a SimGrid actor */
};

#endif
