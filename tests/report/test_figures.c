#include "report/fixture.h"

#include <stdio.h>

/* The columns of a figure's data file. */
enum data_column {
    X,
    Y,
    X_LOW,
    X_HIGH,
    Y_LOW,
    Y_HIGH,
    BASE,
    TOP,
    RUNS,
};

/* Returns the value at `row` and `column` of a curve in a figure's data file. */
static double read_data_value(const char *file, size_t curve, size_t row, enum data_column column) {
    const char *text = read_test_file(file);
    for (size_t i = 0; i <= curve + row; i++) {
        text = i <= curve ? strstr(text, " runs\n") : text;
        require_that(text != NULL && strchr(text, '\n') != NULL, "%s is too short", file);
        text = strchr(text, '\n') + 1;
    }
    double value = NAN;
    for (unsigned i = 0; i <= column; i++) {
        char *end = NULL;
        value = strtod(text, &end);
        text = end;
    }
    return value;
}

TEST(data_points_equal_summary_means_and_intervals) {
    const struct execution results = run_without_warnings(
        "means", SIZES "repetitions: 4\nbaseline: {drawn.size: 1}\n"
                       "plots: {a: {y: drawn.noise}, b: {from: differences, y: drawn.noise}}");
    const struct column means = read_summary_column(results, "drawn.noise");
    const struct column intervals = read_summary_column(results, "drawn.noise.ci95");
    for (size_t i = 0; i < 3; i++) {
        assert_true(intervals.values[i] > 0);
        assert_near(read_data_value("means/plots/a.dat", 0, i, X), 1 << i, 0);
        assert_near(read_data_value("means/plots/a.dat", 0, i, Y), means.values[i], 1e-6);
        assert_near(read_data_value("means/plots/a.dat", 0, i, Y_HIGH),
                    means.values[i] + intervals.values[i], 1e-6);
    }
    /* The difference between sizes 2 and 1 equals the value at size 1. */
    assert_near(read_data_value("means/plots/b.dat", 0, 0, Y_HIGH),
                means.values[0] + intervals.values[0], 1e-6);
    assert_contains(read_test_file("means/plots/overview.svg"), "Delay (ms)");
    assert_memory_equal(read_test_file("means/plots/a.pdf"), "%PDF", 4);
    assert_near(read_data_value("means/plots/drawn-accuracy-cost.dat", 1, 2, X), 4e6, 0);
    assert_near(read_data_value("means/plots/drawn-accuracy-cost.dat", 1, 2, Y), 0.5, 0);
}

TEST(tables_are_filtered_grouped_and_combined) {
    run_without_warnings(
        "rows",
        SIZES "plots:\n"
              "  sums: {from: rows, x: parity, y: value, combine: sum,\n"
              "         where: {step: ['>= 10', '< 20'], size: [2, 4]}}\n"
              "  mixed: {from: rows, x: step, y: value, over: size, series: parity}\n"
              "  cdf: {from: rows, kind: cdf, y: value}\n"
              "  bins: {from: rows, kind: histogram, y: value, where: {size: 1}}\n"
              "  dots: {from: rows, kind: scatter, x: step, y: value, log: xy}\n"
              "  stairs: {from: rows, kind: steps, x: step, y: value}\n"
              "  pile: {kind: stacked, y: drawn.error.*}\n"
              "  paper: {y: drawn.delay, references: [{label: P, x: [1, 3], y: [5, 7]}]}\n");
    assert_int_equal(count_occurrences(read_test_file("rows/plots/sums.dat"), "# panel"), 2);
    assert_near(read_data_value("rows/plots/sums.dat", 0, 0, Y), 2 * (10 + 12 + 14 + 16 + 18),
                1e-9);
    assert_near(read_data_value("rows/plots/sums.dat", 1, 1, Y), 4 * (11 + 13 + 15 + 17 + 19),
                1e-9);
    assert_near(read_data_value("rows/plots/mixed.dat", 1, 1, Y), 3 * (1 + 2 + 4) / 3.0, 1e-9);
    assert_near(read_data_value("rows/plots/cdf.dat", 2, 100, X), 4 * 49, 0);
    assert_near(read_data_value("rows/plots/cdf.dat", 2, 100, Y), 0.5, 0);
    assert_near(read_data_value("rows/plots/bins.dat", 0, 1, Y), 0.04, 1e-9);
    assert_contains(read_test_file("rows/plots/dots.svg"), "zero or less");
    assert_near(read_data_value("rows/plots/stairs.dat", 0, 1, Y), 0, 0);
    assert_near(read_data_value("rows/plots/pile.dat", 1, 0, BASE), 1, 0);
    assert_near(read_data_value("rows/plots/pile.dat", 1, 0, Y), 3, 0);
    assert_near(read_data_value("rows/plots/paper.dat", 1, 1, Y), 7, 0);
}

