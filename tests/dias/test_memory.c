#include "support/program.h"

#include "data/data.h"
#include "memory/bloom.h"
#include "memory/contacts.h"
#include "memory/value_set.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>

constexpr int KEYS = 3000;
constexpr int FILTERS = 40;

static const double RATES[] = {0.01, 0.001, 0.0001};

static void assert_rate(double errors, double trials, double rate) {
    const double ratio = errors / trials / rate;
    require_that(ratio > 0.6 && ratio < 1.4, "false-positive rate is %g; expected %g",
                 errors / trials, rate);
}

TEST(bloom_filter_has_the_configured_false_positive_rate) {
    for (size_t r = 0; r < EBB_COUNT(RATES); r++) {
        const uint32_t line_count = ebb_bloom_count_lines(KEYS, RATES[r]);
        const uint64_t trials = (uint64_t)(3 / RATES[r]);
        double errors = 0;
        for (uint64_t f = 0; f < FILTERS; f++) {
            struct bloom_line *filter = EBB_NEW(get_test_arena(), struct bloom_line, line_count);
            for (uint64_t key = 0; key < KEYS; key++) {
                const uint64_t hash = bloom_hash_key(ebb_mix(f), key);
                bloom_add_key(&filter[bloom_get_line_index(hash, line_count)], hash);
            }
            for (uint64_t key = 0; key < KEYS + trials; key++) {
                const uint64_t hash = bloom_hash_key(ebb_mix(f), key);
                const bool is_positive =
                    bloom_has_key(&filter[bloom_get_line_index(hash, line_count)], hash);
                require_that(is_positive || key >= KEYS, "false negative for an inserted key");
                errors += is_positive && key >= KEYS;
            }
        }
        assert_rate(errors, (double)trials * FILTERS, RATES[r]);
    }
}

/* Each key has state 0 replaced by state 1, and is then queried for the other states. */
TEST(counting_filter_keeps_its_false_positive_rate_after_removals) {
    for (size_t r = 0; r < EBB_COUNT(RATES); r++) {
        const uint32_t line_count = ebb_counting_count_lines(KEYS, RATES[r]);
        double errors = 0;
        for (uint64_t f = 0; f < FILTERS; f++) {
            struct bloom_line *filter = EBB_NEW(get_test_arena(), struct bloom_line, line_count);
            for (uint64_t key = 0; key < KEYS; key++) {
                const uint64_t hash = bloom_hash_key(ebb_mix(f), key);
                struct bloom_line *line = &filter[bloom_get_line_index(hash, line_count)];
                counting_update_pair(line, hash, 0, 1);
                counting_update_pair(line, hash, 1, 1);
                counting_update_pair(line, hash, 0, -1);
            }
            for (uint64_t key = 0; key < KEYS; key++) {
                const uint64_t hash = bloom_hash_key(ebb_mix(f), key);
                for (uint32_t state = 0; state <= 10; state++) {
                    const bool is_positive = counting_has_pair(
                        &filter[bloom_get_line_index(hash, line_count)], hash, state);
                    require_that(is_positive || state != 1, "false negative for an inserted state");
                    errors += is_positive && state != 1;
                }
            }
        }
        assert_rate(errors, 10.0 * KEYS * FILTERS, RATES[r]);
    }
}

/* Applies random updates with the clone that this CPU selects, and compares every word with arrays
 * of separate bits and counters. */
EBB_VECTORISED static void check_kernels(struct ebb_random *random) {
    struct bloom_line bit_line = {};
    struct bloom_line counter_line = {};
    bool bits[BLOOM_WORDS][64] = {};
    uint8_t counters[BLOOM_WORDS][16] = {};
    for (int step = 0; step < 400; step++) {
        const uint64_t hash = ebb_mix(ebb_random_below(random, 200));
        const uint32_t state = ebb_random_below(random, 3);
        bool *key_bits[BLOOM_WORDS];
        uint8_t *pair_counters[BLOOM_WORDS];
        bool has_key = true;
        bool has_pair = true;
        for (size_t i = 0; i < BLOOM_WORDS; i++) {
            key_bits[i] = &bits[i][(bloom_get_pattern(hash, UINT32_MAX) >> 8 * i) % 64];
            pair_counters[i] = &counters[i][(bloom_get_pattern(hash, state) >> 8 * i) % 64 / 4];
            has_key = has_key && *key_bits[i];
            has_pair = has_pair && *pair_counters[i] > 0;
        }
        assert_int_equal(bloom_has_key(&bit_line, hash), has_key);
        assert_int_equal(counting_has_pair(&counter_line, hash, state), has_pair);

        const int delta = has_pair && ebb_random_below(random, 4) == 0 ? -1 : 1;
        bloom_add_key(&bit_line, hash);
        counting_update_pair(&counter_line, hash, state, delta);
        for (size_t i = 0; i < BLOOM_WORDS; i++) {
            *key_bits[i] = true;
            *pair_counters[i] = (uint8_t)(*pair_counters[i] + (*pair_counters[i] < 15 ? delta : 0));
            uint64_t expected_bits = 0;
            uint64_t expected_counters = 0;
            for (size_t j = 0; j < 64; j++) {
                expected_bits |= (uint64_t)bits[i][j] << j;
                expected_counters |= (uint64_t)counters[i][j / 4] << j / 4 * 4;
            }
            assert_int_equal(bit_line.words[i], expected_bits);
            assert_int_equal(counter_line.words[i], expected_counters);
        }
    }
}

