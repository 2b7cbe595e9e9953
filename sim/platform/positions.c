#include "platform/positions.h"

#include "platform/position_files.h"

struct position_loader {
    const struct ebb_platform *platform;
    struct ebb_positions *positions;
    const struct ebb_tier_settings *const *tiers;
    struct ebb_platform_options options;
};

static const struct ebb_area_settings *get_generated_area(const struct ebb_tier_settings *tier) {
    if (tier->positions == NULL) {
        return NULL;
    }
    return tier->positions->uniform != NULL ? tier->positions->uniform : tier->positions->grid;
}

static struct ebb_area convert_area(const struct ebb_area_settings *settings) {
    const double height = isnan(settings->height) ? settings->width : settings->height;
    return (struct ebb_area){{-settings->width / 2, -height / 2},
                             {settings->width / 2, height / 2}};
}

[[nodiscard]] static bool read_tier_positions(const struct position_loader *loader, size_t index,
                                              struct ebb_error *error) {
    const struct ebb_positions_settings *settings = loader->tiers[index]->positions;
    const struct ebb_diagnostics *diagnostics = loader->options.diagnostics;
    const struct ebb_tier tier = loader->platform->tiers.items[index];
    return settings == NULL || settings->file == NULL ||
           ebb_read_positions_file(settings, tier, loader->positions->points + tier.first,
                                   loader->options, error) ||
           ebb_locate_setting(diagnostics, settings->file, error);
}

/* A host's first position in a trace replaces the one from `positions`. */
[[nodiscard]] static bool read_mobility(const struct position_loader *loader, size_t index,
                                        struct ebb_error *error) {
    const struct ebb_tier_settings *tier_settings = loader->tiers[index];
    const struct ebb_mobility_settings *settings = tier_settings->mobility;
    const struct ebb_diagnostics *diagnostics = loader->options.diagnostics;
    const struct ebb_platform *platform = loader->platform;
    if (settings == NULL) {
        return true;
    }
    if (index + 1 < platform->tiers.count) {
        return ebb_reject_setting(diagnostics, tier_settings->mobility, error,
                                  "only the bottom tier, '%s', can move",
                                  platform->tiers.items[platform->tiers.count - 1].name);
    }
    struct ebb_positions *positions = loader->positions;
    const struct ebb_tier tier = positions->moving_tier = platform->tiers.items[index];
    positions->trajectories = EBB_NEW(platform->arena, struct ebb_trajectory, tier.count);
    if (settings->trace == NULL) {
        return true;
    }
    if (!ebb_read_mobility_trace(platform, settings, tier, positions->trajectories, loader->options,
                                 error)) {
        return ebb_locate_setting(diagnostics, settings->trace, error);
    }
    for (uint32_t i = 0; i < tier.count; i++) {
        if (positions->trajectories[i].next_point_count > 0) {
            positions->points[tier.first + i] = positions->trajectories[i].to;
        }
    }
    return true;
}

/* The bounding box of the known points. */
static struct ebb_area find_bounds(const struct ebb_projection *projection,
                                   const struct ebb_geo_point *points, size_t count) {
    struct ebb_area area = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
    for (size_t i = 0; i < count; i++) {
        const struct ebb_position position = ebb_project_point(projection, points[i]);
        area = (struct ebb_area){{fmin(area.min[0], position.x), fmin(area.min[1], position.y)},
                                 {fmax(area.max[0], position.x), fmax(area.max[1], position.y)}};
    }
    return area;
}

/* The centre of the bounding box of the known points; unknown if there are none. */
static struct ebb_geo_point find_centre(const struct ebb_geo_point *points, size_t count) {
    struct ebb_geo_point sum = {};
    for (size_t i = 0; points != NULL && i < count; i++) {
        sum = ebb_add_scaled_point(sum, points[i], 1);
    }
    if (points == NULL || !ebb_is_known_point(sum)) {
        return sum;
    }
    const struct ebb_projection projection = ebb_make_projection(sum);
    return ebb_get_area_point(&projection, find_bounds(&projection, points, count), 0.5, 0.5);
}

/* Centres the projection on the positions from files, or else on the routers. */
static struct ebb_projection choose_projection(const struct ebb_platform *platform) {
    const struct ebb_geo_point centre =
        find_centre(platform->positions->points, platform->host_count);
    if (ebb_is_known_point(centre) || platform->backbone == NULL) {
        return ebb_make_projection(centre);
    }
    const struct ebb_topology *topology = &platform->backbone->topology;
    return ebb_make_projection(find_centre(topology->router_points, topology->router_names.count));
}

/* Hosts are at the centres of cells that are nearly square, row by row from the south-west. */
static struct ebb_geo_point get_grid_point(const struct ebb_projection *projection,
                                           struct ebb_area area, uint32_t index, uint32_t count) {
    const double aspect = area.max[0] / area.max[1];
    const uint32_t row_count = (uint32_t)fmin(fmax(round(sqrt(count / aspect)), 1), count);
    const uint64_t row = (uint64_t)index * row_count / count;
    const uint64_t first = (row * count + row_count - 1) / row_count;
    const uint64_t end = ((row + 1) * count + row_count - 1) / row_count;
    return ebb_get_area_point(projection, area,
                              ((double)(index - first) + 0.5) / (double)(end - first),
                              ((double)row + 0.5) / row_count);
}

