/* The scenario keys that belong to no model: duration, platform, network, live, faults and observe.
 */
#ifndef EBB_SIMULATION_SETTINGS_H
#define EBB_SIMULATION_SETTINGS_H

#include "platform/settings.h"

#include <ebbsim/csv.h>
#include <ebbsim/model.h>
#include <ebbsim/text.h>

enum ebb_network_model {
    EBB_NETWORK_AUTO,
    EBB_NETWORK_EXPRESS,
    EBB_NETWORK_FLOW,
    EBB_NETWORK_LIVE,
};

struct ebb_network_settings {
    enum ebb_network_model model;
    double loss;
    double jitter;
    double mtu;
    double buffer;
};

struct ebb_live_settings {
    int64_t processes;
    double speed;
    bool latency;
};

struct ebb_churn_settings {
    const struct ebb_distribution *up;
    const struct ebb_distribution *down;
    const char *trace;
    struct ebb_csv_options csv;
    const char *tier;
};

/* A fraction of the hosts, drawn from the seed, or a list of names, numbers and globs. */
struct ebb_host_selection_settings {
    double share;
    EBB_VECTOR(const char *) hosts;
};

struct ebb_cut_settings {
    ebb_names uplinks;
    ebb_names links;
};

struct ebb_fault_event_settings {
    double at;
    double length;
    const char *tier;
    const struct ebb_host_selection_settings *crash;
    const struct ebb_host_selection_settings *recover;
    EBB_VECTOR(double) partition;
    const struct ebb_cut_settings *cut;
};

enum ebb_restart {
    EBB_RESTART_KEEP,
    EBB_RESTART_FRESH,
};

enum ebb_fault_expectation {
    EBB_FAULTS_AUTO,
    EBB_FAULTS_EXPECTED,
    EBB_FAULTS_NOT_EXPECTED,
};

struct ebb_fault_settings {
    const struct ebb_churn_settings *churn;
    EBB_VECTOR(struct ebb_fault_event_settings) events;
    enum ebb_restart restart;
    double clock_skew;
    const struct ebb_distribution *start_lag;
    enum ebb_fault_expectation expected;
};

struct ebb_observe_settings {
    double links;
    bool hosts;
};

struct ebb_simulation_settings {
    double duration;
    double invariants;
    const struct ebb_platform_settings *platform;
    struct ebb_network_settings network;
    const struct ebb_live_settings *live; /* NULL for the defaults */
    struct ebb_fault_settings faults;
    struct ebb_observe_settings observe;
};

/* These keys stand at the top level of a scenario. */
extern const struct ebb_keys ebb_simulation_keys;

/* The metrics with the prefix `network`; ends with {}. */
extern const struct ebb_metric ebb_network_metrics[];

static inline bool ebb_settings_are_live(const struct ebb_simulation_settings *settings) {
    return settings->network.model == EBB_NETWORK_LIVE && settings->platform != NULL;
}

/* Whether the settings can take a host or link down, apart from a platform file's profiles. */
bool ebb_settings_have_outages(const struct ebb_simulation_settings *settings);

/* Whether they can do that, or lose a message in any other way. */
bool ebb_settings_have_faults(const struct ebb_simulation_settings *settings);

/* Whether any host has a battery or an idle power, even of 0. */
bool ebb_settings_have_energy(const struct ebb_simulation_settings *settings);

#endif
