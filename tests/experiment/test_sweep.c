/* Statistics, failures and tables of whole studies, through the command line. */
#include "support/program.h"

#define DICE "plugins: ['" EBB_BUILD "/tests/plugin_dice.so']\ndice: {}\n"

/* Runs a study without asserting that it succeeds. */
#define try_run_study(name, yaml, ...)                                                             \
    set_output_directory(name, ebbsim("run", write_test_file(name ".yaml", yaml), "--no-plots",    \
                                      "--out", name, __VA_ARGS__))

static struct execution set_output_directory(const char *name, struct execution results) {
    results.output_directory = get_test_path(name);
    return results;
}

static struct column read_differences_column(struct execution results, const char *name) {
    return read_csv_column(
        ebb_format(get_test_arena(), "%s/differences.csv", results.output_directory), name);
}

static double compute_mean(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
    }
    return sum / (double)count;
}

/* Returns the 95% half-width for five values. 2.776445 is the t quantile for 4 degrees of
 * freedom. */
static double compute_ci95(const double *values) {
    double squares = 0;
    for (size_t i = 0; i < 5; i++) {
        squares += pow(values[i] - compute_mean(values, 5), 2);
    }
    return 2.776445 * sqrt(squares / 4 / 5);
}

TEST(summary_has_means_and_student_intervals) {
    const struct execution results = run_scenario(DICE "repetitions: 5\nseed: 7\n"
                                                       "sweep: {dice.spread: [0, 3]}");
    const struct column seeds = read_runs_column(results, "seed");
    const double *scores = read_runs_column(results, "dice.score").values;
    assert_int_equal(seeds.count, 10);
    assert_string_equal(seeds.texts[0], "7");
    for (size_t i = 0; i < 5; i++) {
        assert_string_equal(seeds.texts[i], seeds.texts[5 + i]);
        assert_string_not_equal(seeds.texts[i], seeds.texts[(i + 1) % 5]);
    }
    assert_string_equal(read_summary_column(results, "dice.score.ci95").texts[0], "0");
    assert_near(read_summary_column(results, "dice.score").values[1], compute_mean(scores + 5, 5),
                1e-12);
    assert_near(read_summary_column(results, "dice.score.ci95").values[1], compute_ci95(scores + 5),
                1e-6);

    const double *sometimes = read_runs_column(results, "dice.sometimes").values;
    double defined[5];
    size_t count = 0;
    for (size_t i = 0; i < 5; i++) {
        if (!isnan(sometimes[i])) {
            defined[count++] = sometimes[i];
        }
    }
    assert_in_range(count, 1, 4);
    assert_near(read_summary_column(results, "dice.sometimes").values[0],
                compute_mean(defined, count), 1e-12);
    assert_int_equal(read_summary_column(results, "dice.sometimes.n").values[0], count);
    const char *summary = ebbsim("export", results.output_directory, "summary").out;
    assert_null(strstr(summary, "dice.score.n"));

    const struct execution single_run =
        run_scenario(DICE, "--set", ebb_format(get_test_arena(), "seed=%s", seeds.texts[3]));
    assert_near(read_metric(single_run, "dice.luck"),
                read_runs_column(results, "dice.luck").values[3], 0);
    assert_string_equal(read_summary_column(single_run, "dice.luck.ci95").texts[0], "");
}

TEST(differences_are_paired_by_seed) {
    const struct execution results =
        run_scenario(DICE "repetitions: 5\nbaseline: {dice.spread: 1.0}\n"
                          "sweep: {dice.level: [0, 100], dice.spread: [1, 3]}");
    const double *luck = read_runs_column(results, "dice.luck").values;
    const struct column score = read_differences_column(results, "dice.score");
    assert_int_equal(score.count, 2);
    assert_string_equal(read_differences_column(results, "baseline").texts[1],
                        "dice.level=100, dice.spread=1");
    assert_near(score.values[1], 2 * compute_mean(luck, 5), 1e-12);
    assert_near(read_differences_column(results, "dice.score.ci95").values[1],
                2 * compute_ci95(luck), 1e-6);
    assert_string_equal(read_differences_column(results, "dice.luck.ci95").texts[1], "0");
}

