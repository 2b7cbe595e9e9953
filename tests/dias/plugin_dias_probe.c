/* A protocol that sends nothing, and reports the inputs from the model as metrics. */
#include <ebbsim/dias.h>

struct probe {
    double recovery_count;
};

static void plan_protocol(const struct ebb_dias *, struct ebb_arena *,
                          struct ebb_protocol_plan *plan) {
    plan->state_size = sizeof(struct probe);
}

static void count_recovery(struct ebb_node *node) {
    ((struct probe *)ebb_dias_state(node))->recovery_count++;
}

static bool compute_estimates(const struct ebb_dias *, const struct ebb_dias_host *host,
                              double results[EBB_FUNCTIONS]) {
    results[EBB_AVERAGE] = host->value;
    return true;
}

static double get_recovery_count(const struct ebb_dias *, const struct ebb_dias_host *host) {
    return ((const struct probe *)(host + 1))->recovery_count;
}

static double get_reading(const struct ebb_dias *, const struct ebb_dias_host *host) {
    return host->reading;
}

static const struct ebb_protocol methods = {
    .plan = plan_protocol,
    .recover = count_recovery,
    .estimate = compute_estimates,
    .lacks = ~(1U << EBB_AVERAGE),
    .metrics =
        (const struct ebb_protocol_metric[]){
            {"recoveries", EBB_REDUCE_SUM, get_recovery_count},
            {"mean_reading", EBB_REDUCE_MEAN, get_reading},
            {"max_reading", EBB_REDUCE_MAX, get_reading},
            {},
        },
};

static const struct ebb_strategy strategy = {
    .kind = "protocol",
    .version = EBB_PROTOCOL_VERSION,
    .name = "probe",
    .help = "Estimates the average by the host's own state",
    .methods = &methods,
};

EBB_PLUGIN(.strategies = EBB_STRATEGIES(&strategy));
