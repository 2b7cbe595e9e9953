#include "report/fixture.h"

#include "report/summary/summary.h"

#define STUDY "sweep: {drawn.word: [a, b], drawn.size: [1, 2, 4]}\n"

static const char *run_study(const char *extra_yaml) {
    return run_scenario(format_scenario(extra_yaml)).output_directory;
}

static const char *get_output(struct execution execution) {
    require_that(execution.status == 0, "%s", execution.err);
    return execution.out;
}

#define print_table(...) get_output(ebbsim("table", __VA_ARGS__))

static void assert_rounds_to(double mean, double interval, const char *expected_mean,
                             const char *expected_interval) {
    const struct ebb_rounded_estimate rounded =
        ebb_round_estimate(get_test_arena(), (struct ebb_estimate){mean, interval, NAN}, 1);
    assert_string_equal(rounded.mean, expected_mean);
    assert_string_equal(rounded.interval != NULL ? rounded.interval : "", expected_interval);
}

TEST(mean_is_rounded_to_its_interval) {
    assert_rounds_to(0.043841, 7e-5, "0.04384", "0.00007");
    assert_rounds_to(12.3456, 1.234, "12.3", "1.2");
    assert_rounds_to(12.3456, 4.5678, "12", "5");
    assert_rounds_to(2.80041, 0.00032, "2.8004", "0.0003");
    assert_rounds_to(2.8, 0, "2.8", "");
    assert_rounds_to(2.8, 1e-15, "2.8", "");
    assert_rounds_to(-0.001, 0.5, "0.0", "0.5");
    assert_rounds_to(1234.56, NAN, "1235", "");
    assert_rounds_to(0, 0, "0", "");
}

TEST(rounding_error_is_small_against_the_interval) {
    unsigned short state[3] = {1, 2, 3};
    for (int i = 0; i < 10000; i++) {
        const double mean = (erand48(state) - 0.5) * pow(10, 8 * erand48(state) - 4);
        const double interval = fabs(mean) * pow(10, 5 * erand48(state) - 4);
        const struct ebb_rounded_estimate rounded =
            ebb_round_estimate(get_test_arena(), (struct ebb_estimate){mean, interval, NAN}, 1);
        assert_non_null(rounded.interval);
        assert_near(strtod(rounded.mean, NULL), mean, interval / 5);
        assert_near(strtod(rounded.interval, NULL), interval, interval / 5);
        assert_int_equal(strlen(rounded.mean + strcspn(rounded.mean, ".")),
                         strlen(rounded.interval + strcspn(rounded.interval, ".")));
    }
}

TEST(markdown_table_pivots_and_marks_the_best_value) {
    const char *study = run_study(STUDY);
    assert_string_equal(
        print_table(study, "--rows", "size", "--columns", "word", "--value", "drawn.delay",
                    "--best", "none"),
        "| Size | a | b |\n|---|--:|--:|\n| 1 | 1 | 1 |\n| 2 | 2 | 2 |\n| 4 | 4 | 4 |\n"
        "\nDelay (ms) by Word. One run per cell.\n");
    const char *table =
        print_table(study, "--value", "drawn.delay,drawn.score", "--where", "word=a");
    assert_contains(table, "| 1 | **1** | 0.5 |");
    assert_contains(table, "| 4 | 4 | **0.8** |");
    assert_contains(print_table(study, "--value", "drawn.delay", "--best", "max"),
                    "| b | 4 | **4** |");
}

TEST(named_column_values_are_compared_within_each_row) {
    const char *study =
        run_study("cases: {slow: {drawn.size: 3}, fast: {}}\nsweep: {seed: [1, 2]}");
    const char *table =
        print_table(study, "--rows", "seed", "--columns", "case", "--value", "drawn.delay");
    assert_contains(table, "| 2 | 3 | **1** |");
    assert_contains(table, "lowest value of each row");
}

