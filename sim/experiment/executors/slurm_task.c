#include "experiment/executors/slurm_task.h"

#include "experiment/executors/slurm_queue.h"
#include "experiment/validation.h"

#include <stdlib.h>

bool ebb_load_slurm_task(struct ebb_study_plan *plan, ebb_run_ids *runs, struct ebb_error *error) {
    char *path = ebb_format(plan->arena, "%s", plan->options->task);
    char *colon = strrchr(path, ':');
    if (colon == NULL) {
        return ebb_bad_input(error, "--task: expected FILE:NUMBER");
    }
    *colon = '\0';
    const size_t task = strtoul(colon + 1, NULL, 10);
    if (!ebb_restore_search(
            plan, ebb_format(plan->arena, "%.*s.", (int)(basename(path) - path), path), error)) {
        return false;
    }
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return ebb_fail_with_errno(error, "read", path);
    }
    bool *selected = EBB_NEW(plan->arena, bool, plan->study.points.count);
    EBB_VECTOR(struct ebb_run_name) names = {};
    for (struct ebb_task_assignment line;
         ebb_read_task_assignment(file, &line) && line.task <= task;) {
        struct ebb_point_identity identity;
        struct ebb_run_id run = {.point = line.point};
        if (line.task == task && line.point < plan->study.points.count &&
            ebb_parse_run_name(line.run.text, &identity, &run.repetition)) {
            selected[run.point] = true;
            EBB_PUSH(plan->arena, *runs, run);
            EBB_PUSH(plan->arena, names, line.run);
        }
    }
    fclose(file);
    if (names.count == 0) {
        return ebb_bad_input(error, "%s has no task %zu", path, task);
    }
    if (!ebb_validate_points(plan, selected, error)) {
        return false;
    }
    for (size_t i = 0; i < names.count; i++) {
        if (strcmp(ebb_get_planned_run_name(plan, runs->items[i]).text, names.items[i].text) != 0) {
            return ebb_fail(error,
                            "run %s cannot be executed: an input, a plug-in, ebbsim or one of its "
                            "libraries has changed since the submission",
                            names.items[i].text);
        }
    }
    return true;
}