TEST(unlisted_swept_keys_are_not_aggregated) {
    run_without_warnings("apart", "sweep: {drawn.size: [1, 2, 4], drawn.word: [a, b]}\n");
    const char *data = read_test_file("apart/plots/drawn-rows.dat");
    assert_int_equal(count_occurrences(data, "# panel"), 6);
    assert_contains(data, "panel \"Size: 4\", series \"b\"");
    assert_near(read_data_value("apart/plots/drawn-rows.dat", 5, 99, Y), 4 * 99, 0);
    assert_true(test_file_exists("apart/plots/drawn-by-word.svg"));
}

TEST(column_constant_across_series_is_drawn_once) {
    run_without_warnings(
        "once",
        SIZES "plots: {a: {from: rows, x: parity, y: [step, value], series: [metric, size]},\n"
              "        t: {from: tree, kind: tree}}");
    assert_int_equal(count_occurrences(read_test_file("once/plots/t.svg"), ">and<"), 1);
    assert_int_equal(count_occurrences(read_test_file("once/plots/a.dat"), "series \"Step\""), 1);
    assert_int_equal(count_occurrences(read_test_file("once/plots/a.dat"), "# panel"), 4);
}

TEST(series_with_equal_labels_share_a_style_but_not_data) {
    run_without_warnings(
        "alike", "sweep: {drawn.word: [a, b, c]}\n"
                 "cases: {one: {}, two: {drawn.size: 2}, four: {drawn.size: 4}}\n"
                 "plots: {a: {x: word, y: drawn.bytes, labels: {two: Large, four: Large}}}");
    assert_int_equal(count_occurrences(read_test_file("alike/plots/a.svg"), ">Large<"), 1);
    assert_null(strstr(read_test_file("alike/plots/a.gp"), "#009e73"));
    assert_near(read_data_value("alike/plots/a.dat", 1, 0, Y), 2e6, 0);
    assert_near(read_data_value("alike/plots/a.dat", 2, 0, Y), 4e6, 0);
}

TEST(metrics_of_several_models_name_their_model) {
    run_without_warnings("both", "silent: {}\nplatform: {hosts: 2}\n"
                                 "sweep: {platform.bandwidth: [200kbps, 400kbps]}\nplots:\n"
                                 "  a: {y: [drawn.delay, silent.bytes], panels: metric}\n"
                                 "  b: {y: [drawn.bytes, silent.bytes], kind: stacked}\n"
                                 "  d: {y: '*.bytes', kind: stacked}\n"
                                 "  c: {y: [drawn.noise, silent.messages]}");
    const char *svg = read_test_file("both/plots/a.svg");
    assert_contains(svg, ">drawn<");
    assert_contains(svg, ">silent<");
    assert_contains(svg, "Bandwidth (kbps)");
    assert_contains(svg, ">400<");
    assert_contains(read_test_file("both/report.html"), "<code>silent.size</code>");
    assert_contains(read_test_file("both/plots/b.svg"), ">silent<");
    assert_contains(read_test_file("both/plots/b.svg"), "Traffic (kB)");
    assert_int_equal(count_occurrences(read_test_file("both/plots/d.dat"), "# panel"), 2);
    assert_contains(read_test_file("both/plots/c.svg"), ">silent: Messages sent<");
}

