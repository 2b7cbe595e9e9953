/* The `faults` section, validated and resolved to host indices. */
#ifndef EBB_SIMULATION_FAULT_PLAN_H
#define EBB_SIMULATION_FAULT_PLAN_H

#include "simulation/run.h"

struct ebb_planned_fault {
    const struct ebb_fault_event_settings *settings;
    struct ebb_tier tier;
    ebb_indices hosts; /* those that it names */
    ebb_indices links; /* those that it cuts */
};

struct ebb_churn_trace_row {
    int64_t time;
    uint32_t host;
    bool is_up;
};

struct ebb_fault_plan {
    struct ebb_tier churn_hosts; /* empty without `churn.up` and `churn.down` */
    EBB_VECTOR(struct ebb_churn_trace_row) trace_rows;
    struct ebb_planned_fault *events;
    int64_t last_recovery_time; /* of an item of faults.events */
    int64_t trace_end_time;
};

[[nodiscard]] bool ebb_read_fault_plan(struct ebb_run *run, struct ebb_fault_plan *plan,
                                       struct ebb_error *error);

#endif
