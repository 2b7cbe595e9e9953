/* The top-level keys of a scenario. */
#ifndef EBB_SCENARIO_SCHEMA_TOP_LEVEL_H
#define EBB_SCENARIO_SCHEMA_TOP_LEVEL_H

#include "scenario/schema/names.h"
#include "scenario/schema/registry.h"
#include "simulation/simulation.h"

#include <ebbsim/text.h>

struct ebb_scenario_metadata {
    const char *name;
    const char *description;
};

struct ebb_repeat_settings {
    int64_t seed;
    int64_t repetitions;
};

extern const struct ebb_keys ebb_metadata_keys;
extern const struct ebb_keys ebb_repeat_keys;

/* A directive is a key such as `extends` or `sweep` that is processed before decoding. */
struct ebb_directive {
    const char *name;
    const char *value; /* the syntax of the value, for the reference */
    const char *help;
};

/* Terminated by {}. */
extern const struct ebb_directive ebb_directives[];

/* Returns every valid top-level key. */
ebb_names ebb_get_top_level_names(struct ebb_arena *arena, const struct ebb_registry *registry);

/* Whether a model called `name` would collide with a top-level key or with the column `case`. */
bool ebb_is_reserved_name(struct ebb_arena *arena, const struct ebb_registry *registry,
                          const char *name);

#endif
