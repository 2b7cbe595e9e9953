/* Pareto fronts, rankings, sensitivity indices and searches, on functions with known answers. */
#include "support/program.h"

#define FUNCTIONS "plugins: ['" EBB_BUILD "/tests/plugin_functions.so']\nf: {}\n"
#define PI_RANGE "{from: -3.14159265, to: 3.14159265}"
#define UNIT_RANGE "{from: 0, to: 1}"

static struct column read_column(struct execution results, const char *table, const char *name) {
    return read_csv_column(
        ebb_format(get_test_arena(), "%s/%s.csv", results.output_directory, table), name);
}

/* Runs the study in the directory `name`, which may exist, with its terminal summary. */
static struct execution run_verbosely(const char *name, const char *yaml) {
    struct execution results = ebbsim("run", write_test_file("study.yaml", yaml), "--no-plots",
                                      "--jobs", "1", "--out", name);
    results.output_directory = get_test_path(name);
    return results;
}

static void assert_indices(struct execution results, const char *method, size_t count,
                           const double *first_order, const double *total, double tolerance) {
    assert_int_equal(read_column(results, "sensitivity", "key").count, count);
    for (size_t i = 0; i < count; i++) {
        assert_string_equal(read_column(results, "sensitivity", "method").texts[i], method);
        assert_near(read_column(results, "sensitivity", "first_order").values[i], first_order[i],
                    tolerance);
        assert_near(read_column(results, "sensitivity", "total").values[i], total[i], tolerance);
    }
}

/* The closed forms are those of Ishigami and Homma, for a = 7 and b = 0.1. */
TEST(ishigami_indices_match_closed_forms) {
    const double x_variance = pow(1 + 0.1 * pow(M_PI, 4) / 5, 2) / 2;
    const double y_variance = 49.0 / 8;
    const double interaction = 0.01 * pow(M_PI, 8) * 8 / 225;
    const double variance = x_variance + y_variance + interaction;
    static const char *const designs[] = {"design={method: latin-hypercube, points: 250}",
                                          "design={method: sobol, points: 250}"};
    for (size_t i = 0; i < EBB_COUNT(designs); i++) {
        const struct execution results =
            run_scenario(FUNCTIONS "sweep: {f.x: " PI_RANGE ", f.y: " PI_RANGE ", f.z: " PI_RANGE
                                   "}\nanalysis: {sensitivity: f.ishigami}",
                         "--set", designs[i]);
        assert_indices(results, "polynomial-chaos", 3,
                       (double[]){x_variance / variance, y_variance / variance, 0},
                       (double[]){(x_variance + interaction) / variance, y_variance / variance,
                                  interaction / variance},
                       0.01);
    }
}

TEST(g_function_indices_match_closed_forms) {
    const double parts[] = {1.0 / 3, 1.0 / 12, 1.0 / 300};
    const double product = (1 + parts[0]) * (1 + parts[1]) * (1 + parts[2]);
    double first_order[4] = {};
    double total[4] = {};
    for (size_t i = 0; i < EBB_COUNT(parts); i++) {
        first_order[i] = parts[i] / (product - 1);
        total[i] = first_order[i] * product / (1 + parts[i]);
    }
    const struct execution results =
        run_scenario(FUNCTIONS "sweep: {f.x: " UNIT_RANGE ", f.y: " UNIT_RANGE ", f.z: " UNIT_RANGE
                               ", f.count: {from: 1, to: 50, scale: log}}\n"
                               "design: {method: latin-hypercube, points: 250}\n"
                               "analysis: {sensitivity: f.g}");
    assert_indices(results, "polynomial-chaos", 4, first_order, total, 0.02);
}

