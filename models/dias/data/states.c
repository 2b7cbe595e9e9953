#include "data/data.h"

#include <ebbsim/numbers.h>

#include <stdlib.h>

struct possible_state {
    double value;
    uint32_t index; /* supplier * states + state */
};

static int compare_by_value(const void *left, const void *right) {
    const struct possible_state *a = left;
    const struct possible_state *b = right;
    return a->value != b->value ? EBB_ORDER(a->value, b->value) : EBB_ORDER(a->index, b->index);
}

static uint8_t find_nearest_centre(const double *centres, uint32_t count, double reading) {
    unsigned state = 0;
    for (uint32_t i = 1; i < count; i++) {
        state += centres[i] - reading < reading - centres[i - 1];
    }
    return (uint8_t)state;
}

/* Returns the power-of-two unit in which `max_magnitude` takes 62 bits. */
static double choose_fixed_point_unit(double max_magnitude) {
    return max_magnitude > 0 ? ldexp(1, EBB_MAX(ilogb(max_magnitude) - 61, -1000)) : 1;
}

static void set_terms(struct ebb_catalogue *state_table, struct ebb_arena *arena) {
    const double *values = state_table->values;
    const double low = values[0];
    const double high = values[state_table->count - 1];
    state_table->centre = values[state_table->count / 2];
    state_table->value_unit = choose_fixed_point_unit(fmax(fabs(low), fabs(high)));
    state_table->square_unit = choose_fixed_point_unit((high - low) * (high - low));
    struct ebb_terms *terms = EBB_NEW(arena, struct ebb_terms, state_table->count);
    for (uint32_t id = 0; id < state_table->count; id++) {
        terms[id] = ebb_make_terms(state_table, values[id]);
    }
    state_table->terms = terms;
}

static void fill_state_table(struct ebb_catalogue *state_table,
                             struct possible_state *possible_states, size_t slot_count,
                             struct ebb_arena *arena) {
    qsort(possible_states, state_table->count, sizeof *possible_states, compare_by_value);
    uint32_t *ids = EBB_NEW(arena, uint32_t, slot_count);
    uint32_t *suppliers = EBB_NEW(arena, uint32_t, state_table->count);
    double *values = EBB_NEW(arena, double, state_table->count);
    for (uint32_t id = 0; id < state_table->count; id++) {
        ids[possible_states[id].index] = id;
        suppliers[id] = possible_states[id].index / state_table->states;
        values[id] = possible_states[id].value;
    }
    state_table->ids = ids;
    state_table->suppliers = suppliers;
    state_table->values = values;
    set_terms(state_table, arena);
}

struct states ebb_states_extract(const struct readings *readings, struct ebb_arena *arena,
                                 struct ebb_catalogue *state_table) {
    const uint32_t k = state_table->states;
    const size_t supplier_count = readings->suppliers;
    uint8_t *counts = EBB_NEW(arena, uint8_t, supplier_count);
    uint8_t *selected = EBB_NEW(arena, uint8_t, supplier_count * readings->length);
    struct possible_state *possible_states =
        EBB_NEW(NULL, struct possible_state, supplier_count * k);
    double *centres = EBB_NEW(NULL, double, k);
    for (uint32_t supplier = 0; supplier < supplier_count; supplier++) {
        const double *series = readings->values + (size_t)supplier * readings->length;
        const uint32_t count = ebb_dias_cluster_series(series, readings->length, k, centres);
        counts[supplier] = (uint8_t)count;
        for (uint32_t state = 0; state < count; state++) {
            possible_states[state_table->count++] =
                (struct possible_state){centres[state], supplier * k + state};
        }
        for (uint32_t reading = 0; reading < readings->length; reading++) {
            selected[reading * supplier_count + supplier] =
                find_nearest_centre(centres, count, series[reading]);
        }
    }
    fill_state_table(state_table, possible_states, supplier_count * k, arena);
    free(centres);
    free(possible_states);
    return (struct states){.counts = counts, .selected = selected};
}

void ebb_states_copy_readings(const struct readings *readings, struct ebb_arena *arena,
                              struct ebb_catalogue *state_table) {
    state_table->count = readings->suppliers * readings->length;
    struct possible_state *possible_states =
        EBB_NEW(NULL, struct possible_state, state_table->count);
    for (uint32_t i = 0; i < state_table->count; i++) {
        possible_states[i] = (struct possible_state){readings->values[i], i};
    }
    fill_state_table(state_table, possible_states, state_table->count, arena);
    free(possible_states);
}
