#include "loading.h"

#include <string.h>

#define assert_cells(expected, ...)                                                                \
    assert_string_equal(format_cells(load_scenario(__VA_ARGS__)), expected)

static const char grid[] = "toy:\nsweep: {toy.count: [1, 2], toy.period: [1s, 250ms]}\n";

TEST(sweep_is_the_cartesian_product_in_base_units) {
    const struct ebb_scenario *scenario = load_scenario(grid, "repetitions=3");
    assert_string_equal(format_cells(scenario), "1,1 1,0.25 2,1 2,0.25");
    assert_string_equal(ebb_scenario_format_label(scenario, 1, get_test_arena()),
                        "toy.count=1, toy.period=250ms");
    assert_string_equal(scenario->axes.items[1].unit, "s");
    assert_true(scenario->axes.items[1].numeric);
    assert_true(ebb_sweep_value_matches(&scenario->points.items[1][1], "0.25s"));
    assert_int_equal(scenario->run_count, 12);
    assert_int_equal(get_toy_settings(scenario, 2)->count, 2);
    assert_near(get_toy_settings(scenario, 3)->period, 0.25, 0);
    assert_cells("1 2", "toy:\nsweep: {toy: {count: [1, 2]}}");
}

TEST(ranges_accept_units_and_include_their_end) {
    assert_cells("0.1 0.2 0.3", "toy:", "~toy.weight={from: 0.1, to: 0.3, step: 0.1}");
    assert_cells("-0.3 -0.2 -0.1 0", "toy:", "~toy.weight={from: -0.3, to: 0, step: 0.1}");
    assert_cells("0.5 1 1.5", "toy:\nsweep: {toy.period: {from: 500ms, to: 1.9s, step: 0.5s}}");
    assert_cells("0 0.05 0.1", "toy:", "~network.loss={from: 0, to: 10%, step: 5%}");
    assert_cells("3 2 1", "toy:", "~toy.count={from: 3, to: 1, step: -1}");
    assert_cells("7 10 100 1000", "toy:", "~toy.count=7,{from: 10, to: 1000, factor: 10}");
    assert_load_fails("never reaches", "toy:", "~toy.count={from: 1, to: 3, step: 0}");
    assert_load_fails("never reaches", "toy:", "~toy.count={from: 3, to: 1, step: 1}");
    assert_load_fails(
        "from (1s), to (3s) and step (1): from, to and step must have the same dimension",
        "toy:", "~toy.period={from: 1s, to: 3s, step: 1}");
    assert_load_fails("needs `step`", "toy:\nsweep: {toy.count: {from: 1, to: 3}}");
}

TEST(the_command_line_replaces_and_removes_axes) {
    assert_cells("1 0.25", grid, "toy.count=5");
    assert_cells("5,1 5,0.25", grid, "~toy.count=5");
    assert_cells("", grid, "toy={}");
    assert_cells("red green", grid, "sweep=null", "~toy.colour=red,green");
    assert_cells("1 2", "toy:", "~toy.count=[1, 2]");
}

TEST(duplicate_points_are_removed) {
    const char *text = "toy:\nsweep: {toy.method: [plain, scaled], toy.scaled.factor: [3, 4]}";
    assert_cells("plain, scaled,3 scaled,4", text);
    assert_true(load_scenario(text)->axes.items[1].numeric);
    assert_cells("1", "toy:", "~toy.period=1s,1000ms");
    assert_contains(load_scenario("toy:", "~toy.method=plain,scaled")->resolved, "factor: 2");
}

static const char cases[] = "toy: {count: 9, part: 0.5}\n"
                            "cases:\n"
                            "  base:\n"
                            "  red: {toy: {colour: red}}\n"
                            "  fixed: {toy.weight: 7, toy.part: null}\n"
                            "sweep: {toy.weight: [1, 2]}\n";

TEST(cases_form_the_first_axis) {
    const struct ebb_scenario *scenario = load_scenario(cases);
    assert_string_equal(format_cells(scenario), "base,1 base,2 red,1 red,2 fixed,7");
    assert_string_equal(scenario->axes.items[0].key, "case");
    assert_int_equal(get_toy_settings(scenario, 2)->colour, 0);
    assert_int_equal(get_toy_settings(scenario, 2)->count, 9);
    assert_null(get_toy_settings(scenario, 4)->part);
    assert_cells("fixed,7 red,1 red,2", cases, "~case=fixed,red");
    assert_cells("1 2", cases, "case=red");
    assert_near(get_toy_settings(load_scenario(cases, "toy.weight=3"), 2)->weight, 3, 0);
    assert_load_fails("did you mean 'fixed'", cases, "case=fixd");
    assert_int_equal(
        get_toy_settings(load_scenario("toy: {count: 9}\ncases: {a: {toy: !replace {flag: on}}}"),
                         0)
            ->count,
        3);
}

