#include "support/program.h"

#define TOY_PLUGIN EBB_BUILD "/tests/plugin_toy.so"

static const char plugin[] = TOY_PLUGIN;
static const char toy[] = "plugins: " TOY_PLUGIN "\ntoy: {count: 4}\n";

static void assert_exit_status(int status, const char *expected_text, struct execution result) {
    require_that(result.status == status, "ended with %d: %s", result.status, result.err);
    assert_contains(status == 0 ? result.out : result.err, expected_text);
}

TEST(usage_errors_exit_with_2_and_a_hint) {
    write_test_file("toy.yaml", toy);
    assert_exit_status(2, "Usage:", execute_program(ARGV(EBB_PROGRAM)));
    assert_exit_status(2, "did you mean 'check'", ebbsim("chek", "toy.yaml"));
    assert_exit_status(2, "ebbsim run toy.yaml", ebbsim("toy.yaml"));
    assert_exit_status(2, "expected: ebbsim run SCENARIO", ebbsim("run"));
    assert_exit_status(2, "'seed=2' is one argument too many", ebbsim("run", "toy.yaml", "seed=2"));
    assert_exit_status(2, "did you mean '--jobs'", ebbsim("run", "toy.yaml", "--job", "2"));
    assert_exit_status(2, "--jobs: expected an integer", ebbsim("run", "toy.yaml", "--jobs=-1"));
    assert_exit_status(2, "--out: expected DIR", ebbsim("run", "toy.yaml", "--out", "--quiet"));
    assert_exit_status(2, "local or slurm", ebbsim("run", "toy.yaml", "--executor", "pbs"));
    assert_exit_status(2, "unknown option", ebbsim("check", "toy.yaml", "--out", "x"));
    assert_exit_status(2, "cannot read gone.yaml", ebbsim("run", "gone.yaml"));
    assert_false(test_file_exists("results"));
}

TEST(model_rejection_reports_source_location) {
    assert_refused("scenario.yaml:4: toy.count: thirteen is unlucky",
                   ebb_format(get_test_arena(), "%ssweep:\n  toy.count: [12, 13]", toy));
}

TEST(check_output_is_an_equivalent_scenario) {
    write_test_file("toy.yaml", toy);
    const struct execution checked = ebbsim("check", "--sweep=toy.method=plain,scaled", "toy.yaml");
    assert_exit_status(0, "2 runs", checked);
    const struct execution results = run_scenario(checked.out);
    assert_near(read_runs_column(results, "toy.value").values[1], 8, 0);
    assert_same_results(results, run_file("toy.yaml", "--sweep", "toy.method=plain,scaled"));
}

TEST(a_plugin_that_crashes_fails_only_its_run) {
    write_test_file("toy.yaml", toy);
    const struct execution result =
        ebbsim("run", "toy.yaml", "--sweep", "toy.method=crashing,plain", "--out", "crash",
               "--no-plots", "--jobs", "1");
    assert_int_equal(result.status, 1);
    const struct column status = read_csv_column("crash/runs.csv", "status");
    assert_string_equal(status.texts[0], "failed");
    assert_string_equal(status.texts[1], "ok");
}

TEST(list_shows_the_declarations) {
    assert_exit_status(0, "toy\n", ebbsim("list", "--plugin", plugin));
    assert_exit_status(0, "toy.count  integer in [1, 100000]  (default 3)\n    A count\n",
                       ebbsim("list", "keys", "toy", "--plugin", plugin));
    assert_exit_status(0, "toy.scaled.factor", ebbsim("list", "keys", "--plugin", plugin));
    assert_exit_status(0, "scaled  method  (takes factor)",
                       ebbsim("list", "strategies", "method", "--plugin", plugin));
    assert_exit_status(0, "network.in_flight", ebbsim("list", "metrics"));
    assert_null(strstr(ebbsim("list", "keys", "network").out, "platform"));
    assert_exit_status(2, "did you mean 'metrics'", ebbsim("list", "metric"));
    assert_exit_status(2, "did you mean 'network'", ebbsim("list", "keys", "netwrk"));
}

TEST(the_reference_page_is_current) {
    const char *page = read_test_file(EBB_SOURCE "/docs/reference.md");
    const char *section = ebbsim("list", "reference").out;
    assert_contains(section, "| `network.loss` | fraction | `0` |");
    /* Section by section, because a build may leave models out. */
    while (section != NULL) {
        const char *next = strstr(section + 1, "\n## ");
        const int length = (int)(next != NULL ? (size_t)(next - section) : strlen(section));
        const char *found = strstr(page, ebb_format(get_test_arena(), "%.*s", length, section));
        require_that(found != NULL && found[length] != '|',
                     "run: ebbsim list reference > docs/reference.md");
        section = next;
    }
}

/* Returns the first token of the next indented line of `*help`, or NULL. */
static const char *parse_next_help_entry(const char **help) {
    const char *start = strstr(*help, "\n  ");
    if (start == NULL) {
        return NULL;
    }
    *help = start + 3;
    return ebb_format(get_test_arena(), "%.*s", (int)strcspn(*help, " \n"), *help);
}

TEST(the_manual_page_has_every_command_and_option) {
    const char *page =
        execute_program(ARGV("sed", "s/\\\\-/-/g", EBB_SOURCE "/packaging/ebbsim.1")).out;
    const char *overview = ebbsim("--help").out;
    size_t option_count = 0;
    for (const char *command = NULL; (command = parse_next_help_entry(&overview)) != NULL;) {
        assert_contains(page, ebb_format(get_test_arena(), " %s \"", command));
        const char *help = ebbsim(command, "--help").out;
        for (const char *option = NULL; (option = parse_next_help_entry(&help)) != NULL;) {
            option_count += option[0] == '-';
            assert_true(option[0] != '-' || strstr(page, option) != NULL);
        }
    }
    assert_true(option_count > 10);
}

static const char *get_completions(const char *line) {
    static const char script[] = "source \"$1\"; read -ra COMP_WORDS <<< \"ebbsim $3\"; "
                                 "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); "
                                 "_ebbsim \"$2\" \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"; "
                                 "echo -n \"${COMPREPLY[@]}\"";
    const char *file = EBB_SOURCE "/packaging/completion.bash";
    return execute_program(ARGV("bash", "-c", script, "-", file, EBB_PROGRAM, line)).out;
}

TEST(the_shell_completes_commands_options_and_keys) {
    assert_string_equal(get_completions("exp"), "explain export");
    assert_string_equal(get_completions("run a.yaml --dr"), "--dry-run");
    assert_string_equal(get_completions("run a.yaml --set network.l"), "network.loss=");
    assert_string_equal(get_completions("list ke"), "keys");
    assert_string_equal(get_completions("new mod"), "model");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(usage_errors_exit_with_2_and_a_hint),
        cmocka_unit_test(model_rejection_reports_source_location),
        cmocka_unit_test(check_output_is_an_equivalent_scenario),
        cmocka_unit_test(a_plugin_that_crashes_fails_only_its_run),
        cmocka_unit_test(list_shows_the_declarations),
        cmocka_unit_test(the_reference_page_is_current),
        cmocka_unit_test(the_manual_page_has_every_command_and_option),
        cmocka_unit_test(the_shell_completes_commands_options_and_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
