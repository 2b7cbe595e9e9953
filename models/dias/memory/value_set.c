#include "memory/value_set.h"

#include <ebbsim/memory.h>

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

void ebb_value_set_recompute(struct value_set *set, uint32_t supplier_count) {
    struct value_summary summary = {};
    for (uint32_t supplier = 0; supplier < supplier_count; supplier++) {
        if (set->slots[supplier].bits != 0) {
            summary_add_value(&summary, value_set_get(set, supplier));
        }
    }
    set->summary = summary;
}

/* Requires `top_count <= set->summary.count`. */
static double compute_top_mean(const struct value_set *set, uint32_t supplier_count,
                               uint32_t top_count) {
    double *values = EBB_NEW(NULL, double, (size_t)supplier_count + top_count);
    for (uint32_t supplier = 0; supplier < supplier_count; supplier++) {
        values[supplier] =
            set->slots[supplier].bits != 0 ? value_set_get(set, supplier) : -INFINITY;
    }
    double *largest = values + supplier_count;
    gsl_sort_largest(largest, top_count, values, 1, supplier_count);
    const double mean = gsl_stats_mean(largest, 1, top_count);
    free(values);
    return mean;
}

bool ebb_value_set_evaluate(const struct value_set *set, uint32_t supplier_count, uint32_t top_k,
                            double results[EBB_FUNCTIONS]) {
    const struct value_summary *summary = &set->summary;
    if (summary->count == 0) {
        return false;
    }
    const double count = summary->count;
    const double offset = summary->offset_sum / count;
    results[EBB_COUNTED] = count;
    results[EBB_SUM] = summary->sum;
    results[EBB_AVERAGE] = summary->sum / count;
    results[EBB_MAXIMUM] = summary->max;
    results[EBB_MINIMUM] = summary->min;
    results[EBB_STDDEV] = sqrt(fmax(summary->square_sum / count - offset * offset, 0));
    if (top_k > 0) {
        results[EBB_TOP_K] = compute_top_mean(set, supplier_count, EBB_MIN(top_k, summary->count));
    }
    return true;
}
