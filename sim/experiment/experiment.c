#include "experiment/experiment.h"

#include "experiment/dry_run.h"
#include "experiment/executors/local.h"
#include "experiment/executors/slurm.h"
#include "experiment/executors/slurm_logs.h"
#include "experiment/executors/slurm_task.h"
#include "experiment/run_request.h"
#include "experiment/search/rounds.h"
#include "experiment/single_run.h"
#include "experiment/validation.h"
#include "report/figure/validation.h"
#include "report/report.h"
#include "results/archive.h"
#include "results/report_metadata.h"
#include "results/tables.h"

#include <ebbsim/text.h>

#include <signal.h>
#include <stdlib.h>

constexpr size_t MAX_LISTED_FAILURES = 5;

struct command {
    struct ebb_study_plan plan;
    const struct ebb_run_options *options;
    struct ebb_output_directory directory;
    const struct ebb_executor *executor;
    size_t shard; /* zero-based */
    size_t shard_count;
    struct ebb_map attempted; /* names of the runs that this command must not start again */
    struct ebb_map submitted; /* see `list_submitted_runs`; empty once runs have been executed */
    bool is_study_stored;     /* the output directory has the plan's current study */
    struct ebb_study_results *results;
    struct ebb_execution_summary summary;
};

/* Schedulers number tasks from 0 or from 1, so shard 0 is the same as shard N. */
[[nodiscard]] static bool parse_shard(struct command *command, struct ebb_error *error) {
    const char *text = command->options->shard != NULL ? command->options->shard : "1/1";
    char index[8] = "";
    char count[8] = "";
    int length = 0;
    sscanf(text, "%7[0-9]/%7[0-9]%n", index, count, &length);
    const size_t shard = strtoul(index, NULL, 10);
    command->shard_count = strtoul(count, NULL, 10);
    if (text[length] != '\0' || command->shard_count == 0 || shard > command->shard_count) {
        return ebb_bad_input(error, "--shard: expected I/N with I from 1 to N, not '%s'", text);
    }
    command->shard = (shard + command->shard_count - 1) % command->shard_count;
    return true;
}

[[nodiscard]] static bool check_options(const struct ebb_run_options *options,
                                        struct ebb_error *error) {
    const bool slurm = options->executor == EBB_EXECUTOR_SLURM;
    if (options->only != NULL && (slurm || options->shard != NULL)) {
        return ebb_bad_input(
            error, "--only executes one run in this process and cannot be combined with %s",
            slurm ? "--executor slurm" : "--shard");
    }
    if (options->trace_format == EBB_TRACE_CSV && options->trace == NULL) {
        return ebb_bad_input(error, "--trace-format csv needs --trace, as in --trace all");
    }
    if (options->is_agent && options->task == NULL) {
        return ebb_bad_input(error, "--agent needs --task");
    }
    return slurm || !options->detach || ebb_bad_input(error, "--detach needs --executor slurm");
}

static void forward_warnings(const struct command *command, const ebb_names *warnings) {
    const struct ebb_experiment_listener *listener = command->plan.listener;
    for (size_t i = 0; i < warnings->count; i++) {
        listener->on_warning(listener->context, warnings->items[i]);
    }
}

static void read_results(struct command *command) {
    if (command->results != NULL) {
        ebb_destroy_study_results(command->results);
    }
    command->results = ebb_read_study_results(&command->plan.study);
}

/* With `precision`, a point's repetition count depends on its earlier runs, so sharding is by point
 * and not by run. */
static bool is_in_shard(const struct command *command, size_t index) {
    const size_t point = command->results->runs.items[index].point;
    const size_t number = command->plan.study.precision != NULL ? point : index;
    return number % command->shard_count == command->shard;
}

static size_t *get_attempt_entry(struct command *command, const struct ebb_run_result *run) {
    return ebb_map_at(&command->attempted, run->name.text, strlen(run->name.text));
}

/* Returns the runs of this shard that are due, and marks them as attempted. Points with identical
 * settings share runs, and each run is returned once. */
static ebb_run_ids select_due_runs(struct command *command) {
    ebb_run_ids runs = {};
    for (size_t i = 0; i < command->results->runs.count; i++) {
        const struct ebb_run_result *run = &command->results->runs.items[i];
        if ((run->state != EBB_RUN_OK || command->options->trace != NULL) &&
            is_in_shard(command, i) && *get_attempt_entry(command, run) == EBB_ABSENT) {
            *get_attempt_entry(command, run) = i;
            EBB_PUSH(command->plan.arena, runs, {run->point, run->repetition});
        }
    }
    return runs;
}

