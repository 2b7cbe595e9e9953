/* UTC offsets of IANA time zones, from the C library. */
#ifndef EBB_CSV_TIME_ZONE_H
#define EBB_CSV_TIME_ZONE_H

#include <ebbsim/error.h>
#include <ebbsim/map.h>

constexpr int EBB_SECONDS_PER_HOUR = 3600;
constexpr int EBB_SECONDS_PER_DAY = 86400;

/* The UTC offsets near one day, in seconds. They are equal unless the clocks change. */
struct ebb_zone_transition {
    double time; /* UTC time of the change */
    double offset_before;
    double offset_after;
};

struct ebb_time_zone {
    const char *name;            /* NULL if no zone is set */
    struct ebb_map day_to_index; /* into `transitions` */
    EBB_VECTOR(struct ebb_zone_transition) transitions;
};

/* Fails unless `name` is NULL or in the time zone database. */
[[nodiscard]] bool ebb_time_zone_init(struct ebb_time_zone *zone, const char *name,
                                      struct ebb_arena *arena, struct ebb_error *error);

/* Returns the transition within one day of `seconds`, a local or a UTC time. It sets the TZ
 * environment variable temporarily, so it is not thread-safe. */
struct ebb_zone_transition ebb_time_zone_get_transition(struct ebb_time_zone *zone, double seconds);

#endif
