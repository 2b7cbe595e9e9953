/* The syntax of scenario files, their input files, and their limits. */
#include "experiment/schemas.h"
#include "loading.h"

#include <unistd.h>

static const char *load_identity(const char *text) {
    return get_point(load_scenario(text), 0)->identity;
}

TEST(identity_ignores_bom_line_endings_and_formatting) {
    const char *expected = load_identity("toy:\n  count: 5\n  label: é\n");
    const char *const *variants =
        ARGV("\xef\xbb\xbftoy:\n  count: 5\n  label: é\n",
             "description:\r\ntoy:\r\n  count: 5\r\n  label: é\r\n",
             "# A title\n---\n\ntoy:  \n\n    count :\t\"5\"\n    label: é\n---",
             "{\"toy\": {\"count\": 5.0, \"label\": \"\\u00e9\"}}");
    for (; *variants != NULL; variants++) {
        assert_string_equal(load_identity(*variants), expected);
    }
}

TEST(syntax_errors_report_their_cause) {
    assert_load_fails("s.yaml:2: invalid YAML", "toy:\n\tcount: 5");
    assert_load_fails("spaces, not tabs", "toy:\n\tcount: 5");
    assert_load_fails("decimals with a point", "toy:\n  weight: 0,5");
    assert_load_fails("decimals with a point", "toy: {count: 3,000}");
    assert_load_fails("space after the colon", "toy: {count:3}");
    assert_load_fails("s.yaml:2: invalid trailing UTF-8 octet; expected text in UTF-8",
                      "toy:\n  label: caf\xe9 noir\n");
    assert_load_fails("put it in quotes", "toy: {files: *csv}");
    assert_load_fails("no-break space", "toy:\n\u00a0\u00a0count: 5");
    assert_load_fails("no-break spaces", "seed:\u00a01\ntoy: {}");
    assert_load_fails("Markdown", "```yaml\ntoy:\n```");
    assert_load_fails("second document", "toy:\n---\ntoy:");
    assert_load_fails("did you mean 'toy'", "Toy:");
    assert_load_fails("unknown tag", "toy: !include other.yaml");
}

TEST(anchors_and_merge_keys_are_expanded) {
    const struct toy_settings *toy =
        get_toy_settings(load_scenario("x-a: &a {name: a, share: 0.1}\n"
                                       "x-b: &b {share: 0.2}\n"
                                       "toy:\n"
                                       "  part: *a\n"
                                       "  parts: [{name: c, <<: *a}, {<<: [*b, *a]}]\n",
                                       "toy.part.share=0.3"),
                         0);
    assert_near(toy->part->share, 0.3, 0);
    assert_string_equal(toy->parts.items[0].name, "c");
    assert_near(toy->parts.items[0].share, 0.1, 0);
    assert_near(toy->parts.items[1].share, 0.2, 0);
    assert_string_equal(toy->parts.items[1].name, "a");
}

TEST(extends_merges_mappings_and_replaces_other_values) {
    write_test_file("lib/in.csv", "");
    write_test_file("lib/base.yaml", "name: base\ntoy.weight: 1\ntoy.flag: true\ntoy:\n  count: 5\n"
                                     "  label: old\n  steps: [[1s, 1], [2s, 2]]\n"
                                     "  part: {file: in.csv, share: 0.5}\n");
    const struct ebb_scenario *scenario = load_scenario(
        "extends: lib/base.yaml\ntoy: {label: null, weight: 2, steps: [[3s, 3]], part: {name: n}}");
    const struct toy_settings *toy = get_toy_settings(scenario, 0);
    assert_string_equal(scenario->name, "s");
    assert_true(toy->count == 5 && toy->label == NULL && toy->weight == 2 && toy->flag);
    assert_int_equal(toy->steps.count, 1);
    assert_contains(toy->part->file, "/lib/in.csv");
    assert_null(
        get_toy_settings(load_scenario("extends: lib/base.yaml\ntoy: {part: !replace {}}"), 0)
            ->part->file);

    write_test_file("lib/more.yaml", "toy: {count: 6}");
    toy = get_toy_settings(load_scenario("extends: [lib/base.yaml, lib/more.yaml]"), 0);
    assert_true(toy->count == 6 && toy->steps.count == 2);

    write_test_file("lib/bad.yaml", "\ntoy: {count: 0}");
    assert_load_fails("lib/bad.yaml:2: toy.count", "extends: lib/bad.yaml");
    assert_load_fails("s.yaml:1: extends: cannot read", "extends: missing.yaml");
    write_test_file("lib/loop.yaml", "extends: ../s.yaml");
    assert_load_fails("extends itself", "extends: lib/loop.yaml");
}

