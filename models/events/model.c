/* The event-service composition model: callbacks, metrics and strategies. */
#include "clauses/background.h"
#include "export/export.h"
#include "load.h"
#include "planning/search.h"
#include "repository/hierarchy.h"
#include "results.h"
#include "running/plans/publication.h"
#include "strategies/strategies.h"

static const unsigned char figures_yaml[] = {
#embed "events.yaml" suffix(, 0)
};

[[nodiscard]] static bool load_tables(struct ebb_run *run, struct ebb_background *background,
                                      const struct ebb_events_settings *settings,
                                      struct ebb_error *error) {
    const struct ebb_replay_settings *replay = settings->running.replay;
    background->time_zone =
        replay != NULL && replay->sources.count > 0 ? replay->sources.items[0].csv.time_zone : NULL;
    for (size_t i = 0; i < settings->tables.count; i++) {
        if (!ebb_background_load_table(run, background, &settings->tables.items[i], error)) {
            return ebb_blame(run, settings->tables.items[i], error);
        }
    }
    return true;
}

[[nodiscard]] static bool prepare(struct ebb_run *run, void *state, const void *settings,
                                  struct ebb_error *error) {
    struct ebb_events *events = state;
    struct ebb_catalog *catalog = ebb_catalog_create(ebb_run_arena(run), error);
    catalog->run = run;
    events->settings = settings;
    events->catalog = catalog;
    events->repository = &catalog->repository;
    if (!load_tables(run, catalog->repository.background, settings, error)) {
        return false;
    }
    if (!ebb_catalog_load(catalog, settings, ebb_run_seed(run))) {
        return ebb_blame(run, *catalog->invalid_field, error);
    }
    if (catalog->repository.requests.count == 0) {
        return ebb_reject(run, events->settings->requests, error, "expected at least one request");
    }
    if (events->settings->composition.methods == ebb_index_composition.methods &&
        !ebb_hierarchy_build(&catalog->repository, catalog->arena, error)) {
        return ebb_blame(run, events->settings->composition, error);
    }
    struct ebb_repository *merged =
        ebb_merge_service_requests(&catalog->repository, catalog->arena);
    ebb_bind_published_services(merged, events->settings->composition, ebb_run_seed(run),
                                catalog->arena);
    for (size_t i = 0; i < catalog->warnings.count; i++) {
        ebb_remark(run, "%s", catalog->warnings.items[i]);
    }
    return ebb_running_prepare(run, &events->running, merged, &events->settings->running,
                               events->settings->composition, error);
}

static void plan_requests(struct ebb_run *run, struct ebb_events *events) {
    events->plans = ebb_plan_requests(events->repository, events->settings->composition,
                                      ebb_run_seed(run), ebb_run_arena(run));
}

[[nodiscard]] static bool explain(struct ebb_run *run, void *state, FILE *out, struct ebb_error *) {
    struct ebb_events *events = state;
    plan_requests(run, events);
    ebb_explain_plans(events->repository, events->plans, out);
    return true;
}

[[nodiscard]] static bool start(struct ebb_run *run, void *state, struct ebb_error *error) {
    struct ebb_events *events = state;
    plan_requests(run, events);
    if (events->settings->running.queries) {
        ebb_export_plans(run, events->repository, events->plans);
    }
    ebb_running_start(run, &events->running);
    return ebb_record_plans(run, events, error);
}

[[nodiscard]] static bool observe(struct ebb_run *run, void *state, uint64_t tag,
                                  struct ebb_error *error) {
    return ebb_event_observer_handle_timer(run, &((struct ebb_events *)state)->running.observer,
                                           tag, error);
}

static void handle_note(struct ebb_run *run, void *state, const struct ebb_note *note) {
    ebb_event_observer_handle_note(run, &((struct ebb_events *)state)->running.observer, note);
}

[[nodiscard]] static bool finish(struct ebb_run *run, void *state, struct ebb_error *error) {
    struct ebb_events *events = state;
    /* Summaries list metrics in recording order, so the execution metrics go first. */
    const bool finished = ebb_running_finish(run, &events->running, error);
    ebb_record_plan_metrics(run, events);
    return finished;
}

static void release(void *state) {
    ebb_event_observer_free(&((struct ebb_events *)state)->running.observer);
}

static const struct ebb_metric metrics[] = {
    {.name = "utility",
     .label = "Utility",
     .maximize = true,
     .total = true,
     .headline = true,
     .help = "Mean utility at the advertised qualities; a request without a feasible plan has 0"},
    {.name = "feasible",
     .label = "Requests met",
     .maximize = true,
     .total = true,
     .headline = true,
     .help = "Fraction of the requests that have a plan within their constraints"},
    {.name = "proved",
     .label = "Proved optimal or infeasible",
     .maximize = true,
     .total = true,
     .headline = true,
     .help = "Fraction of the requests that are proved optimal or infeasible"},
    {.name = "planning_work",
     .label = "Planning work",
     .total = true,
     .headline = true,
     .help = "Services evaluated and pattern nodes compared, over all requests"},
    {.name = "forest_work",
     .label = "Forest construction work",
     .total = true,
     .help = "Pattern nodes compared to build the reusability forest of the strategy index"},
    EBB_RUNNING_METRICS,
    {},
};

static const struct ebb_kind kinds[] = {
    {"composition", EBB_COMPOSITION_VERSION, "Chooses the services that meet an event request"},
    EBB_RUNNING_KINDS,
    {},
};

static const struct ebb_strategy *const strategies[] = {
    &ebb_optimal_composition,      &ebb_genetic_composition,
    &ebb_exhaustive_composition,   &ebb_random_composition,
    &ebb_substitution_composition, &ebb_index_composition,
    EBB_RUNNING_STRATEGIES,        NULL,
};

const struct ebb_model ebb_events_model = {
    .name = "events",
    .help = "Plans, runs and adapts compositions of event services",
    .keys = &ebb_events_keys,
    .metrics = metrics,
    .kinds = kinds,
    .strategies = strategies,
    .figures = (const char *)figures_yaml,
    .state_size = sizeof(struct ebb_events),
    .prepare = prepare,
    .explain = explain,
    .start = start,
    .observe = observe,
    .note = handle_note,
    .finish = finish,
    .release = release,
};