/* count + 3 [variant is lean] + 6 x y. Both x and y have mean 0, so they have no main effect. */
TEST(integer_and_categorical_keys_have_exact_indices) {
    static const char yaml[] =
        FUNCTIONS "sweep: {f.count: [1, 2, 3, 4], f.variant: [plain, lean, wasteful], "
                  "f.x: [-1, 1], f.y: [-1, 0, 1]}\nanalysis: {sensitivity: f.mixed}";
    const double count = 15.0 / 12;
    const double variant = 2;
    double interaction = 36 * 2.0 / 3;
    double variance = count + variant + interaction;
    assert_indices(run_scenario(yaml), "anova", 4,
                   (double[]){count / variance, variant / variance, 0, 0},
                   (double[]){count / variance, variant / variance, interaction / variance,
                              interaction / variance},
                   1e-12);
    assert_indices(run_scenario(yaml, "--set", "exclude={f.count: 2, f.x: 1, f.y: 0}"),
                   "polynomial-chaos", 4, (double[]){count / variance, variant / variance, 0, 0},
                   (double[]){count / variance, variant / variance, interaction / variance,
                              interaction / variance},
                   1e-6);
    interaction = 36.0 / 9;
    variance = count + variant + interaction;
    assert_indices(run_scenario(yaml, "--set", "design={method: sobol, points: 60}", "--sweep",
                                "f.count={from: 1, to: 4}", "--sweep", "f.x={from: -1, to: 1}",
                                "--sweep", "f.y={from: -1, to: 1}"),
                   "polynomial-chaos", 4, (double[]){count / variance, variant / variance, 0, 0},
                   (double[]){count / variance, variant / variance, interaction / variance,
                              interaction / variance},
                   1e-3);
}

/* The six combinations have the bonuses 0, 0, 0, 1, 2, 3, of variance 4/3, at four points. */
TEST(key_without_effect_at_a_point_keeps_the_grid_balanced) {
    const struct execution results =
        run_scenario("plugins: ['" EBB_BUILD "/tests/plugin_dice.so']\ndice: {}\n"
                     "sweep: {dice.bonus: [nothing, flat], dice.flat.amount: [1, 2, 3]}\n"
                     "analysis: {sensitivity: dice.score}");
    assert_indices(results, "anova", 2, (double[]){0.75, 0.125}, (double[]){0.875, 0.25}, 1e-12);
}

TEST(noise_is_attributed_to_no_key) {
    const struct execution results = run_verbosely(
        "noise", FUNCTIONS "f.noise: 90%\nsweep: {f.period: {from: 1s, to: 1.01s}, f.x: " UNIT_RANGE
                           "}\ndesign: {method: sobol, points: 100}\n"
                           "analysis: {sensitivity: [f.error, network.sent]}");
    assert_true(read_column(results, "sensitivity", "total").values[1] < 0.1);
    assert_string_equal(read_column(results, "sensitivity", "total").texts[2], "");
    assert_contains(results.out, "the sensitivity of f.error accounts for only");
    assert_contains(results.out, "the sensitivity of network.sent is undefined");
}

static bool is_dominated(const struct column *costs, const double *signs, size_t count,
                         size_t row) {
    for (size_t other = 0; other < costs[0].count; other++) {
        size_t better_count = 0;
        size_t worse_count = 0;
        for (size_t i = 0; i < count; i++) {
            better_count += signs[i] * costs[i].values[other] < signs[i] * costs[i].values[row];
            worse_count += signs[i] * costs[i].values[other] > signs[i] * costs[i].values[row];
        }
        if (better_count > 0 && worse_count == 0) {
            return true;
        }
    }
    return false;
}

static const char *get_line(const char *text, size_t index) {
    for (size_t i = 0; i < index; i++) {
        text += strcspn(text, "\n") + 1;
    }
    return ebb_format(get_test_arena(), "%.*s", (int)strcspn(text, "\n") + 1, text);
}

