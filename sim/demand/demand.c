#include <ebbsim/csv.h>
#include <ebbsim/demand.h>

#include <gsl/gsl_statistics_double.h>
#include <stdlib.h>

/* The presets of Pournaras and Nikolic rise in 2, 4 or 8 steps, which add up to 3,200 for a
 * population of 3,000. */
constexpr int PRESET_POPULATION = 3000;
constexpr int PRESET_STEP_SUM = 3200;
constexpr int MIN_PRESET_STEP_COUNT = 2;
constexpr int NO_SCALING = 3; /* index of the choice `none` */

static const struct ebb_keys step_keys = {
    .size = sizeof(struct ebb_demand_step),
    .shorthand = "file",
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct ebb_demand_step, epoch, EBB_INTEGER), .range = "[0, 1e9]",
             .help = "First epoch of this step"},
            {EBB_KEY(struct ebb_demand_step, online, EBB_INTEGER), .range = "[0, 1e9]",
             .help = "Number online"},
            {EBB_KEY(struct ebb_demand_step, file, EBB_FILE),
             .help = "CSV file of steps, with the columns epoch and online"},
            {},
        },
};

const struct ebb_keys ebb_demand_keys = {
    .size = sizeof(struct ebb_demand),
    .shorthand = "profile",
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct ebb_demand, profile, EBB_CHOICE),
             .choices = (const char *const[]){"fixed", "up-down", "down-up", "steps", NULL},
             .help = "How demand changes over time; by default fixed, or steps if there are any"},
            {EBB_KEY(struct ebb_demand, online, EBB_SHARE), .fallback = "1",
             .help = "Fraction that is online under the profile fixed"},
            {EBB_KEY(struct ebb_demand, scaling, EBB_CHOICE), .fallback = "ss-1",
             .choices = (const char *const[]){"ss-1", "ss-2", "ss-4", "none", NULL},
             .help = "Whether up-down and down-up rise in 2, 4 or 8 steps"},
            {EBB_KEY(struct ebb_demand, period, EBB_INTEGER), .range = "[1, 1e9]",
             .help = "Epochs between steps, overriding the preset"},
            {EBB_KEY(struct ebb_demand, step, EBB_INTEGER), .range = "[1, 1e9]",
             .help = "Number that join or leave at a step, overriding the preset"},
            {EBB_KEY(struct ebb_demand, rise, EBB_INTEGER), .fallback = "320", .range = "[1, 1e6]",
             .help = "Epochs for which up-down rises, and then falls; shortened to fit the run "
                     "unless both period and step are set"},
            {EBB_KEY(struct ebb_demand, steps, EBB_GROUP), .shape = EBB_LIST, .keys = &step_keys,
             .help = "For the profile steps: a list of epoch and number online, or a CSV file"},
            EBB_CSV_KEYS(struct ebb_demand, csv),
            {},
        },
};

/* Appends a level, replacing the last one if it has the same `epoch`. */
static void add_level(struct ebb_arena *arena, struct ebb_demand_plan *plan, int64_t epoch,
                      double online) {
    if (plan->levels.count > 0 && plan->levels.items[plan->levels.count - 1].epoch == epoch) {
        plan->levels.count--;
    }
    EBB_PUSH(arena, plan->levels, {.epoch = epoch, .online = (uint32_t)lround(online)});
}

/* Returns the epochs in which the ramp rises, so that it also falls within `epoch_count`. */
static double fit_rise(struct ebb_run *run, const struct ebb_demand *demand, double epoch_count) {
    const double max_rise = fmax(epoch_count / 2, 1);
    if ((double)demand->rise <= max_rise) {
        return (double)demand->rise;
    }
    if (demand->period != EBB_UNSET && demand->step != EBB_UNSET) {
        ebb_remark(run,
                   "the run ends before the demand cycle does: demand.rise (%lld) exceeds half of "
                   "the %.0f epochs available",
                   (long long)demand->rise, epoch_count);
        return (double)demand->rise;
    }
    ebb_remark(run, "demand.rise is shortened from %lld to %g epochs to fit the run",
               (long long)demand->rise, max_rise);
    return max_rise;
}

static void add_ramp_levels(struct ebb_run *run, const struct ebb_demand *demand, int64_t start,
                            int64_t end, struct ebb_demand_plan *plan) {
    const double population = plan->population;
    const double rise = fit_rise(run, demand, fmax((double)end - (double)start, 0));
    const double period = demand->period != EBB_UNSET
                              ? (double)demand->period
                              : rise / (MIN_PRESET_STEP_COUNT << demand->scaling);
    const int step_count = (int)ceil(rise / period);
    const double step = demand->step != EBB_UNSET
                            ? (double)demand->step
                            : population * PRESET_STEP_SUM / step_count / PRESET_POPULATION;
    double online = 0;
    for (int falling = 0; falling < 2; falling++) {
        for (int i = 0; i < step_count; i++) {
            online = falling ? fmax(online - step, 0) : fmin(online + step, population);
            add_level(ebb_run_arena(run), plan, start + (int64_t)(falling * rise + i * period),
                      online);
        }
    }
    for (size_t i = 0; demand->profile == EBB_PROFILE_DOWN_UP && i < plan->levels.count; i++) {
        plan->levels.items[i].online = plan->population - plan->levels.items[i].online;
    }
}