TEST(tables_of_one_name_from_two_models_are_not_mixed) {
    const struct execution execution = run_with_figures(
        "whose", "silent: {size: 10}\ncases: {both: {}, alone: {drawn: null}}\nplots:\n"
                 "  a: {from: silent.rows, x: step, y: value}\n"
                 "  b: {from: drawn.rows, x: step, y: value}\n"
                 "  c: {from: rows, x: step, y: value}");
    assert_contains(execution.err, "'c' is not drawn: several models have a table rows");
    assert_int_equal(count_occurrences(read_test_file("whose/plots/drawn-rows.dat"), "# panel"), 1);
    assert_int_equal(count_occurrences(read_test_file("whose/plots/b.dat"), "# panel"), 1);
    assert_near(read_data_value("whose/plots/b.dat", 0, 1, Y), 1, 0);
    assert_near(read_data_value("whose/plots/a.dat", 0, 1, Y), 10, 0);
    assert_near(read_data_value("whose/plots/a.dat", 1, 1, Y), 10, 0);
}

TEST(overlapping_series_are_both_visible) {
    run_without_warnings("same",
                         "sweep: {drawn.size: [10000, 20000], drawn.word: [a, b]}\n"
                         "plots: {a: {y: drawn.delay, labels: {size: Wait}, units: {size: s}}}");
    assert_contains(read_test_file("same/plots/a.gp"), "dashtype solid pointtype 7");
    assert_contains(read_test_file("same/plots/a.gp"), "dashtype (6,4) pointtype 4");
    assert_contains(read_test_file("same/plots/a.svg"), "Wait (h)");
}

TEST(model_figures_without_data_are_skipped_without_warning) {
    run_without_warnings("alone", "");
    assert_true(test_file_exists("alone/plots/drawn-rows.svg"));
    assert_false(test_file_exists("alone/plots/drawn-by-word.svg"));
    assert_false(test_file_exists("alone/plots/drawn-lone.svg"));
    assert_false(test_file_exists("alone/plots/drawn-no-table.svg"));
}

TEST(invalid_scenario_figures_are_reported) {
    assert_refused("did you mean 'drawn.delay'", format_scenario("plots: {a: {y: drawn.dealy}}"));
    assert_refused("did you mean 'drawn.size'",
                   format_scenario(SIZES "plots: {a: {x: drawn.sise, y: drawn.delay}}"));
    assert_refused("'drawn.sise' is not a swept key",
                   format_scenario(SIZES "plots: {a: {over: drawn.sise, y: drawn.delay}}"));
    assert_refused("scenario.yaml:3", format_scenario("plots: {a: {x: time}}"));
    assert_refused("expected 2 values", format_scenario("plots: {a: {y: drawn.delay, references: "
                                                        "[{label: P, x: [1, 2], y: 1}]}}"));
    const struct execution execution = run_with_figures(
        "typo",
        SIZES "plots:\n  a: {from: rows, x: step, y: [step, valeu]}\n"
              "  b: {y: drawn.delay, where: {size: 3}}\n"
              "  c: {y: drawn.delay, references: [{label: P, y: 1, where: {drawn.sise: 1}}]}");
    assert_contains(execution.err, "no value of 'drawn.size' satisfies");
    assert_contains(execution.err, "'drawn.sise' is neither swept");
    assert_int_equal(execution.status, 0);
    assert_contains(execution.err, "did you mean 'value'");
    assert_contains(read_test_file("typo/report.html"), "Not drawn");
}

TEST(metrics_of_a_model_that_does_not_run_are_left_out) {
    run_without_warnings("part",
                         SIZES "plots: {a: {y: [sampling.bytes, drawn.delay], panels: metric}}");
    assert_int_equal(count_occurrences(read_test_file("part/plots/a.dat"), "# panel"), 1);
    assert_int_equal(run_with_figures("none", SIZES "plots: {a: {y: sampling.bytes}}").status, 0);
    assert_false(test_file_exists("none/plots/a.svg"));
    assert_refused("did you mean 'sampling.bytes'",
                   format_scenario("plots: {a: {y: sampling.byts}}"));
}

