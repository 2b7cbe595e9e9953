/* A snapshot of the runs of a study, read from its output directory. */
#ifndef EBB_RESULTS_STUDY_RESULTS_H
#define EBB_RESULTS_STUDY_RESULTS_H

#include "base/statistics.h"
#include "base/string_set.h"
#include "results/run_record.h"
#include "results/study.h"

#include <ebbsim/map.h>

struct ebb_run_result {
    struct ebb_run_name name;
    size_t point;
    size_t repetition;
    enum ebb_run_state state;
    bool bad_input;             /* the run failed because of bad input */
    const char *directory;      /* NULL if the run has no directory */
    const char *failure_reason; /* why the run failed or its directory is invalid; otherwise NULL */
    double peak_memory;
    EBB_VECTOR(double) values; /* by column; use `ebb_get_run_metric` */
};

struct ebb_point_results {
    size_t first; /* index of the point's first run in `runs` */
    size_t count;
    size_t states[EBB_RUN_STATE_COUNT];
    bool is_confirming; /* the interval was narrow enough before the last round */
    bool imprecise;     /* the interval is still too wide and no more repetitions follow */
};

/* The warnings that have the same `ebb_hash_warning`. */
struct ebb_warning_group {
    const char *text; /* of the first */
    size_t first_run; /* an index into `runs` */
    size_t last_run;
    size_t run_count;
};

struct ebb_study_results {
    struct ebb_arena *arena;
    const struct ebb_study *study;
    EBB_VECTOR(struct ebb_run_result) runs; /* by point, then repetition */
    struct ebb_point_results *points;
    size_t states[EBB_RUN_STATE_COUNT];
    ebb_names columns; /* metric names, in order of first appearance */
    struct ebb_map column_indices;
    struct ebb_string_set networks;
    struct ebb_string_set info_messages; /* of each point's first run */
    EBB_VECTOR(struct ebb_warning_group) warnings;
    struct ebb_map warning_indices;
    const struct ebb_analysis_results *analysis; /* NULL until `ebb_analyze_study` */
};

/* With `precision`, each point has the number of repetitions that its results so far require. */
struct ebb_study_results *ebb_read_study_results(const struct ebb_study *study);
void ebb_destroy_study_results(struct ebb_study_results *results);

/* Returns the repetitions that `precision` requires of `point`, whose `count` runs gave `sample`,
 * ignoring `max_repetitions`. Updates the point's flags, so call it once after each round. */
size_t ebb_apply_stopping_rule(const struct ebb_study *study, const struct ebb_sample *sample,
                               struct ebb_point_results *point);

/* Reads the state of one run, without its metrics. */
struct ebb_run_result ebb_read_run_result(struct ebb_arena *arena, const struct ebb_study *study,
                                          size_t point, size_t repetition);

/* Returns EBB_ABSENT if no run has the metric. The functions below accept that as a column. */
size_t ebb_find_metric_column(const struct ebb_study_results *results, const char *metric);

/* Returns NAN if the run lacks the metric. */
double ebb_get_run_metric(const struct ebb_run_result *run, size_t column);
struct ebb_sample ebb_get_point_sample(const struct ebb_study_results *results, size_t point,
                                       size_t column);

/* Returns the mean over the point's runs, or NAN if one of them failed or is missing. */
double ebb_get_complete_mean(const struct ebb_study_results *results, size_t point, size_t column);

/* Fails, with the nearest column, if no run has `metric`. */
[[nodiscard]] bool ebb_check_metric_recorded(const struct ebb_study_results *results,
                                             const char *metric, struct ebb_error *error);

/* Counts failed and timed-out runs. */
size_t ebb_count_failures(const size_t states[EBB_RUN_STATE_COUNT]);

/* Warnings that differ only in their numbers have the same hash. */
uint64_t ebb_hash_warning(const char *text);

#endif
