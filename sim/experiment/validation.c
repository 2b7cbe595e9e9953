#include "experiment/validation.h"

#include "experiment/run_request.h"

#include <signal.h>
#include <sys/mman.h>

/* Returns whether repetition 0 has already succeeded, which proves the point valid, and takes its
 * peak memory as the requirement. It never finds a run with platform inputs, because that run's
 * name is known only after validation. */
static bool load_previous_run(struct ebb_study_plan *plan, size_t point) {
    if (plan->study.directory == NULL || plan->options->trace != NULL) {
        return false;
    }
    struct ebb_arena *arena = ebb_arena_create();
    const struct ebb_run_result first = ebb_read_run_result(arena, &plan->study, point, 0);
    plan->requirements[point].memory = first.peak_memory;
    ebb_arena_destroy(arena);
    return first.state == EBB_RUN_OK;
}

/* Only bad input is an error. After a crash the sweep continues: the point's runs crash in the same
 * way and are reported as failed. */
[[nodiscard]] static bool apply_validation_result(struct ebb_study_plan *plan, size_t point,
                                                  const struct ebb_process_result *process_result,
                                                  double estimate, struct ebb_error *error) {
    if (!ebb_check_process_result(plan, process_result, error)) {
        (void)ebb_append_point_label(plan, point, error);
        if (error->status == EBB_BAD_INPUT) {
            return false;
        }
        plan->validation_crash =
            plan->validation_crash.status == EBB_OK ? *error : plan->validation_crash;
    }
    plan->requirements[point] = (struct ebb_resource_requirements){
        .memory = estimate,
        .is_live = plan->requirements[point].is_live,
        .ran_out_of_memory = strstr(process_result->output_tail, "ebbsim: out of memory") != NULL,
        .platform_inputs = ebb_json_get_strings(
            plan->arena, json_object_get(process_result->reply, "more_inputs")),
    };
    const json_t *info_messages = json_object_get(process_result->reply, "remarks");
    for (size_t i = 0; i < json_array_size(info_messages); i++) {
        ebb_add_to_string_set(plan->arena, &plan->info_messages,
                              json_string_value(json_array_get(info_messages, i)));
    }
    return plan->requirements[point].platform_inputs.count == 0 ||
           ebb_identify_point(plan, point, &plan->study.points.items[point], NULL, error);
}

/* A validation whose result has not been applied yet, in memory shared with the child. */
struct validation_slot {
    struct ebb_simulation_result simulation_result;
    struct ebb_process_result process_result;
    bool has_ended;
};

[[nodiscard]] static bool start_validation(const struct ebb_study_plan *plan,
                                           struct ebb_process_pool *pool,
                                           struct validation_slot *slots, size_t slot_index,
                                           size_t point, double memory, struct ebb_error *error) {
    const struct ebb_run_request request = {.plan = plan,
                                            .mode = EBB_MODE_CHECK,
                                            .run.point = point,
                                            .threads = 1,
                                            .simulation_result =
                                                &slots[slot_index].simulation_result};
    const struct ebb_process_task work = {ebb_execute_run_in_child, &request, slot_index,
                                          memfd_create("log", MFD_CLOEXEC), memory};
    return ebb_start_process(pool, &work, error);
}

static void report_progress(const struct ebb_study_plan *plan, size_t validated_count,
                            size_t point_count) {
    if (plan->listener != NULL) {
        plan->listener->on_batch_progress(plan->listener->context,
                                          &(struct ebb_batch_progress){
                                              .is_validation = true,
                                              .run_count = point_count,
                                              .finished_count = validated_count,
                                          });
    }
}

/* Applies the results in point order, so the first invalid point is the one reported. */
[[nodiscard]] static bool validate_points(struct ebb_study_plan *plan, const ebb_run_ids *points,
                                          struct ebb_process_pool *pool, struct ebb_error *error) {
    const size_t window = 2 * (size_t)ebb_get_max_jobs(plan);
    struct validation_slot *slots = mmap(NULL, window * sizeof *slots, PROT_READ | PROT_WRITE,
                                         MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (slots == MAP_FAILED) {
        return ebb_fail_with_errno(error, "start", "the validation");
    }
    double memory = INFINITY; /* per validation; the first runs alone to measure it */
    size_t started_count = 0;
    size_t applied_count = 0;
    bool valid = true;
    while (valid && applied_count < points->count && ebb_get_pool_signal(pool) == 0) {
        struct validation_slot *next = &slots[applied_count % window];
        struct ebb_process_result process_result;
        if (next->has_ended) {
            memory = fmax(applied_count > 0 ? memory : 0, next->process_result.peak_memory);
            valid = apply_validation_result(plan, points->items[applied_count++].point,
                                            &next->process_result, next->simulation_result.memory,
                                            error);
            json_decref(next->process_result.reply);
            *next = (struct validation_slot){};
            report_progress(plan, applied_count, points->count);
        } else if (started_count < EBB_MIN(points->count, applied_count + window) &&
                   ebb_pool_has_capacity(pool, memory)) {
            valid = start_validation(plan, pool, slots, started_count % window,
                                     points->items[started_count].point, memory, error);
            started_count++;
        } else if (ebb_wait_for_process(pool, &process_result)) {
            slots[process_result.tag].process_result = process_result;
            slots[process_result.tag].has_ended = true;
        }
    }
    for (size_t i = 0; i < window; i++) {
        json_decref(slots[i].process_result.reply);
    }
    munmap(slots, window * sizeof *slots);
    return valid;
}

bool ebb_validate_points(struct ebb_study_plan *plan, const bool *selected,
                         struct ebb_error *error) {
    ebb_run_ids unvalidated = {};
    for (size_t point = 0; point < plan->study.points.count; point++) {
        if (selected != NULL && !selected[point]) {
            continue;
        }
        if (!ebb_identify_point(plan, point, &plan->study.points.items[point], NULL, error)) {
            return false;
        }
        if (!load_previous_run(plan, point)) {
            EBB_PUSH(plan->arena, unvalidated, {.point = point});
        }
    }
    struct ebb_process_pool *pool = ebb_create_process_pool(
        ebb_get_max_jobs(plan), plan->machine.free_memory, plan->settings->time_limit);
    if (plan->listener != NULL) {
        plan->listener->on_batch_start(plan->listener->context);
    }
    const bool valid = validate_points(plan, &unvalidated, pool, error);
    if (plan->listener != NULL) {
        plan->listener->on_batch_end(plan->listener->context);
    }
    const int signal = ebb_get_pool_signal(pool);
    ebb_destroy_process_pool(pool);
    if (signal != 0) {
        raise(signal);
    }
    return valid && (signal == 0 || ebb_fail(error, "interrupted"));
}
