/* Signature-based query allocation, after Sagkriotis et al., "Knowledge-centric Analytics Queries
 * Allocation in Edge Computing Environments". */
#include "controller.h"
#include "edge.h"
#include "results.h"
#include "strategies/strategies.h"

static const unsigned char figures_yaml[] = {
#embed "allocation.yaml" suffix(, 0)
};

/* Per column, as stored by a controller. */
constexpr int ESTIMATED_SIGNATURE_BYTES = 128;

struct allocation {
    struct ebb_allocation_setup setup;
    struct ebb_allocation_observer observer;
    struct ebb_series_cursor series;
};

/* If controllers and edge nodes share a tier, the controllers are its first hosts. */
[[nodiscard]] static bool find_hosts(struct ebb_run *run,
                                     const struct ebb_allocation_settings *settings,
                                     struct ebb_tier *controllers, struct ebb_tier *nodes,
                                     struct ebb_error *error) {
    if (ebb_host_count(run) == 0) {
        return ebb_reject(run, *settings, error, "query allocation needs a `platform`");
    }
    const struct ebb_tier bottom = ebb_tier_at(run, ebb_tier_count(run) - 1);
    if (!ebb_tier_choose(run, &settings->controllers, ebb_tier_at(run, 0), controllers, error) ||
        !ebb_tier_choose(run, &settings->nodes, bottom, nodes, error)) {
        return false;
    }
    const bool shares_tier = controllers->first == nodes->first;
    int64_t count = shares_tier ? 1 : controllers->count;
    if (settings->controller_count != EBB_UNSET) {
        count = settings->controller_count;
    }
    if (count + shares_tier > controllers->count) {
        return ebb_reject(run, settings->controller_count, error,
                          "the tier '%s' has %u hosts, too few for %lld controllers%s",
                          controllers->name, controllers->count, (long long)count,
                          shares_tier ? " and an edge node" : "");
    }
    controllers->count = (uint32_t)count;
    if (shares_tier) {
        nodes->first += controllers->count;
        nodes->count -= controllers->count;
    }
    return true;
}

/* Counts the two window copies outside the node state: in a note and in the observer. */
static double estimate_memory(const struct ebb_allocation_setup *setup) {
    const uint32_t column_count = setup->sensors.column_count;
    const double nodes = setup->nodes.count;
    const double index = (double)(ebb_box_index_get_size(setup->nodes.count, column_count) +
                                  ebb_query_batch_get_size(setup->nodes.count));
    const double window =
        (double)ebb_row_window_get_size(column_count, setup->sensors.max_window_rows);
    return 2 * nodes * window + index +
           setup->controllers.count * (index + nodes * column_count * ESTIMATED_SIGNATURE_BYTES) +
           (double)setup->arrivals.count *
               (sizeof(struct ebb_query_record) + sizeof(struct ebb_arrival) + 3 * sizeof(double));
}

[[nodiscard]] static bool prepare_model(struct ebb_run *run, void *state, const void *section,
                                        struct ebb_error *error) {
    const struct ebb_allocation_settings *settings = section;
    struct ebb_allocation_setup *setup = &((struct allocation *)state)->setup;
    setup->settings = settings;
    setup->methods = settings->strategy.methods;
    if (setup->methods->engage == NULL &&
        (setup->methods->summarise == NULL || setup->methods->bounds == NULL)) {
        return ebb_reject(run, settings->strategy, error,
                          "'%s' needs `engage`, or `summarise` with `bounds`",
                          settings->strategy.name);
    }
    struct ebb_tier controllers;
    struct ebb_tier nodes;
    if (!find_hosts(run, settings, &controllers, &nodes, error) ||
        !ebb_require_routes(run, controllers, nodes, error) ||
        !ebb_sensors_open(run, &settings->data, nodes.count, &setup->sensors, error) ||
        !ebb_query_source_open(run, &settings->queries, &setup->sensors, &setup->queries, error) ||
        !ebb_arrivals_plan(run, &settings->demand, &setup->queries, &setup->arrivals, error)) {
        return false;
    }
    if (settings->stagger > setup->sensors.period) {
        return ebb_reject(run, settings->stagger, error,
                          "stagger (%g s) must not exceed the %g s between batches",
                          settings->stagger, setup->sensors.period);
    }
    setup->controllers =
        ebb_add_nodes(run, &ebb_controller_role, controllers, controllers.count, setup);
    const struct ebb_role edge = ebb_create_edge_role(&setup->sensors);
    setup->nodes = ebb_add_nodes(run, &edge, nodes, nodes.count, setup);
    /* The observer reads only notes, so a live run need not copy the windows of the nodes. */
    ebb_add_inspection(run, &(struct ebb_inspection){.nodes = setup->nodes});
    ebb_measure_energy(run);
    ebb_expect_memory(run, estimate_memory(setup));
    for (uint32_t i = 0; i < controllers.count; i++) {
        ebb_workload_ends(run, ebb_host_true_time(run, controllers.first + i,
                                                  setup->arrivals.end + settings->timeout));
    }
    return true;
}

