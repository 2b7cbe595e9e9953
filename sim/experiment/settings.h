/* The scenario keys that control how a study is executed. They affect no run's result, so they are
 * not part of a run's identity and cannot be swept. */
#ifndef EBB_EXPERIMENT_SETTINGS_H
#define EBB_EXPERIMENT_SETTINGS_H

#include "results/study.h"

#include <ebbsim/keys.h>

struct ebb_slurm_settings {
    EBB_VECTOR(const char *) options;
    const char *preamble;
    int64_t runs_per_task;
    int64_t throttle;
};

struct ebb_study_settings {
    double time_limit;
    EBB_VECTOR(struct ebb_entry) baseline; /* swept key or `case` -> const char * */
    const struct ebb_precision_settings *precision;
    struct ebb_slurm_settings slurm;
};

/* Top-level keys of a scenario. */
extern const struct ebb_keys ebb_study_keys;

#endif
