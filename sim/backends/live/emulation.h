/* The platform's effects on a message between two hosts, which its sender applies before the real
 * network does. Bandwidth delays nothing; it only converts bytes into link time and energy. */
#ifndef EBB_BACKENDS_LIVE_EMULATION_H
#define EBB_BACKENDS_LIVE_EMULATION_H

#include "backends/live/config.h"

struct ebb_link_counters {
    uint64_t bytes;
    uint64_t packet_count;
    uint64_t drop_count;
};

/* Charges the links of the route, and adds their latencies and the jitter to `message->time`.
 * Returns false if a link drops the message, which is then counted. `links` is by link. */
bool ebb_emulate_route(const struct ebb_live_config *config, struct ebb_worker *worker,
                       struct ebb_link_counters *links, struct ebb_event *message);

#endif
