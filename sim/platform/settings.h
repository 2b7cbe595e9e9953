/* The `platform` section. */
#ifndef EBB_PLATFORM_SETTINGS_H
#define EBB_PLATFORM_SETTINGS_H

#include "platform/distribution.h"

#include <ebbsim/csv.h>

struct ebb_area_settings {
    double width;
    double height;
};

struct ebb_positions_settings {
    const char *file;
    struct ebb_csv_options csv;
    const struct ebb_area_settings *uniform;
    const struct ebb_area_settings *grid;
};

struct ebb_waypoint_settings {
    const struct ebb_distribution *speed;
    const struct ebb_distribution *pause;
};

/* Hosts move by `trace` if it is set, and otherwise by `random_waypoint`. */
struct ebb_mobility_settings {
    int model; /* only receives the shorthand `mobility: random_waypoint` */
    struct ebb_waypoint_settings random_waypoint;
    const char *trace;
    ebb_names time;
    const char *host;
    struct ebb_csv_options csv;
};

enum ebb_parent_policy {
    EBB_PARENT_AUTO,
    EBB_PARENT_CONSECUTIVE,
    EBB_PARENT_NEAREST,
};

enum ebb_medium {
    EBB_MEDIUM_DEDICATED,
    EBB_MEDIUM_SHARED,
};

/* Hosts of one kind, and the link from each to its parent or to the hub. */
struct ebb_tier_settings {
    const char *name;
    int64_t hosts;
    int64_t cores;
    const struct ebb_distribution *speed;
    const struct ebb_distribution *latency;
    const struct ebb_distribution *bandwidth;
    const struct ebb_distribution *upload_bandwidth;
    double buffer;
    double loss;
    double cpu_power;
    double link_power;
    double idle_power;
    const struct ebb_distribution *battery;
    const struct ebb_positions_settings *positions;
    enum ebb_parent_policy parent;
    enum ebb_medium medium;
    double range;
    const struct ebb_mobility_settings *mobility;
    double handover_time;
};

enum ebb_matrix_unit {
    EBB_MATRIX_SECONDS,
    EBB_MATRIX_MILLISECONDS,
    EBB_MATRIX_MICROSECONDS,
};

enum ebb_matrix_values {
    EBB_MATRIX_ROUND_TRIP,
    EBB_MATRIX_ONE_WAY,
};

struct ebb_matrix_settings {
    const char *file;
    enum ebb_matrix_unit unit;
    enum ebb_matrix_values values;
    struct ebb_csv_options csv;
};

enum ebb_graph_kind {
    EBB_GRAPH_SMALL_WORLD,
    EBB_GRAPH_SCALE_FREE,
    EBB_GRAPH_RING,
};

struct ebb_graph_generator_settings {
    enum ebb_graph_kind kind;
    int64_t routers;
    int64_t degree;
};

struct ebb_backbone_settings {
    const char *graph;
    const struct ebb_matrix_settings *matrix;
    const struct ebb_graph_generator_settings *generate;
    const struct ebb_distribution *latency;
    const struct ebb_distribution *bandwidth;
};

enum ebb_attachment_policy {
    EBB_ATTACH_ROUND_ROBIN,
    EBB_ATTACH_RANDOM,
    EBB_ATTACH_NEAREST,
};

struct ebb_platform_settings {
    struct ebb_tier_settings star; /* also the defaults of the tiers */
    EBB_VECTOR(struct ebb_tier_settings) tiers;
    const char *file;
    const struct ebb_backbone_settings *backbone;
    enum ebb_attachment_policy attach;
};

extern const struct ebb_keys ebb_platform_keys;

#endif
