#include "experiment/plan.h"

#include "experiment/study_builder.h"

#include <ebbsim/text.h>

bool ebb_init_study_plan(struct ebb_arena *arena, const struct ebb_scenario *scenario,
                         const struct ebb_run_options *options, const char *directory,
                         struct ebb_study_plan *plan, struct ebb_error *error) {
    static const struct ebb_run_options default_options = {};
    *plan = (struct ebb_study_plan){
        .arena = arena,
        .scenario = scenario,
        .settings = ebb_scenario_get_study_settings(scenario, &ebb_study_keys),
        .options = options != NULL ? options : &default_options,
        .machine = ebb_read_machine_limits(""),
        .hash_cache = ebb_create_hash_cache(arena),
        .requirements = EBB_NEW(arena, struct ebb_resource_requirements, scenario->points.count),
    };
    const bool ok = ebb_get_analysis(arena, scenario, &plan->analysis, error) &&
                    ebb_build_study(arena, scenario, &plan->analysis, &plan->study, error);
    plan->study.directory = directory;
    return ok;
}

bool ebb_is_search(const struct ebb_study_plan *plan) {
    return plan->scenario->design.settings.method == EBB_DESIGN_SEARCH;
}

bool ebb_resample_plan(struct ebb_study_plan *plan, const ebb_design_samples *samples,
                       struct ebb_error *error) {
    const struct ebb_scenario *scenario =
        ebb_scenario_resample(plan->arena, plan->scenario, samples, error);
    struct ebb_study study;
    if (scenario == NULL ||
        !ebb_build_study(plan->arena, scenario, &plan->analysis, &study, error)) {
        return false;
    }
    struct ebb_resource_requirements *requirements =
        EBB_NEW(plan->arena, struct ebb_resource_requirements, study.points.count);
    for (size_t i = 0; i < EBB_MIN(plan->study.points.count, study.points.count); i++) {
        const struct ebb_sweep_value *values = study.points.items[i].values;
        study.points.items[i] = plan->study.points.items[i];
        study.points.items[i].values = values;
        requirements[i] = plan->requirements[i];
    }
    study.directory = plan->study.directory;
    plan->scenario = scenario;
    plan->study = study;
    plan->requirements = requirements;
    return true;
}

bool ebb_restore_search(struct ebb_study_plan *plan, const char *directory,
                        struct ebb_error *error) {
    if (!ebb_is_search(plan) ||
        !ebb_path_exists(ebb_join_path(plan->arena, directory, EBB_STUDY_FILE))) {
        return true;
    }
    struct ebb_study stored;
    return ebb_load_study(plan->arena, directory, &stored, error) &&
           (stored.design.samples.count == 0 || stored.axes.count != plan->study.axes.count ||
            ebb_resample_plan(plan, &stored.design.samples, error));
}

bool ebb_identify_point(const struct ebb_study_plan *plan, size_t point,
                        struct ebb_study_point *result, json_t *record, struct ebb_error *error) {
    struct ebb_arena *arena = ebb_arena_create();
    const struct ebb_point *decoded =
        ebb_scenario_decode_point(plan->scenario, point, arena, error);
    const bool ok =
        decoded != NULL &&
        ebb_compute_identity(plan->hash_cache, decoded, &plan->requirements[point].platform_inputs,
                             &result->identity, record, error);
    if (ok) {
        plan->requirements[point].is_live = ebb_settings_are_live(decoded->settings);
        result->seed = decoded->seed;
        result->repetitions = decoded->repetitions;
    }
    ebb_arena_destroy(arena);
    return ok;
}

bool ebb_append_point_label(const struct ebb_study_plan *plan, size_t point,
                            struct ebb_error *error) {
    const char *label = ebb_format_point_label(plan->arena, &plan->study, point);
    if (label[0] != '\0') {
        ebb_error_set(error, error->status, "%s (at %s)", error->message, label);
    }
    return false;
}

bool ebb_check_memory_requirement(const struct ebb_study_plan *plan, size_t point,
                                  struct ebb_error *error) {
    const double memory = plan->requirements[point].ran_out_of_memory
                              ? fmax(plan->requirements[point].memory, plan->machine.max_memory)
                              : plan->requirements[point].memory;
    const bool ran_out_of_memory = plan->requirements[point].ran_out_of_memory;
    if (memory <= plan->machine.max_memory && !ran_out_of_memory) {
        return true;
    }
    ebb_error_set(error, EBB_BAD_INPUT, "a run needs %s %s of memory, and %s allows %s",
                  ran_out_of_memory ? "more than" : "about",
                  ebb_format_memory_size(plan->arena, memory), plan->machine.limit_source,
                  ebb_format_memory_size(plan->arena, plan->machine.max_memory));
    return ebb_append_point_label(plan, point, error);
}

struct ebb_run_name ebb_get_planned_run_name(const struct ebb_study_plan *plan,
                                             struct ebb_run_id run) {
    return ebb_format_run_name(plan->study.points.items[run.point].identity, run.repetition);
}

unsigned ebb_get_max_jobs(const struct ebb_study_plan *plan) {
    return plan->options->jobs > 0 ? plan->options->jobs : plan->machine.cores;
}
