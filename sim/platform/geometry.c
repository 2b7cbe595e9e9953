#include "platform/geometry.h"

constexpr double RADIANS_PER_DEGREE = M_PI / 180;

static double get_norm(struct ebb_geo_point vector) {
    return sqrt(ebb_get_dot_product(vector, vector));
}

static struct ebb_geo_point scale_point(struct ebb_geo_point point, double factor) {
    return ebb_add_scaled_point((struct ebb_geo_point){}, point, factor);
}

struct ebb_geo_point ebb_make_point(double latitude, double longitude) {
    const double phi = latitude * RADIANS_PER_DEGREE;
    const double lambda = longitude * RADIANS_PER_DEGREE;
    return scale_point(
        (struct ebb_geo_point){{cos(phi) * cos(lambda), cos(phi) * sin(lambda), sin(phi)}},
        EBB_EARTH_RADIUS);
}

bool ebb_are_valid_coordinates(double latitude, double longitude) {
    return fabs(latitude) <= 90 && fabs(longitude) <= 360;
}

struct ebb_geo_point ebb_scale_to_surface(struct ebb_geo_point vector) {
    return ebb_is_known_point(vector) ? scale_point(vector, EBB_EARTH_RADIUS / get_norm(vector))
                                      : vector;
}

double ebb_get_distance(struct ebb_geo_point a, struct ebb_geo_point b) {
    return 2 * EBB_EARTH_RADIUS *
           atan2(get_norm(ebb_subtract_points(a, b)), get_norm(ebb_add_scaled_point(a, b, 1)));
}

double ebb_convert_distance_to_chord(double distance) {
    return 2 * EBB_EARTH_RADIUS * sin(fmin(distance / (2 * EBB_EARTH_RADIUS), M_PI / 2));
}

struct ebb_geo_point ebb_interpolate_points(struct ebb_geo_point a, struct ebb_geo_point b,
                                            double fraction) {
    const double angle = ebb_get_distance(a, b) / EBB_EARTH_RADIUS;
    if (angle == 0 || fraction <= 0 || fraction >= 1) {
        return fraction < 1 ? a : b;
    }
    return ebb_scale_to_surface(ebb_add_scaled_point(scale_point(a, sin((1 - fraction) * angle)), b,
                                                     sin(fraction * angle)));
}

static double get_latitude_radians(struct ebb_geo_point point) {
    return atan2(point.axes[2], hypot(point.axes[0], point.axes[1]));
}

static double get_longitude_radians(struct ebb_geo_point point) {
    return atan2(point.axes[1], point.axes[0]);
}

struct ebb_projection ebb_make_projection(struct ebb_geo_point centre) {
    const double phi = get_latitude_radians(centre);
    const double lambda = get_longitude_radians(centre);
    return (struct ebb_projection){
        .centre = {{cos(phi) * cos(lambda), cos(phi) * sin(lambda), sin(phi)}},
        .east = {{-sin(lambda), cos(lambda), 0}},
        .north = {{-sin(phi) * cos(lambda), -sin(phi) * sin(lambda), cos(phi)}},
    };
}

struct ebb_position ebb_project_point(const struct ebb_projection *projection,
                                      struct ebb_geo_point point) {
    if (!ebb_is_known_point(point)) {
        return (struct ebb_position){NAN, NAN, NAN, NAN};
    }
    const double east = ebb_get_dot_product(point, projection->east);
    const double north = ebb_get_dot_product(point, projection->north);
    const double radius = hypot(east, north);
    const double distance =
        EBB_EARTH_RADIUS * atan2(radius, ebb_get_dot_product(point, projection->centre));
    const double scale = radius > 0 ? distance / radius : 0;
    return (struct ebb_position){get_latitude_radians(point) / RADIANS_PER_DEGREE,
                                 get_longitude_radians(point) / RADIANS_PER_DEGREE, scale * east,
                                 scale * north};
}

struct ebb_geo_point ebb_get_area_point(const struct ebb_projection *projection,
                                        struct ebb_area area, double x_fraction,
                                        double y_fraction) {
    const double x = area.min[0] + x_fraction * (area.max[0] - area.min[0]);
    const double y = area.min[1] + y_fraction * (area.max[1] - area.min[1]);
    const double distance = hypot(x, y);
    const double angle = distance / EBB_EARTH_RADIUS;
    const double scale = distance > 0 ? EBB_EARTH_RADIUS * sin(angle) / distance : 0;
    const struct ebb_geo_point axis =
        scale_point(projection->centre, EBB_EARTH_RADIUS * cos(angle));
    return ebb_add_scaled_point(ebb_add_scaled_point(axis, projection->east, scale * x),
                                projection->north, scale * y);
}