[[nodiscard]] static bool check_memory_requirements(const struct command *command,
                                                    const ebb_run_ids *runs,
                                                    struct ebb_error *error) {
    for (size_t i = 0; command->executor->is_local && i < runs->count; i++) {
        if (!ebb_check_memory_requirement(&command->plan, runs->items[i].point, error)) {
            return false;
        }
    }
    return true;
}

/* Marks as attempted the runs that are still queued or have an uncollected result. This command
 * reports uncollected failures; the next one retries them. Returns whether any run is queued. */
static bool skip_submitted_runs(struct command *command) {
    bool has_queued_run = false;
    for (size_t i = 0; command->submitted.count > 0 && i < command->results->runs.count; i++) {
        const struct ebb_run_result *run = &command->results->runs.items[i];
        const size_t state =
            ebb_map_get(&command->submitted, run->name.text, strlen(run->name.text));
        if (state == EBB_SUBMISSION_QUEUED ||
            (state == EBB_SUBMISSION_ENDED && run->state != EBB_RUN_MISSING)) {
            *get_attempt_entry(command, run) = i;
        }
        has_queued_run |= state == EBB_SUBMISSION_QUEUED;
    }
    return has_queued_run;
}

/* Stores the runs to execute next. A search advances over every round whose runs have all ended,
 * which also replays the rounds of an earlier command. */
[[nodiscard]] static bool plan_due_runs(struct command *command, ebb_run_ids *runs,
                                        struct ebb_error *error) {
    for (bool has_round = true; has_round;) {
        const bool has_queued_run = skip_submitted_runs(command);
        *runs = select_due_runs(command);
        has_round = false;
        if (ebb_is_search(&command->plan) && runs->count == 0 && !has_queued_run &&
            command->results->states[EBB_RUN_MISSING] == 0 &&
            !ebb_plan_search_round(&command->plan, command->results, &has_round, error)) {
            return false;
        }
        if (has_round) {
            command->is_study_stored = false;
            read_results(command);
        }
    }
    return check_memory_requirements(command, runs, error);
}

/* Requires the table lock. */
[[nodiscard]] static bool store_study(struct command *command, struct ebb_error *error) {
    if (command->is_study_stored) {
        return true;
    }
    const struct ebb_study_plan *plan = &command->plan;
    const ebb_names absent_metrics = ebb_list_absent_metrics(plan->arena, plan->scenario);
    ebb_names warnings = {};
    command->is_study_stored =
        ebb_store_study(&command->directory, &plan->study, &plan->analysis, &warnings, error) &&
        ebb_write_report_metadata(plan->study.directory, plan->scenario, command->options->command,
                                  &absent_metrics, error);
    forward_warnings(command, &warnings);
    return command->is_study_stored;
}

[[nodiscard]] static bool execute_runs(struct command *command, const ebb_run_ids *runs,
                                       struct ebb_error *error) {
    return command->executor->execute_runs(&command->plan, &command->directory, runs,
                                           &command->summary, error);
}

static bool should_generate_report(const struct command *command) {
    return !command->options->no_plots && command->summary.signal == 0 &&
           command->summary.pending_count == 0 &&
           (command->shard_count == 1 || command->results->states[EBB_RUN_MISSING] == 0);
}

/* If the tables list runs that were deleted, they are kept until no run is missing. */
[[nodiscard]] static bool save_tables(const struct command *command, struct ebb_error *error) {
    struct ebb_study_results *results = command->results;
    ebb_analyze_study(results, &command->plan.analysis);
    return (results->states[EBB_RUN_MISSING] > 0 && !ebb_can_regenerate_tables(results)) ||
           ebb_save_tables(results, error);
}

/* Executes one round of runs, or several for a search or if `precision` requires more repetitions.
 * The tables are written even after an error. The results are read under the table lock, so the
 * last writer includes the runs of all concurrent commands. */
