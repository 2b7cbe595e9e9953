/* @NAME@: an aggregation protocol for the model `dias`. See <ebbsim/dias.h>.
 *
 * Each round a supplier sends its state to a few of the aggregators in its view, which store the
 * last value received from each supplier. Nothing is acknowledged. */
#include <ebbsim/dias.h>

struct settings {
    int64_t fanout;
};

/* An aggregator has one of these for each host. */
struct report {
    double value;
    bool is_present;
};

static void plan_protocol(const struct ebb_dias *dias, struct ebb_arena *,
                          struct ebb_protocol_plan *plan) {
    plan->aggregator_size = dias->hosts * sizeof(struct report);
    plan->round = ebb_sampling_period(dias->sampling);
}

static void store_report(struct ebb_node *node, uint32_t supplier, double value) {
    const struct ebb_dias_host *host = ebb_dias_host(node);
    if (host->aggregator_id != 0) {
        struct report *reports = host->aggregator;
        reports[supplier] = (struct report){.value = value, .is_present = true};
    }
}

/* `host->reading` is the raw reading, and `host->value` the state that is nearest to it. */
static void send_reports(struct ebb_node *node) {
    const struct settings *settings = ebb_dias_of(node)->settings;
    const double value = ebb_dias_host(node)->value;
    const struct ebb_view view = ebb_dias_view(node);
    store_report(node, node->index, value);
    for (int64_t i = 0; i < settings->fanout && view.count > 0; i++) {
        const uint32_t slot = ebb_random_below(node->random, view.count);
        if (view.fields[slot] != 0) {
            ebb_send(node, ebb_dias_address(node, view.peers[slot]), 0, &value, sizeof value);
        }
    }
}

static void handle_message(struct ebb_node *node, const struct ebb_message *message) {
    store_report(node, ebb_index_of(message->from), *(const double *)message->data);
}

/* A function that is left NAN has an error of 1, unless it is in `lacks`. */
static bool compute_estimates(const struct ebb_dias *dias, const struct ebb_dias_host *host,
                              double results[EBB_FUNCTIONS]) {
    const struct report *reports = host->aggregator;
    double sum = 0;
    double count = 0;
    double max_value = -INFINITY;
    for (uint32_t i = 0; i < dias->hosts; i++) {
        if (reports[i].is_present) {
            sum += reports[i].value;
            count++;
            max_value = EBB_MAX(max_value, reports[i].value);
        }
    }
    results[EBB_SUM] = sum;
    results[EBB_COUNTED] = count;
    results[EBB_AVERAGE] = sum / count;
    results[EBB_MAXIMUM] = max_value;
    return count > 0;
}

static double measure_coverage(const struct ebb_dias *dias, const struct ebb_dias_host *host) {
    if (host->aggregator_id == 0) {
        return NAN;
    }
    double results[EBB_FUNCTIONS];
    compute_estimates(dias, host, results);
    return results[EBB_COUNTED] / dias->hosts;
}

/* Becomes the column dias.custom.coverage of series.csv and runs.csv. */
static const struct ebb_protocol_metric metrics[] = {
    {"coverage", EBB_REDUCE_MEAN, measure_coverage},
    {},
};

static const struct ebb_key keys[] = {
    {EBB_KEY(struct settings, fanout, EBB_INTEGER), .fallback = "4", .range = "[1, 1000]",
     .help = "Peers that a supplier samples from its view per round"},
    {},
};

static const struct ebb_protocol methods = {
    .plan = plan_protocol,
    .round = send_reports,
    .message = handle_message,
    .kinds = (const char *const[]){"report", NULL},
    .estimate = compute_estimates,
    .lacks = 1U << EBB_MINIMUM | 1U << EBB_STDDEV | 1U << EBB_TOP_K,
    .metrics = metrics,
};

static const struct ebb_strategy strategy = {
    .kind = "protocol",
    .version = EBB_PROTOCOL_VERSION,
    .name = "@NAME@",
    .help = "Suppliers periodically send their state to random aggregators",
    .keys = &(const struct ebb_keys){.size = sizeof(struct settings), .keys = keys},
    .methods = &methods,
};

EBB_PLUGIN(.strategies = EBB_STRATEGIES(&strategy));
