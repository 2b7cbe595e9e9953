#include "csv/time_zone.h"

#include "base/files.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

/* The years 1 to 9999 lie within this many days of 1970. */
constexpr double MAX_DAY_MAGNITUDE = 3e6;

bool ebb_time_zone_init(struct ebb_time_zone *zone, const char *name, struct ebb_arena *arena,
                        struct ebb_error *error) {
    *zone = (struct ebb_time_zone){.name = name, .day_to_index.arena = arena};
    if (name == NULL) {
        return true;
    }
    /* The C library silently treats an unknown zone as UTC. */
    const char *directory = getenv("TZDIR") != NULL ? getenv("TZDIR") : "/usr/share/zoneinfo";
    const bool is_known =
        name[0] != '/' && strchr(name, '.') == NULL &&
        strncmp(ebb_read_file_head(arena, ebb_join_path(arena, directory, name)), "TZif", 4) == 0;
    return is_known || ebb_bad_input(error,
                                     "unknown `time_zone` '%.60s'; expected a name from %s, such "
                                     "as Europe/Berlin",
                                     name, directory);
}

static double get_utc_offset(time_t time) {
    struct tm parts = {};
    localtime_r(&time, &parts);
    return (double)parts.tm_gmtoff;
}

/* Bisects the three days around `day`. */
static struct ebb_zone_transition find_transition(int64_t day) {
    time_t before = (day - 1) * EBB_SECONDS_PER_DAY;
    time_t after = (day + 2) * EBB_SECONDS_PER_DAY;
    const double offset_before = get_utc_offset(before);
    const double offset_after = get_utc_offset(after);
    while (offset_before != offset_after && after - before > 1) {
        const time_t middle = before + (after - before) / 2;
        *(get_utc_offset(middle) == offset_before ? &before : &after) = middle;
    }
    return (struct ebb_zone_transition){(double)after, offset_before, offset_after};
}

struct ebb_zone_transition ebb_time_zone_get_transition(struct ebb_time_zone *zone,
                                                        double seconds) {
    struct ebb_arena *arena = zone->day_to_index.arena;
    const int64_t day = (int64_t)fmax(fmin(floor(seconds / EBB_SECONDS_PER_DAY), MAX_DAY_MAGNITUDE),
                                      -MAX_DAY_MAGNITUDE);
    size_t *index = ebb_map_at(&zone->day_to_index, &day, sizeof day);
    if (*index == EBB_ABSENT) {
        const char *variable = getenv("TZ");
        const char *previous_zone = variable != NULL ? ebb_format(arena, "%s", variable) : NULL;
        setenv("TZ", zone->name, true);
        tzset();
        *index = zone->transitions.count;
        EBB_PUSH(arena, zone->transitions, find_transition(day));
        if (previous_zone != NULL) {
            setenv("TZ", previous_zone, true);
        } else {
            unsetenv("TZ");
        }
        tzset();
    }
    return zone->transitions.items[*index];
}