TEST(baseline_pairs_with_every_value_of_an_inactive_key) {
    const struct execution results =
        run_scenario(DICE "baseline: {dice.bonus: nothing}\n"
                          "sweep: {dice.bonus: [nothing, flat], dice.flat.amount: [4, 8]}");
    const struct column score = read_differences_column(results, "dice.score");
    assert_int_equal(score.count, 2);
    assert_near(score.values[0], 4, 1e-12);
    assert_near(score.values[1], 8, 1e-12);
}

TEST(baseline_is_ignored_when_its_key_is_overridden) {
    const struct execution results = run_scenario(
        DICE "baseline: {dice.level: 1}\nsweep: {dice.level: [1, 2]}", "--set", "dice.level=2");
    assert_int_equal(read_runs_column(results, "run").count, 1);
    assert_false(test_file_exists(
        ebb_format(get_test_arena(), "%s/differences.csv", results.output_directory)));
}

TEST(repetitions_increase_until_precision_is_met) {
    const char *yaml = DICE "sweep: {dice.spread: [0, 1, 100]}\n"
                            "precision: {metric: dice.score, absolute: 0.2, max_repetitions: 20}";
    const struct execution results = run_scenario(yaml);
    const double *counts = read_summary_column(results, "n").values;
    assert_int_equal(counts[0], 3);
    assert_in_range(counts[1], 4, 19);
    assert_true(read_summary_column(results, "dice.score.ci95").values[1] <= 0.2);
    assert_int_equal(counts[2], 20);
    const struct execution parallel = try_run_study("precise", yaml, "--jobs", "2");
    assert_contains(parallel.out, "did not reach its precision at 1 point");
    assert_same_results(results, parallel);
}

TEST(swept_key_without_effect_is_reported) {
    const char *out = try_run_study("idle",
                                    DICE "sweep: {dice.level: [1, 2], dice.rows: [1, 2, 3],"
                                         " dice.flat.amount: [1, 2]}",
                                    "--jobs", "1")
                          .out;
    assert_contains(out, "WARNING: the swept key dice.rows had no effect");
    assert_contains(out, "WARNING: the swept key dice.flat.amount had no effect");
    assert_null(strstr(out, "dice.level had no effect"));
    assert_contains(read_test_file("idle/warnings.json"), "dice.rows");

    /* The amount has an effect in one case only. */
    out = try_run_study("idle",
                        DICE "cases: {a: {}, b: {dice.label: b}, c: {dice.bonus: flat}}\n"
                             "sweep: {dice.flat.amount: [1, 2]}",
                        "--jobs", "1")
              .out;
    assert_contains(out, "WARNING: the cases 'a' and 'b' have identical metrics");
    assert_null(strstr(out, "'c'"));
    assert_null(strstr(out, "had no effect"));
}

TEST(bandwidth_that_every_loaded_tier_overrides_is_reported) {
    const char *out =
        try_run_study("tiers",
                      DICE "duration: 1s\nsweep: {platform.bandwidth: [1kbps, 1Gbps]}\n"
                           "platform: {tiers: [{name: cloud, hosts: 1}, "
                           "{name: sensor, hosts: 4, bandwidth: 250kbps}]}",
                      "--jobs", "1")
            .out;
    assert_contains(out, "the swept key platform.bandwidth had no effect");
}

TEST(overload_warnings_are_grouped_over_runs) {
    const struct execution results =
        try_run_study("overloaded",
                      DICE "duration: 5s\nrepetitions: 2\nplatform: {hosts: 400}\n"
                           "sweep: {platform.bandwidth: [1Gbps, 4kbps]}",
                      "--jobs", "1");
    const char *warning = strstr(results.out, "WARNING: ");
    require_that(warning != NULL, "no warning in:\n%s", results.out);
    assert_contains(warning, "[2 of 4 runs; first in ");
    assert_contains(warning, "(platform.bandwidth=4kbps)]");
    assert_null(strstr(warning + 1, "WARNING: "));
    assert_contains(read_test_file(get_run_path(results, 0, "run.json")), "\"warnings\": []");
    assert_contains(read_test_file(get_run_path(results, 2, "run.json")), "overloaded");
    assert_contains(read_test_file("overloaded/warnings.json"), "overloaded");
}

