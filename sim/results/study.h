/* study.json: the points of a study and the names of their runs. It allows results to be read
 * without the scenario, its input files or its plug-ins. */
#ifndef EBB_RESULTS_STUDY_H
#define EBB_RESULTS_STUDY_H

#include "base/json.h"

#include "results/layout.h"
#include "scenario/scenario.h"

/* Hashes of everything that determines a point's results. */
struct ebb_point_identity {
    uint64_t settings; /* 48 bits: the resolved settings and the seed */
    uint32_t sources;  /* the settings, input files, plug-ins and build */
};

struct ebb_precision_settings {
    const char *metric;
    double relative;
    double absolute;
    int64_t max_repetitions;
};

/* Stopping at the first narrow interval favours samples that happen to agree: for normal data, the
 * coverage of a 95% interval falls to 90%. Five further runs keep it above 93%. */
constexpr size_t EBB_CONFIRMATION_COUNT = 5;

struct ebb_study_point {
    const struct ebb_sweep_value *values; /* one per axis */
    struct ebb_point_identity identity;
    uint64_t seed;
    size_t repetitions; /* the minimum, if the study has a `precision` */
    bool baseline;
};

struct ebb_study_axis {
    const char *key;
    bool baseline; /* the baseline fixes its value */
};

struct ebb_study {
    const char *directory;
    const char *name;
    const char *resolved;
    EBB_VECTOR(struct ebb_study_axis) axes;
    EBB_VECTOR(struct ebb_study_point) points;
    const struct ebb_precision_settings *precision; /* or NULL */
    size_t confirmation_count; /* runs added once `precision` is met; it must then still be met */
    struct ebb_design design;
    const char *search_goal; /* for a search, the text of `analysis.best`; otherwise "" */
};

[[nodiscard]] bool ebb_load_study(struct ebb_arena *arena, const char *directory,
                                  struct ebb_study *study, struct ebb_error *error);

/* Writes study.json and scenario.yaml. */
[[nodiscard]] bool ebb_save_study(const struct ebb_study *study, struct ebb_error *error);

/* Whether both studies produce the same tables, or are stages of the same search. */
bool ebb_are_studies_equivalent(const struct ebb_study *a, const struct ebb_study *b);

size_t ebb_get_max_repetitions(const struct ebb_study *study, const struct ebb_study_point *point);

/* "KEY=VALUE, KEY=VALUE"; empty without a sweep. */
const char *ebb_format_point_label(struct ebb_arena *arena, const struct ebb_study *study,
                                   size_t point);

/* "RUN (KEY=VALUE, ...)" */
const char *ebb_format_run_label(struct ebb_arena *arena, const struct ebb_study *study,
                                 size_t point, size_t repetition);

/* Repetition 0 uses `seed` itself, so any run can be reproduced by setting the `seed` key. */
uint64_t ebb_derive_repetition_seed(uint64_t seed, size_t repetition);

/* SETTINGS-rREPETITION-SOURCES */
struct ebb_run_name {
    char text[48];
};

struct ebb_run_name ebb_format_run_name(struct ebb_point_identity identity, size_t repetition);

/* Returns false unless `text` is a run name in canonical form. */
bool ebb_parse_run_name(const char *text, struct ebb_point_identity *identity, size_t *repetition);

#endif
