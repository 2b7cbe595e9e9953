#include "platform/trajectory.h"

#include "platform/ticks.h"

/* Bounds the legs per simulated second in a tiny area. */
constexpr int64_t MIN_WAYPOINT_LEG_TICKS = 1'000'000;

/* These set `to`, and return the duration of the leg. */

static int64_t begin_waypoint_leg(struct ebb_trajectory *trajectory,
                                  const struct ebb_movement *movement) {
    struct ebb_random *random = &trajectory->random;
    if (trajectory->is_pause_due) {
        trajectory->is_pause_due = false;
        return ebb_to_ticks(ebb_sample_distribution(movement->waypoint->pause, random));
    }
    trajectory->is_pause_due = true;
    const double x_fraction = ebb_random_uniform(random);
    const double y_fraction = ebb_random_uniform(random);
    const struct ebb_geo_point waypoint =
        ebb_get_area_point(&movement->projection, movement->area, x_fraction, y_fraction);
    const double distance = ebb_get_distance(trajectory->from, waypoint);
    const double speed = ebb_sample_distribution(movement->waypoint->speed, random);
    if (speed == 0 || distance == 0) {
        return EBB_NEVER;
    }
    trajectory->to = waypoint;
    return EBB_MAX(ebb_to_ticks(distance / speed), MIN_WAYPOINT_LEG_TICKS);
}

static int64_t begin_trace_leg(struct ebb_trajectory *trajectory) {
    if (trajectory->next_point_count == 0) {
        return EBB_NEVER;
    }
    const struct ebb_trace_point next = *trajectory->next_points++;
    trajectory->next_point_count--;
    trajectory->to = next.point;
    return next.time - trajectory->start_time;
}

void ebb_advance_trajectory(struct ebb_trajectory *trajectory, const struct ebb_movement *movement,
                            int64_t time) {
    while (trajectory->end_time <= time && trajectory->end_time < EBB_NEVER) {
        trajectory->from = trajectory->to;
        trajectory->start_time = trajectory->end_time;
        const int64_t duration = movement->waypoint != NULL
                                     ? begin_waypoint_leg(trajectory, movement)
                                     : begin_trace_leg(trajectory);
        trajectory->end_time = EBB_MIN(trajectory->start_time + duration, EBB_NEVER);
    }
}

struct ebb_geo_point ebb_get_trajectory_point(const struct ebb_trajectory *trajectory,
                                              int64_t time) {
    if (trajectory->end_time == EBB_NEVER) {
        return trajectory->from;
    }
    return ebb_interpolate_points(trajectory->from, trajectory->to,
                                  (double)(time - trajectory->start_time) /
                                      (double)(trajectory->end_time - trajectory->start_time));
}
