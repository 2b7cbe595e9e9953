/* The execution plan of a scenario: its study, the identities of its points and their resource
 * requirements. */
#ifndef EBB_EXPERIMENT_PLAN_H
#define EBB_EXPERIMENT_PLAN_H

#include "experiment/identity.h"
#include "experiment/listener.h"
#include "experiment/machine.h"
#include "experiment/options.h"
#include "experiment/settings.h"
#include "results/analysis/settings.h"
#include "results/study_results.h"

struct ebb_resource_requirements {
    double memory;             /* bytes per run: the estimate or an observed peak */
    bool ran_out_of_memory;    /* during validation, so `memory` is a lower bound */
    bool is_live;              /* it measures real time, so it runs alone */
    ebb_names platform_inputs; /* files that the platform file refers to */
};

struct ebb_study_plan {
    struct ebb_arena *arena;
    const struct ebb_scenario *scenario;
    const struct ebb_study_settings *settings;
    const struct ebb_run_options *options;
    const struct ebb_experiment_listener *listener; /* NULL for `check` and `explain` */
    struct ebb_machine_limits machine;
    struct ebb_hash_cache *hash_cache;
    struct ebb_analysis analysis;
    struct ebb_study study;
    struct ebb_resource_requirements *requirements; /* one per point */
    struct ebb_string_set info_messages;            /* from validation */
    struct ebb_error
        validation_crash; /* the first validation failure that was not caused by bad input */
};

struct ebb_run_id {
    size_t point;
    size_t repetition;
};

typedef EBB_VECTOR(struct ebb_run_id) ebb_run_ids;

/* `options` is NULL for the defaults. `directory` is NULL if nothing will be stored. */
[[nodiscard]] bool ebb_init_study_plan(struct ebb_arena *arena, const struct ebb_scenario *scenario,
                                       const struct ebb_run_options *options, const char *directory,
                                       struct ebb_study_plan *plan, struct ebb_error *error);

bool ebb_is_search(const struct ebb_study_plan *plan);

/* Replaces the samples of a search. The existing points must be a prefix of the new ones, or not be
 * identified yet. Further points are left unidentified. */
[[nodiscard]] bool ebb_resample_plan(struct ebb_study_plan *plan, const ebb_design_samples *samples,
                                     struct ebb_error *error);

/* For a search, adopts the samples in the study.json of `directory`, if that has any. */
[[nodiscard]] bool ebb_restore_search(struct ebb_study_plan *plan, const char *directory,
                                      struct ebb_error *error);

/* Decodes a point, sets its `is_live`, and hashes its sources as they are now; see
 * `ebb_compute_identity`. */
[[nodiscard]] bool ebb_identify_point(const struct ebb_study_plan *plan, size_t point,
                                      struct ebb_study_point *result, json_t *record,
                                      struct ebb_error *error);

/* Fails if one run of `point` exceeds the machine's memory limit. */
[[nodiscard]] bool ebb_check_memory_requirement(const struct ebb_study_plan *plan, size_t point,
                                                struct ebb_error *error);

struct ebb_run_name ebb_get_planned_run_name(const struct ebb_study_plan *plan,
                                             struct ebb_run_id run);

/* Returns the maximum number of concurrent processes. */
unsigned ebb_get_max_jobs(const struct ebb_study_plan *plan);

/* Appends the point's swept values to the error message. Always returns false. */
[[nodiscard]] bool ebb_append_point_label(const struct ebb_study_plan *plan, size_t point,
                                          struct ebb_error *error);

#endif
