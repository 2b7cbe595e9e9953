/* The models and strategies that a scenario can name: the built-in ones, then those of plug-ins. */
#ifndef EBB_SCENARIO_SCHEMA_REGISTRY_H
#define EBB_SCENARIO_SCHEMA_REGISTRY_H

#include <ebbsim/model.h>

struct ebb_registered_model {
    const struct ebb_model *model;
    const char *plugin; /* absolute path, or NULL if built in */
};

struct ebb_registered_strategy {
    const struct ebb_strategy *strategy;
    const char *plugin;
};

struct ebb_registry {
    struct ebb_arena *arena;
    EBB_VECTOR(struct ebb_registered_model) models;
    EBB_VECTOR(struct ebb_registered_strategy) strategies;
    const struct ebb_keys *const *study_schemas; /* NULL-terminated */
};

/* Creates a registry of the built-in models and their strategies. */
struct ebb_registry *ebb_registry_create(struct ebb_arena *arena,
                                         const struct ebb_keys *const *study_schemas);

/* These return NULL for an unknown name. */
const struct ebb_registered_model *ebb_registry_find_model(const struct ebb_registry *registry,
                                                           const char *name);
const struct ebb_registered_strategy *
ebb_registry_find_strategy(const struct ebb_registry *registry, const char *kind, const char *name);

/* Whether `key` can select `strategy`, and `strategy` declares keys. */
bool ebb_has_parameters(const struct ebb_key *key, const struct ebb_strategy *strategy);

/* Returns the metrics that `model` declares, then its traffic metrics, terminated by {}. */
const struct ebb_metric *ebb_get_model_metrics(struct ebb_arena *arena,
                                               const struct ebb_model *model);

/* Returns the declaration of a result column such as "network.sent", or NULL. Unless `label` is
 * NULL, stores the metric's label there, with `*` replaced by the text that the wildcard matched.
 */
const struct ebb_metric *ebb_registry_find_metric(const struct ebb_registry *registry,
                                                  const char *column, const char **label);

/* Fails, with the nearest valid name, unless `column` can be a column of runs.csv. */
[[nodiscard]] bool ebb_registry_check_total_metric(const struct ebb_registry *registry,
                                                   const char *column, struct ebb_error *error);

#endif
