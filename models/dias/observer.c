#include "observer.h"

#include "ground_truth.h"
#include "inspections.h"

#include <ebbsim/numbers.h>
#include <ebbsim/text.h>

constexpr double CONVERGENCE_THRESHOLD = 0.05;

struct mean {
    double sum;
    double count;
};

/* The error of one function against one reference. */
struct error_accumulator {
    const char *reference_name, *error_name, *p95_name;
    double *errors; /* of the online aggregators in this epoch */
    struct mean error;
    struct mean p95;
    struct mean step_error;
};

/* Metric names and running means for one entry of `dias.functions`. */
struct function_accumulator {
    enum ebb_function function;
    bool is_supported; /* by the protocol's `estimate` */
    const char *estimate_name;
    struct mean estimate;
    struct error_accumulator references[REFERENCE_COUNT];
};

/* A period during which a consumer is continuously online. */
struct online_interval {
    uint32_t transition_count; /* `host->turns` at the start */
    uint32_t id;               /* aggregator ID, which changes on a restart */
    bool converged;
};

struct observer {
    const struct dias_context *context;
    EBB_VECTOR(struct function_accumulator) accumulators;
    struct dias_inspections inspections;
    struct ebb_traffic traffic;
    struct ground_truth truth;
    uint64_t stopped_outcomes[EBB_SESSION_OUTCOMES]; /* of nodes that lost their state */

    double demanded_count; /* consumers in the window, summed over its epochs */
    double served_count;   /* those that had an estimate */

    /* Convergence is measured on the first supported function; NULL if there is none. */
    const struct error_accumulator *convergence_errors;
    struct online_interval *online_intervals;
    double join_count;
    double converged_count;
    double unconverged_epoch_count; /* summed over joins */

    struct ebb_table *steps;
    size_t level; /* index of the current demand level */
    int64_t step;
    bool is_step_open;
};

static void add_to_mean(struct mean *mean, double value) {
    if (!isnan(value)) {
        mean->sum += value;
        mean->count++;
    }
}

static double get_mean(struct mean mean) {
    return ebb_ratio(mean.sum, mean.count);
}

static void track_convergence(struct observer *observer, struct online_interval *interval,
                              const struct aggregator_status *status, double error) {
    if (interval->transition_count != status->transition_count || interval->id != status->id) {
        *interval = (struct online_interval){.transition_count = status->transition_count,
                                             .id = status->id};
        observer->join_count++;
    }
    if (!interval->converged) {
        interval->converged = error <= CONVERGENCE_THRESHOLD;
        observer->converged_count += interval->converged;
        observer->unconverged_epoch_count++;
    }
}

/* Stores the aggregator's errors at `index`. */
static void collect_estimate(struct observer *observer, const struct aggregator_status *status,
                             size_t index) {
    for (size_t i = 0; i < observer->accumulators.count; i++) {
        struct function_accumulator *accumulator = &observer->accumulators.items[i];
        const double estimate = status->estimates[accumulator->function];
        add_to_mean(&accumulator->estimate, estimate);
        for (size_t reference = 0; reference < REFERENCE_COUNT; reference++) {
            accumulator->references[reference].errors[index] =
                status->has_estimate ? compute_relative_error(&observer->truth.results[reference],
                                                              accumulator->function, estimate)
                                     : 1;
        }
    }
}

/* Accumulates each online aggregator's estimates and errors. Returns the number online. */
static size_t collect_estimates(const struct ebb_run *run, struct observer *observer,
                                bool is_measured) {
    const struct dias_context *context = observer->context;
    size_t online = 0;
    uint32_t served_count = 0;
    for (size_t i = 0; i < context->consumer_hosts.count; i++) {
        const struct aggregator_status *status = ebb_inspect_node(
            run, observer->inspections.aggregator, context->consumer_hosts.items[i]);
        if (status->id == 0) {
            continue;
        }
        collect_estimate(observer, status, online);
        served_count += status->has_estimate;
        if (is_measured && observer->convergence_errors != NULL) {
            track_convergence(observer, &observer->online_intervals[i], status,
                              observer->convergence_errors->errors[online]);
        }
        online++;
    }
    if (is_measured) {
        /* With clock skew, consumers may leave later than the demand says. */
        const uint32_t demanded_count = context->demand.levels.items[observer->level].online;
        observer->demanded_count += demanded_count;
        observer->served_count += EBB_MIN(served_count, demanded_count);
    }
    return online;
}

static void record_error_series(struct ebb_run *run, struct error_accumulator *accumulator,
                                size_t error_count, bool is_measured) {
    struct mean errors = {};
    for (size_t i = 0; i < error_count; i++) {
        add_to_mean(&errors, accumulator->errors[i]);
    }
    const double error = get_mean(errors);
    const double p95 = ebb_percentile(accumulator->errors, error_count, 95);
    ebb_record_series(run, accumulator->error_name, error);
    ebb_record_series(run, accumulator->p95_name, p95);
    if (is_measured) {
        add_to_mean(&accumulator->error, error);
        add_to_mean(&accumulator->p95, p95);
        add_to_mean(&accumulator->step_error, error);
    }
}