TEST(csv_table_has_base_units_intervals_and_run_counts) {
    const struct execution results = run_scenario(format_scenario(SIZES "repetitions: 8"));
    const char *path = write_test_file(
        "table.csv", print_table(results.output_directory, "--value",
                                 "drawn.noise,drawn.partial,drawn.delay", "--format", "csv"));
    const double interval = read_summary_column(results, "drawn.noise.ci95").values[2];
    assert_near(read_csv_column(path, "drawn.noise").values[2],
                read_summary_column(results, "drawn.noise").values[2], interval / 5);
    assert_near(read_csv_column(path, "drawn.noise.ci95").values[2], interval, interval / 5);
    assert_near(read_csv_column(path, "drawn.delay").values[2], 0.004, 0);
    assert_near(read_csv_column(path, "drawn.partial.n").values[0],
                read_summary_column(results, "drawn.partial.n").values[0], 0);
    assert_string_equal(read_csv_column(path, "drawn.noise.best").texts[0], "true");
}

TEST(special_characters_stay_text_in_every_format) {
    const char *study = run_study(
        "repetitions: 8\nstyle: {labels: {drawn.noise: 'N_1 in %', word: '#&'}}\n"
        "sweep: {drawn.size: [1, 2], drawn.word: ['a_b 5% \\input{x}', '[$^~|<', '*', '=1+1']}");
    assert_contains(print_table(study, "--columns", "size"), "| \\[\\$^\\~\\|\\< |");
    assert_contains(print_table(study, "--columns", "size", "--format", "csv"), "\n'=1+1,");
    require_program("pdflatex");
    require_program("pdftotext");
    write_test_file("paper.tex",
                    ebb_format(get_test_arena(),
                               "\\documentclass{article}\\usepackage{booktabs}\\pdfpagewidth="
                               "20in\\begin{document}\n%s\n%s\n%s\\end{document}\n",
                               print_table(study, "--columns", "size", "--value",
                                           "drawn.noise,drawn.partial", "--format", "latex"),
                               print_table(study, "--columns", "word", "--value", "drawn.noise",
                                           "--format", "latex"),
                               print_table(study, "--format", "latex")));
    const struct execution latex = execute_program(
        ARGV("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"));
    require_that(latex.status == 0, "%s", latex.out);
    const char *text = execute_program(ARGV("pdftotext", "paper.pdf", "-")).out;
    assert_contains(text, "5% \\input{x}");
    assert_contains(text, "#&");
}

static void assert_table_refused(struct execution execution, const char *message) {
    assert_int_equal(execution.status, 2);
    assert_contains(execution.err, message);
}

TEST(invalid_requests_are_refused) {
    const char *study = run_study(STUDY);
    assert_table_refused(ebbsim("table", study, "--rows", "sise"), "sweeps drawn.word, drawn.size");
    assert_table_refused(ebbsim("table", study, "--rows", "size", "--columns", "size"), "twice");
    assert_table_refused(ebbsim("table", study, "--value", "drawn.dealy"), "'drawn.delay'");
    assert_table_refused(ebbsim("table", study, "--where", "size=3"), "no point has size=3");
    assert_table_refused(ebbsim("table", study, "--format", "html"), "latex, markdown or csv");
    assert_table_refused(ebbsim("table", study, "--best", "low"), "min, max or none");
}

TEST(results_of_format_1_give_a_table) {
    const char *directory = EBB_SOURCE "/tests/experiment/format-1";
    assert_contains(print_table(directory, "--value", "*.bytes"), "|--:|");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mean_is_rounded_to_its_interval),
        cmocka_unit_test(rounding_error_is_small_against_the_interval),
        cmocka_unit_test(markdown_table_pivots_and_marks_the_best_value),
        cmocka_unit_test(named_column_values_are_compared_within_each_row),
        cmocka_unit_test(csv_table_has_base_units_intervals_and_run_counts),
        cmocka_unit_test(special_characters_stay_text_in_every_format),
        cmocka_unit_test(invalid_requests_are_refused),
        cmocka_unit_test(results_of_format_1_give_a_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
