#include "inspections.h"

#include "ground_truth.h"
#include "host.h"

#include <string.h>

struct inspector {
    const struct dias_context *context;
    const struct ebb_protocol_metric *metric;
    uint32_t *dead_suppliers; /* filled in by the first call of `inspect_final_state` */
    uint32_t dead_supplier_count;
    bool has_dead_suppliers_listed;
};

static bool is_host_up(const struct ebb_run *run, const struct dias_context *context,
                       uint32_t index) {
    return ebb_host_is_up(run, context->tier.first + index);
}

static const struct ebb_dias_host *get_host(const struct ebb_run *run,
                                            const struct dias_context *context, uint32_t index) {
    return ebb_state_of(run, context->nodes.first + index);
}

/* Returns NULL unless the host is up and its aggregator is online. */
static const struct ebb_dias_host *
get_online_host(const struct ebb_run *run, const struct dias_context *context, uint32_t index) {
    const struct ebb_dias_host *host = get_host(run, context, index);
    return host->aggregator_id != 0 && is_host_up(run, context, index) ? host : NULL;
}

static void inspect_aggregator(const struct ebb_run *run, void *inspector, uint32_t index,
                               void *result) {
    const struct dias_context *context = ((const struct inspector *)inspector)->context;
    const struct ebb_dias_host *host = get_online_host(run, context, index);
    struct aggregator_status *status = result;
    if (host == NULL) {
        return;
    }
    status->id = host->aggregator_id;
    status->transition_count = host->turns;
    for (size_t function = 0; function < EBB_FUNCTIONS; function++) {
        status->estimates[function] = NAN;
    }
    status->has_estimate = context->protocol->estimate(&context->dias, host, status->estimates);
    if (!status->has_estimate) {
        ebb_dias_evaluate_empty_set(status->estimates);
    }
}

static void inspect_holdings(const struct ebb_run *run, void *inspector, uint32_t index,
                             void *result) {
    const struct dias_context *context = ((const struct inspector *)inspector)->context;
    const struct ebb_dias_host *host = get_online_host(run, context, index);
    struct duplicate_status *status = result;
    status->has_duplicate =
        host != NULL && context->protocol->holdings != NULL &&
        ebb_holdings_find_double(context->protocol->holdings(&context->dias, host),
                                 &context->dias.catalogue, &status->supplier);
}

static bool is_counted(const struct dias_context *context, const struct ebb_dias_host *host,
                       uint32_t supplier) {
    const struct ebb_protocol *protocol = context->protocol;
    return protocol->counts_supplier != NULL
               ? protocol->counts_supplier(&context->dias, host, supplier)
               : ebb_holds_supplier(protocol->holdings(&context->dias, host),
                                    &context->dias.catalogue, supplier);
}

static void list_dead_suppliers(const struct ebb_run *run, struct inspector *inspector) {
    for (uint32_t supplier = 0; supplier < inspector->context->dias.hosts; supplier++) {
        if (!is_host_up(run, inspector->context, supplier)) {
            inspector->dead_suppliers[inspector->dead_supplier_count++] = supplier;
        }
    }
    inspector->has_dead_suppliers_listed = true;
}

static void inspect_final_state(const struct ebb_run *run, void *argument, uint32_t index,
                                void *result) {
    struct inspector *inspector = argument;
    const struct dias_context *context = inspector->context;
    struct final_status *status = result;
    memcpy(status->outcomes, ebb_dias_get_outcomes(context, get_host(run, context, index)),
           sizeof status->outcomes);
    const struct ebb_dias_host *host = get_online_host(run, context, index);
    if (host == NULL ||
        (context->protocol->counts_supplier == NULL && context->protocol->holdings == NULL)) {
        status->dead_supplier_count = NAN;
        return;
    }
    if (!inspector->has_dead_suppliers_listed) {
        list_dead_suppliers(run, inspector);
    }
    for (uint32_t i = 0; i < inspector->dead_supplier_count; i++) {
        status->dead_supplier_count += is_counted(context, host, inspector->dead_suppliers[i]);
    }
}

/* The result is NAN unless the node has started and its host is up. */
static void inspect_metric(const struct ebb_run *run, void *argument, uint32_t index,
                           void *result) {
    const struct inspector *inspector = argument;
    const struct dias_context *context = inspector->context;
    const struct ebb_dias_host *host = get_host(run, context, index);
    *(double *)result = host->outcomes != NULL && is_host_up(run, context, index)
                            ? inspector->metric->measure(&context->dias, host)
                            : NAN;
}

static uint32_t add_inspection(struct ebb_run *run, struct inspector inspector, unsigned callbacks,
                               size_t result_size,
                               typeof(((struct ebb_inspection){}).inspect) inspect) {
    return ebb_add_inspection(
        run, &(struct ebb_inspection){inspector.context->nodes, callbacks, result_size, inspect,
                                      ebb_copy(ebb_run_arena(run), &inspector, sizeof inspector)});
}

struct dias_inspections ebb_dias_add_inspections(struct ebb_run *run,
                                                 const struct dias_context *context) {
    struct ebb_arena *arena = ebb_run_arena(run);
    struct inspector inspector = {.context = context,
                                  .dead_suppliers = EBB_NEW(arena, uint32_t, context->dias.hosts)};
    struct dias_inspections ids = {
        .metrics = EBB_NEW(arena, uint32_t, context->protocol_metric_names.count)};
    ids.aggregator = add_inspection(run, inspector, EBB_IN_OBSERVE,
                                    sizeof(struct aggregator_status), inspect_aggregator);
    ids.duplicate = add_inspection(run, inspector, EBB_IN_INVARIANT,
                                   sizeof(struct duplicate_status), inspect_holdings);
    ids.final = add_inspection(run, inspector, EBB_IN_FINISH, sizeof(struct final_status),
                               inspect_final_state);
    for (size_t i = 0; i < context->protocol_metric_names.count; i++) {
        inspector.metric = &context->protocol->metrics[i];
        ids.metrics[i] = add_inspection(run, inspector, EBB_IN_OBSERVE | EBB_IN_FINISH,
                                        sizeof(double), inspect_metric);
    }
    return ids;
}
