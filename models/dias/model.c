/* DIAS, after Pournaras and Nikolic, "On-demand Self-adaptive Data Analytics in Large-scale
 * Decentralized Networks". */
#include "host.h"
#include "metrics.h"
#include "observer.h"
#include "strategies.h"

static const unsigned char figures_yaml[] = {
#embed "dias.yaml" suffix(, 0)
};

constexpr uint32_t MAX_EPOCHS = 100 * 1000 * 1000;
constexpr size_t STATE_BYTES = 48; /* per possible state, while the state table is built */

struct dias_model {
    struct dias_context context;
    struct observer *observer;
};

[[nodiscard]] static bool check_functions(struct ebb_run *run, struct dias_context *context,
                                          struct ebb_error *error) {
    const struct dias_settings *settings = context->settings;
    unsigned selected_mask = 0;
    for (size_t i = 0; i < settings->functions.count; i++) {
        const int function = settings->functions.items[i];
        if (selected_mask >> function & 1) {
            return ebb_reject(run, settings->functions, error, "%s is listed twice",
                              ebb_dias_function_names[function]);
        }
        selected_mask |= 1U << function;
    }
    context->dias.catalogue.top_k = selected_mask >> EBB_TOP_K & 1 ? (uint32_t)settings->top_k : 0;
    if (selected_mask != 0 && (selected_mask & ~context->protocol->lacks) == 0) {
        ebb_remark(run, "the DIAS protocol %s computes none of dias.functions",
                   settings->protocol.name);
    }
    return selected_mask != 0 ||
           ebb_reject(run, settings->functions, error, "expected at least one function");
}

[[nodiscard]] static bool check_strategies(struct ebb_run *run, const struct dias_context *context,
                                           struct ebb_error *error) {
    const struct dias_settings *settings = context->settings;
    const struct ebb_discovery *discovery = settings->pairwise.discovery.methods;
    if (context->protocol->plan == NULL || context->protocol->estimate == NULL) {
        return ebb_reject(run, settings->protocol, error,
                          "protocol %s must define `plan` and `estimate`", settings->protocol.name);
    }
    if (context->protocol->needs_states && !is_quantised(context)) {
        return ebb_reject(
            run, settings->data.states, error,
            "protocol %s needs a number of states; none works with relay and push-sum",
            settings->protocol.name);
    }
    return discovery->discover != NULL ||
           ebb_reject(run, settings->pairwise.discovery, error,
                      "discovery %s must define `discover`", settings->pairwise.discovery.name);
}

[[nodiscard]] static bool prepare_protocol_metrics(struct ebb_run *run,
                                                   struct dias_context *context,
                                                   struct ebb_error *error) {
    const struct ebb_selection *protocol = &context->settings->protocol;
    for (const struct ebb_protocol_metric *metric = context->protocol->metrics;
         metric != NULL && metric->name != NULL; metric++) {
        const char *name = ebb_format(ebb_run_arena(run), "custom.%s", metric->name);
        if (metric->measure == NULL || ebb_names_have(&context->protocol_metric_names, name)) {
            return ebb_reject(run, *protocol, error,
                              "metric %s of protocol %s must be declared once, with `measure`",
                              metric->name, protocol->name);
        }
        EBB_PUSH(ebb_run_arena(run), context->protocol_metric_names, name);
    }
    return true;
}

[[nodiscard]] static bool prepare_data(struct ebb_run *run, struct dias_context *context,
                                       struct ebb_error *error) {
    const struct data_settings *data = &context->settings->data;
    const uint32_t host_count = context->dias.hosts;
    if (data->file.count > 0) {
        if (!ebb_readings_load(run, data, host_count, &context->readings, error)) {
            return false;
        }
        ebb_remark(run, "DIAS data: %u suppliers with %u readings each, from %s%s", host_count,
                   context->readings.length, data->file.items[0],
                   data->file.count > 1 ? " and the files after it" : "");
        return true;
    }
    if (data->layout != LAYOUT_WIDE || data->columns.count > 0 || data->time.count > 0 ||
        data->day != NULL) {
        return ebb_reject(run, *data, error, "`layout`, `columns`, `time` and `day` need a `file`");
    }
    const int64_t length = data->readings != EBB_UNSET ? data->readings : READINGS_PER_DAY;
    if (length * host_count > MAX_READINGS) {
        return ebb_reject(run, data->readings, error,
                          "readings (%lld) exceeds the maximum of %u for %u suppliers",
                          (long long)length, MAX_READINGS / host_count, host_count);
    }
    context->readings = (struct readings){.suppliers = host_count, .length = (uint32_t)length};
    ebb_remark(run, "DIAS data: %u generated households with %u readings each", host_count,
               context->readings.length);
    return true;
}