TEST(vectorised_kernels_match_a_scalar_reference) {
    struct ebb_random random = ebb_random_stream(3, "test", 0);
    for (int trial = 0; trial < 20; trial++) {
        check_kernels(&random);
    }
}

TEST(saturated_counter_is_never_decremented) {
    struct bloom_line line = {};
    for (int i = 0; i < 39; i++) {
        counting_update_pair(&line, 7, 2, i < 20 ? 1 : -1);
    }
    assert_true(counting_has_pair(&line, 7, 2));
    assert_false(counting_has_pair(&line, 7, 3));
}

TEST(contact_tables_agree_with_an_array) {
    static const uint32_t sizes[] = {3, 100, 5000, 100000};
    struct ebb_random random = ebb_random_stream(1, "test", 0);
    for (size_t s = 0; s < EBB_COUNT(sizes); s++) {
        uint32_t *ids = EBB_NEW(get_test_arena(), uint32_t, sizes[s]);
        struct contact_table table = {};
        for (int i = 0; i < 6000; i++) {
            const struct ebb_contact contact = {ebb_random_below(&random, sizes[s]),
                                                1 + ebb_random_below(&random, 2)};
            const struct contact_entry *entry = contacts_find(&table, contact);
            assert_int_equal(entry != NULL, ids[contact.peer] == contact.id);
            assert_true(entry == NULL || entry->value == (uint8_t)contact.peer);
            contacts_put(&table, sizes[s], contact, (uint8_t)contact.peer);
            ids[contact.peer] = contact.id;
        }
        assert_true(table.capacity <= EBB_MIN(sizes[s], 4 * table.count));
        free(table.entries);
    }
}

TEST(holdings_agree_with_recomputing_after_every_replacement) {
    constexpr int SUPPLIERS = 50;
    constexpr int STATES = 4;
    constexpr int TOP = 3;
    struct ebb_random random = ebb_random_stream(2, "test", 0);
    double readings[SUPPLIERS * STATES];
    for (size_t i = 0; i < EBB_COUNT(readings); i++) {
        readings[i] = 1e6 * ebb_random_below(&random, 2) - ebb_random_uniform(&random);
    }
    struct ebb_catalogue state_table = {.states = STATES, .top_k = TOP};
    ebb_states_extract(&(struct readings){SUPPLIERS, STATES, readings}, get_test_arena(),
                       &state_table);
    struct ebb_holdings *holdings =
        ebb_allocate(get_test_arena(), 1, ebb_holdings_size(SUPPLIERS, STATES));
    double results[EBB_FUNCTIONS];
    assert_false(ebb_holdings_evaluate(holdings, &state_table, results));
    uint32_t stored_ids[SUPPLIERS] = {};
    for (uint32_t step = 0; step < 1000; step++) {
        const uint32_t supplier = step % SUPPLIERS;
        if (step >= SUPPLIERS) {
            ebb_release(holdings, &state_table, stored_ids[supplier]);
        }
        stored_ids[supplier] =
            ebb_state_id(&state_table, supplier, ebb_random_below(&random, STATES));
        ebb_hold(holdings, &state_table, stored_ids[supplier]);
        const size_t count = EBB_MIN(step + 1, SUPPLIERS);
        const size_t top = EBB_MIN(count, TOP);
        double values[SUPPLIERS];
        for (size_t i = 0; i < count; i++) {
            values[i] = state_table.values[stored_ids[i]];
        }
        gsl_sort(values, 1, count);
        const double mean = gsl_stats_mean(values, 1, count);
        assert_true(ebb_holdings_evaluate(holdings, &state_table, results));
        assert_near(results[EBB_COUNTED], (double)count, 0);
        assert_near(results[EBB_SUM], mean * (double)count, 1e-6);
        assert_near(results[EBB_MINIMUM], values[0], 0);
        assert_near(results[EBB_MAXIMUM], values[count - 1], 0);
        assert_near(results[EBB_STDDEV], gsl_stats_sd_with_fixed_mean(values, 1, count, mean),
                    1e-2);
        assert_near(results[EBB_TOP_K], gsl_stats_mean(values + count - top, 1, top), 1e-6);
    }
    uint32_t duplicate_supplier = 0;
    assert_false(ebb_holdings_find_double(holdings, &state_table, &duplicate_supplier));
    const uint32_t other =
        ebb_state_id(&state_table, 7, stored_ids[7] == ebb_state_id(&state_table, 7, 0));
    ebb_hold(holdings, &state_table, other);
    assert_true(ebb_holdings_find_double(holdings, &state_table, &duplicate_supplier));
    assert_int_equal(duplicate_supplier, 7);
}