/* `*last_epoch` is the epoch of the previous step, or -1. */
[[nodiscard]] static bool add_step(struct ebb_arena *arena, struct ebb_demand_plan *plan,
                                   int64_t epoch, int64_t online, int64_t *last_epoch,
                                   struct ebb_error *error) {
    if (epoch <= *last_epoch) {
        return ebb_bad_input(error,
                             "epoch (%lld) must be greater than the previous step's epoch (%lld)",
                             (long long)epoch, (long long)*last_epoch);
    }
    if (online > plan->population) {
        return ebb_bad_input(error, "online (%lld) exceeds the population (%u)", (long long)online,
                             plan->population);
    }
    add_level(arena, plan, epoch, (double)online);
    *last_epoch = epoch;
    return true;
}

[[nodiscard]] static bool read_count(struct ebb_csv *csv, size_t column, int64_t *count,
                                     struct ebb_error *error) {
    double value = 0;
    if (!ebb_csv_number(csv, column, &value, error)) {
        return false;
    }
    if (!(value >= 0 && value <= 1e9 && value == floor(value))) {
        return ebb_csv_reject(csv, column, error, "expected an integer from 0 to 1e9");
    }
    *count = (int64_t)value;
    return true;
}

[[nodiscard]] static bool add_rows(struct ebb_arena *arena, struct ebb_demand_plan *plan,
                                   struct ebb_csv *csv, int64_t *last_epoch,
                                   struct ebb_error *error) {
    size_t epoch_column = 0;
    size_t online_column = 0;
    if (!ebb_csv_find(csv, "epoch", &epoch_column, error) ||
        !ebb_csv_find(csv, "online", &online_column, error)) {
        return false;
    }
    while (ebb_csv_next(csv, error)) {
        int64_t epoch = 0;
        int64_t online = 0;
        if (!read_count(csv, epoch_column, &epoch, error) ||
            !read_count(csv, online_column, &online, error)) {
            return false;
        }
        if (!add_step(arena, plan, epoch, online, last_epoch, error)) {
            ebb_csv_locate(csv, epoch <= *last_epoch ? epoch_column : online_column, error);
            return false;
        }
    }
    return error->status == EBB_OK;
}

[[nodiscard]] static bool add_file(struct ebb_run *run, const struct ebb_csv_options *options,
                                   struct ebb_demand_plan *plan, const char *path,
                                   int64_t *last_epoch, struct ebb_error *error) {
    struct ebb_csv *csv = ebb_csv_open_input(run, path, options, "epoch", error);
    if (csv == NULL) {
        return false;
    }
    const int64_t previous_epoch = *last_epoch;
    const bool ok = add_rows(ebb_run_arena(run), plan, csv, last_epoch, error);
    ebb_csv_close(csv);
    return ok && (*last_epoch > previous_epoch || ebb_bad_input(error, "%s has no steps", path));
}

[[nodiscard]] static bool add_steps(struct ebb_run *run, const struct ebb_demand *demand,
                                    struct ebb_demand_plan *plan, struct ebb_error *error) {
    if (demand->steps.count == 0) {
        return ebb_reject(run, demand->profile, error,
                          "the profile steps needs `steps`: a CSV file, or a list such as "
                          "[{epoch: 100, online: 20}]");
    }
    struct ebb_arena *arena = ebb_run_arena(run);
    int64_t last_epoch = -1;
    for (size_t i = 0; i < demand->steps.count; i++) {
        const struct ebb_demand_step *step = &demand->steps.items[i];
        const int set_field_count = (step->epoch != EBB_UNSET) + (step->online != EBB_UNSET);
        if (set_field_count != (step->file != NULL ? 0 : 2)) {
            return ebb_reject(run, *step, error,
                              "a step requires either `epoch` and `online`, or `file`");
        }
        if (step->file != NULL
                ? !add_file(run, &demand->csv, plan, step->file, &last_epoch, error)
                : !add_step(arena, plan, step->epoch, step->online, &last_epoch, error)) {
            return ebb_blame(run, *step, error);
        }
    }
    return true;
}

/* Keys of another profile are not an error, because a sweep over profiles may set all of them. */
static void report_unused_keys(struct ebb_run *run, const struct ebb_demand *demand,
                               enum ebb_profile profile) {
    if (profile != EBB_PROFILE_STEPS && demand->steps.count > 0) {
        ebb_remark(run, "demand.steps has no effect unless demand.profile is steps");
    }
    if (profile != EBB_PROFILE_FIXED && demand->online != 1) {
        ebb_remark(run, "demand.online has no effect unless demand.profile is fixed");
    }
}

