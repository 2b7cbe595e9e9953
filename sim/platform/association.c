/* A handover happens where a trajectory leaves the Voronoi cell of the host's parent, and a
 * disconnection where it leaves the sphere of the range. Both times are solved for, not polled. */
#include "platform/association.h"

#include "platform/point_index.h"
#include "platform/positions.h"

/* A longer leg is searched in segments. The chord of one is within 8 cm of the surface. */
constexpr double MAX_SEGMENT_METERS = 2000;
/* A search stops after this many segments, which also bounds the cost of ebb_get_host_position. */
constexpr unsigned MAX_SEARCHED_SEGMENTS = 16;

/* The links of a tier's hosts to their parents. */
struct coverage {
    struct ebb_tier parents;
    struct ebb_point_index parent_index; /* empty unless the parent is the nearest */
    double squared_range;                /* as a chord; INFINITY if unlimited */
};

struct connection {
    uint32_t parent;
    bool is_in_range;
};

struct moving_host {
    struct connection next;       /* from its next update on */
    uint32_t last_serving_parent; /* EBB_NO_HOST if it has never been in range */
};

struct ebb_handover_state {
    struct coverage coverage;
    int64_t handover_time;
    struct moving_host *hosts; /* by index in the moving tier */
    uint64_t handover_count;
};

/* A straight part of a trajectory: the points `start + f * step` for f from 0 to 1. */
struct segment {
    struct ebb_geo_point start;
    struct ebb_geo_point step;
};

/* The fraction of the segment at which it becomes closer to `other` than to `current`, or INFINITY
 * if it does not approach their bisector from the side of `current`. */
static double cross_bisector(struct segment segment, struct ebb_geo_point current,
                             struct ebb_geo_point other) {
    const double rate = 2 * ebb_get_dot_product(segment.step, ebb_subtract_points(other, current));
    const double margin =
        ebb_get_squared_chord(segment.start, other) - ebb_get_squared_chord(segment.start, current);
    return rate > 0 ? fmax(margin / rate, 0) : INFINITY;
}

/* Returns the fraction at which the segment leaves the cell of `*parent`, and sets that to the next
 * parent; or returns INFINITY. Cells are convex, so it suffices to shorten the segment to the
 * bisector with whichever parent is nearest to its end, until that changes nothing. */
static double leave_cell(const struct coverage *coverage, const struct ebb_geo_point *points,
                         struct segment segment, uint32_t *parent) {
    const struct ebb_geo_point current = points[*parent];
    double exit_fraction = INFINITY;
    while (coverage->parent_index.count > 0) {
        const double end_fraction = fmin(exit_fraction, 1);
        const uint32_t nearest =
            coverage->parents.first +
            ebb_find_nearest_point(&coverage->parent_index,
                                   ebb_add_scaled_point(segment.start, segment.step, end_fraction));
        const double fraction = cross_bisector(segment, current, points[nearest]);
        if (!(fraction < end_fraction)) {
            break;
        }
        exit_fraction = fraction;
        *parent = nearest;
    }
    return exit_fraction;
}

/* The fraction at which the segment leaves the range of `centre` if `is_in_range`, or else enters
 * it. A result above 1 means that it does not. */
static double cross_range(struct segment segment, struct ebb_geo_point centre, double squared_range,
                          bool is_in_range) {
    const struct ebb_geo_point offset = ebb_subtract_points(segment.start, centre);
    const double squared_length = ebb_get_dot_product(segment.step, segment.step);
    const double closest = -ebb_get_dot_product(offset, segment.step) / squared_length;
    const double discriminant =
        closest * closest + (squared_range - ebb_get_dot_product(offset, offset)) / squared_length;
    if (is_in_range) {
        return fmax(closest + sqrt(fmax(discriminant, 0)), 0);
    }
    return closest > 0 && discriminant > 0 ? fmax(closest - sqrt(discriminant), 0) : INFINITY;
}

/* Returns the fraction at which `*connection` changes, and applies that change; or INFINITY. */
static double find_change(const struct coverage *coverage, const struct ebb_geo_point *points,
                          struct segment segment, struct connection *connection) {
    if (!ebb_is_known_point(segment.step)) { /* the host is at rest */
        return INFINITY;
    }
    uint32_t parent = connection->parent;
    const double range_fraction =
        cross_range(segment, points[parent], coverage->squared_range, connection->is_in_range);
    const double cell_fraction = leave_cell(coverage, points, segment, &parent);
    if (range_fraction <= fmin(cell_fraction, 1)) {
        connection->is_in_range = !connection->is_in_range;
        return range_fraction;
    }
    connection->parent = parent;
    return cell_fraction;
}