TEST(user_text_is_escaped) {
    static const char *const words[] = {
        "`touch marker`",
        "'; system('touch marker'); '",
        "\"; system(\"touch marker\") #",
        "$(touch marker) @data } \\",
        "<script>alert(1)</script>",
        "../../x &#x3c; 50%d a_b^c",
        "=1+1",
    };
    for (size_t i = 0; i < EBB_COUNT(words); i++) {
        struct ebb_text yaml = {.arena = get_test_arena()};
        for (const char *c = words[i]; *c != '\0'; c++) {
            ebb_text_add(&yaml, "%s%c", *c == '\'' ? "'" : "", *c);
        }
        const char *directory = ebb_format(get_test_arena(), "text%zu", i);
        run_without_warnings(
            directory,
            ebb_format(get_test_arena(),
                       "name: &w '%s'\ndescription: *w\nsweep: {drawn.word: [*w, b]}\n"
                       "plots:\n  *w : {y: drawn.delay, title: *w, caption: *w}\n"
                       "  a: {y: drawn.delay, x_label: *w}\n  t: {from: tree, kind: tree}",
                       ebb_text_string(&yaml)));
        assert_false(test_file_exists(ebb_format(get_test_arena(), "%s/plots/marker", directory)));
        assert_true(test_file_exists(ebb_format(get_test_arena(), "%s/plots/%s.svg", directory,
                                                ebb_file_name(get_test_arena(), words[i]))));
        assert_int_equal(count_occurrences(read_test_file(ebb_format(get_test_arena(),
                                                                     "%s/report.html", directory)),
                                           "<script"),
                         1);
        const char *svg = read_test_file(ebb_format(get_test_arena(), "%s/plots/a.svg", directory));
        assert_contains(svg, i == 4 ? "&lt;script" : i == 5 ? "#x3c; 50%d a_b^c<" : words[i]);
        assert_null(strstr(svg, "&#x3c"));
    }
    const char *tree = read_test_file("text6/plots/t.svg");
    assert_contains(tree, ">=1+1 ");
    assert_contains(tree, "4 nodes are not shown");
}

TEST(plot_needs_only_the_output_directory) {
    assert_int_equal(execute_program(ARGV("cp", PLUGIN, "own.so")).status, 0);
    write_test_file("own.yaml", "plugins: [own.so]\ndrawn: {}\n" SIZES);
    assert_int_equal(ebbsim("run", "own.yaml", "--out", "first", "--no-plots").status, 0);
    assert_int_equal(remove(get_test_path("own.so")), 0);
    assert_int_equal(rename(get_test_path("first"), get_test_path("moved")), 0);

    const struct execution bare =
        execute_program(ARGV("env", "PATH=/nonexistent", EBB_PROGRAM, "plot", "moved"));
    assert_int_equal(bare.status, 0);
    assert_contains(bare.err, "ebbsim plot moved");
    assert_contains(read_test_file("moved/report.html"), "gnuplot is not installed");

    write_test_file("moved/scenario.yaml",
                    ebb_format(get_test_arena(), "%splots:\n  late: {y: drawn.bytes}\n",
                               read_test_file("moved/scenario.yaml")));
    assert_int_equal(ebbsim("plot", "moved").status, 0);
    assert_contains(read_test_file("moved/plots/late.svg"), "Bytes (MB)");
    assert_contains(read_test_file("moved/plots/drawn-rows.svg"), "Step");
}

