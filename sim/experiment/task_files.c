#include "experiment/task_files.h"

/* A task takes the points of a search from study.json; those of other designs follow from the
 * scenario. */
[[nodiscard]] static bool save_scenario(const struct ebb_study_plan *plan, const char *directory,
                                        struct ebb_error *error) {
    struct ebb_study study = plan->study;
    study.directory = directory;
    return ebb_is_search(plan)
               ? ebb_save_study(&study, error)
               : ebb_write_text_file(ebb_join_path(plan->arena, directory, EBB_SCENARIO_FILE),
                                     study.resolved, error);
}

bool ebb_save_task_files(const struct ebb_study_plan *plan, const ebb_run_ids *runs,
                         size_t runs_per_task, const char *directory, struct ebb_error *error) {
    struct ebb_text lines = {.arena = plan->arena};
    for (size_t i = 0; i < runs->count; i++) {
        ebb_text_add(&lines, "%zu %zu %s\n", i / runs_per_task, runs->items[i].point,
                     ebb_get_planned_run_name(plan, runs->items[i]).text);
    }
    return save_scenario(plan, directory, error) &&
           ebb_write_text_file(ebb_join_path(plan->arena, directory, "runs.txt"),
                               ebb_text_string(&lines), error);
}
