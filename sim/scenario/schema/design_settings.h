/* The top-level key `design`. */
#ifndef EBB_SCENARIO_SCHEMA_DESIGN_SETTINGS_H
#define EBB_SCENARIO_SCHEMA_DESIGN_SETTINGS_H

#include <ebbsim/keys.h>

enum ebb_design_method {
    EBB_DESIGN_GRID,
    EBB_DESIGN_LATIN_HYPERCUBE,
    EBB_DESIGN_SOBOL,
    EBB_DESIGN_SEARCH,
    EBB_DESIGN_METHOD_COUNT,
};

/* NULL-terminated. */
extern const char *const ebb_design_method_names[EBB_DESIGN_METHOD_COUNT + 1];

struct ebb_design_settings {
    enum ebb_design_method method;
    int64_t points;
    int64_t seed;
};

/* A schema with the single key `design`, whose struct is a pointer to the settings, or NULL. */
extern const struct ebb_keys ebb_design_keys;

#endif
