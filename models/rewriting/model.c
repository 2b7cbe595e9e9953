/* Query rewriting by contract, after Grunert and Heuer. */
#include "observer.h"
#include "strategies/strategies.h"

#include <pg_query.h>
#include <sqlite3.h>

constexpr int MAX_JOBS = 1000000;
/* Bounds of the default `idle_timeout`, in seconds. The minimum allows for retransmissions. */
constexpr double MIN_IDLE_TIMEOUT = 3;
constexpr double MAX_IDLE_TIMEOUT = 60;

enum observation {
    OBSERVE_ROOT,
    OBSERVE_FIRST_PERIOD, /* plus the index of the round whose period ends */
};

struct state {
    struct system system;
    struct observer observer;
    struct ebb_group hosts;
};

static const unsigned char figures_yaml[] = {
#embed "rewriting.yaml" suffix(, 0)
};

[[nodiscard]] static bool configure_rounds(struct system *system, struct ebb_run *run,
                                           struct ebb_error *error) {
    const struct rewriting_settings *settings = system->settings;
    const double span = ebb_run_duration(run) - settings->start;
    const double rounds_in_duration = ceil(span / settings->every);
    double rounds = settings->rounds != EBB_UNSET
                        ? fmin((double)settings->rounds, rounds_in_duration)
                        : rounds_in_duration;
    rounds = isnan(settings->every) && settings->rounds == EBB_UNSET ? 1 : rounds;
    if (span <= 0) {
        return ebb_reject(run, settings->start, error,
                          "expected a start before the end of the run");
    }
    if (isnan(rounds)) {
        return ebb_reject(run, settings->every, error, "`every` needs `rounds` or a `duration`");
    }
    if (rounds * (double)settings->clients * (double)system->tasks.count > MAX_JOBS) {
        return ebb_reject(run, *settings, error,
                          "rounds times clients times queries must be at most %d", MAX_JOBS);
    }
    system->rounds = (uint32_t)rounds;
    const double period = isnan(settings->every) ? span / rounds : settings->every;
    system->idle_timeout =
        !isnan(settings->idle_timeout)
            ? settings->idle_timeout
            : fmax(fmin(period / (double)system->tasks.count / 2, MAX_IDLE_TIMEOUT),
                   MIN_IDLE_TIMEOUT);
    return true;
}

[[nodiscard]] static bool configure_demand(struct system *system, struct ebb_run *run,
                                           struct ebb_error *error) {
    const struct rewriting_settings *settings = system->settings;
    if (!ebb_demand_plan_within(run, &settings->demand, (uint32_t)settings->clients, 0,
                                system->rounds, &system->demand, error)) {
        return false;
    }
    if (isnan(settings->every) && system->demand.levels.count > 1) {
        return ebb_reject(run, settings->demand, error, "demand that changes needs `every`");
    }
    for (uint32_t round = 0; round < system->rounds; round++) {
        system->jobs_per_query += ebb_count_online_clients(system, round);
    }
    return system->jobs_per_query > 0 ||
           ebb_reject(run, settings->demand, error,
                      "none of the %u `clients` is online in any of the %u rounds",
                      system->demand.population, system->rounds);
}

[[nodiscard]] static bool plan_on_all_rows(struct system *system, struct ebb_run *run,
                                           struct ebb_error *error) {
    return ebb_system_load_tables(system, run, error) &&
           ebb_system_plan_queries(system, run, error);
}

/* A query may be valid only with the types of the complete tables, as when a date column is empty
 * in the sample. */
[[nodiscard]] static bool plan_on_samples(struct system *system, struct ebb_run *run,
                                          struct ebb_error *error) {
    struct ebb_error ignored;
    return ebb_system_load_samples(system, run, error) &&
           (ebb_system_plan_queries(system, run, &ignored) || plan_on_all_rows(system, run, error));
}

[[nodiscard]] static bool prepare(struct ebb_run *run, void *memory, const void *settings,
                                  struct ebb_error *error) {
    struct state *state = memory;
    struct system *system = &state->system;
    system->arena = ebb_run_arena(run);
    system->settings = settings;
    if (!ebb_system_build_tree(system, run, error) || !ebb_system_load_rules(system, run, error) ||
        !plan_on_samples(system, run, error) || !configure_rounds(system, run, error) ||
        !configure_demand(system, run, error)) {
        return false;
    }
    uint32_t *hosts = EBB_NEW(system->arena, uint32_t, system->tree_nodes.count);
    for (size_t i = 0; i < system->tree_nodes.count; i++) {
        hosts[i] = system->tree_nodes.items[i].host;
    }
    state->hosts = ebb_place_nodes(run, &ebb_rewriting_host, hosts,
                                   (uint32_t)system->tree_nodes.count, system);
    ebb_measure_energy(run);
    ebb_workload_ends(run, INFINITY);
    return true;
}

[[nodiscard]] static bool explain(struct ebb_run *run, void *memory, FILE *out,
                                  struct ebb_error *error) {
    struct state *state = memory;
    if (!plan_on_all_rows(&state->system, run, error)) {
        return false;
    }
    ebb_system_explain(&state->system, out);
    return true;
}

