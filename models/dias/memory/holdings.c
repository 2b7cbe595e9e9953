#include <ebbsim/holdings.h>
#include <ebbsim/memory.h>

#include <float.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

/* The largest relative errors at which the fixed-point sums are used. */
constexpr double MAX_SUM_ERROR = 0x1p-44;
constexpr double MAX_VARIANCE_ERROR = 0x1p-30;

static size_t count_words(size_t bits) {
    return (bits + 63) / 64;
}

size_t ebb_holdings_size(uint32_t suppliers, uint32_t states) {
    return sizeof(struct ebb_holdings) + count_words((size_t)suppliers * states) * sizeof(uint64_t);
}

/* Returns the mean of the `count` largest values. Requires `count <= holdings->count`. */
static double compute_top_mean(const struct ebb_holdings *holdings,
                               const struct ebb_catalogue *state_table, uint64_t count) {
    double sum = 0;
    size_t word = count_words(state_table->count);
    uint64_t bits = 0;
    for (uint64_t i = 0; i < count; i++) {
        while (bits == 0) {
            bits = holdings->bits[--word];
        }
        const unsigned bit = 63 - (unsigned)__builtin_clzll(bits);
        bits ^= UINT64_C(1) << bit;
        sum += state_table->values[word * 64 + bit];
    }
    return sum / (double)count;
}

static double find_minimum(const struct ebb_holdings *holdings,
                           const struct ebb_catalogue *state_table) {
    size_t word = 0;
    while (holdings->bits[word] == 0) {
        word++;
    }
    return state_table->values[word * 64 + (unsigned)__builtin_ctzll(holdings->bits[word])];
}

/* Computes the sum, average and standard deviation from the values themselves. */
static void compute_moments(const struct ebb_holdings *holdings,
                            const struct ebb_catalogue *state_table,
                            double results[EBB_FUNCTIONS]) {
    double *values = EBB_NEW(NULL, double, holdings->count);
    size_t count = 0;
    double sum = 0;
    for (size_t word = 0; count < holdings->count; word++) {
        for (uint64_t bits = holdings->bits[word]; bits != 0; bits &= bits - 1) {
            values[count] = state_table->values[word * 64 + (unsigned)__builtin_ctzll(bits)];
            sum += values[count++];
        }
    }
    results[EBB_SUM] = sum;
    results[EBB_AVERAGE] = sum / (double)count;
    results[EBB_STDDEV] = gsl_stats_sd_with_fixed_mean(values, 1, count, results[EBB_AVERAGE]);
    free(values);
}

bool ebb_holdings_evaluate(const struct ebb_holdings *holdings,
                           const struct ebb_catalogue *state_table, double results[EBB_FUNCTIONS]) {
    if (holdings->count == 0) {
        return false;
    }
    const double count = (double)holdings->count;
    results[EBB_COUNTED] = count;
    results[EBB_SUM] = (double)holdings->sum * state_table->value_unit;
    results[EBB_AVERAGE] = results[EBB_SUM] / count;
    results[EBB_MAXIMUM] = compute_top_mean(holdings, state_table, 1);
    results[EBB_MINIMUM] = find_minimum(holdings, state_table);
    const double offset = results[EBB_AVERAGE] - state_table->centre;
    const double variance =
        (double)holdings->squares * state_table->square_unit / count - offset * offset;
    const bool has_variance = results[EBB_MINIMUM] < results[EBB_MAXIMUM];
    results[EBB_STDDEV] = sqrt(fmax(variance, 0));

    /* The units fit the largest state in the table, so an outlier makes them too coarse. */
    const double magnitude =
        fmax(fabs(results[EBB_SUM]), fmax(-results[EBB_MINIMUM], results[EBB_MAXIMUM]));
    const double variance_error =
        state_table->square_unit +
        DBL_EPSILON * fabs(offset) * (fabs(offset) + fabs(results[EBB_AVERAGE]));
    if ((magnitude > 0 && count * state_table->value_unit > MAX_SUM_ERROR * magnitude) ||
        (has_variance && variance_error > MAX_VARIANCE_ERROR * variance)) {
        compute_moments(holdings, state_table, results);
    }
    if (!has_variance) {
        results[EBB_STDDEV] = 0;
    }
    if (state_table->top_k > 0) {
        results[EBB_TOP_K] =
            compute_top_mean(holdings, state_table, EBB_MIN(state_table->top_k, holdings->count));
    }
    return true;
}

bool ebb_holdings_find_double(const struct ebb_holdings *holdings,
                              const struct ebb_catalogue *state_table, uint32_t *supplier) {
    /* The number of states is an upper bound on the number of suppliers. */
    bool *seen = EBB_NEW(NULL, bool, state_table->count);
    bool found = false;
    for (size_t word = 0; word < count_words(state_table->count) && !found; word++) {
        for (uint64_t bits = holdings->bits[word]; bits != 0 && !found; bits &= bits - 1) {
            *supplier = state_table->suppliers[word * 64 + (unsigned)__builtin_ctzll(bits)];
            found = seen[*supplier];
            seen[*supplier] = true;
        }
    }
    free(seen);
    return found;
}
