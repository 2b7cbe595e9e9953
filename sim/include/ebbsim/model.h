/* Models, strategies and plug-ins. Built-in ones use exactly this interface. */
#ifndef EBBSIM_MODEL_H
#define EBBSIM_MODEL_H

#include <ebbsim/keys.h>
#include <ebbsim/run.h>

#pragma GCC visibility push(default)

/* Incremented whenever a public struct or function changes incompatibly. */
#define EBB_INTERFACE_VERSION 2

struct ebb_metric {
    const char *name;  /* without the model's prefix; a `*` stands for any text */
    const char *label; /* for axes, such as "Relative error of *" */
    const char *unit;  /* "s", "bytes", "J" and so on; NULL for counts and fractions */
    const char *help;
    bool series;   /* a column of series.csv */
    bool total;    /* a column of runs.csv */
    bool bare;     /* the column has no prefix */
    bool headline; /* shown in the short summary */
    bool accuracy; /* the model's measure of accuracy, for the accuracy-against-cost figure */
    bool maximize; /* larger values are better, as for a recall; otherwise smaller ones are */
};

/* A library whose version can change a model's results: `{"sqlite", sqlite3_libversion}`. */
struct ebb_library {
    const char *name;
    const char *(*get_version)(void); /* of the library that is loaded, not of its header */
};

/* An extension point, such as "protocol". The model's public header defines its methods. */
struct ebb_kind {
    const char *name;
    uint32_t version;
    const char *help;
};

struct ebb_strategy {
    const char *kind;
    uint32_t version; /* of the kind's methods that this was compiled against */
    const char *name;
    const char *help;
    const struct ebb_keys *keys; /* its parameters, or NULL */
    const void *methods;
};

struct ebb_note {
    const void *data; /* aligned to 8 */
    size_t size;
    uint32_t from; /* an address */
    uint8_t kind;
};

/* The callbacks run in the order given, on one thread. All but `prepare` are optional. */
struct ebb_model {
    const char *name; /* the scenario section, and the prefix of its metrics */
    const char *help;
    const char *needs; /* a model that runs beneath this one, with defaults if it has no section */
    const struct ebb_keys *keys;
    const struct ebb_metric *metrics;             /* ends with {} */
    const struct ebb_kind *kinds;                 /* ends with {} */
    const struct ebb_strategy *const *strategies; /* ends with NULL */
    const char *figures;                          /* YAML, as under a scenario's `plots` */
    size_t state_size;                            /* bytes of the zero-initialized `state` */

    /* Checks the settings, reads the inputs and adds nodes. It also runs on its own, to validate a
     * scenario, so it leaves long work to `start` and writes no results. */
    bool (*prepare)(struct ebb_run *run, void *state, const void *settings,
                    struct ebb_error *error);
    /* Called by `ebbsim explain`, which calls no later callback except `release`. */
    bool (*explain)(struct ebb_run *run, void *state, FILE *out, struct ebb_error *error);
    bool (*start)(struct ebb_run *run, void *state, struct ebb_error *error);
    /* See `ebb_observe_at`. Returning false fails the run. */
    bool (*observe)(struct ebb_run *run, void *state, uint64_t tag, struct ebb_error *error);
    /* Receives the data of each `ebb_note` call, in time order and before any later `observe`. */
    void (*note)(struct ebb_run *run, void *state, const struct ebb_note *note);
    /* Checks what must hold over all nodes: at the end, and as often as the scenario's
     * `invariants` key says. */
    bool (*invariant)(const struct ebb_run *run, const void *state, struct ebb_error *error);
    /* Records the metrics. */
    bool (*finish)(struct ebb_run *run, void *state, struct ebb_error *error);
    /* Frees what is not in the run's arena. It runs whenever `prepare` did, even after a failure.
     */
    void (*release)(void *state);

    /* Prints additional output for `ebbsim list`, under the topic `listing`. */
    const char *listing;
    void (*list)(FILE *out);

    /* Terminated by {}. Their versions are part of each run's identity and run.json. */
    const struct ebb_library *libraries;
};

/* A plug-in's exported declarations:
 *     EBB_PLUGIN(.strategies = EBB_STRATEGIES(&mine)); */
struct ebb_plugin {
    uint32_t version;
    uint32_t layout;
    const struct ebb_model *const *models;        /* ends with NULL */
    const struct ebb_strategy *const *strategies; /* ends with NULL */
};

/* Distinguishes builds between releases, whose structs may differ under one version. */
#define EBB_LAYOUT                                                                                 \
    ((uint32_t)(sizeof(struct ebb_key) + 3 * sizeof(struct ebb_keys) +                             \
                11 * sizeof(struct ebb_metric) + 37 * sizeof(struct ebb_strategy) +                \
                101 * sizeof(struct ebb_model) + 307 * sizeof(struct ebb_role) +                   \
                1009 * sizeof(struct ebb_node) + 3001 * (size_t)EBB_STRATEGY))

#define EBB_MODELS(...) ((const struct ebb_model *const[]){__VA_ARGS__, NULL})
#define EBB_STRATEGIES(...) ((const struct ebb_strategy *const[]){__VA_ARGS__, NULL})
#define EBB_PLUGIN(...)                                                                            \
    __attribute__((visibility("default"))) const struct ebb_plugin ebb_plugin = {                  \
        .version = EBB_INTERFACE_VERSION, .layout = EBB_LAYOUT, __VA_ARGS__}

#pragma GCC visibility pop

#endif
