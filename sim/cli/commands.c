#include "base/shell.h"
#include "cli/arguments.h"
#include "cli/check.h"
#include "cli/list.h"
#include "cli/new.h"
#include "cli/run.h"
#include "cli/status.h"
#include "experiment/experiment.h"
#include "experiment/schemas.h"
#include "results/export.h"
#include "scenario/decode/decode.h"
#include <ebbsim/main.h>

#include <errno.h>
#include <string.h>

[[nodiscard]] static const struct ebb_scenario *load_scenario(struct ebb_arguments *arguments,
                                                              struct ebb_error *error) {
    arguments->source.path = arguments->operands.items[0];
    struct ebb_scenario_source source = arguments->source;
    source.study_schemas = ebb_study_schemas;
    return ebb_scenario_load(arguments->arena, &source, error);
}

[[nodiscard]] static bool execute_run(struct ebb_arguments *arguments, struct ebb_error *error) {
    const struct ebb_scenario *scenario = load_scenario(arguments, error);
    return scenario != NULL &&
           ebb_run_and_print(scenario, &arguments->run, arguments->quiet, error);
}

[[nodiscard]] static bool execute_check(struct ebb_arguments *arguments, struct ebb_error *error) {
    const struct ebb_scenario *scenario = load_scenario(arguments, error);
    return scenario != NULL && ebb_print_check(arguments->arena, scenario, stdout, error);
}

[[nodiscard]] static bool execute_explain(struct ebb_arguments *arguments,
                                          struct ebb_error *error) {
    const struct ebb_scenario *scenario = load_scenario(arguments, error);
    return scenario != NULL && ebb_print_explanations(arguments->arena, scenario, stdout, error);
}

static void print_warnings(const ebb_names *warnings) {
    for (size_t i = 0; i < warnings->count; i++) {
        ebb_print_diagnostic(warnings->items[i]);
    }
}

[[nodiscard]] static bool execute_status(struct ebb_arguments *arguments, struct ebb_error *error) {
    struct ebb_study study;
    if (!ebb_load_study(arguments->arena, arguments->operands.items[0], &study, error)) {
        return false;
    }
    ebb_names warnings = {};
    const struct ebb_study_status study_status =
        ebb_read_study_status(arguments->arena, &study, &warnings);
    print_warnings(&warnings);
    ebb_print_status(study_status.results, study_status.statuses, stdout);
    ebb_destroy_study_results(study_status.results);
    return true;
}

[[nodiscard]] static bool execute_export(struct ebb_arguments *arguments, struct ebb_error *error) {
    ebb_names warnings = {};
    const bool ok = ebb_export_table(arguments->arena, arguments->operands.items[0],
                                     arguments->operands.items[1], stdout, &warnings, error);
    print_warnings(&warnings);
    return ok;
}

[[nodiscard]] static bool execute_plot(struct ebb_arguments *arguments, struct ebb_error *error) {
    const char *output_directory = arguments->operands.items[0];
    ebb_names warnings = {};
    const bool ok = ebb_regenerate_report(arguments->arena, output_directory, &warnings, error);
    print_warnings(&warnings);
    if (ok) {
        ebb_print_report_paths(output_directory);
    }
    return ok;
}

[[nodiscard]] static bool execute_table(struct ebb_arguments *arguments, struct ebb_error *error) {
    return ebb_print_table(arguments->arena, arguments->operands.items[0], &arguments->table,
                           stdout, error);
}

[[nodiscard]] static bool execute_list(struct ebb_arguments *arguments, struct ebb_error *error) {
    struct ebb_registry *registry = ebb_registry_create(arguments->arena, ebb_study_schemas);
    for (size_t i = 0; i < arguments->plugins.count; i++) {
        const char *path = arguments->plugins.items[i];
        /* dlopen() would search the library path for a name without a slash. */
        path = strchr(path, '/') != NULL ? path : ebb_format(arguments->arena, "./%s", path);
        if (!ebb_load_plugin(registry, path, error)) {
            return false;
        }
    }
    const size_t count = arguments->operands.count;
    return ebb_print_declarations(registry, count > 0 ? arguments->operands.items[0] : NULL,
                                  count > 1 ? arguments->operands.items[1] : "", stdout, error);
}

[[nodiscard]] static bool execute_new(struct ebb_arguments *arguments, struct ebb_error *error) {
    return ebb_create_plugin(arguments->arena, arguments->operands.items[0],
                             arguments->operands.items[1], stdout, error);
}

static const struct command {
    const char *name;
    const char *operands;
    size_t min_operands;
    size_t max_operands;
    unsigned options;
    bool (*execute)(struct ebb_arguments *arguments, struct ebb_error *error);
    const char *help;
    const char *example;
} commands[] = {
    {"run", "SCENARIO", 1, 1, EBB_SCENARIO_OPTIONS | EBB_RUN_OPTIONS, execute_run,
     "Execute the missing runs; write tables, figures and a report",
     "study.yaml --set repetitions=5 --sweep network.loss=0,0.1,0.2"},
    {"check", "SCENARIO", 1, 1, EBB_SCENARIO_OPTIONS, execute_check,
     "Validate; print the resolved scenario and the number of runs",
     "study.yaml --set platform.hosts=500"},
    {"explain", "SCENARIO", 1, 1, EBB_SCENARIO_OPTIONS, execute_explain,
     "Print the models' plans without simulating", "study.yaml"},
    {"status", "DIR", 1, 1, 0, execute_status,
     "Show which runs are done, running, failed or missing", "results/study"},
    {"export", "DIR TABLE", 2, 2, 0, execute_export,
     "Print one table of all runs as CSV, with the swept keys", "results/study series"},
    {"plot", "DIR", 1, 1, 0, execute_plot,
     "Draw the figures and the report again from stored results", "results/study"},
    {"table", "DIR", 1, 1, EBB_TABLE_OPTIONS, execute_table,
     "Print means and intervals as a LaTeX, Markdown or CSV table",
     "results/study --rows protocol --columns loss --value dias.bytes --format latex"},
    {"list", "[TOPIC [PREFIX]]", 0, 2, EBB_LIST_OPTIONS, execute_list,
     "Show models, strategies, keys, metrics or templates", "keys faults.churn"},
    {"new", "KIND NAME", 2, 2, 0, execute_new,
     "Write NAME/: a working plug-in with its CMakeLists.txt and scenario", "model mine"},
};