TEST(report_lists_failures_and_is_self_contained) {
    assert_int_equal(
        run_with_figures("failing", "sweep: {drawn.size: [1, 2], drawn.broken: [false, true]}")
            .status,
        1);
    const char *page = read_test_file("failing/report.html");
    assert_contains(page, "2 of 4 runs");
    assert_contains(page, "broken by &#60;b&#62;plain");
    assert_contains(page, "the word is plain");
    assert_contains(page, ">2 ms<");
    assert_true(count_occurrences(page, " src=") > 0);
    assert_int_equal(count_occurrences(page, " src="), count_occurrences(page, " src=\"data:"));
    assert_int_equal(count_occurrences(read_test_file("failing/plots/drawn-rows.dat"), "# panel"),
                     2);
}

/* Returns the number after `prefix` in the output of a program. */
static double read_output_number(const char *const *argv, const char *prefix) {
    const char *match = strstr(execute_program(argv).out, prefix);
    require_that(match != NULL, "%s printed no '%s'", argv[0], prefix);
    return strtod(match + strlen(prefix), NULL);
}

TEST(style_sets_the_size_font_colors_and_labels) {
    run_without_warnings("style", "sweep: {drawn.size: [1, 2], drawn.word: [a, b]}\n"
                                  "style: {width: 85mm, font: Times, font_size: 9pt, grayscale: "
                                  "true, labels: {a: First, b: Second}}\n"
                                  "plots:\n  column: {y: drawn.delay}\n"
                                  "  page: {y: drawn.delay, style: {width: 7in, height: 2in, "
                                  "grayscale: false, labels: {b: Other}}}");
    const char *svg = read_test_file("style/plots/column.svg");
    assert_contains(svg, "font-family=\"Times\" font-size=\"12.00\"");
    assert_contains(svg, ">Second<");
    assert_null(strstr(read_test_file("style/plots/column.gp"), "#0072b2"));
    assert_contains(read_test_file("style/plots/page.gp"), "#0072b2");
    assert_contains(read_test_file("style/plots/page.svg"), ">First<");
    assert_contains(read_test_file("style/plots/page.svg"), ">Other<");
    assert_contains(read_test_file("style/report.html"), ">Second");
    require_program("pdfinfo");
    assert_near(read_output_number(ARGV("pdfinfo", "style/plots/column.pdf"), "Page size:"),
                85 / 25.4 * 72, 1);
    assert_contains(execute_program(ARGV("pdfinfo", "style/plots/page.pdf")).out, "504 x 144 pts");
}

TEST(invalid_styles_are_refused) {
    assert_refused("`width` must be a length", format_scenario("style: {width: 3 furlongs}"));
    assert_refused("scenario.yaml:3", format_scenario("style: {font_size: 0pt}"));
    assert_refused("`font` must be one font family",
                   format_scenario("plots: {a: {y: drawn.delay, style: {font: 'a\"><b'}}}"));
}

TEST(edited_script_runs_with_gnuplots_own_key_and_ticks) {
    run_without_warnings(
        "edit",
        "sweep: {drawn.size: [1, 2, 4], drawn.word: [alpha, beta]}\nplots: {a: {y: drawn.delay}}");
    assert_null(strstr(read_test_file("edit/plots/a.gp"), "\nset label"));
    const char *command = "cd edit/plots && sed -i 's/^width = [0-9.]*/width = 5/; s/set yrange "
                          ".*/set yrange [0:9]/' a.gp && gnuplot a.gp";
    assert_int_equal(execute_program(ARGV("sh", "-c", command)).status, 0);
    assert_contains(read_test_file("edit/plots/a.svg"), "width=\"480\"");
    assert_contains(read_test_file("edit/plots/a.svg"), ">9<");
    assert_contains(read_test_file("edit/plots/a.svg"), ">beta<");
}

TEST(swept_value_keeps_its_color_in_every_figure) {
    run_without_warnings("colors", "sweep: {drawn.size: [1, 2], drawn.word: [a, b, c]}\n"
                                   "plots: {all: {y: drawn.delay}, last: {y: drawn.delay, series: "
                                   "word, where: {word: [b, c]}}}");
    assert_contains(read_test_file("colors/plots/all.gp"), "line 3 linecolor rgb '#009e73'");
    assert_contains(read_test_file("colors/plots/last.gp"), "line 2 linecolor rgb '#009e73'");
}