TEST(null_section_in_a_case_disables_its_axes) {
    const struct ebb_scenario *scenario = load_scenario(
        "toy:\ncases: {with: , without: {toy: null, upper: {}}}\nsweep: {toy.count: [1, 2]}");
    assert_string_equal(format_cells(scenario), "with,1 with,2 without,");
    assert_int_equal(get_toy_settings(scenario, 2)->count, 3);
    assert_int_equal(scenario->models.count, 2);
}

TEST(nested_setting_applies_to_each_swept_mapping) {
    const struct ebb_scenario *scenario =
        load_scenario("toy:\nsweep: {toy.part: [{share: 0.1}, 0.2, null]}", "toy.part.name=n");
    assert_string_equal(format_cells(scenario), "{share: 0.1} 0.2 null");
    assert_string_equal(get_toy_settings(scenario, 1)->part->name, "n");
    assert_null(get_toy_settings(scenario, 2)->part);
}

TEST(exclusions_remove_points) {
    const char *rule = "exclude=[{toy.count: 2, toy.period: 0.25s}]";
    assert_cells("1,1 1,0.25 2,1", grid, rule);
    assert_cells("1", grid, rule, "toy.count=2");
    assert_cells("1 0.25", grid, rule, "toy.count=1");
    assert_cells("", grid, rule, "toy.count=2", "toy.period=250ms");
    assert_cells("1", "toy:\nsweep: {toy.count: [0, 1]}\nexclude: {toy.count: 0}");
    assert_cells("base,1 red,1 fixed,7", cases, "exclude={case: [base, red], toy.weight: 2}");
    assert_load_fails("did you mean 'toy.count'", grid, "exclude={toy.cont: 1}");
    assert_load_fails("'3' is not among the values of toy.count", grid, "exclude={toy.count: 3}");
    assert_load_fails("every point of the sweep is excluded", grid, "exclude={toy.count: [1, 2]}");
}

TEST(every_point_is_validated) {
    assert_load_fails("s.yaml:5: toy.count: expected at least 1",
                      "toy:\nsweep:\n toy.count:\n - 1\n - 0");
    assert_load_fails("--sweep: toy.colur", "toy:", "~toy.colur=red");
    assert_load_fails("toy.scaled.factor: expected a number", "toy:", "~toy.scaled.factor=1,x");
    assert_load_fails("set the whole list", "toy: {parts: [0.1, 0.2, 0.3]}", "toy.parts.0=null",
                      "~toy.parts.1.share=0,1");
    assert_load_fails("cannot vary", "toy:", "~name=a,b");
    assert_load_fails("expected a list of values", "toy:\nsweep: {toy.count: []}");
}

TEST(sweep_exceeding_the_limits_is_rejected) {
    assert_load_fails("limit of 100000 points", "toy:", "~toy.weight={from: 0, to: 1e15, step: 1}");
    assert_load_fails("at least 1000000 points", "toy:", "~toy.weight={from: 1, to: 1000, step: 1}",
                      "~toy.count={from: 1, to: 1000, step: 1}");
    assert_load_fails("limit of 1000000 runs", grid, "repetitions=300000");
}

TEST(random_grids_match_nested_loops) {
    struct ebb_random random = ebb_random_stream(1, "grids", 0);
    for (int trial = 0; trial < 20; trial++) {
        const uint32_t max_count = 1 + ebb_random_below(&random, 4);
        const uint32_t max_factor = 1 + ebb_random_below(&random, 4);
        const uint32_t excluded_factor = 1 + ebb_random_below(&random, max_factor);
        const char *text = ebb_format(get_test_arena(),
                                      "toy:\nsweep:\n toy.count: {from: 1, to: %u, step: 1}\n"
                                      " toy.method: [plain, scaled]\n"
                                      " toy.scaled.factor: {from: 1, to: %u, step: 1}\n"
                                      "exclude: {toy.method: scaled, toy.scaled.factor: %u}",
                                      max_count, max_factor, excluded_factor);
        struct ebb_text expected = {.arena = get_test_arena()};
        for (uint32_t count = 1; count <= max_count; count++) {
            ebb_text_add(&expected, " %u,plain,", count);
            for (uint32_t factor = 1; factor <= max_factor; factor++) {
                if (factor != excluded_factor) {
                    ebb_text_add(&expected, " %u,scaled,%u", count, factor);
                }
            }
        }
        assert_cells(ebb_text_string(&expected) + 1, text);
    }
}

TEST(link_and_speed_keys_conflict_with_a_platform_file) {
    write_test_file("p.xml", "");
    const char *file = "toy:\nplatform: {file: p.xml}";
    assert_load_fails("--set: platform.latency: has no effect beside `file`", file,
                      "platform.latency=1ms");
    assert_load_fails("--sweep: platform.bandwidth: has no effect", file,
                      "~platform.bandwidth=1Mbps,2Mbps");
    assert_load_fails("s.yaml:2: platform.speed: has no effect",
                      "toy:\nplatform: {file: p.xml, speed: 1Gf}");
    assert_null(strstr(load_scenario(file, "platform.cpu_power=1W")->resolved, "latency"));
    assert_contains(load_scenario("toy:\nplatform: {hosts: 2}")->resolved, "constant: 1ms");
    assert_cells("star xml", "toy:\nplatform: {hosts: 2}\n"
                             "cases: {star: , xml: {platform.hosts: null, platform.file: p.xml}}");
}

