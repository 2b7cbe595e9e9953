/* run.json, the record of one run; see docs/results.md. */
#ifndef EBB_RESULTS_RUN_RECORD_H
#define EBB_RESULTS_RUN_RECORD_H

#include "base/json.h"
#include "simulation/simulation.h"

enum ebb_run_state {
    EBB_RUN_MISSING,
    EBB_RUN_OK,
    EBB_RUN_FAILED,
    EBB_RUN_TIMEOUT,
    EBB_RUN_STATE_COUNT,
};

/* As in runs.csv and run.json. */
extern const char *const ebb_run_state_names[EBB_RUN_STATE_COUNT];

struct ebb_run_record {
    const char *name;
    enum ebb_run_state state;
    size_t repetition;
    uint64_t seed;
    unsigned threads;
    double wall_time;          /* seconds */
    double cpu_time;           /* seconds */
    double peak_memory;        /* bytes */
    const char *error_message; /* unless `state` is EBB_RUN_OK */
    json_t *provenance;        /* the members `versions`, `inputs` and `plugins` */
    json_t *simulation_result; /* from `ebb_encode_simulation_result`; NULL after a crash */
};

/* Returns a new reference to an object with the members that the simulation contributes. */
json_t *ebb_encode_simulation_result(const struct ebb_simulation_result *result);

/* Writes run.json. For a failed run, also appends the error message to its log. */
[[nodiscard]] bool ebb_write_run_record(const char *run_directory,
                                        const struct ebb_run_record *record,
                                        struct ebb_error *error);

/* Returns a new reference, or NULL if run.json is missing or is not valid JSON. */
json_t *ebb_load_run_record(struct ebb_arena *arena, const char *run_directory);

#endif
