/* The scenario's `allocation` section, and the model's metrics. */
#ifndef EBB_ALLOCATION_SETTINGS_H
#define EBB_ALLOCATION_SETTINGS_H

#include "data/workload_settings.h"

#include <ebbsim/demand.h>
#include <ebbsim/model.h>

enum ebb_query_transport {
    EBB_QUERY_DATAGRAM,
    EBB_QUERY_RELIABLE,
};

struct ebb_allocation_settings {
    const char *controllers;
    int64_t controller_count;
    const char *nodes;
    struct ebb_sensor_settings data;
    struct ebb_range_query_settings queries;
    struct ebb_demand demand;
    struct ebb_selection strategy;
    double update_threshold;
    double stagger;
    enum ebb_query_transport query_transport;
    double timeout;
    double row_cost;
};

extern const struct ebb_keys ebb_allocation_keys;
extern const struct ebb_metric ebb_allocation_metrics[];

#endif