static void schedule_observation(struct ebb_run *run, const struct ebb_allocation_setup *setup,
                                 uint64_t round) {
    if (round < setup->arrivals.round_count) {
        const double end =
            setup->sensors.first_batch_time + (double)(round + 1) * setup->sensors.period;
        ebb_observe_at(run, fmin(end, ebb_run_duration(run)), round);
    }
}

static bool start_model(struct ebb_run *run, void *state, struct ebb_error *) {
    struct allocation *allocation = state;
    ebb_arrivals_sort(run, allocation->setup.controllers, &allocation->setup.arrivals);
    ebb_allocation_observer_start(&allocation->observer, ebb_run_arena(run),
                                  ebb_run_has_faults(run) ? run : NULL, &allocation->setup);
    schedule_observation(run, &allocation->setup, 0);
    return true;
}

static bool observe_round(struct ebb_run *run, void *state, uint64_t round, struct ebb_error *) {
    struct allocation *allocation = state;
    ebb_allocation_observer_advance(&allocation->observer, ebb_run_now(run));
    ebb_allocation_record_series(run, &allocation->observer,
                                 ebb_run_now(run) >= ebb_run_duration(run), &allocation->series);
    schedule_observation(run, &allocation->setup, round + 1);
    return true;
}

static void handle_note(struct ebb_run *run, void *state, const struct ebb_note *note) {
    ebb_allocation_observer_handle_note(&((struct allocation *)state)->observer, note,
                                        ebb_run_now(run));
}

static bool finish_model(struct ebb_run *run, void *state, struct ebb_error *) {
    struct allocation *allocation = state;
    ebb_allocation_observer_advance(&allocation->observer, ebb_run_now(run));
    if (allocation->series.query_count < allocation->observer.arrived_count) {
        ebb_allocation_record_series(run, &allocation->observer, true, &allocation->series);
    }
    ebb_allocation_record_totals(run, &allocation->observer);
    return true;
}

static void release_model(void *state) {
    ebb_allocation_observer_free(&((struct allocation *)state)->observer);
}

const struct ebb_model ebb_allocation_model = {
    .name = "allocation",
    .help = "Range queries sent only to the edge nodes whose signature matches them",
    .keys = &ebb_allocation_keys,
    .metrics = ebb_allocation_metrics,
    .kinds =
        (const struct ebb_kind[]){{EBB_ALLOCATION_KIND, EBB_ALLOCATION_VERSION,
                                   "How edge nodes summarise rows and controllers select nodes"},
                                  {}},
    .strategies =
        EBB_STRATEGIES(&ebb_allocation_synopsis, &ebb_allocation_signature, &ebb_allocation_bounds,
                       &ebb_allocation_random, &ebb_allocation_all),
    .figures = (const char *)figures_yaml,
    .state_size = sizeof(struct allocation),
    .prepare = prepare_model,
    .start = start_model,
    .observe = observe_round,
    .note = handle_note,
    .finish = finish_model,
    .release = release_model,
};
