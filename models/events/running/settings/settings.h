/* The keys of the `events` section that apply only when plans are deployed. */
#ifndef EBB_EVENTS_RUNNING_SETTINGS_SETTINGS_H
#define EBB_EVENTS_RUNNING_SETTINGS_SETTINGS_H

#include <ebbsim/csv.h>
#include <ebbsim/demand.h>

struct ebb_replay_source {
    const char *file;
    ebb_names time;
    const char *stream;
    const char *name;
    struct ebb_csv_options csv;
};

struct ebb_replay_settings {
    EBB_VECTOR(struct ebb_replay_source) sources;
    double rate;
    double start;
    const char *from;
    const char *to;
};

/* Timing of a sensor's drift or failure episodes. */
struct ebb_episode_settings {
    double every;
    double length;
    const char *services;
};

struct ebb_drift_settings {
    struct ebb_episode_settings episodes;
    int quality;
    const char *to;
    const char *file;
    ebb_names time;
    struct ebb_csv_options csv;
};

struct ebb_cpu_costs {
    double event;
    double match;
    double planning;
    double startup;
    double memory;
};

struct ebb_engine_settings {
    int64_t instances;
    double memory;
    double query_memory;
};

/* Returns the bytes that engines in use and their queries occupy. */
static inline double ebb_get_engine_memory(const struct ebb_engine_settings *settings,
                                           double engine_count, double query_count) {
    return settings->memory * engine_count + settings->query_memory * query_count;
}

enum ebb_handover {
    EBB_HANDOVER_OVERLAP,
    EBB_HANDOVER_RESTART,
};

enum ebb_timing {
    EBB_TIMING_PERIODIC,
    EBB_TIMING_IRREGULAR,
};

struct ebb_running_settings {
    const char *engines;
    const char *sensors;
    const char *clients;
    enum ebb_timing timing;
    EBB_VECTOR(struct ebb_entry) payloads;
    const struct ebb_replay_settings *replay;
    EBB_VECTOR(struct ebb_drift_settings) drift;
    const struct ebb_episode_settings *failures;
    struct ebb_selection adaptation;
    enum ebb_handover handover;
    struct ebb_selection scheduler;
    struct ebb_demand demand;
    double epoch;
    double spacing;
    struct ebb_cpu_costs cpu;
    struct ebb_engine_settings engine;
    double margin;
    double patience;
    double heartbeat;
    int64_t samples;
    bool results;
    bool queries;
};

extern const struct ebb_keys ebb_replay_keys;
extern const struct ebb_keys ebb_drift_keys;
extern const struct ebb_keys ebb_failure_keys;
extern const struct ebb_keys ebb_cpu_cost_keys;
extern const struct ebb_keys ebb_event_engine_keys;

#define EBB_RUNNING_KEY(member, key_type)                                                          \
    .name = #member, .offset = offsetof(struct ebb_events_settings, running.member),               \
    .type = (key_type)

/* Entries for the table of the section's keys. */
// clang-format off
#define EBB_RUNNING_KEYS                                                                           \
    {EBB_RUNNING_KEY(engines, EBB_TEXT),                                                           \
     .help = "Tier of the engines, composer and complex services; default: the top tier"},         \
    {EBB_RUNNING_KEY(sensors, EBB_TEXT), .help = "Tier of the sensors; default: the bottom tier"}, \
    {EBB_RUNNING_KEY(clients, EBB_TEXT),                                                           \
     .help = "Tier of the clients; default: the sensors' tier"},                                   \
    {EBB_RUNNING_KEY(timing, EBB_CHOICE), .fallback = "periodic",                                  \
     .choices = (const char *const[]){"periodic", "irregular", NULL},                              \
     .help = "Whether generated events have a fixed or a random offset in each period"},           \
    {EBB_RUNNING_KEY(payloads, EBB_INTERVAL), .shape = EBB_NAMED,                                  \
     .help = "Range of each generated payload, such as speed: [0, 130]; default: [0, 100]"},       \
    {EBB_RUNNING_KEY(replay, EBB_GROUP), .optional = true, .keys = &ebb_replay_keys,               \
     .help = "Events from CSV files, instead of generated ones"},                                  \
    {EBB_RUNNING_KEY(drift, EBB_GROUP), .shape = EBB_LIST, .keys = &ebb_drift_keys,                \
     .help = "Random processes or traces that change the sensors' quality; later ones win"},       \
    {EBB_RUNNING_KEY(failures, EBB_GROUP), .optional = true, .keys = &ebb_failure_keys,            \
     .help = "Episodes in which a sensor reports availability 0 and publishes no events"},         \
    {EBB_RUNNING_KEY(adaptation, EBB_STRATEGY), .kind = "adaptation", .fallback = "incremental",   \
     .help = "Strategy that repairs a plan that violates a constraint"},                           \
    {EBB_RUNNING_KEY(handover, EBB_CHOICE), .fallback = "overlap",                                 \
     .choices = (const char *const[]){"overlap", "restart", NULL},                                 \
     .help = "Whether the old plan runs until the new one is warm, or stops at once"},             \
    {EBB_RUNNING_KEY(scheduler, EBB_STRATEGY), .kind = "scheduler", .fallback = "equal",           \
     .help = "How a request's engine is chosen"},                                                  \
    {EBB_RUNNING_KEY(demand, EBB_GROUP), .keys = &ebb_demand_keys,                                 \
     .help = "How many of the requests are active"},                                               \
    {EBB_RUNNING_KEY(epoch, EBB_DURATION), .fallback = "1s", .range = "(0, inf)",                  \
     .help = "Length of an epoch of demand"},                                                      \
    {EBB_RUNNING_KEY(spacing, EBB_DURATION), .fallback = "0s",                                     \
     .help = "Time between the first arrivals of one request and the next"},                       \
    {EBB_RUNNING_KEY(cpu, EBB_GROUP), .keys = &ebb_cpu_cost_keys,                                  \
     .help = "CPU cost of matching and planning"},                                                 \
    {EBB_RUNNING_KEY(engine, EBB_GROUP), .keys = &ebb_event_engine_keys,                           \
     .help = "The number and memory of the engines"},                                              \
    {EBB_RUNNING_KEY(margin, EBB_DURATION), .fallback = "10ms", .range = "[1e-5, inf)",            \
     .help = "Reorder delay of a query, in addition to the delay of its slowest input"},           \
    {EBB_RUNNING_KEY(patience, EBB_DURATION), .fallback = "10s", .range = "[0.001, inf)",          \
     .help = "Maximum engine backlog, and event lateness beyond the highest advertised latency"},  \
    {EBB_RUNNING_KEY(heartbeat, EBB_DURATION), .fallback = "5s", .range = "[0.01, inf)",           \
     .help = "Period of the engines' load reports and, under faults, of retransmissions"},         \
    {EBB_RUNNING_KEY(samples, EBB_INTEGER), .fallback = "96", .range = "[1, 1e6]",                 \
     .help = "Rows of the time series, each the mean since the previous row"},                     \
    {EBB_RUNNING_KEY(results, EBB_BOOL), .fallback = "false",                                      \
     .help = "Write each delivered result to results.csv, and its values to result_values.csv"},   \
    {EBB_RUNNING_KEY(queries, EBB_BOOL), .fallback = "true",                                       \
     .help = "Write the plans as stream queries to plans.csparql and plans.cqels"}
// clang-format on

#endif