static void print_usage(FILE *out) {
    fputs("ebbsim simulates analytics that run inside the network.\n\n"
          "Usage: ebbsim COMMAND [ARGUMENT]...\n\n",
          out);
    for (const struct command *command = commands; command < commands + EBB_COUNT(commands);
         command++) {
        fprintf(out, "  %s %-*s %s\n", command->name, 21 - (int)strlen(command->name),
                command->operands, command->help);
    }
    fputs("\n`ebbsim COMMAND --help` shows a command's options, `ebbsim --version` the version.\n"
          "The exit code is 0 on success, 2 for bad input, and 1 if a run failed.\n",
          out);
}

static void print_help(const struct command *command) {
    printf("Usage: ebbsim %s %s%s\n\n%s.\n\n", command->name, command->operands,
           command->options != 0 ? " [OPTION]..." : "", command->help);
    ebb_print_options(command->options, stdout);
    if (command->execute == execute_new) {
        puts("KIND is one of:");
        ebb_print_templates("  ", stdout);
    }
    printf("%sExample: ebbsim %s %s\n",
           command->options != 0 || command->execute == execute_new ? "\n" : "", command->name,
           command->example);
}

[[nodiscard]] static const struct command *find_command(struct ebb_arena *arena, const char *name,
                                                        struct ebb_error *error) {
    ebb_names names = {};
    for (size_t i = 0; i < EBB_COUNT(commands); i++) {
        if (strcmp(commands[i].name, name) == 0) {
            return &commands[i];
        }
        EBB_PUSH(arena, names, commands[i].name);
    }
    if (strstr(name, ".yaml") != NULL || strstr(name, ".yml") != NULL) {
        ebb_error_set(error, EBB_BAD_INPUT, "expected a command first, as in: ebbsim run %s", name);
    } else {
        (void)ebb_reject_unknown_name(&names, "command", name, error);
    }
    return NULL;
}

static const char *format_command_line(struct ebb_arena *arena, char *const *argv) {
    struct ebb_text line = {.arena = arena};
    ebb_text_add(&line, "ebbsim");
    for (; *argv != NULL; argv++) {
        ebb_text_add(&line, " %s", ebb_quote_shell_argument(arena, *argv));
    }
    return ebb_text_string(&line);
}

[[nodiscard]] static bool dispatch_command(struct ebb_arena *arena, char *const *argv,
                                           struct ebb_error *error) {
    if (strcmp(argv[0], "--version") == 0) {
        printf("ebbsim %s (plug-in interface %d, SimGrid %s)\n", EBB_VERSION, EBB_INTERFACE_VERSION,
               ebb_get_simgrid_version(arena));
        return true;
    }
    const bool help = strcmp(argv[0], "help") == 0 || strcmp(argv[0], "--help") == 0 ||
                      strcmp(argv[0], "-h") == 0;
    if (help && argv[1] == NULL) {
        print_usage(stdout);
        return true;
    }
    const struct command *command = find_command(arena, argv[help], error);
    struct ebb_arguments arguments = {
        .arena = arena, .help = help, .run = {.command = format_command_line(arena, argv)}};
    if (command == NULL ||
        !ebb_parse_arguments(argv + help + 1, command->options, &arguments, error)) {
        return false;
    }
    if (arguments.help) {
        print_help(command);
        return true;
    }
    if (arguments.operands.count > command->max_operands) {
        return ebb_bad_input(error, "'%s' is one argument too many for: ebbsim %s %s",
                             arguments.operands.items[command->max_operands], command->name,
                             command->operands);
    }
    if (arguments.operands.count < command->min_operands) {
        return ebb_bad_input(error, "expected: ebbsim %s %s; see ebbsim %s --help", command->name,
                             command->operands, command->name);
    }
    return command->execute(&arguments, error);
}

int ebb_main(int argc, char *const *argv) {
    if (argc < 2) {
        print_usage(stderr);
        return EBB_BAD_INPUT;
    }
    struct ebb_arena *arena = ebb_arena_create();
    struct ebb_error error = {.status = EBB_FAILED};
    bool ok = dispatch_command(arena, argv + 1, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && ok) {
        ok = ebb_fail(&error, "cannot write the output: %s", strerror(errno));
    }
    if (!ok) {
        ebb_print_diagnostic(error.message);
    }
    ebb_arena_destroy(arena);
    return ok ? EBB_OK : error.status == EBB_BAD_INPUT ? EBB_BAD_INPUT : EBB_FAILED;
}
