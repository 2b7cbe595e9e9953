/* The functions of <ebbsim/run.h> that concern the run as a whole. */
#include "simulation/run.h"

#include <string.h>

void ebb_run_set_error(struct ebb_run *run, const char *format, ...) {
    if (run->deferred_error.status == EBB_OK) {
        va_list arguments;
        va_start(arguments);
        ebb_error_set(&run->deferred_error, EBB_FAILED, "%s",
                      ebb_vformat(run->arena, format, arguments));
        va_end(arguments);
    }
}

bool ebb_run_check_error(const struct ebb_run *run, struct ebb_error *error) {
    if (run->deferred_error.status != EBB_OK) {
        *error = run->deferred_error;
    }
    return run->deferred_error.status == EBB_OK;
}

void ebb_schedule_global_event(struct ebb_run *run, struct ebb_global_event event) {
    event.time = EBB_MAX(event.time, run->kernel.committed_time);
    ebb_push_global_event(&run->global_events, event);
}

struct ebb_arena *ebb_run_arena(const struct ebb_run *run) {
    return run->arena;
}

uint64_t ebb_run_seed(const struct ebb_run *run) {
    return run->request->seed;
}

double ebb_run_duration(const struct ebb_run *run) {
    return run->request->settings->duration;
}

double ebb_run_now(const struct ebb_run *run) {
    return ebb_to_seconds(run->kernel.now);
}

bool ebb_run_has_faults(const struct ebb_run *run) {
    return run->expects_faults;
}

bool ebb_run_restarts_fresh(const struct ebb_run *run) {
    return run->request->settings->faults.restart == EBB_RESTART_FRESH;
}

const void *ebb_run_needed(const struct ebb_run *run) {
    const char *name = run->current->model->needs;
    for (const struct ebb_model_instance *other = run->instances;
         name != NULL && other < run->current; other++) {
        if (strcmp(other->model->name, name) == 0) {
            return other->state;
        }
    }
    return NULL;
}

void ebb_run_locate(const struct ebb_run *run, const void *member, size_t size,
                    struct ebb_error *error) {
    run->request->locate(run->request->context, member, size, error);
}

void ebb_remark(struct ebb_run *run, const char *format, ...) {
    va_list arguments;
    va_start(arguments);
    EBB_PUSH(run->arena, run->result->info_messages, ebb_vformat(run->arena, format, arguments));
    va_end(arguments);
}

void ebb_run_warn(struct ebb_run *run, const char *format, ...) {
    va_list arguments;
    va_start(arguments);
    EBB_PUSH(run->arena, run->result->warnings, ebb_vformat(run->arena, format, arguments));
    va_end(arguments);
}

void ebb_expect_memory(struct ebb_run *run, double bytes) {
    run->result->memory += bytes;
}

void ebb_update_end_time(struct ebb_run *run) {
    for (size_t i = 0; i < run->request->section_count; i++) {
        if (run->instances[i].is_workload_pending) {
            return;
        }
    }
    if (isnan(ebb_run_duration(run))) {
        const int64_t workload_end = ebb_to_ticks(fmax(run->workload_end, 0));
        run->kernel.end_time = EBB_MAX(run->kernel.committed_time, workload_end);
    }
}

void ebb_workload_ends(struct ebb_run *run, double time) {
    run->current->is_workload_pending = isinf(time);
    run->workload_end = fmax(run->workload_end, isinf(time) ? 0 : time);
}

void ebb_workload_done(struct ebb_run *run) {
    if (run->current->is_workload_pending) {
        run->current->is_workload_pending = false;
        ebb_update_end_time(run);
    }
}

void ebb_observe_at(struct ebb_run *run, double time, uint64_t tag) {
    if (isnan(time)) {
        ebb_run_set_error(run, "model %s: ebb_observe_at: time is NaN", run->current->model->name);
        return;
    }
    ebb_schedule_global_event(run, (struct ebb_global_event){
                                       .time = ebb_to_ticks(fmax(time, 0)),
                                       .type = EBB_GLOBAL_OBSERVATION,
                                       .subject = (uint32_t)(run->current - run->instances),
                                       .argument = tag,
                                   });
}