[[nodiscard]] static bool execute_rounds(struct command *command, ebb_run_ids runs,
                                         struct ebb_error *error) {
    bool ok = true;
    do {
        struct ebb_error secondary_error;
        ok = execute_runs(command, &runs, error);
        if (!ebb_lock_tables(&command->directory, ok ? error : &secondary_error)) {
            return false;
        }
        read_results(command);
        const bool stop = !ok || command->summary.signal != 0 || command->summary.pending_count > 0;
        runs = (ebb_run_ids){};
        command->submitted = (struct ebb_map){};
        ok = ok && (stop || plan_due_runs(command, &runs, error));
        struct ebb_error *next_error = ok ? error : &secondary_error;
        ok &= store_study(command, next_error) && save_tables(command, next_error);
        if (ok && runs.count == 0 && should_generate_report(command)) {
            ebb_names warnings = {};
            ok =
                ebb_generate_report(command->plan.arena, command->directory.path, &warnings, error);
            command->summary.has_report = ok;
            forward_warnings(command, &warnings);
        }
        ebb_unlock_tables(&command->directory);
    } while (ok && runs.count > 0);
    return ok;
}

/* Fails unless every run of the shard has succeeded. */
[[nodiscard]] static bool check_runs_succeeded(const struct command *command,
                                               struct ebb_error *error) {
    const struct ebb_study_results *results = command->results;
    struct ebb_text list = {.arena = command->plan.arena};
    size_t count = 0;
    bool bad_input = true;
    for (size_t i = 0; i < results->runs.count; i++) {
        const struct ebb_run_result *run = &results->runs.items[i];
        if (run->state == EBB_RUN_OK || !is_in_shard(command, i)) {
            continue;
        }
        bad_input &= run->bad_input;
        if (count++ < MAX_LISTED_FAILURES) {
            const char *reason =
                run->failure_reason != NULL
                    ? run->failure_reason
                    : command->executor->get_missing_run_reason(&command->plan, run->name.text);
            ebb_text_add(
                &list, "\n  %s: %s",
                ebb_format_run_label(results->arena, results->study, run->point, run->repetition),
                reason);
        }
    }
    ebb_error_set(error, bad_input ? EBB_BAD_INPUT : EBB_FAILED,
                  "%zu of %zu run%s failed%s\nLogs are in %s/runs/RUN/log.txt, and --only RUN "
                  "repeats a run in the foreground.",
                  count, results->runs.count, ebb_plural(results->runs.count),
                  ebb_text_string(&list), command->plan.study.directory);
    return count == 0;
}

[[nodiscard]] static bool finish_study(struct command *command, struct ebb_error *error) {
    const struct ebb_experiment_listener *listener = command->plan.listener;
    listener->on_study_end(listener->context, command->results, &command->summary);
    if (command->summary.signal != 0 || command->summary.pending_count > 0) {
        return true;
    }
    if (command->executor->collect_submissions != NULL) {
        command->executor->collect_submissions(&command->plan);
    }
    return check_runs_succeeded(command, error);
}

[[nodiscard]] static bool open_output_directory(struct command *command, struct ebb_error *error) {
    return ebb_open_output_directory(command->plan.arena, command->plan.study.directory,
                                     &command->directory, error);
}

[[nodiscard]] static bool run_study(struct command *command, struct ebb_error *error) {
    struct ebb_study_plan *plan = &command->plan;
    if (ebb_is_search(plan) && command->shard_count > 1) {
        return ebb_bad_input(error, "--shard cannot divide a search, in which each round depends "
                                    "on all earlier runs; use --executor slurm");
    }
    /* The queue is read before the results, so a run that ends in between is in one of the two. */
    if (!ebb_validate_figures(plan->scenario, error) || !ebb_validate_points(plan, NULL, error) ||
        (command->executor->list_submitted_runs != NULL &&
         !command->executor->list_submitted_runs(plan, &command->submitted, error))) {
        return false;
    }
    read_results(command);
    ebb_run_ids runs = {};
    if (!plan_due_runs(command, &runs, error)) {
        return false;
    }
    if (command->options->dry_run) {
        const ebb_due_runs due_runs = ebb_describe_due_runs(plan, &runs);
        plan->listener->on_dry_run(plan->listener->context, command->results, &due_runs);
        return true;
    }
    if (!open_output_directory(command, error) || !ebb_lock_tables(&command->directory, error)) {
        return false;
    }
    const bool is_stored = store_study(command, error);
    ebb_unlock_tables(&command->directory);
    return is_stored && execute_rounds(command, runs, error) && finish_study(command, error);
}

/* A Slurm task only adds runs. The command that collects them writes the tables. */
[[nodiscard]] static bool run_task(struct command *command, struct ebb_error *error) {
    ebb_run_ids runs = {};
    const bool ok = ebb_load_slurm_task(&command->plan, &runs, error) &&
                    check_memory_requirements(command, &runs, error) &&
                    open_output_directory(command, error) && execute_runs(command, &runs, error);
    if (ok && command->summary.signal == 0) {
        command->plan.listener->on_warning(command->plan.listener->context, EBB_TASK_COMPLETE_LINE);
    }
    return ok;
}

