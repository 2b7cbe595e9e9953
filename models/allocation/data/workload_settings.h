/* The `allocation.data` and `allocation.queries` sections of a scenario. */
#ifndef EBB_ALLOCATION_WORKLOAD_SETTINGS_H
#define EBB_ALLOCATION_WORKLOAD_SETTINGS_H

#include "query/aggregate.h"

#include <ebbsim/csv.h>
#include <ebbsim/model.h>

enum ebb_data_until {
    EBB_UNTIL_LAST,
    EBB_UNTIL_FIRST,
};

struct ebb_row_generator_settings {
    int64_t clusters;
    double spread;
    double drift;
    double outliers;
};

struct ebb_sensor_settings {
    EBB_VECTOR(const char *) files;
    const char *file;
    struct ebb_csv_options csv;
    const char *node;
    ebb_names time;
    EBB_VECTOR(const char *) columns;
    int64_t dimensions;
    double interval;
    int64_t batch;
    int64_t window;
    int64_t batches;
    enum ebb_data_until until;
    bool resample;
    struct ebb_row_generator_settings generator;
};

struct ebb_near_data_settings {
    int64_t columns;
    double width;
};

struct ebb_range_query_settings {
    int64_t per_batch;
    EBB_VECTOR(struct ebb_interval) centre;
    EBB_VECTOR(double) width;
    const struct ebb_near_data_settings *near_data;
    const char *file;
    struct ebb_csv_options csv;
    enum ebb_range_function aggregate;
    EBB_VECTOR(const char *) of;
    double margin;
};

#endif
