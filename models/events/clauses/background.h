/* Background knowledge: the static tables that queries join, their texts, and the clock on which
 * their dates are. Every engine has a copy. */
#ifndef EBB_EVENTS_CLAUSES_BACKGROUND_H
#define EBB_EVENTS_CLAUSES_BACKGROUND_H

#include "clauses/settings.h"

#include <ebbsim/map.h>

constexpr int EBB_MAX_TABLE_CELLS = 10000000;

/* A value is NAN if it is missing. That of a text is its index in `ebb_background.texts`. */
struct ebb_background_column {
    const char *name;
    bool is_text;
    const double *values;
};

struct ebb_background_table {
    const char *name;
    uint32_t row_count;
    EBB_VECTOR(struct ebb_background_column) columns;
    bool has_streams;
    struct ebb_map row_by_stream;
};

/* The recorded time `origin` is replayed at the simulated time `start`. */
struct ebb_replay_clock {
    double origin;
    double start;
    double rate;
};

struct ebb_background {
    struct ebb_arena *arena;
    EBB_VECTOR(struct ebb_background_table) tables;
    ebb_names texts;
    struct ebb_map text_indices;
    const char *time_zone; /* of dates that state none: the first replay source's, or NULL */
    struct ebb_replay_clock clock; /* the identity unless a replay sets it */
    uint32_t value_count;          /* of a reading; set with the workload */
};

static inline double ebb_to_recorded_time(const struct ebb_replay_clock *clock, double time) {
    return clock->origin + (time - clock->start) * clock->rate;
}

static inline double ebb_to_simulated_time(const struct ebb_replay_clock *clock, double time) {
    return clock->start + (time - clock->origin) / clock->rate;
}

struct ebb_background *ebb_background_create(struct ebb_arena *arena);

[[nodiscard]] bool ebb_background_load_table(struct ebb_run *run, struct ebb_background *background,
                                             const struct ebb_table_settings *settings,
                                             struct ebb_error *error);

/* Returns the value that represents `text`. */
double ebb_background_intern_text(struct ebb_background *background, const char *text);

/* Both return NULL if there is none of that name. */
const struct ebb_background_table *
ebb_background_find_table(const struct ebb_background *background, const char *name);
const struct ebb_background_column *
ebb_background_find_column(const struct ebb_background_table *table, const char *name);

/* Returns whether `text` is an ISO 8601 date with an optional time, and if so stores it. */
bool ebb_parse_iso_date(const char *text, const char *time_zone, double *seconds);

#endif
