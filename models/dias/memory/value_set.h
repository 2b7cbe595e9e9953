/* At most one value per supplier, with running aggregates. Unlike `struct ebb_holdings`, it stores
 * the values themselves, so they need not be quantised.
 *
 * The aggregates are recomputed when the last copy of the minimum or maximum is removed. Every
 * value added since then therefore lies between the current extremes, and an outlier that was
 * removed leaves no rounding error behind. */
#ifndef EBB_DIAS_VALUE_SET_H
#define EBB_DIAS_VALUE_SET_H

#include <ebbsim/holdings.h>

#include <math.h>
#include <string.h>

struct value_summary {
    uint32_t count;
    uint32_t min_count; /* values equal to `min` */
    uint32_t max_count;
    uint32_t removal_count; /* since the last recomputation */
    double min;
    double max;
    double sum;
    double centre;     /* between `min` and `max` */
    double offset_sum; /* of value - `centre` */
    double square_sum; /* of (value - `centre`)^2 */
};

struct value_slot {
    uint64_t bits; /* the complement of the value's, so that 0 is a NaN */
    /* For the owner of the set, which then needs only one cache line for a supplier. */
    uint32_t version;
    uint32_t position;
};

/* Empty when zero-initialised. */
struct value_set {
    struct value_summary summary;
    struct value_slot slots[]; /* by supplier */
};

static inline size_t value_set_get_size(uint32_t supplier_count) {
    return sizeof(struct value_set) + supplier_count * sizeof(struct value_slot);
}

/* Returns the supplier's value, or NAN if there is none. */
static inline double value_set_get(const struct value_set *set, uint32_t supplier) {
    const uint64_t bits = ~set->slots[supplier].bits;
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Bounds the rounding error that accumulates while the extremes do not change. */
constexpr uint32_t MAX_REMOVALS_PER_SUPPLIER = 4;

static inline void summary_add_to_sums(struct value_summary *summary, double value, double sign) {
    const double offset = value - summary->centre;
    summary->sum += sign * value;
    summary->offset_sum += sign * offset;
    summary->square_sum += sign * offset * offset;
}

static inline void summary_add_value(struct value_summary *summary, double value) {
    if (summary->count == 0) {
        *summary = (struct value_summary){.min = value, .max = value, .centre = value};
    }
    summary->count++;
    summary_add_to_sums(summary, value, 1);
    if (value <= summary->min) {
        summary->min_count = value < summary->min ? 1 : summary->min_count + 1;
        summary->min = value;
    }
    if (value >= summary->max) {
        summary->max_count = value > summary->max ? 1 : summary->max_count + 1;
        summary->max = value;
    }
}

void ebb_value_set_recompute(struct value_set *set, uint32_t supplier_count);

/* Inserts or replaces the supplier's value, or removes it if `value` is NAN. */
static inline void value_set_put(struct value_set *set, uint32_t supplier_count, uint32_t supplier,
                                 double value) {
    struct value_summary *summary = &set->summary;
    const double previous = value_set_get(set, supplier);
    uint64_t bits = UINT64_MAX;
    if (!isnan(value)) {
        memcpy(&bits, &value, sizeof bits);
        summary_add_value(summary, value);
    }
    set->slots[supplier].bits = ~bits;
    if (isnan(previous)) {
        return;
    }
    summary->count--;
    summary_add_to_sums(summary, previous, -1);
    if ((previous == summary->min && --summary->min_count == 0) ||
        (previous == summary->max && --summary->max_count == 0) ||
        ++summary->removal_count > MAX_REMOVALS_PER_SUPPLIER * supplier_count) {
        ebb_value_set_recompute(set, supplier_count);
    }
}

/* Computes every function, top-k only if `top_k` is not 0. Returns false and leaves `results`
 * unchanged if the set is empty. */
bool ebb_value_set_evaluate(const struct value_set *set, uint32_t supplier_count, uint32_t top_k,
                            double results[EBB_FUNCTIONS]);

#endif
