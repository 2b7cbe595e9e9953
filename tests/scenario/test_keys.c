#include "loading.h"

static const struct toy_settings *decode_toy(const char *keys) {
    return get_toy_settings(load_scenario(ebb_format(get_test_arena(), "toy: {%s}", keys)), 0);
}

TEST(absent_keys_get_defaults_or_stay_unset) {
    const struct ebb_scenario *scenario = load_scenario("toy:");
    const struct toy_settings *settings = get_toy_settings(scenario, 0);
    assert_string_equal(scenario->name, "s");
    assert_int_equal(get_point(scenario, 0)->seed, 1);
    assert_int_equal(scenario->run_count, 1);
    assert_int_equal(settings->count, 3);
    assert_near(settings->parts.items[0].share, 0.5, 0);
    assert_true(isnan(settings->weight) && isnan(settings->span.low));
    assert_true(!settings->flag && settings->label == NULL && settings->part == NULL);
    assert_int_equal(settings->colour, -1);
    assert_int_equal(settings->files.count, 0);
    assert_contains(scenario->resolved, "period: 1s");
}

TEST(every_type_is_decoded) {
    const struct toy_settings *settings = decode_toy(
        "flag: Yes, count: 1e3, weight: -2.5, period: 250 ms, span: [-1, 2], label: 'null', "
        "colour: GREEN, boxes: [[0, 1], [2, 3]], tags: {z: [a, b], y: c}");
    assert_true(settings->flag);
    assert_int_equal(settings->count, 1000);
    assert_near(settings->weight, -2.5, 0);
    assert_near(settings->period, 0.25, 0);
    assert_near(settings->span.low, -1, 0);
    assert_string_equal(settings->label, "null");
    assert_int_equal(settings->colour, 1);
    assert_near(settings->boxes.items[1].high, 3, 0);
    assert_string_equal(settings->tags.items[0].name, "z");
    const toy_texts *single = settings->tags.items[1].value;
    assert_int_equal(single->count, 1);
    assert_string_equal(single->items[0], "c");
    assert_true(isinf(decode_toy("period: inf")->period));
}

TEST(shorthands_are_expanded) {
    assert_near(decode_toy("part: 20%")->part->share, 0.2, 0);
    assert_int_equal(decode_toy("boxes: [4, 5]")->boxes.count, 1);
    const struct toy_settings *settings = decode_toy("steps: [[1min, 2], {at: 3s}]");
    assert_near(settings->steps.items[0].at, 60, 0);
    assert_int_equal(settings->steps.items[0].level, 2);
    assert_int_equal(settings->steps.items[1].level, 7);
    assert_int_equal(decode_toy("parts: []")->parts.count, 0);
}

TEST(quantities_are_exact_in_any_unit) {
    static const struct {
        const char *text;
        enum ebb_type type;
        double value;
    } cases[] = {
        {"0.1ms", EBB_DURATION, 0.0001},
        {"1.5h", EBB_DURATION, 5400},
        {"7µs", EBB_DURATION, 7e-6},
        {"2d", EBB_DURATION, 172800},
        {"100Mbps", EBB_BANDWIDTH, 12.5e6},
        {"1 MB/s", EBB_BANDWIDTH, 1e6},
        {"2KiB", EBB_BYTES, 2048},
        {"1Gf", EBB_FLOPS, 1e9},
        {"30/min", EBB_FREQUENCY, 0.5},
        {"5mW", EBB_POWER, 0.005},
        {"5kJ", EBB_ENERGY, 5000},
        {"2Wh", EBB_ENERGY, 7200},
        {"1.5km", EBB_DISTANCE, 1500},
        {"300m", EBB_DISTANCE, 300},
        {"1.5m/s", EBB_VELOCITY, 1.5},
        {"36km/h", EBB_VELOCITY, 10},
        {"7%", EBB_SHARE, 0.07},
        {"1_000", EBB_NUMBER, 1000},
        {"1e-3s", EBB_DURATION, 0.001},
        {"0", EBB_DURATION, 0},
    };
    struct ebb_error error = {};
    double value = NAN;
    for (size_t i = 0; i < EBB_COUNT(cases); i++) {
        assert_true(ebb_parse_quantity(cases[i].text, cases[i].type, &value, &error));
        assert_near(value, cases[i].value, 0);
    }
    const char *const *invalid =
        ARGV("5", "5m", "5Mbps", "1,5s", "s", "", "nan", "1e999s", "0x10s");
    for (; *invalid != NULL; invalid++) {
        assert_false(ebb_parse_quantity(*invalid, EBB_DURATION, &value, &error));
    }
    assert_false(ebb_parse_quantity("10mbps", EBB_BANDWIDTH, &value, &error));
}