TEST(omitted_info_messages_are_counted) {
    const char *yaml = DICE "sweep: {dice.level: {from: 1, to: 45, step: 1}}\ndice.label: verbose";
    assert_contains(try_run_study("verbose", yaml, "--jobs", "1").out,
                    "(34 more info messages omitted");
    assert_contains(ebbsim("check", "verbose.yaml").out, "# (6 more info messages omitted");
}

TEST(invalid_study_keys_are_rejected) {
    assert_refused("did you mean 'dice.level'",
                   DICE "sweep: {dice.level: [1, 2]}\nbaseline: {dice.levl: 1}");
    assert_refused("no point has dice.level=3",
                   DICE "sweep: {dice.level: [1, 2]}\nbaseline: {dice.level: 3}");
    assert_refused("not a column", DICE "precision: {metric: dice.scor, relative: 5%}");
    assert_refused("`relative` or `absolute`", DICE "precision: {metric: dice.score}");
    assert_refused("limit", DICE "sweep: {dice.level: {from: 1, to: 20, step: 1}}\n"
                                 "precision: {metric: dice.score, relative: 5%, "
                                 "max_repetitions: 100000}");
}

TEST(failed_runs_do_not_affect_other_runs) {
    const struct execution results = try_run_study(
        "troubled", DICE "sweep: {dice.trouble: [crash, crash-early, fail, exit, none]}",
        "--quiet");
    assert_int_equal(results.status, 1);
    assert_contains(results.err, "4 of 5 runs failed");
    assert_contains(results.err, "(dice.trouble=crash): crashed (Segmentation fault)");
    assert_contains(results.err, "injected failure");
    for (size_t i = 0; i < 5; i++) {
        assert_string_equal(read_runs_column(results, "status").texts[i], i < 4 ? "failed" : "ok");
        assert_int_equal(read_summary_column(results, "failed").values[i], i < 4);
        assert_int_equal(isnan(read_summary_column(results, "dice.score").values[i]) != 0, i < 4);
    }
    assert_contains(read_test_file(get_run_path(results, 0, "log.txt")), "about to crash");
    assert_contains(ebbsim("status", "troubled").out, "1 done, 0 running, 4 failed, 0 missing");
}

TEST(a_run_is_stopped_at_the_time_limit) {
    const struct execution results =
        try_run_study("hung", DICE "time_limit: 300ms", "--set", "dice.trouble=hang");
    assert_int_equal(results.status, 1);
    assert_contains(results.err, "time limit of 0.3 s");
    assert_string_equal(read_runs_column(results, "status").texts[0], "timeout");
}

TEST(invalid_or_oversized_point_prevents_all_runs) {
    struct execution results =
        try_run_study("bad", DICE "sweep: {dice.trouble: [none, refuse]}", "--quiet");
    assert_int_equal(results.status, 2);
    assert_contains(results.err, "bad.yaml:3");
    assert_contains(results.err, "injected rejection");
    assert_false(test_file_exists("bad"));

    results = try_run_study("large", DICE "sweep: {dice.memory: [1MB, 900000GB]}", "--quiet");
    assert_int_equal(results.status, 2);
    assert_contains(results.err, "needs about 900.0 TB of memory");
    assert_false(test_file_exists("large"));
}

TEST(export_unions_columns_and_preserves_quoting) {
    const struct execution results =
        run_scenario(DICE "cases:\n"
                          "  '=1+1': {dice.label: \"a,\\\"b\\\"\\n c\"}\n"
                          "  '../x': {dice.bonus: flat}\n");
    assert_string_equal(read_summary_column(results, "case").texts[0], "'=1+1");
    const char **runs = read_runs_column(results, "run").texts;
    const char *expected = ebb_format(get_test_arena(),
                                      "run,point,repetition,seed,case,label,plain,lucky\n"
                                      "%s,0,0,1,'=1+1,\"a,\"\"b\"\"\n c\",0,\n"
                                      "%s,0,0,1,'=1+1,\"a,\"\"b\"\"\n c\",-1,\n"
                                      "%s,1,0,1,../x,plain,,0\n"
                                      "%s,1,0,1,../x,plain,,-1\n",
                                      runs[0], runs[0], runs[1], runs[1]);
    assert_string_equal(ebbsim("export", results.output_directory, "throws").out, expected);
    const struct execution mistyped = ebbsim("export", results.output_directory, "trows");
    assert_int_equal(mistyped.status, 2);
    assert_contains(mistyped.err, "did you mean 'throws'");
    assert_int_equal(ebbsim("export", results.output_directory, "../../summary").status, 2);
}

