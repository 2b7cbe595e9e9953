/* Executes one simulation, and records its result. */
#ifndef EBB_EXPERIMENT_RUN_REQUEST_H
#define EBB_EXPERIMENT_RUN_REQUEST_H

#include "experiment/plan.h"
#include "experiment/process_pool.h"

struct ebb_run_request {
    const struct ebb_study_plan *plan;
    enum ebb_simulation_mode mode;
    struct ebb_run_id run;
    unsigned threads;
    double memory_limit; /* bytes; 0 or INFINITY if unknown */
    const char *directory;
    struct ebb_simulation_result *simulation_result; /* optional; zeroed shared memory that the
                                                        parent can read after a crash */
};

/* Runs the simulation in this process and returns the JSON reply. It can be called only once per
 * process. */
json_t *ebb_execute_run(const struct ebb_run_request *request, FILE *log,
                        struct ebb_process_status *status);

/* Adapts `ebb_execute_run` to `ebb_process_task`, with the log on standard output. */
json_t *ebb_execute_run_in_child(const void *request, struct ebb_process_status *status);

/* Fails with a one-line reason if the simulation reported an error, crashed or timed out. */
[[nodiscard]] bool ebb_check_process_result(const struct ebb_study_plan *plan,
                                            const struct ebb_process_result *process_result,
                                            struct ebb_error *error);

/* Writes run.json into `request->directory`. Fails if an input file has changed since the run's
 * identity was computed. */
[[nodiscard]] bool ebb_record_run(const struct ebb_run_request *request,
                                  const struct ebb_process_result *process_result,
                                  struct ebb_error *error);

#endif