TEST(panels_of_two_keys_form_a_sorted_grid_with_gaps) {
    run_without_warnings("grid",
                         "sweep: {drawn.size: [4, 1], drawn.word: [c, a, b]}\nexclude: "
                         "[{drawn.size: 1, drawn.word: a}]\n"
                         "plots: {a: {from: rows, x: step, y: value, panels: [size, word]}}");
    assert_contains(read_test_file("grid/plots/a.gp"), "multiplot layout 2, 3");
    const char *text = read_test_file("grid/plots/a.gp");
    static const char *const expected[] = {"Size: 1, c", "multiplot next", "Size: 1, b",
                                           "Size: 4, c", "Size: 4, a",     "Size: 4, b"};
    for (size_t i = 0; i < EBB_COUNT(expected); i++) {
        text = strstr(text, expected[i]);
        require_that(text != NULL, "'%s' is out of order", expected[i]);
    }
}

TEST(box_plots_heat_maps_and_top_values_are_exact) {
    run_without_warnings(
        "kinds", "sweep: {drawn.size: [1, 2, 4], drawn.word: [a, b]}\nplots:\n"
                 "  box: {from: rows, kind: box, x: size, y: value}\n"
                 "  map: {kind: heatmap, x: word, series: size, y: drawn.delay}\n"
                 "  top: {from: rows, x: step, y: value, top: 3, where: {size: 1, word: a}}");
    /* The quartiles of 0, 2, ..., 198. */
    static const double expected[] = {
        [Y_LOW] = 0, [BASE] = 49.5, [Y] = 99, [TOP] = 148.5, [Y_HIGH] = 198};
    static const enum data_column columns[] = {Y_LOW, BASE, Y, TOP, Y_HIGH};
    for (size_t i = 0; i < EBB_COUNT(columns); i++) {
        assert_near(read_data_value("kinds/plots/box.dat", 0, 1, columns[i]), expected[columns[i]],
                    1e-9);
    }
    assert_near(read_data_value("kinds/plots/map.dat", 2, 1, Y), 0.004, 1e-12);
    assert_contains(read_test_file("kinds/plots/map.svg"), "Delay (ms)");
    for (size_t i = 0; i < 3; i++) {
        assert_near(read_data_value("kinds/plots/top.dat", 0, i, Y), 99 - (double)i, 0);
    }
    assert_contains(read_test_file("kinds/plots/top.svg"), "Shows the 3 largest");
}

TEST(interval_that_reaches_zero_is_halved_on_a_log_axis) {
    const struct execution results =
        run_without_warnings("log", SIZES "repetitions: 2\nplots: {a: {y: drawn.noise, log: y}}");
    const double mean = read_summary_column(results, "drawn.noise").values[0];
    const double interval = read_summary_column(results, "drawn.noise.ci95").values[0];
    assert_true(interval > mean);
    assert_near(read_data_value("log/plots/a.dat", 0, 0, Y_LOW), mean, 1e-6);
    assert_near(read_data_value("log/plots/a.dat", 0, 0, Y_HIGH), mean + interval, 1e-6);
    assert_contains(read_test_file("log/plots/a.svg"), "Intervals that reach zero");
}

TEST(mean_of_fewer_runs_shows_their_number) {
    const struct execution results = run_without_warnings(
        "partial", SIZES "repetitions: 8\nplots: {a: {y: drawn.partial}, b: {y: drawn.delay}}");
    const double count = read_summary_column(results, "drawn.partial.n").values[0];
    assert_true(count > 0 && count < 8);
    assert_near(read_data_value("partial/plots/a.dat", 0, 0, RUNS), count, 0);
    assert_contains(read_test_file("partial/plots/a.svg"),
                    ebb_format(get_test_arena(), ">n=%.0f<", count));
    assert_null(strstr(read_test_file("partial/plots/b.svg"), ">n="));
    assert_contains(read_test_file("partial/report.html"),
                    ebb_format(get_test_arena(), "(n = %.0f)", count));
}