TEST(command_line_axis_is_kept_when_its_parent_is_set) {
    assert_cells("5 6", grid, "toy={weight: 4}", "~toy.count=5,6");
    assert_near(
        get_toy_settings(load_scenario(grid, "toy={weight: 4}", "~toy.count=5,6"), 1)->weight, 4,
        0);
    assert_cells("", "toy:", "toy.count=1", "~toy.count=5,6");
}

TEST(selecting_a_case_preserves_its_points) {
    const char *text = "toy:\ntoy.part.name: n\nsweep: {toy.part.share: [0.1, 0.2]}\n"
                       "cases: {a: {toy.part: {name: own}}, b: }";
    const struct ebb_scenario *selected = load_scenario(text, "case=a");
    assert_string_equal(format_cells(selected), "0.1 0.2");
    assert_string_equal(get_point(selected, 1)->identity,
                        get_point(load_scenario(text), 1)->identity);
}

TEST(nested_swept_paths_are_relative_to_their_common_directory) {
    write_test_file("d/a/x.csv", "");
    write_test_file("d/b/x.csv", "");
    assert_cells("[a/x.csv] [a/x.csv, b/x.csv]",
                 "toy:\nsweep: {toy.files: [[d/a/x.csv], [d/a/x.csv, d/b/x.csv]]}");
    assert_cells("{file: a/x.csv} {file: b/x.csv}",
                 "toy:\nsweep: {toy.part: [{file: d/a/x.csv}, {file: d/b/x.csv}]}");
}

TEST(faults_at_one_point_are_expected_at_every_point) {
    const struct ebb_scenario *calm = load_scenario("toy:");
    const struct ebb_scenario *swept = load_scenario("toy:", "~network.loss=0,1e-9");
    const struct ebb_scenario *stated = load_scenario("toy:", "faults.expected=yes");
    assert_int_equal(get_point(calm, 0)->settings->faults.expected, EBB_FAULTS_AUTO);
    assert_int_equal(get_point(swept, 0)->settings->faults.expected, EBB_FAULTS_EXPECTED);
    assert_string_equal(get_point(swept, 0)->identity, get_point(stated, 0)->identity);
    assert_string_not_equal(get_point(swept, 0)->identity, get_point(calm, 0)->identity);
    assert_contains(swept->resolved, "expected: yes");

    const struct ebb_scenario *mixed = load_scenario(
        "toy:\ncases: {a: {faults: null}, b: {network.loss: 1%}, c: {faults.expected: no}}");
    assert_int_equal(get_point(mixed, 0)->settings->faults.expected, EBB_FAULTS_EXPECTED);
    assert_int_equal(get_point(mixed, 2)->settings->faults.expected, EBB_FAULTS_NOT_EXPECTED);
}

TEST(profiles_in_one_platform_file_are_expected_at_every_point) {
    write_test_file("steady.xml", "<platform><host id='a' state_file=''/></platform>");
    write_test_file("varying.xml", "<platform><zone><link latency_file='f'/></zone></platform>");
    write_test_file("traced.xml", "<platform><trace_connect trace='t' element='a'/></platform>");
    const char *const *sweeps =
        ARGV("steady.xml", "steady.xml, varying.xml", "steady.xml, traced.xml");
    for (size_t i = 0; sweeps[i] != NULL; i++) {
        const struct ebb_scenario *scenario = load_scenario(
            ebb_format(get_test_arena(), "toy:\nsweep: {platform.file: [%s]}", sweeps[i]));
        assert_int_equal(get_point(scenario, 0)->settings->faults.expected,
                         i == 0 ? EBB_FAULTS_AUTO : EBB_FAULTS_EXPECTED);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sweep_is_the_cartesian_product_in_base_units),
        cmocka_unit_test(ranges_accept_units_and_include_their_end),
        cmocka_unit_test(the_command_line_replaces_and_removes_axes),
        cmocka_unit_test(duplicate_points_are_removed),
        cmocka_unit_test(cases_form_the_first_axis),
        cmocka_unit_test(null_section_in_a_case_disables_its_axes),
        cmocka_unit_test(nested_setting_applies_to_each_swept_mapping),
        cmocka_unit_test(exclusions_remove_points),
        cmocka_unit_test(every_point_is_validated),
        cmocka_unit_test(sweep_exceeding_the_limits_is_rejected),
        cmocka_unit_test(random_grids_match_nested_loops),
        cmocka_unit_test(link_and_speed_keys_conflict_with_a_platform_file),
        cmocka_unit_test(command_line_axis_is_kept_when_its_parent_is_set),
        cmocka_unit_test(selecting_a_case_preserves_its_points),
        cmocka_unit_test(nested_swept_paths_are_relative_to_their_common_directory),
        cmocka_unit_test(faults_at_one_point_are_expected_at_every_point),
        cmocka_unit_test(profiles_in_one_platform_file_are_expected_at_every_point),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