[[nodiscard]] static bool check_ramp_settings(struct ebb_run *run, const struct ebb_demand *demand,
                                              struct ebb_error *error) {
    const bool has_preset = demand->scaling != NO_SCALING;
    if (demand->profile == EBB_PROFILE_UNNAMED &&
        (demand->period != EBB_UNSET || demand->step != EBB_UNSET ||
         (has_preset && demand->scaling > 0))) {
        return ebb_reject(run, *demand, error,
                          "`scaling`, `period` and `step` need the `profile` up-down or down-up");
    }
    const bool is_ramp =
        demand->profile == EBB_PROFILE_UP_DOWN || demand->profile == EBB_PROFILE_DOWN_UP;
    return !is_ramp || has_preset || (demand->period != EBB_UNSET && demand->step != EBB_UNSET) ||
           ebb_reject(run, demand->scaling, error, "scaling none requires `period` and `step`");
}

bool ebb_demand_plan_within(struct ebb_run *run, const struct ebb_demand *demand,
                            uint32_t population, int64_t start, int64_t end,
                            struct ebb_demand_plan *plan, struct ebb_error *error) {
    struct ebb_arena *arena = ebb_run_arena(run);
    *plan = (struct ebb_demand_plan){.population = population};
    add_level(arena, plan, 0, 0);
    if (!check_ramp_settings(run, demand, error)) {
        return false;
    }
    enum ebb_profile profile = demand->profile;
    if (profile == EBB_PROFILE_UNNAMED) {
        profile = demand->steps.count > 0 ? EBB_PROFILE_STEPS : EBB_PROFILE_FIXED;
    }
    report_unused_keys(run, demand, profile);
    if (profile == EBB_PROFILE_STEPS) {
        return add_steps(run, demand, plan, error);
    }
    if (profile == EBB_PROFILE_FIXED) {
        add_level(arena, plan, 0, demand->online * population);
    } else {
        add_ramp_levels(run, demand, start, end, plan);
    }
    return true;
}

bool ebb_demand_plan(struct ebb_run *run, const struct ebb_demand *demand, uint32_t population,
                     int64_t start, struct ebb_demand_plan *plan, struct ebb_error *error) {
    return ebb_demand_plan_within(run, demand, population, start, INT64_MAX, plan, error);
}

size_t ebb_demand_level_at(const struct ebb_demand_plan *plan, double epoch) {
    size_t low = 0;
    size_t high = plan->levels.count;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        if ((double)plan->levels.items[middle].epoch <= epoch) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Depends only on `level_seed` and `member`, so that a larger population has nearly the same
 * members online. */
static double draw_priority(uint64_t level_seed, uint32_t member) {
    return ebb_random_uniform(&(struct ebb_random){ebb_mix(level_seed + member)});
}

/* Adds a transition to the members of lowest priority among those that can join or leave.
 * `priorities` is scratch space for the whole population. */
static void add_transitions(struct ebb_arena *arena, struct ebb_demand_turns *transitions,
                            uint32_t population, uint32_t previous_online,
                            struct ebb_demand_level level, uint64_t level_seed,
                            double *priorities) {
    const bool is_leaving = level.online < previous_online;
    uint32_t remaining_count =
        is_leaving ? previous_online - level.online : level.online - previous_online;
    size_t candidate_count = 0;
    for (uint32_t member = 0; member < population; member++) {
        if (transitions[member].epochs.count % 2 == is_leaving) {
            priorities[candidate_count++] = draw_priority(level_seed, member);
        }
    }
    const double threshold = gsl_stats_select(priorities, 1, candidate_count, remaining_count - 1);
    for (uint32_t member = 0; member < population && remaining_count > 0; member++) {
        if (transitions[member].epochs.count % 2 == is_leaving &&
            draw_priority(level_seed, member) <= threshold) {
            EBB_PUSH(arena, transitions[member].epochs, level.epoch);
            remaining_count--;
        }
    }
}

const struct ebb_demand_turns *ebb_demand_draw(const struct ebb_demand_plan *plan,
                                               struct ebb_random random, struct ebb_arena *arena) {
    struct ebb_demand_turns *transitions =
        EBB_NEW(arena, struct ebb_demand_turns, plan->population);
    double *priorities = EBB_NEW(NULL, double, plan->population);
    uint32_t online = 0;
    for (size_t i = 0; i < plan->levels.count; i++) {
        const struct ebb_demand_level level = plan->levels.items[i];
        const uint64_t level_seed = ebb_random_bits(&random);
        if (level.online != online) {
            add_transitions(arena, transitions, plan->population, online, level, level_seed,
                            priorities);
        }
        online = level.online;
    }
    free(priorities);
    return transitions;
}