TEST(globs_are_sorted_and_relative_to_their_file) {
    write_test_file("données [1]/b 2.csv", "");
    write_test_file("données [1]/a [x].csv", "");
    write_test_file("données [1]/base.yaml",
                    "toy: {files: '*.csv'}\nsweep: {toy.part.file: [b 2.csv]}");
    write_test_file("top.csv", "");
    const char *text = "extends: données [1]/base.yaml";
    const struct ebb_point *point = get_point(load_scenario(text), 0);
    assert_int_equal(point->inputs.count, 3);
    assert_contains(point->inputs.items[0], "/données [1]/a [x].csv");
    assert_null(strstr(point->identity, "données"));
    assert_contains(get_toy_settings(load_scenario(text, "toy.files=*.csv"), 0)->files.items[0],
                    "/top.csv");
    assert_load_fails("no file matches", text, "toy.files=*.tsv");
    assert_load_fails("toy.part.file: cannot read", text, "toy.part.file=missing.csv");
    assert_load_fails("is a directory", text, "toy.part.file=.");
}

TEST(swept_paths_are_relative_to_their_common_directory) {
    write_test_file("data/2020/x.csv", "");
    write_test_file("data/2021/x.csv", "");
    assert_string_equal(
        format_cells(load_scenario("toy:", "~toy.part.file=data/2020/x.csv,data/2021/x.csv")),
        "2020/x.csv 2021/x.csv");
    assert_string_equal(format_cells(load_scenario("toy:", "~toy.files=data/2020/*,data/2021/*")),
                        "2020/* 2021/*");
}

TEST(stored_scenario_loads_without_input_files) {
    const char *input = write_test_file("removed.csv", "");
    const struct ebb_scenario_source source = {
        .path =
            write_test_file("stored.yaml", load_scenario("toy: {files: removed.csv}")->resolved),
        .allows_missing_files = true,
        .study_schemas = ebb_study_schemas};
    assert_int_equal(unlink(input), 0);
    struct ebb_error error = {};
    assert_non_null(ebb_scenario_load(get_test_arena(), &source, &error));
}

TEST(special_characters_round_trip_through_the_resolved_scenario) {
    const char *const *texts = ARGV("\"a: b # c\"", "\"\"", "\"~\"", "\" x\\n\\ny \"", "\"<<\"",
                                    "\"*a &b !c\"", "\"$(id) `x` <script>\"", "\"\\t\\u2028\"");
    for (; *texts != NULL; texts++) {
        const char *text = ebb_format(get_test_arena(), "toy: {label: %s, tags: {%s: [%s]}}",
                                      *texts, *texts, *texts);
        const struct toy_settings *toy = get_toy_settings(load_scenario(text), 0);
        assert_string_equal(toy->label, toy->tags.items[0].name);
    }
}

TEST(files_exceeding_the_limits_are_rejected) {
    assert_load_fails("limit of 64 levels", repeat_text("toy: ", "[", 10000));
    assert_load_fails("limit of 16 MiB", repeat_text("", repeat_text("", "#", 1 << 16), 257));
    struct ebb_text nested_aliases = {.arena = get_test_arena()};
    ebb_text_add(&nested_aliases, "x-0: &a0 %s\n", repeat_text("", "x", 1000));
    for (int i = 1; i < 30; i++) {
        ebb_text_add(&nested_aliases, "x-%d: &a%d [*a%d, *a%d, *a%d]\n", i, i, i - 1, i - 1, i - 1);
    }
    assert_load_fails("with aliases expanded", ebb_text_string(&nested_aliases));
    struct ebb_text tags = {.arena = get_test_arena()};
    for (int i = 0; i < 5000; i++) {
        ebb_text_add(&tags, "%%TAG !t%d! x\n", i);
    }
    assert_load_fails("limit of 64 %TAG lines", ebb_text_string(&tags));
    assert_load_fails("has no anchor", "toy: &self {part: *self}");
    write_test_file("empty.yaml", "{}");
    assert_load_fails(
        "limit of 32 files",
        ebb_format(get_test_arena(), "%s]", repeat_text("extends: [", "empty.yaml, ", 40)));
}

TEST(absolute_globs_follow_a_moved_scenario) {
    write_test_file("new[1]/data/a.csv", "");
    write_test_file("new[1]/out/.ebbsim-location", "/nonexistent/old/out/");
    const struct ebb_scenario_source source = {
        .path = write_test_file("new[1]/out/s.yaml", "plugins: ['" TOY_PLUGIN "']\n"
                                                     "toy: {files: /nonexistent/old/data/*.csv}")};
    struct ebb_error error;
    const struct ebb_scenario *scenario = ebb_scenario_load(get_test_arena(), &source, &error);
    require_that(scenario != NULL, "%s", error.message);
    assert_int_equal(get_toy_settings(scenario, 0)->files.count, 1);
    assert_contains(get_toy_settings(scenario, 0)->files.items[0], "/new[1]/data/a.csv");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(identity_ignores_bom_line_endings_and_formatting),
        cmocka_unit_test(syntax_errors_report_their_cause),
        cmocka_unit_test(anchors_and_merge_keys_are_expanded),
        cmocka_unit_test(extends_merges_mappings_and_replaces_other_values),
        cmocka_unit_test(globs_are_sorted_and_relative_to_their_file),
        cmocka_unit_test(swept_paths_are_relative_to_their_common_directory),
        cmocka_unit_test(stored_scenario_loads_without_input_files),
        cmocka_unit_test(special_characters_round_trip_through_the_resolved_scenario),
        cmocka_unit_test(files_exceeding_the_limits_are_rejected),
        cmocka_unit_test(absolute_globs_follow_a_moved_scenario),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