TEST(only_traces_one_run_in_the_foreground) {
    const char *yaml = DICE "duration: 1s\nplatform: {hosts: 2}\nrepetitions: 2";
    const struct execution results = try_run_study("traced", yaml, "--quiet");
    const char *run = read_runs_column(results, "run").texts[1];
    const struct execution only = try_run_study("traced", yaml, "--only", run, "--trace", "all");
    assert_int_equal(only.status, 0);
    assert_contains(only.err, "greeting");
    assert_contains(only.err, "deliver");
    assert_contains(only.out, read_runs_column(results, "dice.luck").texts[1]);
    assert_null(strstr(read_test_file(get_run_path(results, 0, "log.txt")), "deliver"));

    assert_int_equal(try_run_study("traced", yaml, "--trace", "all").status, 0);
    assert_contains(read_test_file(get_run_path(results, 0, "log.txt")), "deliver");

    assert_int_equal(try_run_study("traced", yaml, "--trace-format", "csv").status, 2);
    assert_contains(try_run_study("traced", yaml, "--trace-format", "xml").err,
                    "expected text or csv, not 'xml'");
    assert_int_equal(try_run_study("traced", yaml, "--trace=all", "--trace-format=csv").status, 0);
    assert_contains(read_test_file(get_run_path(results, 0, "trace.csv")), "deliver");
}

TEST(format_1_output_directory_is_readable) {
    const char *fixture = EBB_SOURCE "/tests/experiment/format-1";
    assert_int_equal(execute_program(ARGV("cp", "-r", fixture, "old")).status, 0);
    const char *summary = read_test_file("old/summary.csv");
    assert_contains(ebbsim("status", "old").out, "4 done, 0 running, 2 failed, 0 missing");
    assert_string_equal(ebbsim("export", "old", "runs").out, read_test_file("old/runs.csv"));
    assert_contains(ebbsim("export", "old", "series").out, "case,time,dice.score\n");
    assert_int_equal(ebbsim("plot", "old").status, 0);
    write_test_file("original.csv", summary);
    static const char *const columns[] = {"case", "n", "failed", "dice.score", "dice.score.ci95"};
    for (size_t i = 0; i < EBB_COUNT(columns); i++) {
        const struct column expected = read_csv_column(get_test_path("original.csv"), columns[i]);
        const struct column actual = read_csv_column(get_test_path("old/summary.csv"), columns[i]);
        assert_int_equal(actual.count, expected.count);
        for (size_t row = 0; row < expected.count; row++) {
            assert_string_equal(actual.texts[row], expected.texts[row]);
        }
    }
    assert_true(test_file_exists("old/report.html"));

    write_test_file("old/study.json", "{\"format\": 2}");
    const struct execution newer = ebbsim("status", "old");
    assert_int_equal(newer.status, 2);
    assert_contains(newer.err, "needs a newer ebbsim");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(summary_has_means_and_student_intervals),
        cmocka_unit_test(differences_are_paired_by_seed),
        cmocka_unit_test(baseline_pairs_with_every_value_of_an_inactive_key),
        cmocka_unit_test(baseline_is_ignored_when_its_key_is_overridden),
        cmocka_unit_test(repetitions_increase_until_precision_is_met),
        cmocka_unit_test(swept_key_without_effect_is_reported),
        cmocka_unit_test(bandwidth_that_every_loaded_tier_overrides_is_reported),
        cmocka_unit_test(overload_warnings_are_grouped_over_runs),
        cmocka_unit_test(omitted_info_messages_are_counted),
        cmocka_unit_test(invalid_study_keys_are_rejected),
        cmocka_unit_test(failed_runs_do_not_affect_other_runs),
        cmocka_unit_test(a_run_is_stopped_at_the_time_limit),
        cmocka_unit_test(invalid_or_oversized_point_prevents_all_runs),
        cmocka_unit_test(export_unions_columns_and_preserves_quoting),
        cmocka_unit_test(only_traces_one_run_in_the_foreground),
        cmocka_unit_test(format_1_output_directory_is_readable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
