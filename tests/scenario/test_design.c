/* Sampled designs: their points, and the ranges that they accept. */
#include "loading.h"

#define HYPERCUBE "toy:\ndesign: {method: latin-hypercube, points: 60}\n"

TEST(latin_hypercube_has_one_point_in_each_stratum) {
    const struct ebb_scenario *scenario =
        load_scenario(HYPERCUBE "sweep:\n  toy.weight: {from: 0, to: 60}\n"
                                "  toy.period: {from: 1ms, to: 1000s, scale: log}\n"
                                "  toy.count: {from: 1, to: 6}\n  toy.colour: [red, green]");
    assert_int_equal(scenario->points.count, 60);
    int weights[60] = {};
    int decades[6] = {};
    int counts[6] = {};
    int colours[2] = {};
    for (size_t i = 0; i < 60; i++) {
        const struct toy_settings *settings = get_toy_settings(scenario, i);
        weights[(int)settings->weight]++;
        decades[(int)(log10(settings->period) + 3)]++;
        counts[settings->count - 1]++;
        colours[settings->colour]++;
    }
    for (size_t i = 0; i < 60; i++) {
        assert_int_equal(weights[i], 1);
        assert_int_equal(decades[i % 6], 10);
        assert_int_equal(counts[i % 6], 10);
        assert_int_equal(colours[i % 2], 30);
    }
}

TEST(design_seed_chooses_the_points_and_run_seed_does_not) {
    const char *yaml = HYPERCUBE "sweep: {toy.weight: {from: 0, to: 1}}";
    const char *cells = format_cells(load_scenario(yaml));
    assert_string_equal(format_cells(load_scenario(yaml, "seed=5")), cells);
    assert_string_not_equal(format_cells(load_scenario(yaml, "design.seed=5")), cells);
}

TEST(sobol_points_are_a_prefix_of_a_larger_design) {
    const char *yaml = "toy:\ndesign: {method: sobol, points: 3}";
    const char *period = "~toy.period={from: 100ms, to: 0.9s}";
    assert_string_equal(format_cells(load_scenario(yaml, period)), "0.5 0.7 0.3");
    const struct ebb_scenario *scenario = load_scenario(yaml, period, "design.points=5");
    assert_string_equal(format_cells(scenario), "0.5 0.7 0.3 0.4 0.8");
    assert_string_equal(scenario->points.items[0][0].text, "500ms");
}

TEST(equal_and_excluded_samples_are_omitted) {
    const struct ebb_scenario *scenario =
        load_scenario(HYPERCUBE "cases: {a: {}, b: {toy.flag: true}}\n"
                                "sweep: {toy.count: [1, 2]}\nexclude: {case: b, toy.count: 2}");
    assert_int_equal(scenario->points.count, 3);
    assert_in_range(scenario->design.samples.count, 35, 55);
}

TEST(design_may_sample_a_product_that_no_grid_could_hold) {
    const struct ebb_scenario *scenario =
        load_scenario(HYPERCUBE "sweep: {toy.weight: {from: 1, to: 1000, step: 1}, "
                                "toy.period: {from: 1s, to: 1000s, step: 1s}}");
    assert_int_equal(scenario->points.count, 60);
}

TEST(invalid_designs_and_ranges_are_rejected) {
    static const char *const cases[][2] = {
        {"needs `points`", "design.points=null"},
        {"a search allows 2000 points", "design={method: search, points: 2001}"},
        {"unless it is the only value of its key and `design.method` is not grid", "design=null"},
        {"from (2) and to (1) must be in ascending order", "~toy.weight={from: 2, to: 1}"},
        {"must be positive", "~toy.weight={from: 0, to: 1, scale: log}"},
        {"must have the same dimension", "~toy.period={from: 1s, to: 5kB}"},
        {"linear or log", "~toy.weight={from: 1, to: 2, scale: cubic}"},
        {"linear or log", "~toy.weight={from: 1, to: 2, by: 1}"},
        {"expected an integer, not 1.5", "~toy.count={from: 1.5, to: 4}"},
        {"at most 1, not 2", "~network.loss={from: 0, to: 2}"},
        {"is a continuous range", "exclude={toy.weight: 1}"},
        {"study-level key", "~design.points=1,2"},
    };
    for (size_t i = 0; i < EBB_COUNT(cases); i++) {
        assert_load_fails(cases[i][0], HYPERCUBE "sweep: {toy.weight: {from: 0, to: 1}}",
                          cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(latin_hypercube_has_one_point_in_each_stratum),
        cmocka_unit_test(design_seed_chooses_the_points_and_run_seed_does_not),
        cmocka_unit_test(sobol_points_are_a_prefix_of_a_larger_design),
        cmocka_unit_test(equal_and_excluded_samples_are_omitted),
        cmocka_unit_test(design_may_sample_a_product_that_no_grid_could_hold),
        cmocka_unit_test(invalid_designs_and_ranges_are_rejected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