TEST(errors_report_file_line_key_and_hint) {
    assert_load_fails("s.yaml:3: toy.perod: unknown key 'perod'; did you mean 'period'?",
                      "toy:\n  count: 2\n  perod: 1s\n");
    assert_load_fails("s.yaml:2: sede: unknown key 'sede'; did you mean 'seed'?", "toy:\nsede: 1");
    assert_load_fails("s.yaml:2: toy.period: expected a duration", "toy:\n  period: 5");
    assert_load_fails("the unit is missing", "toy: {period: 5}");
    assert_load_fails("expected at least 1 and at most 100000, not 0", "toy: {count: 0}");
    assert_load_fails("expected more than 0 s, not 0s", "toy: {period: 0s}");
    assert_load_fails("expected an integer, not 2.5", "toy: {count: 2.5}");
    assert_load_fails("expected a finite value", "toy: {weight: inf}");
    assert_load_fails("did you mean 'green'", "toy: {colour: gren}");
    assert_load_fails("did you mean 'scaled'", "toy: {method: scald}");
    assert_load_fails("s.yaml:4: toy.steps.1.at: this key is required",
                      "toy:\n  steps:\n  - at: 1s\n  - level: 1");
    assert_load_fails("s.yaml:3: count: repeated key; the first is on line 2",
                      "toy:\n  count: 1\n  count: 2");
    assert_load_fails("low <= high", "toy: {span: [2, 1]}");
    assert_load_fails("expected a mapping of keys", "toy: 3");
    assert_load_fails("expected an integer, not nothing", "toy:\n  count:");
    assert_load_fails("cannot be null", "toy: {tags: {a: [b, null]}}");
    assert_load_fails("no model section", "seed: 2");
    assert_load_fails("expected a scenario", "");
}

TEST(strategy_parameters_come_from_the_sibling_key) {
    const struct toy_settings *settings = decode_toy("method: scaled, scaled: {factor: 5}");
    assert_string_equal(settings->method.name, "scaled");
    assert_near(((const struct toy_scaled *)settings->method.settings)->factor, 5, 0);
    assert_near(((const struct toy_scaled *)decode_toy("method: scaled")->method.settings)->factor,
                2, 0);
    assert_load_fails("toy.scaled.facter", "toy: {method: plain, scaled: {facter: 5}}");
}

TEST(identity_ignores_units_and_keys_without_effect) {
    const char *expected = get_point(load_scenario("toy: {}"), 0)->identity;
    const char *equivalent =
        "name: x\nseed: 9\ntoy: {period: 1000ms, count: 3, scaled: {factor: 9}}";
    assert_string_equal(get_point(load_scenario(equivalent), 0)->identity, expected);
    assert_string_not_equal(get_point(load_scenario("toy: {count: 4}"), 0)->identity, expected);
}

TEST(model_dependency_is_added_first_with_defaults) {
    const struct ebb_point *point = get_point(load_scenario("upper:"), 0);
    assert_int_equal(point->sections.count, 2);
    assert_string_equal(point->sections.items[1].model->name, "upper");
    assert_string_equal(point->identity, get_point(load_scenario("upper:\ntoy:"), 0)->identity);
    assert_int_equal(point->plugins.count, 1);
}

static const char *format_location(const struct ebb_point *point, const void *member, size_t size) {
    struct ebb_error error = {};
    ebb_point_locate(point, member, size, &error);
    return ebb_format(get_test_arena(), "%s", error.message);
}

#define assert_location(member, text)                                                              \
    assert_string_equal(format_location(point, &(member), sizeof(member)), text)

TEST(members_map_to_their_source_location) {
    const struct ebb_point *point = get_point(
        load_scenario("\ntoy:\n  steps:\n    - at: 1s\n    - at: 2s\n  part: 0.5", "toy.weight=1"),
        0);
    const struct toy_settings *settings = point->sections.items[0].settings;
    assert_location(settings->steps, "s.yaml:3: toy.steps: ");
    assert_location(settings->steps.items[1], "s.yaml:5: toy.steps.1: ");
    assert_location(settings->steps.items[1].at, "s.yaml:5: toy.steps.1.at: ");
    assert_location(settings->part->share, "s.yaml:6: toy.part.share: ");
    assert_location(settings->count, "s.yaml:2: toy.count: ");
    assert_location(settings->weight, "--set: toy.weight: ");
}

