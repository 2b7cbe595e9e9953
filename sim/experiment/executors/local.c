#include "experiment/executors/local.h"

#include "experiment/run_request.h"

#include <ebbsim/text.h>

#include <fcntl.h>

struct batch {
    struct ebb_study_plan *plan;
    const struct ebb_output_directory *directory;
    struct ebb_process_pool *pool;
    struct ebb_run_request *requests; /* `directory` is non-NULL while the run executes */
    size_t count;
    size_t next_index;
    EBB_VECTOR(size_t) locked_elsewhere; /* indices of requests locked by another command */
    struct ebb_map reported_warnings;    /* by `ebb_hash_warning` */
    size_t finished_count;
    size_t failed_count;
    size_t executed_count;
};

/* Divides the cores and the free memory among the concurrent runs. The last runs of a batch
 * therefore get more of both. `memory` is the run's expected peak. */
static void allocate_resources(const struct batch *batch, double memory,
                               struct ebb_run_request *request) {
    const struct ebb_study_plan *plan = batch->plan;
    const size_t job_count = EBB_MIN(ebb_get_max_jobs(plan), batch->count - batch->finished_count);
    const double concurrent_runs =
        fmax(1, fmin((double)job_count, floor(plan->machine.free_memory / memory)));
    request->threads =
        plan->options->threads > 0
            ? plan->options->threads
            : ebb_count_idle_cores("", (unsigned)(plan->machine.cores / concurrent_runs));
    request->memory_limit =
        fmin(fmax(plan->machine.free_memory / concurrent_runs, memory), plan->machine.max_memory);
}

static bool is_run_complete(const struct batch *batch, struct ebb_run_id run) {
    struct ebb_arena *arena = ebb_arena_create();
    const enum ebb_run_state state =
        ebb_read_run_result(arena, &batch->plan->study, run.point, run.repetition).state;
    ebb_arena_destroy(arena);
    return state == EBB_RUN_OK && batch->plan->options->trace == NULL;
}

/* A live run claims infinite memory, which the pool grants only to one process at a time. */
static double get_memory_requirement(const struct batch *batch, size_t index) {
    const struct ebb_resource_requirements *requirements =
        &batch->plan->requirements[batch->requests[index].run.point];
    return requirements->is_live ? INFINITY : requirements->memory;
}

[[nodiscard]] static bool start_run(struct batch *batch, size_t index, struct ebb_error *error) {
    struct ebb_run_request *request = &batch->requests[index];
    const struct ebb_run_name name = ebb_get_planned_run_name(batch->plan, request->run);
    if (!ebb_try_lock_run(batch->directory, name.text)) {
        EBB_PUSH(batch->plan->arena, batch->locked_elsewhere, index);
        return true;
    }
    if (is_run_complete(batch, request->run)) {
        ebb_unlock_run(batch->directory, name.text);
        batch->finished_count++;
        return true;
    }
    allocate_resources(batch, get_memory_requirement(batch, index), request);
    request->directory = ebb_create_staging_directory(batch->directory, name.text, error);
    if (request->directory == NULL) {
        return false;
    }
    const char *log_path = ebb_join_path(batch->plan->arena, request->directory, EBB_RUN_LOG_FILE);
    const struct ebb_process_task work = {
        ebb_execute_run_in_child, request, index,
        open(log_path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666),
        get_memory_requirement(batch, index)};
    return work.output >= 0 ? ebb_start_process(batch->pool, &work, error)
                            : ebb_fail_with_errno(error, "write", log_path);
}

/* Stops at the first request that exceeds the pool's capacity, so that small runs cannot starve a
 * large one. */
[[nodiscard]] static bool start_pending_runs(struct batch *batch, struct ebb_error *error) {
    const size_t deferred_count = batch->locked_elsewhere.count;
    batch->locked_elsewhere.count = 0;
    for (size_t i = 0; i < deferred_count; i++) {
        const size_t index = batch->locked_elsewhere.items[i];
        if (!ebb_pool_has_capacity(batch->pool, get_memory_requirement(batch, index))) {
            EBB_PUSH(batch->plan->arena, batch->locked_elsewhere, index);
        } else if (!start_run(batch, index, error)) {
            return false;
        }
    }
    while (batch->next_index < batch->count &&
           ebb_pool_has_capacity(batch->pool, get_memory_requirement(batch, batch->next_index))) {
        if (!start_run(batch, batch->next_index++, error)) {
            return false;
        }
    }
    return true;
}

