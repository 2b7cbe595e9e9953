#include "experiment/executors/slurm_submit.h"

#include "base/shell.h"

#include "experiment/executors/slurm_options.h"
#include "experiment/executors/slurm_queue.h"
#include "experiment/task_files.h"

#include <ebbsim/text.h>

#include <limits.h>
#include <stdlib.h>

struct submission {
    const struct ebb_study_plan *plan;
    const ebb_run_ids *runs;
    const char *output_directory; /* absolute, as are `directory` and `program` */
    const char *directory;
    const char *program;
    const char *config; /* output of `scontrol show config` */
    size_t runs_per_task;
};

static void print_quoted_argument(const struct ebb_study_plan *plan, FILE *out, const char *prefix,
                                  const char *text) {
    fprintf(out, "%s%s", prefix, ebb_quote_shell_argument(plan->arena, text));
}

/* Prints ebbsim's defaults as the first #SBATCH lines, which have the lowest precedence. The memory
 * options exclude each other, so --mem is omitted if the user sets one. */
static void print_default_options(const struct submission *submission, FILE *out) {
    const struct ebb_study_plan *plan = submission->plan;
    fprintf(out, "#SBATCH --job-name=%s\n", ebb_file_name(plan->arena, plan->study.name));
    const unsigned job_count = EBB_MAX(plan->options->jobs, 1);
    const unsigned core_count = job_count * EBB_MAX(plan->options->threads, 1);
    if (core_count > 1) {
        fprintf(out, "#SBATCH --cpus-per-task=%u\n", core_count);
    }
    double memory = 0;
    for (size_t i = 0; i < submission->runs->count; i++) {
        memory = fmax(memory, plan->requirements[submission->runs->items[i].point].memory);
    }
    /* Request memory only if the cluster schedules it; otherwise node memory may be
     * unconfigured. */
    if (strstr(submission->config, "_MEMORY") != NULL &&
        !ebb_has_sbatch_memory_option(plan->arena, &plan->settings->slurm)) {
        fprintf(out, "#SBATCH --mem=%.0fM\n", job_count * (1.5 * memory / (1 << 20) + 256));
    }
}

/* The script's $1 is the index of the array's first task. The preamble precedes all commands, so it
 * may contain #SBATCH lines. */
static void print_script(FILE *out, const void *data) {
    const struct submission *submission = data;
    const struct ebb_study_plan *plan = submission->plan;
    const char *preamble = plan->settings->slurm.preamble;
    fputs("#!/bin/bash\n", out);
    print_default_options(submission, out);
    fprintf(out, "%s\n", preamble != NULL ? preamble : "");
    print_quoted_argument(plan, out, "exec ", submission->program);
    print_quoted_argument(plan, out, " run ",
                          ebb_join_path(plan->arena, submission->directory, "scenario.yaml"));
    print_quoted_argument(plan, out, " \\\n    --out ", submission->output_directory);
    if (plan->options->jobs > 0) {
        fprintf(out, " --jobs %u", plan->options->jobs);
    }
    if (plan->options->threads > 0) {
        fprintf(out, " --threads %u", plan->options->threads);
    }
    if (plan->options->trace != NULL) {
        print_quoted_argument(plan, out, " --trace ", plan->options->trace);
        fputs(plan->options->trace_format == EBB_TRACE_CSV ? " --trace-format csv" : "", out);
    }
    print_quoted_argument(plan, out, " \\\n    --task ",
                          ebb_join_path(plan->arena, submission->directory, "runs.txt"));
    fputs(":$(($1 + SLURM_ARRAY_TASK_ID))\n", out);
}

static size_t get_config_limit(const char *config, const char *name) {
    const char *found = strstr(config, name);
    return found != NULL ? strtoul(found + strcspn(found, "0123456789"), NULL, 10) : SIZE_MAX;
}

/* Escapes each % in the path, which sbatch would expand as a filename pattern. */
static const char *format_output_option(const struct submission *submission, size_t first_task) {
    struct ebb_text option = {.arena = submission->plan->arena};
    ebb_text_add(&option, "--output=");
    for (const char *character = submission->directory; *character != '\0'; character++) {
        ebb_text_add(&option, "%c%s", *character, *character == '%' ? "%" : "");
    }
    ebb_text_add(&option, "/task-%zu+%%a.log", first_task);
    return ebb_text_string(&option);
}

/* Live runs would disturb each other on a shared node or network, so they go one at a time. */
static int64_t get_throttle(const struct submission *submission) {
    const struct ebb_study_plan *plan = submission->plan;
    int64_t throttle = plan->settings->slurm.throttle;
    for (size_t i = 0; throttle == EBB_UNSET && i < submission->runs->count; i++) {
        throttle = plan->requirements[submission->runs->items[i].point].is_live ? 1 : EBB_UNSET;
    }
    return throttle;
}

/* Returns JOB or JOB;CLUSTER. Slurm throttles each array separately, so with slurm.throttle each
 * array depends on `previous_job`. */