static void record_function_series(struct ebb_run *run, const struct observer *observer,
                                   struct function_accumulator *accumulator, size_t online,
                                   bool is_measured) {
    for (size_t reference = 0; reference < REFERENCE_COUNT; reference++) {
        ebb_record_series(run, accumulator->references[reference].reference_name,
                          observer->truth.results[reference].values[accumulator->function]);
    }
    ebb_record_series(run, accumulator->estimate_name,
                      accumulator->is_supported ? get_mean(accumulator->estimate) : NAN);
    accumulator->estimate = (struct mean){};
    for (size_t reference = 0; reference < REFERENCE_COUNT; reference++) {
        record_error_series(run, &accumulator->references[reference],
                            accumulator->is_supported ? online : 0, is_measured);
    }
}

static double reduce_protocol_metric(const struct ebb_run *run, const struct observer *observer,
                                     size_t metric_index) {
    const struct dias_context *context = observer->context;
    const uint32_t inspection = observer->inspections.metrics[metric_index];
    struct mean mean = {};
    double maximum = NAN;
    for (uint32_t index = 0; index < context->dias.hosts; index++) {
        const double value = *(const double *)ebb_inspect_node(run, inspection, index);
        add_to_mean(&mean, value);
        maximum = fmax(maximum, value);
    }
    switch (context->protocol->metrics[metric_index].reduction) {
    case EBB_REDUCE_SUM:
        return mean.sum;
    case EBB_REDUCE_MEAN:
        return get_mean(mean);
    default:
        return maximum;
    }
}

static void record_protocol_metrics(struct ebb_run *run, const struct observer *observer,
                                    void (*record)(struct ebb_run *run, const char *metric,
                                                   double value)) {
    const ebb_names *names = &observer->context->protocol_metric_names;
    for (size_t i = 0; i < names->count; i++) {
        record(run, names->items[i], reduce_protocol_metric(run, observer, i));
    }
}

static void end_step(struct observer *observer) {
    if (!observer->is_step_open) {
        return;
    }
    const struct dias_context *context = observer->context;
    const struct ebb_demand_level level = context->demand.levels.items[observer->level];
    ebb_table_integer(observer->steps, ++observer->step);
    ebb_table_integer(observer->steps, EBB_MAX(level.epoch, context->window.from));
    ebb_table_integer(observer->steps, level.online);
    for (size_t i = 0; i < observer->accumulators.count; i++) {
        for (size_t reference = 0; reference < REFERENCE_COUNT; reference++) {
            struct mean *error = &observer->accumulators.items[i].references[reference].step_error;
            ebb_table_number(observer->steps, get_mean(*error));
            *error = (struct mean){};
        }
    }
}

static void update_step(struct observer *observer, int64_t epoch) {
    const size_t level = ebb_demand_level_at(&observer->context->demand, (double)epoch);
    if (level != observer->level) {
        end_step(observer);
    }
    observer->level = level;
    observer->is_step_open = true;
}

void ebb_dias_observe(struct ebb_run *run, struct observer *observer, int64_t epoch) {
    const struct dias_context *context = observer->context;
    const bool is_measured = epoch >= context->window.from && epoch < context->window.to;
    if (is_measured) {
        update_step(observer, epoch);
    }
    ebb_ground_truth_update(&observer->truth, run, context, epoch);
    const size_t online = collect_estimates(run, observer, is_measured);
    const struct ebb_traffic traffic = ebb_model_traffic(run);
    ebb_record_series(run, "epoch", (double)epoch);
    ebb_record_series(run, "online", (double)online);
    ebb_record_series(run, "messages", (double)(traffic.messages - observer->traffic.messages));
    ebb_record_series(run, "bytes", (double)(traffic.bytes - observer->traffic.bytes));
    observer->traffic = traffic;
    for (size_t i = 0; i < observer->accumulators.count; i++) {
        record_function_series(run, observer, &observer->accumulators.items[i], online,
                               is_measured);
    }
    record_protocol_metrics(run, observer, ebb_record_series);
    ebb_observe_at(run, (double)(epoch + 2) * context->dias.epoch, (uint64_t)epoch + 1);
}

void ebb_dias_add_stopped_outcomes(struct observer *observer, const uint64_t *outcomes) {
    for (size_t outcome = 0; outcome < EBB_SESSION_OUTCOMES; outcome++) {
        observer->stopped_outcomes[outcome] += outcomes[outcome];
    }
}

bool ebb_dias_check_holdings(const struct ebb_run *run, const struct observer *observer,
                             struct ebb_error *error) {
    const struct dias_context *context = observer->context;
    for (size_t i = 0; i < context->consumer_hosts.count; i++) {
        const uint32_t index = context->consumer_hosts.items[i];
        const struct duplicate_status *status =
            ebb_inspect_node(run, observer->inspections.duplicate, index);
        if (status->has_duplicate) {
            return ebb_fail(error, "the aggregator of host %u counts supplier %u twice", index,
                            status->supplier);
        }
    }
    return true;
}