/* f.z changes none of the first two metrics, so the two-metric front has ties. */
TEST(pareto_front_equals_brute_force) {
    static const char *const metrics[] = {"f.error", "f.cost", "f.ishigami"};
    static const double signs[] = {1, 1, -1};
    static const char *const objectives[] = {"f.error, f.cost",
                                             "f.error, f.cost, {maximize: f.ishigami}"};
    for (size_t count = 2; count <= 3; count++) {
        const struct execution results = run_verbosely(
            "front", ebb_format(get_test_arena(),
                                FUNCTIONS "f.x: 1\nsweep: {f.count: {from: 1, to: 9}, f.z: [0, 1], "
                                          "f.period: [1s, 2s, 4s], f.variant: [plain, lean]}\n"
                                          "design: {method: latin-hypercube, points: 80}\n"
                                          "analysis: {pareto: [%s]}",
                                objectives[count - 2]));
        assert_contains(results.out,
                        count == 2 ? "Pareto front (low f.error, low f.cost)" : "; 0 executed now");
        struct column costs[3];
        for (size_t i = 0; i < count; i++) {
            costs[i] = read_summary_column(results, metrics[i]);
        }
        const char *summary = read_test_file("front/summary.csv");
        const char *front = read_test_file("front/pareto.csv");
        assert_string_equal(get_line(front, 0), get_line(summary, 0));
        size_t expected_count = 0;
        for (size_t row = 0; row < costs[0].count; row++) {
            const bool is_expected = !is_dominated(costs, signs, count, row);
            const char *line = ebb_format(get_test_arena(), "\n%s", get_line(summary, row + 1));
            assert_int_equal(strstr(front, line) != NULL, is_expected);
            expected_count += is_expected;
        }
        assert_in_range(expected_count, 5, costs[0].count - 5);
        assert_int_equal(read_column(results, "pareto", "n").count, expected_count);
    }
}

TEST(best_ranks_complete_feasible_points) {
    const struct execution results =
        run_verbosely("best", FUNCTIONS
                      "f.fail_above: 0.5\nsweep: {f.count: [1, 2, 3, 4, 5], f.x: [0, 1]}\n"
                      "analysis: {best: {maximize: f.cost, where: {f.mixed: ['> 1', '<= 4']}}}");
    const struct column counts = read_column(results, "best", "f.count");
    assert_int_equal(counts.count, 3);
    for (size_t i = 0; i < counts.count; i++) {
        assert_int_equal(counts.values[i], 4 - i);
    }
    assert_contains(results.out, "Best of 3 feasible points in best.csv: f.count=4, f.x=0");
    assert_contains(results.out, "the analysis omits 5 points with failed or missing runs");
}

#define COUNT_SWEEP FUNCTIONS "sweep: {f.count: {from: 1, to: 30, step: 1}}\n"

TEST(changing_the_analysis_repeats_no_run_and_keeps_user_files) {
    assert_int_equal(run_verbosely("changed", COUNT_SWEEP).status, 0);
    write_test_file("changed/pareto.csv", "user data");
    const char *out = run_verbosely("changed", COUNT_SWEEP "analysis: {best: f.error}").out;
    assert_contains(out, "; 0 executed now");
    assert_contains(out, "The best points (minimize f.error):");
    assert_contains(out, "f.count=30");
    assert_string_equal(ebbsim("export", "changed", "best").out,
                        read_test_file("changed/best.csv"));

    out = run_verbosely("changed",
                        COUNT_SWEEP "analysis: {best: {minimize: f.cost, where: {f.error: < 0}}}")
              .out;
    assert_contains(out, "WARNING: no point meets analysis.best");
    assert_contains(out, "The Pareto front (low f.error, low network.bytes)");
    assert_int_equal(run_verbosely("changed", COUNT_SWEEP).status, 0);
    assert_false(test_file_exists("changed/best.csv") || test_file_exists("changed/earlier"));
    assert_string_equal(read_test_file("changed/pareto.csv"), "user data");

    write_test_file("changed/scenario.yaml",
                    ebb_format(get_test_arena(), "%sanalysis: {sensitivity: f.cost}\n",
                               read_test_file("changed/scenario.yaml")));
    assert_int_equal(ebbsim("plot", "changed").status, 0);
    assert_contains(read_test_file("changed/sensitivity.csv"), "f.cost,f.count,");
}

TEST(invalid_analyses_are_rejected) {
    static const char *const cases[][2] = {
        {"scenario.yaml:4: analysis.pareto.1.minimize: 'f.cots' is not a column",
         "analysis: {pareto: [f.error, f.cots]}"},
        {"did you mean 'f.cost'", "analysis: {sensitivity: f.cots}"},
        {"expected 2 to 16 metrics, not 1", "analysis: {pareto: f.cost}"},
        {"expected `minimize` or `maximize`", "analysis: {best: {where: {f.cost: < 1}}}"},
        {"has no effect beside", "analysis: {best: {minimize: f.cost, maximize: f.g}}"},
        {"not '0.5'", "analysis: {best: {minimize: f.cost, where: {f.error: 0.5}}}"},
        {"is in s, but network.bytes is in bytes",
         "analysis: {best: {minimize: f.cost, where: {network.bytes: < 5ms}}}"},
        {"search needs `analysis.best`", "design: {method: search, points: 9}"},
        {"baseline: needs pairs", "design: {method: sobol, points: 9}\nbaseline: {f.count: 1}"},
    };
    for (size_t i = 0; i < EBB_COUNT(cases); i++) {
        assert_refused(cases[i][0], ebb_format(get_test_arena(), COUNT_SWEEP "%s", cases[i][1]));
    }
}