[[nodiscard]] static const char *submit_array(const struct submission *submission, size_t first,
                                              size_t count, const char *previous_job,
                                              struct ebb_error *error) {
    struct ebb_arena *arena = submission->plan->arena;
    const struct ebb_slurm_settings *settings = &submission->plan->settings->slurm;
    ebb_names argv = {};
    EBB_PUSH(arena, argv, "sbatch");
    EBB_PUSH(arena, argv, "--parsable");
    EBB_PUSH(arena, argv, "--open-mode=append");
    EBB_PUSH(arena, argv, format_output_option(submission, first));
    for (size_t i = 0; i < settings->options.count; i++) {
        EBB_PUSH(arena, argv, settings->options.items[i]);
    }
    /* Of several permitted clusters, all arrays use the one that accepted the first. */
    const char *cluster = previous_job != NULL ? strchr(previous_job, ';') : NULL;
    if (cluster != NULL) {
        EBB_PUSH(arena, argv, ebb_format(arena, "--clusters=%s", cluster + 1));
    }
    const int64_t throttle = get_throttle(submission);
    const bool throttled = throttle != EBB_UNSET;
    EBB_PUSH(arena, argv,
             ebb_format(arena, "--array=0-%zu%s", count - 1,
                        throttled ? ebb_format(arena, "%%%d", (int)throttle) : ""));
    if (throttled && previous_job != NULL) {
        EBB_PUSH(arena, argv,
                 ebb_format(arena, "--dependency=afterany:%.*s", (int)strcspn(previous_job, ";"),
                            previous_job));
    }
    EBB_PUSH(arena, argv, ebb_join_path(arena, submission->directory, "task.sh"));
    EBB_PUSH(arena, argv, ebb_format(arena, "%zu", first));
    char *job = ebb_run_slurm_command(arena, &argv, error);
    if (job != NULL && strspn(job, "0123456789") == 0) {
        ebb_error_set(error, EBB_FAILED, "sbatch printed no job number; check slurm.options");
        return NULL;
    }
    return strsep(&job, "\n");
}

[[nodiscard]] static bool submit_arrays(const struct submission *submission,
                                        struct ebb_error *error) {
    struct ebb_arena *arena = submission->plan->arena;
    const size_t task_count = (submission->runs->count - 1) / submission->runs_per_task + 1;
    const size_t max_array_size = EBB_MIN(get_config_limit(submission->config, "MaxArraySize"),
                                          get_config_limit(submission->config, "max_array_tasks"));
    if (max_array_size == 0) {
        return ebb_fail(error, "this Slurm allows no job arrays; submit jobs that use --shard");
    }
    struct ebb_text lines = {.arena = arena};
    struct ebb_text jobs = {.arena = arena};
    const char *job = NULL;
    for (size_t first = 0, count = 0; first < task_count; first += count) {
        count = EBB_MIN(max_array_size, task_count - first);
        job = submit_array(submission, first, count, job, error);
        if (job == NULL) {
            return first > 0 &&
                   ebb_within(error,
                              "%zu of %zu tasks are queued; repeat the command for the "
                              "rest, or raise slurm.runs_per_task. ",
                              first, task_count);
        }
        ebb_text_add(&lines, "%zu %s\n", first, job);
        ebb_text_add(&jobs, " %s", job);
        if (!ebb_write_text_file(ebb_join_path(arena, submission->directory, "jobs.txt"),
                                 ebb_text_string(&lines), error)) {
            return false;
        }
    }
    const struct ebb_experiment_listener *listener = submission->plan->listener;
    listener->on_submission(listener->context, submission->runs->count, task_count,
                            ebb_text_string(&jobs));
    return true;
}

[[nodiscard]] static bool resolve_paths(struct submission *submission, struct ebb_error *error) {
    struct ebb_arena *arena = submission->plan->arena;
    submission->program = realpath("/proc/self/exe", EBB_NEW(arena, char, PATH_MAX));
    submission->output_directory =
        realpath(submission->plan->study.directory, EBB_NEW(arena, char, PATH_MAX));
    if (submission->program == NULL || submission->output_directory == NULL) {
        return ebb_fail_with_errno(error, "find", "the program and its results");
    }
    if (strpbrk(submission->output_directory, "\\\n") != NULL) {
        return ebb_bad_input(error,
                             "Slurm cannot write to a path with a backslash or line break: %s",
                             submission->output_directory);
    }
    submission->directory = ebb_create_numbered_directory(
        arena, ebb_join_path(arena, submission->output_directory, EBB_SLURM_DIRECTORY), error);
    return submission->directory != NULL;
}

[[nodiscard]] static const char *read_config(const struct ebb_study_plan *plan,
                                             struct ebb_error *error) {
    const char *cluster = ebb_get_sbatch_cluster(plan->arena, &plan->settings->slurm);
    ebb_names argv = {};
    EBB_PUSH(plan->arena, argv, "scontrol");
    if (cluster != NULL) {
        EBB_PUSH(plan->arena, argv, ebb_format(plan->arena, "--clusters=%s", cluster));
    }
    EBB_PUSH(plan->arena, argv, "show");
    EBB_PUSH(plan->arena, argv, "config");
    return ebb_run_slurm_command(plan->arena, &argv, error);
}

bool ebb_submit_to_slurm(const struct ebb_study_plan *plan, const ebb_run_ids *runs,
                         struct ebb_error *error) {
    struct submission submission = {
        .plan = plan,
        .runs = runs,
        .config = read_config(plan, error),
        .runs_per_task = (size_t)plan->settings->slurm.runs_per_task,
    };
    return submission.config != NULL && resolve_paths(&submission, error) &&
           ebb_save_task_files(plan, runs, submission.runs_per_task, submission.directory, error) &&
           ebb_write_file_atomically(ebb_join_path(plan->arena, submission.directory, "task.sh"),
                                     print_script, &submission, error) &&
           submit_arrays(&submission, error);
}
