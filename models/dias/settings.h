/* The section `dias` of a scenario. */
#ifndef EBB_DIAS_SETTINGS_H
#define EBB_DIAS_SETTINGS_H

#include "data/data.h"

#include <ebbsim/demand.h>
#include <ebbsim/dias.h>

enum rejoin {
    REJOIN_RESUME,
    REJOIN_FRESH,
};

enum correction_mode {
    CORRECTION_AUTO,
    CORRECTION_ALWAYS,
    CORRECTION_NEVER,
};

struct correction_settings {
    enum correction_mode when;
    int64_t guardians;
    int64_t timeout;
};

struct epoch_window {
    int64_t from;
    int64_t to; /* exclusive */
};

struct dias_settings {
    double epoch;
    int64_t start;
    struct ebb_selection protocol;
    struct ebb_dias_sessions pairwise;
    enum rejoin rejoin;
    struct correction_settings self_correction;
    EBB_VECTOR(int) functions;
    int64_t top_k;
    struct epoch_window window;
    struct data_settings data;
    struct ebb_demand demand;
};

extern const struct ebb_keys ebb_dias_keys;
extern const char *const ebb_dias_function_names[];

#endif
