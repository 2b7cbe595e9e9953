/* The state of a run, which the modules of this layer share. */
#ifndef EBB_SIMULATION_RUN_H
#define EBB_SIMULATION_RUN_H

#include "kernel/kernel.h"
#include "platform/diagnostics.h"
#include "simulation/global_events.h"
#include "simulation/request.h"

struct ebb_model_instance {
    struct ebb_node_owner owner; /* must be first: a group's owner is cast to its instance */
    const struct ebb_model *model;
    void *state;
    bool is_workload_pending; /* its observer has yet to call `ebb_workload_done` */
};

struct ebb_registered_inspection {
    struct ebb_inspection inspection;
    size_t stride;
    char *result;         /* of the latest evaluation in this process */
    char *remote_results; /* by node index, from the workers of a live run; otherwise NULL */
};

struct ebb_run {
    struct ebb_kernel kernel; /* must be first: the kernel is cast to its run */
    struct ebb_platform platform;
    const struct ebb_simulation_request *request;
    struct ebb_simulation_result *result;
    struct ebb_diagnostics diagnostics;
    struct ebb_arena *arena;
    struct ebb_model_instance *instances;
    struct ebb_model_instance *current; /* whose callback is in progress */
    unsigned observer_callback;         /* the ebb_observer_callback that was entered last */
    bool is_worker; /* this process runs some nodes of a live run, and has no observer */
    bool expects_faults;
    double workload_end; /* the latest that a model has stated, or NAN */
    struct ebb_global_event_queue global_events;
    EBB_VECTOR(struct ebb_registered_inspection) inspections;
    struct ebb_fault_schedule *faults;
    struct ebb_metric_store *metrics;
    struct ebb_output_files *output_files;
    struct ebb_link_series *link_series;
    struct ebb_table *trace_table;   /* NULL unless the trace is written as CSV */
    struct ebb_error deferred_error; /* from a call that cannot return one */
    /* In the coordinator of a live run, `&deferred_error` for calls with a const run; else NULL. */
    struct ebb_error *state_access_error;
};

/* Keeps the first error, which fails the run once the callback in progress returns. */
void ebb_run_set_error(struct ebb_run *run, const char *format, ...) EBB_PRINTF(2, 3);

/* Returns false with the deferred error, if there is one. */
[[nodiscard]] bool ebb_run_check_error(const struct ebb_run *run, struct ebb_error *error);

/* Adds a warning to the result. */
void ebb_run_warn(struct ebb_run *run, const char *format, ...) EBB_PRINTF(2, 3);

/* A time that has already been committed is moved up to `committed_time`. */
void ebb_schedule_global_event(struct ebb_run *run, struct ebb_global_event event);

/* A live run does not copy the states of such a group to the observer. */
bool ebb_has_inspection(const struct ebb_run *run, const struct ebb_node_group *group);

/* Evaluates an inspection on a node of this process. The result is valid until the next call. */
const void *ebb_evaluate_inspection(const struct ebb_run *run, uint32_t id, uint32_t index);

/* Sets the end of a run without a duration, once the end of every workload is known. */
void ebb_update_end_time(struct ebb_run *run);

#endif