/* Mostly small integers, with ties, and some fill values of either sign. */
static double draw_reading(struct ebb_random *random) {
    static const double outliers[] = {1e20, -1e20, 9.9e37, 1e-30, 1e100};
    return ebb_random_below(random, 20) == 0
               ? outliers[ebb_random_below(random, EBB_COUNT(outliers))]
               : 0.1 * ebb_random_below(random, 12);
}

static void assert_functions(const double results[EBB_FUNCTIONS], double *values, size_t count) {
    gsl_sort(values, 1, count);
    const double mean = gsl_stats_mean(values, 1, count);
    const double tolerance = 1e-12 * fmax(-values[0], values[count - 1]);
    const size_t top_count = EBB_MIN(count, 2);
    assert_near(results[EBB_COUNTED], (double)count, 0);
    assert_near(results[EBB_AVERAGE], mean, tolerance);
    assert_near(results[EBB_SUM], mean * (double)count, tolerance);
    assert_near(results[EBB_STDDEV], gsl_stats_sd_with_fixed_mean(values, 1, count, mean),
                tolerance);
    assert_near(results[EBB_MINIMUM], values[0], 0);
    assert_near(results[EBB_MAXIMUM], values[count - 1], 0);
    assert_near(results[EBB_TOP_K], gsl_stats_mean(values + count - top_count, 1, top_count),
                tolerance);
}

TEST(removed_outliers_leave_no_error_in_holdings_or_value_sets) {
    constexpr uint32_t SUPPLIERS = 6;
    constexpr uint32_t LENGTH = 100;
    struct ebb_random random = ebb_random_stream(4, "test", 0);
    double readings[SUPPLIERS * LENGTH];
    for (size_t i = 0; i < EBB_COUNT(readings); i++) {
        readings[i] = draw_reading(&random);
    }
    struct ebb_catalogue state_table = {.states = LENGTH, .top_k = 2};
    ebb_states_copy_readings(&(struct readings){SUPPLIERS, LENGTH, readings}, get_test_arena(),
                             &state_table);
    struct ebb_holdings *holdings =
        ebb_allocate(get_test_arena(), 1, ebb_holdings_size(SUPPLIERS, LENGTH));
    struct value_set *set = ebb_allocate(get_test_arena(), 1, value_set_get_size(SUPPLIERS));
    uint32_t stored_ids[SUPPLIERS] = {};
    bool is_stored[SUPPLIERS] = {};
    for (int step = 0; step < 20000; step++) {
        const uint32_t supplier = ebb_random_below(&random, SUPPLIERS);
        if (is_stored[supplier]) {
            ebb_release(holdings, &state_table, stored_ids[supplier]);
        }
        is_stored[supplier] = ebb_random_below(&random, 3) > 0;
        stored_ids[supplier] =
            ebb_state_id(&state_table, supplier, ebb_random_below(&random, LENGTH));
        if (is_stored[supplier]) {
            ebb_hold(holdings, &state_table, stored_ids[supplier]);
        }
        value_set_put(set, SUPPLIERS, supplier,
                      is_stored[supplier] ? state_table.values[stored_ids[supplier]] : NAN);
        double values[SUPPLIERS];
        size_t count = 0;
        for (size_t i = 0; i < SUPPLIERS; i++) {
            values[count] = state_table.values[stored_ids[i]];
            count += is_stored[i];
        }
        double holdings_results[EBB_FUNCTIONS];
        double set_results[EBB_FUNCTIONS];
        assert_int_equal(ebb_holdings_evaluate(holdings, &state_table, holdings_results),
                         count > 0);
        assert_int_equal(ebb_value_set_evaluate(set, SUPPLIERS, 2, set_results), count > 0);
        if (count > 0) {
            assert_functions(holdings_results, values, count);
            assert_functions(set_results, values, count);
        }
    }
}

TEST(outliers_do_not_change_the_other_clusters) {
    struct ebb_random random = ebb_random_stream(5, "test", 0);
    for (int trial = 0; trial < 100; trial++) {
        double series[32] = {-1e20, 9.9e37};
        for (size_t i = 2; i < EBB_COUNT(series); i++) {
            series[i] = ebb_random_uniform(&random);
        }
        double expected[3];
        double actual[5];
        assert_int_equal(ebb_dias_cluster_series(series + 2, 30, 3, expected), 3);
        assert_int_equal(ebb_dias_cluster_series(series, 32, 5, actual), 5);
        assert_memory_equal(actual + 1, expected, sizeof expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bloom_filter_has_the_configured_false_positive_rate),
        cmocka_unit_test(counting_filter_keeps_its_false_positive_rate_after_removals),
        cmocka_unit_test(vectorised_kernels_match_a_scalar_reference),
        cmocka_unit_test(saturated_counter_is_never_decremented),
        cmocka_unit_test(contact_tables_agree_with_an_array),
        cmocka_unit_test(holdings_agree_with_recomputing_after_every_replacement),
        cmocka_unit_test(removed_outliers_leave_no_error_in_holdings_or_value_sets),
        cmocka_unit_test(outliers_do_not_change_the_other_clusters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
