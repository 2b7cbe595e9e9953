#include "experiment/check.h"

#include "experiment/run_request.h"
#include "experiment/validation.h"
#include "report/figure/validation.h"

#include <ebbsim/text.h>

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

bool ebb_check_scenario(struct ebb_arena *arena, const struct ebb_scenario *scenario,
                        struct ebb_study_plan *plan, struct ebb_error *error) {
    if (!ebb_validate_figures(scenario, error) ||
        !ebb_init_study_plan(arena, scenario, NULL, NULL, plan, error) ||
        !ebb_validate_points(plan, NULL, error)) {
        return false;
    }
    for (size_t point = 0; point < scenario->points.count; point++) {
        if (plan->requirements[point].ran_out_of_memory) {
            return ebb_check_memory_requirement(plan, point, error);
        }
    }
    *error = plan->validation_crash;
    return error->status == EBB_OK;
}

const char *ebb_explain_point(const struct ebb_study_plan *plan, size_t point,
                              struct ebb_error *error) {
    const int output_fd = memfd_create("explanation", MFD_CLOEXEC);
    const struct ebb_run_request request = {
        .plan = plan, .mode = EBB_MODE_EXPLAIN, .run.point = point, .threads = 1};
    const struct ebb_process_task work = {ebb_execute_run_in_child, &request, point, dup(output_fd),
                                          0};
    struct ebb_process_pool *pool =
        ebb_create_process_pool(1, INFINITY, plan->settings->time_limit);
    struct ebb_process_result process_result = {};
    bool ok = ebb_start_process(pool, &work, error);
    while (ok && ebb_get_pool_signal(pool) == 0 && !ebb_wait_for_process(pool, &process_result)) {
    }
    const int signal = ebb_get_pool_signal(pool);
    ebb_destroy_process_pool(pool);
    if (signal != 0) {
        raise(signal);
    }
    ok = ok && (ebb_check_process_result(plan, &process_result, error) ||
                ebb_append_point_label(plan, point, error));
    const char *explanation = ok ? ebb_read_descriptor(plan->arena, output_fd) : NULL;
    json_decref(process_result.reply);
    close(output_fd);
    return explanation;
}