static int64_t get_segment_end(const struct ebb_trajectory *trajectory, int64_t time) {
    const double length = sqrt(ebb_get_squared_chord(trajectory->from, trajectory->to));
    const double duration = (double)(trajectory->end_time - trajectory->start_time);
    const int64_t max_duration = ebb_round_ticks(fmax(duration * MAX_SEGMENT_METERS / length, 1));
    return EBB_MIN(time + max_duration, trajectory->end_time);
}

/* Returns the time of the next update, and applies the change at that time to `*connection`. */
static int64_t find_next_update(const struct ebb_platform *platform,
                                struct ebb_trajectory trajectory, int64_t time,
                                struct connection *connection) {
    const struct ebb_positions *positions = platform->positions;
    const struct coverage *coverage = &platform->handovers->coverage;
    for (unsigned i = 0; i < MAX_SEARCHED_SEGMENTS && time < EBB_NEVER; i++) {
        ebb_advance_trajectory(&trajectory, &positions->movement, time);
        const int64_t end_time = get_segment_end(&trajectory, time);
        const struct ebb_geo_point start = ebb_get_trajectory_point(&trajectory, time);
        const struct segment segment = {
            start, ebb_subtract_points(ebb_get_trajectory_point(&trajectory, end_time), start)};
        const double fraction = coverage->parents.count > 0
                                    ? find_change(coverage, positions->points, segment, connection)
                                    : INFINITY;
        if (fraction <= 1) {
            return time + (int64_t)fmax(ceil(fraction * (double)(end_time - time)), 1);
        }
        time = end_time;
    }
    return time;
}

static void connect_host(struct ebb_platform *platform, uint32_t host, struct moving_host *moving,
                         int64_t now, bool is_up) {
    struct ebb_handover_state *state = platform->handovers;
    const struct connection connection = moving->next;
    platform->associations[host] = (struct ebb_association){
        now, connection.is_in_range ? now + state->handover_time : EBB_NEVER};
    ebb_set_parent(platform, host, connection.parent);
    if (connection.is_in_range) {
        state->handover_count += is_up && moving->last_serving_parent != EBB_NO_HOST &&
                                 moving->last_serving_parent != connection.parent;
        moving->last_serving_parent = connection.parent;
    }
}

static struct connection get_connection(const struct ebb_platform *platform, uint32_t host) {
    return (struct connection){platform->hosts[host].parent,
                               platform->associations == NULL ||
                                   platform->associations[host].usable_time < EBB_NEVER};
}

bool ebb_update_association(struct ebb_platform *platform, uint32_t host, int64_t now, bool is_up,
                            int64_t *next_time) {
    const struct ebb_positions *positions = platform->positions;
    const uint32_t index = host - positions->moving_tier.first;
    struct moving_host *moving = &platform->handovers->hosts[index];
    const struct connection current = get_connection(platform, host);
    const bool has_changed =
        moving->next.parent != current.parent || moving->next.is_in_range != current.is_in_range;
    if (has_changed) {
        connect_host(platform, host, moving, now, is_up);
    }
    ebb_advance_trajectory(&positions->trajectories[index], &positions->movement, now);
    *next_time = find_next_update(platform, positions->trajectories[index], now, &moving->next);
    return has_changed;
}

bool ebb_can_hand_over(const struct ebb_platform *platform, uint32_t host) {
    return platform->handovers != NULL && platform->handovers->coverage.parent_index.count > 0 &&
           host >= platform->positions->moving_tier.first;
}

uint64_t ebb_get_handover_count(const struct ebb_platform *platform) {
    return platform->handovers != NULL ? platform->handovers->handover_count : 0;
}

/* Fails unless the tier at `index` and the one above it have positions. */
[[nodiscard]] static bool require_positions(const struct ebb_platform *platform, size_t index,
                                            struct ebb_error *error) {
    if (index == 0) {
        return ebb_bad_input(error, "the top tier has no parents");
    }
    for (size_t i = index - 1; i <= index; i++) {
        if (!ebb_has_positions(platform, platform->tiers.items[i])) {
            return ebb_bad_input(error, "tier '%s' needs positions for this key",
                                 platform->tiers.items[i].name);
        }
    }
    return true;
}