/* Returns the time after which a root host that is down or has no job counts as failed. */
static double get_root_timeout(const struct system *system) {
    return 2 * (MAX_IDLE_TIMEOUT * (double)system->levels.count + system->settings->pause +
                fmax(system->settings->every, 0));
}

static void observe_period_end(const struct system *system, struct ebb_run *run, uint64_t round) {
    const double end = system->settings->start + (double)(round + 1) * system->settings->every;
    if (!isnan(end) && round < system->rounds) {
        ebb_observe_at(run, ebb_host_true_time(run, system->tree_nodes.items[0].host, end),
                       OBSERVE_FIRST_PERIOD + round);
    }
}

[[nodiscard]] static bool start(struct ebb_run *run, void *memory, struct ebb_error *error) {
    struct state *state = memory;
    struct system *system = &state->system;
    if (!plan_on_all_rows(system, run, error)) {
        return false;
    }
    for (struct task *task = system->tasks.items; task < system->tasks.items + system->tasks.count;
         task++) {
        task->executors = EBB_NEW(system->arena, struct executor *, task->plan.fragments.count);
        for (size_t i = 0; i < task->plan.fragments.count; i++) {
            task->executors[i] = ebb_executor_create(&task->plan.fragments.items[i].statement);
        }
    }
    ebb_rewriting_init_observer(&state->observer, system);
    if (isnan(ebb_run_duration(run))) {
        const double first = system->settings->start + get_root_timeout(system);
        ebb_observe_at(run, ebb_host_true_time(run, system->tree_nodes.items[0].host, first),
                       OBSERVE_ROOT);
    }
    observe_period_end(system, run, 0);
    return true;
}

/* Ends a run that has no duration once the root has been inactive for its timeout. */
static void check_root(const struct state *state, struct ebb_run *run) {
    const double timeout = get_root_timeout(&state->system);
    const bool is_busy = ebb_host_is_up(run, ebb_host_of(run, state->hosts.first)) &&
                         ebb_host_is_busy(ebb_state_of(run, state->hosts.first));
    if (is_busy || ebb_run_now(run) - state->observer.last_activity_time < timeout) {
        ebb_observe_at(run, ebb_run_now(run) + timeout, OBSERVE_ROOT);
    } else {
        ebb_workload_done(run);
    }
}

[[nodiscard]] static bool observe(struct ebb_run *run, void *memory, uint64_t tag,
                                  struct ebb_error *) {
    struct state *state = memory;
    if (tag == OBSERVE_ROOT) {
        check_root(state, run);
    } else {
        const uint32_t round = (uint32_t)(tag - OBSERVE_FIRST_PERIOD);
        ebb_rewriting_record_period(&state->observer, run, round);
        observe_period_end(&state->system, run, round + 1);
    }
    return true;
}

static void note(struct ebb_run *run, void *memory, const struct ebb_note *received) {
    ebb_rewriting_handle_note(&((struct state *)memory)->observer, run, received);
}

[[nodiscard]] static bool finish(struct ebb_run *run, void *memory, struct ebb_error *error) {
    struct state *state = memory;
    if (state->observer.failure.status != EBB_OK) {
        return ebb_fail(error, "%s", state->observer.failure.message);
    }
    ebb_rewriting_write_results(&state->observer, run);
    ebb_system_write_plans(&state->system, run);
    return true;
}

static void release(void *memory) {
    struct state *state = memory;
    const struct system *system = &state->system;
    ebb_rewriting_release_observer(&state->observer);
    for (size_t i = 0; i < system->tasks.count; i++) {
        const struct task *task = &system->tasks.items[i];
        for (size_t j = 0; task->executors != NULL && j < task->plan.fragments.count; j++) {
            ebb_executor_destroy(task->executors[j]);
        }
    }
    for (size_t i = 0; i < system->tables.count; i++) {
        ebb_sharded_table_release(&system->tables.items[i]);
    }
}

static const char *get_parser_version(void) {
    return PG_VERSION;
}

const struct ebb_model ebb_rewriting_model = {
    .name = "rewriting",
    .help =
        "SQL queries split over tiers of devices, so that as little data as possible leaves each",
    .keys = &ebb_rewriting_keys,
    .metrics = ebb_rewriting_metrics,
    .kinds = (const struct ebb_kind[]){{EBB_REWRITING_KIND, EBB_REWRITING_VERSION,
                                        "Decides which steps of a query a tier executes"},
                                       {}},
    .strategies =
        EBB_STRATEGIES(&ebb_rewriting_ship_all, &ebb_rewriting_pushdown, &ebb_rewriting_contract),
    .libraries = (const struct ebb_library[]){{"sqlite", sqlite3_libversion},
                                              {"libpg_query", get_parser_version},
                                              {}},
    .figures = (const char *)figures_yaml,
    .state_size = sizeof(struct state),
    .prepare = prepare,
    .explain = explain,
    .start = start,
    .observe = observe,
    .note = note,
    .finish = finish,
    .release = release,
    .listing = "rules",
    .list = ebb_rules_list,
};
