/* Running the model of plugin_probe.c. */
#ifndef EBB_TESTS_PROBE_H
#define EBB_TESTS_PROBE_H

#include "support/live.h"

#define PROBE "plugins: ['" EBB_BUILD "/tests/plugin_probe.so']\n"

/* Routes of two links, each with 5 ms of latency and one byte per microsecond. */
#define STAR "platform: {hosts: 4, latency: 5ms, bandwidth: 8Mbps}\n"

#define FOR_EACH_OF(name, ...)                                                                     \
    for (const char *const *networks = ARGV(__VA_ARGS__), *(name) = *networks; (name) != NULL;     \
         (name) = *++networks)

/* The back ends that simulate, and so model bandwidth and queues. */
#define FOR_EACH_BACKEND(name) FOR_EACH_OF(name, "network.model=express", "network.model=flow")

/* Those and `live`, for use with `run_punctually`. */
#define FOR_ALL_BACKENDS(name)                                                                     \
    FOR_EACH_OF(name, "network.model=express", "network.model=flow", "network.model=live")

static inline bool is_live(const char *network) {
    return strstr(network, "live") != NULL;
}

/* Selects an expected value: express stores and forwards packets, while a flow uses all links at
 * once. `live` gets the value of a flow. */
static inline double select_expected(const char *network, double express, double flow) {
    return strstr(network, "express") != NULL ? express : flow;
}

/* Writes platform.xml. `prefix` precedes the XML declaration. */
void write_platform_xml(const char *prefix, const char *body);

/* A column of events.csv, in the rows with that `event` and node; -1 selects any node. */
struct column read_events(struct execution results, const char *event, int node,
                          const char *column);

/* Fails unless `event` occurred at exactly these times, within a microsecond. A live message may
 * be later by its real delay, and earlier by up to 3 ms of transmission, which it does not model.
 */
#define assert_times(results, event, node, ...)                                                    \
    assert_event_times(results, event, node, (const double[]){__VA_ARGS__, NAN})
void assert_event_times(struct execution results, const char *event, int node, const double *times);

void assert_counts_add_up(struct execution results);
const char *read_log(struct execution results);

#endif
