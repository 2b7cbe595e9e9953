#include "simulation/coordinator.h"

#include "base/clock.h"
#include "kernel/records.h"
#include "simulation/fault_schedule.h"
#include "simulation/handovers.h"
#include "simulation/live_run.h"
#include "simulation/network_report.h"
#include "simulation/trace_output.h"

#include <stdio_ext.h>

constexpr uint64_t PROGRESS_POLL_ITERATIONS = 64;
constexpr double PROGRESS_PERIOD_SECONDS = 0.1;

[[nodiscard]] static bool check_invariants(struct ebb_run *run, struct ebb_error *error) {
    run->observer_callback = EBB_IN_INVARIANT;
    for (size_t i = 0; i < run->request->section_count; i++) {
        run->current = &run->instances[i];
        const struct ebb_model *model = run->current->model;
        if (model->invariant != NULL && !model->invariant(run, run->current->state, error)) {
            error->status = EBB_FAILED;
            return ebb_within(error, "an invariant of %s is violated at %.9g s: ", model->name,
                              ebb_run_now(run));
        }
    }
    return true;
}

void ebb_schedule_invariant_check(struct ebb_run *run) {
    const double period = run->request->settings->invariants;
    if (!isnan(period)) {
        ebb_schedule_global_event(
            run, (struct ebb_global_event){.time = run->kernel.now + ebb_to_ticks(period),
                                           .type = EBB_GLOBAL_INVARIANT_CHECK});
    }
}

[[nodiscard]] static bool execute_global_event(struct ebb_run *run, struct ebb_error *error) {
    const struct ebb_global_event event = ebb_pop_global_event(&run->global_events);
    if (event.type == EBB_GLOBAL_OBSERVATION) {
        run->current = &run->instances[event.subject];
        run->observer_callback = EBB_IN_OBSERVE;
        return run->current->model->observe == NULL ||
               run->current->model->observe(run, run->current->state, event.argument, error);
    }
    if (event.type == EBB_GLOBAL_INVARIANT_CHECK) {
        ebb_schedule_invariant_check(run);
        return check_invariants(run, error);
    }
    if (event.type == EBB_GLOBAL_LINK_SAMPLE) {
        ebb_sample_links(run);
    } else if (event.type == EBB_GLOBAL_MOVEMENT) {
        ebb_update_moving_host(run, event.subject);
    } else if (run->kernel.now < run->kernel.end_time) {
        ebb_apply_fault(run, event);
    }
    return true;
}

static void handle_record(void *context, const struct ebb_node_record *record, const void *data) {
    struct ebb_run *run = context;
    if (run->deferred_error.status != EBB_OK) {
        return;
    }
    const struct ebb_node_group *group = ebb_get_node_group(&run->kernel, record->address);
    run->current = (struct ebb_model_instance *)group->owner;
    run->kernel.now = record->time;
    const struct ebb_model *model = run->current->model;
    const uint32_t index = ebb_index_of(record->address);
    if (record->type == EBB_RECORD_NOTE && model->note != NULL) {
        const struct ebb_note note = {data, record->size, record->address, record->kind};
        model->note(run, run->current->state, &note);
    } else if (record->type == EBB_RECORD_LOG) {
        fprintf(run->request->log, "%.9f %s.%s[%u] %s\n", ebb_run_now(run), model->name,
                group->role.name, index, (const char *)data);
    } else if (record->type == EBB_RECORD_TRACE) {
        ebb_write_trace_entry(run, data);
    } else if (record->type == EBB_RECORD_ABORT || record->type == EBB_RECORD_BAD_INPUT) {
        ebb_run_set_error(run, "%s.%s[%u] at %.9g s: %s", model->name, group->role.name, index,
                          ebb_run_now(run), (const char *)data);
        run->deferred_error.status = record->type == EBB_RECORD_ABORT ? EBB_FAILED : EBB_BAD_INPUT;
    }
}

/* Whether no node will ever run again and no observation is pending. The workers of a live run
 * count the hosts that they await as pending events. */
static bool is_idle(const struct ebb_run *run) {
    return run->global_events.observation_count == 0 &&
           !run->kernel.backend.has_pending_events(&run->kernel) &&
           (ebb_is_live_run(run) || !ebb_is_awaiting_hosts(run));
}

static void report_progress(const struct ebb_run *run, double *last_report_time) {
    const double wall_time = ebb_get_wall_time();
    if (wall_time - *last_report_time >= PROGRESS_PERIOD_SECONDS) {
        const struct ebb_kernel *kernel = &run->kernel;
        *last_report_time = wall_time;
        run->request->progress(run->request->context,
                               kernel->end_time < EBB_NEVER
                                   ? (double)kernel->committed_time / (double)kernel->end_time
                                   : NAN);
    }
}

bool ebb_run_event_loop(struct ebb_run *run, struct ebb_error *error) {
    struct ebb_kernel *kernel = &run->kernel;
    const bool is_live = ebb_is_live_run(run);
    double last_report_time = 0;
    for (uint64_t iteration = 0; run->deferred_error.status == EBB_OK; iteration++) {
        if (run->request->progress != NULL && iteration % PROGRESS_POLL_ITERATIONS == 0) {
            report_progress(run, &last_report_time);
        }
        ebb_handle_platform_changes(run);
        const int64_t next_time = ebb_peek_global_event_time(&run->global_events);
        const int64_t barrier = EBB_MIN(next_time, kernel->end_time);
        if (is_live) {
            ebb_announce_snapshots(run);
        }
        if (kernel->backend.run_until(kernel, barrier)) {
            ebb_flush_records(kernel, handle_record, run);
            if (__fpending(run->request->log) > 0) {
                fflush(run->request->log); /* so that a crash loses no log lines */
            }
            ebb_check_backlog(run);
            continue;
        }
        if (barrier == EBB_NEVER || (kernel->end_time == EBB_NEVER && is_idle(run))) {
            break;
        }
        kernel->now = kernel->committed_time = barrier;
        if (next_time > kernel->end_time) {
            break;
        }
        if (!execute_global_event(run, error)) {
            return false;
        }
    }
    ebb_flush_records(kernel, handle_record, run);
    kernel->now = kernel->committed_time;
    if (is_live && run->deferred_error.status == EBB_OK) {
        ebb_finish_live_run(run);
    }
    return ebb_run_check_error(run, error) && check_invariants(run, error);
}