[[nodiscard]] static bool finish_run(struct batch *batch,
                                     const struct ebb_process_result *process_result,
                                     struct ebb_error *error) {
    struct ebb_study_plan *plan = batch->plan;
    struct ebb_run_request *request = &batch->requests[process_result->tag];
    const struct ebb_run_name name = ebb_get_planned_run_name(plan, request->run);
    struct ebb_error failure;
    const bool ok = ebb_check_process_result(plan, process_result, &failure);
    if (!ok && plan->options->trace != NULL &&
        ebb_read_run_result(plan->arena, &plan->study, request->run.point, request->run.repetition)
                .state == EBB_RUN_OK) {
        return ebb_fail(error, "tracing run %s failed, so its earlier result stays: %s", name.text,
                        failure.message);
    }

    if (!ebb_record_run(request, process_result, error) ||
        !ebb_commit_run(batch->directory, request->directory, name.text, error)) {
        return false;
    }
    request->directory = NULL;
    ebb_unlock_run(batch->directory, name.text);
    struct ebb_resource_requirements *requirements = &plan->requirements[request->run.point];
    requirements->memory = fmax(requirements->memory, process_result->peak_memory);
    batch->finished_count++;
    batch->executed_count++;
    batch->failed_count += !ok;
    return true;
}

static void forward_run_warnings(struct batch *batch) {
    const struct ebb_study_plan *plan = batch->plan;
    size_t index = 0;
    for (const char *message = ebb_read_process_message(batch->pool, &index); message != NULL;
         message = ebb_read_process_message(batch->pool, &index)) {
        const uint64_t hash = ebb_hash_warning(message);
        size_t *first_index = ebb_map_at(&batch->reported_warnings, &hash, sizeof hash);
        if (*first_index == EBB_ABSENT) {
            *first_index = index;
            const struct ebb_run_id run = batch->requests[index].run;
            plan->listener->on_run_warning(
                plan->listener->context,
                ebb_format_run_label(plan->arena, &plan->study, run.point, run.repetition),
                message);
        }
    }
}

[[nodiscard]] static bool execute_batch(struct batch *batch, struct ebb_error *error) {
    const struct ebb_experiment_listener *listener = batch->plan->listener;
    listener->on_batch_start(listener->context);
    bool ok = true;
    while (ok && batch->finished_count < batch->count && ebb_get_pool_signal(batch->pool) == 0) {
        struct ebb_process_result process_result;
        ok = start_pending_runs(batch, error);
        if (ok && batch->finished_count < batch->count &&
            ebb_wait_for_process(batch->pool, &process_result)) {
            ok = finish_run(batch, &process_result, error);
            json_decref(process_result.reply);
        }
        forward_run_warnings(batch);
        listener->on_batch_progress(
            listener->context,
            &(struct ebb_batch_progress){.run_count = batch->count,
                                         .finished_count = batch->finished_count,
                                         .failed_count = batch->failed_count,
                                         .running_progress = ebb_get_pool_progress(batch->pool)});
    }
    listener->on_batch_end(listener->context);
    return ok;
}

[[nodiscard]] static bool execute_runs(struct ebb_study_plan *plan,
                                       const struct ebb_output_directory *directory,
                                       const ebb_run_ids *runs,
                                       struct ebb_execution_summary *summary,
                                       struct ebb_error *error) {
    struct batch batch = {
        .plan = plan,
        .directory = directory,
        .pool = ebb_create_process_pool(EBB_MIN(ebb_get_max_jobs(plan), runs->count),
                                        plan->machine.free_memory, plan->settings->time_limit),
        .requests = EBB_NEW(plan->arena, struct ebb_run_request, runs->count),
        .count = runs->count,
        .reported_warnings.arena = plan->arena,
    };
    for (size_t i = 0; i < runs->count; i++) {
        batch.requests[i] = (struct ebb_run_request){
            .plan = plan, .mode = EBB_MODE_SIMULATE, .run = runs->items[i]};
    }
    const bool ok = execute_batch(&batch, error);
    summary->executed_count += batch.executed_count;
    summary->signal = ebb_get_pool_signal(batch.pool);
    ebb_destroy_process_pool(batch.pool);
    for (size_t i = 0; i < batch.next_index; i++) {
        if (batch.requests[i].directory != NULL) {
            ebb_remove_tree(batch.requests[i].directory);
        }
    }
    return ok;
}

static const char *get_missing_run_reason(const struct ebb_study_plan *, const char *) {
    return "its directory has been removed";
}

const struct ebb_executor ebb_local_executor = {
    .is_local = true,
    .execute_runs = execute_runs,
    .get_missing_run_reason = get_missing_run_reason,
};