static void assert_search_matches_grid(const char *yaml, const char *objective) {
    const struct execution grid = run_scenario(yaml);
    const size_t point_count = read_summary_column(grid, "n").count;
    assert_true(point_count >= 300);
    const struct execution search = run_scenario(
        yaml, "--set",
        ebb_format(get_test_arena(), "design={method: search, points: %zu}", point_count / 5));
    assert_true(5 * read_runs_column(search, "run").count <= read_runs_column(grid, "run").count);
    const double best = read_column(grid, "best", objective).values[0];
    assert_near(read_column(search, "best", objective).values[0], best, 0.05 * fabs(best));
}

TEST(search_finds_the_cheapest_setting_under_noise) {
    assert_search_matches_grid(
        FUNCTIONS "f.noise: 10%\nrepetitions: 2\n"
                  "sweep: {f.count: {from: 2, to: 38, step: 4}, f.variant: [plain, lean, wasteful],"
                  " f.period: {from: 100ms, to: 2s, factor: 1.39}}\n"
                  "analysis: {best: {minimize: f.cost, where: {f.error: < 0.05}}}",
        "f.cost");
}

TEST(search_finds_a_constrained_minimum_among_several) {
    assert_search_matches_grid(
        FUNCTIONS "sweep: {f.x: {from: -5, to: 10, step: 0.75}, f.y: {from: 0, to: 15, step: 1}}\n"
                  "analysis: {best: {minimize: f.branin, where: {f.mixed: '>= 100'}}}",
        "f.branin");
}

TEST(search_refines_continuous_keys_and_avoids_failures) {
    const struct execution results = run_verbosely(
        "continuous", FUNCTIONS "f.fail_above: 5\n"
                                "sweep: {f.x: {from: -5, to: 10}, f.y: {from: 0, to: 15}}\n"
                                "design: {method: search, points: 48}\nanalysis: {best: f.branin}");
    assert_near(read_column(results, "best", "f.branin").values[0], 10 + 5 / (4 * M_PI), 0.1);
    const struct column failures = read_summary_column(results, "failed");
    assert_int_equal(failures.count, 48);
    double failure_count = 0;
    for (size_t i = 0; i < failures.count; i++) {
        failure_count += failures.values[i];
    }
    /* A third of the space fails. */
    assert_in_range(failure_count, 1, 12);
}

TEST(search_ends_when_the_space_is_exhausted) {
    const struct execution results =
        run_scenario(FUNCTIONS "sweep: {f.count: [1, 2, 3], f.variant: [plain, lean]}\n"
                               "exclude: {f.count: 1, f.variant: lean}\n"
                               "design: {method: search, points: 12}\nanalysis: {best: f.cost}");
    assert_int_equal(read_summary_column(results, "n").count, 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ishigami_indices_match_closed_forms),
        cmocka_unit_test(g_function_indices_match_closed_forms),
        cmocka_unit_test(integer_and_categorical_keys_have_exact_indices),
        cmocka_unit_test(key_without_effect_at_a_point_keeps_the_grid_balanced),
        cmocka_unit_test(noise_is_attributed_to_no_key),
        cmocka_unit_test(pareto_front_equals_brute_force),
        cmocka_unit_test(best_ranks_complete_feasible_points),
        cmocka_unit_test(changing_the_analysis_repeats_no_run_and_keeps_user_files),
        cmocka_unit_test(invalid_analyses_are_rejected),
        cmocka_unit_test(search_finds_the_cheapest_setting_under_noise),
        cmocka_unit_test(search_finds_a_constrained_minimum_among_several),
        cmocka_unit_test(search_refines_continuous_keys_and_avoids_failures),
        cmocka_unit_test(search_ends_when_the_space_is_exhausted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
