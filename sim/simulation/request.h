/* The input and output of one simulation. */
#ifndef EBB_SIMULATION_REQUEST_H
#define EBB_SIMULATION_REQUEST_H

#include "simulation/settings.h"

#include <ebbsim/model.h>
#include <ebbsim/text.h>

struct ebb_model_section {
    const struct ebb_model *model;
    const void *settings;
};

enum ebb_simulation_mode {
    EBB_MODE_CHECK,    /* loads the platform and prepares the models */
    EBB_MODE_EXPLAIN,  /* then calls each model's `explain`, which writes to `log` */
    EBB_MODE_SIMULATE, /* or simulates, writing the run's files to `output_directory` */
};

enum ebb_trace_format {
    EBB_TRACE_TEXT, /* in `log` */
    EBB_TRACE_CSV,  /* as trace.csv */
};

/* Where the workers of a live run execute. */
struct ebb_cluster {
    uint32_t machine_count;
    uint32_t core_count;              /* of all machines */
    const char *const *agent_command; /* for srun; NULL to start the workers on this machine */
    bool is_agent;                    /* this process only starts workers, and writes no files */
};

struct ebb_simulation_request {
    enum ebb_simulation_mode mode;
    const struct ebb_simulation_settings *settings;
    const struct ebb_model_section *sections; /* each after the one that it needs */
    size_t section_count;
    uint64_t seed;
    unsigned threads;
    struct ebb_cluster cluster;
    const char *trace; /* the filter of --trace, or NULL */
    enum ebb_trace_format trace_format;
    double memory_limit; /* the bytes that this run may use, or 0 if that is not known */
    const char *output_directory;
    FILE *log;

    void *context; /* for the callbacks */
    /* Prefixes the error with the file, line and key that `size` bytes at `member` came from. */
    void (*locate)(void *context, const void *member, size_t size, struct ebb_error *error);
    /* Optional. Gets the completed fraction of the run, or NAN, several times a second. */
    void (*progress)(void *context, double fraction);
    /* Optional. Gets a warning that the user should see while the run is in progress. */
    void (*warn)(void *context, const char *message);
};

struct ebb_metric_value {
    const char *name; /* with its prefix */
    double value;
};

struct ebb_simulation_result {
    EBB_VECTOR(struct ebb_metric_value) metrics;
    ebb_names info_messages;
    ebb_names warnings;  /* such as an overloaded link */
    ebb_names inputs;    /* files that the platform file references */
    const char *network; /* the back end's name, or "none" if there are no nodes */
    double memory;       /* estimated peak, in bytes */
    uint64_t events;     /* node callbacks */
    uint64_t window_count;
    uint64_t parallel_window_count; /* windows that ran on several threads */
    bool is_irreproducible;         /* the seed does not determine the results */
    double load_time;               /* wall seconds spent loading the platform */
    double partition_time;          /* see `struct ebb_backend_statistics` */
    double slowest_partition_time;
    double event_time; /* wall seconds from the first event to the last */
};

#endif
