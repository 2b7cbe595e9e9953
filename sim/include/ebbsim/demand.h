/* Demand profiles: how many members of a population, such as consumers or requests, are online
 * over time. A model declares a key of type `EBB_GROUP` with `.keys = &ebb_demand_keys` for a
 * `struct ebb_demand` in its settings, and calls `ebb_demand_plan_within` in `prepare`. A plan
 * is immutable, so nodes may share it. */
#ifndef EBBSIM_DEMAND_H
#define EBBSIM_DEMAND_H

#include <ebbsim/csv.h>
#include <ebbsim/keys.h>
#include <ebbsim/run.h>

#pragma GCC visibility push(default)

enum ebb_profile {
    EBB_PROFILE_UNNAMED = -1,
    EBB_PROFILE_FIXED,
    EBB_PROFILE_UP_DOWN,
    EBB_PROFILE_DOWN_UP,
    EBB_PROFILE_STEPS,
};

struct ebb_demand_step {
    int64_t epoch;
    int64_t online;
    const char *file;
};

/* The decoded `demand` group of a scenario. */
struct ebb_demand {
    enum ebb_profile profile;
    double online;
    int scaling;
    int64_t period;
    int64_t step;
    int64_t rise;
    EBB_VECTOR(struct ebb_demand_step) steps;
    struct ebb_csv_options csv; /* of the files in `steps` */
};

extern const struct ebb_keys ebb_demand_keys;

struct ebb_demand_level {
    int64_t epoch; /* first epoch of the level; the model defines the epoch length */
    uint32_t online;
};

/* `levels` is not empty, starts at epoch 0 and has strictly increasing epochs. */
struct ebb_demand_plan {
    uint32_t population;
    EBB_VECTOR(struct ebb_demand_level) levels;
};

/* `up-down` and `down-up` take their first step at the epoch `start`, and their last before `end`,
 * the first epoch after the run, unless both `period` and `step` are set. For a rate, choose a
 * population such as 3,000 and scale the rate by `online / population`. */
[[nodiscard]] bool ebb_demand_plan_within(struct ebb_run *run, const struct ebb_demand *demand,
                                          uint32_t population, int64_t start, int64_t end,
                                          struct ebb_demand_plan *plan, struct ebb_error *error);

/* The same for a run whose length is unknown in `prepare`. */
[[nodiscard]] bool ebb_demand_plan(struct ebb_run *run, const struct ebb_demand *demand,
                                   uint32_t population, int64_t start, struct ebb_demand_plan *plan,
                                   struct ebb_error *error);

/* Returns the index of the level in effect at `epoch`. */
size_t ebb_demand_level_at(const struct ebb_demand_plan *plan, double epoch);

/* One member's transitions in ascending order: joins at even indices, leaves at odd ones. */
struct ebb_demand_turns {
    EBB_VECTOR(int64_t) epochs;
};

/* Samples the members that join or leave at each level. Returns an array with the transitions of
 * each member of the population. */
const struct ebb_demand_turns *ebb_demand_draw(const struct ebb_demand_plan *plan,
                                               struct ebb_random random, struct ebb_arena *arena);

#pragma GCC visibility pop

#endif