[[nodiscard]] static bool prepare_epochs(struct ebb_run *run, struct dias_context *context,
                                         struct ebb_error *error) {
    const struct dias_settings *settings = context->settings;
    const double end = (double)get_readings_end_epoch(context) * settings->epoch;
    const double duration = isnan(ebb_run_duration(run)) ? end : ebb_run_duration(run);
    const double epochs = ceil(duration / settings->epoch);
    if (epochs > MAX_EPOCHS) {
        return ebb_reject(run, settings->epoch, error,
                          "duration / epoch gives %.0f epochs; the maximum is %u", epochs,
                          MAX_EPOCHS);
    }
    context->dias.epochs = (int64_t)epochs;
    if (context->dias.epochs <= settings->start) {
        ebb_remark(run, "DIAS aggregates nothing: the run ends before dias.start, epoch %lld",
                   (long long)settings->start);
    }
    ebb_workload_ends(run, end);
    return true;
}

[[nodiscard]] static bool prepare_window(struct ebb_run *run, struct dias_context *context,
                                         struct ebb_error *error) {
    const struct dias_settings *settings = context->settings;
    struct epoch_window *window = &context->window;
    window->from = settings->window.from != EBB_UNSET ? settings->window.from : settings->start;
    window->to = settings->window.to != EBB_UNSET ? settings->window.to : INT64_MAX;
    if (settings->window.from >= context->dias.epochs) {
        return ebb_reject(run, settings->window.from, error,
                          "from (%lld) must be less than the number of epochs in the run (%lld)",
                          (long long)window->from, (long long)context->dias.epochs);
    }
    if (window->to <= window->from) {
        return ebb_reject(run, settings->window.to, error,
                          "to (%lld) must be greater than the first measured epoch (%lld)",
                          (long long)window->to, (long long)window->from);
    }
    if (window->to < context->dias.epochs) {
        ebb_remark(run, "DIAS errors cover the epochs %lld to %lld of %lld (dias.window)",
                   (long long)window->from, (long long)window->to - 1,
                   (long long)context->dias.epochs);
    }
    return true;
}

[[nodiscard]] static bool prepare_consumers(struct ebb_run *run, struct dias_context *context,
                                            struct ebb_error *error) {
    const struct dias_settings *settings = context->settings;
    struct ebb_arena *arena = ebb_run_arena(run);
    const uint32_t host_count = context->dias.hosts;
    if (!ebb_demand_plan_within(run, &settings->demand, host_count, settings->start,
                                context->dias.epochs, &context->demand, error)) {
        return false;
    }
    const struct ebb_demand_turns *transitions = ebb_demand_draw(
        &context->demand, ebb_random_stream(ebb_run_seed(run), "dias.demand", 0), arena);
    context->transitions = transitions;
    for (uint32_t host = 0; host < host_count; host++) {
        const uint32_t join_count = (uint32_t)(transitions[host].epochs.count + 1) / 2;
        if (join_count > 0) {
            EBB_PUSH(arena, context->consumer_hosts, host);
            context->dias.aggregators += settings->rejoin == REJOIN_FRESH ? join_count : 1;
        }
    }
    return true;
}

static double estimate_memory(const struct dias_context *context) {
    const double host = context->plan.heap + sizeof(struct ebb_demand_turns) +
                        context->readings.length * (sizeof(double) + 1.0) +
                        context->dias.catalogue.states * (double)STATE_BYTES;
    return host * context->dias.hosts + (double)ebb_dias_get_heap_aggregator_size(context) *
                                            (double)context->consumer_hosts.count;
}

static struct ebb_dias make_shared_configuration(struct ebb_run *run,
                                                 const struct dias_settings *settings) {
    const struct correction_settings *correction = &settings->self_correction;
    const bool has_self_correction = correction->when == CORRECTION_AUTO
                                         ? ebb_run_has_faults(run)
                                         : correction->when == CORRECTION_ALWAYS;
    if (correction->when == CORRECTION_AUTO && has_self_correction) {
        ebb_remark(run, "dias.self_correction: auto resolves to always, because the study can lose "
                        "hosts or messages");
    } else if (correction->when == CORRECTION_AUTO) {
        ebb_remark(run, "dias.self_correction: auto resolves to never, because the study has no "
                        "faults");
    }
    return (struct ebb_dias){
        .settings = settings->protocol.settings,
        .sampling = ebb_run_needed(run),
        .epoch = settings->epoch,
        .hosts = ebb_sampling_get_hosts(ebb_run_needed(run)).count,
        .guardians = has_self_correction ? (uint32_t)correction->guardians : 0,
        .timeout = (uint32_t)correction->timeout,
        .lasting_ids = settings->rejoin != REJOIN_FRESH && !ebb_run_restarts_fresh(run),
        .lossy = ebb_run_has_faults(run),
        .sessions = settings->pairwise,
    };
}