/* Sets the points of the tier that no file has given. */
static void generate_points(const struct position_loader *loader, size_t index,
                            struct ebb_area area) {
    const struct ebb_positions_settings *settings = loader->tiers[index]->positions;
    const struct ebb_tier tier = loader->platform->tiers.items[index];
    const struct ebb_projection *projection = &loader->positions->projection;
    for (uint32_t i = 0; i < tier.count; i++) {
        struct ebb_geo_point *point = &loader->positions->points[tier.first + i];
        struct ebb_random random = ebb_get_host_stream(loader->platform, loader->options.seed,
                                                       "platform.positions", tier.first + i);
        const double x_fraction = ebb_random_uniform(&random);
        const double y_fraction = ebb_random_uniform(&random);
        if (!ebb_is_known_point(*point)) {
            *point = settings->grid != NULL
                         ? get_grid_point(projection, area, i, tier.count)
                         : ebb_get_area_point(projection, area, x_fraction, y_fraction);
        }
    }
}

[[nodiscard]] static bool start_trajectories(const struct position_loader *loader,
                                             struct ebb_error *error) {
    const struct ebb_platform *platform = loader->platform;
    const struct ebb_tier_settings *settings = loader->tiers[platform->tiers.count - 1];
    struct ebb_positions *positions = loader->positions;
    const struct ebb_tier tier = positions->moving_tier;
    const struct ebb_area_settings *area = get_generated_area(settings);
    positions->movement = (struct ebb_movement){
        .waypoint = settings->mobility->trace == NULL ? &settings->mobility->random_waypoint : NULL,
        .projection = positions->projection,
        .area = area != NULL ? convert_area(area)
                             : find_bounds(&positions->projection, positions->points + tier.first,
                                           tier.count),
    };
    for (uint32_t i = 0; i < tier.count; i++) {
        struct ebb_trajectory *trajectory = &positions->trajectories[i];
        trajectory->to = positions->points[tier.first + i];
        if (!ebb_is_known_point(trajectory->to)) {
            return ebb_reject_setting(
                loader->options.diagnostics, settings->mobility, error,
                "host %s has no position%s; give the tier positions, such as {uniform: {width: "
                "1km, height: 1km}}",
                ebb_get_host_name(platform, tier.first + i),
                settings->mobility->trace != NULL ? " in the trace" : " to start from");
        }
        trajectory->random = ebb_get_host_stream(platform, loader->options.seed,
                                                 "platform.mobility", tier.first + i);
        ebb_advance_trajectory(trajectory, &positions->movement, 0);
    }
    return true;
}

bool ebb_load_positions(struct ebb_platform *platform, const struct ebb_tier_settings *const *tiers,
                        struct ebb_platform_options options, struct ebb_error *error) {
    struct ebb_positions *positions = platform->positions =
        EBB_NEW(platform->arena, struct ebb_positions, 1);
    bool has_positions = false;
    for (size_t i = 0; i < platform->tiers.count; i++) {
        has_positions |= tiers[i]->positions != NULL || tiers[i]->mobility != NULL;
    }
    if (!has_positions) {
        positions->projection = choose_projection(platform);
        return true;
    }
    positions->points = EBB_NEW(platform->arena, struct ebb_geo_point, platform->host_count);
    const struct position_loader loader = {platform, positions, tiers, options};
    for (size_t i = 0; i < platform->tiers.count; i++) {
        if (!read_tier_positions(&loader, i, error) || !read_mobility(&loader, i, error)) {
            return false;
        }
    }
    positions->projection = choose_projection(platform);
    for (size_t i = 0; i < platform->tiers.count; i++) {
        if (get_generated_area(tiers[i]) != NULL) {
            generate_points(&loader, i, convert_area(get_generated_area(tiers[i])));
        }
    }
    return positions->trajectories == NULL || start_trajectories(&loader, error);
}

static struct ebb_geo_point get_initial_point(const struct ebb_platform *platform, uint32_t host) {
    return platform->positions != NULL && platform->positions->points != NULL
               ? platform->positions->points[host]
               : (struct ebb_geo_point){};
}

static struct ebb_position project_point(const struct ebb_platform *platform,
                                         struct ebb_geo_point point) {
    return ebb_project_point(platform->positions != NULL ? &platform->positions->projection : NULL,
                             point);
}

bool ebb_has_positions(const struct ebb_platform *platform, struct ebb_tier tier) {
    return ebb_is_known_point(get_initial_point(platform, tier.first));
}

struct ebb_position ebb_get_initial_position(const struct ebb_platform *platform, uint32_t host) {
    return project_point(platform, get_initial_point(platform, host));
}

struct ebb_position ebb_get_host_position(const struct ebb_platform *platform, uint32_t host,
                                          int64_t time) {
    const struct ebb_positions *positions = platform->positions;
    if (positions == NULL || host - positions->moving_tier.first >= positions->moving_tier.count) {
        return ebb_get_initial_position(platform, host);
    }
    struct ebb_trajectory trajectory = positions->trajectories[host - positions->moving_tier.first];
    ebb_advance_trajectory(&trajectory, &positions->movement, time);
    return project_point(platform, ebb_get_trajectory_point(&trajectory, time));
}

struct ebb_position ebb_get_router_position(const struct ebb_platform *platform, uint32_t router) {
    const struct ebb_geo_point *points = platform->backbone->topology.router_points;
    return project_point(platform, points != NULL ? points[router] : (struct ebb_geo_point){});
}