TEST(cost_includes_the_models_beneath) {
    run_without_warnings("cost", "upper: {}\ncases: {a: {}, b: {upper.size: 2, drawn.size: 3}}");
    assert_near(read_data_value("cost/plots/upper-accuracy-cost.dat", 1, 0, X), 3e6 + 500, 0);
    assert_near(read_data_value("cost/plots/upper-accuracy-cost.dat", 1, 0, Y), 0.5, 0);
}

TEST(default_figures_of_a_large_sweep_are_thinned_and_say_so) {
    run_without_warnings("large",
                         "sweep: {drawn.size: {from: 1, to: 40, step: 1}, drawn.word: [a, b, c]}");
    assert_true(count_occurrences(read_test_file("large/plots/drawn-rows.dat"), "# panel") <= 36);
    assert_contains(read_test_file("large/plots/drawn-rows.svg"), "of the 120 points of the sweep");
    assert_near(read_data_value("large/plots/overview.dat", 2, 39, Y), 0.04, 1e-12);
}

TEST(analyses_of_a_sampled_design_have_figures) {
    const struct execution results = run_with_figures(
        "design",
        "silent: {}\nsweep: {drawn.size: {from: 1.0, to: 9.5}, silent.size: {from: 1.0, to: 9.5}}\n"
        "design: {method: latin-hypercube, points: 40}\nanalysis:\n  pareto: [drawn.error.sum, "
        "drawn.error.max]\n"
        "  sensitivity: [drawn.delay]\n  best: {minimize: drawn.bytes, where: {drawn.error.sum: '< "
        "0.25'}}");
    require_that(results.status == 0, "%s", results.err);
    const struct column front =
        read_csv_column(get_test_path("design/pareto.csv"), "drawn.error.sum");
    double sum = 0;
    for (size_t i = 0; i < front.count; i++) {
        sum += read_data_value("design/plots/pareto.dat", 1, i, Y) - front.values[i];
    }
    assert_near(sum, 0, 1e-6);
    const struct column best = read_csv_column(get_test_path("design/best.csv"), "drawn.bytes");
    assert_near(read_data_value("design/plots/best.dat", 2, 0, X), best.values[0], 0.01);
    assert_near(read_data_value("design/plots/sensitivity.dat", 1, 0, Y), 1, 0.05);
    assert_contains(read_test_file("design/plots/sensitivity.svg"), ">Drawn size<");
    assert_null(strstr(read_test_file("design/plots/overview.gp"), "with lines"));
    assert_contains(read_test_file("design/plots/overview.svg"), "Also varying");
    const char *page = read_test_file("design/report.html");
    assert_true(strstr(page, "drawn-accuracy-cost") < strstr(page, "The best points"));
    assert_true(strstr(page, "The best points") < strstr(page, "<h2 id=summary>"));
}

TEST(report_shows_the_busiest_links_and_names_overloaded_ones) {
    write_test_file("links.yaml",
                    "duration: 5s\nsampling: {}\nplatform:\n  tiers:\n"
                    "    - {name: cloud, hosts: 1}\n    - {name: gateway, hosts: 2, latency: 5ms, "
                    "bandwidth: 8kbps}\n"
                    "    - {name: device, hosts: 40, latency: 5ms, bandwidth: 10Mbps}\n");
    const struct execution results = ebbsim("run", "links.yaml", "--out", "links", "--quiet");
    require_that(results.status == 0, "%s", results.err);
    const struct column utilization = read_table_column(
        (struct execution){.output_directory = get_test_path("links")}, "links.csv", "utilization");
    assert_near(read_data_value("links/plots/network-links.dat", 0, 0, Y), utilization.values[0],
                1e-9);
    const char *page = read_test_file("links/report.html");
    const char *alert = strstr(page, "<p class=alert>");
    assert_non_null(alert);
    assert_true(strstr(alert, "gateway-") < strstr(page, "<div class=figures>"));
}