[[nodiscard]] static bool prepare_model(struct ebb_run *run, void *state, const void *section,
                                        struct ebb_error *error) {
    const struct dias_settings *settings = section;
    struct dias_context *context = &((struct dias_model *)state)->context;
    context->settings = settings;
    context->protocol = settings->protocol.methods;
    context->dias = make_shared_configuration(run, settings);
    context->tier = ebb_sampling_get_hosts(context->dias.sampling);
    if (!check_functions(run, context, error) || !check_strategies(run, context, error) ||
        !prepare_protocol_metrics(run, context, error) || !prepare_data(run, context, error) ||
        !prepare_epochs(run, context, error) || !prepare_window(run, context, error) ||
        !prepare_consumers(run, context, error)) {
        return false;
    }
    context->dias.catalogue.states =
        is_quantised(context) ? (uint32_t)settings->data.states : context->readings.length;
    context->protocol->plan(&context->dias, ebb_run_arena(run), &context->plan);
    context->dias.shared = context->plan.shared;
    ebb_expect_memory(run, estimate_memory(context));
    const struct ebb_role role = ebb_dias_make_role(context);
    context->nodes = ebb_add_nodes(run, &role, context->tier, context->tier.count, context);
    return true;
}

static void generate_readings(struct ebb_run *run, struct readings *readings) {
    const size_t length = readings->length;
    readings->values = EBB_NEW(ebb_run_arena(run), double, length * readings->suppliers);
    for (uint32_t supplier = 0; supplier < readings->suppliers; supplier++) {
        ebb_household_generate(ebb_random_stream(ebb_run_seed(run), "dias.data", supplier),
                               readings->values + supplier * length, readings->length);
    }
}

[[nodiscard]] static bool start_model(struct ebb_run *run, void *state, struct ebb_error *) {
    struct dias_model *dias = state;
    struct dias_context *context = &dias->context;
    struct ebb_arena *arena = ebb_run_arena(run);
    if (context->readings.values == NULL) {
        generate_readings(run, &context->readings);
    }
    if (is_quantised(context)) {
        context->states = ebb_states_extract(&context->readings, arena, &context->dias.catalogue);
    } else {
        ebb_states_copy_readings(&context->readings, arena, &context->dias.catalogue);
    }
    dias->observer = ebb_dias_create_observer(run, context);
    return true;
}

[[nodiscard]] static bool observe_epoch(struct ebb_run *run, void *state, uint64_t epoch,
                                        struct ebb_error *) {
    ebb_dias_observe(run, ((struct dias_model *)state)->observer, (int64_t)epoch);
    return true;
}

static void handle_note(struct ebb_run *, void *state, const struct ebb_note *note) {
    ebb_dias_add_stopped_outcomes(((struct dias_model *)state)->observer, note->data);
}

[[nodiscard]] static bool check_invariant(const struct ebb_run *run, const void *state,
                                          struct ebb_error *error) {
    return ebb_dias_check_holdings(run, ((const struct dias_model *)state)->observer, error);
}

[[nodiscard]] static bool finish_model(struct ebb_run *run, void *state, struct ebb_error *) {
    ebb_dias_summarise(run, ((struct dias_model *)state)->observer);
    return true;
}

static const struct ebb_kind kinds[] = {
    {"protocol", EBB_PROTOCOL_VERSION, "How suppliers' states reach the aggregators"},
    {"discovery", EBB_DISCOVERY_VERSION, "Which peers a pairwise disseminator contacts"},
    {},
};

const struct ebb_model ebb_dias_model = {
    .name = "dias",
    .help = "Aggregation for consumers that join and leave (Pournaras and Nikolic)",
    .needs = "sampling",
    .keys = &ebb_dias_keys,
    .metrics = ebb_dias_metrics,
    .kinds = kinds,
    .strategies = EBB_STRATEGIES(&ebb_pairwise_protocol, &ebb_push_sum_protocol,
                                 &ebb_relay_protocol, &ebb_gossip_discovery, &ebb_blind_discovery),
    .figures = (const char *)figures_yaml,
    .state_size = sizeof(struct dias_model),
    .prepare = prepare_model,
    .start = start_model,
    .observe = observe_epoch,
    .note = handle_note,
    .invariant = check_invariant,
    .finish = finish_model,
};
