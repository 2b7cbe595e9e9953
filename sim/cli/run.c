#include "cli/run.h"

#include "base/clock.h"
#include "cli/overview.h"
#include "cli/progress.h"
#include "experiment/experiment.h"
#include "results/warnings.h"

struct terminal {
    const struct ebb_scenario *scenario;
    bool quiet;
    double start_time;
    struct ebb_progress_bar progress_bar;
};

void ebb_print_diagnostic(const char *message) {
    fprintf(stderr, "ebbsim: %s\n", message);
}

void ebb_print_report_paths(const char *output_directory) {
    printf("Figures: %s/%s\nReport:  %s/%s\n", output_directory, EBB_PLOTS_DIRECTORY,
           output_directory, EBB_REPORT_PAGE);
}

static void print_warning(void *context, const char *message) {
    const struct terminal *terminal = context;
    ebb_clear_progress_bar(&terminal->progress_bar);
    ebb_print_diagnostic(message);
}

static void print_run_warning(void *context, const char *run_label, const char *message) {
    const struct terminal *terminal = context;
    if (!terminal->quiet) {
        ebb_clear_progress_bar(&terminal->progress_bar);
        fprintf(stderr, "ebbsim: warning from run %s: %s\n", run_label, message);
    }
}

static void start_progress_bar(void *context) {
    struct terminal *terminal = context;
    terminal->progress_bar = ebb_start_progress_bar(terminal->quiet);
}

static void update_progress_bar(void *context, const struct ebb_batch_progress *batch) {
    struct terminal *terminal = context;
    ebb_update_progress_bar(&terminal->progress_bar, batch);
}

static void clear_progress_bar(void *context) {
    const struct terminal *terminal = context;
    ebb_clear_progress_bar(&terminal->progress_bar);
}

static void print_submission(void *context, size_t run_count, size_t task_count,
                             const char *job_ids) {
    const struct terminal *terminal = context;
    if (!terminal->quiet) {
        printf("Submitted %zu run%s as %zu task%s of Slurm job%s\n", run_count,
               ebb_plural(run_count), task_count, ebb_plural(task_count), job_ids);
        fflush(stdout);
    }
}

static void print_dry_run(void *, const struct ebb_study_results *results,
                          const ebb_due_runs *runs) {
    for (size_t i = 0; i < runs->count; i++) {
        printf("%s: %s\n", runs->items[i].label, runs->items[i].reason);
    }
    printf("%zu of %zu run%s would be executed in %s; %zu done already.\n", runs->count,
           results->runs.count, ebb_plural(results->runs.count), results->study->directory,
           results->states[EBB_RUN_OK]);
    if (results->study->design.settings.method == EBB_DESIGN_SEARCH && runs->count > 0) {
        printf("The search then adds points in rounds, up to %d in all.\n",
               (int)results->study->design.settings.points);
    }
    if (results->study->precision != NULL && runs->count > 0) {
        puts("More follow if an interval is still too wide.");
    }
}

static void print_study_summary(void *context, const struct ebb_study_results *results,
                                const struct ebb_execution_summary *summary) {
    const struct terminal *terminal = context;
    const size_t run_count = results->runs.count;
    const size_t ok_count = results->states[EBB_RUN_OK];
    if (summary->signal != 0) {
        fprintf(stderr,
                "\nebbsim: interrupted with %zu of %zu runs done; the same command resumes\n",
                ok_count, run_count);
        return;
    }
    if (terminal->quiet) {
        return;
    }
    if (summary->pending_count > 0) {
        printf("Slurm has %zu of %zu runs. `ebbsim status` follows them, and the same command "
               "collects them.\n",
               summary->pending_count, run_count);
        if (results->study->design.settings.method == EBB_DESIGN_SEARCH) {
            puts("Each such call submits the next round of the search, until it has ended.");
        }
        return;
    }
    if (ok_count > 0) {
        ebb_print_overview(results, terminal->scenario, stdout);
    }
    const ebb_names warnings = ebb_collect_warnings(results);
    for (size_t i = 0; i < warnings.count; i++) {
        printf("WARNING: %s\n%s", warnings.items[i], i + 1 == warnings.count ? "\n" : "");
    }
    printf("%zu of %zu run%s done; %zu executed now, in %s.\nResults: %s\n", ok_count, run_count,
           ebb_plural(run_count), summary->executed_count,
           ebb_format_elapsed_time(ebb_get_wall_time() - terminal->start_time).text,
           results->study->directory);
    if (summary->has_report) {
        ebb_print_report_paths(results->study->directory);
    }
    fflush(stdout);
}

static void print_single_dry_run(void *, const char *run_name) {
    printf("%s would be executed in the foreground.\n", run_name);
}

static void print_single_run(void *context, const char *run_directory, json_t *metrics) {
    const struct terminal *terminal = context;
    if (terminal->quiet) {
        return;
    }
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach(metrics, name, value) {
        printf("  %-36s %s\n", name, ebb_digits(ebb_json_get_number(value)).text);
    }
    printf("The run is in %s\n", run_directory);
}

bool ebb_run_and_print(const struct ebb_scenario *scenario, const struct ebb_run_options *options,
                       bool quiet, struct ebb_error *error) {
    struct terminal terminal = {
        .scenario = scenario, .quiet = quiet, .start_time = ebb_get_wall_time()};
    const struct ebb_experiment_listener listener = {
        .context = &terminal,
        .single_run_log = stderr,
        .on_warning = print_warning,
        .on_run_warning = print_run_warning,
        .on_batch_start = start_progress_bar,
        .on_batch_progress = update_progress_bar,
        .on_batch_end = clear_progress_bar,
        .on_submission = print_submission,
        .on_dry_run = print_dry_run,
        .on_study_end = print_study_summary,
        .on_single_dry_run = print_single_dry_run,
        .on_single_run_end = print_single_run,
    };
    return ebb_run_experiment(scenario, options, &listener, error);
}