/* An agent builds the task's one run, and starts this machine's workers for it. */
[[nodiscard]] static bool run_agent(struct command *command, struct ebb_error *error) {
    ebb_run_ids runs = {};
    if (!ebb_load_slurm_task(&command->plan, &runs, error)) {
        return false;
    }
    const struct ebb_run_request request = {
        .plan = &command->plan, .mode = EBB_MODE_SIMULATE, .run = runs.items[0], .threads = 1};
    const struct ebb_process_result result = {.reply = ebb_execute_run(&request, stdout, NULL)};
    const bool ok = ebb_check_process_result(&command->plan, &result, error);
    json_decref(result.reply);
    return ok;
}

/* Rewrites the tables of the stored study, unless they list runs that were deleted. The table lock
 * stays held until the directory is closed. */
[[nodiscard]] static bool regenerate_tables(const struct ebb_output_directory *directory,
                                            struct ebb_error *error) {
    struct ebb_study study;
    if (!ebb_lock_tables(directory, error) ||
        !ebb_load_study(directory->arena, directory->path, &study, error)) {
        return false;
    }
    struct ebb_study_results *results = ebb_read_study_results(&study);
    const bool ok = !ebb_can_regenerate_tables(results) ||
                    (ebb_analyze_stored_study(results, error) && ebb_save_tables(results, error));
    ebb_destroy_study_results(results);
    return ok;
}

[[nodiscard]] static bool run_single(struct command *command, struct ebb_error *error) {
    struct ebb_study_plan *plan = &command->plan;
    struct ebb_run_id run;
    if (!ebb_restore_search(plan, plan->study.directory, error) ||
        !ebb_find_run(plan, &run, error)) {
        return false;
    }
    if (command->options->dry_run) {
        plan->listener->on_single_dry_run(plan->listener->context,
                                          ebb_get_planned_run_name(plan, run).text);
        return true;
    }
    return open_output_directory(command, error) &&
           ebb_execute_single_run(plan, &command->directory, run, error) &&
           (!ebb_path_exists(ebb_join_path(plan->arena, plan->study.directory, EBB_STUDY_FILE)) ||
            regenerate_tables(&command->directory, error));
}

static const struct ebb_executor *const executors[] = {
    [EBB_EXECUTOR_LOCAL] = &ebb_local_executor,
    [EBB_EXECUTOR_SLURM] = &ebb_slurm_executor,
};

bool ebb_run_experiment(const struct ebb_scenario *scenario, const struct ebb_run_options *options,
                        const struct ebb_experiment_listener *listener, struct ebb_error *error) {
    struct ebb_arena *arena = ebb_arena_create();
    struct command command = {.options = options,
                              .directory.lock_fd = -1,
                              .executor = executors[options->executor],
                              .attempted.arena = arena};
    const char *directory =
        options->directory != NULL
            ? options->directory
            : ebb_join_path(arena, "results", ebb_file_name(arena, scenario->name));
    signal(SIGXFSZ, SIG_IGN); /* exceeding RLIMIT_FSIZE then fails the write with EFBIG */
    bool ok = check_options(options, error) && parse_shard(&command, error) &&
              ebb_init_study_plan(arena, scenario, options, directory, &command.plan, error);
    command.plan.listener = listener;
    ok = ok && (options->is_agent       ? run_agent(&command, error)
                : options->task != NULL ? run_task(&command, error)
                : options->only != NULL ? run_single(&command, error)
                                        : run_study(&command, error));
    if (command.results != NULL) {
        ebb_destroy_study_results(command.results);
    }
    ebb_close_output_directory(&command.directory);
    ebb_arena_destroy(arena);
    if (command.summary.signal != 0) {
        /* A calling shell then sees the signal and stops its loop. */
        raise(command.summary.signal);
    }
    return ok;
}

bool ebb_regenerate_report(struct ebb_arena *arena, const char *directory, ebb_names *warnings,
                           struct ebb_error *error) {
    struct ebb_study study;
    struct ebb_output_directory output = {.lock_fd = -1};
    const bool ok = ebb_load_study(arena, directory, &study, error) &&
                    ebb_open_output_directory(arena, directory, &output, error) &&
                    regenerate_tables(&output, error) &&
                    ebb_generate_report(arena, directory, warnings, error);
    ebb_close_output_directory(&output);
    return ok;
}
