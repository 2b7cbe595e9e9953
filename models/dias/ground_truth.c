#include "ground_truth.h"

#include "memory/value_set.h"

/* Relative to the magnitudes of the values that are summed. */
constexpr double ROUNDING_TOLERANCE = 1e-12;

struct ground_truth ebb_ground_truth_create(struct ebb_arena *arena, uint32_t supplier_count) {
    return (struct ground_truth){
        .reading = -1,
        .is_up = EBB_NEW(arena, bool, supplier_count),
        .scratch = ebb_allocate(arena, 1, value_set_get_size(supplier_count)),
    };
}

void ebb_dias_evaluate_empty_set(double results[EBB_FUNCTIONS]) {
    for (size_t function = 0; function < EBB_FUNCTIONS; function++) {
        results[function] = function == EBB_SUM || function == EBB_COUNTED ? 0 : NAN;
    }
}

static struct exact_results compute_results(const struct ground_truth *truth,
                                            const struct dias_context *context,
                                            enum reference reference) {
    const struct ebb_catalogue *state_table = &context->dias.catalogue;
    const uint32_t supplier_count = context->dias.hosts;
    const uint32_t reading = (uint32_t)truth->reading;
    memset(truth->scratch, 0, value_set_get_size(supplier_count));
    double magnitude_sum = 0;
    for (uint32_t supplier = 0; supplier < supplier_count; supplier++) {
        if (truth->is_up[supplier]) {
            const double value =
                reference == REFERENCE_RAW
                    ? get_raw_reading(context, reading, supplier)
                    : state_table->values[get_state_id(context, reading, supplier)];
            value_set_put(truth->scratch, supplier_count, supplier, value);
            magnitude_sum += fabs(value);
        }
    }
    struct exact_results exact = {};
    ebb_dias_evaluate_empty_set(exact.values);
    if (ebb_value_set_evaluate(truth->scratch, supplier_count, state_table->top_k, exact.values)) {
        const double *values = exact.values;
        const double max_magnitude = fmax(fabs(values[EBB_MINIMUM]), fabs(values[EBB_MAXIMUM]));
        exact.tolerances[EBB_SUM] = ROUNDING_TOLERANCE * magnitude_sum;
        exact.tolerances[EBB_AVERAGE] = exact.tolerances[EBB_SUM] / values[EBB_COUNTED];
        exact.tolerances[EBB_STDDEV] = ROUNDING_TOLERANCE * max_magnitude;
        exact.tolerances[EBB_TOP_K] = ROUNDING_TOLERANCE * fabs(values[EBB_MAXIMUM]);
    }
    return exact;
}

void ebb_ground_truth_update(struct ground_truth *truth, const struct ebb_run *run,
                             const struct dias_context *context, int64_t epoch) {
    const uint32_t reading = get_reading_index(context, epoch);
    bool has_changed = reading != truth->reading;
    if (has_changed || ebb_run_has_faults(run)) {
        for (uint32_t supplier = 0; supplier < context->dias.hosts; supplier++) {
            const bool is_up = ebb_host_is_up(run, context->tier.first + supplier);
            has_changed |= is_up != truth->is_up[supplier];
            truth->is_up[supplier] = is_up;
        }
    }
    truth->reading = reading;
    for (enum reference reference = 0; has_changed && reference < REFERENCE_COUNT; reference++) {
        truth->results[reference] = compute_results(truth, context, reference);
    }
}