TEST(overrides_apply_to_lists_defaults_and_shorthands) {
    const char *text = "toy: {part: 0.25, parts: [{name: a}, {name: b}], tags: {x: [1]}}";
    const struct toy_settings *settings = get_toy_settings(
        load_scenario(text, "toy.part.name=p", "toy.parts.b.share=0.1", "toy.parts[0].share=0.2",
                      "toy.tags.y=[2, 3]", "toy.tags.x=null"),
        0);
    assert_near(settings->part->share, 0.25, 0);
    assert_string_equal(settings->part->name, "p");
    assert_near(settings->parts.items[0].share, 0.2, 0);
    assert_near(settings->parts.items[1].share, 0.1, 0);
    assert_int_equal(settings->tags.count, 1);
    assert_string_equal(settings->tags.items[0].name, "y");
    assert_near(
        get_toy_settings(load_scenario("toy:", "toy.parts.only.share=1"), 0)->parts.items[0].share,
        1, 0);
    assert_near(get_toy_settings(load_scenario("toy: {steps: {at: 1s}}", "~toy.steps.at=2s"), 0)
                    ->steps.items[0]
                    .at,
                2, 0);
    assert_null(get_toy_settings(load_scenario(text, "toy.part.name=p", "toy.part=null"), 0)->part);
    assert_int_equal(
        get_toy_settings(load_scenario("toy: {count: 9}", "toy={flag: true}"), 0)->count, 3);
    assert_int_equal(get_toy_settings(load_scenario("toy.count: 9"), 0)->count, 9);

    assert_load_fails("--set: toy.cont: unknown key 'cont'; did you mean 'count'", text,
                      "toy.cont=1");
    assert_load_fails("unknown item 'c'", text, "toy.parts.c.share=1");
    assert_load_fails("has no key 'x'", text, "toy.count.x=1");
    assert_load_fails("expected KEY=VALUE", text, "toy.count");
    assert_load_fails("expected a dotted key", text, "toy..count=1");
    assert_load_fails("--set toy.span: invalid YAML", text, "toy.span=[1");
}

TEST(metrics_are_found_by_column_name) {
    const struct ebb_registry *registry = load_scenario("toy:")->registry;
    const char *label = NULL;
    assert_non_null(ebb_registry_find_metric(registry, "toy.error_sum", &label));
    assert_string_equal(label, "Error of sum");
    assert_non_null(ebb_registry_find_metric(registry, "network.sent", NULL));
    assert_null(ebb_registry_find_metric(registry, "toy.sum", NULL));
}

TEST(misplaced_key_suggests_its_dotted_key) {
    assert_load_fails("'network.loss'?", "toy:", "loss=0.1");
    assert_load_fails("did you mean 'toy.count'?", "toy:", "~count=1,2");
    assert_load_fails("did you mean 'toy.count'?", "toy:\ncount: 1");
    assert_load_fails("'toy.scaled.factor'?", "toy: {factor: 3}");
    assert_load_fails("'toy.part.file'?", "toy: {file: x}");
    assert_load_fails("'platform.hosts'?", "toy: {hosts: 3}");
}

TEST(ambiguous_thousands_separator_is_rejected) {
    assert_load_fails("may be a thousands separator", "toy: {count: 3.000}");
    assert_int_equal(get_toy_settings(load_scenario("toy: {count: 3.0}"), 0)->count, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(absent_keys_get_defaults_or_stay_unset),
        cmocka_unit_test(every_type_is_decoded),
        cmocka_unit_test(shorthands_are_expanded),
        cmocka_unit_test(quantities_are_exact_in_any_unit),
        cmocka_unit_test(errors_report_file_line_key_and_hint),
        cmocka_unit_test(strategy_parameters_come_from_the_sibling_key),
        cmocka_unit_test(identity_ignores_units_and_keys_without_effect),
        cmocka_unit_test(model_dependency_is_added_first_with_defaults),
        cmocka_unit_test(members_map_to_their_source_location),
        cmocka_unit_test(overrides_apply_to_lists_defaults_and_shorthands),
        cmocka_unit_test(metrics_are_found_by_column_name),
        cmocka_unit_test(misplaced_key_suggests_its_dotted_key),
        cmocka_unit_test(ambiguous_thousands_separator_is_rejected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
