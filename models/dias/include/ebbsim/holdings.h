/* The set of states that an aggregator stores, and the aggregation functions over it.
 *
 * A real aggregator stores each value that it receives. To save memory, the simulator stores
 * each possible state once, in a shared state table (`struct ebb_catalogue`), and an aggregator
 * stores one bit per state. A message carries the value, and the supplier's own number for the
 * state, from which the receiver computes the state ID. A node may use the IDs of its own states,
 * and of those whose value it has received. */
#ifndef EBBSIM_HOLDINGS_H
#define EBBSIM_HOLDINGS_H

#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(default)

enum ebb_function {
    EBB_SUM,
    EBB_AVERAGE,
    EBB_MAXIMUM,
    EBB_MINIMUM,
    EBB_COUNTED,
    EBB_STDDEV, /* of the population */
    EBB_TOP_K,  /* the mean of the k largest */
    EBB_FUNCTIONS,
};

/* A value and its squared distance from the table's `centre`. Fixed point makes sums independent
 * of the order of insertions and removals. */
struct ebb_terms {
    int64_t value;
    int64_t square;
};

/* The state table. State IDs are in ascending order of value. */
struct ebb_catalogue {
    uint32_t count;
    uint32_t states;     /* maximum number of states per supplier */
    uint32_t top_k;      /* 0 if top-k is not selected */
    const uint32_t *ids; /* indexed by `supplier * states + state` */
    const uint32_t *suppliers;
    const double *values;
    const struct ebb_terms *terms;
    double centre;
    double value_unit;
    double square_unit;
};

/* A bit set of state IDs, `ebb_holdings_size` bytes long. Empty when zero-initialised. */
struct ebb_holdings {
    __int128_t sum;
    __int128_t squares;
    uint64_t count;
    uint64_t bits[];
};

size_t ebb_holdings_size(uint32_t suppliers, uint32_t states);

static inline uint32_t ebb_state_id(const struct ebb_catalogue *state_table, uint32_t supplier,
                                    uint32_t state) {
    return state_table->ids[(size_t)supplier * state_table->states + state];
}

static inline bool ebb_holds(const struct ebb_holdings *holdings, uint32_t id) {
    return holdings->bits[id / 64] >> (id % 64) & 1;
}

/* Returns whether the set has any state of `supplier`. */
static inline bool ebb_holds_supplier(const struct ebb_holdings *holdings,
                                      const struct ebb_catalogue *state_table, uint32_t supplier) {
    for (uint32_t state = 0; state < state_table->states; state++) {
        const uint32_t id = ebb_state_id(state_table, supplier, state);
        if (ebb_holds(holdings, id) && state_table->suppliers[id] == supplier) {
            return true;
        }
    }
    return false;
}

static inline struct ebb_terms ebb_make_terms(const struct ebb_catalogue *state_table,
                                              double value) {
    const double distance = value - state_table->centre;
    return (struct ebb_terms){(int64_t)(value / state_table->value_unit),
                              (int64_t)(distance * distance / state_table->square_unit)};
}

/* Inserts `id`, which must not be in the set, with the terms of its value. */
static inline void ebb_hold_terms(struct ebb_holdings *holdings, uint32_t id,
                                  struct ebb_terms terms) {
    holdings->bits[id / 64] ^= UINT64_C(1) << (id % 64);
    holdings->sum += terms.value;
    holdings->squares += terms.square;
    holdings->count++;
}

/* Removes `id`, which must be in the set. */
static inline void ebb_release_terms(struct ebb_holdings *holdings, uint32_t id,
                                     struct ebb_terms terms) {
    holdings->bits[id / 64] ^= UINT64_C(1) << (id % 64);
    holdings->sum -= terms.value;
    holdings->squares -= terms.square;
    holdings->count--;
}

/* The same two, with the terms from the state table. */
static inline void ebb_hold(struct ebb_holdings *holdings, const struct ebb_catalogue *state_table,
                            uint32_t id) {
    ebb_hold_terms(holdings, id, state_table->terms[id]);
}

static inline void ebb_release(struct ebb_holdings *holdings,
                               const struct ebb_catalogue *state_table, uint32_t id) {
    ebb_release_terms(holdings, id, state_table->terms[id]);
}

/* Computes every function. Returns false and leaves `results` unchanged if the set is empty. */
bool ebb_holdings_evaluate(const struct ebb_holdings *holdings,
                           const struct ebb_catalogue *state_table, double results[EBB_FUNCTIONS]);

/* Returns whether the set has two states of one supplier, and sets `*supplier`. For observers. */
bool ebb_holdings_find_double(const struct ebb_holdings *holdings,
                              const struct ebb_catalogue *state_table, uint32_t *supplier);

#pragma GCC visibility pop

#endif
