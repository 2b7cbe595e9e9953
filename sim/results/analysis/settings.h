/* The scenario key `analysis`: what to compute from the means of a study's points. */
#ifndef EBB_RESULTS_ANALYSIS_SETTINGS_H
#define EBB_RESULTS_ANALYSIS_SETTINGS_H

#include "scenario/scenario.h"

struct ebb_objective {
    const char *metric;
    bool is_maximized;
};

struct ebb_constraint {
    const char *metric;
    const char *text; /* as the user wrote it: "< 5%" */
    double bound;     /* in base units */
    bool is_upper_bound;
    bool is_strict;
};

/* Zero-initialized, it requests nothing. */
struct ebb_analysis {
    EBB_VECTOR(struct ebb_objective) pareto;
    ebb_names sensitivity;
    struct ebb_objective best;                     /* `metric` is NULL without `analysis.best` */
    EBB_VECTOR(struct ebb_constraint) constraints; /* of `best` */
};

/* A study schema with the single key `analysis`. */
extern const struct ebb_keys ebb_analysis_keys;

/* Parses the key of a loaded scenario, and validates its metrics against the scenario's models. */
[[nodiscard]] bool ebb_get_analysis(struct ebb_arena *arena, const struct ebb_scenario *scenario,
                                    struct ebb_analysis *analysis, struct ebb_error *error);

/* Parses the key of an output directory's scenario.yaml, which the user may have edited. Metric
 * names are not validated. */
[[nodiscard]] bool ebb_load_analysis(struct ebb_arena *arena, const char *output_directory,
                                     struct ebb_analysis *analysis, struct ebb_error *error);

/* "minimize METRIC where METRIC < BOUND and ..." */
const char *ebb_format_best_goal(struct ebb_arena *arena, const struct ebb_analysis *analysis);

/* False if `value` is NAN. */
bool ebb_satisfies_constraint(const struct ebb_constraint *constraint, double value);

#endif
