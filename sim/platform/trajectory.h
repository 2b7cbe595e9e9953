/* The path of a moving host, as a sequence of legs that are generated on demand. */
#ifndef EBB_PLATFORM_TRAJECTORY_H
#define EBB_PLATFORM_TRAJECTORY_H

#include "platform/geometry.h"
#include "platform/settings.h"

/* A row of a mobility trace. */
struct ebb_trace_point {
    struct ebb_geo_point point;
    int64_t time;
};

/* What the trajectories of a tier share. */
struct ebb_movement {
    const struct ebb_waypoint_settings *waypoint; /* NULL for a trace */
    struct ebb_projection projection;
    struct ebb_area area; /* from which waypoints are drawn */
};

/* During [start_time, end_time), the host moves from `from` to `to` at a constant speed. */
struct ebb_trajectory {
    struct ebb_geo_point from;
    struct ebb_geo_point to;
    int64_t start_time;
    int64_t end_time; /* EBB_NEVER if the host stays at `from` */
    /* Of a trace: the points after `to`, in order of time */
    const struct ebb_trace_point *next_points;
    size_t next_point_count;
    /* Of random waypoints */
    struct ebb_random random;
    bool is_pause_due;
};

/* Advances to the leg that contains `time`, which must not precede the current leg. */
void ebb_advance_trajectory(struct ebb_trajectory *trajectory, const struct ebb_movement *movement,
                            int64_t time);

/* `time` must be within the current leg, or at its end. */
struct ebb_geo_point ebb_get_trajectory_point(const struct ebb_trajectory *trajectory,
                                              int64_t time);

#endif