[[nodiscard]] static bool create_coverage(const struct ebb_platform *platform, size_t index,
                                          const struct ebb_tier_settings *settings,
                                          const struct ebb_diagnostics *diagnostics,
                                          struct coverage *coverage, struct ebb_error *error) {
    *coverage = (struct coverage){.squared_range = INFINITY};
    if (settings->name == NULL) { /* a star, which has none of these keys */
        return true;
    }
    if (settings->parent == EBB_PARENT_NEAREST && !require_positions(platform, index, error)) {
        return ebb_locate_setting(diagnostics, settings->parent, error);
    }
    if (!isnan(settings->range) && !require_positions(platform, index, error)) {
        return ebb_locate_setting(diagnostics, settings->range, error);
    }
    if (settings->mobility != NULL && index > 0 && !require_positions(platform, index, error)) {
        return ebb_locate_setting(diagnostics, settings->mobility, error);
    }
    *coverage = (struct coverage){
        .parents = index > 0 ? platform->tiers.items[index - 1] : (struct ebb_tier){},
        .squared_range = isnan(settings->range)
                             ? INFINITY
                             : pow(ebb_convert_distance_to_chord(settings->range), 2),
    };
    if (settings->parent != EBB_PARENT_CONSECUTIVE &&
        require_positions(platform, index, &(struct ebb_error){})) {
        coverage->parent_index = ebb_create_point_index(
            platform->arena, platform->positions->points + coverage->parents.first,
            coverage->parents.count);
    }
    return true;
}

/* Without an index, child i has parent floor(i * parent count / child count). */
static uint32_t choose_parent(const struct ebb_platform *platform, const struct coverage *coverage,
                              struct ebb_tier tier, uint32_t host) {
    if (coverage->parents.count == 0) {
        return EBB_NO_HOST;
    }
    return coverage->parents.first +
           (coverage->parent_index.count > 0
                ? ebb_find_nearest_point(&coverage->parent_index, platform->positions->points[host])
                : (uint32_t)((uint64_t)(host - tier.first) * coverage->parents.count / tier.count));
}

static void create_associations(struct ebb_platform *platform, const struct coverage *coverage,
                                struct ebb_tier tier, const struct ebb_diagnostics *diagnostics) {
    if (platform->associations == NULL) {
        platform->associations =
            EBB_NEW(platform->arena, struct ebb_association, platform->host_count);
    }
    const struct ebb_geo_point *points = platform->positions->points;
    uint32_t count = 0;
    for (uint32_t host = tier.first; host < tier.first + tier.count; host++) {
        if (ebb_get_squared_chord(points[host], points[platform->hosts[host].parent]) >
            coverage->squared_range) {
            platform->associations[host].usable_time = EBB_NEVER;
            count++;
        }
    }
    if (count > 0) {
        ebb_add_info_message(diagnostics, platform->arena,
                             "%u of the %u hosts of tier '%s' start out of range of their parents",
                             count, tier.count, tier.name);
    }
}

static void create_handover_state(struct ebb_platform *platform, struct coverage coverage,
                                  double handover_seconds) {
    const struct ebb_tier tier = platform->positions->moving_tier;
    platform->handovers = EBB_NEW(platform->arena, struct ebb_handover_state, 1);
    *platform->handovers = (struct ebb_handover_state){
        .coverage = coverage,
        .handover_time = ebb_to_ticks(handover_seconds),
        .hosts = EBB_NEW(platform->arena, struct moving_host, tier.count),
    };
    for (uint32_t i = 0; i < tier.count; i++) {
        const struct connection connection = get_connection(platform, tier.first + i);
        platform->handovers->hosts[i] = (struct moving_host){
            connection, connection.is_in_range ? connection.parent : EBB_NO_HOST};
    }
}

bool ebb_needs_association(const struct ebb_tier_settings *settings, size_t tier) {
    return tier > 0 && (!isnan(settings->range) || settings->mobility != NULL);
}

bool ebb_assign_parents(struct ebb_platform *platform, const struct ebb_tier_settings *const *tiers,
                        struct ebb_platform_options options, struct ebb_error *error) {
    for (size_t i = 0; i < platform->tiers.count; i++) {
        const struct ebb_tier tier = platform->tiers.items[i];
        const struct ebb_tier_settings *settings = tiers[i];
        struct coverage coverage;
        if (!create_coverage(platform, i, settings, options.diagnostics, &coverage, error)) {
            return false;
        }
        for (uint32_t host = tier.first; host < tier.first + tier.count; host++) {
            platform->hosts[host].parent = choose_parent(platform, &coverage, tier, host);
        }
        if (ebb_needs_association(settings, i)) {
            create_associations(platform, &coverage, tier, options.diagnostics);
        }
        if (settings->mobility != NULL) {
            create_handover_state(platform, coverage, settings->handover_time);
        } else if (settings->handover_time > 0) {
            ebb_add_info_message(options.diagnostics, platform->arena,
                                 "handover_time of tier '%s' has no effect without mobility",
                                 tier.name);
        }
    }
    return true;
}
