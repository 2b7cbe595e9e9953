#include "experiment/executors/slurm.h"

#include "base/clock.h"

#include "experiment/executors/slurm_logs.h"
#include "experiment/executors/slurm_submit.h"

#include <ebbsim/text.h>

#include <time.h>

/* Seconds for which squeue may fail, as while the controller restarts. */
constexpr double CONTROLLER_TIMEOUT = 600;

[[nodiscard]] static bool count_pending_runs(const struct ebb_study *study, size_t *pending_count,
                                             struct ebb_error *error) {
    struct ebb_arena *arena = ebb_arena_create();
    struct ebb_slurm_queue queue;
    const bool ok = ebb_read_slurm_queue(arena, study->directory, &queue, error);
    size_t count = 0;
    for (size_t i = 0; ok && i < study->points.count; i++) {
        const struct ebb_study_point *point = &study->points.items[i];
        for (size_t repetition = 0; repetition < ebb_get_max_repetitions(study, point);
             repetition++) {
            const struct ebb_run_name name = ebb_format_run_name(point->identity, repetition);
            count +=
                ebb_map_get(&queue.runs, name.text, strlen(name.text)) == EBB_SUBMISSION_QUEUED;
        }
    }
    *pending_count = ok ? count : *pending_count;
    ebb_arena_destroy(arena);
    return ok;
}

/* Stores the number of queued runs in `pending_count`. With `wait`, polls until it is 0. */
[[nodiscard]] static bool poll_queue(const struct ebb_study_plan *plan, bool wait,
                                     size_t *pending_count, struct ebb_error *error) {
    bool is_responsive = count_pending_runs(&plan->study, pending_count, error);
    const struct ebb_experiment_listener *listener = plan->listener;
    const double start_time = ebb_get_wall_time();
    struct ebb_batch_progress progress = {.run_count = *pending_count};
    listener->on_batch_start(listener->context);
    for (double last_response_time = start_time; wait && is_responsive && *pending_count > 0;) {
        /* The interval grows with the elapsed time, to limit the load on the controller. */
        const double poll_interval = fmin(0.25 + (ebb_get_wall_time() - start_time) / 20, 30);
        nanosleep(&(struct timespec){(time_t)poll_interval, (long)(fmod(poll_interval, 1) * 1e9)},
                  NULL);
        if (count_pending_runs(&plan->study, pending_count, error)) {
            last_response_time = ebb_get_wall_time();
        }
        is_responsive = ebb_get_wall_time() - last_response_time < CONTROLLER_TIMEOUT;
        progress.run_count = EBB_MAX(progress.run_count, *pending_count);
        progress.finished_count = progress.run_count - *pending_count;
        listener->on_batch_progress(listener->context, &progress);
    }
    listener->on_batch_end(listener->context);
    return is_responsive;
}

[[nodiscard]] static bool list_submitted_runs(const struct ebb_study_plan *plan,
                                              struct ebb_map *states, struct ebb_error *error) {
    struct ebb_slurm_queue queue;
    const bool ok = ebb_read_slurm_queue(plan->arena, plan->study.directory, &queue, error);
    if (ok) {
        ebb_wait_for_task_results(plan, &queue);
    }
    *states = queue.runs;
    return ok;
}

[[nodiscard]] static bool execute_runs(struct ebb_study_plan *plan,
                                       const struct ebb_output_directory *, const ebb_run_ids *runs,
                                       struct ebb_execution_summary *summary,
                                       struct ebb_error *error) {
    summary->executed_count += runs->count;
    if ((runs->count > 0 && !ebb_submit_to_slurm(plan, runs, error)) ||
        !poll_queue(plan, !plan->options->detach, &summary->pending_count, error)) {
        return false;
    }
    struct ebb_map states;
    return summary->pending_count > 0 || list_submitted_runs(plan, &states, error);
}

/* If squeue fails, the submissions stay uncollected until the next command. */
static void collect_submissions(const struct ebb_study_plan *plan) {
    struct ebb_slurm_queue queue;
    struct ebb_error ignored_error;
    if (ebb_read_slurm_queue(plan->arena, plan->study.directory, &queue, &ignored_error)) {
        ebb_mark_submissions_collected(&queue);
    }
}

const struct ebb_executor ebb_slurm_executor = {
    .execute_runs = execute_runs,
    .get_missing_run_reason = ebb_get_task_failure_reason,
    .list_submitted_runs = list_submitted_runs,
    .collect_submissions = collect_submissions,
};