TEST(bins_average_overlaid_series) {
    const char *path = write_test_file(
        "bins.yaml", "duration: 21s\nplatform: {hosts: 30}\nsampling: {view: 4, observe: 1s}\n"
                     "sweep: {sampling.heal: [0, 1]}\n"
                     "plots: {binned: {from: series, y: sampling.indegree_sd, bins: 2}}");
    assert_int_equal(ebbsim("run", path, "--out", "bins", "--quiet").status, 0);
    const struct execution results = {.output_directory = get_test_path("bins")};
    const struct column times = read_series_column(results, 0, "time");
    const struct column values = read_series_column(results, 0, "sampling.indegree_sd");
    const double middle = (times.values[0] + times.values[times.count - 1]) / 2;
    double sum = 0;
    size_t count = 0;
    for (; times.values[count] < middle; count++) {
        sum += values.values[count];
    }
    assert_true(count > 2);
    assert_near(read_data_value("bins/plots/binned.dat", 0, 0, X), (times.values[0] + middle) / 2,
                1e-6);
    assert_near(read_data_value("bins/plots/binned.dat", 0, 0, Y), sum / (double)count, 1e-6);
}

TEST(key_that_is_set_over_cases_may_be_named_by_a_figure_and_the_baseline) {
    const char *path = write_test_file(
        "cases.yaml",
        "duration: 1s\nplatform: {hosts: 9}\nsampling:\n"
        "cases: {a: {faults.churn: {up: 9s, down: 1s}}, b: {faults.churn: {up: 8s, down: 1s}}}\n"
        "sweep: {faults.churn.up.constant: [3s, 4s]}\nbaseline: {case: a, "
        "faults.churn.up.constant: 3s}\n"
        "plots: {sent: {x: constant, y: network.sent}}");
    const struct execution result = ebbsim("check", path, "--set", "faults.churn.up.constant=3s");
    require_that(result.status == 0, "%s", result.err);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_points_equal_summary_means_and_intervals),
        cmocka_unit_test(tables_are_filtered_grouped_and_combined),
        cmocka_unit_test(unlisted_swept_keys_are_not_aggregated),
        cmocka_unit_test(column_constant_across_series_is_drawn_once),
        cmocka_unit_test(series_with_equal_labels_share_a_style_but_not_data),
        cmocka_unit_test(metrics_of_several_models_name_their_model),
        cmocka_unit_test(tables_of_one_name_from_two_models_are_not_mixed),
        cmocka_unit_test(overlapping_series_are_both_visible),
        cmocka_unit_test(model_figures_without_data_are_skipped_without_warning),
        cmocka_unit_test(invalid_scenario_figures_are_reported),
        cmocka_unit_test(metrics_of_a_model_that_does_not_run_are_left_out),
        cmocka_unit_test(user_text_is_escaped),
        cmocka_unit_test(plot_needs_only_the_output_directory),
        cmocka_unit_test(report_lists_failures_and_is_self_contained),
        cmocka_unit_test(style_sets_the_size_font_colors_and_labels),
        cmocka_unit_test(invalid_styles_are_refused),
        cmocka_unit_test(edited_script_runs_with_gnuplots_own_key_and_ticks),
        cmocka_unit_test(swept_value_keeps_its_color_in_every_figure),
        cmocka_unit_test(panels_of_two_keys_form_a_sorted_grid_with_gaps),
        cmocka_unit_test(box_plots_heat_maps_and_top_values_are_exact),
        cmocka_unit_test(interval_that_reaches_zero_is_halved_on_a_log_axis),
        cmocka_unit_test(mean_of_fewer_runs_shows_their_number),
        cmocka_unit_test(cost_includes_the_models_beneath),
        cmocka_unit_test(default_figures_of_a_large_sweep_are_thinned_and_say_so),
        cmocka_unit_test(analyses_of_a_sampled_design_have_figures),
        cmocka_unit_test(report_shows_the_busiest_links_and_names_overloaded_ones),
        cmocka_unit_test(bins_average_overlaid_series),
        cmocka_unit_test(key_that_is_set_over_cases_may_be_named_by_a_figure_and_the_baseline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
