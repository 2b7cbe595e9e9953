/* Loads report.json, scenario.yaml and runs.csv from an output directory, for the report. */
#ifndef EBB_RESULTS_RESULT_SET_H
#define EBB_RESULTS_RESULT_SET_H

#include "results/layout.h"
#include "scenario/scenario.h"

#include <ebbsim/csv.h>

struct ebb_run_row {
    const char *name;
    const char *status;
    size_t point;
    size_t repetition;
    bool ok;
    bool *has_model; /* one per model of the scenario; a case may omit a model */
};

struct ebb_result_set {
    struct ebb_arena *arena;
    const char *directory;
    const char *command; /* or NULL */
    /* A partial scenario: its models have only `name`, `needs`, `metrics` and `figures`, and its
     * points cannot be decoded. */
    struct ebb_scenario scenario;
    EBB_VECTOR(struct ebb_run_row) runs; /* the rows of runs.csv */
    ebb_names absent_metrics;            /* referred to by figures, but their models did not run */
};

[[nodiscard]] bool ebb_load_result_set(struct ebb_arena *arena, const char *directory,
                                       struct ebb_result_set *results, struct ebb_error *error);

/* Returns the index of the column, or EBB_ABSENT. */
size_t ebb_find_result_column(const struct ebb_csv *csv, const char *name);

/* Returns a cell of the current row without the apostrophe that `ebb_write_cell` adds. `number` is
 * NAN if the cell is not numeric. */
struct ebb_sweep_value ebb_read_result_cell(const struct ebb_csv *csv, size_t column);

#endif
