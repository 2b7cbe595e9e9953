/* Converts model, strategy, key and metric declarations into rows of strings. */
#ifndef EBB_CLI_CATALOG_H
#define EBB_CLI_CATALOG_H

#include "scenario/schema/registry.h"

/* Every member except `name` may be empty. */
struct ebb_catalog_item {
    const char *name;
    const char *form;   /* a key's values, a metric's unit, a strategy's kind */
    const char *detail; /* a key's default, a metric's files, a strategy's parameters */
    const char *help;
};

struct ebb_declaration_catalog {
    const struct ebb_registry *registry;
    EBB_VECTOR(struct ebb_catalog_item) items;
};

/* Each function appends the items of `model`, or the simulator's own items if `model` is NULL. */
void ebb_collect_models(struct ebb_declaration_catalog *catalog, const struct ebb_model *model);
void ebb_collect_strategies(struct ebb_declaration_catalog *catalog, const struct ebb_model *model);
void ebb_collect_keys(struct ebb_declaration_catalog *catalog, const struct ebb_model *model);
void ebb_collect_metrics(struct ebb_declaration_catalog *catalog, const struct ebb_model *model);

#endif