static void record_final_statuses(struct ebb_run *run, struct observer *observer) {
    static const char *const names[] = {"outcome.first", "outcome.replace", "outcome.duplicate",
                                        "outcome.unsuccessful", "outcome.rollback"};
    const struct dias_context *context = observer->context;
    struct mean counted = {};
    for (uint32_t index = 0; index < context->dias.hosts; index++) {
        const struct final_status *status =
            ebb_inspect_node(run, observer->inspections.final, index);
        ebb_dias_add_stopped_outcomes(observer, status->outcomes);
        add_to_mean(&counted, status->dead_supplier_count);
    }
    ebb_record(run, "dead_counted", get_mean(counted));
    if (counted.sum > 0) {
        ebb_remark(run, "DIAS aggregators still count suppliers that are down at the end; "
                        "dias.dead_counted has their number");
    }
    for (size_t outcome = 0; outcome < EBB_SESSION_OUTCOMES; outcome++) {
        ebb_record(run, names[outcome],
                   context->plan.counts_outcomes ? (double)observer->stopped_outcomes[outcome]
                                                 : NAN);
    }
}

static void record_total_traffic(struct ebb_run *run, const struct dias_context *context) {
    const struct ebb_traffic own = ebb_model_traffic(run);
    const struct ebb_traffic sampling = ebb_sampling_get_traffic(context->dias.sampling);
    ebb_record(run, "total_messages", (double)(own.messages + sampling.messages));
    ebb_record(run, "total_bytes", (double)(own.bytes + sampling.bytes));
}

void ebb_dias_summarise(struct ebb_run *run, struct observer *observer) {
    const struct dias_context *context = observer->context;
    end_step(observer);
    for (size_t reference = 0; reference < REFERENCE_COUNT; reference++) {
        for (size_t i = 0; i < observer->accumulators.count; i++) {
            const struct error_accumulator *accumulator =
                &observer->accumulators.items[i].references[reference];
            ebb_record(run, accumulator->error_name, get_mean(accumulator->error));
            ebb_record(run, accumulator->p95_name, get_mean(accumulator->p95));
        }
    }
    ebb_record(run, "availability", ebb_ratio(observer->served_count, observer->demanded_count));
    ebb_record(
        run, "catch_up_time",
        ebb_ratio(observer->unconverged_epoch_count * context->dias.epoch, observer->join_count));
    ebb_record(run, "caught_up", ebb_ratio(observer->converged_count, observer->join_count));
    record_final_statuses(run, observer);
    record_protocol_metrics(run, observer, ebb_record);
    record_total_traffic(run, context);
}

static struct function_accumulator
make_accumulator(struct ebb_arena *arena, const struct dias_context *context, int function) {
    static const char *const reference_names[REFERENCE_COUNT] = {"raw", "state"};
    static const char *const error_names[REFERENCE_COUNT] = {"error_raw", "error"};
    const char *name = ebb_dias_function_names[function];
    struct function_accumulator accumulator = {
        .function = (enum ebb_function)function,
        .is_supported = (context->protocol->lacks >> function & 1) == 0,
        .estimate_name = ebb_format(arena, "estimate.%s", name),
    };
    for (size_t reference = 0; reference < REFERENCE_COUNT; reference++) {
        accumulator.references[reference] = (struct error_accumulator){
            .reference_name = ebb_format(arena, "%s.%s", reference_names[reference], name),
            .error_name = ebb_format(arena, "%s.%s", error_names[reference], name),
            .p95_name = ebb_format(arena, "%s_p95.%s", error_names[reference], name),
            .errors = EBB_NEW(arena, double, context->consumer_hosts.count),
        };
    }
    return accumulator;
}

struct observer *ebb_dias_create_observer(struct ebb_run *run, const struct dias_context *context) {
    struct ebb_arena *arena = ebb_run_arena(run);
    struct observer *observer = EBB_NEW(arena, struct observer, 1);
    *observer = (struct observer){
        .context = context,
        .inspections = ebb_dias_add_inspections(run, context),
        .truth = ebb_ground_truth_create(arena, context->dias.hosts),
        .online_intervals = EBB_NEW(arena, struct online_interval, context->consumer_hosts.count),
    };
    const size_t function_count = context->settings->functions.count;
    observer->accumulators.items = EBB_NEW(arena, struct function_accumulator, function_count);
    observer->accumulators.count = function_count;
    const char *columns[3 + REFERENCE_COUNT * EBB_FUNCTIONS + 1] = {"step", "epoch", "dias.online"};
    for (size_t i = 0; i < function_count; i++) {
        struct function_accumulator *accumulator = &observer->accumulators.items[i];
        *accumulator = make_accumulator(arena, context, context->settings->functions.items[i]);
        if (accumulator->is_supported && observer->convergence_errors == NULL) {
            observer->convergence_errors = &accumulator->references[REFERENCE_STATE];
        }
        for (size_t reference = 0; reference < REFERENCE_COUNT; reference++) {
            columns[3 + i * REFERENCE_COUNT + reference] =
                ebb_format(arena, "dias.%s", accumulator->references[reference].error_name);
        }
    }
    observer->steps = ebb_table_open(run, "steps", columns);
    ebb_observe_at(run, context->dias.epoch, 0);
    return observer;
}
