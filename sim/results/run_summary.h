/* Aggregates the run.json records of a result set. */
#ifndef EBB_RESULTS_RUN_SUMMARY_H
#define EBB_RESULTS_RUN_SUMMARY_H

#include "base/string_set.h"
#include "results/result_set.h"

struct ebb_run_summary {
    size_t finished_count;
    double cpu_time;    /* seconds, summed over the runs */
    double peak_memory; /* bytes, the maximum over the runs */
    struct ebb_string_set networks;
    struct ebb_string_set versions; /* "NAME VERSION" */
    struct ebb_string_set inputs;   /* "PATH HASH" */
    struct ebb_string_set info_messages;
    struct ebb_string_set warnings; /* of the runs, grouped, and of the study */
    const char **error_messages;    /* one per run; NULL if its record has none */
};

/* Allocates from the arena of `results`. */
struct ebb_run_summary ebb_summarize_runs(const struct ebb_result_set *results);

#endif
