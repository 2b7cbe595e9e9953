#include "support/testing.h"

#include <ebbsim/map.h>
#include <ebbsim/numbers.h>
#include <ebbsim/random.h>
#include <ebbsim/text.h>

#include <gsl/gsl_cdf.h>

TEST(map_keeps_every_key) {
    struct ebb_map map = {.arena = ebb_arena_create()};
    for (size_t i = 0; i < 5000; i++) {
        *ebb_map_at(&map, &i, sizeof i) = i * 3;
    }
    for (size_t i = 0; i < 6000; i++) {
        assert_int_equal(ebb_map_get(&map, &i, sizeof i), i < 5000 ? i * 3 : EBB_ABSENT);
    }
    ebb_arena_destroy(map.arena);
}

TEST(formatted_numbers_round_trip) {
    struct ebb_random random = ebb_random_stream(1, "digits", 0);
    for (int i = 0; i < 5000; i++) {
        const double value = ldexp(ebb_random_uniform(&random) - 0.5, i % 120 - 60);
        assert_true(strtod(ebb_digits(value).text, NULL) == value);
    }
    assert_string_equal(ebb_digits(0.1).text, "0.1");
    assert_string_equal(ebb_digits(127000000).text, "127000000");
    assert_string_equal(ebb_digits(NAN).text, "");
}

static void assert_digits_match_printf(double value) {
    char expected[32];
    for (int precision = 15; precision <= 17; precision++) {
        snprintf(expected, sizeof expected, "%.*g", precision, value);
        if (strtod(expected, NULL) == value) {
            break;
        }
    }
    assert_string_equal(ebb_digits(value).text, expected);
}

TEST(formatted_numbers_match_printf) {
    struct ebb_random random = ebb_random_stream(1, "printf", 0);
    for (int exponent = -6; exponent <= 16; exponent++) {
        const double power = pow(10, exponent);
        for (int i = 1; i < 1000; i++) {
            assert_digits_match_printf(power * (ebb_random_uniform(&random) - 0.5));
            assert_digits_match_printf(power * i / 1000);
            assert_digits_match_printf(power + i / 64.0); /* ties in the last digit */
        }
        assert_digits_match_printf(nextafter(power, 0));
        assert_digits_match_printf(nextafter(power, INFINITY));
    }
    for (int exponent = -20; exponent <= 55; exponent++) {
        assert_digits_match_printf(ldexp(1, exponent));
        assert_digits_match_printf(nextafter(ldexp(1, exponent), 0));
    }
    assert_string_equal(ebb_digits(-0.0).text, "0");
    assert_string_equal(ebb_digits(-INFINITY).text, "");
}

TEST(formatted_text_matches_printf_at_every_length) {
    char argument[1200] = "";
    char expected[sizeof argument + 64];
    struct ebb_text text = {};
    for (size_t length = 0; length + 1 < sizeof argument; argument[length++] = 'x') {
        text.bytes.count = 0;
        ebb_text_add(&text, "%s%u-%s", argument, UINT32_MAX, "");
        ebb_text_add(&text, "%s", "");
        snprintf(expected, sizeof expected, "%s%u-", argument, UINT32_MAX);
        assert_string_equal(ebb_text_string(&text), expected);
        text.bytes.count = 0;
        ebb_text_add(&text, "%u%s 100%% %.1f", 0U, argument, 2.5);
        snprintf(expected, sizeof expected, "0%s 100%% 2.5", argument);
        assert_string_equal(ebb_text_string(&text), expected);
    }
    free(text.bytes.items);
}

TEST(first_draws_of_neighbouring_streams_are_uniform) {
    double counts[100] = {};
    for (uint64_t i = 0; i < 100000; i++) {
        struct ebb_random random = ebb_random_stream(i % 10, "node", i / 10);
        counts[ebb_random_below(&random, 100)]++;
    }
    double chi_squared = 0;
    for (size_t i = 0; i < 100; i++) {
        chi_squared += (counts[i] - 1000) * (counts[i] - 1000) / 1000;
    }
    assert_near(gsl_cdf_chisq_P(chi_squared, 99), 0.5, 0.499);
}

TEST(file_names_are_single_path_components) {
    struct ebb_arena *arena = ebb_arena_create();
    assert_string_equal(ebb_file_name(arena, "long_albums"), "long_albums");
    assert_null(strchr(ebb_file_name(arena, "../../x"), '/'));
    assert_string_not_equal(ebb_file_name(arena, "a b"), ebb_file_name(arena, "a/b"));
    ebb_arena_destroy(arena);
}

TEST(nearest_name_handles_transposition) {
    struct ebb_nearest nearest = {.wanted = "veiw"};
    ebb_nearest_offer(&nearest, "heal");
    ebb_nearest_offer(&nearest, "view");
    ebb_nearest_offer(&nearest, "swap");
    assert_string_equal(nearest.best, "view");
}

static struct ebb_hint get_hint(const char *name, const char *first, const char *second) {
    struct ebb_nearest nearest = {.wanted = name};
    ebb_nearest_offer(&nearest, first);
    ebb_nearest_offer(&nearest, second);
    return ebb_did_you_mean(&nearest);
}

TEST(only_similar_names_are_suggested) {
    assert_string_equal(get_hint("coordinates", "hosts", "tiers").text, "");
    assert_string_equal(get_hint("hots", "hosts", "tiers").text, "; did you mean 'hosts'?");
    assert_string_equal(get_hint("rep", "seed", "repetitions").text,
                        "; did you mean 'repetitions'?");
}

TEST(percentile_uses_nearest_rank) {
    double values[] = {40, 15, 50, 35, 20};
    assert_true(ebb_percentile(values, 5, 40) == 20);
    assert_true(ebb_percentile(values, 5, 41) == 35);
    assert_true(ebb_percentile(values, 5, 100) == 50);
    assert_true(isnan(ebb_percentile(values, 0, 95)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_similar_names_are_suggested),
        cmocka_unit_test(percentile_uses_nearest_rank),
        cmocka_unit_test(map_keeps_every_key),
        cmocka_unit_test(formatted_numbers_round_trip),
        cmocka_unit_test(formatted_text_matches_printf_at_every_length),
        cmocka_unit_test(formatted_numbers_match_printf),
        cmocka_unit_test(first_draws_of_neighbouring_streams_are_uniform),
        cmocka_unit_test(file_names_are_single_path_components),
        cmocka_unit_test(nearest_name_handles_transposition),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
