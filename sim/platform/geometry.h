/* Points on a spherical Earth, as vectors from its centre in metres. The chord between two points
 * grows with their great-circle distance, so both select the same nearest point. */
#ifndef EBB_PLATFORM_GEOMETRY_H
#define EBB_PLATFORM_GEOMETRY_H

#include <ebbsim/position.h>

#include <math.h>

constexpr double EBB_EARTH_RADIUS = 6371e3;

/* The zero vector is an unknown point. */
struct ebb_geo_point {
    double axes[3];
};

/* An azimuthal equidistant projection. The members are orthogonal unit vectors. */
struct ebb_projection {
    struct ebb_geo_point centre;
    struct ebb_geo_point east;
    struct ebb_geo_point north;
};

/* A rectangle in the coordinates x and y of a projection. */
struct ebb_area {
    double min[2];
    double max[2];
};

static inline struct ebb_geo_point ebb_add_scaled_point(struct ebb_geo_point a,
                                                        struct ebb_geo_point b, double factor) {
    return (struct ebb_geo_point){{a.axes[0] + factor * b.axes[0], a.axes[1] + factor * b.axes[1],
                                   a.axes[2] + factor * b.axes[2]}};
}

static inline struct ebb_geo_point ebb_subtract_points(struct ebb_geo_point a,
                                                       struct ebb_geo_point b) {
    return ebb_add_scaled_point(a, b, -1);
}

static inline double ebb_get_dot_product(struct ebb_geo_point a, struct ebb_geo_point b) {
    return a.axes[0] * b.axes[0] + a.axes[1] * b.axes[1] + a.axes[2] * b.axes[2];
}

static inline double ebb_get_squared_chord(struct ebb_geo_point a, struct ebb_geo_point b) {
    const struct ebb_geo_point difference = ebb_subtract_points(a, b);
    return ebb_get_dot_product(difference, difference);
}

static inline bool ebb_is_known_point(struct ebb_geo_point point) {
    return ebb_get_dot_product(point, point) > 0;
}

/* The arguments are in degrees. */
struct ebb_geo_point ebb_make_point(double latitude, double longitude);

bool ebb_are_valid_coordinates(double latitude, double longitude);

/* The point of the surface in the direction of `vector`; unknown for the zero vector. */
struct ebb_geo_point ebb_scale_to_surface(struct ebb_geo_point vector);

/* The great-circle distance. */
double ebb_get_distance(struct ebb_geo_point a, struct ebb_geo_point b);

double ebb_convert_distance_to_chord(double distance);

/* The point at `fraction` of the great-circle arc from `a` to `b`. */
struct ebb_geo_point ebb_interpolate_points(struct ebb_geo_point a, struct ebb_geo_point b,
                                            double fraction);

/* An unknown `centre` stands for latitude and longitude 0. */
struct ebb_projection ebb_make_projection(struct ebb_geo_point centre);
struct ebb_position ebb_project_point(const struct ebb_projection *projection,
                                      struct ebb_geo_point point);

/* The point at the given fractions of the area's width and height. */
struct ebb_geo_point ebb_get_area_point(const struct ebb_projection *projection,
                                        struct ebb_area area, double x_fraction, double y_fraction);

#endif
